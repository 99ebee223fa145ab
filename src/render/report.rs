//! A verdict for other tools: a pull request, a code scanner, the tracker.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::verdict::route_words;
use super::{Page, View};
use crate::git::RepoPath;
use crate::model::checks::CheckState;
use crate::model::record::Record;
use crate::model::rounds::{Duty, Level, Raised};
use crate::support::markdown::{self, inline};
use crate::support::text::{self, count};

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
            page.labelled(super::page::STRONG, "unchanged:", "the files already say this");
        }
        self.changed.iter().for_each(|path| page.labelled(super::page::STRONG, "wrote", path));
    }
}

fn table_row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | "))
}

/// A comment for a pull request.
pub fn markdown(record: &Record, criteria: &[String], checks: &[CheckState]) -> String {
    let (Some(route), Some(review)) = (record.route, &record.review) else { return String::new() };
    let mut page =
        format!("## {}: {}\n\n", route.marker().words(), inline(&text::joined(&record.items)));
    let independence = record
        .independence_note
        .as_ref()
        .map(|why| format!(" Not independent: {why}."))
        .unwrap_or_default();
    let about = format!(
        "Round {}: {}, by {}, on change {}.{independence}",
        record.round,
        route_words(route, &review.native_route),
        record.reviewer.name,
        record.change_id
    );
    let _ = writeln!(page, "{}", inline(&about));
    page.extend(record.overridden.iter().map(|reason| format!("\nOverride: {}\n", inline(reason))));
    match &review.structured {
        None => {
            page +=
                &format!("\n{}", markdown::fenced("text", &text::escaped_lines(review.text.trim())))
        }
        Some(structured) => page.extend(
            (!structured.summary.is_empty())
                .then(|| format!("\n{}\n", inline(&structured.summary))),
        ),
    }
    let mut section = |title: &str, header: &[&str], rows: Vec<String>| {
        if !rows.is_empty() {
            let _ = write!(
                page,
                "\n### {title}\n\n{}|{}\n{}",
                table_row(header),
                "---|".repeat(header.len()),
                rows.concat()
            );
        }
    };
    let criterion = |index: usize| criteria.get(index.wrapping_sub(1)).map_or("", String::as_str);
    let rows = review.structured.iter().flat_map(|review| &review.criteria);
    section(
        "Criteria",
        &["No.", "Criterion", "Status", "Note"],
        rows.map(|row| {
            table_row(&[&row.index.to_string(), criterion(row.index), &row.status, &row.note])
        })
        .collect(),
    );
    let state = |raised: &Raised| match raised.duty {
        Duty::Fix if raised.round < record.round => format!("open since round {}", raised.round),
        Duty::Fix => "open".to_owned(),
        Duty::FollowUp => "follow-up".to_owned(),
        Duty::None => "noted".to_owned(),
    };
    let findings = review.findings.iter().map(|raised| {
        table_row(&[
            &raised.id,
            &raised.finding.severity,
            &state(raised),
            &raised.finding.place(),
            &raised.finding.text(),
        ])
    });
    section("Findings", &["Id", "Severity", "State", "Where", "What"], findings.collect());
    section(
        "Checks",
        &["Command", "Outcome"],
        checks
            .iter()
            .map(|check| table_row(&[&check.command, &check.outcome.to_string()]))
            .collect(),
    );
    page.extend((!review.resolved.is_empty()).then(|| {
        format!(
            "\nResolved {}: {}.\n",
            count(review.resolved.len(), "earlier finding"),
            review.resolved.join(", ")
        )
    }));
    page
}

/// A relative URI, with everything but the unreserved characters escaped.
fn uri(path: &RepoPath) -> String {
    let escape = |byte: &u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(byte) {
            char::from(*byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().iter().map(escape).collect()
}

/// SARIF 2.1.0.
pub fn sarif(record: &Record) -> Value {
    let levels = [
        (Level::Blocker, "blocker", "error"),
        (Level::Major, "major", "warning"),
        (Level::Minor, "minor", "note"),
    ];
    let result = |raised: &Raised| {
        let (_, rule, level) = levels.iter().find(|(level, ..)| *level == raised.level)?;
        let finding = &raised.finding;
        let location = finding.file.iter().map(|file| {
            let mut place = json!({ "artifactLocation": { "uri": uri(file) } });
            if let Some(lines) = finding.line.filter(|lines| lines.first > 0) {
                place["region"] = json!({ "startLine": lines.first, "endLine": lines.last });
            }
            json!({ "physicalLocation": place })
        });
        Some(json!({
            "ruleId": rule,
            "level": level,
            "message": { "text": finding.text() },
            "locations": location.collect::<Vec<_>>(),
            "partialFingerprints": { "reviewBriefFinding/v1": raised.id },
            "properties": { "severity": finding.severity, "duty": raised.duty, "round": raised.round },
        }))
    };
    let rules = levels.map(|(_, id, level)| json!({ "id": id, "shortDescription": { "text": format!("A {id} review finding") }, "defaultConfiguration": { "level": level } }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "git-review-brief", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": record.findings().iter().filter_map(result).collect::<Vec<_>>(),
            "properties": { "items": record.items, "changeId": record.change_id, "round": record.round, "route": record.route },
        }],
    })
}

/// Follow-ups, in the Markdown that `bd create --file` reads.
pub fn beads(follow_ups: &[Raised], item: &str, is_bead: bool) -> String {
    let bead = |raised: &Raised| {
        let (title, finding) =
            (inline(&text::clipped(&raised.finding.text(), 100)), &raised.finding);
        let place = Some(finding.place())
            .filter(|place| !place.is_empty())
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        let origin = inline(&format!(
            "Finding {} ({}){place}, from round {} of the review of {item}.",
            raised.id, finding.severity, raised.round
        ));
        let dependency = if is_bead {
            format!("\n### Dependencies\ndiscovered-from:{}\n", inline(item))
        } else {
            String::new()
        };
        format!(
            "## {title}\n\n### Priority\n2\n\n### Type\nbug\n\n### Description\n{}\n\n{origin}\n\n### Labels\nreview-follow-up\n{dependency}",
            inline(&finding.text())
        )
    };
    follow_ups.iter().map(bead).collect::<Vec<_>>().join("\n")
}
