//! Where in the range a step can be taken. A file matches in one of three ways: by equal blobs, by an
//! equal fingerprint, or by a three-way merge that takes the trunk's edits back out.
//!
//! ```text
//! fork ──── T ──── base ── head    T is the trunk's. Without T, head is B.
//!   └─p1─ A ─p2─ B                 So the chain from the fork to B is one from the base to head.
//! ```

use std::collections::{BTreeSet, HashMap, HashSet};

use super::chains::{Edge, Graph, Node};
use super::three_way;
use crate::gate::Range;
use crate::gate::range::FileHistory;
use crate::git::{Entry, Files, Oid, RepoPath, lines};
use crate::model::record::Record;
use crate::model::step::{Step, Version};
use crate::support::error::Result;

/// One file of one pass.
pub struct Candidate<'a> {
    pub pass: usize,
    pub step: &'a Step,
    pub fork: Option<Oid>,
}

/// The commit of the base's history that the reviewed work was built on, if base or head reach the
/// record's own base.
pub fn fork_of(range: &Range, record: &Record) -> Result<Option<Oid>> {
    let (repo, base) = (&range.change.repo, range.change.base);
    match record.base_and_head() {
        Some((its_base, _)) if its_base == base => Ok(Some(base)),
        Some((its_base, _)) if range.commits().iter().any(|commit| commit.id == its_base) => {
            let is_straight = range.commits().iter().all(|commit| commit.parents.len() < 2);
            if is_straight { Ok(Some(base)) } else { repo.merge_base(its_base, base) }
        }
        Some((its_base, _)) => Ok(repo.is_ancestor(its_base, base).then_some(its_base)),
        None => Ok(None),
    }
}

pub fn graph(range: &Range, path: &RepoPath, steps: &[Candidate]) -> Result<Graph> {
    if steps.is_empty() {
        return Ok(Graph::default());
    }
    let mut file = FileHistory::clone(&*range.file(path)?);
    let of_the_range: Vec<Version> = file.forms.keys().copied().collect();
    // A chain goes on from head, or from where another step starts.
    let starts = steps.iter().map(|it| it.step.from()).filter(|from| file.forms.contains_key(from));
    let stops: BTreeSet<Version> = starts.map(|from| file.forms[&from].judged).collect();
    let stops = &stops | &BTreeSet::from([file.base, file.head]);
    let forks: BTreeSet<Oid> = steps.iter().filter_map(|candidate| candidate.fork).collect();
    let mut at_forks = BTreeSet::new();
    for fork in forks {
        at_forks.insert(file.learn(range, Files::at(&range.change.repo, fork)?.entry(path)?)?);
    }
    let matcher = Matcher::new(range, &file, steps, &of_the_range);
    let (start, end) = (Node::on(file.base, file.base), Node::on(file.base, file.head));
    let mut edges = Vec::new();
    for fork in at_forks.into_iter().filter(|fork| *fork != file.base) {
        edges.push(Edge { from: start, to: Node::on(fork, fork), pass: None });
        for &stop in &stops {
            edges.extend(matcher.without_the_trunk(fork, stop)?);
        }
    }
    let mut pending: Vec<Node> = edges.iter().map(|edge| edge.to).chain([start]).collect();
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            let onward = matcher.steps_from(node)?;
            pending.extend(onward.iter().map(|edge| edge.to));
            edges.extend(onward);
        }
    }
    let reached: HashSet<Version> =
        seen.iter().filter(|it| it.version != it.trunk).map(|it| it.version).collect();
    for Candidate { pass, step, .. } in steps {
        let (from, to) = file.ends_of(step);
        // A step back to the base that follows another pass is a revert, and has to be taken.
        let is_in_the_base = to == file.base && !reached.contains(&from);
        let is_all_account = from == to && file.forms.contains_key(&from);
        if is_in_the_base || is_all_account {
            edges.push(Edge { from: start, to: start, pass: Some(*pass) });
        }
    }
    Ok(Graph { ends: Some((start, end)), edges, passes: steps.iter().map(|it| it.pass).collect() })
}

struct Matcher<'a> {
    range: &'a Range<'a>,
    file: &'a FileHistory,
    by_start: HashMap<Version, Vec<&'a Candidate<'a>>>,
    by_growth: HashMap<i64, Vec<&'a Candidate<'a>>>,
    /// The range's versions, in every form.
    by_size: HashMap<i64, Vec<Version>>,
    /// For each version that a commit gives the file: the places of the first and the last that do.
    made_at: HashMap<Version, (usize, usize)>,
}

