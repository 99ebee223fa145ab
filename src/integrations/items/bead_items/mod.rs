//! Beads as work items.

mod read;
use std::collections::BTreeSet;

pub use read::{add_uncommitted_account, from_fields};

use super::account_files::{AccountFiles, RedactionRule};
use super::beads;
use super::item_source::{Clue, ItemName, ItemReader, ItemSource};
use crate::git::RepoPath;
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::model::mentions;
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use crate::support::text;

/// The git config that names a program to ask for an item that no export has.
pub const COMMAND_KEY: &str = "reviewBrief.itemCommand";

pub struct Beads;

impl ItemSource for Beads {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        // A path is no bead's id, and reading the export to be sure would be slow.
        if name.is_markdown() || name.text.contains('/') {
            return Lookup::Absent;
        }
        let id = reader.tracker.resolve(&name.text);
        id.and_then(|id| id.map(|id| read::read_bead(reader, &id)).transpose()).into()
    }

    /// A bead may be missing from the nearest export, so the search goes on until one has a match.
    fn named_in(&self, reader: &ItemReader, clue: Clue) -> Result<BTreeSet<String>> {
        for place in reader.tracker.places() {
            let exports = || reader.tracker.exports(place?);
            let ids: BTreeSet<String> = match clue {
                Clue::BranchName(branch) => {
                    let exports = exports()?;
                    mentions::in_branch(branch, |id| exports.iter().any(|export| export.has(id)))
                }
                Clue::Commits(commits) => {
                    let exports = exports()?;
                    commits
                        .iter()
                        .flat_map(|commit| beads::in_message(exports, &commit.message))
                        .collect()
                }
                Clue::ClaimsBranch(_) | Clue::Variables(_) | Clue::Files(_) => break,
            };
            if !ids.is_empty() {
                return Ok(ids);
            }
        }
        Ok(BTreeSet::new())
    }

    fn why_none(&self, reader: &ItemReader, branch: &str) -> Result<Option<String>> {
        let (tracker, commits) = (reader.tracker, &reader.trees.commits);
        if !tracker.is_present()? {
            return Ok(None);
        }
        let messages = commits.iter().map(|commit| mentions::naming_part(&commit.message));
        let lacking = beads::unexported_ids(tracker, messages.chain([branch.to_owned()]))?;
        let exports = tracker.every_export()?;
        let words = commits.iter().flat_map(|commit| mentions::words(&commit.message));
        let in_passing: BTreeSet<&str> =
            words.filter(|word| exports.iter().any(|export| export.has(word))).collect();
        let export = tracker.export_command(lacking.first().map_or("", String::as_str)).in_words();
        let repo = reader.trees.repo.as_ref();
        let has_command = repo.is_some_and(|repo| repo.config.get(COMMAND_KEY).is_some());
        Ok(Some(if !lacking.is_empty() {
            format!(
                "the range names {}, which the export lacks; {export}",
                text::some_of(lacking, 10)
            )
        } else if !in_passing.is_empty() {
            format!(
                "a commit mentions {} only in passing; name the bead to review, or give --no-item",
                text::some_of(in_passing, 10)
            )
        } else if exports.is_empty() && !has_command {
            format!("the tracker has no export; {export}, set {COMMAND_KEY}, or give --no-item")
        } else {
            "neither the branch nor its commits name a bead; name one, or give --no-item".to_owned()
        }))
    }

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        if beads::is_data(path) || account.export.as_ref() == Some(path) {
            return Some(RedactionRule::Always(Redaction::Tracker));
        }
        account.tracker.may_be_export(path).then_some(RedactionRule::IfExport)
    }
}
