//! What one verdict adds to a story's two logs, and the counts that go into them.

use std::fmt::Write;

use super::rules::is_dropped;
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::mark;
use crate::model::history::History;
use crate::model::raised::{Level, Raised};
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::support::markdown::inline;

pub fn severity(raised: &Raised) -> &'static str {
    ["low", "low", "medium", "high"][raised.level as usize]
}

pub fn triaged<'a>(record: &'a Record, triage: &str) -> Vec<&'a Raised> {
    record
        .findings()
        .iter()
        .filter(|raised| !raised.carried && raised.finding.triage == triage)
        .collect()
}

/// The findings of earlier verdicts that this one resolves.
pub fn resolved<'a>(record: &'a Record, history: &'a History) -> Vec<&'a Raised> {
    let ids = record.review.iter().flat_map(|review| &review.resolved);
    ids.filter_map(|id| {
        history.verdicts().flat_map(|record| record.findings()).rfind(|raised| raised.id == *id)
    })
    .collect()
}

/// This pass's patches: those that it raises, and those that it confirms as made.
pub fn patched<'a>(record: &'a Record, history: &'a History) -> Vec<&'a Raised> {
    [triaged(record, "patch"), resolved(record, history)].concat()
}

/// High, medium and low.
fn by_severity(findings: &[&Raised]) -> [usize; 3] {
    [Level::Blocker, Level::Major, Level::Minor]
        .map(|level| findings.iter().filter(|raised| raised.level == level).count())
}

pub fn score(patched: &[&Raised]) -> usize {
    let [_, medium, low] = by_severity(patched);
    3 * medium + low
}

pub fn recommends_follow_up(patched: &[&Raised]) -> bool {
    by_severity(patched)[0] > 0 || score(patched) >= 5
}

pub fn counted(findings: &[&Raised]) -> String {
    let [high, medium, low] = by_severity(findings);
    if findings.is_empty() {
        "0".to_owned()
    } else {
        format!("{}: (high {high}, medium {medium}, low {low})", findings.len())
    }
}

fn date(record: &Record) -> String {
    inline(record.time.get(..10).unwrap_or_default())
}

/// Each finding that this pass dismisses or rejects, with its reason.
pub fn dismissals(record: &Record) -> Vec<String> {
    let findings = record.findings().iter().map(|raised| &raised.finding);
    let described = findings.filter(|finding| is_dropped(finding)).map(|finding| {
        let reason = Some(finding.evidence.trim()).filter(|reason| !reason.is_empty());
        format!("{} — {}", finding.text(), reason.unwrap_or("no reason was given"))
    });
    described.collect()
}

/// `lists_dismissals` chooses BMAD's newer form, which gives reasons, over its count of `reject`.
pub fn triage_entry(
    record: &Record,
    history: &History,
    saved_patch: Option<&RepoPath>,
    lists_dismissals: bool,
) -> String {
    let mut entry = format!("### {} — Review pass\n", date(record));
    for triage in ["intent_gap", "bad_spec", "patch", "defer"] {
        let _ = writeln!(entry, "- {triage}: {}", counted(&triaged(record, triage)));
    }
    if lists_dismissals {
        let dismissals = dismissals(record);
        entry += if dismissals.is_empty() { "- dismissed:\n  - none\n" } else { "- dismissed:\n" };
        entry.extend(dismissals.iter().map(|line| format!("  - {}\n", inline(line))));
    } else {
        let _ = writeln!(entry, "- reject: {}", counted(&triaged(record, "reject")));
    }
    let addressed = match record.route {
        Some(Route::AskUser | Route::Capped) => Vec::new(),
        Some(Route::Rework) => triaged(record, "bad_spec"),
        _ => resolved(record, history),
    };
    entry += if addressed.is_empty() {
        "- addressed_findings:\n  - none\n"
    } else {
        "- addressed_findings:\n"
    };
    for raised in addressed {
        let triage = if raised.finding.triage == "bad_spec" { "bad_spec" } else { "patch" };
        let _ = writeln!(
            entry,
            "  - `[{}]` `[{triage}]` {}",
            severity(raised),
            inline(&raised.finding.text())
        );
    }
    entry.extend(saved_patch.map(|path| format!("- saved_patch: {}\n", inline(&path.to_string()))));
    format!("{entry}{}\n", mark(record))
}

pub fn change_log_entry(record: &Record) -> String {
    let review = record.structured().cloned().unwrap_or_default();
    let or_none =
        |text: &str| if text.trim().is_empty() { "not given".to_owned() } else { inline(text) };
    let mut entry = format!(
        "### {} — Loopback {}\n",
        date(record),
        record.review.as_ref().map_or(0, |review| review.loopbacks)
    );
    entry.extend(
        triaged(record, "bad_spec")
            .iter()
            .map(|raised| format!("- Triggering finding: {}\n", inline(&raised.finding.text()))),
    );
    let _ = writeln!(
        entry,
        "- Amendment: {}\n- Known-bad state avoided: {}",
        or_none(&review.amendment),
        or_none(&review.avoids)
    );
    entry.extend(
        review
            .keep
            .iter()
            .map(String::as_str)
            .chain(review.keep.is_empty().then_some(""))
            .map(|keep| format!("- KEEP: {}\n", or_none(keep))),
    );
    entry
}
