//! Judging a reply, and adding the verdict to the ledger.

use std::collections::{BTreeSet, HashMap};

use super::next_steps::{after_refusal, after_verdict, in_words};
use super::{Verdict, finding, rights};
use crate::change::Change;
use crate::git::RepoPath;
use crate::ledger::{Snapshot, SnapshotRef};
use crate::model::item::FileScope;
use crate::model::judging::{Case, Judged, Ruling, judge};
use crate::model::record::{By, Record, RecordKind, Via};
use crate::model::review::{Answer, ReviewFinding};
use crate::model::rounds::Tracked;
use crate::model::usage::Usage;
use crate::model::verdict::{Decision, Route};
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::selection::Selection;
use crate::workspace::signing::{SignFlag, Writer};
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, checks};

/// A reply, and what was said along with it.
#[derive(Clone, Default)]
pub struct Submission {
    pub text: String,
    pub decision: Option<Decision>,
    /// The change that was briefed.
    pub change: Option<String>,
    pub reviewer: Option<String>,
    pub by_agent: bool,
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
    /// The files in which the prompt cut a line short.
    pub cut: Vec<RepoPath>,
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
        flags.extend(self.by_agent.then(|| "--by-agent".to_owned()));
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
    let tracked = subject.tracked()?;
    let ruling = rule_on(subject, submission, &record, &tracked)?;
    let mut verdict = Verdict {
        dry_run: submission.dry_run,
        reviewer: record.reviewer.name.clone(),
        independent: record.independent,
        independence_note: record.independence_note.clone(),
        refusals: ruling.objections.refusals,
        ..Verdict::blank(subject)?
    };
    verdict.warnings.extend(ruling.objections.warnings);
    let Some(Judged { route, mut judgement, by_agent }) = ruling.verdict else {
        verdict.next = after_refusal(subject, submission, &verdict.refusals, &change.id)?;
        return Ok(verdict);
    };
    (verdict.route, verdict.native_route, verdict.evidence_failed) =
        (Some(route), Some(judgement.native_route.clone()), judgement.evidence_failed());
    (verdict.findings, verdict.resolved) = (judgement.findings.clone(), judgement.resolved.clone());
    verdict.refuted = judgement.refuted.iter().map(|remark| remark.finding.clone()).collect();
    verdict.waived = judgement.waived.as_ref().map(|remark| remark.finding.clone());
    let by_id: HashMap<&str, &Tracked> = tracked.iter().map(|it| (&*it.raised.id, it)).collect();
    let left_open = judgement.left_open.iter().filter_map(|id| by_id.get(id.as_str()));
    verdict.left_open = left_open.map(|finding| finding.listed()).collect();
    // The ledger has the others already, except a row from another tool's files.
    let is_stored = |id: &str| by_id.get(id).is_some_and(|it| !it.raised_in.is_empty());
    judgement.findings.retain(|raised| !raised.carried || !is_stored(&raised.id));
    (record.route, record.review) = (Some(route), Some(judgement));
    let answered = record.answered_findings().filter_map(|id| by_id.get(id.as_str()));
    let raised_in = answered.flat_map(|finding| &finding.raised_in).map(|it| it.id.clone());
    record.follows =
        Vec::from_iter(raised_in.chain(record.follows.clone()).collect::<BTreeSet<_>>());
    verdict.findings.splice(..0, record.whole_change_finding());
    if by_agent {
        mark_as_an_agents(&mut record, change, submission)?;
    }
    (verdict.agent, verdict.signed_as) = (by_agent, record.signed_as());
    if route.rejects() && subject.has_no_item() && subject.project.branch.is_none() {
        let warning = "this names no item and no branch, so it cannot follow the work through a rewrite; switch to the branch, or give --head BRANCH";
        verdict.warnings.push(warning.to_owned());
    }
    if submission.dry_run {
        return Ok(verdict);
    }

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
    verdict.warnings.extend(writer.append(subject, &mut record)?);
    if let Err(error) = subject.keep(&SnapshotRef::last_reviewed(&subject.first().id)) {
        verdict
            .warnings
            .push(format!("the next round will have no patch against this one: {error}"));
    }
    let mut awaited = Vec::new();
    if route == Route::Accept {
        awaited = subject.awaited_after(&record)?;
        verdict.awaited = in_words(subject, &record, &awaited);
    }
    verdict.next = after_verdict(subject, route, &verdict, &record, &awaited)?;
    Ok(Verdict { recorded: true, record: Some(record.id), ..verdict })
}

fn mark_as_an_agents(record: &mut Record, change: &Change, submission: &Submission) -> Result<()> {
    let mut listing = change.listing()?;
    if submission.prompt_hash.is_some() {
        change.show_all_text(&mut listing)?;
    }
    let left = change.left_unread(&listing)?;
    (record.by, record.started_by) = (Some(By::Agent), change.repo.user());
    (record.generated, record.unread) = (left.generated, left.unread);
    record.unread.extend(submission.cut.iter().cloned());
    Ok(())
}

fn rule_on(
    subject: &Subject,
    submission: &Submission,
    record: &Record,
    tracked: &[Tracked],
) -> Result<Ruling> {
    let (change, history) = (subject.measured()?, subject.history()?);
    let scope = FileScope::of_all(&subject.items);
    let permits = |path: &RepoPath| scope.as_ref().is_none_or(|scope| scope.permits(path));
    let outside_scope: Vec<RepoPath> = change
        .files_under_review()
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
    let checks = checks::states(subject)?;
    let rules = subject.protocol.rules(&subject.items, &subject.project.settings().review);
    let rights = rights::Reviewer::of(subject, record, tracked)?;
    change.with_reader(|tree| {
        let case = Case {
            tree,
            change_id: &change.id,
            change_size: change.size(),
            criteria: subject.criteria().count(),
            round: record.round,
            history,
            tracked,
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
            decision: submission.decision,
            resolved: &submission.resolved,
            by_agent: submission.by_agent,
            rights: &rights,
            findings: &findings,
            adopted: &submission.adopted,
            answers: &submission.answers,
            overridden: submission.overridden.as_deref(),
        };
        judge(&submission.text, &*rules, &case)
    })
}
