//! Rule 2: every rejection has findings, and only a record closes one.
//!
//! A finding is open until each verdict that raised or upheld it has been answered by a record that
//! had seen that verdict. Nothing that happens to the code closes it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use once_cell::unsync::Lazy;

use super::ties::{self, Tie, Work};
use super::{Range, rights};
use crate::change::Change;
use crate::ledger::Key;
use crate::model::history::History;
use crate::model::raised::{Closing, Duty, Raised};
use crate::model::record::{Record, Via};
use crate::model::rounds::{Dismissal, Said, Tracked};
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::Result;

/// The findings of the work, in the order in which they were last raised. `outside` are those from
/// another tool's files.
pub fn track(range: &Range, work: &Work, outside: &[Raised]) -> Result<Vec<Tracked>> {
    let mut findings = raised_in(&work.history, outside);
    if findings.is_empty() {
        return Ok(findings);
    }
    // An answer may be under another item or branch. An old one is under the finding's own items.
    let mut keys: Vec<Key> = findings.iter().map(|it| Key::Finding(it.raised.id.clone())).collect();
    let old = work.history.verdicts().filter(|record| record.is_old() && record.rejects());
    keys.extend(old.flat_map(|record| &record.items).map(|id| Key::item(id)));
    let others = range.ledger.records(keys)?.into_iter().filter(|it| work.tie(it).is_none());
    let others = others.map(|record| rights::trust(range, record)).collect::<Result<_>>()?;
    let history = work.history.clone().with(others);

    let steps = Lazy::new(|| range.change.steps());
    let answering = Answering { range, work, history: &history, steps: &|| &steps };
    let places: HashMap<String, usize> =
        findings.iter().map(|it| it.raised.id.clone()).zip(0..).collect();
    for record in history.records() {
        let seen = Lazy::new(|| history.followed_by(|later| later.id == record.id));
        let has_seen =
            |verdict: &Record| record.follows.contains(&verdict.id) || seen.contains(&*verdict.id);
        for place in record.answered_findings().filter_map(|id| places.get(id)) {
            answering.apply(record, &has_seen, &mut findings[*place])?;
        }
    }
    answering.apply_old_passes(&mut findings);
    Ok(findings)
}

/// Each finding as if nothing had answered it.
fn raised_in(history: &History, outside: &[Raised]) -> Vec<Tracked> {
    let mut by_id: HashMap<String, (usize, Tracked)> = HashMap::new();
    let mut mentions = 0..;
    for (raised, mention) in outside.iter().zip(&mut mentions) {
        by_id.insert(raised.id.clone(), (mention, Tracked::new(raised.clone())));
    }
    for verdict in history.verdicts() {
        let whole = verdict.whole_change_finding();
        let listed = verdict.findings().iter().filter(|raised| raised.duty != Duty::None);
        for (raised, mention) in listed.chain(&whole).zip(&mut mentions) {
            let first = || (mention, Tracked::new(raised.clone()));
            let (last_mention, tracked) = by_id.entry(raised.id.clone()).or_insert_with(first);
            *last_mention = mention;
            tracked.reword(raised.clone());
            tracked.is_whole_change |= whole.is_some()
                && raised.finding.file.is_none()
                && !raised.carried
                && raised.duty == Duty::Fix;
            if !raised.carried {
                tracked.origin.get_or_insert_with(|| Rc::clone(verdict));
            }
            // An old rejection upheld a finding by carrying it.
            if !raised.carried
                || tracked.raised_in.is_empty()
                || (verdict.is_old() && verdict.is_new_rejection())
            {
                tracked.raised_in.push(Rc::clone(verdict));
            }
        }
        for id in verdict.review.iter().flat_map(|review| &review.upheld) {
            by_id.get_mut(id).into_iter().for_each(|(_, it)| it.raised_in.push(Rc::clone(verdict)));
        }
    }
    let mut all: Vec<(usize, Tracked)> = by_id.into_values().collect();
    all.sort_by_key(|(mention, _)| *mention);
    all.into_iter().map(|(_, tracked)| tracked).collect()
}

