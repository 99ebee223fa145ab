//! `bypass`: letting one exact change through the gate unreviewed.

use schemars::JsonSchema;
use serde::Serialize;

use super::publish::{self, PublishFlag};
use super::remark::{self, WriterFlags};
use super::{Command, Console, Output};
use crate::gate::State;
use crate::git::{RepoPath, Stage};
use crate::model::SETTINGS_FILE;
use crate::model::record::RecordKind;
use crate::render::{FAINT, NamedSchema, PLAIN, Page, STRONG, View, WARN};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text::{joined, some_of};
use crate::workspace::selection::Selection;
use crate::workspace::status::Status;
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, base_suggestions};

/// Let this exact change through the gate unreviewed, with the reason on record
#[derive(clap::Args)]
pub struct BypassArgs {
    /// Why it cannot wait for a review
    #[arg(short, long, value_name = "REASON", allow_hyphen_values = true, value_parser = remark::words)]
    message: String,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    who: WriterFlags,
    #[command(flatten)]
    publish: PublishFlag,
}

impl Command for BypassArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Bypass>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.selection)?;
        refuse_unless_it_can_count(&subject)?;
        let (change, writer) = (subject.measured()?, self.who.writer_with_key(&subject)?);
        let mut record = subject.new_record(RecordKind::Checks, &writer)?;
        record.bypass = Some(self.message.clone());
        let void = writer.append(&subject, &mut record)?;

        let status = status(&subject, &workspace.reopened())?;
        let mut obstacles: Vec<String> = void.into_iter().chain(reasons(&status)).collect();
        if obstacles.is_empty() && !status.state.is_clear() {
            obstacles.push(format!("its status is still {}", status.state));
        }
        let uncommitted = change.reviewable_files().filter(|file| file.stage != Stage::Committed);
        let bypass = Bypass {
            items: subject.ids(),
            signed: record.signature.is_some(),
            record: record.id,
            change_id: record.change_id,
            by: record.reviewer.name,
            reason: self.message,
            uncommitted: uncommitted.map(|file| file.path().clone()).collect(),
            state: status.state,
            obstacles: obstacles.clone(),
        };
        let review = Next::ours("have it reviewed, now or after it has landed", ["show"])
            .with(subject.item_arguments())
            .with(["--since", &record.base[..12], "--head", &record.head[..12]]);
        let committed_only =
            Next::ours("if they are not part of it, bypass only the commits", ["bypass"])
                .with(subject.item_arguments())
                .with(["--since", &record.base[..12], "--head", "HEAD", "-m", &bypass.reason]);
        let then = match bypass.uncommitted.is_empty() {
            true => Some(review),
            false => (change.base != change.head).then_some(committed_only),
        };
        let output = Output::outcome(bypass)
            .findings(obstacles)
            .warnings(subject.all_warnings())
            .next(remark::publish(workspace))
            .next(then);
        Ok(self.publish.after(
            publish::Recorded::Other,
            workspace,
            &self.selection,
            console,
            output,
        ))
    }
}

fn refuse_unless_it_can_count(subject: &Subject) -> Result<()> {
    let change = subject.measured()?;
    if !subject.project.settings().require.bypass {
        let message = format!(
            "this project allows no bypass; the trunk's {SETTINGS_FILE} would need `bypass = true` under `[require]`"
        );
        return Err(Error::refused(message).then(subject.next("have it reviewed", "show")));
    }
    if change.is_empty() {
        let mut error =
            Error::refused("there is no change to bypass; choose a range with --since or --head");
        error.next = base_suggestions::all(subject, change)?;
        return Err(error);
    }
    let status = status(subject, subject.workspace)?;
    if status.state == State::Rejected {
        let message = format!("a bypass does not lift a rejection: {}", joined(reasons(&status)));
        return Err(Error::refused(message).then(subject.next("read the review", "feedback")));
    }
    Ok(())
}

/// What the gate would say of the change once it is committed, by the ledger of `workspace`.
fn status(subject: &Subject, workspace: &Workspace) -> Result<Status> {
    let range = || subject.selection.range.clone();
    Status::of(&subject.project, subject.measured()?, workspace.ledger()?, &range)
}

fn reasons(status: &Status) -> impl Iterator<Item = String> {
    let held_up = status.items.iter().filter(|item| !item.state.is_clear());
    held_up.map(|item| format!("{} is {}: {}", item.item, item.state, item.reason))
}

#[derive(Serialize, JsonSchema)]
pub struct Bypass {
    items: Vec<String>,
    /// The record's id.
    record: String,
    change_id: String,
    by: String,
    signed: bool,
    reason: String,
    /// The files of the change that have still to be committed, exactly as they are.
    uncommitted: Vec<RepoPath>,
    /// What `status` now says of the change.
    state: State,
    /// Why the gate refuses it all the same.
    obstacles: Vec<String>,
}

impl View for Bypass {
    const SCHEMA: &'static str = "bypass";

    fn write(&self, page: &mut Page) {
        let opening = if self.state.is_clear() { "BYPASSED" } else { "STILL HELD UP" };
        page.row(&[(STRONG, opening), (PLAIN, &format!(" — {}", joined(&self.items)))]);
        page.styled(FAINT, format_args!("by {}, on {}", self.by, self.change_id));
        self.obstacles.iter().for_each(|obstacle| page.styled(WARN, obstacle));
        if !self.uncommitted.is_empty() {
            let files = some_of(&self.uncommitted, 10);
            page.styled(WARN, format_args!("it counts once these are committed too: {files}"));
        }
        match self.state {
            State::Bypassed => page.line("Any further edit needs a review, or another bypass."),
            State::Passed => page.line("It has passed a review already, so it did not need one."),
            _ => {}
        }
    }
}
