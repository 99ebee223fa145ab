//! The review rules that teams commit for people and agents.
//!
//! Only the folders above the changed files are looked at, so the cost does not grow with the tree.

mod by_glob;
mod code_owners;
mod globs;
mod includes;
mod open_files;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub use code_owners::CodeOwners;
pub use open_files::{Found, OpenFiles};

use crate::git::RepoPath;
use crate::support::error::{Error, Result};

/// How many files all the includes together may bring in.
const MOST_INCLUDES: usize = 50;

/// A file of rules, or a part of one, and the changed files that it is about.
pub struct Rule {
    pub path: RepoPath,
    /// The file that holds the text, which differs from `path` if that is a link.
    pub source: RepoPath,
    /// The glob, where only a part of the file is meant.
    pub part: Option<String>,
    pub included_by: Option<RepoPath>,
    pub applies_to: BTreeSet<RepoPath>,
    pub text: String,
}

#[derive(Default)]
pub struct Rules {
    /// Those that are written for reviews come first.
    pub rules: Vec<Rule>,
    /// Each file that may have had rules and was not read, with the reason.
    pub not_read: Vec<String>,
}

/// The rules in `files` that apply to any of the `changed` paths.
pub fn rules_for(files: &OpenFiles, changed: &BTreeSet<RepoPath>) -> Rules {
    let mut folders: BTreeMap<RepoPath, Vec<&RepoPath>> = BTreeMap::new();
    for path in changed {
        for folder in path.folders_above() {
            folders.entry(folder).or_default().push(path);
        }
    }
    let mut search = Search { files, changed, folders, found: Rules::default(), includes: 0 };
    if !changed.is_empty() {
        search.in_each_folder("REVIEW.md", Includes::Followed);
        search.in_each_folder(".cursor/BUGBOT.md", Includes::Ignored);
        search.path_instructions();
        search.instruction_files();
        search.at_the_root(".github/copilot-instructions.md", Includes::Ignored);
        search.at_the_root(".claude/CLAUDE.md", Includes::Followed);
        search.in_each_folder("CLAUDE.md", Includes::Followed);
        search.claude_rules();
        search.closest_agents_files();
        search.at_the_root(".gemini/styleguide.md", Includes::Ignored);
        search.in_each_folder("GEMINI.md", Includes::Followed);
    }
    search.found
}

/// What an `@path` in a file means.
#[derive(Clone, Copy, PartialEq)]
enum Includes {
    Followed,
    Ignored,
}

struct Search<'a> {
    files: &'a OpenFiles<'a>,
    changed: &'a BTreeSet<RepoPath>,
    /// Each folder above a changed file, with the changed files in and below it.
    folders: BTreeMap<RepoPath, Vec<&'a RepoPath>>,
    found: Rules,
    includes: usize,
}

