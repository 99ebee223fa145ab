//! Where a record's steps lie in a range.
//!
//! A step stands for its own two versions, and for every pair of the range's versions that it can be
//! shown to be about. Each way of showing that is one function here.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::fate;
use super::range_files::RangeFiles;
use crate::change::{File, Measure, Traces, Versions};
use crate::git::{Entry, Oid, RepoPath, lines};
use crate::model::gate::coverage::{Edge, Edges};
use crate::model::gate::{Bearing, Fate, Placement};
use crate::model::record::Record;
use crate::model::step::{Step, Version};
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;

/// How many of a file's latest steps are tried as the start of a chain that was moved and squashed.
const CHAIN_STARTS: usize = 32;

pub struct Placer<'a> {
    range: &'a RangeFiles<'a>,
    traces: Traces<'a>,
    commits: HashSet<Oid>,
}

impl<'a> Placer<'a> {
    pub fn new(range: &'a RangeFiles<'a>) -> Placer<'a> {
        let commits = range.project.trees.commits.iter().map(|commit| commit.id).collect();
        Placer { range, traces: Traces::in_change(range.change), commits }
    }

    pub fn place(&self, record: Rc<Record>) -> Result<Placement> {
        let (range, change) = (self.range, self.range.change);
        let mut edges = Edges::new();
        // The steps that the base lacks, and the paths of those among them that the range makes.
        let (mut to_make, mut made_here) = (Vec::new(), BTreeSet::new());
        for step in record.files.iter().filter(|step| !range.is_account(step)) {
            let (own, mut found) = (range.edge_of(step), range.same_edits(step)?);
            if range.ends(&step.path)?.0 == own.1 {
                // The base has it already, so the verdict holds whether or not the step is taken.
                found.push((own.1, own.1));
            } else {
                // After a merge of the trunk, the step's own commits are here and lead nowhere.
                if found.is_empty() || !range.starts_at_the_base(&step.path)? {
                    found.extend(self.beside_the_trunk(step)?);
                }
                to_make.push(step);
                made_here.extend((!found.is_empty()).then_some(&step.path));
                if let Some(rest) = self.rest_of(step)? {
                    made_here.insert(&step.path);
                    found.push(rest);
                }
            }
            found.push(own);
            edges.insert(step.path.clone(), found);
        }
        // This reads whole files, so it is not asked of a record that has nothing here.
        for step in if made_here.is_empty() { Vec::new() } else { to_make.clone() } {
            let base = range.ends(&step.path)?.0;
            let is_ours = made_here.contains(&step.path) && range.starts_at_the_base(&step.path)?;
            if !is_ours && self.is_in_the_base(step)? {
                edges.entry(step.path.clone()).or_default().push((base, base));
                to_make.retain(|other| other.path != step.path);
                made_here.remove(&step.path);
            }
        }
        // A pass needs the very edit. A rejection is not shaken off by more edits, or by the trunk's.
        for step in to_make.iter().filter(|_| record.is_new_rejection()) {
            if !made_here.contains(&step.path) && self.traces.has_rejected_part(&record, step)? {
                made_here.insert(&step.path);
            }
        }
        let is_missing = |step: &&&Step| !made_here.contains(&step.path);
        let missing: Vec<&Step> = to_make.iter().filter(is_missing).copied().collect();
        let lost_because =
            if record.is(Route::Accept) { self.lost_because(&record, &missing)? } else { None };
        let is_on_a_commit =
            record.base_and_head().is_some_and(|(_, head)| self.commits.contains(&head))
                && edges.keys().any(|path| change.file(path).is_some());
        let starts_alike = |(step, file): (&Step, &File)| {
            step.path == *file.path() && step.from() == file.versions().0
        };
        let bearing = if is_on_a_commit
            || (missing.is_empty() && !made_here.is_empty())
            || self.objects_to_a_part(&record, &made_here, &missing)
        {
            Bearing::Sure
        } else if !made_here.is_empty() || lost_because.is_some() {
            Bearing::Partial
        } else if record.files.len() == change.reviewable_files().count()
            && record.files.iter().zip(change.reviewable_files()).all(starts_alike)
        {
            Bearing::SameStart
        } else {
            Bearing::None
        };
        let fate = if record.is(Route::Accept) {
            Fate::Changed
        } else if made_here.is_empty() && !to_make.is_empty() && self.is_of_later_work(&record) {
            Fate::Gone
        } else {
            fate::of(range, &self.traces, &record, &to_make, &edges)?
        };
        let has_landed = to_make.is_empty();
        if let Some(mut rest) = self.remainder(&record)? {
            rest.iter_mut()
                .for_each(|(path, own)| own.extend(edges.remove(path).unwrap_or_default()));
            edges = rest;
        }
        Ok(Placement { record, edges, bearing, has_landed, fate, lost_because })
    }

    /// Whether a rejection is about this range although only some of its edits are here: dropping a
    /// file must not shake it off. Yet the branch that a rejected one is stacked on has some too.
    fn objects_to_a_part(
        &self,
        record: &Record,
        made_here: &BTreeSet<&RepoPath>,
        missing: &[&Step],
    ) -> bool {
        let change = self.range.change;
        let mut cited = record.findings_to_fix().filter_map(|raised| raised.finding.file.as_ref());
        let is_below_it = || {
            change.reviewable_files().all(|file| made_here.contains(file.path()))
                || record
                    .base_and_head()
                    .is_some_and(|(_, head)| change.repo.is_ancestor(change.head, head))
        };
        record.is_new_rejection()
            && !made_here.is_empty()
            && (cited.any(|path| made_here.contains(path))
                || (made_here.len() >= missing.len() && !is_below_it()))
    }

    /// The range's whole edit to a file, if head is the reviewed version plus edits of the trunk.
    ///
    /// ```text
    /// from ── T ── base ── head    T is the trunk's. It may hold a reviewed edit too.
    ///   └──── to
    /// ```
    fn beside_the_trunk(&self, step: &Step) -> Result<Option<Edge>> {
        let range = self.range;
        let (base, head) = range.ends(&step.path)?;
        let (Some(from), Some(to)) = (step.from(), step.to()) else { return Ok(None) };
        let has_mode =
            |version: Version, like: Entry| version.is_some_and(|entry| entry.mode == like.mode);
        if base == head
            || base == Some(from)
            || range.edits_of(&step.path).iter().any(|(_, (_, made))| *made == Some(from))
            || !has_mode(base, from)
            || !has_mode(head, to)
        {
            return Ok(None);
        }
        let (Some(from), Some(base_text), Some(head_text)) =
            (range.change.text(Some(from))?, range.change.text(base)?, range.change.text(head)?)
        else {
            return Ok(None);
        };
        let is_reviewed = |text| range.change.is_text_of(to, text);
        let versions = Versions { from: &from, base: &base_text, head: &head_text };
        Ok(versions.match_reviewed(step.growth, is_reviewed).then_some((base, head)))
    }

    /// Whether the base is the reviewed version plus other edits of the trunk.
    ///
    /// ```text
    /// from ── T ── base    T makes the reviewed edit, and another one elsewhere in the file.
    ///   └──── to           A rebase then leaves the range with no edit to this file.
    /// ```
    fn is_in_the_base(&self, step: &Step) -> Result<bool> {
        let range = self.range;
        let (Some(from), Some(to), Some(base)) =
            (step.from(), step.to(), range.ends(&step.path)?.0)
        else {
            return Ok(false);
        };
        if base.id == from.id || base.mode != to.mode {
            return Ok(false);
        }
        let (Some(from), Some(base)) =
            (range.change.text(Some(from))?, range.change.text(Some(base))?)
        else {
            return Ok(false);
        };
        let versions = Versions { from: &from, base: &base, head: &base };
        Ok(versions.match_reviewed(step.growth, |text| range.change.is_text_of(to, text)))
    }

    /// Whether the record's change starts where the range ends, or after that.
    ///
    /// ```text
    /// base ── head ── B    A rejection of B alone says nothing against the commits below it.
    /// ```
    fn is_of_later_work(&self, record: &Record) -> bool {
        let change = self.range.change;
        !self.range.project.trees.with_uncommitted
            && record
                .base_and_head()
                .is_some_and(|(base, _)| change.repo.is_ancestor(change.head, base))
    }

    /// From the base to the step's end, where the base has made some of the step's edits and no others.
    ///
    /// ```text
    /// from ── base ── to    The branch below was squash-merged, so `base` is a new commit.
    ///   └─── step ────┘
    /// ```
    fn rest_of(&self, step: &Step) -> Result<Option<Edge>> {
        let range = self.range;
        let (base, (from, to)) = (range.ends(&step.path)?.0, range.edge_of(step));
        let mode = |version: Version| version.map(|entry| entry.mode);
        if !range.has(&step.path, to)
            || range.has(&step.path, from)
            || base.is_none()
            || mode(base) != mode(to)
        {
            return Ok(None);
        }
        let (Some(old), Some(partway), Some(new)) =
            (range.change.text(from)?, range.change.text(base)?, range.change.text(to)?)
        else {
            return Ok(None);
        };
        Ok(lines::is_partway(&old, &partway, &new).then_some((base, to)))
    }

    /// From the base to what was reviewed, where the base lies inside the verdict's own commits.
    ///
    /// ```text
    /// old base ── A ── B    A has been pushed and is the base now.
    ///     └── verdict ─┘    What B undoes of A is in no step, and was reviewed all the same.
    /// ```
    fn remainder(&self, record: &Record) -> Result<Option<Edges>> {
        let range = self.range;
        let (repo, base) = (&range.change.repo, range.change.base);
        // What a merge brought in is the trunk's work, not the verdict's own.
        let is_own = |from: Oid, to: Oid| {
            let first_parents = std::iter::successors(Some(to), |id| {
                repo.commit(*id).ok()?.parents.first().copied()
            });
            first_parents.take_while(|id| *id != from).any(|id| id == base)
        };
        let is_inside = |(from, to): &(Oid, Oid)| {
            *from != base
                && !self.commits.contains(from)
                && record.files.iter().any(|step| range.has(&step.path, step.to()))
                && repo.is_ancestor(base, *to)
                && repo.is_ancestor(*from, base)
                && is_own(*from, *to)
        };
        let Some((its_base, _)) = record.base_and_head().filter(is_inside) else { return Ok(None) };
        let mut reviewed: BTreeMap<RepoPath, Version> = BTreeMap::new();
        for delta in repo.diff_trees(repo.tree_of(its_base)?, repo.tree_of(base)?)? {
            reviewed.insert(delta.path.clone(), range.judged(&delta.path, delta.old)?);
        }
        let steps = record.files.iter().filter(|step| !range.is_account(step));
        reviewed.extend(steps.map(|step| (step.path.clone(), range.edge_of(step).1)));
        let mut edges = Edges::new();
        for (path, to) in reviewed {
            let from = range.ends(&path)?.0;
            edges.extend((from != to).then(|| (path, vec![(from, to)])));
        }
        Ok(Some(edges))
    }

    /// The ends of a chain of steps whose whole edit is the range's edit to `path`.
    ///
    /// ```text
    /// old base ── A ── B        A and B passed one by one,
    /// base ────── A+B           and were then rebased and squashed.
    /// ```
    pub fn same_chain(&self, path: &RepoPath, steps: &[&Step]) -> Result<Option<Edge>> {
        let repo = &self.range.change.repo;
        let Some(wanted) = self.range.change.file(path).and_then(|file| file.measure.as_ref())
        else {
            return Ok(None);
        };
        let mut onward: HashMap<Version, Vec<&Step>> = HashMap::new();
        steps.iter().for_each(|step| onward.entry(step.from()).or_default().push(step));
        let reached: HashSet<Version> = steps.iter().map(|step| step.to()).collect();
        let is_here = |version: Version| version.is_none_or(|entry| repo.has(entry.id));
        let is_a_start =
            |(age, step): &(usize, &&Step)| *age < CHAIN_STARTS || !reached.contains(&step.from());
        for (_, first) in steps
            .iter()
            .rev()
            .enumerate()
            .filter(is_a_start)
            .filter(|(_, step)| is_here(step.from()))
        {
            let (mut pending, mut seen) = (vec![(first.to(), first.growth)], HashSet::new());
            while let Some((version, growth)) = pending.pop() {
                if growth == wanted.growth
                    && is_here(version)
                    && Measure::of(repo, path, first.from(), version)?.fingerprint
                        == wanted.fingerprint
                {
                    return Ok(Some((first.from(), version)));
                }
                let next =
                    onward.get(&version).filter(|_| seen.insert(version)).into_iter().flatten();
                pending.extend(next.map(|step| (step.to(), growth.saturating_add(step.growth))));
            }
        }
        Ok(None)
    }

    /// Why a pass does not cover a range whose author has changed nothing since.
    fn lost_because(&self, pass: &Record, missing: &[&Step]) -> Result<Option<String>> {
        for step in missing {
            if let Some(what) = self.moved_by_the_trunk(step)? {
                return Ok(Some(format!("since it passed, the trunk has {what}")));
            }
        }
        let change = self.range.change;
        if !missing.is_empty() || pass.base_and_head() != Some((change.base, change.head)) {
            return Ok(None);
        }
        let left_out: Vec<&RepoPath> = change
            .reviewable_files()
            .map(File::path)
            .filter(|path| pass.step_on(path).is_none())
            .collect();
        Ok((!left_out.is_empty()).then(|| {
            format!(
                "its reviewer was not shown {}; only account goes unreviewed",
                text::some_of(&left_out, 10)
            )
        }))
    }

    /// What became of the step's file, if the range makes the same edit under another name or mode.
    fn moved_by_the_trunk(&self, step: &Step) -> Result<Option<String>> {
        let (change, path) = (self.range.change, &step.path);
        let (Some(from), Some(to)) = (step.from(), step.to()) else { return Ok(None) };
        let may_be_it = match self.range.ends(path)?.0 {
            Some(base) if base.mode == from.mode => return Ok(None),
            Some(_) => Vec::from_iter(change.reviewable(path)),
            None => change.reviewable_files().collect(),
        };
        for file in may_be_it.into_iter().filter(|file| {
            file.measure.as_ref().is_some_and(|measure| measure.growth == step.growth)
        }) {
            let (Some(base), Some(head)) = file.versions() else { continue };
            let (old, new) = (Entry { id: base.id, ..from }, Entry { id: head.id, ..to });
            if base.mode.is_file()
                && head.mode.is_file()
                && Measure::of(&change.repo, path, Some(old), Some(new))?.fingerprint
                    == step.fingerprint
            {
                return Ok(Some(match file.path() {
                    now if now == path => format!("changed the mode of {path}"),
                    now => format!("renamed {path} to {now}"),
                }));
            }
        }
        Ok(None)
    }
}
