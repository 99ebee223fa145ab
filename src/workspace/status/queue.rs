//! The branches that have not landed, and whose turn it is on each.

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::progress::Progress;
use super::stack::{Branch, Branches};
use super::{Passer, Status, Turn};
use crate::change::{Change, KnownFiles};
use crate::gate::{self, Awaited, State, intake};
use crate::git::{Files, Identity, Oid, RepoPath};
use crate::model::step::Step;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::workspace::head::{Head, TrunkChoice};
use crate::workspace::policy::Policy;
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;
use crate::workspace::{Workspace, identity};

/// How many of the trunk's commits are searched for a branch's edits.
const MOST_COMMITS: usize = 1000;

#[derive(Serialize, JsonSchema)]
pub struct Queue {
    pub trunk: String,
    /// By whose turn it is, and then the oldest first.
    pub branches: Vec<QueuedBranch>,
    /// The branches whose state could not be worked out.
    pub not_judged: Vec<NotJudged>,
    /// The branches that share no history with the trunk, such as `gh-pages`.
    pub unrelated: Vec<String>,
    /// What moves the first of `branches` on, if that is a reviewer's to do.
    #[serde(skip)]
    pub next: Option<Next>,
    #[serde(skip)]
    pub only_mine: bool,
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
    /// Who gave the passes that count.
    pub passes: Vec<Passer>,
    /// Empty unless it is a reviewer's turn.
    pub awaited: Vec<Awaited>,
    /// When its last commit was made, in seconds since 1970.
    pub committed_at: i64,
    pub age_seconds: i64,
    /// The branch that it is built on, if that has not landed either.
    pub stacked_on: Option<String>,
    /// Without its remote.
    #[serde(skip)]
    pub name: String,
    /// Worked out only for the user's own queue.
    #[serde(skip)]
    users_part: UsersPart,
}

#[derive(Clone, Default)]
struct UsersPart {
    is_author: bool,
    /// The first of the awaited reviews that the user could give.
    review: Option<Awaited>,
}

impl UsersPart {
    fn of(workspace: &Workspace, project: &Project, awaited: &[Awaited]) -> Result<UsersPart> {
        let (user, settings) = (identity::user(workspace, project, None)?, project.settings());
        let is_author = identity::wrote_any_of(project, &user)?;
        let may_pass = !is_author || settings.require.independent == Some(false);
        let review = awaited.iter().find(|it| may_pass && it.is_for(&settings.people, &user));
        Ok(UsersPart { is_author, review: review.cloned() })
    }
}

impl QueuedBranch {
    fn is_users_turn(&self) -> bool {
        match self.turn {
            Turn::Reviewer => self.users_part.review.is_some(),
            Turn::Author => self.users_part.is_author,
            Turn::Nobody => false,
        }
    }

    /// What the user does here, where that is more than the branch's own next step says.
    fn users_next(&self) -> Option<Next> {
        let on_branch = |why, command| Next::ours(why, [command, "--head", &self.branch]);
        match &self.users_part {
            UsersPart { review: Some(it), .. } if it.is_particular() => {
                Some(on_branch("review your part", "show").on_paths(&it.paths))
            }
            UsersPart { is_author: true, .. } if self.turn == Turn::Author => {
                Some(on_branch("read what you have to answer", "feedback"))
            }
            _ => None,
        }
    }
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
    Waiting(Box<QueuedBranch>),
}

struct Lister<'a> {
    workspace: &'a Workspace,
    branches: &'a Branches,
    trunk: &'a str,
    only_mine: bool,
    /// The trunk here and on its remote.
    trunk_tips: Vec<Oid>,
    /// By base. Each branch of a stack has the files of all those below it.
    files: HashMap<Oid, KnownFiles>,
}

impl Queue {
    /// With `only_mine`, the branches on which it is not the user's turn are left out.
    pub fn read(workspace: &Workspace, only_mine: bool, progress: &mut Progress) -> Result<Queue> {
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
        // The remote's trunk says which are protected, so that no branch can hide itself.
        let protected = match trunk_tips.last() {
            Some(tip) => Policy::protected_in(&Files::at(repo, *tip)?),
            None => Vec::new(),
        };
        // A failure here is no one branch's.
        workspace.ledger()?;
        let mut lister = Lister {
            workspace,
            branches: &branches,
            trunk: &trunk,
            only_mine,
            trunk_tips,
            files: HashMap::new(),
        };

        let (mut waiting, mut not_judged, mut unrelated) = (Vec::new(), Vec::new(), Vec::new());
        let mut known: HashMap<(Oid, &str), Result<Found>> = HashMap::new();
        for (done, branch) in branches.all.iter().enumerate() {
            progress.at(done, branches.all.len(), "branches");
            if branch.name != trunk && RepoPath::new(branch.name.as_str()).matches_any(&protected) {
                continue;
            }
            let name = branch.tip.short_name().to_owned();
            let found =
                known.entry((branch.tip.id, &branch.name)).or_insert_with(|| lister.find(branch));
            match found.clone() {
                Ok(Found::Landed) => {}
                Ok(Found::Unrelated) => unrelated.push(name),
                Ok(Found::Waiting(row)) => waiting.push(QueuedBranch { branch: name, ..*row }),
                Err(error) => not_judged.push(NotJudged { branch: name, error: error.to_string() }),
            }
        }
        // A branch is no use to review while the one below it waits for its author.
        waiting.sort_by_key(|row| row.commits);
        let mut with_their_authors = HashSet::new();
        for row in waiting.iter_mut().filter(|row| row.turn != Turn::Nobody) {
            if row.turn == Turn::Author
                || row.stacked_on.as_ref().is_some_and(|it| with_their_authors.contains(it))
            {
                row.turn = Turn::Author;
                with_their_authors.insert(row.branch.clone());
            }
        }
        waiting.retain(|row| !only_mine || row.is_users_turn());
        waiting.sort_by_cached_key(|row| {
            (row.turn, row.committed_at, row.name.clone(), row.head.clone())
        });
        let first = waiting.first().filter(|row| row.turn == Turn::Reviewer);
        let first =
            first.and_then(|row| branches.all.iter().find(|it| it.tip.short_name() == row.branch));
        let next = match waiting.first().and_then(QueuedBranch::users_next) {
            None => first.map(|branch| lister.next(branch)).transpose()?.flatten(),
            users => users,
        };
        Ok(Queue { trunk, only_mine, branches: waiting, not_judged, unrelated, next })
    }
}

