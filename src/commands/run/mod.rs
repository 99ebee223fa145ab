//! `run`: from an item to a recorded verdict, with a reviewer that we start in a room.

mod choice;
mod layers;
mod panel;
mod parts;
mod patch;
mod prompt;
mod review;
mod reviewer;

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{Command, Console, Output};
use crate::model::verdict::Route;
use crate::support::error::{Exit, Result};
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use choice::{Program, ProgramFlags};
use reviewer::Reviewer;

/// Start a reviewer in a room and record its verdict
#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    program: ProgramFlags,
    /// Who is recorded [default: the agent's or the command's name]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// This round's own request; it is added to the prompt and recorded
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ask: Option<String>,
    /// Exit 3 unless the route is accept
    #[arg(long)]
    require: bool,
    /// How many parts and layers are reviewed at once [default: 4, or one for each layer]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// For each start of a program
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
}

impl Command for RunArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.selection)?;
        subject.measured()?;
        let reviewer = Reviewer {
            program: Program::chosen(workspace, &self.program)?,
            timeout: Duration::from_secs(self.timeout),
            progress: &|line| console.progress(line),
        };
        self.once(&subject, &reviewer)
    }
}

impl RunArgs {
    fn once(&self, subject: &Subject, reviewer: &Reviewer) -> Result<Output> {
        let verdict = review::review(subject, reviewer, self)?;
        match verdict.route {
            Some(route) if self.require && route != Route::Accept => {
                let why = format!("--require: the route is {route}, not accept");
                Ok(verdict.into_output().exit(Exit::Refused).warnings([why]))
            }
            _ => Ok(verdict.into_output()),
        }
    }
}
