//! The one error type, and the exit codes.

use std::fmt::Display;
use std::sync::Arc;

use super::next::Next;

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

/// What went wrong, as far as a caller may act on it. No caller searches the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Nothing failed, but a rule says no.
    Refused,
    /// What was asked for does not exist.
    NotFound,
    /// git does not open the repository, because it belongs to another user.
    Untrusted,
    /// Somebody else moved or locked a ref first, so another try may succeed.
    LostRace,
    Other,
}

/// Why a command stopped short. It never quotes an author's account.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    pub next: Vec<Next>,
}

impl Error {
    pub fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), source: None, next: Vec::new() }
    }

    pub fn new(message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Other, message)
    }

    pub fn refused(message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Refused, message)
    }

    pub fn not_found(message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::NotFound, message)
    }

    pub fn then(mut self, next: Next) -> Error {
        self.next.push(next);
        self
    }

    /// The same error, with `words` before its message.
    pub fn prefixed(self, words: impl Display) -> Error {
        Error { message: format!("{words}: {}", self.message), ..self }
    }

    /// The same error, with a remark after all that it says.
    pub fn noting(self, remark: impl Display) -> Error {
        Error { message: format!("{self}; {remark}"), source: None, ..self }
    }

    pub fn exit(&self) -> Exit {
        if self.kind == ErrorKind::Refused { Exit::Refused } else { Exit::Failed }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.source {
            Some(source) => write!(f, "{}: {source:#}", self.message),
            None => f.write_str(&self.message),
        }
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

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| Error {
            source: Some(Arc::new(cause)),
            ..Error::new(attempt.to_string())
        })
    }
}
