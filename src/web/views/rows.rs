//! The rows of a patch, and the gaps between them.

use std::collections::HashMap;
use std::ops::Range;

use maud::{Markup, html};

use super::{Icon, Scene, about, anchor, name_of, plain};
use crate::change::edit_hash;
use crate::git::RepoPath;
use crate::git::lines::Edit;
use crate::support::error::{Error, Result};
use crate::support::text::{self, count};
use crate::web::page_files::PageFile;
use crate::web::patch::colours::{self, Runs};
use crate::web::patch::pieces::{self, Piece, STEP, Show, Unfold};
use crate::web::patch::{Line, Patch, Row, Version, words};

/// In pixels, as the style sheet has it.
pub const ROW_HEIGHT: usize = 20;

const ROWS_IN_A_RESPONSE: usize = 200;

/// A browser stalls on a longer line. What is cut off is counted in its place.
const LONGEST_LINE: usize = 20_000;

/// How many more rows a response may hold. The rest is fetched when it comes into sight.
pub struct Room(pub usize);

impl Default for Room {
    fn default() -> Room {
        Room(ROWS_IN_A_RESPONSE)
    }
}

/// The hunks that lie in `range`, or with `how` the gap that is `range`, unfolded.
pub fn range(
    scene: &Scene,
    file: &PageFile,
    range: Range<usize>,
    how: Option<Unfold>,
    room: &mut Room,
) -> Result<Markup> {
    let patch = scene.patch(file)?.ok_or_else(|| Error::not_found("that file is no text"))?;
    let range = range.start.min(patch.rows.len())..range.end.min(patch.rows.len());
    let all = match how {
        Some(how) => pieces::unfolded(range.clone(), how),
        None => {
            let commented = scene.commented()?.get(file.path()).map_or(&[][..], Vec::as_slice);
            pieces::hunks(&patch, commented, |edit| met_in(scene, &patch, edit))?
        }
    };
    let all = pieces::within(all, &range);
    let size = |piece: &Piece| if piece.show == Show::Rows { piece.rows.len() } else { 2 };
    let take = |pieces: &[Piece], room: &mut Room| {
        let fits = |piece: &&Piece| {
            let had_room = room.0 > 0;
            room.0 = room.0.saturating_sub(size(piece));
            had_room
        };
        pieces.iter().take_while(fits).count()
    };
    let (now, mut rest) = all.split_at(take(&all, room));
    let mut later = Vec::new();
    while let [first, ..] = rest {
        let (part, after) = rest.split_at(take(rest, &mut Room::default()));
        let end = part.last().map_or(first.rows.end, |last| last.rows.end);
        let unfold = if how.is_some() { "&unfold=all" } else { "" };
        let address =
            format!("{}&from={}&to={end}{unfold}", about("rows", file.path()), first.rows.start);
        let height = ROW_HEIGHT * part.iter().map(size).sum::<usize>();
        let lines = cited(&patch, &(first.rows.start..end));
        later
            .push(html! { div.lazy data-src=(address) data-height=(height) data-lines=(lines) {} });
        rest = after;
    }
    Ok(html! {
        @for piece in now { (one_piece(&patch, piece)) }
        @for placeholder in later { (placeholder) }
    })
}

/// The earlier file that makes the very same edit, if many files make it.
fn met_in(scene: &Scene, patch: &Patch, edit: &Edit) -> Result<Option<RepoPath>> {
    fn lines<'a>(patch: &'a Patch, edit: &Edit) -> [Vec<&'a [u8]>; 2] {
        [patch.old.bytes_of(edit.old.clone()), patch.new.bytes_of(edit.new.clone())]
    }
    let list = scene.list();
    if list.repeats.is_empty() || patch.is_not_utf8 {
        return Ok(None);
    }
    let ours = lines(patch, edit);
    let first = list.repeats.get(&edit_hash(&ours[0], &ours[1])).map(|at| &list.files[*at]);
    let Some(first) = first.filter(|first| *first.path() != patch.path) else { return Ok(None) };
    // The hash is short enough to be forged, so the lines themselves have to agree.
    let theirs = scene.patch(first)?;
    let is_same =
        theirs.is_some_and(|it| it.edits.iter().any(|(edit, _)| lines(&it, edit) == ours));
    Ok(is_same.then(|| first.path().clone()))
}

