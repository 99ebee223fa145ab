//! Where a format's files lie, before and after they are archived.

use super::home::{Home, escaped};
use super::layout::Layout;
use super::names::number_in;
use crate::change::Trees;
use crate::git::{Files, RepoPath};
use crate::support::error::Result;

impl Home {
    pub fn name(&self, file: &RepoPath) -> String {
        if self.is_folder {
            return self.original(file).parent().name().into_owned();
        }
        let name = file.name();
        name.strip_suffix(self.naming.suffix).unwrap_or(&name).to_owned()
    }

    /// `path` as it was before any move to an archive.
    pub fn original(&self, path: &RepoPath) -> RepoPath {
        let usual = self.usual_path(path);
        let former = self.archives.iter().find_map(|archive| archive.original(usual.as_ref()?));
        former.and_then(|it| self.real_path(&it)).unwrap_or_else(|| path.clone())
    }

    pub fn states_work(&self, path: &RepoPath) -> bool {
        self.may_have(path)
            && self.describes(self.stated_in, &self.original(path))
            && !(self.naming.needs_number && number_in(&self.name(path)).is_empty())
    }

    /// The layouts that a file at `path` may have, the most particular first.
    pub fn layouts(&self, path: &RepoPath) -> impl Iterator<Item = &'static Layout> + use<> {
        let original = self.original(path);
        let prose = self.format.prose.iter().find(|(glob, _)| self.describes(&[glob], &original));
        let own = self.states_work(path).then_some(&self.format.layout);
        own.into_iter().chain(prose.map(|(_, layout)| layout))
    }

    /// The file that states the work, given that file or the item's folder.
    pub fn stating_file(&self, path: &RepoPath) -> Option<RepoPath> {
        let name = self.stated_in.first()?.rsplit('/').next().filter(|_| self.is_folder);
        [Some(path.clone()), name.map(|name| path.join(name))]
            .into_iter()
            .flatten()
            .find(|file| self.states_work(file))
    }

    /// The file that states the item to which `path` belongs, going by the path alone.
    pub fn item_of(&self, path: &RepoPath) -> Option<RepoPath> {
        if !self.may_have(path) {
            return None;
        }
        if self.is_folder {
            let folders = path.folders_above();
            return folders
                .take_while(|folder| !folder.is_root())
                .find_map(|folder| self.stating_file(&folder));
        }
        // `01-02-SUMMARY.md` belongs to `01-02-PLAN.md`.
        let name = path.name();
        let stem =
            self.account.iter().find_map(|glob| name.strip_suffix(glob.strip_prefix("{name}")?));
        let file = stem.map_or(path.clone(), |stem| {
            path.parent().join(format!("{stem}{}", self.naming.suffix))
        });
        self.states_work(&file).then_some(file)
    }

    /// The stating files in the archives: in their order, and within each the latest first.
    pub fn archived(&self, files: &Files) -> Result<Vec<RepoPath>> {
        let mut found = Vec::new();
        for archive in self.archives {
            let all = self.glob(files, &[&format!("{}/**/*.md", archive.to)])?;
            found.extend(all.into_iter().rev().filter(|path| self.states_work(path)));
        }
        Ok(found)
    }

    /// Where the item that is or was at `file` lies among `files`.
    pub fn locate(&self, files: &Files, file: &RepoPath) -> Result<Option<RepoPath>> {
        match self.under_its_title(files, file)? {
            None => self.under_another_title(files, file),
            found => Ok(found),
        }
    }

    fn under_its_title(&self, files: &Files, file: &RepoPath) -> Result<Option<RepoPath>> {
        if files.exists(file)? {
            return Ok(Some(file.clone()));
        }
        Ok(self.archived(files)?.into_iter().find(|path| self.original(path) == *file))
    }

    /// `task-7 - Round ties.md`, for `task-7 - Round.md`. A new title renames such a file.
    fn under_another_title(&self, files: &Files, file: &RepoPath) -> Result<Option<RepoPath>> {
        let name = file.name();
        let Some((id, _)) = name.split_once(" - ").filter(|_| self.naming.typed.contains(&"{id}"))
        else {
            return Ok(None);
        };
        let glob = escaped(&format!("{}/{id} - ", file.parent().lossy())) + "*.md";
        let mut all = files.glob(&[&glob])?.into_iter().chain(self.archived(files)?);
        Ok(all.find(|path| self.original(path).matches(&glob)))
    }

    /// Where the item at `file` lay before the range archived it or gave it another title.
    pub fn before_the_range(&self, trees: &Trees, file: &RepoPath) -> Result<RepoPath> {
        let original = self.original(file);
        // If the other title is still there, its id has been used again.
        if !trees.base.exists(&original)?
            && let Some(former) = self.under_another_title(&trees.base, &original)?
            && former == self.original(&former)
            && self.under_its_title(trees.newest(), &former)?.is_none()
        {
            return Ok(former);
        }
        Ok(original)
    }

    /// The files that match `globs` beside an item's file, in the order of the globs. A glob that
    /// starts with `/` is from the home.
    pub fn beside(&self, files: &Files, file: &RepoPath, globs: &[&str]) -> Result<Vec<RepoPath>> {
        let (folder, mut found) = (file.parent(), Vec::new());
        for glob in globs {
            let glob = glob.replace("{name}", &escaped(&self.name(file)));
            found.extend(match glob.strip_prefix('/') {
                Some(from_root) => self.glob(files, &[from_root])?,
                None => files.glob(&[format!("{}/{glob}", escaped(&folder.lossy()))])?,
            });
        }
        Ok(found)
    }
}
