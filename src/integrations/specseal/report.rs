//! Reading a Markdown report into the common review.

use std::collections::HashSet;

use super::places;
use super::rules::{GLYPHS, RED, SpecSealRules, UNVERIFIED, YELLOW, closes, opens_with};
use crate::git::RepoPath;
use crate::model::review::{Answer, Case, LineRange, Objections, Review, ReviewFinding};
use crate::model::rounds::Tracked;
use crate::support::{markdown, text};

/// One row of the Verdicts table.
struct Row<'a> {
    line: &'a str,
    /// The `#` cell, less its glyph.
    id: String,
    has_id_cell: bool,
    finding: ReviewFinding,
}

/// `None` unless the reply has a Verdicts section.
pub fn read(reply: &str, case: &Case, objections: &mut Objections) -> Option<Review> {
    let tables = markdown::sections(reply, |title| markdown::is_named(title, "Verdicts"));
    let lines: Vec<(&str, Vec<String>)> =
        tables.iter().flat_map(|span| markdown::table_rows(&reply[span.clone()])).collect();
    tables.first()?;
    if lines.is_empty() || markdown::fences(reply).iter().any(|fence| !fence.closed) {
        objections.refuse(
            "report",
            "the report has no Verdicts table, or a fence that never closes; send it again, whole",
        );
    }
    let rows: Vec<Row> = lines
        .iter()
        .filter(|(_, cells)| !is_header(cells))
        .filter_map(|(line, cells)| Row::read(line, cells, objections))
        .collect();
    let mut review = Review {
        verdict: needs_a_fix(reply, objections),
        loses_a_record_or_crashes: field(reply, "Loses a record or crashes").unwrap_or_default(),
        probes: table(reply, "Executed probes")
            .map(|cells| (cell(&cells, 0), cell(&cells, 1)))
            .collect(),
        deferred: table(reply, "Deferred")
            .map(|cells| (cell(&cells, 0), cell(&cells, 1), cell(&cells, 2)))
            .collect(),
        proof: proof(reply, objections),
        ..Review::default()
    };
    let fixes = markdown::section(reply, "Paste-ready fixes").unwrap_or_default();
    review.fixes =
        markdown::fences(fixes).iter().map(|fence| fixes[fence.span.clone()].to_owned()).collect();
    let description = described(fixes).filter(|_| review.fixes.is_empty());
    let mut numbers = HashSet::new();
    let mut findings = Vec::new();
    for mut row in rows {
        row.check_id(&mut numbers, objections);
        let answered = row.answers(case);
        for earlier in &answered {
            row.check_answer(objections);
            let status = if closes(&row.finding.verdict) { "resolved" } else { "unresolved" };
            review.prior_findings.push(Answer {
                id: earlier.raised.id.clone(),
                status: status.to_owned(),
                ..Answer::default()
            });
        }
        // Still open, it goes on as the finding that it was.
        if !answered.is_empty() && !closes(&row.finding.verdict) {
            continue;
        }
        row.check_carried_closure(objections);
        if SpecSealRules.needs_a_fix(&row.finding) {
            row.finding.fix = description.clone().unwrap_or_default();
        }
        findings.push(row.finding);
    }
    review.promoted_findings = Some(findings);
    Some(review)
}

/// The prose under Paste-ready fixes, unless it only says that there are none.
fn described(fixes: &str) -> Option<String> {
    let own = fixes.lines().take_while(|line| !is_field(line) && !line.contains('📋'));
    let prose = own.collect::<Vec<_>>().join("\n").trim().to_owned();
    let says_none =
        ["none", "nothing", "no paste-ready"].iter().any(|words| opens_with(&prose, words));
    (!prose.is_empty() && !says_none).then_some(prose)
}

fn is_header(cells: &[String]) -> bool {
    cells.first().is_some_and(|cell| cell.trim_matches(['*', '`', '\\']) == "#")
}

fn cell(cells: &[String], index: usize) -> String {
    cells.get(index).cloned().unwrap_or_default()
}

fn table<'a>(reply: &'a str, title: &str) -> impl Iterator<Item = Vec<String>> + 'a {
    markdown::table_rows(markdown::section(reply, title).unwrap_or_default())
        .into_iter()
        .skip(1)
        .map(|(_, cells)| cells)
}

