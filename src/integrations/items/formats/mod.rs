//! Work items that are Markdown files in the repository: six formats, as data over one reader.
//!
//! `known.rs` describes each format, and nothing else here names one. An item's id is the path of the
//! file that states its work, as it was before any move to an archive.

pub mod archive;
pub mod criteria;
pub mod document;
pub mod format;
pub mod front_matter;
mod headings;
pub mod home;
pub mod homes;
pub mod known;
pub mod layout;
pub mod names;
mod places;
pub mod roles;

pub use homes::Homes;

use crate::model::account::Redaction;
use layout::{Layout, Role};

/// A Markdown file with only its ticks withheld.
pub fn unticked(content: &[u8]) -> Redaction {
    document::redact([&Layout::all(Role::Reviewed)].into_iter(), content)
}
