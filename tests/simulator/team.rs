//! One history: a team takes a dozen steps, and the gate is judged after each.
//!
//! Ann writes the branches. Sue and Bob review them in the reviewers' clone, an agent reviews in
//! Ann's, and Tom commits straight to the trunk. What the team does next depends on the gate's last
//! answer, as it would in life.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::Value;

use crate::Tally;
use crate::github::Pull;
use crate::oracle::{Answer, Check, Demand, Oracle};
use crate::range::Range;
use crate::repos::{AUTHOR, REVIEWERS, Repos};

/// Why a history ends before its last step.
pub enum Stop {
    /// The kind of fault, and what went wrong.
    Fault(String, String),
    /// Git has made something that the oracle cannot describe.
    Ambiguous(&'static str),
}

pub type Step = Result<(), Stop>;
type Action = fn(&mut Team) -> Step;

/// Each action, with its weights when the branch awaits a review, is rejected, and may land.
const ACTIONS: [(&str, Action, [usize; 3]); 20] = [
    ("commit", Team::commit, [3, 10, 8]),
    ("amend", Team::amend, [1, 8, 2]),
    ("add or drop an id", Team::reword, [1, 5, 2]),
    ("squash", Team::squash, [1, 4, 3]),
    ("rebase", Team::rebase, [2, 6, 7]),
    ("merge the trunk", Team::merge_trunk, [1, 2, 4]),
    ("cherry-pick to a new branch", Team::cherry_pick, [1, 6, 4]),
    ("backport a commit to the trunk", Team::backport, [0, 1, 3]),
    ("revert a commit", Team::revert_commit, [1, 3, 2]),
    ("drop a file or a hunk", Team::drop_part, [0, 3, 7]),
    ("rename a file", Team::rename_file, [1, 3, 1]),
    ("rename the branch", Team::rename_branch, [1, 7, 1]),
    ("stack a branch", Team::stack, [1, 2, 4]),
    ("turn to other work", Team::turn_to_other_work, [1, 3, 1]),
    ("land", Team::land, [0, 0, 20]),
    ("pass", Team::pass, [26, 18, 0]),
    ("pass file by file", Team::pass_file_by_file, [9, 4, 0]),
    ("reject", Team::reject, [11, 3, 3]),
    ("waive", Team::waive, [0, 4, 0]),
    ("reply", Team::reply, [0, 4, 0]),
];

/// More of the same, where the project counts approvals.
const ON_GITHUB: [(&str, Action, [usize; 3]); 3] = [
    ("approve", Team::approve, [50, 25, 3]),
    ("request changes", Team::request_changes, [10, 3, 5]),
    ("dismiss a review", Team::dismiss, [2, 10, 6]),
];

pub struct Team {
    pub rng: Rng,
    pub repos: Repos,
    pub oracle: Oracle,
    pub tally: Tally,
    /// Ann's branches that have not landed. The last is checked out.
    pub branches: Vec<String>,
    /// That branch at the last check, and what the gate said of it.
    pub range: Range,
    pub answer: Answer,
    /// Whether Ann's clone has records that the origin lacks.
    pub has_unsent_records: bool,
    /// In a third of the histories people review at Ann's desk, which spares most of the syncing.
    pub shares_a_clone: bool,
    /// The open pull requests, by their branches.
    pub pulls: HashMap<String, Pull>,
    pub pulls_opened: usize,
    names: usize,
}

impl Team {
    pub fn new(seed: u64, repos: Repos) -> Self {
        let mut oracle = Oracle::default();
        (oracle.author_may_pass, oracle.has_rules) = (!repos.independent, repos.has_rules);
        Self {
            rng: Rng::with_seed(seed),
            repos,
            oracle,
            tally: Tally::default(),
            branches: Vec::new(),
            range: Range::default(),
            answer: Answer { state: String::new(), may_land: false },
            has_unsent_records: false,
            shares_a_clone: seed.is_multiple_of(3),
            pulls: HashMap::new(),
            pulls_opened: 0,
            names: 0,
        }
    }

    pub fn play(&mut self) -> Step {
        self.take("begin", Self::turn_to_other_work)?;
        for _ in 0..self.rng.usize(10..=12) {
            let column =
                if self.answer.may_land { 2 } else { usize::from(self.answer.state == "rejected") };
            let more: &[_] = if self.repos.has_approvals { &ON_GITHUB } else { &[] };
            let lots: Vec<_> = ACTIONS
                .iter()
                .chain(more)
                .flat_map(|action| vec![action; action.2[column]])
                .collect();
            match self.rng.choice(lots) {
                Some(&(title, action, _)) if !self.range.is_empty() => self.take(title, action)?,
                _ => self.take("commit", Self::commit)?,
            }
        }
        self.compare_with_fresh_clone()
    }

