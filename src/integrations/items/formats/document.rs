//! One Markdown file read by its layout: what is handed over, what is shown and what is judged.

use serde_json::Value;

use super::front_matter::FrontMatter;
use super::headings;
use super::layout::{Layout, Role, Title};
use super::roles::{self, Row};
use crate::model::account::Redaction;
use crate::support::{decode, markdown, text};

/// The values that bookkeeping starts with. They claim nothing, so they are left in view.
const OPENING_STATES: [&str; 7] = ["", "[]", "draft", "drafted", "to do", "ready-for-dev", "tbd"];

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Document<'a> {
    layout: &'a Layout,
    pub front_matter: FrontMatter<'a>,
    rows: Vec<Row<'a>>,
    /// For each row, what a reviewer may see of it.
    shown: Vec<String>,
}

/// By the first of the layouts that the file has.
pub fn redact<'a>(mut layouts: impl Iterator<Item = &'a Layout>, content: &[u8]) -> Redaction {
    let decoded = decode::decode(content);
    let text = markdown::with_gits_lines(decoded.text);
    let Some(document) = layouts.find_map(|layout| Document::parse(layout, &text)) else {
        return Redaction::Nothing;
    };
    let mut blanked = document.blanked();
    // Bytes that are not text cannot be written back, so such a file is rewritten only if it must be.
    if decoded.is_lossy && blanked == text {
        return Redaction::Nothing;
    }
    if content.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        blanked.insert_str(0, BYTE_ORDER_MARK);
    }
    let mut essence =
        if document.layout.cuts_lines() { document.essence() } else { blanked.clone() };
    if decoded.is_lossy {
        essence += &document.digest_of_lost_bytes(content);
    }
    Redaction::Sections { blanked, essence }
}

impl<'a> Document<'a> {
    /// `None` if `text` lacks what the layout requires.
    pub fn parse(layout: &'a Layout, text: &'a str) -> Option<Document<'a>> {
        let front_matter = FrontMatter::parse(text).unwrap_or_default();
        if !layout.required_keys.iter().all(|key| front_matter.field(key).is_some()) {
            return None;
        }
        let rows = roles::rows(layout, text, &front_matter);
        let has_role = |role: &Role| rows.iter().any(|row| row.role == *role);
        layout.required_roles.iter().all(has_role).then(|| {
            let shown = shown(layout, &rows);
            Document { layout, front_matter, rows, shown }
        })
    }

    fn lines(&self) -> impl Iterator<Item = (&Row<'a>, &String)> {
        self.rows.iter().zip(&self.shown)
    }

    /// The row of the heading that opens the file, if that is where the layout has its title.
    fn title_row(&self) -> Option<usize> {
        let first = self.rows.iter().position(|row| row.heading.is_some())?;
        let is_title = matches!(self.layout.title, Title::Heading(_))
            && matches!(self.rows[first].heading, Some((1, _)));
        is_title.then_some(first)
    }

    pub fn title(&self) -> Option<String> {
        match self.layout.title {
            Title::Heading(of_the_template) => {
                let (_, title) = self.rows[self.title_row()?].heading?;
                (!of_the_template.contains(&markdown::name_of(title).as_str()))
                    .then(|| title.to_owned())
            }
            Title::Key(key) => self.front_matter.strings(key).pop(),
            Title::None => None,
        }
    }

    /// The lines that have a role, without the title, the markers or more than one empty line in a row.
    pub fn text_of(&self, role: Role) -> String {
        let (title, mut text) = (self.title_row(), String::new());
        // Prose reads better before the front matter's lists than after them.
        let body = self.front_matter.lines.end;
        for at in (body..self.rows.len()).chain(0..body) {
            let (row, shown) = (&self.rows[at], &self.shown[at]);
            // The brief has headings of its own for the criteria and for the assignment's first part.
            let is_needless = self.layout.unlisted == Role::Account
                && row.heading.is_some_and(|(_, name)| {
                    self.layout
                        .parts
                        .iter()
                        .any(|part| part.role == role && headings::opens(part, name))
                })
                && (role == Role::Criteria || (role == Role::Assignment && text.trim().is_empty()));
            let is_in_role = row.role == role && Some(at) != title && !is_needless;
            let line = if is_in_role { shown.as_str() } else { "" };
            let is_parting = is_in_role || row.role != Role::Bookkeeping;
            if !line.is_empty() || (is_parting && !text.ends_with("\n\n")) {
                text.extend([self.without_markers(line), "\n"]);
            }
        }
        text.trim_start_matches('\n').trim_end().to_owned()
    }

    /// `<objective>Round</objective>` as `Round`.
    fn without_markers<'l>(&self, mut line: &'l str) -> &'l str {
        for [opening, closing] in self.layout.parts.iter().filter_map(|part| part.markers) {
            line = line.strip_prefix(opening).unwrap_or(line);
            line = line.strip_suffix(closing).unwrap_or(line);
        }
        line
    }

    /// The lines that are withheld, wholly or in part, as the author wrote them.
    pub fn account(&self) -> String {
        let cut =
            self.lines().filter(|(row, shown)| row.role == Role::Account || row.text != *shown);
        cut.map(|(row, _)| row.text).collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    pub fn ticked_lines(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(|row| row.text).filter(|line| unticked(line) != *line)
    }

    /// The lines of the account that say something.
    pub fn notes(&self) -> impl Iterator<Item = &'a str> {
        let rows =
            self.rows.iter().filter(|row| row.role == Role::Account && row.heading.is_none());
        rows.map(|row| row.text).filter(|line| !line.trim().is_empty())
    }

    /// The file with its account emptied, so that line numbers hold.
    pub fn blanked(&self) -> String {
        self.lines().flat_map(|(row, shown)| [shown, row.line_end]).collect()
    }

    /// What a verdict is about. No account or bookkeeping alters it, and neither does what a tool does
    /// as it writes them: adding markers, numbering boxes, or quoting and ordering the front matter.
    pub fn essence(&self) -> String {
        let mut lines = Vec::new();
        for field in &self.front_matter.fields {
            if is_judged(self.rows[field.lines.start].role) {
                let value = field.value();
                let is_empty = value.is_null() || value == Value::Array(Vec::new());
                lines.extend((!is_empty).then(|| format!("{}: {value}\n", field.key)));
            }
        }
        lines.sort();
        for (row, shown) in self.lines().skip(self.front_matter.lines.end) {
            if is_judged(row.role) && !shown.trim().is_empty() {
                lines.push(match shown.split_once("[ ] ") {
                    Some((bullet, item)) => format!("{bullet}[ ] {}\n", unnumbered(item)),
                    None => format!("{shown}\n"),
                });
            }
        }
        lines.concat()
    }

    /// All bytes that are not text read as `�`, and an edit from one to another must still count.
    fn digest_of_lost_bytes(&self, content: &[u8]) -> String {
        let lines = content.split(|byte| *byte == b'\n').zip(&self.rows);
        let judged = lines.filter(|(_, row)| is_judged(row.role)).flat_map(|(bytes, _)| bytes);
        text::digest(judged.copied().filter(|byte| !byte.is_ascii()).collect::<Vec<u8>>())
    }
}

