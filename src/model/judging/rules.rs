//! What a protocol supplies to the engine, and what the engine shows it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::{Identity, RepoPath};
use crate::model::check_results::{CheckState, Survivor};
use crate::model::history::History;
use crate::model::raised::{Closing, Duty, Level, Raised};
use crate::model::review::{Anchor, Answer, LineRange, Review, ReviewFinding};
use crate::model::rounds::Tracked;
use crate::model::verdict::{Decision, Route};
use crate::support::text;

/// The tree under review.
pub trait ReviewedTree {
    /// How many lines a file has; for a deleted file, at the base.
    fn line_count(&self, path: &RepoPath) -> Option<usize>;
    fn is_changed(&self, path: &RepoPath) -> bool;
    fn is_in_hunk(&self, path: &RepoPath, lines: LineRange) -> bool;
    /// Whether the change adds any of these lines.
    fn is_added(&self, path: &RepoPath, lines: LineRange) -> bool;
    fn anchor(&self, path: &RepoPath, line: usize) -> Option<Anchor>;
    /// Those of `words` that no file outside `folder` holds.
    fn lacks(&self, words: Vec<String>, folder: &RepoPath) -> Vec<String>;
    /// Whether any file's path ends with `tail`.
    fn has_path_ending(&self, tail: &str) -> bool;
    /// The files that match, those that were left out of the change included.
    fn paths_matching(&self, glob: &str) -> Vec<RepoPath>;
}

/// Everything that a review is judged against.
pub struct Case<'a> {
    pub tree: &'a dyn ReviewedTree,
    pub change_id: &'a str,
    /// Lines added and removed.
    pub change_size: usize,
    pub criteria: usize,
    pub round: usize,
    pub history: &'a History,
    /// The findings of earlier verdicts, at their present lines.
    pub tracked: &'a [Tracked],
    pub checks: &'a [CheckState],
    pub survivors: &'a [Survivor],
    /// The changed files that the item's own scope does not permit.
    pub outside_scope: &'a [RepoPath],
    /// How often the plan has been reworked before this verdict.
    pub loopbacks: u32,
    pub reviewer: &'a Identity,
    /// With one, the reply is prose, whatever it looks like.
    pub decision: Option<Decision>,
    /// `--resolved`.
    pub resolved: &'a [String],
    /// Whether `run` or `--by-agent` says that the reviewer is an agent. The reply's form may say so too.
    pub by_agent: bool,
    pub rights: &'a dyn Rights,
    /// The findings that were given beside a reply in prose.
    pub findings: &'a [ReviewFinding],
    /// The objections from the parts of a split review that the reply neither raises nor dismisses.
    pub adopted: &'a [ReviewFinding],
    /// The answers to open findings that were given beside the reply.
    pub answers: &'a [Answer],
    /// The reason given with `--override`.
    pub overridden: Option<&'a str>,
}

/// What the gate lets this reviewer do to an open finding.
pub trait Rights {
    /// Why they may not close it in any way.
    fn refusal(&self, finding: &Tracked, by_agent: bool) -> Option<String>;
    /// Why they may not close it in this way while the code is unchanged, if it is.
    fn needs_other_code(
        &self,
        finding: &Tracked,
        closing: Closing,
        by_agent: bool,
    ) -> Option<String>;
    /// Whether they may close an agent's findings, as the rows of another tool's rounds are.
    fn is_independent_enough(&self) -> bool;
    /// Whether this person raised it.
    fn is_own(&self, finding: &Tracked) -> bool;
    /// Whether the change takes in the work that it was raised on.
    fn takes_in(&self, finding: &Tracked) -> bool;
}

/// A broken rule, and how to fix it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Refusal {
    pub rule: &'static str,
    pub message: String,
}

impl Refusal {
    /// Whether a better reply could satisfy the rule.
    pub fn is_mendable(&self) -> bool {
        !["checks", "cap", "empty-change", "change"].contains(&self.rule)
    }
}

