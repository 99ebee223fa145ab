//! The change under review: which files differ, and its identity.

mod fingerprint;
mod follow;
mod listing;
mod look_alikes;
mod patch;
mod range;
mod readable;
mod reviewed_tree;
mod same_change;
mod trees;
mod uncommitted;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

pub use fingerprint::{CONTEXT, Measure, edit_hash};
pub use patch::Patch;
pub use range::{CommitRange, needs_fetch, remote_default_branch, usual_trunk};
pub use readable::lock_file::{self, is_lock_file};
pub use same_change::{holds, is_account};
pub use trees::Trees;
pub use uncommitted::{ROOM_MARK, SAVED_OUTPUT_OPENINGS, UncommittedWork, Unwanted};

use crate::git::{Delta, Entry, Files, Oid, Overlay, Repo, RepoPath, Stage};
use crate::model::account::{Redaction, Redactor};
use crate::model::changed_file::LeftOut;
use crate::model::step::{Step, Version};
use crate::support::error::Result;
use crate::support::limits;

/// What a reviewer may see of one version of a file.
#[derive(Clone, Copy)]
pub struct Visible {
    /// The version that a verdict is about.
    pub judged: Entry,
    /// The version that a patch or a room shows. It differs from `judged` only for a story.
    pub shown: Entry,
}

/// `None` where the file is absent, or is account from end to end.
pub fn visible(
    repo: &Repo,
    account: &dyn Redactor,
    path: &RepoPath,
    entry: Option<Entry>,
) -> Result<Option<Visible>> {
    let Some(entry) = entry else { return Ok(None) };
    if !entry.mode.is_file() {
        return Ok(Some(Visible { judged: entry, shown: entry }));
    }
    let redaction = match account.by_path(path) {
        Some(redaction) => redaction,
        // No format that we read is this large.
        None if repo.size(entry.id)? > limits::EXPORT.bytes => Redaction::Nothing,
        None => account.by_content(path, &repo.blob(entry.id)?),
    };
    let version = |text: String| repo.remember(text.into_bytes()).map(|id| Entry { id, ..entry });
    Ok(match redaction {
        Redaction::Nothing => Some(Visible { judged: entry, shown: entry }),
        Redaction::Sections { blanked, essence } => {
            Some(Visible { judged: version(essence)?, shown: version(blanked)? })
        }
        Redaction::Tracker | Redaction::Everything => None,
    })
}

/// One path that differs.
#[derive(Clone)]
pub struct File {
    pub delta: Delta,
    pub stage: Stage,
    pub old: Option<Visible>,
    pub new: Option<Visible>,
    /// `None` if only account changed in it.
    pub measure: Option<Rc<Measure>>,
}

impl File {
    fn read(repo: &Repo, account: &dyn Redactor, delta: Delta, stage: Stage) -> Result<File> {
        let (old, new) = (
            visible(repo, account, &delta.path, delta.old)?,
            visible(repo, account, &delta.path, delta.new)?,
        );
        let mut file = File { delta, stage, old, new, measure: None };
        let (from, to) = file.versions();
        if from != to {
            file.measure = Some(Rc::new(Measure::of(repo, &file.delta.path, from, to)?));
        }
        Ok(file)
    }

    pub fn path(&self) -> &RepoPath {
        &self.delta.path
    }

    pub fn versions(&self) -> (Version, Version) {
        (self.old.map(|side| side.judged), self.new.map(|side| side.judged))
    }

    /// Whether any of its text is kept from the reviewer.
    pub fn holds_account(&self) -> bool {
        let shown = |side: Option<Visible>| side.map(|side| side.shown);
        shown(self.old) != self.delta.old || shown(self.new) != self.delta.new
    }

    pub fn step(&self) -> Option<Step> {
        let (old, new) = self.versions();
        self.measure.as_ref().map(|measure| {
            let step =
                Step::new(self.path().clone(), old, new, &measure.fingerprint, measure.growth);
            step.with_edits(measure.edits.clone())
        })
    }
}

pub struct Change {
    pub repo: Rc<Repo>,
    pub base: Oid,
    pub head: Oid,
    pub id: String,
    /// By path, with a rename as a deletion and an addition.
    pub files: Vec<File>,
    pub before: Files,
    pub after: Files,
    /// The uncommitted part.
    pub overlay: Overlay,
    pub left_out: Vec<LeftOut>,
    /// The files that this review is about, where that is not all. The gate still judges them all.
    pub part: Option<BTreeSet<RepoPath>>,
}

