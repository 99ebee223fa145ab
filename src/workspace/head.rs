//! The commit under review, the trunk that it is compared with, and the range between the two.

use std::rc::Rc;

use super::policy::Policy;
use crate::change::{CommitRange, needs_fetch, usual_trunk};
use crate::git::{Files, Oid, Repo, RepoPath, Tip};
use crate::integrations::items::beadloom::Beadloom;
use crate::support::error::{Error, Result};
use crate::support::next::Next;

pub struct Head {
    pub id: Oid,
    pub branch: Option<String>,
}

/// Who says which branch is the trunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrunkChoice {
    AsHeadSays,
    /// For a gate, which a change must not be able to point at itself.
    AsRemoteSays,
}

impl Head {
    /// `revision`, or else what is checked out.
    pub fn find(repo: &Repo, revision: Option<&str>) -> Result<Head> {
        let Some(revision) = revision.filter(|revision| *revision != "HEAD") else {
            let unborn = || {
                Error::not_found("there is no commit yet")
                    .then(Next::new("make the first one", ["git", "commit"]))
            };
            return Ok(Head {
                id: repo.resolve("HEAD")?.ok_or_else(unborn)?,
                branch: repo.branch()?,
            });
        };
        let id = repo.resolve(revision)?.ok_or_else(|| {
            Error::not_found(format!(
                "--head {revision} names no commit here; fetch it, or name another"
            ))
        })?;
        Ok(Head { id, branch: branch_named(repo, revision)? })
    }

    /// The trunk's name: the one that is set, or else the usual one.
    pub fn trunk(&self, repo: &Rc<Repo>, choice: TrunkChoice) -> Result<String> {
        let set = match repo.config.get("reviewBrief.trunk") {
            Some(name) => Some(name.to_owned()),
            None => self.trunk_in_files(repo, choice)?,
        };
        match set {
            Some(name) if name.contains(['~', '^', ':']) || name.contains("@{") => Err(Error::new(format!(
                "the trunk is set to {name}, which is not a branch's name; use --since for a revision"
            ))),
            Some(name) => Ok(name),
            None => usual_trunk(repo)?.map(|(name, _)| name).ok_or_else(|| {
                let message = "no trunk: there is no origin/HEAD, main or master; give --since, or name the trunk";
                let name_it = Next::new("name the trunk", ["git", "config", "reviewBrief.trunk", "BRANCH"]);
                needs_fetch(repo, message.to_owned()).then(name_it)
            }),
        }
    }

    fn trunk_in_files(&self, repo: &Rc<Repo>, choice: TrunkChoice) -> Result<Option<String>> {
        // A flow.yml that cannot be read is a finding of the brief.
        let set_in =
            |files: &Files| Policy::trunk_in(files).or_else(|| Beadloom(files).trunk().ok()?);
        if choice == TrunkChoice::AsRemoteSays
            && let Some((_, usual)) = usual_trunk(repo)?
        {
            return Ok(set_in(&Files::at(repo, usual.id)?));
        }
        Ok(set_in(&Files::at(repo, self.id)?).or_else(|| set_in(&repo.folder(repo.root()?))))
    }

    /// The range that a brief has when it is given none: from the nearest copy of the trunk.
    pub fn review_range(&self, repo: &Rc<Repo>) -> Result<CommitRange> {
        let trunk = self.trunk(repo, TrunkChoice::AsHeadSays)?;
        let forked = self.forked_from(repo, &trunk, TrunkChoice::AsHeadSays)?;
        self.or_from_protected(repo, self.range_from(repo, &trunk, forked)?)
    }

    /// The range that `status` has. Only what a remote's trunk has is out of it.
    pub fn unpublished_range(&self, repo: &Rc<Repo>, choice: TrunkChoice) -> Result<CommitRange> {
        let trunk = self.trunk(repo, choice)?;
        let mut tips = Vec::from_iter(published(repo, &trunk)?);
        tips.extend(self.forked_from(repo, &trunk, choice)?);
        let range =
            CommitRange::nearest(repo, self.id, &tips, "merge-base with the remote's trunk")
                .unwrap_or_else(|| self.range_from(repo, &trunk, Vec::new()))?;
        self.or_from_protected(repo, range)
    }

