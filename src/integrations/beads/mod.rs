//! beads: a tracker whose export is committed beside the code.

mod actor;
mod bead;
mod commits;
mod edits;
mod export;
mod files;
mod follow_ups;
mod items;
mod locations;
mod tracker;

use std::collections::BTreeSet;

pub use actor::actor;
pub use commits::{in_commit, names_by_title, unexported_ids};
pub use files::TrackerAtBase;
pub use follow_ups::{as_json_lines, as_markdown};
pub use items::{add_uncommitted_account, from_fields};
pub use tracker::{ParsedExports, Tracker};

use super::account_files::AccountFiles;
use super::item_source::{Clue, ItemName, ItemReader, ItemSource, RedactionRule};
use crate::git::RepoPath;
use crate::model::item::Item;
use crate::model::mentions;
use crate::support::error::Result;
use crate::support::lookup::Lookup;

pub struct Beads;

impl ItemSource for Beads {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        // A path is no bead's id, and reading the export to be sure would be slow.
        if name.is_markdown() || name.text.contains('/') {
            return Lookup::Absent;
        }
        let id = reader.tracker.resolve(&name.text);
        id.and_then(|id| id.map(|id| items::read_bead(reader, &id)).transpose()).into()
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
                        .flat_map(|commit| commits::in_message(exports, &commit.message))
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

    fn redaction(&self, path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
        files::redaction(path, account)
    }
}
