//! One line of a note: a text for people, a tab, and a record.

use std::rc::Rc;

use bstr::ByteSlice;
use serde_json::Value;

use crate::model::check_results::Outcome;
use crate::model::history::{Damaged, Handwritten};
use crate::model::mentions;
use crate::model::record::{Record, RecordKind, Remark};
use crate::model::verdict::Marker;
use crate::support::error::{Context, Result};
use crate::support::{decode, text};

/// Ends the change id of a verdict on some files. A key of its own would not do: a version that does
/// not know it would count the verdict as one on the whole change.
const PART: &str = "+part";

/// Gives the signature of a text.
pub type Signer<'a> = &'a dyn Fn(&str) -> Result<String>;

#[derive(Clone)]
pub enum NoteLine {
    /// `written` is kept so that a copy has the keys that this version does not know.
    Record {
        record: Rc<Record>,
        written: Rc<[u8]>,
    },
    Damaged(Damaged),
    Handwritten(Handwritten),
}

impl NoteLine {
    /// Lines that are none of ours are passed over here, and kept by every write.
    pub fn parse_note(note: &[u8]) -> Vec<NoteLine> {
        note.lines().filter_map(NoteLine::parse).collect()
    }

    fn parse(line: &[u8]) -> Option<NoteLine> {
        // An editor may have turned the tab into spaces.
        let Some(start) = line.find("\t{").map(|tab| tab + 1).or_else(|| line.find("{\"v\":"))
        else {
            let text = decode::lossy(line);
            let (marker, rest) = Marker::split(&text)?;
            let paths = rest.split_whitespace().filter(|word| word.contains('/'));
            let words = mentions::words(rest).chain(paths).map(str::to_owned).collect();
            return Some(NoteLine::Handwritten(Handwritten {
                marker,
                hash: text::short_digest(line, 32),
                words,
            }));
        };
        let value: Value = serde_json::from_slice(&line[start..]).unwrap_or_default();
        let problem =
            match (value["v"].as_u64(), <Record as serde::Deserialize>::deserialize(&value)) {
                (Some(version), _) if version > Record::VERSION.into() => {
                    "was written by a newer git review-brief; upgrade"
                }
                (_, Ok(record)) if record.id != id_of(&value) => {
                    "has been altered: its id is not the hash of its content"
                }
                (_, Ok(mut record))
                    if (record.kind == RecordKind::Verdict) == record.route.is_some() =>
                {
                    if record.signature.is_some() {
                        record.signed_text = canonical(&value, &["id", "signature"]);
                    }
                    if let Some(whole) = record.change_id.strip_suffix(PART) {
                        (record.change_id, record.is_partial) = (whole.to_owned(), true);
                    }
                    return Some(NoteLine::Record {
                        record: Rc::new(record),
                        written: line.into(),
                    });
                }
                _ => "is damaged",
            };
        let summary = decode::lossy(&line[..start]);
        let named = Marker::split(&summary)
            .and_then(|(_, rest)| rest.split_whitespace().next())
            .map(str::to_owned);
        let listed = value["items"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(str::to_owned);
        let hash = text::short_digest(line, 32);
        let id = value["id"].as_str().unwrap_or(&hash).to_owned();
        let problem = format!("the record {} {problem}", text::clipped(&id, 32));
        Some(NoteLine::Damaged(Damaged {
            id,
            hash,
            items: listed.chain(named).collect(),
            problem,
            text: decode::lossy(line),
        }))
    }

    /// Signs `record` if there is a signer, gives it its id, and returns its line.
    pub fn write(record: &mut Record, signer: Option<Signer>) -> Result<String> {
        let attempt = "cannot write the record";
        let change_id = record.change_id.clone();
        record.change_id.extend(record.is_partial.then_some(PART));
        // Hashed as it will be read back, so that no number's spelling can come between.
        let mut as_read: Value = serde_json::to_string(record)
            .and_then(|json| serde_json::from_str(&json))
            .context(attempt)?;
        if let Some(sign) = signer {
            record.signed_text = canonical(&as_read, &["id", "signature"]);
            record.signature = Some(sign(&record.signed_text)?);
            as_read["signature"] = record.signature.clone().into();
        }
        record.id = id_of(&as_read);
        let json = serde_json::to_string(record).context(attempt)?;
        record.change_id = change_id;
        Ok(format!(
            "{}\t{}",
            text::escaped(&text::one_line(&summary(record))),
            text::safe_json(&json)
        ))
    }
}

/// What `git log --notes` shows before the JSON.
fn summary(record: &Record) -> String {
    let item = record.items.first().map_or("", String::as_str);
    if let (Some(route), Some(review)) = (record.route, &record.review) {
        let said = review.summary();
        return format!(
            "{}: {item} {}",
            route.marker().words(),
            said.trim_start_matches(&format!("{item} "))
        );
    }
    for (word, remark) in [("REPLY", &record.reply), ("WAIVED", &record.waiver)] {
        if let Some(Remark { finding, text }) = remark {
            return format!("{word}: {item} {finding} {}", text::clipped(text, 160));
        }
    }
    if let Some(reason) = &record.bypass {
        return format!("BYPASSED: {item} {}", text::clipped(reason, 160));
    }
    let passed = record.results.iter().filter(|result| result.outcome() == Outcome::Passed).count();
    let mut line = format!("CHECKS: {item} {passed} of {} passed", record.results.len());
    if let Some(run) = record.mutation.as_ref().filter(|run| run.not_checked.is_none()) {
        line += &format!(", {}", text::count(run.survivors.len(), "survivor"));
    }
    line
}

/// The first 32 hex digits of SHA-256 over the record less its id.
fn id_of(record: &Value) -> String {
    text::short_digest(canonical(record, &["id"]), 32)
}

/// The record less some keys, as compact JSON with sorted keys.
fn canonical(record: &Value, without: &[&str]) -> String {
    let mut rest = record.clone();
    if let Some(keys) = rest.as_object_mut() {
        keys.retain(|key, _| !without.contains(&key.as_str()));
    }
    rest.sort_all_objects();
    rest.to_string()
}

/// `note` with those of `lines` that it lacks.
pub fn with_lines<'a>(note: &'a [u8], lines: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut known: std::collections::HashSet<&[u8]> = note.lines().collect();
    let mut joined = note.to_vec();
    for line in lines.into_iter().filter(|line| !line.is_empty() && known.insert(line)) {
        if joined.last().is_some_and(|byte| *byte != b'\n') {
            joined.push(b'\n');
        }
        joined.extend([line, b"\n"].concat());
    }
    joined
}
