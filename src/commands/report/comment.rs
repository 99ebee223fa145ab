//! A verdict as a comment for a pull request.

use std::fmt::Write;

use crate::commands::views::route_words;
use crate::model::check_results::CheckState;
use crate::model::item::Item;
use crate::model::record::Record;
use crate::model::rounds::{Duty, Raised};
use crate::support::markdown::{self, inline};
use crate::support::text::{self, count};

fn table_row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | "))
}

pub fn of(record: &Record, items: &[Item], checks: &[CheckState]) -> String {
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
    let criteria: std::collections::HashMap<usize, &String> =
        items.iter().flat_map(|item| record.numbered_criteria(item)).collect();
    let criterion = |index: usize| criteria.get(&index).map_or("", |text| text.as_str());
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
