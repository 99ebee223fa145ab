//! A verdict as a comment for a pull request.

use std::collections::HashMap;
use std::fmt::Write;

use super::findings;
use crate::commands::views::route_words;
use crate::model::check_results::CheckState;
use crate::model::item::Item;
use crate::model::record::{Judgement, Record};
use crate::model::rounds::Tracked;
use crate::support::markdown::{self, inline};
use crate::support::text::{self, count};

fn table_row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | "))
}

/// "Round 1: fix, by rex, on change c-1."
pub fn about(record: &Record) -> String {
    let route = record.route.zip(record.review.as_ref());
    let route = route.map(|(route, review)| route_words(route, &review.native_route));
    let independence =
        record.independence_note.as_ref().map(|why| format!(" Not independent: {why}."));
    format!(
        "Round {}: {}, by {}, on change {}.{}",
        record.round,
        route.unwrap_or_default(),
        record.reviewer.name,
        record.change_id,
        independence.unwrap_or_default()
    )
}

/// The number, wording, status and note of each criterion that the review answers.
pub fn criteria(record: &Record, items: &[Item]) -> Vec<[String; 4]> {
    let wording: HashMap<usize, &String> =
        items.iter().flat_map(|item| item.numbered_criteria(record)).collect();
    let rows = record.structured().into_iter().flat_map(|review| &review.criteria);
    rows.map(|row| {
        let criterion = wording.get(&row.index).map_or("", |text| text.as_str());
        [row.index.to_string(), criterion.to_owned(), row.status.clone(), row.note.clone()]
    })
    .collect()
}

pub fn resolved(review: &Judgement) -> Option<String> {
    let ids = &review.resolved;
    (!ids.is_empty())
        .then(|| format!("Resolved {}: {}.", count(ids.len(), "earlier finding"), ids.join(", ")))
}

pub fn of(record: &Record, items: &[Item], findings: &[Tracked], checks: &[CheckState]) -> String {
    let (Some(route), Some(review)) = (record.route, &record.review) else { return String::new() };
    let mut page =
        format!("## {}: {}\n\n", route.marker().words(), inline(&text::joined(&record.items)));
    let _ = writeln!(page, "{}", inline(&about(record)));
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
    let rows = criteria(record, items);
    let rows = rows.iter().map(|row| table_row(&row.each_ref().map(String::as_str)));
    section("Criteria", &["No.", "Criterion", "Status", "Note"], rows.collect());
    let findings = findings.iter().map(|tracked| {
        let raised = &tracked.raised;
        table_row(&[
            &raised.id,
            &raised.finding.severity,
            &findings::state(tracked, record),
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
    page.extend(resolved(review).map(|sentence| format!("\n{sentence}\n")));
    page
}
