//! Random histories, held against a plain statement of what the gate must never do.
//!
//! A history is a list of events on three files. The checks below read that list, and share no code
//! with the decision.

use std::cell::Cell;

use proptest::prelude::*;

use super::*;
use crate::git::{Entry, Identity, Mode, Oid};
use crate::model::history::Damaged;
use crate::model::record::{BriefedAssignment, Judgement, Proof, RecordKind, Via};
use crate::model::review::ReviewFinding;
use crate::model::rounds::{Duty, Level, Raised};
use crate::model::step::{Step, Version};
use crate::model::verdict::Route;
use crate::support::error::Error;
use crate::support::seeded::for_all;

/// The version of each file. The base is all zeros.
type Tree = [u8; 3];
const BASE: Tree = [0; 3];
const AUTHOR: u8 = 0;
/// The last stands for a review with `--no-item`.
const ITEMS: [&str; 3] = ["one", "two", "branch"];

#[derive(Clone, Debug)]
enum Event {
    Edit {
        file: usize,
        version: u8,
    },
    /// An amend or a squash: the commits so far are replaced by one.
    Rewrite,
    Verdict(Verdict),
}

#[derive(Clone, Debug)]
struct Verdict {
    route: Route,
    reviewer: u8,
    item: usize,
    is_signed: bool,
    is_by_run: bool,
    overrides: bool,
    /// A rejection raises a finding, and a pass resolves all that it has seen.
    with_findings: bool,
    /// It is about the edits since the last verdict, and not since the base.
    is_stacked: bool,
    /// It was given in a clone that lacked the verdict before it.
    is_concurrent: bool,
}

/// A verdict, and where it was given.
#[derive(Clone)]
struct Given {
    verdict: Verdict,
    from: Tree,
    to: Tree,
    is_at_a_commit: bool,
    /// How many of the verdicts before it its reviewer's clone had.
    seen: usize,
}

#[derive(Clone, Debug)]
struct Rules {
    independent: bool,
    signed: bool,
    reviewers: usize,
}

struct World {
    rules: Rules,
    head: Tree,
    given: Vec<Given>,
}

fn rarely() -> impl Strategy<Value = bool> {
    proptest::bool::weighted(0.15)
}

fn worlds() -> impl Strategy<Value = (Rules, Vec<Event>)> {
    let route =
        prop_oneof![6 => Just(Route::Accept), 3 => Just(Route::Fix), 1 => Just(Route::Undecided)];
    let item = prop_oneof![3 => Just(0), 1 => 1..ITEMS.len()];
    let how = (rarely(), rarely(), rarely(), any::<bool>(), rarely(), rarely());
    let verdict = (route, 0..4u8, item, how).prop_map(|(route, reviewer, item, how)| {
        let (is_unsigned, is_by_run, overrides, with_findings, is_stacked, is_concurrent) = how;
        let is_signed = !is_unsigned;
        Event::Verdict(Verdict {
            route,
            reviewer,
            item,
            is_signed,
            is_by_run,
            overrides,
            with_findings,
            is_stacked,
            is_concurrent,
        })
    });
    let edit = (0..BASE.len(), 0..3u8).prop_map(|(file, version)| Event::Edit { file, version });
    let event = prop_oneof![3 => edit, 1 => Just(Event::Rewrite), 7 => verdict];
    let rules = (any::<bool>(), any::<bool>(), rarely()).prop_map(|(independent, signed, two)| {
        Rules { independent, signed, reviewers: 1 + usize::from(two) }
    });
    (rules, proptest::collection::vec(event, 1..12))
}

fn path(file: usize) -> RepoPath {
    RepoPath::new(format!("file-{file}"))
}

fn version(number: u8) -> Version {
    Some(Entry { mode: Mode::File, id: Oid::from_hex(format!("{number:040}").as_bytes()).ok()? })
}

fn differing(from: Tree, to: Tree) -> impl Iterator<Item = usize> {
    (0..from.len()).filter(move |file| from[*file] != to[*file])
}

fn change_id(from: Tree, to: Tree) -> String {
    differing(from, to).map(|file| format!("{file}:{}>{} ", from[file], to[file])).collect()
}

impl Given {
    fn change_id(&self) -> String {
        change_id(self.from, self.to)
    }

    fn files(&self) -> impl Iterator<Item = usize> {
        differing(self.from, self.to)
    }
}

impl World {
    fn after(rules: Rules, events: Vec<Event>) -> World {
        let mut world = World { rules, head: [1, 0, 0], given: Vec::new() };
        for event in events {
            match event {
                Event::Edit { file, version } => world.head[file] = version,
                Event::Rewrite => {
                    world.given.iter_mut().for_each(|given| given.is_at_a_commit = false)
                }
                Event::Verdict(verdict) => {
                    let last = world.given.last().filter(|_| verdict.is_stacked);
                    let (from, to) = (last.map_or(BASE, |last| last.to), world.head);
                    let seen = world.given.len().saturating_sub(verdict.is_concurrent.into());
                    world.given.extend((from != to).then_some(Given {
                        verdict,
                        from,
                        to,
                        is_at_a_commit: true,
                        seen,
                    }));
                }
            }
        }
        world
    }

