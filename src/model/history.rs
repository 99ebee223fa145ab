//! The records of one item or of several, in order.

use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::rc::Rc;

use super::check_results::{CheckResult, Mutation, Outcome};
use super::raised::Raised;
use super::record::{Record, RecordKind};
use super::verdict::{Marker, Route};
use crate::git::Identity;
use crate::support::error::Result;

/// A line that was meant as a record and cannot be read as one.
#[derive(Clone, Debug, PartialEq)]
pub struct Damaged {
    /// The id that it claims, or else its hash.
    pub id: String,
    pub hash: String,
    pub items: Vec<String>,
    pub problem: String,
    /// All of the line, in which the ids of commits and blobs may still be found.
    pub text: String,
}

impl Damaged {
    /// Whether `verdict` was given with the damage in sight. That it follows the id does not show
    /// this: it may have followed the record before that was damaged.
    pub fn is_settled_by(&self, verdict: &Record) -> bool {
        match &verdict.settles {
            Some(hashes) => hashes.contains(&self.hash),
            None => verdict.kind == RecordKind::Verdict && verdict.follows.contains(&self.id),
        }
    }
}

/// A verdict's marker line that somebody wrote into a note by hand.
#[derive(Clone, Debug, PartialEq)]
pub struct Handwritten {
    pub marker: Marker,
    pub hash: String,
    /// Any of them may be the item that it names.
    pub words: Vec<String>,
}

#[derive(Clone, Default)]
pub struct History {
    /// Each after those that it follows. Of concurrent records, the stricter is later.
    records: Vec<Rc<Record>>,
    /// Those that no verdict has settled.
    pub damaged: Vec<Damaged>,
    /// Those that some verdict has settled.
    pub settled: Vec<Damaged>,
    pub handwritten: Vec<Handwritten>,
    /// The number of the last round that another tool recorded.
    pub last_outside_round: Option<usize>,
}

impl History {
    pub fn new(
        records: Vec<Rc<Record>>,
        damaged: Vec<Damaged>,
        handwritten: Vec<Handwritten>,
    ) -> History {
        let is_settled = |line: &Damaged| records.iter().any(|record| line.is_settled_by(record));
        let (settled, damaged) = damaged.into_iter().partition(is_settled);
        History {
            records: ordered(records),
            damaged,
            settled,
            handwritten,
            last_outside_round: None,
        }
    }

    /// The same history, with these records too.
    pub fn with(self, more: Vec<Rc<Record>>) -> History {
        match more.is_empty() {
            true => self,
            false => History { records: ordered([self.records, more].concat()), ..self },
        }
    }

