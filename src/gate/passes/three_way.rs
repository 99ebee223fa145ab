//! Taking the trunk's edits back out of a file.
//!
//! The result is compared with the reviewed version by its id, since a clone may not have its text.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::change::{CONTEXT, edit_hash};
use crate::git::lines;

/// Lines of the base, and what replaces them.
struct Replacement<'a> {
    lines: Range<usize>,
    by: Vec<&'a [u8]>,
}

/// One file at the fork, at the base and at head.
pub struct Merge<'a> {
    base: Vec<&'a [u8]>,
    ours: Vec<Replacement<'a>>,
    /// What undoes each of the trunk's edits that can be taken back, with that edit's hash. One within
    /// three lines of ours cannot: the reviewer would have read it as part of the change.
    undoings: Vec<(String, Replacement<'a>)>,
}

impl<'a> Merge<'a> {
    pub fn new(fork: &'a [u8], base: &'a [u8], head: &'a [u8]) -> Merge<'a> {
        let [fork_lines, base_lines, head_lines] = [fork, base, head].map(lines::split);
        let ours = lines::diff(base, head).into_iter();
        let ours: Vec<Replacement> = ours
            .map(|edit| Replacement { lines: edit.old, by: head_lines[edit.new].to_vec() })
            .collect();
        let is_apart = |lines: &Range<usize>| {
            let next = ours.partition_point(|edit| edit.lines.end + CONTEXT <= lines.start);
            ours.get(next).is_none_or(|edit| lines.end + CONTEXT <= edit.lines.start)
        };
        let trunks = lines::diff(fork, base).into_iter().filter(|edit| is_apart(&edit.new));
        let undoings = trunks.map(|edit| {
            let by = fork_lines[edit.old].to_vec();
            (edit_hash(&by, &base_lines[edit.new.clone()]), Replacement { lines: edit.new, by })
        });
        Merge { undoings: undoings.collect(), base: base_lines, ours }
    }

    /// The base and head without the trunk's edits, except those whose hashes are in `kept`.
    pub fn take_back(&self, kept: &BTreeSet<String>) -> (Vec<u8>, Vec<u8>) {
        let undone = self.undoings.iter().filter(|(hash, _)| !kept.contains(hash));
        let undone = undone.map(|(_, undoing)| undoing);
        (self.apply(undone.clone().collect()), self.apply(undone.chain(&self.ours).collect()))
    }

    fn apply(&self, mut edits: Vec<&Replacement>) -> Vec<u8> {
        edits.sort_by_key(|edit| (edit.lines.start, edit.lines.end));
        let (mut text, mut copied) = (Vec::new(), 0);
        for edit in edits {
            text.extend(self.base[copied..edit.lines.start].concat());
            text.extend(edit.by.concat());
            copied = edit.lines.end;
        }
        text.extend(self.base[copied..].concat());
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Edit = (usize, &'static str);

    const OURS: Edit = (10, "ours\n");
    const BOTH: Edit = (2, "both\n");
    const THEIRS: Edit = (25, "theirs\nand more\n");

    /// Thirty numbered lines, with some replaced.
    fn file(edits: &[Edit]) -> Vec<u8> {
        let line = |number| match edits.iter().find(|(at, _)| *at == number) {
            Some((_, text)) => text.to_string(),
            None => format!("line {number}\n"),
        };
        (0..30).map(line).collect::<String>().into_bytes()
    }

    fn head_without_the_trunk(base: &[Edit], head: &[Edit], kept: &[String]) -> Vec<u8> {
        let kept = kept.iter().cloned().collect();
        Merge::new(&file(&[]), &file(base), &file(head)).take_back(&kept).1
    }

    #[test]
    fn the_trunks_edits_are_taken_back_unless_they_were_reviewed_too() {
        let (base, head) = (&[BOTH, THEIRS], &[BOTH, OURS, THEIRS]);
        assert_eq!(head_without_the_trunk(base, head, &[]), file(&[OURS]));
        let reviewed = edit_hash(&[b"line 2\n"], &[b"both\n"]);
        assert_eq!(head_without_the_trunk(base, head, &[reviewed]), file(&[BOTH, OURS]));
    }

    #[test]
    fn an_edit_within_three_lines_of_ours_stays() {
        for (line, stays) in [(6, false), (7, true), (13, true), (14, false)] {
            let theirs = (line, "theirs\n");
            let wanted = if stays { file(&[OURS, theirs]) } else { file(&[OURS]) };
            assert_eq!(head_without_the_trunk(&[theirs], &[OURS, theirs], &[]), wanted, "{line}");
        }
    }
}
