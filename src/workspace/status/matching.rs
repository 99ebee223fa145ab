//! Finding the verdicts that bear on a range, and where their steps lie in it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crate::change::{Change, File, Measure, visible};
use crate::git::{Entry, Files, Oid, RepoPath, lines};
use crate::ledger::{Key, Ledger};
use crate::model::coverage::{Coverage, Edge, Edges, cover};
use crate::model::record::Record;
use crate::model::step::{Step, Version};
use crate::support::error::Result;
use crate::workspace::project::Project;

/// The versions that the files take in a range.
pub struct RangeFiles<'a> {
    project: &'a Project,
    change: &'a Change,
    files: HashMap<RepoPath, FileHistory>,
    fingerprints: RefCell<HashMap<(RepoPath, Edge), String>>,
}

/// One file's way through the range.
#[derive(Default)]
struct FileHistory {
    commits: Vec<Oid>,
    /// Each version, and its size.
    versions: BTreeMap<Version, i64>,
}

/// A verdict, and how it lies in the range.
pub struct Match {
    pub record: Rc<Record>,
    edges: Edges,
    /// Every one of its edits is made in the range.
    pub is_whole: bool,
    /// Some are.
    pub is_partial: bool,
    /// The base has all of them already.
    pub has_landed: bool,
    /// It was given at a commit of the range, on a file that the range changes.
    pub is_on_a_commit: bool,
    /// It edits the same files from the same versions.
    pub has_same_start: bool,
}

