//! What makes two edits the same edit, wherever in history they were made.
//!
//! Stored verdicts depend on every byte hashed here: `docs/ledger.md` is the specification, and
//! `tests/fixtures/change-ids.json` holds the vectors.

use std::collections::HashMap;
use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::git::lines::{self, Edit};
use crate::git::{Mode, Repo, RepoPath};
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
        let lines = texts.map(|[old, new]| hash.add_patch(&old, &new));
        if lines.is_none() {
            for version in [old, new] {
                hash.add(format!(
                    "blob {}",
                    version.map(|entry| entry.id.to_string()).unwrap_or_default()
                ));
            }
        }
        Ok(Measure {
            fingerprint: hash.finish(),
            growth: sizes[1] as i64 - sizes[0] as i64,
            lines,
            too_large,
        })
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

    /// Adds each hunk's old and new text, and returns the lines added and removed.
    fn add_patch(&mut self, old: &[u8], new: &[u8]) -> (usize, usize) {
        let edits = lines::diff(old, new);
        let (old, new) = (Text::new(old), Text::new(new));
        for hunk in hunks(&edits, old.lines.len()) {
            self.add(
                format!("@{} {}", old.occurrence(&hunk.old), new.occurrence(&hunk.new)).trim_end(),
            );
            self.add(old.lines[hunk.old].concat());
            self.add(new.lines[hunk.new].concat());
        }
        (
            edits.iter().map(|edit| edit.new.len()).sum(),
            edits.iter().map(|edit| edit.old.len()).sum(),
        )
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

/// One side of a diff.
struct Text<'a> {
    lines: Vec<&'a [u8]>,
    places: HashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Text<'a> {
    fn new(text: &'a [u8]) -> Text<'a> {
        let lines = lines::split(text);
        let mut places: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for (index, line) in lines.iter().enumerate() {
            places.entry(line).or_default().push(index);
        }
        Text { lines, places }
    }

    /// Which of how many look-alikes a hunk's text is, as `2/3`; nothing if it has none.
    ///
    /// The number of them matters too. Once an edit to the first has landed, the second is the first.
    fn occurrence(&self, hunk: &Range<usize>) -> String {
        let text = &self.lines[hunk.clone()];
        // Only the places of its rarest line need a look.
        let rarest = text
            .iter()
            .enumerate()
            .filter_map(|(offset, line)| Some((offset, self.places.get(line)?)))
            .min_by_key(|(_, at)| at.len());
        let starts = rarest
            .into_iter()
            .flat_map(|(offset, at)| at.iter().filter_map(move |at| at.checked_sub(offset)));
        let found: Vec<usize> =
            starts.filter(|start| self.lines[*start..].starts_with(text)).collect();
        match found.len() {
            0 | 1 => String::new(),
            count => format!("{}/{count}", found.partition_point(|start| *start <= hunk.start)),
        }
    }
}
