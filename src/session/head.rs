//! The commit under review, and the trunk that it is compared with.

use std::rc::Rc;

use crate::change::{CommitRange, remote_default_branch};
use crate::git::{Files, Oid, Repo, RepoPath};
use crate::integrations::beadloom::Beadloom;
use crate::settings::{self, Settings};
use crate::support::error::{Error, Next, Result};

pub struct Head {
    pub id: Oid,
    pub branch: Option<String>,
}

/// Who says which branch is the trunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trunk {
    AsHeadSays,
    /// For a gate, which a change must not be able to point at itself.
    AsRemoteSays,
}

impl Head {
    /// `revision`, or else what is checked out.
    pub fn find(repo: &Repo, revision: Option<&str>) -> Result<Head> {
        let Some(revision) = revision.filter(|revision| *revision != "HEAD") else {
            let id = repo.resolve("HEAD").ok_or_else(|| {
                Error::new("there is no commit yet")
                    .then(Next::new("make the first one", ["git", "commit"]))
            })?;
            return Ok(Head { id, branch: repo.branch() });
        };
        let id = repo.resolve(revision).ok_or_else(|| {
            Error::new(format!("--head {revision} names no commit here; fetch it, or name another"))
        })?;
        let name = ["refs/heads/", "refs/remotes/"]
            .iter()
            .find_map(|prefix| revision.strip_prefix(prefix))
            .unwrap_or(revision);
        let is_in = |namespace: &str| {
            !name.contains(['~', '^', '@', ':'])
                && repo.resolve(&format!("refs/{namespace}/{name}")).is_some()
        };
        let branch = match name.split_once('/') {
            _ if is_in("heads") => Some(name),
            Some((_, branch)) if is_in("remotes") => Some(branch),
            _ => None,
        };
        Ok(Head { id, branch: branch.map(str::to_owned) })
    }

    pub fn trunk(&self, repo: &Rc<Repo>, who: Trunk) -> Result<String> {
        let set_in = |files: &Files| {
            let text = files.text(&RepoPath::new(settings::FILE)).ok().flatten();
            text.and_then(|text| Settings::trunk_in(&text))
                .or_else(|| Beadloom(files).trunk().ok()?)
        };
        let set_at = |commit: Option<Oid>| set_in(&Files::at(repo, commit?).ok()?);
        let from_files = || match (who, remote_default_branch(repo)) {
            (Trunk::AsRemoteSays, Some((name, tracking))) => {
                set_at(repo.resolve(&tracking)).or(Some(name))
            }
            (Trunk::AsRemoteSays, None) if let Ok(usual) = CommitRange::trunk(repo, None) => {
                set_at(repo.resolve(&usual)).or(Some(usual))
            }
            _ => set_at(Some(self.id)).or_else(|| set_in(&Files::Folder(repo.root()?.to_owned()))),
        };
        CommitRange::trunk(
            repo,
            repo.config.get("reviewBrief.trunk").map(str::to_owned).or_else(from_files),
        )
    }

    /// The window that a brief has when it is given none.
    pub fn range(&self, repo: &Rc<Repo>) -> Result<CommitRange> {
        let trunk = self.trunk(repo, Trunk::AsHeadSays)?;
        CommitRange::from_trunk(repo, self.id, &trunk, self.is_on(&trunk))
    }

    /// The window that `status` has: only what the remote's trunk has is out of it.
    pub fn unpublished_range(&self, repo: &Rc<Repo>, who: Trunk) -> Result<CommitRange> {
        let trunk = self.trunk(repo, who)?;
        CommitRange::from_remote_trunk(repo, self.id, &trunk, self.is_on(&trunk))
    }

    fn is_on(&self, branch: &str) -> bool {
        self.branch.as_deref() == Some(branch)
    }
}