    /// Takes one step, and judges the gate's answer after it.
    pub fn take(&mut self, title: &str, action: Action) -> Step {
        self.repos.tick(title);
        action(self)?;
        self.read_range()?;
        // The gate refuses to judge a branch with no commit of its own.
        if self.range.commits.is_empty() {
            return self.take("commit", Self::commit);
        }
        self.answer = self.ask_gate(AUTHOR)?;
        self.tally.count(format!("state: {}", self.answer.state));
        self.oracle
            .demands(&self.range, &self.answer)
            .into_iter()
            .try_for_each(|demand| self.judge(demand))
    }

    pub fn read_range(&mut self) -> Step {
        let branch = self.branch();
        self.range = Range::read(&mut self.repos, &branch).map_err(Stop::Ambiguous)?;
        Ok(())
    }

    fn compare_with_fresh_clone(&mut self) -> Step {
        self.repos.tick("clone afresh");
        self.push();
        if self.has_unsent_records {
            self.sync(AUTHOR)?;
        }
        // `--no-local` is the transport of a `file://` address, which leaves unreachable objects
        // behind.
        self.repos.git(
            ".",
            &["clone", "-q", "--no-local", "--template=", "-b", &self.branch(), "origin", "fresh"],
        );
        self.run("fresh", &["sync", "--fetch-only"], "", &[0])?;
        let state = self.ask_gate("fresh")?.state;
        let because = format!("a fresh clone says {state}");
        self.judge(Demand {
            check: Check::ClonesDiffer,
            is_met: state == self.answer.state,
            because,
        })
    }

    fn judge(&mut self, Demand { check, is_met, because }: Demand) -> Step {
        self.tally.count(format!("check: {check:?}"));
        if is_met {
            return Ok(());
        }
        Err(Stop::Fault(
            format!("{check:?}"),
            format!("the gate says {}, but {because}", self.answer.state),
        ))
    }

    fn ask_gate(&mut self, clone: &str) -> Result<Answer, Stop> {
        let number = self.repos.has_approvals.then(|| self.update_pull_request());
        let mut args = vec!["status", "--require"];
        args.extend(number.iter().flat_map(|number| ["--pr", number]));
        let status = self.run(clone, &args, "", &[0, 3])?;
        let state = status["state"].as_str().unwrap_or_default().to_string();
        self.repos.note(&format!("#   -> {state}"));
        Ok(Answer { state, may_land: status["exit_code"] == 0 })
    }

    /// Runs the binary. It is a fault if it crashes, or ends with another code than these.
    pub fn run(
        &mut self,
        clone: &str,
        args: &[&str],
        input: &str,
        codes: &[i64],
    ) -> Result<Value, Stop> {
        let output = self.repos.review_brief(clone, args, input);
        match output["exit_code"].as_i64() {
            Some(code) if codes.contains(&code) => Ok(output),
            _ => Err(Stop::Fault("CommandFailed".into(), output.to_string())),
        }
    }

    pub fn sync(&mut self, clone: &str) -> Step {
        self.has_unsent_records &= clone != AUTHOR;
        self.run(clone, &["sync"], "", &[0]).map(drop)
    }

    pub fn push(&mut self) {
        self.repos.git(AUTHOR, &["push", "-qf", "--prune", "origin", "refs/heads/*:refs/heads/*"]);
    }

    /// Checks Ann's branch out in the reviewers' clone. Now and then her newest records have not
    /// got there yet.
    pub fn hand_over(&mut self) -> Step {
        self.push();
        let branch = self.branch();
        self.repos.git(REVIEWERS, &["fetch", "-q", "--prune"]);
        self.repos.git(REVIEWERS, &["switch", "-qC", &branch, &format!("origin/{branch}")]);
        if self.has_unsent_records && self.chance(80) {
            self.sync(AUTHOR)?;
            self.sync(REVIEWERS)?;
        }
        Ok(())
    }

    pub fn branch(&self) -> String {
        self.branches.last().unwrap().clone()
    }

    /// A name that the history has not used yet, such as `line_7`.
    pub fn unique(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }
}
