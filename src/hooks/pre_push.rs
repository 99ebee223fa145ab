//! What a push carries, and whether it may go.

use std::rc::Rc;

use crate::change::{CommitRange, remote_default_branch};
use crate::git::{self, Files, Oid, Repo, RepoPath};
use crate::integrations::item_source::AssignmentVersion;
use crate::ledger::{self, Ledger};
use crate::model::item::Item;
use crate::session::{Head, Project, Request, Session, Trunk};
use crate::settings::{self, Push, Settings};
use crate::status::Status;
use crate::support::error::{Error, Next, Result};

/// A push describes at most this many items; `status` has them all.
pub const MOST_IN_A_PUSH: usize = 10;

/// One line of the hook's input.
pub struct Update {
    local: String,
    remote_ref: String,
    /// What the remote has; `None` for a new branch.
    remote: Option<String>,
}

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

fn is_zero(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

impl Update {
    pub fn new(local: &str, remote_ref: &str, remote: &str) -> Update {
        Update {
            local: local.to_owned(),
            remote_ref: remote_ref.to_owned(),
            remote: (!is_zero(remote)).then(|| remote.to_owned()),
        }
    }

    /// `<local ref> <local id> <remote ref> <remote id>`, where the local ref may hold blanks.
    pub fn parse(line: &str) -> Result<Update> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, .., local, remote_ref, remote] if remote_ref.starts_with("refs/") => {
                Ok(Update::new(local, remote_ref, remote))
            }
            _ => {
                Err(Error::new("the hook's input is not git's list of refs; pass it on unchanged"))
            }
        }
    }

    /// One of our kept trees, as `git push --mirror` would send it.
    fn is_private(&self) -> bool {
        self.remote_ref.starts_with("refs/review-brief/")
    }

    /// `None` for a delete, a tag or notes.
    fn branch(&self) -> Option<&str> {
        let name = self
            .remote_ref
            .strip_prefix("refs/heads/")
            .or(self.remote_ref.strip_prefix("refs/for/"));
        name.or(self.is_private().then_some(&self.remote_ref)).filter(|_| !is_zero(&self.local))
    }
}

impl PushedBranch {
    pub fn is_blocked(&self) -> bool {
        self.policy == Push::Require
            && !self.carried.as_ref().is_ok_and(|carried| carried.status.state.is_clear())
    }
}

impl Carried {
    fn by(
        repo: &Rc<Repo>,
        project: Project,
        ledger: &Ledger,
        request: &Request,
    ) -> Result<Carried> {
        let change = project.measure_commits()?;
        let status = Status::of(&project, &change, ledger, &|| flags(repo, &project, request))?;
        let reader = project.reader(AssignmentVersion::Earliest);
        let items = status.items.iter().take(MOST_IN_A_PUSH).map(|row| match row.is_branch {
            true => Ok(Item::branch(&row.item)),
            false => reader.recorded(&row.item),
        });
        let items = items.collect();
        Ok(Carried { findings: Session::findings_of(request, project, change, items), status })
    }
}

impl PushReport {
    pub fn check(
        repo: &Rc<Repo>,
        remote: Option<&str>,
        updates: Vec<Result<Update>>,
        request: &Request,
    ) -> PushReport {
        let remote = remote
            .filter(|name| repo.config.remotes().contains(name))
            .or(repo.config.default_remote());
        let assumed = assumed_policy(repo);
        let ledger = once_cell::unsync::Lazy::new(|| Ledger::open(repo));
        let check = |update: &Result<Update>| {
            let branch = update.as_ref().map_or(Some("this push"), Update::branch)?.to_owned();
            let project = update
                .as_ref()
                .map_err(Error::clone)
                .and_then(|update| project(repo, update, &branch, remote, assumed, request));
            // Neither an old base nor the change's own settings can lift the trunk's gate.
            let policy = project
                .as_ref()
                .ok()
                .filter(|_| assumed != Push::Require)
                .map_or(assumed, |project| project.settings.push);
            let carried =
                || Carried::by(repo, project?, ledger.as_ref().map_err(Error::clone)?, request);
            (policy != Push::Off).then(|| PushedBranch { carried: carried(), branch, policy })
        };
        let is_off = matches!(settings::personal(&repo.config, "push"), Ok(Some(Push::Off)));
        let branches: Vec<PushedBranch> =
            updates.iter().filter(|_| !is_off).filter_map(check).collect();
        let unpublished = remote.filter(|remote| {
            !branches.is_empty() && ledger::is_unpublished(repo, remote).unwrap_or(false)
        });
        PushReport { branches, unpublished: unpublished.map(str::to_owned) }
    }
}

