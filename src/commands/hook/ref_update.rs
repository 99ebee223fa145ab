//! What git tells the pre-push hook.

use crate::commands::Console;
use crate::support::error::{Error, Result};
use crate::support::{decode, limits};
use crate::workspace::Environment;

/// One line of the hook's input.
pub struct RefUpdate {
    pub local: String,
    pub remote_ref: String,
    /// What the remote has; `None` for a new branch.
    pub remote: Option<String>,
}

fn is_zero(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

impl RefUpdate {
    pub fn new(local: &str, remote_ref: &str, remote: &str) -> RefUpdate {
        RefUpdate {
            local: local.to_owned(),
            remote_ref: remote_ref.to_owned(),
            remote: (!is_zero(remote)).then(|| remote.to_owned()),
        }
    }

    /// `<local ref> <local id> <remote ref> <remote id>`, where the local ref may hold spaces.
    pub fn parse(line: &str) -> Result<RefUpdate> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, .., local, remote_ref, remote] if remote_ref.starts_with("refs/") => {
                Ok(RefUpdate::new(local, remote_ref, remote))
            }
            _ => {
                Err(Error::new("the hook's input is not git's list of refs; pass it on unchanged"))
            }
        }
    }

    /// One of our kept trees, as `git push --mirror` would send it.
    pub fn is_private(&self) -> bool {
        self.remote_ref.starts_with("refs/review-brief/")
    }

    /// `None` for a delete, a tag or notes.
    pub fn branch(&self) -> Option<&str> {
        let name = self
            .remote_ref
            .strip_prefix("refs/heads/")
            .or(self.remote_ref.strip_prefix("refs/for/"));
        name.or(self.is_private().then_some(&self.remote_ref)).filter(|_| !is_zero(&self.local))
    }
}

/// git's lines; or, from pre-commit and prek, which keep those to themselves, the first ref.
pub fn read_updates(env: &Environment, console: &dyn Console) -> Vec<Result<RefUpdate>> {
    let input = match console.reads_from_person() {
        true => Ok(Vec::new()),
        false => console.read_input(limits::FILE, "the hook's input"),
    };
    let input = match input {
        Ok(input) => decode::lossy(&input),
        Err(error) => return vec![Err(error)],
    };
    let variable = |name: &str| env.text(&format!("PRE_COMMIT_{name}"));
    match variable("REMOTE_BRANCH") {
        Some(remote_ref) if input.trim().is_empty() => {
            let local = variable("TO_REF").or_else(|| variable("LOCAL_BRANCH"));
            let remote = variable("FROM_REF").unwrap_or_default();
            vec![Ok(RefUpdate::new(local.as_deref().unwrap_or("HEAD"), &remote_ref, &remote))]
        }
        _ => input.lines().filter(|line| !line.trim().is_empty()).map(RefUpdate::parse).collect(),
    }
}
