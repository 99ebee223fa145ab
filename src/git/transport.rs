//! Fetching and pushing, with git's own transport and credentials.

use super::{Git, Oid, Repo};
use crate::support::error::Result;

impl Repo {
    /// A fetch by the refspecs that it is given: the remote's own could overwrite a local ref.
    fn fetch_with(&self, flags: &[&str], remote: &str, refspec: &str) -> Git {
        let quietly = [
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "--refmap=",
            "--prune",
            "--no-prune-tags",
        ];
        self.git(["fetch"]).args(quietly).args(flags).args(["--", remote, refspec]).patient()
    }

    /// Fetches with every blob, even in a partial clone.
    pub fn fetch(&self, remote: &str, refspec: &str) -> Result<()> {
        self.fetch_with(&["--no-filter"], remote, refspec).run().map(drop)
    }

    /// Fetches every branch, and the history that a shallow clone lacks.
    pub fn fetch_branches(&self, remote: &str) -> Result<()> {
        let flags = Vec::from_iter(self.is_shallow().then_some("--unshallow"));
        let refspec = format!("+refs/heads/*:refs/remotes/{remote}/*");
        self.fetch_with(&flags, remote, &refspec).run().map(drop)
    }

    /// Fetches by each of `refspecs`, of which there is at least one.
    pub fn fetch_refs(&self, remote: &str, refspecs: &[String]) -> Result<()> {
        let Some((first, others)) = refspecs.split_first() else { return Ok(()) };
        self.fetch_with(&[], remote, first).args(others).run().map(drop)
    }

    /// Fetches a commit that may be on no branch. Not every server allows that.
    pub fn fetch_commit(&self, remote: &str, id: Oid) -> Result<()> {
        self.fetch_with(&[], remote, &id.to_string()).run().map(drop)
    }

    /// Asks the remote where one of its refs is.
    pub fn ask_for_ref(&self, remote: &str, name: &str) -> Result<Option<Oid>> {
        let listing = self.git(["ls-remote", "--", remote, name]).patient().line()?;
        let mut rows = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(rows.find(|row| row.1 == name).and_then(|row| Oid::from_hex(row.0.as_bytes()).ok()))
    }

    /// Asks the remote for its default branch. `None` if its HEAD is on no branch with a commit.
    pub fn ask_for_default_branch(&self, remote: &str) -> Result<Option<String>> {
        let listing = self.git(["ls-remote", "--symref", "--", remote, "HEAD"]).patient().line()?;
        let branch = |line: &str| {
            Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned())
        };
        Ok(listing.lines().find_map(branch))
    }

    /// Points `<remote>/HEAD` at a branch, as `git clone` does.
    pub fn set_default_branch(&self, remote: &str, branch: &str) -> Result<()> {
        let [head, tip] = ["HEAD", branch].map(|name| format!("refs/remotes/{remote}/{name}"));
        let is_set = || self.symbolic(&head).map(|target| target.as_ref() == Some(&tip));
        if is_set()? {
            return Ok(());
        }
        let Err(error) = self.git(["symbolic-ref", &head, &tip]).run() else { return Ok(()) };
        // Another process may be doing the same, and hold the lock for a moment.
        std::thread::sleep(std::time::Duration::from_millis(200));
        if is_set()? { Ok(()) } else { Err(error) }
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
