//! A span of history, and the rules that it is judged by. A change cannot set those.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use super::{Head, Request};
use crate::change::{
    Change, CommitRange, ROOM_MARK, Trees, UncommittedWork, remote_default_branch,
};
use crate::git::{Config, Delta, FOREIGN_OWNER, Files, Oid, Repo, RepoPath};
use crate::integrations::account_files::AccountFiles;
use crate::integrations::beadloom::{Beadloom, DEFAULT_WORK_ITEMS};
use crate::integrations::beads::Tracker;
use crate::integrations::item_source::{AssignmentVersion, ItemReader};
use crate::integrations::scenarios::{DEFAULT_SCENARIOS, Suite};
use crate::model::finding::FindingKind;
use crate::model::record::Record;
use crate::model::scope::Node;
use crate::settings::{self, Settings};
use crate::support::error::{Error, Next, Result};

pub struct Project {
    pub trees: Trees,
    pub config: Config,
    pub branch: Option<String>,
    pub settings: Settings,
    /// False where the settings are the change's own, because the base has none that can be read.
    pub settings_from_base: bool,
    pub account: AccountFiles,
    pub tracker: Tracker,
    /// Where Beadloom's files are read: at the base, if it has them.
    beadloom: Files,
    unreadable: Vec<Error>,
    pub warnings: Vec<String>,
}

/// The part of the specification that is the same for every item.
pub(super) struct Specification {
    /// The scope map at the base.
    pub nodes: Vec<Node>,
    pub suite: Suite,
    pub unreadable: Vec<Error>,
}

impl Project {
    /// The change from `--since` or the trunk. Where that cannot be found, the span says why.
    pub fn open(request: &Request) -> Result<Project> {
        let repo = match Repo::discover() {
            Ok(repo) => Rc::new(repo),
            Err(why) if why.message.contains(FOREIGN_OWNER) => return Err(why),
            Err(why) => {
                let here = std::env::current_dir()?;
                let root =
                    here.ancestors().find(|folder| folder.join(".beads").is_dir()).unwrap_or(&here);
                return Project::new(Trees::folder(root, why), None, request);
            }
        };
        Project::refuse_a_room(&repo)?;
        let head = Head::find(&repo, request.head.as_deref());
        let range = head.as_ref().map_err(Error::clone).and_then(|head| match &request.since {
            Some(since) => CommitRange::since(&repo, head.id, since),
            None => head.range(&repo),
        });
        // With a bad --since, the trunk still says what the rules and the assignment were.
        let usual =
            head.as_ref().ok().filter(|_| range.is_err()).and_then(|head| head.range(&repo).ok());
        let (head, branch) = head.map_or_else(
            |_| (repo.resolve("HEAD"), repo.branch()),
            |head| (Some(head.id), head.branch),
        );
        let mut trees =
            Trees::new(&repo, head, range, request.head.is_none() && repo.root().is_some())?;
        if let Some(usual) = usual {
            trees.base = Files::at(&repo, usual.base)?;
        }
        Project::new(trees, branch, request)
    }

    pub fn refuse_a_room(repo: &Repo) -> Result<()> {
        let Some(command) =
            repo.root().and_then(|root| std::fs::read_to_string(root.join(ROOM_MARK)).ok())
        else {
            return Ok(());
        };
        let outside = Next::new(
            "run this in the repository that the room was made from",
            shlex::split(&command).unwrap_or_default(),
        );
        Err(Error::new("this is a review room: it has no tracker and no ledger").then(outside))
    }