/// Everything that is wrong with a review, gathered so that one retry is enough.
#[derive(Default)]
pub struct Objections {
    pub refusals: Vec<Refusal>,
    pub warnings: Vec<String>,
}

impl Objections {
    pub fn refuse(&mut self, rule: &'static str, message: impl Into<String>) {
        self.refusals.push(Refusal { rule, message: message.into() });
    }

    pub fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    /// Refuses `word` unless it is one of `allowed`.
    pub fn one_of(&mut self, rule: &'static str, what: &str, word: &str, allowed: &[&str]) {
        if !allowed.contains(&word) {
            let found = if word.is_empty() {
                "missing".to_owned()
            } else {
                format!("`{}`", text::clipped(word, 40))
            };
            self.refuse(rule, format!("{what} is {found}; write one of {}", allowed.join(", ")));
        }
    }
}

/// What a finding has to say about its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Citing {
    Required,
    /// A place that is given must exist.
    Optional,
    /// It obliges nothing, so a wrong place only warns.
    Free,
}

/// A verdict that has been checked, and whose route a cap or a second review may still change.
pub struct Proposed<'a> {
    pub route: Route,
    /// The reviewer's own text.
    pub text: &'a str,
    /// `None` for a verdict in prose.
    pub review: Option<&'a Review>,
    /// The findings that it raises or carries.
    pub findings: &'a [Raised],
}

pub trait Rules {
    /// Reads a reply in the protocol's own format, if it is in that format. Such a format has no
    /// criteria rows.
    fn read(&self, _reply: &str, _case: &Case, _objections: &mut Objections) -> Option<Review> {
        None
    }

    /// The protocol's severities, each with the common level that it stands for.
    fn severities(&self) -> &'static [(&'static str, Level)];

    /// The words that a refusal offers in place of an unknown severity.
    fn severities_to_offer(&self, _review: &Review) -> Vec<&'static str> {
        self.severities().iter().map(|(word, _)| *word).collect()
    }

    fn citing(&self, review: &Review, finding: &ReviewFinding) -> Citing;

    /// Checks the protocol's own rules, and puts the review in the form that is recorded.
    fn check(&self, review: &mut Review, case: &Case, objections: &mut Objections);

    /// `is_new` holds from round 2, at a place where the loop has never carried a fix.
    fn duty(&self, finding: &ReviewFinding, is_new: bool) -> Duty;

    /// Whether a finding at a line that the change itself adds may be put off as an older fault.
    fn puts_off_added_lines(&self) -> bool {
        true
    }

    /// Whether two findings at one place are the same finding.
    fn is_same(&self, _earlier: &ReviewFinding, _later: &ReviewFinding) -> bool {
        true
    }

    /// The route that the review itself asks for.
    fn stated(&self, review: &Review) -> Route;

    /// The route, given the findings that this verdict raises or carries.
    fn route(
        &self,
        review: &Review,
        _findings: &[Raised],
        _case: &Case,
        _objections: &mut Objections,
    ) -> Route {
        self.stated(review)
    }

    /// Applies caps and second reviews.
    fn settle(&self, verdict: &Proposed, case: &Case, objections: &mut Objections) -> Route;

    /// Whether this route has the work done again from its plan.
    fn is_loopback(&self, route: Route) -> bool {
        route == Route::Rework
    }

    /// The protocol's own word for a route, if it has one. `review` is `None` for a verdict in prose.
    fn word(&self, route: Route, review: Option<&Review>) -> Option<&'static str>;

    /// A finding that was given only with a level, as this protocol would have it written.
    fn in_own_words(&self, finding: ReviewFinding, level: Level) -> ReviewFinding {
        ReviewFinding { severity: self.severity_for(level), ..finding }
    }

    fn severity_for(&self, level: Level) -> String {
        let own = self.severities().iter().find(|(_, known)| *known == level);
        own.map_or("", |(word, _)| word).to_owned()
    }

    fn level(&self, finding: &ReviewFinding) -> Option<Level> {
        let known = self
            .severities()
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(finding.severity.trim()));
        known.map(|(_, level)| *level)
    }
}
