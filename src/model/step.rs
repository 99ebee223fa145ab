//! One file's part in a verdict, as the ledger stores it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::{Entry, Mode, Oid, RepoPath};

/// A version of a file; `None` where there is no such file.
pub type Version = Option<Entry>;

/// A step from one version of a file to another.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub path: RepoPath,
    old_mode: Option<String>,
    old_blob: Option<String>,
    new_mode: Option<String>,
    new_blob: Option<String>,
    pub fingerprint: String,
    /// The new size less the old, in bytes: a cheap test before fingerprints are compared.
    pub growth: i64,
    /// A hash of what each edit removes and adds, without the lines around it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub edits: BTreeSet<String>,
}

impl Step {
    pub fn new(path: RepoPath, old: Version, new: Version, fingerprint: &str, growth: i64) -> Step {
        let mode = |version: Version| version.map(|entry| entry.mode.octal().to_owned());
        let blob = |version: Version| version.map(|entry| entry.id.to_string());
        Step {
            path,
            old_mode: mode(old),
            old_blob: blob(old),
            new_mode: mode(new),
            new_blob: blob(new),
            fingerprint: fingerprint.to_owned(),
            growth,
            edits: BTreeSet::new(),
        }
    }

    pub fn with_edits(self, edits: BTreeSet<String>) -> Step {
        Step { edits, ..self }
    }

    /// Whether the two do the same to a file, though its name or the lines around their edits may differ.
    pub fn is_same_as(&self, other: &Step) -> bool {
        let is_rebased =
            self.from() != other.from() && !self.edits.is_empty() && self.edits == other.edits;
        let is_renamed =
            self.from().is_some() && (self.from(), self.to()) == (other.from(), other.to());
        is_renamed
            || (self.path == other.path && (self.fingerprint == other.fingerprint || is_rebased))
    }

    pub fn from(&self) -> Version {
        version(&self.old_mode, &self.old_blob)
    }

    pub fn to(&self) -> Version {
        version(&self.new_mode, &self.new_blob)
    }
}

fn version(mode: &Option<String>, blob: &Option<String>) -> Version {
    Some(Entry {
        mode: Mode::from_octal(mode.as_ref()?.as_bytes())?,
        id: Oid::from_hex(blob.as_ref()?.as_bytes()).ok()?,
    })
}
