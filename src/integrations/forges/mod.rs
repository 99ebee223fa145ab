//! What a forge tells a CI job, and what the job can tell the forge.

pub mod github;
mod gitlab;

use std::fmt::{self, Display};

use crate::git::{self, Oid};
use crate::support::error::{Error, Result};
use crate::support::text;

/// Looks up one of the job's environment variables. An empty one is unset.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Gives `None` in a job that is not its forge's.
type EventReader = fn(Variables) -> Result<Option<Event>>;

const FORGES: [EventReader; 2] = [github::event, gitlab::event];

/// Why the job runs.
#[derive(Debug, PartialEq)]
pub enum Event {
    /// A pull request or a merge request. `head` is the author's commit, not the forge's merge.
    Request {
        head: Oid,
        source: String,
        target: String,
        is_from_fork: bool,
        /// Its number, on GitHub.
        pull_request: Option<u32>,
    },
    /// A merge queue or a merge train. `head` is what the target will become.
    Queue {
        head: Oid,
        source: QueuedSource,
        target: String,
    },
    /// `before` is `None` for a new branch.
    Push {
        head: Oid,
        branch: String,
        before: Option<Oid>,
    },
    Tag {
        head: Oid,
        name: String,
    },
    Deletion {
        name: String,
    },
    /// One that names no change, such as a schedule.
    Other {
        name: String,
    },
}

/// What a queue says of the request that it is about to merge.
#[derive(Debug, PartialEq)]
pub enum QueuedSource {
    Branch(String),
    /// The forge's own ref for the request's commit, such as `refs/pull/7/head`.
    Ref(String),
    Unknown,
}

impl Event {
    /// `None` outside the forges that we know.
    pub fn of_job(variables: Variables) -> Result<Option<Event>> {
        FORGES.iter().find_map(|read| read(variables).transpose()).transpose()
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Request { source, target, is_from_fork, .. } => {
                let whose = if *is_from_fork { "a fork's " } else { "" };
                write!(f, "a request to merge {whose}{source} into {target}")
            }
            Event::Queue { head, target, .. } => {
                write!(f, "{}, queued for {target}", git::short(head))
            }
            Event::Push { branch, .. } => write!(f, "a push to {branch}"),
            Event::Tag { name, .. } => write!(f, "the tag {name}"),
            Event::Deletion { name } => write!(f, "the deletion of {name}"),
            Event::Other { name } => write!(f, "the event `{name}`"),
        }
    }
}

/// One value that a forge may have given, under the name that an error calls it by.
struct Field {
    name: String,
    value: Option<String>,
}

impl Field {
    fn variable(variables: Variables, name: &str) -> Field {
        Field { name: name.to_owned(), value: variables(name) }
    }

    fn text(&self) -> Result<String> {
        self.value.clone().ok_or_else(|| Error::new(format!("{} is missing", self.name)))
    }

    fn is_not(&self, what: &str) -> Error {
        let value = text::clipped(self.value.as_deref().unwrap_or_default(), 80);
        Error::new(format!("{} is `{value}`, which is not {what}", self.name))
    }

    /// `None` for the id of zeros, by which a forge says that there is no such commit.
    fn commit_or_none(&self) -> Result<Option<Oid>> {
        let id = Oid::from_hex(self.text()?.as_bytes()).map_err(|_| self.is_not("a commit id"))?;
        Ok((!id.is_null()).then_some(id))
    }

    fn commit(&self) -> Result<Oid> {
        self.commit_or_none()?.ok_or_else(|| self.is_not("a commit id"))
    }

    /// A name that git cannot take for a revision, as it would take `main~3`.
    fn ref_name(&self) -> Result<String> {
        let name = self.text()?;
        let is_revision = name.contains(['~', '^', ':', '*']) || name.contains("@{");
        if is_revision || name.contains("..") || name.contains(|c: char| c.is_ascii_control()) {
            return Err(self.is_not("a ref's name"));
        }
        Ok(name)
    }
}
