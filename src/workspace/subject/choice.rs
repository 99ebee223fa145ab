//! Which items a review is about, and the base that one of them may choose.

use std::collections::{BTreeSet, HashSet};

use crate::change::{CommitRange, File, Trees};
use crate::git::{self, Repo};
use crate::integrations::items::beads;
use crate::integrations::items::item_command::{self, ItemCommand};
use crate::integrations::items::item_source::{Clue, Inferred, ItemName, ItemReader};
use crate::model::item::{Item, ItemKind, Wording};
use crate::model::mentions;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::project::Project;
use crate::workspace::selection::{RangeSelection, Selection};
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
    /// The items whose files the change works on, where they are too many to take.
    pub too_many: Vec<String>,
    /// Why an item, or the tracker, could not be read.
    pub unreadable: Vec<Error>,
}

/// `files` are those of the change. They are a clue to its items where none is given.
pub fn choose(
    workspace: &Workspace,
    project: &Project,
    selection: &Selection,
    files: &[File],
) -> Result<Chosen> {
    let finder = Finder::new(workspace, project, selection);
    let mut chosen = Chosen::default();
    for text in &selection.items {
        let name =
            ItemName { text: text.clone(), paths: project.paths_for(workspace, text.as_bytes()) };
        let has_records = || workspace.ledger()?.history(text).map(|it| it.latest().is_some());
        chosen.items.push(match finder.get(&name) {
            Err(error)
                if error.kind == ErrorKind::NotFound
                    && selection.records_suffice
                    && has_records()? =>
            {
                Item::new(text, ItemKind::Bead, Wording::default())
            }
            found => found.map_err(|error| offer_head(project, text, error))?,
        });
    }
    if selection.items.is_empty()
        && !selection.no_item
        && let Err(error) = finder.infer(project.branch.as_deref(), files, &mut chosen)
    {
        chosen.passed_over.unreadable.push(error);
    }
    if selection.items.is_empty() && !selection.no_item {
        chosen.items.extend(finder.closed_issues()?);
    }
    if chosen.items.is_empty() {
        let base = project.range().map(|range| git::short(range.base)).unwrap_or_default();
        chosen
            .items
            .push(Item::branch(&project.branch.clone().unwrap_or(format!("detached-{base}"))));
    }
    keep_each_once(&mut chosen.items);
    if let Some(number) = selection.range.pr {
        let withheld = format!("the description and the conversation of pull request {number}");
        chosen.items[0].account.summary.push(withheld);
    }
    Ok(chosen)
}

/// Finds the items of a subject. Nothing else asks the item command, so the gate never needs it.
pub struct Finder<'a> {
    workspace: &'a Workspace,
    reader: ItemReader<'a>,
    command: Option<ItemCommand<'a>>,
    range: RangeSelection,
}

impl<'a> Finder<'a> {
    pub fn new(workspace: &'a Workspace, project: &'a Project, selection: &Selection) -> Self {
        let command = ItemCommand::configured(workspace.config(), &workspace.cwd);
        let range = selection.range.clone();
        Finder { workspace, reader: project.reader(selection.version()), command, range }
    }

    /// With `--pr`, the issues that the pull request closes.
    fn closed_issues(&self) -> Result<Vec<Item>> {
        self.range.pull_request(self.workspace)?.map_or(Ok(Vec::new()), |it| it.closed_issues())
    }

    pub fn get(&self, name: &ItemName) -> Result<Item> {
        if let Some(issue) = self.closed_issues()?.into_iter().find(|it| it.id == name.text) {
            return Ok(issue);
        }
        match (self.reader.find(name).into_result()?, &self.command) {
            (Some(item), _) => self.under_its_recorded_id(item),
            (None, Some(command)) if !name.is_markdown() => command.ask(&name.text),
            (None, _) => Err(self.reader.not_found(name)),
        }
    }

    /// The first release named an archived item by its path in the archive. An item that has
    /// records under that path keeps it, so that their findings can still be answered.
    fn under_its_recorded_id(&self, mut item: Item) -> Result<Item> {
        if let (Some(path), Some(_)) = (&item.archived_as, &self.reader.trees.repo)
            && self.workspace.ledger()?.history(path)?.latest().is_some()
        {
            item.id = path.clone();
        }
        Ok(item)
    }

    fn infer(&self, branch: Option<&str>, files: &[File], chosen: &mut Chosen) -> Result<()> {
        let mut inferred =
            self.reader.infer(branch, &|name| self.workspace.env.text(name), files)?;
        let mut closed_issues = BTreeSet::new();
        if self.command.is_some() {
            self.add_unexported_beads(branch, &mut inferred)?;
            // The command may be for a tracker that has no numbers, so they come last.
            if inferred.ids.is_empty() {
                for commit in &self.reader.trees.commits {
                    closed_issues.extend(item_command::issues_closed_by(&commit.message));
                }
                if let Some(issue) = branch.and_then(item_command::issue_of_branch) {
                    let ids = BTreeSet::from([issue]);
                    inferred = Inferred { ids, is_by_branch: true, ..Inferred::default() };
                } else if !closed_issues.is_empty() {
                    inferred = Inferred { ids: closed_issues.clone(), ..Inferred::default() };
                }
            }
        }
        for id in &inferred.ids {
            match self.get(&ItemName::id(id)) {
                Ok(item) => chosen.items.push(item),
                Err(error) if error.kind == ErrorKind::NotFound => {
                    chosen.passed_over.deleted.push(id.clone())
                }
                Err(error) => chosen.passed_over.unreadable.push(error),
            }
        }
        chosen.passed_over.too_many = Vec::from_iter(inferred.too_many);
        if inferred.is_by_branch {
            let is_taken = |id: &String| {
                inferred.ids.contains(id)
                    || chosen.items.iter().flat_map(Item::all).any(|item| item.id == *id)
            };
            let named = self.reader.named_in(Clue::Commits(&self.reader.trees.commits))?;
            let named = self.reader.meant(named, files)?;
            chosen.passed_over.named_by_commits =
                named.into_iter().chain(closed_issues).filter(|id| !is_taken(id)).collect();
        }
        Ok(())
    }

    /// A bead that only the command has ranks as any other: the branch's before the commits', and
    /// either before an item in a file.
    fn add_unexported_beads(&self, branch: Option<&str>, inferred: &mut Inferred) -> Result<()> {
        let tracker = self.reader.tracker;
        let mut exported = BTreeSet::new();
        for id in &inferred.ids {
            exported.extend(tracker.find(id)?.map(|_| id.clone()));
        }
        if inferred.is_by_branch && !exported.is_empty() {
            return Ok(());
        }
        let in_branch = beads::unexported_ids(tracker, branch.into_iter())?;
        let messages =
            self.reader.trees.commits.iter().map(|commit| mentions::naming_part(&commit.message));
        let in_commits = beads::unexported_ids(tracker, messages)?;
        if !in_branch.is_empty() {
            *inferred = Inferred { ids: in_branch, is_by_branch: true, ..Inferred::default() };
        } else if !in_commits.is_empty() {
            *inferred = Inferred { ids: &exported | &in_commits, ..Inferred::default() };
        }
        Ok(())
    }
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
    let ([item], Some(repo), false) = (items, &project.trees.repo, selection.range.names_a_base())
    else {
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
