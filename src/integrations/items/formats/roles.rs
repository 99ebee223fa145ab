//! Giving each line of a file its role, by a layout.

use super::front_matter::FrontMatter;
use super::headings::{self, part_named};
use super::layout::{Layout, Part, Role, Shape};
use crate::support::markdown;

/// Headings down to this level open a section. Deeper ones lie inside it.
const SECTION_LEVEL: usize = 2;

/// Deeper than any heading, so that every heading ends what a label opened.
const LABEL_LEVEL: usize = 7;

pub struct Row<'a> {
    pub text: &'a str,
    pub line_end: &'a str,
    pub fenced: bool,
    pub heading: Option<(usize, &'a str)>,
    pub role: Role,
}

pub fn rows<'a>(layout: &Layout, text: &'a str, front_matter: &FrontMatter) -> Vec<Row<'a>> {
    let mut rows = split(layout, text);
    let (front, body) = rows.split_at_mut(front_matter.lines.end);
    for row in front.iter_mut() {
        let is_delimiter = row.text.trim() == "---";
        (row.heading, row.role) =
            (None, if is_delimiter { Role::Syntax } else { layout.other_keys });
    }
    for field in &front_matter.fields {
        if let Some((_, role)) = layout.keys.iter().find(|(key, _)| *key == field.key) {
            front[field.lines.clone()].iter_mut().for_each(|row| row.role = *role);
        }
    }
    assign(layout, body);
    rows
}

/// Fences are paired anew at each marker, so that a stray one cannot reach into the next part.
fn split<'a>(layout: &Layout, text: &'a str) -> Vec<Row<'a>> {
    let markers: Vec<&str> =
        layout.parts.iter().filter_map(|part| part.markers).flatten().collect();
    let (mut starts, mut at) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        starts.extend(markers.contains(&line.trim()).then_some(at));
        at += line.len();
    }
    starts.push(text.len());
    let mut rows = Vec::new();
    for piece in starts.windows(2).map(|ends| &text[ends[0]..ends[1]]) {
        rows.extend(markdown::lines(piece).iter().map(|line| Row {
            text: line.text,
            line_end: &piece[line.span.start + line.text.len()..line.span.end],
            fenced: line.fenced,
            heading: line.heading(),
            role: layout.preamble,
        }));
    }
    rows
}

/// Where the reading of a file has got to.
struct Reading<'l> {
    layout: &'l Layout,
    /// The role of the section.
    section: Role,
    /// The level of a heading that opened account inside the section.
    inner_account: Option<usize>,
    /// The indices of the parts that a heading has opened, and of those that a marker has.
    headed: Vec<usize>,
    marked: Vec<usize>,
    has_passed_account: bool,
    /// Whether there has been no heading but the title.
    is_at_the_top: bool,
}

fn assign(layout: &Layout, rows: &mut [Row]) {
    let translated = translated_parts(layout, rows);
    let last_closing = |part: &Part| rows.iter().rposition(|row| closes(part, row));
    let last_closings: Vec<Option<usize>> = layout.parts.iter().map(last_closing).collect();
    let title = rows.iter().position(|row| row.heading.is_some());
    let mut reading = Reading {
        layout,
        section: layout.preamble,
        inner_account: None,
        headed: Vec::new(),
        marked: Vec::new(),
        has_passed_account: false,
        is_at_the_top: true,
    };
    let mut at = 0;
    while at < rows.len() {
        if let Some(index) = layout.parts.iter().position(|part| opens(part, &rows[at])) {
            // A marker that is never closed counts as a heading does.
            let length = match last_closings[index] {
                Some(last) if last >= at => marked_length(layout, index, &rows[at..]),
                _ => None,
            };
            let end = at + length.unwrap_or(0) + 1;
            reading.mark(index, &mut rows[..end], at);
            at = end;
            continue;
        }
        match rows[at].heading {
            Some((1, _)) if title == Some(at) => {}
            Some((level, name)) => {
                let by_shape = translated.iter().find(|(row, _)| *row == at).map(|(_, part)| *part);
                reading.enter(level, name, by_shape.or_else(|| part_named(layout, name)));
            }
            None => {}
        }
        rows[at].role = reading.role_of(&rows[at]);
        at += 1;
    }
}

