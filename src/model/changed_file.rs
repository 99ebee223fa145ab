//! One line of the change list, and the files that a change or a patch leaves out.

use schemars::JsonSchema;
use serde::Serialize;

use super::role::Role;
use crate::git::{RepoPath, Stage};
use crate::support::next::Next;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileStatus {
    Added,
    #[default]
    Modified,
    Deleted,
    Renamed,
    TypeChanged,
}

/// Why a file is named and not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Omitted {
    Binary,
    Generated,
    VeryLarge,
}

/// One line of the change list.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedFile {
    pub(crate) path: RepoPath,
    /// The node that owns it.
    pub owner: Option<String>,
    /// Whether it lies in the declared scope.
    pub in_scope: bool,
    pub(crate) status: FileStatus,
    pub(crate) stage: Stage,
    pub(crate) role: Role,
    pub(crate) old_path: Option<RepoPath>,
    pub(crate) old_owner: Option<String>,
    pub(crate) old_mode: Option<&'static str>,
    pub(crate) new_mode: Option<&'static str>,
    /// Null where the file is withheld, or is not text.
    pub(crate) added: Option<usize>,
    pub(crate) removed: Option<usize>,
    /// Whether it holds account, which no patch shows.
    pub withheld: bool,
    /// Whether that is nothing but the ticks in its boxes.
    #[serde(skip)]
    pub(crate) only_ticks: bool,
    pub(crate) omitted: Option<Omitted>,
    /// For a Git LFS pointer, the size in bytes of the file that it stands for.
    pub(crate) lfs_size: Option<u64>,
    /// The beads whose commits touched it.
    pub(crate) beads: Vec<String>,
    /// Whether a verdict is about it.
    #[serde(skip)]
    pub(crate) judged: bool,
}

impl ChangedFile {
    /// A modified file. [`assemble_brief`](crate::assemble_brief) finds its owner.
    pub fn new(path: impl AsRef<[u8]>) -> ChangedFile {
        ChangedFile { path: RepoPath::new(path), judged: true, ..ChangedFile::default() }
    }

    /// The path from the repository's root.
    pub fn path(&self) -> &[u8] {
        self.path.bytes()
    }

    /// Both ends of a rename.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.old_path.iter().chain([&self.path])
    }

    pub(crate) fn letter(&self) -> char {
        ['A', 'M', 'D', 'R', 'T'][self.status as usize]
    }

    pub(crate) fn is_new(&self) -> bool {
        matches!(self.status, FileStatus::Added | FileStatus::Renamed)
    }
}

impl std::fmt::Display for Omitted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["binary", "generated", "very large"][*self as usize])
    }
}

/// A file that the patch leaves out, wholly or in part.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NotShown {
    pub path: RepoPath,
    pub reason: String,
    /// The command that shows it; none for account.
    pub show: Option<Next>,
}

impl std::fmt::Display for NotShown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "not in the patch: {} ({})", self.path, self.reason)?;
        self.show.iter().try_for_each(|next| write!(f, ": {}", next.command_line()))
    }
}

/// A patch for reading, which need not apply.
#[derive(Clone, Debug, Default)]
pub struct ReadablePatch {
    pub text: String,
    pub summaries: Vec<Summary>,
}

/// What stands for lines that a readable patch leaves out: a lock file's packages, or an edit's places.
#[derive(Clone, Debug)]
pub struct Summary {
    pub title: String,
    pub lines: Vec<String>,
}

/// The note on a file whose lines in a patch are not UTF-8.
pub fn not_utf8(path: &RepoPath) -> String {
    format!("not UTF-8: {path}; some of its characters may read as �")
}

/// Uncommitted work that is not part of the change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub path: RepoPath,
    pub reason: &'static str,
}
