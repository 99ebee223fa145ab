//! Whether everything in a range of commits was reviewed.

mod assess;
mod matching;
mod standing;

use schemars::JsonSchema;
use serde::Serialize;

use super::project::Project;
use super::selection::RangeSelection;
use crate::change::Change;
use crate::git::RepoPath;
use crate::ledger::Ledger;
use crate::support::error::{Exit, Result};
use crate::support::next::Next;
use assess::Assessment;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Rejected,
    Pending,
    Stale,
    Unreviewed,
    Passed,
    Empty,
}

impl State {
    pub fn is_clear(self) -> bool {
        self >= State::Passed
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub state: State,
    pub base: String,
    pub base_ref: String,
    pub head: String,
    pub commits: usize,
    /// How many files changed, account aside.
    pub files: usize,
    pub items: Vec<ItemStatus>,
    pub uncovered: Vec<Uncovered>,
    /// With `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Vec<Explained>>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

#[derive(Serialize, JsonSchema)]
pub struct ItemStatus {
    pub item: String,
    pub title: String,
    pub state: State,
    pub reason: String,
    /// The changed files that its commits touch, or that its verdict covers.
    pub files: Vec<RepoPath>,
    pub open_findings: usize,
    /// The reason that its latest verdict gave with `--override`.
    #[serde(rename = "override")]
    pub overridden: Option<String>,
    /// Whether it was reviewed with `--no-item`.
    #[serde(skip)]
    pub is_branch: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Uncovered {
    pub path: RepoPath,
    /// The commits that touch it.
    pub commits: Vec<String>,
}

/// Which verdicts cover one file, or why none does.
#[derive(Serialize, JsonSchema)]
pub struct Explained {
    pub path: RepoPath,
    pub covered: bool,
    /// The ids of the records that cover it, from the base to head.
    pub records: Vec<String>,
    pub reason: String,
}

impl Status {
    pub fn exit(&self, required: bool) -> Exit {
        match self.state.is_clear() {
            true => Exit::Done,
            false if required => Exit::Refused,
            false => Exit::Findings,
        }
    }

    /// `selection` gives the flags that make a printed command see the same range.
    pub fn of(
        project: &Project,
        change: &Change,
        ledger: &Ledger,
        selection: &dyn Fn() -> RangeSelection,
    ) -> Result<Status> {
        project.policy.require_readable_or_repaired(change)?;
        let mut status = Status {
            state: State::Empty,
            base: change.base.to_string(),
            base_ref: project.range()?.base_ref.clone(),
            head: change.head.to_string(),
            commits: project.trees.commits.len(),
            files: change.reviewable_files().count(),
            items: Vec::new(),
            uncovered: Vec::new(),
            explanation: Some(Vec::new()),
            warnings: project.policy.warnings.clone(),
            next: Vec::new(),
        };
        status.warnings.extend(ledger.damaged()?.into_iter().map(|line| line.problem));
        // A rejected change that has been reverted can take no verdict, and carries nothing.
        if !change.is_empty() {
            Assessment::new(project, ledger, change)?.report(&mut status, selection)?;
        }
        Ok(status)
    }
}
