//! The items of the formats in `formats/`, read from one range of history.

mod namesakes;
mod naming;
mod read;
mod touched;
use std::collections::BTreeSet;

use super::account_files::{AccountFiles, RedactionRule};
use super::formats::document;
use super::formats::format::Format;
use super::formats::home::Home;
use super::formats::layout::Layout;
use super::item_source::{Clue, ItemName, ItemReader, ItemSource};
use crate::change::File;
use crate::git::{Oid, RepoPath};
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::support::error::Result;
use crate::support::lookup::Lookup;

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

    fn not_meant(
        &self,
        reader: &ItemReader,
        ids: &BTreeSet<String>,
        changed: &[File],
    ) -> Result<Vec<String>> {
        self.farther_namesakes(reader, ids, changed)
    }

    fn why_none(&self, reader: &ItemReader, branch: &str) -> Result<Option<String>> {
        let mut homes = reader.account.homes.of(self);
        let named =
            homes.find_map(|home| home.lookalike(reader, branch).transpose()).transpose()?;
        Ok(named.map(|id| {
            format!("the range names `{id}`, which is not among the {}; name an item, or give --no-item", self.items)
        }))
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
