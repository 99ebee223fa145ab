//! Judging a reply, and adding the verdict to the ledger.

use std::rc::Rc;

use super::Verdict;
use super::finding;
use super::next_steps::{after_refusal, after_verdict};
use crate::git::RepoPath;
use crate::ledger::{Key, Snapshot, SnapshotRef};
use crate::model::item::FileScope;
use crate::model::record::{Record, RecordKind, Via};
use crate::model::review::{Answer, Case, ReviewFinding, Ruling, judge};
use crate::model::rounds::Tracked;
use crate::model::usage::Usage;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::selection::Selection;
use crate::workspace::signing::{SignFlag, Writer};
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, checks, identity};

/// A reply, and what was said along with it.
#[derive(Clone, Default)]
pub struct Submission {
    pub text: String,
    /// The change that was briefed.
    pub change: Option<String>,
    pub reviewer: Option<String>,
    pub sign: SignFlag,
    /// Those that were given beside a reply in prose.
    pub findings: Vec<ReviewFinding>,
    /// The objections from the parts of a split review that the reply neither raises nor dismisses.
    pub adopted: Vec<ReviewFinding>,
    pub answers: Vec<Answer>,
    pub resolved: Vec<String>,
    pub overridden: Option<String>,
    pub ask: Option<String>,
    /// Given by `run`.
    pub prompt_hash: Option<String>,
    pub usage: Option<Usage>,
    pub dry_run: bool,
}

impl Submission {
    /// The flags that give all of it again, except its text and its change.
    pub fn flags(&self) -> Vec<String> {
        let findings = self.findings.iter().map(|finding| {
            format!("--finding={}: {}: {}", finding.place(), finding.severity, finding.action)
        });
        let resolved = Some(self.resolved.join(",")).filter(|ids| !ids.is_empty());
        let mut flags: Vec<String> = findings.collect();
        for (flag, value) in [
            ("--reviewer", &self.reviewer),
            ("--resolved", &resolved),
            ("--override", &self.overridden),
            ("--ask", &self.ask),
        ] {
            flags.extend(value.iter().map(|value| format!("{flag}={value}")));
        }
        flags.extend(self.sign.asked.then(|| "-S".to_owned()));
        flags
    }
}

/// Judges a reply against the change that it is about, and records it unless a rule refuses.
pub fn submit(
    workspace: &Workspace,
    selection: &Selection,
    submission: &Submission,
) -> Result<Verdict> {
    match briefed(workspace, selection, submission.change.as_deref())? {
        Briefed::Found(subject) => decide(&subject, submission),
        Briefed::Gone(refusal) => Ok(*refusal),
    }
}

pub(super) enum Briefed<'w> {
    Found(Box<Subject<'w>>),
    Gone(Box<Verdict>),
}

/// The change that has this id, as it stands or as it was pinned. With no id, the present one.
pub(super) fn briefed<'w>(
    workspace: &'w Workspace,
    selection: &Selection,
    change_id: Option<&str>,
) -> Result<Briefed<'w>> {
    let current = Subject::open(workspace, selection);
    let is_current = |id: &str| {
        current
            .as_ref()
            .is_ok_and(|subject| subject.change.as_ref().is_ok_and(|change| change.id == id))
    };
    let Some(briefed) = change_id.filter(|id| !is_current(id)) else {
        return Ok(Briefed::Found(Box::new(current?)));
    };
    // Outside a repository, or in a room, the first error is the one that explains.
    if let Some(mut pinned) = Subject::pinned(workspace, selection, briefed)
        .or_else(|error| current.as_ref().map_or(Ok(None), |_| Err(error)))?
    {
        pinned.warnings.push(format!(
            "the work has moved on; this verdict is about {briefed}, as it was pinned"
        ));
        return Ok(Briefed::Found(Box::new(pinned)));
    }
    let subject = current?;
    let mut verdict = Verdict::refused(
        &subject,
        "change",
        format!(
            "the change is now {}, not {briefed}; read its brief again",
            subject.measured()?.id
        ),
    )?;
    verdict.warnings.extend((!verdict.untracked.is_empty()).then(|| {
        format!(
            "if one of these untracked files is not part of the work, add --exclude PATH: {}",
            text::some_of(&verdict.untracked, 10)
        )
    }));
    verdict.next.push(subject.next("read the brief", "show"));
    Ok(Briefed::Gone(Box::new(verdict)))
}

