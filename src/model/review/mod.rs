//! The review engine: reads a reply, checks it, derives one route and carries findings forward.
//!
//! It does no I/O and names no protocol. A protocol is an implementation of [`Rules`].

mod anchor;
mod answers;
pub mod citations;
mod judge;
mod obstacles;
mod options;
pub mod printed;
pub mod reply;
mod rules;
mod structured;

pub use anchor::{Anchor, line_hash};
pub use judge::{Judged, Ruling, judge};
pub use options::{Layer, Sight, Thresholds, Tools};
pub use rules::{Case, Citing, Objections, Proposed, Refusal, ReviewedTree, Rights, Rules};
pub use structured::{Answer, Axis, LineRange, Review, ReviewFinding};
