//! The name that `bd` gives its user: a variable, or else `actor` in one of its settings files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::locations::tracker_folders;
use crate::change::Trees;
use crate::git::{Files, RepoPath};
use crate::integrations::forges::Variables;
use crate::support::error::Result;
use crate::support::{decode, disk, limits, yaml};

/// In one tracker's folder; the first that has the key counts.
const FILES: [&str; 2] = ["config.local.yaml", "config.yaml"];

/// `here` is the folder in which the user stands, from the root. A project with no tracker has only
/// the variables.
pub fn actor(trees: &Trees, here: &RepoPath, variables: Variables) -> Result<Option<String>> {
    if let Some(name) = variables("BEADS_ACTOR").or_else(|| variables("BD_ACTOR")) {
        return Ok(Some(name));
    }
    let mut paths: Vec<PathBuf> = Vec::new();
    if let Some(folder) = variables("BEADS_DIR") {
        paths.extend(FILES.map(|name| PathBuf::from(&folder).join(name)));
    } else {
        let working = trees.working.as_ref().unwrap_or(&trees.head);
        let folder = &tracker_folders(working, here)[0];
        if let Some(root) = linked_tracker(trees, folder) {
            paths.extend(FILES.map(|name| root.join(name)));
        } else if working.children(folder)?.is_empty() {
            return Ok(None);
        } else if let Some(name) = in_project(trees, working, folder)? {
            return Ok(Some(name));
        }
    }
    let home = variables("HOME").map(PathBuf::from);
    paths.extend(
        variables("XDG_CONFIG_HOME").map(|base| PathBuf::from(base).join("bd/config.yaml")),
    );
    for name in [".config/bd/config.yaml", ".beads/config.yaml"] {
        paths.extend(home.iter().map(|home| home.join(name)));
    }
    for path in paths {
        if let Some(name) = actor_in(on_disk(&path)?, path.display())? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The main checkout's tracker, for a linked worktree that has a link to it, or none of its own.
fn linked_tracker(trees: &Trees, folder: &RepoPath) -> Option<PathBuf> {
    let repo = trees.repo.as_ref()?;
    let own = repo.root()?.join(folder.on_disk());
    if own.is_symlink() {
        return Some(own);
    }
    Some(repo.main_checkout()?.join(folder.on_disk())).filter(|main| main.is_dir() && !own.exists())
}

fn in_project(trees: &Trees, working: &Files, folder: &RepoPath) -> Result<Option<String>> {
    for path in FILES.map(|name| folder.join(name)) {
        // A change does not get to name its own reviewer.
        let is_edited = trees.base.entry(&path)? != trees.head.entry(&path)?;
        let text = match working {
            Files::Folder(root, _) if !is_edited => on_disk(&root.join(path.on_disk()))?,
            _ => trees.base.text(&path)?,
        };
        if let Some(name) = actor_in(text, &path)? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// It follows a link wherever it leads, as `bd` does.
fn on_disk(path: &Path) -> Result<Option<String>> {
    Ok(disk::read(path, limits::FILE)?.map(|bytes| decode::lossy(&bytes)))
}

/// Damage in a file that sets no actor is `bd`'s own business.
fn actor_in(text: Option<String>, path: impl std::fmt::Display) -> Result<Option<String>> {
    let sets_it = |line: &str| line.trim_start_matches([' ', '"', '\'']).starts_with("actor");
    let Some(text) = text.filter(|text| text.lines().any(sets_it)) else { return Ok(None) };
    let settings: Value = yaml::parse(&text, path).map_err(|error| {
        error.noting("fix it, or give your name with --reviewer or BEADS_ACTOR")
    })?;
    Ok(match &settings["actor"] {
        Value::String(name) => Some(name.trim().to_owned()).filter(|name| !name.is_empty()),
        Value::Number(name) => Some(name.to_string()),
        _ => None,
    })
}
