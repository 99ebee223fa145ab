//! The state of a range, of each of its items and of each of its files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::coverage::{Coverage, Edges, cover_with};
use super::objections::{self, Objection};
use super::passes::{Assessment, Passes};
use super::{Bearing, Facts, Placement, State};
use crate::git::RepoPath;
use crate::model::history::Damaged;
use crate::model::record::{Proof, Record};
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::text;

pub struct Decision {
    pub state: State,
    /// Worst first.
    pub items: Vec<ItemDecision>,
    /// Every changed file.
    pub files: BTreeMap<RepoPath, FileDecision>,
    /// The uncovered files that the user should be told of.
    pub culprits: BTreeSet<RepoPath>,
    /// Why nobody reviewed a range that is `exempt`.
    pub exemption: Option<String>,
}

pub struct ItemDecision {
    pub id: String,
    pub state: State,
    pub reason: String,
    /// Whether running the checks is what it needs.
    pub wants_checks: bool,
    /// The changed files that its commits touch, or that its verdict is about.
    pub files: BTreeSet<RepoPath>,
    /// Its latest pass or bypass that counts here.
    pub counted: Option<Rc<Record>>,
    /// Who gave its passes that count here.
    pub passed_by: Vec<String>,
    /// For a stale item: a sound pass, after which only the rest needs a review.
    pub builds_on: Option<Rc<Record>>,
    /// Its verdicts and bypasses, oldest first.
    pub records: Vec<Rc<Record>>,
}

impl ItemDecision {
    pub fn latest(&self) -> Option<&Rc<Record>> {
        self.records.iter().rfind(|record| record.route.is_some())
    }
}

pub enum FileDecision {
    /// By these passes or bypasses, from the base to head. A move to an archive needs none.
    Covered(Vec<Rc<Record>>),
    Uncovered(String),
}

/// What some of the placed records cover.
struct Covered<'a> {
    coverage: Coverage,
    /// The records that count, by id.
    counted: BTreeMap<&'a str, &'a Placement>,
}

struct Deciding<'a> {
    facts: &'a Facts,
    placements: Vec<&'a Placement>,
    passes: Passes<'a>,
    /// Under the passes that stand, and under those of them that meet the requirements. The second
    /// takes in the bypasses, if it then covers all that needs a review.
    by_all_passes: Covered<'a>,
    by_qualified_passes: Covered<'a>,
    objections: Vec<Objection<'a>>,
    /// If every uncovered file is exempt: the reason to print.
    exemption: Option<String>,
    /// Each item's verdicts and bypasses, oldest first.
    records_of: HashMap<&'a str, Vec<&'a Rc<Record>>>,
}

pub fn decide(facts: &Facts) -> Decision {
    let deciding = Deciding::new(facts);
    let mut items: Vec<ItemDecision> =
        deciding.involved_items().into_iter().map(|id| deciding.item(id)).collect();
    let Covered { coverage, counted } = &deciding.by_qualified_passes;
    let exemption = deciding.exemption.clone();
    let by_files = match &exemption {
        Some(_) => State::Exempt,
        None if !coverage.uncovered.is_empty() => State::Unreviewed,
        None if counted.values().any(|placed| placed.record.bypass.is_some()) => State::Bypassed,
        None => State::Passed,
    };
    items.sort_by_key(|item| item.state);
    let changed = facts.ends.keys().filter(|path| facts.is_changed(path));
    Decision {
        state: items.iter().map(|item| item.state).fold(by_files, State::min),
        files: changed.map(|path| (path.clone(), deciding.file(path))).collect(),
        culprits: if exemption.is_some() { BTreeSet::new() } else { coverage.culprits().clone() },
        items,
        exemption,
    }
}

