//! Tests that need other programs on `PATH`, or other people's files in `REVIEW_BRIEF_DATA`.
//! `.ci/run` installs the programs, and runs these with `--ignored`.

mod agents;
mod ci;
mod data;
mod peer;
mod programs;
