//! Work items that are Markdown files in the repository: six formats, as data over one reader.
//!
//! `known.rs` describes each format, and nothing else here names one. An item's id is the path of the
//! file that states its work, as it was before any move to an archive.

mod criteria;
mod document;
mod front_matter;
mod headings;
mod homes;
mod known;
mod layout;
mod naming;
mod places;
mod read;
mod roles;
mod touched;

use std::collections::BTreeSet;

pub use homes::Homes;
pub use known::{BACKLOG, CLASSIC_BMAD, GSD, KIRO, KIRO_BUGFIX, OPENSPEC, SPEC_KIT, SPEC_KIT_BUG};

use super::account_files::AccountFiles;
use super::item_source::{Clue, ItemName, ItemReader, ItemSource, RedactionRule};
use crate::git::{Oid, RepoPath};
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use criteria::CriteriaRule;
use homes::{FolderSetting, Home};
use layout::{Layout, Role};
use naming::Naming;
use places::Archive;

/// Globs are from a [`Home`], and describe files as they lie before they are archived. Those that are
/// "beside" an item are from the folder of its file, and may have the placeholders of [`Naming`].
pub struct Format {
    /// What its items are called in a message.
    items: &'static str,
    /// How all of its paths start. Any other path is dismissed without a glob being tried.
    roots: &'static [&'static str],
    /// A package that has one of these folders at the base is a home. The root always is.
    marks: &'static [&'static str],
    setting: Option<FolderSetting>,
    /// A folder in which each subfolder has the whole layout again, and the folder that each stands for.
    nested: Option<(&'static str, &'static str)>,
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
        let homes = &reader.account.homes;
        let read = || {
            for path in &name.paths {
                if let Some(home) = homes.around(self, path)
                    && let Some(file) = home.stating_file(path)
                    && let Some(item) = home.read(reader, &file)?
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
            let mut named = Vec::new();
            for home in homes.of(self) {
                named.extend(home.called(reader, &name.text)?.into_iter().map(|it| (home, it)));
            }
            naming::only(&name.text, named)?
                .map_or(Ok(None), |(home, file)| home.read(reader, &file))
        };
        read().into()
    }

    fn named_in(&self, reader: &ItemReader, clue: Clue) -> Result<BTreeSet<String>> {
        let homes = &reader.account.homes;
        let mut asked: Vec<Home> = match clue {
            Clue::Files(files) => {
                files.iter().filter_map(|it| homes.around(self, it.path())).collect()
            }
            _ => homes.of(self).cloned().collect(),
        };
        asked.dedup_by(|one, other| one.real == other.real);
        let mut ids = BTreeSet::new();
        for home in asked {
            let files = match clue {
                Clue::ClaimsBranch(_) => Vec::new(),
                Clue::Variables(value_of) => home.selected(reader, value_of)?,
                Clue::BranchName(branch) => home.named_in_branch(reader, branch)?,
                Clue::Commits(commits) => home.named_in_commits(reader, commits)?,
                Clue::Files(files) => home.worked_on(reader, files)?,
            };
            for file in files {
                ids.extend(home.id_of(reader, &file)?);
            }
        }
        Ok(ids)
    }

    fn named_by_each_commit(&self, reader: &ItemReader) -> Result<Vec<(Oid, String)>> {
        let mut named = Vec::new();
        for home in reader.account.homes.of(self) {
            for (file, commits) in home.commits_naming(reader)? {
                if let Some(id) = home.id_of(reader, &file)? {
                    named.extend(commits.into_iter().map(|commit| (commit, id.clone())));
                }
            }
        }
        Ok(named)
    }

    fn named_by_branch(&self, reader: &ItemReader, branch: &str) -> Result<BTreeSet<String>> {
        self.named_in(reader, Clue::BranchName(branch))
    }

    fn kept_here(&self, reader: &ItemReader) -> Option<&'static str> {
        let has_items = |home: &Home| {
            home.glob(reader.trees.newest(), self.stated_in).is_ok_and(|it| !it.is_empty())
        };
        reader.account.homes.of(self).any(has_items).then_some(self.items)
    }

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        let home = account.homes.around(self, path).filter(|_| !account.is_instruction(path))?;
        if home.describes(self.withheld, &home.original(path)) {
            return Some(RedactionRule::Always(Redaction::Everything));
        }
        let layouts: Vec<&Layout> = home.layouts(path).collect();
        layouts.first()?;
        let redact =
            move |_: &RepoPath, content: &[u8]| document::redact(layouts.iter().copied(), content);
        Some(RedactionRule::ByContent(Box::new(redact)))
    }

    fn owner(&self, path: &RepoPath, account: &AccountFiles) -> Option<String> {
        let home = account.homes.around(self, path)?;
        let path = home.original(path);
        let owner = home.item_of(&path).filter(|_| home.describes(self.withheld, &path));
        owner.map(|file| file.to_string())
    }

    fn before_archiving(&self, path: &RepoPath, account: &AccountFiles) -> Option<RepoPath> {
        self.archives.first()?;
        Some(account.homes.around(self, path)?.original(path)).filter(|former| former != path)
    }
}

/// A Markdown file with only its ticks withheld.
pub fn unticked(content: &[u8]) -> Redaction {
    document::redact([&Layout::all(Role::Reviewed)].into_iter(), content)
}
