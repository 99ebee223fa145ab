//! `tests-todo.md` and `evidence-todo.md`: what a report leaves for the implementer to do.
//!
//! The implementer edits them, so they are only ever added to.

use super::places;
use super::words::{opens_with, says_none};
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::{NewFile, WriterInput, mark};
use crate::model::review::LineRange;
use crate::support::error::Result;
use crate::support::markdown::{self, inline};

struct List {
    file: &'static str,
    title: &'static str,
    /// A report's section feeds this list if its heading has one of these.
    headings: [&'static str; 2],
    /// What a row says, and where that belongs.
    columns: [&'static str; 2],
    /// Whether the place is the first file that the entry names. A fact's is the ledger.
    names_its_place: bool,
}

const LISTS: [List; 2] = [
    List {
        file: "tests-todo.md",
        title: "Regression tests to plant",
        headings: ["tests to plant", "regression tests"],
        columns: ["Test", "Destination"],
        names_its_place: true,
    },
    List {
        file: "evidence-todo.md",
        title: "Facts for the evidence ledger",
        headings: ["evidence ledger", "facts for the ledger"],
        columns: ["Fact", "Ledger row"],
        names_its_place: false,
    },
];

pub fn files(folder: &RepoPath, input: &WriterInput) -> Result<Vec<NewFile>> {
    LISTS.iter().map(|list| list.updated(folder.join(list.file), input)).collect()
}

impl List {
    fn updated(&self, path: RepoPath, input: &WriterInput) -> Result<NewFile> {
        let mut text = (input.read)(&path)?.unwrap_or_else(|| format!("# {}\n", self.title));
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        for record in input.history.verdicts() {
            let entries = self.entries(record.review.as_ref().map_or("", |review| &review.text));
            if entries.is_empty() || text.contains(&mark(record)) {
                continue;
            }
            if text.lines().any(|line| opens_with(line.trim_start(), "drained")) {
                input.warn(format!(
                    "{path} says `drained`, which hides its new rows from SpecSeal's release guard; remove that line"
                ));
            }
            let grounds = format!("round {}, {}", record.round, record.reviewer.name);
            let rows = entries
                .into_iter()
                .map(|[what, place]| [what, place, grounds.clone(), "open".to_owned()]);
            let [what, place] = self.columns;
            let added = format!(
                "{}\n## Round {}\n\n{}\n{}\n",
                if text.ends_with('\n') { "" } else { "\n" },
                record.round,
                table([what, place, "Grounds", "Status"], rows),
                mark(record)
            );
            text += &added.replace('\n', line_end);
        }
        Ok((path, text.into_bytes()))
    }

    /// What the report lists for this file, each with its place.
    fn entries(&self, report: &str) -> Vec<[String; 2]> {
        let is_ours =
            |title: &str| self.headings.iter().any(|it| markdown::name_of(title).contains(it));
        let mut entries = Vec::new();
        for span in markdown::sections(report, is_ours) {
            let section = &report[span];
            let rows = markdown::table_rows(section);
            let in_rows = rows.iter().skip(1).map(|(_, cells)| cells.join(" — "));
            let items = in_rows.chain(items_of(section, rows.is_empty()));
            entries.extend(items.filter(|item| !says_none(item)).map(|item| {
                let place =
                    places::in_cell(&item).into_iter().next().filter(|_| self.names_its_place);
                let place = place.map(|place| format!("`{}`", LineRange::split_off(&place).0));
                // To SpecSeal, a row that starts with a tick is done.
                [item.trim_start_matches(['✅', ' ']).to_owned(), place.unwrap_or_default()]
            }));
        }
        entries
    }
}

/// The items of a section's list, each with the lines that continue it. Without a list, and if
/// `takes_prose`, its paragraphs.
fn items_of(section: &str, takes_prose: bool) -> Vec<String> {
    // Each paragraph, and whether it is a list item.
    let mut found: Vec<(String, bool)> = Vec::new();
    let mut continues = false;
    for line in markdown::lines(section) {
        let is_nested = line.text.starts_with("  ");
        if super::report::ends_the_prose(line.text) {
            break;
        } else if line.fenced || line.text.trim().is_empty() || line.text.starts_with(['|', '#']) {
            continues = false;
        } else if let Some(item) = markdown::list_item(line.text).filter(|_| !is_nested) {
            found.push((item.to_owned(), true));
            continues = true;
        } else if let Some((last, _)) = found.last_mut().filter(|_| continues || is_nested) {
            *last += &format!(" {}", line.text.trim());
        } else {
            found.push((line.text.to_owned(), false));
            continues = true;
        }
    }
    let takes_prose = takes_prose && found.iter().all(|(_, is_item)| !is_item);
    found.into_iter().filter(|(_, is_item)| *is_item || takes_prose).map(|(text, _)| text).collect()
}

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let top = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(N));
    rows.into_iter().fold(top, |table, row| {
        format!("{table}| {} |\n", row.map(|cell| inline(&cell)).join(" | "))
    })
}
