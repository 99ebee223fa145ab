//! A branch's first-parent commits, and where among them an edit was made.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::range_files::RangeFiles;
use crate::change::{Change, CommitRange, Trees};
use crate::git::{self, Commit, Files, Oid, Repo, RepoPath};
use crate::ledger::Key;
use crate::model::gate::coverage::Edge;
use crate::model::step::Step;
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::policy::RulesOf;
use crate::workspace::project::Project;

/// Successive commits, by their positions in a [`Timeline`].
pub type Span = RangeInclusive<usize>;

pub struct Timeline<'a> {
    /// Oldest first.
    pub commits: &'a [Commit],
    range: RangeFiles<'a>,
    positions: HashMap<Oid, usize>,
    /// The files that each commit changes.
    paths: Vec<Vec<RepoPath>>,
}

/// `tip` and its first parents, newest first. In a shallow clone, they end before the commit whose
/// parent is missing.
pub fn first_parents(repo: &Repo, tip: Oid) -> impl Iterator<Item = Result<Commit>> {
    let mut next = Some(tip);
    let commits = std::iter::from_fn(move || {
        let commit = repo.commit(next.take()?);
        next = commit.as_ref().ok().and_then(|commit| commit.parents.first().copied());
        Some(commit)
    });
    let is_shallow = repo.is_shallow();
    commits.take_while(move |commit| {
        let parent = commit.as_ref().ok().and_then(|commit| commit.parents.first());
        !is_shallow || parent.is_none_or(|parent| repo.has(*parent))
    })
}

/// Successive first-parent commits as a project, under the rules that held before the first of them.
/// Nothing is read from the working tree, which is of another time.
pub fn project_of(workspace: &Workspace, commits: &[Commit]) -> Result<Project> {
    let repo: &Rc<Repo> = workspace.repo()?;
    let (first, last) =
        commits.first().zip(commits.last()).ok_or_else(|| Error::new("there are no commits"))?;
    let (base, head) = (first.parents.first().copied().unwrap_or(repo.empty_tree()), last.id);
    let reason = "the first parent".to_owned();
    let trees = Trees {
        repo: Some(Rc::clone(repo)),
        range: Ok(CommitRange { base, head, base_ref: git::short(base), reason }),
        base_commit: Some(base),
        base: Files::at(repo, base)?,
        head: Files::at(repo, head)?,
        working: None,
        with_uncommitted: false,
        commits: commits.to_vec(),
    };
    // No key is valid at a time that cannot be written down.
    let time = jiff::Timestamp::from_second(last.seconds).unwrap_or(jiff::Timestamp::MAX);
    Project::under(workspace, trees, None, RulesOf::ItsTime(time))
}

impl Timeline<'_> {
    /// Hands `read` the timeline of `commits`, which are successive first parents, oldest first.
    pub fn with<T>(
        workspace: &Workspace,
        commits: &[Commit],
        read: impl FnOnce(&Timeline) -> Result<T>,
    ) -> Result<T> {
        let mut project = project_of(workspace, commits)?;
        // Here a merge is one commit that makes all the edits of its branch.
        project.trees.commits.iter_mut().for_each(|commit| commit.parents.truncate(1));
        let change: Change = project.measure(&Default::default())?;
        let range = RangeFiles::read(&project, &change)?;
        let positions: HashMap<Oid, usize> =
            commits.iter().map(|commit| commit.id).zip(0..).collect();
        let mut paths = vec![Vec::new(); commits.len()];
        for path in range.paths() {
            range.touching(path).for_each(|id| paths[positions[&id]].push(path.clone()));
        }
        read(&Timeline { commits, range, positions, paths })
    }

    /// What the verdicts that could lie here are looked up by.
    pub fn keys(&self) -> HashSet<Key> {
        self.range.keys()
    }

    pub fn position(&self, commit: Oid) -> Option<usize> {
        self.positions.get(&commit).copied()
    }

    pub fn changed_by(&self, position: usize) -> &[RepoPath] {
        self.paths.get(position).map_or(&[], Vec::as_slice)
    }

    /// The files in which `span` as a whole changes more than account.
    pub fn changed_over(&self, span: &Span) -> HashSet<&RepoPath> {
        let mut ends: HashMap<&RepoPath, Edge> = HashMap::new();
        for position in span.clone() {
            for path in self.changed_by(position) {
                let edits = self.range.edits_of(path);
                let index = edits.partition_point(|(id, _)| self.positions[id] < position);
                let (_, (old, new)) = edits[index];
                ends.entry(path).or_insert((old, new)).1 = new;
            }
        }
        ends.into_iter().filter(|(_, (old, new))| old != new).map(|(path, _)| path).collect()
    }

    /// Each shortest span that makes the step's edit. There are several if it was reverted and made again.
    pub fn spans_making(&self, step: &Step) -> Result<Vec<Span>> {
        let exact = self.spans_between(&step.path, self.range.edge_of(step));
        if !exact.is_empty() {
            return Ok(exact);
        }
        let moved = self.range.same_edits(step)?;
        Ok(moved.into_iter().flat_map(|edge| self.spans_between(&step.path, edge)).collect())
    }

    fn spans_between(&self, path: &RepoPath, (from, to): Edge) -> Vec<Span> {
        let (mut spans, mut start) = (Vec::new(), None);
        for (commit, (old, new)) in self.range.edits_of(path) {
            if *old == from {
                start = Some(self.positions[commit]);
            }
            if *new == to {
                spans.extend(start.take().map(|start| start..=self.positions[commit]));
            }
        }
        spans
    }
}
