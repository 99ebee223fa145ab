//! Whether a file differs from a reviewed version only by what the trunk did elsewhere in it.
//!
//! A fingerprint cannot tell where the trunk has made one of the reviewed edits too, or has added a
//! look-alike of one. So the trunk's edits are taken back out of head, and the result is compared
//! with the reviewed version. Only that version's id is needed: a clone may not have its text.

use std::ops::Range;

use super::CONTEXT;
use crate::git::lines::{self, Edit};

/// Up to this many of the trunk's edits, any of them may be one that the reviewer saw too.
/// Among more, at most two may.
const FEW: usize = 12;
/// How many combinations are hashed.
const TRIES: usize = 64;

/// Lines of the base, and what replaces them.
struct Replacement<'a> {
    lines: Range<usize>,
    by: &'a [&'a [u8]],
    growth: i64,
}

/// The three versions of one file. The range leads from `base` to `head`, and a review began at `from`.
pub struct Versions<'a> {
    pub from: &'a [u8],
    pub base: &'a [u8],
    pub head: &'a [u8],
}

impl Versions<'_> {
    /// Whether taking back some of the trunk's edits gives a text that is `growth` bytes longer than
    /// `from`, and for which `is_reviewed` holds. An edit beside one of the range's is never taken
    /// back, so the reviewer must have seen it.
    pub fn match_reviewed(&self, growth: i64, is_reviewed: impl Fn(Vec<u8>) -> bool) -> bool {
        let Some([from_lines, base_lines, head_lines]) = self.lines() else { return false };
        let ours = replacements(lines::diff(self.base, self.head), &base_lines, &head_lines);
        let undoings = replacements(lines::diff(self.base, self.from), &base_lines, &from_lines);
        let is_within = |gap: usize, undoing: &Replacement| {
            let next = ours.partition_point(|edit| edit.lines.end + gap <= undoing.lines.start);
            ours.get(next).is_some_and(|edit| edit.lines.start < undoing.lines.end + gap)
        };
        if undoings.iter().any(|undoing| is_within(1, undoing)) {
            return false;
        }
        let (beside, apart): (Vec<&Replacement>, Vec<&Replacement>) =
            undoings.iter().partition(|undoing| is_within(CONTEXT, undoing));
        let size_with_all_undone =
            self.head.len() as i64 + apart.iter().map(|undoing| undoing.growth).sum::<i64>();
        let surplus = size_with_all_undone - (self.from.len() as i64).saturating_add(growth);
        choices(&apart, surplus).take(TRIES).any(|kept| {
            let undone = apart
                .iter()
                .enumerate()
                .filter(|(index, _)| !kept.contains(index))
                .map(|(_, undoing)| *undoing);
            let text = apply(&base_lines, ours.iter().chain(undone).collect());
            // An edit of the range that cancels one of the trunk's would be in no diff that was shown.
            let shown = ours
                .iter()
                .chain(beside.iter().copied())
                .chain(kept.iter().map(|index| apart[*index]));
            let expected: usize = shown.map(|edit| edit.lines.len() + edit.by.len()).sum();
            let was_all_shown = (beside.is_empty() && kept.is_empty())
                || lines::distance(self.from, &text) >= expected;
            was_all_shown && is_reviewed(text)
        })
    }

    /// If some of the range's edits turn `from` into the reviewed text: how many others it has.
    /// What the trunk did beside them does not matter, so this must never keep a pass.
    pub fn edits_beyond(
        &self,
        growth: i64,
        is_reviewed: impl Fn(Vec<u8>) -> bool,
    ) -> Option<usize> {
        let [from_lines, base_lines, head_lines] = self.lines()?;
        let ours = replacements(lines::diff(self.base, self.head), &base_lines, &head_lines);
        let undoings = replacements(lines::diff(self.base, self.from), &base_lines, &from_lines);
        let fits_from = |edit: &&Replacement| {
            let next = undoings.partition_point(|undoing| undoing.lines.end <= edit.lines.start);
            undoings.get(next).is_none_or(|undoing| edit.lines.end <= undoing.lines.start)
        };
        let fitting: Vec<&Replacement> = ours.iter().filter(fits_from).collect();
        let surplus = fitting.iter().map(|edit| edit.growth).sum::<i64>().saturating_sub(growth);
        choices(&fitting, surplus).take(TRIES).find_map(|left_out| {
            let made = (0..fitting.len()).filter(|index| !left_out.contains(index));
            let made: Vec<&Replacement> = made.map(|index| fitting[index]).collect();
            let text = apply(&base_lines, made.iter().copied().chain(&undoings).collect());
            (!made.is_empty() && is_reviewed(text)).then(|| ours.len() - made.len())
        })
    }

    /// `None` if one of them is binary.
    fn lines(&self) -> Option<[Vec<&[u8]>; 3]> {
        let texts = [self.from, self.base, self.head];
        (!texts.into_iter().any(lines::is_binary)).then(|| texts.map(lines::split))
    }
}

