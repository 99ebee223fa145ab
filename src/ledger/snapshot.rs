//! Trees that are kept under local refs: an item's last reviewed one, and those that a room shows.
//!
//! They are never pushed, since they may hold what the author later removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::write::update;
use crate::change::Change;
use crate::git::{Oid, Overlay, Repo};
use crate::model::record::BriefedAssignment;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;
use crate::support::text;

/// What was briefed, as the message of the commit that keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    pub change_id: String,
    pub base: String,
    #[serde(default)]
    pub branch: Option<String>,
    pub item: String,
    /// The other items of a brief that has several.
    #[serde(default)]
    pub more_items: Vec<String>,
    pub no_item: bool,
    pub protocol: String,
    pub assignment: BTreeMap<String, BriefedAssignment>,
}

impl Pin {
    pub fn items(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.item).chain(&self.more_items)
    }
}

/// A tree that was kept.
pub struct Snapshot {
    pub pin: Pin,
    /// The commit that holds the tree.
    pub commit: Oid,
    /// The head beneath that commit.
    pub head: Oid,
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

    pub fn read(&self, repo: &Repo) -> Result<Option<Snapshot>> {
        let Some(id) = repo.resolve(&self.0)? else { return Ok(None) };
        let commit = repo.commit(id)?;
        let (Ok(pin), [head]) = (serde_json::from_str(&commit.message), &commit.parents[..]) else {
            let delete =
                Next::new("delete it; no verdict is lost", ["git", "update-ref", "-d", &self.0]);
            return Err(Error::new(format!("{} is damaged", self.0)).then(delete));
        };
        Ok(Some(Snapshot { pin, commit: id, head: *head }))
    }

    pub fn remove(&self, repo: &Repo) -> Result<()> {
        repo.delete_ref(&self.0)
    }
}