    pub fn new(trees: Trees, branch: Option<String>, request: &Request) -> Result<Project> {
        let (mut unreadable, mut warnings) = (Vec::new(), Vec::new());
        let (settings, settings_from_base) = read_settings(&trees, &mut warnings)?;
        let config = trees.repo.as_ref().map_or_else(Config::read, |repo| repo.config.clone());
        let settings = settings.with_personal(&config)?;
        let inside = |path: &String| {
            RepoPath::normalized(path).ok_or_else(|| {
                Error::new(format!(
                    "the export setting, {path}, is not a path inside the repository"
                ))
            })
        };
        let export = settings.export.as_ref().map(inside).transpose()?;
        let tracker = Tracker::new(&trees, export.clone(), request.beads_dir.as_deref());
        let beadloom =
            if Beadloom(&trees.base).is_present()? { &trees.base } else { trees.newest() }.clone();
        let work_items = settings.work_items.clone().or_else(|| {
            Beadloom(&beadloom).work_items().map_err(|error| unreadable.push(error)).ok()?
        });
        let work_items = work_items.unwrap_or_else(|| vec![DEFAULT_WORK_ITEMS.to_owned()]);
        let account = AccountFiles {
            export,
            tracker_exports: tracker.configured(),
            withhold: settings.withhold.clone(),
            work_items: work_items
                .iter()
                .map(|glob| glob.trim_end_matches('/').to_owned())
                .collect(),
        };
        Ok(Project {
            trees,
            config,
            branch,
            settings,
            settings_from_base,
            account,
            tracker,
            beadloom,
            unreadable,
            warnings,
        })
    }

    /// Commits only.
    pub fn committed(
        repo: &Rc<Repo>,
        range: CommitRange,
        branch: Option<String>,
        request: &Request,
    ) -> Result<Project> {
        let project =
            Project::new(Trees::new(repo, Some(range.head), Ok(range), false)?, branch, request)?;
        project.trees.range.as_ref().map_err(Error::clone)?;
        Ok(project)
    }

    pub(super) fn with_range(self, range: CommitRange, request: &Request) -> Result<Project> {
        let Some(repo) = &self.trees.repo else { return Ok(self) };
        Project::new(
            Trees::new(repo, Some(range.head), Ok(range), self.trees.with_uncommitted)?,
            self.branch.clone(),
            request,
        )
    }

    /// For a gate. The author chooses the base, so what the remote's trunk requires today holds too.
    pub fn with_present_requirements(mut self) -> Project {
        let on_trunk = || {
            let repo = self.trees.repo.as_ref()?;
            let files = Files::at(repo, repo.resolve(&remote_default_branch(repo)?.1)?).ok()?;
            Settings::parse(&files.text(&RepoPath::new(settings::FILE)).ok()??).ok()
        };
        if let Some(Settings { require, .. }) = on_trunk() {
            self.settings.require.independent |= require.independent;
            self.settings.require.reviewers =
                self.settings.require.reviewers.max(require.reviewers);
        }
        self
    }

    pub fn measure(&self, work: &UncommittedWork) -> Result<Change> {
        let range = self.trees.range.as_ref().map_err(Error::clone)?;
        let repo = self.trees.repo.as_ref().ok_or_else(|| Error::new("not a git repository"))?;
        Change::measure(repo, &self.account, range.base, range.head, work)
    }

    /// The change that the commits make. The export is read meanwhile.
    pub fn measure_commits(&self) -> Result<Change> {
        self.tracker.read_ahead(false);
        self.measure(&UncommittedWork::default())
    }

    /// Whether `commit` has exactly the change that `record` is about, on the base it had then.
    pub fn holds(&self, repo: &Rc<Repo>, commit: Oid, record: &Record) -> Result<bool> {
        let base = record.base_and_head().map(|(base, _)| base).filter(|base| repo.has(*base));
        base.map_or(Ok(false), |base| self.holds_from(repo, base, commit, record))
    }