    /// The same history, in which each verdict lists in full the findings that it left open.
    pub fn with_open_findings<'a>(self, known: impl Iterator<Item = &'a Raised>) -> History {
        let by_id: HashMap<&str, &Raised> = known.map(|raised| (&*raised.id, raised)).collect();
        let mut records = self.records;
        for record in records.iter_mut().filter(|it| !it.left_open().is_empty()) {
            let Some(review) = &mut Rc::make_mut(record).review else { continue };
            let is_listed = |id: &&String| review.findings.iter().any(|raised| raised.id == **id);
            let left = review
                .left_open
                .iter()
                .filter(|id| !is_listed(id))
                .filter_map(|id| by_id.get(&**id));
            let left: Vec<Raised> =
                left.map(|raised| Raised { carried: true, ..(*raised).clone() }).collect();
            review.findings.extend(left);
        }
        History { records, ..self }
    }

    /// The same history, with what `change` makes of each record.
    pub fn map<E>(
        self,
        change: impl Fn(Rc<Record>) -> Result<Rc<Record>, E>,
    ) -> Result<History, E> {
        Ok(History {
            records: self.records.into_iter().map(change).collect::<Result<_, E>>()?,
            ..self
        })
    }

    /// Only the records for which `keep` holds. One that followed another still does, even if those
    /// between them are left out.
    pub fn retaining(self, keep: impl Fn(&Record) -> bool) -> History {
        // For each record that is left out, the nearest kept ones that it follows.
        let mut behind: HashMap<String, BTreeSet<String>> = HashMap::new();
        let mut records: Vec<Rc<Record>> = Vec::new();
        let mut kept = HashSet::new();
        for mut record in self.records {
            let indirect: BTreeSet<String> =
                record.follows.iter().filter_map(|id| behind.get(id)).flatten().cloned().collect();
            if !keep(&record) {
                let direct = record.follows.iter().filter(|id| kept.contains(*id)).cloned();
                behind.insert(record.id.clone(), direct.chain(indirect).collect());
                continue;
            }
            if !indirect.is_empty() {
                Rc::make_mut(&mut record).follows.extend(indirect);
            }
            kept.insert(record.id.clone());
            records.push(record);
        }
        History { records, ..self }
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Rc<Record>> {
        self.records.iter()
    }

    /// The strictest marker that somebody wrote by hand.
    pub fn handwritten_marker(&self) -> Option<Marker> {
        self.handwritten.iter().map(|line| line.marker).max()
    }

    /// What a new verdict lists as `settles`.
    pub fn lines_to_settle(&self) -> impl Iterator<Item = &String> {
        let damaged = self.damaged.iter().chain(&self.settled).map(|line| &line.hash);
        damaged.chain(self.handwritten.iter().map(|line| &line.hash))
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

    /// The verdicts, sorted into separate pieces of work, the oldest first. A verdict goes with those
    /// on the same change or item. One with no item goes with the round before it, if it has one.
    pub fn pieces(&self) -> Vec<Vec<&Rc<Record>>> {
        let mut pieces: Vec<Vec<&Rc<Record>>> = Vec::new();
        for verdict in self.verdicts() {
            let goes_with = |earlier: &&Rc<Record>| match verdict.has_no_item() {
                _ if verdict.change_id == earlier.change_id => true,
                true => earlier.has_no_item() && earlier.round + 1 == verdict.round,
                false => earlier.assignment.keys().any(|id| verdict.assignment.contains_key(id)),
            };
            let has_its_name =
                |piece: &[&Rc<Record>]| piece.iter().any(|it| it.items == verdict.items);
            let fitting = pieces.iter_mut().filter(|piece| piece.iter().rev().any(goes_with));
            match fitting.max_by_key(|piece| has_its_name(piece)) {
                Some(piece) => piece.push(verdict),
                None => pieces.push(vec![verdict]),
            }
        }
        pieces.sort_by_key(|piece| piece.first().map(|verdict| &verdict.time));
        pieces
    }

    /// The round that a verdict on this change belongs to.
    pub fn round_of(&self, change_id: &str) -> usize {
        if let Some(outside) = self.last_outside_round {
            let last = self.verdicts().map(|record| record.round).fold(outside, usize::max);
            let first = self.on_change(change_id).next();
            return first.map_or(last.saturating_add(1), |record| record.round);
        }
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

    /// The ids of the records that follow `earlier`, directly or not.
    pub fn following<'a>(&'a self, earlier: &'a Record) -> HashSet<&'a str> {
        let mut later = HashSet::from([earlier.id.as_str()]);
        for record in &self.records {
            if record.follows.iter().any(|id| later.contains(id.as_str())) {
                later.insert(&record.id);
            }
        }
        later.remove(earlier.id.as_str());
        later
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::seeded::for_all;

    /// Each follows the earlier ones whose bit is set, and every other one rejects.
    fn records(follows: &[u8]) -> Vec<Rc<Record>> {
        let record = |(index, bits): (usize, &u8)| Record {
            id: index.to_string(),
            follows: (0..index)
                .filter(|bit| bits >> bit & 1 == 1)
                .map(|bit| bit.to_string())
                .collect(),
            route: Some([Route::Fix, Route::Accept][index % 2]),
            ..Record::default()
        };
        follows.iter().enumerate().map(record).map(Rc::new).collect()
    }

    fn history(records: Vec<Rc<Record>>) -> History {
        History::new(records, Vec::new(), Vec::new())
    }

    fn ids(history: &History) -> Vec<&str> {
        history.records().map(|record| record.id.as_str()).collect()
    }

    #[test]
    fn of_two_concurrent_verdicts_the_stricter_is_the_latest() {
        assert_eq!(ids(&history(records(&[0, 0]))), ["1", "0"]);
        assert_eq!(ids(&history(records(&[0, 1]))), ["0", "1"]);
    }

    #[test]
    fn the_order_is_the_same_in_every_clone_and_survives_leaving_records_out() {
        for_all(500, proptest::collection::vec(any::<u8>(), 1..8), |follows| {
            let (one, other) = (
                history(records(&follows)),
                history(records(&follows).into_iter().rev().collect()),
            );
            assert_eq!(ids(&one), ids(&other));
            let fewer = other.retaining(|record| record.id != "2");
            for (place, id) in ids(&one).into_iter().enumerate().filter(|(_, id)| *id != "2") {
                let mut earlier = one.followed_by(|record| record.id == id);
                assert!(earlier.iter().all(|earlier| ids(&one)[..place].contains(earlier)));
                earlier.remove("2");
                let mut still = fewer.followed_by(|record| record.id == id);
                still.remove("2");
                assert_eq!(still, earlier);
            }
        });
    }
}
