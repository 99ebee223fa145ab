//! Telling from the files of a change which items it works on.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::change::File;
use crate::git::{Entry, Repo, RepoPath};
use crate::integrations::items::formats::document::Document;
use crate::integrations::items::formats::home::Home;
use crate::integrations::items::item_source::ItemReader;
use crate::support::error::Result;
use crate::support::{decode, limits, text};

/// What a change does to an item, from the weakest sign that it is about that item to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Touch {
    /// It archives or deletes it, which is done to finished items in passing.
    PutAway,
    Bookkeeping,
    /// It writes or edits the assignment or the plan.
    Wording,
    /// It ticks a box or writes account.
    Work,
}

/// One file before and after the change, at whichever side of an archive it lies.
#[derive(Default)]
struct Versions {
    old: Option<Entry>,
    new: Option<Entry>,
    is_archived: bool,
}

impl Home {
    /// The items with the strongest sign. A sign short of work counts only if one item alone has it.
    pub(super) fn worked_on(&self, reader: &ItemReader, files: &[File]) -> Result<Vec<RepoPath>> {
        let Some(repo) = &reader.trees.repo else { return Ok(Vec::new()) };
        let mut by_path: BTreeMap<RepoPath, Versions> = BTreeMap::new();
        for file in files.iter().filter(|file| self.may_have(file.path())) {
            let original = self.original(file.path());
            let is_archived = original != *file.path();
            let versions = by_path.entry(original).or_default();
            versions.old = versions.old.or(file.delta.old);
            versions.new = versions.new.or(file.delta.new);
            versions.is_archived |= is_archived;
        }
        let mut touches: BTreeMap<RepoPath, Touch> = BTreeMap::new();
        for (path, versions) in &by_path {
            let (item, touch) = match self.item_of(path) {
                Some(item) => (Some(item), self.touch(repo, path, versions)?),
                None => (self.pointed_at(repo, path, versions)?, Touch::Work),
            };
            if let Some(item) = item {
                let strongest = touches.entry(item).or_insert(touch);
                *strongest = touch.max(*strongest);
            }
        }
        for sign in [Touch::Work, Touch::Wording, Touch::Bookkeeping] {
            let mut items = Vec::new();
            for (item, _) in touches.iter().filter(|(_, touch)| **touch == sign) {
                items.extend(self.is_item(reader, item)?.then(|| item.clone()));
            }
            match items.len() {
                0 => {}
                2.. if sign != Touch::Work => break,
                _ => return Ok(items),
            }
        }
        Ok(Vec::new())
    }

    fn touch(&self, repo: &Repo, path: &RepoPath, versions: &Versions) -> Result<Touch> {
        if versions.new.is_none() || versions.new == versions.old {
            return Ok(Touch::PutAway);
        }
        let idle = if versions.is_archived { Touch::PutAway } else { Touch::Bookkeeping };
        if self.describes(self.withheld, path) {
            return Ok(if path.name().ends_with(".md") { Touch::Work } else { idle });
        }
        let (old, new) = (content(repo, versions.old)?, content(repo, versions.new)?);
        let parse = |text| self.layouts(path).find_map(|layout| Document::parse(layout, text));
        let (Some(old), Some(new)) = (parse(&old), parse(&new)) else { return Ok(Touch::Wording) };
        let said: HashSet<&str> = old.ticked_lines().chain(old.notes()).collect();
        // What a new file has in its account may be only the template's.
        let notes = new.notes().filter(|_| versions.old.is_some());
        Ok(if new.ticked_lines().chain(notes).any(|line| !said.contains(line)) {
            Touch::Work
        } else if old.essence() != new.essence() {
            Touch::Wording
        } else {
            idle
        })
    }

    /// The item that the format's pointer names, if `path` is that. It counts only where the change
    /// sets it: the trunk's still names the last item that was merged.
    fn pointed_at(
        &self,
        repo: &Repo,
        path: &RepoPath,
        versions: &Versions,
    ) -> Result<Option<RepoPath>> {
        let Some((_, key)) = self.naming.pointer.filter(|(file, _)| self.describes(&[file], path))
        else {
            return Ok(None);
        };
        let pointer = serde_json::from_str::<Value>(&content(repo, versions.new)?).ok();
        Ok(pointer.and_then(|pointer| {
            self.stating_file(&self.real_path(&RepoPath::normalized(pointer[key].as_str()?)?)?)
        }))
    }
}

/// Empty where there is no such version, or it is too large to be an item's.
fn content(repo: &Repo, version: Option<Entry>) -> Result<String> {
    match version.filter(|entry| entry.mode.is_file()) {
        Some(entry) if repo.size(entry.id)? <= limits::FILE.bytes => {
            Ok(text::with_lf(decode::lossy(&repo.blob(entry.id)?)))
        }
        _ => Ok(String::new()),
    }
}
