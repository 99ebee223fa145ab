//! `CODEOWNERS`, as GitHub or GitLab reads it.
//!
//! A file is a list of sections, and in each the last pattern that matches a path names its owners.
//! GitHub has no headings, so its file is one section.

use std::collections::{BTreeMap, BTreeSet};

use crate::git::{Files, RepoPath};
use crate::support::error::{Error, Result};

const GITHUB: &str = ".github/CODEOWNERS";
const GITLAB: &str = ".gitlab/CODEOWNERS";

/// A project's file. With no file, nothing has an owner.
#[derive(Default)]
pub struct CodeOwners {
    sections: Vec<Section>,
    /// What the forge passes over in the file, and we do too. Each may be a typo that drops an owner.
    pub skipped: Vec<String>,
}

/// Whom one section asks to approve a path.
#[derive(Debug, PartialEq)]
pub struct Ownership<'a> {
    /// The heading's name. It is empty on GitHub, and for the lines before the first heading.
    pub section: &'a str,
    /// Never empty: `@user`, `@group/team`, `@@role` or a mail address.
    pub owners: &'a [String],
    /// How many people among them have to approve. At least 1.
    pub approvals: usize,
    /// The heading starts with `^`: the owners are named, but need not approve.
    pub is_optional: bool,
}

struct Section {
    heading: Heading,
    entries: Vec<Entry>,
    /// The globs of the `!` lines. No entry of the section applies to these paths.
    excluded: Vec<String>,
}

/// The start of a line such as `[Backend][2] @pay` or `^[Docs]`.
struct Heading {
    name: String,
    approvals: usize,
    is_optional: bool,
}

struct Entry {
    globs: Vec<String>,
    owners: Vec<String>,
}

impl CodeOwners {
    /// The first of these that exists is the only one that counts.
    pub const PLACES: [&str; 4] = [GITHUB, "CODEOWNERS", "docs/CODEOWNERS", GITLAB];

    pub fn read(files: &Files) -> Result<CodeOwners> {
        for place in CodeOwners::PLACES {
            let path = RepoPath::new(place);
            let Some(entry) = files.entry(&path)? else { continue };
            let text = entry.mode.is_file().then(|| files.text(&path)).transpose()?.flatten();
            return match text.filter(|text| !text.contains('\0')) {
                Some(text) => Ok(CodeOwners::parse(place, &text)),
                None => Err(Error::new(format!("{place} is not text; save it as a file in UTF-8"))),
            };
        }
        Ok(CodeOwners::default())
    }

    /// A file that lies where both forges look is GitLab's if it has a heading, an exclusion or a
    /// role, which GitHub lacks.
    pub(super) fn parse(place: &str, text: &str) -> CodeOwners {
        let is_gitlabs = |line: &str| {
            let (pattern, words) = split(line);
            heading(line).is_some()
                || (pattern.starts_with('!') && words.is_empty())
                || words.iter().any(|word| word.starts_with("@@"))
        };
        let on_gitlab = place == GITLAB || (place != GITHUB && lines(text).any(is_gitlabs));
        let mut skipped = Vec::new();
        let mut skip = |what: String| skipped.push(format!("in {place}, {what}"));
        let sections =
            if on_gitlab { as_gitlab(text, &mut skip) } else { vec![as_github(text, &mut skip)] };
        CodeOwners { sections, skipped }
    }

    /// Each section that gives `path` an owner.
    pub fn of(&self, path: &RepoPath) -> Vec<Ownership<'_>> {
        self.sections.iter().filter_map(|section| section.ownership(path)).collect()
    }

    /// Every owner that the file names.
    pub fn all_names(&self) -> BTreeSet<String> {
        let entries = self.sections.iter().flat_map(|section| &section.entries);
        entries.flat_map(|entry| entry.owners.clone()).collect()
    }

    /// Each owner of any of `paths`, with the paths that are theirs.
    pub fn by_owner(&self, paths: &BTreeSet<RepoPath>) -> BTreeMap<String, Vec<RepoPath>> {
        let mut owned: BTreeMap<String, Vec<RepoPath>> = BTreeMap::new();
        for path in paths {
            let owners: BTreeSet<&String> = self.of(path).iter().flat_map(|it| it.owners).collect();
            for owner in owners {
                owned.entry(owner.clone()).or_default().push(path.clone());
            }
        }
        owned
    }
}