/// The lowest and the highest line that some rows stand for, as `7-31`.
fn cited(patch: &Patch, rows: &Range<usize>) -> String {
    let lines = || patch.rows[rows.clone()].iter().map(|row| row.cited);
    format!("{}-{}", lines().min().unwrap_or(0), lines().max().unwrap_or(0))
}

fn one_piece(patch: &Patch, Piece { rows, show }: &Piece) -> Markup {
    let address = format!("{}&from={}&to={}", about("rows", &patch.path), rows.start, rows.end);
    let (is_first, is_last) = (rows.start == 0, rows.end == patch.rows.len());
    let lines = cited(patch, rows);
    let step = |how: &str, icon: Icon, label: String| {
        html! { button type="button" data-do="unfold" data-how=(how) aria-label=(label) title=(label) { (icon) } }
    };
    html! {
        @match show {
            Show::Rows => {
                div.rows.split[patch.is_split].single[patch.edits.is_empty()]
                    data-rows={ (rows.start) "-" (rows.end) } data-height=(rows.len() * ROW_HEIGHT) {
                    @for row in &patch.rows[rows.clone()] { (one_row(patch, row)) }
                }
            }
            Show::Gap => div.gap data-src=(address) data-lines=(lines) {
                span.steps {
                    @if rows.len() > STEP {
                        @if !is_first { (step("top", Icon::Down, format!("Show {STEP} more lines below"))) }
                        @if !is_last { (step("bottom", Icon::Up, format!("Show {STEP} more lines above"))) }
                    } @else { (step("all", Icon::Unfold, "Show these lines".to_owned())) }
                }
                button.all type="button" data-do="unfold" data-how="all" { "Show " (count(rows.len(), "unchanged line")) }
                @if !is_last { code.heading { (plain(&heading(patch, rows))) } }
            },
            Show::Repeat(first) => div.gap.repeat data-src=(address) data-lines=(lines) {
                span.steps { (Icon::Repeat) }
                span { "Same edit as in " a href=(anchor(first, None)) title=(name_of(first)) { (plain(&first.name())) } }
                button.all type="button" data-do="unfold" data-how="all" { "Show it" }
                code.heading { (plain(&first_changed_line(patch, rows))) }
            },
        }
    }
}

