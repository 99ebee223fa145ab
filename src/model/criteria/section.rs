//! The criteria in the body of one section: list items, paragraphs, subheadings or table rows.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::bare;
use crate::support::{markdown, text};

/// What a criterion's own number follows, as in `AC-2` or `Scenario 3`.
const ID_WORDS: [&str; 6] = ["ac", "sc", "fr", "req", "criterion", "scenario"];

/// What opens a step that continues a Given.
const LATER_STEPS: [&str; 4] = ["when", "then", "and", "but"];

/// Lines that declare a scope. They often close a description.
const SCOPE_LABELS: [&str; 3] = ["refs:", "ref:", "area:"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading(usize),
    Paragraph,
    /// A list item with neither a number nor a box.
    Bullet,
    Item,
    /// A bullet that is indented, though too little for Markdown to nest it under a number.
    Detail,
    Row,
    Code,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    kind: Kind,
    text: &'a str,
}

pub fn in_section(body: &str) -> Vec<String> {
    let blocks = blocks(body);
    let mut groups = blocks.chunk_by(|_, next| !matches!(next.kind, Kind::Heading(_))).peekable();
    let mut criteria = Vec::new();
    while let Some(group) = groups.next() {
        let (Kind::Heading(level), under) = (group[0].kind, &group[1..]) else {
            criteria.extend(in_blocks(group));
            continue;
        };
        let is_deeper = |next: &&[Block]| matches!(next[0].kind, Kind::Heading(n) if n > level);
        let title = group[0].text.trim().trim_matches(['#', ' ', ':']);
        if !is_one_criterion(title, under) {
            criteria.extend(in_blocks(under));
        } else if !under.is_empty() {
            let said: Vec<&str> = under.iter().map(|block| block.text).collect();
            criteria.push(format!("{title}: {}", text::one_line(&said.join(" "))));
        } else if !groups.peek().is_some_and(is_deeper) {
            criteria.push(title.to_owned());
        }
    }
    if criteria.is_empty() {
        // A section that has only a fenced scenario still asks for something.
        let code = blocks.iter().filter(|block| block.kind == Kind::Code);
        criteria.extend(code.map(|block| bare(block.text)));
    }
    criteria
}

/// Whether a subheading states one criterion, as `AC1: Ties` does. `Speed`, above a list, groups several.
fn is_one_criterion(title: &str, under: &[Block]) -> bool {
    let has = |kind| under.iter().any(|block| block.kind == kind);
    let has_own_ids = under.iter().any(|block| has_id(&bare(block.text)));
    !has(Kind::Item) && !has_own_ids && (has_id(title) || !(has(Kind::Bullet) || has(Kind::Row)))
}

/// Beside a list or a table, a paragraph is a remark, unless it opens as a criterion does.
fn in_blocks(blocks: &[Block]) -> Vec<String> {
    let has_list = blocks.iter().any(|block| matches!(block.kind, Kind::Bullet | Kind::Item));
    let has_table = blocks.iter().any(|block| block.kind == Kind::Row);
    let mut criteria: Vec<String> = Vec::new();
    // Whether the last criterion is a paragraph with an id, which bullets spell out.
    let mut takes_bullets = false;
    // Whether it has a Given, which the steps that follow complete.
    let mut takes_steps = false;
    for block in blocks {
        let line = bare(block.text);
        let continues = match block.kind {
            Kind::Detail => true,
            Kind::Bullet if takes_bullets => !has_id(&line),
            Kind::Bullet | Kind::Paragraph => takes_steps && opens_with(&line, &LATER_STEPS),
            _ => false,
        };
        if let Some(last) = criteria.last_mut().filter(|_| continues) {
            *last += &format!(" {}", text::one_line(&markdown::unticked(block.text)));
            continue;
        }
        let is_given = opens_with(&line, &["given"]);
        let counts = match block.kind {
            Kind::Paragraph => has_id(&line) || is_given || !(has_list || has_table),
            Kind::Row => has_id(line.trim_start_matches('|')) || !has_list,
            Kind::Code => false,
            _ => true,
        };
        if counts {
            takes_bullets = block.kind == Kind::Paragraph && has_id(&line);
            takes_steps = takes_bullets || is_given;
            let is_row = block.kind == Kind::Row;
            criteria.push(if is_row { line.trim_matches(['|', ' ']).to_owned() } else { line });
        }
    }
    criteria
}

