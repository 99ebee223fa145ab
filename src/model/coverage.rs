//! Whether chains of reviewed steps lead from each file's base version to its head version.
//!
//! A verdict counts only if all its files lie on such chains. Dropping one can break the chain of
//! another, so this repeats until nothing more is dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::step::Version;
use crate::git::RepoPath;

pub type Edge = (Version, Version);

/// For each file of one verdict, the hops that its step stands for.
pub type Edges = BTreeMap<RepoPath, Vec<Edge>>;

#[derive(Clone, Default)]
pub struct Coverage {
    /// The indices of the verdicts that count.
    pub counted: BTreeSet<usize>,
    /// The changed files that no chain of those covers.
    pub uncovered: BTreeSet<RepoPath>,
    /// Those that no chain would cover even if every verdict counted.
    pub unreached: BTreeSet<RepoPath>,
}

impl Coverage {
    /// The files to tell the user about. One edit uncovers all the files of a verdict, and only
    /// the edited one is news.
    pub fn culprits(&self) -> &BTreeSet<RepoPath> {
        if self.unreached.is_empty() { &self.uncovered } else { &self.unreached }
    }
}

/// From each version, the versions that a verdict leads to, and that verdict.
type Graph = HashMap<Version, Vec<(Version, usize)>>;

/// `ends` has the base and head version of every changed file, and of every file of `verdicts`.
pub fn cover(ends: &BTreeMap<RepoPath, Edge>, verdicts: &BTreeMap<usize, &Edges>) -> Coverage {
    let mut coverage =
        Coverage { counted: verdicts.keys().copied().collect(), ..Coverage::default() };
    for pass in 0.. {
        let mut by_file: HashMap<&RepoPath, Vec<(usize, &[Edge])>> = HashMap::new();
        for index in &coverage.counted {
            verdicts[index]
                .iter()
                .for_each(|(path, edges)| by_file.entry(path).or_default().push((*index, edges)));
        }
        let before = coverage.counted.len();
        coverage.uncovered.clear();
        for (path, &(base, head)) in ends {
            let steps = by_file.remove(path).unwrap_or_default();
            let (mut forward, mut backward) = (Graph::new(), Graph::new());
            for (index, &(from, to)) in
                steps.iter().flat_map(|(index, edges)| edges.iter().map(move |edge| (*index, edge)))
            {
                forward.entry(from).or_default().push((to, index));
                backward.entry(to).or_default().push((from, index));
            }
            let (after_base, before_head) = (reachable(&forward, base), reachable(&backward, head));
            for (index, _) in steps.iter().filter(|(_, edges)| {
                !edges
                    .iter()
                    .any(|(from, to)| after_base.contains(from) && before_head.contains(to))
            }) {
                coverage.counted.remove(index);
            }
            if !after_base.contains(&head) {
                coverage.uncovered.insert(path.clone());
            }
        }
        if pass == 0 {
            coverage.unreached = coverage.uncovered.clone();
        }
        if coverage.counted.len() == before {
            break;
        }
    }
    coverage
}

/// No chain uses a verdict twice: a line that was reviewed once and added twice is not covered.
fn reachable(graph: &Graph, start: Version) -> HashSet<Version> {
    let mut came_by: HashMap<Version, (Version, usize)> = HashMap::new();
    let mut used = HashSet::new();
    let mut pending = VecDeque::from([start]);
    while let Some(version) = pending.pop_front() {
        for &(next, verdict) in graph.get(&version).into_iter().flatten() {
            let mut chain =
                std::iter::successors(came_by.get(&version), |(earlier, _)| came_by.get(earlier));
            if next != start
                && !came_by.contains_key(&next)
                && (used.insert(verdict) || chain.all(|(_, earlier)| *earlier != verdict))
            {
                came_by.insert(next, (version, verdict));
                pending.push_back(next);
            }
        }
    }
    came_by.into_keys().chain([start]).collect()
}
