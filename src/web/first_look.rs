//! The first patches of a very large change, to be read while the rest is measured.
//!
//! A change's id takes every file's diff, which is about a second for 5,000 files. Nothing can be
//! marked, typed or recorded on a first look, and the whole page takes its place by itself.

use std::rc::Rc;

use super::review::Review;
use crate::change::{Change, UncommittedWork};
use crate::commands::remark::WriterFlags;
use crate::model::item::Item;
use crate::model::role::role_of;
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

/// A change of fewer files is measured in no more time than a first look would take.
const FEWEST_FILES: usize = 500;
const FILES_SHOWN: usize = 4;

pub struct FirstLook {
    /// Of a change that has only the first few files.
    pub review: Rc<Review>,
    /// How many paths the commits change.
    pub files: usize,
}

impl FirstLook {
    /// `None` if the change is small enough to wait for.
    pub fn of(
        workspace: &Workspace,
        selection: &Selection,
        who: &WriterFlags,
    ) -> Result<Option<FirstLook>> {
        let project = Project::open(workspace, &selection.range)?;
        let (repo, range) = (workspace.repo()?, project.range()?);
        let mut deltas = repo.diff_trees(repo.tree_of(range.base)?, repo.tree_of(range.head)?)?;
        let files = deltas.len();
        if files < FEWEST_FILES || !selection.paths.is_empty() {
            return Ok(None);
        }
        // Whether a file was moved or deleted cannot be told from a few of them.
        deltas.retain(|delta| delta.new.is_some());
        deltas.sort_by_cached_key(|it| (role_of(&it.path), it.path.parent(), it.path.clone()));
        let overlay = deltas.into_iter().take(FILES_SHOWN).map(|it| (it.path, it.new)).collect();
        let work = UncommittedWork { overlay, ..UncommittedWork::default() };
        let change =
            Rc::new(Change::measure(repo, &project.account, range.base, range.base, &work)?);
        let items = vec![Item::branch(project.branch.as_deref().unwrap_or("HEAD"))];
        let subject =
            Subject::new(workspace, selection.clone(), Rc::new(project), items, Ok(change));
        Ok(Some(FirstLook { review: Rc::new(Review::of(&subject, who)?), files }))
    }
}
