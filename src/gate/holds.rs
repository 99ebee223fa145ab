//! What holds a range up however well it is covered: open findings, and what may have been one.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::ties::{self, Named, Work};
use super::{Obstacle, Range, Remedy, State, findings, rights};
use crate::ledger::Key;
use crate::model::account::Comment;
use crate::model::history::Damaged;
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::model::verdict::{Marker, Route};
use crate::support::error::Result;

/// Stands in for the item of a line that is too damaged to name one.
pub const UNKNOWN_ITEM: &str = "(unknown item)";

pub fn all(range: &Range, work: &Work, open: &[Tracked]) -> Result<Vec<Obstacle>> {
    let passes: Vec<&Rc<Record>> = passes(range, work).collect();
    let mut obstacles: Vec<Obstacle> =
        open.iter().rev().filter_map(|it| of_finding(range, it)).collect();
    obstacles.extend(of_damaged_lines(range, work)?);
    obstacles.extend(of_undecided(work, &passes));
    Ok(obstacles)
}

fn of_finding(range: &Range, finding: &Tracked) -> Option<Obstacle> {
    let verdict = finding.origin.as_ref().or(finding.raised_in.first())?;
    let said = verdict.review.as_ref().map(|review| review.summary()).unwrap_or_default();
    let reason =
        format!("REVIEW ISSUES from {} in round {}: {said}", verdict.signed_as(), verdict.round);
    let is_unchanged =
        || finding.raised_in.iter().any(|it| findings::is_unchanged(range.change, it));
    let remedy =
        if !finding.has_new_reply && is_unchanged() { Remedy::Fix } else { Remedy::Review };
    Some(Obstacle { remedy, ..Obstacle::about(verdict, State::Rejected, reason) })
}

/// The rejections that were written by hand, and that no pass has seen. They name no code, so they
/// hold each range that names their item, or that `counted` has a pass on.
pub fn by_hand(
    range: &Range,
    work: &Work,
    named: &Named,
    counted: &[Rc<Record>],
) -> Result<Vec<Obstacle>> {
    let passes = || passes(range, work).chain(counted.iter().filter(|it| it.is(Route::Accept)));
    let mut items: BTreeSet<&str> = named.keys().map(String::as_str).collect();
    items.extend(counted.iter().flat_map(|pass| pass.assignment.keys()).map(String::as_str));
    let branches =
        counted.iter().filter_map(|pass| pass.branch_name().filter(|_| pass.has_no_item()));
    let names: BTreeSet<&str> = items.iter().copied().chain(branches).chain(range.branch).collect();

    let mut obstacles = Vec::new();
    for line in range.ledger.handwritten(names.iter().map(|id| Key::item(id)))? {
        if line.marker == Marker::Issues && !passes().any(|pass| pass.has_seen(&line.hash)) {
            let ids = line.words.into_iter().filter(|word| names.contains(word.as_str()));
            obstacles.push(unrecorded(ids.collect(), "a hand-written note"));
        }
    }
    let time = |text: &str| text.parse::<jiff::Timestamp>().ok();
    let is_unseen = |comment: &Comment| {
        // An old record does not list the comments that it had seen.
        let is_later = |pass: &Record| pass.is_old() && time(&pass.time) >= time(&comment.created);
        comment.rejects() && !passes().any(|it| it.has_seen(&comment.key()) || is_later(it))
    };
    for id in items {
        if range.item(id).found().is_some_and(|it| it.account.comments.iter().any(is_unseen)) {
            obstacles.push(unrecorded(vec![id.to_owned()], "a tracker comment"));
        }
    }
    Ok(obstacles)
}

fn passes<'a>(range: &Range, work: &'a Work) -> impl Iterator<Item = &'a Rc<Record>> {
    work.history
        .verdicts()
        .filter(|it| it.is(Route::Accept) && rights::distrust(range, it).is_none())
}

fn unrecorded(items: Vec<String>, place: &str) -> Obstacle {
    let reason = format!("{place} says REVIEW ISSUES, and no pass has come since");
    Obstacle { state: State::Rejected, items, record: None, reason, remedy: Remedy::Review }
}

/// A damaged line may have been a rejection, so only a pass that counts can settle it.
fn of_damaged_lines(range: &Range, work: &Work) -> Result<Vec<Obstacle>> {
    let mut lines: Vec<Damaged> = ties::damaged_lines(range)?;
    for line in work.history.damaged.iter().chain(&work.history.settled) {
        lines.extend((!lines.contains(line)).then(|| line.clone()));
    }
    let mut obstacles = Vec::new();
    for line in lines {
        let mut is_settled = false;
        let on_its_items = range.ledger.records(line.items.iter().map(|id| Key::item(id)))?;
        for pass in on_its_items.iter().chain(work.history.verdicts()) {
            is_settled |= pass.is(Route::Accept)
                && line.is_settled_by(pass)
                && rights::distrust(range, &*rights::trust(range, Rc::clone(pass))?).is_none();
        }
        if !is_settled {
            let items =
                if line.items.is_empty() { vec![UNKNOWN_ITEM.to_owned()] } else { line.items };
            let reason = format!("{}; a later pass on {} settles it", line.problem, items[0]);
            obstacles.push(Obstacle {
                state: State::Pending,
                items,
                record: None,
                reason,
                remedy: Remedy::Review,
            });
        }
    }
    Ok(obstacles)
}

/// A verdict that neither passes nor rejects waits for any later pass.
fn of_undecided(work: &Work, passes: &[&Rc<Record>]) -> Vec<Obstacle> {
    let ids: HashSet<&str> = passes.iter().map(|pass| pass.id.as_str()).collect();
    let followed = work.history.followed_by(|record| ids.contains(record.id.as_str()));
    let waiting = work.history.verdicts().rev().filter_map(|verdict| {
        let reason = match verdict.route? {
            Route::SecondReview => "a second review is awaited".to_owned(),
            Route::Undecided => format!("{} left it undecided", verdict.signed_as()),
            _ => return None,
        };
        let is_ended = passes.iter().any(|pass| findings::came_after(pass, &followed, verdict));
        (!is_ended).then(|| Obstacle::about(verdict, State::Pending, reason))
    });
    waiting.collect()
}
