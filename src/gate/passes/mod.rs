//! Rule 1: a pass is taken whole, and once.
//!
//! ```text
//! base ── A ── B ── C    One pass is on A, and another on B and C.
//!      └─p1─┘└──p2──┘    Together they lead from the base to head.
//! ```
//!
//! Each file of a pass is a step from one version to another. [`matching`] finds where in the range
//! a step can be taken, [`chains`] which passes lie whole on a way from the base to head, and
//! [`intake`] which of those the target has had once already.

mod chains;
pub mod intake;
mod matching;
mod three_way;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

pub use chains::Coverage;

use super::Range;
use super::quorum::{Kind, Need};
use crate::change::File;
use crate::git::{Identity, RepoPath};
use crate::ledger::Key;
use crate::model::history::History;
use crate::model::people::People;
use crate::model::record::Record;
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::Result;
use chains::{Graph, Voice};

/// The records that could let some of the range through, and where their steps lie in it.
pub struct Passes {
    /// A pass is known by its place here. The moves to an archive come after the last.
    pub records: Vec<Rc<Record>>,
    archivings: usize,
    graphs: BTreeMap<RepoPath, Graph>,
    people: People,
}

impl Passes {
    pub fn of(range: &Range, tied: &History) -> Result<Passes> {
        let records = candidates(range, tied)?;
        // Archiving a finished item moves its files, and changes nothing that a verdict was about.
        let moves = range.archived().into_iter().map(|(former, file)| {
            let version = file.versions().1;
            [(former, version, None), (file.path().clone(), None, version)]
                .map(|(path, from, to)| Step::new(path, from, to, "", 0))
        });
        let moves: Vec<[Step; 2]> = moves.collect();
        let changed = range.change.reviewable_files().map(File::path);
        let mut steps: BTreeMap<&RepoPath, Vec<matching::Candidate>> =
            changed.map(|path| (path, Vec::new())).collect();
        for (pass, record) in records.iter().enumerate() {
            let fork = matching::fork_of(range, record)?;
            for step in range.steps(record) {
                steps.entry(&step.path).or_default().push(matching::Candidate { pass, step, fork });
            }
        }
        for (pass, pair) in (records.len()..).zip(&moves) {
            for step in pair {
                let candidate = matching::Candidate { pass, step, fork: None };
                steps.entry(&step.path).or_default().push(candidate);
            }
        }
        let graph = |(path, steps): (&RepoPath, Vec<_>)| {
            Ok((path.clone(), matching::graph(range, path, &steps)?))
        };
        let graphs = steps.into_iter().map(graph).collect::<Result<_>>()?;
        let people = range.requirements.quorums.people.clone();
        Ok(Passes { records, archivings: moves.len(), graphs, people })
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.graphs.keys()
    }

    /// What the `chosen` passes cover, where any one of them is enough for a file.
    pub fn cover(&self, chosen: impl IntoIterator<Item = usize>) -> Coverage {
        self.cover_meeting(chosen, &|_| &[])
    }

    /// What the `chosen` passes cover, where the reviewers of each file have to meet its `needs`.
    pub fn cover_meeting<'n>(
        &self,
        chosen: impl IntoIterator<Item = usize>,
        needs: &dyn Fn(&RepoPath) -> &'n [Need],
    ) -> Coverage {
        let archivings = self.records.len()..self.records.len() + self.archivings;
        let chosen: BTreeSet<usize> = chosen.into_iter().chain(archivings).collect();
        let mut reviewers: Vec<&Identity> = Vec::new();
        let mut numbers = BTreeMap::new();
        for (pass, record) in chosen.iter().filter_map(|it| Some((*it, self.records.get(*it)?))) {
            let known = reviewers.iter().position(|it| self.people.are_one(it, &record.reviewer));
            numbers.insert(pass, known.unwrap_or(reviewers.len()));
            reviewers.extend(known.is_none().then_some(&record.reviewer));
        }
        let needs_people = |path: &RepoPath| needs(path).iter().any(|it| it.of != Kind::Reviewer);
        let voice = |pass: usize, path: &RepoPath| match self.records.get(pass) {
            Some(record) if record.unread.contains(path) => Voice::Unread,
            Some(record) if record.bypass.is_some() => Voice::NoneNeeded,
            Some(record) if !record.is_by_agent() && needs_people(path) => {
                Voice::Person(numbers[&pass])
            }
            Some(_) => Voice::Reviewer(numbers[&pass]),
            None => Voice::NoneNeeded,
        };
        let meet = |voices: &[Voice], need: &Need| {
            let counting = voices.iter().filter_map(|voice| {
                let (Voice::Reviewer(number) | Voice::Person(number)) = *voice else { return None };
                let is_person = matches!(voice, Voice::Person(_));
                need.of.includes(&self.people, reviewers[number], is_person).then_some(number)
            });
            counting.collect::<BTreeSet<_>>().len() >= need.count
        };
        let is_enough = |path: &RepoPath, voices: &[Voice]| {
            voices.contains(&Voice::NoneNeeded) || needs(path).iter().all(|it| meet(voices, it))
        };
        chains::cover(&self.graphs, chosen, &voice, &is_enough)
    }
}

/// The passes and bypasses that are tied to the range or share something with it, oldest first.
fn candidates(range: &Range, tied: &History) -> Result<Vec<Rc<Record>>> {
    let lets_through = |record: &Rc<Record>| {
        let is_pass = matches!(record.route, Some(Route::Accept | Route::SecondReview));
        (is_pass || record.bypass.is_some()) && !(range.is_later)(record)
    };
    let mut found: Vec<Rc<Record>> =
        tied.records().filter(|it| lets_through(it)).cloned().collect();
    let mut ids: HashSet<String> = found.iter().map(|record| record.id.clone()).collect();
    let mut keys = if range.ledger.is_empty() { HashSet::new() } else { range.keys()? };
    let (mut asked, mut expanded) = (HashSet::new(), 0);
    while !keys.is_empty() {
        asked.extend(keys.iter().cloned());
        let more = range.ledger.records(keys.drain())?.into_iter().filter(lets_through);
        found.extend(more.filter(|record| ids.insert(record.id.clone())));
        // After a squash, a pass may build on a version that no commit has. Another pass leads there.
        for record in &found[std::mem::replace(&mut expanded, found.len())..] {
            let starts = record.files.iter().map(|step| Key::To(step.path.clone(), step.from()));
            let starts: Vec<Key> = starts.filter(|key| !asked.contains(key)).collect();
            if !starts.is_empty() && matching::fork_of(range, record)?.is_none() {
                keys.extend(starts);
            }
        }
    }
    // A pass that waited for a second review is a pass once it has had one.
    let accepted = found.iter().filter(|record| record.is(Route::Accept) && !record.is_partial);
    let accepted: HashSet<String> = accepted.map(|record| record.change_id.clone()).collect();
    found.retain(|it| !it.is(Route::SecondReview) || accepted.contains(&it.change_id));
    found.sort_by(|one, other| (&one.time, &one.id).cmp(&(&other.time, &other.id)));
    Ok(found)
}
