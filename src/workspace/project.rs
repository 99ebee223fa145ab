//! One range of the repository, with the rules, the tracker and the specification that apply to it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use once_cell::unsync::OnceCell;

use super::Workspace;
use super::policy::{Policy, RulesOf};
use super::selection::RangeSelection;
use super::settings::Settings;
use crate::change::{Change, CommitRange, Trees, UncommittedWork};
use crate::gate;
use crate::git::{Files, RepoPath};
use crate::integrations::items::account_files::AccountFiles;
use crate::integrations::items::beadloom::{Beadloom, DEFAULT_WORK_ITEMS};
use crate::integrations::items::beads::Tracker;
use crate::integrations::items::formats::Homes;
use crate::integrations::items::item_source::{AssignmentVersion, ItemReader};
use crate::integrations::scenarios::{DEFAULT_SCENARIOS, Suite};
use crate::ledger::Ledger;
use crate::model::scope::Node;
use crate::support::error::{Error, ErrorKind, Result};

pub struct Project {
    pub trees: Trees,
    pub branch: Option<String>,
    pub policy: Policy,
    pub account: AccountFiles,
    pub tracker: Tracker,
    /// Globs for the folders in which Beadloom's planning documents are looked for.
    pub work_items: Vec<String>,
    /// Where Beadloom's files are read: at the base, if it has them.
    beadloom: Files,
    /// Beadloom's settings, if they could not be read.
    unreadable: Vec<Error>,
    specification: OnceCell<Specification>,
}

/// The part of the specification that is the same for every item.
pub struct Specification {
    /// The scope map at the base.
    pub nodes: Vec<Node>,
    pub suite: Suite,
    pub unreadable: Vec<Error>,
}

impl Project {
    /// The range from `--since` or the trunk. Where that cannot be found, the trees say why.
    pub fn open(workspace: &Workspace, selection: &RangeSelection) -> Result<Project> {
        selection.pull_request(workspace)?;
        let repo = match workspace.repo() {
            Ok(repo) => repo,
            Err(why) if why.kind == ErrorKind::Untrusted => return Err(why),
            Err(why) => {
                let here = &workspace.cwd;
                let root =
                    here.ancestors().find(|folder| folder.join(".beads").is_dir()).unwrap_or(here);
                return Project::new(workspace, Trees::folder(workspace.folder(root), why), None);
            }
        };
        workspace.refuse_a_room()?;
        let with_uncommitted = selection.ends_at_the_checkout() && repo.root().is_some();
        let head = match selection.find_head(workspace) {
            Ok(head) => head,
            Err(_)
                if with_uncommitted
                    && selection.since.is_none()
                    && repo.resolve("HEAD")?.is_none() =>
            {
                let range =
                    CommitRange::whole_history(repo, repo.empty_tree(), "there is no commit yet");
                return Project::new(
                    workspace,
                    Trees::new(repo, None, Ok(range), true)?,
                    repo.branch()?,
                );
            }
            Err(why) => {
                let trees = Trees::new(repo, repo.resolve("HEAD")?, Err(why), with_uncommitted)?;
                return Project::new(workspace, trees, repo.branch()?);
            }
        };
        let given = selection.given_range(workspace, head.id).transpose();
        let range = given.unwrap_or_else(|| head.review_range(repo));
        let mut trees = Trees::new(repo, Some(head.id), range, with_uncommitted)?;
        // With a bad --since, the trunk still says what the rules and the assignment were.
        if trees.range.is_err()
            && let Ok(usual) = head.review_range(repo)
        {
            (trees.base, trees.base_commit) = (Files::at(repo, usual.base)?, Some(usual.base));
        }
        Project::new(workspace, trees, head.branch)
    }

    /// The commits of `range`, without uncommitted work.
    pub fn committed(
        workspace: &Workspace,
        range: CommitRange,
        branch: Option<String>,
    ) -> Result<Project> {
        let trees = Trees::new(workspace.repo()?, Some(range.head), Ok(range), false)?;
        trees.range.as_ref().map_err(Error::clone)?;
        Project::new(workspace, trees, branch)
    }

    pub fn new(workspace: &Workspace, trees: Trees, branch: Option<String>) -> Result<Project> {
        Project::under(workspace, trees, branch, RulesOf::Today)
    }

