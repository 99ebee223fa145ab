//! A reply as a program prints it: in an envelope, in colour, or after the model's thoughts.

pub mod activity;
pub mod envelope;

use crate::model::verdict::Marker;
use crate::support::error::Result;
use crate::support::markdown;

const THOUGHT_TAGS: [&str; 5] = ["think", "thinking", "thought", "thoughts", "reasoning"];

/// The reply itself. The error says why there is none.
pub fn reply_in(printed: &str) -> Result<String, String> {
    let mut reply = without_escape_codes(printed);
    if let Some(envelope) = envelope::open(&reply) {
        let message = envelope.reply.map_err(|why| format!("the program failed: {why}"))?;
        reply = without_escape_codes(&message);
    }
    without_thoughts(&reply).ok_or_else(|| {
        "a thinking block is never closed, so the reply is a draft; send it again, whole".to_owned()
    })
}

/// Whether it is what a coding agent prints around its reply.
pub fn is_in_an_envelope(printed: &str) -> bool {
    envelope::open(&without_escape_codes(printed)).is_some()
}

/// `text` less a terminal's colours, cursor moves, titles and links.
pub fn without_escape_codes(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after = |start: usize, is_last: fn(char) -> bool| {
            piece[start..].split_once(is_last).map_or("", |(_, rest)| rest)
        };
        plain += match piece.as_bytes().first() {
            Some(b'[') => after(1, |c| !(' '..='?').contains(&c)),
            // It ends at a bell, or else at the `ESC \` that opens the next piece.
            Some(b']') => after(1, |c| c == '\x07' || c == '\n'),
            _ => after(0, |c| !(' '..='/').contains(&c)),
        };
    }
    plain
}

/// `None` if a thought never ends.
///
/// A tag counts at the start of a line and outside code; anywhere else a reviewer is quoting it.
/// Within a thought, only its closing tag counts, since a draft may leave a fence open.
fn without_thoughts(reply: &str) -> Option<String> {
    let (mut kept, mut rest) = (String::new(), reply);
    let mut fence: Option<&str> = None;
    while let Some(line) = rest.split_inclusive('\n').next() {
        let is_code = fence.is_some() || (line.starts_with("    ") && !kept.trim().is_empty());
        let tag = line.trim().strip_prefix('<').and_then(|rest| Some(rest.split_once('>')?.0));
        let tag = tag.filter(|tag| !is_code && is_thought_tag(tag));
        match tag {
            Some(tag) if !tag.starts_with('/') => {
                rest = rest.split_once(&format!("</{}>", name_of(tag)))?.1;
                continue;
            }
            // Some servers put the opening tag in the prompt, so that only the closing one is printed.
            Some(tag) if Marker::opening(&kept).is_none_or(|marker| marker == Marker::Passed) => {
                kept.clear();
                rest = &rest.trim_start()[tag.len() + 2..];
                continue;
            }
            _ => {}
        }
        fence = match (fence, markdown::fence_mark(line)) {
            (None, Some((run, _))) => Some(run),
            (Some(run), Some((end, ""))) if end.starts_with(run) => None,
            (unchanged, _) => unchanged,
        };
        kept += line;
        rest = &rest[line.len()..];
    }
    Some(kept)
}

fn is_thought_tag(tag: &str) -> bool {
    THOUGHT_TAGS.iter().any(|known| known.eq_ignore_ascii_case(name_of(tag)))
}

/// `think`, of `/think` or `think mode="long"`.
fn name_of(tag: &str) -> &str {
    tag.trim_start_matches('/').split(' ').next().unwrap_or(tag)
}

/// A marker other than a pass that opens a line after the first, bare and outside fences.
pub fn contradiction(text: &str) -> Option<Marker> {
    let lines = markdown::lines(text);
    let written = lines.iter().filter(|line| !line.text.trim().is_empty());
    written.skip(1).filter(|line| !line.fenced).find_map(|line| objecting_marker(line.text))
}

pub fn objecting_marker(line: &str) -> Option<Marker> {
    let (words, _) = markdown::unindented(line).split_once(':')?;
    // "Review findings: none" is ordinary prose, so that marker counts only in capitals.
    match words {
        _ if words.eq_ignore_ascii_case(Marker::Issues.words()) => Some(Marker::Issues),
        _ if words == Marker::Findings.words() => Some(Marker::Findings),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_are_dropped_and_quoted_tags_are_not() {
        let quoted = "REVIEW ISSUES: `<think>` leaks\n```\n<think>\n```\n</think>\nas above\n";
        for (printed, reply) in [
            ("<think>\n```json\n{</think>done", Some("done")),
            ("a\n<thinking>b\nc</thinking>\nd", Some("a\n\nd")),
            ("REVIEW PASSED: perhaps\n</think>\nno", Some("\nno")),
            ("a\n<think>b", None),
            ("<Thoughts n=1>a</Thoughts>b", Some("b")),
            ("a\n\n    <think>b", Some("a\n\n    <think>b")),
            (quoted, Some(quoted)),
        ] {
            assert_eq!(without_thoughts(printed).as_deref(), reply, "{printed}");
        }
    }

    #[test]
    fn escape_codes_leave_only_the_text() {
        let printed = "\x1b[1;32ma\x1b(B\x1b[m\x1b]0;title\x07b\x1b]8;;file:x\x1b\\c\x1b[?25h\x1b";
        assert_eq!(without_escape_codes(printed), "abc");
    }

    #[test]
    fn only_a_bare_marker_contradicts() {
        let later = |line: &str| contradiction(&format!("REVIEW PASSED: fine\n{line}"));
        assert_eq!(later("REVIEW ISSUES: no"), Some(Marker::Issues));
        assert_eq!(later("REVIEW FINDINGS: hm"), Some(Marker::Findings));
        for line in [
            "> REVIEW ISSUES: said round 1",
            "- REVIEW ISSUES: is a marker",
            "    REVIEW ISSUES: a sample",
            "```\nREVIEW ISSUES: x\n```",
            "Review findings: none",
        ] {
            assert_eq!(later(line), None, "{line}");
        }
    }
}
