//! The records and the findings that a subject has.
//!
//! Rounds, and the release of the account, go by the records on the subject's own items. Findings go by
//! the gate, so that a reviewer is shown all that would hold the change up.

use std::collections::HashSet;
use std::rc::Rc;

use super::Subject;
use crate::gate::ties::{Tie, Work};
use crate::gate::{self, Awaited, findings, rights};
use crate::model::history::History;
use crate::model::item::{Item, ItemKind};
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::support::error::Result;

impl Subject<'_> {
    /// The change as the gate takes it, with the subject's items tied to it.
    pub fn at_the_gate(&self) -> Result<gate::Range<'_>> {
        let range = self.project.at_the_gate(self.measured()?, self.workspace.ledger()?);
        let items = self.all_items().filter(|item| item.kind != ItemKind::Branch);
        Ok(gate::Range { given_items: items.map(|item| item.id.clone()).collect(), ..range })
    }

    /// Whose reviews the change needs beside `pass`, which is on it and may just have been recorded.
    pub fn awaited_after(&self, pass: &Record) -> Result<Vec<Awaited>> {
        let is_whole = !pass.is_partial && pass.unread.is_empty();
        let policy = &self.project.policy;
        if (is_whole && policy.quorums.are_met_by_anybody())
            || !rights::is_independent_enough(&policy.requirements(), pass)
            || policy.damage.is_some()
        {
            return Ok(Vec::new());
        }
        let afresh = self.workspace.reopened();
        let answer =
            self.project.judge(&gate::Range { ledger: afresh.ledger()?, ..self.at_the_gate()? })?;
        Ok(answer.map(|answer| answer.awaited).unwrap_or_default())
    }

    /// Whether the latest verdict of `history` is a pass that waits for another reviewer's.
    pub fn awaits_reviewer(&self, history: &History) -> Result<bool> {
        let Some(latest) = history.latest() else { return Ok(false) };
        if latest.is(Route::Accept)
            && self.change.as_ref().is_ok_and(|it| it.id == latest.change_id)
        {
            return Ok(!self.awaited_after(latest)?.is_empty());
        }
        Ok(history.awaits_reviewer(self.project.settings().require.reviewers.get()))
    }

    /// The records that are tied to the change, on any item. `None` if there is no change to go by, or
    /// no record at all.
    pub fn work(&self) -> Result<Option<&Work>> {
        let read = || match self.change.is_err() || self.workspace.ledger()?.is_empty() {
            true => Ok(None),
            false => Work::of(&self.at_the_gate()?).map(Some),
        };
        self.work.get_or_try_init(read).map(Option::as_ref)
    }

    /// The records on any of the items.
    pub fn history(&self) -> Result<&History> {
        self.history.get_or_try_init(|| self.history_of(&self.items))
    }

    /// The records on some of the items, as the project trusts them. Outside a repository there are none.
    pub fn history_of(&self, items: &[Item]) -> Result<History> {
        if self.project.trees.repo.is_none() {
            return Ok(History::default());
        }
        let named = || self.workspace.ledger()?.joint_history(items.iter().map(|item| &*item.id));
        let has_a_change = self.change.as_ref().is_ok_and(|change| !change.is_empty());
        let mut history = match (self.has_no_item(), self.work()?) {
            (true, Some(work)) if has_a_change => self.without_an_item(work)?,
            (true, _) => self.trusted(of_last_work(named()?))?,
            (false, _) => self.trusted(named()?)?,
        };
        let outside = items.iter().flat_map(|item| &item.outside_rounds);
        history.last_outside_round = outside.map(|round| round.number).max();
        Ok(history)
    }

    /// A pass under another branch's name may be about the branch that this one is stacked on, and
    /// is then no round of this one.
    fn without_an_item(&self, work: &Work) -> Result<History> {
        let (name, change) = (&self.first().id, self.measured()?);
        let objections =
            work.history.verdicts().filter(|it| it.has_no_item() && !it.is(Route::Accept));
        let names: HashSet<&String> = objections.flat_map(|it| &it.items).chain([name]).collect();
        let is_ours =
            |it: &Record| it.change_id == change.id || it.items.iter().any(|it| names.contains(it));
        Ok(work.history.clone().retaining(|record| record.has_no_item() && is_ours(record)))
    }

    pub fn trusted(&self, history: History) -> Result<History> {
        match (&self.project.policy.signers, &self.change) {
            (None, _) => Ok(history),
            (Some(_), Ok(_)) => rights::trusted(&self.at_the_gate()?, history),
            (Some(signers), Err(_)) => history.map(|it| rights::signed(signers, it).map(Rc::new)),
        }
    }

    /// Whether the verdict is about this code, and does not only have the branch's name in common
    /// with it.
    pub fn is_about_this_code(&self, verdict: &Record) -> Result<bool> {
        let (Some(work), Ok(change)) = (self.work()?, &self.change) else { return Ok(true) };
        let starts_alike = verdict.files.iter().any(|step| {
            change.reviewable(&step.path).is_some_and(|file| {
                file.versions().0 == step.from()
                    || file.step().is_some_and(|it| !it.edits.is_disjoint(&step.edits))
            })
        });
        Ok(change.is_empty() || starts_alike || work.tie(verdict) == Some(Tie::Code))
    }

    /// The open findings of the work, and all those of the subject's own rounds, each at its present line.
    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let mut outside = Vec::new();
        for item in self.items.iter().filter(|item| !item.outside_rounds.is_empty()) {
            // A verdict on one item opens no other's account.
            let own = self.history_of(std::slice::from_ref(item))?;
            outside.extend(item.outside_rounds.iter().flat_map(|round| round.released_rows(&own)));
        }
        let (Some(work), Ok(change)) = (self.work()?, &self.change) else { return Ok(Vec::new()) };
        let own: HashSet<&String> = self.history()?.verdicts().map(|verdict| &verdict.id).collect();
        let range = self.at_the_gate()?;
        let mut tracked = match change.is_empty() {
            true => findings::track(&range, &work.with(self.history()?), &outside)?,
            false => findings::track(&range, work, &outside)?,
        };
        tracked.retain(|it| it.is_open || it.origin.as_ref().is_none_or(|it| own.contains(&it.id)));
        change.follow_findings(&mut tracked)?;
        Ok(tracked)
    }
}

/// Of the records under a branch's name, those on the work that was reviewed last. This is all that
/// can be told where the branch has no change left, as after it has landed.
fn of_last_work(history: History) -> History {
    let pieces = history.pieces();
    let is_last = |piece: &&Vec<&Rc<Record>>| {
        piece.last().zip(history.latest()).is_some_and(|(a, b)| a.id == b.id)
    };
    let last = pieces.iter().find(is_last).into_iter().flatten();
    let changes: HashSet<String> = last.map(|verdict| verdict.change_id.clone()).collect();
    history.retaining(|record| {
        changes.is_empty() || changes.contains(&record.change_id) || record.bypass.is_some()
    })
}
