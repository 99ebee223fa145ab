//! The files of a change that a room does not hold as the change has them.
//!
//! An agent loads a file for its name, or because such a file imports it or links to it:
//!
//! ```text
//! CLAUDE.md      "@docs/rules.md"      docs/rules.md is loaded
//! .claude     -> tools/agents          tools/agents/settings.json is .claude/settings.json
//! ```
//!
//! Imports and links are read at the base, since the change's edits to them are held back too.

use std::collections::{BTreeMap, BTreeSet};

use super::imports;
use crate::change::Change;
use crate::git::{Entry, Files, Mode, Repo, RepoPath};
use crate::integrations::agent_files::{is_environment, is_loaded_too, starts_programs};
use crate::integrations::items::account_files::AccountFiles;
use crate::support::error::Result;
use crate::support::{decode, limits};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// What a room has in place of the change's version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InRoom {
    BaseVersion,
    Nothing,
}

/// Every file that the room has differently, whether or not the change edits it.
pub fn held_back(change: &Change, account: &AccountFiles) -> Result<BTreeMap<RepoPath, InRoom>> {
    let base = change.before.all()?;
    let mut loaded =
        Loaded { change, account, base: &base, steps: BTreeSet::new(), links: BTreeSet::new() };
    loaded.follow()?;
    let added = change.files.iter().filter(|file| file.delta.old.is_none()).map(|file| file.path());
    let mut held = BTreeMap::new();
    for path in base.keys().chain(added) {
        if let Some(in_room) = loaded.in_room(path)? {
            held.insert(path.clone(), in_room);
        }
    }
    // A link that leaves the room would let its reviewer read whatever the change points it at.
    let in_room = |path: &RepoPath| match held.get(path) {
        Some(InRoom::Nothing) => Ok(None),
        Some(InRoom::BaseVersion) => change.before.entry(path),
        None => change.after.entry(path),
    };
    let mut leaving = Vec::new();
    for file in &change.files {
        let is_link = file.delta.new.is_some_and(|entry| entry.mode == Mode::Symlink);
        if is_link && resolve(&change.repo, &in_room, file.path())?.target.is_none() {
            leaving.push(file.path().clone());
        }
    }
    for path in leaving {
        held.entry(path).or_insert(InRoom::BaseVersion);
    }
    Ok(held)
}

/// A file of the base, and the name under which an agent opens it.
struct Load {
    path: RepoPath,
    name: RepoPath,
    reads_imports: bool,
}

struct Loaded<'a> {
    change: &'a Change,
    account: &'a AccountFiles,
    base: &'a BTreeMap<RepoPath, Entry>,
    /// Imported files, and every step on the way to an import or along a link.
    steps: BTreeSet<RepoPath>,
    /// Where a link leads, and the name under which an agent finds that.
    links: BTreeSet<(RepoPath, RepoPath)>,
}

