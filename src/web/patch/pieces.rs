//! Which rows of a patch are in sight, and which are folded away.

use std::ops::Range;

use super::Patch;
use crate::change::CONTEXT;
use crate::git::RepoPath;
use crate::git::lines::Edit;
use crate::support::error::Result;

/// How many rows one click on a gap brings.
pub const STEP: usize = 20;

/// A longer run of rows is cut, so that the browser can skip what is out of sight.
const LONGEST_RUN: usize = 100;

/// Fewer unchanged rows than this take no more room than the gap that would hide them.
const SHORTEST_GAP: usize = 4;

#[derive(Clone, PartialEq)]
pub enum Show {
    Rows,
    /// Unchanged rows, folded.
    Gap,
    /// A hunk whose edits the reader has met in this other file, folded.
    Repeat(RepoPath),
}

#[derive(Clone)]
pub struct Piece {
    pub rows: Range<usize>,
    pub show: Show,
}

/// What a click on a gap asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfold {
    Top,
    Bottom,
    All,
}

/// The hunks and the gaps between them. `commented` are the lines that have to be in sight, and
/// `met_in` names the earlier file that makes the very same edit, if there is one.
pub fn hunks(
    patch: &Patch,
    commented: &[Range<usize>],
    mut met_in: impl FnMut(&Edit) -> Result<Option<RepoPath>>,
) -> Result<Vec<Piece>> {
    let count = patch.rows.len();
    let mut wanted = Vec::new();
    for (edit, rows) in &patch.edits {
        wanted.push((rows.clone(), met_in(edit)?.map_or(Show::Rows, Show::Repeat)));
    }
    for lines in commented {
        let cites = |row: &super::Row| lines.contains(&row.cited);
        let rows = patch.rows.iter().position(cites).zip(patch.rows.iter().rposition(cites));
        wanted.extend(rows.map(|(first, last)| (first..last + 1, Show::Rows)));
    }
    wanted.sort_by_key(|(rows, _)| rows.start);

    let mut pieces: Vec<Piece> = Vec::new();
    for (rows, show) in wanted {
        let start = Some(rows.start.saturating_sub(CONTEXT)).filter(|it| *it >= SHORTEST_GAP);
        let end = Some(rows.end + CONTEXT).filter(|end| end + SHORTEST_GAP <= count);
        let rows = start.unwrap_or(0)..end.unwrap_or(count);
        match pieces.last_mut() {
            Some(last) if rows.start < last.rows.end + SHORTEST_GAP => {
                last.rows.end = last.rows.end.max(rows.end);
                if last.show != show {
                    last.show = Show::Rows;
                }
            }
            last => {
                let gap = last.map_or(0, |last| last.rows.end)..rows.start;
                pieces.extend([Piece { rows: gap, show: Show::Gap }, Piece { rows, show }]);
            }
        }
    }
    let rest = pieces.last().map_or(0, |last| last.rows.end)..count;
    pieces.push(Piece { rows: rest, show: Show::Gap });
    Ok(pieces)
}

pub fn unfolded(gap: Range<usize>, how: Unfold) -> Vec<Piece> {
    let (cut, first, second) = match how {
        _ if gap.len() < STEP + SHORTEST_GAP => (gap.end, Show::Rows, Show::Gap),
        Unfold::All => (gap.end, Show::Rows, Show::Gap),
        Unfold::Top => (gap.start + STEP, Show::Rows, Show::Gap),
        Unfold::Bottom => (gap.end - STEP, Show::Gap, Show::Rows),
    };
    vec![Piece { rows: gap.start..cut, show: first }, Piece { rows: cut..gap.end, show: second }]
}

/// The parts of `pieces` that lie in `range`, with long runs of rows cut.
pub fn within(pieces: Vec<Piece>, range: &Range<usize>) -> Vec<Piece> {
    let mut parts = Vec::new();
    for Piece { rows, show } in pieces {
        let (start, end) = (rows.start.max(range.start), rows.end.min(range.end));
        let longest = if show == Show::Rows { LONGEST_RUN } else { end.max(1) };
        let part = |start| Piece { rows: start..end.min(start + longest), show: show.clone() };
        parts.extend((start..end).step_by(longest).map(part));
    }
    parts
}
