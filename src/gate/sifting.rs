//! Which of the passes that fit a range also meet the project's requirements.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::passes::{Coverage, Passes, Voice, intake};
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
}

impl Sifted {
    pub fn of(range: &Range, work: &Work) -> Result<Sifted> {
        let mut passes = Passes::of(range, &work.history)?;
        let (applying, spent) = applying(range, &mut passes)?;
        let recorded = applying.counted.iter().filter(|it| **it < passes.records.len());
        let (mut bypasses, mut sound): (Vec<usize>, Vec<usize>) =
            recorded.partition(|it| passes.records[**it].bypass.is_some());
        let defects = defects(range, &passes, &sound)?;
        sound.retain(|pass| !defects.contains_key(pass));
        bypasses.retain(|it| !matches!(passes.records[*it].proof, Proof::Lacking(_)));
        Ok(Sifted { passes, applying, spent, defects, sound, bypasses })
    }

    /// A bypass counts only where it is needed, and is enough.
    pub fn cover(&self, range: &Range, exempt: &Exempt) -> Coverage {
        let wanted = at_least(range.requirements.reviewers);
        let by_reviews = self.passes.cover(self.sound.clone(), &wanted);
        if is_enough(&by_reviews, exempt) || !range.requirements.allows_bypass {
            return by_reviews;
        }
        let by_all = self.passes.cover([&self.sound[..], &self.bypasses].concat(), &wanted);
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

    /// What the passes lack that would have covered more than `coverage` does.
    pub fn shortfalls(&self, range: &Range, coverage: &Coverage) -> Vec<Obstacle> {
        let by_one = self.passes.cover(self.sound.clone(), &|_, _| true);
        let is_missed = |pass: usize| {
            let mut files = self.passes.records[pass].files.iter();
            self.applying.used.contains(&pass)
                && files.any(|it| by_one.uncovered.contains(&it.path))
        };
        let defects = self.defects.iter().rev().filter(|(pass, _)| is_missed(**pass));
        let wanted = range.requirements.reviewers;
        let too_few = too_few_readers(&self.passes, &self.sound, &by_one, coverage, wanted);
        defects.map(|(_, obstacle)| obstacle.clone()).chain(too_few).collect()
    }
}

pub fn is_enough(coverage: &Coverage, exempt: &Exempt) -> bool {
    coverage.uncovered.iter().all(|path| exempt.contains_key(path))
}

fn at_least(reviewers: usize) -> impl Fn(&RepoPath, &[Voice]) -> bool {
    move |_, voices| {
        voices.contains(&Voice::NoneNeeded)
            || voices.iter().filter(|voice| matches!(voice, Voice::Reviewer(_))).count()
                >= reviewers
    }
}

/// What the passes would cover if the project asked nothing of them, and those that are spent. Only
/// a pass that applies is worth a look at the target's history and at its signature.
fn applying(range: &Range, passes: &mut Passes) -> Result<(Coverage, BTreeSet<usize>)> {
    let mut applying = passes.cover(0..passes.records.len(), &|_, _| true);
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
        applying = passes.cover(&applying.counted - &spent, &|_, _| true);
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

/// For the files that `sound` passes lead through, which `by_one` has, and that are still not covered.
fn too_few_readers(
    passes: &Passes,
    sound: &[usize],
    by_one: &Coverage,
    coverage: &Coverage,
    wanted: usize,
) -> Vec<Obstacle> {
    let short = || by_one.covered.iter().filter(|(path, _)| coverage.unreached.contains(*path));
    let fewer = (1..wanted.min(sound.len() + 1)).rev().find(|count| {
        let covered = passes.cover(sound.iter().copied(), &at_least(*count)).covered;
        short().all(|(path, _)| covered.contains_key(path))
    });
    let involved: BTreeSet<usize> = short().flat_map(|(_, chain)| chain).copied().collect();
    let obstacle = |pass: &Rc<Record>| {
        let unread: Vec<&RepoPath> = pass.unread.intersection(&coverage.unreached).collect();
        let reason = match unread.is_empty() {
            true if wanted == 1 => return None,
            true => format!("passed by {} of the {wanted} reviewers required", fewer.unwrap_or(1)),
            false => format!(
                "passed by {}, which could not read {}; a person has to",
                pass.signed_as(),
                text::some_of(unread, 10)
            ),
        };
        Some(Obstacle::about(pass, State::Pending, reason))
    };
    involved
        .iter()
        .rev()
        .filter_map(|pass| passes.records.get(*pass))
        .filter_map(obstacle)
        .collect()
}