/// The policy for when the base, or its settings, cannot be read. A typo does not lift a gate.
fn assumed_policy(repo: &Rc<Repo>) -> Push {
    let commits =
        [remote_default_branch(repo).map(|(_, tracking)| tracking), Some("HEAD".to_owned())];
    let committed =
        commits.iter().flatten().filter_map(|name| Files::at(repo, repo.resolve(name)?).ok());
    let mut texts = committed
        .chain(repo.root().map(|root| Files::Folder(root.to_owned())))
        .filter_map(|files| files.text(&RepoPath::new(settings::FILE)).ok()?);
    settings::personal(&repo.config, "push")
        .unwrap_or(Some(Push::Require))
        .or_else(|| texts.next().map(|text| Settings::push_in(&text)))
        .unwrap_or_default()
}

fn project(
    repo: &Rc<Repo>,
    update: &Update,
    branch: &str,
    remote: Option<&str>,
    assumed: Push,
    request: &Request,
) -> Result<Project> {
    if update.is_private() {
        let delete = Next::new("delete it", ["git", "update-ref", "-d", &update.remote_ref]);
        return Err(Error::new(
            "this ref is local, and may hold uncommitted work that was reviewed",
        )
        .then(delete));
    }
    let id = repo
        .resolve(&update.local)
        .ok_or_else(|| Error::new("what is pushed is not a commit here"))?;
    let head = Head { id, branch: Some(branch.to_owned()) };
    let trunk = head.trunk(
        repo,
        if assumed == Push::Require { Trunk::AsRemoteSays } else { Trunk::AsHeadSays },
    )?;
    let tracking = remote
        .map(|remote| format!("refs/remotes/{remote}/{trunk}"))
        .and_then(|name| Some((repo.resolve(&name)?, name)));
    let last_fetched = |reason| {
        tracking.as_ref().map(|(tip, name)| CommitRange::forking(repo, id, name, *tip, reason))
    };
    let range = match &update.remote {
        _ if branch != trunk => CommitRange::from_remote_trunk(repo, id, &trunk, false),
        None => from_the_start(repo, id),
        Some(theirs) => match repo.resolve(theirs) {
            Some(tip) => {
                CommitRange::forking(repo, id, &git::short(tip), tip, "what the remote has")
            }
            None => last_fetched("what the remote had").unwrap_or_else(|| {
                Err(Error::new("the remote's trunk has commits that are not here")
                    .then(Next::new("fetch them", ["git", "fetch"])))
            }),
        },
    };
    let is_unrelated = |_: &Error| {
        !repo.is_shallow()
            && tracking
                .as_ref()
                .is_some_and(|(tip, _)| matches!(repo.merge_base(*tip, id), Ok(None)))
    };
    let range = range.or_else(|error| {
        if is_unrelated(&error) { Ok(whole_history(repo, id)) } else { Err(error) }
    })?;
    // Verdicts are recorded under the local branch's name, which may not be the remote's.
    let local = repo.branch().filter(|_| repo.resolve("HEAD") == Some(id));
    Ok(Project::committed(repo, range, local.or(head.branch), request)?.with_present_requirements())
}

fn whole_history(repo: &Repo, head: Oid) -> CommitRange {
    CommitRange {
        base: repo.empty_tree(),
        head,
        base_ref: "the first commit".to_owned(),
        reason: "nothing of it is on the remote".to_owned(),
    }
}

/// On the trunk's first push, what came before the settings file is nobody's to review.
fn from_the_start(repo: &Repo, head: Oid) -> Result<CommitRange> {
    let added = repo.first_added(head, &RepoPath::new(settings::FILE))?;
    Ok(added.map_or_else(
        || whole_history(repo, head),
        |base| CommitRange {
            base,
            head,
            base_ref: git::short(base),
            reason: "the commit that added the settings".to_owned(),
        },
    ))
}

/// The flags with which a brief sees what is being pushed, where it would not by itself.
fn flags(repo: &Rc<Repo>, project: &Project, request: &Request) -> Vec<String> {
    let Ok(range) = &project.trees.range else { return Vec::new() };
    let is_branch =
        |branch: &&String| repo.resolve(&format!("refs/heads/{branch}")) == Some(range.head);
    let name = || {
        project.branch.as_ref().filter(is_branch).cloned().unwrap_or_else(|| range.head.to_string())
    };
    let head = (repo.resolve("HEAD") != Some(range.head)).then(name);
    Request { head, ..request.clone() }.flags_for(repo, range)
}
