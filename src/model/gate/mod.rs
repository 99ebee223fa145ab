//! Whether a range may pass. It is decided here, from [`Facts`] alone.
//!
//! A range passes when qualified passes cover every changed file ([`coverage`], [`passes`]) and no
//! objection stands ([`objections`]).

pub mod coverage;
mod decision;
mod objections;
mod passes;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

pub use decision::{Decision, FileDecision, ItemDecision, decide};
pub use objections::overrules;

use super::history::History;
use super::item::Item;
use super::record::Record;
use crate::git::RepoPath;
use crate::support::lookup::Lookup;
use coverage::{Edges, Ends};

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Rejected,
    Pending,
    Stale,
    Unreviewed,
    Bypassed,
    Exempt,
    Passed,
    Empty,
}

impl State {
    /// Whether a gate lets it through.
    pub fn is_clear(self) -> bool {
        self >= State::Bypassed
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What the project asks of a pass.
#[derive(Clone, Default)]
pub struct Requirements {
    pub independent: bool,
    pub reviewers: usize,
    /// `None` if any will do.
    pub protocol: Option<String>,
    /// The commands that have to have passed.
    pub checks: Vec<String>,
    pub allows_bypass: bool,
}

/// Everything that the decision rests on.
#[derive(Default)]
pub struct Facts {
    pub requirements: Requirements,
    pub change_id: String,
    /// Of every changed file, and of every file of a placed record.
    pub ends: Ends,
    /// Other ends that would do as well; see [`coverage::cover_with`].
    pub stand_ins: Vec<Ends>,
    /// The records of all the `items`, as one history.
    pub history: History,
    /// The verdicts and bypasses among them, by id.
    pub placements: BTreeMap<String, Placement>,
    pub items: BTreeMap<String, ItemFacts>,
    /// The changed files that a commit touches which names no item.
    pub unattributed: BTreeSet<RepoPath>,
    /// The changed files that need no review, each with the glob that exempts it.
    pub exempt: BTreeMap<RepoPath, String>,
}

/// An item that the range names, or that a record which bears on the range is about.
pub struct ItemFacts {
    /// As head words it. A branch that stands in for an item is absent.
    pub item: Lookup<Item>,
    /// Whether the commits or the branch name it, or one of its damaged lines is about the range.
    pub is_named: bool,
    /// The changed files that its commits touch.
    pub files: BTreeSet<RepoPath>,
}

/// How a record lies in the range.
#[derive(Clone)]
pub struct Placement {
    pub record: Rc<Record>,
    pub edges: Edges,
    pub bearing: Bearing,
    /// The base has all its edits already.
    pub has_landed: bool,
    /// For a verdict that does not pass: what has become of the edits that it objects to.
    pub fate: Fate,
    /// For a pass that covers nothing: why, where there is more to say than that the code differs.
    pub lost_because: Option<String>,
}

/// How sure it is that a record is about this range. Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    None,
    /// It edits the same files from the same versions, as an amend of it would.
    SameStart,
    /// Some of its edits are made in the range.
    Partial,
    /// All of them are, or it was given at one of the range's commits.
    Sure,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Fate {
    /// The range changes none of the lines that it was about.
    Gone,
    /// The range changes those lines, but not as it saw them.
    #[default]
    Changed,
    /// They are all still there. The set has the changed files that are as its reviewer saw them.
    Intact(BTreeSet<RepoPath>),
}

impl Facts {
    fn is_changed(&self, path: &RepoPath) -> bool {
        self.ends.get(path).is_some_and(|(base, head)| base != head)
    }

    pub fn fate_of(&self, record: &Record) -> &Fate {
        self.placements.get(&record.id).map_or(&Fate::Changed, |placement| &placement.fate)
    }
}
