//! What a new commit did to the verdicts.

use std::rc::Rc;

use crate::change::Measure;
use crate::gate::{Answer, State};
use crate::git::{Commit, Repo};
use crate::ledger::{self, Key, Ledger};
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::Workspace;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::project::Project;

/// The one line to print, if there is one. Every commit waits for this, so the gate is asked only if
/// a pass is near this commit or the one before it.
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
    let now = passes_near(repo, ledger, &commit)?;
    let before = previous.as_ref().map_or(Ok(Vec::new()), |it| passes_near(repo, ledger, it))?;
    if now.is_empty() && before.is_empty() {
        return Ok(None);
    }

    let Some(answer) = answer_at(workspace, &head)? else { return Ok(None) };
    let is_among = |passes: &[Rc<Record>], pass: &Record| passes.iter().any(|it| it.id == pass.id);
    if answer.state == State::Passed {
        let Some(pass) = answer.counted.iter().rfind(|pass| is_among(&now, pass)) else {
            return Ok(None);
        };
        let line = format!(
            "this commit holds exactly the change that passed review ({})",
            text::joined(&pass.items)
        );
        return Ok(ledger::copy(ledger, pass, head.id)?.then_some(line));
    }
    let stale = answer.obstacles.iter().filter(|obstacle| obstacle.state == State::Stale);
    let pass = stale.filter_map(|it| it.record.as_ref()).find(|pass| is_among(&before, pass));
    let Some((pass, previous)) = pass.zip(previous) else { return Ok(None) };
    // It is said once, by the commit that does it.
    let counted_before = (pass.head == previous.id && pass.tree.is_some())
        || answer_at(workspace, &Head { id: previous.id, ..head })?
            .is_some_and(|it| is_among(&it.counted, pass));
    let items = text::joined(&pass.items);
    Ok(counted_before.then(|| {
        format!("this commit makes the pass on {items} stale; see: git review-brief status")
    }))
}

fn answer_at(workspace: &Workspace, head: &Head) -> Result<Option<Answer>> {
    let range = head.unpublished_range(workspace.repo()?, TrunkChoice::AsHeadSays)?;
    let project = Project::committed(workspace, range, head.branch.clone())?;
    project.judge(&project.at_the_gate(&project.measure_commits()?, workspace.ledger()?))
}

/// The passes that were given at `commit`, or that may make one of its edits.
fn passes_near(repo: &Repo, ledger: &Ledger, commit: &Commit) -> Result<Vec<Rc<Record>>> {
    let mut keys = vec![Key::Head(commit.id.to_string())];
    for delta in repo.changed_by(commit)? {
        let growth =
            Measure::size(repo, delta.new)? as i64 - Measure::size(repo, delta.old)? as i64;
        keys.extend([Key::Growth(delta.path.clone(), growth), Key::To(delta.path, delta.new)]);
    }
    Ok(ledger.records(keys)?.into_iter().filter(|record| record.is(Route::Accept)).collect())
}
