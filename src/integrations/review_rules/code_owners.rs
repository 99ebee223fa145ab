//! `CODEOWNERS`, as GitHub reads it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Found, OpenFiles};
use crate::git::RepoPath;
use crate::support::error::{Error, Result};

/// The first of these that exists is the only one that counts.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

pub struct Entry<'a> {
    globs: Vec<String>,
    owners: Vec<&'a str>,
}

/// Each owner of any of the `changed` paths, with the paths that are theirs.
pub fn code_owners(
    files: &OpenFiles,
    changed: &BTreeSet<RepoPath>,
) -> Result<BTreeMap<String, Vec<RepoPath>>> {
    let mut owned: BTreeMap<String, Vec<RepoPath>> = BTreeMap::new();
    for place in PLACES {
        let named = |error: Error| error.prefixed(place);
        let text = match files.find(&RepoPath::new(place)).map_err(named)? {
            Found::File(source) => files.text(&source).map_err(named)?,
            Found::Account => return Err(named(Error::new("it holds account"))),
            Found::Absent => continue,
        };
        let entries = entries(&text);
        for path in changed {
            for owner in owners_of(&entries, path) {
                owned.entry((*owner).to_owned()).or_default().push(path.clone());
            }
        }
        break;
    }
    Ok(owned)
}

pub fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for line in text.lines().map(str::trim) {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        // The pattern ends at the first space that has no backslash before it.
        let mut spaces = line.match_indices(char::is_whitespace).map(|(index, _)| index);
        let end = spaces.find(|index| !line[..*index].ends_with('\\')).unwrap_or(line.len());
        let (pattern, rest) = line.split_at(end);
        let owners = rest.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        entries.push(Entry { globs: globs_of(pattern), owners });
    }
    entries
}

/// The last entry that matches decides, even if it names nobody.
pub fn owners_of<'a>(entries: &'a [Entry], path: &RepoPath) -> &'a [&'a str] {
    entries.iter().rfind(|entry| path.matches_any(&entry.globs)).map_or(&[], |entry| &entry.owners)
}

/// A pattern is read as in `.gitignore`, except that brackets are ordinary characters, and that
/// `docs/*` does not reach into the folders of `docs`.
fn globs_of(pattern: &str) -> Vec<String> {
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
        let entries = entries(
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
            assert_eq!(owners_of(&entries, &RepoPath::new(path)).join(" "), owners, "{path}");
        }
    }
}
