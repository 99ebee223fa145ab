//! Refs. gix cannot read a reftable and only pretends to write one, so git does both there.

use gix::bstr::ByteSlice;

use super::{Oid, Repo};
use crate::support::decode;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;

/// A ref by its full name, and the commit that it is at.
#[derive(Clone)]
pub struct Tip {
    pub name: String,
    pub id: Oid,
}

impl Tip {
    /// `main` or `origin/main`.
    pub fn short_name(&self) -> &str {
        let name = &self.name;
        name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).unwrap_or(name)
    }
}

impl Repo {
    fn has_reftable(&self) -> bool {
        self.gix.common_dir().join("reftable").is_dir()
    }

    /// The commit that a revision names. A ref that is there and cannot be read is an error.
    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        // Finding the trunk asks for the same remote branches many times.
        if let Some(known) = self.remote_tips.borrow().get(revision) {
            return Ok(*known);
        }
        let found = self.look_up(revision)?;
        if revision.starts_with("refs/remotes/") {
            self.remote_tips.borrow_mut().insert(revision.to_owned(), found);
        }
        Ok(found)
    }

    /// gix answers the common cases without a process. git has the last word on all others.
    fn look_up(&self, revision: &str) -> Result<Option<Oid>> {
        let as_commit = format!("{revision}^{{commit}}");
        if !self.has_reftable() && !revision.contains(['@', ':']) {
            let is_ref =
                revision.starts_with("refs/") && gix::refs::FullName::try_from(revision).is_ok();
            let attempt = format_args!("cannot read {revision}");
            if is_ref && self.gix.try_find_reference(revision).context(attempt)?.is_none() {
                return Ok(None);
            }
            if let Ok(id) = self.gix.rev_parse_single(as_commit.as_bytes().as_bstr()) {
                return Ok(Some(id.detach()));
            }
            if is_ref {
                let fsck = Next::new("check the repository", ["git", "fsck"]);
                return Err(Error::new(format!("{revision} leads to no commit here")).then(fsck));
            }
        }
        let id = self
            .git(["rev-parse", "--verify", "--quiet", "--end-of-options", &as_commit])
            .answer()?;
        id.map(|id| Oid::from_hex(id.as_bytes()).context("git rev-parse gave no id")).transpose()
    }

    /// The full name of the ref that a symbolic ref points to.
    pub fn symbolic(&self, name: &str) -> Result<Option<String>> {
        if self.has_reftable() {
            return self.git(["symbolic-ref", "--quiet", name]).answer();
        }
        let reference =
            self.gix.try_find_reference(name).context(format_args!("cannot read {name}"))?;
        Ok(reference.and_then(|found| found.target().try_name().map(|to| to.as_bstr().to_string())))
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(self
            .symbolic("HEAD")?
            .and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The direct refs under `prefix`, which ends in `/` or is a whole name. One that cannot be
    /// read is an error.
    pub fn refs(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        if self.has_reftable() {
            let listing =
                self.git(["for-each-ref", "--format=%(objectname) %(refname)", prefix]).run()?;
            let parse = |line: &str| {
                let (id, name) = line.split_once(' ')?;
                Some((name.to_owned(), Oid::from_hex(id.as_bytes()).ok()?))
            };
            return Ok(decode::lossy(&listing).lines().filter_map(parse).collect());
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

    /// A branch of a remote, as it was last fetched.
    pub fn remote_branch(&self, remote: &str, branch: &str) -> Result<Option<Tip>> {
        self.tip(format!("refs/remotes/{remote}/{branch}"))
    }

    pub fn tip(&self, name: String) -> Result<Option<Tip>> {
        Ok(self.resolve(&name)?.map(|id| Tip { name, id }))
    }

    /// The remote that a local branch follows, or else the default one.
    pub fn remote_of(&self, branch: &str) -> &str {
        let remote =
            self.config.get(&format!("branch.{branch}.remote")).filter(|name| *name != ".");
        remote.or(self.config.default_remote()).unwrap_or("origin")
    }

    /// The name, on its remote, of the branch that a local branch follows.
    pub fn followed_by(&self, branch: &str) -> Option<&str> {
        self.config.get(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/")
    }

    /// The remote-tracking branch that a local branch follows, or else its namesake.
    pub fn upstream(&self, branch: &str) -> Result<Option<Tip>> {
        self.remote_branch(self.remote_of(branch), self.followed_by(branch).unwrap_or(branch))
    }

    /// Moves a ref only if it is still at `old`; `None` means that it must not exist.
    pub fn swap_ref(&self, name: &str, new: Oid, old: Option<Oid>) -> Result<()> {
        let old = old.map(|id| id.to_string()).unwrap_or_default();
        self.git(["update-ref", name, &new.to_string(), &old]).run().map(drop)
    }

    pub fn set_ref(&self, name: &str, new: Oid) -> Result<()> {
        self.git(["update-ref", name, &new.to_string()]).run().map(drop)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.git(["update-ref", "-d", name]).run().map(drop)
    }

    /// The lock file that keeps `name` from being updated, if there is one.
    pub fn lock_on(&self, name: &str) -> Option<std::path::PathBuf> {
        let locks = [format!("{name}.lock"), "reftable/tables.list.lock".to_owned()];
        locks.iter().map(|lock| self.common_dir().join(lock)).find(|lock| lock.exists())
    }

    /// The tips that a commit or a rebase gave to a local branch; none without a reflog.
    pub fn commits_made_on(&self, branch: &str) -> Vec<Oid> {
        let options =
            ["rev-list", "--walk-reflogs", "--grep-reflog=^commit", "--grep-reflog=^rebase"];
        let ids = self.git(options).args([&format!("refs/heads/{branch}"), "--"]).line();
        ids.unwrap_or_default().lines().filter_map(|id| Oid::from_hex(id.as_bytes()).ok()).collect()
    }

    /// Where HEAD was before its last move; after an amend, that is not the parent. `None`
    /// without a reflog.
    pub fn previous_head(&self) -> Option<Oid> {
        match self.has_reftable() {
            true => self.resolve("HEAD@{1}").ok()?,
            false => self.gix.rev_parse_single("HEAD@{1}").ok().map(gix::Id::detach),
        }
    }
}
