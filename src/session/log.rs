//! An item's rounds, and whether they are getting anywhere.

use schemars::JsonSchema;
use serde::Serialize;

use super::Session;
use crate::model::account::verdict_recorded;
use crate::model::record::{Record, Via};
use crate::model::rounds::{Duty, OpenFinding, Raised, Tracked};
use crate::model::verdict::Route;
use crate::support::error::Result;

#[derive(Serialize, JsonSchema)]
pub struct Log {
    pub bead: String,
    pub rounds: Vec<Round>,
    pub open_findings: Vec<OpenFinding>,
    pub follow_ups: Vec<Raised>,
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
    pub ask: Option<String>,
    #[serde(rename = "override")]
    pub overridden: Option<String>,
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
            ask: record.ask.clone(),
            overridden: record.overridden.clone(),
        }
    }
}

impl Session {
    pub fn log(&self) -> Result<Log> {
        let (history, tracked) = (self.history()?, self.tracked()?);
        let mut rounds: Vec<Round> = Vec::new();
        for record in history.verdicts() {
            let number = history.round_of(&record.change_id);
            if number > rounds.len() {
                let current =
                    self.change.as_ref().is_ok_and(|change| change.id == record.change_id);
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
            round.open = record.findings().iter().filter(|raised| raised.duty == Duty::Fix).count();
        }
        let progress = match &rounds[..] {
            _ if history.awaits_reviewer(self.project.settings.require.reviewers.get()) => {
                Convergence::TooEarly
            }
            _ if history.latest().is_some_and(|latest| latest.is(Route::Accept)) => {
                Convergence::Converged
            }
            [.., before, last] if last.open < before.open => Convergence::Converging,
            [.., before, last] if last.open > before.open && before.open > 0 => {
                Convergence::Diverging
            }
            [.., before, _] if before.open > 0 => Convergence::Stalled,
            _ => Convergence::TooEarly,
        };
        Ok(Log {
            bead: self.item.id.clone(),
            open_findings: tracked.iter().filter_map(Tracked::as_open).collect(),
            follow_ups: tracked
                .into_iter()
                .map(|tracked| tracked.raised)
                .filter(|raised| raised.duty == Duty::FollowUp)
                .collect(),
            untied_verdict: history
                .handwritten
                .map(|marker| marker.words())
                .or(verdict_recorded(&self.item.account.comments)),
            damaged: history.damaged.iter().map(|line| line.problem.clone()).collect(),
            rounds,
            progress,
        })
    }
}