impl Lister<'_> {
    fn find(&mut self, branch: &Branch) -> Result<Found> {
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
        let known = self.files.entry(range.base).or_default();
        let change = Change::measure_with(
            repo,
            &project.account,
            range.base,
            id,
            &Default::default(),
            known,
        )?;
        for file in &change.files {
            if !known.contains_key(&file.delta) {
                known.insert(file.delta.clone(), file.clone());
            }
        }
        let at_the_gate = project.at_the_gate(&change, workspace.ledger()?);
        // What is merged here and not pushed yet is listed once, as the trunk's own row.
        for &tip in self.trunk_tips.iter().filter(|_| branch.name != self.trunk) {
            if (self.trunk_tips.len() > 1 && repo.is_ancestor(id, tip))
                || has_landed(&at_the_gate, tip)?
            {
                return Ok(Found::Landed);
            }
        }
        let answer = project.judge(&at_the_gate)?;
        let mut items: BTreeSet<&String> = answer.iter().flat_map(|it| it.named.keys()).collect();
        if let Some(answer) = &answer {
            let in_the_way =
                answer.obstacles.iter().filter_map(|obstacle| obstacle.record.as_ref());
            items.extend(
                in_the_way.chain(&answer.counted).flat_map(|record| record.assignment.keys()),
            );
        }
        let last = repo.commit(id)?;
        let own = project.trees.commits.iter().rfind(|commit| commit.parents.len() < 2);
        let awaited = answer.as_ref().map(|answer| answer.awaited.clone()).unwrap_or_default();
        let users_part = self.only_mine.then(|| UsersPart::of(workspace, &project, &awaited));
        Ok(Found::Waiting(Box::new(QueuedBranch {
            users_part: users_part.transpose()?.unwrap_or_default(),
            awaited,
            branch: branch.tip.short_name().to_owned(),
            state: answer.as_ref().map_or(State::Empty, |answer| answer.state),
            turn: Turn::of(answer.as_ref()),
            head: id.to_string(),
            items: items.into_iter().cloned().collect(),
            author: own.unwrap_or(&last).author.clone(),
            commits: project.trees.commits.len(),
            files: change.reviewable_files().count(),
            lines: change.size(),
            open_findings: answer.as_ref().map_or(0, |answer| answer.open_findings.len()),
            passes: Passer::all(answer.iter().flat_map(|answer| &answer.counted)),
            committed_at: last.seconds,
            age_seconds: (workspace.clock)().as_second().saturating_sub(last.seconds).max(0),
            stacked_on: self
                .branches
                .below(&project, self.trunk)
                .map(|it| it.tip.short_name().to_owned()),
            name: branch.name.clone(),
        })))
    }

    fn next(&self, branch: &Branch) -> Result<Option<Next>> {
        let (workspace, name) = (self.workspace, branch.tip.short_name());
        let head = Head { id: branch.tip.id, branch: Some(branch.name.clone()) };
        let range = head.unpublished_range(workspace.repo()?, TrunkChoice::AsRemoteSays)?;
        let project = Project::committed(workspace, range, head.branch)?;
        let selection = || RangeSelection { since: None, head: Some(name.to_owned()), pr: None };
        let mut status =
            Status::of(&project, &project.measure_commits()?, workspace.ledger()?, &selection)?;
        if let Some(below) = self.branches.below(&project, self.trunk) {
            status.tell_apart(workspace, &project, below, Some(name))?;
        }
        Ok(status.next.into_iter().next())
    }
}

/// Whether the trunk has made the range's edits although it lacks its commits, as after a squash.
fn has_landed(range: &gate::Range, trunk: Oid) -> Result<bool> {
    let (change, repo) = (range.change, &range.change.repo);
    let tip = Files::at(repo, trunk)?;
    for file in change.reviewable_files() {
        if tip.entry(file.path())? == file.delta.old {
            return Ok(false);
        }
    }
    let since = repo.first_parents(trunk).take(MOST_COMMITS);
    let since = since.take_while(|commit| !commit.as_ref().is_ok_and(|it| it.id == change.base));
    let (since, steps) = (since.collect::<Result<Vec<_>>>()?, change.steps());
    let steps: Vec<&Step> = steps.iter().collect();
    Ok(!steps.is_empty() && intake::of_steps(range, &steps, change.base, &since, trunk)?.has_landed)
}
