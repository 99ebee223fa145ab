//! Notes trees, read and written without touching a ref.

use gix::note::plumbing::State;

use super::{Mode, Oid, Repo, history, objects};
use crate::support::error::{Context, Result};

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
