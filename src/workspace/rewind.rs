//! A push that only takes commits off a branch. It brings nothing to review, and yet the code changes.

use super::Workspace;
use super::project::Project;
use crate::change::{Change, CommitRange, UncommittedWork};
use crate::git::{self, Oid};
use crate::support::error::{Error, Result};
use crate::support::next::Next;

/// Fails if moving `branch` from `before` to `after` is such a push. A commit on top that changes
/// no code does not make it another kind.
pub fn refuse(workspace: &Workspace, branch: &str, before: Oid, after: Oid) -> Result<()> {
    let repo = workspace.repo()?;
    let Some(fork) = repo.merge_base(before, after)?.filter(|fork| *fork != before) else {
        return Ok(());
    };
    if fork != after {
        let project = Project::committed(
            workspace,
            CommitRange::since(repo, after, &fork.to_string())?,
            None,
        )?;
        let dropped =
            Change::measure(repo, &project.account, fork, before, &UncommittedWork::default())?;
        if dropped.is_empty() || !project.measure_commits()?.is_empty() {
            return Ok(());
        }
    }
    let undone = format!("{}..{}", git::short(fork), git::short(before));
    let revert = Next::new("keep them, and undo them by a commit", ["git", "revert", &undone]);
    let message = format!("this push only takes commits off {branch}, with no review");
    Err(Error::refused(message).then(revert))
}
