//! Fetching and pushing one ref, with git's own transport and credentials.

use super::{Oid, Repo};
use crate::support::error::Result;

impl Repo {
    /// Fetches by `refspec` alone: the remote's configured ones could overwrite a local ref.
    pub fn fetch(&self, remote: &str, refspec: &str) -> Result<()> {
        let flags = [
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "--no-filter",
            "--refmap=",
        ];
        self.git(["fetch"])
            .args(flags)
            .args(["--prune", "--no-prune-tags", "--", remote, refspec])
            .patient()
            .run()
            .map(drop)
    }

    pub fn push(&self, remote: &str, commit: Oid, name: &str) -> Result<()> {
        let flags = ["--quiet", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];
        self.git(["push"])
            .args(flags)
            .args(["--", remote, &format!("{commit}:{name}")])
            .patient()
            .run()
            .map(drop)
    }
}
