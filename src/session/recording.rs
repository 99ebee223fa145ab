//! Judging a reply, and adding the verdict to the ledger.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Request, Session};
use crate::change::Change;
use crate::git::{Identity, RepoPath, Stage};
use crate::integrations::protocol;
use crate::ledger::{self, Key, SnapshotRef};
use crate::model::item::ItemKind;
use crate::model::record::{Record, RecordKind, Via};
use crate::model::review::{self, Case, Refusal};
use crate::model::rounds::{Duty, Raised};
use crate::model::verdict::Route;
use crate::support::error::{Exit, Next, Result};
use crate::support::text;

/// A reply, and what was said along with it.
#[derive(Clone, Default)]
pub struct Submission {
    pub text: String,
    /// The change that was briefed.
    pub change: Option<String>,
    pub reviewer: Option<String>,
    pub resolved: Vec<String>,
    pub overridden: Option<String>,
    pub ask: Option<String>,
    /// Given by `run`.
    pub prompt_hash: Option<String>,
    pub dry_run: bool,
}

/// What became of a reply.
#[derive(Default, Serialize, JsonSchema)]
pub struct Verdict {
    pub bead: String,
    pub recorded: bool,
    pub dry_run: bool,
    /// The record's id.
    pub record: Option<String>,
    /// Null if refused.
    pub route: Option<Route>,
    /// The protocol's own word for the route.
    pub native_route: Option<String>,
    pub round: usize,
    pub change_id: String,
    pub reviewer: String,
    pub independent: bool,
    pub independence_note: Option<String>,
    /// How many criteria rows are not `pass`.
    pub evidence_failed: usize,
    /// This verdict's findings, and the earlier ones that it leaves open.
    pub findings: Vec<Raised>,
    /// The ids of the findings that it closes.
    pub resolved: Vec<String>,
    /// The untracked files that are part of the change.
    pub untracked: Vec<RepoPath>,
    pub refusals: Vec<Refusal>,
    /// Where `run` saved a refused reply.
    pub saved_reply: Option<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

impl Verdict {
    pub fn exit(&self) -> Exit {
        if self.refusals.is_empty() { Exit::Done } else { Exit::Refused }
    }

    pub fn with_duty(&self, duty: Duty) -> impl Iterator<Item = &Raised> {
        self.findings.iter().filter(move |raised| raised.duty == duty)
    }
}

/// Judges a reply against the change that it is about, and records it unless a rule refuses.
pub fn submit(request: &Request, submission: &Submission) -> Result<Verdict> {
    let current = Session::open(request);
    let is_current = |id: &str| {
        current
            .as_ref()
            .is_ok_and(|session| session.change.as_ref().is_ok_and(|change| change.id == id))
    };
    let Some(briefed) = submission.change.as_deref().filter(|id| !is_current(id)) else {
        return current?.judge(submission);
    };
    // Outside a repository, or in a room, the first error is the one that explains.
    if let Some(mut pinned) = Session::pinned(request, briefed)
        .or_else(|error| current.as_ref().map_or(Ok(None), |_| Err(error)))?
    {
        pinned.warnings.push(format!(
            "the work has moved on; this verdict is about {briefed}, as it was pinned"
        ));
        return pinned.judge(submission);
    }
    let session = current?;
    let mut verdict = session.refuse(
        "change",
        format!(
            "the change is now {}, not {briefed}; read its brief again",
            session.measured()?.id
        ),
    )?;
    verdict.warnings.extend((!verdict.untracked.is_empty()).then(|| {
        format!(
            "if one of these untracked files is not part of the work, add --exclude PATH: {}",
            text::some_of(&verdict.untracked, 10)
        )
    }));
    verdict.next.push(session.next("read the brief", "show"));
    Ok(verdict)
}

impl Session {
    fn blank_verdict(&self, change: &Change) -> Result<Verdict> {
        Ok(Verdict {
            bead: self.item.id.clone(),
            round: self.history()?.round_of(&change.id),
            change_id: change.id.clone(),
            untracked: change
                .reviewable_files()
                .filter(|file| file.stage == Stage::Untracked)
                .map(|file| file.path().clone())
                .collect(),
            warnings: self.all_warnings(),
            ..Verdict::default()
        })
    }

