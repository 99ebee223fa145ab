//! Blobs, wherever they are: stored, promised by a remote, in the working tree or in memory.

use std::io::{BufRead, Cursor, Read};
use std::thread::JoinHandle;

use gix::objs::Kind;

use super::stream::Held;
use super::{Git, Oid, Repo, RepoPath};
use crate::support::error::{Context, Error, Result};

#[derive(Clone)]
pub(super) enum Unstored {
    Worktree(RepoPath),
    Memory(Vec<u8>),
}

impl Repo {
    pub fn has(&self, id: Oid) -> bool {
        self.unstored.borrow().contains_key(&id) || self.gix.has_object(id)
    }

    pub fn size(&self, id: Oid) -> Result<u64> {
        match (self.unstored.borrow().get(&id), self.root()) {
            (Some(Unstored::Memory(bytes)), _) => return Ok(bytes.len() as u64),
            (Some(Unstored::Worktree(path)), Some(root)) => {
                return Ok(fs_err::metadata(root.join(path.on_disk()))?.len());
            }
            _ => {}
        }
        if let Some(known) = self.sizes.borrow().get(&id) {
            return Ok(*known);
        }
        let header =
            self.gix.try_find_header(id).context(format_args!("cannot read object {id}"))?;
        let size = match header {
            Some(header) => header.size(),
            None => self
                .git(["cat-file", "-s", &id.to_string()])
                .line()?
                .parse()
                .context("git gave no size")?,
        };
        self.sizes.borrow_mut().insert(id, size);
        Ok(size)
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        let unstored = self.unstored.borrow().get(&id).cloned();
        match unstored {
            Some(Unstored::Memory(bytes)) => Ok(bytes),
            Some(Unstored::Worktree(path)) => self.cleaned(&path, id),
            None => stored(&self.gix, id, "blob"),
        }
    }

    /// Reads a stored blob on another thread, and hands it to `then` there.
    pub fn blob_ahead<T: Send + 'static>(
        &self,
        id: Oid,
        then: impl FnOnce(Vec<u8>) -> Result<T> + Send + 'static,
    ) -> JoinHandle<Result<T>> {
        let gix = self.gix.clone();
        std::thread::spawn(move || then(stored(&gix, id, "blob")?))
    }

    /// Passes two blobs to `read` on another thread, while two more inflate them. `None`, now or
    /// from the thread, unless both are stored whole and are read to their ends.
    pub fn stream_both_ahead<T: Send + 'static>(
        &self,
        ids: [Oid; 2],
        read: impl FnOnce(&mut dyn BufRead, &mut dyn BufRead) -> Option<T> + Send + 'static,
    ) -> Option<JoinHandle<Option<T>>> {
        let open = |id: Oid| Some(self.open_stream(id, None)?.take(self.size(id).ok()?));
        // The second is the likelier to be a delta.
        let (mut second, mut first) = (open(ids[1])?, open(ids[0])?);
        Some(std::thread::spawn(move || {
            read(&mut first, &mut second).filter(|_| first.limit() == 0 && second.limit() == 0)
        }))
    }

    /// Passes a blob to `read`, without holding all of it in memory where that can be helped.
    /// `held` is another version of the same file.
    pub fn stream<T>(
        &self,
        id: Oid,
        held: Held,
        read: impl Fn(&mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        if !self.is_unstored(id)
            && let Some(stream) = self.open_stream(id, Some(held))
        {
            // A stream that ends early would read as a shorter file. gix has the last word on it.
            let mut stream = stream.take(self.size(id)?);
            if let Ok(result) = read(&mut stream)
                && stream.limit() == 0
            {
                return Ok(result);
            }
        }
        read(&mut Cursor::new(self.blob(id)?))
    }

    /// The id of `bytes` as a blob. [`Repo::blob`] then knows it, though nothing is written.
    pub fn remember(&self, bytes: Vec<u8>) -> Result<Oid> {
        let id = self.hash(&bytes)?;
        self.unstored.borrow_mut().insert(id, Unstored::Memory(bytes));
        Ok(id)
    }

    pub(super) fn hash(&self, bytes: &[u8]) -> Result<Oid> {
        gix::objs::compute_hash(self.gix.object_hash(), Kind::Blob, bytes)
            .context("cannot hash a file")
    }

    pub(super) fn is_unstored(&self, id: Oid) -> bool {
        self.unstored.borrow().contains_key(&id)
    }

    /// A working file as `git add` would store it.
    fn cleaned(&self, path: &RepoPath, id: Oid) -> Result<Vec<u8>> {
        let raw = fs_err::read(self.root().unwrap_or(".".as_ref()).join(path.on_disk()))?;
        if self.hash(&raw)? == id {
            return Ok(raw);
        }
        // A filter changes it, and git hands over the result only through the object store.
        if !self.gix.has_object(id) && self.hash_files(&[path], true)? != [id] {
            return Err(Error::new(format!(
                "{path} changed while it was being read; run the command again"
            )));
        }
        stored(&self.gix, id, "blob")
    }

    /// In a partial clone, fetches in one go the blobs that differ between two commits.
    pub fn fetch_promised(
        &self,
        base: Oid,
        head: Oid,
        mut needed: impl Iterator<Item = Oid>,
    ) -> Result<()> {
        if self.is_partial() && needed.any(|id| !self.has(id)) {
            self.git(["diff", "--numstat", "--no-renames", &base.to_string(), &head.to_string()])
                .run()?;
        }
        Ok(())
    }
}

/// gix does not fetch what a partial clone was promised, so git is asked for what it lacks.
pub(super) fn stored(gix: &gix::Repository, id: Oid, kind: &str) -> Result<Vec<u8>> {
    match gix.try_find_object(id).context(format_args!("cannot read object {id}"))? {
        Some(mut object) => Ok(std::mem::take(&mut object.data)),
        None => Git::new(gix.current_dir(), ["cat-file", kind, &id.to_string()]).run(),
    }
}