impl Section {
    fn new(heading: Heading) -> Section {
        Section { heading, entries: Vec::new(), excluded: Vec::new() }
    }

    fn unnamed() -> Section {
        Section::new(Heading { name: String::new(), approvals: 1, is_optional: false })
    }

    /// The last entry that matches decides, even if it names nobody.
    fn ownership(&self, path: &RepoPath) -> Option<Ownership<'_>> {
        let Entry { owners, .. } = self.entries.iter().rfind(|it| path.matches_any(&it.globs))?;
        if owners.is_empty() || path.matches_any(&self.excluded) {
            return None;
        }
        let Heading { ref name, approvals, is_optional } = self.heading;
        Some(Ownership { section: name, owners, approvals, is_optional })
    }

    fn add(&mut self, globs: Vec<String>, owners: &[&str]) {
        self.entries.push(Entry { globs, owners: owners.iter().map(|&it| it.into()).collect() });
    }
}

/// GitHub skips a whole line if one of its owners is malformed.
fn as_github(text: &str, skip: &mut dyn FnMut(String)) -> Section {
    let is_valid =
        |word: &&str| is_owner(word) && !word.starts_with("@@") && word.matches('/').count() < 2;
    let mut section = Section::unnamed();
    for line in lines(text) {
        let (pattern, mut owners) = split(line);
        owners.truncate(before_comment(&owners));
        if pattern.starts_with('!') || heading(line).is_some() {
            skip(format!(
                "`{line}` is skipped: only GitLab reads such a line, and not in .github/"
            ));
        } else if let Some(word) = owners.iter().find(|word| !is_valid(word)) {
            skip(format!("`{line}` is skipped: `{word}` is no @login, @org/team or address"));
        } else {
            section.add(github_globs(pattern), &owners);
        }
    }
    section
}

/// GitLab skips only the malformed owner. Sections of the same name are one, which asks for as
/// much as the strictest of its headings.
fn as_gitlab(text: &str, skip: &mut dyn FnMut(String)) -> Vec<Section> {
    let mut sections = vec![Section::unnamed()];
    let (mut current, mut defaults) = (0, Vec::new());
    for line in lines(text) {
        let words = heading(line).map_or_else(|| split(line).1, |(_, owners)| owners);
        if let Some(word) = words[..before_comment(&words)].iter().find(|word| !is_owner(word)) {
            skip(format!("`{word}` is skipped in `{line}`: it is no @login, @group or address"));
        }
        if let Some((new, default_owners)) = heading(line) {
            let name = new.name.to_lowercase();
            let known = sections.iter().position(|it| it.heading.name.to_lowercase() == name);
            (current, defaults) = (known.unwrap_or(sections.len()), default_owners);
            match sections.get_mut(current) {
                Some(Section { heading, .. }) => {
                    heading.approvals = heading.approvals.max(new.approvals);
                    heading.is_optional &= new.is_optional;
                }
                None => sections.push(Section::new(new)),
            }
            continue;
        }
        let (pattern, words) = split(line);
        if let Some(excluded) = pattern.strip_prefix('!') {
            sections[current].excluded.push(gitlab_glob(excluded));
            continue;
        }
        let mut owners = if words.is_empty() { defaults.clone() } else { words };
        owners.retain(|word| is_owner(word));
        sections[current].add(vec![gitlab_glob(pattern)], &owners);
    }
    sections
}