fn replacements<'a>(edits: Vec<Edit>, old: &[&[u8]], new: &'a [&'a [u8]]) -> Vec<Replacement<'a>> {
    let size = |lines: &[&[u8]]| lines.iter().map(|line| line.len() as i64).sum::<i64>();
    let replacement = |edit: Edit| Replacement {
        growth: size(&new[edit.new.clone()]) - size(&old[edit.old.clone()]),
        lines: edit.old,
        by: &new[edit.new],
    };
    edits.into_iter().map(replacement).collect()
}

/// The sets of indices, smallest first, of edits whose growths add up to `growth`.
fn choices<'a>(edits: &'a [&Replacement], growth: i64) -> impl Iterator<Item = Vec<usize>> + 'a {
    let larger = |sets: &Vec<Vec<usize>>| {
        let with_one_more = |set: &Vec<usize>| {
            let set = set.clone();
            (set.last().map_or(0, |last| last + 1)..edits.len())
                .map(move |index| [&set[..], &[index]].concat())
        };
        Some(sets.iter().flat_map(with_one_more).collect())
    };
    let sizes = match edits.len() {
        0..=FEW => edits.len(),
        count if count <= FEW * FEW => 2,
        _ => 0,
    };
    // `successors` works one step ahead, so the last step is cut short here.
    let sets = std::iter::successors(Some(vec![Vec::new()]), move |sets| {
        (sets.first()?.len() < sizes).then(|| larger(sets))?
    });
    sets.flatten()
        .filter(move |set| set.iter().map(|index| edits[*index].growth).sum::<i64>() == growth)
}

fn apply(base: &[&[u8]], mut edits: Vec<&Replacement>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.lines.start, edit.lines.end));
    let (mut text, mut copied) = (Vec::new(), 0);
    for edit in edits {
        text.extend(base[copied..edit.lines.start].concat());
        text.extend(edit.by.concat());
        copied = edit.lines.end;
    }
    text.extend(base[copied..].concat());
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Thirty numbered lines, with some replaced.
    fn file(edits: &[(usize, &str)]) -> Vec<u8> {
        let line = |number| {
            edits
                .iter()
                .find(|(at, _)| *at == number)
                .map_or(format!("line {number}\n"), |(_, text)| text.to_string())
        };
        (0..30).map(line).collect::<String>().into_bytes()
    }

    fn matches(reviewed: &[(usize, &str)], base: &[(usize, &str)], head: &[(usize, &str)]) -> bool {
        let (from, to) = (file(&[]), file(reviewed));
        let versions = Versions { from: &from, base: &file(base), head: &file(head) };
        versions.match_reviewed(to.len() as i64 - from.len() as i64, |text| text == to)
    }

    const OURS: (usize, &str) = (10, "ours\n");
    const BOTH: (usize, &str) = (2, "both\n");
    const THEIRS: (usize, &str) = (25, "theirs\nand more\n");

    #[test]
    fn the_trunks_distant_edits_do_not_matter() {
        assert!(matches(&[OURS], &[THEIRS], &[OURS, THEIRS]));
    }

    #[test]
    fn the_trunk_may_have_made_a_reviewed_edit_too() {
        assert!(matches(&[OURS, BOTH], &[BOTH, THEIRS], &[OURS, BOTH, THEIRS]));
    }

    #[test]
    fn an_edit_beside_ours_has_to_have_been_seen() {
        let beside = (13, "beside\n");
        assert!(!matches(&[OURS], &[beside], &[OURS, beside]));
        assert!(matches(&[OURS, beside], &[beside], &[OURS, beside]));
        assert!(matches(&[OURS], &[(14, "apart\n")], &[OURS, (14, "apart\n")]));
    }

    #[test]
    fn a_reviewed_edit_is_found_among_others_whatever_the_trunk_did_beside_it() {
        let beyond = |base: &[(usize, &str)], head: &[(usize, &str)]| {
            let (from, to) = (file(&[]), file(&[OURS]));
            let versions = Versions { from: &from, base: &file(base), head: &file(head) };
            versions.edits_beyond(to.len() as i64 - from.len() as i64, |text| text == to)
        };
        let beside = (11, "beside\n");
        assert_eq!(beyond(&[beside], &[OURS, beside]), Some(0));
        assert_eq!(beyond(&[THEIRS], &[OURS, BOTH]), Some(2));
        assert_eq!(beyond(&[], &[(10, "sour\n"), BOTH]), None);
        assert_eq!(beyond(&[OURS], &[OURS, BOTH]), None);
    }

    #[test]
    fn nothing_is_added_dropped_or_reverted_unseen() {
        assert!(!matches(&[OURS], &[THEIRS], &[OURS, BOTH, THEIRS]));
        assert!(!matches(&[OURS, BOTH], &[THEIRS], &[OURS, THEIRS]));
        assert!(!matches(&[OURS], &[THEIRS], &[OURS]));
    }
}
