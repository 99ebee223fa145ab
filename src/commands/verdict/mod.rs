//! `verdict`: checking a reply, and recording it.

pub mod next_steps;
mod outcome;
mod submit;

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;

pub use outcome::Verdict;
pub use submit::{Submission, submit};

use super::{Command, Console, Output};
use crate::render::NamedSchema;
use crate::support::error::Result;
use crate::support::limits;
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;
use crate::workspace::signing::SignFlag;

/// Check a verdict and record it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("reply").required(true))]
pub struct VerdictArgs {
    #[command(flatten)]
    selection: Selection,
    /// The verdict; it opens with REVIEW PASSED:, REVIEW ISSUES: or REVIEW FINDINGS:
    #[arg(short, long, value_name = "TEXT", group = "reply", allow_hyphen_values = true)]
    message: Option<String>,
    /// Read the verdict or a structured review from FILE; - is standard input
    #[arg(short = 'F', long, group = "reply")]
    file: Option<PathBuf>,
    /// The change that was briefed; refused if the work is no longer that, unless it is pinned
    #[arg(long, value_name = "ID")]
    change: Option<String>,
    /// Who is recorded [default: BEADS_ACTOR, BD_ACTOR, git's user]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    #[command(flatten)]
    sign: SignFlag,
    /// The open findings that are fixed, or `all`
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    resolved: Vec<String>,
    /// Go past a cap, a scope or a check that fails on the trunk too; the reason is recorded
    #[arg(long = "override", value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    overridden: Option<String>,
    /// What this round was asked, for the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ask: Option<String>,
    /// Check the verdict, and record nothing
    #[arg(long)]
    dry_run: bool,
}

impl Command for VerdictArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Verdict>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let reply = match &self.file {
            Some(path) if path == Path::new("-") => {
                if console.reads_from_person() {
                    console.progress("type the verdict, then press Ctrl-D on an empty line");
                }
                console.read_input(limits::REPLY, "the reply")?
            }
            Some(path) => workspace.read_input(path, limits::REPLY)?,
            None => self.message.unwrap_or_default().into_bytes(),
        };
        let submission = Submission {
            text: workspace.decoder.text("the reply", &reply),
            change: self.change,
            reviewer: self.reviewer,
            sign: self.sign,
            findings: Vec::new(),
            resolved: self.resolved.iter().map(|id| id.trim().to_owned()).collect(),
            overridden: self.overridden,
            ask: self.ask,
            prompt_hash: None,
            usage: None,
            dry_run: self.dry_run,
        };
        Ok(submit(workspace, &self.selection, &submission)?.into_output())
    }
}
