//! What a review protocol has to tell us.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::change::Change;
use crate::git::RepoPath;
use crate::integrations::PROTOCOLS;
use crate::integrations::items::account_files::AccountFiles;
use crate::integrations::items::beads::Tracker;
use crate::model::brief::Brief;
use crate::model::check_results::CheckState;
use crate::model::history::History;
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::record::Record;
use crate::model::review::{Layer, ReviewFinding, Thresholds};
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;

pub trait Protocol: Sync {
    /// Its name in settings, flags and records.
    fn name(&self) -> &'static str;

    /// The rules that a review of these items is checked by.
    fn rules<'a>(&self, items: &'a [Item], thresholds: &'a Thresholds) -> Box<dyn Rules + 'a>;

    /// The reviewer's instructions, with the form of the reply.
    fn instructions(&self, topics: Topics) -> String;

    /// The reviewers that `run` starts before the one that decides, given those in the settings.
    fn layers(&self, configured: &[Layer]) -> Result<Vec<Layer>> {
        Ok(configured.to_vec())
    }

    /// What the user has to do after a route, before `report --write` can record it.
    fn steps_before_writing(&self, _route: Route, _item: &Item) -> Vec<Next> {
        Vec::new()
    }

    /// What it does after a route that we never do ourselves: revert, merge, clean up.
    fn next_steps(&self, _route: Route, _item: &Item, _checkout: &Checkout) -> Vec<Next> {
        Vec::new()
    }

    /// Whether a review lists this finding only to close it.
    fn dismisses(&self, _finding: &ReviewFinding) -> bool {
        false
    }

    /// What `report --format NAME` gives for it.
    fn report(&self) -> Option<ProtocolReport> {
        None
    }

    /// Where the item's files are, if that is not the working tree.
    fn files_root(&self, _item: &Item) -> Option<PathBuf> {
        None
    }

    /// The files under `root` that its own tools lock before they write what this route changes.
    fn lock_files(&self, _item: &Item, _route: Route, _root: &Path) -> Vec<RepoPath> {
        Vec::new()
    }
}

/// How the instructions of every protocol but the default one open.
pub const OPENING: &str = include_str!("prompt.md");

/// What a brief has that a reply must answer.
#[derive(Clone, Copy)]
pub struct Topics {
    pub criteria: bool,
    pub open_findings: bool,
    pub survivors: bool,
}

impl Topics {
    /// For instructions that go with any brief.
    pub const ALL: Topics = Topics { criteria: true, open_findings: true, survivors: true };

    pub fn of(brief: &Brief) -> Topics {
        Topics {
            criteria: !brief.criteria.is_empty(),
            open_findings: !brief.details.open_findings.is_empty(),
            survivors: brief.details.mutation.as_ref().is_some_and(|run| !run.survivors.is_empty()),
        }
    }
}

#[derive(Clone, Copy)]
pub enum ProtocolReport {
    /// A text to print.
    Printed(fn(&Record) -> String),
    /// Its own files, brought up to date with the ledger. The function writes nothing.
    Files(fn(&WriterInput) -> Result<Vec<NewFile>>),
}

/// One of [`PROTOCOLS`], as a flag or a setting names it.
#[derive(Clone, Copy)]
pub struct ProtocolRef(pub &'static dyn Protocol);

impl ProtocolRef {
    pub fn named(name: &str) -> Option<ProtocolRef> {
        PROTOCOLS.iter().copied().find(|protocol| protocol.name() == name)
    }
}

impl Default for ProtocolRef {
    fn default() -> ProtocolRef {
        PROTOCOLS[0]
    }
}

impl PartialEq for ProtocolRef {
    fn eq(&self, other: &ProtocolRef) -> bool {
        self.name() == other.name()
    }
}

impl std::ops::Deref for ProtocolRef {
    type Target = dyn Protocol;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl clap::ValueEnum for ProtocolRef {
    fn value_variants<'a>() -> &'a [ProtocolRef] {
        PROTOCOLS
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}

impl<'de> Deserialize<'de> for ProtocolRef {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<ProtocolRef, D::Error> {
        let name = String::deserialize(input)?;
        let known = PROTOCOLS.iter().map(|protocol| protocol.name());
        ProtocolRef::named(&name)
            .ok_or_else(|| serde::de::Error::custom(text::unknown("value", &name, known)))
    }
}

/// Where the reviewed work is.
pub struct Checkout<'a> {
    pub change: &'a Change,
    pub branch: Option<&'a str>,
}

/// What a writer works from.
pub struct WriterInput<'a> {
    pub item: &'a Item,
    pub history: &'a History,
    pub latest: &'a Record,
    /// The checks, as they stand on the present change.
    pub checks: &'a [CheckState],
    /// Whether any reviewed file is not committed.
    pub has_uncommitted: bool,
    /// A file's exact text.
    pub read: &'a dyn Fn(&RepoPath) -> Result<Option<String>>,
    /// The patch that the latest verdict was about.
    pub patch: &'a dyn Fn() -> Result<Vec<u8>>,
    pub tracker: &'a Tracker,
    pub account: &'a AccountFiles,
    /// Whether the files will be written, and not only printed.
    pub to_write: bool,
    pub warnings: &'a RefCell<Vec<String>>,
}

impl WriterInput<'_> {
    pub fn route(&self) -> Route {
        self.latest.route.unwrap_or(Route::Undecided)
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Stops a write. The files can still be printed, with the reason as a warning.
    pub fn forbid(&self, reason: Error) -> Result<()> {
        if self.to_write {
            return Err(reason.prefixed("nothing was written"));
        }
        self.warn(format!("--write would refuse: {reason}"));
        Ok(())
    }
}

/// A file, and all that it should hold. The last of a writer's is the protocol's main file.
pub type NewFile = (RepoPath, Vec<u8>);

const MARK_OPENS: &str = "<!-- git review-brief:";

/// By this comment in a Markdown file, a later run knows that a verdict has been written.
pub fn mark(record: &Record) -> String {
    format!("{MARK_OPENS} {} -->", record.id)
}

/// Whether we wrote this file.
pub fn has_mark(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(MARK_OPENS))
}
