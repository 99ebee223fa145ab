//! `stats`: what became of each reviewer's findings, and how long reviews take.
//!
//! It reads the records alone. Unlike the gate it has no range, and so checks no signatures.

mod reviewers;
mod team;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::list::age;
use super::status::write_table;
use super::{Command, Console, Output};
use crate::model::record::Record;
use crate::render::{FAINT, NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::Result;
use crate::support::text::{clipped, count};
use crate::workspace::Workspace;
use crate::workspace::status::fetch_if_no_verdicts;
use reviewers::Reviewer;
use team::Team;

/// Count each reviewer's verdicts and what became of their findings
#[derive(clap::Args)]
pub struct StatsArgs {
    /// Count only verdicts since DATE, such as 2026-03-01 or '2 weeks ago'
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Stats {
    /// The time that git took `--since` for, in UTC.
    since: Option<String>,
    /// Those with most verdicts first.
    reviewers: Vec<Reviewer>,
    team: Team,
}

impl Command for StatsArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Stats>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        workspace.refuse_a_room()?;
        let (repo, ledger) = (workspace.repo()?, workspace.ledger()?);
        let since = self.since.map(|date| repo.read_date(&date)).transpose()?;
        let counts = |verdict: &Record| {
            since.is_none_or(|since| verdict.time.parse().is_ok_and(|it: Timestamp| it >= since))
        };
        let history = ledger.whole_history()?;
        let stats = Stats {
            since: since.map(|time| time.to_string()),
            reviewers: Reviewer::all(&history, &counts),
            team: Team::of(repo, &history, &counts),
        };
        let warnings = history.damaged.into_iter().map(|line| line.problem);
        Ok(Output::reading(stats).warnings(warnings).next(fetch_if_no_verdicts(workspace)?))
    }
}

impl View for Stats {
    const SCHEMA: &'static str = "stats";

    fn write(&self, page: &mut Page) {
        let team = &self.team;
        let since = self.since.as_ref().map(|time| format!(" since {time}")).unwrap_or_default();
        page.row(&[(STRONG, &count(team.verdicts, "verdict")), (PLAIN, &since)]);
        let titles =
            ["reviewer", "verdicts", "raised", "resolved", "refuted", "waived", "open", "optional"];
        let mut table = vec![titles.map(|title| (FAINT, title.to_owned()))];
        for row in &self.reviewers {
            let agent = if row.agent { " (agent)" } else { "" };
            let number = |number: usize| (PLAIN, number.to_string());
            table.push([
                (STRONG, format!("{}{agent}", clipped(&row.name, 30))),
                number(row.verdicts),
                number(row.raised),
                number(row.resolved),
                number(row.refuted),
                number(row.waived),
                number(row.open),
                number(row.optional),
            ]);
        }
        if !self.reviewers.is_empty() {
            write_table(&table, page);
        }
        if let Some(rounds) = team.rounds_per_item {
            page.heading("Team", count(team.items, "item"));
            page.line(format_args!("rounds per item: {rounds:.1} on average"));
        }
        if let Some(seconds) = team.median_wait_seconds {
            let (wait, items) = (age(seconds), count(team.items_with_wait, "item"));
            page.line(format_args!("wait for a first review: {wait}, the median of {items}"));
        }
    }
}
