//! The only code that knows gix or starts git.
//!
//! gix reads objects, trees and history. A `git` child does what gix gets wrong in some kind of
//! repository: configuration, status, ref updates, reftable refs, lazy fetches and transport.

mod attributes;
mod checkout;
mod command;
mod config;
mod date;
mod editor;
mod files;
mod history;
pub mod lines;
mod notes;
mod objects;
pub mod patch;
mod path;
mod refs;
mod scratch;
mod search;
mod stream;
mod transport;
mod tree;
mod worktree;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use once_cell::unsync::Lazy;

pub use attributes::{Attributes, DiffAttribute};
pub use command::{Git, Started};
pub use config::Config;
pub use editor::Editor;
pub use files::Files;
pub use gix::ObjectId as Oid;
pub use history::{Commit, Identity, Mailmap};
pub use path::RepoPath;
pub use refs::Tip;
pub use scratch::{Edits, Scratch};
pub use search::{PathLog, Searched};
pub use tree::{Delta, Entry, Mode};
pub use worktree::{Overlay, Stage, StatusScan};

use crate::support::decode::Decoder;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;

pub type Clock = fn() -> jiff::Timestamp;

/// An open repository.
pub struct Repo {
    gix: gix::Repository,
    cwd: PathBuf,
    root: Option<PathBuf>,
    decoder: Decoder,
    clock: Clock,
    /// git lists it meanwhile, and is waited for only when a value is needed.
    pub config: Lazy<Config, Box<dyn FnOnce() -> Config>>,
    trees: RefCell<HashMap<Oid, Rc<tree::Listing>>>,
    /// The commits that have been read, and what some of them change. `list` and `audit` meet each
    /// in many ranges.
    commits: RefCell<HashMap<Oid, Commit>>,
    deltas: RefCell<HashMap<Oid, Vec<Delta>>>,
    sizes: RefCell<HashMap<Oid, u64>>,
    remote_tips: RefCell<HashMap<String, Option<Oid>>>,
    /// Blobs that are not in the object store.
    unstored: RefCell<HashMap<Oid, objects::Unstored>>,
}

impl Repo {
    /// Opens the repository around `cwd`, as git would find it.
    pub fn discover(cwd: &Path, decoder: &Decoder, clock: Clock) -> Result<Repo> {
        refuse_jj_workspace(cwd)?;
        let config = Config::start(cwd);
        let mut gix = open(cwd)?.to_thread_local();
        gix.object_cache_size_if_unset(4 << 20);
        // A replace ref is local, and a push sends the real object. So that is what is reviewed.
        gix.objects.ignore_replacements = true;
        let root = gix.workdir().map(fs_err::canonicalize).transpose()?;
        Ok(Repo {
            gix,
            cwd: cwd.to_owned(),
            root,
            decoder: decoder.clone(),
            clock,
            config: Lazy::new(Box::new(|| Config::finish(config))),
            trees: Default::default(),
            commits: Default::default(),
            deltas: Default::default(),
            sizes: Default::default(),
            remote_tips: Default::default(),
            unstored: Default::default(),
        })
    }

    fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        Git::new(&self.cwd, args)
    }

    /// `path` as the user would type it: from their folder, if it lies there.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.cwd).unwrap_or(path).display().to_string()
    }

    /// The files on disk under `root`.
    pub fn folder(&self, root: impl Into<PathBuf>) -> Files {
        Files::Folder(root.into(), self.decoder.clone())
    }

    /// The top of the working tree; `None` in a bare repository.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        let dir = self.gix.common_dir();
        dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
    }

    /// The first checkout, when this is a linked worktree.
    pub fn main_checkout(&self) -> Option<PathBuf> {
        let common = self.common_dir();
        let main = common.parent().filter(|_| common.ends_with(".git"))?;
        (Some(main) != self.root()).then(|| main.to_owned())
    }

    /// The main checkout, if this worktree's `name` is a link to the one there.
    pub fn links_to_main_checkout(&self, name: &str) -> Option<PathBuf> {
        let (link, main) = (self.root()?.join(name), self.main_checkout()?);
        (link.is_symlink() && link.canonicalize().ok()? == main.join(name)).then_some(main)
    }

    /// Whether `folder` is one of this repository's linked worktrees.
    pub fn has_worktree_at(&self, folder: &Path) -> bool {
        let git_dir = gix::discover::path::from_gitdir_file(&folder.join(".git"));
        git_dir.is_ok_and(|dir| {
            dir.canonicalize().is_ok_and(|dir| dir.starts_with(self.common_dir().join("worktrees")))
        })
    }

    /// Where git looks for hooks, `core.hooksPath` included.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let dir = self.git(["rev-parse", "--git-path", "hooks"]).line()?;
        std::path::absolute(self.cwd.join(dir)).context("cannot find the hooks folder")
    }

    /// The roots of the worktrees other than this one, less those whose folder is gone.
    pub fn other_worktrees(&self) -> Result<Vec<PathBuf>> {
        let linked = self.gix.worktrees().context("cannot list the worktrees")?;
        let roots = linked.iter().filter_map(|worktree| worktree.base().ok());
        let main = self.main_checkout().filter(|main| main.join(".git").is_dir());
        let roots = main.into_iter().chain(roots).filter_map(|root| root.canonicalize().ok());
        Ok(roots.filter(|root| Some(root.as_path()) != self.root()).collect())
    }

    /// Where git looks for hooks in the worktree at `root`, and `core.hooksPath` as it is there.
    pub fn hooks_of_worktree(root: &Path) -> Result<(PathBuf, Option<String>)> {
        let dir = Git::at(root, ["rev-parse", "--git-path", "hooks"]).line()?;
        Ok((root.join(dir), Git::at(root, ["config", "core.hooksPath"]).answer()?))
    }

    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|name| self.gix.git_dir().join(name).exists())
    }

    pub fn is_shallow(&self) -> bool {
        self.gix.common_dir().join("shallow").exists()
    }
}

/// git does not know a Jujutsu workspace that has no `.git`, and would take the checkout around it.
fn refuse_jj_workspace(cwd: &Path) -> Result<()> {
    let mut outside_git = cwd.ancestors().take_while(|folder| !folder.join(".git").exists());
    if std::env::var_os("GIT_DIR").is_some() || !outside_git.any(|it| it.join(".jj").is_dir()) {
        return Ok(());
    }
    let message = "this is a jj workspace, which git cannot read; \
        run this in the checkout that has .git, with --head COMMIT";
    let commit = ["jj", "log", "--no-graph", "-r", "@", "-T", "commit_id"];
    Err(Error::new(message).then(Next::new("print this workspace's commit", commit)))
}

/// Whether another user's repository may be opened is git's decision. gix does not see
/// `git -c safe.directory=…`, and git words its refusal better.
fn open(cwd: &Path) -> Result<gix::ThreadSafeRepository> {
    let with_trust = |trust: Option<gix::sec::Trust>| {
        gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            cwd,
            Default::default(),
            |options, _| options.with_enforced_trust(trust).bail_if_untrusted(true),
        )
    };
    with_trust(None).or_else(|_| {
        Git::new(cwd, ["rev-parse", "--git-dir"]).run()?;
        with_trust(Some(gix::sec::Trust::Full))
            .map_err(|cause| Error::new(format!("cannot open the repository: {cause:#}")))
    })
}

/// The seven digits that people read of an id.
pub fn short(id: impl ToString) -> String {
    id.to_string().chars().take(7).collect()
}