/// How many rows follow a part's opening marker and belong to it. Tools have been known to put the
/// description's markers around a whole task, so a part that is shown ends where another one opens.
fn marked_length(layout: &Layout, index: usize, rows: &[Row]) -> Option<usize> {
    let part = &layout.parts[index];
    let mut is_example = false;
    for (at, row) in rows.iter().enumerate() {
        is_example ^= ["```", "~~~"].iter().any(|fence| row.text.starts_with(fence));
        let opens_another = !opens(part, row) && layout.parts.iter().any(|other| opens(other, row));
        if closes(part, row) {
            return Some(at);
        } else if opens_another && !is_example && part.role != Role::Account {
            return Some(at - 1);
        }
    }
    None
}

impl Reading<'_> {
    fn enter(&mut self, level: usize, heading: &str, part: Option<usize>) {
        self.is_at_the_top = false;
        self.inner_account.take_if(|opened| level <= *opened);
        let role = match self.opens_review(heading) {
            true => Some(Role::Account),
            false => part.map(|index| self.layout.parts[index].role),
        };
        if level > SECTION_LEVEL {
            if role == Some(Role::Account) {
                self.inner_account.get_or_insert(level);
            }
            return;
        }
        // Notes often go through the criteria again, under the same heading.
        let is_repeated = part.is_some_and(|index| self.headed.contains(&index));
        self.section = match role {
            Some(Role::Criteria) if headings::only_revises(heading) => Role::Criteria,
            Some(Role::Criteria) if is_repeated && headings::reports(heading) => Role::Account,
            Some(_) if is_repeated && self.has_passed_account => Role::Account,
            role => role.unwrap_or(self.layout.unlisted),
        };
        self.headed.extend(part.filter(|_| !is_repeated));
        self.has_passed_account |= self.section == Role::Account;
    }

    /// Within the plan, any title that mentions a review opens one, except a task that is only about
    /// one: `Task 3: List review findings`. Elsewhere the title has to start with the review's name.
    fn opens_review(&self, title: &str) -> bool {
        let reviews = self.layout.review_names;
        if reviews.is_empty() {
            return false;
        }
        let names = markdown::names_in(title);
        let mentions = |name: &String| reviews.iter().any(|review| name.contains(review));
        let is_a_task = |name: &str| matches!(name.split(' ').next(), Some("task" | "subtask"));
        match names.first().map(String::as_str) {
            None => false,
            Some(first) if is_a_task(first) => {
                names.iter().any(|name| reviews.contains(&name.as_str()))
            }
            Some(_) if self.section == Role::Plan => names.iter().any(mentions),
            Some(first) => reviews.contains(&first),
        }
    }

    /// Whether a line of the plan opens a review as a heading would. One that is not all in bold has
    /// to say nothing else, since it may be a task.
    fn is_review_label(&self, line: &str) -> bool {
        let line = markdown::unticked(line);
        let label = markdown::list_item(&line).unwrap_or(&line).trim_start_matches("[ ]").trim();
        let is_bold = label.starts_with("**") && label.trim_end_matches(':').ends_with("**");
        let is_bare = || {
            let names = markdown::names_in(label.split('(').next().unwrap_or_default());
            matches!(&names[..], [name] if self.layout.review_names.iter().any(|it| name == it))
        };
        if is_bold { self.opens_review(label) } else { is_bare() }
    }

    /// Gives a part's role to the rows from its opening marker on, and to the heading above that.
    fn mark(&mut self, index: usize, rows: &mut [Row], opening: usize) {
        let (part, is_repeated) = (&self.layout.parts[index], self.marked.contains(&index));
        let role =
            if is_repeated && self.section == Role::Account { Role::Account } else { part.role };
        self.marked.extend((!is_repeated).then_some(index));
        for row in &mut rows[opening..] {
            let is_marker = part.markers.iter().flatten().any(|marker| row.text.trim() == *marker);
            row.role = if is_marker && role != Role::Account { Role::Syntax } else { role };
        }
        if !part.headings.is_empty() {
            let above = rows[..opening].iter_mut().rfind(|row| !row.text.trim().is_empty());
            if let Some(heading) = above.filter(|row| row.heading.is_some()) {
                heading.role = role;
            }
            (self.section, self.inner_account) = (role, None);
            self.headed.push(index);
            self.has_passed_account |= role == Role::Account;
        }
    }

    fn role_of(&mut self, row: &Row) -> Role {
        let layout = self.layout;
        let is_plain = !row.fenced && row.heading.is_none();
        let may_be_label =
            is_plain && self.section == Role::Plan && !layout.review_names.is_empty();
        if may_be_label && self.is_review_label(row.text) {
            self.inner_account.get_or_insert(LABEL_LEVEL);
        }
        let has_status = || {
            labelled(row.text).is_some_and(|(label, _)| {
                layout.progress_labels.contains(&label.as_str())
                    || (self.is_at_the_top && layout.status_labels.contains(&label.as_str()))
            })
        };
        match self.section {
            _ if self.inner_account.is_some() => Role::Account,
            role if role == layout.preamble && is_plain && has_status() => Role::Bookkeeping,
            role => role,
        }
    }
}

