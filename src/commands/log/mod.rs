//! `log`: an item's rounds, and whether they are getting anywhere.

mod other_records;

use schemars::JsonSchema;
use serde::Serialize;

use super::views::{self, route_style, route_words};
use super::{Command, Console, Output};
use crate::model::account::verdict_recorded;
use crate::model::record::{Record, Via};
use crate::model::rounds::{DismissedFinding, Duty, OpenFinding, Raised, Tracked};
use crate::model::usage::Usage;
use crate::model::verdict::Route;
use crate::render::{FAINT, NamedSchema, PLAIN, Page, STRONG, View, WARN};
use crate::support::error::Result;
use crate::support::text::{self, count};
use crate::workspace::Workspace;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use other_records::{Kind, OtherRecord, Signature};

/// List the rounds, verdicts, findings, replies, waivers and bypasses
#[derive(clap::Args)]
pub struct LogArgs {
    #[command(flatten)]
    selection: Selection,
}

impl Command for LogArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Log>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let subject =
            Subject::open(workspace, &Selection { records_suffice: true, ..self.selection })?;
        let log = log(&subject)?;
        let next = match log.rounds.is_empty() {
            true => subject.next("read the brief", "show"),
            false => subject.next("read the latest review whole", "feedback"),
        };
        Ok(Output::reading(log).warnings(subject.all_warnings()).next([next]))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Log {
    /// The first of `items`.
    pub bead: String,
    pub items: Vec<String>,
    pub rounds: Vec<Round>,
    pub open_findings: Vec<OpenFinding>,
    /// Those that were waived or refuted.
    pub dismissed_findings: Vec<DismissedFinding>,
    pub follow_ups: Vec<Raised>,
    /// Replies, waivers, runs of the checks, and bypasses that no pass has followed; oldest first.
    pub other_records: Vec<OtherRecord>,
    pub progress: Convergence,
    /// The marker of a verdict in a tracker comment or a hand-written note, tied to no change.
    pub untied_verdict: Option<&'static str>,
    /// The item's records that cannot be read.
    pub damaged: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Round {
    pub round: usize,
    pub change_id: String,
    /// Whether this is the change as it stands now.
    pub current: bool,
    /// The route of its latest verdict.
    pub route: Option<Route>,
    pub verdicts: Vec<LoggedVerdict>,
    /// How many findings that need a fix it raised, resolved and left open.
    pub raised: usize,
    pub resolved: usize,
    pub open: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct LoggedVerdict {
    pub id: String,
    pub time: String,
    pub reviewer: String,
    pub independent: bool,
    pub independence_note: Option<String>,
    pub protocol: String,
    pub route: Option<Route>,
    pub native_route: String,
    pub summary: String,
    pub via: Via,
    pub prompt_hash: Option<String>,
    pub usage: Option<Usage>,
    pub ask: Option<String>,
    #[serde(rename = "override")]
    pub overridden: Option<String>,
    #[serde(flatten)]
    pub signature: Signature,
}

/// How the open findings of the last round compare with those of the one before.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Convergence {
    /// There are not two rounds with findings to compare, or a reviewer is still awaited.
    TooEarly,
    Converged,
    Converging,
    Stalled,
    Diverging,
}

impl LoggedVerdict {
    fn of(record: &Record) -> LoggedVerdict {
        LoggedVerdict {
            id: record.id.clone(),
            time: record.time.clone(),
            reviewer: record.reviewer.name.clone(),
            independent: record.independent,
            independence_note: record.independence_note.clone(),
            protocol: record.protocol.clone(),
            route: record.route,
            native_route: record
                .review
                .as_ref()
                .map(|review| review.native_route.clone())
                .unwrap_or_default(),
            summary: record.review.as_ref().map(|review| review.summary()).unwrap_or_default(),
            via: record.via,
            prompt_hash: record.prompt_hash.clone(),
            usage: record.usage.clone(),
            ask: record.ask.clone(),
            overridden: record.overridden.clone(),
            signature: Signature::of(record),
        }
    }
}

fn log(subject: &Subject) -> Result<Log> {
    let (history, tracked) = (subject.history()?, subject.tracked()?);
    let mut rounds: Vec<Round> = Vec::new();
    for record in history.verdicts() {
        let number = history.round_of(&record.change_id);
        if number > rounds.len() {
            let current = subject.change.as_ref().is_ok_and(|change| change.id == record.change_id);
            let raised = tracked
                .iter()
                .filter(|tracked| {
                    tracked.raised.duty == Duty::Fix && tracked.raised.round == number
                })
                .count();
            rounds.push(Round {
                round: number,
                change_id: record.change_id.clone(),
                current,
                route: None,
                verdicts: Vec::new(),
                raised,
                resolved: 0,
                open: 0,
            });
        }
        let round = &mut rounds[number - 1];
        round.route = record.route;
        round.verdicts.push(LoggedVerdict::of(record));
        round.resolved += record.review.as_ref().map_or(0, |review| review.resolved.len());
        round.open = record.findings_to_fix().count();
    }
    let progress = match &rounds[..] {
        _ if history.awaits_reviewer(subject.project.settings().require.reviewers.get()) => {
            Convergence::TooEarly
        }
        _ if history.latest().is_some_and(|latest| latest.is(Route::Accept)) => {
            Convergence::Converged
        }
        [.., before, last] if last.open < before.open => Convergence::Converging,
        [.., before, last] if last.open > before.open && before.open > 0 => Convergence::Diverging,
        [.., before, _] if before.open > 0 => Convergence::Stalled,
        _ => Convergence::TooEarly,
    };
    Ok(Log {
        bead: subject.first().id.clone(),
        items: subject.ids(),
        open_findings: tracked.iter().filter_map(Tracked::as_open).collect(),
        dismissed_findings: tracked.iter().filter_map(Tracked::as_dismissed).collect(),
        other_records: other_records::all(subject)?,
        follow_ups: tracked
            .into_iter()
            .map(|tracked| tracked.raised)
            .filter(|raised| raised.duty == Duty::FollowUp)
            .collect(),
        untied_verdict: history
            .handwritten_marker()
            .map(|marker| marker.words())
            .or(subject.items.iter().find_map(|item| verdict_recorded(&item.account.comments))),
        damaged: history.damaged.iter().map(|line| line.problem.clone()).collect(),
        rounds,
        progress,
    })
}

fn to_the_minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ") + " UTC"
}

