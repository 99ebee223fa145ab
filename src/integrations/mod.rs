//! Other people's formats and programs, one folder or file for each.

pub mod account_files;
pub mod assignment_file;
pub mod beadloom;
pub mod beads;
pub mod beo;
pub mod bmad;
pub mod djinn;
pub mod hook_managers;
pub mod infer;
pub mod item_source;
pub mod junit;
pub mod markdown_file;
pub mod protocol;
pub mod scenarios;
pub mod specseal;