/// The files that have been read for other changes from the same base.
pub type KnownFiles = HashMap<Delta, File>;

impl Change {
    /// From `base` to `head`, with `work` on top.
    pub fn measure(
        repo: &Rc<Repo>,
        account: &dyn Redactor,
        base: Oid,
        head: Oid,
        work: &UncommittedWork,
    ) -> Result<Change> {
        Change::measure_with(repo, account, base, head, work, &KnownFiles::new())
    }

    /// The same, without reading a file again that is `known`.
    pub fn measure_with(
        repo: &Rc<Repo>,
        account: &dyn Redactor,
        base: Oid,
        head: Oid,
        work: &UncommittedWork,
        known: &KnownFiles,
    ) -> Result<Change> {
        let before = Files::at(repo, base)?;
        let committed = repo.diff_trees(repo.tree_of(base)?, repo.tree_of(head)?)?;
        let blobs = committed
            .iter()
            .flat_map(|delta| [delta.old, delta.new])
            .flatten()
            .filter(|entry| entry.mode.is_file());
        repo.fetch_promised(base, head, blobs.map(|entry| entry.id))?;
        let mut deltas: BTreeMap<RepoPath, Delta> =
            committed.into_iter().map(|delta| (delta.path.clone(), delta)).collect();
        for (path, new) in &work.overlay {
            deltas.insert(
                path.clone(),
                Delta { path: path.clone(), old: before.entry(path)?, new: *new },
            );
        }
        let read = |delta: Delta| {
            let stage = work.stages.get(&delta.path).copied().unwrap_or_default();
            known.get(&delta).cloned().map_or_else(|| File::read(repo, account, delta, stage), Ok)
        };
        let files: Vec<File> = deltas
            .into_values()
            .filter(|delta| delta.old != delta.new)
            .map(read)
            .collect::<Result<_>>()?;
        Ok(Change {
            repo: Rc::clone(repo),
            base,
            head,
            id: fingerprint::change_id(files.iter().filter_map(|file| file.measure.as_deref())),
            files,
            before,
            after: Files::with_overlay(repo, head, work.overlay.clone())?,
            overlay: work.overlay.clone(),
            left_out: work.left_out.clone(),
            part: None,
        })
    }

    /// The files that a verdict is about: those in which more than account changed.
    pub fn reviewable_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.measure.is_some())
    }

    pub fn is_under_review(&self, path: &RepoPath) -> bool {
        self.part.as_ref().is_none_or(|part| part.contains(path))
    }

    /// The reviewable files that are in the part.
    pub fn files_under_review(&self) -> impl Iterator<Item = &File> {
        self.reviewable_files().filter(|file| self.is_under_review(file.path()))
    }

    /// How many reviewable files are not in the part.
    pub fn files_left_to_others(&self) -> usize {
        self.reviewable_files().count() - self.files_under_review().count()
    }

    pub fn is_empty(&self) -> bool {
        self.reviewable_files().next().is_none()
    }

    pub fn file(&self, path: &RepoPath) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path().cmp(path))
            .ok()
            .map(|index| &self.files[index])
    }

    pub fn reviewable(&self, path: &RepoPath) -> Option<&File> {
        self.file(path).filter(|file| file.measure.is_some())
    }

    /// The content of a version; `None` if it is no regular file, too large, or not in this clone.
    pub fn text(&self, version: Version) -> Result<Option<Vec<u8>>> {
        let repo = &self.repo;
        match version {
            None => Ok(Some(Vec::new())),
            Some(Entry { mode, id })
                if mode.is_file() && repo.has(id) && repo.size(id)? <= limits::FILE.bytes =>
            {
                repo.blob(id).map(Some)
            }
            Some(_) => Ok(None),
        }
    }

    /// The id of head's tree, unless the change has uncommitted work too.
    pub fn tree(&self) -> Option<String> {
        let is_committed = self.reviewable_files().all(|file| file.stage == Stage::Committed);
        self.after.tree().filter(|_| is_committed).map(|id| id.to_string())
    }

    pub fn steps(&self) -> Vec<Step> {
        self.files.iter().filter_map(File::step).collect()
    }

    /// Lines added and removed.
    pub fn size(&self) -> usize {
        let counts = self.files.iter().filter_map(|file| file.measure.as_ref()?.lines);
        counts.map(|(added, removed)| added + removed).sum()
    }
}
