//! `report`: the latest verdict for another tool.

mod comment;
mod findings;
mod github;
mod gitlab;
mod hunks;
mod protocol_files;

use std::rc::Rc;

use clap::builder::PossibleValuesParser;
use schemars::JsonSchema;
use serde::Serialize;

use super::verdict::next_steps;
use super::{Body, Command, Console, Output};
use crate::change::{Change, UncommittedWork};
use crate::git::RepoPath;
use crate::integrations::items::beads;
use crate::integrations::protocols::protocol::{ProtocolRef, ProtocolReport};
use crate::integrations::{PROTOCOLS, sarif};
use crate::model::check_results::CheckState;
use crate::model::history::History;
use crate::model::item::Item;
use crate::model::raised::{Duty, Raised};
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::render::{NamedSchema, Page, STRONG, View};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, checks};
use protocol_files::Update;

/// Print the latest verdict for another tool, or write it into a protocol's files
#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    selection: Selection,
    /// What to print
    #[arg(long, value_parser = PossibleValuesParser::new(format_names()))]
    format: String,
    /// For a protocol that has files of its own: update them
    #[arg(long)]
    write: bool,
}

/// What a format is given. It may add warnings.
struct ReportInput<'a> {
    subject: &'a Subject<'a>,
    latest: &'a Record,
    /// The change that the commits make, if it is the one that `latest` is about.
    committed: Option<&'a Change>,
    findings: &'a [Tracked],
    warnings: &'a mut Vec<String>,
}

impl ReportInput<'_> {
    fn checks(&self) -> Result<Vec<CheckState>> {
        checks::states_on(self.subject, &self.latest.change_id)
    }
}

type Format = fn(ReportInput) -> Result<String>;

/// The formats that belong to no protocol.
const FORMATS: [(&str, Format); 6] = [
    ("markdown", |input| {
        Ok(comment::of(input.latest, &input.subject.items, input.findings, &input.checks()?))
    }),
    ("github", github::request),
    ("gitlab", |input| Ok(text::pretty_json(&gitlab::code_quality(input.latest, input.findings)))),
    ("sarif", |input| Ok(text::pretty_json(&sarif::log_of(input.latest, input.findings)))),
    ("beads", |ReportInput { subject, warnings, .. }| {
        Ok(beads::as_markdown(&unfiled(subject, warnings)?, subject.first()))
    }),
    ("beads-jsonl", |ReportInput { subject, warnings, .. }| {
        Ok(beads::as_json_lines(&unfiled(subject, warnings)?, subject.first()))
    }),
];

fn print(
    format: Format,
    subject: &Subject,
    latest: &Record,
    warnings: &mut Vec<String>,
) -> Result<String> {
    let measure = || subject.project.measure(&UncommittedWork::default());
    let committed = subject.change.is_ok().then(measure).transpose()?;
    let committed = committed.as_ref().filter(|change| change.id == latest.change_id);
    let findings = &findings::of(subject, latest, committed)?;
    format(ReportInput { subject, latest, committed, findings, warnings })
}

/// What `--format github` prints, for any one of the subject's verdicts.
pub fn github_review(
    subject: &Subject,
    verdict: &Rc<Record>,
    warnings: &mut Vec<String>,
) -> Result<String> {
    let tracked = subject.tracked()?;
    let alone = History::default().with(vec![Rc::clone(verdict)]);
    let alone = alone.with_open_findings(tracked.iter().map(|it| &it.raised));
    print(github::request, subject, alone.latest().unwrap_or(verdict), warnings)
}

fn format_names() -> impl Iterator<Item = &'static str> {
    let protocols = PROTOCOLS.iter().filter(|protocol| protocol.report().is_some());
    FORMATS.iter().map(|(name, _)| *name).chain(protocols.map(|protocol| protocol.name()))
}

