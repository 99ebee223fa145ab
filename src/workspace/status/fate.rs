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

/// `steps` are those of the record that the base lacks, and `edges` is where they lie.
pub fn of(
    range: &RangeFiles,
    traces: &Traces,
    record: &Record,
    steps: &[&Step],
    edges: &Edges,
) -> Result<Fate> {
    if steps.is_empty() {
        return Ok(Fate::Changed);
    }
    let RangeFiles { change, archived, .. } = range;
    for step in steps {
        let ends_at_head = (archived.get(&step.path).copied().or(change.reviewable(&step.path)))
            .is_some_and(|file| edges[&step.path].iter().any(|(_, to)| *to == file.versions().1));
        if !ends_at_head && !traces.has_exactly(step)? {
            let is_any_left = traces.has_any_of(steps.iter().copied())?;
            return Ok(if is_any_left { Fate::Changed } else { Fate::Gone });
        }
    }
    let mut seen: BTreeSet<RepoPath> = steps.iter().map(|step| step.path.clone()).collect();
    if let Some((_, head)) = record.base_and_head().filter(|(_, head)| change.repo.has(*head)) {
        let then = Files::at(&change.repo, head)?;
        for file in change.reviewable_files() {
            seen.extend((then.entry(file.path())? == file.delta.new).then(|| file.path().clone()));
        }
    }
    // To move an item to the archive changes nothing that was rejected.
    for (former, file) in archived {
        if seen.contains(former) || range.ends(former)?.0 == file.versions().1 {
            seen.extend([former.clone(), file.path().clone()]);
        }
    }
    Ok(Fate::Intact(seen))
}
