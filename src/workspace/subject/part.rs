//! Narrowing a review to the files that `-- PATH…` names.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::change::Change;
use crate::git::RepoPath;
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::project::Project;

/// Sets the change's part, and returns a warning for each of `paths` that names none of its files. A
/// moved file is in the part under both its names, or under neither.
pub fn narrow(
    workspace: &Workspace,
    project: &Project,
    change: &mut Change,
    paths: &[OsString],
) -> Result<Vec<String>> {
    let (mut part, mut warnings) = (BTreeSet::new(), Vec::new());
    if paths.is_empty() {
        return Ok(warnings);
    }
    for argument in paths {
        let named_by = |pathspec: &RepoPath| -> Vec<RepoPath> {
            let all = change.files.iter().map(|file| file.path());
            all.filter(|path| path.is_named_by(pathspec)).cloned().collect()
        };
        let meanings = pathspecs(workspace, project, argument)?;
        match meanings.iter().map(named_by).find(|files| !files.is_empty()) {
            Some(files) => part.extend(files),
            None => warnings.push(format!("no changed file matches {}", meanings[0])),
        }
    }
    for (new, old) in change.renames()? {
        if part.contains(&new) || part.contains(&old) {
            part.extend([new, old]);
        }
    }
    change.part = Some(part);
    Ok(warnings)
}

/// A path or a pattern from the current directory, or else from the root; never none. After `:/` it
/// is from the root alone.
fn pathspecs(
    workspace: &Workspace,
    project: &Project,
    argument: &OsString,
) -> Result<Vec<RepoPath>> {
    let meanings = match argument.as_encoded_bytes() {
        [b':', b'/', from_root @ ..] => Vec::from_iter(RepoPath::normalized(from_root)),
        [b':', ..] => Vec::new(),
        path => project.paths_for(workspace, path),
    };
    if meanings.is_empty() {
        let argument = argument.display();
        return Err(Error::new(format!(
            "{argument} is not a path or a pattern inside the repository"
        )));
    }
    Ok(meanings)
}