impl View for Log {
    const SCHEMA: &'static str = "log";

    fn write(&self, page: &mut Page) {
        let open =
            self.rounds.iter().map(|round| round.open.to_string()).collect::<Vec<_>>().join(" → ");
        let progress = match self.progress {
            Convergence::TooEarly => String::new(),
            Convergence::Converged => ", converged".to_owned(),
            Convergence::Converging => format!(", converging (open: {open})"),
            Convergence::Stalled => format!(", not converging (open: {open})"),
            Convergence::Diverging => format!(", diverging (open: {open})"),
        };
        page.row(&[
            (STRONG, "REVIEW LOG"),
            (
                PLAIN,
                &format!(
                    " — {}: {}{progress}",
                    text::joined(&self.items),
                    count(self.rounds.len(), "round")
                ),
            ),
        ]);
        self.untied_verdict.iter().for_each(|marker| {
            page.line(format_args!(
                "{marker} is in a comment or a hand-written note, tied to no change"
            ))
        });
        self.damaged.iter().for_each(|problem| page.styled(WARN, problem));
        for round in &self.rounds {
            page.heading(
                &format!("Round {}", round.round),
                format_args!(
                    "{}{}",
                    round.change_id,
                    if round.current { ", the present change" } else { "" }
                ),
            );
            for (entry, route) in
                round.verdicts.iter().filter_map(|entry| Some((entry, entry.route?)))
            {
                let via = match entry.via {
                    Via::Direct => "direct",
                    Via::Room => "in a room",
                    Via::Run => "by run, in a room",
                };
                let when = format!("  {}, {via}", to_the_minute(&entry.time));
                page.row(&[
                    (PLAIN, "  "),
                    (route_style(route), &route_words(route, &entry.native_route)),
                    (PLAIN, &format!("  by {}", entry.reviewer)),
                    (FAINT, &when),
                ]);
                page.quote(&entry.summary);
                entry.signature.write(page);
                let notes = [
                    ("not independent", &entry.independence_note),
                    ("override", &entry.overridden),
                    ("asked", &entry.ask),
                    ("run with", &entry.usage.as_ref().map(Usage::to_string)),
                ];
                notes
                    .iter()
                    .filter_map(|(label, note)| Some((label, note.as_ref()?)))
                    .for_each(|(label, note)| page.line(format_args!("{label}: {note}")));
            }
            if round.raised + round.resolved + round.open > 0 {
                page.styled(
                    FAINT,
                    format_args!(
                        "findings: {} raised, {} resolved, {} left open",
                        round.raised, round.resolved, round.open
                    ),
                );
            }
        }
        // A run of the checks is worth a line only for its signature.
        let others = self.other_records.iter().filter(|record| {
            let Signature { signed, signature_problem, .. } = &record.signature;
            record.kind != Kind::Checks || *signed || signature_problem.is_some()
        });
        for (index, record) in others.enumerate() {
            if index == 0 {
                page.heading("Other records", "");
            }
            record.write(page);
        }
        if !self.open_findings.is_empty() {
            page.heading("Open findings", self.open_findings.len());
            views::open_findings(&self.open_findings, page);
        }
        views::dismissed_findings(&self.dismissed_findings, "", page);
        if !self.follow_ups.is_empty() {
            page.heading("Follow-ups", self.follow_ups.len());
        }
        for raised in &self.follow_ups {
            page.line(format_args!("{}  {}", raised.id, raised.finding.place()));
            page.quote(&raised.finding.text());
        }
    }
}
