//! `audit`: how each commit of a branch got there.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::status::{state_style, write_table};
use super::{Command, Console, Output};
use crate::gate::State;
use crate::git;
use crate::render::{FAINT, NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::{Error, Exit, Result};
use crate::support::next::Next;
use crate::support::text::{clipped, count, joined};
use crate::workspace::selection::RangeSelection;
use crate::workspace::status::{AuditedCommit, Progress, audit, fetch_if_no_verdicts};
use crate::workspace::{Workspace, pull_request};

/// Say for each commit that has landed whether it was reviewed, by the rules of its time
#[derive(clap::Args)]
pub struct AuditArgs {
    /// Start after REF, such as the last release's tag
    #[arg(long, value_name = "REF", required_unless_present = "pr")]
    since: Option<String>,
    /// End at REV [default: HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Audit the commits of GitHub's pull request N
    #[arg(long, value_name = "N", conflicts_with = "head", value_parser = pull_request::number)]
    pr: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Audit {
    base: String,
    base_ref: String,
    head: String,
    /// How many commits are `rejected`, `pending`, `stale` or `unreviewed`.
    unaccounted: usize,
    /// The first-parent commits, newest first.
    commits: Vec<AuditedCommit>,
}

impl Command for AuditArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Audit>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        workspace.refuse_a_room()?;
        let selection = RangeSelection { since: self.since, head: self.head, pr: self.pr };
        let range = selection.given_range(workspace, selection.find_head(workspace)?.id)?;
        let range = range.ok_or_else(|| Error::new("give --since or --pr"))?;
        let say = |line: &str| console.progress(line);
        let commits = audit(workspace, &range, &mut Progress::new(workspace.clock, &say))?;

        let damaged = workspace.ledger()?.damaged()?;
        let mut warnings: Vec<String> = damaged.into_iter().map(|line| line.problem).collect();
        if commits.is_empty() {
            let since = &range.base_ref;
            warnings.push(format!("there are no commits since {since}, so nothing was checked"));
        }
        let unaccounted: Vec<&AuditedCommit> =
            commits.iter().filter(|commit| !commit.state.is_clear()).collect();
        let mut next = Vec::new();
        if let Some(oldest) = unaccounted.last() {
            next.extend(fetch_if_no_verdicts(workspace)?);
            let id = &oldest.id[..12];
            let explain = ["status", "--explain", "--since", &format!("{id}~"), "--head", id];
            next.push(Next::ours("see what the oldest of those lacks", explain));
        }
        let exit = Exit::findings_if(!unaccounted.is_empty());
        let audit = Audit {
            base: range.base.to_string(),
            base_ref: range.base_ref,
            head: range.head.to_string(),
            unaccounted: unaccounted.len(),
            commits,
        };
        Ok(Output::reading(audit).exit(exit).warnings(warnings).next(next))
    }
}

impl View for Audit {
    const SCHEMA: &'static str = "audit";

    fn write(&self, page: &mut Page) {
        let mut counts: BTreeMap<State, usize> = BTreeMap::new();
        for commit in &self.commits {
            *counts.entry(commit.state).or_default() += 1;
        }
        let extent = format!("{} since {}", count(self.commits.len(), "commit"), self.base_ref);
        let counts = joined(counts.iter().map(|(state, commits)| format!("{commits} {state}")));
        let dash = if counts.is_empty() { "" } else { " — " };
        page.row(&[(STRONG, &extent), (PLAIN, dash), (PLAIN, &counts)]);
        let row = |commit: &AuditedCommit| {
            let state = commit.state;
            let how = match commit.state {
                State::Passed if !commit.passes.is_empty() => {
                    format!("by {}", joined(commit.passes.iter().map(|it| &it.signed_as)))
                }
                _ => commit.reason.clone(),
            };
            [
                (FAINT, git::short(&commit.id)),
                (state_style(state), state.to_string()),
                (PLAIN, clipped(&commit.subject, 44)),
                (FAINT, how),
            ]
        };
        write_table(&self.commits.iter().map(row).collect::<Vec<_>>(), page);
    }
}
