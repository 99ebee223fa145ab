//! The branches that have not landed, and whose turn it is on each.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Status;
use super::landed::{self, AtTheTip};
use super::progress::Progress;
use super::stack::{Below, Branch, Branches};
use crate::git::{Identity, Oid};
use crate::model::gate::State;
use crate::model::step::Step;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;

#[derive(Serialize, JsonSchema)]
pub struct Queue {
    pub trunk: String,
    /// By whose turn it is, and then the oldest first.
    pub branches: Vec<QueuedBranch>,
    /// The branches whose state could not be worked out.
    pub not_judged: Vec<NotJudged>,
    /// The branches that share no history with the trunk, such as `gh-pages`.
    pub unrelated: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct QueuedBranch {
    /// `fix` or `origin/fix`.
    pub branch: String,
    /// What `status --head BRANCH` says.
    pub state: State,
    pub turn: Turn,
    pub head: String,
    /// Those that were reviewed with `--no-item` are not among them.
    pub items: Vec<String>,
    /// Of its last commit that is no merge.
    pub author: Identity,
    pub commits: usize,
    pub files: usize,
    /// Added and removed, account aside.
    pub lines: usize,
    pub open_findings: usize,
    /// When its last commit was made, in seconds since 1970.
    pub committed_at: i64,
    pub age_seconds: i64,
    /// The branch that it is built on, if that has not landed either.
    pub stacked_on: Option<String>,
    /// Without its remote.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub next: Option<Next>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Reviewer,
    Author,
    /// The gate lets it through.
    Nobody,
}

#[derive(Serialize, JsonSchema)]
pub struct NotJudged {
    pub branch: String,
    pub error: String,
}

#[derive(Clone)]
enum Found {
    Landed,
    Unrelated,
    Waiting(Box<Waiting>),
}

#[derive(Clone)]
struct Waiting {
    row: QueuedBranch,
    base: Oid,
    /// For each copy of the trunk that may have made the branch's edits: those to look for.
    to_look_for: HashMap<Oid, Vec<Step>>,
}

struct Lister<'a> {
    workspace: &'a Workspace,
    below: Below<'a>,
    /// The trunk here and on its remote.
    trunk_tips: Vec<Oid>,
}

impl Queue {
    pub fn read(workspace: &Workspace, progress: &mut Progress) -> Result<Queue> {
        let repo = workspace.repo()?;
        let branches = Branches::read(repo)?;
        let head = match branches.all.first() {
            Some(any) => Head { id: repo.resolve("HEAD")?.unwrap_or(any.tip.id), branch: None },
            None => Head::find(repo, None)?,
        };
        let trunk = head.trunk(repo, TrunkChoice::AsRemoteSays)?;
        let local =
            repo.tip(format!("refs/heads/{trunk}"))?.or(repo.tip(format!("refs/remotes/{trunk}"))?);
        let mut trunk_tips: Vec<Oid> =
            [local, repo.upstream(&trunk)?].into_iter().flatten().map(|tip| tip.id).collect();
        trunk_tips.dedup();
        if trunk_tips.is_empty() {
            // Its error says how to fetch the trunk.
            head.unpublished_range(repo, TrunkChoice::AsRemoteSays)?;
        }
        // A failure here is no one branch's.
        workspace.ledger()?;
        let lister =
            Lister { workspace, below: Below { branches: &branches, trunk: &trunk }, trunk_tips };

        let (mut waiting, mut not_judged, mut unrelated) = (Vec::new(), Vec::new(), Vec::new());
        let mut known: HashMap<(Oid, &str), Result<Found>> = HashMap::new();
        for (done, branch) in branches.all.iter().enumerate() {
            progress.at(done, branches.all.len(), "branches");
            let name = branch.tip.short_name().to_owned();
            let found =
                known.entry((branch.tip.id, &branch.name)).or_insert_with(|| lister.find(branch));
            match found.clone() {
                Ok(Found::Landed) => {}
                Ok(Found::Unrelated) => unrelated.push(name),
                Ok(Found::Waiting(mut found)) => {
                    found.row.branch = name;
                    waiting.push(*found);
                }
                Err(error) => not_judged.push(NotJudged { branch: name, error: error.to_string() }),
            }
        }
        let mut rows = lister.not_in_history(waiting)?;
        rows.sort_by_cached_key(|row| {
            (row.turn, row.committed_at, row.name.clone(), row.head.clone())
        });
        Ok(Queue { trunk, branches: rows, not_judged, unrelated })
    }
}

