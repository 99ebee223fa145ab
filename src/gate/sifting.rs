//! Which of the passes that fit a range also meet the project's requirements.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::awaited::{Awaited, Unmet};
use super::passes::{Coverage, Passes, intake};
use super::quorum::Need;
use super::ties::Work;
use super::{Obstacle, Range, Remedy, State, rights};
use crate::git::RepoPath;
use crate::ledger::Key;
use crate::model::check_results::Outcome;
use crate::model::history::History;
use crate::model::record::{Overridden, Proof, Record};
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use crate::support::text;

/// The changed files that need no review, each with the glob that says so.
pub type Exempt = BTreeMap<RepoPath, String>;

/// The passes that apply to a range, each known by its place in `passes`.
pub struct Sifted {
    pub passes: Passes,
    /// What they would cover if the project asked nothing of them.
    pub applying: Coverage,
    pub spent: BTreeSet<usize>,
    defects: BTreeMap<usize, Obstacle>,
    /// Those with no defect.
    sound: Vec<usize>,
    bypasses: Vec<usize>,
    /// An exempt file has none.
    needs: BTreeMap<RepoPath, Vec<Need>>,
}

impl Sifted {
    pub fn of(range: &Range, work: &Work, exempt: &Exempt) -> Result<Sifted> {
        let mut passes = Passes::of(range, &work.history)?;
        let (applying, spent) = applying(range, &mut passes)?;
        let recorded = applying.counted.iter().filter(|it| **it < passes.records.len());
        let (mut bypasses, mut sound): (Vec<usize>, Vec<usize>) =
            recorded.partition(|it| passes.records[**it].bypass.is_some());
        let defects = defects(range, &passes, &sound)?;
        sound.retain(|pass| !defects.contains_key(pass));
        bypasses.retain(|it| !matches!(passes.records[*it].proof, Proof::Lacking(_)));
        let to_review = passes.paths().filter(|path| !exempt.contains_key(*path));
        let needs =
            to_review.map(|it| (it.clone(), range.requirements.quorums.needs(it))).collect();
        Ok(Sifted { passes, applying, spent, defects, sound, bypasses, needs })
    }

    fn needs(&self, path: &RepoPath) -> &[Need] {
        self.needs.get(path).map_or(&[], Vec::as_slice)
    }

    /// A bypass counts only where it is needed, and is enough.
    pub fn cover(&self, range: &Range, exempt: &Exempt) -> Coverage {
        let needs = |path: &RepoPath| self.needs(path);
        let by_reviews = self.passes.cover_meeting(self.sound.clone(), &needs);
        if is_enough(&by_reviews, exempt) || !range.requirements.allows_bypass {
            return by_reviews;
        }
        let by_all = self.passes.cover_meeting([&self.sound[..], &self.bypasses].concat(), &needs);
        if is_enough(&by_all, exempt) { by_all } else { by_reviews }
    }

    pub fn records(&self, chosen: &BTreeSet<usize>) -> Vec<Rc<Record>> {
        chosen.iter().filter_map(|pass| self.passes.records.get(*pass)).cloned().collect()
    }

