//! The part of a ledger record that says what it is about, and who made it.

use std::collections::BTreeSet;

use super::head::{Head, TrunkChoice};
use super::identity;
use super::signing::Writer;
use super::subject::Subject;
use crate::change::File;
use crate::gate::ties;
use crate::git::{Commit, Oid};
use crate::model::record::{By, Record, RecordKind};
use crate::support::error::Result;

impl Subject<'_> {
    /// A record of this change, with nothing decided yet.
    pub fn new_record(&self, kind: RecordKind, writer: &Writer) -> Result<Record> {
        let change = self.measured()?;
        let (ledger, reviewer) = (self.workspace.ledger()?, writer.identity.clone());
        let (mut follows, mut settles) = (BTreeSet::new(), BTreeSet::new());
        let items = self.all_items().map(|item| ledger.history(&item.id));
        let items = items.collect::<Result<Vec<_>>>()?;
        for history in items.iter().chain(self.work()?.map(|work| &work.history)) {
            follows.extend(history.tips(kind));
            settles.extend(history.lines_to_settle().cloned());
        }
        let range = self.at_the_gate()?;
        settles.extend(ties::damaged_lines(&range)?.into_iter().map(|line| line.hash));
        let named = ties::named_items(&range, self.work()?.map(|work| &work.items));
        let named: Vec<_> = named.unwrap_or_default().keys().map(|id| range.item(id)).collect();
        let items = self.all_items().chain(named.iter().filter_map(|item| item.found()));
        let comments = items.flat_map(|item| &item.account.comments);
        settles.extend(comments.filter(|it| it.rejects()).map(|comment| comment.key()));
        let independence_note = identity::dependence(self, &identity::authors(self)?, &reviewer);
        Ok(Record {
            kind,
            follows: follows.into_iter().collect(),
            time: format!("{:.6}", (self.workspace.clock)()),
            reviewer,
            by: Some(By::Person),
            independent: independence_note.is_none(),
            independence_note,
            trunk: self.trunk_tip().map(|id| id.to_string()),
            assignment: self.assignments(),
            protocol: self.protocol.name().to_owned(),
            round: self.history()?.round_of(&change.id),
            settles: (kind == RecordKind::Verdict).then(|| settles.into_iter().collect()),
            ..self.record_of_the_change()?
        })
    }

    /// The part of a record that names the change, which is the same whoever writes it and whenever.
    pub fn record_of_the_change(&self) -> Result<Record> {
        let change = self.measured()?;
        Ok(Record {
            v: Record::VERSION,
            items: self.all_items().map(|item| item.id.clone()).collect(),
            base: change.base.to_string(),
            head: change.head.to_string(),
            tree: change.tree(),
            branch: self.project.branch.clone(),
            commits: self.project.trees.commits.iter().map(Commit::likeness).collect(),
            change_id: change.id.clone(),
            is_partial: change.files_left_to_others() > 0,
            files: change.files_under_review().filter_map(File::step).collect(),
            ..Record::default()
        })
    }

    /// Where the remote's trunk is, or the local one if there is no remote; `None` with no trunk.
    pub fn trunk_tip(&self) -> Option<Oid> {
        let change = self.change.as_ref().ok()?;
        let head = Head { id: change.head, branch: self.project.branch.clone() };
        Some(head.unpublished_range(&change.repo, TrunkChoice::AsRemoteSays).ok()?.target)
    }
}