    pub fn refuse(&self, rule: &'static str, message: String) -> Result<Verdict> {
        Ok(Verdict {
            refusals: vec![Refusal { rule, message }],
            ..self.blank_verdict(self.measured()?)?
        })
    }

    /// The refusal of a change that has nothing in it.
    pub fn refuse_if_empty(&self) -> Result<Option<Verdict>> {
        let change = self.measured()?;
        if !change.is_empty() {
            return Ok(None);
        }
        let refused = self.refuse(
            "empty-change",
            "there is no change to give a verdict on; choose a window with --since or --head"
                .to_owned(),
        )?;
        Ok(Some(Verdict { next: self.base_suggestions(change)?, ..refused }))
    }

    /// A record of this change, with nothing decided yet.
    pub fn record(&self, kind: RecordKind, reviewer: Identity) -> Result<Record> {
        let change = self.measured()?;
        let mut follows = Vec::new();
        for (ledger, item) in
            self.ledger()?.iter().flat_map(|ledger| self.item.all().map(move |item| (ledger, item)))
        {
            follows.extend(ledger.history(&item.id)?.tips(kind));
        }
        follows.sort();
        follows.dedup();
        let independence_note = self.authors().dependence(&reviewer);
        Ok(Record {
            v: Record::VERSION,
            kind,
            items: self.item.ids(),
            follows,
            time: format!("{:.6}", jiff::Timestamp::now()),
            reviewer,
            independent: independence_note.is_none(),
            independence_note,
            base: change.base.to_string(),
            head: change.head.to_string(),
            change_id: change.id.clone(),
            files: change.steps(),
            assignment: self.assignment(),
            protocol: self.protocol.to_string(),
            round: self.history()?.round_of(&change.id),
            ..Record::default()
        })
    }

    fn rule_on(&self, submission: &Submission, record: &Record) -> Result<review::Ruling> {
        let (change, history) = (self.measured()?, self.history()?);
        let permits = |path: &RepoPath| {
            self.item.ticket.as_ref().is_none_or(|ticket| ticket.scope.permits(path))
        };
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
        let case = Case {
            tree: change,
            change_id: &change.id,
            change_size: change.size(),
            criteria: self.item.wording.criteria.len(),
            round: record.round,
            history,
            tracked: &self.tracked()?,
            checks: &self.check_states()?,
            survivors: history.mutation(&change.id).map_or(&[], |mutation| &mutation.survivors),
            outside_scope: &outside_scope,
            loopbacks: self.item.loopbacks.max(earlier_loopbacks.unwrap_or(0)),
            reviewer: &record.reviewer,
            resolved: &submission.resolved,
            overridden: submission.overridden.is_some(),
        };
        Ok(review::judge(
            &submission.text,
            &*protocol::rules(self.protocol, &self.item, &self.project.settings),
            &case,
        ))
    }

    fn judge(&self, submission: &Submission) -> Result<Verdict> {
        if let Some(refused) = self.refuse_if_empty()? {
            return Ok(refused);
        }
        let change = self.measured()?;
        let mut record =
            self.record(RecordKind::Verdict, self.reviewer(submission.reviewer.as_deref()))?;
        let ruling = self.rule_on(submission, &record)?;
        let mut verdict = Verdict {
            dry_run: submission.dry_run,
            reviewer: record.reviewer.name.clone(),
            independent: record.independent,
            independence_note: record.independence_note.clone(),
            refusals: ruling.objections.refusals,
            ..self.blank_verdict(change)?
        };
        verdict.warnings.extend(ruling.objections.warnings);
        let Some((route, judgement)) = ruling.verdict else {
            verdict.next = self.after_refusal(&verdict.refusals, &change.id)?;
            return Ok(verdict);
        };
        (verdict.route, verdict.native_route, verdict.evidence_failed) =
            (Some(route), Some(judgement.native_route.clone()), judgement.evidence_failed());
        (verdict.findings, verdict.resolved) =
            (judgement.findings.clone(), judgement.resolved.clone());
        if submission.dry_run {
            return Ok(verdict);
        }

        (record.route, record.review) = (Some(route), Some(judgement));
        (record.ask, record.overridden, record.prompt_hash) =
            (submission.ask.clone(), submission.overridden.clone(), submission.prompt_hash.clone());
        let pin = submission
            .change
            .as_ref()
            .and_then(|id| SnapshotRef::pinned(id).read(&change.repo))
            .filter(|(pin, ..)| pin.item == self.item.id);
        if let Some((pin, ..)) = pin {
            (record.via, record.assignment) = (Via::Room, pin.assignment);
        }
        if record.prompt_hash.is_some() {
            record.via = Via::Run;
        }
        if self.item.kind == ItemKind::Branch && route != Route::Accept {
            record.follows.extend(self.passes_in_sight(change)?);
            record.follows.sort();
            record.follows.dedup();
        }
        ledger::append(&change.repo, change.head, &mut record)?;
        if let Err(error) = self.keep(&SnapshotRef::last_reviewed(&self.item.id)) {
            verdict
                .warnings
                .push(format!("the next round will have no patch against this one: {error}"));
        }
        verdict.next = self.after_verdict(route, &verdict, &record)?;
        Ok(Verdict { recorded: true, record: Some(record.id), ..verdict })
    }

