//! Earlier rounds, brought up to the present change.

use std::collections::BTreeSet;

use crate::change::{Change, Patch, holds, visible};
use crate::git::{Files, RepoPath};
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::ledger::SnapshotRef;
use crate::model::brief::{LastRejection, PastReview, SinceLastReview};
use crate::model::raised::Raised;
use crate::model::record::Record;
use crate::model::review::Anchor;
use crate::model::rounds::{OpenFinding, Tracked};
use crate::model::verdict::Route;
use crate::support::decode;
use crate::support::error::{Error, Result};
use crate::workspace::subject::Subject;

pub fn past_review(subject: &Subject, verdict: &Record) -> Result<PastReview> {
    let judgement = verdict.review.clone().unwrap_or_default();
    Ok(PastReview {
        record: verdict.id.clone(),
        round: match subject.history()?.on_change(&verdict.change_id).next() {
            Some(_) => subject.history()?.round_of(&verdict.change_id),
            None => verdict.round,
        },
        change_id: verdict.change_id.clone(),
        current: subject.change.as_ref().is_ok_and(|change| change.id == verdict.change_id),
        reviewer: verdict.reviewer.name.clone(),
        independent: verdict.independent,
        time: verdict.time.clone(),
        route: verdict.route.unwrap_or(Route::Undecided),
        native_route: judgement.native_route,
        text: judgement.text,
    })
}

/// The findings of `verdict` that hold nothing up, each at its present line.
pub fn other_findings(subject: &Subject, verdict: &Record) -> Result<Vec<OpenFinding>> {
    let mut findings = Tracked::optional(subject.history()?, verdict);
    // Some protocols let a review list a finding and close it at once.
    if let Some(protocol) = ProtocolRef::named(&verdict.protocol) {
        findings.retain(|tracked| !protocol.dismisses(&tracked.raised.finding));
    }
    if let Ok(change) = &subject.change {
        for tracked in findings.iter_mut().filter(|tracked| tracked.raised.anchor.is_none()) {
            tracked.raised.anchor = anchor_as_reviewed(change, verdict, &tracked.raised)?;
        }
        change.follow_findings(&mut findings)?;
    }
    Ok(findings.iter().map(Tracked::listed).collect())
}

/// For a finding that was recorded with no anchor, as the first release recorded a NIT. `None` if
/// the reviewed version of its file is not in this clone.
pub fn anchor_as_reviewed(
    change: &Change,
    verdict: &Record,
    raised: &Raised,
) -> Result<Option<Anchor>> {
    let reviewed = raised.finding.file.as_ref().and_then(|path| verdict.step_on(path)?.to());
    let reviewed = reviewed.filter(|entry| entry.mode.is_file() && change.repo.has(entry.id));
    let Some((entry, lines)) = reviewed.zip(raised.finding.line) else { return Ok(None) };
    Ok(Some(Anchor::new(entry.id.to_string(), &change.repo.blob(entry.id)?, lines.first)))
}

pub fn last_rejection(subject: &Subject) -> Result<Option<LastRejection>> {
    let history = subject.history()?;
    let Some(rejection) = history.verdicts().rfind(|record| record.is_new_rejection()) else {
        return Ok(None);
    };
    let later = history.following(rejection);
    let pass = history
        .verdicts()
        .find(|pass| pass.is(Route::Accept) && pass.independent && later.contains(&*pass.id));
    Ok(Some(LastRejection {
        review: past_review(subject, rejection)?,
        other_findings: other_findings(subject, rejection)?,
        remarks: remarks(rejection, &subject.tracked()?),
        passed_in_round: pass.map(|pass| history.round_of(&pass.change_id)),
    }))
}

/// The findings are listed by themselves, so this has neither their JSON nor a line that is one.
fn remarks(rejection: &Record, tracked: &[Tracked]) -> String {
    let text = rejection.review.as_ref().map_or("", |review| review.text.trim());
    let is_a_finding = rejection.whole_change_finding().is_some_and(|raised| {
        let is_open = tracked.iter().any(|it| it.is_open && it.raised.id == raised.id);
        is_open && !text.contains('\n') && text.ends_with(&raised.finding.action)
    });
    match rejection.structured() {
        Some(review) => review.summary.clone(),
        None if is_a_finding => String::new(),
        None => text.to_owned(),
    }
}

