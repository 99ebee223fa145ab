//! A review as a reviewer writes it, and how it is found in what a program prints.

mod anchor;
pub mod codex_review;
mod options;
pub mod printed;
pub mod reply;
mod structured;

pub use anchor::{Anchor, line_hash};
pub use options::{Layer, Sight, Thresholds, Tools};
pub use structured::{Answer, Axis, LineRange, Review, ReviewFinding};
