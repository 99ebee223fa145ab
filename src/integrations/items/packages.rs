//! The folders of a repository that may have work items of their own.

use crate::git::{Files, RepoPath};
use crate::support::error::Result;

/// An item is looked for by its name in packages down to this depth, as in `apps/till/`. One that is
/// deeper is found by its path, or by work on its files.
const PACKAGE_DEPTH: usize = 2;

/// What lies in these is the product's data or somebody else's, whatever it looks like.
const NO_PACKAGES: [&str; 16] = [
    "test",
    "tests",
    "__tests__",
    "e2e",
    "testdata",
    "fixtures",
    "__fixtures__",
    "example",
    "examples",
    "samples",
    "template",
    "templates",
    "node_modules",
    "vendor",
    "third_party",
    "skills",
];

pub fn may_be_a_package(folder: &RepoPath) -> bool {
    let mut names = folder.parts();
    names.all(|name| !name.starts_with(b".") && NO_PACKAGES.iter().all(|it| it.as_bytes() != name))
}

/// The root and the packages near it, outermost first.
pub fn nearby(files: &Files) -> Result<Vec<RepoPath>> {
    let (mut all, mut level) = (vec![RepoPath::default()], 0..1);
    for _ in 0..PACKAGE_DEPTH {
        for parent in level.clone() {
            let children = files.children(&all[parent])?.into_iter();
            let folders = children.filter_map(|(path, is_folder)| is_folder.then_some(path));
            all.extend(folders.filter(may_be_a_package));
        }
        level = level.end..all.len();
    }
    Ok(all)
}