    /// The fewest files that explain why `coverage` is not enough; none if it is.
    pub fn gaps(&self, coverage: &Coverage, exempt: &Exempt) -> BTreeSet<RepoPath> {
        if is_enough(coverage, exempt) {
            return BTreeSet::new();
        }
        let needing_review = |paths: &BTreeSet<RepoPath>| -> BTreeSet<RepoPath> {
            paths.iter().filter(|path| !exempt.contains_key(*path)).cloned().collect()
        };
        let causes = [&self.applying.unreached, &coverage.unreached, &coverage.uncovered];
        causes.into_iter().map(needing_review).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The passes that apply and have no defect, whether or not they are enough.
    pub fn sound(&self) -> Vec<Rc<Record>> {
        self.records(&self.sound.iter().copied().collect())
    }

    /// Each need is tried by itself, since a pass that falls short on one file covers none.
    pub fn unmet(&self) -> Unmet {
        let mut unmet = Unmet::new();
        for nth in 0..self.needs.values().map(Vec::len).max().unwrap_or(0) {
            let need = |path: &RepoPath| self.needs(path).get(nth..=nth).unwrap_or_default();
            for path in self.passes.cover_meeting(self.sound.clone(), &need).unreached {
                for need in need(&path) {
                    unmet.entry(path.clone()).or_default().push(need.clone());
                }
            }
        }
        unmet
    }

    /// What the passes lack that would have covered more than `coverage` does.
    pub fn shortfalls(&self, coverage: &Coverage, awaited: &[Awaited]) -> Vec<Obstacle> {
        let by_one = self.passes.cover(self.sound.clone());
        let is_missed = |pass: usize| {
            let mut files = self.passes.records[pass].files.iter();
            self.applying.used.contains(&pass)
                && files.any(|it| by_one.uncovered.contains(&it.path))
        };
        let defects = self.defects.iter().rev().filter(|(pass, _)| is_missed(**pass));
        let too_few = |pass: &Rc<Record>| {
            let unread: Vec<&RepoPath> = pass.unread.intersection(&coverage.unreached).collect();
            let is_short =
                |path| coverage.unreached.contains(path) && by_one.covered.contains_key(path);
            let lack = if !unread.is_empty() {
                format!("which could not read {}; a person has to", text::some_of(unread, 10))
            } else if pass.is_partial || pass.files.iter().any(|step| is_short(&step.path)) {
                format!("and awaits {}", text::some_of(awaited.iter().map(|it| &it.who), 5))
            } else {
                return None;
            };
            let reason = format!("passed by {}, {lack}", pass.signed_as());
            Some(Obstacle::about(pass, State::Pending, reason))
        };
        let used = self.records(&by_one.used);
        defects.map(|(_, it)| it.clone()).chain(used.iter().rev().filter_map(too_few)).collect()
    }
}

pub fn is_enough(coverage: &Coverage, exempt: &Exempt) -> bool {
    coverage.uncovered.iter().all(|path| exempt.contains_key(path))
}

/// What the passes would cover if the project asked nothing of them, and those that are spent. Only
/// a pass that applies is worth a look at the target's history and at its signature.
fn applying(range: &Range, passes: &mut Passes) -> Result<(Coverage, BTreeSet<usize>)> {
    let mut applying = passes.cover(0..passes.records.len());
    let mut spent = BTreeSet::new();
    for &pass in &applying.counted {
        let Some(record) = passes.records.get_mut(pass) else { continue };
        if intake::of_pass(range, record)?.is_undone {
            spent.insert(pass);
        } else if record.proof == Proof::NotAsked {
            *record = rights::trust(range, Rc::clone(record))?;
        }
    }
    if !spent.is_empty() {
        applying = passes.cover(&applying.counted - &spent);
    }
    Ok((applying, spent))
}

/// What is wrong with each pass by itself.
fn defects(range: &Range, passes: &Passes, chosen: &[usize]) -> Result<BTreeMap<usize, Obstacle>> {
    let records = || chosen.iter().map(|pass| &passes.records[*pass]);
    let mut runs = History::default();
    if !range.requirements.checks.is_empty() {
        let changes = records().map(|pass| &pass.change_id).chain([&range.change.id]);
        let found = range.ledger.history_under(changes.cloned().map(Key::Change))?;
        runs = rights::trusted(range, found.retaining(|record| !record.results.is_empty()))?;
    }
    let defect = |pass: &Rc<Record>| {
        let pending = |why| Some(Obstacle::about(pass, State::Pending, why));
        if let Some(why) = rights::distrust(range, pass) {
            return pending(why);
        }
        if let Some(wanted) = range.requirements.protocol.filter(|wanted| *wanted != pass.protocol)
        {
            return pending(format!(
                "passed under {}, and the project's protocol is {wanted}",
                pass.protocol
            ));
        }
        for (id, then) in &pass.assignment {
            match &*range.item(id) {
                Lookup::Found(item) if !item.is_worded_as(&then.head) => {
                    let why = format!("the assignment of {id} has changed since it passed");
                    return Some(Obstacle::about(pass, State::Stale, why));
                }
                Lookup::Unreadable(error) => {
                    return pending(format!("the assignment of {id} cannot be read: {error}"));
                }
                _ => {}
            }
        }
        // A run on the whole range does as well as one on the part that this pass is about.
        let has_passed = |command: &&String| {
            let mut results = [&pass.change_id, &range.change.id]
                .into_iter()
                .filter_map(|it| runs.result(it, command));
            results.any(|run| run.outcome() == Outcome::Passed)
        };
        let missing = range.requirements.checks.iter().find(|command| !has_passed(command))?;
        let overrides = pass.review.as_ref().and_then(|review| review.overrides);
        if overrides == Some(Overridden::Checks) || (pass.is_old() && pass.overridden.is_some()) {
            return None;
        }
        let why = format!("the trunk requires `{missing}`, which has not passed on this change");
        Some(Obstacle { remedy: Remedy::Checks, ..pending(why)? })
    };
    Ok(chosen.iter().filter_map(|pass| Some((*pass, defect(&passes.records[*pass])?))).collect())
}