impl Loaded<'_> {
    /// The path itself, and what links call it.
    fn names(&self, path: &RepoPath) -> Vec<RepoPath> {
        let mut names = vec![path.clone()];
        for (target, link) in self.links.iter().filter(|(target, _)| path.is_within(target)) {
            let rest = path.parts().skip(target.parts().count());
            names.push(rest.fold(link.clone(), |name, part| name.join(part)));
        }
        names
    }

    fn is_loaded(&self, name: &RepoPath) -> bool {
        self.account.is_instruction(name) || is_loaded_too(name)
    }

    fn follow(&mut self) -> Result<()> {
        let files: &Files = &self.change.before;
        let (repo, at_base) = (&self.change.repo, |path: &RepoPath| files.entry(path));
        let by_name = |path: &RepoPath, name: RepoPath| Load {
            path: path.clone(),
            reads_imports: imports::may_import(&name),
            name,
        };
        let roots = self.base.keys().filter(|path| self.is_loaded(path) || is_environment(path));
        let mut pending: Vec<Load> = roots.map(|path| by_name(path, path.clone())).collect();
        let mut seen = BTreeSet::new();
        while let Some(Load { path, name, reads_imports }) = pending.pop() {
            let Some(entry) = self.base.get(&path) else { continue };
            // Links that form a circle give a file ever longer names, so the folder is left out.
            if !seen.insert((path.clone(), name.name().into_owned(), name == path, reads_imports)) {
                continue;
            }
            if entry.mode == Mode::Symlink {
                let Resolved { steps, target } = resolve(repo, &at_base, &path)?;
                self.steps.extend(steps.into_iter().filter(|step| Some(step) != target.as_ref()));
                let Some(target) = target else { continue };
                self.links.insert((target.clone(), name.clone()));
                for inside in self.base.keys().filter(|inside| inside.is_within(&target)) {
                    let names = self.names(inside).into_iter().filter(|name| self.is_loaded(name));
                    pending.extend(names.map(|name| by_name(inside, name)));
                }
            } else if reads_imports {
                for import in imports::of(&self.text(Some(*entry))?, [&path, &name]) {
                    let Resolved { steps, target } = resolve(repo, &at_base, &import)?;
                    self.steps.extend(steps);
                    pending.extend(target.map(|path| Load { path, name: import, reads_imports }));
                }
            }
        }
        Ok(())
    }

    /// Nothing for what is no file, or is larger than any agent loads.
    fn text(&self, entry: Option<Entry>) -> Result<String> {
        let repo = &self.change.repo;
        match entry.filter(|entry| entry.mode.is_file()) {
            Some(entry) if repo.size(entry.id)? <= limits::FILE.bytes => {
                Ok(decode::lossy(&repo.blob(entry.id)?))
            }
            _ => Ok(String::new()),
        }
    }

    fn in_room(&self, path: &RepoPath) -> Result<Option<InRoom>> {
        let (names, is_edited) = (self.names(path), self.change.file(path).is_some());
        if names.iter().any(|name| starts_programs(name) || (is_edited && is_environment(name))) {
            return Ok(Some(InRoom::Nothing));
        }
        if names.iter().any(|name| self.is_loaded(name)) {
            let is_role = names.iter().any(|name| name.name().ends_with(".md"));
            if is_role && imports::declares_programs(&self.text(self.base.get(path).copied())?) {
                return Ok(Some(InRoom::Nothing));
            }
            return Ok(is_edited.then_some(InRoom::BaseVersion));
        }
        Ok((is_edited && self.is_on_the_way(path)).then_some(InRoom::BaseVersion))
    }

    /// Whether `path` is a step, or lies in a folder that the change puts in the place of one.
    fn is_on_the_way(&self, path: &RepoPath) -> bool {
        let mut folders = path.folders_above();
        let is_kept = |folder: &RepoPath| self.steps.contains(folder) || self.is_loaded(folder);
        self.steps.contains(path)
            || folders.any(|folder| self.base.contains_key(&folder) && is_kept(&folder))
    }
}

struct Resolved {
    /// Every path that was looked at.
    steps: Vec<RepoPath>,
    /// `None` if the way leaves the tree, or never ends.
    target: Option<RepoPath>,
}

/// Follows `path` through a tree's links, as the file system would.
fn resolve(
    repo: &Repo,
    entry_at: &dyn Fn(&RepoPath) -> Result<Option<Entry>>,
    path: &RepoPath,
) -> Result<Resolved> {
    let mut ahead: Vec<Vec<u8>> = path.parts().map(<[u8]>::to_vec).collect();
    ahead.reverse();
    let (mut here, mut steps, mut links) = (RepoPath::default(), Vec::new(), 0);
    while let Some(part) = ahead.pop() {
        match &part[..] {
            b"" | b"." => continue,
            b".." if here.is_root() => return Ok(Resolved { steps, target: None }),
            b".." => here = here.parent(),
            _ => {
                here = here.join(part);
                steps.push(here.clone());
            }
        }
        if let Some(Entry { mode: Mode::Symlink, id }) = entry_at(&here)? {
            let target = repo.blob(id)?;
            links += 1;
            if target.starts_with(b"/") || links > MOST_LINKS {
                return Ok(Resolved { steps, target: None });
            }
            here = here.parent();
            ahead.extend(target.rsplit(|byte| *byte == b'/').map(<[u8]>::to_vec));
        }
    }
    Ok(Resolved { steps, target: Some(here) })
}
