//! The change as a reader wants it listed: renames paired, and unreadable files marked.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Change, File, Measure, Visible, is_lock_file};
use crate::git::{Attributes, DiffAttribute, Entry, Mode, RepoPath};
use crate::model::changed_file::{ChangedFile, FileStatus, Omitted};
use crate::model::role::role_of;
use crate::support::decode;
use crate::support::error::Result;

/// A file whose diff is longer is named instead of shown.
const LONGEST_DIFF: usize = 20_000;

/// How long a Git LFS pointer is, in bytes.
const POINTER_SIZES: std::ops::Range<u64> = 120..400;

/// How the names of minified files and their source maps end.
const MINIFIED: [&str; 6] = [".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map"];

const PICTURES_AND_FONTS: [&str; 16] = [
    "png", "jpg", "jpeg", "gif", "webp", "avif", "heic", "bmp", "ico", "tif", "tiff", "ttf", "otf",
    "woff", "woff2", "eot",
];

/// The files of a change that an agent's patch leaves out.
#[derive(Default)]
pub struct LeftUnread {
    /// Text that the base's attributes mark as generated. An agent's pass covers it.
    pub generated: BTreeSet<RepoPath>,
    /// What only a person's pass covers.
    pub unread: BTreeSet<RepoPath>,
}

impl Change {
    /// Makes `listing` leave out no text file but the generated ones, as `run` can show any length.
    pub fn show_all_text(&self, listing: &mut [ChangedFile]) -> Result<()> {
        let attributes = Attributes::read(&self.before, self.files.iter().map(File::path))?;
        for file in
            listing.iter_mut().filter(|file| file.added.is_some() && !is_lock_file(&file.path))
        {
            file.omitted = attributes.is_generated(&file.path).then_some(Omitted::Generated);
        }
        Ok(())
    }

    /// What a patch of `listing` leaves out. A file that is deleted or only moved has nothing to read.
    pub fn left_unread(&self, listing: &[ChangedFile]) -> Result<LeftUnread> {
        let attributes = Attributes::read(&self.before, self.files.iter().map(File::path))?;
        let blob = |version: Option<Entry>| version.map(|entry| entry.id);
        let mut left = LeftUnread::default();
        for file in listing.iter().filter(|file| file.omitted.is_some() || file.lfs_size.is_some())
        {
            let old = self.before.entry(file.old_path.as_ref().unwrap_or(&file.path))?;
            let new = self.after.entry(&file.path)?;
            let is_binary = file.lfs_size.is_some()
                || (file.added.is_none() && file.omitted == Some(Omitted::Binary));
            if !is_binary && attributes.is_generated(&file.path) {
                left.generated.insert(file.path.clone());
            } else if new.is_some() && blob(new) != blob(old) && !is_picture_or_font(&file.path) {
                left.unread.insert(file.path.clone());
            }
        }
        Ok(left)
    }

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
            .filter(|file| self.is_under_review(file.path()))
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
        let measure = across.as_ref().or(file.measure.as_deref());
        let lines = measure.and_then(|measure| measure.lines);
        let (old, new) = (
            renamed_from.unwrap_or(file).delta.old.map(|entry| entry.mode),
            file.delta.new.map(|entry| entry.mode),
        );
        let omitted = measure.and_then(|measure| match (attributes.of(file.path()), lines) {
            _ if [old, new].contains(&Some(Mode::Submodule)) => None,
            _ if measure.too_large => Some(Omitted::VeryLarge),
            (_, Some(_)) if is_lock_file(file.path()) => None,
            (Some(DiffAttribute::Binary), _) | (_, None) => Some(Omitted::Binary),
            (attribute, _) if attribute.is_some() || is_minified(file.path()) => {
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
        // An empty box is as long as a ticked one.
        let mut only_ticks = file.holds_account() && measure.is_some();
        for (stored, visible) in [(file.delta.old, file.old), (file.delta.new, file.new)] {
            only_ticks = only_ticks
                && Measure::size(&self.repo, stored)?
                    == Measure::size(&self.repo, visible.map(|it| it.shown))?;
        }
        Ok(ChangedFile {
            only_ticks,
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
            lfs_size: self.lfs_size(file.new.or(file.old).filter(|_| lines.is_some()))?,
            judged: measure.is_some(),
            ..ChangedFile::new(file.path().bytes())
        })
    }

    fn lfs_size(&self, version: Option<Visible>) -> Result<Option<u64>> {
        let Some(Entry { mode, id }) = version.map(|version| version.shown) else {
            return Ok(None);
        };
        if !mode.is_file() || !POINTER_SIZES.contains(&self.repo.size(id)?) {
            return Ok(None);
        }
        let pointer = decode::lossy(&self.repo.blob(id)?);
        let fields = pointer.strip_prefix("version https://git-lfs.github.com/spec/v1");
        Ok(fields.and_then(|fields| {
            fields.lines().find_map(|it| it.strip_prefix("size ")?.parse().ok())
        }))
    }
}

fn is_minified(path: &RepoPath) -> bool {
    MINIFIED.iter().any(|end| path.name().ends_with(end))
}

fn is_picture_or_font(path: &RepoPath) -> bool {
    let name = path.name().to_lowercase();
    name.rsplit_once('.').is_some_and(|(_, ending)| PICTURES_AND_FONTS.contains(&ending))
}
