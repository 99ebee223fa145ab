//! A branch that is built on another one which has not landed.
//!
//! ```text
//! trunk ── A ── B    `lower` is at A and has passed. `upper` is at B and has no verdict.
//! ```
//!
//! The range of `upper` has both commits. The next steps are those for each branch alone.

use std::collections::HashMap;

use super::Status;
use crate::change::CommitRange;
use crate::git::{Oid, Repo, Tip};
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

    /// The nearest branch that the project's own is built on. The trunk is below all, and is not meant.
    pub fn below(&self, project: &Project, trunk: &str) -> Option<&Branch> {
        let own = project.branch.as_deref().filter(|name| *name != trunk)?;
        let mut commits = project.trees.commits.iter().rev();
        let mut parent = commits.next()?.parents.first();
        commits.find_map(|commit| {
            parent.take_if(|parent| **parent == commit.id)?;
            parent = commit.parents.first();
            let mut here = self.by_commit.get(&commit.id)?.iter().map(|at| &self.all[*at]);
            here.find(|branch| branch.name != own && branch.name != trunk)
        })
    }
}

impl Status {
    /// Says which branch this one is built on, and which of the two is in the way. `head` is the
    /// `--head` with which a printed command sees this branch.
    pub fn tell_apart(
        &mut self,
        workspace: &Workspace,
        project: &Project,
        below: &Branch,
        head: Option<&str>,
    ) -> Result<()> {
        let (whole, repo, lower) = (project.range()?, workspace.repo()?, below.tip.short_name());
        self.stacked_on = Some(lower.to_owned());
        if self.state.is_clear() {
            return Ok(());
        }
        let parts = [
            (
                CommitRange { head: below.tip.id, ..whole.clone() },
                Some(below.name.clone()),
                None,
                Some(lower),
            ),
            (
                CommitRange::forking(repo, whole.head, &below.tip, "the branch below")?,
                project.branch.clone(),
                Some(lower),
                head,
            ),
        ];
        let mut next = Vec::new();
        for (range, branch, since, head) in parts {
            let selection = RangeSelection {
                since: since.map(str::to_owned),
                head: head.map(str::to_owned),
                pr: None,
            };
            let part = Project::committed(workspace, range.clone(), branch)?;
            let change = part.measure(&Default::default())?;
            // The upper branch may be the repair of settings that the lower one has damaged.
            if part.policy.require_readable_or_repaired(&change).is_err() {
                return Ok(());
            }
            next.extend(
                Status::of(&part, &change, workspace.ledger()?, &|| {
                    selection.showing(repo, &range)
                })?
                .next,
            );
        }
        if !next.is_empty() {
            self.next = next;
        }
        Ok(())
    }
}