    /// Any item's later pass can answer a verdict on a branch, so that verdict follows the earlier
    /// passes on its commits and files.
    fn passes_in_sight(&self, change: &Change) -> Result<Vec<String>> {
        let Some(ledger) = self.ledger()? else { return Ok(Vec::new()) };
        let commits =
            self.project.trees.commits.iter().map(|commit| Key::Head(commit.id.to_string()));
        let files = change.steps().into_iter().flat_map(|step| {
            [
                Key::From(step.path.clone(), step.from()),
                Key::To(step.path.clone(), step.to()),
                Key::Growth(step.path, step.growth),
            ]
        });
        let records = ledger.records(commits.chain(files))?;
        Ok(records
            .iter()
            .filter(|record| record.is(Route::Accept))
            .map(|record| record.id.clone())
            .collect())
    }

    fn after_refusal(&self, refusals: &[Refusal], change_id: &str) -> Result<Vec<Next>> {
        let verify = self
            .verify_first()?
            .filter(|_| refusals.iter().any(|refusal| refusal.rule == "checks"));
        Ok(verify
            .into_iter()
            .chain([self
                .next("send the verdict again", "verdict")
                .with(["--change", change_id, "-F", "-"])])
            .collect())
    }

    fn after_verdict(&self, route: Route, verdict: &Verdict, record: &Record) -> Result<Vec<Next>> {
        let others = self.history()?.reviewers(&record.change_id, |earlier| {
            earlier.is(Route::Accept) && !earlier.reviewer.is(&record.reviewer)
        });
        let is_short = route == Route::Accept
            && others.len() + 1 < self.project.settings.require.reviewers.get();
        let awaits = is_short || route == Route::SecondReview;
        let asking = awaits.then_some(["--reviewer", &record.reviewer.name]);
        let mut next = vec![
            self.next("read the author's account", "show")
                .with(["--release"])
                .with(asking.into_iter().flatten()),
        ];
        next.extend(awaits.then(|| self.next("another reviewer is needed; brief them", "show")));
        let follow_ups = verdict.with_duty(Duty::FollowUp).count();
        if protocol::writes_files(self.protocol) {
            next.push(self.next("write it into the protocol's files", "report").with([
                "--format",
                &self.protocol.to_string(),
                "--write",
            ]));
        } else if follow_ups > 0 {
            next.push(
                self.next(
                    &format!(
                        "print {} for `bd create --file`",
                        text::count(follow_ups, "follow-up")
                    ),
                    "report",
                )
                .with(["--format", "beads"]),
            );
        }
        next.extend(self.protocol_steps(route));
        let has_remote = self
            .project
            .trees
            .repo
            .as_ref()
            .is_some_and(|repo| repo.config.default_remote().is_some());
        next.extend(has_remote.then(|| {
            Next::ours("publish the verdict", ["sync"])
                .with(self.request.project.iter().flat_map(|dir| ["--project", dir]))
        }));
        Ok(next)
    }

    /// What the protocol does after a route, and we leave to the user.
    pub fn protocol_steps(&self, route: Route) -> Vec<Next> {
        let Ok(change) = &self.change else { return Vec::new() };
        let place = protocol::Checkout { change, branch: self.project.branch.as_deref() };
        protocol::steps(self.protocol, route, &self.item, &place)
    }
}
