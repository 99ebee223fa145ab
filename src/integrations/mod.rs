//! Other people's formats and programs, one folder or file for each.
//!
//! A work-item format implements [`ItemSource`] and a review protocol implements [`Protocol`]. Each
//! then needs one line in a list here, and nothing else.

pub mod account_files;
pub mod agent_files;
pub mod agents;
pub mod assignment_file;
pub mod beadloom;
pub mod beads;
mod beo;
mod bmad;
mod djinn;
pub mod forges;
pub mod formats;
pub mod git_hooks;
pub mod item_command;
pub mod item_source;
pub mod junit;
mod markdown_file;
pub mod protocol;
pub mod review_rules;
pub mod sarif;
pub mod scenarios;
mod specseal;
pub mod ssh;

use item_source::ItemSource;
use protocol::ProtocolRef;

/// In the order in which they are asked. Any Markdown file can be an item, so that comes last.
const ITEM_SOURCES: &[&dyn ItemSource] = &[
    &beads::Beads,
    &beo::Tickets,
    &specseal::Folders,
    &bmad::Stories,
    &formats::CLASSIC_BMAD,
    &formats::BACKLOG,
    &formats::OPENSPEC,
    &formats::SPEC_KIT,
    &formats::SPEC_KIT_BUG,
    &formats::KIRO,
    &formats::KIRO_BUGFIX,
    &formats::GSD,
    &markdown_file::MarkdownFiles,
];

/// The first is the default.
pub const PROTOCOLS: &[ProtocolRef] = &[
    ProtocolRef(&djinn::Plain),
    ProtocolRef(&djinn::Djinn),
    ProtocolRef(&bmad::Bmad),
    ProtocolRef(&beo::Beo),
    ProtocolRef(&specseal::SpecSeal),
];
