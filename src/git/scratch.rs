//! A temporary repository that borrows our objects.
//!
//! Trees without the account are built here, so that nothing is written to the user's repository
//! and none of its configuration or attributes can shape a patch.

use gix::objs::Write;

use super::{Entry, Git, Mode, Oid, Overlay, Repo, history};
use crate::support::disk;
use crate::support::error::{Context, Result};

/// A tree to start from, and what to change in it.
pub struct Edits {
    pub tree: Oid,
    pub overlay: Overlay,
}

pub struct Scratch<'a> {
    pub(super) source: &'a Repo,
    gix: gix::Repository,
    pub(super) folder: tempfile::TempDir,
}

impl<'a> Scratch<'a> {
    pub fn new(source: &'a Repo) -> Result<Scratch<'a>> {
        let folder = disk::scratch_folder()?;
        let dir = folder.path();
        fs_err::create_dir_all(dir.join("objects/info"))?;
        fs_err::create_dir(dir.join("refs"))?;
        fs_err::write(dir.join("HEAD"), "ref: refs/heads/main\n")?;
        let format = source.gix.object_hash();
        fs_err::write(
            dir.join("config"),
            format!(
                "[core]\nbare = true\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {format}\n"
            ),
        )?;
        let objects = fs_err::canonicalize(source.gix.objects.store_ref().path())?;
        fs_err::write(dir.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        let gix = gix::open::Options::isolated()
            .open(dir)
            .context("cannot open a temporary repository")?;
        Ok(Scratch { source, gix, folder })
    }

    pub fn tree(&self, edits: &Edits) -> Result<Oid> {
        edited_tree(self.source, &self.gix, edits.tree, &edits.overlay)
    }

    pub(super) fn commit(&self, tree: Oid, parent: Option<Oid>, message: &str) -> Result<Oid> {
        history::write_commit(&self.gix, tree, parent.as_slice(), message, 0)
    }

    /// git's own patch between two sets of files. `options` are those of `git diff`, such as `-p`.
    pub fn patch(&self, old: Overlay, new: Overlay, options: &[&str]) -> Result<Vec<u8>> {
        let tree = |overlay| {
            self.tree(&Edits { tree: self.source.empty_tree(), overlay }).map(|id| id.to_string())
        };
        let git = Git::isolated(self.folder.path(), ["diff-tree", "-r", "-M"])
            .args(options)
            .args([tree(old)?, tree(new)?]);
        git.env("GIT_DIR", self.folder.path()).run()
    }
}

/// Writes `tree` with `overlay` on top into `store`, along with the blobs that it lacks.
pub(super) fn edited_tree(
    source: &Repo,
    store: &gix::Repository,
    tree: Oid,
    overlay: &Overlay,
) -> Result<Oid> {
    let attempt = "cannot write a tree";
    let root = store.find_tree(tree).context(attempt)?;
    let mut editor = gix::objs::tree::Editor::new(
        root.decode().context(attempt)?.into(),
        &store.objects,
        store.object_hash(),
    );
    // Removals go first: a file may take the place of a folder.
    for path in overlay.iter().filter(|(_, entry)| entry.is_none()).map(|(path, _)| path) {
        editor.remove(path.parts().map(bstr::BStr::new)).context(attempt)?;
    }
    for (path, entry) in overlay {
        let Some(Entry { mode, id }) = *entry else { continue };
        if mode != Mode::Submodule && source.is_unstored(id) {
            store.write_blob(source.blob(id)?).context(format_args!("cannot store {path}"))?;
        }
        editor.upsert(path.parts().map(bstr::BStr::new), mode.kind(), id).context(attempt)?;
    }
    editor.write(|tree| store.objects.write(tree)).context(attempt)
}
