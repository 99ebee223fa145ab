//! Whether a range may land. `docs/gate.md` gives the five rules, and each has a module here:
//!
//! 1. [`passes`]: a pass is taken whole, and once. [`sifting`] holds each to the requirements,
//!    and [`quorum`] says whose passes a file needs.
//! 2. [`findings`]: only a record closes a finding. [`holds`] says what an open one does.
//! 3. [`rights`]: who may close it.
//! 4. [`ties`]: which work a record is about.
//! 5. [`answer`]: one function answers every command and both hooks. [`stale`] and [`awaited`]
//!    word its answer.
//!
//! Nothing here may depend on an object that only one clone has, such as a commit that was amended.
//! What the rules need of such a commit is in its record, as names and hashes.

mod answer;
mod awaited;
pub mod findings;
mod holds;
mod passes;
pub mod quorum;
mod range;
pub mod rights;
mod sifting;
mod stale;
pub mod ties;

use schemars::JsonSchema;
use serde::Serialize;

pub use answer::{Answer, Obstacle, Remedy, judge};
pub use awaited::Awaited;
pub use holds::UNKNOWN_ITEM;
pub use passes::intake;
pub use range::{Range, Read};

use crate::integrations::ssh::Signers;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Rejected,
    Pending,
    Stale,
    Unreviewed,
    Bypassed,
    Exempt,
    Passed,
    Empty,
}

impl State {
    /// Whether a gate lets it through.
    pub fn is_clear(self) -> bool {
        self >= State::Bypassed
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What the project asks of a pass.
pub struct Requirements<'a> {
    /// `None` where the settings do not say; see [`rights::is_independent_enough`].
    pub independent: Option<bool>,
    pub quorums: &'a quorum::Quorums,
    /// `None` if any will do.
    pub protocol: Option<&'static str>,
    /// The commands that have to have passed.
    pub checks: &'a [String],
    pub allows_bypass: bool,
    pub signers: Option<&'a Signers>,
}
