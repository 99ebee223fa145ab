//! The one error type, the exit codes, and the next step that goes with either.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Findings = 1,
    Failed = 2,
    Refused = 3,
}

impl Exit {
    pub fn code(self) -> u8 {
        self as u8
    }

    pub fn findings_if(any: bool) -> Exit {
        if any { Exit::Findings } else { Exit::Done }
    }
}

/// A command worth running next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Next {
    pub why: String,
    pub argv: Vec<String>,
}

impl Next {
    pub fn new(why: impl Into<String>, argv: impl IntoIterator<Item = impl Into<String>>) -> Next {
        Next { why: why.into(), argv: argv.into_iter().map(Into::into).collect() }
    }

    /// A `git review-brief` command.
    pub fn ours(why: impl Into<String>, args: impl IntoIterator<Item = impl Into<String>>) -> Next {
        Next::new(why, ["git", "review-brief"]).with(args)
    }

    pub fn with(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Next {
        self.argv.extend(args.into_iter().map(Into::into));
        self
    }

    /// The command as a POSIX shell reads it.
    pub fn command_line(&self) -> String {
        let plain = |c: char| c.is_ascii_alphanumeric() || "@%_+=:,./-".contains(c);
        let quoted = |word: &String| match !word.is_empty() && word.chars().all(plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.argv.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

/// Why a command stopped short. The message never quotes an author's account.
#[derive(Clone, Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub next: Vec<Next>,
}

impl Error {
    /// Something could not be done.
    pub fn new(message: impl Into<String>) -> Error {
        Error { exit: Exit::Failed, message: message.into(), next: Vec::new() }
    }

    /// Nothing failed, but a rule says no.
    pub fn refused(message: impl Into<String>) -> Error {
        Error { exit: Exit::Refused, ..Error::new(message) }
    }

    pub fn then(mut self, next: Next) -> Error {
        self.next.push(next);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// `fs_err` has already put the operation and the path in the message.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::new(error.to_string())
    }
}

/// Says what was being attempted when a library call failed.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{attempt}: {cause:#}")))
    }
}
