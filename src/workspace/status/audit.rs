//! How each first-parent commit of a range got there.
//!
//! Each commit is put to the gate by itself, under the rules that its parent had. One that does not
//! pass so is tried again with the neighbours that were reviewed together with it.

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::facts;
use super::progress::Progress;
use super::range_files::RangeFiles;
use super::stretches::{Stretch, stretches};
use super::timeline::{Span, Timeline, first_parents, project_of};
use crate::change::{Change, CommitRange, Traces, UncommittedWork};
use crate::git::{Commit, Entry, Identity, Oid, RepoPath};
use crate::model::SETTINGS_FILE;
use crate::model::gate::{Decision, Facts, ItemDecision, State, decide};
use crate::model::record::Record;
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::project::Project;

/// A range may start in the middle of a reviewed branch, so this many earlier commits are read too.
const LOOK_BACK: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Landing {
    Rejected,
    Stale,
    /// It has no review that the rules of its time accept.
    Unreviewed,
    Bypassed,
    Exempt,
    Passed,
    Empty,
}

impl Landing {
    fn of(state: State) -> Landing {
        match state {
            State::Rejected => Landing::Rejected,
            State::Stale => Landing::Stale,
            // What has landed waits for nobody.
            State::Pending | State::Unreviewed => Landing::Unreviewed,
            State::Bypassed => Landing::Bypassed,
            State::Exempt => Landing::Exempt,
            State::Passed => Landing::Passed,
            State::Empty => Landing::Empty,
        }
    }

