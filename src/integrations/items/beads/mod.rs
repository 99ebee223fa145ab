//! beads: a tracker whose export is committed beside the code.

mod actor;
mod bead;
mod commits;
mod edits;
mod export;
mod files;
mod follow_ups;
mod locations;
mod missing;
mod tracker;

pub use actor::actor;
pub use bead::Bead;
pub use commits::{in_commit, in_message, names_by_title, unexported_ids};
pub use files::{TrackerAtBase, is_data};
pub use follow_ups::{as_json_lines, as_markdown};
pub use locations::package_of;
pub use missing::may_be_an_id;
pub use tracker::{ParsedExports, Tracker};
