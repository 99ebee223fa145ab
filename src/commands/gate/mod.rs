//! `gate`: the whole CI job.

mod github_report;
mod job;

use super::{Command, Console, Output};
use crate::integrations::forges::{Event, github};
use crate::support::decode::Decoder;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::selection::RangeSelection;
use crate::workspace::status::{Status, Strictness};

/// In CI: fetch what is missing, and fail unless the change was reviewed
#[derive(clap::Args)]
pub struct GateArgs {
    /// Measure from the merge-base with REF, whatever the CI event says
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Judge REV, and do not read the CI event
    #[arg(long, value_name = "REV")]
    head: Option<String>,
}

impl Command for GateArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        if github::is_running(&|name| workspace.env.text(name)) {
            // A decoder of our own, so that its warnings go through the report: they name files.
            let mut workspace = workspace.reopened();
            workspace.decoder = Decoder::default();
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
        let event = match self.head {
            Some(_) => None,
            None => Event::of_job(&|name| workspace.env.text(name))
                .map_err(|error| error.prefixed("nothing was checked").then(name_the_range()))?,
        };
        if let Some(event) = &event {
            announce(format!("checking {event}"));
        }
        let flags = RangeSelection { since: self.since, head: self.head };
        let mut status = job::judge(workspace, event.as_ref(), &flags)?;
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
