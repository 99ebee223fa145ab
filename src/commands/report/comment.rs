//! A verdict as a comment for a pull request.

use std::cmp::Reverse;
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

/// The most characters that GitHub takes in one comment.
const LONGEST: usize = 65_536;
/// Rows are left out before a cell is cut to fewer characters than this.
const SHORTEST_CELL: usize = 256;
/// The review's own text may be this many times as long as a cell.
const CELLS_OF_PROSE: usize = 8;
pub const READ_ALL: &str = "`git review-brief feedback` prints the whole review.";

/// How much of a verdict a comment shows.
#[derive(Clone, Copy)]
struct Limits {
    /// Characters in one cell.
    cell: usize,
    /// Rows in one table.
    rows: usize,
}

/// Writes a comment within its limits, and counts what they leave out.
struct Draft {
    limits: Limits,
    page: String,
    texts_cut: usize,
    left_out: Vec<String>,
}

impl Draft {
    /// As much of `words` as `cells` cells hold.
    fn cut(&mut self, words: &str, cells: usize) -> String {
        let most = self.limits.cell.saturating_mul(cells);
        let Some((end, _)) = words.char_indices().nth(most) else { return words.to_owned() };
        self.texts_cut += 1;
        format!("{}…", &words[..end])
    }

    fn paragraph(&mut self, words: &str, cells: usize) {
        let words = inline(&self.cut(words, cells));
        let _ = writeln!(self.page, "\n{words}");
    }

    fn table<const N: usize>(&mut self, title: &str, header: [&str; N], rows: &[[String; N]]) {
        if rows.is_empty() {
            return;
        }
        let (header, rule) = (header.join(" | "), "---|".repeat(N));
        let _ = writeln!(self.page, "\n### {title}\n\n| {header} |\n|{rule}");
        for row in rows.iter().take(self.limits.rows) {
            let cells = row.each_ref().map(|cell| inline(&self.cut(cell, 1)));
            let _ = writeln!(self.page, "| {} |", cells.join(" | "));
        }
        if rows.len() > self.limits.rows {
            let (more, all) = (rows.len() - self.limits.rows, rows.len());
            self.left_out.push(format!("{more} of {all} {}", title.to_lowercase()));
        }
    }

    fn finish(mut self) -> String {
        if self.texts_cut > 0 {
            self.left_out.push(format!("the end of {}", count(self.texts_cut, "long text")));
        }
        if !self.left_out.is_empty() {
            let what = text::joined(&self.left_out);
            let _ = writeln!(self.page, "\nLeft out to fit one comment: {what}. {READ_ALL}");
        }
        // Markdown also reads `&#64;`, `&#064;`, `&#x40;` and `&commat;` as `@`.
        let mut page = without_calls(&self.page);
        for entity in ["#6", "#0", "#x", "#X", "commat;"] {
            page = page.replace(&format!("&{entity}"), &format!("&\u{2060}{entity}"));
        }
        page
    }
}

/// `words` with an invisible character after the `@` of a mention, and before the `/` of a command.
/// A fenced block is not enough, since bots read a comment's raw text.
pub fn without_calls(words: &str) -> String {
    words.replace('@', "@\u{2060}").replace("\n/", "\n\u{2060}/")
}

/// The findings that stand, by falling severity, and then the dismissed ones.
pub fn gravest_first(findings: &[Tracked]) -> Vec<&Tracked> {
    let mut sorted: Vec<&Tracked> = findings.iter().collect();
    sorted.sort_by_key(|tracked| (tracked.dismissal.is_some(), Reverse(tracked.raised.level)));
    sorted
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

/// The whole verdict if it fits. Otherwise long texts are cut first, and then the tables' last rows.
pub fn of(record: &Record, items: &[Item], findings: &[Tracked], checks: &[CheckState]) -> String {
    let mut limits = Limits { cell: usize::MAX, rows: usize::MAX };
    loop {
        let page = within(limits, record, items, findings, checks);
        if page.chars().count() <= LONGEST || limits.rows == 0 {
            return page;
        }
        if limits.cell > SHORTEST_CELL {
            limits.cell = limits.cell.min(LONGEST) / 2;
        } else {
            limits.rows = limits.rows.min(1024) * 3 / 4;
        }
    }
}

fn within(
    limits: Limits,
    record: &Record,
    items: &[Item],
    findings: &[Tracked],
    checks: &[CheckState],
) -> String {
    let (Some(route), Some(review)) = (record.route, &record.review) else { return String::new() };
    let mut draft = Draft { limits, page: String::new(), texts_cut: 0, left_out: Vec::new() };
    let ids = inline(&draft.cut(&text::joined(&record.items), 1));
    draft.page = format!("## {}: {ids}\n", route.marker().words());
    draft.paragraph(&about(record), 1);
    if let Some(reason) = &record.overridden {
        draft.paragraph(&format!("Override: {reason}"), 1);
    }
    match &review.structured {
        None => {
            let words = text::escaped_lines(&draft.cut(review.text.trim(), CELLS_OF_PROSE));
            draft.page += &format!("\n{}", markdown::fenced("text", &words));
        }
        Some(structured) if structured.summary.is_empty() => {}
        Some(structured) => draft.paragraph(&structured.summary, CELLS_OF_PROSE),
    }
    draft.table("Criteria", ["No.", "Criterion", "Status", "Note"], &criteria(record, items));
    let row = |tracked: &Tracked| {
        let (id, finding) = (tracked.raised.id.clone(), &tracked.raised.finding);
        let state = findings::state(tracked, record);
        [id, finding.severity.clone(), state, finding.place(), finding.text()]
    };
    let rows: Vec<_> = match findings.len() > limits.rows {
        true => gravest_first(findings).into_iter().map(row).collect(),
        false => findings.iter().map(row).collect(),
    };
    draft.table("Findings", ["Id", "Severity", "State", "Where", "What"], &rows);
    let rows: Vec<_> =
        checks.iter().map(|it| [it.command.clone(), it.outcome.to_string()]).collect();
    draft.table("Checks", ["Command", "Outcome"], &rows);
    if let Some(sentence) = resolved(review) {
        draft.paragraph(&sentence, 1);
    }
    draft.finish()
}