    pub fn state(self) -> State {
        match self {
            Landing::Rejected => State::Rejected,
            Landing::Stale => State::Stale,
            Landing::Unreviewed => State::Unreviewed,
            Landing::Bypassed => State::Bypassed,
            Landing::Exempt => State::Exempt,
            Landing::Passed => State::Passed,
            Landing::Empty => State::Empty,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct AuditedCommit {
    pub id: String,
    pub state: Landing,
    pub subject: String,
    pub author: Identity,
    /// When it was committed, in seconds since 1970.
    pub committed_at: i64,
    pub items: Vec<String>,
    /// Who passed it.
    pub reviewers: Vec<String>,
    pub reason: String,
    /// False where the rules of its time cannot be read. It then counts as `unreviewed`.
    pub judged: bool,
}

/// What the gate says of one commit, or of a stretch.
#[derive(Clone)]
struct Outcome {
    state: State,
    items: Vec<String>,
    reviewers: Vec<String>,
    reason: String,
    judged: bool,
    /// The ids of the passes that cover it.
    passes: Vec<String>,
    /// If it is stale only because it resembles what some passes are about: their ids.
    resembles: Vec<String>,
}

struct Auditor<'a> {
    workspace: &'a Workspace,
    /// Oldest first. The first `earlier` of them lie before the range.
    commits: &'a [Commit],
    earlier: usize,
    positions: HashMap<Oid, usize>,
    /// The ids of the changes that single commits have been found to make.
    landed_alone: HashSet<String>,
}

/// Newest first.
pub fn audit(
    workspace: &Workspace,
    range: &CommitRange,
    progress: &mut Progress,
) -> Result<Vec<AuditedCommit>> {
    let (commits, earlier) = commits_of(workspace, range)?;
    let positions = commits.iter().map(|commit| commit.id).zip(0..).collect();
    let mut auditor =
        Auditor { workspace, commits: &commits, earlier, positions, landed_alone: HashSet::new() };
    let (audited, mut outcomes) = (&commits[earlier..], Vec::new());
    for position in earlier..commits.len() {
        progress.at(outcomes.len(), audited.len(), "commits");
        outcomes.push(auditor.try_alone(position)?);
    }
    if outcomes.iter().any(Outcome::may_improve) && !workspace.ledger()?.is_empty() {
        let found = Timeline::with(workspace, &commits, |timeline| {
            stretches(workspace.repo()?, workspace.ledger()?, timeline)
        })?;
        for (done, stretch) in found.iter().enumerate() {
            progress.at(done, found.len(), "reviews of several commits");
            auditor.try_together(stretch, &mut outcomes)?;
        }
    }
    let used: HashSet<String> =
        outcomes.iter().flat_map(|outcome| outcome.passes.clone()).collect();
    let row = |(commit, mut outcome): (&Commit, Outcome)| {
        // The pass is another commit's, so this one never had any.
        if !outcome.resembles.is_empty() && outcome.resembles.iter().all(|id| used.contains(id)) {
            outcome = Outcome::plain(State::Unreviewed, NO_VERDICT);
        }
        AuditedCommit {
            id: commit.id.to_string(),
            state: Landing::of(outcome.state),
            subject: Commit::subject(&commit.message).to_owned(),
            author: commit.author.clone(),
            committed_at: commit.seconds,
            items: outcome.items,
            reviewers: outcome.reviewers,
            reason: outcome.reason,
            judged: outcome.judged,
        }
    };
    Ok(audited.iter().zip(outcomes).rev().map(row).collect())
}

/// The first-parent commits, oldest first, and how many of them lie before the range.
fn commits_of(workspace: &Workspace, range: &CommitRange) -> Result<(Vec<Commit>, usize)> {
    let repo = workspace.repo()?;
    let in_range: HashSet<_> =
        repo.commits(range.base, range.head)?.into_iter().map(|commit| commit.id).collect();
    let (mut commits, mut earlier) = (Vec::new(), 0);
    for commit in first_parents(repo, range.head) {
        let commit = commit?;
        earlier += usize::from(!in_range.contains(&commit.id));
        commits.push(commit);
        if earlier == LOOK_BACK {
            break;
        }
    }
    commits.reverse();
    Ok((commits, earlier))
}

impl Auditor<'_> {
    /// With the commits that merges bring in, since those name the items.
    fn project(&self, span: Span) -> Result<Project> {
        let mut project = project_of(self.workspace, &self.commits[span])?;
        if project.trees.commits.iter().any(|commit| commit.parents.len() > 1) {
            let range = project.range()?;
            project.trees.commits = self.workspace.repo()?.commits(range.base, range.head)?;
        }
        Ok(project)
    }

    fn try_alone(&mut self, position: usize) -> Result<Outcome> {
        let project = self.project(position..=position)?;
        let change = project.measure(&UncommittedWork::default())?;
        let is_elsewhere = |record: &Record| {
            self.landed_alone.contains(&record.change_id)
                || self.lies_outside(record, &(position..=position))
        };
        let outcome = self.judge(&project, &change, &is_elsewhere)?;
        if outcome.state == State::Passed {
            self.landed_alone.insert(change.id);
        }
        Ok(outcome)
    }

    /// Judges the stretch for each of its members that may gain by it.
    fn try_together(&self, stretch: &Stretch, outcomes: &mut [Outcome]) -> Result<()> {
        // The last outcome, and the rules that gave it.
        let mut known: Option<(Rules, Outcome)> = None;
        for &position in stretch.members.iter().filter(|position| **position >= self.earlier) {
            let outcome = &mut outcomes[position - self.earlier];
            if !outcome.may_improve() {
                continue;
            }
            // The rules are the member's own: a review that starts far back does not escape later ones.
            let own = project_of(self.workspace, &self.commits[position..=position])?;
            let rules = rules_of(&own)?;
            let together = match known.take().filter(|(earlier, _)| *earlier == rules) {
                Some((_, together)) => together,
                None => self.judge_stretch(stretch, own)?,
            };
            if together.says_more_than(outcome) {
                *outcome = together.clone();
            }
            known = Some((rules, together));
        }
        Ok(())
    }

    /// Under the rules of `member`, and as if the foreign files had been left alone.
    fn judge_stretch(&self, stretch: &Stretch, member: Project) -> Result<Outcome> {
        let mut project = self.project(stretch.span())?;
        (project.policy, project.account) = (member.policy, member.account);
        project.trees.commits.retain(|commit| {
            self.positions
                .get(&commit.id)
                .is_none_or(|at| stretch.members.binary_search(at).is_ok())
        });
        let mut undone = UncommittedWork::default();
        for path in &stretch.foreign {
            undone.overlay.insert(path.clone(), project.trees.base.entry(path)?);
        }
        let is_elsewhere = |record: &Record| self.lies_outside(record, &stretch.span());
        self.judge(&project, &project.measure(&undone)?, &is_elsewhere)
    }

    /// Whether the record's work began after `span`, or had landed before it. A busy file leads to
    /// all such records, and to try each on every commit would be quadratic.
    fn lies_outside(&self, record: &Record, span: &Span) -> bool {
        record.base_and_head().is_some_and(|(base, head)| {
            // A review of uncommitted work has an early head too, and may be about the span.
            let has_landed = self.landed_alone.contains(&record.change_id)
                && self.positions.get(&head).is_some_and(|head| head < span.start());
            has_landed || self.positions.get(&base).is_some_and(|base| base >= span.end())
        })
    }

    fn judge(
        &self,
        project: &Project,
        change: &Change,
        is_elsewhere: &dyn Fn(&Record) -> bool,
    ) -> Result<Outcome> {
        if let Err(error) = project.policy.require_readable_or_repaired(change) {
            let reason = format!("not judged, since the rules of its time cannot be read: {error}");
            return Ok(Outcome { judged: false, ..Outcome::plain(State::Unreviewed, &reason) });
        }
        if change.is_empty() {
            return Ok(Outcome::plain(State::Empty, "it changes nothing that needs a review"));
        }
        let range = RangeFiles::read(project, change)?;
        let facts = facts::gather(self.workspace.ledger()?, &range, is_elsewhere)?;
        let outcome = Outcome::of(&facts, &decide(&facts));
        // A pass on other lines of the same files is not one that this commit had.
        let resembled = outcome.resembles.iter().filter_map(|id| facts.placements.get(id));
        let steps = resembled.flat_map(|placed| &placed.record.files);
        let is_unlike =
            !outcome.resembles.is_empty() && !Traces::in_change(change).has_any_of(steps)?;
        Ok(if is_unlike { Outcome::plain(State::Unreviewed, NO_VERDICT) } else { outcome })
    }
}

/// The versions of the settings and of the signers.
type Rules = [Option<Entry>; 2];

fn rules_of(project: &Project) -> Result<Rules> {
    let base = &project.trees.base;
    let signers = project.policy.signers.as_ref().map(|signers| base.entry(&signers.path));
    Ok([base.entry(&RepoPath::new(SETTINGS_FILE))?, signers.transpose()?.flatten()])
}

const NO_VERDICT: &str = "no verdict";

impl Outcome {
    fn plain(state: State, reason: &str) -> Outcome {
        Outcome {
            state,
            items: Vec::new(),
            reviewers: Vec::new(),
            reason: reason.to_owned(),
            judged: true,
            passes: Vec::new(),
            resembles: Vec::new(),
        }
    }

