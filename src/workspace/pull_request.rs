//! A pull request on GitHub, with its commits fetched. Nothing is checked out.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use once_cell::unsync::OnceCell;
use serde_json::{Map, json};

use super::Workspace;
use super::head::Head;
use crate::change::CommitRange;
use crate::git::{self, Config, Oid, Repo, Tip};
use crate::integrations::forges::github::{Address, GitHub, PullRequest, forks_branch};
use crate::integrations::items::bead_items;
use crate::ledger::{self, Unwritten};
use crate::model::item::Item;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::next::Next;
use crate::support::text;

/// What one command has learnt from GitHub.
#[derive(Default)]
pub struct FromGitHub {
    pub pull_requests: RefCell<HashMap<u32, Rc<Fetched>>>,
    /// The reviews that count. The ledger is read as if it had them.
    pub records: RefCell<Vec<Unwritten>>,
    /// Why each of the others does not.
    pub not_counted: RefCell<Vec<String>>,
}

/// Parses the value of `--pr`.
pub fn number(text: &str) -> Result<u32, &'static str> {
    let number = text.strip_prefix('#').unwrap_or(text).parse::<i32>().ok();
    let number = number.filter(|number| *number > 0).ok_or("give the pull request's number")?;
    Ok(number.unsigned_abs())
}

/// The remote that has the pull requests. As for `gh`, that is the one which `gh repo set-default`
/// chose, or else `upstream`, where `origin` is the user's fork.
pub fn remote(config: &Config) -> Option<&str> {
    let remotes = config.remotes();
    let is_chosen =
        |name: &&&str| config.get(&format!("remote.{name}.gh-resolved")) == Some("base");
    let chosen =
        remotes.iter().find(is_chosen).or(remotes.iter().find(|name| **name == "upstream"));
    chosen.copied().or(config.default_remote())
}

/// The repository that `remote` is on GitHub. `GH_REPO` and `GH_HOST` count for more than its URL.
pub fn github(workspace: &Workspace, remote: &str) -> Result<GitHub> {
    let mut address = match workspace.env.text("GH_REPO") {
        Some(name) => Address::of_name(&name)
            .ok_or_else(|| Error::new("GH_REPO is not of the form [HOST/]OWNER/NAME"))?,
        None => {
            let url = workspace.config().get(&format!("remote.{remote}.url"));
            url.and_then(Address::of_url).ok_or_else(|| {
                Error::not_found(format!(
                    "the URL of {remote} names no repository on GitHub; if it is one, set GH_REPO to OWNER/NAME"
                ))
            })?
        }
    };
    address.host = workspace.env.text("GH_HOST").or(address.host);
    Ok(GitHub { address, folder: workspace.cwd.clone() })
}

pub struct Fetched {
    pub github: GitHub,
    pub remote: String,
    pub request: PullRequest,
    /// The tip of its target. For one that is closed, the tip that it was last compared with.
    pub base: Tip,
    issues: OnceCell<Vec<Item>>,
}

impl Fetched {
    /// For `--pr`: the pull request, the trunk that has the rules, and the remote's verdicts.
    pub fn with_verdicts(workspace: &Workspace, number: u32) -> Result<Fetched> {
        // The caller's own view of the repository has to start after the fetch.
        let workspace = &workspace.reopened();
        workspace.refuse_a_room()?;
        let repo = workspace.repo()?;
        let remote = remote(&repo.config).ok_or_else(|| {
            Error::new("--pr needs a remote on GitHub, and this repository has none")
                .then(Next::new("add one", ["git", "remote", "add", "origin", "URL"]))
        })?;
        let fetched = Fetched::new(workspace, remote, number)?;
        ledger::sync(repo, remote, true)?;
        Ok(fetched)
    }

