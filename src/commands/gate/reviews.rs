//! With `approvals`: the pull requests whose reviews a job counts, and `--record`.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::change::CommitRange;
use crate::git::Oid;
use crate::integrations::forges::{Event, QueuedSource, github};
use crate::ledger::{self, Key, Ledger, Unwritten};
use crate::model::record::Record;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::pull_request::{self, Fetched};
use crate::workspace::selection::RangeSelection;
use crate::workspace::{Workspace, approvals, guessed_branch};

/// Lays the reviews over the ledger, where the rules count them. Returns those of merged requests.
pub fn count(
    workspace: &Workspace,
    remote: &str,
    event: Option<&Event>,
    head: &Head,
    selection: &RangeSelection,
) -> Result<Vec<Unwritten>> {
    let range = match selection.given_range(workspace, head.id)? {
        Some(range) => range,
        None => head.unpublished_range(workspace.repo()?, TrunkChoice::AsRemoteSays)?,
    };
    if !approvals::are_on(workspace, range.clone())? {
        return Ok(Vec::new());
    }
    if let Some(fetched) = selection.pull_request(workspace)? {
        return approvals::count(workspace, [&*fetched]);
    }
    let fetch = || -> Result<Vec<Fetched>> {
        let numbers = match event {
            Some(Event::Request { pull_request: Some(number), .. }) => BTreeSet::from([*number]),
            Some(Event::Queue { source, .. }) => queued(workspace, source, &range)?,
            _ => with_its_commits(workspace, remote, &range)?,
        };
        numbers.into_iter().map(|number| Fetched::new(workspace, remote, number)).collect()
    };
    let fetched =
        fetch().map_err(|error| error.prefixed("`approvals` is on, and nothing was checked"))?;
    let of_merged = approvals::count(workspace, &fetched)?;
    let by_number = fetched.into_iter().map(|it| (it.request.number, Rc::new(it)));
    workspace.from_github.pull_requests.borrow_mut().extend(by_number);
    Ok(of_merged)
}

/// A queue's range has the entries ahead of this one too. Each has a branch of its own.
fn queued(
    workspace: &Workspace,
    source: &QueuedSource,
    range: &CommitRange,
) -> Result<BTreeSet<u32>> {
    let repo = workspace.repo()?;
    let commits = repo.first_parents_since(range.base, range.head)?;
    let commits: Vec<Oid> = commits.iter().map(|commit| commit.id).collect();
    let branches = guessed_branch::branches_at(repo, &commits)?;
    let own = match source {
        QueuedSource::Ref(name) => name.split('/').find_map(|part| part.parse().ok()),
        _ => None,
    };
    Ok(branches.iter().filter_map(|name| github::queued_pull_request(name)).chain(own).collect())
}

/// The merged pull requests that brought the range's commits, and the open ones that end at one.
fn with_its_commits(
    workspace: &Workspace,
    remote: &str,
    range: &CommitRange,
) -> Result<BTreeSet<u32>> {
    let (github, mut numbers) = (pull_request::github(workspace, remote)?, BTreeSet::new());
    for commit in workspace.repo()?.first_parents_since(range.base, range.head)? {
        let requests = github.pull_requests_with(commit.id)?.into_iter();
        numbers.extend(
            requests.filter(|it| it.is_merged() || it.is_open_at(commit.id)).map(|it| it.number),
        );
    }
    Ok(numbers)
}

/// Adds those of `records` that the ledger lacks to the note on `commit`, and publishes them.
pub fn write(
    workspace: &Workspace,
    remote: &str,
    records: &[Unwritten],
    commit: Oid,
) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let repo = workspace.repo()?;
    let written = Ledger::open(repo)?;
    for unwritten in records {
        let Record { change_id, nonce, .. } = &unwritten.record;
        let is_it = |record: &Rc<Record>| record.nonce == *nonce;
        if !written.records([Key::Change(change_id.clone())])?.iter().any(is_it) {
            unwritten.write(repo, commit)?;
        }
    }
    ledger::sync(repo, remote, false).map(drop).map_err(|error| {
        error
            .prefixed("the reviews were not published, for which a job needs `contents: write`")
            .then(Next::ours("once that is fixed, run the job again, or", ["sync", remote]))
    })
}
