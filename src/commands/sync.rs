//! `sync`: exchanging records with a remote.

use super::{Command, Console, Output};
use crate::git::Repo;
use crate::ledger::{self, Synced};
use crate::render::{NamedSchema, Page, STRONG, View};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::Workspace;

/// Exchange verdicts with a remote
#[derive(clap::Args)]
pub struct SyncArgs {
    /// [default: origin]
    remote: Option<String>,
    /// Publish nothing
    #[arg(long)]
    fetch_only: bool,
}

impl Command for SyncArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Synced>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let repo = workspace.repo()?;
        let remotes = repo.config.remotes();
        let Some(remote) = self
            .remote
            .as_deref()
            .or(repo.config.default_remote())
            .filter(|name| remotes.contains(name))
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
            Next::ours("no record was lost; once that is fixed, try again", ["sync", remote])
                .with(self.fetch_only.then_some("--fetch-only"));
        let exchange = || {
            let output = Output::outcome(ledger::sync(repo, remote, self.fetch_only)?);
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

impl View for Synced {
    const SCHEMA: &'static str = "sync";

    fn write(&self, page: &mut Page) {
        let done = match (self.fetched, self.pushed) {
            (true, true) => "fetched their records, and published ours",
            (true, false) => "fetched their records",
            (false, true) => "published our records",
            (false, false) => "nothing new",
        };
        page.labelled(
            STRONG,
            &format!("{}:", self.remote),
            format_args!(
                "{done}{}",
                if self.unpublished { "; some of ours are unpublished" } else { "" }
            ),
        );
    }
}
