//! Writing the latest verdict into `state.json` and the files beside it.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::evidence::RESERVATIONS;
use super::rules::{CATEGORIES, RECOMMENDATIONS, word_for};
use super::ticket::Ticket;
use crate::git::RepoPath;
use crate::integrations::protocol::{NewFile, WriterInput};
use crate::model::record::Record;
use crate::model::review::LineRange;
use crate::model::rounds::{Level, Raised};
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::text;

const OWNER: &str = "beo-review";
const STATE_KEYS: [&str; 8] = [
    "version",
    "issue_id",
    "phase",
    "phase_sequence_id",
    "approval",
    "execution",
    "review",
    "metadata",
];

pub fn files(written: &WriterInput) -> Result<Vec<NewFile>> {
    let (item, record) = (written.item, written.latest);
    let folder = &item
        .details::<Ticket>()
        .ok_or_else(|| {
            Error::new(format!(
                "{} has no TICKET.json, so there is nowhere to write beo's records",
                item.id
            ))
        })?
        .folder;
    let route = record.route.unwrap_or(Route::Undecided);
    let mut files = Vec::new();
    if route == Route::Diagnose {
        let path = folder.join("runtime-events.jsonl");
        files.push((
            path.clone(),
            with_handoff((written.read)(&path)?.unwrap_or_default(), &path, written)?,
        ));
    }
    if let Some(proposal) = record.structured().and_then(|review| review.harness_proposal.as_ref())
    {
        let (path, id) = (
            folder.join("harness-proposal.json"),
            format!("prop-{}", &text::digest(&record.id)[..8]),
        );
        let existing = (written.read)(&path)?
            .map(|text| {
                serde_json::from_str::<Value>(&text)
                    .map_err(|cause| unreadable(&path, cause.line()))
            })
            .transpose()?;
        let json = json!({
            "version": 1, "proposal_id": id, "source_issue_id": item.id, "target": proposal.target, "change_type": proposal.change_type,
            "rationale": proposal.rationale, "proposed_diff": proposal.proposed_diff, "safety_note": proposal.safety_note, "status": "pending",
        });
        // Once it is written, its status is its reader's to change.
        files.extend(
            existing
                .is_none_or(|old| old["proposal_id"] != id)
                .then(|| (path, text::pretty_json(&json).into_bytes())),
        );
    }
    let reservations = RepoPath::new(RESERVATIONS);
    if matches!(route, Route::Accept | Route::Rework | Route::CannotDeliver | Route::Abandoned)
        && let Some(text) = (written.read)(&reservations)?
    {
        files.push((
            reservations.clone(),
            released(&text, &reservations, written, word_for(route))?,
        ));
    }
    let path = folder.join("state.json");
    let state = (written.read)(&path)?.ok_or_else(|| {
        Error::new(format!(
            "there is no {path} to write into; beo creates it when the ticket is planned"
        ))
    })?;
    files.push((path.clone(), updated_state(&state, &path, written, route)?.into_bytes()));
    Ok(files)
}

fn unreadable(path: &RepoPath, line: usize) -> Error {
    Error::new(format!(
        "nothing was written: {path}, line {line}, is not JSON of the expected shape; mend it, and run this again"
    ))
}

/// beo's times have whole seconds.
fn time(record: &Record) -> String {
    format!("{}Z", record.time.get(..19).unwrap_or_default())
}

