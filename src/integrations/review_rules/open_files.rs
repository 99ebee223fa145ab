//! The files that a reviewer may be pointed to: those that hold no account.

use crate::change::visible;
use crate::git::{Files, Mode, Repo, RepoPath};
use crate::integrations::items::account_files::AccountFiles;
use crate::support::decode;
use crate::support::error::{Error, Result};

/// A longer chain of links is taken for a loop.
const MOST_LINKS: usize = 8;

pub struct OpenFiles<'a> {
    pub repo: &'a Repo,
    pub files: &'a Files,
    pub account: &'a AccountFiles,
}

pub enum Found {
    /// Where the content lies, once links are followed.
    File(RepoPath),
    /// Some or all of it is account.
    Account,
    /// Nothing, or a link that leads to no file of the repository.
    Absent,
}

impl OpenFiles<'_> {
    pub fn find(&self, path: &RepoPath) -> Result<Found> {
        let mut path = path.clone();
        for _ in 0..MOST_LINKS {
            let Some(entry) = self.files.entry(&path)? else { break };
            if entry.mode.is_file() {
                let shown = visible(self.repo, self.account, &path, Some(entry))?;
                let is_whole = shown.is_some_and(|version| version.shown == entry);
                return Ok(if is_whole { Found::File(path) } else { Found::Account });
            }
            if entry.mode != Mode::Symlink {
                break;
            }
            let target = decode::lossy(&self.repo.blob(entry.id)?);
            match RepoPath::normalized(path.parent().join(&target).bytes()) {
                Some(next) if !target.starts_with('/') => path = next,
                _ => break,
            }
        }
        Ok(Found::Absent)
    }

    /// The text of a [`Found::File`].
    pub(super) fn text(&self, path: &RepoPath) -> Result<String> {
        match self.files.text(path)? {
            Some(text) if !text.contains('\0') => Ok(text),
            _ => Err(Error::new("it is not text; save it as UTF-8")),
        }
    }
}
