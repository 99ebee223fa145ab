//! `gate`: the whole CI job.

mod github_report;
mod job;
mod reviews;

use super::{Command, Console, Output};
use crate::integrations::forges::{Event, github};
use crate::support::decode::Decoder;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::workspace::selection::RangeSelection;
use crate::workspace::status::{Status, Strictness};
use crate::workspace::{Workspace, pull_request};

/// In CI: fetch what is missing, and fail unless the change was reviewed
#[derive(clap::Args)]
pub struct GateArgs {
    /// Measure from the merge-base with REF, whatever the CI event says
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Judge REV, and do not read the CI event
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Judge GitHub's pull request N, and do not read the CI event
    #[arg(long, value_name = "N", conflicts_with = "head", value_parser = pull_request::number)]
    pr: Option<u32>,
    /// With `approvals`: write the reviews of merged pull requests into the ledger, and publish them
    #[arg(long)]
    record: bool,
}

impl Command for GateArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        if github::is_running(&|name| workspace.env.text(name)) {
            // A workspace of our own, so that its warnings go through the report: they name files.
            let mut workspace = workspace.reopened();
            (workspace.decoder, workspace.from_github) = (Decoder::default(), Default::default());
            let mut subject = None;
            let answer = self.answer(&workspace, &mut |line| subject = Some(line));
            return github_report::output(&workspace, console, subject, answer);
        }
        let status = self.answer(workspace, &mut |line| console.progress(&line))?;
        let (warnings, next) = (status.warnings.clone(), status.next.clone());
        let exit = status.exit(Strictness::Gate);
        Ok(Output::outcome(status).exit(exit).warnings(warnings).next(next))
    }
}

impl GateArgs {
    /// `announce` is told what the event is, if there is one.
    fn answer(self, workspace: &Workspace, announce: &mut dyn FnMut(String)) -> Result<Status> {
        workspace.refuse_a_room()?;
        let flags = RangeSelection { since: self.since, head: self.head, pr: self.pr };
        let event = match flags.ends_at_the_checkout() {
            false => None,
            true => Event::of_job(&|name| workspace.env.text(name))
                .map_err(|error| error.prefixed("nothing was checked").then(name_the_range()))?,
        };
        if let Some(event) = &event {
            announce(format!("checking {event}"));
        }
        let mut status = job::judge(workspace, event.as_ref(), &flags, self.record)?;
        status.explanation = None;
        if matches!(event, Some(Event::Request { is_from_fork: true, .. }))
            && !status.state.is_clear()
        {
            let why = "verdicts in a fork do not count; a maintainer records one here, and syncs";
            status.warnings.push(why.to_owned());
        }
        Ok(status)
    }
}

fn name_the_range() -> Next {
    Next::ours("to say yourself what is checked", ["gate", "--since", "REF", "--head", "REV"])
}
