//! Whether everything in a range of commits was reviewed.

mod audit;
mod next_steps;
mod progress;
mod queue;
mod report;
mod stack;
mod stretches;

use std::collections::BTreeSet;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

pub use audit::{AuditedCommit, audit};
pub use progress::Progress;
pub use queue::{Queue, QueuedBranch};

use super::Workspace;
use super::head::{Head, TrunkChoice};
use super::project::Project;
use super::selection::RangeSelection;
use crate::change::Change;
use crate::gate::{Answer, Awaited, State};
use crate::git::RepoPath;
use crate::ledger::{self, Ledger};
use crate::model::record::{Record, Via};
use crate::support::error::{Error, Exit, Result};
use crate::support::next::Next;
use report::Report;
use stack::Branches;

#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub state: State,
    pub turn: Turn,
    pub base: String,
    pub base_ref: String,
    pub head: String,
    pub commits: usize,
    /// How many files changed, account aside.
    pub files: usize,
    pub items: Vec<ItemStatus>,
    pub uncovered: Vec<Uncovered>,
    /// Empty unless it is a reviewer's turn.
    pub awaited: Vec<Awaited>,
    /// Why nobody had to review a range that is `exempt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exemption: Option<String>,
    /// The branch that this one is built on, if that has not landed either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacked_on: Option<String>,
    /// With `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Vec<Explained>>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ItemStatus {
    pub item: String,
    pub title: String,
    pub state: State,
    pub reason: String,
    /// The changed files that its commits touch, or that its verdict covers.
    pub files: Vec<RepoPath>,
    pub open_findings: usize,
    /// The reason that its latest verdict gave with `--override`.
    #[serde(rename = "override")]
    pub overridden: Option<String>,
    /// Who gave its passes that count here.
    pub reviewers: Vec<String>,
    pub passes: Vec<Passer>,
    /// Whether it was reviewed with `--no-item`.
    #[serde(skip)]
    pub is_branch: bool,
}

/// Who gave a pass.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Passer {
    pub reviewer: String,
    pub agent: bool,
    /// Who started the agent, where the record says.
    pub started_by: Option<String>,
    /// False for the author's own pass.
    pub independent: bool,
    /// False for an approval on GitHub, where the author's account is in view.
    pub blind: bool,
    /// All of that in words.
    #[serde(skip)]
    pub signed_as: String,
}

impl Passer {
    /// Each once, by name. A bypass is no pass.
    fn all<'a>(records: impl Iterator<Item = &'a Rc<Record>>) -> Vec<Passer> {
        let of = |pass: &Rc<Record>| Passer {
            reviewer: pass.reviewer.name.clone(),
            agent: pass.is_by_agent(),
            started_by: pass.started_by.as_ref().map(|person| person.name.clone()),
            independent: pass.independent,
            blind: pass.via != Via::GitHub,
            signed_as: pass.signed_as(),
        };
        Vec::from_iter(records.filter(|it| it.bypass.is_none()).map(of).collect::<BTreeSet<_>>())
    }

    fn names(passers: &[Passer]) -> Vec<String> {
        let mut names: Vec<String> = passers.iter().map(|it| it.reviewer.clone()).collect();
        names.dedup();
        names
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Reviewer,
    Author,
    /// The gate lets it through.
    Nobody,
}

