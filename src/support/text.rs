//! Text as it is compared, shortened, hashed and safely shown.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use sha2::{Digest, Sha256};

/// `text` with CRLF and CR line ends as `\n`.
pub fn with_lf(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// A path or glob as it was meant: with no blanks around it, and `/` for Windows's separator.
/// Beside a `/`, or before a bracket, a backslash is an escape.
pub fn tidy_pattern(pattern: &mut String) {
    let trimmed = pattern.trim();
    let escapes = trimmed.contains('/')
        || trimmed
            .split('\\')
            .skip(1)
            .any(|part| part.starts_with(['[', ']', '(', ')', '{', '}', '?', ' ']));
    *pattern = if escapes { trimmed.to_owned() } else { trimmed.replace('\\', "/") };
}

/// Whether `c` can move the cursor, break a line or reorder what is around it.
pub fn is_unsafe(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\t')
}

/// `text` on one line, with every unsafe character written as an escape.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unsafe(c) {
            true => out.extend(c.escape_default()),
            false => out.push(c),
        }
    }
    out.into()
}

/// Like [`escaped`], keeping line breaks.
pub fn escaped_lines(text: &str) -> String {
    text.split('\n').map(escaped).collect::<Vec<_>>().join("\n")
}

/// `text` with each run of white space as one blank.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `most` characters of `text`, on one line.
pub fn clipped(text: &str, most: usize) -> String {
    let line = one_line(text);
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = joined(items.by_ref().take(most));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The candidate that `word` most resembles.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().min_by_key(|key| strsim::damerau_levenshtein(word, key))
}

/// "unknown key `trunc`; the nearest known key is `trunk`".
pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let word = clipped(word, 80);
    match nearest(&word.to_lowercase(), known) {
        Some(nearest) => {
            format!("unknown {what} `{word}`; the nearest known {what} is `{nearest}`")
        }
        None => format!("unknown {what} `{word}`"),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut out, byte| {
        let _ = write!(out, "{byte:02x}");
        out
    })
}

/// SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The first `len` hex digits of [`digest`].
pub fn short_digest(bytes: impl AsRef<[u8]>, len: usize) -> String {
    digest(bytes)[..len].to_owned()
}

/// Indented JSON that is safe to print: `serde_json` escapes only the ASCII controls.
pub fn pretty_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    safe_json(&json) + "\n"
}

/// `json` with the unsafe characters inside its strings as `\u` escapes.
pub fn safe_json(json: &str) -> String {
    json.chars().fold(String::with_capacity(json.len()), |mut out, c| {
        if is_unsafe(c) && c != '\n' {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
        out
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::for_all;

    #[test]
    fn escaped_text_cannot_steer_a_terminal() {
        for_all(500, "[a\\x00-\\x1f\\x7f\u{9b}\u{202e}é]{0,12}", |text| {
            assert!(!escaped(&text).contains(is_unsafe));
            assert_eq!(serde_json::from_str::<String>(&pretty_json(&text)).ok(), Some(text));
        });
    }
}
