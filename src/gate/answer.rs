//! Rule 5: the one function that every command and both hooks ask.
//!
//! A range may land when passes that count lead from its base to its head, and nothing holds it up.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use once_cell::unsync::Lazy;

use super::sifting::{Exempt, Sifted, is_enough};
use super::ties::{self, Named, Work};
use super::{Awaited, Range, State, awaited, findings, holds, stale};
use crate::git::{Oid, RepoPath};
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::support::error::Result;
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
    /// Empty unless it is a reviewer's turn.
    pub awaited: Vec<Awaited>,
}

#[derive(Clone)]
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

    fn is_the_authors(&self) -> bool {
        matches!(self.remedy, Remedy::Fix | Remedy::Checks)
    }
}

impl Answer {
    /// Whether the author has to act before another review is of any use.
    pub fn awaits_author(&self) -> bool {
        self.obstacles.iter().any(Obstacle::is_the_authors)
    }
}

pub fn judge(range: &Range, exempt: &Exempt) -> Result<Answer> {
    let work = Work::of(range)?;
    let named = ties::named_items(range, Some(&work.items))?;
    let mut open_findings = findings::track(range, &work, &[])?;
    open_findings.retain(|finding| finding.is_open);
    let mut obstacles = holds::all(range, &work, &open_findings)?;

    let sifted = Sifted::of(range, &work, exempt)?;
    let coverage = sifted.cover(range, exempt);
    let counted = sifted.records(&coverage.used);
    let gaps = sifted.gaps(&coverage, exempt);
    let awaited =
        Lazy::new(|| awaited::all(range, sifted.unmet(), &sifted.sound(), &open_findings));
    let (mut intact, mut exemption) = (Vec::new(), None);
    if !gaps.is_empty() {
        obstacles.extend(sifted.shortfalls(&coverage, &awaited));
    } else if !coverage.uncovered.is_empty() {
        let globs =
            text::joined(BTreeSet::from_iter(coverage.uncovered.iter().map(|it| &exempt[it])));
        let it = if counted.is_empty() { "it" } else { "the rest" };
        exemption = Some(format!("{it} changes only {globs}, which the settings exempt"));
    }
    if !is_enough(&sifted.applying, exempt) && !gaps.is_empty() {
        let Sifted { passes, applying, spent, .. } = &sifted;
        let stale = stale::Stale { range, work: &work, passes, applying, gaps: &gaps, spent };
        intact = stale.sort_out(&mut obstacles)?;
    }
    obstacles.extend(holds::by_hand(range, &work, &named, &counted)?);
    obstacles.sort_by_key(|obstacle| obstacle.state);

    let by_coverage = if !gaps.is_empty() {
        State::Unreviewed
    } else if counted.iter().any(|record| record.bypass.is_some()) {
        State::Bypassed
    } else if exemption.is_some() {
        State::Exempt
    } else {
        State::Passed
    };
    let covered = coverage.covered.iter().map(|(path, it)| (path.clone(), sifted.records(it)));
    let state = obstacles.iter().map(|obstacle| obstacle.state).fold(by_coverage, State::min);
    let is_reviewers_turn = !state.is_clear() && !obstacles.iter().any(Obstacle::is_the_authors);
    Ok(Answer {
        state,
        awaited: if is_reviewers_turn { Vec::clone(&awaited) } else { Vec::new() },
        covered: covered.collect(),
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
