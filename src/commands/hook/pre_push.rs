//! What a push carries, and whether it may go.

use std::rc::Rc;

use super::pushed_range::Target;
use super::ref_update::RefUpdate;
use crate::change::CommitRange;
use crate::git::Repo;
use crate::integrations::items::bead_items::COMMAND_KEY;
use crate::integrations::items::item_source::{AssignmentVersion, ItemName};
use crate::ledger;
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text::count;
use crate::workspace::Workspace;
use crate::workspace::policy::PushRule;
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
    /// Whether it may go only if it is reviewed.
    is_required: bool,
    /// The error is why we cannot tell, or why it should not go whatever it carries.
    pub carried: Result<Carried>,
}

pub struct Carried {
    pub status: Status,
    /// For the first of its items, the names of the brief's findings. They never block.
    pub findings: Vec<Result<Vec<String>>>,
}

pub struct PushReport {
    pub rule: Push,
    pub branches: Vec<PushedBranch>,
    /// Why the push of the notes, if there is one, could lose records.
    pub loss: Option<Error>,
    /// The remote that lacks some of our verdicts.
    pub unpublished: Option<String>,
}

impl PushedBranch {
    fn is_blocked(&self) -> bool {
        self.is_required
            && !self.carried.as_ref().is_ok_and(|carried| carried.status.state.is_clear())
    }
}

impl PushReport {
    pub fn of(
        workspace: &Workspace,
        remote: Option<&str>,
        updates: &[Result<RefUpdate>],
    ) -> PushReport {
        let (config, rule) = (workspace.config(), PushRule::of(workspace));
        let mut report =
            PushReport { rule: rule.push, branches: Vec::new(), loss: None, unpublished: None };
        if rule.is_personal && rule.push == Push::Off {
            return report;
        }
        let remote =
            remote.filter(|name| config.remotes().contains(name)).or(config.default_remote());
        for update in updates {
            let Some(branch) = update.as_ref().map_or(Some("this push"), RefUpdate::branch) else {
                continue;
            };
            let target = update.as_ref().map_err(Error::clone);
            let target = target.and_then(|update| Target::of(workspace, update, branch, &rule));
            let is_guarded = !target.as_ref().is_ok_and(|target| !target.is_guarded);
            let project = target.and_then(|target| target.project(workspace, remote));
            // Neither an old base nor the change's own settings can lift the trunk's gate.
            let push = match &project {
                Ok(project) if rule.push <= Push::Report => project.settings().push,
                _ => rule.push,
            };
            report.rule = report.rule.max(push);
            if push != Push::Off {
                report.branches.push(PushedBranch {
                    branch: branch.to_owned(),
                    is_required: push == Push::Require
                        || (push == Push::RequireTrunk && is_guarded),
                    carried: project.and_then(|project| Carried::by(workspace, project)),
                });
            }
        }
        let notes = updates.iter().flatten().find(|update| update.remote_ref == ledger::NOTES_REF);
        if let Some(update) = notes.filter(|_| rule.push != Push::Off) {
            report.loss = keeps_every_record(workspace, update).err();
        }
        // This is only a reminder. A ledger that cannot be read has been reported above.
        let lacks_verdicts = |remote: &&str| {
            workspace.repo().and_then(|repo| ledger::is_unpublished(repo, remote)).unwrap_or(false)
        };
        if !report.branches.is_empty() && notes.is_none() {
            report.unpublished = remote.filter(lacks_verdicts).map(str::to_owned);
        }
        report
    }

    pub fn is_blocked(&self) -> bool {
        self.branches.iter().any(PushedBranch::is_blocked)
            || (self.loss.is_some() && self.rule > Push::Report)
    }
}

/// Fails if a push of the notes would take records off the remote, or may.
fn keeps_every_record(workspace: &Workspace, update: &RefUpdate) -> Result<()> {
    let (repo, Some(theirs)) = (workspace.repo()?, &update.remote) else { return Ok(()) };
    let lost = match repo.resolve(theirs)? {
        Some(theirs) => match ledger::lines_lost(repo, theirs, repo.resolve(&update.local)?)? {
            0 => return Ok(()),
            lost => format!("would drop {} from the remote", count(lost, "record")),
        },
        None => "would replace records on the remote that this clone has not seen".to_owned(),
    };
    let sync = Next::ours("merge the notes instead", ["sync"]);
    Err(Error::refused(format!("this push of the notes {lost}")).then(sync))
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
                        Err(_) if workspace.config().get(COMMAND_KEY).is_some() => {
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

/// The flags with which a brief sees what is being pushed, where it would not by itself.
fn selection_of(repo: &Rc<Repo>, branch: Option<&str>, range: &CommitRange) -> RangeSelection {
    let is_at_head = |name: &str| matches!(repo.resolve(name), Ok(Some(id)) if id == range.head);
    let head = match branch {
        _ if is_at_head("HEAD") => None,
        Some(branch) if is_at_head(&format!("refs/heads/{branch}")) => Some(branch.to_owned()),
        _ => Some(range.head.to_string()),
    };
    RangeSelection { since: None, head, pr: None }.showing(repo, range)
}
