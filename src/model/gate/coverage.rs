//! Whether chains of reviewed steps lead from each file's base version to its head version.
//!
//! ```text
//! base ── A ── B ── C    one verdict on A, another on B and C:
//!      └─v1─┘└──v2──┘    together they lead from the base to head
//! ```
//!
//! A verdict counts only if all its files lie on such chains, since half of a reviewed change is
//! another change. Dropping one verdict can break the chain of another, so this repeats until
//! nothing more is dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use crate::git::RepoPath;
use crate::model::step::Version;

/// From one version of a file to another.
pub type Edge = (Version, Version);

/// For each file of one verdict, the edges that its step stands for.
pub type Edges = BTreeMap<RepoPath, Vec<Edge>>;

/// Each file's versions at the base and at head.
pub type Ends = BTreeMap<RepoPath, Edge>;

#[derive(Clone, Default)]
pub struct Coverage {
    /// The indices of the verdicts that count.
    pub counted: BTreeSet<usize>,
    /// The changed files that no chain of those covers.
    pub uncovered: BTreeSet<RepoPath>,
    /// Those that no chain would cover even if every verdict counted.
    pub unreached: BTreeSet<RepoPath>,
    /// For each covered file, the verdicts of one chain, from the base to head.
    pub chains: BTreeMap<RepoPath, Vec<usize>>,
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
pub fn cover(ends: &Ends, verdicts: &BTreeMap<usize, &Edges>) -> Coverage {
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
        coverage.chains.clear();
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
                !edges.iter().any(|(from, to)| after_base.reaches(from) && before_head.reaches(to))
            }) {
                coverage.counted.remove(index);
            }
            if after_base.reaches(&head) {
                let mut chain: Vec<usize> = after_base.verdicts_back_from(head).collect();
                chain.reverse();
                coverage.chains.insert(path.clone(), chain);
            } else {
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

/// The versions that chains lead to from one start.
struct Reached {
    start: Version,
    /// For each, the version before it and the verdict between the two.
    came_by: HashMap<Version, (Version, usize)>,
}

impl Reached {
    fn reaches(&self, version: &Version) -> bool {
        *version == self.start || self.came_by.contains_key(version)
    }

    fn verdicts_back_from(&self, version: Version) -> impl Iterator<Item = usize> {
        let links = std::iter::successors(self.came_by.get(&version), |(earlier, _)| {
            self.came_by.get(earlier)
        });
        links.map(|(_, verdict)| *verdict)
    }
}

/// No chain uses a verdict twice.
///
/// ```text
/// base ── A ── B    A adds a line and passes; B adds the same line again.
///      └v1┘ └v1┘    The verdict fits both commits, and covers only one.
/// ```
fn reachable(graph: &Graph, start: Version) -> Reached {
    let mut reached = Reached { start, came_by: HashMap::new() };
    let mut used = HashSet::new();
    let mut pending = VecDeque::from([start]);
    while let Some(version) = pending.pop_front() {
        for &(next, verdict) in graph.get(&version).into_iter().flatten() {
            if !reached.reaches(&next)
                && (used.insert(verdict)
                    || reached.verdicts_back_from(version).all(|earlier| earlier != verdict))
            {
                reached.came_by.insert(next, (version, verdict));
                pending.push_back(next);
            }
        }
    }
    reached
}

/// Like [`cover`], but where that leaves a file uncovered, each of `stand_ins` is tried in place of
/// the real ends of its files, and kept if it covers more.
pub fn cover_with(ends: &Ends, stand_ins: &[Ends], verdicts: &BTreeMap<usize, &Edges>) -> Coverage {
    let (mut ends, mut best) = (ends.clone(), cover(ends, verdicts));
    for stand_in in stand_ins {
        if stand_in.keys().all(|path| !best.uncovered.contains(path)) {
            continue;
        }
        let mut tried = ends.clone();
        tried.extend(stand_in.clone());
        let coverage = cover(&tried, verdicts);
        if coverage.uncovered.len() <= best.uncovered.len()
            && coverage.unreached.len() < best.unreached.len()
        {
            (ends, best) = (tried, coverage);
        }
    }
    best
}
