//! Review protocols: the rules that a structured review is checked by, and each one's own files.

pub mod beo;
pub mod bmad;
pub mod djinn;
pub mod plain;
pub mod protocol;
pub mod specseal;
