//! Writing verdicts back into the story. Only its account is touched, and only by adding to it.

use std::fmt::Write;

use super::front_matter::{Deferred, FrontMatter};
use super::places::saved_patch;
use super::rules::MOST_LOOPBACKS;
use super::story::{Story, Workflow};
use super::triage_log::{
    change_log_entry, counted, dismissals, patched, recommends_follow_up, resolved, score,
    severity, triage_entry, triaged,
};
use super::{Bmad, deferred_work};
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::{NewFile, Protocol, WriterInput, mark};
use crate::model::check_results::Outcome;
use crate::model::raised::{Duty, Raised};
use crate::model::record::Record;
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
    let workflow = written.item.details().copied().unwrap_or(Workflow::Unattended);
    let verdicts = written.history.verdicts().map(|record| &**record);
    let unwritten: Vec<&Record> = verdicts.filter(|record| !text.contains(&mark(record))).collect();
    let mut files = Vec::new();
    if workflow == Workflow::Attended {
        files.extend(deferred_work::with(&all_deferred(&unwritten), &path, written)?);
    } else if written.latest.is(Route::AskUser) && !text.contains(&mark(written.latest)) {
        files.push((saved_patch(&path, written.latest.round), (written.patch)()?));
    }
    let updated = update(&text, &path, workflow, &unwritten, written).map_err(|why| {
        Error::new(format!("{path} was left as it is: {why}; fix it, and run this again"))
    })?;
    files.push((path, updated.into_bytes()));
    Ok(files)
}

fn update(
    text: &str,
    path: &RepoPath,
    workflow: Workflow,
    unwritten: &[&Record],
    written: &WriterInput,
) -> Result<String> {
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
    let is_unattended = workflow == Workflow::Unattended;
    let lists_dismissals = |record: &Record| {
        !is_unattended
            || text.contains("\n- dismissed:")
            || !triaged(record, "dismissed").is_empty()
    };
    for record in unwritten {
        if record.is(Route::Rework) {
            body.append("Spec Change Log", &change_log_entry(record));
        }
        let has_patch =
            is_unattended && record.is(Route::AskUser) && record.id == written.latest.id;
        let patch = has_patch.then(|| saved_patch(path, record.round));
        let entry = triage_entry(record, written.history, patch.as_ref(), lists_dismissals(record));
        body.append("Review Triage Log", &entry);
    }
    if is_unattended {
        all_deferred(unwritten).iter().try_for_each(|entry| front.defer(entry))?;
    }
    let (status, condition) =
        if is_unattended { status(written) } else { (attended_status(written), None) };
    front.set("status", status.into());
    let loopbacks = written.latest.review.as_ref().map_or(0, |review| review.loopbacks);
    front.set("review_loop_iteration", loopbacks.max(written.item.loopbacks).into());
    let patched = patched(written.latest, written.history);
    if is_unattended && written.latest.is(Route::Accept) {
        front.set("followup_review_recommended", recommends_follow_up(&patched).into());
    }
    if (is_unattended && matches!(status, "done" | "blocked")) || body.text.contains(RESULT_OPENS) {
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

/// Why BMAD stops here, and leaves the story to a person.
fn halt(written: &WriterInput) -> Option<String> {
    let had_patches = written.history.verdicts().any(|record| record.is(Route::Fix));
    let has_failed =
        written.checks.iter().any(|check| check.required && check.outcome == Outcome::Failed);
    match written.route() {
        Route::Capped => Some(format!(
            "review repair loop exceeded {MOST_LOOPBACKS} iterations (non-convergence)"
        )),
        Route::Fix | Route::Accept
            if had_patches && has_failed && written.latest.overridden.is_none() =>
        {
            Some("patch verification failed".to_owned())
        }
        _ => None,
    }
}

/// The status, and the condition if it is `blocked`.
fn status(written: &WriterInput) -> (&'static str, Option<String>) {
    let blocked = |condition: &str| ("blocked", Some(condition.to_owned()));
    match (halt(written), written.route()) {
        (Some(condition), _) => blocked(&condition),
        (_, Route::AskUser) => blocked("intent gap"),
        (_, Route::Accept) if written.has_uncommitted => {
            blocked("finalization left repository dirty")
        }
        (_, Route::Accept) => ("done", None),
        (_, Route::Rework) => ("in-progress", None),
        _ => ("in-review", None),
    }
}

/// This workflow has no `blocked`. It resumes a `draft` at its plan, and commits after `done`.
fn attended_status(written: &WriterInput) -> &'static str {
    if let Some(condition) = halt(written) {
        written.warn(format!("{} stays in review for a person: {condition}", written.item.id));
        return "in-review";
    }
    match written.route() {
        Route::AskUser => "draft",
        Route::Accept => "done",
        Route::Rework => "in-progress",
        _ => "in-review",
    }
}

fn all_deferred(records: &[&Record]) -> Vec<Deferred> {
    let findings = records.iter().flat_map(|record| record.findings());
    findings.filter(|raised| raised.duty == Duty::FollowUp).map(deferred).collect()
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
    if !triaged(record, "dismissed").is_empty() {
        result += &list("Dismissed", dismissals(record));
    }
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
