//! What a work-item format has to tell us, and the reader that asks every format in turn.

use std::collections::BTreeSet;

use super::account_files::{AccountFiles, RedactionRule};
use super::beads::{self, Tracker};
use crate::change::{File, Trees};
use crate::git::{Commit, Oid, RepoPath};
use crate::integrations::ITEM_SOURCES;
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::next::Next;
use crate::support::text;

/// A range that works on the files of more items than this is a clean-up, and is about none of them.
const MOST_BY_FILES: usize = 5;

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

    /// The items in files that each of the range's commits names. A tracker is not asked this.
    fn named_by_each_commit(&self, _reader: &ItemReader) -> Result<Vec<(Oid, String)>> {
        Ok(Vec::new())
    }

    /// The items in files that a branch's name has. A tracker is not asked this.
    fn named_by_branch(&self, _reader: &ItemReader, _branch: &str) -> Result<BTreeSet<String>> {
        Ok(BTreeSet::new())
    }

    /// Those of the named `ids` that only share their name with the item that the change is for.
    fn not_meant(
        &self,
        _reader: &ItemReader,
        _ids: &BTreeSet<String>,
        _changed: &[File],
    ) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Why the range has none of this format's items, and what to do, if it looks as if it should.
    fn why_none(&self, _reader: &ItemReader, _branch: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// What this format's items are called, if the project has any. It only words an error.
    fn kept_here(&self, _reader: &ItemReader) -> Option<&'static str> {
        None
    }

    /// What this format withholds at `path`; `None` if it keeps no account there.
    fn redaction(&self, _path: &RepoPath, _account: &AccountFiles) -> Option<RedactionRule> {
        None
    }

    /// The id of the item whose account lies at `path`, where the path tells.
    fn owner(&self, _path: &RepoPath, _account: &AccountFiles) -> Option<String> {
        None
    }

    /// Where a file in this format's archive lay before it was moved there. That move keeps a pass.
    fn before_archiving(&self, _path: &RepoPath, _account: &AccountFiles) -> Option<RepoPath> {
        None
    }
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
    /// A variable selects the item. The function gives a variable's value.
    Variables(&'a dyn Fn(&str) -> Option<String>),
    /// The branch's name has the item's.
    BranchName(&'a str),
    /// The messages of these commits.
    Commits(&'a [Commit]),
    /// The files of the change, uncommitted ones included.
    Files(&'a [File]),
}

/// The ids of the items that a change seems to be for.
#[derive(Default)]
pub struct Inferred {
    pub ids: BTreeSet<String>,
    /// Whether the branch names them, so that the commits were not asked.
    pub is_by_branch: bool,
    /// The items whose files the change works on, where they are too many to take.
    pub too_many: BTreeSet<String>,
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
        self.find(name).into_result()?.ok_or_else(|| self.not_found(name))
    }

    pub fn not_found(&self, name: &ItemName) -> Error {
        if name.is_markdown() {
            return Error::not_found(format!(
                "there is no file {} in this repository; give its path from here or from the root",
                name.text
            ));
        }
        let without = Next::ours("review without an assignment", ["show", "--no-item"]);
        // A project without a tracker has no use for advice about its export, nor has another id.
        let has_tracker = !matches!(self.tracker.is_present(), Ok(false));
        if has_tracker && beads::may_be_an_id(self.tracker, &name.text) {
            return self.tracker.not_found(&name.text).then(without);
        }
        let in_files = ITEM_SOURCES.iter().filter_map(|source| source.kept_here(self));
        let kinds = text::joined(has_tracker.then_some("beads").into_iter().chain(in_files));
        let mut message = match kinds.is_empty() {
            false => format!("{} is not among the {kinds}; give an item's id or path", name.text),
            true => format!(
                "{} names nothing: no work items were found here; give the path of a Markdown file",
                name.text
            ),
        };
        for unreadable in self.account.homes.unreadable() {
            message += &format!("; {unreadable}");
        }
        Error::not_found(message).then(without)
    }

    /// The first answer of [`ItemSource::why_none`].
    pub fn why_none(&self, branch: &str) -> Result<Option<String>> {
        ITEM_SOURCES.iter().find_map(|source| source.why_none(self, branch).transpose()).transpose()
    }

    /// An item that claims the branch comes first. After that, the first format that has an answer
    /// gives it, from a variable, the branch's name or the commits. The changed files come last.
    pub fn infer(
        &self,
        branch: Option<&str>,
        variables: &dyn Fn(&str) -> Option<String>,
        files: &[File],
    ) -> Result<Inferred> {
        let claims = ITEM_SOURCES.iter().map(|source| (source, branch.map(Clue::ClaimsBranch)));
        let mentions = ITEM_SOURCES.iter().flat_map(|source| {
            [
                Some(Clue::Variables(variables)),
                branch.map(Clue::BranchName),
                Some(Clue::Commits(&self.trees.commits)),
            ]
            .map(|clue| (source, clue))
        });
        for (source, clue) in claims.chain(mentions) {
            let Some(clue) = clue else { continue };
            let ids = self.meant(source.named_in(self, clue)?, files)?;
            if !ids.is_empty() {
                let is_by_branch = matches!(clue, Clue::ClaimsBranch(_) | Clue::BranchName(_));
                return Ok(Inferred { ids, is_by_branch, ..Inferred::default() });
            }
        }
        let ids = self.named_in(Clue::Files(files))?;
        Ok(match ids.len() {
            ..=MOST_BY_FILES => Inferred { ids, ..Inferred::default() },
            _ => Inferred { too_many: ids, ..Inferred::default() },
        })
    }

    /// The named `ids`, less those that only share a name with an item nearer to the `changed` files.
    pub fn meant(&self, mut ids: BTreeSet<String>, changed: &[File]) -> Result<BTreeSet<String>> {
        for source in ITEM_SOURCES {
            if ids.len() > 1 {
                source.not_meant(self, &ids, changed)?.iter().for_each(|id| _ = ids.remove(id));
            }
        }
        Ok(ids)
    }

    /// Each commit that names an item in a file, with that item's id.
    pub fn named_by_each_commit(&self, changed: &[File]) -> Result<Vec<(Oid, String)>> {
        let by_source = ITEM_SOURCES.iter().map(|source| source.named_by_each_commit(self));
        let mut named = by_source.collect::<Result<Vec<_>>>()?.concat();
        let meant = self.meant(named.iter().map(|(_, id)| id.clone()).collect(), changed)?;
        named.retain(|(_, id)| meant.contains(id));
        Ok(named)
    }

    /// The items in files that a branch's name has, in the first format that has any.
    pub fn named_by_branch(&self, branch: &str, changed: &[File]) -> Result<BTreeSet<String>> {
        for source in ITEM_SOURCES {
            let ids = source.named_by_branch(self, branch)?;
            if !ids.is_empty() {
                return self.meant(ids, changed);
            }
        }
        Ok(BTreeSet::new())
    }

    /// The ids that the clue points to, in every format.
    pub fn named_in(&self, clue: Clue) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        for source in ITEM_SOURCES {
            ids.extend(source.named_in(self, clue)?);
        }
        Ok(ids)
    }
}
