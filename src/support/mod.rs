//! What any program needs: errors, text, Markdown, YAML, limits, files and processes.

pub mod decode;
pub mod disk;
pub mod error;
pub mod limits;
pub mod lists;
pub mod lookup;
pub mod markdown;
pub mod next;
pub mod process;
#[cfg(test)]
pub mod seeded;
pub mod text;
pub mod toml_file;
pub mod yaml;
