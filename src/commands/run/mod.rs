//! `run`: from an item to a recorded verdict, with a reviewer that we start in a room.

mod layers;
mod reviewer;

use clap::builder::NonEmptyStringValueParser;

use std::path::Path;
use std::time::Duration;

use super::room::Room;
use super::verdict::{Submission, Verdict, submit};
use super::{Command, Console, Output};
use crate::ledger::SnapshotRef;
use crate::model::brief::{Brief, Reach};
use crate::model::check_results::Outcome;
use crate::model::review::Refusal;
use crate::render;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::process::{self, Progress};
use crate::support::{disk, markdown, text};
use crate::workspace::brief::BriefOptions;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, checks};
use reviewer::{Reviewer, with_reasons};

/// Start a reviewer in a room and record its verdict
#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    selection: Selection,
    /// A shell command that reads a prompt and prints a reply [default: reviewBrief.command]
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,
    /// Who is recorded [default: the command's name]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// This round's own request; it is added to the prompt and recorded
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ask: Option<String>,
    /// For each start of the reviewer
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
}

impl Command for RunArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.selection)?;
        Ok(run(&subject, &self, &|line| console.progress(line))?.into_output())
    }
}

fn run(subject: &Subject, launch: &RunArgs, progress: Progress) -> Result<Verdict> {
    let change = subject.measured()?;
    // Never from a committed file: checking out a branch must not choose what program runs.
    let Some(command) = launch.command.as_deref().or(change.repo.config.get("reviewBrief.command"))
    else {
        let set = Next::new(
            "name a program that reads a prompt on stdin and replies on stdout",
            ["git", "config", "reviewBrief.command", "COMMAND"],
        );
        return Err(Error::new("no reviewer: give --command, or set reviewBrief.command").then(set));
    };
    if let Some(refused) = refusal_before_launch(subject)? {
        return Ok(refused);
    }
    process::check_interrupt()?;
    let pin = SnapshotRef::pinned(&change.id);
    let was_pinned = pin.read(&change.repo)?.is_some();
    let folder = disk::scratch_folder()?;
    let verdict = review(
        subject,
        folder.path(),
        Reviewer { command, timeout: Duration::from_secs(launch.timeout), progress },
        launch,
    );
    disk::remove_all(folder);
    // A refused reply can still be mended and recorded against the pin.
    if !was_pinned && !verdict.as_ref().is_ok_and(|verdict| verdict.saved_reply.is_some()) {
        let _ = pin.remove(&change.repo);
    }
    // Ctrl-C also ends a git that we are waiting for, whose complaint would hide the cause.
    verdict.or_else(|error| process::check_interrupt().and(Err(error)))
}

/// A review that could not end in a pass is not worth paying for.
fn refusal_before_launch(subject: &Subject) -> Result<Option<Verdict>> {
    if let Err(why) = subject.protocol.layers(&subject.project.settings().layers) {
        return Verdict::refused(subject, "layers", why.to_string()).map(Some);
    }
    let checks = checks::states(subject)?;
    let unrun: Vec<_> =
        checks.iter().filter(|check| check.required && check.outcome == Outcome::NotRun).collect();
    if unrun.is_empty() || subject.measured()?.is_empty() {
        return Verdict::refused_if_empty(subject);
    }
    let refused = Verdict::refused(
        subject,
        "checks",
        format!(
            "not run on this change: {}",
            text::joined(unrun.iter().map(|check| format!("`{}`", check.command)))
        ),
    )?;
    Ok(Some(Verdict { next: checks::verify_first(subject)?.into_iter().collect(), ..refused }))
}

