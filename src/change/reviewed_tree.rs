//! The change, as the review engine asks about it.

use bstr::ByteSlice;

use super::Change;
use crate::git::{Mode, Oid, RepoPath, lines};
use crate::model::review::{Anchor, LineRange, ReviewedTree};

const CONTEXT: usize = 3;

impl Change {
    /// The version that a citation means: the reviewed one, or the base's of a deleted file.
    pub fn cited_version(&self, path: &RepoPath) -> Option<(Oid, Vec<u8>)> {
        let entry = self.after.entry(path).ok()?.or_else(|| self.file(path)?.delta.old)?;
        let content = if entry.mode == Mode::Submodule {
            Vec::new()
        } else {
            self.repo.blob(entry.id).ok()?
        };
        Some((entry.id, content))
    }
}

impl ReviewedTree for Change {
    fn line_count(&self, path: &RepoPath) -> Option<usize> {
        self.cited_version(path).map(|(_, content)| content.lines().count())
    }

    fn is_changed(&self, path: &RepoPath) -> bool {
        self.file(path).is_some()
    }

    fn is_in_hunk(&self, path: &RepoPath, cited: LineRange) -> bool {
        let Some(file) = self.file(path) else { return false };
        let (Some(old), Some(new)) = (file.delta.old, file.delta.new) else { return true };
        let (Ok(old), Ok(new)) = (self.repo.blob(old.id), self.repo.blob(new.id)) else {
            return true;
        };
        lines::diff(&old, &new).iter().any(|edit| {
            cited.first <= edit.new.end + CONTEXT
                && edit.new.start < cited.last.saturating_add(CONTEXT)
        })
    }

    fn anchor(&self, path: &RepoPath, line: usize) -> Option<Anchor> {
        let (blob, content) =
            self.cited_version(path).filter(|(_, content)| line <= content.lines().count())?;
        Some(Anchor::new(blob.to_string(), &content, line))
    }

    fn lacks(&self, mut words: Vec<String>, folder: &RepoPath) -> Vec<String> {
        let mut files: Vec<_> = if words.is_empty() {
            Vec::new()
        } else {
            self.after.all().unwrap_or_default().into_iter().collect()
        };
        // What a review names is most often in the files that changed.
        files.sort_by_key(|(path, _)| !self.is_changed(path));
        for (path, entry) in
            files.iter().filter(|(path, entry)| entry.mode.is_file() && !path.is_within(folder))
        {
            let content = self.repo.blob(entry.id).unwrap_or_default();
            words.retain(|word| !has_word(&content, word) && !has_word(path.bytes(), word));
            if words.is_empty() {
                break;
            }
        }
        words
    }

    fn paths_matching(&self, glob: &str) -> Vec<RepoPath> {
        let left_out = self.left_out.iter().map(|file| file.path.clone());
        let paths = self.after.all().unwrap_or_default().into_keys().chain(left_out);
        paths.filter(|path| path.matches(glob)).collect()
    }

    fn has_path_ending(&self, tail: &str) -> bool {
        let is_at_root = RepoPath::normalized(tail).is_some_and(|path| {
            self.line_count(&path).is_some()
                || self.after.children(&path).is_ok_and(|files| !files.is_empty())
        });
        is_at_root
            || self
                .after
                .all()
                .unwrap_or_default()
                .keys()
                .any(|path| path.bytes().ends_with_str(format!("/{tail}")))
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    let continues =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    text.find_iter(word)
        .any(|at| !continues(text[..at].last()) && !continues(text.get(at + word.len())))
}