impl<'a> Covered<'a> {
    /// By the candidates that are sound. Telling that can cost a walk of the history, so it is asked
    /// only of those that would count, and the coverage is worked out again if one fails.
    fn by(
        facts: &Facts,
        placements: &[&'a Placement],
        is_candidate: impl Fn(&Record) -> bool,
        is_sound: impl Fn(&'a Record) -> bool,
    ) -> Covered<'a> {
        let mut candidates: BTreeMap<usize, &Edges> = (0..)
            .zip(placements)
            .filter(|(_, placed)| !placed.edges.is_empty() && is_candidate(&placed.record))
            .map(|(index, placed)| (index, &placed.edges))
            .collect();
        loop {
            let coverage = cover_with(&facts.ends, &facts.stand_ins, &candidates);
            let before = candidates.len();
            candidates.retain(|index, _| {
                !coverage.counted.contains(index) || is_sound(&placements[*index].record)
            });
            if candidates.len() == before {
                let counted = coverage.counted.iter().map(|index| placements[*index]);
                let counted = counted.map(|placed| (placed.record.id.as_str(), placed)).collect();
                return Covered { counted, coverage };
            }
        }
    }

    fn is_whole(&self) -> bool {
        self.coverage.uncovered.is_empty()
    }

    fn exemption(&self, facts: &Facts) -> Option<String> {
        let globs = self.coverage.uncovered.iter().map(|path| facts.exempt.get(path));
        let globs = text::joined(globs.collect::<Option<BTreeSet<_>>>()?);
        let is_any_covered = self.coverage.chains.values().any(|chain| !chain.is_empty());
        let it = if is_any_covered { "the rest" } else { "it" };
        (!self.is_whole()).then(|| format!("{it} changes only {globs}, which the settings exempt"))
    }

    /// Whether the record covers something that the base does not have yet.
    fn has(&self, record: &Record) -> bool {
        self.counted.get(record.id.as_str()).is_some_and(|placed| !placed.has_landed)
    }
}

impl<'a> Deciding<'a> {
    fn new(facts: &'a Facts) -> Deciding<'a> {
        let placements: Vec<&Placement> = facts.placements.values().collect();
        let passes = Passes::new(facts);
        let is_pass = |record: &Record| record.is(Route::Accept);
        let is_qualified =
            |pass: &'a Record| passes.stands(pass) && passes.unmet_requirement(pass).is_none();
        let is_bypass = |record: &Record| {
            facts.requirements.allows_bypass
                && record.bypass.is_some()
                && !matches!(record.proof, Proof::Lacking(_))
        };
        let by_all_passes = Covered::by(facts, &placements, is_pass, |pass| passes.stands(pass));
        let mut by_qualified_passes = Covered::by(facts, &placements, is_pass, is_qualified);
        let is_enough =
            |covered: &Covered| covered.is_whole() || covered.exemption(facts).is_some();
        if !is_enough(&by_qualified_passes)
            && placements.iter().any(|placed| is_bypass(&placed.record))
        {
            let with_bypasses = Covered::by(
                facts,
                &placements,
                |record| is_pass(record) || is_bypass(record),
                |record| is_bypass(record) || is_qualified(record),
            );
            if is_enough(&with_bypasses) {
                by_qualified_passes = with_bypasses;
            }
        }
        let counted: HashSet<&str> = by_all_passes
            .counted
            .iter()
            .filter(|(_, placed)| !placed.has_landed)
            .map(|(id, _)| *id)
            .collect();
        let objections = objections::standing(facts, &passes, &counted);
        let mut records_of: HashMap<&str, Vec<&Rc<Record>>> = HashMap::new();
        for record in facts
            .history
            .records()
            .filter(|record| record.route.is_some() || record.bypass.is_some())
        {
            record.items.iter().for_each(|item| records_of.entry(item).or_default().push(record));
        }
        Deciding {
            facts,
            placements,
            passes,
            exemption: by_qualified_passes.exemption(facts),
            by_all_passes,
            by_qualified_passes,
            objections,
            records_of,
        }
    }

    /// The items that are named, and those whose records are about this range.
    fn involved_items(&self) -> BTreeSet<&'a str> {
        let named =
            self.facts.items.iter().filter(|(_, item)| item.is_named).map(|(id, _)| id.as_str());
        let mut ids: BTreeSet<&str> = named.collect();
        let of = |wanted: &dyn Fn(&Placement) -> bool| -> Vec<&'a str> {
            let records =
                self.placements.iter().filter(|placed| wanted(placed)).map(|placed| &placed.record);
            records.flat_map(|record| &record.items).map(String::as_str).collect()
        };
        let is_pass = |placed: &Placement| placed.record.is(Route::Accept);
        ids.extend(of(&|placed| {
            let record = &placed.record;
            (placed.bearing == Bearing::Sure && record.route.is_some())
                || self.by_all_passes.has(record)
                || self.by_qualified_passes.has(record)
        }));
        if !self.by_qualified_passes.is_whole() {
            ids.extend(of(&|placed| is_pass(placed) && placed.bearing == Bearing::Partial));
        }
        // An amend that names nothing leaves only this likeness to tell stale from unreviewed.
        if ids.is_empty() {
            ids.extend(of(&|placed| is_pass(placed) && placed.bearing == Bearing::SameStart));
        }
        ids
    }

