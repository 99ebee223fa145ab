//! Criteria as the first release read them: one section, and one list in it.
//!
//! Nobody is shown these. Records from before version 0.2 have a hash of the assignment that is
//! made from them, so a change here makes those passes stale.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{bare, is_other_label};
use crate::support::markdown::{self, Line};

/// They stay as they are, whatever titles later releases come to know.
const LABELS: [&str; 3] = ["acceptance criteria", "success criteria", "acceptance"];

pub fn in_field(field: &str) -> Vec<String> {
    // Some tools store a line break as a backslash and an `n`.
    let field = if field.contains('\n') { field.to_owned() } else { with_line_breaks(field) };
    field.lines().filter(|line| !line.trim().is_empty()).map(bare).collect()
}

/// Within backticks, `\n` is what the criterion is about.
fn with_line_breaks(field: &str) -> String {
    let parts = field
        .split('`')
        .enumerate()
        .map(|(i, part)| if i % 2 == 0 { part.replace("\\n", "\n") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}

/// The list under a criteria heading or label: each item is one criterion.
pub fn in_text(text: &str) -> Vec<String> {
    let text = &text.replace('\u{a0}', " ");
    let lines = markdown::lines(text);
    let Some((start, rest)) =
        lines.iter().enumerate().find_map(|(i, line)| Some((i, after_label(line)?)))
    else {
        return Vec::new();
    };
    if !rest.is_empty() {
        return vec![bare(rest)];
    }
    let rank = lines[start].heading().map(|(level, _)| level);
    let ends = |line: &&Line| match rank {
        Some(rank) => line.heading().is_some_and(|(level, _)| level <= rank),
        None => line.heading().is_some() || is_other_label(line),
    };
    let end = lines[start + 1..].iter().find(ends).map_or(text.len(), |line| line.span.start);
    let body = &text[lines[start].span.end..end];
    match list_items(body) {
        items if items.is_empty() => body
            .split("\n\n")
            .find(|paragraph| !paragraph.trim().is_empty())
            .map(bare)
            .into_iter()
            .collect(),
        items => items,
    }
}

/// What follows the label on its line, if this line opens the criteria.
fn after_label<'a>(line: &Line<'a>) -> Option<&'a str> {
    let plain = line.heading().map_or(line.text, |(_, title)| title);
    let plain = plain.trim_start_matches(['#', '*', '_', ' ']);
    let label = LABELS.iter().find(|label| {
        !line.fenced
            && plain.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
    })?;
    let rest = plain[label.len()..].trim_matches(['*', '_', ' ']);
    match rest.strip_prefix(':') {
        Some(rest) => Some(rest.trim_start_matches(['*', '_']).trim()),
        None if rest.is_empty() || (line.heading().is_some() && rest.starts_with('(')) => Some(""),
        None => None,
    }
}

/// The top-level items, each with whatever is nested in it.
fn list_items(body: &str) -> Vec<String> {
    let (mut items, mut depth) = (Vec::new(), 0);
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => {
                items.extend((depth == 0).then(|| bare(&body[span])));
                depth += 1;
            }
            Event::End(TagEnd::Item) => depth -= 1,
            _ => {}
        }
    }
    items
}
