//! Which items a review is about, and the base that one of them may choose.

use std::collections::HashSet;

use crate::change::{CommitRange, Trees};
use crate::git::{self, Repo};
use crate::integrations::item_source::{ItemName, ItemReader};
use crate::model::item::Item;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::project::Project;
use crate::workspace::selection::Selection;
use crate::workspace::{Workspace, head};

#[derive(Default)]
pub struct Chosen {
    pub items: Vec<Item>,
    pub passed_over: PassedOver,
}

/// What inference came across, and did not take.
#[derive(Default)]
pub struct PassedOver {
    /// The items that the commits name, where the branch names another.
    pub named_by_commits: Vec<String>,
    /// The items that are named, and that the tracker has deleted.
    pub deleted: Vec<String>,
    /// Why an item, or the tracker, could not be read.
    pub unreadable: Vec<Error>,
}

pub fn choose(workspace: &Workspace, project: &Project, selection: &Selection) -> Result<Chosen> {
    let reader = project.reader(selection.version());
    let mut chosen = Chosen::default();
    for text in &selection.items {
        let name =
            ItemName { text: text.clone(), paths: project.paths_for(workspace, text.as_bytes()) };
        chosen.items.push(reader.get(&name).map_err(|error| offer_head(project, text, error))?);
    }
    if selection.items.is_empty()
        && !selection.no_item
        && let Err(error) = infer(&reader, project.branch.as_deref(), &mut chosen)
    {
        chosen.passed_over.unreadable.push(error);
    }
    if chosen.items.is_empty() {
        let base = project.range().map(|range| git::short(range.base)).unwrap_or_default();
        chosen
            .items
            .push(Item::branch(&project.branch.clone().unwrap_or(format!("detached-{base}"))));
    }
    keep_each_once(&mut chosen.items);
    Ok(chosen)
}

fn infer(reader: &ItemReader, branch: Option<&str>, chosen: &mut Chosen) -> Result<()> {
    let inferred = reader.infer(branch)?;
    for id in &inferred.ids {
        match reader.get(&ItemName::id(id)) {
            Ok(item) => chosen.items.push(item),
            Err(error) if error.kind == ErrorKind::NotFound => {
                chosen.passed_over.deleted.push(id.clone())
            }
            Err(error) => chosen.passed_over.unreadable.push(error),
        }
    }
    if inferred.is_by_branch {
        let is_taken = |id: &String| {
            inferred.ids.contains(id)
                || chosen.items.iter().flat_map(Item::all).any(|item| item.id == *id)
        };
        chosen.passed_over.named_by_commits =
            reader.named_in_commits()?.into_iter().filter(|id| !is_taken(id)).collect();
    }
    Ok(())
}

/// An item may be named twice, or be named and also be covered by a review bead.
pub fn keep_each_once(items: &mut Vec<Item>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.id.clone()));
    for item in items {
        item.covers.retain(|covered| seen.insert(covered.id.clone()));
    }
}

/// People give a branch where an item is expected.
fn offer_head(project: &Project, typed: &str, mut error: Error) -> Error {
    let is_branch =
        |repo: &std::rc::Rc<Repo>| matches!(head::branch_named(repo, typed), Ok(Some(_)));
    if error.kind == ErrorKind::NotFound && project.trees.repo.as_ref().is_some_and(is_branch) {
        error.next = vec![Next::ours(
            format!("{typed} is a branch; to review it"),
            ["show", "--head", typed],
        )];
    }
    error
}

/// The trees from an item's own baseline, where it records one that is better than the trunk's
/// merge-base. Several items have no baseline in common.
pub fn from_baseline(
    project: &Project,
    selection: &Selection,
    items: &[Item],
    warnings: &mut Vec<String>,
) -> Result<Option<Trees>> {
    let ([item], Some(repo), None) = (items, &project.trees.repo, &selection.range.since) else {
        return Ok(None);
    };
    let Some(baseline) = &item.baseline else { return Ok(None) };
    let Some(head) = repo.resolve(selection.range.head.as_deref().unwrap_or("HEAD"))? else {
        return Ok(None);
    };
    let from_trunk = project.trees.range.as_ref().ok();
    let range = match CommitRange::from_baseline(repo, head, baseline, from_trunk) {
        Ok(Some(range)) => range,
        Ok(None) => return Ok(None),
        Err(why) => {
            let why = if baseline.is_empty() { "is absent" } else { why };
            warnings.push(format!(
                "the baseline of {} {why}, so the base is chosen from the trunk",
                item.id
            ));
            return Ok(None);
        }
    };
    if let Some(from_trunk) = from_trunk
        && let skipped @ 1.. = repo.commits(from_trunk.base, range.base)?.len()
    {
        let commits = text::count(skipped, "commit");
        warnings.push(format!(
            "the item's baseline leaves out {commits} of this branch; --since takes them in"
        ));
    }
    Trees::new(repo, Some(head), Ok(range), project.trees.with_uncommitted).map(Some)
}
