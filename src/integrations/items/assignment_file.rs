//! The versions of a file that states an item's work, and which of them is handed over.

use super::item_source::{AssignmentVersion, ItemReader};
use crate::git::RepoPath;
use crate::model::item::{Item, ItemKind, Wording};
use crate::support::error::{Error, Result};

pub struct AssignmentFile {
    pub handed: String,
    pub newest: String,
    pub at_base: Option<String>,
    pub source: String,
}

impl AssignmentFile {
    /// The item with this id, given how its format reads a text. An edit to the wording is noted.
    pub fn as_item(&self, id: &RepoPath, wording: impl Fn(&str) -> Wording) -> Item {
        let mut item = Item::new(id.to_string(), ItemKind::File, wording(&self.handed));
        item.source = self.source.clone();
        let newest = wording(&self.newest);
        if newest.hash() != item.wording.hash() {
            item.edited_to(&newest);
        }
        item
    }

    /// The error for a version that cannot be handed over, which a later one may have fixed.
    pub fn unusable(&self, problem: &str, remedy: &str) -> Error {
        let remedy = if self.handed == self.newest {
            remedy
        } else {
            "--assignment head takes the newer version"
        };
        Error::new(format!("{} {problem}; {remedy}", self.source))
    }
}

impl ItemReader<'_> {
    /// The base's version; else the first that the range committed; else the working tree's.
    pub fn assignment_file(&self, path: &RepoPath) -> Result<Option<AssignmentFile>> {
        let at_base = self.trees.base.text(path)?;
        let Some(newest) = self.trees.latest(path)?.or(at_base.clone()) else { return Ok(None) };
        let (handed, when) = match &at_base {
            _ if self.version != AssignmentVersion::Earliest => {
                (newest.clone(), "its newest version")
            }
            Some(text) => (text.clone(), "the base"),
            None => match self.trees.first_committed(path)? {
                Some(text) => (text, "as first committed"),
                None => (newest.clone(), "the working tree"),
            },
        };
        Ok(Some(AssignmentFile { handed, newest, at_base, source: format!("{path} ({when})") }))
    }
}
