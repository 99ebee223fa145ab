//! `status` and `sync`.

use std::rc::Rc;

use super::args;
use super::terminal::{Ending, Length, Terminal};
use crate::change::CommitRange;
use crate::git::Repo;
use crate::ledger::{self, Ledger};
use crate::session::{Head, Project, Request, Trunk};
use crate::status::Status;
use crate::support::error::{Error, Exit, Next, Result};
use crate::support::text;

pub fn status(args: args::Status, request: Request, terminal: &Terminal) -> Result<Exit> {
    let request = Request { since: args.range.since, head: args.range.head, ..request };
    let repo = Rc::new(Repo::discover()?);
    Project::refuse_a_room(&repo)?;
    let head = Head::find(&repo, request.head.as_deref())?;
    let range = match &request.since {
        Some(since) => CommitRange::since(&repo, head.id, since)?,
        None => head.unpublished_range(
            &repo,
            if args.require { Trunk::AsRemoteSays } else { Trunk::AsHeadSays },
        )?,
    };
    if args.require && request.since.is_none() && range.base == range.head {
        let error = Error::new(format!(
            "--require would pass by looking at nothing: head is the base, {}",
            range.base_ref
        ));
        return Err(error.then(Next::ours(
            "say where the range starts",
            ["status", "--require", "--since", "REF"],
        )));
    }
    let project = Project::committed(&repo, range.clone(), head.branch, &request)?;
    let project = if args.require { project.with_present_requirements() } else { project };
    let ledger = Ledger::open(&repo)?;
    let mut status = Status::of(&project, &project.measure_commits()?, &ledger, &|| {
        request.flags_for(&repo, &range)
    })?;
    // A clone brings no notes.
    if ledger.is_empty() && !status.state.is_clear() && repo.config.default_remote().is_some() {
        status.next.push(Next::ours(
            "this clone has no verdicts; fetch any that others recorded",
            ["sync", "--fetch-only"],
        ));
    }
    terminal.show(
        &status,
        Ending::new(status.exit(args.require), status.warnings.clone(), status.next.clone()),
        Length::Long,
        &repo.config,
    )
}

pub fn sync(args: &args::Sync, terminal: &Terminal) -> Result<Exit> {
    let repo = Repo::discover()?;
    let remotes = repo.config.remotes();
    let Some(remote) = args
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
    let retry = Next::ours("no record was lost; once that is mended, try again", ["sync", remote])
        .with(args.fetch_only.then_some("--fetch-only"));
    let synced = ledger::sync(&repo, remote, args.fetch_only).map_err(|error| error.then(retry))?;
    terminal.show(
        &synced,
        Ending::new(Exit::Done, Vec::new(), Vec::new()),
        Length::Short,
        &repo.config,
    )
}
