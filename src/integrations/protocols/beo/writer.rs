//! The files that a verdict changes: `state.json`, the events, the proposal and the reservations.

use std::path::Path;

use serde_json::{Value, json};

use super::evidence::{RESERVATIONS, RESERVATIONS_LOCK};
use super::state::{self, OWNER, safe_paths, time, unreadable};
use super::ticket::Ticket;
use super::words::word_for;
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::{NewFile, WriterInput};
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::text;

fn releases_reservations(route: Route) -> bool {
    matches!(route, Route::Accept | Route::Rework | Route::CannotDeliver | Route::Abandoned)
}

/// The locks on the files that [`files`] changes for this route.
pub fn lock_files(ticket: &Ticket, route: Route, root: &Path) -> Vec<RepoPath> {
    let mut locks = vec![ticket.folder.join("state.lock")];
    if route == Route::Diagnose {
        locks.push(ticket.folder.join("runtime-events.lock"));
    }
    if releases_reservations(route) && root.join(RESERVATIONS).exists() {
        locks.push(RepoPath::new(RESERVATIONS_LOCK));
    }
    locks
}

pub fn files(written: &WriterInput) -> Result<Vec<NewFile>> {
    let (item, route) = (written.item, written.route());
    let Some(Ticket { folder, .. }) = item.details() else {
        return Err(Error::new(format!(
            "{} has no TICKET.json, so there is nowhere to write beo's records",
            item.id
        )));
    };
    let mut files = Vec::new();
    if route == Route::Diagnose {
        let path = folder.join("runtime-events.jsonl");
        let events = with_handoff((written.read)(&path)?.unwrap_or_default(), &path, written)?;
        files.push((path, events));
    }
    files.extend(proposal(folder.join("harness-proposal.json"), written)?);
    let path = RepoPath::new(RESERVATIONS);
    if releases_reservations(route)
        && let Some(text) = (written.read)(&path)?
    {
        let reservations = released(&text, &path, written, word_for(route))?;
        files.push((path, reservations));
    }
    let path = folder.join("state.json");
    let text = (written.read)(&path)?.ok_or_else(|| {
        Error::new(format!(
            "there is no {path} to write into; beo creates it when the ticket is planned"
        ))
    })?;
    let state =
        state::updated(&text, &path, written, route == Route::Accept && is_closed(written)?)?;
    files.push((path, state.into_bytes()));
    Ok(files)
}

/// `br close` writes the working export, which is newer than any committed one.
fn is_closed(written: &WriterInput) -> Result<bool> {
    let working = written.tracker.uncommitted(&written.item.id).into_result()?;
    Ok(working.map_or(written.item.closed, |bead| bead.is_closed()))
}

fn proposal(path: RepoPath, written: &WriterInput) -> Result<Option<NewFile>> {
    let review = written.latest.structured();
    let Some(proposal) = review.and_then(|review| review.harness_proposal.as_ref()) else {
        return Ok(None);
    };
    let id = format!("prop-{}", text::short_digest(&written.latest.id, 8));
    if let Some(text) = (written.read)(&path)? {
        let old: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| unreadable(&path, cause.line()))?;
        // Once it is written, its status is its reader's to change.
        if old["proposal_id"] == id {
            return Ok(None);
        }
    }
    let json = json!({
        "version": 1,
        "proposal_id": id,
        "source_issue_id": written.item.id,
        "target": proposal.target,
        "change_type": proposal.change_type,
        "rationale": proposal.rationale,
        "proposed_diff": proposal.proposed_diff,
        "safety_note": proposal.safety_note,
        "status": "pending",
    });
    Ok(Some((path, text::pretty_json(&json).into_bytes())))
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
                "evidence_refs": safe_paths(causes().flat_map(|finding| finding.evidence_refs.iter().cloned().chain([finding.place()]))),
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