impl<'a> Matcher<'a> {
    fn new(
        range: &'a Range<'a>,
        file: &'a FileHistory,
        steps: &'a [Candidate<'a>],
        versions: &[Version],
    ) -> Matcher<'a> {
        let (by_start, by_growth, by_size, made_at) = Default::default();
        let mut matcher = Matcher { range, file, by_start, by_growth, by_size, made_at };
        for candidate in steps {
            matcher.by_start.entry(file.ends_of(candidate.step).0).or_default().push(candidate);
            matcher.by_growth.entry(candidate.step.growth).or_default().push(candidate);
        }
        for version in versions {
            matcher.by_size.entry(file.forms[version].size).or_default().push(*version);
        }
        for &(place, _, new) in &file.commits {
            matcher.made_at.entry(new).or_insert((place, place)).1 = place;
        }
        matcher
    }

    /// By equal blobs, and by an equal fingerprint.
    fn steps_from(&self, node: Node) -> Result<Vec<Edge>> {
        let file = self.file;
        let edge = |to, it: &Candidate| Edge {
            from: node,
            to: Node::on(node.trunk, to),
            pass: Some(it.pass),
        };
        let exact = self.by_start.get(&node.version).into_iter().flatten();
        let mut edges: Vec<Edge> = exact.map(|it| edge(file.ends_of(it.step).1, it)).collect();
        for (old, form) in file.forms.iter().filter(|(_, form)| form.judged == node.version) {
            for (growth, candidates) in &self.by_growth {
                let moved = || candidates.iter().filter(|it| it.step.from() != *old);
                let sized = self.by_size.get(&form.size.saturating_add(*growth));
                for new in sized.into_iter().flatten().filter(|new| self.comes_after(**new, node)) {
                    if moved().next().is_some() {
                        let made = &self.range.measure(&file.path, *old, *new)?.fingerprint;
                        let same = moved().filter(|it| it.step.fingerprint == *made);
                        edges.extend(same.map(|it| edge(file.forms[new].judged, it)));
                    }
                }
            }
        }
        Ok(edges)
    }

    fn comes_after(&self, version: Version, node: Node) -> bool {
        let judged = self.file.forms[&version].judged;
        match (self.made_at.get(&node.version), self.made_at.get(&judged)) {
            _ if judged == node.version => false,
            (Some((first, _)), Some((_, last))) if node.version != node.trunk => {
                last > first || judged == self.file.head
            }
            _ => true,
        }
    }

    /// By a three-way merge: what `stop` is without the trunk's edits since `fork`.
    fn without_the_trunk(&self, fork: Version, stop: Version) -> Result<Vec<Edge>> {
        let (base, change) = (self.file.base, self.range.change);
        let (start, end) = (Node::on(base, base), Node::on(base, stop));
        let text = |version| Ok(change.text(version)?.filter(|text| !lines::is_binary(text)));
        let texts: [Result<_>; 3] = [fork, base, stop].map(text);
        let [Some(old), Some(trunks), Some(ours)] =
            &texts.into_iter().collect::<Result<Vec<_>>>()?[..]
        else {
            return Ok(Vec::new());
        };
        let mode = |version: Version| version.map(|entry| entry.mode);
        let like_stop = |text: Vec<u8>| -> Result<Version> {
            stop.map(|entry| Ok(Entry { id: change.repo.remember(text)?, ..entry })).transpose()
        };
        let merge = three_way::Merge::new(old, trunks, ours);
        let mut edges = Vec::new();
        let (bare_base, bare_stop) = merge.take_back(&BTreeSet::new());
        if stop.is_some() && mode(fork) == mode(base) && bare_base == *old {
            edges.push(Edge { from: Node::on(fork, like_stop(bare_stop)?), to: end, pass: None });
        }
        // The trunk may have made some of the reviewed edits too. The pass then covers the rest.
        for Candidate { pass, step, .. } in self.by_start.get(&fork).into_iter().flatten() {
            let to = self.file.ends_of(step).1;
            let (partway, reviewed) = match to == stop {
                true => (trunks.clone(), ours.clone()),
                false => merge.take_back(&step.edits),
            };
            let is_partway = base.is_some() && lines::is_partway(old, &partway, &reviewed);
            if is_partway
                && [mode(fork), mode(to)].contains(&mode(base))
                && like_stop(reviewed)? == to
            {
                edges.push(Edge { from: start, to: end, pass: Some(*pass) });
            }
        }
        Ok(edges)
    }
}