impl Search<'_> {
    fn at_the_root(&mut self, path: &str, includes: Includes) {
        if let Some(rule) = self.read(&RepoPath::new(path)) {
            self.add_whole(Rule { applies_to: self.changed.clone(), ..rule }, includes);
        }
    }

    fn in_each_folder(&mut self, name: &str, includes: Includes) {
        let folders: Vec<RepoPath> = self.folders.keys().cloned().collect();
        for folder in folders {
            if let Some(rule) = self.read(&folder.join(name)) {
                let applies_to = self.folders[&folder].iter().copied().cloned().collect();
                self.add_whole(Rule { applies_to, ..rule }, includes);
            }
        }
    }

    /// Each changed file has the `AGENTS.md` that is closest to it.
    fn closest_agents_files(&mut self) {
        let folders: Vec<RepoPath> = self.folders.keys().cloned().collect();
        let mut by_folder = BTreeMap::new();
        for folder in folders {
            if let Some(rule) = self.read(&folder.join("AGENTS.md")) {
                by_folder.insert(folder, rule);
            }
        }
        for path in self.changed {
            let closest = path.folders_above().find(|folder| by_folder.contains_key(folder));
            if let Some(rule) = closest.and_then(|folder| by_folder.get_mut(&folder)) {
                rule.applies_to.insert(path.clone());
            }
        }
        for rule in by_folder.into_values() {
            self.add_whole(rule, Includes::Ignored);
        }
    }

    /// The whole file, as a rule that applies to nothing yet.
    fn read(&mut self, path: &RepoPath) -> Option<Rule> {
        let read = || -> Result<Option<Rule>> {
            let source = match self.files.find(path)? {
                Found::File(source) => source,
                Found::Account => return Err(Error::new("it holds account")),
                Found::Absent => return Ok(None),
            };
            Ok(Some(Rule {
                text: self.files.text(&source)?,
                path: path.clone(),
                source,
                part: None,
                included_by: None,
                applies_to: BTreeSet::new(),
            }))
        };
        read().unwrap_or_else(|error| {
            self.skip(path, error);
            None
        })
    }

    fn skip(&mut self, path: &RepoPath, why: impl std::fmt::Display) {
        let note = format!("{path}: {why}");
        if !self.found.not_read.contains(&note) {
            self.found.not_read.push(note);
        }
    }

    /// Adds a file and all that it includes. A file that is reached twice is listed once.
    fn add_whole(&mut self, first: Rule, includes: Includes) {
        let mut seen = BTreeSet::from([first.source.clone()]);
        let mut pending = VecDeque::from([first]);
        while let Some(rule) = pending.pop_front() {
            if includes == Includes::Followed {
                let included = self.included_by(&rule);
                pending.extend(included.into_iter().filter(|new| seen.insert(new.source.clone())));
            }
            let is_same = |old: &&mut Rule| old.source == rule.source && old.part.is_none();
            match self.found.rules.iter_mut().find(is_same) {
                Some(old) => old.applies_to.extend(rule.applies_to),
                None => self.add(rule),
            }
        }
    }

    fn included_by(&mut self, rule: &Rule) -> Vec<Rule> {
        let mut included = Vec::new();
        for target in includes::targets(&rule.text) {
            if self.includes == MOST_INCLUDES {
                self.skip(&rule.path, format_args!("its includes after the first {MOST_INCLUDES}"));
                break;
            }
            let path = match target.strip_prefix('/') {
                Some(from_root) => RepoPath::normalized(from_root),
                None => RepoPath::normalized(rule.source.parent().join(target).bytes()),
            };
            let is_absent = |path: &RepoPath| matches!(self.files.find(path), Ok(Found::Absent));
            match path.filter(|path| !is_absent(path)) {
                Some(path) => {
                    self.includes += 1;
                    included.extend(self.read(&path).map(|new| Rule {
                        included_by: Some(rule.path.clone()),
                        applies_to: rule.applies_to.clone(),
                        ..new
                    }));
                }
                // Any other word after an `@` is a person or a package.
                None if target.ends_with(".md") => {
                    self.includes += 1;
                    self.skip(
                        &rule.path,
                        format_args!("it includes {target}, which the base lacks"),
                    );
                }
                None => {}
            }
        }
        included
    }

    fn add(&mut self, rule: Rule) {
        if !rule.applies_to.is_empty() && !rule.text.trim().is_empty() {
            self.found.rules.push(rule);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::for_all;

    #[test]
    fn no_text_makes_a_reader_panic_or_invent_words() {
        let texts = "(---\n|applyTo: |## Code Review\n|```|[a/é{},*@#!` \n\\\\\\[]){0,40}";
        let path = RepoPath::new("a/é");
        for_all(500, texts, |text| {
            assert!(includes::targets(&text).iter().all(|word| text.contains(word)));
            assert!(globs::expanded(&text).map_or(true, |globs| !globs.is_empty()));
            assert!(text.ends_with(by_glob::front_matter(&text).map_or("", |(_, body)| body)));
            let owners = CodeOwners::parse("CODEOWNERS", &text).by_owner(&[path.clone()].into());
            assert!(owners.keys().all(|owner| text.contains(owner)));
        });
    }
}
