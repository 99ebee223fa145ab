//! Finding an item by what people call it: on the command line, in a branch or in a commit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::{Format, roles};
use crate::git::{Commit, Oid, RepoPath};
use crate::integrations::item_source::ItemReader;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;

/// The patterns by which an item is named. They ignore case, and have these placeholders:
///
/// | Placeholder | Is | Example |
/// |---|---|---|
/// | `{name}` | the item's folder, or its file less `suffix` | `1-2-round` |
/// | `{number}`, `{dotted}` | the numbers that open the name | `1-2`, `1.2` |
/// | `{id}` | the name up to ` - ` | `task-7` |
/// | `{folder}` | the folder that the file lies in | `01-totals` |
pub struct Naming {
    pub suffix: &'static str,
    /// As an argument.
    pub typed: &'static [&'static str],
    pub in_branch: &'static [&'static str],
    /// In a commit's subject. Its body often mentions other items.
    pub in_subject: &'static [&'static str],
    /// Whether a branch or a commit can mean an archived item. It cannot where names are used again.
    pub reaches_archives: bool,
    /// The label of a line in which an item gives its branch.
    pub branch_label: Option<&'static str>,
    /// Variables that hold an item's name or path.
    pub variables: &'static [&'static str],
    /// A JSON file, and its key that holds the path of the item that is being worked on.
    pub pointer: Option<(&'static str, &'static str)>,
    /// The key of the front matter that names an item's parent. Without it, `task-7.1` is part of `task-7`.
    pub parent_key: Option<&'static str>,
}

impl Naming {
    pub const BY_NAME: Naming = Naming {
        suffix: ".md",
        typed: &["{name}"],
        in_branch: &["{name}"],
        in_subject: &[],
        reaches_archives: false,
        branch_label: None,
        variables: &[],
        pointer: None,
        parent_key: None,
    };
}

impl Format {
    pub(super) fn name(&self, file: &RepoPath) -> String {
        if self.is_folder {
            return self.original(file).parent().name().into_owned();
        }
        let name = file.name();
        name.strip_suffix(self.naming.suffix).unwrap_or(&name).to_owned()
    }

    /// The patterns, filled in for one item and in lower case.
    pub(super) fn names(&self, file: &RepoPath, patterns: &[&str]) -> Vec<String> {
        let name = self.name(file);
        let numbers: Vec<&str> =
            name.split(['-', '.']).take_while(|part| part.parse::<u64>().is_ok()).collect();
        let fill = |pattern: &&str| {
            let filled = pattern
                .replace("{number}", &numbers.join("-"))
                .replace("{dotted}", &numbers.join("."))
                .replace("{id}", name.split(" - ").next().unwrap_or(&name))
                .replace("{folder}", &file.parent().name())
                .replace("{name}", &name);
            filled.to_lowercase()
        };
        patterns.iter().map(fill).filter(|name| !name.is_empty()).collect()
    }

    /// The files that may state an item and are in no archive, before the change or after it.
    fn current(&self, reader: &ItemReader) -> Result<Vec<RepoPath>> {
        let mut found = reader.trees.newest().glob(self.stated_in)?;
        let known: HashSet<RepoPath> = found.iter().cloned().collect();
        let at_base = reader.trees.base.glob(self.stated_in)?;
        found.extend(at_base.into_iter().filter(|file| !known.contains(file)));
        Ok(found)
    }

    fn nameable(&self, reader: &ItemReader) -> Result<Vec<RepoPath>> {
        let mut found = self.current(reader)?;
        if self.naming.reaches_archives {
            found.extend(self.archived(reader.trees.newest())?);
        }
        Ok(found)
    }

    /// The item that an argument names. One that is in no archive comes first.
    pub(super) fn called(&self, reader: &ItemReader, typed: &str) -> Result<Option<RepoPath>> {
        let wanted = typed.to_lowercase();
        let among = |files: Vec<RepoPath>| {
            let mut named = Vec::new();
            for file in files {
                let has_name = self.names(&file, self.naming.typed).contains(&wanted)
                    || (self.is_folder && file.parent().name() == typed);
                if has_name && self.is_item(reader, &file)? {
                    named.push(file);
                }
            }
            Ok::<_, Error>(named)
        };
        let mut named = among(self.current(reader)?)?;
        if named.is_empty() {
            named = among(self.archived(reader.trees.newest())?)?;
        }
        // An item whose title was changed has its old file at the base.
        if named.len() > 1 {
            let exists = |file: &RepoPath| reader.trees.newest().exists(file).unwrap_or(true);
            named.sort_by_key(|file| !exists(file));
            named.truncate(named.iter().filter(|file| exists(file)).count().max(1));
        }
        if named.len() < 2 {
            return Ok(named.pop());
        }
        let mut error = Error::new(format!(
            "`{typed}` names {}; give the path of one",
            text::count(named.len(), "item")
        ));
        let offer = |file: &RepoPath| Next::ours("review this one", ["show", &file.to_string()]);
        error.next.extend(named.iter().take(5).map(offer));
        Err(error)
    }

