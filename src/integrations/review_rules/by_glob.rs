//! Rules that say by a glob which files they are about: Copilot's, Claude Code's and CodeRabbit's.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Rule, Search, globs};
use crate::git::RepoPath;
use crate::support::error::Result;
use crate::support::{markdown, yaml};

type Header = Map<String, Value>;

#[derive(Default, Deserialize)]
struct CodeRabbit {
    reviews: Option<Reviews>,
}

#[derive(Deserialize)]
struct Reviews {
    path_instructions: Option<Vec<PathInstruction>>,
}

#[derive(Deserialize)]
struct PathInstruction {
    path: String,
    instructions: Option<String>,
}

impl Search<'_> {
    /// Each entry of `reviews.path_instructions` is a rule of its own.
    pub(super) fn path_instructions(&mut self) {
        let names = [".coderabbit.yaml", ".coderabbit.yml"];
        let Some(file) = names.iter().find_map(|name| self.read(&RepoPath::new(name))) else {
            return;
        };
        let entries = match yaml::parse::<CodeRabbit>(&file.text, "it") {
            Ok(settings) => settings.reviews.and_then(|reviews| reviews.path_instructions),
            Err(error) => return self.skip(&file.path, error),
        };
        for PathInstruction { path: glob, instructions } in entries.into_iter().flatten() {
            match self.matching(&glob) {
                Ok(applies_to) => self.add(Rule {
                    path: file.path.clone(),
                    source: file.source.clone(),
                    part: Some(glob),
                    included_by: None,
                    applies_to,
                    text: instructions.unwrap_or_default(),
                }),
                Err(error) => self.skip(&file.path, error),
            }
        }
    }

    pub(super) fn instruction_files(&mut self) {
        self.by_front_matter(".github/instructions", "*.instructions.md", |header| {
            let is_for_us = !strings(header, "excludeAgent").contains(&"code-review");
            if is_for_us { strings(header, "applyTo") } else { Vec::new() }
        });
    }

    pub(super) fn claude_rules(&mut self) {
        self.by_front_matter(".claude/rules", "*.md", |header| {
            if header.contains_key("paths") { strings(header, "paths") } else { vec!["**"] }
        });
    }

    /// The files called `name` in and below `folder`. `globs_of` reads which files each is about.
    fn by_front_matter(&mut self, folder: &str, name: &str, globs_of: fn(&Header) -> Vec<&str>) {
        let paths = match self.files.files.glob(&[format!("{folder}/**/{name}")]) {
            Ok(paths) => paths,
            Err(error) => return self.skip(&RepoPath::new(folder), error),
        };
        for path in paths {
            let Some(file) = self.read(&path) else { continue };
            let (header, body) = front_matter(&file.text).unwrap_or(("", &file.text));
            let chosen = || -> Result<BTreeSet<RepoPath>> {
                let (header, mut chosen) =
                    (yaml::parse(header, "its front matter")?, BTreeSet::new());
                for glob in globs_of(&header).into_iter().flat_map(globs::split_list) {
                    chosen.extend(self.matching(glob)?);
                }
                Ok(chosen)
            };
            match chosen() {
                Ok(applies_to) => self.add(Rule { applies_to, text: body.to_owned(), ..file }),
                Err(error) => self.skip(&path, error),
            }
        }
    }

    fn matching(&self, pattern: &str) -> Result<BTreeSet<RepoPath>> {
        let globs = globs::expanded(pattern)?;
        Ok(self.changed.iter().filter(|path| path.matches_any(&globs)).cloned().collect())
    }
}

fn strings<'a>(header: &'a Header, key: &str) -> Vec<&'a str> {
    match header.get(key) {
        Some(Value::Array(list)) => list.iter().filter_map(Value::as_str).collect(),
        value => Vec::from_iter(value.and_then(Value::as_str)),
    }
}

/// What stands between the two `---` lines that open `text`, and what follows them.
pub fn front_matter(text: &str) -> Option<(&str, &str)> {
    let lines = markdown::lines(text);
    let mut written = lines.iter().filter(|line| !line.text.trim().is_empty());
    let opening = written.next().filter(|line| line.text.trim() == "---")?;
    let closing = written.find(|line| line.text.trim() == "---")?;
    Some((&text[opening.span.end..closing.span.start], &text[closing.span.end..]))
}
