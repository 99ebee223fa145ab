//! One state of the project's files: a commit, a commit with uncommitted work on top, or a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;

use super::{Entry, Mode, Oid, Overlay, Repo, RepoPath};
use crate::support::decode::Decoder;
use crate::support::disk;
use crate::support::error::Result;
use crate::support::limits::{self, Limit};

#[derive(Clone)]
pub enum Files {
    Tree { repo: Rc<Repo>, tree: Oid, overlay: Rc<Overlay> },
    Folder(PathBuf, Decoder),
}

impl Files {
    pub fn at(repo: &Rc<Repo>, commit: Oid) -> Result<Files> {
        Files::with_overlay(repo, commit, Overlay::new())
    }

    pub fn with_overlay(repo: &Rc<Repo>, commit: Oid, overlay: Overlay) -> Result<Files> {
        Ok(Files::Tree {
            repo: Rc::clone(repo),
            tree: repo.tree_of(commit)?,
            overlay: Rc::new(overlay),
        })
    }

    /// The files on disk under `root`, which may lie anywhere.
    pub fn elsewhere(&self, root: PathBuf) -> Files {
        Files::Folder(root, self.decoder().clone())
    }

    fn decoder(&self) -> &Decoder {
        match self {
            Files::Tree { repo, .. } => &repo.decoder,
            Files::Folder(_, decoder) => decoder,
        }
    }

    /// The commit's tree, without the overlay.
    pub fn tree(&self) -> Option<Oid> {
        let Files::Tree { tree, .. } = self else { return None };
        Some(*tree)
    }

    /// The version of a file. A folder on disk has no versions.
    pub fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        let Files::Tree { repo, tree, overlay } = self else { return Ok(None) };
        match overlay.get(path) {
            Some(entry) => Ok(*entry),
            None => Ok(repo.entry(*tree, path)?.filter(|entry| entry.mode != Mode::Folder)),
        }
    }

    pub fn exists(&self, path: &RepoPath) -> Result<bool> {
        match self {
            Files::Tree { .. } => Ok(self.entry(path)?.is_some()),
            Files::Folder(root, _) => {
                Ok(disk::inside(root, path.on_disk()).is_ok_and(|path| path.is_file()))
            }
        }
    }

    /// Whether a file or folder with one of these names lies directly in `folder`.
    pub fn has_any_in(&self, folder: &RepoPath, names: &[&str]) -> Result<bool> {
        let is_named = |name: &[u8]| names.iter().any(|it| it.as_bytes() == name);
        match self {
            Files::Tree { repo, tree, overlay } if overlay.is_empty() => {
                match repo.entry(*tree, folder)? {
                    Some(Entry { mode: Mode::Folder, id }) => {
                        Ok(repo.listing(id)?.iter().any(|(name, _)| is_named(name.as_ref())))
                    }
                    _ => Ok(false),
                }
            }
            _ => Ok(self.children(folder)?.keys().any(|path| is_named(path.name().as_bytes()))),
        }
    }

    /// The content of a regular file. A link in a commit is not followed.
    pub fn read(&self, path: &RepoPath, limit: Limit) -> Result<Option<Vec<u8>>> {
        match self {
            Files::Folder(root, _) => disk::read(&disk::inside(root, path.on_disk())?, limit),
            Files::Tree { repo, .. } => {
                let Some(entry) = self.entry(path)?.filter(|entry| entry.mode.is_file()) else {
                    return Ok(None);
                };
                limit.check(repo.size(entry.id)?, path)?;
                repo.blob(entry.id).map(Some)
            }
        }
    }

    pub fn text(&self, path: &RepoPath) -> Result<Option<String>> {
        Ok(self.read(path, limits::FILE)?.map(|bytes| self.decoder().text(path, &bytes)))
    }

    /// What lies directly in `folder`, and whether each is a folder itself.
    pub fn children(&self, folder: &RepoPath) -> Result<BTreeMap<RepoPath, bool>> {
        let mut found = BTreeMap::new();
        match self {
            Files::Folder(root, _) => {
                // What a link leads to outside the root is not among these files.
                let Ok(path) = disk::inside(root, folder.on_disk()) else { return Ok(found) };
                let entries = match fs_err::read_dir(path) {
                    Err(error) if disk::is_absence(&error) => return Ok(found),
                    entries => entries?,
                };
                for entry in entries {
                    let entry = entry?;
                    if entry.file_name() != ".git" {
                        found.insert(
                            folder.join(entry.file_name().as_bytes()),
                            entry.file_type()?.is_dir(),
                        );
                    }
                }
            }
            Files::Tree { repo, tree, overlay } => {
                if let Some(Entry { mode: Mode::Folder, id }) = repo.entry(*tree, folder)? {
                    found.extend(
                        repo.listing(id)?
                            .iter()
                            .map(|(name, entry)| (folder.join(name), entry.mode == Mode::Folder)),
                    );
                }
                let (depth, inside) = (folder.parts().count(), folder.join(""));
                for (path, entry) in
                    overlay.range(&inside..).take_while(|(path, _)| path.is_within(folder))
                {
                    let Some(child) = path.parts().nth(depth).map(|name| folder.join(name)) else {
                        continue;
                    };
                    match entry {
                        Some(_) => found.insert(child.clone(), child != *path),
                        None => found.remove(path),
                    };
                }
            }
        }
        Ok(found)
    }

    /// The files that match any of the globs, by path.
    pub fn glob(&self, globs: &[impl AsRef<str>]) -> Result<Vec<RepoPath>> {
        let mut found = BTreeSet::new();
        for glob in globs.iter().map(AsRef::as_ref) {
            let parts: Vec<&str> = glob.split('/').filter(|part| *part != ".").collect();
            let fixed = parts[..parts.len().saturating_sub(1)]
                .iter()
                .take_while(|part| !part.contains(['*', '?', '[', '\\']));
            let mut folders =
                Vec::from_iter(RepoPath::normalized(fixed.copied().collect::<Vec<_>>().join("/")));
            while let Some(folder) = folders.pop() {
                for (path, is_folder) in self.children(&folder)? {
                    if is_folder && (glob.contains("**") || path.parts().count() < parts.len()) {
                        folders.push(path);
                    } else if !is_folder && path.matches(glob) {
                        found.insert(path);
                    }
                }
            }
        }
        Ok(found.into_iter().collect())
    }

    /// Every file of a commit and its overlay.
    pub fn all(&self) -> Result<BTreeMap<RepoPath, Entry>> {
        let Files::Tree { repo, tree, overlay } = self else { return Ok(BTreeMap::new()) };
        let committed = repo
            .diff_trees(repo.empty_tree(), *tree)?
            .into_iter()
            .map(|delta| (delta.path, delta.new));
        let mut files: Overlay = committed.collect();
        files.extend(overlay.iter().map(|(path, entry)| (path.clone(), *entry)));
        Ok(files.into_iter().filter_map(|(path, entry)| Some((path, entry?))).collect())
    }
}
