//! Writing verdicts back into the story. Only its account is touched, and only by adding to it.

use std::fmt::Write;

use super::Bmad;
use super::front_matter::{Deferred, FrontMatter};
use super::places::saved_patch;
use super::rules::{MOST_LOOPBACKS, TRIAGE};
use super::story::Story;
use crate::git::RepoPath;
use crate::integrations::protocol::{NewFile, Protocol, WriterInput, mark};
use crate::model::check_results::Outcome;
use crate::model::history::History;
use crate::model::record::Record;
use crate::model::rounds::{Duty, Level, Raised};
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::markdown::{self, inline};

const RESULT_OPENS: &str = "<!-- git review-brief: result -->";
const RESULT_CLOSES: &str = "<!-- git review-brief: end of result -->";

pub fn files(written: &WriterInput) -> Result<Vec<NewFile>> {
    let path = RepoPath::from(written.item.id.clone());
    let text = (written.read)(&path)?.filter(|_| written.item.protocol == Some(Bmad.name()));
    let text = text.ok_or_else(|| Error::new(format!("{path} is not a story file in the working tree, so there is nothing to write bmad's records into")))?;
    let mut files = Vec::new();
    let patch_path = saved_patch(&path, written.latest.round);
    if written.latest.is(Route::AskUser) && !text.contains(&mark(written.latest)) {
        files.push((patch_path, (written.patch)()?));
    }
    let updated = update(&text, &path, written).map_err(|why| {
        Error::new(format!("{path} was left as it is: {why}; mend it, and run this again"))
    })?;
    files.push((path, updated.into_bytes()));
    Ok(files)
}

fn update(text: &str, path: &RepoPath, written: &WriterInput) -> Result<String> {
    let story = Story::parse(text).ok_or_else(|| {
        Error::new(
            "it has no front matter or no intent contract, or its lines do not end in LF or CRLF",
        )
    })?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut front = FrontMatter::read(&text[story.front_matter.clone()], line_end)?;
    let mut body = Body { text: text[story.contract.end..].to_owned(), line_end };
    let before_body = &text[story.front_matter.end..story.contract.end];
    if !before_body.ends_with('\n') {
        body.text.insert_str(0, line_end);
    }
    for record in written.history.verdicts().filter(|record| !text.contains(&mark(record))) {
        for raised in record.findings().iter().filter(|raised| raised.duty == Duty::FollowUp) {
            front.defer(&deferred(raised))?;
        }
        if record.is(Route::Rework) {
            body.append("Spec Change Log", &change_log_entry(record));
        }
        let patch = (record.is(Route::AskUser) && record.id == written.latest.id)
            .then(|| saved_patch(path, record.round));
        body.append("Review Triage Log", &triage_entry(record, written.history, patch.as_ref()));
    }
    let (status, condition) = status(written);
    front.set("status", status.into());
    let loopbacks = written.latest.review.as_ref().map_or(0, |review| review.loopbacks);
    front.set("review_loop_iteration", loopbacks.max(written.item.loopbacks).into());
    let patched = patched(written.latest, written.history);
    if written.latest.is(Route::Accept) {
        front.set("followup_review_recommended", recommends_follow_up(&patched).into());
    }
    if matches!(status, "done" | "blocked") || body.text.contains(RESULT_OPENS) {
        body.set_result(&result(written, status, condition, &patched, path));
    }

    let updated =
        [&text[..story.front_matter.start], &front.finish()?, before_body, &body.text].concat();
    let is_same_work =
        Story::parse(&updated).is_some_and(|after| after.essence() == story.essence());
    is_same_work
        .then_some(updated)
        .ok_or_else(|| Error::new("writing to it would alter its intent or its plan"))
}

/// The story after its contract.
struct Body {
    text: String,
    line_end: &'static str,
}

impl Body {
    /// Adds `entry` after the last text of the last section with this title, or in a new section.
    fn append(&mut self, title: &str, entry: &str) {
        let section =
            markdown::sections(&self.text, |heading| markdown::is_named(heading, title)).pop();
        let (end, heading) = section
            .map_or((self.text.len(), format!("\n## {title}\n")), |section| {
                (section.end, String::new())
            });
        let last_text = self.text[..end].trim_end().len();
        let at = self.text[last_text..end].find('\n').map_or(end, |offset| last_text + offset + 1);
        let opening = if at == 0 || self.text[..at].ends_with('\n') { "" } else { "\n" };
        let closing = if at == end && end < self.text.len() { "\n" } else { "" };
        self.text.insert_str(
            at,
            &format!("{opening}{heading}\n{entry}{closing}").replace('\n', self.line_end),
        );
    }

    /// Our part of Auto Run Result says how things stand now, so it replaces itself.
    fn set_result(&mut self, result: &str) {
        let block = format!("{RESULT_OPENS}\n{result}{RESULT_CLOSES}");
        let start = self.text.rfind(RESULT_OPENS);
        match start.and_then(|start| {
            Some(start..start + self.text[start..].find(RESULT_CLOSES)? + RESULT_CLOSES.len())
        }) {
            Some(old) => self.text.replace_range(old, &block.replace('\n', self.line_end)),
            None => self.append("Auto Run Result", &format!("{block}\n")),
        }
    }
}

