//! Work items: where each kind is found, what is handed over, and what is account.
//!
//! `beads/` and `formats/` know a tool's files. `bead_items/` and `file_items/` make items of them.

pub mod account_files;
pub mod assignment_file;
pub mod bead_items;
pub mod beadloom;
pub mod beads;
pub mod file_items;
pub mod formats;
pub mod item_command;
pub mod item_source;
pub mod markdown_file;
pub mod packages;
