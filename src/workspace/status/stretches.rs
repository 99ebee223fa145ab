//! Finding the commits that one verdict is about, where a branch landed as several.
//!
//! These are only guesses. The gate's own decision then says what each is worth.

use std::collections::{BTreeSet, HashSet};

use super::timeline::{Span, Timeline, first_parents};
use crate::git::{Commit, Repo, RepoPath};
use crate::ledger::Ledger;
use crate::model::record::Record;
use crate::support::error::Result;

/// How many neighbours are searched for the commit that adds or removes a temporary file.
const REACH: usize = 16;

/// How many of a verdict's own commits are compared with those that landed.
const MOST_ORIGINALS: usize = 100;

/// Commits to be judged as one change. The shortest come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    length: usize,
    start: usize,
    /// The files that change meanwhile and that the verdict is not about. They are left out of the
    /// change, and no commit that touches one is a member.
    pub foreign: BTreeSet<RepoPath>,
    pub members: Vec<usize>,
}

impl Stretch {
    fn new(timeline: &Timeline, record: &Record, span: Span) -> Stretch {
        let mut foreign = timeline.changed_over(&span);
        foreign.retain(|path| record.step_on(path).is_none());
        let is_member = |position: &usize| {
            !timeline.changed_by(*position).iter().any(|path| foreign.contains(path))
        };
        Stretch {
            length: span.clone().count(),
            start: *span.start(),
            members: span.filter(is_member).collect(),
            foreign: foreign.into_iter().cloned().collect(),
        }
    }

    pub fn span(&self) -> Span {
        self.start..=self.start + self.length - 1
    }
}

pub fn stretches(repo: &Repo, ledger: &Ledger, timeline: &Timeline) -> Result<BTreeSet<Stretch>> {
    let mut found = BTreeSet::new();
    for record in ledger.records(timeline.keys())? {
        if record.route.is_none() && record.bypass.is_none() {
            continue;
        }
        let mut spans = Vec::from_iter(as_reviewed(repo, timeline, &record));
        for span in by_edits(timeline, &record)? {
            spans.extend(without_temporary_files(timeline, &record, &span));
            spans.extend(with_copies(repo, timeline, &record, &span));
            spans.push(span);
        }
        let longer = spans.into_iter().filter(|span| span.start() < span.end());
        found.extend(longer.map(|span| Stretch::new(timeline, &record, span)));
    }
    Ok(found)
}

/// After a fast-forward, the very commits that were reviewed are here.
fn as_reviewed(repo: &Repo, timeline: &Timeline, record: &Record) -> Option<Span> {
    let (base, head) = record.base_and_head()?;
    let end = timeline.position(head)?;
    let start = match timeline.position(base) {
        Some(position) => position + 1,
        // The base is older than the timeline, or came in by a merge.
        None if repo.is_ancestor(base, head) => {
            timeline.commits[..end].partition_point(|commit| repo.is_ancestor(commit.id, base))
        }
        None => return None,
    };
    Some(start..=end)
}

/// From the first commit that makes a part of the record's edits to the last.
fn by_edits(timeline: &Timeline, record: &Record) -> Result<Vec<Span>> {
    let mut by_step = Vec::new();
    for step in &record.files {
        by_step.push(timeline.spans_making(step)?);
    }
    by_step.retain(|spans| !spans.is_empty());
    let around = |anchor: &Span| {
        let distance = |span: &&Span| span.start().abs_diff(*anchor.start());
        let nearest = by_step.iter().filter_map(|spans| spans.iter().min_by_key(distance));
        nearest.fold(anchor.clone(), |all, span| {
            *all.start().min(span.start())..=*all.end().max(span.end())
        })
    };
    let rarest = by_step.iter().min_by_key(|spans| spans.len());
    Ok(rarest.into_iter().flatten().map(around).collect())
}

/// `span` with the neighbours that make it change no file but the record's.
///
/// ```text
/// base ── A ── B    A makes the reviewed edit and adds a debugging script. B only removes the script.
/// ```
fn without_temporary_files(timeline: &Timeline, record: &Record, span: &Span) -> Option<Span> {
    let mut span = span.clone();
    for _ in 0..REACH {
        let Stretch { foreign, .. } = Stretch::new(timeline, record, span.clone());
        if foreign.is_empty() {
            return Some(span);
        }
        let touches = |position: &usize| {
            timeline.changed_by(*position).iter().any(|path| foreign.contains(path))
        };
        let (start, end) = span.into_inner();
        span = match touches(&(end + 1)) {
            true => start..=end + 1,
            false => start.checked_sub(1).filter(touches)?..=end,
        };
    }
    None
}

/// `span` with the neighbours that are rebased copies of the reviewed commits, if this clone has those.
///
/// ```text
/// base ── A ── B ── C    B reverts A, so the reviewed edits lead only to C.
/// ```
fn with_copies(repo: &Repo, timeline: &Timeline, record: &Record, span: &Span) -> Option<Span> {
    let was_rebased = |(_, head): &(_, _)| timeline.position(*head).is_none() && repo.has(*head);
    let (base, head) = record.base_and_head().filter(was_rebased)?;
    let likeness = |commit: &Commit| (commit.author.mail.clone(), commit.message.clone());
    let mut originals = HashSet::new();
    for commit in first_parents(repo, head).take(MOST_ORIGINALS) {
        // git may have pruned a part of a deleted branch, and this is only a hint.
        let Some(commit) = commit.ok().filter(|commit| commit.id != base) else { break };
        if timeline.position(commit.id).is_some() {
            break;
        }
        originals.insert(likeness(&commit));
    }
    let is_copy = |commit: &&Commit| originals.contains(&likeness(commit));
    let (start, end) = span.clone().into_inner();
    let before = timeline.commits[..start].iter().rev().take(originals.len()).take_while(is_copy);
    let after = timeline.commits[end + 1..].iter().take(originals.len()).take_while(is_copy);
    Some(start - before.count()..=end + after.count())
}