pub(super) fn decide(subject: &Subject, submission: &Submission) -> Result<Verdict> {
    if let Some(refused) = Verdict::refused_if_empty(subject)? {
        return Ok(refused);
    }
    let change = subject.measured()?;
    let writer = Writer::new(subject, submission.reviewer.as_deref(), submission.sign)?;
    let mut record = subject.new_record(RecordKind::Verdict, &writer)?;
    let ruling = rule_on(subject, submission, &record)?;
    let mut verdict = Verdict {
        dry_run: submission.dry_run,
        reviewer: record.reviewer.name.clone(),
        independent: record.independent,
        independence_note: record.independence_note.clone(),
        refusals: ruling.objections.refusals,
        ..Verdict::blank(subject)?
    };
    verdict.warnings.extend(ruling.objections.warnings);
    let Some((route, judgement)) = ruling.verdict else {
        verdict.next = after_refusal(subject, &verdict.refusals, &change.id)?;
        return Ok(verdict);
    };
    (verdict.route, verdict.native_route, verdict.evidence_failed) =
        (Some(route), Some(judgement.native_route.clone()), judgement.evidence_failed());
    (verdict.findings, verdict.resolved) = (judgement.findings.clone(), judgement.resolved.clone());
    if route.rejects() && subject.has_no_item() && subject.project.branch.is_none() {
        let warning = "this names no item and no branch, so it cannot follow the work through an amend; switch to the branch, or give --head BRANCH";
        verdict.warnings.push(warning.to_owned());
    }
    if submission.dry_run {
        return Ok(verdict);
    }

    (record.route, record.review) = (Some(route), Some(judgement));
    (record.ask, record.overridden, record.prompt_hash) =
        (submission.ask.clone(), submission.overridden.clone(), submission.prompt_hash.clone());
    if submission.change.is_some()
        && let Some(Snapshot { pin, .. }) = SnapshotRef::pinned(&change.id).read(&change.repo)?
        && pin.items().eq(&subject.ids())
    {
        (record.via, record.assignment) = (Via::Room, pin.assignment);
    }
    record.usage = submission.usage.clone();
    if record.prompt_hash.is_some() {
        record.via = Via::Run;
    }
    if subject.has_no_item() && route != Route::Accept {
        // Any item's later pass can answer a verdict on a branch, so it follows the earlier ones.
        let passes = records_in_sight(subject)?.into_iter().filter(|it| it.is(Route::Accept));
        record.follows.extend(passes.map(|pass| pass.id.clone()));
        record.follows.sort();
        record.follows.dedup();
    }
    verdict.warnings.extend(writer.append(subject, &mut record)?);
    if let Err(error) = subject.keep(&SnapshotRef::last_reviewed(&subject.first().id)) {
        verdict
            .warnings
            .push(format!("the next round will have no patch against this one: {error}"));
    }
    verdict.next = after_verdict(subject, route, &verdict, &record)?;
    Ok(Verdict { recorded: true, record: Some(record.id), ..verdict })
}

fn rule_on(subject: &Subject, submission: &Submission, record: &Record) -> Result<Ruling> {
    let (change, history) = (subject.measured()?, subject.history()?);
    let scope = FileScope::of_all(&subject.items);
    let permits = |path: &RepoPath| scope.as_ref().is_none_or(|scope| scope.permits(path));
    let outside_scope: Vec<RepoPath> = change
        .reviewable_files()
        .map(|file| file.path().clone())
        .filter(|path| !permits(path))
        .collect();
    let earlier_loopbacks = history
        .verdicts()
        .filter_map(|record| record.review.as_ref())
        .map(|review| review.loopbacks)
        .max();
    let findings = submission.findings.iter().map(|given| finding::located(subject, given.clone()));
    let findings = findings.collect::<Result<Vec<_>>>()?;
    let (tracked, checks) = (subject.tracked()?, checks::states(subject)?);
    let rules = subject.protocol.rules(&subject.items, &subject.project.settings().review);
    let may_not_close = may_not_close(subject, record, &tracked)?;
    change.with_reader(|tree| {
        let case = Case {
            tree,
            change_id: &change.id,
            change_size: change.size(),
            criteria: subject.criteria().count(),
            round: record.round,
            history,
            tracked: &tracked,
            checks: &checks,
            survivors: history.mutation(&change.id).map_or(&[], |mutation| &mutation.survivors),
            outside_scope: &outside_scope,
            loopbacks: subject
                .items
                .iter()
                .map(|item| item.loopbacks)
                .chain(earlier_loopbacks)
                .max()
                .unwrap_or(0),
            reviewer: &record.reviewer,
            resolved: &submission.resolved,
            may_not_close: may_not_close.as_deref(),
            findings: &findings,
            adopted: &submission.adopted,
            answers: &submission.answers,
            overridden: submission.overridden.is_some(),
        };
        judge(&submission.text, &*rules, &case)
    })
}

/// Why this verdict's reviewer may close none of the open findings.
fn may_not_close(
    subject: &Subject,
    record: &Record,
    tracked: &[Tracked],
) -> Result<Option<String>> {
    if !subject.project.settings().require.independent {
        return Ok(None);
    }
    let is_open = |id: &str| tracked.iter().any(|it| it.is_open && it.raised.id == id);
    let mut why = record.independence_note.clone();
    for verdict in subject.history()?.verdicts() {
        if why.is_none() && verdict.findings().iter().any(|it| !it.carried && is_open(&it.id)) {
            why = identity::authors_at(subject, verdict)?
                .and_then(|authors| identity::dependence(subject, &authors, &record.reviewer));
        }
    }
    Ok(why)
}

/// The verdicts and bypasses, on any item, that are about this change's commits or files.
pub fn records_in_sight(subject: &Subject) -> Result<Vec<Rc<Record>>> {
    let commits = subject.project.trees.commits.iter();
    let commits = commits.map(|commit| Key::Head(commit.id.to_string()));
    let files = subject.measured()?.steps().into_iter().flat_map(|step| {
        [
            Key::From(step.path.clone(), step.from()),
            Key::To(step.path.clone(), step.to()),
            Key::Growth(step.path, step.growth),
        ]
    });
    subject.workspace.ledger()?.records(commits.chain(files))
}
