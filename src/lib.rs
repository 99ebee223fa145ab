//! Hands a reviewer the assignment, the specification and the change, and withholds the author's
//! account until a verdict is on record.
//!
//! [`run`] is the whole program. The five other functions are its decisions, and need no repository:
//!
//! ```
//! use git_review_brief::{Comment, ReleaseInput, release_notes};
//!
//! let mut input = ReleaseInput::default();
//! input.comments.push(Comment::new("author", "", "Done; one cosmetic leftover."));
//! assert!(release_notes(&input).released.is_empty());
//!
//! input.comments.push(Comment::new("reviewer", "", "REVIEW ISSUES: refunds are a cent off"));
//! assert_eq!(release_notes(&input).released.len(), 2);
//! ```

#![warn(missing_docs)]

mod change;
mod cli;
mod commands;
mod gate;
mod git;
mod integrations;
mod ledger;
mod model;
mod render;
mod support;
mod web;
mod workspace;

pub use crate::cli::run;
pub use crate::integrations::items::beadloom::prompts_naming_documents;
pub use crate::model::account::{
    Comment, Release, ReleaseInput, ReleasedComment, release_notes, verdict_recorded,
};
pub use crate::model::brief::{
    Brief, BriefInput, Channel, ReachabilityInput, Scenario, assemble_brief, reachability_of,
};
pub use crate::model::changed_file::ChangedFile;
pub use crate::model::scope::Node;
