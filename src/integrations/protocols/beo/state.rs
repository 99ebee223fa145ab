//! Writing the latest verdict into `state.json`, in a form that beo's own validator accepts.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::ticket::phase_problem;
use super::words::{CATEGORIES, RECOMMENDATIONS, word_for};
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::WriterInput;
use crate::model::raised::{Level, Raised};
use crate::model::record::Record;
use crate::model::review::LineRange;
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;

const KEYS: [&str; 8] = [
    "version",
    "issue_id",
    "phase",
    "phase_sequence_id",
    "approval",
    "execution",
    "review",
    "metadata",
];

/// The parts that earlier phases write, and the keys that beo's validator wants in each.
const EARLIER_PARTS: [(&str, &[&str]); 2] = [
    (
        "approval",
        &[
            "status",
            "approved_by",
            "actor",
            "ticket_file_hash",
            "approval_projection_hash",
            "repo_head",
            "prestate",
            "failure_category",
            "approved_phase_sequence_id",
        ],
    ),
    (
        "execution",
        &[
            "actor",
            "started_at",
            "completed_at",
            "changed_files",
            "verify_results",
            "evidence_refs",
            "trace_tier",
            "interventions",
        ],
    ),
];

/// `text` with the verdict in it. `is_closed` says whether the tracker has closed the bead.
pub fn updated(
    text: &str,
    path: &RepoPath,
    input: &WriterInput,
    is_closed: bool,
) -> Result<String> {
    // beo cannot read a file with a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    let raw: BTreeMap<String, &RawValue> =
        serde_json::from_str(text).map_err(|cause| unreadable(path, cause.line()))?;
    let state: Value =
        serde_json::from_str(text).map_err(|cause| unreadable(path, cause.line()))?;
    let sequence = check_shape(&state, path, input)?;

    let (route, recorded_at) = (input.route(), time(input.latest));
    let (owner, updated_at) = (&state["metadata"]["last_owner"], &state["metadata"]["updated_at"]);
    let written_route = &state["review"]["route_condition_id"];
    let instant = |time: &str| time.parse::<jiff::Timestamp>().ok();
    let has_moved_on = owner != OWNER
        && !written_route.is_null()
        && updated_at.as_str().and_then(instant) > instant(&recorded_at);
    if has_moved_on {
        input.warn(format!("{path} is left as it is: beo has moved on since this verdict"));
        return Ok(text.to_owned());
    }
    let is_written =
        owner == OWNER && *updated_at == recorded_at && written_route == word_for(route);
    let phase = match route {
        Route::Accept | Route::Fix | Route::Rework | Route::CannotDeliver => "reviewed",
        Route::Abandoned => "abandoned",
        _ => "reviewing",
    };
    let mut review = review(input);
    review["repair_count"] = repair_count(&state, input, is_written).into();
    if state["review"] == review && state["phase"] == phase {
        return Ok(text.to_owned());
    }
    if let Some(problem) = phase_problem(&state).filter(|_| !is_written) {
        input.forbid(Error::refused(format!(
            "{path} {problem}; take the ticket through beo's validate and execute steps first"
        )))?;
    }
    if route == Route::Accept && !is_closed {
        input.forbid(still_open(&input.item.id))?;
    }
    let edits = [
        ("phase", phase.into()),
        ("phase_sequence_id", sequence.saturating_add(1).into()),
        ("review", review),
        ("metadata", json!({ "last_owner": OWNER, "updated_at": recorded_at })),
    ];
    Ok(spliced(text, edits.map(|(key, value)| (span_in(text, raw[key].get()), value))))
}

pub fn close_the_bead(id: &str) -> Next {
    Next::new("close the bead", ["br", "close", id])
}

fn still_open(id: &str) -> Error {
    Error::refused(format!(
        "beo records an accept only after the bead is closed, and no export shows {id} as closed"
    ))
    .then(close_the_bead(id))
    .then(Next::new("bring the export up to date", ["br", "sync", "--flush-only"]))
    .then(Next::ours("write again", ["report", id, "--format", "beo", "--write"]))
}

/// Returns the state's `phase_sequence_id`.
fn check_shape(state: &Value, path: &RepoPath, input: &WriterInput) -> Result<u64> {
    let lacking = |what: &str| {
        Error::new(format!(
            "nothing was written: {path} must have {what}; fix it, and run this again"
        ))
    };
    if !has_exactly(state, &KEYS) {
        return Err(lacking(&format!("exactly the keys {}", text::joined(KEYS))));
    }
    if state["version"] != 1 || state["issue_id"] != *input.item.id {
        return Err(lacking(&format!("1 as its version, and {} as its issue_id", input.item.id)));
    }
    for (part, keys) in EARLIER_PARTS.iter().filter(|(part, keys)| !has_exactly(&state[part], keys))
    {
        input.warn(format!(
            "beo cannot read {path}, before or after this: `{part}`, which a review may not edit, must have exactly the keys {}",
            text::joined(*keys)
        ));
    }
    let sequence = state["phase_sequence_id"].as_u64();
    sequence.ok_or_else(|| lacking("a whole number as its phase_sequence_id"))
}

fn has_exactly(value: &Value, keys: &[&str]) -> bool {
    value.as_object().is_some_and(|found| {
        found.len() == keys.len() && keys.iter().all(|key| found.contains_key(*key))
    })
}

/// The state may have counted repairs that the ledger does not have.
fn repair_count(state: &Value, input: &WriterInput, is_written: bool) -> u64 {
    let is_repair = |route: Option<Route>| matches!(route, Some(Route::Fix | Route::Rework));
    let repairs = input.history.verdicts().filter(|record| is_repair(record.route)).count() as u64;
    let counted = state["review"]["repair_count"].as_u64().unwrap_or(0);
    let is_new = is_repair(input.latest.route) && !(is_written && counted >= repairs);
    repairs.max(counted.saturating_add(u64::from(is_new)))
}

