//! Saying that no item was found, where the project has items to choose from.

use crate::integrations::items::item_source::AssignmentVersion;
use crate::model::finding::{Finding, FindingKind};
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::subject::Subject;

pub fn finding(subject: &Subject) -> Option<Finding> {
    // What could not be read has a finding of its own.
    if !subject.has_no_item()
        || subject.selection.no_item
        || !subject.passed_over.unreadable.is_empty()
    {
        return None;
    }
    match reason(subject) {
        Ok(reason) => reason.map(|reason| FindingKind::NoAssignment.because(reason)),
        Err(error) => Some(FindingKind::UnreadableInput.because(error)),
    }
}

fn reason(subject: &Subject) -> Result<Option<String>> {
    let (project, deleted) = (&subject.project, &subject.passed_over.deleted);
    if let many @ [_, ..] = &subject.passed_over.too_many[..] {
        return Ok(Some(format!(
            "the range works on {} items ({}); name those to review, or give --no-item",
            many.len(),
            text::some_of(many, 3)
        )));
    }
    if !deleted.is_empty() {
        let deleted = text::some_of(deleted, 10);
        return Ok(Some(format!(
            "the range names {deleted}, which the tracker has deleted; name another item"
        )));
    }
    let branch = project.branch.as_deref().unwrap_or_default();
    if let Some(why) = project.reader(AssignmentVersion::HashOnly).why_none(branch)? {
        return Ok(Some(why));
    }
    let changed = subject.measured().into_iter().flat_map(|change| change.reviewable_files());
    let written = changed.filter(|file| file.delta.new.is_some()).map(|file| file.path());
    let alike: Vec<_> =
        written.filter(|path| project.account.homes.looks_like_an_item(path)).collect();
    Ok((!alike.is_empty()).then(|| {
        let files = text::some_of(alike, 3);
        format!("no item was taken, though the range edits {files}; name one, or give --no-item")
    }))
}