    fn is_trusted(&self, given: &Given) -> bool {
        (given.verdict.is_signed || !self.rules.signed)
            && (given.verdict.reviewer != AUTHOR || !self.rules.independent)
    }

    fn trusted_passes(&self) -> impl Iterator<Item = (usize, &Given)> {
        let is_pass =
            |given: &Given| given.verdict.route == Route::Accept && self.is_trusted(given);
        self.given.iter().enumerate().filter(move |(_, given)| is_pass(given))
    }

    /// Whether passes that meet the rules lead from the file's base version to head's.
    fn is_covered(&self, file: usize) -> bool {
        let has_enough = |pass: &Given| {
            let same =
                self.trusted_passes().filter(|(_, other)| other.change_id() == pass.change_id());
            let reviewers: BTreeSet<u8> = same.map(|(_, other)| other.verdict.reviewer).collect();
            reviewers.len() >= self.rules.reviewers
        };
        let mut reached = BTreeSet::from([BASE[file]]);
        for _ in &self.given {
            for (_, pass) in self.trusted_passes().filter(|(_, pass)| has_enough(pass)) {
                if reached.contains(&pass.from[file]) {
                    reached.insert(pass.to[file]);
                }
            }
        }
        reached.contains(&self.head[file])
    }

    /// Whether a later pass answers the rejection at `index`. On the very code that was rejected,
    /// that takes one of the three grounds.
    fn is_answered(&self, index: usize) -> bool {
        let rejection = &self.given[index];
        let is_branch = rejection.verdict.item == ITEMS.len() - 1;
        let later = || self.trusted_passes().filter(|(later, _)| *later > index);
        let is_resolved = rejection.verdict.with_findings
            && later().any(|(_, pass)| pass.verdict.with_findings && pass.seen > index);
        later().any(|(_, pass)| {
            let is_same_item = pass.verdict.item == rejection.verdict.item;
            let changed_their_mind =
                pass.verdict.reviewer == rejection.verdict.reviewer && !pass.verdict.is_by_run;
            let has_grounds = changed_their_mind || is_resolved || pass.verdict.overrides;
            (if is_same_item { pass.seen > index } else { is_branch })
                && (pass.change_id() != rejection.change_id() || has_grounds)
        })
    }

    fn record(&self, index: usize) -> Record {
        let Given { verdict, from, to, seen, .. } = &self.given[index];
        let earlier =
            || (0..*seen).filter(|earlier| self.given[*earlier].verdict.item == verdict.item);
        let item = ITEMS[verdict.item].to_owned();
        let wording =
            BriefedAssignment { briefed: String::new(), head: String::new(), criteria_before: 0 };
        let mut review = Judgement::default();
        if verdict.with_findings && verdict.route == Route::Fix {
            let (id, finding) = (format!("f-{index}"), ReviewFinding::default());
            review.findings.push(Raised {
                id,
                level: Level::Major,
                duty: Duty::Fix,
                round: 1,
                carried: false,
                finding,
                anchor: None,
            });
        } else if verdict.with_findings
            && self.is_trusted(&self.given[index])
            && verdict.route == Route::Accept
        {
            review.resolved = earlier().map(|earlier| format!("f-{earlier}")).collect();
        }
        Record {
            kind: RecordKind::Verdict,
            id: format!("record-{index:02}"),
            follows: earlier().map(|earlier| format!("record-{earlier:02}")).collect(),
            time: format!("{index:02}"),
            reviewer: Identity::parse(&format!("person-{}", verdict.reviewer)),
            independent: verdict.reviewer != AUTHOR,
            change_id: change_id(*from, *to),
            files: differing(*from, *to)
                .map(|file| Step::new(path(file), version(from[file]), version(to[file]), "", 0))
                .collect(),
            assignment: BTreeMap::from_iter((item != "branch").then(|| (item.clone(), wording))),
            items: vec![item],
            route: Some(verdict.route),
            review: Some(review),
            via: if verdict.is_by_run { Via::Run } else { Via::Direct },
            overridden: verdict.overrides.then(|| "a reason".to_owned()),
            settles: Some(Vec::new()),
            proof: match self.rules.signed && !verdict.is_signed {
                true => Proof::Lacking("it is not signed".to_owned()),
                false => Proof::NotAsked,
            },
            ..Record::default()
        }
    }

