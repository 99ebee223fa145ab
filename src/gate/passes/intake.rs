//! What a branch's history has taken in of a change.
//!
//! ```text
//! trunk ── A ── revert A ── A    A passed, landed and was reverted. Its pass is spent.
//! ```

use std::collections::{BTreeSet, HashMap};

use super::matching::fork_of;
use crate::gate::Range;
use crate::git::{Commit, Files, Oid, RepoPath};
use crate::model::record::Record;
use crate::model::step::{Step, Version};
use crate::support::error::Result;

#[derive(Clone, Copy)]
pub struct Intake {
    /// The branch has made every edit, at one time or another.
    pub has_landed: bool,
    /// It has made an edit that its tip no longer has.
    pub is_undone: bool,
}

/// What the target has taken in of a pass since it was given. What happened before does not count:
/// the pass may be the new review of a change that was reverted.
pub fn of_pass(range: &Range, pass: &Record) -> Result<Intake> {
    let (repo, target) = (&range.change.repo, range.target);
    let fork = fork_of(range, pass)?;
    let trunk = pass.trunk.as_ref().and_then(|id| Oid::from_hex(id.as_bytes()).ok());
    let trunk = match trunk.filter(|id| repo.has(*id) && target != repo.empty_tree()) {
        Some(id) if id != target => repo.merge_base(id, target)?,
        same => same,
    };
    let start = match (fork, trunk) {
        (Some(fork), Some(trunk)) if !repo.is_ancestor(fork, trunk) => fork,
        _ => trunk.or(fork).unwrap_or(target),
    };
    let steps: Vec<&Step> = range.steps(pass).collect();
    let since = repo.first_parents_since(start, target)?;
    of_steps(range, &steps, fork.unwrap_or(start), &since, target)
}

/// `commits` lead to `tip`, and `fork` is a commit from before the steps were made.
pub fn of_steps(
    range: &Range,
    steps: &[&Step],
    fork: Oid,
    commits: &[Commit],
    tip: Oid,
) -> Result<Intake> {
    let repo = &range.change.repo;
    let mut changes: HashMap<&RepoPath, Vec<(Version, Version)>> =
        steps.iter().map(|step| (&step.path, Vec::new())).collect();
    for commit in commits {
        for delta in repo.changed_by(commit)? {
            changes.get_mut(&delta.path).into_iter().for_each(|it| it.push((delta.old, delta.new)));
        }
    }
    let (at_fork, at_tip) = (Files::at(repo, fork)?, Files::at(repo, tip)?);
    let mut intake = Intake { has_landed: true, is_undone: false };
    for step in steps {
        let (path, changes) = (&step.path, &changes[&step.path]);
        let (first, last) = (at_fork.entry(path)?, at_tip.entry(path)?);
        let versions = changes.iter().map(|(old, _)| *old).chain([last]);
        let (mut made, mut is_whole) = (BTreeSet::new(), false);
        // The branch may have made an edit in one commit, or in several since the fork.
        for (old, new) in changes.iter().copied().chain(versions.map(|version| (first, version))) {
            let [old, new] = [range.judged(path, old)?, range.judged(path, new)?];
            is_whole |= new == step.to();
            if old == new {
                continue;
            }
            let theirs = range.measure(path, old, new)?;
            let is_same = theirs.fingerprint == step.fingerprint;
            let shared = if is_same { theirs.edits.clone() } else { &theirs.edits & &step.edits };
            if !shared.is_empty() {
                let left = range.measure(path, old, range.judged(path, last)?)?;
                intake.is_undone |= !shared.is_subset(&left.edits);
            }
            is_whole |= is_same;
            made.extend(shared);
        }
        intake.has_landed &= is_whole || (!made.is_empty() && made == step.edits);
    }
    Ok(intake)
}
