//! How much of a file is account.

use crate::git::RepoPath;

/// What is cut from one version of a file before a reviewer sees it.
#[derive(Clone)]
pub enum Redaction {
    Nothing,
    /// All of it. It is the tracker's own data, which holds other items' accounts too.
    Tracker,
    Everything,
    /// Some of its lines.
    Sections {
        /// The file with those lines emptied, so that line numbers hold. A patch shows this.
        blanked: String,
        /// The lines that are left, in a form that no edit to the account alters. A verdict is
        /// about this.
        essence: String,
    },
}

/// Knows which files hold the account. That depends on a file's path and content, never on the item.
pub trait Redactor {
    /// `None` where only the content can tell.
    fn by_path(&self, path: &RepoPath) -> Option<Redaction>;

    /// For a path that [`Redactor::by_path`] leaves open.
    fn by_content(&self, path: &RepoPath, content: &[u8]) -> Redaction;
}
