//! `verdict`: checking a reply, and recording it.

mod draft;
mod edit;
mod finding;
pub mod form;
pub mod next_steps;
mod outcome;
mod places;
mod rights;
mod submit;

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;

pub use outcome::Verdict;
pub use submit::{Submission, submit};

use super::publish::{PublishFlag, Recorded};
use super::{Command, Console, Output};
use crate::model::review::{ReviewFinding, printed, reply};
use crate::model::verdict::Decision;
use crate::render::NamedSchema;
use crate::support::error::{Error, Result};
use crate::support::limits;
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::selection::{Paths, Selection};
use crate::workspace::signing::SignFlag;

/// Check a verdict and record it
#[derive(clap::Args)]
pub struct VerdictArgs {
    #[command(flatten)]
    selection: Selection,
    /// Pass the change
    #[arg(long, conflicts_with = "reject")]
    approve: bool,
    /// Ask for changes
    #[arg(long)]
    reject: bool,
    /// Your reasons. Without --approve or --reject, open them with REVIEW PASSED: or REVIEW ISSUES:
    #[arg(short, long, value_name = "TEXT", group = "reply", allow_hyphen_values = true)]
    message: Option<String>,
    /// Read the verdict or a structured review from FILE; - is standard input
    #[arg(short = 'F', long, group = "reply")]
    file: Option<PathBuf>,
    /// Write the verdict in git's editor, on the patch and the brief; the default on a terminal
    #[arg(short, long)]
    edit: bool,
    /// Raise a finding; it needs a fix unless TEXT opens with nit:, question: or note:. May be repeated
    #[arg(long = "finding", value_name = "PATH:LINE: TEXT", value_parser = finding::from_flag)]
    findings: Vec<ReviewFinding>,
    /// The change that was briefed; refused if the work is no longer that, unless it is pinned
    #[arg(long, value_name = "ID")]
    change: Option<String>,
    /// Who is recorded [default: BEADS_ACTOR, BD_ACTOR, bd's actor setting, git's user]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Record it as a coding agent's verdict; a structured review always is one
    #[arg(long)]
    by_agent: bool,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    publish: PublishFlag,
    /// The open findings that are fixed, or `all`
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    resolved: Vec<String>,
    /// Go past one obstacle: a cap, a scope, a failed check or a rejection in prose
    #[arg(long = "override", value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    overridden: Option<String>,
    /// What this round was asked, for the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ask: Option<String>,
    /// Check the verdict, and record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    paths: Paths,
}

impl Command for VerdictArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Verdict>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let selection = self.paths.narrowing(&self.selection);
        let decision = match (self.approve, self.reject) {
            (true, _) => Some(Decision::Approve),
            (_, true) => Some(Decision::Reject),
            _ => None,
        };
        // Only a pass needs no words.
        let is_given = self.message.is_some()
            || self.file.is_some()
            || self.approve
            || (self.reject && !self.findings.is_empty());
        if !is_given && !self.edit && !console.reads_from_person() {
            let what = if self.reject { "your reasons" } else { "--approve, or the verdict" };
            return Err(Error::new(format!("give {what} with -m TEXT, -F FILE or --edit"))
                .then(Next::ours("see the usage", ["help", "verdict"])));
        }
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
        let text = workspace.decoder.text("the reply", &reply);
        if let Some(decision) = decision
            && (printed::is_in_an_envelope(&text) || matches!(reply::read(&text), Ok(Some(_))))
        {
            let flag = decision.flag();
            return Err(Error::new(format!("this reply has its own verdict; leave out {flag}")));
        }
        let submission = Submission {
            adopted: Vec::new(),
            text,
            decision,
            change: self.change,
            reviewer: self.reviewer,
            by_agent: self.by_agent,
            cut: Vec::new(),
            sign: self.sign,
            findings: self.findings,
            answers: Vec::new(),
            resolved: self.resolved.iter().map(|id| id.trim().to_owned()).collect(),
            overridden: self.overridden,
            ask: self.ask,
            prompt_hash: None,
            usage: None,
            dry_run: self.dry_run,
        };
        let verdict = match self.edit || !is_given {
            true => edit::edit(workspace, &selection, submission, console)?,
            false => submit(workspace, &selection, &submission)?,
        };
        let record = verdict.record.clone();
        let recorded = record.as_deref().map_or(Recorded::Nothing, Recorded::Verdict);
        Ok(self.publish.after(recorded, workspace, &self.selection, console, verdict.into_output()))
    }
}
