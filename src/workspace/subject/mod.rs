//! What a review is about: one change, and none, one or several items.

mod choice;
mod part;
mod pinned;
mod records;
mod uncommitted;

use std::collections::BTreeMap;
use std::rc::Rc;

use once_cell::unsync::OnceCell;

pub use uncommitted::read_work;

use super::Workspace;
use super::project::Project;
use super::selection::{Paths, Selection};
use crate::change::{Change, File};
use crate::gate::ties::Work;
use crate::git::{Files, RepoPath, Stage, StatusScan};
use crate::integrations::items::bead_items;
use crate::integrations::items::item_source::AssignmentVersion;
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::model::history::History;
use crate::model::item::{Item, ItemKind};
use crate::model::record::BriefedAssignment;
use crate::support::error::{Error, Result};
use crate::support::next::Next;

pub struct Subject<'w> {
    pub workspace: &'w Workspace,
    pub selection: Selection,
    pub project: Rc<Project>,
    /// Never empty: with no assignment, the branch stands in as the one item.
    pub items: Vec<Item>,
    /// The error says why it could not be measured.
    pub change: Result<Rc<Change>>,
    pub protocol: ProtocolRef,
    /// What inferring the items left out.
    pub passed_over: choice::PassedOver,
    pub warnings: Vec<String>,
    history: OnceCell<History>,
    work: OnceCell<Option<Work>>,
}

impl<'w> Subject<'w> {
    /// For a command that acts on what it reads, and so must be able to read all of it.
    pub fn open(workspace: &'w Workspace, selection: &Selection) -> Result<Subject<'w>> {
        let subject = Subject::read(workspace, selection, |_, _| Ok(()))?;
        subject.project.policy.require_readable()?;
        match subject.passed_over.unreadable.first() {
            Some(error) => Err(error.clone()),
            None => Ok(subject),
        }
    }

    /// For a brief, which is printed even if the settings or an inferred item cannot be read.
    pub fn for_brief(workspace: &'w Workspace, selection: &Selection) -> Result<Subject<'w>> {
        Subject::read(workspace, selection, |project, change| {
            project.specification(&change.after).map(drop)
        })
    }

    /// `meanwhile` is called while other threads read the tracker's export, which takes longest.
    fn read(
        workspace: &'w Workspace,
        selection: &Selection,
        meanwhile: impl Fn(&Project, &Change) -> Result<()>,
    ) -> Result<Subject<'w>> {
        let scan =
            selection.range.ends_at_the_checkout().then(|| StatusScan::start(&workspace.cwd));
        let mut project = Project::open(workspace, &selection.range)?;
        project.tracker.read_ahead(selection.version() == AssignmentVersion::Earliest);
        let work = read_work(workspace, &project, selection, scan);
        let measure = |project: &Project| project.measure(work.as_ref().map_err(Error::clone)?);
        let mut change = measure(&project);
        if let Ok(change) = &change {
            meanwhile(&project, change)?;
        }
        let choose = |project: &Project, change: &Result<Change>| {
            let files = change.as_ref().map_or(&[][..], |change| &change.files);
            choice::choose(workspace, project, selection, files)
        };
        let mut chosen = choose(&project, &change)?;
        let mut warnings = uncommitted::unused_excludes(workspace, &project, selection, &change);
        if let Some(trees) =
            choice::from_baseline(&project, selection, &chosen.items, &mut warnings)?
        {
            project = Project::new(workspace, trees, project.branch.clone())?;
            change = measure(&project);
            chosen = choose(&project, &change)?;
        }
        if let Ok(change) = &mut change {
            warnings.extend(part::narrow(workspace, &project, change, &selection.paths)?);
        }
        let mut subject = Subject::new(
            workspace,
            selection.clone(),
            Rc::new(project),
            chosen.items,
            change.map(Rc::new),
        );
        subject.passed_over = chosen.passed_over;
        subject.warnings.extend(warnings);
        Ok(subject)
    }

    pub fn new(
        workspace: &'w Workspace,
        selection: Selection,
        project: Rc<Project>,
        mut items: Vec<Item>,
        change: Result<Rc<Change>>,
    ) -> Subject<'w> {
        let is_dirty_export = |file: &File| {
            file.stage != Stage::Committed
                && file.holds_account()
                && file.path().name().ends_with(".jsonl")
        };
        if change.as_ref().is_ok_and(|change| change.files.iter().any(is_dirty_export)) {
            let reader = project.reader(AssignmentVersion::HashOnly);
            items.iter_mut().for_each(|item| bead_items::add_uncommitted_account(&reader, item));
        }
        let of_items = items.iter().find_map(|item| ProtocolRef::named(item.protocol?));
        let protocol = selection.protocol.or(of_items).unwrap_or(project.settings().protocol);
        let mut warnings = Vec::new();
        for item in items.iter().filter(|_| selection.protocol.is_none()) {
            if let Some(own) = item.protocol.filter(|own| *own != protocol.name()) {
                warnings.push(format!(
                    "{} follows {own}, and this review {}; review it by itself",
                    item.id,
                    protocol.name()
                ));
            }
        }
        Subject {
            workspace,
            selection,
            project,
            items,
            change,
            protocol,
            warnings,
            passed_over: Default::default(),
            history: OnceCell::new(),
            work: OnceCell::new(),
        }
    }