/// `text` with each value in place of its span, indented as the span's line is.
fn spliced(text: &str, mut edits: [(Range<usize>, Value); 4]) -> String {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut updated = text.to_owned();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    for (span, value) in edits {
        let line = text[..span.start].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let json = text::pretty_json(&value);
        updated.replace_range(span, &json.trim_end().replace('\n', &format!("{line_end}{indent}")));
    }
    updated
}

/// Where a slice of `text` lies in it.
fn span_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn review(input: &WriterInput) -> Value {
    let (record, route) = (input.latest, input.route());
    let verdict = match route {
        Route::Accept => Some("accept"),
        Route::Fix | Route::Rework | Route::CannotDeliver | Route::Abandoned => {
            Some(word_for(route))
        }
        _ => None,
    };
    json!({
        "actor": actor(input),
        "verdict": verdict,
        "route_condition_id": word_for(route),
        "findings": Vec::from_iter(record.findings().iter().map(|raised| finding(raised, input))),
        "done_criteria_coverage": coverage(input),
        "repair_count": 0,
        // The validator wants this with an accept, and forbids it with any other route.
        "closed_in_br": route == Route::Accept,
        "reviewed_by": OWNER,
    })
}

/// The first reviewer. beo's documents put a strict ticket's second one in `cross_check`.
fn actor<'a>(input: &'a WriterInput) -> &'a str {
    let latest = input.latest;
    let mut on_change = input.history.on_change(&latest.change_id);
    let first = on_change
        .rfind(|first| first.is(Route::SecondReview) && !first.reviewer.is(&latest.reviewer));
    let (Some(first), Route::Accept | Route::AskUser) = (first, input.route()) else {
        return &latest.reviewer.name;
    };
    input.warn(format!(
        "`review.cross_check` is left out, because beo's validator refuses the key; only the ledger says that {} {}",
        latest.reviewer.name,
        if latest.is(Route::Accept) { "agrees" } else { "disagrees" }
    ));
    &first.reviewer.name
}

fn coverage(input: &WriterInput) -> Vec<Value> {
    let rows = input.latest.structured().map_or(&[][..], |review| &review.criteria);
    let entry = |(index, criterion): (usize, &String)| {
        let row = rows.iter().find(|row| row.index == index);
        let is_covered = row.map_or(input.latest.is(Route::Accept), |row| row.status == "pass");
        json!({
            "criterion": criterion,
            "status": if is_covered { "covered" } else { "not_covered" },
            "evidence_refs": safe_paths(row.and_then(|row| row.file.as_ref()).map(RepoPath::to_string)),
        })
    };
    let criteria = input.item.numbered_criteria(input.latest);
    criteria.filter(|(_, criterion)| !is_blank(criterion)).map(entry).collect()
}

/// As Python's `strip` sees it, which takes some control characters for spaces.
fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c.is_control())
}

fn finding(raised: &Raised, input: &WriterInput) -> Value {
    let finding = &raised.finding;
    // A finding carried over from another protocol may lack beo's words.
    let known = |word: &str, words: &[&'static str], otherwise| {
        words.iter().find(|known| **known == word).copied().unwrap_or(otherwise)
    };
    let blocks = raised.level >= Level::Major;
    let usual_route = if blocks { "repair_same_scope" } else { "none" };
    let route = known(&finding.recommended_route, &RECOMMENDATIONS, usual_route);
    let mut severity = match raised.level {
        Level::Blocker => "blocker",
        Level::Major => "major",
        _ => known(&finding.severity, &["info"], "minor"),
    };
    let mut message = match finding.place() {
        place if place.is_empty() => finding.text(),
        place => format!("{place}: {}", finding.text()),
    };
    if is_blank(&message) {
        message = format!("see finding {} in the ledger", raised.id);
    }
    // beo's documents ask for such a finding with `user_review_needed`.
    if blocks && route == "none" {
        input.warn(format!(
            "{} is written as `minor`, because beo's validator refuses a `{severity}` finding whose route is `none`; its message has the real severity",
            raised.id
        ));
        message = format!("[{severity}, for the user to decide] {message}");
        severity = "minor";
    }
    let places = finding.file.iter().map(RepoPath::to_string);
    json!({
        "severity": severity,
        "category": known(&finding.category, &CATEGORIES, "process"),
        "message": message,
        "evidence_refs": safe_paths(places.chain(finding.evidence_refs.iter().cloned())),
        "recommended_route": route,
    })
}

pub const OWNER: &str = "beo-review";

pub fn unreadable(path: &RepoPath, line: usize) -> Error {
    Error::new(format!(
        "nothing was written: {path}, line {line}, is not JSON of the expected shape; fix it, and run this again"
    ))
}

/// beo's times have whole seconds.
pub fn time(record: &Record) -> String {
    format!("{}Z", record.time.get(..19).unwrap_or_default())
}

/// The files of these places, less any whose path beo's validator would call unsafe.
pub fn safe_paths(places: impl IntoIterator<Item = String>) -> Vec<String> {
    let is_safe = |path: &String| {
        !path.is_empty()
            && path.trim() == path
            && !path.contains(|c: char| c.is_control() || c == '\\')
            && path.chars().nth(1) != Some(':')
    };
    let file_of = |place: String| RepoPath::normalized(LineRange::split_off(&place).0.trim());
    let paths = places.into_iter().filter_map(file_of).map(|path| path.to_string());
    let mut safe: Vec<String> = paths.filter(is_safe).collect();
    safe.dedup();
    safe
}