    fn item(&self, id: &str) -> ItemDecision {
        let records = self.records_of.get(id).map_or(&[][..], Vec::as_slice);
        let last = |wanted: &dyn Fn(&Record) -> bool| {
            records.iter().rfind(|record| wanted(record)).copied()
        };
        // A pass on later work must not hide that some of the item was only bypassed.
        let counted =
            last(&|record| record.bypass.is_some() && self.by_qualified_passes.has(record))
                .or_else(|| last(&|record| self.by_qualified_passes.has(record)));
        let standing = last(&|record| self.by_all_passes.has(record));
        let (latest, last_pass) =
            (last(&|record| record.route.is_some()), last(&|record| record.is(Route::Accept)));
        let Assessment { state, reason, wants_checks } = self
            .in_the_way(id)
            .unwrap_or_else(|| self.by_coverage(id, counted, standing, last_pass));
        let mut files = self.facts.items.get(id).map(|item| item.files.clone()).unwrap_or_default();
        let covering = records.iter().filter(|record| self.by_qualified_passes.has(record));
        let about = covering
            .copied()
            .chain(standing)
            .chain(latest.filter(|it| it.rejects() || state == State::Stale));
        let objected = self.objections_to(id).map(|objection| objection.record);
        let paths = about.map(|record| &**record).chain(objected).flat_map(|record| &record.files);
        let paths = paths.map(|step| &step.path);
        files.extend(paths.filter(|path| self.facts.is_changed(path)).cloned());
        let is_sound = |record: &&'a Rc<Record>| {
            state == State::Stale
                && record.is(Route::Accept)
                && self.passes.unmet_requirement(record).is_none()
        };
        let passes = records
            .iter()
            .filter(|record| record.is(Route::Accept) && self.by_qualified_passes.has(record));
        let passed_by: BTreeSet<&String> = passes.map(|record| &record.reviewer.name).collect();
        ItemDecision {
            id: id.to_owned(),
            state,
            reason,
            wants_checks,
            files,
            counted: counted.cloned(),
            passed_by: passed_by.into_iter().cloned().collect(),
            builds_on: counted.or(latest).filter(is_sound).cloned(),
            records: records.iter().copied().cloned().collect(),
        }
    }

    fn objections_to(&self, id: &str) -> impl DoubleEndedIterator<Item = &Objection<'a>> {
        self.objections.iter().filter(move |objection| objection.items.iter().any(|it| *it == id))
    }

    /// What keeps an item from passing, whatever is covered: the worst, and of equals the latest.
    fn in_the_way(&self, id: &str) -> Option<Assessment> {
        let history = &self.facts.history;
        let is_ours = |items: &[String]| items.iter().any(|item| item == id);
        // The line may have been a rejection, so only a pass that counts can settle it.
        let is_settled = |line: &Damaged| {
            history.verdicts().any(|pass| {
                pass.is(Route::Accept)
                    && line.is_settled_by(pass)
                    && self.passes.distrust(pass).is_none()
            })
        };
        let damaged = history
            .damaged
            .iter()
            .chain(&history.settled)
            .filter(|line| is_ours(&line.items) && !is_settled(line));
        let damaged = damaged.map(|line| {
            Assessment::pending(format!("{}; a later pass on {id} settles it", line.problem))
        });
        damaged
            .chain(self.objections_to(id).rev().map(|objection| objection.assessment.clone()))
            .min_by_key(|assessment| assessment.state)
    }

    fn by_coverage(
        &self,
        id: &str,
        counted: Option<&Rc<Record>>,
        standing: Option<&'a Rc<Record>>,
        last_pass: Option<&Rc<Record>>,
    ) -> Assessment {
        let (facts, coverage) = (self.facts, &self.by_qualified_passes.coverage);
        let item = facts.items.get(id);
        // What no commit attributes to another item is taken to be this one's.
        let is_own = |path: &&RepoPath| {
            facts.unattributed.contains(*path)
                || item.is_some_and(|item| item.files.contains(*path))
        };
        let own_gaps: Vec<&RepoPath> = coverage.culprits().iter().filter(is_own).collect();
        if let Some(record) = counted.filter(|_| own_gaps.is_empty() || self.exemption.is_some()) {
            let name = &record.reviewer.name;
            if let Some(reason) = &record.bypass {
                return Assessment::new(
                    State::Bypassed,
                    format!("bypassed by {name}, and not reviewed since: {reason}"),
                );
            }
            let is_absent =
                !record.has_no_item() && item.is_none_or(|item| item.item.found().is_none());
            let unchecked = if is_absent { "; assignment not checked" } else { "" };
            return Assessment::new(
                State::Passed,
                format!("passed by {name} in round {}{unchecked}", record.round),
            );
        }
        if coverage.uncovered.is_empty() || (last_pass.is_none() && own_gaps.is_empty()) {
            let unbriefed =
                if last_pass.is_none() { "; its assignment was never briefed" } else { "" };
            return Assessment::new(
                State::Passed,
                format!("its commits are covered by another item's verdict{unbriefed}"),
            );
        }
        if let Some(why) = &self.exemption {
            return Assessment::new(State::Exempt, why.clone());
        }
        if let Some(unmet) = standing
            .filter(|_| counted.is_none())
            .and_then(|pass| self.passes.unmet_requirement(pass))
        {
            return unmet;
        }
        let Some(pass) = last_pass else {
            return Assessment::new(State::Unreviewed, "no verdict".to_owned());
        };
        let gaps =
            if own_gaps.is_empty() { coverage.culprits().iter().collect() } else { own_gaps };
        let lost_because =
            facts.placements.get(&pass.id).and_then(|placed| placed.lost_because.clone());
        let differs = || {
            format!(
                "passed on another change; what differs: {}",
                text::some_of(self.differing(pass, gaps), 10)
            )
        };
        Assessment::new(State::Stale, lost_because.unwrap_or_else(differs))
    }

    /// Where only part of a reviewed change is here, the files that are not are what differs.
    fn differing<'b>(&self, pass: &'b Record, gaps: Vec<&'b RepoPath>) -> BTreeSet<&'b RepoPath> {
        let is_missing = |step: &&Step| {
            self.facts
                .ends
                .get(&step.path)
                .is_some_and(|(base, head)| base == head && *base != step.to())
        };
        let mut paths: BTreeSet<&RepoPath> =
            pass.files.iter().filter(is_missing).map(|step| &step.path).collect();
        let (is_all_here, unreached) =
            (paths.is_empty(), &self.by_qualified_passes.coverage.unreached);
        paths.extend(gaps.into_iter().filter(|path| is_all_here || unreached.contains(*path)));
        paths
    }

    fn file(&self, path: &RepoPath) -> FileDecision {
        let chain = |covered: &Covered| -> Option<Vec<&'a Rc<Record>>> {
            Some(
                covered
                    .coverage
                    .chains
                    .get(path)?
                    .iter()
                    .map(|index| &self.placements[*index].record)
                    .collect(),
            )
        };
        if let Some(records) = chain(&self.by_qualified_passes) {
            return FileDecision::Covered(records.into_iter().cloned().collect());
        }
        let unmet = chain(&self.by_all_passes)
            .into_iter()
            .flatten()
            .find_map(|pass| self.passes.unmet_requirement(pass));
        let last_about_it = || {
            let bears = |record: &Record| {
                self.facts.placements.get(&record.id).is_some_and(|placed| !placed.has_landed)
            };
            self.facts
                .history
                .verdicts()
                .rfind(|record| record.step_on(path).is_some() && bears(record))
        };
        FileDecision::Uncovered(match (unmet, last_about_it()) {
            (Some(unmet), _) => unmet.reason,
            (None, None) => "no verdict is about this file".to_owned(),
            (None, Some(record)) => self.why_not_covered_by(record, path),
        })
    }

    fn why_not_covered_by(&self, record: &Record, path: &RepoPath) -> String {
        let name = &record.reviewer.name;
        let unreached = &self.by_all_passes.coverage.unreached;
        match record.route {
            Some(Route::Accept) if unreached.contains(path) => {
                format!("{name} passed another edit of it, in round {}", record.round)
            }
            Some(Route::Accept) => {
                let others = text::some_of(self.differing(record, unreached.iter().collect()), 5);
                format!(
                    "{name} passed it as part of a change that is not all here; what differs: {others}"
                )
            }
            route => {
                format!("its last verdict, from {name}, is `{}`", route.unwrap_or(Route::Undecided))
            }
        }
    }
}
