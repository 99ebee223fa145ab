//! beads: a tracker whose export is committed beside the code.

mod bead;
mod commits;
mod export;
mod items;
mod tracker;

pub use commits::{in_commit, in_message};
pub use export::Export;
pub use tracker::Tracker;
