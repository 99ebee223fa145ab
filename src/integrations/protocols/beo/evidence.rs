//! Which of beo's files are account.
//!
//! What is withheld is never reviewed, so these are allow-lists: a file of any other kind in a
//! ticket's folder is part of the change.

use crate::git::RepoPath;
use crate::integrations::agent_files;

pub const RESERVATIONS: &str = ".beads/beo-reservations.jsonl";
pub const RESERVATIONS_LOCK: &str = ".beads/beo-reservations.lock";

/// What beo's own scripts keep in a ticket's folder.
const OWN_FILES: [&str; 7] = [
    "state.json",
    "state.lock",
    ".state.json.*.tmp",
    "runtime-events.jsonl",
    "runtime-events.lock",
    "harness-proposal.json",
    "harness-proposal.yaml",
];

/// Logs, notes and pictures.
const EVIDENCE_ENDINGS: [&str; 14] = [
    ".log", ".log.gz", ".out", ".err", ".tap", ".txt", ".md", ".png", ".jpg", ".jpeg", ".gif",
    ".webp", ".pdf", ".webm",
];

const EVIDENCE_NAMES: [&str; 5] = ["log", "notes", "output", "stdout", "stderr"];

/// Settings and product data have these formats too, so such a file also needs one of
/// [`EVIDENCE_WORDS`] in its path, as `checks/junit.xml` has.
const DATA_ENDINGS: [&str; 6] = [".json", ".jsonl", ".xml", ".csv", ".diff", ".patch"];

const EVIDENCE_WORDS: [&str; 11] = [
    "check", "checks", "log", "logs", "evidence", "result", "results", "report", "output",
    "verify", "trace",
];

/// Settings and instructions that have one of the endings above. In lower case.
const NEVER_EVIDENCE: [&str; 11] = [
    "**/.*",
    "**/.*/**",
    "**/package*.json",
    "**/composer.json",
    "**/pom.xml",
    "**/cmakelists.txt",
    "**/requirements*.txt",
    "**/constraints*.txt",
    "**/*.prompt.md",
    "**/*.instructions.md",
    "**/context.md",
];

pub fn is_account(path: &RepoPath) -> bool {
    if !path.matches("**/.beads/artifacts/*/**") {
        return path.matches(RESERVATIONS_LOCK);
    }
    let from_the_tracker = path.parts().skip_while(|name| *name != b".beads");
    let in_folder = RepoPath::new(from_the_tracker.skip(3).collect::<Vec<_>>().join(&b'/'));
    in_folder.matches_any(&OWN_FILES) || is_evidence(&in_folder)
}

fn is_evidence(path: &RepoPath) -> bool {
    let lower = RepoPath::new(path.bytes().to_ascii_lowercase());
    if lower.matches_any(&NEVER_EVIDENCE) || agent_files::has_instruction_name(path) {
        return false;
    }
    let (name, whole) = (lower.name(), lower.lossy());
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if ends_in(&DATA_ENDINGS) {
        let is_settings = name.contains("config") || name.contains("settings");
        let mut words = whole.split(|c: char| !c.is_alphabetic());
        return !is_settings && words.any(|word| EVIDENCE_WORDS.contains(&word));
    }
    ends_in(&EVIDENCE_ENDINGS) || EVIDENCE_NAMES.contains(&&*name)
}