struct Answering<'a> {
    range: &'a Range<'a>,
    work: &'a Work,
    history: &'a History,
    steps: &'a dyn Fn() -> &'a Vec<Step>,
}

impl Answering<'_> {
    /// What one record says of one finding.
    fn apply(
        &self,
        record: &Record,
        has_seen: &dyn Fn(&Record) -> bool,
        finding: &mut Tracked,
    ) -> Result<()> {
        if let Some(reply) = &record.reply {
            finding.replies.push(Said::of(record, reply));
            finding.has_new_reply |= finding.raised_in.iter().all(|verdict| has_seen(verdict));
            return Ok(());
        }
        let Some((closing, reason)) = record.closing_of(&finding.raised.id) else {
            if self.work.tie(record).is_some() && finding.raised_in.iter().all(|it| has_seen(it)) {
                finding.looks_fixed_to.push(record.reviewer.name.clone());
            }
            return Ok(());
        };
        if !finding.is_open || rights::refusal(&self.range.requirements, record, finding).is_some()
        {
            return Ok(());
        }
        let mut left = Vec::new();
        for verdict in &finding.raised_in {
            let counts = has_seen(verdict)
                && (record.is_old()
                    || (on_the_very_change(record, closing, finding, verdict).is_none()
                        && (closing != Closing::Resolve || self.has_the_fix(record, verdict)?)));
            left.extend((!counts).then(|| Rc::clone(verdict)));
        }
        (finding.is_open, finding.raised_in) = (!left.is_empty(), left);
        let dismissal =
            |reason| Dismissal { how: closing.past_tense(), reason: Said::of(record, reason) };
        finding.dismissal = reason.filter(|_| !finding.is_open).map(dismissal);
        Ok(())
    }

    /// Whether the range has the fix for which `record` resolved a finding of `verdict`.
    fn has_the_fix(&self, record: &Record, verdict: &Record) -> Result<bool> {
        if is_same_code(verdict, &record.change_id, &record.tree, &record.files) {
            // Its reviewer has changed their mind.
            return Ok(true);
        }
        if self.is_unchanged_since(verdict) {
            return Ok(false);
        }
        let change = self.range.change;
        match (self.work.place_of(record), self.work.place_of(verdict)) {
            (Some(fix), Some(fault)) if fix != fault => return Ok(fix > fault),
            _ if record.change_id == change.id => return Ok(true),
            _ => {}
        }
        let ours = |path| change.reviewable(path).and_then(|file| file.measure.as_deref());
        let makes_a_new_edit = record.files.iter().any(|fixed| {
            let made = ours(&fixed.path).map(|it| &it.edits & &fixed.edits).unwrap_or_default();
            made.iter()
                .any(|it| verdict.step_on(&fixed.path).is_none_or(|old| !old.edits.contains(it)))
        });
        // The fix may have been edited since, or may only take something out.
        let has_a_new_file = record
            .files
            .iter()
            .any(|fixed| verdict.step_on(&fixed.path).is_none() && ours(&fixed.path).is_some());
        let lacks_a_dropped_edit = verdict.files.iter().any(|rejected| {
            let fixed = record.step_on(&rejected.path).map(|it| (&it.fingerprint, &it.edits));
            let here = ours(&rejected.path).map(|it| (&it.fingerprint, &it.edits));
            !lost_in(rejected, fixed).is_disjoint(&lost_in(rejected, here))
        });
        Ok(makes_a_new_edit
            || ((has_a_new_file || lacks_a_dropped_edit)
                && (self.work.tie_of(self.range, record)?.is_some()
                    || ties::still_makes(change, record)?)))
    }

    fn is_unchanged_since(&self, verdict: &Record) -> bool {
        let change = self.range.change;
        is_same_code(verdict, &change.id, &change.tree(), (self.steps)())
    }

    /// Before version 0.2, a later pass closed a rejection in prose. It needed changed code, or its
    /// reviewer to be the same, or `--override`. Nor did a branch's name alone bring a finding along.
    fn apply_old_passes(&self, findings: &mut [Tracked]) {
        let is_trusted = |pass: &&Rc<Record>| {
            pass.is_old() && pass.is(Route::Accept) && rights::distrust(self.range, pass).is_none()
        };
        for pass in self.history.verdicts().rev().filter(is_trusted) {
            let seen: Lazy<HashSet<&str>, _> =
                Lazy::new(|| self.history.followed_by(|it| it.id == pass.id));
            for finding in
                findings.iter_mut().filter(|finding| finding.is_open && finding.origin.is_some())
            {
                let is_whole_change = finding.is_whole_change;
                finding.raised_in.retain(|verdict| {
                    let overrules = pass.overridden.is_some()
                        || (pass.reviewer.is(&verdict.reviewer) && pass.via != Via::Run);
                    let is_closed = verdict.is_old()
                        && (is_whole_change || self.work.tie(verdict) == Some(Tie::Branch))
                        && match pass.change_id == verdict.change_id {
                            true => overrules,
                            false => overrules || !self.is_unchanged_since(verdict),
                        }
                        && came_after(pass, &seen, verdict);
                    !is_closed
                });
                finding.is_open = !finding.raised_in.is_empty();
            }
        }
    }
}

