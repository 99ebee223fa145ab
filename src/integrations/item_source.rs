//! The item under review. A bead, a Markdown file, a story, a ticket and a work-item folder are
//! each read into one [`Item`].

use super::account_files::AccountFiles;
use super::beads::Tracker;
use super::specseal::folder;
use crate::change::Trees;
use crate::git::RepoPath;
use crate::model::item::Item;
use crate::support::error::{Error, Next, Result};

/// Which wording a [`ItemReader`] hands over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AssignmentVersion {
    /// The one from before the work.
    Earliest,
    Newest,
    /// The newest, with nothing read beside it: enough to tell whether it has changed.
    HashOnly,
}

/// Reads items out of one span of history.
pub struct ItemReader<'a> {
    pub trees: &'a Trees,
    pub tracker: &'a Tracker,
    pub account: &'a AccountFiles,
    pub version: AssignmentVersion,
}

impl ItemReader<'_> {
    /// The item that the user named. `paths` are the places that `name` may mean as a path.
    pub fn named(&self, name: &str, paths: &[RepoPath]) -> Result<Item> {
        let is_markdown = [".md", ".markdown"].iter().any(|end| name.to_lowercase().ends_with(end));
        for path in paths {
            let found = if is_markdown { self.document(path)? } else { self.folder(path)? };
            if let Some(item) = found {
                return Ok(item);
            }
        }
        if is_markdown {
            return Err(Error::new(format!(
                "there is no file {name} in this repository; give its path from here or from the root"
            )));
        }
        let bead = self.tracker.resolve(name)?.map(|id| self.bead(&id)).transpose()?;
        let item = match self.with_ticket(name, bead)? {
            None => self.folder(&RepoPath::new(folder::ROOT).join(name))?,
            found => found,
        };
        item.ok_or_else(|| {
            self.tracker
                .not_found(name)
                .then(Next::ours("review without an assignment", ["show", "--no-item"]))
        })
    }

    /// The item of a ledger record.
    pub fn recorded(&self, id: &str) -> Result<Item> {
        self.named(id, Vec::from_iter(RepoPath::normalized(id)).as_slice())
    }
}
