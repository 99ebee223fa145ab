//! What makes two edits the same edit, wherever in history they were made.
//!
//! Stored verdicts depend on every byte hashed here: `docs/ledger.md` is the specification, and
//! `tests/fixtures/change-ids.json` holds the vectors.

use std::collections::BTreeSet;
use std::ops::Range;

use sha2::{Digest, Sha256};

use super::look_alikes::{Occurrence, occurrences};
use crate::git::lines::{self, Edit};
use crate::git::{Mode, Repo, RepoPath};
use crate::model::review::line_hash;
use crate::model::step::Version;
use crate::support::error::Result;
use crate::support::text;

/// How many lines on each side of an edit belong to it.
pub const CONTEXT: usize = 3;

/// A larger file is identified by its blob ids, like a binary one.
const LARGEST_TEXT: u64 = 8 << 20;

/// What one diff of a file tells.
pub struct Measure {
    pub fingerprint: String,
    pub growth: i64,
    /// Lines added and removed; `None` where it is not read as text.
    pub lines: Option<(usize, usize)>,
    pub too_large: bool,
    /// The [`edit_hash`] of each edit. A new mode is an edit too, and so is a new version of a file
    /// that is not read as text.
    pub edits: BTreeSet<String>,
    /// The [`line_hash`] of each line that is added.
    pub added_lines: BTreeSet<u32>,
}

/// Names what an edit removes and adds, wherever in the file it is made.
pub fn edit_hash(removed: &[&[u8]], added: &[&[u8]]) -> String {
    let mut hash = Fields::default();
    hash.add(removed.concat());
    hash.add(added.concat());
    text::hex(&hash.0.finalize()[..5])
}

impl Measure {
    pub fn of(repo: &Repo, path: &RepoPath, old: Version, new: Version) -> Result<Measure> {
        let mut sizes = [Measure::size(repo, old)?, Measure::size(repo, new)?];
        let too_large = sizes.iter().any(|size| *size > LARGEST_TEXT);
        let is_submodule = [old, new].iter().flatten().any(|entry| entry.mode == Mode::Submodule);
        let content =
            |version: Version| version.map_or(Ok(Vec::new()), |entry| repo.blob(entry.id));
        let mut texts = None;
        if !too_large && !is_submodule {
            let both = [content(old)?, content(new)?];
            // A working file's size on disk is from before git's filters.
            sizes = both.each_ref().map(|content| content.len() as u64);
            texts = Some(both).filter(|both| !both.iter().any(|content| lines::is_binary(content)));
        }
        let mut hash = Fields::default();
        hash.add(path.bytes());
        for version in [old, new] {
            hash.add(version.map_or("", |entry| entry.mode.octal()));
        }
        let mut measure = Measure {
            fingerprint: String::new(),
            growth: sizes[1] as i64 - sizes[0] as i64,
            lines: None,
            too_large,
            edits: BTreeSet::new(),
            added_lines: BTreeSet::new(),
        };
        match texts {
            Some([old, new]) => {
                let edits = lines::diff(&old, &new);
                let (old, new) = (lines::split(&old), lines::split(&new));
                hash.add_patch(&edits, &old, &new);
                measure.add_edits(&edits, &old, &new);
            }
            None => {
                let id = |version: Version| version.map(|entry| entry.id.to_string());
                let [old, new] =
                    [old, new].map(|it| format!("blob {}", id(it).unwrap_or_default()));
                measure.edits.insert(edit_hash(&[old.as_bytes()], &[new.as_bytes()]));
                hash.add(old);
                hash.add(new);
            }
        }
        let [was, is] = [old, new].map(|version| version.map_or("", |entry| entry.mode.octal()));
        if was != is && (measure.edits.is_empty() || (old.is_some() && new.is_some())) {
            measure.edits.insert(edit_hash(&[was.as_bytes()], &[is.as_bytes()]));
        }
        Ok(Measure { fingerprint: hash.finish(), ..measure })
    }

    fn add_edits(&mut self, edits: &[Edit], old: &[&[u8]], new: &[&[u8]]) {
        let (added, removed) = self.lines.insert((0, 0));
        for edit in edits {
            let (old, new) = (&old[edit.old.clone()], &new[edit.new.clone()]);
            (*added, *removed) = (*added + new.len(), *removed + old.len());
            self.edits.insert(edit_hash(old, new));
            self.added_lines.extend(new.iter().map(|line| line_hash(line)));
        }
    }

    pub fn size(repo: &Repo, version: Version) -> Result<u64> {
        version
            .filter(|entry| entry.mode != Mode::Submodule)
            .map_or(Ok(0), |entry| repo.size(entry.id))
    }
}

/// `measures` come in the order of their paths.
pub fn change_id<'a>(measures: impl Iterator<Item = &'a Measure>) -> String {
    let mut hash = Fields::default();
    measures.for_each(|measure| hash.add(&measure.fingerprint));
    format!("c1-{}", &hash.finish()[..32])
}

/// SHA-256 over fields that each start with their length, so that no two lists hash alike.
#[derive(Default)]
struct Fields(Sha256);

impl Fields {
    fn add(&mut self, field: impl AsRef<[u8]>) {
        self.0.update((field.as_ref().len() as u64).to_be_bytes());
        self.0.update(field);
    }

    fn finish(self) -> String {
        text::hex(&self.0.finalize())
    }

    /// Adds each hunk's old and new text.
    fn add_patch(&mut self, edits: &[Edit], old: &[&[u8]], new: &[&[u8]]) {
        let (removed, added): (Vec<Range<usize>>, Vec<Range<usize>>) =
            hunks(edits, old.len()).map(|hunk| (hunk.old, hunk.new)).unzip();
        let (in_old, in_new) = (occurrences(old, &removed), occurrences(new, &added));
        for (index, (removed, added)) in removed.into_iter().zip(added).enumerate() {
            self.add(format!("@{} {}", label(in_old[index]), label(in_new[index])).trim_end());
            self.add(old[removed].concat());
            self.add(new[added].concat());
        }
    }
}

/// The edits with their context, joined where the context touches.
fn hunks(edits: &[Edit], old_len: usize) -> impl Iterator<Item = Edit> {
    edits.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT).map(move |group| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (before, after) = (CONTEXT.min(first.old.start), CONTEXT.min(old_len - last.old.end));
        Edit {
            old: first.old.start - before..last.old.end + after,
            new: first.new.start - before..last.new.end + after,
        }
    })
}

/// Which of how many look-alikes a hunk's text is, as `2/3`; nothing if it has none.
///
/// The count matters too. Suppose that an edit to the first of three equal blocks has landed. The
/// same edit to the next block is again an edit to the first, and only `1/2` tells it from `1/3`.
fn label(occurrence: Option<Occurrence>) -> String {
    occurrence.map(|Occurrence { number, count }| format!("{number}/{count}")).unwrap_or_default()
}