fn review(
    subject: &Subject,
    folder: &Path,
    reviewer: Reviewer,
    launch: &RunArgs,
) -> Result<Verdict> {
    let options = BriefOptions {
        patch: false,
        blind: true,
        reach: Reach::Run,
        has_ask: launch.ask.is_some(),
    };
    let brief = crate::workspace::brief::gather(subject, BriefOptions { patch: true, ..options })?;
    let room = Room::build(subject, &folder.join("room"), options)?;
    // Another run on this change shares the pin, and removes it when it is done.
    let (repo, pin) = (&subject.measured()?.repo, SnapshotRef::pinned(&room.change_id));
    let pinned = pin.read(repo)?.map(|snapshot| snapshot.commit);
    let pin_again = || pinned.map_or(Ok(()), |commit| pin.point_at(repo, commit));
    let layers = subject.protocol.layers(&subject.project.settings().layers)?;
    let found = (!layers.is_empty())
        .then(|| layers::findings(subject, &brief, &layers, reviewer))
        .transpose()?;
    let prompt = prompt(subject, &brief, launch.ask.as_deref(), found.as_deref());

    // The items are named, because the author may switch branches while the reviewer works.
    let items = if subject.has_no_item() { Vec::new() } else { subject.ids() };
    let selection =
        Selection { items, no_item: subject.has_no_item(), ..subject.selection.clone() };
    let attempt = |prompt: &str| -> Result<(Verdict, String)> {
        let submission = Submission {
            text: reviewer.ask("the reviewer", &room.path, prompt)?,
            change: Some(room.change_id.clone()),
            reviewer: Some(launch.reviewer.clone().unwrap_or_else(|| reviewer.name())),
            ask: launch.ask.clone(),
            prompt_hash: Some(text::digest(prompt)),
            ..Submission::default()
        };
        process::check_interrupt()?;
        // A review can take an hour, so not even our own failure may lose it.
        let saved = |error: Error| {
            save(subject, &submission.text)
                .map_or(error.clone(), |path| error.noting(format_args!("the reply is in {path}")))
        };
        let verdict = pin_again()
            .and_then(|()| submit(&subject.workspace.reopened(), &selection, &submission));
        Ok((verdict.map_err(saved)?, submission.text))
    };
    let (mut verdict, mut reply) = attempt(&prompt)?;
    if !verdict.refusals.is_empty() && verdict.refusals.iter().all(Refusal::is_mendable) {
        (reviewer.progress)(&format!(
            "the reply was refused ({}); asking once more",
            text::joined(verdict.refusals.iter().map(|refusal| refusal.rule))
        ));
        let first = save(subject, &reply)?;
        let reasons =
            verdict.refusals.iter().map(|refusal| format!("{}: {}", refusal.rule, refusal.message));
        (verdict, reply) = attempt(&with_reasons(&prompt, &reply, reasons))
            .map_err(|error| error.noting(format_args!("the refused reply is in {first}")))?;
        let _ = fs_err::remove_file(first);
    }
    verdict.warnings.extend(room.was_edited().then(|| {
        "the reviewer edited the room; the verdict is about the change without those edits"
            .to_owned()
    }));
    if !verdict.recorded {
        let path = save(subject, &reply)?;
        verdict.next.pop();
        verdict.next.push(subject.next("mend the saved reply, and record it", "verdict").with([
            "--change",
            &room.change_id,
            "-F",
            &path,
        ]));
        verdict.saved_reply = Some(path);
    }
    Ok(verdict)
}

fn prompt(subject: &Subject, brief: &Brief, ask: Option<&str>, found: Option<&str>) -> String {
    let mut prompt = subject.protocol.instructions();
    prompt += "\nYour working directory is a checkout of the change. `git diff base change` shows it, and you may run its tests.\n";
    prompt.extend(ask.map(|ask| {
        format!(
            "\n# What this round asks of you\n\n{}",
            markdown::fenced("text", &text::escaped_lines(ask))
        )
    }));
    prompt.extend(found.map(|found| format!("\n{found}")));
    prompt + &format!("\n# The brief\n\n{}", markdown::fenced("text", &render::plain(brief, &[])))
}

fn save(subject: &Subject, reply: &str) -> Result<String> {
    let path = subject
        .measured()?
        .repo
        .common_dir()
        .join(format!("review-brief/refused/{}.md", text::short_digest(reply, 12)));
    disk::replace(&path, reply.as_bytes(), 0o666)?;
    Ok(path.display().to_string())
}