fn status(written: &WriterInput) -> (&'static str, Option<String>) {
    let blocked = |condition: &str| ("blocked", Some(condition.to_owned()));
    let had_patches = written.history.verdicts().any(|record| record.is(Route::Fix));
    let has_failed =
        written.checks.iter().any(|check| check.required && check.outcome == Outcome::Failed);
    match written.latest.route {
        Some(Route::AskUser) => blocked("intent gap"),
        Some(Route::Capped) => blocked(&format!(
            "review repair loop exceeded {MOST_LOOPBACKS} iterations (non-convergence)"
        )),
        Some(Route::Fix | Route::Accept)
            if had_patches && has_failed && written.latest.overridden.is_none() =>
        {
            blocked("patch verification failed")
        }
        Some(Route::Accept) if written.has_uncommitted => {
            blocked("finalization left repository dirty")
        }
        Some(Route::Accept) => ("done", None),
        Some(Route::Rework) => ("in-progress", None),
        _ => ("in-review", None),
    }
}

fn deferred(raised: &Raised) -> Deferred {
    let finding = &raised.finding;
    let evidence = [&finding.evidence, &finding.action, &finding.claim]
        .into_iter()
        .find(|text| !text.trim().is_empty());
    let summary = if finding.claim.trim().is_empty() { &finding.action } else { &finding.claim };
    Deferred {
        summary: summary.clone(),
        evidence: evidence.cloned().unwrap_or_default(),
        location: finding.place(),
        severity: severity(raised).to_owned(),
    }
}

fn severity(raised: &Raised) -> &'static str {
    ["low", "low", "medium", "high"][raised.level as usize]
}

fn triaged<'a>(record: &'a Record, triage: &str) -> Vec<&'a Raised> {
    record
        .findings()
        .iter()
        .filter(|raised| !raised.carried && raised.finding.triage == triage)
        .collect()
}

/// The findings of earlier verdicts that this one resolves.
fn resolved<'a>(record: &'a Record, history: &'a History) -> Vec<&'a Raised> {
    let ids = record.review.iter().flat_map(|review| &review.resolved);
    ids.filter_map(|id| {
        history.verdicts().flat_map(|record| record.findings()).rfind(|raised| raised.id == *id)
    })
    .collect()
}

/// This pass's patches: those that it raises, and those that it confirms as made.
fn patched<'a>(record: &'a Record, history: &'a History) -> Vec<&'a Raised> {
    [triaged(record, "patch"), resolved(record, history)].concat()
}

/// High, medium and low.
fn by_severity(findings: &[&Raised]) -> [usize; 3] {
    [Level::Blocker, Level::Major, Level::Minor]
        .map(|level| findings.iter().filter(|raised| raised.level == level).count())
}

fn score(patched: &[&Raised]) -> usize {
    let [_, medium, low] = by_severity(patched);
    3 * medium + low
}

fn recommends_follow_up(patched: &[&Raised]) -> bool {
    by_severity(patched)[0] > 0 || score(patched) >= 5
}

fn counted(findings: &[&Raised]) -> String {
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

fn triage_entry(record: &Record, history: &History, saved_patch: Option<&RepoPath>) -> String {
    let mut entry = format!("### {} — Review pass\n", date(record));
    for triage in TRIAGE {
        let _ = writeln!(entry, "- {triage}: {}", counted(&triaged(record, triage)));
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

fn change_log_entry(record: &Record) -> String {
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

fn result(
    written: &WriterInput,
    status: &str,
    condition: Option<String>,
    patched: &[&Raised],
    story: &RepoPath,
) -> String {
    let record = written.latest;
    let list = |title: &str, items: Vec<String>| match items.is_empty() {
        true => format!("\n{title}: none.\n"),
        false => items
            .iter()
            .fold(format!("\n{title}:\n"), |list, item| format!("{list}- {}\n", inline(item))),
    };
    let mut result = format!("Status: {status}\n");
    result.extend(condition.map(|condition| format!("\nBlocking condition: {condition}\n")));
    if record.is(Route::AskUser) {
        result += &list(
            "Unresolved questions",
            triaged(record, "intent_gap").iter().map(|raised| raised.finding.text()).collect(),
        );
        let _ = writeln!(
            result,
            "\nSaved patch: {}",
            inline(&saved_patch(story, record.round).to_string())
        );
    }
    let _ = writeln!(
        result,
        "\nSummary: {}",
        inline(&record.review.as_ref().map(|review| review.summary()).unwrap_or_default())
    );
    let described = |step: &Step| {
        format!(
            "`{}` -- {}",
            step.path,
            if step.from().is_none() {
                "added"
            } else if step.to().is_none() {
                "deleted"
            } else {
                "edited"
            }
        )
    };
    result += &list(
        "Files changed",
        record.files.iter().filter(|step| step.path != *story).map(described).collect(),
    );
    let breakdown = [
        ("patches applied", resolved(record, written.history)),
        ("deferred", triaged(record, "defer")),
        ("rejected", triaged(record, "reject")),
    ];
    result += &list(
        "Review findings breakdown",
        breakdown.iter().map(|(what, findings)| format!("{what}: {}", findings.len())).collect(),
    );
    let _ = writeln!(
        result,
        "\nFollow-up review recommended: {} (patched {}; score {})",
        recommends_follow_up(patched),
        counted(patched),
        score(patched)
    );
    let checks = written.checks.iter().filter(|check| check.required);
    result += &list(
        "Verification performed",
        checks.map(|check| format!("`{}` -- {}", check.command, check.outcome)).collect(),
    );
    result
        + &list(
            "Residual risks",
            record.structured().map(|review| review.residual_risks.clone()).unwrap_or_default(),
        )
}
