//! The places where the tracker's exports may lie.

use std::path::Path;
use std::rc::Rc;

use once_cell::unsync::OnceCell;
use serde_json::Value;

use super::export::Export;
use crate::git::{Files, RepoPath};
use crate::integrations::items::packages;
use crate::support::error::Result;
use crate::support::yaml;

pub const FOLDER: &str = ".beads";

const DEFAULT_NAMES: [&str; 3] = ["issues.jsonl", "beads.jsonl", "export.jsonl"];

const SYNC_BRANCHES: [&str; 2] = ["beads-sync", "beads-metadata"];

/// One state of the files, and the tracker's folders in it.
#[derive(Clone)]
pub struct ExportPlace {
    pub name: String,
    pub committed: bool,
    pub files: Files,
    folders: Vec<RepoPath>,
    pub exports: OnceCell<Vec<Rc<Export>>>,
}

/// The `.beads` folder nearest to `here`, as `bd` would find it, and then the root's.
pub fn tracker_folders(files: &Files, here: &RepoPath) -> Vec<RepoPath> {
    let start = here.join(FOLDER);
    let mut nested = start.folders_above().filter(|it| !it.is_root()).map(|it| it.join(FOLDER));
    // One that cannot be listed is kept, so that reading it reports why.
    let nearest = nested.find(|folder| !files.children(folder).is_ok_and(|found| found.is_empty()));
    nearest.into_iter().chain([RepoPath::new(FOLDER)]).collect()
}

/// The folder whose `.beads` holds this export; the root for one that lies elsewhere.
pub fn package_of(export: &RepoPath) -> RepoPath {
    export.folders_above().find(|it| it.name() == FOLDER).map(|it| it.parent()).unwrap_or_default()
}

impl ExportPlace {
    pub fn new(name: &str, files: Files, folders: &[RepoPath]) -> ExportPlace {
        let committed = matches!(files, Files::Tree { .. });
        let name = if committed { name.to_owned() } else { format!("{name}, not committed") };
        ExportPlace { name, committed, files, folders: folders.to_vec(), exports: OnceCell::new() }
    }

    /// The same files with the trackers of the other packages, if there are any.
    pub fn in_packages(&self) -> Result<Option<ExportPlace>> {
        let mut folders = Vec::new();
        for package in packages::nearby(&self.files)? {
            let folder = package.join(FOLDER);
            if !self.folders.contains(&folder) && self.files.has_any_in(&package, &[FOLDER])? {
                folders.push(folder);
            }
        }
        let (name, files) = (self.name.clone(), self.files.clone());
        let place = ExportPlace { name, files, folders, exports: OnceCell::new(), ..*self };
        Ok(Some(place).filter(|place| !place.folders.is_empty()))
    }

    /// The paths at which an export is looked for, the likeliest first.
    pub fn candidates(&self, setting: Option<&RepoPath>) -> Vec<RepoPath> {
        let mut paths = Vec::from_iter(setting.cloned());
        for folder in &self.folders {
            let defaults = DEFAULT_NAMES.map(|name| folder.join(name));
            for path in self.configured_in(folder).into_iter().chain(defaults) {
                if !paths.contains(&path) {
                    paths.push(path);
                }
            }
        }
        paths
    }

    /// The paths that the tracker's own settings give for the export.
    pub fn configured(&self) -> Vec<RepoPath> {
        self.folders.iter().flat_map(|folder| self.configured_in(folder)).collect()
    }

    fn configured_in(&self, folder: &RepoPath) -> Vec<RepoPath> {
        let config = self.hints(&folder.join("config.yaml"), "path");
        let metadata = self.hints(&folder.join("metadata.json"), "jsonl_export");
        let names = [&config["export"]["path"], &config["export.path"], &metadata["jsonl_export"]];
        let paths = names
            .into_iter()
            .filter_map(Value::as_str)
            .flat_map(|name| [folder.join(name), RepoPath::new(name)]);
        paths.filter_map(|path| RepoPath::normalized(path.bytes())).collect()
    }

    /// A top-level value of the tracker's `config.yaml`.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.folders.iter().find_map(|folder| {
            Some(self.hints(&folder.join("config.yaml"), key)[key].as_str()?.to_owned())
        })
    }

    /// One of the tracker's settings files, if it has the word `key`; otherwise null. They only say
    /// where else to look, and real ones name files that do not exist, so a broken one says nothing.
    fn hints(&self, path: &RepoPath, key: &str) -> Value {
        match self.files.text(path) {
            Ok(Some(text)) if text.contains(key) => yaml::parse(&text, path).unwrap_or(Value::Null),
            _ => Value::Null,
        }
    }

    /// The places that are searched after head, which `self` is, and the base: the sync branches,
    /// `BEADS_DIR`, the working tree, the main checkout, and the other packages at head.
    pub fn fallbacks(
        &self,
        working: Option<&Files>,
        beads_dir: Option<&Path>,
    ) -> Result<Vec<ExportPlace>> {
        let mut places = Vec::new();
        let mut checkouts =
            Vec::from_iter(working.map(|files| ("the working tree", files.clone())));
        if let Files::Tree { repo, .. } = &self.files {
            for branch in SYNC_BRANCHES {
                let tips = [repo.tip(format!("refs/heads/{branch}"))?, repo.upstream(branch)?];
                for tip in tips.into_iter().flatten() {
                    let files = Files::at(repo, tip.id)?;
                    places.push(ExportPlace::new(
                        &format!("the branch {branch}"),
                        files,
                        &self.folders,
                    ));
                }
            }
            checkouts
                .extend(repo.main_checkout().map(|root| ("the main checkout", repo.folder(root))));
        }
        let tracker_at = |name, folder| {
            ExportPlace::new(name, self.files.elsewhere(folder), &[RepoPath::default()])
        };
        places.extend(beads_dir.map(|folder| tracker_at("BEADS_DIR", folder.to_owned())));
        for (name, files) in checkouts {
            if let Files::Folder(root, _) = &files
                && let Ok(Some(redirect)) = files.text(&RepoPath::new(FOLDER).join("redirect"))
                && let Some(target) = redirect
                    .lines()
                    .map(str::trim)
                    .find(|line| !line.is_empty() && !line.starts_with('#'))
            {
                places.push(tracker_at("the folder that .beads/redirect names", root.join(target)));
            }
            places.push(ExportPlace::new(name, files, &self.folders));
        }
        places.retain(|place| !matches!(&place.files, Files::Folder(root, _) if !root.is_dir()));
        places.extend(self.in_packages()?);
        Ok(places)
    }
}
