//! `sync`: exchanging records with a remote.

use super::publish::{self, Post, Published};
use super::{Command, Console, Output};
use crate::git::Repo;
use crate::ledger;
use crate::render::{NamedSchema, Page, STRONG, View};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::selection::{RangeSelection, Selection};
use crate::workspace::{Workspace, pull_request};

/// Exchange verdicts with a remote, and have GitHub run the gate again
#[derive(clap::Args)]
pub struct SyncArgs {
    /// [default: origin]
    remote: Option<String>,
    /// Publish nothing
    #[arg(long)]
    fetch_only: bool,
    /// Also post your last verdict on GitHub's pull request N, unless it is there
    #[arg(long, value_name = "N", conflicts_with_all = ["remote", "fetch_only"], value_parser = pull_request::number)]
    pr: Option<u32>,
}

impl Command for SyncArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Published>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let repo = workspace.repo()?;
        let remotes = repo.config.remotes();
        let range = RangeSelection { pr: self.pr, ..RangeSelection::default() };
        let selection = Selection { range, ..Selection::default() };
        let usual = selection.range.remote(&repo.config);
        let Some(remote) = self.remote.as_deref().or(usual).filter(|name| remotes.contains(name))
        else {
            let known = if remotes.is_empty() {
                "this repository has none".to_owned()
            } else {
                format!("this repository has {}", text::joined(&remotes))
            };
            return Err(Error::new(format!("no such remote; {known}"))
                .then(Next::new("add one", ["git", "remote", "add", "NAME", "URL"])));
        };
        let retry =
            publish::retry(remote, &selection).with(self.fetch_only.then_some("--fetch-only"));
        let exchange = || {
            let mut published = match self.fetch_only {
                true => {
                    Published { synced: ledger::sync(repo, remote, true)?, ..Published::default() }
                }
                false => {
                    publish::publish(workspace, remote, &selection, Post::UsersLatest, console)?
                }
            };
            let (warnings, again) =
                (std::mem::take(&mut published.warnings), published.retry.take());
            let output = Output::outcome(published).warnings(warnings).next(again);
            Ok(output.warnings(learn_default_branch(repo, remote)?))
        };
        exchange().map_err(|error: Error| error.then(retry))
    }
}

/// A CI job's clone has no `origin/HEAD`, and `status` would take `main` for the trunk even where
/// the default branch is `develop`. Returns a warning if that branch has not been fetched.
fn learn_default_branch(repo: &Repo, remote: &str) -> Result<Option<String>> {
    let known = repo.symbolic(&format!("refs/remotes/{remote}/HEAD"))?;
    let is_known = known.map(|name| repo.resolve(&name)).transpose()?.flatten().is_some();
    if is_known || repo.config.default_remote() != Some(remote) {
        return Ok(None);
    }
    let Some(branch) = repo.ask_for_default_branch(remote)? else { return Ok(None) };
    if repo.remote_branch(remote, &branch)?.is_none() {
        return Ok(Some(format!(
            "the default branch of {remote}, {branch}, is not here; fetch it and sync again, \
             or `status` cannot apply its rules"
        )));
    }
    repo.set_default_branch(remote, &branch).map(|()| None)
}

impl View for Published {
    const SCHEMA: &'static str = "sync";

    fn write(&self, page: &mut Page) {
        page.labelled(STRONG, &format!("{}:", self.synced.remote), self.summary());
    }
}
