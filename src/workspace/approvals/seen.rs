//! Which change a review on GitHub was given on.
//!
//! ```text
//! push A ── approval ── push B ── force push C     GitHub may now say that C was approved.
//! ```
//!
//! The force push names B, which the reviewer did not see either. So where a review's commit may have
//! been moved, the branch's log of pushes says what head was at the time.

use crate::change::CommitRange;
use crate::git::{self, Oid, Repo, Tip};
use crate::integrations::forges::github::{BranchChange, BranchEvent, Review};
use crate::support::error::Result;
use crate::workspace::pull_request::{Fetched, ensure_commit};

pub enum Seen {
    Range(CommitRange),
    /// Why it cannot be told.
    Unknown(String),
}

/// What has happened to a pull request's two branches.
pub struct History<'a> {
    repo: &'a Repo,
    fetched: &'a Fetched,
    events: Vec<BranchEvent>,
}

impl<'a> History<'a> {
    pub fn read(repo: &'a Repo, fetched: &'a Fetched) -> Result<History<'a>> {
        Ok(History { repo, fetched, events: fetched.github.branch_events(fetched.request.number)? })
    }

    pub fn seen_by(&self, review: &Review) -> Result<Seen> {
        let unknown = |why: &str| Ok(Seen::Unknown(why.to_owned()));
        // Nothing says where the old base was, and its branch may have been rewritten since.
        if self.since(review).any(|change| matches!(change, BranchChange::Retargeted {})) {
            return unknown("the base was changed after it");
        }
        let Some(base) = self.base_at(review)? else {
            return unknown("the base was pushed over after it, and the old one is gone");
        };
        let Some(head) = self.head_at(review)? else {
            return unknown("GitHub does not show which commit was head at the time");
        };
        if !self.can_get(head) {
            return unknown(&format!("its commit, {}, cannot be fetched", git::short(head)));
        }
        match CommitRange::forking(self.repo, head, &base, "the base of the review") {
            Ok(range) => Ok(Seen::Range(range)),
            Err(error) => unknown(&error.to_string()),
        }
    }

    /// GitHub's times are in seconds, so what happened in the same second may have come later.
    fn since(&self, review: &Review) -> impl Iterator<Item = &BranchChange> {
        let time = review.submitted_at;
        self.events.iter().filter(move |event| event.time >= time).map(|event| &event.kind)
    }

    /// The target's last commit from before the review. GitHub dates what it merges by its own clock.
    fn base_at(&self, review: &Review) -> Result<Option<Tip>> {
        let pushed_over = self.since(review).find_map(|change| match change {
            BranchChange::BaseForced { before_commit } => Some(before_commit.map(|it| it.oid)),
            _ => None,
        });
        let tip = pushed_over.unwrap_or(Some(self.fetched.base.id));
        let Some(mut id) = tip.filter(|tip| self.can_get(*tip)) else { return Ok(None) };
        for commit in self.repo.first_parents(id) {
            let commit = commit?;
            if commit.seconds <= review.submitted_at.as_second() {
                id = commit.id;
                break;
            }
        }
        Ok(Some(Tip { name: git::short(id), id }))
    }

    fn head_at(&self, review: &Review) -> Result<Option<Oid>> {
        if let Some(named) = review.commit.filter(|it| !self.may_be_moved_to(review, it.oid)) {
            return Ok(Some(named.oid));
        }
        let pushes = self.fetched.github.pushes(&self.fetched.request)?;
        let last = pushes.iter().find(|push| push.time < review.submitted_at);
        Ok(last.map(|push| push.after).filter(|head| !head.is_null()))
    }

    /// Whether a force push after the review brought `commit`, or one that it is built on.
    fn may_be_moved_to(&self, review: &Review, commit: Oid) -> bool {
        self.since(review).any(|change| match change {
            BranchChange::HeadForced { after_commit: Some(after) } => {
                !self.can_get(commit) || self.repo.is_ancestor(after.oid, commit)
            }
            BranchChange::HeadForced { after_commit: None } => true,
            _ => false,
        })
    }

    /// No ref holds a commit that was pushed over, and GitHub keeps it for no promised time.
    fn can_get(&self, commit: Oid) -> bool {
        ensure_commit(self.repo, &self.fetched.remote, commit).is_ok()
    }
}