    fn fate(&self, given: &Given) -> Fate {
        if given.files().all(|file| self.head[file] == BASE[file] && given.to[file] != BASE[file]) {
            Fate::Gone
        } else if given.files().all(|file| self.head[file] == given.to[file]) {
            let seen =
                differing(BASE, self.head).filter(|file| self.head[*file] == given.to[*file]);
            Fate::Intact(seen.map(path).collect())
        } else {
            Fate::Changed
        }
    }

    fn bears_on_head(&self, given: &Given) -> bool {
        given.is_at_a_commit || matches!(self.fate(given), Fate::Intact(_))
    }

    /// With the record at `damaged`, if any, no longer readable.
    fn facts(&self, damaged: Option<usize>) -> Facts {
        let (mut records, mut lines, mut placements) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut named = BTreeSet::from([ITEMS[0]]);
        for (index, given) in self.given.iter().enumerate() {
            let record = Rc::new(self.record(index));
            if damaged == Some(index) {
                let (id, items) = (record.id.clone(), record.items.clone());
                lines.push(Damaged {
                    hash: id.clone(),
                    id,
                    items,
                    problem: String::new(),
                    text: String::new(),
                });
                named.extend(self.bears_on_head(given).then_some(ITEMS[given.verdict.item]));
                continue;
            }
            let placement = Placement {
                record: Rc::clone(&record),
                edges: record
                    .files
                    .iter()
                    .map(|step| (step.path.clone(), vec![(step.from(), step.to())]))
                    .collect(),
                bearing: if self.bears_on_head(given) { Bearing::Sure } else { Bearing::None },
                has_landed: false,
                fate: self.fate(given),
                lost_because: None,
            };
            placements.insert(record.id.clone(), placement);
            records.push(record);
        }
        let changed: BTreeSet<RepoPath> = differing(BASE, self.head).map(path).collect();
        let item = |id: &str| ItemFacts {
            item: Lookup::Absent,
            is_named: named.contains(id),
            files: changed.clone(),
        };
        Facts {
            requirements: Requirements {
                independent: self.rules.independent,
                reviewers: self.rules.reviewers,
                ..Requirements::default()
            },
            change_id: change_id(BASE, self.head),
            ends: (0..BASE.len())
                .map(|file| (path(file), (version(BASE[file]), version(self.head[file]))))
                .collect(),
            history: History::new(records, lines, Vec::new()),
            placements,
            items: ITEMS.into_iter().map(|id| (id.to_owned(), item(id))).collect(),
            ..Facts::default()
        }
    }
}

#[test]
fn nothing_passes_uncovered_or_over_an_unanswered_rejection() {
    let (passed, over_a_rejection) = (Cell::new(0), Cell::new(0));
    for_all(6000, worlds(), |(rules, events)| {
        let world = World::after(rules, events);
        if world.head == BASE || !decide(&world.facts(None)).state.is_clear() {
            return;
        }
        passed.update(|count| count + 1);
        for file in differing(BASE, world.head) {
            assert!(world.is_covered(file), "no qualified pass covers file {file}");
        }
        for (index, given) in world.given.iter().enumerate() {
            if given.verdict.route == Route::Fix
                && world.bears_on_head(given)
                && world.fate(given) != Fate::Gone
            {
                assert!(world.is_answered(index), "rejection {index} was never answered");
                over_a_rejection.update(|count| count + 1);
            }
        }
    });
    // A gate that refused everything would meet the rest of this test.
    assert!(
        passed.get() > 1000 && over_a_rejection.get() > 200,
        "{passed:?}, {over_a_rejection:?}"
    );
}

#[test]
fn damage_never_turns_a_refusal_into_a_pass() {
    for_all(2000, worlds(), |(rules, events)| {
        let world = World::after(rules, events);
        if world.head == BASE || decide(&world.facts(None)).state.is_clear() {
            return;
        }
        for index in 0..world.given.len() {
            assert!(
                !decide(&world.facts(Some(index))).state.is_clear(),
                "record {index} was damaged"
            );
        }
        for id in ITEMS {
            let mut facts = world.facts(None);
            facts
                .items
                .entry(id.to_owned())
                .and_modify(|item| item.item = Lookup::Unreadable(Error::new("torn")));
            assert!(!decide(&facts).state.is_clear(), "item {id} was damaged");
        }
    });
}

#[test]
fn a_qualified_pass_on_the_whole_change_is_enough() {
    for_all(500, worlds(), |(rules, mut events)| {
        let is_objection = |event: &Event| matches!(event, Event::Verdict(verdict) if verdict.route != Route::Accept);
        events.retain(|event| !is_objection(event));
        events.extend([1, 2].map(|reviewer| {
            Event::Verdict(Verdict {
                route: Route::Accept,
                reviewer,
                item: 0,
                is_signed: true,
                is_by_run: false,
                overrides: false,
                with_findings: false,
                is_stacked: false,
                is_concurrent: false,
            })
        }));
        let world = World::after(rules, events);
        assert!(world.head == BASE || decide(&world.facts(None)).state == State::Passed);
    });
}