impl Lister<'_> {
    fn find(&self, branch: &Branch) -> Result<Found> {
        let (workspace, repo, id) = (self.workspace, self.workspace.repo()?, branch.tip.id);
        let head = Head { id, branch: Some(branch.name.clone()) };
        let range = match head.unpublished_range(repo, TrunkChoice::AsRemoteSays) {
            Ok(range) if range.base == id => return Ok(Found::Landed),
            Ok(range) => range,
            Err(error) => {
                let is_apart = |tip: &Oid| matches!(repo.merge_base(*tip, id), Ok(None));
                let is_unrelated = !repo.is_shallow() && self.trunk_tips.iter().all(is_apart);
                return if is_unrelated { Ok(Found::Unrelated) } else { Err(error) };
            }
        };
        let project = Project::committed(workspace, range.clone(), head.branch)?;
        let change = project.measure(&Default::default())?;
        let mut to_look_for = HashMap::new();
        // What is merged here and not pushed yet is listed once, as the trunk's own row.
        for &tip in self.trunk_tips.iter().filter(|_| branch.name != self.below.trunk) {
            match landed::at_the_tip(&change, tip)? {
                AtTheTip::Landed => return Ok(Found::Landed),
                _ if self.trunk_tips.len() > 1 && repo.is_ancestor(id, tip) => {
                    return Ok(Found::Landed);
                }
                AtTheTip::NotLanded => {}
                AtTheTip::Unsure(steps) => _ = to_look_for.insert(tip, steps),
            }
        }
        let selection =
            RangeSelection { since: None, head: Some(branch.tip.short_name().to_owned()) };
        let mut status = Status::of(&project, &change, workspace.ledger()?, &|| selection.clone())?;
        status.tell_apart(workspace, &project, self.below, selection.head.as_deref())?;

        let last = repo.commit(id)?;
        let own = project.trees.commits.iter().rfind(|commit| commit.parents.len() < 2);
        let items = status.items.iter().filter(|item| !item.is_branch);
        let row = QueuedBranch {
            branch: branch.tip.short_name().to_owned(),
            state: status.state,
            turn: match status.state.is_clear() {
                true => Turn::Nobody,
                false if status.awaits_author => Turn::Author,
                false => Turn::Reviewer,
            },
            head: id.to_string(),
            items: items.map(|item| item.item.clone()).collect(),
            author: own.unwrap_or(&last).author.clone(),
            commits: status.commits,
            files: status.files,
            lines: change.size(),
            open_findings: status.items.iter().map(|item| item.open_findings).sum(),
            committed_at: last.seconds,
            age_seconds: (workspace.clock)().as_second().saturating_sub(last.seconds).max(0),
            stacked_on: status.stacked_on,
            name: branch.name.clone(),
            next: status.next.into_iter().next(),
        };
        Ok(Found::Waiting(Box::new(Waiting { row, base: range.base, to_look_for })))
    }

    /// The trunk's history is read once for all of them.
    fn not_in_history(&self, mut waiting: Vec<Waiting>) -> Result<Vec<QueuedBranch>> {
        for tip in &self.trunk_tips {
            let unsure: Vec<(Oid, &[Step])> = waiting
                .iter()
                .filter_map(|it| Some((it.base, it.to_look_for.get(tip)?.as_slice())))
                .collect();
            let mut has_landed = landed::in_history(self.workspace, *tip, &unsure)?.into_iter();
            waiting
                .retain(|it| !it.to_look_for.contains_key(tip) || has_landed.next() != Some(true));
        }
        Ok(waiting.into_iter().map(|it| it.row).collect())
    }
}
