//! The status of a commit that came without its branch's name, as in a CI job.
//!
//! A branch called `fix/shop-a1b` names an item, and a rejection of that item holds the branch up.
//! So a detached HEAD is also judged under each name that it probably has. A guess may be wrong,
//! so it can only ever add a refusal.

use std::collections::BTreeSet;

use super::Workspace;
use super::head::{Head, TrunkChoice};
use super::selection::RangeSelection;
use super::status::{Status, Strictness};
use crate::git::{Oid, Repo};
use crate::support::error::Result;

/// [`Status::of_selection`], with the branch guessed if `head` has none.
pub fn status(
    workspace: &Workspace,
    head: Head,
    selection: &RangeSelection,
    strictness: Strictness,
) -> Result<Status> {
    if head.branch.is_some() {
        return Status::of_selection(workspace, head, selection, strictness);
    }
    let repo = workspace.repo()?;
    let mut guesses = branches_at(repo, &[head.id])?;
    if guesses.is_empty() {
        // A forge's merge commit is on no branch, and its second parent is the request's.
        guesses = branches_at(repo, repo.commit(head.id)?.parents.get(1..).unwrap_or_default())?;
    }
    status_under(workspace, head.id, guesses, selection, strictness)
}

/// The first refusal under one of `guesses`, or else the status under no name.
pub fn status_under(
    workspace: &Workspace,
    id: Oid,
    guesses: BTreeSet<String>,
    selection: &RangeSelection,
    strictness: Strictness,
) -> Result<Status> {
    let under =
        |branch| Status::of_selection(workspace, Head { id, branch }, selection, strictness);
    let nameless = under(None)?;
    if nameless.commits == 0 {
        return Ok(nameless);
    }
    // With `--since` there need be no trunk, and then no guess has to be left out.
    let trunk = Head { id, branch: None }.trunk(workspace.repo()?, TrunkChoice::AsRemoteSays).ok();
    for guess in guesses.into_iter().filter(|guess| Some(guess) != trunk.as_ref()) {
        let named = under(Some(guess))?;
        if !named.state.is_clear() {
            return Ok(named);
        }
    }
    Ok(nameless)
}

/// The names of the branches, here or on a remote, whose tip is one of `commits`.
pub fn branches_at(repo: &Repo, commits: &[Oid]) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    if commits.is_empty() {
        return Ok(names);
    }
    let remotes = repo.config.remotes().into_iter().map(|name| format!("refs/remotes/{name}/"));
    for prefix in remotes.chain(["refs/heads/".to_owned()]) {
        for (name, tip) in repo.refs(&prefix)? {
            if let Some(branch) = name.strip_prefix(&prefix)
                && branch != "HEAD"
                && commits.contains(&tip)
            {
                names.insert(branch.to_owned());
            }
        }
    }
    Ok(names)
}