fn before_comment(words: &[&str]) -> usize {
    words.iter().take_while(|word| !word.starts_with('#')).count()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A line's pattern, which ends at the first space with no backslash before it, and its other words.
fn split(line: &str) -> (&str, Vec<&str>) {
    let mut spaces = line.match_indices(char::is_whitespace).map(|(index, _)| index);
    let end = spaces.find(|index| !line[..*index].ends_with('\\')).unwrap_or(line.len());
    (&line[..end], line[end..].split_whitespace().collect())
}

/// A heading, and the owners that it gives to the section's lines that name none.
fn heading(line: &str) -> Option<(Heading, Vec<&str>)> {
    let (name, rest) = line.strip_prefix('^').unwrap_or(line).strip_prefix('[')?.split_once(']')?;
    let counted = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (count, rest) = counted.unwrap_or(("1", rest));
    // `[id]/page.tsx` is a pattern.
    if rest.starts_with(|c: char| !c.is_whitespace()) {
        return None;
    }
    let (approvals, is_optional) = (count.parse().unwrap_or(1).max(1), line.starts_with('^'));
    let heading = Heading { name: name.to_owned(), approvals, is_optional };
    Some((heading, rest.split_whitespace().collect()))
}

/// Whether `word` has the form of `@user`, `@group/team`, `@@role` or a mail address.
fn is_owner(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    match word.split_once('@') {
        Some(("", handle)) => handle.strip_prefix('@').unwrap_or(handle).split('/').all(is_name),
        Some((_, host)) => is_name(host),
        None => false,
    }
}

/// Only a leading `/` ties a pattern to the root, and only a trailing one makes it a folder.
fn gitlab_glob(pattern: &str) -> String {
    let glob = pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned);
    if pattern.ends_with('/') { glob + "**" } else { glob }
}

/// A pattern is read as in `.gitignore`, except that brackets are ordinary characters, and that
/// `docs/*` does not reach into the folders of `docs`.
fn github_globs(pattern: &str) -> Vec<String> {
    let is_anchored = pattern.trim_end_matches('/').contains('/');
    let literal = pattern.trim_matches('/').replace("\\[", "[").replace('[', "\\[");
    let glob = if is_anchored { literal } else { format!("**/{literal}") };
    let below = format!("{glob}/**");
    if pattern.ends_with('/') {
        vec![below]
    } else if pattern.ends_with("/*") {
        vec![glob]
    } else {
        vec![glob, below]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_pattern_names_the_owners() {
        let file = CodeOwners::parse(
            "CODEOWNERS",
            "# Owners\n* @all\n*.js @js # scripts\ndocs/* @docs\napps/ @apps\n/apps/free\n\
             !*.js @no\n/[id]/ @id\n/a\\ b @x @y\n",
        );
        let examples = [
            ("x.py", "@all"),
            ("src/x.js", "@js"),
            ("docs/x.md", "@docs"),
            ("docs/deep/x.md", "@all"),
            ("src/apps/x.js", "@apps"),
            ("apps", "@all"),
            ("apps/free/x", ""),
            ("[id]/x", "@id"),
            ("i/x", "@all"),
            ("a b/x", "@x @y"),
        ];
        for (path, owners) in examples {
            assert_eq!(named(&file, path), owners, "{path}");
        }
    }

    fn named(file: &CodeOwners, path: &str) -> String {
        Vec::from_iter(file.by_owner(&[RepoPath::new(path)].into()).into_keys()).join(" ")
    }

    #[test]
    fn each_of_gitlabs_sections_names_owners() {
        let file = CodeOwners::parse(
            "CODEOWNERS",
            "* @all\n!*.lock\n/a.lock @late\n[Back end][2] @pay\nsrc/\nsrc/db/ nobody @a/b/c\n\
             ^[Docs] @docs\n*.md\nguide\n[BACK END] @@maintainer\n/src/ops/\n",
        );
        let examples = [
            ("a.lock", ""),
            ("src/a.lock", "@pay"),
            ("src/a.md", "@all @docs @pay"),
            ("app/src/db/a", "@a/b/c @all"),
            ("src/ops/a", "@@maintainer @all"),
            ("guide/a", "@all"),
        ];
        for (path, owners) in examples {
            assert_eq!(named(&file, path), owners, "{path}");
        }
        let asked = file.of(&RepoPath::new("src/a.md"));
        let asked =
            Vec::from_iter(asked.iter().map(|it| (it.section, it.approvals, it.is_optional)));
        assert_eq!(asked, [("", 1, false), ("Back end", 2, false), ("Docs", 1, true)]);
    }
}
