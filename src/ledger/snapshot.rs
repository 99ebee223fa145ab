//! Trees that are kept under local refs: an item's last reviewed one, and those that a room shows.
//!
//! They are never pushed, since they may hold what the author later removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::write::update;
use crate::change::Change;
use crate::git::{Oid, Overlay, Repo};
use crate::model::record::WordingHashes;
use crate::settings::Protocol;
use crate::support::error::{Context, Result};
use crate::support::text;

/// What was briefed, as the message of the commit that keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    pub change_id: String,
    pub base: String,
    pub item: String,
    pub no_item: bool,
    pub protocol: Protocol,
    pub assignment: BTreeMap<String, WordingHashes>,
}

/// A ref that keeps a tree.
pub struct SnapshotRef(String);

impl SnapshotRef {
    pub fn last_reviewed(item: &str) -> SnapshotRef {
        SnapshotRef(format!("refs/review-brief/reviewed/{}", text::short_digest(item, 16)))
    }

    pub fn pinned(change_id: &str) -> SnapshotRef {
        let name: String =
            change_id.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').collect();
        SnapshotRef(format!("refs/review-brief/pinned/{name}"))
    }

    /// Keeps `overlay` on top of the change's head.
    pub fn write(&self, change: &Change, overlay: &Overlay, pin: &Pin) -> Result<()> {
        let commit = change.repo.store(
            change.head,
            overlay,
            &serde_json::to_string(pin).context("cannot write a pin")?,
        )?;
        self.point_at(&change.repo, commit)
    }

    /// Reviewers of one change write the same commit, so whoever wins a race serves them all.
    pub fn point_at(&self, repo: &Repo, commit: Oid) -> Result<()> {
        update(repo, &self.0, |_| Ok(Some(commit))).map(drop)
    }

    /// The pin, the commit that holds its tree, and the head beneath that.
    pub fn read(&self, repo: &Repo) -> Option<(Pin, Oid, Oid)> {
        let commit = repo.commit(repo.resolve(&self.0)?).ok()?;
        Some((serde_json::from_str(&commit.message).ok()?, commit.id, *commit.parents.first()?))
    }

    pub fn remove(&self, repo: &Repo) -> Result<()> {
        repo.delete_ref(&self.0)
    }
}
