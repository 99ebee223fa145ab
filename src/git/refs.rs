//! Refs. gix cannot read a reftable and only pretends to write one, so git does both there.

use gix::bstr::ByteSlice;

use super::{Git, Oid, Repo};
use crate::support::error::{Context, Result};
use crate::support::text;

impl Repo {
    fn has_reftable(&self) -> bool {
        self.gix.common_dir().join("reftable").is_dir()
    }

    /// The commit that a revision names, with git's own rules for anything but a full id or ref.
    pub fn resolve(&self, revision: &str) -> Option<Oid> {
        // Finding the trunk asks for the same remote branches many times, and we never move one.
        if !revision.starts_with("refs/remotes/") {
            return self.look_up(revision);
        }
        *self
            .remote_tips
            .borrow_mut()
            .entry(revision.to_owned())
            .or_insert_with(|| self.look_up(revision))
    }

    fn look_up(&self, revision: &str) -> Option<Oid> {
        let is_full = revision == "HEAD"
            || (revision.starts_with("refs/") && !revision.contains(['~', '^', '@', ':']));
        let full_id = Oid::from_hex(revision.as_bytes()).is_ok();
        if !self.has_reftable() && !revision.contains(['@', ':']) {
            let peeled =
                self.gix.rev_parse_single(format!("{revision}^{{commit}}").as_bytes().as_bstr());
            if peeled.is_ok() || is_full || full_id {
                return peeled.ok().map(gix::Id::detach);
            }
        }
        let git = Git::new([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        Oid::from_hex(git.line().ok()?.as_bytes()).ok()
    }

    /// The full name of the ref that a symbolic ref points to.
    pub fn symbolic(&self, name: &str) -> Option<String> {
        if self.has_reftable() {
            return Git::new(["symbolic-ref", "--quiet", name]).line().ok();
        }
        let reference = self.gix.try_find_reference(name).ok()??;
        reference.target().try_name().map(|target| target.as_bstr().to_string())
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        Some(self.symbolic("HEAD")?.strip_prefix("refs/heads/")?.to_owned())
    }

    /// The direct refs under `prefix`, which ends in `/` or is a whole name. One that cannot be
    /// read is an error.
    pub fn refs(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        if self.has_reftable() {
            let listing =
                Git::new(["for-each-ref", "--format=%(objectname) %(refname)", prefix]).run()?;
            let parse = |line: &str| {
                let (id, name) = line.split_once(' ')?;
                Some((name.to_owned(), Oid::from_hex(id.as_bytes()).ok()?))
            };
            return Ok(text::lossy(&listing).lines().filter_map(parse).collect());
        }
        let attempt = format!("cannot read the refs under {prefix}");
        let mut found = Vec::new();
        for reference in
            self.gix.references().context(&attempt)?.prefixed(prefix).context(&attempt)?
        {
            let reference = reference.context(&attempt)?;
            found.extend(
                reference.try_id().map(|id| (reference.name().as_bstr().to_string(), id.detach())),
            );
        }
        Ok(found)
    }

    /// The remote-tracking ref that a local branch follows, or else its namesake.
    pub fn upstream(&self, branch: &str) -> Option<String> {
        self.on_remote_of(branch, self.followed_by(branch).unwrap_or(branch))
    }

    /// The branch of the same name on this branch's remote, or else the one that it follows.
    pub fn namesake(&self, branch: &str) -> Option<String> {
        self.on_remote_of(branch, branch).or_else(|| self.upstream(branch))
    }

    fn followed_by(&self, branch: &str) -> Option<&str> {
        self.config.get(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/")
    }

    fn on_remote_of(&self, branch: &str, theirs: &str) -> Option<String> {
        let remote =
            self.config.get(&format!("branch.{branch}.remote")).filter(|remote| *remote != ".");
        let remote = remote.or(self.config.default_remote()).unwrap_or("origin");
        Some(format!("refs/remotes/{remote}/{theirs}")).filter(|name| self.resolve(name).is_some())
    }

    /// Moves a ref only if it is still at `old`; `None` means that it must not exist.
    pub fn swap_ref(&self, name: &str, new: Oid, old: Option<Oid>) -> Result<()> {
        let old = old.map(|id| id.to_string()).unwrap_or_default();
        Git::new(["update-ref", name, &new.to_string(), &old]).run().map(drop)
    }

    pub fn set_ref(&self, name: &str, new: Oid) -> Result<()> {
        Git::new(["update-ref", name, &new.to_string()]).run().map(drop)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        Git::new(["update-ref", "-d", name]).run().map(drop)
    }

    /// The lock file that keeps `name` from being updated, if there is one.
    pub fn lock_on(&self, name: &str) -> Option<std::path::PathBuf> {
        let locks = [format!("{name}.lock"), "reftable/tables.list.lock".to_owned()];
        locks.iter().map(|lock| self.common_dir().join(lock)).find(|lock| lock.exists())
    }

    /// Where HEAD was before its last move; after an amend, that is not the parent.
    pub fn previous_head(&self) -> Option<Oid> {
        match self.has_reftable() {
            true => self.resolve("HEAD@{1}"),
            false => self.gix.rev_parse_single("HEAD@{1}").ok().map(gix::Id::detach),
        }
    }
}