fn updated_state(
    text: &str,
    path: &RepoPath,
    written: &WriterInput,
    route: Route,
) -> Result<String> {
    let json = text.trim_start_matches('\u{feff}');
    let raw: BTreeMap<String, &RawValue> =
        serde_json::from_str(json).map_err(|cause| unreadable(path, cause.line()))?;
    let state: Value =
        serde_json::from_str(json).map_err(|cause| unreadable(path, cause.line()))?;
    let lacking = |what: String| {
        Error::new(format!(
            "nothing was written: {path} must have {what}; mend it, and run this again"
        ))
    };
    if !STATE_KEYS.iter().all(|key| raw.contains_key(*key)) || raw.len() != STATE_KEYS.len() {
        return Err(lacking(format!("exactly the keys {}", text::joined(STATE_KEYS))));
    }
    let sequence = state["phase_sequence_id"]
        .as_u64()
        .ok_or_else(|| lacking("a whole number as its phase_sequence_id".to_owned()))?;
    let phase = match route {
        Route::Accept | Route::Fix | Route::Rework | Route::CannotDeliver => "reviewed",
        Route::Abandoned => "abandoned",
        _ => "reviewing",
    };
    let mut review = review(written, route);
    let updated_at =
        |state: &Value| state["metadata"]["updated_at"].as_str()?.parse::<jiff::Timestamp>().ok();
    let is_written = state["metadata"]["last_owner"] == OWNER
        && state["metadata"]["updated_at"] == time(written.latest)
        && state["review"]["route_condition_id"] == review["route_condition_id"];
    let has_moved_on = state["metadata"]["last_owner"] != OWNER
        && !state["review"]["route_condition_id"].is_null()
        && updated_at(&state) > time(written.latest).parse().ok();
    if has_moved_on {
        return Ok(text.to_owned());
    }
    let repairs = written
        .history
        .verdicts()
        .filter(|record| record.is(Route::Fix) || record.is(Route::Rework))
        .count() as u64;
    let counted = state["review"]["repair_count"].as_u64().unwrap_or(0);
    let is_new_repair =
        matches!(route, Route::Fix | Route::Rework) && !(is_written && counted >= repairs);
    review["repair_count"] = repairs.max(counted.saturating_add(u64::from(is_new_repair))).into();
    if state["review"] == review && state["phase"] == phase {
        return Ok(text.to_owned());
    }
    let metadata = json!({ "last_owner": OWNER, "updated_at": time(written.latest) });
    let mut edits = [
        ("phase", phase.into()),
        ("phase_sequence_id", sequence.saturating_add(1).into()),
        ("review", review),
        ("metadata", metadata),
    ]
    .map(|(key, value)| (span_in(text, raw[key].get()), value));
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    Ok(edits.into_iter().fold(text.to_owned(), |mut updated, (span, value)| {
        let line = text[..span.start].rsplit('\n').next().unwrap_or_default();
        let line_start = format!(
            "{}{}",
            if text.contains("\r\n") { "\r\n" } else { "\n" },
            &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
        );
        updated
            .replace_range(span, &text::pretty_json(&value).trim_end().replace('\n', &line_start));
        updated
    }))
}

/// Where a slice of `text` lies in it.
fn span_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn review(written: &WriterInput, route: Route) -> Value {
    let record = written.latest;
    let verdict = match route {
        Route::Accept => Some("accept"),
        Route::Fix | Route::Rework | Route::CannotDeliver | Route::Abandoned => {
            Some(word_for(route))
        }
        _ => None,
    };
    let rows = record.structured().map_or(&[][..], |review| &review.criteria);
    let coverage = record.numbered_criteria(written.item).filter(|(_, criterion)| !criterion.is_empty()).map(|(index, criterion)| {
        let row = rows.iter().find(|row| row.index == index);
        let is_covered = row.map_or(route == Route::Accept, |row| row.status == "pass");
        let evidence = evidence(row.and_then(|row| row.file.as_ref()).map(RepoPath::to_string));
        json!({ "criterion": criterion, "status": if is_covered { "covered" } else { "not_covered" }, "evidence_refs": evidence })
    });
    let mut review = json!({
        "actor": record.reviewer.name,
        "verdict": verdict,
        "route_condition_id": word_for(route),
        "findings": record.findings().iter().map(finding).collect::<Vec<_>>(),
        "done_criteria_coverage": coverage.collect::<Vec<_>>(),
        "repair_count": 0,
        "closed_in_br": written.item.closed,
        "reviewed_by": OWNER,
    });
    let first = written
        .history
        .on_change(&record.change_id)
        .rfind(|first| first.is(Route::SecondReview) && !first.reviewer.is(&record.reviewer));
    if let Some(first) = first.filter(|_| {
        matches!(route, Route::Accept | Route::AskUser) && !record.reviewer.name.is_empty()
    }) {
        review["actor"] = first.reviewer.name.clone().into();
        review["cross_check"] = json!({ "reviewer": record.reviewer.name, "verdict": if route == Route::Accept { "agree" } else { "disagree" } });
    }
    review
}

