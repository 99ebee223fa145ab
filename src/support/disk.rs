//! Reading and replacing files, without leaving the folder they belong to.

use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::error::{Context, Error, Result};
use super::limits::Limit;

/// Everything in `source`, or a refusal as soon as it passes `limit`.
pub fn read_all(source: impl Read, limit: Limit, what: impl std::fmt::Display) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limit.bytes + 1)
        .read_to_end(&mut bytes)
        .context(format_args!("cannot read {what}"))?;
    limit.check(bytes.len() as u64, what)?;
    Ok(bytes)
}

/// The content of a regular file, or `None` if there is none at `path`.
pub fn read(path: &Path, limit: Limit) -> Result<Option<Vec<u8>>> {
    match fs_err::metadata(path) {
        Ok(file) if file.is_file() => {
            limit.check(file.len(), path.display())?;
            Ok(Some(fs_err::read(path)?))
        }
        Err(error) if !is_absence(&error) => Err(error.into()),
        _ => Ok(None),
    }
}

/// Where `relative` really is under `root`. A link that leads out of `root` is an error.
pub fn inside(root: &Path, relative: &Path) -> Result<PathBuf> {
    let path = root.join(relative);
    let resolved = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
    });
    let root = fs_err::canonicalize(root)?;
    resolved
        .filter(|real| real.starts_with(&root))
        .ok_or_else(|| Error::new(format!("{} leads outside the repository", relative.display())))
}

/// Replaces the file in one step, so that an interrupted write leaves the old one whole.
/// It keeps its permissions; a new file gets `new_mode`, less the umask.
pub fn replace(path: &Path, content: &[u8], new_mode: u32) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs_err::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .prefix(".review-brief-")
            .permissions(PermissionsExt::from_mode(new_mode))
            .tempfile_in(folder)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().context(format_args!("cannot write {}", path.display()))
}

/// A folder that is removed when dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix("review-brief-")
        .tempdir()
        .context("cannot make a temporary folder (see TMPDIR)")
}

/// Removes a folder in which another program has worked, and may have left read-only folders.
pub fn remove_all(folder: tempfile::TempDir) {
    if fs_err::remove_dir_all(folder.path()).is_ok() {
        return;
    }
    let mut pending = vec![folder.path().to_owned()];
    while let Some(path) = pending.pop() {
        let _ = fs_err::set_permissions(&path, PermissionsExt::from_mode(0o700));
        let entries = path.read_dir().into_iter().flatten().flatten();
        pending.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
}

/// Creates `folder`, unless it exists and is empty.
pub fn claim_empty(folder: &Path) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    match fs_err::read_dir(folder)?.next() {
        None => Ok(()),
        Some(_) => Err(Error::new(format!(
            "{} is not empty; name a new or empty folder",
            folder.display()
        ))),
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}

/// Whether the error only says that nothing is at the path.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// What tells a file from every other, under whatever name it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(file: &std::fs::Metadata) -> FileId {
        FileId { device: file.dev(), inode: file.ino() }
    }
}
