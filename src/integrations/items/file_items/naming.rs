//! Finding an item by what people call it: on the command line, in a branch or in a commit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::git::{Commit, Oid, RepoPath};
use crate::integrations::items::formats::front_matter::FrontMatter;
use crate::integrations::items::formats::home::Home;
use crate::integrations::items::formats::names::number_in;
use crate::integrations::items::formats::roles;
use crate::integrations::items::item_source::ItemReader;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;

impl Home {
    /// What `{id}` stands for, the item's own id first. `task-007` is also `task-7`.
    pub(super) fn ids(&self, reader: &ItemReader, file: &RepoPath) -> Result<Vec<String>> {
        let name = self.name(file);
        let mut ids = Vec::new();
        match name.split_once(" - ") {
            Some((id, _)) => ids.push(id.to_owned()),
            None if self.naming.typed.contains(&"{id}") => {
                let text = reader.trees.latest(file)?.unwrap_or_default();
                ids.extend(FrontMatter::parse(&text).unwrap_or_default().strings("id"));
                ids.push(number_in(&name).join("-"));
            }
            None => ids.push(name),
        }
        ids.extend(ids.iter().map(|id| without_zeros(id)).collect::<Vec<_>>());
        Ok(ids)
    }

    /// The patterns, filled in for one item and in lower case.
    fn names(
        &self,
        reader: &ItemReader,
        file: &RepoPath,
        patterns: &[&str],
    ) -> Result<Vec<String>> {
        let name = self.name(file);
        let parts = number_in(&name);
        let (number, dotted) = (parts.join("-"), parts.join("."));
        let key =
            if number.starts_with(char::is_alphabetic) { number.clone() } else { String::new() };
        let mut values = vec![("{number}", number), ("{dotted}", dotted), ("{key}", key)];
        let folder = file.parent().name().into_owned();
        let phase = folder.trim_start_matches(|c: char| !c.is_ascii_digit()).to_owned();
        values.extend([("{folder}", folder), ("{phase}", phase), ("{name}", name)]);
        if patterns.contains(&"{id}") {
            values.extend(self.ids(reader, file)?.into_iter().map(|id| ("{id}", id)));
        }
        let mut names = Vec::new();
        for (placeholder, value) in values.iter().filter(|(_, value)| !value.is_empty()) {
            let patterns = patterns.iter().filter(|pattern| pattern.contains(placeholder));
            names.extend(patterns.map(|it| it.replace(placeholder, value).to_lowercase()));
        }
        Ok(names)
    }

    /// The files that may state an item and are in no archive, before the change or after it.
    fn current(&self, reader: &ItemReader) -> Result<Vec<RepoPath>> {
        let mut found = self.glob(reader.trees.newest(), self.stated_in)?;
        let known: HashSet<RepoPath> = found.iter().cloned().collect();
        let at_base = self.glob(&reader.trees.base, self.stated_in)?;
        found.extend(at_base.into_iter().filter(|file| !known.contains(file)));
        found.retain(|file| self.states_work(file));
        Ok(found)
    }

    fn nameable(&self, reader: &ItemReader) -> Result<Vec<RepoPath>> {
        let mut found = self.current(reader)?;
        if self.naming.reaches_archives {
            found.extend(self.archived(reader.trees.newest())?);
        }
        Ok(found)
    }

