//! The documents and scenarios that specify a subject's items.

use crate::git::{Commit, RepoPath};
use crate::integrations::items::beadloom::WorkItem;
use crate::model::brief::{BriefInput, DocumentState, ScenarioSearch};
use crate::model::finding::FindingKind;
use crate::model::item::ItemKind;
use crate::model::mentions;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::workspace::project::Specification;
use crate::workspace::subject::Subject;

/// The work item that `--work-item` names, or else the branch, or else a commit's subject.
pub fn work_item(subject: &Subject) -> Result<Option<WorkItem>> {
    let folders = &subject.project.work_items;
    let Some(key) = &subject.selection.work_item else {
        let subjects = subject.project.trees.commits.iter().map(|it| Commit::subject(&it.message));
        let words: Vec<&str> = subjects.flat_map(mentions::words).collect();
        let names = [subject.project.branch.clone(), Some(words.join("/"))].into_iter().flatten();
        let named = |name: String| WorkItem::named(subject.files(), folders, &name).transpose();
        return names.filter_map(named).next().transpose();
    };
    let missing = || {
        Error::new(format!(
            "--work-item {key} names no folder of Markdown files in {}; see the work_items setting",
            text::joined(folders)
        ))
    };
    WorkItem::named(subject.files(), folders, key)?.ok_or_else(missing).map(Some)
}

pub fn add(subject: &Subject, work_item: Option<&WorkItem>, input: &mut BriefInput) -> Result<()> {
    let Specification { nodes, suite, unreadable } =
        subject.project.specification(subject.files())?;
    let mut unreadable = unreadable.clone();
    input.nodes = nodes.clone();
    let beads: Vec<String> = subject
        .all_items()
        .filter(|item| item.kind == ItemKind::Bead)
        .map(|item| item.id.clone())
        .collect();
    input.scenarios_are_optional = beads.is_empty();
    if !beads.is_empty() {
        input.scenarios = suite.bound_to(&beads, &mut unreadable);
        input.details.scenario_search =
            Some(ScenarioSearch { glob: suite.glob.clone(), files: suite.files() });
    }
    input
        .findings
        .extend(unreadable.iter().map(|error| FindingKind::UnreadableInput.because(error)));
    // Nobody can act on these in a project that has no means to clear them.
    if nodes.is_empty() {
        input.excuse.push(FindingKind::NoDeclaredScope);
    }
    if suite.files() == 0 {
        input.excuse.push(FindingKind::NoBoundScenario);
    }
    add_documents(subject, input, work_item)
}

fn add_documents(
    subject: &Subject,
    input: &mut BriefInput,
    work_item: Option<&WorkItem>,
) -> Result<()> {
    let account = &subject.project.account;
    let planned = work_item
        .iter()
        .flat_map(|work_item| &work_item.documents)
        .chain(subject.items.iter().flat_map(|item| &item.documents));
    input.planning = planned
        .filter(|path| !account.is_withheld(path))
        .map(|path| (path.parent().name().into_owned(), path.to_string()))
        .collect();
    for document in input.nodes.iter().chain(&input.nodes_after_change).flat_map(|node| &node.docs)
    {
        let state = match RepoPath::normalized(document) {
            Some(path) if account.is_withheld(&path) => DocumentState::Withheld,
            Some(path)
                if subject.files().exists(&path)?
                    || !subject.files().children(&path)?.is_empty() =>
            {
                continue;
            }
            _ => DocumentState::Missing,
        };
        input.unavailable.insert(document.clone(), state);
    }
    Ok(())
}
