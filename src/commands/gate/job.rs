//! From a CI event to a status: what is fetched, and which commits are judged.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{name_the_range, reviews};
use crate::change::remote_default_branch;
use crate::git::{self, Oid};
use crate::integrations::forges::{Event, QueuedSource, github};
use crate::ledger;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::pull_request::Fetched;
use crate::workspace::selection::RangeSelection;
use crate::workspace::status::{Status, Strictness};
use crate::workspace::{Workspace, guessed_branch, rewind};

/// The flags count for more than the event. With neither, HEAD is measured from the trunk.
/// `writes_reviews` is `--record`.
pub fn judge(
    workspace: &Workspace,
    event: Option<&Event>,
    flags: &RangeSelection,
    writes_reviews: bool,
) -> Result<Status> {
    if let Some(event @ (Event::Deletion { .. } | Event::Other { .. })) = event
        && flags.since.is_none()
    {
        return Err(nothing_checked(format!(
            "{event} brings no change; run this job only for requests, queues and pushes"
        )));
    }
    let mut job = Job::start(workspace)?;
    let named = flags.pr.map(|number| Fetched::new(&job.workspace, &job.remote, number));
    let named = named.transpose()?.map(Rc::new);
    job.workspace = job.workspace.reopened();
    let head = match &named {
        Some(fetched) => fetched.head(),
        None => job.head(event, flags.head.as_deref())?,
    };
    let since = match (&flags.since, event) {
        (Some(since), _) => Some(job.revision(since)?),
        (None, Some(event)) => job.start_of(event, &head)?,
        (None, None) => None,
    };
    // The commands that a status offers are for the author, who has the branch checked out.
    let mut selection = RangeSelection { since, ..flags.clone() };
    // Being known, it is not fetched again when the selection is read.
    job.workspace.from_github.pull_requests.borrow_mut().extend(flags.pr.zip(named));
    let of_merged = reviews::count(&job.workspace, &job.remote, event, &head, &selection)?;
    if writes_reviews {
        reviews::write(&job.workspace, &job.remote, &of_merged, head.id)?;
    }
    if let Some(Event::Request { pull_request: Some(number), .. }) = event
        && job.workspace.from_github.pull_requests.borrow().contains_key(number)
    {
        // Its reviews were counted, and the offered commands show them only with `--pr`.
        selection.pr = Some(*number);
    }
    job.workspace = job.workspace.reopened();
    let status = match event {
        Some(Event::Request { source, is_from_fork: true, pull_request: Some(_), .. }) => {
            job.status_of_fork(head, source, &selection)?
        }
        Some(Event::Queue { source: QueuedSource::Ref(name), .. }) => {
            let guesses = job.branches_at(name)?;
            let workspace = &job.workspace;
            guessed_branch::status_under(workspace, head.id, guesses, &selection, Strictness::Gate)?
        }
        _ => guessed_branch::status(&job.workspace, head, &selection, Strictness::Gate)?,
    };
    if status.commits == 0 {
        let (head, base) = (git::short(&status.head), &status.base_ref);
        return Err(nothing_checked(format!("{head} has no commits since {base}")));
    }
    Ok(status)
}

fn nothing_checked(why: String) -> Error {
    Error::new(format!("nothing was checked: {why}")).then(name_the_range())
}

/// The job's clone, once it has the remote's branches, default branch and verdicts.
struct Job {
    workspace: Workspace,
    remote: String,
}

impl Job {
    fn start(workspace: &Workspace) -> Result<Job> {
        let repo = workspace.repo()?;
        let Some(remote) = repo.config.default_remote() else {
            let here = Next::ours("go by what is in this clone", ["status", "--require"]);
            return Err(Error::new("there is no remote to fetch the verdicts from").then(here));
        };
        let fetch = || {
            repo.fetch_branches(remote)?;
            // Asked each time: a runner may keep its clone for longer than a default branch lasts.
            if let Some(branch) = repo.ask_for_default_branch(remote)? {
                repo.set_default_branch(remote, &branch)?;
            }
            ledger::sync(workspace.reopened().repo()?, remote, true)
        };
        fetch().map_err(|error| {
            let access = Next::new("see whether the job can read it", ["git", "ls-remote", remote]);
            error.prefixed(format_args!("cannot fetch from {remote}")).then(access)
        })?;
        Ok(Job { workspace: workspace.reopened(), remote: remote.to_owned() })
    }