pub fn since_last_review(
    subject: &Subject,
    change: &Change,
    with_patch: bool,
) -> Result<Option<SinceLastReview>> {
    let is_on_these_files = |record: &Record| {
        let mut files = record.files.iter();
        !record.is_partial
            || (change.part.is_some() && files.any(|step| change.is_under_review(&step.path)))
    };
    let mut earlier = subject.history()?.verdicts().filter(|it| it.change_id != change.id);
    let Some(last) = earlier.rfind(|it| is_on_these_files(it)) else { return Ok(None) };
    // By fingerprint, so that what a rebase brought in does not count.
    let then: BTreeSet<_> =
        last.files.iter().map(|step| (step.path.clone(), step.fingerprint.clone())).collect();
    let now: BTreeSet<_> =
        change.steps().into_iter().map(|step| (step.path, step.fingerprint)).collect();
    let mut files: BTreeSet<RepoPath> =
        then.symmetric_difference(&now).map(|(path, _)| path.clone()).collect();
    files.retain(|path| change.is_under_review(path));
    let reviewed = reviewed_tree(subject, change, last)?;
    let patch = |reviewed| patch_between(subject, reviewed, &change.after, files.iter(), false);
    let patch = reviewed.as_ref().filter(|_| with_patch).map(patch).transpose()?;
    Ok(Some(SinceLastReview {
        round: subject.history()?.round_of(&last.change_id),
        route: last.route.map(|route| route.to_string()).unwrap_or_default(),
        readable: patch.as_ref().map(|patch| patch.readable(&change.repo)).transpose()?,
        patch: patch.map(|patch| decode::lossy(&patch.text)),
        no_patch_reason: reviewed
            .is_none()
            .then(|| "the tree that was reviewed then is not in this clone".to_owned()),
        files: files.into_iter().collect(),
    }))
}

/// All that `record` was about, binary files included, to be applied again after a revert.
pub fn reviewed_patch(subject: &Subject, record: &Record) -> Result<Vec<u8>> {
    let change = subject.measured()?;
    let gone = || {
        Error::new(
            "the reviewed change is not in this clone, so its patch cannot be saved; run this where it was reviewed",
        )
    };
    let after = if change.id == record.change_id {
        change.after.clone()
    } else {
        reviewed_tree(subject, change, record)?.ok_or_else(gone)?
    };
    let before = Files::at(&change.repo, record.base_and_head().ok_or_else(gone)?.0)?;
    let paths =
        record.files.iter().map(|step| &step.path).filter(|path| !subject.states_the_work(path));
    Ok(patch_between(subject, &before, &after, paths, true)?.text)
}

fn patch_between<'a>(
    subject: &Subject,
    old: &Files,
    new: &Files,
    paths: impl Iterator<Item = &'a RepoPath>,
    binary: bool,
) -> Result<Patch> {
    let repo = &subject.measured()?.repo;
    let side =
        |files: &Files, path| visible(repo, &subject.project.account, path, files.entry(path)?);
    let sides = paths
        .map(|path| Ok((path, side(old, path)?, side(new, path)?)))
        .collect::<Result<Vec<_>>>()?;
    Patch::between(repo, sides.into_iter(), binary)
}

/// The files that `record` was about; `None` if this clone lacks them.
pub fn reviewed_tree(subject: &Subject, change: &Change, record: &Record) -> Result<Option<Files>> {
    let repo = &change.repo;
    let kept = record
        .items
        .first()
        .map(|item| SnapshotRef::last_reviewed(item).read(repo))
        .transpose()?
        .flatten();
    let commit = match (kept, record.base_and_head()) {
        (Some(kept), _) if kept.pin.change_id == record.change_id => kept.commit,
        (_, Some((_, head)))
            if repo.has(head) && holds(repo, &subject.project.account, head, record)? =>
        {
            head
        }
        _ => return Ok(None),
    };
    Files::at(repo, commit).map(Some)
}