    /// The same from any base. Files are read only if their ids leave the answer open.
    pub fn holds_from(
        &self,
        repo: &Rc<Repo>,
        base: Oid,
        commit: Oid,
        record: &Record,
    ) -> Result<bool> {
        let mut deltas = repo.diff_trees(repo.tree_of(base)?, repo.tree_of(commit)?)?;
        deltas.retain(|delta| self.is_account(delta) != Some(true));
        let is_reviewed =
            |path: &RepoPath| record.files.binary_search_by(|step| step.path.cmp(path)).is_ok();
        if deltas
            .iter()
            .any(|delta| !is_reviewed(&delta.path) && self.is_account(delta) == Some(false))
        {
            return Ok(false);
        }
        let steps = record.files.iter().map(|step| (&step.path, step.from(), step.to()));
        let is_identical = steps.eq(deltas.iter().map(|delta| (&delta.path, delta.old, delta.new)));
        Ok(is_identical
            || Change::measure(repo, &self.account, base, commit, &UncommittedWork::default())?.id
                == record.change_id)
    }

    /// `None` where only the content can tell. A link or a submodule is never account.
    pub(super) fn is_account(&self, delta: &Delta) -> Option<bool> {
        match [delta.old, delta.new].iter().flatten().all(|entry| entry.mode.is_file()) {
            true => self.account.without_reading(&delta.path),
            false => Some(false),
        }
    }

    pub fn reader(&self, version: AssignmentVersion) -> ItemReader<'_> {
        ItemReader { trees: &self.trees, tracker: &self.tracker, account: &self.account, version }
    }

    /// `files` are those under review.
    pub(super) fn specification(&self, files: &Files) -> Result<Specification> {
        let (beadloom, mut unreadable) = (Beadloom(&self.beadloom), self.unreadable.clone());
        let nodes = [beadloom.nodes(files, &mut unreadable)?, self.settings.nodes.clone()].concat();
        let from_beadloom = || beadloom.scenarios().map_err(|error| unreadable.push(error)).ok()?;
        let glob = self.settings.scenarios.clone().or_else(from_beadloom);
        let suite = Suite::read(files, glob.unwrap_or_else(|| DEFAULT_SCENARIOS.to_owned()))?;
        Ok(Specification { nodes, suite, unreadable })
    }

    /// The settings as the change leaves them, if they can be read.
    pub fn newest_settings(&self) -> Option<Settings> {
        Settings::parse(&self.trees.newest().text(&RepoPath::new(settings::FILE)).ok()??).ok()
    }

    /// What an argument may mean as a path: from the current directory, then from the root.
    pub fn paths_for(&self, argument: &[u8]) -> Vec<RepoPath> {
        let from_here = || {
            let Some(Files::Folder(root)) = &self.trees.working else { return None };
            let path = std::env::current_dir().ok()?.join(OsStr::from_bytes(argument));
            RepoPath::normalized(path.strip_prefix(root).ok()?.as_os_str().as_encoded_bytes())
        };
        from_here().into_iter().chain(RepoPath::normalized(argument)).collect()
    }

    pub(super) fn is_on_disk(&self, path: &RepoPath) -> bool {
        matches!(&self.trees.working, Some(Files::Folder(root)) if root.join(path.on_disk()).symlink_metadata().is_ok())
    }
}

/// The base's settings. Failing those, the change's, less what would let it hide something.
fn read_settings(trees: &Trees, warnings: &mut Vec<String>) -> Result<(Settings, bool)> {
    let file = RepoPath::new(settings::FILE);
    let at_base =
        trees.base.text(&file).and_then(|text| text.map(|text| Settings::parse(&text)).transpose());
    if let Ok(Some(settings)) = at_base {
        return Ok((settings, true));
    }
    let mut settings =
        trees.latest(&file)?.map(|text| Settings::parse(&text)).transpose()?.unwrap_or_default();
    warnings.extend(
        at_base
            .err()
            .map(|error| format!("the change's settings are used, because at the base {error}")),
    );
    if settings.export.take().is_some() | !std::mem::take(&mut settings.withhold).is_empty() {
        warnings.push(format!(
            "`export` and `withhold` apply only once {} is at the base",
            settings::FILE
        ));
    }
    settings.excuse.retain(|kind| *kind != FindingKind::RulesEdited);
    Ok((settings, false))
}