impl<'a> RangeFiles<'a> {
    pub fn read(project: &'a Project, change: &'a Change) -> Result<RangeFiles<'a>> {
        let mut range =
            RangeFiles { project, change, files: HashMap::new(), fingerprints: RefCell::default() };
        let mut seen: HashMap<RepoPath, (Vec<Oid>, HashSet<Option<Entry>>)> = change
            .reviewable_files()
            .map(|file| {
                (file.path().clone(), (Vec::new(), HashSet::from([file.delta.old, file.delta.new])))
            })
            .collect();
        for commit in &project.trees.commits {
            let is_merge = commit.parents.len() > 1;
            // Against its first parent, a merge also shows all that the trunk did.
            for delta in change
                .repo
                .changed_by(commit)?
                .into_iter()
                .filter(|delta| !is_merge || change.file(&delta.path).is_some())
            {
                let (commits, entries) = seen.entry(delta.path).or_default();
                commits.push(commit.id);
                entries.extend([delta.old, delta.new]);
            }
        }
        for (path, (commits, entries)) in seen {
            let sized = |entry| {
                range
                    .judged(&path, entry)
                    .and_then(|version| Ok((version, Measure::size(&change.repo, version)? as i64)))
            };
            let versions = entries.into_iter().map(sized).collect::<Result<_>>()?;
            range.files.insert(path, FileHistory { commits, versions });
        }
        Ok(range)
    }

    fn judged(&self, path: &RepoPath, entry: Option<Entry>) -> Result<Version> {
        Ok(visible(&self.change.repo, &self.project.account, path, entry)?
            .map(|visible| visible.judged))
    }

    /// A file's versions at the base and at head.
    pub fn ends(&self, path: &RepoPath) -> Result<Edge> {
        match self.change.file(path) {
            Some(file) => Ok(file.versions()),
            None => {
                self.judged(path, self.change.before.entry(path)?).map(|version| (version, version))
            }
        }
    }

    pub fn touching(&self, path: &RepoPath) -> impl Iterator<Item = Oid> {
        self.files.get(path).into_iter().flat_map(|file| file.commits.iter().copied())
    }

    fn fingerprint(&self, path: &RepoPath, edge: Edge) -> Result<String> {
        let key = (path.clone(), edge);
        if let Some(known) = self.fingerprints.borrow().get(&key) {
            return Ok(known.clone());
        }
        let fingerprint = Measure::of(&self.change.repo, path, edge.0, edge.1)?.fingerprint;
        self.fingerprints.borrow_mut().insert(key, fingerprint.clone());
        Ok(fingerprint)
    }

    /// The verdicts on `items`, and those with a step that could lie in the range.
    pub fn matches<'b>(
        &self,
        ledger: &Ledger,
        items: impl Iterator<Item = &'b String>,
    ) -> Result<Vec<Match>> {
        if ledger.is_empty() {
            return Ok(Vec::new());
        }
        let mut keys: HashSet<Key> = items.map(|item| Key::item(item)).collect();
        keys.extend(
            self.project.trees.commits.iter().map(|commit| Key::Head(commit.id.to_string())),
        );
        for (path, file) in &self.files {
            let growths: HashSet<i64> = file
                .versions
                .values()
                .flat_map(|old| file.versions.values().map(move |new| new - old))
                .collect();
            keys.extend(growths.into_iter().map(|growth| Key::Growth(path.clone(), growth)));
            keys.extend(file.versions.keys().flat_map(|version| {
                [Key::From(path.clone(), *version), Key::To(path.clone(), *version)]
            }));
        }
        // After a squash, a chain passes through versions that no commit has.
        let (mut records, mut asked) = (BTreeMap::new(), HashSet::new());
        while !keys.is_empty() {
            asked.extend(keys.iter().cloned());
            let found = ledger.records(keys.drain())?;
            let steps = found.iter().flat_map(|record| &record.files);
            let starts_at_base =
                |step: &Step| self.ends(&step.path).is_ok_and(|(base, _)| base == step.from());
            let onward = steps.filter(|step| {
                asked.contains(&Key::From(step.path.clone(), step.from())) || starts_at_base(step)
            });
            keys.extend(
                onward
                    .map(|step| Key::From(step.path.clone(), step.to()))
                    .filter(|key| !asked.contains(key)),
            );
            records.extend(
                found
                    .into_iter()
                    .filter(|record| record.route.is_some())
                    .map(|record| (record.id.clone(), record)),
            );
        }
        records.into_values().map(|record| self.place(record)).collect()
    }

    fn place(&self, record: Rc<Record>) -> Result<Match> {
        let mut edges = Edges::new();
        let (mut made_here, mut to_make) = (0, 0);
        for step in &record.files {
            let mut found = self.same_edits(step)?;
            if self.ends(&step.path)?.0 == step.to() {
                // The base has it already, so the verdict holds whether or not the step is taken.
                found.push((step.to(), step.to()));
            } else {
                to_make += 1;
                found.extend(self.rest_of(step)?);
                made_here += usize::from(!found.is_empty());
            }
            found.push((step.from(), step.to()));
            edges.insert(step.path.clone(), found);
        }
        let is_whole = made_here > 0 && made_here == to_make;
        let shares_a_file = edges.keys().any(|path| self.change.file(path).is_some());
        let starts_alike = |(step, file): (&Step, &File)| {
            step.path == *file.path() && step.from() == file.versions().0
        };
        Ok(Match {
            is_whole,
            is_partial: made_here > 0,
            has_landed: to_make == 0,
            is_on_a_commit: shares_a_file
                && self.project.trees.commits.iter().any(|commit| {
                    record.base_and_head().is_some_and(|(_, head)| head == commit.id)
                }),
            has_same_start: record.files.len() == self.change.reviewable_files().count()
                && record.files.iter().zip(self.change.reviewable_files()).all(starts_alike),
            edges: match self.remainder(&record)? {
                Some(mut rest) => {
                    for (path, own) in &mut rest {
                        own.extend(edges.remove(path).unwrap_or_default());
                    }
                    rest
                }
                None => edges,
            },
            record,
        })
    }

    /// Where the base has made some of the step's edits and no others: from there to its end.
    /// That is what a stacked branch is left with once the branch below it is squash-merged.
    fn rest_of(&self, step: &Step) -> Result<Option<Edge>> {
        let (repo, (base, _)) = (&self.change.repo, self.ends(&step.path)?);
        let ends_here =
            self.files.get(&step.path).is_some_and(|file| file.versions.contains_key(&step.to()));
        let mode = |version: Version| version.map(|entry| entry.mode);
        let is_text = |version: &Version| {
            version.is_none_or(|entry| entry.mode.is_file() && repo.has(entry.id))
        };
        let versions = [step.from(), base, step.to()];
        if !ends_here
            || base == step.from()
            || base.is_none()
            || mode(base) != mode(step.to())
            || !versions.iter().all(is_text)
        {
            return Ok(None);
        }
        let [from, partway, to] =
            versions.map(|version| version.map_or(Ok(Vec::new()), |entry| repo.blob(entry.id)));
        Ok(lines::is_partway(&from?, &partway?, &to?).then_some((base, step.to())))
    }

    /// The pairs of versions in the range between which the step's edit is made.
    fn same_edits(&self, step: &Step) -> Result<Vec<Edge>> {
        let Some(file) = self.files.get(&step.path) else { return Ok(Vec::new()) };
        let mut by_size: HashMap<i64, Vec<Version>> = HashMap::new();
        file.versions
            .iter()
            .for_each(|(version, size)| by_size.entry(*size).or_default().push(*version));
        let mut found = Vec::new();
        for (from, size) in &file.versions {
            for to in by_size
                .get(&size.saturating_add(step.growth))
                .into_iter()
                .flatten()
                .filter(|to| *to != from)
            {
                if (*from, *to) == (step.from(), step.to())
                    || self.fingerprint(&step.path, (*from, *to))? == step.fingerprint
                {
                    found.push((*from, *to));
                }
            }
        }
        Ok(found)
    }

    /// Where the base lies inside the verdict's own commits: from there to what was reviewed.
    fn remainder(&self, record: &Record) -> Result<Option<Edges>> {
        let (repo, base) = (&self.change.repo, self.change.base);
        let ends_here = || {
            record.files.iter().any(|step| {
                self.files
                    .get(&step.path)
                    .is_some_and(|file| file.versions.contains_key(&step.to()))
            })
        };
        // What a merge brought in is the trunk's work, not the verdict's own.
        let is_own = |from: Oid, to: Oid| {
            let first_parents = std::iter::successors(Some(to), |id| {
                repo.commit(*id).ok()?.parents.first().copied()
            });
            first_parents.take_while(|id| *id != from).any(|id| id == base)
        };
        let is_inside = |(from, to): &(Oid, Oid)| {
            *from != base
                && self.project.trees.commits.iter().all(|commit| commit.id != *from)
                && ends_here()
                && repo.is_ancestor(base, *to)
                && repo.is_ancestor(*from, base)
                && is_own(*from, *to)
        };
        let Some((its_base, _)) = record.base_and_head().filter(is_inside) else { return Ok(None) };
        let mut reviewed: BTreeMap<RepoPath, Version> = BTreeMap::new();
        let before = Files::at(repo, its_base)?;
        for delta in repo.diff_trees(repo.tree_of(its_base)?, repo.tree_of(base)?)? {
            reviewed
                .insert(delta.path.clone(), self.judged(&delta.path, before.entry(&delta.path)?)?);
        }
        reviewed.extend(record.files.iter().map(|step| (step.path.clone(), step.to())));
        let edges = reviewed
            .into_iter()
            .map(|(path, to)| Ok((self.ends(&path)?.0, to, path)))
            .collect::<Result<Vec<_>>>()?;
        Ok(Some(
            edges
                .into_iter()
                .filter(|(from, to, _)| from != to)
                .map(|(from, to, path)| (path, vec![(from, to)]))
                .collect(),
        ))
    }

    /// What those of `passes` cover for which `counts` holds.
    pub fn cover(&self, passes: &[Match], counts: impl Fn(usize) -> bool) -> Result<Coverage> {
        let usable = passes
            .iter()
            .enumerate()
            .filter(|(index, pass)| counts(*index) && !pass.edges.is_empty());
        let verdicts: BTreeMap<usize, &Edges> =
            usable.map(|(index, pass)| (index, &pass.edges)).collect();
        let paths: BTreeSet<&RepoPath> = self
            .change
            .reviewable_files()
            .map(|file| file.path())
            .chain(verdicts.values().flat_map(|edges| edges.keys()))
            .collect();
        let mut ends: BTreeMap<RepoPath, Edge> = paths
            .into_iter()
            .map(|path| Ok((path.clone(), self.ends(path)?)))
            .collect::<Result<_>>()?;
        let coverage = cover(&ends, &verdicts);
        let mut moved = false;
        for path in &coverage.unreached {
            let steps: Vec<&Step> = verdicts
                .keys()
                .flat_map(|index| &passes[*index].record.files)
                .filter(|step| step.path == *path)
                .collect();
            if let Some(edge) = self.same_chain(path, &steps)? {
                moved |= ends.insert(path.clone(), edge).is_some();
            }
        }
        Ok(Some(moved)
            .filter(|moved| *moved)
            .map(|_| cover(&ends, &verdicts))
            .filter(|second| second.uncovered.is_subset(&coverage.uncovered))
            .unwrap_or(coverage))
    }

    /// The ends of a chain of steps whose whole edit is the range's edit to `path`. It is what is
    /// left of several passes once they are both moved to a newer trunk and run together.
    fn same_chain(&self, path: &RepoPath, steps: &[&Step]) -> Result<Option<Edge>> {
        let Some(wanted) = self.change.file(path).and_then(|file| file.measure.as_ref()) else {
            return Ok(None);
        };
        let is_here = |version: Version| version.is_none_or(|entry| self.change.repo.has(entry.id));
        for first in steps.iter().filter(|step| is_here(step.from())) {
            let (mut pending, mut seen) = (vec![(first.to(), first.growth)], HashSet::new());
            while let Some((version, growth)) = pending.pop() {
                let edge = (first.from(), version);
                if growth == wanted.growth
                    && is_here(version)
                    && self.fingerprint(path, edge)? == wanted.fingerprint
                {
                    return Ok(Some(edge));
                }
                if seen.insert(version) {
                    pending.extend(
                        steps
                            .iter()
                            .filter(|step| step.from() == version)
                            .map(|step| (step.to(), growth.saturating_add(step.growth))),
                    );
                }
            }
        }
        Ok(None)
    }
}
