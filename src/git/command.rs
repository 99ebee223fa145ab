//! Starting git, and waiting for it no longer than it is worth.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crate::support::error::{Error, ErrorKind, Result};
use crate::support::next::Next;
use crate::support::{decode, limits, process, text};

/// A git command that has not started yet.
pub struct Git {
    command: Command,
    name: String,
    input: Option<Vec<u8>>,
    timeout: Duration,
}

/// A git command that runs while we do something else. Dropping it ends it.
pub struct Started {
    child: Child,
    name: String,
    stdout: Option<Receiver<Vec<u8>>>,
    stderr: Receiver<Vec<u8>>,
    timeout: Duration,
    since: Instant,
}

impl Git {
    /// For the user's repository, from the folder in which we were started. The environment stays
    /// as it is, and a hook's `GIT_INDEX_FILE` is relative to that folder.
    pub fn new(cwd: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let mut command = Command::new("git");
        command.current_dir(cwd);
        Git::from(command, args)
    }

    /// For another repository.
    pub fn at(folder: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        Git::from(process::elsewhere("git", folder), args)
    }

    /// For a repository of our own making, which the user's configuration must not shape.
    pub fn isolated(folder: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let mut git = Git::at(folder, args)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("XDG_CONFIG_HOME", "/dev/null");
        git.command.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_DIFF_OPTS");
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ATTR_NOSYSTEM", "1")
    }

    fn from(mut command: Command, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        // We read some of git's messages, and must never take the index lock from the user.
        command.args(args).env("LANGUAGE", "en").env("GIT_OPTIONAL_LOCKS", "0");
        // As gix is told in `Repo::discover`.
        command.env("GIT_NO_REPLACE_OBJECTS", "1");
        let verb = command
            .get_args()
            .map(OsStr::to_string_lossy)
            .find(|arg| !arg.starts_with('-') && !arg.contains('='));
        let name = format!("git {}", verb.unwrap_or_default());
        Git { command, name, input: None, timeout: limits::GIT_ANSWER }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Git {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Git {
        self.input = Some(input.into());
        self
    }

    /// For work that grows with the repository, or waits for a password.
    pub fn patient(mut self) -> Git {
        self.timeout = Duration::MAX;
        self
    }

    /// Reads another command's output.
    pub(super) fn reading(mut self, pipe: ChildStdout) -> Result<Vec<u8>> {
        self.command.stdin(pipe);
        let (mut started, stdout) = self.spawn()?;
        started.stdout = Some(collect(stdout));
        started.finish()
    }

    /// Starts git and hands over its output as it comes.
    pub(super) fn stream(mut self) -> Result<(Started, ChildStdout)> {
        self.command.stdin(if self.input.is_some() { Stdio::piped() } else { Stdio::null() });
        self.spawn()
    }

    fn spawn(mut self) -> Result<(Started, ChildStdout)> {
        let spawned = self.command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|cause| {
            Error::new(format!("cannot start git ({cause}); install it, or put it on PATH"))
        })?;
        if let (Some(mut stdin), Some(input)) = (child.stdin.take(), self.input) {
            // If git stops reading, its exit status says why.
            std::thread::spawn(move || stdin.write_all(&input));
        }
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(Error::new("cannot read from git"));
        };
        let started = Started {
            child,
            name: self.name,
            stdout: None,
            stderr: collect(stderr),
            timeout: self.timeout,
            since: Instant::now(),
        };
        Ok((started, stdout))
    }

    pub fn start(self) -> Result<Started> {
        let (mut started, stdout) = self.stream()?;
        started.stdout = Some(collect(stdout));
        Ok(started)
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.start()?.finish()
    }

    /// The output as text, less its line end.
    pub fn line(self) -> Result<String> {
        Ok(decode::lossy(&self.run()?).trim_end_matches('\n').to_owned())
    }

    /// The same for a question to which git answers "there is none" with exit code 1.
    pub fn answer(self) -> Result<Option<String>> {
        match self.line() {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            line => line.map(Some),
        }
    }
}

fn collect(mut pipe: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if pipe.read_to_end(&mut bytes).is_ok() {
            let _ = sender.send(bytes);
        }
    });
    receiver
}

impl Started {
    /// The output, or git's own complaint.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let left = self.timeout.saturating_sub(self.since.elapsed());
        let stdout = self.stdout.take().map(|stdout| stdout.recv_timeout(left)).transpose();
        let Ok(stdout) = stdout else {
            return Err(Error::new(format!(
                "{} gave no answer in {} s",
                self.name,
                self.timeout.as_secs()
            )));
        };
        let status = self.child.wait()?;
        if status.success() {
            return Ok(stdout.unwrap_or_default());
        }
        let stderr =
            decode::lossy(&self.stderr.recv_timeout(Duration::from_secs(1)).unwrap_or_default());
        Err(classify(&self.name, status.code(), &stderr))
    }
}

/// What git says when somebody else has moved or locked a ref first.
const LOST_RACE: [&str; 7] = [
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "unable to update local ref",
    "incorrect old value",
    "reference already exists",
];

/// git's complaint as an error of the right kind. This is the only code that reads git's messages.
fn classify(name: &str, exit_code: Option<i32>, stderr: &str) -> Error {
    let said: Vec<&str> = stderr.lines().filter(|line| !line.starts_with("hint:")).collect();
    let said = text::one_line(&said.join(" "));
    if let Some((_, folder)) = said.split_once("--add safe.directory ") {
        let trust =
            Next::new("if you trust it", ["git", "config", "--global", "--add", "safe.directory"]);
        let message = "git does not open this repository: it belongs to another user";
        return Error::of_kind(ErrorKind::Untrusted, message)
            .then(trust.with(shlex::split(folder).into_iter().flatten()));
    }
    let kind = if LOST_RACE.iter().any(|words| said.contains(words)) {
        ErrorKind::LostRace
    } else if exit_code == Some(1) && said.is_empty() {
        ErrorKind::NotFound
    } else {
        ErrorKind::Other
    };
    Error::of_kind(kind, format!("{name} failed: {said}"))
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
