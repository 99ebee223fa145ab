//! Rule 5: the one function that every command and both hooks ask.
//!
//! A range may land when passes that count lead from its base to its head, and nothing holds it up.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::passes::{Coverage, Passes, Voice, intake};
use super::ties::{self, Named, Work};
use super::{Range, State, findings, holds, rights, stale};
use crate::git::{Oid, RepoPath};
use crate::ledger::Key;
use crate::model::check_results::Outcome;
use crate::model::history::History;
use crate::model::record::{Overridden, Proof, Record};
use crate::model::rounds::Tracked;
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use crate::support::text;

pub struct Answer {
    pub state: State,
    /// Worst first. A file with no pass at all is not among them.
    pub obstacles: Vec<Obstacle>,
    pub work: Work,
    pub named: Named,
    pub open_findings: Vec<Tracked>,
    /// The passes and bypasses that count, oldest first.
    pub counted: Vec<Rc<Record>>,
    /// The passes that are still right about their own commits, and wait for the others to pass.
    pub intact: Vec<Rc<Record>>,
    /// For each covered file, the records that cover it. A move to an archive needs none.
    pub covered: BTreeMap<RepoPath, Vec<Rc<Record>>>,
    pub uncovered: BTreeSet<RepoPath>,
    /// Those of `uncovered` to tell the user of. One edit uncovers all the files of a pass, and only
    /// the edited one is news.
    pub gaps: BTreeSet<RepoPath>,
    /// Why the files that no pass covers need none.
    pub exemption: Option<String>,
}

pub struct Obstacle {
    pub state: State,
    pub items: Vec<String>,
    /// The record that it is about, if there is one.
    pub record: Option<Rc<Record>>,
    pub reason: String,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// The author changes the code, or replies.
    Fix,
    /// The author runs the checks.
    Checks,
    Review,
    /// Only what came after this commit needs a review.
    ReviewSince(Oid),
}

impl Obstacle {
    pub fn about(record: &Rc<Record>, state: State, reason: String) -> Obstacle {
        let (items, record) = (record.items.clone(), Some(Rc::clone(record)));
        Obstacle { state, items, record, reason, remedy: Remedy::Review }
    }
}

impl Answer {
    /// Whether the author has to act before another review is of any use.
    pub fn awaits_author(&self) -> bool {
        self.obstacles
            .iter()
            .any(|obstacle| matches!(obstacle.remedy, Remedy::Fix | Remedy::Checks))
    }
}

/// `exempt` has the changed files that need no review, each with the glob that says so.
pub fn judge(range: &Range, exempt: &BTreeMap<RepoPath, String>) -> Result<Answer> {
    let work = Work::of(range)?;
    let mut open_findings = findings::track(range, &work, &[])?;
    open_findings.retain(|finding| finding.is_open);
    let mut obstacles = holds::all(range, &work, &open_findings)?;

    let mut passes = Passes::of(range, &work.history)?;
    let (applying, spent) = applying(range, &mut passes)?;
    let (bypasses, reviews): (Vec<usize>, Vec<usize>) = applying
        .counted
        .iter()
        .filter(|it| **it < passes.records.len())
        .partition(|it| passes.records[**it].bypass.is_some());
    let mut defects = defects(range, &passes, &reviews)?;
    let sound: Vec<usize> =
        reviews.iter().copied().filter(|pass| !defects.contains_key(pass)).collect();
    let wanted = range.requirements.reviewers;
    let is_enough = |it: &Coverage| it.uncovered.iter().all(|path| exempt.contains_key(path));
    let mut coverage = passes.cover(sound.clone(), &at_least(wanted));
    if !is_enough(&coverage) && range.requirements.allows_bypass {
        let is_signed = |pass: &usize| !matches!(passes.records[*pass].proof, Proof::Lacking(_));
        let with_bypasses = sound.iter().copied().chain(bypasses.into_iter().filter(is_signed));
        coverage = Some(passes.cover(with_bypasses, &at_least(wanted)))
            .filter(is_enough)
            .unwrap_or(coverage);
    }
    let records = |chosen: &BTreeSet<usize>| -> Vec<Rc<Record>> {
        chosen.iter().filter_map(|pass| passes.records.get(*pass)).cloned().collect()
    };
    let counted = records(&coverage.used);
    let (mut state, mut exemption, mut intact, mut gaps) =
        (State::Passed, None, Vec::new(), BTreeSet::new());
    if !is_enough(&coverage) {
        state = State::Unreviewed;
        let by_one = passes.cover(sound.clone(), &|_, _| true);
        let lacks_it =
            |pass: &Record| pass.files.iter().any(|it| by_one.uncovered.contains(&it.path));
        defects.retain(|pass, _| applying.used.contains(pass) && lacks_it(&passes.records[*pass]));
        obstacles.extend(defects.into_values().rev());
        obstacles.extend(too_few_readers(&passes, &sound, &by_one, &coverage, wanted));
        let unreached = [&applying.unreached, &coverage.unreached, &coverage.uncovered].into_iter();
        gaps = unreached
            .map(|it| {
                it.iter()
                    .filter(|path| !exempt.contains_key(*path))
                    .cloned()
                    .collect::<BTreeSet<_>>()
            })
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        if !is_enough(&applying) {
            let stale = stale::Stale {
                range,
                work: &work,
                passes: &passes,
                applying: &applying,
                gaps: &gaps,
                spent: &spent,
            };
            intact = stale.sort_out(&mut obstacles)?;
        }
    } else if counted.iter().any(|record| record.bypass.is_some()) {
        state = State::Bypassed;
    }
    if is_enough(&coverage) && !coverage.uncovered.is_empty() {
        let globs: BTreeSet<&String> =
            coverage.uncovered.iter().map(|path| &exempt[path]).collect();
        let it = if counted.is_empty() { "it" } else { "the rest" };
        exemption =
            Some(format!("{it} changes only {}, which the settings exempt", text::joined(globs)));
        state = state.min(State::Exempt);
    }
    let named = ties::named_items(range, Some(&work.items))?;
    obstacles.extend(holds::of_comments(range, &work, &named));
    obstacles.sort_by_key(|obstacle| obstacle.state);
    Ok(Answer {
        state: obstacles.iter().map(|obstacle| obstacle.state).fold(state, State::min),
        covered: coverage
            .covered
            .iter()
            .map(|(path, chain)| (path.clone(), records(chain)))
            .collect(),
        uncovered: coverage.uncovered,
        obstacles,
        work,
        named,
        open_findings,
        counted,
        intact,
        gaps,
        exemption,
    })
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
