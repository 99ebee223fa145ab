//! What a new commit did to the verdicts.

use std::rc::Rc;

use crate::change::{Change, File, Measure, Trees, UncommittedWork, holds_from};
use crate::git::{Commit, Oid, Repo, RepoPath};
use crate::integrations::account_files::AccountFiles;
use crate::ledger::{self, Key, Ledger};
use crate::model::mentions;
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::Workspace;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::project::Project;

/// The one line to print, if there is one. Every commit waits for this, so the cheap questions
/// come first.
pub fn after_commit(workspace: &Workspace) -> Result<Option<String>> {
    let (repo, ledger) = (workspace.repo()?, workspace.ledger()?);
    if ledger.is_empty() || repo.is_rebasing() {
        return Ok(None);
    }
    let head = Head::find(repo, None)?;
    let commit = repo.commit(head.id)?;
    let previous = repo
        .previous_head()
        .or(commit.parents.first().copied())
        .and_then(|id| repo.commit(id).ok());
    let now = candidates(repo, ledger, &commit)?;
    let before =
        previous.as_ref().map_or(Ok(Vec::new()), |previous| candidates(repo, ledger, previous))?;
    if now.is_empty() && before.is_empty() {
        return Ok(None);
    }

    let base = head.unpublished_range(repo, TrunkChoice::AsHeadSays)?.base;
    let project = Project::new(workspace, Trees::at(repo, Some(base), false)?, None)?;
    if let Some(pass) = held_by(&project, repo, now, base, head.id)? {
        let line = format!(
            "this commit holds exactly the change that passed review ({})",
            text::joined(&pass.items)
        );
        return Ok(ledger::copy(ledger, &pass, head.id)?.then_some(line));
    }
    // What the remote's trunk has can no longer go stale.
    let Some(previous) =
        previous.filter(|previous| base != head.id && !repo.is_ancestor(previous.id, base))
    else {
        return Ok(None);
    };
    let Some(pass) = held_by(&project, repo, before, base, previous.id)? else { return Ok(None) };
    let added =
        Change::measure(repo, &project.account, previous.id, head.id, &UncommittedWork::default())?;
    let exempt = project.policy.exempt_files(&added, std::slice::from_ref(&commit))?;
    let archived = only_archived(&added);
    let keeps_the_pass = |path| {
        archived.contains(path) || (exempt.contains_key(path) && pass.step_on(path).is_none())
    };
    if added.reviewable_files().map(File::path).all(keeps_the_pass) || is_other_work(&commit, &pass)
    {
        return Ok(None);
    }
    Ok(Some(format!(
        "this commit makes the pass on {} stale; see: git review-brief status",
        text::joined(&pass.items)
    )))
}

/// Both paths of each file that `change` moves, as it is, to an archive of finished items.
fn only_archived(change: &Change) -> Vec<RepoPath> {
    let moved = |(former, file): (RepoPath, &File)| {
        let is_same = change.file(&former)?.versions() == (file.versions().1, None);
        is_same.then(|| [former, file.path().clone()])
    };
    AccountFiles::archived_by(change).into_iter().filter_map(moved).flatten().collect()
}

/// The standing passes that were given at `commit`, or that make one of its edits.
fn candidates(repo: &Repo, ledger: &Ledger, commit: &Commit) -> Result<Vec<Rc<Record>>> {
    let mut keys = vec![Key::Head(commit.id.to_string())];
    for delta in repo.changed_by(commit)? {
        let growth =
            Measure::size(repo, delta.new)? as i64 - Measure::size(repo, delta.old)? as i64;
        keys.extend([Key::Growth(delta.path.clone(), growth), Key::To(delta.path, delta.new)]);
    }
    let mut standing = Vec::new();
    for record in ledger.records(keys)?.into_iter().filter(|record| record.is(Route::Accept)) {
        let history = ledger.history(record.items.first().map_or("", String::as_str))?;
        standing.extend(
            history.latest().is_some_and(|latest| latest.id == record.id).then_some(record),
        );
    }
    standing.sort_by(|a, b| a.items.cmp(&b.items));
    Ok(standing)
}

/// A pass whose change `commit` holds exactly, from the trunk or from the pass's own base.
fn held_by(
    project: &Project,
    repo: &Rc<Repo>,
    passes: Vec<Rc<Record>>,
    trunk: Oid,
    commit: Oid,
) -> Result<Option<Rc<Record>>> {
    for pass in passes {
        let Some((its_base, _)) = pass.base_and_head() else { continue };
        let has_it = |base: Oid| holds_from(repo, &project.account, base, commit, &pass);
        if has_it(trunk)?
            || (its_base != trunk && repo.is_ancestor(its_base, commit) && has_it(its_base)?)
        {
            return Ok(Some(pass));
        }
    }
    Ok(None)
}

/// Whether the commit names another bead and none of the pass's. Reading the export to be sure
/// would take longer than the commit did, so any word with a bead's prefix counts.
fn is_other_work(commit: &Commit, pass: &Record) -> bool {
    let prefixes: Vec<&str> =
        pass.assignment.keys().filter_map(|id| Some(&id[..=id.rfind('-')?])).collect();
    let mut named = mentions::words(&commit.message)
        .filter(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
        .peekable();
    named.peek().is_some() && named.all(|id| !pass.assignment.contains_key(id))
}