    /// A backport starts later on a protected branch than on the trunk. Only the default branch
    /// says which those are, and one that has head already is not where head is going.
    fn or_from_protected(&self, repo: &Rc<Repo>, mut range: CommitRange) -> Result<CommitRange> {
        let Some((name, default)) = usual_trunk(repo)? else { return Ok(range) };
        let protected = Policy::protected_in(&Files::at(repo, default.id)?);
        let prefix = default.name.strip_suffix(&name).unwrap_or_default();
        for (name, id) in if protected.is_empty() { Vec::new() } else { repo.refs(prefix)? } {
            let branch = name.strip_prefix(prefix).unwrap_or(&name);
            if RepoPath::new(branch).matches_any(&protected)
                && let Ok(other) = CommitRange::forking(
                    repo,
                    self.id,
                    &Tip { name: name.clone(), id },
                    "merge-base with a protected branch",
                )
                && (other.base != self.id
                    || (self.branch.as_deref() == Some(branch) && prefix != "refs/heads/"))
                && other.base != range.base
                && repo.is_ancestor(range.base, other.base)
            {
                range = other;
            }
        }
        Ok(range)
    }

    /// In a fork, the trunk of the project that it was forked from: on the remote whose trunk this
    /// branch follows, or on one called `upstream`. A gate does not go by a remote's name.
    fn forked_from(&self, repo: &Repo, trunk: &str, choice: TrunkChoice) -> Result<Vec<Tip>> {
        let follows_trunk =
            self.branch.as_deref().filter(|branch| repo.followed_by(branch) == Some(trunk));
        let by_name = (choice == TrunkChoice::AsHeadSays).then_some("upstream");
        let remotes = follows_trunk.map(|branch| repo.remote_of(branch)).into_iter().chain(by_name);
        remotes.filter_map(|remote| repo.remote_branch(remote, trunk).transpose()).collect()
    }

    /// From the trunk, its upstream or any of `others`, whichever is nearest.
    fn range_from(&self, repo: &Repo, trunk: &str, others: Vec<Tip>) -> Result<CommitRange> {
        let mut tips = Vec::from_iter(repo.upstream(trunk)?);
        tips.extend(others);
        if self.branch.as_deref() == Some(trunk) {
            return CommitRange::nearest(repo, self.id, &tips, "the trunk's upstream")
                .unwrap_or_else(|| {
                    let reason = "on the trunk, which has no upstream";
                    Ok(CommitRange::between(self.id, self.id, "HEAD", reason))
                });
        }
        // The trunk may be set to a remote-tracking branch, such as `origin/develop`.
        let named =
            repo.tip(format!("refs/heads/{trunk}"))?.or(repo.tip(format!("refs/remotes/{trunk}"))?);
        tips.splice(..0, named);
        CommitRange::nearest(repo, self.id, &tips, "merge-base with the trunk").unwrap_or_else(
            || {
                let message = format!(
                    "the trunk `{trunk}` is not here, as a branch or a remote-tracking branch"
                );
                Err(needs_fetch(repo, message))
            },
        )
    }
}

/// The branch that a revision is the name of: `fix` for `fix`, `origin/fix` and `refs/heads/fix`.
pub fn branch_named(repo: &Repo, revision: &str) -> Result<Option<String>> {
    let prefixes = ["refs/heads/", "refs/remotes/"];
    let name = prefixes.iter().find_map(|prefix| revision.strip_prefix(prefix)).unwrap_or(revision);
    if name.contains(['~', '^', '@', ':']) {
        return Ok(None);
    }
    if repo.resolve(&format!("refs/heads/{name}"))?.is_some() {
        return Ok(Some(name.to_owned()));
    }
    let Some((remote, branch)) = name.split_once('/') else { return Ok(None) };
    Ok(repo.remote_branch(remote, branch)?.map(|_| branch.to_owned()))
}

/// The trunk as its remote has it: under the same name, or else as the branch that it follows.
fn published(repo: &Repo, trunk: &str) -> Result<Option<Tip>> {
    Ok(repo.remote_branch(repo.remote_of(trunk), trunk)?.or(repo.upstream(trunk)?))
}
