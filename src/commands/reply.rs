//! `reply`: the author's answer to a finding.

use schemars::JsonSchema;
use serde::Serialize;

use super::publish::{self, PublishFlag};
use super::remark::{self, Recorded, Target, WriterFlags};
use super::{Command, Console, Output};
use crate::render::{NamedSchema, Page, View};
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;

/// Answer a finding; the next reviewer reads the answer beside it
#[derive(clap::Args)]
pub struct ReplyArgs {
    /// The finding's id, as `feedback` prints it, or the start of it
    pub finding: String,
    /// The answer
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, value_parser = remark::words)]
    pub message: String,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub who: WriterFlags,
    #[command(flatten)]
    pub publish: PublishFlag,
}

impl Command for ReplyArgs {
    // The schema called `reply` is that of a reviewer's reply.
    const SCHEMAS: &[NamedSchema] =
        &[NamedSchema { name: "reply-command", ..NamedSchema::of::<Reply>() }];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let target = Target::find(workspace, &self.selection, &self.finding)?;
        let writer = self.who.writer(&target.subject)?;
        let mut record = target.new_record(&writer)?;
        record.reply = Some(target.remark(&self.message));
        let unsigned = writer.append(&target.subject, &mut record)?;
        let reply =
            Reply { recorded: target.recorded(record, self.message), open: target.open.is_some() };
        let output = Output::outcome(reply)
            .warnings(target.subject.all_warnings())
            .warnings(unsigned)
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

#[derive(Serialize, JsonSchema)]
pub struct Reply {
    #[serde(flatten)]
    recorded: Recorded,
    /// Whether the finding holds up a pass. A reply does not change that.
    open: bool,
}

impl View for Reply {
    const SCHEMA: &'static str = "reply";

    fn write(&self, page: &mut Page) {
        self.recorded.write("REPLIED", page);
        if self.open {
            page.line("It stays open until a reviewer closes it. The next brief shows your reply.");
        }
    }
}
