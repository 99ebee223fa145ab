//! What has become of the edits that a verdict objects to.

use std::collections::BTreeSet;

use super::range_files::RangeFiles;
use crate::change::Traces;
use crate::git::{Files, RepoPath};
use crate::model::gate::Fate;
use crate::model::gate::coverage::Edges;
use crate::model::record::Record;
use crate::model::step::Step;
use crate::support::error::Result;

pub struct Fates<'a> {
    range: &'a RangeFiles<'a>,
    traces: Traces<'a>,
}

impl<'a> Fates<'a> {
    pub fn new(range: &'a RangeFiles<'a>) -> Fates<'a> {
        Fates { range, traces: Traces::in_change(range.change) }
    }

    /// `steps` are those of the record that the base lacks, and `edges` is where they lie.
    pub fn of(&self, record: &Record, steps: &[&Step], edges: &Edges) -> Result<Fate> {
        let change = self.range.change;
        let ends_at_head = |step: &&Step| {
            change.reviewable(&step.path).is_some_and(|file| {
                edges[&step.path].iter().any(|(_, to)| *to == file.versions().1)
            })
        };
        if steps.is_empty() {
            return Ok(Fate::Changed);
        }
        if steps.iter().all(ends_at_head) {
            let mut seen: BTreeSet<RepoPath> = steps.iter().map(|step| step.path.clone()).collect();
            if let Some((_, head)) =
                record.base_and_head().filter(|(_, head)| change.repo.has(*head))
            {
                let then = Files::at(&change.repo, head)?;
                for file in change.reviewable_files() {
                    seen.extend(
                        (then.entry(file.path())? == file.delta.new).then(|| file.path().clone()),
                    );
                }
            }
            return Ok(Fate::Intact(seen));
        }
        Ok(if self.traces.has_any_of(steps.iter().copied())? { Fate::Changed } else { Fate::Gone })
    }
}
