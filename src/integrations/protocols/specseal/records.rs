//! Reading the round records that SpecSeal's own tools, or a person, wrote.

use std::collections::{BTreeMap, BTreeSet};

use super::report;
use super::row::Row;
use super::rules::SpecSealRules;
use super::words::{self, closes, opens_with};
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::has_mark;
use crate::model::finding::FindingKind;
use crate::model::item::Item;
use crate::model::judging::{Objections, Rules};
use crate::model::outside_rounds::OutsideRound;
use crate::model::raised::{Duty, Level, Raised};
use crate::model::rounds::Tracked;
use crate::support::error::{Error, Result};
use crate::support::{limits, text};

/// The N of `rounds/round-N.md`.
pub fn number(path: &RepoPath) -> Option<usize> {
    let name = path.name();
    let digits = name.strip_prefix("round-")?.strip_suffix(".md")?;
    digits.parse::<u16>().ok().map(usize::from).filter(|number| *number > 0)
}

/// Gives `item` the rounds of those `records`, by path, that we did not write.
pub fn add(item: &mut Item, records: BTreeMap<RepoPath, String>) -> Result<()> {
    let foreign = records.into_iter().filter(|(_, text)| !has_mark(text));
    let mut records: Vec<(usize, RepoPath, String)> =
        foreign.filter_map(|(path, text)| Some((number(&path)?, path, text))).collect();
    records.sort();
    records.dedup_by_key(|(number, ..)| *number);

    let mut open: Vec<Tracked> = Vec::new();
    let mut needed_a_fix = BTreeSet::new();
    for (number, path, text) in &records {
        // Its words would quote the record, so only their number is told.
        let mut faults = Objections::default();
        let rows = report::rows(text, &mut faults).unwrap_or_default();
        if rows.len() + open.len() > limits::FINDINGS {
            return Err(Error::new(format!(
                "{path} takes the rounds over the limit of {} rows; close or remove some",
                limits::FINDINGS
            )));
        }
        if !faults.refusals.is_empty() || !report::has_verdicts(text) {
            let problem = format!(
                "{path} has no whole Verdicts table, so a finding in it may be missed; give each row its five cells"
            );
            item.findings.push(FindingKind::UnreadableInput.because(&problem));
            item.warnings.push(problem);
        }
        let said_so = report::field(text, "Needs a fix").is_some_and(|it| opens_with(&it, "yes"));
        if carry(&mut open, rows, *number, path) || said_so {
            needed_a_fix.insert(*number);
        }
    }
    for (number, path, _) in records {
        let rows = open.iter().map(|tracked| &tracked.raised).filter(|row| row.round == number);
        let needed_a_fix = needed_a_fix.contains(&number);
        item.outside_rounds.push(OutsideRound::new(
            number,
            path,
            needed_a_fix,
            rows.cloned().collect(),
        ));
    }
    Ok(())
}

/// Takes the findings that one round closes out of `open`, and adds those that it raises. Returns
/// whether any of its rows is open.
fn carry(open: &mut Vec<Tracked>, rows: Vec<Row>, round: usize, path: &RepoPath) -> bool {
    let (mut closed, mut raised, mut has_open) = (Vec::new(), Vec::new(), false);
    for (index, row) in rows.into_iter().enumerate() {
        let answered = row.answers(open);
        let needs_a_fix = words::needs_a_fix(&row.finding);
        has_open |= needs_a_fix;
        if closes(&row.finding.verdict) {
            closed.extend(answered.iter().map(|tracked| tracked.raised.id.clone()));
        } else if needs_a_fix && answered.is_empty() {
            // The id stays the same when a fix pass edits the row's other cells.
            let seed = format!("{path}\n{}\n{index}", row.finding.id);
            raised.push(Tracked::new(Raised {
                id: format!("f-{}", text::short_digest(seed, 10)),
                level: SpecSealRules::default().level(&row.finding).unwrap_or(Level::Major),
                duty: Duty::Fix,
                round,
                carried: true,
                finding: row.finding,
                anchor: None,
            }));
        }
    }
    open.retain(|tracked| !closed.contains(&tracked.raised.id));
    open.extend(raised);
    has_open
}
