//! A branch that is built on another one which has not landed.
//!
//! ```text
//! trunk ── A ── B    `lower` is at A and has passed. `upper` is at B and has no verdict.
//! ```
//!
//! The range of `upper` has both commits, so by itself it reads as a pass gone stale. Each branch
//! is therefore also judged alone. That changes the words and the next steps, and clears no range.

use std::collections::{HashMap, HashSet};

use super::{ItemStatus, Status};
use crate::change::CommitRange;
use crate::git::{Oid, Repo, Tip};
use crate::model::gate::State;
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;

/// A local or remote-tracking branch.
pub struct Branch {
    pub tip: Tip,
    /// Without its remote: `fix` for `origin/fix`.
    pub name: String,
}

/// All branches, the local ones first.
pub struct Branches {
    pub all: Vec<Branch>,
    by_commit: HashMap<Oid, Vec<usize>>,
}

impl Branches {
    pub fn read(repo: &Repo) -> Result<Branches> {
        let (remotes, mut all) = (repo.config.remotes(), Vec::new());
        for (name, id) in repo.refs("refs/heads/")? {
            let tip = Tip { name, id };
            all.push(Branch { name: tip.short_name().to_owned(), tip });
        }
        for (name, id) in repo.refs("refs/remotes/")? {
            let tip = Tip { name, id };
            let short = tip.short_name();
            // A remote's name may have a slash, and a removed remote may have left branches behind.
            let known =
                remotes.iter().find_map(|remote| short.strip_prefix(remote)?.strip_prefix('/'));
            let name = known.or(short.split_once('/').map(|(_, name)| name)).unwrap_or(short);
            if name != "HEAD" {
                all.push(Branch { name: name.to_owned(), tip });
            }
        }
        let mut by_commit: HashMap<Oid, Vec<usize>> = HashMap::new();
        for (index, branch) in all.iter().enumerate() {
            by_commit.entry(branch.tip.id).or_default().push(index);
        }
        Ok(Branches { all, by_commit })
    }

    /// The branches that the project's own is built on, the lowest first.
    fn below(&self, project: &Project, trunk: &str) -> Vec<&Branch> {
        let mut taken: HashSet<&str> =
            project.branch.as_deref().into_iter().chain([trunk]).collect();
        let mut commits = project.trees.commits.iter().rev();
        let (mut below, mut parent) =
            (Vec::new(), commits.next().and_then(|head| head.parents.first()));
        for commit in commits {
            if Some(&commit.id) == parent {
                let mut here =
                    self.by_commit.get(&commit.id).into_iter().flatten().map(|at| &self.all[*at]);
                below.extend(here.find(|branch| taken.insert(&branch.name)));
                parent = commit.parents.first();
            }
        }
        below.reverse();
        below
    }
}

impl Status {
    /// Says which branch this one is built on, and which of the two is in the way. `head` is the
    /// `--head` with which a printed command sees this branch.
    pub fn tell_apart(
        &mut self,
        workspace: &Workspace,
        project: &Project,
        below: Below,
        head: Option<&str>,
    ) -> Result<()> {
        if project.branch.as_deref().is_none_or(|name| name == below.trunk) {
            return Ok(());
        }
        let below = below.branches.below(project, below.trunk);
        self.stacked_on = below.last().map(|branch| branch.tip.short_name().to_owned());
        if below.is_empty() || self.state.is_clear() {
            return Ok(());
        }
        let (whole, repo) = (project.range()?, workspace.repo()?);
        let (mut parts, mut since) = (Vec::new(), None::<&Tip>);
        for branch in below.into_iter().map(Some).chain([None]) {
            let end = branch.map_or(whole.head, |branch| branch.tip.id);
            let start = Tip { name: whole.base_ref.clone(), id: whole.base };
            let range =
                CommitRange::forking(repo, end, since.unwrap_or(&start), "the branch below")?;
            let selection = RangeSelection {
                since: since.map(|tip| tip.short_name().to_owned()),
                head: branch.map(|branch| branch.tip.short_name()).or(head).map(str::to_owned),
            };
            let name = branch.map(|branch| branch.name.clone()).or(project.branch.clone());
            let part = Project::committed(workspace, range.clone(), name)?;
            let change = part.measure(&Default::default())?;
            // The upper branch may be the repair of settings that the lower one has damaged.
            if part.policy.require_readable_or_repaired(&change).is_err() {
                return Ok(());
            }
            parts.push(Status::of(&part, &change, workspace.ledger()?, &|| {
                selection.showing(repo, &range)
            })?);
            since = branch.map(|branch| &branch.tip);
        }
        if parts.iter().any(|part| !part.state.is_clear()) {
            self.reword(&parts, project.branch.as_deref());
        }
        Ok(())
    }

    /// `parts` are the branches of the stack, the lowest first.
    fn reword(&mut self, parts: &[Status], branch: Option<&str>) {
        for row in self.items.iter_mut().filter(|row| row.state == State::Stale) {
            // A review under this branch's name is about this branch, wherever another one points.
            let own_parts =
                if Some(row.item.as_str()) == branch { &parts[parts.len() - 1..] } else { parts };
            let alone =
                own_parts.iter().flat_map(|part| &part.items).filter(|it| it.item == row.item);
            let worst: Option<&ItemStatus> = alone.min_by_key(|it| it.state);
            if let Some(alone) = worst.filter(|alone| alone.state.is_clear()) {
                *row = alone.clone();
            }
        }
        if self.state == State::Stale {
            self.state = self.items.iter().map(|row| row.state).fold(State::Unreviewed, State::min);
        }
        let blocked = || parts.iter().filter(|part| !part.state.is_clear());
        self.awaits_author = blocked().any(|part| part.awaits_author);
        self.next = blocked().flat_map(|part| part.next.clone()).collect();
    }
}

/// Where to look for the branches below one.
#[derive(Clone, Copy)]
pub struct Below<'a> {
    pub branches: &'a Branches,
    /// It is below every branch, and is not spoken of.
    pub trunk: &'a str,
}
