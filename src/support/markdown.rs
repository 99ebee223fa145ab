//! The block structure of Markdown, line by line.
//!
//! Callers splice files and must tell a fence that never closes from one that does, which a
//! CommonMark parser does not report.

use std::ops::Range;

use super::text;

/// One line, and where it lies in the text, line end included.
pub struct Line<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    /// Inside a fenced block, or one of its two fence lines.
    pub fenced: bool,
}

/// A fenced block.
pub struct Fence<'a> {
    pub tag: &'a str,
    pub body: &'a str,
    /// From the opening fence line through the closing one.
    pub span: Range<usize>,
    pub closed: bool,
}

fn raw_lines(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let span = *start..*start + line.len();
        *start = span.end;
        Some((line.trim_end_matches(['\n', '\r']), span))
    })
}

/// The run of backticks or tildes that opens `line`, and what follows it.
pub fn fence_mark(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (run, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !rest.contains('`')).then(|| (run, rest.trim()))
}

pub fn fences(text: &str) -> Vec<Fence<'_>> {
    let mut found = Vec::new();
    let mut lines = raw_lines(text);
    while let Some((line, opening)) = lines.next() {
        let Some((run, tag)) = fence_mark(line) else { continue };
        let closes = |line: &str| {
            fence_mark(line).is_some_and(|(end, rest)| end.starts_with(run) && rest.is_empty())
        };
        let closing = lines.find(|(line, _)| closes(line)).map(|(_, span)| span);
        let end = closing.clone().unwrap_or(text.len()..text.len());
        found.push(Fence {
            tag,
            body: &text[opening.end..end.start],
            span: opening.start..end.end,
            closed: closing.is_some(),
        });
    }
    found
}

/// Every line. A fence that never closes hides nothing after it.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut blocks = fences(text).into_iter().filter(|fence| fence.closed).peekable();
    let line = |(text, span): (_, Range<usize>)| {
        blocks.next_if(|fence| fence.span.end <= span.start);
        let fenced = blocks.peek().is_some_and(|fence| fence.span.contains(&span.start));
        Line { text, span, fenced }
    };
    raw_lines(text).map(line).collect()
}

impl<'a> Line<'a> {
    /// The level and title, if this is an ATX heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let marked = unindented(self.text);
        let title = marked.trim_start_matches('#');
        let level = marked.len() - title.len();
        let unclosed = title.trim_end().trim_end_matches('#');
        let title = if unclosed.ends_with(char::is_whitespace) { unclosed } else { title };
        let is_heading =
            !self.fenced && (1..=6).contains(&level) && title.starts_with(char::is_whitespace);
        is_heading.then(|| (level, title.trim()))
    }
}

/// `line` less one stray blank. Two would nest it in a list item.
pub fn unindented(line: &str) -> &str {
    line.strip_prefix([' ', '\u{a0}']).unwrap_or(line)
}

/// A title or label as it is compared: in lower case, with single spaces, no emphasis and no colon.
pub fn name_of(title: &str) -> String {
    text::one_line(title).trim_matches(['#', '*', '_', ':', ' ']).to_lowercase()
}

pub fn is_named(title: &str, name: &str) -> bool {
    name_of(title).eq_ignore_ascii_case(name)
}

/// The names in a title and in the remarks beside it, less emoji, hyphens and counters.
/// `5. Review Follow-ups Round 2 (AI)` has `review followups` and `ai`.
pub fn names_in(title: &str) -> Vec<String> {
    const COUNTERS: [&str; 7] = ["", "v", "round", "pass", "phase", "part", "iteration"];
    let title = title.to_lowercase().replace(" - ", "/").replace('-', "");
    let name = |piece: &str| {
        let words = piece.split(|c: char| !c.is_ascii_alphabetic());
        words.filter(|word| !COUNTERS.contains(word)).collect::<Vec<_>>().join(" ")
    };
    let pieces = title.split(['/', '|', '(', ')', '（', '）', '[', ']', ':', '：', '—', '–']);
    pieces.map(name).filter(|name| !name.is_empty()).collect()
}

/// The bodies of the sections whose heading is `wanted`, each up to the next heading of its rank.
pub fn sections(text: &str, wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open: Option<(usize, usize)> = None;
    for line in lines(text) {
        let Some((level, title)) = line.heading() else { continue };
        if let Some((_, start)) = open.take_if(|(rank, _)| level <= *rank) {
            found.push(start..line.span.start);
        }
        if open.is_none() && wanted(title) {
            open = Some((level, line.span.end));
        }
    }
    found.extend(open.map(|(_, start)| start..text.len()));
    found
}

