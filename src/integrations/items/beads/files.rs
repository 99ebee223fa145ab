//! The files in which the tracker keeps its data, and the copies that people make of them.

use std::collections::HashSet;

use bstr::ByteSlice;
use once_cell::unsync::OnceCell;
use serde_json::{Map, Value};

use super::export::Export;
use super::locations::{ExportPlace, FOLDER};
use crate::git::RepoPath;
use crate::support::error::Result;
use crate::support::{decode, limits};

const DATA: [&str; 10] = [
    "**/.beads/**/*.jsonl",
    "**/.beads/*.jsonl[.~]*",
    "**/.beads/issues.*",
    "**/.beads/*.db",
    "**/.beads/*.db[-.]*",
    "**/.beads/*.sql",
    "**/.beads/*.sql.*",
    "**/.beads/backup/**",
    "**/.beads/backups/**",
    "**/.beads/.br_history/**",
];

/// Whether a file's place says that it is the tracker's. What lies under `artifacts/` is one bead's.
pub fn is_data(path: &RepoPath) -> bool {
    path.matches_any(&DATA) && !path.matches("**/.beads/artifacts/**")
}

/// What the base says of the tracker. A change cannot edit that.
pub struct TrackerAtBase {
    /// Where the tracker's own configuration puts an export.
    pub configured: Vec<RepoPath>,
    place: ExportPlace,
    setting: Option<RepoPath>,
    prefixes: OnceCell<Result<HashSet<String>>>,
}

impl TrackerAtBase {
    pub(super) fn new(place: ExportPlace, setting: Option<RepoPath>) -> TrackerAtBase {
        TrackerAtBase { configured: place.configured(), place, setting, prefixes: OnceCell::new() }
    }

    /// Whether an export or a copy of one may lie here. Its content has to tell.
    pub fn may_be_export(&self, path: &RepoPath) -> bool {
        path.matches_any(&["*.jsonl", "*.jsonl[.~]*", "**/.beads?*/**/*.jsonl"])
            || self.configured.contains(path)
    }

    /// Whether a file outside the tracker's folder is an export of it. Product data can have an id,
    /// a title and a status too, so the ids have to be this tracker's.
    ///
    /// It is judged on the first lines, of which a few may be headers or damaged.
    pub fn is_export(&self, path: &RepoPath, content: &[u8]) -> bool {
        let content = decode::as_utf8(content.to_vec());
        let is_conflict_marker = |line: &[u8]| {
            line.starts_with(b"<<<<<<<")
                || line.starts_with(b"=======")
                || line.starts_with(b">>>>>>>")
        };
        let lines = content
            .lines()
            .filter(|line| !line.trim_ascii().is_empty() && !is_conflict_marker(line));
        let lines: Vec<&[u8]> = lines.take(20).collect();
        let (mut beads, mut others) = (0, 0);
        for fields in lines.iter().filter_map(|line| serde_json::from_slice::<Map<_, _>>(line).ok())
        {
            let is_header = fields.contains_key("_schema");
            let is_memory = fields.get("_type").is_some_and(|kind| kind == "memory");
            match self.is_bead(path, &fields) {
                true => beads += 1,
                false => others += usize::from(is_header || is_memory),
            }
        }
        beads > 0 && (beads + others) * 2 > lines.len()
    }

    fn is_bead(&self, path: &RepoPath, fields: &Map<String, Value>) -> bool {
        let has = |key: &str| fields.contains_key(key);
        let Some(prefix) = fields.get("id").and_then(Value::as_str).and_then(prefix_of) else {
            return false;
        };
        let is_ours = || match self.prefixes.get_or_init(|| self.read_prefixes()) {
            Ok(known) if known.is_empty() => has("issue_type") && self.has_folder(),
            Ok(known) => known.contains(prefix),
            // Then the file is reviewed, and reading an item reports the error.
            Err(_) => false,
        };
        has("title")
            && ["status", "issue_type", "comments"].into_iter().any(has)
            && (self.configured.contains(path) || is_ours())
    }

    fn has_folder(&self) -> bool {
        self.place.files.children(&RepoPath::new(FOLDER)).is_ok_and(|files| !files.is_empty())
    }

    fn read_prefixes(&self) -> Result<HashSet<String>> {
        let mut prefixes = HashSet::from_iter(self.place.setting("issue-prefix"));
        for path in self.place.candidates(self.setting.as_ref()) {
            if let Some(data) = self.place.files.read(&path, limits::EXPORT)? {
                let export = Export::parse(path, data)?;
                prefixes.extend(export.ids().filter_map(prefix_of).map(str::to_owned));
            }
        }
        Ok(prefixes)
    }
}

/// `shop` for `shop-a1b.2`.
fn prefix_of(id: &str) -> Option<&str> {
    id.rsplit_once('-').map(|(prefix, _)| prefix)
}
