//! `run`: from an item to a recorded verdict, with a reviewer that we start in a room.

pub mod choice;
mod fix_loop;
mod layers;
mod panel;
mod parts;
mod patch;
mod prompt;
mod rejection;
mod review;
mod reviewer;

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;

use super::publish::{PublishFlag, Recorded};
use super::{Command, Console, Output};
use crate::model::verdict::Route;
use crate::render::NamedSchema;
use crate::support::error::{Error, Exit, Result};
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::selection::{Paths, Selection};
use crate::workspace::signing::SignFlag;
use crate::workspace::subject::Subject;
use choice::{Program, ProgramFlags};
use fix_loop::{FixLoop, LoopEnd};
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
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    publish: PublishFlag,
    /// Exit 3 unless the verdict is a pass and the gate then lets the change through
    #[arg(long)]
    require: bool,
    /// Give each rejection's feedback to this shell command, and review again [default: reviewBrief.fix]
    #[arg(long, value_name = "CMD", conflicts_with_all = ["head", "pr"], value_parser = NonEmptyStringValueParser::new())]
    fix: Option<Option<String>>,
    /// With --fix: stop after this many rounds [default: 3]
    #[arg(long, value_name = "N", conflicts_with_all = ["head", "pr"])]
    rounds: Option<NonZeroUsize>,
    /// How many parts and layers are reviewed at once [default: 4, or one for each layer]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// For each start of a program
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
    #[command(flatten)]
    paths: Paths,
}

impl Command for RunArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<LoopEnd>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.paths.narrowing(&self.selection))?;
        subject.measured()?;
        let show = |line: &str| console.status_line(line);
        let reviewer = Reviewer {
            program: Program::chosen(workspace, &self.program)?,
            timeout: Duration::from_secs(self.timeout),
            progress: &|line| console.progress(line),
            status_line: console.has_status_line().then_some(&show),
        };
        let (output, verdict);
        let recorded = match self.fixer(workspace)? {
            Some(fixer) => {
                output = FixLoop::new(&self, &reviewer, fixer).run(&subject)?;
                Recorded::Other
            }
            None => {
                (output, verdict) = self.once(&subject, &reviewer)?;
                verdict.as_deref().map_or(Recorded::Nothing, Recorded::Verdict)
            }
        };
        Ok(self.publish.after(recorded, workspace, &self.selection, console, output))
    }
}

impl RunArgs {
    /// `None` unless a flag asks for the loop: git config alone never has the checkout edited.
    fn fixer<'a>(&'a self, workspace: &'a Workspace) -> Result<Option<&'a str>> {
        if self.fix.is_none() && self.rounds.is_none() {
            return Ok(None);
        }
        let given = self.fix.as_ref().and_then(Option::as_deref);
        given.or(workspace.config().get("reviewBrief.fix")).map(Some).ok_or_else(|| {
            let set = Next::new(
                "name a program that reads feedback on stdin and edits the files",
                ["git", "config", "reviewBrief.fix", "COMMAND"],
            );
            Error::new("no fixer: give --fix CMD, or set reviewBrief.fix").then(set)
        })
    }

    fn rounds(&self) -> usize {
        self.rounds.map_or(3, usize::from)
    }

    /// Also returns the id of the verdict, if one was recorded.
    fn once(&self, subject: &Subject, reviewer: &Reviewer) -> Result<(Output, Option<String>)> {
        let verdict = review::review(subject, reviewer, self)?;
        let obstacle = match verdict.route.filter(|_| self.require) {
            Some(Route::Accept) => fix_loop::afresh(subject, fix_loop::obstacle)?,
            route => route.map(|route| format!("the route is {route}, not accept")),
        };
        let record = verdict.record.clone();
        let output = match obstacle {
            Some(why) => {
                verdict.into_output().exit(Exit::Refused).warnings([format!("--require: {why}")])
            }
            None => verdict.into_output(),
        };
        Ok((output, record))
    }
}
