//! One item's records, in order.

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::rc::Rc;

use super::check_results::{CheckResult, Mutation, Outcome};
use super::record::{Record, RecordKind};
use super::verdict::{Marker, Route};
use crate::git::Identity;

/// A line that was meant as a record and cannot be read as one.
#[derive(Clone, Debug, PartialEq)]
pub struct Damaged {
    pub id: String,
    pub items: Vec<String>,
    pub problem: String,
}

#[derive(Default)]
pub struct History {
    /// Each after those that it follows. Of concurrent records, the stricter is later.
    records: Vec<Rc<Record>>,
    /// Those that no verdict follows yet.
    pub damaged: Vec<Damaged>,
    /// The strictest marker line that somebody wrote by hand.
    pub handwritten: Option<Marker>,
}

impl History {
    pub fn new(
        records: Vec<Rc<Record>>,
        mut damaged: Vec<Damaged>,
        handwritten: Option<Marker>,
    ) -> History {
        damaged.retain(|line| {
            !records.iter().any(|record| {
                record.kind == RecordKind::Verdict && record.follows.contains(&line.id)
            })
        });
        History { records: ordered(records), damaged, handwritten }
    }

    pub fn verdicts(&self) -> impl DoubleEndedIterator<Item = &Rc<Record>> {
        self.records.iter().filter(|record| record.kind == RecordKind::Verdict)
    }

    pub fn latest(&self) -> Option<&Rc<Record>> {
        self.verdicts().next_back()
    }

    pub fn on_change<'a>(
        &'a self,
        change_id: &'a str,
    ) -> impl DoubleEndedIterator<Item = &'a Rc<Record>> {
        self.verdicts().filter(move |record| record.change_id == change_id)
    }

    /// The round that a verdict on this change belongs to.
    pub fn round_of(&self, change_id: &str) -> usize {
        let mut seen = HashSet::new();
        let earlier = self.verdicts().take_while(|record| record.change_id != change_id);
        earlier.filter(|record| seen.insert(&record.change_id)).count() + 1
    }

    /// What a new record of this kind follows. Only a verdict settles a damaged line.
    pub fn tips(&self, kind: RecordKind) -> Vec<String> {
        let followed: HashSet<&String> =
            self.records.iter().flat_map(|record| &record.follows).collect();
        let records =
            self.records.iter().map(|record| &record.id).filter(|id| !followed.contains(id));
        records
            .chain(self.damaged.iter().map(|line| &line.id).filter(|_| kind == RecordKind::Verdict))
            .cloned()
            .collect()
    }

    /// The ids of all that the records for which `is_later` holds follow, directly or not.
    pub fn followed_by(&self, is_later: impl Fn(&Record) -> bool) -> HashSet<&str> {
        let mut followed = HashSet::new();
        for record in self.records.iter().rev() {
            if is_later(record) || followed.contains(record.id.as_str()) {
                followed.extend(record.follows.iter().map(String::as_str));
            }
        }
        followed
    }

    /// The distinct reviewers of the verdicts on this change for which `counts` holds.
    pub fn reviewers<'a>(
        &'a self,
        change_id: &'a str,
        counts: impl Fn(&Record) -> bool,
    ) -> Vec<&'a Identity> {
        self.on_change(change_id).filter(|record| counts(record)).fold(
            Vec::new(),
            |mut reviewers, record| {
                if !reviewers.iter().any(|known: &&Identity| {
                    known.is(&record.reviewer) || **known == record.reviewer
                }) {
                    reviewers.push(&record.reviewer);
                }
                reviewers
            },
        )
    }

    /// Whether the latest verdict waits for another reviewer, of `wanted` in all.
    pub fn awaits_reviewer(&self, wanted: usize) -> bool {
        self.latest().is_some_and(|latest| {
            let passes = || {
                self.reviewers(&latest.change_id, |record| {
                    record.is(Route::Accept) || record.is(Route::SecondReview)
                })
                .len()
            };
            latest.is(Route::SecondReview) || (latest.is(Route::Accept) && passes() < wanted)
        })
    }

    /// What `part` finds in this change's checks, less what has been run again since; latest first.
    fn last_runs<'a, T>(
        &'a self,
        change_id: &str,
        part: impl Fn(&Record) -> Option<&T>,
    ) -> Vec<&'a T> {
        let is_run = |record: &Record| {
            record.kind == RecordKind::Checks
                && record.change_id == change_id
                && part(record).is_some()
        };
        let repeated = self.followed_by(is_run);
        let last = self
            .records
            .iter()
            .rev()
            .filter(|record| is_run(record) && !repeated.contains(record.id.as_str()));
        last.filter_map(|record| part(record)).collect()
    }

    /// The latest run of `command` on this change. Of concurrent runs, a failure stands.
    pub fn result(&self, change_id: &str, command: &str) -> Option<&CheckResult> {
        self.last_runs(change_id, |record| record.results.iter().find(|run| run.command == command))
            .into_iter()
            .min_by_key(|run| run.outcome() == Outcome::Passed)
    }

    /// The latest mutation check on this change. One that crashed does not erase one that ran, and
    /// of concurrent ones, that with most survivors stands.
    pub fn mutation(&self, change_id: &str) -> Option<&Mutation> {
        self.last_runs(change_id, |record| {
            record.mutation.as_ref().filter(|run| run.not_checked.is_none())
        })
        .into_iter()
        .max_by_key(|run| run.survivors.len())
        .or_else(|| self.last_runs(change_id, |record| record.mutation.as_ref()).pop())
    }
}

/// Places records from the last backwards, each time the strictest that nothing unplaced follows.
fn ordered(records: Vec<Rc<Record>>) -> Vec<Rc<Record>> {
    let by_id: HashMap<&str, &Rc<Record>> =
        records.iter().map(|record| (record.id.as_str(), record)).collect();
    let mut followers: HashMap<&str, usize> = HashMap::new();
    for id in by_id.values().flat_map(|record| &record.follows) {
        *followers.entry(id).or_default() += 1;
    }
    let rank =
        |record: &Record| (record.kind == RecordKind::Checks, record.route, record.id.clone());
    let mut ready: BinaryHeap<_> = by_id
        .values()
        .filter(|record| !followers.contains_key(record.id.as_str()))
        .map(|record| rank(record))
        .collect();
    let mut order = Vec::new();
    while let Some(record) = ready.pop().and_then(|(.., id)| by_id.get(id.as_str())) {
        order.push(Rc::clone(record));
        for id in &record.follows {
            let left = followers.entry(id).or_insert(1);
            *left -= 1;
            ready.extend(by_id.get(id.as_str()).filter(|_| *left == 0).map(|record| rank(record)));
        }
    }
    order.reverse();
    order
}
