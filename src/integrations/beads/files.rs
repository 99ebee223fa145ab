//! The files in which the tracker keeps its data.

use crate::git::RepoPath;
use crate::integrations::account_files::AccountFiles;
use crate::integrations::item_source::RedactionRule;
use crate::model::account::Redaction;
use crate::support::decode;

const DATA: [&str; 7] = [
    "**/.beads/**/*.jsonl",
    "**/.beads/*.jsonl.*",
    "**/.beads/issues.*",
    "**/.beads/*.db",
    "**/.beads/*.db-*",
    ".beads/backup/**",
    ".beads/.br_history/**",
];

pub fn redaction(path: &RepoPath, account: &AccountFiles) -> Option<RedactionRule> {
    // What lies under `artifacts/` belongs to one bead's ticket.
    let is_data = path.matches_any(&DATA) && !path.matches(".beads/artifacts/**");
    if is_data || account.export.as_ref() == Some(path) {
        return Some(RedactionRule::Always(Redaction::Tracker));
    }
    let may_be_export = path.name().ends_with(".jsonl")
        && (path.parent().is_root() || account.tracker_exports.contains(path));
    may_be_export.then_some(RedactionRule::ByContent(|_, content| match lines_are_beads(content) {
        true => Redaction::Tracker,
        false => Redaction::Nothing,
    }))
}

/// Judged on the first lines, of which a few may be headers or damaged.
fn lines_are_beads(content: &[u8]) -> bool {
    let is_bead = |line: &&[u8]| {
        let Ok(serde_json::Value::Object(fields)) = serde_json::from_slice(line) else {
            return false;
        };
        let any = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
        any(&["_schema"])
            || fields.get("_type").is_some_and(|kind| kind == "memory")
            || (any(&["id"]) && any(&["title"]) && any(&["status", "issue_type", "comments"]))
    };
    let content = decode::as_utf8(content.to_vec());
    let lines: Vec<&[u8]> = content
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
        .take(20)
        .collect();
    lines.iter().copied().filter(is_bead).count() * 2 > lines.len()
}