    pub(super) fn selected(
        &self,
        reader: &ItemReader,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<RepoPath>> {
        match self.naming.variables.iter().find_map(|variable| value_of(variable)) {
            Some(value) => self.called(reader, &RepoPath::new(value).name()).map(Vec::from_iter),
            None => Ok(Vec::new()),
        }
    }

    pub(super) fn named_in_branch(
        &self,
        reader: &ItemReader,
        branch: &str,
    ) -> Result<Vec<RepoPath>> {
        let files = self.nameable(reader)?;
        let mut named = self.mentioned(&files, self.naming.in_branch, branch);
        if let (Some(label), true) = (self.naming.branch_label, named.is_empty()) {
            let gives_branch =
                |line: &str| roles::labelled(line) == Some((label.to_owned(), branch));
            // Only the items whose number the branch has are opened.
            for file in self.mentioned(&files, &["{number}", "{dotted}"], branch) {
                if reader.trees.latest(&file)?.is_some_and(|text| text.lines().any(gives_branch)) {
                    named.push(file);
                }
            }
        }
        // A branch for a whole phase names all of its plans, and the commits say which were carried out.
        if named.len() > 1 {
            let committed =
                self.mentioned(&named, self.naming.in_subject, &subjects(&reader.trees.commits));
            if !committed.is_empty() {
                return Ok(committed);
            }
        }
        Ok(named)
    }

    pub(super) fn named_in_commits(
        &self,
        reader: &ItemReader,
        commits: &[Commit],
    ) -> Result<Vec<RepoPath>> {
        if self.naming.in_subject.is_empty() || commits.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.mentioned(&self.nameable(reader)?, self.naming.in_subject, &subjects(commits)))
    }

    /// Each file that the commits name, with the commits that name it.
    pub(super) fn commits_naming(
        &self,
        reader: &ItemReader,
    ) -> Result<BTreeMap<RepoPath, Vec<Oid>>> {
        let (files, mut naming) =
            (self.named_in_commits(reader, &reader.trees.commits)?, BTreeMap::<_, Vec<_>>::new());
        for commit in reader.trees.commits.iter().filter(|_| !files.is_empty()) {
            for file in
                self.mentioned(&files, self.naming.in_subject, Commit::subject(&commit.message))
            {
                naming.entry(file).or_default().push(commit.id);
            }
        }
        Ok(naming)
    }

    /// The id of the item that `file` states, if it states one that may be handed over.
    pub(super) fn id_of(&self, reader: &ItemReader, file: &RepoPath) -> Result<Option<String>> {
        if !self.is_item(reader, file)? || reader.account.is_withheld(file) {
            return Ok(None);
        }
        Ok(Some(self.before_the_range(reader.trees, file)?.to_string()))
    }

    /// Those of `files` that `text` names. Of two names at one place only the longer counts, and of two
    /// files with one id only the first.
    fn mentioned(&self, files: &[RepoPath], patterns: &[&str], text: &str) -> Vec<RepoPath> {
        let text = text.to_lowercase();
        let (mut mentions, mut ids) = (Vec::new(), HashSet::new());
        for file in files {
            let before = mentions.len();
            for name in self.names(file, patterns) {
                let spans = text.match_indices(&name).map(|(start, _)| (start, start + name.len()));
                mentions.extend(
                    spans
                        .filter(|(start, end)| stands_alone(&text, *start, *end))
                        .map(|span| (span, file)),
                );
            }
            if mentions.len() > before && !ids.insert(self.names(file, &["{id}"])) {
                mentions.truncate(before);
            }
        }
        mentions.sort_by_key(|((start, end), _)| (*start, Reverse(*end)));
        let (mut named, mut taken) = (Vec::new(), (0, 0));
        for (span, file) in mentions {
            if span == taken || span.1 > taken.1 {
                taken = span;
                named.push(file.clone());
            }
        }
        named.sort();
        named.dedup();
        named
    }
}

fn subjects(commits: &[Commit]) -> String {
    let subjects = commits.iter().map(|commit| Commit::subject(&commit.message).to_string());
    subjects.collect::<Vec<_>>().join("\n")
}

/// `task-7` stands alone in `task-7-ties`, and not in `task-71` or `task-7.1`.
fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    let (before, name, after) = (&text[..start], &text[start..end], &text[end..]);
    let has_more_digits =
        after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let runs_on = after.starts_with(char::is_alphanumeric) || has_more_digits;
    let starts_inside =
        name.starts_with(char::is_alphanumeric) && before.ends_with(char::is_alphanumeric);
    let ends_inside = name.ends_with(char::is_alphanumeric) && runs_on;
    !starts_inside && !ends_inside
}