/// The edits of `step` that another change to its file lacks, given that one's fingerprint and edits.
/// A step that lists no edits, as for a binary file, is one edit.
fn lost_in<'a>(step: &'a Step, other: Option<(&String, &BTreeSet<String>)>) -> HashSet<&'a String> {
    let whole = step.edits.is_empty().then_some(&step.fingerprint);
    let is_kept =
        |edit: &String| other.is_some_and(|(whole, edits)| whole == edit || edits.contains(edit));
    step.edits.iter().chain(whole).filter(|edit| !is_kept(edit)).collect()
}

/// `seen` has the ids of all that `pass` follows. Old records on different items did not follow each
/// other, and then only the clock can tell.
pub fn came_after(pass: &Record, seen: &HashSet<&str>, verdict: &Record) -> bool {
    let shares_an_item = pass.items.iter().any(|item| verdict.items.contains(item));
    match pass.is_old() && !shares_an_item {
        true => verdict.has_no_item() && pass.time > verdict.time,
        false => seen.contains(verdict.id.as_str()),
    }
}

/// Why `record` cannot close the finding on the very code on which `verdict` raised it. Otherwise an
/// author could ask reviewer after reviewer until one said yes.
pub fn on_the_very_change(
    record: &Record,
    closing: Closing,
    finding: &Tracked,
    verdict: &Record,
) -> Option<&'static str> {
    let why = match closing {
        Closing::Resolve if !rights::is_own(record, finding) => {
            "the code is as it was when this was raised, so nothing has fixed it"
        }
        Closing::Refute if record.is_by_agent() && !finding.has_new_reply => {
            "the code is as it was when this was raised, and nobody has replied to it"
        }
        _ => return None,
    };
    // A verdict that only carries a row from another tool's files did not raise it on its own code.
    let is_same = finding.origin.is_some()
        && is_same_code(verdict, &record.change_id, &record.tree, &record.files);
    is_same.then_some(why)
}

/// Whether `change` is the very code that `verdict` was about.
pub fn is_unchanged(change: &Change, verdict: &Record) -> bool {
    is_same_code(verdict, &change.id, &change.tree(), &change.steps())
}

/// Another base or a rebase gives another change id, and does not change the code.
fn is_same_code(verdict: &Record, change_id: &str, tree: &Option<String>, steps: &[Step]) -> bool {
    verdict.change_id == change_id
        || (tree.is_some() && verdict.tree == *tree)
        || (verdict.files.len() == steps.len()
            && verdict.files.iter().zip(steps).all(|(its, ours)| {
                its.is_same_as(ours) || steps.iter().any(|renamed| its.is_same_as(renamed))
            }))
}