/// The body of the first section with this title.
pub fn section<'a>(text: &'a str, title: &str) -> Option<&'a str> {
    let found = sections(text, |heading| is_named(heading, title));
    found.into_iter().next().map(|span| &text[span])
}

/// The first top-level heading.
pub fn title(text: &str) -> Option<&str> {
    lines(text)
        .iter()
        .filter_map(Line::heading)
        .find(|(level, _)| *level == 1)
        .map(|(_, title)| title)
}

/// The rows of the tables in `text`, headers included, each with its own line.
pub fn table_rows(text: &str) -> Vec<(&str, Vec<String>)> {
    let is_rule = |line: &str| line.contains('-') && line.chars().all(|c| "|-: \t".contains(c));
    let lines: Vec<&str> =
        lines(text).iter().map(|line| if line.fenced { "" } else { line.text.trim() }).collect();
    let (mut rows, mut in_table) = (Vec::new(), false);
    for (index, line) in lines.iter().enumerate() {
        // Only within a table may a row leave out its first pipe: elsewhere it is prose or a quotation.
        let is_header =
            || lines.get(index + 1).is_some_and(|next| is_rule(next) && next.contains('|'));
        in_table = line.starts_with('|') || (line.contains('|') && (in_table || is_header()));
        let row = line.trim_start_matches(['>', ' ']);
        rows.extend((in_table && !is_rule(row)).then(|| (row, cells(row))));
    }
    rows
}

fn cells(row: &str) -> Vec<String> {
    let row = row.replace("\\|", "\0");
    let inner = row.strip_prefix('|').unwrap_or(&row);
    let inner = inner.strip_suffix('|').unwrap_or(inner);
    inner.split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// What stands between single backticks on one line.
pub fn code_spans(line: &str) -> impl Iterator<Item = &str> {
    let pairs = line.matches('`').count() / 2;
    line.split('`').skip(1).step_by(2).take(pairs)
}

/// `line` less its bullet or number, if it is a list item.
pub fn list_item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match unnumbered.len() < line.len() {
        true => unnumbered.strip_prefix(['.', ')']),
        false => line.strip_prefix(['-', '*', '+', '•']),
    }?;
    rest.starts_with(char::is_whitespace).then(|| rest.trim_start())
}

/// `text` with every ticked box emptied: a tick is the author's claim.
pub fn unticked(text: &str) -> String {
    let untick = |line: &str| {
        let item = list_item(line).unwrap_or(line.trim_start());
        match item.get(..3) {
            Some("[x]" | "[X]") if !item[3..].starts_with('(') => {
                format!("{}[ ]{}", &line[..line.len() - item.len()], &item[3..])
            }
            _ => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(untick).collect()
}

/// `text` in a fence that nothing in it can close.
pub fn fenced(tag: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{tag}\n{}\n{fence}\n", text.strip_suffix('\n').unwrap_or(text))
}

/// `text` on one line, where it can open no block, comment or tag and end no table cell.
pub fn inline(text: &str) -> String {
    let line = text::escaped(&text::one_line(text)).replace('|', "\\|");
    let balanced = line.matches('`').count().is_multiple_of(2)
        && !line.contains("``")
        && !line.contains("\\`");
    let line = if balanced { line } else { line.replace('`', "&#96;") };
    let prose = |(i, part): (usize, &str)| {
        if i % 2 == 0 { part.replace('<', "&lt;") } else { part.to_owned() }
    };
    let line = line.split('`').enumerate().map(prose).collect::<Vec<_>>().join("`");
    if line.starts_with(['#', '>', '-', '=', '~']) { format!("\\{line}") } else { line }
}

/// `text` with the lines that git counts, so that line numbers hold. A bare CR becomes a line end
/// only where it has to: when the file has no LF at all, or has a heading after a CR.
pub fn with_gits_lines(text: String) -> String {
    if text.contains('\n') && !text.contains("\r#") { text } else { text::with_lf(text) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::for_all;

    #[test]
    fn a_heading_inside_a_fence_opens_no_section() {
        let text = "## A\none\n```\n## B\n```\n## B\ntwo\n";
        assert!(
            section(text, "B").is_some_and(|found| found.contains("two") && !found.contains('`'))
        );
    }

    #[test]
    fn no_text_closes_the_fence_that_is_put_around_it() {
        for_all(500, "(`{1,5}|~~~|# a|\n|é){0,12}", |text| {
            let page = fenced("", &text) + "\n# After\n";
            let headings: Vec<_> = lines(&page).iter().filter_map(Line::heading).collect();
            assert_eq!(headings, [(1, "After")]);
        });
    }
}
