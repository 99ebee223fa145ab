//! The review engine: checks a reply, derives one route and carries findings forward.
//!
//! It does no I/O and names no protocol. A protocol is an implementation of [`Rules`].

mod answers;
pub mod citations;
mod judge;
mod obstacles;
mod rules;
pub use judge::{Judged, Ruling, judge};
pub use rules::{Case, Citing, Objections, Proposed, Refusal, ReviewedTree, Rights, Rules};