fn is_judged(role: Role) -> bool {
    !matches!(role, Role::Syntax | Role::Bookkeeping | Role::Account)
}

/// `#2 Ties` as `Ties`.
pub fn unnumbered(item: &str) -> &str {
    let numbered = item.strip_prefix('#').and_then(|rest| rest.split_once(' '));
    numbered.filter(|(number, _)| number.parse::<u32>().is_ok()).map_or(item, |(_, rest)| rest)
}

/// `[-]` is the tick of a task that has been started.
fn unticked(line: &str) -> String {
    match markdown::list_item(line) {
        Some(item) if item.starts_with("[-] ") => line.replacen("[-]", "[ ]", 1),
        _ => markdown::unticked(line),
    }
}

fn shown(layout: &Layout, rows: &[Row]) -> Vec<String> {
    // In a table: for each of its columns, whether it is bookkeeping.
    let mut columns: Option<Vec<bool>> = None;
    let mut lines = Vec::new();
    for row in rows {
        let is_in_table = !row.fenced && row.text.trim_start().starts_with('|');
        columns.take_if(|_| !is_in_table);
        lines.push(match (row.role, &columns) {
            (Role::Account, _) => String::new(),
            (Role::Bookkeeping, _) if claims_nothing(row.text) => row.text.to_owned(),
            (Role::Bookkeeping, _) => String::new(),
            (_, Some(columns)) => without_cells(row.text, columns),
            (_, None) => unticked(without_remark(layout, row.text)),
        });
        if is_in_table && columns.is_none() {
            let names: Vec<String> = row.text.split('|').map(markdown::name_of).collect();
            let tracks = names.iter().any(|name| layout.tracking_columns.contains(&name.as_str()));
            let is_status =
                |name: &String| tracks && layout.status_columns.contains(&name.as_str());
            columns = Some(names.iter().map(is_status).collect());
        }
    }
    lines
}

fn claims_nothing(line: &str) -> bool {
    roles::labelled(line)
        .is_some_and(|(_, value)| OPENING_STATES.contains(&value.to_lowercase().as_str()))
}

fn without_cells(row: &str, is_cut: &[bool]) -> String {
    if row.chars().all(|c| "|-: ".contains(c)) && row.contains("--") {
        return row.to_owned();
    }
    let cells = row.split('|').enumerate();
    let kept =
        cells.map(|(column, cell)| if is_cut.get(column) == Some(&true) { " " } else { cell });
    kept.collect::<Vec<_>>().join("|")
}

fn without_remark<'a>(layout: &Layout, line: &'a str) -> &'a str {
    let start = layout.status_remarks.iter().find_map(|remark| line.rfind(remark));
    match start {
        Some(start) if line.ends_with(')') && markdown::list_item(line).is_some() => {
            line[..start].trim_end()
        }
        _ => line,
    }
}
