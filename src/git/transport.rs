//! Fetching and pushing one ref, with git's own transport and credentials.

use super::{Git, Oid, Repo};
use crate::support::error::{Error, Result};

pub enum PushOutcome {
    Done,
    /// Somebody else moved the ref first.
    LostRace(Error),
}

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
        Git::new(["fetch"])
            .args(flags)
            .args(["--prune", "--no-prune-tags", "--", remote, refspec])
            .patient()
            .run()
            .map(drop)
    }

    pub fn push(&self, remote: &str, commit: Oid, name: &str) -> Result<PushOutcome> {
        let flags = ["--quiet", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];
        let races = [
            "fetch first",
            "non-fast-forward",
            "cannot lock ref",
            "failed to update ref",
            "incorrect old value",
            "reference already exists",
        ];
        match Git::new(["push"])
            .args(flags)
            .args(["--", remote, &format!("{commit}:{name}")])
            .patient()
            .run()
        {
            Ok(_) => Ok(PushOutcome::Done),
            Err(error) if races.iter().any(|words| error.message.contains(words)) => {
                Ok(PushOutcome::LostRace(error))
            }
            Err(error) => Err(error),
        }
    }
}
