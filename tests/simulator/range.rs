//! A range of commits, seen as lines.
//!
//! Nobody in a history writes the same line twice. So a tree is a set of lines, a change is the
//! lines that it adds and removes, and both can be followed through any rebase or rename without a
//! diff.

use std::collections::{BTreeMap, BTreeSet};

use crate::repos::{ITEMS, Repos};

/// The files under `src/` at one commit.
#[derive(Clone, Default, PartialEq)]
pub struct Tree {
    pub files: BTreeMap<String, Vec<String>>,
    lines: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Add(String),
    Remove(String),
}

/// A run of removed lines, and the lines that take their place.
#[derive(PartialEq)]
pub struct Hunk<'a> {
    pub path: &'a str,
    pub removed: &'a [String],
    pub added: &'a [String],
}

#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub is_merge: bool,
    pub subject: String,
}

#[derive(Clone, Default)]
pub struct Range {
    pub branch: String,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The merge-base with the trunk, and then its ancestors.
    pub history: Vec<String>,
    pub base: Tree,
    pub head: Tree,
    /// The one file that is read, as with `-- PATH`. `head` then has the others as the base does.
    pub only: Option<String>,
}

impl Tree {
    pub fn read(repos: &mut Repos, commit: &str) -> Self {
        let mut tree = Self::default();
        for row in repos.query_once(&["grep", "-e", "", commit, "--", "src"]).lines() {
            let (path, line) = row[commit.len() + 1..].split_once(':').unwrap();
            tree.files.entry(path.into()).or_default().push(line.into());
            tree.lines.insert(line.into());
        }
        tree
    }

    /// Whether the edit is in effect here.
    pub fn has(&self, edit: &Edit) -> bool {
        match edit {
            Edit::Add(line) => self.lines.contains(line),
            Edit::Remove(line) => !self.lines.contains(line),
        }
    }

    fn repeats_a_line(&self) -> bool {
        self.files.values().flatten().count() > self.lines.len()
    }
}

impl Edit {
    pub fn opposite(&self) -> Self {
        match self {
            Self::Add(line) => Self::Remove(line.clone()),
            Self::Remove(line) => Self::Add(line.clone()),
        }
    }
}

impl Range {
    /// What the author's branch has that the trunk lacks, or why sets of lines cannot describe
    /// that.
    pub fn read(repos: &mut Repos, branch: &str) -> Result<Self, &'static str> {
        let (trunk, head) = (repos.tip("main"), repos.tip(branch));
        let base = repos.query_once(&["merge-base", "--all", &trunk, &head]);
        if base.lines().count() > 1 {
            return Err("two merge-bases");
        }
        let log = repos.query_once(&[
            "log",
            "--topo-order",
            "--format=%H:%P:%s",
            &format!("{trunk}..{head}"),
        ]);
        let commit = |row: &str| {
            let fields: Vec<_> = row.splitn(3, ':').collect();
            Commit {
                id: fields[0].into(),
                is_merge: fields[1].contains(' '),
                subject: fields[2].into(),
            }
        };
        let range = Self {
            branch: branch.into(),
            commits: log.lines().map(commit).collect(),
            history: repos
                .query_once(&["rev-list", "--topo-order", &base])
                .lines()
                .map(Into::into)
                .collect(),
            base: Tree::read(repos, &base),
            head: Tree::read(repos, &head),
            only: None,
        };
        if range.base.repeats_a_line() || range.head.repeats_a_line() {
            return Err("a merge repeated a line");
        }
        Ok(range)
    }

    /// The newest `count` commits alone, as `--since HEAD~count` measures them.
    pub fn newest(&self, repos: &mut Repos, count: usize) -> Self {
        Self {
            commits: self.commits[..count].into(),
            base: Tree::read(repos, &self.commits[count].id),
            ..self.clone()
        }
    }

    /// The edits to one file that both the base and head have.
    pub fn of_file(&self, path: &str) -> Self {
        let mut files = self.base.files.clone();
        files.insert(path.into(), self.head.files[path].clone());
        let head = Tree { lines: files.values().flatten().cloned().collect(), files };
        Self { head, only: Some(path.into()), ..self.clone() }
    }

    /// The changed files that both the base and head have.
    pub fn edited_paths(&self) -> Vec<&String> {
        let is_in_both =
            |it: &&String| [&self.base, &self.head].iter().all(|tree| tree.files.contains_key(*it));
        self.changed_paths().into_iter().filter(is_in_both).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.base == self.head
    }

    pub fn is_same_change(&self, other: &Self) -> bool {
        self.base == other.base && self.head == other.head
    }

    pub fn edits(&self) -> BTreeSet<Edit> {
        let added = self.head.lines.difference(&self.base.lines).cloned().map(Edit::Add);
        added
            .chain(self.base.lines.difference(&self.head.lines).cloned().map(Edit::Remove))
            .collect()
    }

    pub fn items(&self) -> BTreeSet<&str> {
        ITEMS
            .into_iter()
            .filter(|item| self.commits.iter().any(|commit| commit.subject.contains(item)))
            .collect()
    }

    pub fn changed_paths(&self) -> BTreeSet<&String> {
        let paths = self.base.files.keys().chain(self.head.files.keys());
        paths.filter(|path| self.base.files.get(*path) != self.head.files.get(*path)).collect()
    }

    /// The hunks of the files that keep their names.
    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        let mut hunks = Vec::new();
        for (path, old) in &self.base.files {
            let Some(new) = self.head.files.get(path) else { continue };
            for (removed, added) in
                old.split(|line| new.contains(line)).zip(new.split(|line| old.contains(line)))
            {
                if removed != added {
                    hunks.push(Hunk { path, removed, added });
                }
            }
        }
        hunks
    }

    /// Each added line, with its file.
    pub fn added_lines(&self) -> Vec<(&String, &String)> {
        let lines = self
            .head
            .files
            .iter()
            .flat_map(|(path, lines)| lines.iter().map(move |line| (path, line)));
        lines.filter(|(_, line)| !self.base.lines.contains(*line)).collect()
    }

    /// Whether the file is new, and not an old one under a new name.
    pub fn creates(&self, path: &str) -> bool {
        let is_new = |lines: &Vec<String>| lines.iter().all(|line| !self.base.lines.contains(line));
        !self.base.files.contains_key(path) && self.head.files.get(path).is_some_and(is_new)
    }
}
