//! The unchanged files that a reviewer should open.
//!
//! A file is listed for one of three reasons: it shares one of the project's own [`Names`] with
//! the edits, it is the test of a changed file, or it mostly changes together with one.
//! `docs/related.md` has the figures, and `benches/related` measures them.

mod choice;
mod co_change;
mod names;
mod syntax;
mod tested;

use schemars::JsonSchema;
use serde::Serialize;

pub use choice::{Candidate, choose};
pub use names::{Names, Searcher, is_source};

use crate::git::RepoPath;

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
