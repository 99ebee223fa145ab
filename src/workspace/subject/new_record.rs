//! The part of a ledger record that says what it is about, and who made it.

use std::collections::BTreeSet;

use super::Subject;
use crate::model::record::{Record, RecordKind};
use crate::support::error::Result;
use crate::workspace::signing::Writer;
use crate::workspace::{identity, records};

impl Subject<'_> {
    /// A record of this change, with nothing decided yet.
    pub fn new_record(&self, kind: RecordKind, writer: &Writer) -> Result<Record> {
        let change = self.measured()?;
        let (ledger, reviewer) = (self.workspace.ledger()?, writer.identity.clone());
        let mut follows = BTreeSet::from_iter(self.history()?.tips(kind));
        let mut settles: BTreeSet<String> = self.history()?.lines_to_settle().cloned().collect();
        for item in self.all_items() {
            let history = ledger.history(&item.id)?;
            follows.extend(history.tips(kind));
            settles.extend(history.lines_to_settle().cloned());
        }
        let unowned = records::damage_on(ledger, &self.project, change)?
            .into_iter()
            .filter(|line| line.items.is_empty());
        settles.extend(unowned.map(|line| line.hash));
        let independence_note = identity::dependence(self, &identity::authors(self)?, &reviewer);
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
            settles: (kind == RecordKind::Verdict).then(|| settles.into_iter().collect()),
            ..Record::default()
        })
    }
}