/// The blocks that lie in no other, with each list as its items and each table as its body's rows.
fn blocks(body: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut depth) = (Vec::new(), 0);
    let mut follows_a_number = false;
    for (event, span) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        let tag = match event {
            Event::Start(tag) => tag,
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            _ => continue,
        };
        let text = &body[span.clone()];
        let kind = match (depth, tag) {
            (0, Tag::Heading { level, .. }) => Some(Kind::Heading(level as usize)),
            (0, Tag::Paragraph | Tag::BlockQuote(_)) => {
                blocks.extend(paragraphs(text));
                None
            }
            (0, Tag::CodeBlock(_)) => Some(Kind::Code),
            (1, Tag::TableRow) => Some(Kind::Row),
            (1, Tag::Item) => {
                let is_indented = text.starts_with("  ") || body[..span.start].ends_with("  ");
                let is_numbered = text.trim_start().starts_with(|c: char| c.is_ascii_digit());
                let has_box = markdown::list_item(text).is_some_and(|item| {
                    ["[ ]", "[x]", "[X]"].iter().any(|mark| item.starts_with(mark))
                });
                follows_a_number = is_numbered || (follows_a_number && is_indented);
                Some(match (is_numbered, follows_a_number, has_box) {
                    (false, true, _) => Kind::Detail,
                    (false, false, false) => Kind::Bullet,
                    _ => Kind::Item,
                })
            }
            _ => None,
        };
        blocks.extend(kind.map(|kind| Block { kind, text }));
        depth += 1;
    }
    blocks
}

/// A paragraph, cut before each line that opens with an id or a marker that Markdown does not know.
fn paragraphs(text: &str) -> Vec<Block<'_>> {
    let (mut starts, mut at) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let is_item = markdown::list_item(line.trim_start_matches('>')).is_some();
        if at == 0 || has_id(line) || is_item {
            starts.push((at, if is_item { Kind::Item } else { Kind::Paragraph }));
        }
        at += line.len();
    }
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let block = |(&(start, kind), end): (&(usize, Kind), usize)| Block {
        kind,
        text: text[start..end].trim_start_matches('>'),
    };
    let declares_scope = |block: &Block| {
        SCOPE_LABELS.iter().any(|label| block.text.to_ascii_lowercase().starts_with(label))
    };
    starts.iter().zip(ends).map(block).filter(|block| !declares_scope(block)).collect()
}

/// Makes one criterion of a title, such as `**AC1 — Ties**`, and the Givens that follow it.
pub fn with_titles_joined(criteria: &[String]) -> Vec<String> {
    let (mut joined, mut is_under_title): (Vec<String>, _) = (Vec::new(), false);
    for criterion in criteria {
        let is_given = opens_with(criterion, &["given"]);
        match joined.last_mut() {
            Some(title) if is_under_title && is_given => *title += &format!(" {criterion}"),
            _ => {
                let is_bold =
                    criterion.starts_with("**") && criterion.trim_end_matches(':').ends_with("**");
                let has_steps =
                    criterion.split(' ').any(|word| opens_with(word, &["given", "then"]));
                is_under_title = (is_bold || has_id(criterion)) && !has_steps;
                joined.push(criterion.clone());
            }
        }
    }
    joined
}

/// The first word in lower case, past any emphasis, and what follows it.
fn first_word(text: &str) -> (String, &str) {
    let text = text.trim_start_matches(['*', '_', '[', ' ']);
    let rest = text.trim_start_matches(|c: char| c.is_alphabetic());
    (text[..text.len() - rest.len()].to_lowercase(), rest)
}

fn opens_with(text: &str, words: &[&str]) -> bool {
    words.contains(&first_word(text).0.as_str())
}

/// Whether `text` opens with a criterion's id: `AC1`, `**FR-002**` or `Scenario:`.
pub fn has_id(text: &str) -> bool {
    let (word, rest) = first_word(text);
    let is_numbered =
        rest.trim_start_matches(['-', ' ', '#', '.']).starts_with(|c: char| c.is_ascii_digit());
    ID_WORDS.contains(&word.as_str()) && (is_numbered || rest.starts_with(':'))
}
