//! How many rounds an item takes, and how long it waits for the first.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::Repo;
use crate::model::history::History;
use crate::model::record::Record;

#[derive(Serialize, JsonSchema)]
pub struct Team {
    pub verdicts: usize,
    /// The items whose first verdict is in the period. Work that has no item counts as one.
    pub items: usize,
    /// The rounds of those items. Verdicts on the same change are one round.
    pub rounds: usize,
    /// Null if there are no items.
    pub rounds_per_item: Option<f64>,
    /// From the last commit that an item's first verdict covers to that verdict.
    pub median_wait_seconds: Option<i64>,
    /// The items that the median is of: those whose reviewed commit is in this clone.
    pub items_with_wait: usize,
}

impl Team {
    /// Of the verdicts for which `counts` holds, and the items whose first verdict is among them.
    pub fn of(repo: &Repo, history: &History, counts: &dyn Fn(&Record) -> bool) -> Team {
        let mut by_item: BTreeMap<&str, Vec<Rc<Record>>> = BTreeMap::new();
        for record in history.records() {
            for item in &record.items {
                by_item.entry(item).or_default().push(Rc::clone(record));
            }
        }
        let (mut items, mut rounds, mut waits) = (0, 0, Vec::new());
        for records in by_item.into_values() {
            // A branch's name may have been used for several pieces of work.
            for verdicts in History::new(records, Vec::new(), Vec::new()).pieces() {
                let first = verdicts.iter().min_by_key(|verdict| &verdict.time);
                let Some(first) = first.filter(|first| counts(first)) else { continue };
                items += 1;
                rounds += verdicts.iter().map(|it| &it.change_id).collect::<HashSet<_>>().len();
                waits.extend(wait_for(repo, first));
            }
        }
        Team {
            verdicts: history.verdicts().filter(|verdict| counts(verdict)).count(),
            items,
            rounds,
            rounds_per_item: (items > 0).then(|| rounds as f64 / items as f64),
            items_with_wait: waits.len(),
            median_wait_seconds: median(waits),
        }
    }
}

/// In seconds. It is unknown for uncommitted work, and for a commit that this clone lacks.
fn wait_for(repo: &Repo, verdict: &Record) -> Option<i64> {
    let (base, head) = verdict.base_and_head()?;
    // An old record does not say whether there was uncommitted work.
    if base == head || (verdict.tree.is_none() && !verdict.is_old()) {
        return None;
    }
    let reviewed = verdict.time.parse::<jiff::Timestamp>().ok()?.as_second();
    Some(reviewed.saturating_sub(repo.commit(head).ok()?.seconds).max(0))
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[values.len() / 2]))
}
