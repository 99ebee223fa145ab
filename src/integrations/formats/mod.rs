//! Work items that are Markdown files in the repository: six formats, as data over one reader.
//!
//! `known.rs` describes each format, and nothing else here names one. An item's id is the path of the
//! file that states its work, as it was before any move to an archive.

mod criteria;
mod document;
mod front_matter;
mod headings;
mod known;
mod layout;
mod naming;
mod places;
mod read;
mod roles;
mod touched;

use std::collections::BTreeSet;

pub use known::{BACKLOG, CLASSIC_BMAD, GSD, KIRO, OPENSPEC, SPEC_KIT};

use super::account_files::AccountFiles;
use super::item_source::{Clue, ItemName, ItemReader, ItemSource, RedactionRule};
use crate::git::{Oid, RepoPath};
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use criteria::CriteriaRule;
use layout::Layout;
use naming::Naming;
use places::Archive;

/// Globs are from the root, and describe files as they lie before they are archived. Those that are
/// "beside" an item are from the folder of its file, and may have the placeholders of [`Naming`].
pub struct Format {
    /// What its items are called in a message.
    items: &'static str,
    /// How all of its paths start. Any other path is dismissed without a glob being tried.
    roots: &'static [&'static str],
    /// The file that states an item's work.
    stated_in: &'static [&'static str],
    /// Whether that file's folder is the item, and gives it its name.
    is_folder: bool,
    layout: Layout,
    archives: &'static [Archive],
    naming: Naming,
    /// The first rule that finds any gives the criteria.
    criteria: &'static [CriteriaRule],
    /// Further files of the assignment, beside the item.
    assignment: &'static [&'static str],
    /// The files of the plan, beside the item, the most useful first.
    plan: &'static [&'static str],
    /// Files of the plan that several items share. They are pointed to, and never quoted.
    shared_plan: &'static [&'static str],
    /// The files that are account or bookkeeping from end to end.
    withheld: &'static [&'static str],
    /// Those of them that are one item's account, beside it.
    account: &'static [&'static str],
    /// Its other Markdown files, by the first glob that matches. They are reviewed, less what their
    /// layout calls bookkeeping.
    prose: &'static [(&'static str, Layout)],
}

impl ItemSource for Format {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        let read = || {
            for path in &name.paths {
                if let Some(file) = self.stating_file(path)
                    && let Some(item) = self.read(reader, &file)?
                {
                    return Ok(Some(item));
                }
                // The first path that has a file is the one that is meant.
                if name.is_markdown() && reader.trees.newest().exists(path)? {
                    return Ok(None);
                }
            }
            if name.is_markdown() || name.text.contains('/') {
                return Ok(None);
            }
            self.called(reader, &name.text)?.map_or(Ok(None), |file| self.read(reader, &file))
        };
        read().into()
    }

    fn named_in(&self, reader: &ItemReader, clue: Clue) -> Result<BTreeSet<String>> {
        let files = match clue {
            Clue::ClaimsBranch(_) => Vec::new(),
            Clue::Variables(value_of) => self.selected(reader, value_of)?,
            Clue::BranchName(branch) => self.named_in_branch(reader, branch)?,
            Clue::Commits(commits) => self.named_in_commits(reader, commits)?,
            Clue::Files(files) => self.worked_on(reader, files)?,
        };
        files.iter().filter_map(|file| self.id_of(reader, file).transpose()).collect()
    }

    fn named_by_each_commit(&self, reader: &ItemReader) -> Result<Vec<(Oid, String)>> {
        let mut named = Vec::new();
        for (file, commits) in self.commits_naming(reader)? {
            if let Some(id) = self.id_of(reader, &file)? {
                named.extend(commits.into_iter().map(|commit| (commit, id.clone())));
            }
        }
        Ok(named)
    }

    fn named_by_branch(&self, reader: &ItemReader, branch: &str) -> Result<BTreeSet<String>> {
        self.named_in(reader, Clue::BranchName(branch))
    }

    fn kept_here(&self, reader: &ItemReader) -> Option<&'static str> {
        let files = reader.trees.newest().glob(self.stated_in);
        files.is_ok_and(|files| !files.is_empty()).then_some(self.items)
    }

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        if !self.may_have(path) || account.is_instruction(path) {
            return None;
        }
        if self.original(path).matches_any(self.withheld) {
            return Some(RedactionRule::Always(Redaction::Everything));
        }
        self.layouts(path).next().map(|_| RedactionRule::ByContent(redact))
    }

    fn owner(&self, path: &RepoPath) -> Option<String> {
        let path = self.original(path);
        let owner = self.item_of(&path).filter(|_| path.matches_any(self.withheld));
        owner.map(|file| file.to_string())
    }

    fn before_archiving(&self, path: &RepoPath) -> Option<RepoPath> {
        self.archives.iter().find_map(|archive| archive.original(path))
    }
}

fn redact(path: &RepoPath, content: &[u8]) -> Redaction {
    let formats = known::ALL.iter().filter(|format| format.may_have(path));
    document::redact(formats.flat_map(|format| format.layouts(path)), content)
}
