//! One place in which a project keeps a format's files.

use super::format::Format;
use crate::git::{Files, RepoPath};
use crate::support::error::Result;

#[derive(Clone)]
pub struct Home {
    pub format: &'static Format,
    /// The folder that stands for `usual`. Each ends in a slash, or is empty for the root.
    pub real: RepoPath,
    usual: &'static str,
    /// The package whose work is kept here, which may be the root.
    pub package: RepoPath,
}

impl std::ops::Deref for Home {
    type Target = Format;

    fn deref(&self) -> &Format {
        self.format
    }
}

impl Home {
    pub fn new(format: &'static Format, folder: &RepoPath, usual: &'static str) -> Home {
        Home { format, real: folder.join(""), usual, package: RepoPath::default() }
    }

    pub fn is_of(&self, format: &Format) -> bool {
        self.items == format.items
    }

    pub fn may_have(&self, path: &RepoPath) -> bool {
        let Some(rest) = path.bytes().strip_prefix(self.real.bytes()) else { return false };
        let mut roots = self.roots.iter().filter_map(|root| root.strip_prefix(self.usual));
        roots.any(|root| rest.starts_with(root.as_bytes()))
    }

    /// `path` as the format describes it; `None` if it lies outside this home.
    pub fn usual_path(&self, path: &RepoPath) -> Option<RepoPath> {
        let rest = path.bytes().strip_prefix(self.real.bytes())?;
        Some(RepoPath::new([self.usual.as_bytes(), rest].concat()))
    }

    pub fn real_path(&self, usual: &RepoPath) -> Option<RepoPath> {
        let rest = usual.bytes().strip_prefix(self.usual.as_bytes())?;
        Some(RepoPath::new([self.real.bytes(), rest].concat()))
    }

    /// Whether `path` is one of the files that the format describes with `globs`.
    pub fn describes(&self, globs: &[&str], path: &RepoPath) -> bool {
        self.usual_path(path).is_some_and(|usual| usual.matches_any(globs))
    }

    /// The files here that the format describes with `globs`.
    pub fn glob(&self, files: &Files, globs: &[&str]) -> Result<Vec<RepoPath>> {
        let real = escaped(&self.real.lossy());
        let globs = globs.iter().filter_map(|glob| glob.strip_prefix(self.usual));
        files.glob(&globs.map(|rest| format!("{real}{rest}")).collect::<Vec<_>>())
    }
}

/// A glob that matches only `name`.
pub fn escaped(name: &str) -> String {
    ['\\', '*', '?', '[']
        .iter()
        .fold(name.to_owned(), |name, c| name.replace(*c, &format!("\\{c}")))
}
