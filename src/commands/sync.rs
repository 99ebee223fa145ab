//! `sync`: exchanging records with a remote.

use super::{Command, Console, Output};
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
        let synced =
            ledger::sync(repo, remote, self.fetch_only).map_err(|error| error.then(retry))?;
        Ok(Output::outcome(synced))
    }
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
