//! Saying that no item was found, where the project has items to choose from.

use std::collections::BTreeSet;

use crate::integrations::{beads, item_command};
use crate::model::finding::{Finding, FindingKind};
use crate::model::mentions;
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
    if !project.tracker.is_present()? {
        let changed = subject.measured().into_iter().flat_map(|change| change.reviewable_files());
        let written = changed.filter(|file| file.delta.new.is_some()).map(|file| file.path());
        let alike: Vec<_> =
            written.filter(|path| project.account.homes.looks_like_an_item(path)).collect();
        return Ok((!alike.is_empty()).then(|| {
            let files = text::some_of(alike, 3);
            format!(
                "no item was taken, though the range edits {files}; name one, or give --no-item"
            )
        }));
    }
    let messages =
        project.trees.commits.iter().map(|commit| mentions::naming_part(&commit.message));
    let lacking = beads::unexported_ids(&project.tracker, messages.chain(project.branch.clone()))?;
    let exports = project.tracker.nearest()?.map_or(&[][..], |(_, exports)| exports);
    let words = project.trees.commits.iter().flat_map(|commit| mentions::words(&commit.message));
    let in_passing: BTreeSet<&str> =
        words.filter(|word| exports.iter().any(|export| export.has(word))).collect();
    let export = "run `bd export -o .beads/issues.jsonl` and commit it";
    let has_command = subject.workspace.config().get(item_command::KEY).is_some();
    Ok(Some(if !lacking.is_empty() {
        format!("the range names {}, which the export lacks; {export}", text::some_of(lacking, 10))
    } else if !deleted.is_empty() {
        format!(
            "the range names {}, which the tracker has deleted; name another item",
            text::some_of(deleted, 10)
        )
    } else if !in_passing.is_empty() {
        format!(
            "a commit mentions {} only in passing; name the bead to review, or give --no-item",
            text::some_of(in_passing, 10)
        )
    } else if exports.is_empty() && !has_command {
        format!("the tracker has no export; {export}, set {}, or give --no-item", item_command::KEY)
    } else {
        "neither the branch nor its commits name a bead; name one, or give --no-item".to_owned()
    }))
}
