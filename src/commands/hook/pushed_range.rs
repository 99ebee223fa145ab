//! Which commits a pushed branch is judged on.

use super::ref_update::RefUpdate;
use crate::change::CommitRange;
use crate::git::{self, Oid, Repo, RepoPath, Tip};
use crate::model::SETTINGS_FILE;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::policy::PushRule;
use crate::workspace::project::Project;
use crate::workspace::settings::Push;
use crate::workspace::{Workspace, rewind};

const ALL_NEW: &str = "nothing of it is on the remote";

/// A branch on the remote, and the commit that is pushed to it.
pub struct Target<'a> {
    update: &'a RefUpdate,
    branch: &'a str,
    head: Head,
    trunk: String,
    choice: TrunkChoice,
    /// Whether it is the trunk or a protected branch. Those are measured from what the remote has,
    /// and any other from the trunk.
    pub is_guarded: bool,
}

impl<'a> Target<'a> {
    pub fn of(
        workspace: &Workspace,
        update: &'a RefUpdate,
        branch: &'a str,
        rule: &PushRule,
    ) -> Result<Target<'a>> {
        let repo = workspace.repo()?;
        if update.is_private() {
            let delete = Next::new("delete it", ["git", "update-ref", "-d", &update.remote_ref]);
            let message = "this ref is local, and may hold uncommitted work that was reviewed";
            return Err(Error::new(message).then(delete));
        }
        let id = repo
            .resolve(&update.local)?
            .ok_or_else(|| Error::new("what is pushed is not a commit here"))?;
        let head = Head { id, branch: Some(branch.to_owned()) };
        let choice = if rule.push > Push::Report {
            TrunkChoice::AsRemoteSays
        } else {
            TrunkChoice::AsHeadSays
        };
        let trunk = head.trunk(repo, choice)?;
        let is_guarded = branch == trunk || rule.protects(branch);
        Ok(Target { update, branch, head, trunk, choice, is_guarded })
    }

    pub fn project(self, workspace: &Workspace, remote: Option<&str>) -> Result<Project> {
        let (repo, id) = (workspace.repo()?, self.head.id);
        let last_fetched =
            |branch: &str| remote.map_or(Ok(None), |remote| repo.remote_branch(remote, branch));
        let (trunk, own) = (last_fetched(&self.trunk)?, last_fetched(self.branch)?);
        let is_unrelated =
            |trunk: &Tip| !repo.is_shallow() && matches!(repo.merge_base(trunk.id, id), Ok(None));
        let range = match self.range(workspace, own) {
            Err(_) if trunk.as_ref().is_some_and(is_unrelated) => {
                CommitRange::whole_history(repo, id, ALL_NEW)
            }
            range => range?,
        };
        // Verdicts are recorded under the local branch's name, which may not be the remote's.
        let local = if repo.resolve("HEAD")? == Some(id) { repo.branch()? } else { None };
        Project::committed(workspace, range, local.or(self.head.branch))
    }

    /// `last_fetched` is the branch as the remote had it at the last fetch.
    fn range(&self, workspace: &Workspace, last_fetched: Option<Tip>) -> Result<CommitRange> {
        let (repo, id) = (workspace.repo()?, self.head.id);
        let Some(theirs) = self.update.remote.as_ref().filter(|_| self.is_guarded) else {
            return match self.branch == self.trunk {
                true => from_the_start(repo, id),
                false => self.head.unpublished_range(repo, self.choice),
            };
        };
        let (tip, reason) = match (repo.resolve(theirs)?, last_fetched) {
            (Some(tip), _) => (Tip { name: git::short(tip), id: tip }, "what the remote has"),
            // It has moved on since, so a push of what it had then, or of less, is a rewind too.
            (None, Some(tip)) if !repo.is_ancestor(id, tip.id) => (tip, "what the remote had"),
            (None, _) => {
                let message = format!("the remote's {} has commits that are not here", self.branch);
                return Err(Error::new(message).then(Next::new("fetch them", ["git", "fetch"])));
            }
        };
        rewind::refuse(workspace, self.branch, tip.id, id)?;
        CommitRange::forking(repo, id, &tip, reason)
    }
}

/// On the trunk's first push, what came before the settings file is nobody's to review.
fn from_the_start(repo: &Repo, head: Oid) -> Result<CommitRange> {
    Ok(match repo.commits_changing(head, &RepoPath::new(SETTINGS_FILE))?.pop() {
        Some(base) => {
            CommitRange::between(base, head, git::short(base), "the commit that added the settings")
        }
        None => CommitRange::whole_history(repo, head, ALL_NEW),
    })
}