fn opens(part: &Part, row: &Row) -> bool {
    part.markers
        .is_some_and(|[opening, _]| row.text.trim_start().starts_with(opening) && !row.fenced)
}

fn closes(part: &Part, row: &Row) -> bool {
    part.markers.is_some_and(|[_, closing]| row.text.trim_end().ends_with(closing))
}

/// `**Status**: Draft` as `status` and `Draft`.
pub fn labelled(line: &str) -> Option<(String, &str)> {
    let (label, value) = line.split_once([':', '：'])?;
    let is_item = markdown::list_item(line).is_some();
    (!is_item)
        .then(|| (markdown::name_of(label), value.trim_matches(['*', '_', '`', ' ', '\u{a0}'])))
}

/// The rows of translated headings, each with its part. They are believed only if the file's first
/// sections are the template's, in its order and with its shapes.
fn translated_parts(layout: &Layout, rows: &[Row]) -> Vec<(usize, usize)> {
    let is_section = |row: &Row| row.heading.is_some_and(|(level, _)| level == SECTION_LEVEL);
    let named = |row: &Row| part_named(layout, row.heading?.1);
    let is_status =
        |row: &Row| named(row).is_some_and(|index| layout.parts[index].role == Role::Bookkeeping);
    let mut sections =
        (0..rows.len()).filter(|at| is_section(&rows[*at]) && !is_status(&rows[*at]));
    let mut found = Vec::new();
    for (index, part) in layout.parts.iter().enumerate() {
        let Some(shape) = part.shape else { continue };
        let Some(at) = sections.next() else { return Vec::new() };
        let mut body = rows[at + 1..].iter().take_while(|row| !is_section(row));
        let is_elsewhere = || rows.iter().any(|row| is_section(row) && named(row) == Some(index));
        match named(&rows[at]) {
            Some(other) if other == index => {}
            None if !is_elsewhere() && body.any(|row| has_shape(row, shape)) => {
                found.push((at, index))
            }
            _ => return Vec::new(),
        }
    }
    found
}

fn has_shape(row: &Row, shape: Shape) -> bool {
    let text = markdown::unticked(row.text);
    let item = markdown::list_item(&text).filter(|_| !row.fenced);
    match shape {
        Shape::Any => true,
        Shape::Numbered => text.starts_with('|') || (item.is_some() && text.starts_with('1')),
        Shape::Boxes => item.is_some_and(|item| item.starts_with("[ ]")),
        Shape::NumberedBoxes => item.is_some_and(|item| item.starts_with("[ ] #")),
    }
}
