//! What has become of the edits that a verdict objects to. In doubt, they are not gone.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use once_cell::unsync::OnceCell;

use super::range_files::RangeFiles;
use crate::change::{CONTEXT, File};
use crate::git::lines::{self, Edit};
use crate::git::{Files, RepoPath};
use crate::model::gate::Fate;
use crate::model::gate::coverage::Edges;
use crate::model::record::Record;
use crate::model::step::Step;
use crate::support::error::Result;

/// A shorter line, such as a closing brace, says nothing of where it came from.
const TELLING_LINE: usize = 8;

pub struct Fates<'a> {
    range: &'a RangeFiles<'a>,
    /// The telling lines that the range adds, in any file.
    added: OnceCell<HashSet<Vec<u8>>>,
}

impl<'a> Fates<'a> {
    pub fn new(range: &'a RangeFiles<'a>) -> Fates<'a> {
        Fates { range, added: OnceCell::new() }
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
        for step in steps {
            if !self.is_gone(step)? {
                return Ok(Fate::Changed);
            }
        }
        Ok(Fate::Gone)
    }

    fn is_gone(&self, step: &Step) -> Result<bool> {
        let range = self.range;
        let has_its_result = |file: &File| {
            file.versions().1.zip(step.to()).is_some_and(|(now, then)| now.id == then.id)
        };
        if range.change.reviewable_files().any(has_its_result) {
            return Ok(false);
        }
        let (base, head) = range.ends(&step.path)?;
        let (Some(from), Some(to)) = (range.text(step.from())?, range.text(step.to())?) else {
            return Ok(base == head);
        };
        let its_edits = lines::diff(&from, &to);
        if base != head {
            let (Some(base), Some(head)) = (range.text(base)?, range.text(head)?) else {
                return Ok(false);
            };
            let is_told_by_lines = !its_edits.is_empty()
                && ![&from, &to, &base, &head].into_iter().any(|text| lines::is_binary(text));
            if !is_told_by_lines
                || touches(&lines::diff(&base, &head), &its_edits, &lines::diff(&from, &base))
            {
                return Ok(false);
            }
        }
        // They may have been moved to another place or file.
        let (its_lines, added) = (telling_lines(&to, &its_edits), self.added()?);
        Ok(2 * its_lines.intersection(added).count() <= its_lines.len())
    }

    fn added(&self) -> Result<&HashSet<Vec<u8>>> {
        self.added.get_or_try_init(|| {
            let mut added = HashSet::new();
            for (base, head) in self.range.change.reviewable_files().map(File::versions) {
                if let (Some(old), Some(new)) = (self.range.text(base)?, self.range.text(head)?) {
                    added.extend(telling_lines(&new, &lines::diff(&old, &new)));
                }
            }
            Ok(added)
        })
    }
}

/// Whether one of `ours` lies at or beside one of `theirs`. `trunks` lead from their text to ours.
fn touches(ours: &[Edit], theirs: &[Edit], trunks: &[Edit]) -> bool {
    let in_our_text = |edit: &Edit| -> Option<Range<usize>> {
        let first = lines::follow(trunks, edit.old.start)?;
        Some(first.saturating_sub(CONTEXT)..first + edit.old.len() + CONTEXT)
    };
    let overlaps = |around: Range<usize>| {
        ours.iter().any(|edit| {
            edit.old.start < around.end && around.start < edit.old.end.max(edit.old.start + 1)
        })
    };
    theirs.iter().any(|edit| in_our_text(edit).is_none_or(overlaps))
}

fn telling_lines(text: &[u8], edits: &[Edit]) -> HashSet<Vec<u8>> {
    let lines = lines::split(text);
    let added = edits.iter().flat_map(|edit| &lines[edit.new.clone()]).map(|line| line.trim());
    added.filter(|line| line.len() >= TELLING_LINE).map(<[u8]>::to_vec).collect()
}
