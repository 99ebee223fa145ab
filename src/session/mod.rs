//! One item and one change, read from the repository and handed to the pure modules.

mod briefing;
mod checks;
mod earlier;
mod head;
mod log;
mod people;
mod project;
mod reaching;
mod recording;
mod releasing;
mod request;
mod windows;
mod writing;

use std::rc::Rc;

use once_cell::unsync::OnceCell;

pub use briefing::BriefOptions;
pub use head::{Head, Trunk};
pub use log::{Convergence, Log};
pub use project::Project;
pub use recording::{Submission, Verdict, submit};
pub use request::Request;

use crate::change::{Change, CommitRange, File, Trees, UncommittedWork, Unwanted};
use crate::git::{self, Oid, Repo, RepoPath, Stage, StatusScan};
use crate::integrations::item_source::AssignmentVersion;
use crate::ledger::{Ledger, Pin, SnapshotRef};
use crate::model::history::History;
use crate::model::item::{Item, ItemKind};
use crate::model::record::WordingHashes;
use crate::settings::Protocol;
use crate::support::error::{Context, Error, Next, Result};
use crate::support::text;

pub struct Session {
    pub request: Request,
    pub project: Project,
    pub item: Item,
    /// The error says why it could not be measured.
    pub change: Result<Change>,
    pub protocol: Protocol,
    pub warnings: Vec<String>,
    ledger: OnceCell<Ledger>,
    history: OnceCell<History>,
    specification: OnceCell<project::Specification>,
}

impl Session {
    pub fn open(request: &Request) -> Result<Session> {
        let status = request.head.is_none().then(StatusScan::start);
        let mut project = Project::open(request)?;
        project.tracker.read_ahead(request.version() == AssignmentVersion::Earliest);
        let work = project.read_work(request, status);
        let measure = |project: &Project| project.measure(work.as_ref().map_err(Error::clone)?);
        let mut change = measure(&project);
        // All that does not need the item is read while the export is.
        let mut specification = match &change {
            Ok(change) if request.is_for_a_brief => project.specification(&change.after)?.into(),
            _ => OnceCell::new(),
        };
        let mut item = project.item(request)?;
        let mut warnings = project.unused_excludes(request, &change);
        if let Some(range) = project.baseline_range(request, &item, &mut warnings) {
            warnings.extend(project.left_out_by(&range)?);
            project = project.with_range(range, request)?;
            (change, item, specification) =
                (measure(&project), project.item(request)?, OnceCell::new());
        }
        Ok(Session { warnings, specification, ..Session::new(request, project, item, change) })
    }

    /// The change that `room` or `run` pinned, whatever has happened to the work since.
    pub fn pinned(request: &Request, change_id: &str) -> Result<Option<Session>> {
        let repo = Rc::new(Repo::discover()?);
        let Some((pin, stored, head)) = SnapshotRef::pinned(change_id).read(&repo) else {
            return Ok(None);
        };
        let base = Oid::from_hex(pin.base.as_bytes()).context("the pin is damaged")?;
        let range =
            CommitRange { base, head, base_ref: pin.base.clone(), reason: "pinned".to_owned() };
        let project =
            Project::new(Trees::new(&repo, Some(head), Ok(range), false)?, None, request)?;
        let item = match &request.item {
            None if pin.no_item => Item::branch(&pin.item),
            None => project.reader(request.version()).recorded(&pin.item)?,
            Some(_) => project.item(request)?,
        };
        let change = project.measure(&UncommittedWork::stored(&repo, head, stored)?)?;
        let request =
            Request { protocol: request.protocol.or(Some(pin.protocol)), ..request.clone() };
        Ok((change.id == change_id).then(|| Session::new(&request, project, item, Ok(change))))
    }

    fn new(request: &Request, project: Project, mut item: Item, change: Result<Change>) -> Session {
        let is_dirty_export = |file: &File| {
            file.stage != Stage::Committed
                && file.path().name().ends_with(".jsonl")
                && file.holds_account()
        };
        if change.as_ref().is_ok_and(|change| change.files.iter().any(is_dirty_export)) {
            project.reader(AssignmentVersion::HashOnly).add_uncommitted_account(&mut item);
        }
        Session {
            protocol: request.protocol.or(item.protocol).unwrap_or(project.settings.protocol),
            request: request.clone(),
            warnings: Vec::new(),
            ledger: OnceCell::new(),
            history: OnceCell::new(),
            specification: OnceCell::new(),
            project,
            item,
            change,
        }
    }

    /// The change, for a command that cannot do without it.
    pub fn measured(&self) -> Result<&Change> {
        self.change
            .as_ref()
            .map_err(|why| Error { message: format!("unmeasured-change: {why}"), ..why.clone() })
    }

    pub fn all_warnings(&self) -> Vec<String> {
        let of_items = self.item.all().flat_map(|item| &item.warnings);
        self.project.warnings.iter().chain(&self.warnings).chain(of_items).cloned().collect()
    }

    /// The uncommitted work, read again.
    pub fn work_now(&self) -> Result<UncommittedWork> {
        self.project.read_work(&self.request, Some(StatusScan::start()))
    }

