//! The change as a reader wants it listed: renames paired, and unreadable files marked.

use std::collections::{HashMap, HashSet};

use super::{Change, File, Measure, role_of};
use crate::git::{Attributes, DiffAttribute, Mode, RepoPath};
use crate::model::changed_file::{ChangedFile, FileStatus, Omitted};
use crate::support::error::Result;

/// A file whose diff is longer is named instead of shown.
const LONGEST_DIFF: usize = 20_000;

const LOCK_FILES: [&str; 34] = [
    "Cargo.lock",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
    "deno.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "pixi.lock",
    "Pipfile.lock",
    "pylock.toml",
    "conda-lock.yml",
    "Gemfile.lock",
    "composer.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "mix.lock",
    "pubspec.lock",
    "Podfile.lock",
    "Package.resolved",
    "packages.lock.json",
    "paket.lock",
    "gradle.lockfile",
    "MODULE.bazel.lock",
    ".terraform.lock.hcl",
    "Chart.lock",
    "conan.lock",
    "renv.lock",
    "stack.yaml.lock",
    "cabal.project.freeze",
];

/// How the names of minified files and their source maps end.
const MINIFIED: [&str; 6] = [".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map"];

impl Change {
    /// New name to old name, as git pairs them. An account file is never one end of a pair.
    pub fn renames(&self) -> Result<HashMap<RepoPath, RepoPath>> {
        let is_gone = |file: &File| file.delta.new.is_none() && file.measure.is_some();
        let is_new = |file: &File| file.delta.old.is_none() && file.measure.is_some();
        if !self.files.iter().any(is_gone) || !self.files.iter().any(is_new) {
            return Ok(HashMap::new());
        }
        let pairs = self.repo.renames(self.base, self.overlay.is_empty().then_some(self.head))?;
        let paired = pairs.into_iter().filter(|(from, to)| {
            self.file(from).is_some_and(is_gone) && self.file(to).is_some_and(is_new)
        });
        Ok(paired.map(|(from, to)| (to, from)).collect())
    }

    pub fn listing(&self) -> Result<Vec<ChangedFile>> {
        let renames = self.renames()?;
        let old_names: HashSet<&RepoPath> = renames.values().collect();
        // At the base, so that a change cannot mark its own files as not worth reading.
        let attributes = Attributes::read(&self.before, self.files.iter().map(File::path))?;
        let listed = self.files.iter().filter(|file| !old_names.contains(file.path()));
        listed
            .map(|file| {
                self.line(
                    file,
                    renames.get(file.path()).and_then(|old| self.file(old)),
                    &attributes,
                )
            })
            .collect()
    }

    fn line(
        &self,
        file: &File,
        renamed_from: Option<&File>,
        attributes: &Attributes,
    ) -> Result<ChangedFile> {
        let across = renamed_from
            .map(|old| Measure::of(&self.repo, file.path(), old.versions().0, file.versions().1))
            .transpose()?;
        let measure = across.as_ref().or(file.measure.as_ref());
        let lines = measure.and_then(|measure| measure.lines);
        let (old, new) = (
            renamed_from.unwrap_or(file).delta.old.map(|entry| entry.mode),
            file.delta.new.map(|entry| entry.mode),
        );
        let omitted = measure.and_then(|measure| match (attributes.of(file.path()), lines) {
            _ if [old, new].contains(&Some(Mode::Submodule)) => None,
            _ if measure.too_large => Some(Omitted::VeryLarge),
            (Some(DiffAttribute::Binary), _) | (_, None) => Some(Omitted::Binary),
            (attribute, _) if attribute.is_some() || has_generated_name(file.path()) => {
                Some(Omitted::Generated)
            }
            (_, Some((added, removed))) => {
                (added + removed > LONGEST_DIFF).then_some(Omitted::VeryLarge)
            }
        });
        let status = match (old, new) {
            _ if renamed_from.is_some() => FileStatus::Renamed,
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            (Some(old), Some(new)) if old == new || (old.is_file() && new.is_file()) => {
                FileStatus::Modified
            }
            _ => FileStatus::TypeChanged,
        };
        Ok(ChangedFile {
            status,
            stage: file.stage,
            role: role_of(file.path()),
            old_path: renamed_from.map(|old| old.path().clone()),
            old_mode: old.map(Mode::octal),
            new_mode: new.map(Mode::octal),
            added: lines.map(|lines| lines.0),
            removed: lines.map(|lines| lines.1),
            withheld: file.holds_account(),
            omitted,
            judged: measure.is_some(),
            ..ChangedFile::new(file.path().bytes())
        })
    }
}

fn has_generated_name(path: &RepoPath) -> bool {
    let name = path.name();
    LOCK_FILES.contains(&&*name) || MINIFIED.iter().any(|end| name.ends_with(end))
}
