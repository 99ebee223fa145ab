//! Whether a commit holds exactly the change that a record is about.

use std::rc::Rc;

use super::{Change, UncommittedWork};
use crate::git::{Delta, Oid, Repo, RepoPath};
use crate::model::account::{Redaction, Redactor};
use crate::model::record::Record;
use crate::support::error::Result;

/// Whether `commit` has exactly the change that `record` is about, on the base it had then.
pub fn holds(
    repo: &Rc<Repo>,
    account: &dyn Redactor,
    commit: Oid,
    record: &Record,
) -> Result<bool> {
    let base = record.base_and_head().map(|(base, _)| base).filter(|base| repo.has(*base));
    base.map_or(Ok(false), |base| holds_from(repo, account, base, commit, record))
}

/// The same from any base. Files are read only if their ids leave the answer open.
fn holds_from(
    repo: &Rc<Repo>,
    account: &dyn Redactor,
    base: Oid,
    commit: Oid,
    record: &Record,
) -> Result<bool> {
    let mut deltas = repo.diff_trees(repo.tree_of(base)?, repo.tree_of(commit)?)?;
    deltas.retain(|delta| is_account(account, delta) != Some(true));
    let is_reviewed =
        |path: &RepoPath| record.files.binary_search_by(|step| step.path.cmp(path)).is_ok();
    if deltas
        .iter()
        .any(|delta| !is_reviewed(&delta.path) && is_account(account, delta) == Some(false))
    {
        return Ok(false);
    }
    let steps = record.files.iter().map(|step| (&step.path, step.from(), step.to()));
    let is_identical = steps.eq(deltas.iter().map(|delta| (&delta.path, delta.old, delta.new)));
    Ok(is_identical
        || Change::measure(repo, account, base, commit, &UncommittedWork::default())?.id
            == record.change_id)
}

/// `None` where only the content can tell. A link or a submodule is never account.
pub fn is_account(account: &dyn Redactor, delta: &Delta) -> Option<bool> {
    match [delta.old, delta.new].iter().flatten().all(|entry| entry.mode.is_file()) {
        true => account.by_path(&delta.path).map(|found| !matches!(found, Redaction::Nothing)),
        false => Some(false),
    }
}