    /// `None` outside a repository.
    pub fn ledger(&self) -> Result<Option<&Ledger>> {
        self.project
            .trees
            .repo
            .as_ref()
            .map(|repo| self.ledger.get_or_try_init(|| Ledger::open(repo)))
            .transpose()
    }

    pub fn history(&self) -> Result<&History> {
        self.history.get_or_try_init(|| {
            self.ledger()?
                .map_or_else(|| Ok(History::default()), |ledger| ledger.history(&self.item.id))
        })
    }

    /// One of our commands, for this item and this window.
    pub fn next(&self, why: &str, command: &str) -> Next {
        let item = (self.item.kind != ItemKind::Branch).then(|| self.item.id.clone());
        let item = item.map(|id| if id.starts_with('-') { format!("./{id}") } else { id });
        Next::ours(why, [command]).with(item).with(self.request.flags())
    }

    /// Keeps the change's tree under `kept`.
    pub fn keep(&self, kept: &SnapshotRef) -> Result<()> {
        let change = self.measured()?;
        let mut overlay = change.overlay.clone();
        let is_judged =
            |path: &RepoPath| change.file(path).is_some_and(|file| file.measure.is_some());
        overlay.retain(|path, _| is_judged(path) || self.project.account.by_path(path).is_none());
        let pin = Pin {
            change_id: change.id.clone(),
            base: change.base.to_string(),
            item: self.item.id.clone(),
            no_item: self.item.kind == ItemKind::Branch,
            protocol: self.protocol,
            assignment: self.assignment(),
        };
        kept.write(change, &overlay, &pin)
    }

    fn assignment(&self) -> std::collections::BTreeMap<String, WordingHashes> {
        let assigned = self.item.all().filter(|item| item.kind != ItemKind::Branch);
        assigned
            .map(|item| {
                (
                    item.id.clone(),
                    WordingHashes { briefed: item.wording.hash(), head: item.head_wording.clone() },
                )
            })
            .collect()
    }
}

impl Project {
    fn read_work(&self, request: &Request, status: Option<StatusScan>) -> Result<UncommittedWork> {
        match (&self.trees.repo, status) {
            (Some(repo), Some(status))
                if self.trees.with_uncommitted && self.trees.range.is_ok() =>
            {
                let paths = request
                    .exclude
                    .iter()
                    .filter_map(|path| {
                        self.paths_for(path.as_bytes())
                            .into_iter()
                            .find(|path| self.is_on_disk(path))
                    })
                    .collect();
                UncommittedWork::read(repo, status, &Unwanted { paths, streams: &request.streams })
            }
            _ => Ok(UncommittedWork::default()),
        }
    }

    fn unused_excludes(&self, request: &Request, change: &Result<Change>) -> Vec<String> {
        let is_used = |path: &&String| {
            change.iter().flat_map(|change| &change.left_out).any(|file| {
                self.paths_for(path.as_bytes()).iter().any(|path| file.path.is_within(path))
            })
        };
        request
            .exclude
            .iter()
            .filter(|path| !is_used(path))
            .map(|path| format!("--exclude {path} names no untracked file, so it does nothing"))
            .collect()
    }

    fn item(&self, request: &Request) -> Result<Item> {
        let reader = self.reader(request.version());
        match &request.item {
            Some(name) => reader.named(name, &self.paths_for(name.as_bytes())),
            None if request.no_item => {
                let detached = || {
                    format!(
                        "detached-{}",
                        self.trees
                            .range
                            .as_ref()
                            .map(|range| git::short(range.base))
                            .unwrap_or_default()
                    )
                };
                Ok(Item::branch(&self.branch.clone().unwrap_or_else(detached)))
            }
            None => reader.inferred(self.branch.as_deref()),
        }
    }

    /// A warning, if a baseline lies after some of the branch's own commits.
    fn left_out_by(&self, baseline: &CommitRange) -> Result<Option<String>> {
        let (Some(repo), Ok(trunk)) = (&self.trees.repo, &self.trees.range) else {
            return Ok(None);
        };
        let skipped = repo.commits(trunk.base, baseline.base)?.len();
        let commits = text::count(skipped, "commit");
        Ok((skipped > 0).then(|| {
            format!(
                "the item's baseline leaves out {commits} of this branch; --since takes them in"
            )
        }))
    }

    /// The window from the item's own baseline, where that is the one to use.
    fn baseline_range(
        &self,
        request: &Request,
        item: &Item,
        warnings: &mut Vec<String>,
    ) -> Option<CommitRange> {
        let (baseline, repo) = (
            item.baseline.as_ref().filter(|_| request.since.is_none())?,
            self.trees.repo.as_ref()?,
        );
        let head = repo.resolve(request.head.as_deref().unwrap_or("HEAD"))?;
        CommitRange::from_baseline(repo, head, baseline, self.trees.range.as_ref().ok())
            .unwrap_or_else(|why| {
                let why = if baseline.is_empty() { "is absent" } else { why };
                warnings.push(format!(
                    "the baseline of {} {why}, so the base is chosen from the trunk",
                    item.id
                ));
                None
            })
    }
}
