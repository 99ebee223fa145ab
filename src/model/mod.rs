//! The product's own words and decisions. Nothing here reads a file or starts a program.

pub mod account;
pub mod brief;
pub mod changed_file;
pub mod check_results;
pub mod criteria;
pub mod finding;
pub mod history;
pub mod item;
pub mod judging;
pub mod mentions;
pub mod outside_rounds;
pub mod people;
pub mod raised;
pub mod record;
pub mod related;
pub mod review;
pub mod role;
pub mod rounds;
pub mod scope;
pub mod step;
pub mod usage;
pub mod verdict;

/// The team's settings, at the repository's root.
pub const SETTINGS_FILE: &str = ".review-brief.toml";
