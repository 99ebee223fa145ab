//! A Beadloom project's files, read directly: no index is built or needed.

mod work_items;

pub use work_items::{DEFAULT_PROMPTS, DEFAULT_WORK_ITEMS, WorkItem, prompts_naming_documents};

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::git::{Files, RepoPath};
use crate::model::scope::Node;
use crate::support::error::{Context, Error, Result};
use crate::support::lists::one_or_many;
use crate::support::{text, yaml};

const RULES: &str = ".beadloom/_graph/rules.yml";
const CONFIG: &str = ".beadloom/config.yml";
const FLOW: &str = ".beadloom/flow.yml";
const GRAPH: &str = ".beadloom/_graph/*.yml";

pub struct Beadloom<'a>(pub &'a Files);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Graph {
    nodes: Option<Vec<GraphNode>>,
    edges: Option<Vec<GraphEdge>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GraphNode {
    ref_id: Option<String>,
    source: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    docs: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GraphEdge {
    src: String,
    dst: String,
    kind: String,
}

impl Beadloom<'_> {
    /// Whether an edit to `path` is an edit to the rules.
    pub fn governs(path: &RepoPath) -> bool {
        path.matches_any(&[GRAPH, CONFIG, FLOW])
    }

    /// Whether `path` is one of the files that list the nodes.
    pub fn is_graph(path: &RepoPath) -> bool {
        path.matches(GRAPH) && !path.matches(RULES)
    }

    pub fn is_present(&self) -> Result<bool> {
        Ok(!self.0.children(&RepoPath::new(".beadloom"))?.is_empty())
    }

    fn read<T: DeserializeOwned + Default>(&self, path: &RepoPath) -> Result<T> {
        self.0.text(path)?.map_or_else(|| Ok(T::default()), |text| yaml::parse(&text, path))
    }

    fn setting(&self, file: &str, pointer: &str) -> Result<Value> {
        Ok(self
            .read::<Value>(&RepoPath::new(file))?
            .pointer_mut(pointer)
            .map(Value::take)
            .unwrap_or_default())
    }

    pub fn trunk(&self) -> Result<Option<String>> {
        Ok(self.setting(FLOW, "/guards/working-branch/options/trunk")?.as_str().map(str::to_owned))
    }

    pub fn scenarios(&self) -> Result<Option<String>> {
        let rules = self.setting(RULES, "/rules")?;
        let mut globs = rules
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|rule| rule["scenario_coverage"]["features"].as_str());
        Ok(globs.next().map(str::to_owned))
    }

    /// Globs for the folders of work items.
    pub fn work_items(&self) -> Result<Option<Vec<String>>> {
        let documents: Vec<String> = one_or_many(self.setting(CONFIG, "/doc_quality/paths")?)
            .context(format_args!("{CONFIG}: doc_quality.paths is not a list of globs"))?;
        let folders: Vec<String> =
            documents.iter().filter_map(|glob| Some(glob.rsplit_once('/')?.0.to_owned())).collect();
        Ok(Some(folders).filter(|folders| !folders.is_empty()))
    }

    /// The graph's nodes, with documents at paths that open from the root of `documents`. A file
    /// that cannot be read is added to `unreadable` and the rest still count.
    pub fn nodes(&self, documents: &Files, unreadable: &mut Vec<Error>) -> Result<Vec<Node>> {
        let (mut found, mut parents) = (Vec::new(), HashMap::<String, Vec<String>>::new());
        for path in self.0.glob(&[GRAPH])?.iter().filter(|path| Beadloom::is_graph(path)) {
            let graph: Graph = self.read(path).unwrap_or_else(|error| {
                unreadable.push(error);
                Graph::default()
            });
            found.extend(graph.nodes.into_iter().flatten());
            for edge in graph.edges.into_iter().flatten().filter(|edge| edge.kind == "part_of") {
                parents.entry(edge.src).or_default().push(edge.dst);
            }
        }
        let docs_dir = self.setting(CONFIG, "/docs_dir").unwrap_or_else(|error| {
            unreadable.push(error);
            Value::Null
        });
        let docs_dir = docs_dir.as_str().unwrap_or("docs").trim_end_matches('/');
        let exists = |path: &str| {
            RepoPath::normalized(path).is_some_and(|path| documents.exists(&path).unwrap_or(false))
        };
        let locate = |doc: String| {
            let under = format!("{docs_dir}/{doc}");
            let from_root =
                doc.starts_with(&format!("{docs_dir}/")) || (!exists(&under) && exists(&doc));
            if from_root { doc } else { under }
        };
        let node = |mut node: GraphNode| {
            node.source.iter_mut().chain(&mut node.docs).for_each(text::tidy_pattern);
            let id = node.ref_id?;
            let part_of = parents.get(&id).cloned().unwrap_or_default();
            Some(Node {
                id,
                sources: Vec::from_iter(node.source),
                docs: node.docs.into_iter().map(locate).collect(),
                part_of,
            })
        };
        Ok(found.into_iter().filter_map(node).collect())
    }
}
