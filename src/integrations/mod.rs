//! Other people's formats and programs, one folder or file for each.
//!
//! A work-item format implements [`ItemSource`] and a review protocol implements [`Protocol`]. Each
//! then needs one line in a list here, and nothing else.

pub mod agent_files;
pub mod agents;
pub mod forges;
pub mod git_hooks;
pub mod items;
pub mod junit;
pub mod protocols;
pub mod review_rules;
pub mod sarif;
pub mod scenarios;
pub mod ssh;

use items::formats::known;
use items::item_source::ItemSource;
use items::{bead_items, markdown_file};
use protocols::protocol::ProtocolRef;
use protocols::{beo, bmad, djinn, plain, specseal};

/// In the order in which they are asked. Any Markdown file can be an item, so that comes last.
const ITEM_SOURCES: &[&dyn ItemSource] = &[
    &bead_items::Beads,
    &beo::Tickets,
    &specseal::Folders,
    &bmad::Stories,
    &known::CLASSIC_BMAD,
    &known::BACKLOG,
    &known::OPENSPEC,
    &known::SPEC_KIT,
    &known::SPEC_KIT_BUG,
    &known::KIRO,
    &known::KIRO_BUGFIX,
    &known::GSD,
    &markdown_file::MarkdownFiles,
];

/// The first is the default.
pub const PROTOCOLS: &[ProtocolRef] = &[
    ProtocolRef(&plain::Plain),
    ProtocolRef(&djinn::Djinn),
    ProtocolRef(&bmad::Bmad),
    ProtocolRef(&beo::Beo),
    ProtocolRef(&specseal::SpecSeal),
];
