//! Whether a pass is one that the project accepts.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Facts, State};
use crate::git::Identity;
use crate::model::check_results::Outcome;
use crate::model::record::{Proof, Record};
use crate::model::verdict::Route;
use crate::support::lookup::Lookup;

/// A state, and the reason for it.
#[derive(Clone)]
pub struct Assessment {
    pub state: State,
    pub reason: String,
    /// Whether running the checks is what would improve it.
    pub wants_checks: bool,
}

impl Assessment {
    pub fn new(state: State, reason: String) -> Assessment {
        Assessment { state, reason, wants_checks: false }
    }

    pub fn pending(reason: String) -> Assessment {
        Assessment::new(State::Pending, reason)
    }
}

pub struct Passes<'a> {
    facts: &'a Facts,
    /// The verdicts on each change, oldest first.
    by_change: HashMap<&'a str, Vec<&'a Record>>,
    /// Each change and command of a check whose latest run passed.
    passed_checks: HashSet<(&'a str, &'a str)>,
    /// For the changes that were asked about: their passes that stand.
    standing: RefCell<HashMap<&'a str, Rc<Standing<'a>>>>,
}

struct Standing<'a> {
    ids: HashSet<&'a str>,
    /// How many distinct reviewers gave a sound one.
    reviewers: usize,
}

impl<'a> Passes<'a> {
    pub fn new(facts: &'a Facts) -> Passes<'a> {
        let (mut by_change, mut passed_checks) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        let mut failed = HashSet::new();
        for record in facts.history.records() {
            let change = record.change_id.as_str();
            if record.route.is_some() {
                by_change.entry(change).or_default().push(&**record);
            }
            for result in &record.results {
                let runs = if result.outcome() == Outcome::Passed {
                    &mut passed_checks
                } else {
                    &mut failed
                };
                runs.insert((change, result.command.as_str()));
            }
        }
        passed_checks.retain(|check @ (change, command)| {
            let latest = || facts.history.result(change, command);
            !failed.contains(check) || latest().is_some_and(|run| run.outcome() == Outcome::Passed)
        });
        Passes { facts, by_change, passed_checks, standing: RefCell::default() }
    }

    /// Whether the pass came after every rejection of the same change on one of its items.
    pub fn stands(&self, pass: &'a Record) -> bool {
        self.standing_on(&pass.change_id).ids.contains(pass.id.as_str())
    }

    fn standing_on(&self, change: &'a str) -> Rc<Standing<'a>> {
        if let Some(known) = self.standing.borrow().get(change) {
            return Rc::clone(known);
        }
        let verdicts = self.by_change.get(change).map_or(&[][..], Vec::as_slice);
        // A pass that waited for a second review is a pass once it has had one.
        let is_pass =
            |record: &&&Record| matches!(record.route, Some(Route::Accept | Route::SecondReview));
        let mut passes: Vec<&Record> = verdicts.iter().filter(is_pass).copied().collect();
        // Newest first, so that a rejection is skipped where a later one on the same items supersedes it.
        let mut later_items: HashSet<&[String]> = HashSet::new();
        let earlier = self
            .facts
            .history
            .followed_by(|later| later.change_id == change && later.is_new_rejection());
        for rejection in verdicts.iter().rev().filter(|record| record.is_new_rejection()) {
            if later_items.insert(&rejection.items) || !earlier.contains(rejection.id.as_str()) {
                let after = self.facts.history.following(rejection);
                passes.retain(|pass| {
                    after.contains(pass.id.as_str()) || !shares_an_item(pass, rejection)
                });
            }
        }
        let mut reviewers: Vec<&Identity> = Vec::new();
        for pass in passes.iter().filter(|pass| self.defect(pass).is_none()) {
            if reviewers.len() < self.facts.requirements.reviewers
                && !reviewers
                    .iter()
                    .any(|known| known.is(&pass.reviewer) || **known == pass.reviewer)
            {
                reviewers.push(&pass.reviewer);
            }
        }
        let ids = passes.iter().map(|pass| pass.id.as_str()).collect();
        let standing = Rc::new(Standing { ids, reviewers: reviewers.len() });
        self.standing.borrow_mut().insert(change, Rc::clone(&standing));
        standing
    }

    /// Why the project does not take this reviewer's word, whatever it is about.
    pub fn distrust(&self, pass: &Record) -> Option<String> {
        if let Proof::Lacking(why) = &pass.proof {
            return Some(format!("its pass does not count: {why}"));
        }
        let why = pass.independence_note.as_deref().unwrap_or("its record says so");
        (self.facts.requirements.independent && !pass.independent)
            .then(|| format!("its pass is not independent: {why}"))
    }

    /// What is wrong with this one verdict.
    fn defect(&self, pass: &Record) -> Option<Assessment> {
        if let Some(why) = self.distrust(pass) {
            return Some(Assessment::pending(why));
        }
        if let Some(wanted) =
            self.facts.requirements.protocol.as_ref().filter(|wanted| **wanted != pass.protocol)
        {
            return Some(Assessment::pending(format!(
                "passed under {}, and the project's protocol is {wanted}",
                pass.protocol
            )));
        }
        pass.assignment.iter().find_map(|(id, then)| match &self.facts.items.get(id)?.item {
            Lookup::Found(item) if !item.is_worded_as(&then.head) => Some(Assessment::new(
                State::Stale,
                format!("the assignment of {id} has changed since it passed"),
            )),
            Lookup::Unreadable(error) => {
                Some(Assessment::pending(format!("the assignment of {id} cannot be read: {error}")))
            }
            _ => None,
        })
    }

    /// Why a pass that stands does not meet the project's requirements.
    pub fn unmet_requirement(&self, pass: &'a Record) -> Option<Assessment> {
        if let Some(defect) = self.defect(pass) {
            return Some(defect);
        }
        let (wanted, reviewers) =
            (self.facts.requirements.reviewers, self.standing_on(&pass.change_id).reviewers);
        if reviewers < wanted {
            return Some(Assessment::pending(format!(
                "passed by {reviewers} of the {wanted} reviewers required"
            )));
        }
        // A run on the whole range does as well as one on the part that this pass is about.
        let has_passed = |command: &&String| {
            [&pass.change_id, &self.facts.change_id]
                .iter()
                .any(|change| self.passed_checks.contains(&(change.as_str(), command.as_str())))
        };
        let missing = self.facts.requirements.checks.iter().find(|command| !has_passed(command))?;
        let reason = format!("the trunk requires `{missing}`, which has not passed on this change");
        pass.overridden
            .is_none()
            .then(|| Assessment { wants_checks: true, ..Assessment::pending(reason) })
    }
}

pub fn shares_an_item(one: &Record, other: &Record) -> bool {
    one.items.iter().any(|item| other.items.contains(item))
}
