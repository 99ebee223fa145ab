//! Finding the review in a reviewer's whole reply.
//!
//! Whatever looks like the remains of a review is refused. Falling back to an earlier block, or to
//! the marker, could record a pass that the reviewer had taken back.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Review;
use super::codex_review::{self, CodexReview};
use crate::model::verdict::Marker;
use crate::support::error::Result;
use crate::support::limits;
use crate::support::markdown::{self, Fence};

/// A block with none of these is a code sample.
const REVIEW_KEYS: [&str; 6] = [
    "\"verdict\"",
    "\"promoted_findings\"",
    "\"findings\"",
    "\"severity_counts\"",
    "\"prior_findings\"",
    "\"rubric\"",
];

/// The fields that hold one of a few words.
const WORDS: [&str; 11] = [
    "verdict",
    "status",
    "severity",
    "kind",
    "origin",
    "priority",
    "triage",
    "category",
    "recommended_route",
    "disposition",
    "item",
];

pub fn looks_like_review(text: &str) -> bool {
    REVIEW_KEYS
        .iter()
        .any(|key| text.split(key).skip(1).any(|after| after.trim_start().starts_with(':')))
}

fn is_json(fence: &Fence) -> bool {
    let tag = fence.tag.split_whitespace().next().unwrap_or_default().to_lowercase();
    tag.starts_with("json") || (tag.is_empty() && fence.body.trim_start().starts_with('{'))
}

/// The review in `reply`; `None` if there is only prose. The error says how to fix the reply.
pub fn read(reply: &str) -> Result<Option<Review>, String> {
    let whole = reply.trim();
    let after_marker =
        Marker::opening(whole).and_then(|_| whole.split_once('\n')).map(|(_, rest)| rest.trim());
    let fences = markdown::fences(reply);
    if fences.is_empty()
        && (whole.starts_with('{')
            || after_marker.is_some_and(|rest| rest.starts_with('{') && looks_like_review(rest)))
    {
        return parse(after_marker.unwrap_or(whole)).map(Some);
    }
    if fences.iter().any(|fence| !fence.closed) {
        return Err(
            "a fenced block is never closed, so the reply may be cut short; send it again, whole"
                .to_owned(),
        );
    }
    let Some(last) =
        fences.iter().rfind(|fence| is_json(fence)).filter(|fence| looks_like_review(fence.body))
    else {
        let is_prose = |line: &&markdown::Line| !line.fenced && !line.text.contains('`');
        let stray =
            markdown::lines(reply).iter().filter(is_prose).any(|line| looks_like_review(line.text));
        let displaced = fences.iter().any(|fence| {
            fence.body.contains(REVIEW_KEYS[1]) || (is_json(fence) && looks_like_review(fence.body))
        });
        return match stray || displaced {
            true => {
                Err("the review must be the whole reply, with nothing around it, or else its last fenced JSON block".to_owned())
            }
            false => Ok(None),
        };
    };
    let after = &reply[last.span.end..];
    if after.contains(REVIEW_KEYS[1])
        || after.lines().any(|line| {
            matches!(line.trim(), "`" | "``") || (!line.contains('`') && looks_like_review(line))
        })
    {
        return Err(
            "part of another review follows the last JSON block; send one review, last".to_owned()
        );
    }
    parse(last.body).map(Some)
}

/// Whether `reply` has two JSON reviews, fenced or bare, that differ in their verdict, or in their
/// findings where the protocol has no verdict.
pub fn gives_two_verdicts(reply: &str) -> bool {
    let fences = markdown::fences(reply);
    let fenced = fences.iter().filter(|fence| is_json(fence)).map(|fence| fence.body);
    let blocks = bare_objects(reply).into_iter().chain(fenced).filter(|it| looks_like_review(it));
    let mut reviews = blocks.filter_map(|block| parse(block).ok());
    let Some(last) = reviews.next_back() else { return false };
    reviews.any(|earlier| match earlier.verdict.is_empty() {
        true => !earlier.findings().iter().all(|finding| last.findings().contains(finding)),
        false => earlier.verdict != last.verdict,
    })
}

