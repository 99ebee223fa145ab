//! The review protocols. Each is a set of rules for the engine, a prompt, and perhaps a writer.

use super::{beo, bmad, djinn, specseal};
use crate::change::Change;
use crate::git::RepoPath;
use crate::model::checks::CheckState;
use crate::model::history::History;
use crate::model::item::Item;
use crate::model::record::Record;
use crate::model::review::Rules;
use crate::model::verdict::Route;
use crate::settings::{Layer, Protocol, Settings};
use crate::support::error::{Next, Result};

pub fn rules<'a>(
    protocol: Protocol,
    item: &'a Item,
    settings: &'a Settings,
) -> Box<dyn Rules + 'a> {
    match protocol {
        Protocol::Plain => {
            Box::new(djinn::Djinn { thresholds: &settings.review, doubts_an_empty_ship: false })
        }
        Protocol::Djinn => {
            Box::new(djinn::Djinn { thresholds: &settings.review, doubts_an_empty_ship: true })
        }
        Protocol::Bmad => Box::new(bmad::Bmad { intent: &item.wording.description }),
        Protocol::Beo => Box::new(beo::Beo { ticket: item.ticket.as_ref() }),
        Protocol::Specseal => Box::new(specseal::SpecSeal),
    }
}

/// The reviewer's instructions, with the form of the reply.
pub fn prompt(protocol: Protocol) -> String {
    let own = match protocol {
        Protocol::Plain => {
            concat!(include_str!("djinn/prompt.md"), "\n", include_str!("djinn/plain.md"))
        }
        Protocol::Djinn => include_str!("djinn/prompt.md"),
        Protocol::Bmad => include_str!("bmad/prompt.md"),
        Protocol::Beo => include_str!("beo/prompt.md"),
        Protocol::Specseal => include_str!("specseal/prompt.md"),
    };
    format!("{}\n{own}", include_str!("prompt.md"))
}

/// The reviewers that `run` starts before the one that decides. The error says why there may be none.
pub fn layers(protocol: Protocol, settings: &Settings) -> Result<Vec<Layer>, &'static str> {
    match protocol {
        Protocol::Djinn if !settings.layers.is_empty() => {
            Err("djinn has one reviewer and no layers; remove [[layer]] from the settings")
        }
        Protocol::Bmad if settings.layers.is_empty() => Ok(bmad::default_layers()),
        _ => Ok(settings.layers.clone()),
    }
}

/// Where the reviewed work is.
pub struct Checkout<'a> {
    pub change: &'a Change,
    pub branch: Option<&'a str>,
}

/// What the protocol does next that we never do ourselves: revert, merge, close.
pub fn steps(protocol: Protocol, route: Route, item: &Item, place: &Checkout) -> Vec<Next> {
    match protocol {
        Protocol::Bmad => bmad::steps(route, item, place),
        Protocol::Beo => beo::steps(route, item, place),
        _ => Vec::new(),
    }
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
}

/// A file, and all that it should hold. The last of a writer's is the protocol's main file.
pub type NewFile = (RepoPath, Vec<u8>);

/// By this comment in a Markdown file, a later run knows that a verdict has been written.
pub fn mark(record: &Record) -> String {
    format!("<!-- git review-brief: {} -->", record.id)
}

pub fn writes_files(protocol: Protocol) -> bool {
    matches!(protocol, Protocol::Bmad | Protocol::Beo | Protocol::Specseal)
}

/// The protocol's own files, brought up to date with the ledger. Nothing is written here.
pub fn files(protocol: Protocol, written: &WriterInput) -> Result<Vec<NewFile>> {
    match protocol {
        Protocol::Bmad => bmad::files(written),
        Protocol::Beo => beo::files(written),
        Protocol::Specseal => specseal::files(written),
        Protocol::Plain | Protocol::Djinn => Ok(Vec::new()),
    }
}

/// The file that the protocol's own tools lock before they write.
pub fn lock_file(protocol: Protocol, item: &Item) -> Option<RepoPath> {
    item.ticket
        .as_ref()
        .filter(|_| protocol == Protocol::Beo)
        .map(|ticket| ticket.folder.join("state.lock"))
}
