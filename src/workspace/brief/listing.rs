//! The change list, with each file's role and the beads whose commits touched it.

use std::collections::{BTreeSet, HashMap};

use crate::change::Change;
use crate::git::RepoPath;
use crate::integrations::agent_files;
use crate::integrations::items::beads;
use crate::model::changed_file::ChangedFile;
use crate::model::item::ItemKind;
use crate::model::mentions;
use crate::model::role::Role;
use crate::support::error::{Error, Result};
use crate::workspace::subject::Subject;

/// The change list, with what the project and the items tell of each document beyond its path.
pub fn with_roles(subject: &Subject, change: &Change) -> Result<Vec<ChangedFile>> {
    let account = &subject.project.account;
    let mut listing = change.listing()?;
    for file in listing.iter_mut().filter(|file| file.role >= Role::Document) {
        let is_plan = file.withheld
            || subject.states_the_work(&file.path)
            || file.path.parent().matches_any(&account.work_items);
        if agent_files::has_instruction_name(&file.path) {
            file.role = Role::Configuration;
        } else if is_plan {
            file.role = Role::Prose;
        } else if file.role == Role::Document && account.is_instruction(&file.path) {
            file.role = Role::Configuration;
        }
    }
    Ok(listing)
}

/// If the tracker cannot be read, `unreadable` says why, and only the subject's own beads are found.
pub fn with_beads(
    subject: &Subject,
    change: &Change,
    unreadable: &mut Vec<Error>,
) -> Result<Vec<ChangedFile>> {
    let own: BTreeSet<&str> = subject
        .all_items()
        .filter(|item| item.kind == ItemKind::Bead)
        .map(|item| item.id.as_str())
        .collect();
    let mut touched: HashMap<RepoPath, BTreeSet<String>> = HashMap::new();
    for commit in subject.project.trees.commits.iter().filter(|commit| commit.parents.len() < 2) {
        let mut named: BTreeSet<String> = mentions::words(&mentions::naming_part(&commit.message))
            .filter(|word| own.contains(word))
            .map(str::to_owned)
            .collect();
        if unreadable.is_empty() {
            match beads::in_commit(&subject.project.tracker, commit) {
                Ok(known) => named.extend(known),
                Err(error) => unreadable.push(error),
            }
        }
        if named.is_empty() {
            continue;
        }
        for delta in change.repo.changed_by(commit)? {
            touched.entry(delta.path).or_default().extend(named.iter().cloned());
        }
    }
    let mut listing = with_roles(subject, change)?;
    for file in &mut listing {
        let named: BTreeSet<&String> =
            file.paths().filter_map(|path| touched.get(path)).flatten().collect();
        file.beads = named.into_iter().cloned().collect();
    }
    Ok(listing)
}