    /// The items that an argument names. Those that are in no archive come first.
    pub(super) fn called(&self, reader: &ItemReader, typed: &str) -> Result<Vec<RepoPath>> {
        let wanted = typed.to_lowercase();
        let among = |files: Vec<RepoPath>| {
            let mut named = Vec::new();
            for file in files {
                let has_name = self.names(reader, &file, self.naming.typed)?.contains(&wanted)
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
        self.in_work_among(reader, named)
    }

    /// Numbers get used again. Of the items that share one, those whose file the range changes.
    fn in_work_among(&self, reader: &ItemReader, files: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
        if files.len() < 2 || !self.naming.needs_number {
            return Ok(files);
        }
        let number = |file: &RepoPath| number_in(&self.name(file));
        let (mut in_work, mut idle) = (Vec::new(), Vec::new());
        for file in files {
            let is_changed = reader.trees.base.text(&file)? != reader.trees.newest().text(&file)?;
            if is_changed { &mut in_work } else { &mut idle }.push(file);
        }
        idle.retain(|file| in_work.iter().all(|other| number(other) != number(file)));
        Ok([in_work, idle].concat())
    }

    pub(super) fn selected(
        &self,
        reader: &ItemReader,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<RepoPath>> {
        match self.naming.variables.iter().find_map(|variable| value_of(variable)) {
            Some(value) => self.called(reader, &RepoPath::new(value).name()),
            None => Ok(Vec::new()),
        }
    }

    pub(super) fn named_in_branch(
        &self,
        reader: &ItemReader,
        branch: &str,
    ) -> Result<Vec<RepoPath>> {
        let files = self.nameable(reader)?;
        let mut named = self.mentioned(reader, &files, self.naming.in_branch, branch)?;
        if let (Some(label), true) = (self.naming.branch_label, named.is_empty()) {
            let gives_branch =
                |line: &str| roles::labelled(line) == Some((label.to_owned(), branch));
            // Only the items whose number the branch has are opened.
            for file in self.mentioned(reader, &files, &["{number}", "{dotted}"], branch)? {
                if reader.trees.latest(&file)?.is_some_and(|text| text.lines().any(gives_branch)) {
                    named.push(file);
                }
            }
        }
        if self.naming.number_opens_branch && named.is_empty() {
            let opening = number_in(branch.rsplit('/').next().unwrap_or(branch));
            let has_it = |file: &&RepoPath| number_in(&self.name(file)) == opening;
            named.extend(files.iter().filter(has_it).cloned());
        }
        // A branch for a whole phase names all of its plans, and the commits say which were carried out.
        if named.len() > 1 {
            let committed = self.mentioned(
                reader,
                &named,
                self.naming.in_subject,
                &subjects(&reader.trees.commits),
            )?;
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
        self.mentioned(reader, &self.nameable(reader)?, self.naming.in_subject, &subjects(commits))
    }

    /// Each file that the commits name, with the commits that name it.
    pub(super) fn commits_naming(
        &self,
        reader: &ItemReader,
    ) -> Result<BTreeMap<RepoPath, Vec<Oid>>> {
        let (files, mut naming) =
            (self.named_in_commits(reader, &reader.trees.commits)?, BTreeMap::<_, Vec<_>>::new());
        for commit in reader.trees.commits.iter().filter(|_| !files.is_empty()) {
            for file in self.mentioned(
                reader,
                &files,
                self.naming.in_subject,
                Commit::subject(&commit.message),
            )? {
                naming.entry(file).or_default().push(commit.id);
            }
        }
        Ok(naming)
    }

    /// A name in the branch or in a commit's subject that is an item's but for its numbers, as
    /// `task-99` is beside `task-7`.
    pub(super) fn lookalike(&self, reader: &ItemReader, branch: &str) -> Result<Option<String>> {
        let (files, subjects) = (self.current(reader)?, subjects(&reader.trees.commits));
        for (patterns, text) in
            [(self.naming.in_branch, branch), (self.naming.in_subject, &subjects)]
        {
            let text = text.to_lowercase();
            // A bare number is too often something else.
            let mut names = BTreeSet::new();
            for file in &files {
                let all = self.names(reader, file, patterns)?.into_iter();
                names.extend(
                    all.filter(|name| name.contains(|c: char| c.is_alphabetic() || c == '(')),
                );
            }
            if let Some(found) = names.iter().find_map(|name| with_other_numbers(name, &text)) {
                return Ok(Some(found.to_owned()));
            }
        }
        Ok(None)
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
    fn mentioned(
        &self,
        reader: &ItemReader,
        files: &[RepoPath],
        patterns: &[&str],
        text: &str,
    ) -> Result<Vec<RepoPath>> {
        let text = text.to_lowercase();
        let (mut mentions, mut ids) = (Vec::new(), HashSet::new());
        for file in files {
            let before = mentions.len();
            for name in self.names(reader, file, patterns)? {
                let spans = text.match_indices(&name).map(|(start, _)| (start, start + name.len()));
                mentions.extend(
                    spans
                        .filter(|(start, end)| stands_alone(&text, *start, *end))
                        .map(|span| (span, file)),
                );
            }
            if mentions.len() > before
                && !ids.insert(self.ids(reader, file)?.join(" ").to_lowercase())
            {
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
        self.in_work_among(reader, named)
    }
}

/// `task-7.1` for `task-007.01`.
fn without_zeros(id: &str) -> String {
    let bare = |part: &str| match part.trim_start_matches('0') {
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        _ => part.to_owned(),
    };
    id.split_inclusive(['-', '.']).map(bare).collect()
}

/// The first place at which `text` has `name` with other numbers in it.
fn with_other_numbers<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    text.char_indices().find_map(|(start, _)| {
        let rest =
            runs.clone().try_fold(&text[start..], |rest, run| match run[0].is_ascii_digit() {
                true => rest.strip_prefix(is_digit).map(|rest| rest.trim_start_matches(is_digit)),
                false => rest.strip_prefix(std::str::from_utf8(run).ok()?),
            })?;
        let end = text.len() - rest.len();
        Some(&text[start..end]).filter(|found| *found != name && stands_alone(text, start, end))
    })
}

/// The one item among those that `typed` names.
pub(super) fn only<T>(typed: &str, mut named: Vec<(T, RepoPath)>) -> Result<Option<(T, RepoPath)>> {
    if named.len() < 2 {
        return Ok(named.pop());
    }
    let items = text::count(named.len(), "item");
    let mut error = Error::new(format!("`{typed}` names {items}; give the path of one"));
    let offer =
        |(_, file): &(T, RepoPath)| Next::ours("review this one", ["show", &file.to_string()]);
    error.next.extend(named.iter().take(5).map(offer));
    Err(error)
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
