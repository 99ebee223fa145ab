//! What a push carries, and whether it may go.

use std::rc::Rc;

use super::ref_update::RefUpdate;
use crate::change::CommitRange;
use crate::git::{self, Oid, Repo, RepoPath, Tip};
use crate::integrations::item_command;
use crate::integrations::item_source::{AssignmentVersion, ItemName};
use crate::ledger;
use crate::model::SETTINGS_FILE;
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::policy::Policy;
use crate::workspace::project::Project;
use crate::workspace::selection::{RangeSelection, Selection};
use crate::workspace::settings::Push;
use crate::workspace::status::{ItemStatus, Status};
use crate::workspace::subject::Subject;

/// A push describes at most this many items; `status` has them all.
pub const MOST_IN_A_PUSH: usize = 10;

/// One pushed branch.
pub struct PushedBranch {
    pub branch: String,
    pub policy: Push,
    /// The error is why we cannot tell.
    pub carried: Result<Carried>,
}

pub struct Carried {
    pub status: Status,
    /// For the first of its items, the names of the brief's findings. They never block.
    pub findings: Vec<Result<Vec<String>>>,
}

pub struct PushReport {
    pub branches: Vec<PushedBranch>,
    /// The remote that lacks some of our verdicts.
    pub unpublished: Option<String>,
}

impl PushedBranch {
    pub fn is_blocked(&self) -> bool {
        self.policy == Push::Require
            && !self.carried.as_ref().is_ok_and(|carried| carried.status.state.is_clear())
    }
}

impl PushReport {
    pub fn of(
        workspace: &Workspace,
        remote: Option<&str>,
        updates: &[Result<RefUpdate>],
    ) -> PushReport {
        let config = workspace.config();
        let mut report = PushReport { branches: Vec::new(), unpublished: None };
        if Policy::personal_push(config) == Some(Push::Off) {
            return report;
        }
        let remote =
            remote.filter(|name| config.remotes().contains(name)).or(config.default_remote());
        // If it cannot be told whether there is a gate, there is one.
        let trunks_rule = Policy::push_rule(workspace).unwrap_or(Push::Require);
        for update in updates {
            let Some(branch) = update.as_ref().map_or(Some("this push"), RefUpdate::branch) else {
                continue;
            };
            let project = update
                .as_ref()
                .map_err(Error::clone)
                .and_then(|update| pushed_project(workspace, update, branch, remote, trunks_rule));
            // Neither an old base nor the change's own settings can lift the trunk's gate.
            let policy = match &project {
                Ok(project) if trunks_rule != Push::Require => project.settings().push,
                _ => trunks_rule,
            };
            if policy != Push::Off {
                let carried = project.and_then(|project| Carried::by(workspace, project));
                report.branches.push(PushedBranch { branch: branch.to_owned(), policy, carried });
            }
        }
        // This is only a reminder. A ledger that cannot be read has been reported above.
        let lacks_verdicts = |remote: &&str| {
            workspace.repo().and_then(|repo| ledger::is_unpublished(repo, remote)).unwrap_or(false)
        };
        if !report.branches.is_empty() {
            report.unpublished = remote.filter(lacks_verdicts).map(str::to_owned);
        }
        report
    }

    pub fn is_blocked(&self) -> bool {
        self.branches.iter().any(PushedBranch::is_blocked)
    }
}

impl Carried {
    fn by(workspace: &Workspace, project: Project) -> Result<Carried> {
        let (change, range) = (Rc::new(project.measure_commits()?), project.range()?);
        let selection = || selection_of(&change.repo, project.branch.as_deref(), range);
        let status = Status::of(&project, &change, workspace.ledger()?, &selection)?;
        let (project, listing) = (Rc::new(project), change.listing());
        let findings_of = |row: &ItemStatus| {
            let item = match row.is_branch {
                true => Item::branch(&row.item),
                false => {
                    let reader = project.reader(AssignmentVersion::Earliest);
                    match reader.get(&ItemName::id(&row.item)) {
                        // The item command may have it, and a hook does not ask that.
                        Err(_) if workspace.config().get(item_command::KEY).is_some() => {
                            return Ok(Vec::new());
                        }
                        item => item?,
                    }
                }
            };
            let subject = Subject::new(
                workspace,
                Selection::default(),
                Rc::clone(&project),
                vec![item],
                Ok(Rc::clone(&change)),
            );
            crate::workspace::brief::finding_names(&subject, listing.clone()?)
        };
        Ok(Carried {
            findings: status.items.iter().take(MOST_IN_A_PUSH).map(findings_of).collect(),
            status,
        })
    }
}