/// The nearest line of the gap that starts at the margin, as git has it after `@@`.
fn heading(patch: &Patch, gap: &Range<usize>) -> String {
    let above = patch.rows[..gap.end].iter().rev().take(2000);
    let mut lines = above.filter_map(|row| Some(patch.new.line(row.new?.index)));
    let opening = lines.find(|line| line.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    text::clipped(opening.unwrap_or_default(), 120)
}

fn first_changed_line(patch: &Patch, rows: &Range<usize>) -> String {
    let changed = || patch.rows[rows.clone()].iter().filter(|row| row.is_changed);
    let added = changed().find_map(|row| Some(("+", patch.new.line(row.new?.index))));
    let line =
        added.or_else(|| changed().find_map(|row| Some(("−", patch.old.line(row.old?.index)))));
    line.map(|(sign, line)| format!("{sign} {}", text::clipped(line, 120))).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Old,
    New,
}

impl Side {
    fn of(self, patch: &Patch) -> &Version {
        if self == Side::Old { &patch.old } else { &patch.new }
    }
}

/// The lines that a row shows, from left to right.
fn cells(patch: &Patch, row: &Row) -> Vec<(Side, Option<Line>)> {
    match row.new {
        _ if patch.is_split && !patch.edits.is_empty() => {
            vec![(Side::Old, row.old), (Side::New, row.new)]
        }
        Some(_) => vec![(Side::New, row.new)],
        None => vec![(Side::Old, row.old)],
    }
}

fn one_row(patch: &Patch, row: &Row) -> Markup {
    let number =
        |line: Option<Line>| html! { span.no { @if let Some(line) = line { (line.index + 1) } } };
    let cells = cells(patch, row);
    html! {
        div.row {
            @for (side, line) in &cells {
                @let removed = line.filter(|_| row.is_changed && *side == Side::Old);
                @match line {
                    None => div.cell.blank {},
                    Some(line) => div.cell.del[removed.is_some()].add[row.is_changed && *side == Side::New]
                        data-line=(row.cited) data-removed=[removed.map(|line| line.index + 1)] {
                        @if cells.len() == 1 && !patch.edits.is_empty() { (number(row.old)) (number(row.new)) }
                        @else { (number(Some(*line))) }
                        code { (code(patch, *side, *line, row.is_changed, &[])) }
                    },
                }
            }
        }
    }
}

/// For each range of rows, the HTML of each line that it shows, with syntax colours.
pub fn coloured(patch: &Patch, ranges: &[Range<usize>]) -> Vec<Vec<String>> {
    let lines_in = |range: &Range<usize>| {
        let rows = patch.rows[range.clone()].iter();
        let cells = rows.flat_map(|row| cells(patch, row).into_iter().map(move |cell| (cell, row)));
        Vec::from_iter(cells.filter_map(|((side, line), row)| Some((side, line?, row.is_changed))))
    };
    let lines = Vec::from_iter(ranges.iter().map(lines_in));
    let colours: [HashMap<usize, Runs>; 2] = [Side::Old, Side::New].map(|side| {
        let mut wanted =
            Vec::from_iter(lines.iter().flatten().filter(|it| it.0 == side).map(|it| it.1.index));
        wanted.sort_unstable();
        colours::of_lines(&patch.path, side.of(patch), &wanted)
    });
    let one = |&(side, line, is_changed): &(Side, Line, bool)| {
        let runs = colours[side as usize].get(&line.index).map_or(&[][..], Vec::as_slice);
        code(patch, side, line, is_changed, runs).into_string()
    };
    lines.iter().map(|lines| lines.iter().map(one).collect()).collect()
}

/// One line, with its changed words marked.
fn code(patch: &Patch, side: Side, line: Line, is_changed: bool, runs: &[(usize, &str)]) -> Markup {
    let text_of = |side: Side, index: usize| {
        let text = side.of(patch).line(index);
        text.strip_suffix(if patch.is_all_crlf { "\r\n" } else { "\n" }).unwrap_or(text)
    };
    let whole = text_of(side, line.index);
    let (text, cut_off) = whole.split_at(whole.floor_char_boundary(LONGEST_LINE));
    let marks = line.partner.map(|partner| {
        let (old, new) =
            if side == Side::Old { (line.index, partner) } else { (partner, line.index) };
        let [old, new] = words::changed(text_of(Side::Old, old), text_of(Side::New, new));
        if side == Side::Old { old } else { new }
    });
    let in_colour = |bytes: Range<usize>| {
        let ends =
            runs.iter().copied().chain([(bytes.end, "")]).filter(|(end, _)| *end > bytes.start);
        let mut start = bytes.start;
        let parts = ends.map(|(end, class)| {
            let end = end.min(bytes.end);
            (&text[std::mem::replace(&mut start, end)..end], class)
        });
        html! {
            @for (part, class) in parts.filter(|(part, _)| !part.is_empty()) {
                @if class.is_empty() { (with_hidden_shown(part)) }
                @else { span class={ "t-" (class) } { (with_hidden_shown(part)) } }
            }
        }
    };
    let marks = marks.unwrap_or_default();
    let ends = [0].into_iter().chain(marks.iter().map(|mark| mark.end));
    html! {
        @for (mark, start) in marks.iter().zip(ends) { (in_colour(start..mark.start)) mark { (in_colour(mark.clone())) } }
        (in_colour(marks.last().map_or(0, |mark| mark.end)..text.len()))
        @if !cut_off.is_empty() {
            span.aside { (count(cut_off.len(), "more byte")) "; “git review-brief diff” has them" }
        }
        @if is_changed && !side.of(patch).line(line.index).ends_with('\n') { span.aside { "no newline at the end" } }
    }
}

/// Code in which each character that is invisible, or reorders others, is named.
fn with_hidden_shown(code: &str) -> Markup {
    let is_hidden = |c: char| {
        text::is_unsafe(c)
            || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    html! {
        @for part in code.split_inclusive(is_hidden) {
            @match part.chars().next_back().filter(|c| is_hidden(*c)) {
                Some(c) => {
                    (part[..part.len() - c.len_utf8()])
                    span.unseen { @if c == '\r' { "CR" } @else { (format!("U+{:04X}", u32::from(c))) } }
                }
                None => (part),
            }
        }
    }
}
