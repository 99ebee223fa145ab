//! The uncommitted work that is part of a subject's change.

use crate::change::{Change, UncommittedWork, Unwanted};
use crate::git::{RepoPath, StatusScan};
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use crate::workspace::selection::Selection;

/// Nothing, unless `scan` is given and the range ends at the working tree.
pub fn read_work(
    workspace: &Workspace,
    project: &Project,
    selection: &Selection,
    scan: Option<StatusScan>,
) -> Result<UncommittedWork> {
    let trees = &project.trees;
    let (Some(repo), Some(scan), true) =
        (&trees.repo, scan, trees.with_uncommitted && trees.range.is_ok())
    else {
        return Ok(UncommittedWork::default());
    };
    let is_on_disk = |path: &RepoPath| {
        repo.root().is_some_and(|root| root.join(path.on_disk()).symlink_metadata().is_ok())
    };
    let meant = |typed: &String| {
        project.paths_for(workspace, typed.as_bytes()).into_iter().find(is_on_disk)
    };
    let paths = selection.exclude.iter().filter_map(meant).collect();
    UncommittedWork::read(repo, scan, &Unwanted { paths, own_files: &workspace.own_files.borrow() })
}

/// A warning for each `--exclude` that left nothing out.
pub fn unused_excludes(
    workspace: &Workspace,
    project: &Project,
    selection: &Selection,
    change: &Result<Change>,
) -> Vec<String> {
    let is_used = |typed: &&String| {
        let paths = project.paths_for(workspace, typed.as_bytes());
        let mut left_out = change.iter().flat_map(|change| &change.left_out);
        left_out.any(|file| paths.iter().any(|path| file.path.is_within(path)))
    };
    let unused = selection.exclude.iter().filter(|typed| !is_used(typed));
    unused
        .map(|path| format!("--exclude {path} names no untracked file, so it does nothing"))
        .collect()
}
