//! `waive`: closing a finding without a fix.

use schemars::JsonSchema;
use serde::Serialize;

use super::publish::{self, PublishFlag};
use super::remark::{self, Recorded, Target, WriterFlags};
use super::{Command, Console, Output};
use crate::gate::rights;
use crate::git::Identity;
use crate::render::{NamedSchema, Page, View};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text::count;
use crate::workspace::selection::Selection;
use crate::workspace::{Workspace, identity};

/// Close a finding without a fix
#[derive(clap::Args)]
pub struct WaiveArgs {
    /// The finding's id, as `feedback` prints it, or the start of it
    pub finding: String,
    /// Why it needs no fix; later reviewers read this
    #[arg(short, long, value_name = "REASON", allow_hyphen_values = true, value_parser = remark::words)]
    pub message: String,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub who: WriterFlags,
    #[command(flatten)]
    pub publish: PublishFlag,
}

impl Command for WaiveArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Waiver>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let target = Target::find(workspace, &self.selection, &self.finding)?;
        let (subject, id) = (&target.subject, &target.finding.id);
        let Some(finding) = &target.open else {
            return Err(Error::refused(format!("{id} holds nothing up, so it needs no waiver"))
                .then(subject.next("list the open findings", "feedback")));
        };
        let writer = self.who.writer_with_key(subject)?;
        let mut record = target.new_record(&writer)?;
        if record.independent {
            record.independence_note = dependence_on_reviewed_work(&target, &writer.identity)?;
            record.independent = record.independence_note.is_none();
        }
        if let Some(why) = rights::refusal(&subject.project.policy.requirements(), &record, finding)
        {
            let reply = Next::ours("to dispute it instead", ["reply", id, "-m", &self.message]);
            let message = format!("{id} was not waived: {why}");
            return Err(Error::refused(message)
                .then(reply.with(subject.item_arguments()).with(subject.selection.flags())));
        }
        record.waiver = Some(target.remark(&self.message));
        let void = writer.append(subject, &mut record)?;
        let closed = void.is_none();
        let open = subject.tracked()?.iter().filter(|tracked| tracked.is_open).count();
        let open_findings = open - usize::from(closed);
        let review = subject.next("a waiver passes nothing; review the change again", "show");
        let recorded = target.recorded(record, self.message);
        let output = Output::outcome(Waiver { recorded, closed, open_findings })
            .findings(Vec::from_iter(void))
            .warnings(subject.all_warnings())
            .next((open_findings == 0 && !subject.measured()?.is_empty()).then_some(review))
            .next(remark::publish(workspace));
        Ok(self.publish.after(
            publish::Recorded::Other,
            workspace,
            &self.selection,
            console,
            output,
        ))
    }
}

/// Why `who` is not independent of the work that the finding was raised on.
fn dependence_on_reviewed_work(target: &Target, who: &Identity) -> Result<Option<String>> {
    let (subject, verdict) = (&target.subject, &target.verdict);
    if let Some(authors) = identity::authors_at(subject, verdict)? {
        return Ok(identity::dependence(subject, &authors, who));
    }
    let change = subject.measured()?;
    let is_here = verdict.files.iter().any(|step| change.file(&step.path).is_some());
    Ok((!is_here).then(|| "who wrote the work is not known here; give --head BRANCH".to_owned()))
}

#[derive(Serialize, JsonSchema)]
pub struct Waiver {
    #[serde(flatten)]
    recorded: Recorded,
    /// False if the record lacks the signature that the project requires.
    closed: bool,
    /// How many are left.
    open_findings: usize,
}

impl View for Waiver {
    const SCHEMA: &'static str = "waive";

    fn write(&self, page: &mut Page) {
        self.recorded.write(if self.closed { "WAIVED" } else { "NOT WAIVED" }, page);
        if !self.closed {
            page.line("The project does not accept this key's signature.");
        }
        page.line(format_args!("{} left", count(self.open_findings, "open finding")));
    }
}
