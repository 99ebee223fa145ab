//! Keeping a subject's change under a local ref, and opening it again from there.

use std::rc::Rc;

use super::{Subject, choice, part};
use crate::change::{CommitRange, UncommittedWork};
use crate::git::{Oid, RepoPath};
use crate::integrations::items::item_source::ItemName;
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::ledger::{Pin, Snapshot, SnapshotRef};
use crate::model::item::Item;
use crate::support::error::{Context, Result};
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use crate::workspace::selection::Selection;

impl<'w> Subject<'w> {
    pub fn keep(&self, name: &SnapshotRef) -> Result<()> {
        let change = self.measured()?;
        let mut overlay = change.overlay.clone();
        let is_judged =
            |path: &RepoPath| change.file(path).is_some_and(|file| file.measure.is_some());
        overlay.retain(|path, _| is_judged(path) || !self.project.account.is_withheld(path));
        let pin = Pin {
            change_id: change.id.clone(),
            base: change.base.to_string(),
            branch: self.project.branch.clone(),
            item: self.first().id.clone(),
            more_items: self.ids().split_off(1),
            no_item: self.has_no_item(),
            protocol: self.protocol.name().to_owned(),
            assignment: self.assignments(),
        };
        name.write(change, &overlay, &pin)
    }

    /// The change that `room` or `run` pinned, whatever has happened to the work since.
    pub fn pinned(
        workspace: &'w Workspace,
        selection: &Selection,
        change_id: &str,
    ) -> Result<Option<Subject<'w>>> {
        let repo = workspace.repo()?;
        let Some(Snapshot { pin, commit, head }) = SnapshotRef::pinned(change_id).read(repo)?
        else {
            return Ok(None);
        };
        let base = Oid::from_hex(pin.base.as_bytes()).context("the pin is damaged")?;
        let range = CommitRange::between(base, head, &pin.base, "pinned");
        let project = Project::committed(workspace, range, pin.branch.clone())?;
        let mut items = if !selection.items.is_empty() {
            choice::choose(workspace, &project, selection, &[])?.items
        } else if pin.no_item {
            vec![Item::branch(&pin.item)]
        } else {
            let finder = choice::Finder::new(workspace, &project, selection);
            pin.items().map(|id| finder.get(&ItemName::id(id))).collect::<Result<_>>()?
        };
        choice::keep_each_once(&mut items);
        let mut change = project.measure(&UncommittedWork::stored(repo, head, commit)?)?;
        if change.id != change_id {
            return Ok(None);
        }
        let warnings = part::narrow(workspace, &project, &mut change, &selection.paths)?;
        let protocol = selection.protocol.or(ProtocolRef::named(&pin.protocol));
        let selection = Selection { protocol, ..selection.clone() };
        let mut subject =
            Subject::new(workspace, selection, Rc::new(project), items, Ok(Rc::new(change)));
        subject.warnings.extend(warnings);
        Ok(Some(subject))
    }
}
