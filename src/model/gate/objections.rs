//! Which verdicts that did not pass still stand in the way.
//!
//! An objection is answered by a later pass, or by the removal of the edits that it is about. If
//! the code is unchanged, a rejection takes more than any pass: otherwise an author could ask
//! reviewer after reviewer until one said yes.

use std::collections::{BTreeSet, HashSet};

use once_cell::unsync::Lazy;

use super::passes::{Assessment, Passes, shares_an_item};
use super::{Facts, Fate, State};
use crate::git::RepoPath;
use crate::model::history::History;
use crate::model::record::{Judgement, Record, Via};
use crate::model::rounds::Tracked;
use crate::model::step::Step;
use crate::model::verdict::Route;

/// A verdict that has not been answered.
pub struct Objection<'a> {
    pub record: &'a Record,
    /// Those of its items that have had no answer.
    pub items: Vec<&'a String>,
    pub assessment: Assessment,
}

/// An objection, while its answer is looked for.
struct Open<'a> {
    record: &'a Record,
    /// For one with no item: its files that no later pass has covered yet.
    unanswered_files: BTreeSet<&'a RepoPath>,
    /// Its items that have had no later pass yet.
    unanswered_items: Vec<&'a String>,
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
            let may_answer = match record.has_no_item() {
                // The fix may have passed on this branch, and been edited again since.
                true => {
                    is_here
                        || (shares_an_item(pass, record) && *facts.fate_of(record) == Fate::Changed)
                }
                false => objection.unanswered_items.iter().any(|item| pass.items.contains(item)),
            };
            let lacks_grounds =
                || record.is_new_rejection() && !overrules(pass, record, &open_findings);
            let falls_short = is_same_code(facts, pass, record) && lacks_grounds();
            if !falls_short && looks_past(facts, pass, is_here, record) && lacks_grounds() {
                return true;
            }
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
                return !objection.is_ended_by(facts, pass);
            }
            true
        });
    }
    let objection = |open: Open<'a>| Objection {
        record: open.record,
        assessment: open.assessment(),
        items: open.unanswered_items,
    };
    open.into_iter().map(objection).collect()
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
    let is_at_head = || pass.files.iter().all(|step| reaches_head(facts, pass, &step.path));
    pass.change_id == rejection.change_id
        || matches!(facts.fate_of(rejection), Fate::Intact(seen) if saw(seen) && is_at_head())
}

/// Whether the rejected code is all still there, and `pass` is not about all of it.
///
/// ```text
/// base ── A ── B    Both edit one file, and are rejected together.
///      └pass┘       A pass on A is about another version of that file, and answers nothing.
/// ```
fn looks_past(facts: &Facts, pass: &Record, is_here: bool, rejection: &Record) -> bool {
    let is_left_out = |Step { path, .. }: &Step| {
        facts.is_changed(path)
            && (pass.step_on(path).is_none() || (is_here && !reaches_head(facts, pass, path)))
    };
    matches!(facts.fate_of(rejection), Fate::Intact(_)) && rejection.files.iter().any(is_left_out)
}

fn reaches_head(facts: &Facts, pass: &Record, path: &RepoPath) -> bool {
    let head = facts.ends.get(path).map(|(_, head)| *head);
    let edges = facts.placements.get(&pass.id).and_then(|placed| placed.edges.get(path));
    edges.into_iter().flatten().any(|(_, to)| Some(*to) == head)
}

/// The three grounds on which a pass may clear a rejection of the same code.
pub fn overrules(pass: &Record, rejection: &Record, open_findings: &HashSet<String>) -> bool {
    let changed_their_mind = pass.reviewer.is(&rejection.reviewer) && pass.via != Via::Run;
    let mut findings = rejection.findings_to_fix().peekable();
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
            unanswered_items: record.items.iter().collect(),
            passed_anyway: None,
            passed_elsewhere: false,
        }
    }

    /// Takes `pass` as an answer, and says whether that leaves nothing to be answered.
    fn is_ended_by(&mut self, facts: &Facts, pass: &Record) -> bool {
        if self.record.has_no_item() {
            self.unanswered_files.retain(|path| pass.step_on(path).is_none());
            return self.unanswered_files.is_empty();
        }
        self.unanswered_items.retain(|item| !pass.items.contains(item));
        // Where the range names only some of the items, the work on the others has left it.
        let is_named = |item: &String| facts.items.get(item).is_some_and(|item| item.is_named);
        match self.record.items.iter().any(is_named) {
            true => !self.unanswered_items.iter().copied().any(is_named),
            false => self.unanswered_items.is_empty(),
        }
    }

    fn assessment(&self) -> Assessment {
        let (record, name) = (self.record, &self.record.reviewer.name);
        if let Some(pass) = self.passed_anyway {
            return Assessment::pending(format!(
                "{} passed the very code that {name} rejected; that needs a pass by hand from {name}, every finding closed, or --override REASON",
                pass.reviewer.name
            ));
        }
        if self.passed_elsewhere {
            return Assessment::new(
                State::Stale,
                format!("passed on another change, and this is the code that {name} rejected"),
            );
        }
        if record.is_new_rejection() {
            let said = record.review.as_ref().map(Judgement::summary).unwrap_or_default();
            return Assessment::new(
                State::Rejected,
                format!("REVIEW ISSUES from {name} in round {}: {said}", record.round),
            );
        }
        Assessment::pending(match record.route {
            Some(Route::SecondReview) => "a second review is awaited".to_owned(),
            Some(Route::Undecided) => format!("{name} left it undecided"),
            _ => format!("{name} accepted while findings were open"),
        })
    }
}