fn is_field(line: &str) -> bool {
    ["Needs a fix", "Loses a record or crashes"].iter().any(|name| value_of(line, name).is_some())
}

/// What follows `name` on a line of its own, or in a record's table of fields.
fn value_of<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (label, value) = line.trim_start_matches(['|', '*', '-', ' ']).split_once([':', '|'])?;
    markdown::is_named(label, name).then(|| value.trim_matches(['*', '|', ' ']))
}

fn field(reply: &str, name: &str) -> Option<String> {
    let lines = markdown::lines(reply);
    let values =
        || lines.iter().filter(|line| !line.fenced).filter_map(|line| value_of(line.text, name));
    let is_answer = |value: &&str| opens_with(value, "yes") || opens_with(value, "no");
    values().rfind(is_answer).or_else(|| values().next_back()).map(str::to_owned)
}

/// A report that is cut short lacks its closing lines, and must not read as a pass.
fn needs_a_fix(reply: &str, objections: &mut Objections) -> String {
    if field(reply, "Loses a record or crashes").is_none() {
        objections.refuse(
            "report",
            "the report has no line `Loses a record or crashes:`; add it, with yes or no",
        );
    }
    match field(reply, "Needs a fix") {
        Some(said) if opens_with(&said, "yes") => "Needs a fix".to_owned(),
        Some(said) if opens_with(&said, "no") => "Pass".to_owned(),
        _ => {
            objections
                .refuse("report", "the report has no line `Needs a fix:` with yes or no; add it");
            String::new()
        }
    }
}

/// A round record has a report's tables, its fields in a table too, and no proof block.
fn is_round_record(reply: &str) -> bool {
    ["Target SHA", "Needs a fix"].iter().all(|name| {
        reply.lines().any(|line| line.starts_with('|') && value_of(line, name).is_some())
    })
}

fn proof(reply: &str, objections: &mut Objections) -> Vec<String> {
    let files = places::in_proof(reply);
    if files.is_none() && !is_round_record(reply) {
        objections.refuse(
            "proof",
            "the report has no proof block; end it with the files that you opened",
        );
    }
    files.unwrap_or_default()
}

impl<'a> Row<'a> {
    fn read(line: &'a str, cells: &[String], objections: &mut Objections) -> Option<Row<'a>> {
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

    fn check_id(&self, numbers: &mut HashSet<String>, objections: &mut Objections) {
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

    /// The round, and the numbers of its findings, that the Finding cell opens with.
    fn mention(&self) -> Option<(usize, Vec<String>)> {
        let claim = self.finding.claim.to_lowercase().replace('’', "'");
        let (round, rest) =
            claim.trim_start_matches('*').strip_prefix("round ")?.split_once("'s ")?;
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

    /// The open findings that this row is about: by number, or else by place.
    fn answers<'b>(&self, case: &'b Case) -> Vec<&'b Tracked> {
        let (own, finding) = (&self.finding.id, &self.finding);
        // A row that has a number of its own, and is open, is a finding of its own.
        let is_numbered_alike = |tracked: &&Tracked| {
            own.is_empty() || tracked.raised.finding.id == *own || closes(&finding.verdict)
        };
        let open =
            || case.tracked.iter().filter(|tracked| tracked.is_open).filter(is_numbered_alike);
        let is_here = |tracked: &&Tracked| {
            finding.file.is_some() && tracked.raised.finding.file == finding.file
        };
        let is_at_line = |tracked: &&Tracked| {
            is_here(tracked) && tracked.has_been_at(&finding.file, finding.line)
        };
        let Some((round, numbers)) = self.mention() else {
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

    fn check_answer(&self, objections: &mut Objections) {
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

    fn check_carried_closure(&self, objections: &mut Objections) {
        let verdict = &self.finding.verdict;
        let says_fixed = opens_with(verdict, "fixed") || opens_with(verdict, "agreed, fixed");
        let is_carried = self.mention().is_some() && closes(verdict);
        if is_carried && (says_fixed || !self.finding.id.is_empty() || self.line.contains(RED)) {
            self.refuse(
                "carried-closure",
                "a carried closure has no number, says `confirmed`, and has no 🔴",
                objections,
            );
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
