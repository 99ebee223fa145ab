//! The change, as the review engine asks about it.

use std::cell::OnceCell;

use bstr::ByteSlice;

use super::Change;
use crate::git::{Entry, Mode, Oid, RepoPath, lines};
use crate::model::judging::ReviewedTree;
use crate::model::review::{Anchor, LineRange};
use crate::support::error::{Error, Result};

const CONTEXT: usize = 3;

/// The engine's questions have plain answers. So a read that fails is kept here, and becomes the
/// result of [`Change::with_reader`] in place of whatever was concluded without it.
pub struct TreeReader<'a> {
    pub(super) change: &'a Change,
    failure: OnceCell<Error>,
}

impl Change {
    pub fn with_reader<T>(&self, ask: impl FnOnce(&TreeReader) -> T) -> Result<T> {
        let reader = TreeReader { change: self, failure: OnceCell::new() };
        let conclusion = ask(&reader);
        reader.failure.into_inner().map_or(Ok(conclusion), Err)
    }
}

impl TreeReader<'_> {
    pub(super) fn read<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error)).ok()
    }

    fn content(&self, entry: Entry) -> Option<Vec<u8>> {
        match entry.mode {
            Mode::Submodule => Some(Vec::new()),
            _ => self.read(self.change.repo.blob(entry.id)),
        }
    }

    fn files(&self) -> impl Iterator<Item = (RepoPath, Entry)> + use<> {
        self.read(self.change.after.all()).into_iter().flatten()
    }

    /// The version that a citation means: the reviewed one, or the base's of a deleted file.
    pub(super) fn cited_version(&self, path: &RepoPath) -> Option<(Oid, Vec<u8>)> {
        let reviewed = self.read(self.change.after.entry(path))?;
        let entry = reviewed.or_else(|| self.change.file(path)?.delta.old)?;
        Some((entry.id, self.content(entry)?))
    }
}

impl ReviewedTree for TreeReader<'_> {
    fn line_count(&self, path: &RepoPath) -> Option<usize> {
        self.cited_version(path).map(|(_, content)| content.lines().count())
    }

    fn is_changed(&self, path: &RepoPath) -> bool {
        self.change.file(path).is_some()
    }

    fn is_in_hunk(&self, path: &RepoPath, cited: LineRange) -> bool {
        let Some(file) = self.change.file(path) else { return false };
        let sides = [file.delta.old, file.delta.new].map(|side| {
            side.filter(|it| it.mode != Mode::Submodule).and_then(|it| self.content(it))
        });
        let [Some(old), Some(new)] = sides else { return true };
        lines::diff(&old, &new).iter().any(|edit| {
            cited.first <= edit.new.end + CONTEXT
                && edit.new.start < cited.last.saturating_add(CONTEXT)
        })
    }

    fn is_added(&self, path: &RepoPath, cited: LineRange) -> bool {
        let Some(file) = self.change.file(path) else { return false };
        let text = |side: Option<Entry>| side.and_then(|it| self.content(it)).unwrap_or_default();
        let new = text(file.delta.new);
        // A new file may be a deleted one under another name.
        let others = if file.delta.old.is_none() { &self.change.files[..] } else { &[] };
        let former = others.iter().filter(|it| it.delta.new.is_none()).chain([file]);
        former.map(|it| lines::diff(&text(it.delta.old), &new)).all(|edits| {
            let mut additions = edits.iter().filter(|edit| !edit.new.is_empty());
            additions.any(|edit| cited.first <= edit.new.end && edit.new.start < cited.last)
        })
    }

    fn anchor(&self, path: &RepoPath, line: usize) -> Option<Anchor> {
        let (blob, content) =
            self.cited_version(path).filter(|(_, content)| line <= content.lines().count())?;
        Some(Anchor::new(blob.to_string(), &content, line))
    }

    fn lacks(&self, mut words: Vec<String>, folder: &RepoPath) -> Vec<String> {
        if words.is_empty() {
            return words;
        }
        let mut files: Vec<_> = self
            .files()
            .filter(|(path, entry)| entry.mode.is_file() && !path.is_within(folder))
            .collect();
        // What a review names is most often in the files that changed.
        files.sort_by_key(|(path, _)| !self.is_changed(path));
        for (path, entry) in files {
            let Some(content) = self.content(entry) else { break };
            words.retain(|word| !has_word(&content, word) && !has_word(path.bytes(), word));
            if words.is_empty() {
                break;
            }
        }
        words
    }

    fn paths_matching(&self, glob: &str) -> Vec<RepoPath> {
        let left_out = self.change.left_out.iter().map(|file| file.path.clone());
        let paths = self.files().map(|(path, _)| path).chain(left_out);
        paths.filter(|path| path.matches(glob)).collect()
    }

    fn has_path_ending(&self, tail: &str) -> bool {
        let is_at_root = RepoPath::normalized(tail).is_some_and(|path| {
            self.line_count(&path).is_some()
                || self
                    .read(self.change.after.children(&path))
                    .is_some_and(|files| !files.is_empty())
        });
        is_at_root || self.files().any(|(path, _)| path.bytes().ends_with_str(format!("/{tail}")))
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    let continues =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    text.find_iter(word)
        .any(|at| !continues(text[..at].last()) && !continues(text.get(at + word.len())))
}
