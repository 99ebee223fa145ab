//! How often each hunk's lines occur in their file, and which of those occurrences the hunk is.
//!
//! All hunks are searched for in one pass over the file, by the algorithm of Aho and Corasick with
//! lines for letters. A search for each hunk would be quadratic in a file of repeated rows.

use std::ops::Range;

/// Every line of a file is hashed, and the standard hasher is slow at that.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

/// The `number`th of `count` places with the same lines, from 1. Places may overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub number: usize,
    pub count: usize,
}

/// For each hunk, its occurrence, or `None` if it has no look-alike. `hunks` are in file order.
pub fn occurrences(lines: &[&[u8]], hunks: &[Range<usize>]) -> Vec<Option<Occurrence>> {
    // An added or deleted file is one hunk, and needs no search.
    if hunks.iter().all(|hunk| hunk.len() == lines.len()) {
        return vec![None; hunks.len()];
    }
    // Most hunks have a line that the file has once, and so need no search either.
    let mut counts: HashMap<&[u8], usize> =
        HashMap::with_capacity_and_hasher(lines.len(), Default::default());
    lines.iter().for_each(|line| *counts.entry(line).or_default() += 1);
    let mut trie = Trie::new();
    let node_of = |hunk: &Range<usize>| match &lines[hunk.clone()] {
        text if text.iter().all(|line| counts[line] > 1) => trie.add(text),
        _ => ROOT,
    };
    let wanted: Vec<usize> = hunks.iter().map(node_of).collect();
    trie.link();

    let mut seen = vec![0; trie.nodes.len()];
    let mut numbers = Vec::new();
    let (mut node, mut read) = (ROOT, 0);
    // Stops at the end of each hunk, to note how many like it there have been so far.
    for (index, stop) in hunks.iter().map(|hunk| hunk.end).chain([lines.len()]).enumerate() {
        for line in &lines[read..stop] {
            node = trie.letters.get(line).map_or(ROOT, |letter| trie.step(node, *letter));
            let mut found = trie.longest_hunk(node);
            while found != ROOT {
                seen[found] += 1;
                found = trie.nodes[found].shorter_hunk;
            }
        }
        read = stop;
        numbers.extend(wanted.get(index).map(|node| seen[*node]));
    }
    let occurrence = |(node, number): (&usize, usize)| {
        (seen[*node] > 1).then_some(Occurrence { number, count: seen[*node] })
    };
    wanted.iter().zip(numbers).map(occurrence).collect()
}

/// The node for no lines.
const ROOT: usize = 0;

struct Trie<'a> {
    /// A number for each distinct line of the hunks.
    letters: HashMap<&'a [u8], usize>,
    nodes: Vec<Node>,
    /// By parent and letter.
    children: HashMap<(usize, usize), usize>,
}

/// Stands for the first `depth` lines of some hunk.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    letter: usize,
    depth: usize,
    is_hunk: bool,
    /// The node for the longest proper suffix of these lines that has one.
    fallback: usize,
    /// The same among the nodes that are whole hunks.
    shorter_hunk: usize,
}

impl<'a> Trie<'a> {
    fn new() -> Trie<'a> {
        Trie {
            letters: HashMap::default(),
            nodes: vec![Node::default()],
            children: HashMap::default(),
        }
    }

    /// Returns the node for the whole hunk.
    fn add(&mut self, hunk: &[&'a [u8]]) -> usize {
        let mut node = ROOT;
        for (index, line) in hunk.iter().enumerate() {
            let unused = self.letters.len();
            let (parent, letter) = (node, *self.letters.entry(line).or_insert(unused));
            node = *self.children.entry((parent, letter)).or_insert_with(|| {
                self.nodes.push(Node { parent, letter, depth: index + 1, ..Node::default() });
                self.nodes.len() - 1
            });
        }
        self.nodes[node].is_hunk = true;
        node
    }

    /// Sets each node's suffixes, from those of shallower nodes.
    fn link(&mut self) {
        let mut by_depth: Vec<usize> = (0..self.nodes.len()).collect();
        by_depth.sort_by_key(|node| self.nodes[*node].depth);
        for node in by_depth {
            let Node { parent, letter, .. } = self.nodes[node];
            if parent != ROOT {
                let fallback = self.step(self.nodes[parent].fallback, letter);
                self.nodes[node].fallback = fallback;
                self.nodes[node].shorter_hunk = self.longest_hunk(fallback);
            }
        }
    }

    /// The deepest node whose lines end what has been read, after one more line.
    fn step(&self, mut node: usize, letter: usize) -> usize {
        loop {
            match self.children.get(&(node, letter)) {
                Some(child) => return *child,
                None if node == ROOT => return ROOT,
                None => node = self.nodes[node].fallback,
            }
        }
    }

    /// The longest whole hunk with which this node's lines end, or else the root.
    fn longest_hunk(&self, node: usize) -> usize {
        if self.nodes[node].is_hunk { node } else { self.nodes[node].shorter_hunk }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition: compare the hunk with the lines at every place.
    fn by_definition(lines: &[&[u8]], hunk: &Range<usize>) -> Option<Occurrence> {
        let text = &lines[hunk.clone()];
        let is_alike = |start: &usize| !text.is_empty() && lines[*start..].starts_with(text);
        let starts: Vec<usize> = (0..lines.len()).filter(is_alike).collect();
        let number = starts.iter().position(|start| *start == hunk.start)? + 1;
        (starts.len() > 1).then_some(Occurrence { number, count: starts.len() })
    }

    #[test]
    fn one_pass_finds_what_the_definition_does() {
        let rows: [&[u8]; 4] = [b"a\n", b"b\n", b"a", b"\n"];
        let (mut random, mut with_look_alikes) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let kinds = random.usize(1..=rows.len());
            let lines: Vec<&[u8]> =
                (0..random.usize(..60)).map(|_| rows[random.usize(..kinds)]).collect();
            let mut cuts: Vec<usize> =
                (0..2 * random.usize(..8)).map(|_| random.usize(..=lines.len())).collect();
            cuts.sort();
            let hunks: Vec<Range<usize>> = cuts.chunks(2).map(|cut| cut[0]..cut[1]).collect();
            let wanted: Vec<_> = hunks.iter().map(|hunk| by_definition(&lines, hunk)).collect();
            assert_eq!(occurrences(&lines, &hunks), wanted, "{hunks:?} of {lines:?}");
            with_look_alikes += wanted.iter().flatten().count();
        }
        assert!(with_look_alikes > 5000, "{with_look_alikes}");
    }
}
