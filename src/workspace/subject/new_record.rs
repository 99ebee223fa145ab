//! The part of a ledger record that says what it is about, and who made it.

use super::Subject;
use crate::git::Identity;
use crate::model::record::{Record, RecordKind};
use crate::support::error::Result;
use crate::workspace::identity;

impl Subject<'_> {
    /// A record of this change, with nothing decided yet.
    pub fn new_record(&self, kind: RecordKind, reviewer: Identity) -> Result<Record> {
        let change = self.measured()?;
        let mut follows = std::collections::BTreeSet::new();
        for item in self.all_items() {
            follows.extend(self.workspace.ledger()?.history(&item.id)?.tips(kind));
        }
        let independence_note = identity::authors(self)?.dependence(&reviewer);
        Ok(Record {
            v: Record::VERSION,
            kind,
            items: self.all_items().map(|item| item.id.clone()).collect(),
            follows: follows.into_iter().collect(),
            time: format!("{:.6}", (self.workspace.clock)()),
            reviewer,
            independent: independence_note.is_none(),
            independence_note,
            base: change.base.to_string(),
            head: change.head.to_string(),
            change_id: change.id.clone(),
            files: change.steps(),
            assignment: self.assignments(),
            protocol: self.protocol.name().to_owned(),
            round: self.history()?.round_of(&change.id),
            ..Record::default()
        })
    }
}
