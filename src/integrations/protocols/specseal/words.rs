//! SpecSeal's glyphs, and the words that close a row.

use crate::model::raised::Level;
use crate::model::review::ReviewFinding;
use crate::support::text;

pub const RED: &str = "🔴";

pub const YELLOW: &str = "🟡";

pub const UNVERIFIED: &str = "❓";

pub const GLYPHS: [(&str, Level); 8] = [
    (RED, Level::Blocker),
    (YELLOW, Level::Major),
    ("⬜", Level::Minor),
    ("🟢", Level::Note),
    (UNVERIFIED, Level::Note),
    ("blocker", Level::Blocker),
    ("major", Level::Major),
    ("minor", Level::Minor),
];

pub const CLOSING_WORDS: [&str; 6] =
    ["fixed", "agreed, fixed", "answered", "withdrawn", "not a defect", "confirmed"];

/// A Verdict cell without its emphasis.
pub fn plain(verdict: &str) -> String {
    text::one_line(&verdict.replace(['*', '_'], "")).to_lowercase()
}

pub fn opens_with(verdict: &str, words: &str) -> bool {
    plain(verdict)
        .strip_prefix(words)
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '?'))
}

/// True of `None.` and `Nothing to plant`, and not of `Nothing checks the empty cart`.
pub fn says_none(text: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["to", "needed", "required", "found", "new", "yet", "here", "this", "for", "further"];
    let text = plain(text);
    ["none", "nothing", "n/a"].iter().filter_map(|word| text.strip_prefix(word)).any(|rest| {
        let rest = rest.trim_start_matches(' ');
        !rest.starts_with(char::is_alphanumeric) || ENDINGS.iter().any(|end| opens_with(rest, end))
    })
}

/// `deferred` closes a finding only with a home, and no word does if the cell goes on to deny it.
pub fn closes(verdict: &str) -> bool {
    let said = plain(verdict);
    let has_home =
        opens_with(verdict, "deferred") && said["deferred".len()..].contains(char::is_alphanumeric);
    let is_denied = ["still open", "in part", "partly", "partial", "not fixed"]
        .iter()
        .any(|words| said.contains(words));
    !is_denied && (has_home || CLOSING_WORDS.iter().any(|words| opens_with(verdict, words)))
}

pub const ROOT: &str = "seal/specs";

pub fn needs_a_fix(finding: &ReviewFinding) -> bool {
    let is_its = |(word, _): &&(&str, Level)| word.eq_ignore_ascii_case(finding.severity.trim());
    GLYPHS.iter().find(is_its).is_some_and(|(_, level)| *level >= Level::Major)
        && !closes(&finding.verdict)
}
