//! What `verify` found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::RepoPath;

/// One run of one check. Its output is never stored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    pub command: String,
    /// Null if it could not start, timed out or was killed.
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
}

impl CheckResult {
    pub fn outcome(&self) -> Outcome {
        if self.exit_code == Some(0) { Outcome::Passed } else { Outcome::Failed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    NotRun,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["passed", "FAILED", "not run"][*self as usize])
    }
}

/// Where a check stands on this change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CheckState {
    pub command: String,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub duration_ms: Option<u64>,
    /// Whether an accept needs it.
    pub required: bool,
    /// False if the change added or edited it; it then runs only with `--trust-change`.
    pub trusted: bool,
    /// The exit code that the author reports, which satisfies nothing.
    pub claimed_exit_code: Option<i64>,
}

impl CheckState {
    pub fn blocks_accept(&self) -> bool {
        self.required && self.outcome != Outcome::Passed
    }
}

/// The change's tests, run with the rest of the change reverted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Mutation {
    /// Why nothing is known, if that is so.
    pub not_checked: Option<String>,
    /// How many added or edited tests failed, as they should.
    pub caught: usize,
    /// The added or edited tests that still pass.
    pub survivors: Vec<Survivor>,
    /// The files whose tests could not be judged.
    pub unchecked: Vec<Unchecked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Survivor {
    pub test: String,
    pub file: RepoPath,
    pub line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unchecked {
    pub file: RepoPath,
    pub reason: String,
}

impl Survivor {
    /// Whether `name` is this test: `name` or `file:name`, with or without its modules.
    pub fn is_named(&self, name: &str) -> bool {
        let name = name
            .strip_prefix(&format!("{}:", self.file))
            .map_or(name, |name| name.trim_start_matches(':'));
        let ends = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|outer| outer.is_empty() || outer.ends_with("::"))
        };
        ends(&self.test, name) || (!name.contains('/') && ends(name, &self.test))
    }
}