/// The JSON objects that open a line outside the fences.
fn bare_objects(reply: &str) -> Vec<&str> {
    let (mut found, mut end) = (Vec::new(), 0);
    for line in markdown::lines(reply) {
        let start = line.span.start;
        if !line.fenced && start >= end && markdown::unindented(line.text).starts_with('{') {
            let mut values =
                serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>();
            if let Some(Ok(_)) = values.next() {
                end = start + values.byte_offset();
                found.push(&reply[start..end]);
            }
        }
    }
    found
}

/// serde refuses a repeated key only when it reads a struct straight from the text.
#[derive(Deserialize)]
struct Decisive {
    #[serde(rename = "verdict")]
    _verdict: Option<IgnoredAny>,
    #[serde(rename = "promoted_findings", alias = "findings")]
    _findings: Option<IgnoredAny>,
}

/// Models break a line, or type a tab, inside a string, which JSON does not allow.
fn with_escapes(json: &str) -> String {
    let (mut mended, mut is_in_string, mut is_escaped) = (String::new(), false, false);
    for c in json.chars() {
        match c {
            '\n' | '\r' | '\t' if is_in_string && !is_escaped => mended.extend(c.escape_default()),
            _ => mended.push(c),
        }
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    mended
}

fn parse(json: &str) -> Result<Review, String> {
    let json = &with_escapes(json);
    let not_json = |cause: serde_json::Error| {
        let why = match cause.to_string() {
            why if why.starts_with("recursion") => {
                format!("over the nesting limit of {}", limits::NESTING)
            }
            why => format!("not valid JSON ({why})"),
        };
        format!("the review is {why}; send the whole block again, in a fence")
    };
    let mut value: Value = serde_json::from_str(json).map_err(not_json)?;
    if !value.is_object() {
        return Err("the review must be one JSON object".to_owned());
    }
    serde_json::from_str::<Decisive>(json)
        .map_err(|_| "the review has its verdict or its findings twice; keep one".to_owned())?;
    drop_blanks(&mut value);
    if value.get(codex_review::VERDICT_KEY).is_some() && value.get("verdict").is_none() {
        let review = serde_json::from_str::<CodexReview>(json);
        return review.map(Review::from).map_err(|cause| format!("as Codex's review: {cause}"));
    }
    let review: Review = serde_path_to_error::deserialize(&value)
        .map_err(|cause| format!("{cause}; `git review-brief generate prompt` shows the form"))?;
    match unread_list(&value, &review) {
        Some(key) if review.verdict.eq_ignore_ascii_case("accept") => Err(format!(
            "the review has a list under `{key}`, which nobody would read; move it into `findings`"
        )),
        _ => Ok(review),
    }
}

/// The key of a list of objects that `review` did not take from `written`. It may hold findings.
fn unread_list<'a>(written: &'a Value, review: &Review) -> Option<&'a String> {
    let read = serde_json::json!(review);
    let mut lists = written.as_object()?.iter().filter(|(_, value)| value[0].is_object());
    lists.find(|(key, _)| *key != "findings" && read.get(key).is_none()).map(|(key, _)| key)
}

/// Models write `null` or `""` for a field that they have nothing to put in, and pad their words.
fn drop_blanks(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields.iter_mut().filter(|(key, _)| WORDS.contains(&key.as_str())) {
                if let Value::String(word) = value {
                    *word = if key == "priority" {
                        word.trim().to_uppercase()
                    } else {
                        word.trim().to_owned()
                    };
                }
            }
            fields.retain(|_, value| !value.is_null() && *value != "");
            fields.values_mut().for_each(drop_blanks);
        }
        Value::Array(values) => values.iter_mut().for_each(drop_blanks),
        _ => {}
    }
}
