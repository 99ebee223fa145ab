//! Where a format's files lie, before and after they are archived.

use super::homes::Home;
use super::layout::Layout;
use super::naming;
use crate::change::Trees;
use crate::git::{Files, RepoPath};
use crate::support::error::Result;

/// A folder to which finished items are moved.
pub struct Archive {
    from: &'static str,
    /// A glob.
    to: &'static str,
    /// Whether the item's folder gains a date there, as in `2026-01-31-round`.
    is_dated: bool,
}

impl Archive {
    pub const fn of(from: &'static str, to: &'static str) -> Archive {
        Archive { from, to, is_dated: false }
    }

    pub const fn dated(self) -> Archive {
        Archive { is_dated: true, ..self }
    }

    /// Where a path in this archive lay before.
    pub fn original(&self, path: &RepoPath) -> Option<RepoPath> {
        let (parts, depth) = (path.parts().collect::<Vec<_>>(), self.to.split('/').count());
        let (folder, rest) = parts.split_at_checked(depth).filter(|(_, rest)| !rest.is_empty())?;
        if !RepoPath::new(folder.join(&b'/')).matches(self.to) {
            return None;
        }
        let rest = rest.join(&b'/');
        let has_date =
            RepoPath::new(parts[depth]).matches("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]-?*");
        let date = if self.is_dated && has_date { "2026-01-31-".len() } else { 0 };
        Some(RepoPath::new(self.from).join(&rest[date..]))
    }
}

impl Home {
    /// `path` as it was before any move to an archive.
    pub(super) fn original(&self, path: &RepoPath) -> RepoPath {
        let usual = self.usual_path(path);
        let former = self.archives.iter().find_map(|archive| archive.original(usual.as_ref()?));
        former.and_then(|it| self.real_path(&it)).unwrap_or_else(|| path.clone())
    }

    pub(super) fn states_work(&self, path: &RepoPath) -> bool {
        self.may_have(path)
            && self.describes(self.stated_in, &self.original(path))
            && !(self.naming.needs_number && naming::number_in(&self.name(path)).is_empty())
    }

    /// The layouts that a file at `path` may have, the most particular first.
    pub(super) fn layouts(&self, path: &RepoPath) -> impl Iterator<Item = &'static Layout> + use<> {
        let original = self.original(path);
        let prose = self.format.prose.iter().find(|(glob, _)| self.describes(&[glob], &original));
        let own = self.states_work(path).then_some(&self.format.layout);
        own.into_iter().chain(prose.map(|(_, layout)| layout))
    }

    /// The file that states the work, given that file or the item's folder.
    pub(super) fn stating_file(&self, path: &RepoPath) -> Option<RepoPath> {
        let name = self.stated_in.first()?.rsplit('/').next().filter(|_| self.is_folder);
        [Some(path.clone()), name.map(|name| path.join(name))]
            .into_iter()
            .flatten()
            .find(|file| self.states_work(file))
    }

    /// The file that states the item to which `path` belongs, going by the path alone.
    pub(super) fn item_of(&self, path: &RepoPath) -> Option<RepoPath> {
        if !self.may_have(path) {
            return None;
        }
        if self.is_folder {
            let folders =
                std::iter::successors(Some(path.parent()), |folder| Some(folder.parent()));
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
    pub(super) fn archived(&self, files: &Files) -> Result<Vec<RepoPath>> {
        let mut found = Vec::new();
        for archive in self.archives {
            let all = self.glob(files, &[&format!("{}/**/*.md", archive.to)])?;
            found.extend(all.into_iter().rev().filter(|path| self.states_work(path)));
        }
        Ok(found)
    }

    /// Where the item that is or was at `file` lies among `files`.
    pub(super) fn locate(&self, files: &Files, file: &RepoPath) -> Result<Option<RepoPath>> {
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
    pub(super) fn before_the_range(&self, trees: &Trees, file: &RepoPath) -> Result<RepoPath> {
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
    pub(super) fn beside(
        &self,
        files: &Files,
        file: &RepoPath,
        globs: &[&str],
    ) -> Result<Vec<RepoPath>> {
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

/// A glob that matches only `name`.
pub(super) fn escaped(name: &str) -> String {
    ['\\', '*', '?', '[']
        .iter()
        .fold(name.to_owned(), |name, c| name.replace(*c, &format!("\\{c}")))
}