fn pushed_project(
    workspace: &Workspace,
    update: &RefUpdate,
    branch: &str,
    remote: Option<&str>,
    rule: Push,
) -> Result<Project> {
    let repo = workspace.repo()?;
    if update.is_private() {
        let delete = Next::new("delete it", ["git", "update-ref", "-d", &update.remote_ref]);
        return Err(Error::new(
            "this ref is local, and may hold uncommitted work that was reviewed",
        )
        .then(delete));
    }
    let id = repo
        .resolve(&update.local)?
        .ok_or_else(|| Error::new("what is pushed is not a commit here"))?;
    let head = Head { id, branch: Some(branch.to_owned()) };
    let choice =
        if rule == Push::Require { TrunkChoice::AsRemoteSays } else { TrunkChoice::AsHeadSays };
    let trunk = head.trunk(repo, choice)?;
    let last_fetched =
        remote.map(|remote| repo.remote_branch(remote, &trunk)).transpose()?.flatten();
    let range = match &update.remote {
        _ if branch != trunk => head.unpublished_range(repo, choice),
        None => from_the_start(repo, id),
        Some(theirs) => match (repo.resolve(theirs)?, &last_fetched) {
            (Some(tip), _) => CommitRange::forking(
                repo,
                id,
                &Tip { name: git::short(tip), id: tip },
                "what the remote has",
            ),
            (None, Some(tip)) => CommitRange::forking(repo, id, tip, "what the remote had"),
            (None, None) => Err(Error::new("the remote's trunk has commits that are not here")
                .then(Next::new("fetch them", ["git", "fetch"]))),
        },
    };
    let is_unrelated = || {
        !repo.is_shallow()
            && last_fetched
                .as_ref()
                .is_some_and(|tip| matches!(repo.merge_base(tip.id, id), Ok(None)))
    };
    let range = match range {
        Err(_) if is_unrelated() => CommitRange::whole_history(repo, id, ALL_NEW),
        range => range?,
    };
    // Verdicts are recorded under the local branch's name, which may not be the remote's.
    let local = if repo.resolve("HEAD")? == Some(id) { repo.branch()? } else { None };
    Project::committed(workspace, range, local.or(head.branch))
}

const ALL_NEW: &str = "nothing of it is on the remote";

/// On the trunk's first push, what came before the settings file is nobody's to review.
fn from_the_start(repo: &Repo, head: Oid) -> Result<CommitRange> {
    Ok(match repo.commits_changing(head, &RepoPath::new(SETTINGS_FILE))?.pop() {
        Some(base) => CommitRange {
            base,
            head,
            base_ref: git::short(base),
            reason: "the commit that added the settings".to_owned(),
        },
        None => CommitRange::whole_history(repo, head, ALL_NEW),
    })
}

/// The flags with which a brief sees what is being pushed, where it would not by itself.
fn selection_of(repo: &Rc<Repo>, branch: Option<&str>, range: &CommitRange) -> RangeSelection {
    let is_at_head = |name: &str| matches!(repo.resolve(name), Ok(Some(id)) if id == range.head);
    let head = match branch {
        _ if is_at_head("HEAD") => None,
        Some(branch) if is_at_head(&format!("refs/heads/{branch}")) => Some(branch.to_owned()),
        _ => Some(range.head.to_string()),
    };
    RangeSelection { since: None, head }.showing(repo, range)
}
