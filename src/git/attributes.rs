//! What the `.gitattributes` files of one commit say about reading a file's diff.

use std::collections::BTreeSet;
use std::path::Path;

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};

use super::{Files, RepoPath};
use crate::support::error::Result;
use crate::support::limits;

/// Why nobody reads a file line by line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DiffAttribute {
    Binary,
    Generated,
}

pub struct Attributes {
    search: Search,
    names: MetadataCollection,
}

impl Attributes {
    /// Reads the files that can apply to `paths`.
    pub fn read<'a>(
        files: &Files,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<Attributes> {
        let mut folders = BTreeSet::new();
        for path in paths {
            let mut folder = path.parent();
            while folders.insert(folder.clone()) {
                folder = folder.parent();
            }
        }
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(None::<&Path>, &mut Vec::new(), &mut names)?;
        // A folder sorts before those inside it, whose patterns must be added later to win.
        for folder in folders {
            let path = folder.join(".gitattributes");
            if let Some(patterns) = files.read(&path, limits::FILE)? {
                search.add_patterns_buffer(
                    &patterns,
                    path.on_disk().to_owned(),
                    Some(Path::new("")),
                    &mut names,
                    folder.is_root(),
                )?;
            }
        }
        Ok(Attributes { search, names })
    }

    pub fn is_generated(&self, path: &RepoPath) -> bool {
        self.of(path) == Some(DiffAttribute::Generated)
    }

    pub fn of(&self, path: &RepoPath) -> Option<DiffAttribute> {
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&self.names, ["linguist-generated", "diff"]);
        self.search.pattern_matching_relative_path(
            path.bytes().into(),
            gix::glob::pattern::Case::Sensitive,
            Some(false),
            &mut outcome,
        );
        outcome.iter_selected().find_map(|found| {
            match (found.assignment.name.as_str(), found.assignment.state) {
                ("diff", StateRef::Unset) => Some(DiffAttribute::Binary),
                ("linguist-generated", StateRef::Set) => Some(DiffAttribute::Generated),
                ("linguist-generated", StateRef::Value(value)) if value.as_bstr() == "true" => {
                    Some(DiffAttribute::Generated)
                }
                _ => None,
            }
        })
    }
}
