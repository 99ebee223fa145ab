//! What an author's agent is told when it is about to stop.

use serde_json::Value;

use crate::commands::Console;
use crate::gate::State;
use crate::integrations::agents::author::{self, UNDER_RUN};
use crate::support::error::Result;
use crate::support::{limits, text};
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

/// What to print, if anything.
pub fn before_stopping(workspace: &Workspace, console: &dyn Console) -> Result<Option<String>> {
    if workspace.env.get(UNDER_RUN).is_some() || console.reads_from_person() {
        return Ok(None);
    }
    let event = console.read_input(limits::REPLY, "the hook's input")?;
    let event: Value = serde_json::from_slice(&event).unwrap_or_default();
    // It has been kept working once. Each fix is a new change, so speaking again could never end.
    if event["stop_hook_active"] == true {
        return Ok(None);
    }
    // The agent may have moved to a worktree of its own.
    let mut workspace = workspace.reopened();
    workspace.cwd.extend(event["cwd"].as_str());
    let subject = Subject::open(&workspace, &Selection::default())?;
    let Some(reason) = reason(&subject)? else { return Ok(None) };

    let change = subject.measured()?;
    let told = change.repo.common_dir().join("review-brief/told");
    fs_err::create_dir_all(&told)?;
    let news = text::short_digest(format!("{} {reason}", change.id), 32);
    let is_news = fs_err::File::create_new(told.join(news)).is_ok();
    Ok(is_news.then(|| author::keep_working(&reason)))
}

/// There is none where only a person can take the next step.
fn reason(subject: &Subject) -> Result<Option<String>> {
    let Some(answer) = subject.project.judge(&subject.at_the_gate()?)? else { return Ok(None) };
    let review = subject.next("", "run").with(["--require"]).command_line();
    let open = answer.open_findings.iter().filter(|it| it.looks_fixed_to.is_empty()).count();
    Ok(if open > 0 {
        let (findings, feedback) =
            (text::count(open, "open finding"), subject.next("", "feedback"));
        Some(format!(
            "This change has {findings}. Read what the reviewer said with `{}`. Fix each finding or reply to it, and then run `{review}`.",
            feedback.command_line()
        ))
    } else {
        matches!(answer.state, State::Unreviewed | State::Stale).then(|| {
            format!("This change has not been reviewed. If the work is done, run `{review}`. If it is not, or the change is not yours, just stop.")
        })
    })
}