    /// The change, for a command that cannot do without it.
    pub fn measured(&self) -> Result<&Change> {
        self.change.as_deref().map_err(|why| why.clone().prefixed("unmeasured-change"))
    }

    /// The files under review; where there is no change, those that can be read.
    pub fn files(&self) -> &Files {
        self.change.as_ref().map_or(self.project.trees.newest(), |change| &change.after)
    }

    /// The item that JSON output calls `bead`.
    pub fn first(&self) -> &Item {
        &self.items[0]
    }

    pub fn has_no_item(&self) -> bool {
        self.first().kind == ItemKind::Branch
    }

    /// The items, and the beads that a review bead among them covers.
    pub fn all_items(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().flat_map(Item::all)
    }

    pub fn ids(&self) -> Vec<String> {
        self.items.iter().map(|item| item.id.clone()).collect()
    }

    /// The items' criteria, in the order in which they are numbered.
    pub fn criteria(&self) -> impl Iterator<Item = &String> {
        self.items.iter().flat_map(|item| &item.wording.criteria)
    }

    /// Whether `path` is one of the files that state the work, and so not the work itself.
    pub fn states_the_work(&self, path: &RepoPath) -> bool {
        self.items.iter().any(|item| item.is_stated_in(path))
    }

    pub fn all_warnings(&self) -> Vec<String> {
        let of_items = self.all_items().flat_map(|item| &item.warnings);
        self.project.policy.warnings.iter().chain(&self.warnings).chain(of_items).cloned().collect()
    }

    /// The arguments that name these items.
    pub fn item_arguments(&self) -> Vec<String> {
        if self.has_no_item() {
            return vec!["--no-item".to_owned()];
        }
        self.ids()
            .into_iter()
            .map(|id| if id.starts_with('-') { format!("./{id}") } else { id })
            .collect()
    }

    /// One of our commands, for these items and this range, and for these paths if it takes any.
    pub fn next(&self, why: &str, command: &str) -> Next {
        let next = Next::ours(why, [command]).with(self.item_arguments());
        let paths = self.selection.paths.iter().filter(|_| Paths::TAKEN_BY.contains(&command));
        next.with(self.selection.flags()).on_paths(paths.map(|path| path.display()))
    }

    /// What a record keeps of each item's assignment.
    pub fn assignments(&self) -> BTreeMap<String, BriefedAssignment> {
        let (mut assignments, mut criteria_before) = (BTreeMap::new(), 0);
        for item in self.items.iter().filter(|item| item.kind != ItemKind::Branch) {
            for one in item.all() {
                let (briefed, head) = (one.wording.hash(), one.head_wording.clone());
                assignments
                    .insert(one.id.clone(), BriefedAssignment { briefed, head, criteria_before });
            }
            criteria_before += item.wording.criteria.len();
        }
        assignments
    }
}
