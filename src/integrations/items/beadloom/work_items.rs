//! A work item's folder of planning documents, and the prompts that send a reader there.

use std::collections::BTreeMap;

use crate::git::{Files, RepoPath};
use crate::support::error::Result;

pub const DEFAULT_WORK_ITEMS: &str = ".claude/development/docs/features/*";
pub const DEFAULT_PROMPTS: [&str; 5] = [
    ".beadloom/flow/**/*.md",
    ".claude/agents/*.md",
    ".claude/commands/*.md",
    "AGENTS.md",
    "CLAUDE.md",
];

pub struct WorkItem {
    pub folder: RepoPath,
    pub documents: Vec<RepoPath>,
}

impl WorkItem {
    /// The work item that `name`, a branch or a key, names: `features/KEY` or `features/KEY-more`.
    pub fn named(files: &Files, folders: &[String], name: &str) -> Result<Option<WorkItem>> {
        let is_named = |folder: &RepoPath| {
            let key = folder.name();
            name.split('/').any(|part| {
                part.strip_prefix(&*key)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
            })
        };
        let globs: Vec<String> = folders.iter().map(|folder| format!("{folder}/*.md")).collect();
        let mut documents = files.glob(&globs)?;
        let folder = documents
            .iter()
            .map(RepoPath::parent)
            .filter(is_named)
            .max_by_key(|folder| folder.name().len());
        Ok(folder.map(|folder| {
            documents.retain(|document| document.parent() == folder);
            WorkItem { folder, documents }
        }))
    }
}

/// For each document that the prompts mention, the prompts that mention it.
///
/// `prompts` pairs a name with a text. A document's name is an upper-case word ending in `.md`.
pub fn prompts_naming_documents<'a>(
    prompts: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> BTreeMap<String, Vec<String>> {
    let mut named: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (prompt, text) in prompts {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        for name in
            words.map(|word| word.trim_matches(['.', '_', '-'])).filter(|word| is_document(word))
        {
            let prompts = named.entry(name.to_owned()).or_default();
            if prompts.last().is_none_or(|last| last != prompt) {
                prompts.push(prompt.to_owned());
            }
        }
    }
    named
}

fn is_document(word: &str) -> bool {
    word.strip_suffix(".md").is_some_and(|stem| {
        stem.starts_with(char::is_uppercase) && !stem.contains(char::is_lowercase)
    })
}
