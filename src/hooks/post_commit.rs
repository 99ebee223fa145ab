//! What a new commit did to the verdicts.

use std::rc::Rc;

use crate::change::{Change, Work};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::item::mentions;
use crate::ledger::{self, Key, Ledger};
use crate::review::Record;
use crate::session::{Head, Project, Request, Trunk};
use crate::text;
use crate::verdict::Route;

/// The one line to print, if there is one.
pub fn after_commit(repo: &Rc<Repo>, request: &Request) -> Result<Option<String>> {
    let ledger = Ledger::open(repo)?;
    if ledger.is_empty() || repo.is_rebasing() {
        return Ok(None);
    }
    let head = Head::find(repo, None)?;
    let window = head.unpublished_window(repo, Trunk::AsHeadSays)?;
    let project = Project::committed(repo, window.clone(), head.branch, request)?;
    let commit = repo.commit(head.id)?;
    let previous = repo
        .previous_head()
        .or(commit.parents.first().copied())
        .filter(|previous| repo.has(*previous));
    let passed_at = |commit: Oid| passed_at(&project, repo, &ledger, window.base, commit);

    if let Some(pass) = passed_at(head.id)? {
        let line = format!(
            "this commit holds exactly the change that passed review ({})",
            text::joined(&pass.items)
        );
        return Ok(ledger::copy(&ledger, &pass, head.id)?.then_some(line));
    }
    // What the remote's trunk has can no longer go stale.
    let Some(previous) = previous
        .filter(|previous| window.base != head.id && !repo.is_ancestor(*previous, window.base))
    else {
        return Ok(None);
    };
    let Some(pass) = passed_at(previous)? else { return Ok(None) };
    let since = Change::measure(repo, &project.account, previous, head.id, &Work::default())?;
    let touches_it = pass.files.iter().any(|step| since.file(&step.path).is_some());
    let is_other_work = || {
        mentions::in_commit(&project.tracker, &commit).is_ok_and(|named| {
            !named.is_empty() && !pass.items.iter().any(|item| named.contains(item))
        })
    };
    if since.is_empty() || (!touches_it && is_other_work()) {
        return Ok(None);
    }
    Ok(Some(format!(
        "this commit makes the pass on {} stale; see: git review-brief status",
        text::joined(&pass.items)
    )))
}

/// A pass whose change `commit` holds exactly, from the trunk or from the pass's own base.
fn passed_at(
    project: &Project,
    repo: &Rc<Repo>,
    ledger: &Ledger,
    base: Oid,
    commit: Oid,
) -> Result<Option<Rc<Record>>> {
    let whole = Change::measure(repo, &project.account, base, commit, &Work::default())?;
    let own = repo
        .changed_by(&repo.commit(commit)?)?
        .into_iter()
        .map(|delta| Key::To(delta.path, delta.new));
    let records = ledger
        .records(own.chain([Key::Change(whole.id.clone()), Key::Head(commit.to_string())]))?;
    let is_here = |record: &Record| {
        record
            .window()
            .is_some_and(|(its_base, _)| its_base != base && repo.is_ancestor(its_base, commit))
    };
    for record in records.iter().filter(|record| record.is(Route::Accept)) {
        if record.change_id == whole.id
            || (is_here(record) && project.holds(repo, commit, record)?)
        {
            let history = ledger.history(record.items.first().map_or("", String::as_str))?;
            if history.latest().is_some_and(|latest| latest.id == record.id) {
                return Ok(Some(Rc::clone(record)));
            }
        }
    }
    Ok(None)
}
