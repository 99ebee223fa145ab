//! Whether the trunk has a branch's edits although it lacks its commits, as after a squash or a rebase.

use std::collections::HashSet;

use super::timeline::{Timeline, first_parents};
use crate::change::Change;
use crate::git::{Files, Oid};
use crate::model::step::Step;
use crate::support::error::Result;
use crate::workspace::Workspace;

/// How many of the trunk's commits are searched. A branch that landed before them stays listed.
const MOST_COMMITS: usize = 1000;

/// What the trunk's tip says about a change.
pub enum AtTheTip {
    Landed,
    NotLanded,
    /// The trunk has changed all the files of these steps, and only its history can tell how.
    Unsure(Vec<Step>),
}

pub fn at_the_tip(change: &Change, trunk: Oid) -> Result<AtTheTip> {
    let (tip, mut unsure) = (Files::at(&change.repo, trunk)?, Vec::new());
    for file in change.reviewable_files() {
        match tip.entry(file.path())? {
            now if now == file.delta.old => return Ok(AtTheTip::NotLanded),
            now if now == file.delta.new => {}
            _ => unsure.extend(file.step()),
        }
    }
    Ok(match unsure.is_empty() {
        true if change.is_empty() => AtTheTip::NotLanded,
        true => AtTheTip::Landed,
        false => AtTheTip::Unsure(unsure),
    })
}

/// For each base and its steps: whether the trunk has made them all since that base.
pub fn in_history(
    workspace: &Workspace,
    trunk: Oid,
    changes: &[(Oid, &[Step])],
) -> Result<Vec<bool>> {
    let repo = workspace.repo()?;
    let mut bases: HashSet<Oid> = changes.iter().map(|(base, _)| *base).collect();
    let mut commits = Vec::new();
    for commit in first_parents(repo, trunk).take(MOST_COMMITS) {
        let commit = commit?;
        bases.remove(&commit.id);
        if bases.is_empty() {
            break;
        }
        commits.push(commit);
    }
    if commits.is_empty() {
        return Ok(vec![false; changes.len()]);
    }
    commits.reverse();
    Timeline::with(workspace, &commits, |timeline| {
        let has_made = |(base, steps): &(Oid, &[Step])| {
            for step in *steps {
                let spans = timeline.spans_making(step)?;
                if spans.iter().all(|span| repo.is_ancestor(commits[*span.end()].id, *base)) {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        changes.iter().map(has_made).collect()
    })
}
