//! The line diff. Change ids are hashed from it, so its algorithm and options never vary.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};

/// Lines `old` became lines `new`. Both count from 0.
#[derive(Clone, Debug)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The lines of `text`, each with its line end.
pub fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

pub fn diff(old: &[u8], new: &[u8]) -> Vec<Edit> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    edits(&diff)
}

/// The same edits, each slid to where its indentation suggests, as git shows them. No id depends on it.
pub fn diff_for_reading(old: &[u8], new: &[u8]) -> Vec<Edit> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    edits(&diff)
}

fn edits(diff: &Diff) -> Vec<Edit> {
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Edit { old: wide(hunk.before), new: wide(hunk.after) }).collect()
}

/// Where line `index` of the old text is in the new one; `None` if it was edited or removed.
pub fn follow(edits: &[Edit], index: usize) -> Option<usize> {
    match edits.iter().take_while(|edit| edit.old.start <= index).last() {
        None => Some(index),
        Some(edit) => index.checked_sub(edit.old.end).map(|after| edit.new.end + after),
    }
}

/// How many lines are removed and added on the way from `old` to `new`.
pub fn distance(old: &[u8], new: &[u8]) -> usize {
    diff(old, new).iter().map(|edit| edit.old.len() + edit.new.len()).sum()
}

/// Whether `partway` lies on a shortest way from `old` to `new`, so that nothing in it is undone.
pub fn is_partway(old: &[u8], partway: &[u8], new: &[u8]) -> bool {
    ![old, partway, new].into_iter().any(is_binary)
        && distance(old, partway) + distance(partway, new) == distance(old, new)
}

/// git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}
