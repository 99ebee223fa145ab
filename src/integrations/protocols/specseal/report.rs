//! Reading a Markdown report into the common review.

use std::collections::HashSet;

use super::row::Row;
use super::words::{self, closes, opens_with, says_none};
use super::{places, warnings};
use crate::model::judging::{Case, Objections};
use crate::model::review::{Answer, Review};
use crate::support::markdown;

/// The lines of the Verdicts tables, headers included; `None` if there is no such section.
fn table_lines(text: &str) -> Option<Vec<(&str, Vec<String>)>> {
    let tables = markdown::sections(text, |title| markdown::is_named(title, "Verdicts"));
    tables.first()?;
    Some(tables.into_iter().flat_map(|span| markdown::table_rows(&text[span])).collect())
}

pub fn has_verdicts(text: &str) -> bool {
    table_lines(text).is_some_and(|lines| !lines.is_empty())
}

/// `None` unless `text` has a Verdicts section.
pub fn rows<'a>(text: &'a str, objections: &mut Objections) -> Option<Vec<Row<'a>>> {
    let lines = table_lines(text)?.into_iter().filter(|(_, cells)| !is_header(cells));
    Some(lines.filter_map(|(line, cells)| Row::read(line, &cells, objections)).collect())
}

/// `None` unless the reply has a Verdicts section.
pub fn read(reply: &str, case: &Case, objections: &mut Objections) -> Option<Review> {
    let rows = rows(reply, objections)?;
    if !has_verdicts(reply) || markdown::fences(reply).iter().any(|fence| !fence.closed) {
        objections.refuse(
            "report",
            "the report has no Verdicts table, or a fence that never closes; send it again, whole",
        );
    }
    let glyphs: Vec<&str> = rows.iter().map(|row| row.finding.severity.as_str()).collect();
    warnings::check_tally(reply, &glyphs, objections);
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
        let answered = row.answers(case.tracked);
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
        if words::needs_a_fix(&row.finding) {
            row.finding.fix = description.clone().unwrap_or_default();
        }
        findings.push(row.finding);
    }
    let own_fixes = match &description {
        Some(prose) => warnings::fixes_in(prose),
        None if review.fixes.is_empty() => Vec::new(),
        None => warnings::fixes_in(fixes),
    };
    // With no fix at all, the report is refused.
    if !own_fixes.is_empty() {
        warnings::check_own_fixes(findings.iter().enumerate(), &own_fixes, objections);
    }
    review.promoted_findings = Some(findings);
    Some(review)
}

/// The prose under Paste-ready fixes, unless it only says that there are none.
fn described(fixes: &str) -> Option<String> {
    let own = fixes.lines().take_while(|line| !ends_the_prose(line));
    let prose = own.collect::<Vec<_>>().join("\n").trim().to_owned();
    let has_none = prose.is_empty() || says_none(&prose) || opens_with(&prose, "no paste-ready");
    (!has_none).then_some(prose)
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

/// Whether the report's closing lines start here.
pub fn ends_the_prose(line: &str) -> bool {
    let fields = ["Needs a fix", "Loses a record or crashes"];
    line.contains('📋') || fields.iter().any(|name| value_of(line, name).is_some())
}

/// What follows `name` on a line of its own, or in a record's table of fields.
fn value_of<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (label, value) = line.trim_start_matches(['|', '*', '-', ' ']).split_once([':', '|'])?;
    markdown::is_named(label, name).then(|| value.trim_matches(['*', '|', ' ']))
}

pub fn field(reply: &str, name: &str) -> Option<String> {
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
