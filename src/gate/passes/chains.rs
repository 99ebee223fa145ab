//! Which passes lie on a way from the base to head.
//!
//! A pass counts only if each of its files does, since half of a reviewed change is another change.
//! Dropping one pass can break the chain of another, so this repeats until nothing more is dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use crate::git::RepoPath;
use crate::model::step::Version;

/// A version of a file, and the trunk's version that it is built on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub trunk: Version,
    pub version: Version,
}

impl Node {
    pub fn on(trunk: Version, version: Version) -> Node {
        Node { trunk, version }
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
    /// `None` where the two differ only by the trunk's edits.
    pub pass: Option<usize>,
}

/// The steps that can be taken on one file.
#[derive(Default)]
pub struct Graph {
    /// The base and head; `None` for a changed file that no pass is about.
    pub ends: Option<(Node, Node)>,
    pub edges: Vec<Edge>,
    /// The passes that are about the file, whether or not they have an edge.
    pub passes: Vec<usize>,
}

/// Who takes a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Voice {
    /// All the passes of one person or agent have one number.
    Reviewer(usize),
    /// The same, for a person's pass on a file that needs people.
    Person(usize),
    /// An agent that could not read this file.
    Unread,
    /// A bypass, or a move to an archive.
    NoneNeeded,
}

#[derive(Default)]
pub struct Coverage {
    /// The passes that count.
    pub counted: BTreeSet<usize>,
    /// Those of them that lead somewhere, and are not all in the base already.
    pub used: BTreeSet<usize>,
    /// For each covered file, the passes that lie between the base and head.
    pub covered: BTreeMap<RepoPath, BTreeSet<usize>>,
    pub uncovered: BTreeSet<RepoPath>,
    /// The files that would be uncovered even if half of a pass counted. They are what has changed.
    pub unreached: BTreeSet<RepoPath>,
}

pub fn cover(
    graphs: &BTreeMap<RepoPath, Graph>,
    mut counted: BTreeSet<usize>,
    voice: &dyn Fn(usize, &RepoPath) -> Voice,
    is_enough: &dyn Fn(&RepoPath, &[Voice]) -> bool,
) -> Coverage {
    let mut unreached = None;
    loop {
        let (mut coverage, mut broken) = (Coverage::default(), HashSet::<usize>::new());
        for (path, graph) in graphs {
            let Some((base, head)) = graph.ends else {
                coverage.uncovered.insert(path.clone());
                continue;
            };
            let edges =
                graph.edges.iter().filter(|it| it.pass.is_none_or(|it| counted.contains(&it)));
            let edges = on_a_chain(edges.copied().collect(), base, head);
            let edges =
                with_enough_voices(&edges, &|pass| voice(pass, path), &|it| is_enough(path, it));
            let edges = on_a_chain(edges, base, head);
            let taken: BTreeSet<usize> = edges.iter().filter_map(|edge| edge.pass).collect();
            broken.extend(graph.passes.iter().filter(|pass| !taken.contains(pass)));
            if base != head && edges.is_empty() {
                coverage.uncovered.insert(path.clone());
            } else if base != head {
                let moving = edges.iter().filter(|edge| edge.from != edge.to);
                let moving: BTreeSet<usize> = moving.filter_map(|edge| edge.pass).collect();
                coverage.used.extend(&moving);
                coverage.covered.insert(path.clone(), moving);
            }
        }
        let unreached = unreached.get_or_insert_with(|| coverage.uncovered.clone());
        let before = counted.len();
        counted.retain(|pass| !broken.contains(pass));
        if counted.len() == before {
            return Coverage { counted, unreached: std::mem::take(unreached), ..coverage };
        }
    }
}