/// The paths that beo's schema takes as safe.
fn evidence(places: impl IntoIterator<Item = String>) -> Vec<String> {
    let paths = places
        .into_iter()
        .filter_map(|place| RepoPath::normalized(LineRange::split_off(&place).0.trim()))
        .map(|path| path.to_string());
    let mut safe: Vec<String> = paths
        .filter(|path| {
            !path.is_empty()
                && !path.contains(|c: char| c.is_control() || c == '\\')
                && path.chars().nth(1) != Some(':')
        })
        .collect();
    safe.dedup();
    safe
}

/// A finding carried over from another protocol may lack beo's words.
fn finding(raised: &Raised) -> Value {
    let finding = &raised.finding;
    let known = |word: &str, words: &[&'static str], otherwise| {
        words.iter().find(|known| **known == word).copied().unwrap_or(otherwise)
    };
    let severity = match raised.level {
        Level::Blocker => "blocker",
        Level::Major => "major",
        _ => known(&finding.severity, &["info"], "minor"),
    };
    let place = Some(finding.place()).filter(|place| !place.is_empty());
    json!({
        "severity": severity,
        "category": known(&finding.category, &CATEGORIES, "process"),
        "message": place.as_ref().map_or(finding.text(), |place| format!("{place}: {}", finding.text())),
        "evidence_refs": evidence(place.into_iter().chain(finding.evidence_refs.iter().cloned())),
        "recommended_route": known(&finding.recommended_route, &RECOMMENDATIONS, "none"),
    })
}

/// Each line of a JSONL file with its value; a blank line has null.
fn lines<'a>(text: &'a str, path: &RepoPath) -> Result<Vec<(&'a str, Value)>> {
    let parse = |(line, number): (&'a str, usize)| match line.trim_start_matches('\u{feff}').trim()
    {
        "" => Ok((line, Value::Null)),
        json => Ok((line, serde_json::from_str(json).map_err(|_| unreadable(path, number))?)),
    };
    text.split_inclusive('\n').zip(1..).map(parse).collect()
}

fn with_handoff(mut events: String, path: &RepoPath, written: &WriterInput) -> Result<Vec<u8>> {
    let record = written.latest;
    if lines(&events, path)?
        .iter()
        .all(|(_, event)| event["payload"]["review_record"] != *record.id)
    {
        let causes = || {
            record
                .findings()
                .iter()
                .map(|raised| &raised.finding)
                .filter(|finding| finding.recommended_route == word_for(Route::Diagnose))
        };
        let event = json!({
            "issue_id": written.item.id, "kind": "handoff", "phase": "reviewing", "actor": OWNER, "timestamp": time(record),
            "payload": {
                "to": "beo-debug",
                "condition_id": word_for(Route::Diagnose),
                "reason": causes().map(|finding| finding.text()).collect::<Vec<_>>().join("; "),
                "evidence_refs": evidence(causes().flat_map(|finding| finding.evidence_refs.iter().cloned().chain([finding.place()]))),
                "review_record": record.id,
            },
        });
        events += &format!(
            "{}{}\n",
            if events.is_empty() || events.ends_with('\n') { "" } else { "\n" },
            text::safe_json(&event.to_string())
        );
    }
    Ok(events.into_bytes())
}

/// Releases the item's active reservations, but not one that was made after the verdict.
fn released(text: &str, path: &RepoPath, written: &WriterInput, reason: &str) -> Result<Vec<u8>> {
    let now = time(written.latest);
    let release = |(line, mut reservation): (&str, Value)| {
        if reservation["issue_id"] != *written.item.id
            || reservation["status"] != "active"
            || reservation["created_at"].as_str() > Some(&now)
        {
            return line.to_owned();
        }
        (reservation["status"], reservation["released_at"], reservation["release_reason"]) =
            ("released".into(), now.clone().into(), reason.into());
        format!("{reservation}{}", &line[line.trim_end().len()..])
    };
    Ok(lines(text, path)?.into_iter().map(release).collect::<String>().into_bytes())
}
