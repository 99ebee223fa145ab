//! The repository, opened once; the policy; and the subject of a review.

pub mod approvals;
pub mod base_suggestions;
pub mod brief;
pub mod checks;
pub mod guessed_branch;
pub mod head;
pub mod identity;
mod new_record;
pub mod policy;
pub mod project;
pub mod pull_request;
pub mod related;
pub mod rewind;
pub mod selection;
pub mod settings;
pub mod signing;
pub mod status;
pub mod subject;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use once_cell::unsync::OnceCell;

use crate::change::ROOM_MARK;
use crate::git::{Clock, Config, Files, Repo};
use crate::integrations::items::beads::ParsedExports;
use crate::ledger::Ledger;
use crate::support::decode::{self, Decoder};
use crate::support::disk::{self, FileId};
use crate::support::error::{Error, Result};
use crate::support::limits::{self, Limit};
use crate::support::next::Next;

/// All that a command knows of the world. Any number of subjects can share one.
pub struct Workspace {
    pub cwd: PathBuf,
    pub env: Environment,
    pub clock: Clock,
    pub decoder: Decoder,
    /// It outlasts [`Workspace::reopened`], so a command is about one head of a pull request.
    pub from_github: Rc<pull_request::FromGitHub>,
    /// The files that this command reads a verdict from or writes to. They are not part of a change.
    own_files: RefCell<Vec<FileId>>,
    repo: OnceCell<Result<Rc<Repo>>>,
    config_outside_a_repo: OnceCell<Config>,
    ledger: OnceCell<Ledger>,
    exports: ParsedExports,
}

/// The environment's variables.
#[derive(Clone)]
pub struct Environment(pub HashMap<OsString, OsString>);

impl Environment {
    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| decode::lossy(value.as_bytes()))
    }

    /// The first executable file of this name on `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get("PATH")?);
        folders.map(|folder| folder.join(name)).find(|path| disk::is_executable(path))
    }
}

impl Workspace {
    /// Nothing is read until it is asked for.
    pub fn new(cwd: PathBuf, env: Environment, clock: Clock, own_files: Vec<FileId>) -> Workspace {
        Workspace {
            cwd,
            env,
            clock,
            decoder: Decoder::default(),
            from_github: Rc::default(),
            own_files: RefCell::new(own_files),
            repo: OnceCell::new(),
            config_outside_a_repo: OnceCell::new(),
            ledger: OnceCell::new(),
            exports: ParsedExports::default(),
        }
    }

    /// The same place with nothing remembered, for after another program has run.
    pub fn reopened(&self) -> Workspace {
        let own_files = self.own_files.borrow().clone();
        Workspace {
            decoder: self.decoder.clone(),
            from_github: Rc::clone(&self.from_github),
            ..Workspace::new(self.cwd.clone(), self.env.clone(), self.clock, own_files)
        }
    }

    pub fn repo(&self) -> Result<&Rc<Repo>> {
        let open = || Repo::discover(&self.cwd, &self.decoder, self.clock).map(Rc::new);
        self.repo.get_or_init(open).as_ref().map_err(Error::clone)
    }

    pub fn config(&self) -> &Config {
        match self.repo.get() {
            Some(Ok(repo)) => &repo.config,
            _ => self.config_outside_a_repo.get_or_init(|| Config::read(&self.cwd)),
        }
    }

    /// The ledger as it was when this was first called, with the reviews on GitHub that count.
    pub fn ledger(&self) -> Result<&Ledger> {
        let open = || Ok(Ledger::open(self.repo()?)?.with(&self.from_github.records.borrow()));
        self.ledger.get_or_try_init(open)
    }

    /// What was read with a loss, and the reviews on GitHub that do not count.
    pub fn warnings(&self) -> Vec<String> {
        [self.decoder.warnings(), self.from_github.not_counted.borrow().clone()].concat()
    }

    pub fn folder(&self, root: &Path) -> Files {
        Files::Folder(root.to_owned(), self.decoder.clone())
    }

    /// Reads a file that the user named, and keeps it out of the change.
    pub fn read_input(&self, path: &Path, limit: Limit) -> Result<Vec<u8>> {
        let file = fs_err::File::open(self.cwd.join(path))?;
        self.own_files.borrow_mut().push(FileId::of(&file.metadata()?));
        disk::read_all(file, limit, path.display())
    }

    /// A room has the change and nothing else, so no command has an answer there.
    pub fn refuse_a_room(&self) -> Result<()> {
        let Some(root) = self.repo()?.root() else { return Ok(()) };
        let Some(command) = disk::read(&root.join(ROOM_MARK), limits::FILE)? else { return Ok(()) };
        let argv = shlex::split(&decode::lossy(&command)).into_iter().flatten();
        let outside = Next::new("run this in the repository that the room was made from", argv);
        Err(Error::new("this is a review room: it has no tracker and no ledger").then(outside))
    }
}
