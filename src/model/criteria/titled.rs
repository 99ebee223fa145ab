//! Finding the sections of a text that hold criteria.

use super::section::{has_id, in_section};
use super::{bare, is_other_label};
use crate::support::markdown::{self, Line};

const NAMES: [&str; 3] = ["acceptance criteria", "success criteria", "acceptance"];

/// With more words than this, a title is about criteria, as `Why we need acceptance criteria` is.
const MOST_WORDS: usize = 4;

/// What opens a section, which says where it ends.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Heading(usize),
    /// A heading with `===` or `---` under it.
    Underlined(usize),
    Label,
    /// A label in a list, at this indentation.
    Item(usize),
}

/// Whether a heading names criteria, or a kind of them: `5. Functional Acceptance Criteria - Phase 2`.
pub fn is_title(title: &str) -> bool {
    let is_a_kind = |name: &String| {
        (name.ends_with(" acceptance criteria") || name.ends_with(" success criteria"))
            && name.split(' ').count() <= MOST_WORDS
    };
    // As in `Acceptance Criteria for the API` and `Acceptance Criteria & Tests`.
    let goes_on = |name: &String| {
        ["for", "and"].iter().any(|word| name.starts_with(&format!("acceptance criteria {word} ")))
    };
    let names = markdown::names_in(&title.replace('&', " and "));
    names.iter().any(|name| NAMES.contains(&name.as_str()) || is_a_kind(name) || goes_on(name))
}

/// The criteria under every criteria heading or label of a text.
pub fn in_text(text: &str) -> Vec<String> {
    let text = &text.replace('\u{a0}', " ");
    let lines = markdown::lines(text);
    let (mut criteria, mut next) = (Vec::new(), 0);
    while next < lines.len() {
        let found = opening(&lines[next..]);
        next += 1;
        let Some((kind, rest)) = found else { continue };
        next += usize::from(matches!(kind, Opening::Underlined(_)));
        let has_list = lines.get(next).is_some_and(|it| markdown::list_item(it.text).is_some());
        let is_all_on_its_line = kind == Opening::Label && !rest.is_empty() && !has_list;
        let start = next;
        while next < lines.len() && !is_all_on_its_line && !ends(kind, &lines[next..]) {
            next += 1;
        }
        let listed = in_section(&body(kind, &lines[start..next]));
        // Above criteria, a few words after a heading's colon are their subject.
        let is_short = rest.split_whitespace().count() < MOST_WORDS;
        let is_subject = matches!(kind, Opening::Heading(_)) && !listed.is_empty() && is_short;
        criteria.extend((!rest.is_empty() && !is_subject).then(|| bare(rest)));
        criteria.extend(listed);
    }
    criteria
}

/// How the first of `lines` opens criteria, if it does, and what it says after its colon.
fn opening<'a>(lines: &[Line<'a>]) -> Option<(Opening, &'a str)> {
    let line = lines.first().filter(|line| !line.fenced)?;
    let item = markdown::list_item(line.text);
    let whole = line.heading().map(|(_, title)| title).or(item).unwrap_or(line.text).trim();
    let (label, rest) = whole.split_once(':').unwrap_or((whole, ""));
    let rest = rest.trim_start_matches(['*', '_']).trim();
    let (kind, opens) = match (line.heading(), underlined(lines).filter(|_| label == whole)) {
        // A document's own title often says what the work is: `Parse acceptance criteria`.
        (Some((1, _)), _) => (Opening::Heading(1), is_label(label)),
        (Some((level, _)), _) => (Opening::Heading(level), is_title(whole)),
        (_, Some(1)) => (Opening::Underlined(1), is_label(label)),
        (_, Some(level)) => (Opening::Underlined(level), is_title(whole)),
        _ => {
            let is_bold = whole.starts_with("**") && whole.trim_end_matches(':').ends_with("**");
            let kind = if item.is_some() { Opening::Item(indent(line)) } else { Opening::Label };
            (kind, is_label(label) || (is_bold && rest.is_empty() && is_title(label)))
        }
    };
    opens.then(|| (kind, if is_title(label) { rest } else { "" }))
}

/// Whether a line starts with the bare name, an emoji before it and a remark in brackets aside.
fn is_label(label: &str) -> bool {
    let label = label.trim_start_matches(|c: char| !c.is_ascii() && !c.is_alphanumeric());
    let name = if label.contains(')') { label.split('(').next() } else { None };
    NAMES.contains(&markdown::name_of(name.unwrap_or(label)).as_str())
}

/// The level of the heading that the first of `lines` is, if the second underlines it.
fn underlined(lines: &[Line]) -> Option<usize> {
    let [title, under, ..] = lines else { return None };
    let is_text = !title.fenced
        && title.text.starts_with(|c: char| !c.is_whitespace())
        && markdown::list_item(title.text).is_none();
    let under = under.text.trim_end();
    let is_all = |mark| !under.is_empty() && under.chars().all(|c| c == mark);
    ['=', '-'].into_iter().position(is_all).filter(|_| is_text).map(|index| index + 1)
}

/// Whether the first of `lines` lies past the end of a section. Only an underlined heading is ended by
/// another: elsewhere, `---` is more often a rule between two criteria.
fn ends(kind: Opening, lines: &[Line]) -> bool {
    let (line, level) = (&lines[0], lines[0].heading().map(|(level, _)| level));
    match kind {
        Opening::Heading(rank) => level.is_some_and(|level| level <= rank),
        Opening::Underlined(rank) => level.or(underlined(lines)).is_some_and(|level| level <= rank),
        Opening::Item(depth) => !line.text.trim().is_empty() && indent(line) <= depth,
        Opening::Label => {
            level.is_some()
                || opening(lines).is_some_and(|(next, _)| !matches!(next, Opening::Item(_)))
                || (is_other_label(line) && !has_id(line.text))
        }
    }
}

/// What is nested in a list item is moved left, or Markdown would take it for code.
fn body(kind: Opening, lines: &[Line]) -> String {
    let with_text = lines.iter().filter(|line| !line.text.trim().is_empty());
    let margin = match kind {
        Opening::Item(_) => with_text.map(indent).min().unwrap_or(0),
        _ => 0,
    };
    lines.iter().flat_map(|line| [line.text.get(margin..).unwrap_or(""), "\n"]).collect()
}

fn indent(line: &Line) -> usize {
    line.text.len() - line.text.trim_ascii_start().len()
}
