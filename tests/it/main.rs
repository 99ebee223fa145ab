//! Every test drives the real binary on real repositories with real git.
//!
//! Those in `outside` need other programs or other people's files, and run only when asked for.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stderr)]

mod agents;
mod bad_input;
mod beo;
mod bmad;
mod brief;
mod change;
mod ci;
mod ci_files;
mod concurrent;
mod djinn;
mod editor;
mod export;
mod first_brief;
mod forms;
mod gate;
mod github;
mod harness;
mod hooks;
mod items;
mod leaks;
mod ledger;
mod manual;
mod mutation;
mod no_block;
mod outside;
mod oversight;
mod push;
mod reading;
mod related;
mod released;
mod remarks;
mod reports;
mod reviews;
mod room;
mod rounds;
mod run;
mod settings;
mod setup;
mod specification;
mod specseal;
mod stats;
mod status;
mod verdict;
mod verify;
mod web;
mod week;
