//! Which verdicts that did not pass still stand in the way.
//!
//! An objection is answered by a later pass, or by the removal of the edits that it is about. If
//! the code is unchanged, a rejection takes more than any pass: otherwise an author could ask
//! reviewer after reviewer until one said yes.

use std::collections::{BTreeSet, HashSet};

use once_cell::unsync::Lazy;

use super::passes::{Obstacle, Passes, shares_an_item};
use super::{Facts, Fate, State};
use crate::git::RepoPath;
use crate::model::history::History;
use crate::model::record::{Judgement, Record, Via};
use crate::model::rounds::{Duty, Tracked};
use crate::model::verdict::Route;

/// A verdict that has not been answered.
pub struct Objection<'a> {
    pub record: &'a Record,
    pub obstacle: Obstacle,
}

/// An objection, while its answer is looked for.
struct Open<'a> {
    record: &'a Record,
    /// For one with no item: its files that no later pass has covered yet.
    unanswered_files: BTreeSet<&'a RepoPath>,
    /// A later pass on the same code, which had no ground to overrule it.
    passed_anyway: Option<&'a Record>,
    /// A later pass on changed code, which is not the code of this range.
    passed_elsewhere: bool,
}

/// `counted` has the ids of the passes that cover something in the range. Oldest first.
pub fn standing<'a>(
    facts: &'a Facts,
    passes: &Passes<'a>,
    counted: &HashSet<&str>,
) -> Vec<Objection<'a>> {
    let history = &facts.history;
    let objects =
        |record: &&Record| !record.is(Route::Accept) && *facts.fate_of(record) != Fate::Gone;
    let mut open: Vec<Open> = history
        .verdicts()
        .map(|record| &**record)
        .filter(objects)
        .map(|record| Open::new(facts, record))
        .collect();
    let open_findings = Lazy::new(|| {
        let tracked = Tracked::all(history).into_iter().filter(|tracked| tracked.is_open);
        tracked.map(|tracked| tracked.raised.id).collect::<HashSet<String>>()
    });
    let trusted = history
        .verdicts()
        .rev()
        .filter(|pass| pass.is(Route::Accept) && passes.distrust(pass).is_none());
    for pass in trusted {
        if open.is_empty() {
            break;
        }
        let before = Lazy::new(|| history.followed_by(|record| record.id == pass.id));
        let is_here = counted.contains(pass.id.as_str());
        open.retain_mut(|objection| {
            let record = objection.record;
            let may_answer =
                if record.has_no_item() { is_here } else { shares_an_item(pass, record) };
            let falls_short = record.is_new_rejection()
                && is_same_code(facts, pass, record)
                && !overrules(pass, record, &open_findings);
            let is_elsewhere = !is_here
                && record.is_new_rejection()
                && matches!(facts.fate_of(record), Fate::Intact(_));
            // One pass of each of these two sorts is enough to word the reason.
            let is_news = match (falls_short, is_elsewhere) {
                (true, _) => objection.passed_anyway.is_none(),
                (_, true) => !objection.passed_elsewhere,
                _ => true,
            };
            if !may_answer || !is_news || !is_later(history, pass, &before, record) {
                return true;
            }
            if falls_short {
                objection.passed_anyway = Some(pass);
            } else if is_elsewhere {
                objection.passed_elsewhere = true;
            } else {
                objection.unanswered_files.retain(|path| pass.step_on(path).is_none());
                return !objection.unanswered_files.is_empty();
            }
            true
        });
    }
    open.into_iter()
        .map(|open| Objection { record: open.record, obstacle: open.obstacle() })
        .collect()
}

/// `before` has the ids of all that `pass` follows.
fn is_later(history: &History, pass: &Record, before: &HashSet<&str>, objection: &Record) -> bool {
    if before.contains(objection.id.as_str()) {
        return true;
    }
    // Records on different items need not have seen each other. Then only the clock can tell.
    !shares_an_item(pass, objection)
        && pass.time > objection.time
        && !history.followed_by(|record| record.id == objection.id).contains(pass.id.as_str())
}

/// Whether `pass` is about nothing that the rejecting reviewer had not seen. Choosing another base
/// gives another change id, and does not change the code.
fn is_same_code(facts: &Facts, pass: &Record, rejection: &Record) -> bool {
    let saw = |seen: &BTreeSet<RepoPath>| pass.files.iter().all(|step| seen.contains(&step.path));
    let is_at_head = || {
        pass.files.iter().all(|step| {
            let head = facts.ends.get(&step.path).map(|(_, head)| *head);
            let mut edges = facts
                .placements
                .get(&pass.id)
                .and_then(|placed| placed.edges.get(&step.path))
                .into_iter()
                .flatten();
            edges.any(|(_, to)| Some(*to) == head)
        })
    };
    pass.change_id == rejection.change_id
        || matches!(facts.fate_of(rejection), Fate::Intact(seen) if saw(seen) && is_at_head())
}

/// The three grounds on which a pass may clear a rejection of the same code.
pub fn overrules(pass: &Record, rejection: &Record, open_findings: &HashSet<String>) -> bool {
    let changed_their_mind = pass.reviewer.is(&rejection.reviewer) && pass.via != Via::Run;
    let mut findings =
        rejection.findings().iter().filter(|raised| raised.duty == Duty::Fix).peekable();
    let all_closed =
        findings.peek().is_some() && findings.all(|raised| !open_findings.contains(&raised.id));
    changed_their_mind || all_closed || pass.overridden.is_some()
}

impl<'a> Open<'a> {
    fn new(facts: &Facts, record: &'a Record) -> Open<'a> {
        let files = record
            .files
            .iter()
            .map(|step| &step.path)
            .filter(|path| record.has_no_item() && facts.is_changed(path));
        Open {
            record,
            unanswered_files: files.collect(),
            passed_anyway: None,
            passed_elsewhere: false,
        }
    }

    fn obstacle(&self) -> Obstacle {
        let (record, name) = (self.record, &self.record.reviewer.name);
        if let Some(pass) = self.passed_anyway {
            return Obstacle::pending(format!(
                "{} passed the very code that {name} rejected; that needs a pass by hand from {name}, every finding closed, or --override REASON",
                pass.reviewer.name
            ));
        }
        if self.passed_elsewhere {
            return Obstacle::new(
                State::Stale,
                format!("passed on another change, and this is the code that {name} rejected"),
            );
        }
        if record.is_new_rejection() {
            let said = record.review.as_ref().map(Judgement::summary).unwrap_or_default();
            return Obstacle::new(
                State::Rejected,
                format!("REVIEW ISSUES from {name} in round {}: {said}", record.round),
            );
        }
        Obstacle::pending(match record.route {
            Some(Route::SecondReview) => "a second review is awaited".to_owned(),
            Some(Route::Undecided) => format!("{name} left it undecided"),
            _ => format!("{name} accepted while findings were open"),
        })
    }
}
