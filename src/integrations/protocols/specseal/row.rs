//! One row of a Verdicts table: its finding, its rules, and the earlier findings that it answers.

use std::collections::HashSet;

use super::places;
use super::words::{GLYPHS, RED, UNVERIFIED, YELLOW, closes, opens_with};
use crate::git::RepoPath;
use crate::model::judging::Objections;
use crate::model::review::{LineRange, ReviewFinding};
use crate::model::rounds::Tracked;
use crate::support::text;

pub struct Row<'a> {
    line: &'a str,
    /// The `#` cell, less its glyph.
    id: String,
    has_id_cell: bool,
    pub finding: ReviewFinding,
}

impl<'a> Row<'a> {
    pub fn read(line: &'a str, cells: &[String], objections: &mut Objections) -> Option<Row<'a>> {
        let [id_cell, claim, location, verdict, grounds @ ..] = cells else {
            objections.refuse(
                "report",
                format!(
                    "a row lacks some of #, Finding, Location, Verdict and Grounds: {}",
                    text::clipped(line, 200)
                ),
            );
            return None;
        };
        let glyphs = || GLYPHS[..5].iter().map(|(glyph, _)| *glyph);
        let leading = |cell: &str| {
            glyphs().find(|glyph| cell.trim_start_matches(['*', ' ']).starts_with(glyph))
        };
        let first_in = |cell: &str| {
            glyphs()
                .filter_map(|glyph| Some((cell.find(glyph)?, glyph)))
                .min()
                .map(|(_, glyph)| glyph)
        };
        let bare = |cell: &str| {
            leading(cell)
                .map_or(cell.to_owned(), |glyph| cell.replacen(glyph, "", 1))
                .replace('\u{fe0f}', "")
                .trim()
                .to_owned()
        };
        let id = bare(id_cell).trim_matches(['*', ' ']).to_owned();
        let is_numbered = id.parse::<usize>().is_ok();
        // A numbered row with no glyph is owed an answer like any other.
        let unmarked = if is_numbered && !closes(verdict) {
            YELLOW
        } else if closes(verdict)
            && !(opens_with(verdict, "deferred") && claim.contains(UNVERIFIED))
        {
            "🟢"
        } else {
            UNVERIFIED
        };
        let places = places::in_cell(location);
        let (file, lines) = places.first().map(|place| LineRange::split_off(place)).unzip();
        let finding = ReviewFinding {
            id: if is_numbered { id.clone() } else { String::new() },
            severity: first_in(id_cell)
                .or_else(|| first_in(claim).filter(|_| is_numbered || leading(claim).is_some()))
                .unwrap_or(unmarked)
                .to_owned(),
            claim: bare(claim),
            location: location.clone(),
            file: file.map(RepoPath::new),
            line: lines.flatten(),
            evidence_refs: places.iter().skip(1).cloned().collect(),
            verdict: verdict.clone(),
            evidence: grounds.join("|"),
            ..ReviewFinding::default()
        };
        Some(Row { line, id, has_id_cell: !id_cell.is_empty(), finding })
    }

    fn refuse(&self, rule: &'static str, problem: &str, objections: &mut Objections) {
        objections.refuse(rule, format!("{problem}: {}", text::clipped(self.line, 300)));
    }

    pub fn check_id(&self, numbers: &mut HashSet<String>, objections: &mut Objections) {
        let is_owed = [RED, YELLOW].contains(&self.finding.severity.as_str())
            || opens_with(&self.finding.verdict, "open")
            || [RED, YELLOW].iter().any(|glyph| self.finding.verdict.contains(glyph));
        let problem = match self.finding.id.is_empty() {
            _ if !self.has_id_cell => "the # cell is empty; write a number, or the row's glyph",
            true if self.id.contains(|c: char| c.is_ascii_digit()) => "an id is a bare integer",
            true if is_owed => "a row that is open, or is 🔴 or 🟡, needs a number",
            false if !numbers.insert(self.id.clone()) => "two rows have this number",
            _ => return,
        };
        self.refuse("finding-id", problem, objections);
    }

    /// The open findings that this row is about: by number, or else by place.
    pub fn answers<'b>(&self, tracked: &'b [Tracked]) -> Vec<&'b Tracked> {
        let (own, finding) = (&self.finding.id, &self.finding);
        // A row that has a number of its own, and is open, is a finding of its own.
        let is_numbered_alike = |tracked: &&Tracked| {
            own.is_empty() || tracked.raised.finding.id == *own || closes(&finding.verdict)
        };
        let open = || tracked.iter().filter(|tracked| tracked.is_open).filter(is_numbered_alike);
        let is_here = |tracked: &&Tracked| {
            finding.file.is_some() && tracked.raised.finding.file == finding.file
        };
        let is_at_line = |tracked: &&Tracked| {
            is_here(tracked) && tracked.has_been_at(&finding.file, finding.line)
        };
        let Some((round, numbers)) = mention(&self.finding) else {
            let is_closure = own.is_empty()
                && opens_with(&finding.verdict, "confirmed")
                && finding.claim.contains("closed");
            return Vec::from_iter(
                open()
                    .filter(is_at_line)
                    .find(|tracked| is_closure || tracked.raised.finding.id == *own),
            );
        };
        let of_round = || open().filter(move |tracked| tracked.raised.round == round);
        match numbers.is_empty() {
            true => Vec::from_iter(
                of_round()
                    .find(is_at_line)
                    .or_else(|| only(of_round().filter(is_here)))
                    .or_else(|| only(of_round())),
            ),
            false => {
                of_round().filter(|tracked| numbers.contains(&tracked.raised.finding.id)).collect()
            }
        }
    }

    pub fn check_answer(&self, objections: &mut Objections) {
        if self.finding.severity == "🟢" && !closes(&self.finding.verdict) {
            self.refuse("carried-closure", "a carried closure says `confirmed`", objections);
        }
        if self.finding.evidence.trim().is_empty() {
            self.refuse(
                "grounds",
                "an earlier finding is answered on this round's grounds; fill in the Grounds cell",
                objections,
            );
        }
    }

    pub fn check_carried_closure(&self, objections: &mut Objections) {
        let verdict = &self.finding.verdict;
        let says_fixed = opens_with(verdict, "fixed") || opens_with(verdict, "agreed, fixed");
        let is_carried = mention(&self.finding).is_some() && closes(verdict);
        if is_carried && (says_fixed || !self.finding.id.is_empty() || self.line.contains(RED)) {
            self.refuse(
                "carried-closure",
                "a carried closure has no number, says `confirmed`, and has no 🔴",
                objections,
            );
        }
    }
}

/// The round, and the numbers of its findings, that a Finding cell opens with.
pub fn mention(finding: &ReviewFinding) -> Option<(usize, Vec<String>)> {
    let claim = finding.claim.to_lowercase().replace('’', "'");
    let (round, rest) = claim.trim_start_matches('*').strip_prefix("round ")?.split_once("'s ")?;
    let after_word = rest
        .split_once("finding")
        .filter(|(before, _)| before.split_whitespace().count() < 2)
        .map(|(_, after)| after.trim_start_matches('s'));
    let words = after_word
        .unwrap_or(rest)
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let listed = words
        .filter(|word| !word.is_empty() && *word != "and")
        .take_while(|word| word.parse::<usize>().is_ok());
    let numbers: Vec<String> = listed.map(str::to_owned).collect();
    (after_word.is_some() || !numbers.is_empty()).then_some((round.parse().ok()?, numbers))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
