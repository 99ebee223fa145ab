//! What a work-item format has to tell us, and the reader that asks every format in turn.

use std::collections::BTreeSet;

use super::ITEM_SOURCES;
use super::account_files::AccountFiles;
use super::beads::Tracker;
use crate::change::Trees;
use crate::git::RepoPath;
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::next::Next;

/// A tracker or a file format.
pub trait ItemSource {
    /// The item that `name` stands for in this format.
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item>;

    /// Adds what this format keeps beside an item of another format, as a ticket is beside a bead.
    fn extend(&self, _reader: &ItemReader, _item: &mut Item) -> Result<()> {
        Ok(())
    }

    /// The ids of this format's items that the clue points to.
    fn named_in(&self, _reader: &ItemReader, _clue: Clue) -> Result<BTreeSet<String>> {
        Ok(BTreeSet::new())
    }

    /// What this format withholds at `path`; `None` if it keeps no account there.
    fn redaction(&self, _path: &RepoPath, _account: &AccountFiles) -> Option<RedactionRule> {
        None
    }

    /// The id of the item whose account lies at `path`, where the path tells.
    fn owner(&self, _path: &RepoPath) -> Option<String> {
        None
    }

    /// Where a file in this format's archive lay before it was moved there. That move keeps a pass.
    fn before_archiving(&self, _path: &RepoPath) -> Option<RepoPath> {
        None
    }
}

pub enum RedactionRule {
    /// The file's place says it.
    Always(Redaction),
    /// The function says it, given the file's content.
    ByContent(fn(&RepoPath, &[u8]) -> Redaction),
}

/// An item as the user or a record names it.
pub struct ItemName {
    pub text: String,
    /// What `text` may mean as a path from the root, the likeliest first.
    pub paths: Vec<RepoPath>,
}

impl ItemName {
    /// An item's id, which is a path from the root if it is a path at all.
    pub fn id(id: &str) -> ItemName {
        ItemName { text: id.to_owned(), paths: Vec::from_iter(RepoPath::normalized(id)) }
    }

    pub fn is_markdown(&self) -> bool {
        [".md", ".markdown"].iter().any(|end| self.text.to_lowercase().ends_with(end))
    }

    /// The first of the paths at which `read` finds an item.
    pub fn first_path(&self, read: impl Fn(&RepoPath) -> Result<Option<Item>>) -> Lookup<Item> {
        self.paths.iter().find_map(|path| read(path).transpose()).transpose().into()
    }
}

/// Where to look for the items that a change is for, when none is given.
#[derive(Clone, Copy)]
pub enum Clue<'a> {
    /// An item's own files say that this is its branch.
    ClaimsBranch(&'a str),
    /// The branch's name has the item's.
    BranchName(&'a str),
    /// The messages of the range's commits.
    Commits,
}

/// The ids of the items that a change seems to be for.
#[derive(Default)]
pub struct Inferred {
    pub ids: BTreeSet<String>,
    /// Whether the branch names them, so that the commits were not asked.
    pub is_by_branch: bool,
}

/// Which wording an [`ItemReader`] hands over where the range edited it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AssignmentVersion {
    /// The one from before the work.
    Earliest,
    Newest,
    /// The newest, with nothing read beside it: enough to tell whether it has changed.
    HashOnly,
}

/// Reads items out of one range of history.
pub struct ItemReader<'a> {
    pub trees: &'a Trees,
    pub tracker: &'a Tracker,
    pub account: &'a AccountFiles,
    pub version: AssignmentVersion,
}

impl ItemReader<'_> {
    pub fn find(&self, name: &ItemName) -> Lookup<Item> {
        for source in ITEM_SOURCES {
            match source.find(self, name) {
                Lookup::Absent => {}
                Lookup::Found(mut item) => {
                    return self.extend(&mut item).map(|()| Some(item)).into();
                }
                unreadable => return unreadable,
            }
        }
        Lookup::Absent
    }

    fn extend(&self, item: &mut Item) -> Result<()> {
        ITEM_SOURCES.iter().try_for_each(|source| source.extend(self, item))?;
        item.covers.iter_mut().try_for_each(|covered| self.extend(covered))
    }

    /// The item, or an error that says where it was looked for.
    pub fn get(&self, name: &ItemName) -> Result<Item> {
        if let Some(item) = self.find(name).into_result()? {
            return Ok(item);
        }
        if name.is_markdown() {
            return Err(Error::not_found(format!(
                "there is no file {} in this repository; give its path from here or from the root",
                name.text
            )));
        }
        let without = Next::ours("review without an assignment", ["show", "--no-item"]);
        Err(self.tracker.not_found(&name.text).then(without))
    }

    /// An item that claims the branch comes first. After that, the first format that has an answer
    /// gives it, from the branch's name or else from the commits.
    pub fn infer(&self, branch: Option<&str>) -> Result<Inferred> {
        let claims = ITEM_SOURCES.iter().map(|source| (source, branch.map(Clue::ClaimsBranch)));
        let mentions = ITEM_SOURCES.iter().flat_map(|source| {
            [branch.map(Clue::BranchName), Some(Clue::Commits)].map(|clue| (source, clue))
        });
        for (source, clue) in claims.chain(mentions) {
            let Some(clue) = clue else { continue };
            let ids = source.named_in(self, clue)?;
            if !ids.is_empty() {
                let is_by_branch = matches!(clue, Clue::ClaimsBranch(_) | Clue::BranchName(_));
                return Ok(Inferred { ids, is_by_branch });
            }
        }
        Ok(Inferred::default())
    }

    /// The ids that the range's commits name, in every format.
    pub fn named_in_commits(&self) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        for source in ITEM_SOURCES {
            ids.extend(source.named_in(self, Clue::Commits)?);
        }
        Ok(ids)
    }
}
