//! The unchanged files that a reviewer should open.
//!
//! Three signals point to a file: it shares rare [`Terms`] with the change, it changed together
//! with the changed files in the past, or it is named like one of them. [`rank`] weighs them.
//! `docs/related.md` has the figures; `benches/related` measures them again after a weight changes.

mod co_change;
mod file_names;
mod ranking;
mod reason;
mod syntax;
mod terms;

use schemars::JsonSchema;
use serde::Serialize;

pub use file_names::is_media;
pub use ranking::{Candidate, rank};
pub use terms::{Searcher, Terms};

use crate::git::RepoPath;

/// The longest list.
pub const MOST_FILES: usize = 10;

/// How many commits, from the base back, tell which files change together.
pub const COMMITS: usize = 1000;

/// Its keys are part of the brief's JSON.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Related {
    /// Unchanged files to open, best first. Null where none were looked for, as without `--patch`.
    pub related: Option<Vec<RelatedFile>>,
    /// What the search for them could not look at.
    pub related_gaps: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RelatedFile {
    pub path: RepoPath,
    /// Where to look. Null where the reason is about the whole file.
    pub line: Option<usize>,
    pub why: String,
}
