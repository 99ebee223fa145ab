//! The file-based work-item formats, criteria, and the item command.

mod command;
mod formats;
mod homes;
mod inference;
mod samples;
mod sections;
