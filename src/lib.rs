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

mod account;
mod brief;
mod change;
mod cli;
mod demo;
mod disk;
mod error;
mod finding;
mod git;
mod hooks;
mod item;
mod ledger;
mod limits;
mod markdown;
mod process;
mod protocol;
mod render;
mod review;
mod room;
mod session;
mod settings;
mod spec;
mod status;
mod text;
mod verdict;
mod verify;
mod yaml;

pub use account::{
    Comment, Release, ReleaseInput, ReleasedComment, release_notes, verdict_recorded,
};
pub use brief::{Brief, BriefInput, Channel, ReachabilityInput, assemble_brief, reachability_of};
pub use change::ChangedFile;
pub use cli::run;
pub use settings::Node;
pub use spec::{Scenario, prompts_naming_documents};
