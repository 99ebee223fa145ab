//! `log`: an item's rounds, and whether they are getting anywhere.

mod other_records;

use std::collections::HashSet;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::views::{self, route_style, route_words};
use super::{Command, Console, Output};
use crate::model::account::verdict_recorded;
use crate::model::raised::{Duty, Raised};
use crate::model::record::{Record, Via};
use crate::model::rounds::{DismissedFinding, OpenFinding, Tracked};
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

#[derive(Default, Serialize, JsonSchema)]
pub struct Round {
    /// Which piece of work it belongs to, from 1. Each has rounds of its own.
    pub work: usize,
    pub items: Vec<String>,
    pub round: usize,
    pub change_id: String,
    /// Whether this is the change as it stands now.
    pub current: bool,
    /// The route of its latest verdict.
    pub route: Option<Route>,
    pub verdicts: Vec<LoggedVerdict>,
    /// How many findings that need a fix it raised, resolved, refuted and left open.
    pub raised: usize,
    pub resolved: usize,
    pub refuted: usize,
    pub open: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct LoggedVerdict {
    pub id: String,
    pub time: String,
    pub reviewer: String,
    pub agent: bool,
    /// Who started the agent, where the record says.
    pub started_by: Option<String>,
    #[serde(skip)]
    signed_as: String,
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
            agent: record.is_by_agent(),
            started_by: record.started_by.as_ref().map(|person| person.name.clone()),
            signed_as: record.signed_as(),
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

/// The rounds of one piece of work.
fn rounds_of(subject: &Subject, verdicts: &[&Rc<Record>], work: usize) -> Vec<Round> {
    let (mut rounds, mut seen) = (Vec::<Round>::new(), HashSet::new());
    for verdict in verdicts {
        let place = rounds.iter().position(|round| round.change_id == verdict.change_id);
        let place = place.unwrap_or_else(|| {
            let is_after_outside_rounds =
                subject.items.iter().any(|it| !it.outside_rounds.is_empty());
            rounds.push(Round {
                work,
                items: verdict.items.clone(),
                round: if is_after_outside_rounds { verdict.round } else { rounds.len() + 1 },
                change_id: verdict.change_id.clone(),
                current: subject.change.as_ref().is_ok_and(|change| change.id == verdict.change_id),
                ..Round::default()
            });
            rounds.len() - 1
        });
        let (round, whole) = (&mut rounds[place], verdict.whole_change_finding());
        let Some(review) = &verdict.review else { continue };
        let listed = || verdict.findings_to_fix().chain(&whole);
        round.route = verdict.route;
        round.verdicts.push(LoggedVerdict::of(verdict));
        round.raised += listed().filter(|it| !it.carried && seen.insert(it.id.clone())).count();
        round.refuted += review.refuted.len();
        round.resolved += review.resolved.len().saturating_sub(review.refuted.len());
        round.open = listed()
            .map(|raised| &raised.id)
            .chain(&review.left_open)
            .collect::<HashSet<_>>()
            .len();
    }
    rounds
}

fn log(subject: &Subject) -> Result<Log> {
    let (history, tracked) = (subject.history()?, subject.tracked()?);
    // With no item, the range may hold any work, as a stretch of the trunk does.
    let has_a_change = subject.change.as_ref().is_ok_and(|change| !change.is_empty());
    let all =
        subject.work()?.filter(|_| subject.has_no_item() && has_a_change).map(|it| &it.history);
    let pieces = all.unwrap_or(history).pieces();
    let rounds: Vec<Round> =
        pieces.iter().zip(1..).flat_map(|(piece, work)| rounds_of(subject, piece, work)).collect();
    let of_last_work = rounds.chunk_by(|a, b| a.work == b.work).last().unwrap_or_default();
    let progress = match of_last_work {
        _ if subject.awaits_reviewer(history)? => Convergence::TooEarly,
        [.., last] if last.route == Some(Route::Accept) && !tracked.iter().any(|it| it.is_open) => {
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
        let pieces = self.rounds.last().map_or(0, |round| round.work);
        let of_last_work = self.rounds.iter().filter(|round| round.work == pieces);
        let open = of_last_work.map(|round| round.open.to_string()).collect::<Vec<_>>().join(" → ");
        let progress = match self.progress {
            _ if pieces > 1 => format!(" on {pieces} pieces of work"),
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
            let work = if pieces > 1 {
                format!(" of {}", text::joined(&round.items))
            } else {
                String::new()
            };
            page.heading(
                &format!("Round {}{work}", round.round),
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
                    Via::GitHub => "on the pull request",
                    Via::Run => "by run, in a room",
                };
                let when = format!("  {}, {via}", to_the_minute(&entry.time));
                page.row(&[
                    (PLAIN, "  "),
                    (route_style(route), &route_words(route, &entry.native_route)),
                    (PLAIN, &format!("  by {}", entry.signed_as)),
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
            let Round { raised, resolved, refuted, open, .. } = round;
            if raised + resolved + refuted + open > 0 {
                let refuted =
                    if *refuted > 0 { format!("{refuted} refuted, ") } else { String::new() };
                let counts =
                    format!("{raised} raised, {resolved} resolved, {refuted}{open} left open");
                page.styled(FAINT, format_args!("findings: {counts}"));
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
