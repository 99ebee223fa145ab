//! What a change has left of an earlier one's edits.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;
use once_cell::unsync::OnceCell;

use super::{CONTEXT, Change, File, Versions};
use crate::git::lines::{self, Edit};
use crate::model::record::Record;
use crate::model::step::Step;
use crate::support::error::Result;

/// A shorter line, such as a closing brace, says nothing of where it came from.
const TELLING_LINE: usize = 8;

pub struct Traces<'a> {
    change: &'a Change,
    /// The telling lines that the change adds, in any file.
    added: OnceCell<HashSet<Vec<u8>>>,
}

impl<'a> Traces<'a> {
    pub fn in_change(change: &'a Change) -> Traces<'a> {
        Traces { change, added: OnceCell::new() }
    }

    /// Whether the change makes the step's edits and no others to that file, even if the lines around
    /// them have changed.
    pub fn has_exactly(&self, step: &Step) -> Result<bool> {
        Ok(self.edits_beyond(step)? == Some(0))
    }

    /// Whether the change surely has what `rejection` objects to in the step's file: all of the step's
    /// edits, or a line that a finding cites. This needs no reviewed text, which a clone may lack.
    pub fn has_rejected_part(&self, rejection: &Record, step: &Step) -> Result<bool> {
        let Some(file) = self.change.reviewable(&step.path) else { return Ok(false) };
        let cited = rejection.findings_to_fix().filter_map(|raised| raised.finding.file.as_ref());
        let cited: Vec<_> = cited.filter(|path| rejection.step_on(path).is_some()).collect();
        // Other work may well make the same harmless edit, such as one more import.
        if !cited.is_empty() && !cited.contains(&&step.path) {
            return Ok(false);
        }
        if self.edits_beyond(step)?.is_some() {
            return Ok(true);
        }
        for raised in rejection.findings_to_fix() {
            let (base, head) = file.versions();
            if raised.finding.file.as_ref() == Some(&step.path)
                && let Some(anchor) = &raised.anchor
                && let (Some(base), Some(head)) = (self.change.text(base)?, self.change.text(head)?)
                && anchor.is_in(&head)
                && !anchor.is_in(&base)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// If the change makes all of the step's edits: how many others it makes to that file.
    fn edits_beyond(&self, step: &Step) -> Result<Option<usize>> {
        let change = self.change;
        let (base, head) = change.reviewable(&step.path).map_or((None, None), File::versions);
        let (Some(now), Some(to)) = (head, step.to()) else { return Ok(None) };
        let (Some(from), Some(base), Some(head)) =
            (change.text(step.from())?, change.text(base)?, change.text(head)?)
        else {
            return Ok(None);
        };
        let versions = Versions { from: &from, base: &base, head: &head };
        let others = versions.edits_beyond(step.growth, |text| change.is_text_of(to, text));
        Ok(others.map(|others| others + usize::from(now.mode != to.mode)))
    }

    /// Whether the change edits at or beside the lines of one of the steps, or adds them elsewhere.
    /// In doubt, it does.
    pub fn has_any_of<'s>(&self, steps: impl IntoIterator<Item = &'s Step>) -> Result<bool> {
        for step in steps {
            if !self.is_gone(step)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_gone(&self, step: &Step) -> Result<bool> {
        let change = self.change;
        let has_its_result = |file: &File| {
            file.versions().1.zip(step.to()).is_some_and(|(now, then)| now.id == then.id)
        };
        if change.reviewable_files().any(has_its_result) {
            return Ok(false);
        }
        let (base, head) = change.file(&step.path).map_or((None, None), File::versions);
        let (Some(from), Some(to)) = (change.text(step.from())?, change.text(step.to())?) else {
            return Ok(base == head);
        };
        let its_edits = lines::diff(&from, &to);
        if base != head {
            let (Some(base), Some(head)) = (change.text(base)?, change.text(head)?) else {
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
            for (base, head) in self.change.reviewable_files().map(File::versions) {
                if let (Some(old), Some(new)) = (self.change.text(base)?, self.change.text(head)?) {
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