/// The edges that lie on a way from `base` to `head` that uses no pass twice.
///
/// ```text
/// base ── A ── B    A adds a line and passes; B adds the same line again.
///      └p1┘ └p1┘    The pass fits both commits, and covers only one.
/// ```
fn on_a_chain(mut edges: Vec<Edge>, base: Node, head: Node) -> Vec<Edge> {
    let from_base = Ways::from(base, edges.iter().copied());
    let to_head = Ways::from(head, edges.iter().map(|it| Edge { from: it.to, to: it.from, ..*it }));
    edges.retain(|edge| {
        let mut used = HashSet::new();
        let passes =
            from_base.passes_to(edge.from).chain(edge.pass).chain(to_head.passes_to(edge.to));
        from_base.reach(edge.from) && to_head.reach(edge.to) && { passes }.all(|it| used.insert(it))
    });
    edges
}

/// The edges that lie in a stretch which enough reviewers have each passed from end to end.
///
/// ```text
/// base ── A ── B    Sue passes A and then B, and Bob both at once. Two have passed all up to B,
///      └s─┘ └s─┘    and only one all up to A.
///      └───b───┘
/// ```
fn with_enough_voices(
    edges: &[Edge],
    voice: &dyn Fn(usize) -> Voice,
    is_enough: &dyn Fn(&[Voice]) -> bool,
) -> Vec<Edge> {
    let voices: HashSet<Voice> = edges.iter().filter_map(|edge| edge.pass).map(voice).collect();
    if voices.iter().all(|alone| is_enough(&[*alone])) {
        return edges.to_vec();
    }
    let nodes: HashSet<Node> = edges.iter().flat_map(|edge| [edge.from, edge.to]).collect();
    let mut ways = HashMap::new();
    for (&whose, &start) in voices.iter().flat_map(|it| nodes.iter().map(move |node| (it, node))) {
        let own = edges.iter().filter(|edge| edge.pass.is_none_or(|pass| voice(pass) == whose));
        ways.insert((whose, start), Ways::from(start, own.copied()));
    }
    let leads = |whose: Voice, from: Node, to: Node| ways[&(whose, from)].reach(to);
    // From a version back to itself, only those lead who have passed something on the way.
    let passes_between = |whose: Voice, from: Node, to: Node| {
        let mut own = edges.iter().filter(|edge| edge.pass.is_some_and(|it| voice(it) == whose));
        own.any(|edge| leads(whose, from, edge.from) && leads(whose, edge.to, to))
    };
    let has_enough = |edge: &&Edge| {
        let Some(whose) = edge.pass.filter(|_| edge.from != edge.to).map(voice) else {
            return true;
        };
        nodes.iter().filter(|from| leads(whose, **from, edge.from)).any(|&from| {
            nodes.iter().filter(|to| leads(whose, edge.to, **to)).any(|&to| {
                let all = voices
                    .iter()
                    .filter(|it| leads(**it, from, to) && passes_between(**it, from, to));
                is_enough(&all.copied().collect::<Vec<_>>())
            })
        })
    };
    edges.iter().filter(has_enough).copied().collect()
}

/// A shortest way from one node to each that it leads to.
struct Ways {
    start: Node,
    last_edge: HashMap<Node, Edge>,
}

impl Ways {
    fn from(start: Node, edges: impl Iterator<Item = Edge>) -> Ways {
        let mut leaving: HashMap<Node, Vec<Edge>> = HashMap::new();
        edges.for_each(|edge| leaving.entry(edge.from).or_default().push(edge));
        let (mut ways, mut pending) =
            (Ways { start, last_edge: HashMap::new() }, VecDeque::from([start]));
        while let Some(node) = pending.pop_front() {
            for edge in leaving.remove(&node).unwrap_or_default() {
                if !ways.reach(edge.to) && ways.passes_to(node).all(|pass| Some(pass) != edge.pass)
                {
                    ways.last_edge.insert(edge.to, edge);
                    pending.push_back(edge.to);
                }
            }
        }
        ways
    }

    fn reach(&self, node: Node) -> bool {
        node == self.start || self.last_edge.contains_key(&node)
    }

    fn passes_to(&self, node: Node) -> impl Iterator<Item = usize> {
        let edges =
            std::iter::successors(self.last_edge.get(&node), |it| self.last_edge.get(&it.from));
        edges.filter_map(|edge| edge.pass)
    }
}