impl Turn {
    fn of(answer: Option<&Answer>) -> Turn {
        match answer.filter(|answer| !answer.state.is_clear()) {
            Some(answer) if answer.awaits_author() => Turn::Author,
            Some(_) => Turn::Reviewer,
            None => Turn::Nobody,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Uncovered {
    pub path: RepoPath,
    /// The commits that touch it.
    pub commits: Vec<String>,
}

/// Which verdicts cover one file, or why none does.
#[derive(Serialize, JsonSchema)]
pub struct Explained {
    pub path: RepoPath,
    pub covered: bool,
    /// The ids of the records that cover it, from the base to head.
    pub records: Vec<String>,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Report,
    /// The remote says which branch is the trunk, and looking at nothing is an error.
    Gate,
}

/// A clone brings no notes.
pub fn fetch_if_no_verdicts(workspace: &Workspace) -> Result<Option<Next>> {
    let may_lack_them =
        workspace.ledger()?.is_empty() && workspace.config().default_remote().is_some();
    let why = "this clone has no verdicts; fetch any that others recorded";
    Ok(may_lack_them.then(|| Next::ours(why, ["sync", "--fetch-only"])))
}

/// Nobody else sees a record until it is published.
pub fn sync_if_unpublished(workspace: &Workspace) -> Result<Option<Next>> {
    let repo = workspace.repo()?;
    let Some(remote) = repo.config.default_remote() else { return Ok(None) };
    let why = format!("this clone has records that {remote} lacks; publish them");
    Ok(ledger::is_unpublished(repo, remote)?.then(|| Next::ours(why, ["sync"])))
}

impl Status {
    /// Of the commits up to `head`: since `selection.since`, or else those that the trunk lacks.
    pub fn of_selection(
        workspace: &Workspace,
        head: Head,
        selection: &RangeSelection,
        strictness: Strictness,
    ) -> Result<Status> {
        let (repo, is_gate) = (workspace.repo()?, strictness == Strictness::Gate);
        let choice = if is_gate { TrunkChoice::AsRemoteSays } else { TrunkChoice::AsHeadSays };
        let range = match selection.given_range(workspace, head.id)? {
            Some(range) => range,
            None => head.unpublished_range(repo, choice)?,
        };
        let looks_at_nothing = is_gate && range.base == range.head;
        if looks_at_nothing && !selection.names_a_base() {
            let message = format!(
                "the gate would pass by looking at nothing: head is the base, {}",
                range.base_ref
            );
            let since =
                Next::ours("say where the range starts", ["status", "--require", "--since", "REF"]);
            return Err(Error::new(message).then(since));
        }
        let project = Project::committed(workspace, range.clone(), head.branch.clone())?;
        let ledger = workspace.ledger()?;
        let mut status = Status::of(&project, &project.measure_commits()?, ledger, &|| {
            selection.showing(repo, &range)
        })?;
        if !selection.names_a_base() && status.commits > 1 {
            let told_apart = Branches::read(repo).and_then(|branches| {
                let below = branches.below(&project, &head.trunk(repo, choice)?);
                below.map_or(Ok(()), |it| {
                    status.tell_apart(workspace, &project, it, selection.head.as_deref())
                })
            });
            // Whether the range may land does not depend on the other branches.
            let not_told =
                |error| format!("the branches below this one were not looked at: {error}");
            status.warnings.extend(told_apart.err().map(not_told));
        }
        if looks_at_nothing {
            status.warnings.push(format!(
                "there are no commits since {}, so nothing was checked",
                range.base_ref
            ));
        }
        if !status.state.is_clear() && selection.pr.is_none() {
            status.next.extend(fetch_if_no_verdicts(workspace)?);
        }
        Ok(status)
    }

    pub fn exit(&self, strictness: Strictness) -> Exit {
        match self.state.is_clear() {
            true => Exit::Done,
            false if strictness == Strictness::Gate => Exit::Refused,
            false => Exit::Findings,
        }
    }

    /// `selection` gives the flags that make a printed command see the same range.
    pub fn of(
        project: &Project,
        change: &Change,
        ledger: &Ledger,
        selection: &dyn Fn() -> RangeSelection,
    ) -> Result<Status> {
        let range = project.at_the_gate(change, ledger);
        let answer = project.judge(&range)?;
        let mut status = Status {
            state: answer.as_ref().map_or(State::Empty, |answer| answer.state),
            turn: Turn::of(answer.as_ref()),
            base: change.base.to_string(),
            base_ref: project.range()?.base_ref.clone(),
            head: change.head.to_string(),
            commits: project.trees.commits.len(),
            files: change.reviewable_files().count(),
            items: Vec::new(),
            uncovered: Vec::new(),
            awaited: answer.as_ref().map(|answer| answer.awaited.clone()).unwrap_or_default(),
            exemption: None,
            stacked_on: None,
            explanation: Some(Vec::new()),
            warnings: project.policy.warnings.clone(),
            next: Vec::new(),
        };
        status.warnings.extend(project.policy.broken_by(change));
        status.warnings.extend(ledger.damaged()?.into_iter().map(|line| line.problem));
        if let Some(answer) = &answer {
            let report = Report { project, range: &range, answer };
            (status.items, status.uncovered) = (report.items()?, report.uncovered()?);
            (status.explanation, status.exemption) =
                (Some(report.explanation()), answer.exemption.clone());
            if !answer.state.is_clear() {
                status.next = next_steps::all(&range, answer, &status.items, &selection());
            }
        }
        Ok(status)
    }
}
