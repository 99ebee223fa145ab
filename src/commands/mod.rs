//! One file or folder for each command: its arguments, its work and its view.

pub mod audit;
pub mod bypass;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod feedback;
pub mod gate;
pub mod hook;
pub mod init;
pub mod list;
pub mod log;
pub mod publish;
pub mod remark;
pub mod reply;
pub mod report;
pub mod room;
pub mod run;
pub mod show;
pub mod stats;
pub mod status;
pub mod sync;
pub mod verdict;
pub mod verify;
mod views;
pub mod waive;

use crate::git::Config;
use crate::render::{AnyView, NamedSchema, Page, View};
use crate::support::error::{Exit, Result};
use crate::support::limits::Limit;
use crate::support::next::Next;
use crate::workspace::Workspace;

/// A command's arguments. Their doc comments are `--help` and the man page.
pub trait Command {
    /// The JSON that it can print.
    const SCHEMAS: &[NamedSchema] = &[];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output>;
}

/// What a command may ask of the terminal while it runs.
pub trait Console: Sync {
    /// Whether `--json` was given.
    fn wants_json(&self) -> bool;

    /// Whether a person is at standard input.
    fn reads_from_person(&self) -> bool;

    /// Whether a person is at standard output.
    fn writes_to_person(&self) -> bool;

    fn wants_colour(&self, config: &Config) -> bool;

    /// All of standard input, which an error calls `what`.
    fn read_input(&self, limit: Limit, what: &str) -> Result<Vec<u8>>;

    /// A line on standard output that cannot wait until the command is done.
    fn announce(&self, line: &str);

    /// A line about work in progress.
    fn progress(&self, line: &str);

    fn has_status_line(&self) -> bool;

    /// A line that whatever is written next replaces.
    fn status_line(&self, line: &str);
}

/// All that a command has to say when it is done.
pub struct Output {
    pub body: Body,
    pub exit: Exit,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
    pub next: Vec<Next>,
}

pub enum Body {
    /// The outcome of an action, as text or JSON.
    Outcome(Box<dyn AnyView>),
    /// The same for something to read, which is worth a pager.
    Reading(Box<dyn AnyView>),
    /// For another program: exact in a pipe, and escaped in a terminal.
    Data(Vec<u8>),
    /// Our own text, printed as it is.
    Verbatim(Vec<u8>),
    /// What a hook says, on standard error.
    Remarks(Box<dyn Fn(&mut Page)>),
    Nothing,
}

impl Output {
    pub fn new(body: Body) -> Output {
        Output {
            body,
            exit: Exit::Done,
            findings: Vec::new(),
            warnings: Vec::new(),
            next: Vec::new(),
        }
    }

    pub fn outcome(view: impl View + 'static) -> Output {
        Output::new(Body::Outcome(Box::new(view)))
    }

    pub fn reading(view: impl View + 'static) -> Output {
        Output::new(Body::Reading(Box::new(view)))
    }

    pub fn exit(self, exit: Exit) -> Output {
        Output { exit, ..self }
    }

    /// Any finding makes the exit code 1.
    pub fn findings(self, findings: Vec<String>) -> Output {
        Output { exit: Exit::findings_if(!findings.is_empty()), findings, ..self }
    }

    /// Each is given once.
    pub fn warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Output {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        self
    }

    pub fn next(mut self, next: impl IntoIterator<Item = Next>) -> Output {
        self.next.extend(next);
        self
    }
}
