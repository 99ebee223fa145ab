//! What a change does to the export. The reviewer may not open that file, so we count for them.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::bead::Bead;
use super::export::Export;
use crate::model::account::Comment;
use crate::model::brief::CommentsAdded;
use crate::support::text;

#[derive(Default)]
pub struct ExportEdits {
    pub comments: Vec<CommentsAdded>,
    /// The beads that are gone, or marked as deleted.
    vanished: BTreeSet<String>,
    /// The beads that were closed, and are not any more.
    reopened: BTreeSet<String>,
}

impl ExportEdits {
    /// The two lists have the same files in the same order, each `None` where it is absent. A bead
    /// that moves from one file to another has not vanished.
    pub fn between(old: &[Option<Rc<Export>>], new: &[Option<Rc<Export>>]) -> ExportEdits {
        let mut edits = ExportEdits::default();
        // A line that cannot be read is named by the brief of its own bead.
        let bead = |export: &Export, id: &str| export.bead(id).ok().flatten();
        for (before, after) in old.iter().zip(new) {
            if let Some(before) = before {
                let gone =
                    before.ids().filter(|id| new.iter().flatten().all(|export| !export.has(id)));
                let was_there = |id: &&str| bead(before, id).is_none_or(|bead| !bead.is_deleted());
                edits.vanished.extend(gone.filter(was_there).map(str::to_owned));
            }
            let Some(after) = after else { continue };
            for id in after.changed_since(before.as_deref()) {
                if let Some(now) = bead(after, id) {
                    edits.compare(id, before.as_ref().and_then(|before| bead(before, id)), now);
                }
            }
        }
        edits
    }

    fn compare(&mut self, id: &str, was: Option<Bead>, now: Bead) {
        if let Some(was) = was.as_ref().filter(|was| !was.is_deleted()) {
            if now.is_deleted() {
                self.vanished.insert(id.to_owned());
            } else if was.is_closed() && !now.is_closed() {
                self.reopened.insert(id.to_owned());
            }
        }
        let known: HashSet<&Comment> = was.iter().flat_map(|was| &was.comments.comments).collect();
        let new: Vec<&Comment> =
            now.comments.comments.iter().filter(|comment| !known.contains(comment)).collect();
        if !new.is_empty() {
            let characters = new.iter().map(|comment| comment.text.characters()).sum();
            self.comments.push(CommentsAdded {
                bead: id.to_owned(),
                comments: new.len(),
                characters,
            });
        }
    }

    /// A stale export that is committed over a newer one does both of these.
    pub fn warnings(&self) -> Vec<String> {
        let kinds = [("removes", "from", &self.vanished), ("reopens", "in", &self.reopened)];
        let warning = |(verb, preposition, ids): (&str, &str, &BTreeSet<String>)| {
            let (count, some) = (text::count(ids.len(), "bead"), text::some_of(ids, 5));
            format!("the change {verb} {count} {preposition} the tracker's export: {some}")
        };
        kinds.into_iter().filter(|(.., ids)| !ids.is_empty()).map(warning).collect()
    }
}
