//! Finding the commits that one verdict is about, where a branch landed as several.
//!
//! This only says which commits to put to the gate together. The gate says what they are worth.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use crate::gate;
use crate::git::{Oid, RepoPath};
use crate::ledger::Key;
use crate::model::record::Record;
use crate::model::step::Version;
use crate::support::error::Result;

/// Successive first-parent commits, by their places among all that are audited.
pub type Span = RangeInclusive<usize>;

/// Commits to be judged as one change. Passes come first, and of those the longest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    pub objects: bool,
    length: std::cmp::Reverse<usize>,
    start: usize,
    /// The files that change meanwhile and that the verdict is not about. They are left out of the
    /// change, and no commit that touches one is a member.
    pub foreign: BTreeSet<RepoPath>,
    pub members: Vec<usize>,
}

impl Stretch {
    pub fn span(&self) -> Span {
        self.start..=self.start + self.length.0 - 1
    }
}

/// A branch's first-parent commits, each as one change.
pub struct Timeline<'a> {
    range: &'a gate::Range<'a>,
    places: HashMap<Oid, usize>,
    by_likeness: HashMap<String, usize>,
    /// What each commit does to each file, account aside.
    edits: Vec<Vec<(&'a RepoPath, Version, Version)>>,
}

impl<'a> Timeline<'a> {
    pub fn new(range: &'a gate::Range<'a>) -> Result<Timeline<'a>> {
        let commits = range.commits();
        let mut edits = vec![Vec::new(); commits.len()];
        for (path, file) in range.files()? {
            file.commits.iter().for_each(|&(place, old, new)| edits[place].push((path, old, new)));
        }
        Ok(Timeline {
            range,
            places: commits.iter().map(|commit| commit.id).zip(0..).collect(),
            by_likeness: commits.iter().map(|commit| commit.likeness()).zip(0..).collect(),
            edits,
        })
    }

    pub fn is_empty_at(&self, place: usize) -> bool {
        self.edits[place].is_empty()
    }

    pub fn stretches(&self) -> Result<BTreeSet<Stretch>> {
        let keys =
            self.range.keys()?.into_iter().chain(self.by_likeness.keys().cloned().map(Key::Commit));
        let mut found = BTreeSet::new();
        for record in self.range.ledger.records(keys)? {
            if record.route.is_some() || record.bypass.is_some() {
                let span = match self.as_reviewed(&record) {
                    Some(span) => Some(span),
                    None => self.as_rewritten(&record)?,
                };
                found.extend(
                    span.filter(|it| it.start() < it.end()).map(|it| self.stretch(&record, it)),
                );
            }
        }
        Ok(found)
    }

    /// After a fast-forward, the very commits that were reviewed are here.
    fn as_reviewed(&self, record: &Record) -> Option<Span> {
        let (repo, commits) = (&self.range.change.repo, self.range.commits());
        let (base, head) =
            record.base_and_head().filter(|_| record.tree.is_some() || record.is_old())?;
        let end = *self.places.get(&head).filter(|_| base != head)?;
        let start = match self.places.get(&base) {
            Some(place) => place + 1,
            // The base is older than the timeline, or came in by a merge.
            None => commits[..end].partition_point(|commit| repo.is_ancestor(commit.id, base)),
        };
        Some(start..=end)
    }

    /// From the first commit that is a copy of a reviewed one, or makes a reviewed edit, to the last.
    fn as_rewritten(&self, record: &Record) -> Result<Option<Span>> {
        let mut places: BTreeSet<usize> = record
            .commits
            .iter()
            .filter_map(|likeness| self.by_likeness.get(likeness))
            .copied()
            .collect();
        for step in &record.files {
            if let Some(file) = self.range.files()?.get(&step.path) {
                places.extend(
                    file.span_of(self.range, step)?
                        .into_iter()
                        .flat_map(|it| [*it.start(), *it.end()]),
                );
            }
        }
        Ok(places.first().zip(places.last()).map(|(first, last)| *first..=*last))
    }

    fn stretch(&self, record: &Record, span: Span) -> Stretch {
        let mut ends: HashMap<&RepoPath, (Version, Version)> = HashMap::new();
        for &(path, old, new) in self.edits[span.clone()].iter().flatten() {
            ends.entry(path).or_insert((old, new)).1 = new;
        }
        ends.retain(|path, (old, new)| old != new && record.step_on(path).is_none());
        let is_member =
            |place: &usize| self.edits[*place].iter().all(|(path, ..)| !ends.contains_key(path));
        Stretch {
            objects: record.rejects(),
            length: std::cmp::Reverse(span.clone().count()),
            start: *span.start(),
            members: span.filter(is_member).collect(),
            foreign: ends.into_keys().cloned().collect(),
        }
    }
}