    pub fn under(
        workspace: &Workspace,
        trees: Trees,
        branch: Option<String>,
        rules: RulesOf,
    ) -> Result<Project> {
        let policy = Policy::read(&trees, workspace.config(), rules)?;
        let inside = |path: &String| {
            RepoPath::normalized(path).ok_or_else(|| {
                Error::new(format!(
                    "the export setting, {path}, is not a path inside the repository"
                ))
            })
        };
        let export = policy.settings.export.as_ref().map(inside).transpose()?;
        let here = from_cwd(workspace, &trees, b"").unwrap_or_default();
        let beads_dir = workspace.env.get("BEADS_DIR").map(|folder| workspace.cwd.join(folder));
        let tracker = Tracker::new(&trees, &here, export.clone(), beads_dir.as_deref())
            .sharing(&workspace.exports);

        let beadloom =
            if Beadloom(&trees.base).is_present()? { &trees.base } else { trees.newest() }.clone();
        let mut unreadable = Vec::new();
        let work_items =
            work_item_folders(Some(&policy.settings), &beadloom).unwrap_or_else(|error| {
                unreadable.push(error);
                vec![DEFAULT_WORK_ITEMS.to_owned()]
            });
        let account = AccountFiles {
            export,
            tracker: tracker.at_the_base(),
            prompts: policy.at_base.as_ref().and_then(|it| it.prompts.clone()).unwrap_or_default(),
            base: trees.base.clone(),
            homes: Homes::at(trees.base.clone()),
            withhold: policy.settings.withhold.clone(),
            signers: policy.signers.as_ref().map(|signers| signers.path.clone()),
            // If they cannot be read, `work_items` above has reported it.
            work_items: work_item_folders(policy.at_base.as_ref(), &trees.base).unwrap_or_default(),
        };
        Ok(Project {
            trees,
            branch,
            policy,
            account,
            tracker,
            work_items,
            beadloom,
            unreadable,
            specification: OnceCell::new(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.policy.settings
    }

    pub fn range(&self) -> Result<&CommitRange> {
        self.trees.range.as_ref().map_err(Error::clone)
    }

    /// The change that the range makes, with `work` on top.
    pub fn measure(&self, work: &UncommittedWork) -> Result<Change> {
        let range = self.range()?;
        let repo = self.trees.repo.as_ref().ok_or_else(|| Error::new("not a git repository"))?;
        Change::measure(repo, &self.account, range.base, range.head, work)
    }

    /// The change that the commits make. The export is read meanwhile.
    pub fn measure_commits(&self) -> Result<Change> {
        self.tracker.read_ahead(false);
        self.measure(&UncommittedWork::default())
    }

    pub fn reader(&self, version: AssignmentVersion) -> ItemReader<'_> {
        ItemReader { trees: &self.trees, tracker: &self.tracker, account: &self.account, version }
    }

    /// The range as the gate takes it. `change` is the one that it makes.
    pub fn at_the_gate<'a>(&'a self, change: &'a Change, ledger: &'a Ledger) -> gate::Range<'a> {
        gate::Range {
            change,
            target: self.trees.range.as_ref().map_or(change.base, |range| range.target),
            branch: self.branch.as_deref(),
            given_items: Vec::new(),
            reader: self.reader(AssignmentVersion::HashOnly),
            requirements: self.policy.requirements(),
            ledger,
            is_later: &|_| false,
            read: gate::Read::default(),
        }
    }

    /// The gate's answer; `None` for a change that has nothing to review.
    pub fn judge(&self, range: &gate::Range) -> Result<Option<gate::Answer>> {
        self.policy.require_readable_or_repaired(range.change)?;
        if range.change.is_empty() {
            return Ok(None);
        }
        gate::judge(range, &self.policy.exempt_files(range.change, &self.trees.commits)?).map(Some)
    }

    /// `files` are those under review. It is read once.
    pub fn specification(&self, files: &Files) -> Result<&Specification> {
        self.specification.get_or_try_init(|| {
            let (beadloom, mut unreadable) = (Beadloom(&self.beadloom), self.unreadable.clone());
            unreadable.extend(beadloom.trunk().err());
            unreadable.extend(self.account.homes.unreadable());
            let nodes =
                [beadloom.nodes(files, &mut unreadable)?, self.settings().nodes.clone()].concat();
            let from_beadloom =
                || beadloom.scenarios().map_err(|error| unreadable.push(error)).ok()?;
            let glob = self.settings().scenarios.clone().or_else(from_beadloom);
            let suite = Suite::read(files, glob.unwrap_or_else(|| DEFAULT_SCENARIOS.to_owned()))?;
            Ok(Specification { nodes, suite, unreadable })
        })
    }

    /// What an argument may mean as a path: from the user's folder, then from the root.
    pub fn paths_for(&self, workspace: &Workspace, argument: &[u8]) -> Vec<RepoPath> {
        from_cwd(workspace, &self.trees, argument)
            .into_iter()
            .chain(RepoPath::normalized(argument))
            .collect()
    }
}

fn work_item_folders(settings: Option<&Settings>, beadloom: &Files) -> Result<Vec<String>> {
    let globs = match settings.and_then(|settings| settings.work_items.clone()) {
        Some(globs) => globs,
        None => Beadloom(beadloom).work_items()?.unwrap_or(vec![DEFAULT_WORK_ITEMS.to_owned()]),
    };
    Ok(globs.iter().map(|glob| glob.trim_end_matches('/').to_owned()).collect())
}

/// `None` if the path leads out of the working tree, or there is none.
fn from_cwd(workspace: &Workspace, trees: &Trees, path: &[u8]) -> Option<RepoPath> {
    let Some(Files::Folder(root, _)) = &trees.working else { return None };
    let path = workspace.cwd.join(Path::new(OsStr::from_bytes(path)));
    RepoPath::normalized(path.strip_prefix(root).ok()?.as_os_str().as_bytes())
}
