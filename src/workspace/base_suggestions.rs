//! Bases that may suit the items better than the one that was chosen.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::head::branch_named;
use super::selection::{RangeSelection, Selection};
use super::subject::Subject;
use crate::change::{Change, holds, is_account};
use crate::git::{self, Oid};
use crate::ledger::Key;
use crate::model::item::{Item, ItemKind};
use crate::model::mentions;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::support::text;

/// How many commits a search for a hint looks at.
const FURTHEST_BACK: usize = 500;

pub fn all(subject: &Subject, change: &Change) -> Result<Vec<Next>> {
    if let Some(since) = &subject.selection.range.since {
        return Ok(Vec::from_iter(behind_its_upstream(subject, change, since)?));
    }
    Ok([
        the_first_commit(subject, change),
        before_the_base(subject, change),
        after_a_pass(subject, change)?,
        after_a_branch(subject, change)?,
    ]
    .into_iter()
    .flatten()
    .collect())
}

fn suggestion(subject: &Subject, why: &str, since: &str, head: Option<String>) -> Next {
    let range = RangeSelection {
        since: Some(since.to_owned()),
        pr: subject.selection.range.pr.filter(|_| head.is_none()),
        head: head.or(subject.selection.range.head.clone()),
    };
    let selection = Selection { range, ..subject.selection.clone() };
    Next::ours(why, ["show"]).with(subject.item_arguments()).with(selection.flags())
}

/// A local `main` that is behind makes other people's commits part of the change.
fn behind_its_upstream(subject: &Subject, change: &Change, since: &str) -> Result<Option<Next>> {
    let repo = &change.repo;
    let is_branch = branch_named(repo, since)?.is_some_and(|branch| branch == since);
    let Some(upstream) = is_branch.then(|| repo.upstream(since)).transpose()?.flatten() else {
        return Ok(None);
    };
    let commits = subject.project.trees.commits.iter();
    let landed = commits.filter(|commit| repo.is_ancestor(commit.id, upstream.id)).count();
    let (commits, name) = (text::count(landed, "commit"), upstream.short_name());
    let why =
        format!("{since} is behind {name}, which has {commits} of this range; to leave that out");
    Ok((landed > 0).then(|| suggestion(subject, &why, name, None)))
}

fn the_first_commit(subject: &Subject, change: &Change) -> Option<Next> {
    let is_first = change.is_empty() && change.repo.commit(change.head).ok()?.parents.is_empty();
    let since = format!("{}^", abbreviated(change.head));
    (is_first && !change.repo.is_shallow())
        .then(|| suggestion(subject, "to review the first commit", &since, None))
}

fn before_the_base(subject: &Subject, change: &Change) -> Option<Next> {
    let [item @ Item { kind: ItemKind::Bead, .. }] = &subject.items[..] else { return None };
    let created = item.created.map_or(i64::MIN, |time| time.as_second());
    let since_created = change
        .repo
        .ancestors(change.base)
        .take(FURTHEST_BACK)
        .take_while(|commit| commit.seconds >= created);
    let is_work = |commit: &git::Commit| {
        change.repo.changed_by(commit).is_ok_and(|deltas| {
            deltas.iter().any(|delta| is_account(&subject.project.account, delta) != Some(true))
        })
    };
    let naming: Vec<_> = since_created
        .filter(|commit| {
            mentions::words(&commit.message).any(|word| word == item.id) && is_work(commit)
        })
        .collect();
    let why = format!(
        "{} before the base also named {}; to take that in",
        text::count(naming.len(), "commit"),
        item.id
    );
    Some(suggestion(
        subject,
        &why,
        &abbreviated(*naming.last()?.parents.first()?),
        change.is_empty().then(|| abbreviated(naming[0].id)),
    ))
}

fn after_a_pass(subject: &Subject, change: &Change) -> Result<Option<Next>> {
    let (ledger, commits) = (subject.workspace.ledger()?, &subject.project.trees.commits);
    let records = ledger.records(commits.iter().map(|commit| Key::Head(commit.id.to_string())))?;
    for commit in
        commits.iter().rev().filter(|commit| commit.id != change.head || !change.overlay.is_empty())
    {
        for record in records.iter().filter(|record| {
            record.is(Route::Accept) && record.head == commit.id && record.change_id != change.id
        }) {
            if holds(&change.repo, &subject.project.account, commit.id, record)? {
                let why = format!(
                    "up to {} the range has passed ({}); to review only the rest",
                    git::short(commit.id),
                    text::joined(&record.items)
                );
                return Ok(Some(suggestion(subject, &why, &abbreviated(commit.id), None)));
            }
        }
    }
    Ok(None)
}

/// The lower branch of a stack has one of the range's earlier commits, and may have gone on from it.
fn after_a_branch(subject: &Subject, change: &Change) -> Result<Option<Next>> {
    let (repo, commits) = (&change.repo, &subject.project.trees.commits);
    let [first, _, ..] = &commits[..] else { return Ok(None) };
    let places: HashMap<Oid, usize> = commits.iter().map(|commit| commit.id).zip(1..).collect();
    let mut forks = Vec::new();
    for (name, tip) in repo.refs("refs/heads/")? {
        let own = repo.first_parents(tip).take(FURTHEST_BACK).map_while(Result::ok);
        let mut recent =
            own.take_while(|it| it.seconds >= first.seconds || places.contains_key(&it.id));
        if let Some(fork) = recent.find(|it| places.contains_key(&it.id))
            && fork.id != change.head
        {
            forks.push((places[&fork.id], fork.id == tip, fork.id, name));
        }
    }
    // History looks the same from the upper branch of a stack. Only the reflog tells them apart.
    if let Some(branch) = &subject.project.branch
        && forks.iter().any(|(_, is_tip, ..)| !is_tip)
    {
        let made_here = repo.commits_made_on(branch);
        forks.retain(|(_, is_tip, fork, _)| *is_tip || !made_here.contains(fork));
    }
    let nearest = forks.iter().min_by_key(|(shared, is_tip, ..)| Reverse((shared, is_tip)));
    Ok(nearest.map(|(shared, is_tip, _, name)| {
        let name = name.trim_start_matches("refs/heads/");
        let why = match is_tip {
            true => format!("this branch is stacked on {name}; to review only its own commits"),
            false => format!(
                "this branch shares {} with {name}; to review only its own",
                text::count(*shared, "commit")
            ),
        };
        suggestion(subject, &why, name, None)
    }))
}

fn abbreviated(id: Oid) -> String {
    id.to_string()[..12].to_owned()
}
