//! The scope map: which node owns a file, and which nodes lie under a ref.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;

use crate::git::RepoPath;
use crate::support::lists::one_or_many;

/// A part of the project: the files it owns and the documents that specify it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Node {
    /// The name that a `refs:` line uses.
    pub id: String,
    /// Files and folders, from the repository's root.
    #[serde(default, deserialize_with = "one_or_many")]
    pub sources: Vec<String>,
    /// Documents, from the repository's root.
    #[serde(default, deserialize_with = "one_or_many")]
    pub docs: Vec<String>,
    /// The nodes whose scope includes this one.
    #[serde(default, deserialize_with = "one_or_many")]
    pub part_of: Vec<String>,
}

impl Node {
    /// The files and folders that it owns.
    pub(crate) fn covered(&self) -> impl Iterator<Item = RepoPath> {
        let sources = self
            .sources
            .iter()
            .filter(|source| !source.is_empty())
            .filter_map(RepoPath::normalized);
        // A Python package's `__init__.py` stands for the package.
        sources.map(|source| if source.name() == "__init__.py" { source.parent() } else { source })
    }
}

#[derive(Clone, Default)]
pub struct ScopeMap {
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
    /// The first node that names each source.
    by_source: HashMap<RepoPath, usize>,
    /// Nodes from this index on were added by the change.
    first_added: usize,
}

impl ScopeMap {
    /// The map at the base, and the nodes that the change adds to it. The first of an id wins.
    pub fn new(at_base: &[Node], after_change: &[Node]) -> ScopeMap {
        let mut map = ScopeMap::default();
        at_base.iter().for_each(|node| map.add(node));
        map.first_added = map.nodes.len();
        after_change.iter().for_each(|node| map.add(node));
        map
    }

    fn add(&mut self, node: &Node) {
        if self.by_id.contains_key(&node.id) {
            return;
        }
        let index = self.nodes.len();
        for covered in node.covered() {
            self.by_source.entry(covered).or_insert(index);
        }
        self.by_id.insert(node.id.clone(), index);
        self.nodes.push(node.clone());
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.by_id.get(id).map(|index| &self.nodes[*index])
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The node with the longest source that covers `path`. A change cannot take a file that
    /// exists from its owner by adding a node.
    pub fn owner(&self, path: &RepoPath, is_new: bool) -> Option<&str> {
        let ancestors = [path.clone()].into_iter().chain(path.folders_above());
        let mut owners = ancestors.filter_map(|source| self.by_source.get(&source));
        owners
            .find(|index| is_new || **index < self.first_added)
            .map(|index| self.nodes[*index].id.as_str())
    }

    /// `refs` and everything that is part of them.
    pub fn expand<'a>(&'a self, refs: impl IntoIterator<Item = &'a String>) -> BTreeSet<&'a str> {
        let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
        for node in &self.nodes {
            node.part_of
                .iter()
                .for_each(|parent| children.entry(parent).or_default().push(&node.id));
        }
        let mut scope = BTreeSet::new();
        let mut pending: Vec<&str> = refs.into_iter().map(String::as_str).collect();
        while let Some(id) = pending.pop() {
            if scope.insert(id) {
                pending.extend(children.get(id).into_iter().flatten());
            }
        }
        scope
    }
}
