//! Earlier rounds, brought up to the present change.

use std::collections::{BTreeSet, HashMap};

use super::Session;
use crate::change::{Change, Patch, visible};
use crate::git::{Files, Oid, RepoPath, lines};
use crate::ledger::SnapshotRef;
use crate::model::brief::SinceLastReview;
use crate::model::record::Record;
use crate::model::review::{Anchor, ReviewedTree};
use crate::model::rounds::Tracked;
use crate::support::error::{Error, Result};
use crate::support::text;

impl Session {
    /// The findings of earlier verdicts, each followed to its present line.
    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let mut all = Tracked::all(self.history()?);
        if let Some(change) = self.change.as_ref().ok().filter(|_| !all.is_empty()) {
            let renamed: HashMap<RepoPath, RepoPath> =
                change.renames()?.into_iter().map(|(to, from)| (from, to)).collect();
            all.iter_mut().for_each(|tracked| follow(tracked, change, &renamed));
        }
        Ok(all)
    }

    pub(super) fn since_last_review(
        &self,
        change: &Change,
        with_patch: bool,
    ) -> Result<Option<SinceLastReview>> {
        let Some(last) = self.history()?.verdicts().rfind(|record| record.change_id != change.id)
        else {
            return Ok(None);
        };
        // By fingerprint, so that what a rebase brought in does not count.
        let then: BTreeSet<_> =
            last.files.iter().map(|step| (step.path.clone(), step.fingerprint.clone())).collect();
        let now: BTreeSet<_> =
            change.steps().into_iter().map(|step| (step.path, step.fingerprint)).collect();
        let files: BTreeSet<RepoPath> =
            then.symmetric_difference(&now).map(|(path, _)| path.clone()).collect();
        let reviewed = self.reviewed_tree(change, last)?;
        let patch = |reviewed: &Files| {
            self.patch_between(reviewed, &change.after, files.iter(), false)
                .map(|patch| text::lossy(&patch))
        };
        Ok(Some(SinceLastReview {
            round: self.history()?.round_of(&last.change_id),
            route: last.route.map(|route| route.to_string()).unwrap_or_default(),
            patch: reviewed.as_ref().filter(|_| with_patch).map(patch).transpose()?,
            no_patch_reason: reviewed
                .is_none()
                .then(|| "the tree that was reviewed then is not in this clone".to_owned()),
            files: files.into_iter().collect(),
        }))
    }

    /// All that `record` was about, binary files included, to be applied again after a revert.
    pub(super) fn reviewed_patch(&self, record: &Record) -> Result<Vec<u8>> {
        let change = self.measured()?;
        let gone = || {
            Error::new(
                "the reviewed change is not in this clone, so its patch cannot be saved; run this where it was reviewed",
            )
        };
        let after = if change.id == record.change_id {
            change.after.clone()
        } else {
            self.reviewed_tree(change, record)?.ok_or_else(gone)?
        };
        let before = Files::at(&change.repo, record.base_and_head().ok_or_else(gone)?.0)?;
        let paths = record
            .files
            .iter()
            .map(|step| &step.path)
            .filter(|path| path.to_string() != self.item.id);
        self.patch_between(&before, &after, paths, true)
    }

    fn patch_between<'a>(
        &self,
        old: &Files,
        new: &Files,
        paths: impl Iterator<Item = &'a RepoPath>,
        binary: bool,
    ) -> Result<Vec<u8>> {
        let repo = &self.measured()?.repo;
        let side =
            |files: &Files, path| visible(repo, &self.project.account, path, files.entry(path)?);
        let sides = paths
            .map(|path| Ok((path, side(old, path)?, side(new, path)?)))
            .collect::<Result<Vec<_>>>()?;
        Patch::between(repo, sides.into_iter(), binary)
    }

    fn reviewed_tree(&self, change: &Change, record: &Record) -> Result<Option<Files>> {
        let repo = &change.repo;
        let kept =
            record.items.first().and_then(|item| SnapshotRef::last_reviewed(item).read(repo));
        let commit = match (kept, record.base_and_head()) {
            (Some((pin, commit, _)), _) if pin.change_id == record.change_id => commit,
            (_, Some((_, head))) if repo.has(head) && self.project.holds(repo, head, record)? => {
                head
            }
            _ => return Ok(None),
        };
        Files::at(repo, commit).map(Some)
    }
}

/// Through the diff where the cited version is here, and by the line's neighbours where it is not.
fn follow(tracked: &mut Tracked, change: &Change, renamed: &HashMap<RepoPath, RepoPath>) {
    let finding = tracked.raised.finding.clone();
    let Some(cited) = finding.file else { return };
    let same_file = [Some(&cited), renamed.get(&cited)]
        .into_iter()
        .flatten()
        .find(|path| change.after.exists(path).unwrap_or(false));
    let (Some(line), Some(anchor)) = (finding.line, tracked.raised.anchor.clone()) else {
        return same_file
            .into_iter()
            .for_each(|path| tracked.move_to(path.clone(), finding.line, None));
    };
    let by_diff = || {
        let path = same_file.unwrap_or(&cited);
        let then =
            Oid::from_hex(anchor.blob.as_bytes()).ok().filter(|blob| change.repo.has(*blob))?;
        let edits = lines::diff(&change.repo.blob(then).ok()?, &change.cited_version(path)?.1);
        Some((path.clone(), lines::follow(&edits, line.first.checked_sub(1)?)? + 1))
    };
    let by_neighbours = |path: &RepoPath, anchor: &Anchor| {
        Some((anchor.find(&change.cited_version(path)?.1, line.first)?, path.clone()))
    };
    // A file that the change both added and renamed is in no rename that git can see.
    let in_other_files = || {
        let others = change
            .reviewable_files()
            .filter(|file| file.delta.new.is_some() && Some(file.path()) != same_file);
        let found = others.filter_map(|file| by_neighbours(file.path(), &anchor));
        found
            .filter(|((_, agreeing), _)| same_file.is_none() || *agreeing >= 3)
            .max_by_key(|((_, agreeing), _)| *agreeing)
    };
    let searched = || {
        same_file
            .and_then(|path| by_neighbours(path, &anchor))
            .or_else(in_other_files)
            .map(|((line, _), path)| (path, line))
    };
    match same_file.and_then(|_| by_diff()).or_else(searched).or_else(by_diff) {
        Some((path, first)) => {
            let anchor = change.anchor(&path, first);
            tracked.move_to(path, Some(line.moved_to(first)), anchor);
        }
        None => {
            tracked.is_gone = true;
            tracked.move_to(same_file.unwrap_or(&cited).clone(), Some(line), Some(anchor));
        }
    }
}