    fn of(facts: &Facts, decision: &Decision) -> Outcome {
        let Decision { state, items, .. } = decision;
        let mut telling: Vec<&ItemDecision> =
            items.iter().filter(|item| item.state == *state).collect();
        telling.sort_by_key(|item| item.counted.is_none());
        let reason = decision.exemption.as_ref().filter(|_| *state == State::Exempt);
        let reason = reason.or(telling.first().map(|item| &item.reason));
        // Nothing but a move to an archive passes without a verdict.
        let usual = if *state == State::Passed { "it only archives an item" } else { NO_VERDICT };
        let mut outcome = Outcome::plain(*state, reason.map_or(usual, String::as_str));
        outcome.items = items.iter().map(|item| item.id.clone()).collect();
        if state.is_clear() {
            let names: BTreeSet<&String> = items.iter().flat_map(|item| &item.passed_by).collect();
            outcome.reviewers = names.into_iter().cloned().collect();
            let records =
                items.iter().filter(|item| item.counted.is_some()).flat_map(|item| &item.records);
            outcome.passes = records.map(|record| record.id.clone()).collect();
        }
        let is_named =
            |item: &ItemDecision| facts.items.get(&item.id).is_some_and(|it| it.is_named);
        if *state == State::Stale
            && !items.iter().any(|item| is_named(item) || item.counted.is_some())
        {
            let latest = telling.iter().filter_map(|item| item.latest());
            outcome.resembles = latest.map(|record| record.id.clone()).collect();
        }
        outcome
    }

    fn may_improve(&self) -> bool {
        self.judged && self.state < State::Passed
    }

    /// Whether this outcome of a stretch replaces `alone`, which is that of one of its members.
    fn says_more_than(&self, alone: &Outcome) -> bool {
        match self.state {
            State::Passed => true,
            State::Bypassed => !alone.state.is_clear(),
            State::Rejected | State::Pending => {
                matches!(alone.state, State::Stale | State::Unreviewed)
            }
            State::Stale | State::Unreviewed | State::Exempt | State::Empty => false,
        }
    }
}
