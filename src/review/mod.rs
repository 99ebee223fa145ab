//! The review engine: reads a reply, checks it, derives one route and carries findings forward.
//!
//! It does no I/O and names no protocol. A protocol is an implementation of [`Rules`].

mod anchor;
pub mod citations;
mod evidence;
mod history;
mod judge;
mod model;
mod record;
pub mod reply;
mod rounds;
mod rules;

pub use anchor::Anchor;
pub use evidence::{CheckResult, CheckState, Mutation, Outcome, Survivor, Unchecked};
pub use history::{Damaged, History};
pub use judge::{Ruling, judge};
pub use model::{Answer, Axis, Lines, Review, ReviewFinding};
pub use record::{Assignment, Judgement, Kind, Record, Via};
pub use rounds::{Duty, Level, OpenFinding, Raised, Tracked};
pub use rules::{Case, Citing, Objections, Refusal, Reviewed, Rules};