    pub fn new(workspace: &Workspace, remote: &str, number: u32) -> Result<Fetched> {
        let github = github(workspace, remote)?;
        let request = github.pull_request(number).map_err(|error| {
            let name = github.address.full_name();
            let list = Next::new("list them", ["gh", "pr", "list", "--repo", &name]);
            let error = error.prefixed(format_args!("cannot read pull request {number} of {name}"));
            if error.kind == ErrorKind::NotFound { error.then(list) } else { error }
        })?;
        let base = fetch(workspace, remote, &request).map_err(|error| {
            let access = Next::new("see whether git can read it", ["git", "ls-remote", remote]);
            error
                .prefixed(format_args!("cannot fetch pull request {number} from {remote}"))
                .then(access)
        })?;
        Ok(Fetched { github, remote: remote.to_owned(), request, base, issues: OnceCell::new() })
    }

    pub fn head(&self) -> Head {
        Head { id: self.request.head, branch: Some(self.branch()) }
    }

    /// The branch's name in records.
    pub fn branch(&self) -> String {
        match self.request.is_from_fork {
            true => forks_branch(self.request.number, &self.request.branch),
            false => self.request.branch.clone(),
        }
    }

    pub fn range(&self, repo: &Repo, head: Oid) -> Result<CommitRange> {
        let reason = format!("the base of pull request {}", self.request.number);
        CommitRange::forking(repo, head, &self.base, &reason)
    }

    /// The issues that it closes, as items. Their comments are account.
    pub fn closed_issues(&self) -> Result<Vec<Item>> {
        let number = self.request.number;
        let read = || {
            let issues = self.github.issues_closed_by(number).map_err(|error| {
                let without = Next::ours("review without an assignment", ["show", "--no-item"]);
                error
                    .prefixed(format_args!(
                        "cannot read the issues that pull request {number} closes"
                    ))
                    .then(without.with(["--pr", &number.to_string()]))
            })?;
            let mut items = Vec::new();
            for issue in issues {
                let id = issue.id(&self.request);
                let fields = [
                    ("id", json!(id)),
                    ("title", json!(issue.title)),
                    ("description", json!(text::with_lf(issue.body.clone()))),
                    ("assignee", json!(issue.assignee())),
                ];
                let fields = Map::from_iter(fields.map(|(name, value)| (name.to_owned(), value)));
                let mut item = bead_items::from_fields(&id, fields);
                item.source = format!("the issue that pull request {number} closes");
                item.account.unexported = issue.comments.left_out();
                // Anybody may comment on GitHub, so a comment is never taken for a verdict.
                for comment in issue.comments.nodes {
                    item.account
                        .add("the issue's comments", comment.into_part(&format!("issue {id}")));
                }
                items.push(item);
            }
            Ok::<_, Error>(items)
        };
        self.issues.get_or_try_init(read).cloned()
    }
}

/// Brings the request's commits, its target and the default branch. Returns its base.
fn fetch(workspace: &Workspace, remote: &str, request: &PullRequest) -> Result<Tip> {
    let (number, target) = (request.number, &request.target);
    // The target of a closed request may have been deleted.
    let branches =
        (!request.closed).then_some(&**target).into_iter().chain(request.default_branch());
    let mut refspecs: Vec<String> =
        branches.map(|name| format!("+refs/heads/{name}:refs/remotes/{remote}/{name}")).collect();
    refspecs.dedup();
    refspecs.push(format!("+refs/pull/{number}/head:refs/review-brief/pull/{number}"));
    workspace.repo()?.fetch_refs(remote, &refspecs)?;

    let workspace = workspace.reopened();
    let repo = workspace.repo()?;
    // GitHub moves the ref some time after the API has the new head.
    ensure_commit(repo, remote, request.head)?;
    if request.closed {
        ensure_commit(repo, remote, request.last_base)?;
        return Ok(Tip { name: git::short(request.last_base), id: request.last_base });
    }
    let tip = repo.remote_branch(remote, target)?;
    tip.ok_or_else(|| Error::new(format!("it has no branch {target}")))
}

/// Fetches a commit by its id, unless it is here.
pub fn ensure_commit(repo: &Repo, remote: &str, id: Oid) -> Result<()> {
    if !repo.has(id) {
        repo.fetch_commit(remote, id)?;
    }
    repo.commit(id).map(drop)
}