impl Command for ReportArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Report>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.selection)?;
        let tracked = subject.tracked()?;
        let history =
            subject.history()?.clone().with_open_findings(tracked.iter().map(|it| &it.raised));
        let latest =
            history.latest().ok_or_else(|| no_verdict(&subject, &text::joined(subject.ids())))?;
        let mut report = Report {
            bead: subject.first().id.clone(),
            format: self.format,
            content: String::new(),
            write: self.write,
            changed: Vec::new(),
        };
        let (mut warnings, mut next) = (subject.all_warnings(), Vec::new());
        let protocol = ProtocolRef::named(&report.format)
            .and_then(|protocol| Some((protocol, protocol.report()?)));
        match protocol {
            Some((protocol, ProtocolReport::Files(files))) => {
                for item in items_of(&subject, protocol) {
                    let update = Update::plan(&subject, item, protocol, files, self.write)?;
                    if self.write {
                        update.write()?;
                    }
                    report.content += &update.main;
                    warnings.extend(update.warnings);
                    report.changed.extend(update.differing.into_iter().map(|(path, _)| path));
                }
                next.extend(
                    latest
                        .route
                        .into_iter()
                        .flat_map(|route| next_steps::of_protocol(&subject, route)),
                );
            }
            _ if self.write => {
                return Err(Error::new(
                    "--write is for a protocol that has files of its own; redirect the output instead",
                ));
            }
            Some((_, ProtocolReport::Printed(print))) => report.content = print(latest),
            None => {
                for (_, format) in FORMATS.iter().filter(|(name, _)| *name == report.format) {
                    report.content = print(*format, &subject, latest, &mut warnings)?;
                }
            }
        }
        if subject
            .change
            .as_ref()
            .is_ok_and(|change| change.id != latest.change_id && !change.is_empty())
        {
            warnings.push("the latest verdict is about an earlier change".to_owned());
        }
        if !console.wants_json() && !self.write {
            return Ok(Output::new(Body::Data(report.content.into_bytes())).warnings(warnings));
        }
        Ok(Output::outcome(report).warnings(warnings).next(next))
    }
}

/// The items that have this protocol's files. If none has, the first, so that the writer says why.
fn items_of<'a>(subject: &'a Subject, protocol: ProtocolRef) -> Vec<&'a Item> {
    let items: Vec<&Item> =
        subject.items.iter().filter(|item| item.protocol == Some(protocol.name())).collect();
    if items.is_empty() { vec![subject.first()] } else { items }
}

fn no_verdict(subject: &Subject, items: &str) -> Error {
    Error::refused(format!("{items} has no verdict in git notes to report"))
        .then(subject.next("record one", "verdict").with(["-F", "-"]))
}

/// The follow-ups that no bead mentions yet, so that the report can be filed after every round.
fn unfiled(subject: &Subject, warnings: &mut Vec<String>) -> Result<Vec<Raised>> {
    let (mut unfiled, mut filed) = (Vec::new(), 0);
    for Tracked { raised, dismissal, .. } in subject.tracked()? {
        if raised.duty != Duty::FollowUp || dismissal.is_some() {
            continue;
        }
        match subject.project.tracker.mentions(&format!("Finding {}", raised.id))? {
            true => filed += 1,
            false => unfiled.push(raised),
        }
    }
    if unfiled.is_empty() || filed > 0 {
        let to_file = text::count(unfiled.len(), "follow-up");
        warnings.push(format!("{to_file} to file; {filed} already in the tracker"));
    }
    Ok(unfiled)
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub bead: String,
    pub format: String,
    /// The report; for a protocol's format, its main file as `--write` leaves it.
    pub content: String,
    /// Whether `--write` was given.
    pub write: bool,
    /// The files that `--write` changed, or would change.
    pub changed: Vec<RepoPath>,
}

impl View for Report {
    const SCHEMA: &'static str = "report";

    fn write(&self, page: &mut Page) {
        if self.changed.is_empty() {
            page.labelled(STRONG, "unchanged:", "the files already say this");
        }
        self.changed.iter().for_each(|path| page.labelled(STRONG, "wrote", path));
    }
}
