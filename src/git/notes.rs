//! Notes trees, read and written without touching a ref.

use std::io::{BufRead, BufReader};
use std::sync::Mutex;

use gix::note::plumbing::State;

use super::{Mode, Oid, Repo, history, objects};
use crate::support::decode;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;

/// Fewer notes than this are read sooner than git can be started.
const WORTH_A_PROCESS: usize = 32;

/// One `git cat-file` keeps no more threads than this busy.
const MOST_READERS: usize = 4;

impl Repo {
    /// Every note under a notes commit: the object it is on, and the blob with its text.
    pub fn notes(&self, tip: Oid) -> Result<Vec<(Oid, Oid)>> {
        let mut found = Vec::new();
        let mut folders = vec![(Vec::new(), self.tree_of(tip)?)];
        while let Some((prefix, tree)) = folders.pop() {
            for (name, entry) in self.entries(&objects::stored(&self.gix, tree, "tree")?)? {
                let hex = [&prefix, name].concat();
                match entry.mode {
                    Mode::Folder => folders.push((hex, entry.id)),
                    _ => found.extend(Oid::from_hex(&hex).ok().map(|object| (object, entry.id))),
                }
            }
        }
        Ok(found)
    }

    /// What `read` makes of each of the notes' blobs, in any order.
    ///
    /// Packed notes are long chains of deltas, and gix rebuilds most of a chain for each one: it
    /// took 2.7 s over 10,000 notes that `git cat-file` reads in 0.27 s.
    pub fn read_notes<T: Send>(
        &self,
        blobs: &[Oid],
        read: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<Vec<(Oid, T)>> {
        if blobs.len() < WORTH_A_PROCESS {
            return blobs.iter().map(|id| Ok((*id, read(&self.blob(*id)?)))).collect();
        }
        let request: String = blobs.iter().map(|id| format!("{id}\n")).collect();
        let git = self.git(["cat-file", "--batch", "--buffer"]);
        let (git, output) = git.input(request).patient().stream()?;
        let batch = Mutex::new((blobs.iter(), BufReader::with_capacity(1 << 16, output)));
        let take = || {
            let (ids, output) = &mut *batch.lock().ok()?;
            ids.next().map(|id| (*id, next_blob(output, *id)))
        };
        let work = || -> Result<Vec<(Oid, T)>> {
            std::iter::from_fn(take).map(|(id, note)| Ok((id, read(&note?)))).collect()
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS);
        let shares = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined
                .map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<Result<Vec<_>>>()
        })?;
        git.finish()?;
        Ok(shares.into_iter().flatten().collect())
    }

    /// Writes a notes commit on top of the first of `parents`, with `edit` applied to the text of
    /// the note on each of `objects`. `None` if that changes no note.
    pub fn edit_notes(
        &self,
        parents: &[Oid],
        objects: &[Oid],
        message: &str,
        mut edit: impl FnMut(Oid, &[u8]) -> Result<Vec<u8>>,
    ) -> Result<Option<Oid>> {
        let attempt = "cannot write to the notes";
        let store = &self.gix.objects;
        let before = self.tree_of(parents.first().copied().unwrap_or(self.empty_tree()))?;
        let mut notes = State::new(before, store).context(attempt)?;
        for &object in objects {
            let old = notes
                .get(&object, store)
                .context(attempt)?
                .map(|blob| self.blob(blob))
                .transpose()?
                .unwrap_or_default();
            let new = edit(object, &old)?;
            if new != old {
                let blob = self.gix.write_blob(new).context(attempt)?.detach();
                notes.edit(object, Some(blob), store).context(attempt)?;
            }
        }
        let after = notes.write(store).context(attempt)?;
        if after == before && parents.len() < 2 {
            return Ok(None);
        }
        history::write_commit(&self.gix, after, parents, message, (self.clock)().as_second())
            .map(Some)
    }
}

/// One answer of `git cat-file --batch`: a line `<id> blob <size>`, the content, and a line end.
fn next_blob(output: &mut impl BufRead, id: Oid) -> Result<Vec<u8>> {
    let unreadable = || {
        Error::new(format!("cannot read the note {id}"))
            .then(Next::new("check the repository", ["git", "fsck"]))
    };
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    let header = decode::lossy(&header);
    let size = header.trim_end().strip_prefix(&format!("{id} blob "));
    let size: usize = size.and_then(|size| size.parse().ok()).ok_or_else(unreadable)?;
    let mut content = vec![0; size + 1];
    output.read_exact(&mut content).map_err(|_| unreadable())?;
    content.truncate(size);
    Ok(content)
}
