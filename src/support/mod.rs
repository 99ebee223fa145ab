//! What any program needs: errors, text, Markdown, YAML, limits, files and processes.

pub mod disk;
pub mod error;
pub mod limits;
pub mod markdown;
pub mod process;
pub mod text;
pub mod yaml;

pub mod lists;