    fn head(&mut self, event: Option<&Event>, flag: Option<&str>) -> Result<Head> {
        let (id, branch) = match event {
            Some(Event::Request {
                head,
                source,
                is_from_fork: true,
                pull_request: Some(number),
                ..
            }) => (head, Some(github::forks_branch(*number, source))),
            Some(
                Event::Request { head, source: branch, .. }
                | Event::Queue { head, source: QueuedSource::Branch(branch), .. }
                | Event::Push { head, branch, .. },
            ) => (head, Some(branch.clone())),
            Some(Event::Queue { head, .. } | Event::Tag { head, .. }) => (head, None),
            Some(Event::Deletion { .. } | Event::Other { .. }) | None => {
                let revision = flag.map(|name| self.revision(name)).transpose()?;
                return Head::find(self.workspace.repo()?, revision.as_deref());
            }
        };
        Ok(Head { id: self.commit(*id)?, branch })
    }

    /// Somebody who checked a fork's branch out has recorded under its bare name. As with a guessed
    /// name, that can only add a refusal.
    fn status_of_fork(
        &self,
        head: Head,
        bare_name: &str,
        selection: &RangeSelection,
    ) -> Result<Status> {
        let under = |head| Status::of_selection(&self.workspace, head, selection, Strictness::Gate);
        let bare = Head { id: head.id, branch: Some(bare_name.to_owned()) };
        let status = under(head)?;
        if !status.state.is_clear() || self.is_trunk(bare_name, &bare)? {
            return Ok(status);
        }
        Ok(Some(under(bare)?).filter(|other| !other.state.is_clear()).unwrap_or(status))
    }

    /// Where the event's range starts; `None` for the trunk, which `status` finds by itself.
    fn start_of(&mut self, event: &Event, head: &Head) -> Result<Option<String>> {
        match event {
            // A queue is not measured from the entry before: if this one passes, both may land.
            Event::Request { target, .. } | Event::Queue { target, .. } => {
                // By its full name, or a branch called `origin/main` could stand in for it.
                let tip = self.workspace.repo()?.remote_branch(&self.remote, target)?;
                let gone = || nothing_checked(format!("{} has no branch {target}", self.remote));
                Ok(Some(tip.ok_or_else(gone)?.name))
            }
            Event::Push { branch, before, .. } if self.is_trunk(branch, head)? => {
                self.previous_tip(branch, *before, head.id).map(Some)
            }
            // The whole of another branch is judged, so that a second push cannot hide the first.
            _ => Ok(None),
        }
    }

    /// The default branch always counts, since a push to it could change the `trunk` setting.
    fn is_trunk(&self, branch: &str, head: &Head) -> Result<bool> {
        let repo = self.workspace.repo()?;
        if remote_default_branch(repo)?.is_some_and(|(name, _)| name == branch) {
            return Ok(true);
        }
        let trunk = head.trunk(repo, TrunkChoice::AsRemoteSays)?;
        Ok(trunk == branch || trunk == format!("{}/{branch}", self.remote))
    }

    fn previous_tip(&mut self, trunk: &str, before: Option<Oid>, head: Oid) -> Result<String> {
        let Some(before) = before else {
            return Err(nothing_checked(format!("{trunk} is new, so it has no previous tip")));
        };
        let before = self.commit(before)?;
        rewind::refuse(&self.workspace, trunk, before, head)?;
        Ok(before.to_string())
    }

    /// The commit that `id` is or tags. It is fetched if no branch brought it, as with a fork's
    /// commit, or a tip that was pushed over.
    fn commit(&mut self, id: Oid) -> Result<Oid> {
        let repo = self.workspace.repo()?;
        if !repo.has(id) {
            repo.fetch_commit(&self.remote, id).map_err(|error| {
                error.prefixed(format_args!("cannot get commit {id}")).then(name_the_range())
            })?;
            self.workspace = self.workspace.reopened();
        }
        let commit = self.workspace.repo()?.resolve(&id.to_string())?;
        commit.ok_or_else(|| nothing_checked(format!("{id} is not a commit")))
    }

    /// A flag's revision. A branch is the remote's, since a runner's own copy may be old.
    fn revision(&mut self, name: &str) -> Result<String> {
        if let Ok(id) = Oid::from_hex(name.as_bytes()) {
            return Ok(self.commit(id)?.to_string());
        }
        let repo = self.workspace.repo()?;
        let is_in_full = name == "HEAD"
            || [&*self.remote, "refs"].iter().any(|start| name.starts_with(&format!("{start}/")));
        if !is_in_full && let Some(tip) = repo.remote_branch(&self.remote, name)? {
            return Ok(tip.name);
        }
        Ok(name.to_owned())
    }

    /// The branches that are where one of the remote's refs is.
    fn branches_at(&self, name: &str) -> Result<BTreeSet<String>> {
        let repo = self.workspace.repo()?;
        guessed_branch::branches_at(repo, repo.ask_for_ref(&self.remote, name)?.as_slice())
    }
}
