//! Where a change starts, and why there.

use crate::git::{self, Oid, Repo};
use crate::support::error::{Error, Next, Result};

/// The commits between which a change is measured.
#[derive(Clone)]
pub struct CommitRange {
    pub base: Oid,
    pub head: Oid,
    /// The name by which the user knows the base.
    pub base_ref: String,
    pub reason: String,
}

/// The remote's default branch: its name, and its remote-tracking ref.
pub fn remote_default_branch(repo: &Repo) -> Option<(String, String)> {
    let prefix = format!("refs/remotes/{}/", repo.config.default_remote().unwrap_or("origin"));
    let candidates = repo
        .symbolic(&format!("{prefix}HEAD"))
        .into_iter()
        .chain(["main", "master"].map(|name| format!("{prefix}{name}")));
    let tracking = candidates.into_iter().find(|name| repo.resolve(name).is_some())?;
    Some((tracking.strip_prefix(&prefix)?.to_owned(), tracking))
}

fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).unwrap_or(name)
}

impl CommitRange {
    pub fn since(repo: &Repo, head: Oid, since: &str) -> Result<CommitRange> {
        let tip = repo
            .resolve(since)
            .ok_or_else(|| unreachable(repo, format!("--since {since} names no commit here")))?;
        CommitRange::forking(repo, head, since, tip, "given by --since")
    }

    /// The trunk's name: the one that is set, or else the usual one.
    pub fn trunk(repo: &Repo, set: Option<String>) -> Result<String> {
        let local = || {
            ["main", "master"]
                .into_iter()
                .find(|name| repo.resolve(&format!("refs/heads/{name}")).is_some())
        };
        if let Some(name) =
            set.as_ref().filter(|name| name.contains(['~', '^', ':']) || name.contains("@{"))
        {
            return Err(Error::new(format!(
                "the trunk is set to {name}, which is not a branch's name; use --since for a revision"
            )));
        }
        let name = set
            .or_else(|| Some(remote_default_branch(repo)?.0))
            .or_else(|| local().map(str::to_owned));
        name.ok_or_else(|| {
            let error = unreachable(repo, "no trunk: there is no origin/HEAD, main or master; give --since, or name the trunk".to_owned());
            error.then(Next::new("name the trunk", ["git", "config", "reviewBrief.trunk", "BRANCH"]))
        })
    }

    /// From the nearer merge-base with the trunk or its remote-tracking branch.
    pub fn from_trunk(repo: &Repo, head: Oid, trunk: &str, on_trunk: bool) -> Result<CommitRange> {
        let upstream = repo.upstream(trunk);
        let local = ["heads", "remotes"]
            .map(|kind| format!("refs/{kind}/{trunk}"))
            .into_iter()
            .find(|name| repo.resolve(name).is_some());
        let (names, reason) = match (on_trunk, upstream) {
            (true, None) => {
                return Ok(CommitRange {
                    base: head,
                    head,
                    base_ref: "HEAD".to_owned(),
                    reason: "on the trunk, which has no upstream".to_owned(),
                });
            }
            (true, upstream) => ([None, upstream], "the trunk's upstream"),
            (false, upstream) => ([local, upstream], "merge-base with the trunk"),
        };
        let ranges = names.iter().flatten().filter_map(|name| {
            Some(CommitRange::forking(repo, head, name, repo.resolve(name)?, reason))
        });
        let nearer = ranges.reduce(|first, second| match (first, second) {
            (Ok(first), Ok(second))
                if first.base == second.base || !repo.is_ancestor(first.base, second.base) =>
            {
                Ok(first)
            }
            (first, second) => second.or(first),
        });
        nearer.unwrap_or_else(|| {
            Err(unreachable(
                repo,
                format!("the trunk `{trunk}` is not here, as a branch or a remote-tracking branch"),
            ))
        })
    }

    /// From the merge-base with the remote's trunk, since only that has been published.
    pub fn from_remote_trunk(
        repo: &Repo,
        head: Oid,
        trunk: &str,
        on_trunk: bool,
    ) -> Result<CommitRange> {
        match repo.namesake(trunk).and_then(|name| Some((repo.resolve(&name)?, name))) {
            Some((tip, name)) => {
                CommitRange::forking(repo, head, &name, tip, "merge-base with the remote's trunk")
            }
            None => CommitRange::from_trunk(repo, head, trunk, on_trunk),
        }
    }

    pub fn forking(
        repo: &Repo,
        head: Oid,
        name: &str,
        tip: Oid,
        reason: &str,
    ) -> Result<CommitRange> {
        let base_ref = short_name(name).to_owned();
        let base = match repo.merge_base(tip, head) {
            Ok(Some(base)) => base,
            Err(error) if !repo.is_shallow() => return Err(error),
            _ => {
                return Err(unreachable(
                    repo,
                    format!("{base_ref} and {} have no merge-base here", git::short(head)),
                ));
            }
        };
        Ok(CommitRange { base, head, base_ref, reason: reason.to_owned() })
    }

    /// From the baseline that an item records, or `None` if the trunk's window is the better one.
    /// The error says why the baseline is of no use; it does not quote it, since it may be prose.
    pub fn from_baseline(
        repo: &Repo,
        head: Oid,
        baseline: &str,
        trunk: Option<&CommitRange>,
    ) -> Result<Option<CommitRange>, &'static str> {
        if baseline.len() < 7 || !baseline.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err("is not a commit id");
        }
        let base = repo.resolve(baseline).ok_or("is not in this repository")?;
        if !repo.is_ancestor(base, head) {
            return Err("is not an ancestor of head");
        }
        let trunk_is_later = trunk.is_some_and(|trunk| {
            trunk.base != head && trunk.base != base && repo.is_ancestor(base, trunk.base)
        });
        Ok((!trunk_is_later).then(|| CommitRange {
            base,
            head,
            base_ref: base.to_string(),
            reason: "the item's baseline".to_owned(),
        }))
    }
}

/// Adds the fetch that brings in what a shallow or single-branch clone lacks.
fn unreachable(repo: &Repo, message: String) -> Error {
    let Some(remote) = repo.config.default_remote() else { return Error::new(message) };
    let every_branch = format!("+refs/heads/*:refs/remotes/{remote}/*");
    match repo.is_shallow() {
        true => Error::new(message + "; this is a shallow clone").then(Next::new(
            "fetch the history",
            ["git", "fetch", "--unshallow", remote, &every_branch],
        )),
        false => Error::new(message)
            .then(Next::new("fetch the branches", ["git", "fetch", remote, &every_branch])),
    }
}
