//! Where a change starts, and why there.

use crate::git::{self, Oid, Repo, Tip};
use crate::support::error::{Error, Result};
use crate::support::next::Next;

const USUAL_TRUNKS: [&str; 2] = ["main", "master"];

/// The commits between which a change is measured.
#[derive(Clone)]
pub struct CommitRange {
    pub base: Oid,
    pub head: Oid,
    /// The tip of the branch that the change is to land on. It may have moved on from the base.
    pub target: Oid,
    /// The name by which the user knows the base.
    pub base_ref: String,
    pub reason: String,
}

/// The default remote's default branch: its name there, and its remote-tracking branch.
pub fn remote_default_branch(repo: &Repo) -> Result<Option<(String, Tip)>> {
    let remote = repo.config.default_remote().unwrap_or("origin");
    let prefix = format!("refs/remotes/{remote}/");
    let pointed_at = repo.symbolic(&format!("{prefix}HEAD"))?;
    let pointed_at = pointed_at.as_deref().and_then(|name| name.strip_prefix(&prefix));
    for name in pointed_at.into_iter().chain(USUAL_TRUNKS) {
        if let Some(tip) = repo.remote_branch(remote, name)? {
            return Ok(Some((name.to_owned(), tip)));
        }
    }
    Ok(None)
}

impl CommitRange {
    /// The `base_ref` of a range whose base is the empty tree, which is no commit to name.
    pub const START: &str = "the start of the history";

    /// From a commit that is no branch's merge-base.
    pub fn between(base: Oid, head: Oid, base_ref: impl Into<String>, reason: &str) -> CommitRange {
        CommitRange { base, head, target: base, base_ref: base_ref.into(), reason: reason.into() }
    }

    pub fn since(repo: &Repo, head: Oid, since: &str) -> Result<CommitRange> {
        let missing = || needs_fetch(repo, format!("--since {since} names no commit here"));
        let Some(tip) = repo.tip(since.to_owned())? else {
            // A root commit has no parent to name, and `ROOT^` is how people ask for it all the same.
            let child = ["^", "~", "~1"].iter().find_map(|end| since.strip_suffix(end));
            let root =
                child.filter(|_| !repo.is_shallow()).map(|it| repo.resolve(it)).transpose()?;
            return match root.flatten().filter(|root| repo.is_ancestor(*root, head)) {
                Some(_) => Ok(CommitRange::whole_history(repo, head, "given by --since")),
                None => Err(missing()),
            };
        };
        CommitRange::forking(repo, head, &tip, "given by --since")
    }

    /// From the merge-base with whichever of `tips` leaves the fewest commits. Of equals, the first.
    /// `None` if there are no tips.
    pub fn nearest(
        repo: &Repo,
        head: Oid,
        tips: &[Tip],
        reason: &str,
    ) -> Option<Result<CommitRange>> {
        let ranges = tips.iter().map(|tip| CommitRange::forking(repo, head, tip, reason));
        ranges.reduce(|first, second| match (first, second) {
            (Ok(first), Ok(second))
                if first.base == second.base || !repo.is_ancestor(first.base, second.base) =>
            {
                Ok(first)
            }
            (first, second) => second.or(first),
        })
    }

    /// Everything up to `head`, from before the first commit.
    pub fn whole_history(repo: &Repo, head: Oid, reason: &str) -> CommitRange {
        CommitRange::between(repo.empty_tree(), head, CommitRange::START, reason)
    }

    /// From the merge-base with `tip`.
    pub fn forking(repo: &Repo, head: Oid, tip: &Tip, reason: &str) -> Result<CommitRange> {
        let base_ref = tip.short_name().to_owned();
        let base = match repo.merge_base(tip.id, head) {
            Ok(Some(base)) => base,
            Err(error) if !repo.is_shallow() => return Err(error),
            _ => {
                return Err(needs_fetch(
                    repo,
                    format!("{base_ref} and {} have no merge-base here", git::short(head)),
                ));
            }
        };
        Ok(CommitRange { target: tip.id, ..CommitRange::between(base, head, base_ref, reason) })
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
        let base = repo
            .resolve(baseline)
            .map_err(|_| "cannot be read")?
            .ok_or("is not in this repository")?;
        if !repo.is_ancestor(base, head) {
            return Err("is not an ancestor of head");
        }
        let trunk_is_later = trunk.is_some_and(|trunk| {
            trunk.base != head && trunk.base != base && repo.is_ancestor(base, trunk.base)
        });
        let from_baseline =
            CommitRange::between(base, head, base.to_string(), "the item's baseline");
        Ok((!trunk_is_later).then_some(from_baseline))
    }
}

/// Adds the fetch that brings in what a shallow or single-branch clone lacks.
pub fn needs_fetch(repo: &Repo, message: String) -> Error {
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

/// The remote's default branch, or else a local `main` or `master`.
pub fn usual_trunk(repo: &Repo) -> Result<Option<(String, Tip)>> {
    if let Some(found) = remote_default_branch(repo)? {
        return Ok(Some(found));
    }
    for name in USUAL_TRUNKS {
        if let Some(tip) = repo.tip(format!("refs/heads/{name}"))? {
            return Ok(Some((name.to_owned(), tip)));
        }
    }
    Ok(None)
}
