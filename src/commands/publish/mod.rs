//! Publishing: the ledger to the remote, the verdict to the pull request, and a new run of the gate.

mod review;

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Console, Output};
use crate::git::{self, Files, Oid, RepoPath};
use crate::integrations::forges::github::WORKFLOW;
use crate::ledger::{self, Synced};
use crate::support::error::{ErrorKind, Result};
use crate::support::next::Next;
use crate::workspace::selection::Selection;
use crate::workspace::{Workspace, pull_request};

/// The first sync of an old ledger publishes many commits' notes. Only the newest can be open requests.
const MOST_HEADS: usize = 10;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct PublishFlag {
    /// Then sync; with --pr, also post a verdict as a review [default: reviewBrief.publish]
    #[arg(long)]
    pub publish: bool,
}

/// What a command has recorded.
#[derive(Clone, Copy)]
pub enum Recorded<'a> {
    Nothing,
    /// A verdict, by its id.
    Verdict(&'a str),
    /// A reply, a waiver, a bypass or the results of checks.
    Other,
}

impl PublishFlag {
    /// Publishes, if that is asked for. The record is safe by then, so a failure is only a warning.
    pub fn after(
        self,
        recorded: Recorded,
        workspace: &Workspace,
        selection: &Selection,
        console: &dyn Console,
        mut output: Output,
    ) -> Output {
        let review = match recorded {
            Recorded::Nothing => return self.on_the_next_try(output),
            Recorded::Verdict(id) => Post::Verdict(id),
            Recorded::Other => Post::Nothing,
        };
        let config = workspace.config();
        match config.get("reviewBrief.publish").map(str::to_lowercase).as_deref() {
            _ if self.publish => {}
            Some("true" | "yes" | "on" | "1") => {}
            Some(value) if !config.is_off("reviewBrief.publish") => {
                let why = format!("git config reviewBrief.publish is `{value}`, not true or false");
                return output.warnings([format!("nothing was published: {why}")]);
            }
            _ => return with_the_pull_request(output, selection),
        }
        let remote = selection.range.remote(config);
        let Some(remote) = remote else {
            // Somebody who sets it for all their repositories needs no warning in a local one.
            let why = "nothing was published: this repository has no remote";
            return output.warnings(self.publish.then(|| why.to_owned()));
        };
        output.next.retain(|next| !is_sync(next));
        match publish(&workspace.reopened(), remote, selection, review, console) {
            Ok(published) => {
                console.progress(&format!("{remote}: {}", published.summary()));
                output.warnings(published.warnings).next(published.retry)
            }
            Err(error) => output
                .warnings([format!("it is recorded here, and was not published: {error}")])
                .next([retry(remote, selection)]),
        }
    }

    /// A refused verdict is sent again with the flag.
    fn on_the_next_try(self, mut output: Output) -> Output {
        for next in output.next.iter_mut().filter(|next| self.publish && next.is_ours()) {
            if next.argv.get(2).is_some_and(|command| command == "verdict") {
                next.argv.insert(3, "--publish".to_owned());
            }
        }
        output
    }
}

fn is_sync(next: &Next) -> bool {
    next.is_ours() && next.argv[2..] == ["sync"]
}

/// The hint to sync names the pull request, so that following it posts the review too.
fn with_the_pull_request(mut output: Output, selection: &Selection) -> Output {
    for next in output.next.iter_mut().filter(|next| is_sync(next)) {
        next.argv.extend(pr_flag(selection));
    }
    output
}

fn pr_flag(selection: &Selection) -> impl Iterator<Item = String> {
    selection.range.pr.into_iter().flat_map(|number| ["--pr".to_owned(), number.to_string()])
}

pub fn retry(remote: &str, selection: &Selection) -> Next {
    let again = Next::ours("no record was lost; once that is fixed, try again", ["sync"]);
    match selection.range.pr {
        Some(_) => again.with(pr_flag(selection)),
        None => again.with([remote]),
    }
}

/// Which verdict goes to the pull request, if there is one.
#[derive(Clone, Copy)]
pub enum Post<'a> {
    Nothing,
    Verdict(&'a str),
    /// The last that git's user gave, or started an agent for.
    UsersLatest,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Published {
    #[serde(flatten)]
    pub synced: Synced,
    /// Whether a review was posted on the pull request.
    pub posted: bool,
    /// The ids of the gate's runs that GitHub is repeating.
    pub reruns: Vec<u64>,
    /// What failed on GitHub.
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub retry: Option<Next>,
}

impl Published {
    pub fn summary(&self) -> String {
        let exchanged = match (self.synced.fetched, self.synced.pushed) {
            (true, true) => "fetched their records, and published ours",
            (true, false) => "fetched their records",
            (false, true) => "published our records",
            (false, false) => "nothing new",
        };
        let mut parts = vec![exchanged];
        parts.extend(self.synced.unpublished.then_some("some of ours are unpublished"));
        parts.extend(self.posted.then_some("posted the review"));
        parts.extend((!self.reruns.is_empty()).then_some("the gate runs again"));
        parts.join("; ")
    }
}

/// It fails only if the ledger cannot be exchanged. GitHub then hears nothing: a review there would
/// stand for a record that the gate cannot see.
pub fn publish(
    workspace: &Workspace,
    remote: &str,
    selection: &Selection,
    post: Post,
    console: &dyn Console,
) -> Result<Published> {
    let fetched = selection.range.pull_request(workspace)?;
    let synced = ledger::sync(workspace.repo()?, remote, false)?;
    let mut published = Published { synced, ..Published::default() };
    let mut heads = newest(workspace, &published.synced.annotated)?;
    if let Some(fetched) = &fetched {
        match review::post(&workspace.reopened(), fetched, selection, post, &mut published.warnings)
        {
            Ok(posted) => published.posted = posted,
            Err(error) => {
                published.warnings.push(format!("the review was not posted: {error}"));
                published.retry = Some(retry(remote, selection));
            }
        }
        heads.retain(|head| *head != fetched.request.head);
        heads.insert(0, fetched.request.head);
    }
    if let Err(error) = run_gate_again(workspace, remote, &heads, console, &mut published.reruns) {
        published.warnings.push(format!("GitHub did not run the gate again: {error}"));
        let number = selection.range.pr.map_or("NUMBER".to_owned(), |number| number.to_string());
        published.retry =
            Some(Next::ours("once that is fixed, try again", ["sync", "--pr", &number]));
    }
    Ok(published)
}

fn newest(workspace: &Workspace, commits: &[Oid]) -> Result<Vec<Oid>> {
    let repo = workspace.repo()?;
    let mut here: Vec<_> = commits.iter().filter_map(|id| repo.commit(*id).ok()).collect();
    here.sort_by_key(|commit| Reverse(commit.seconds));
    Ok(here.iter().take(MOST_HEADS).map(|commit| commit.id).collect())
}

/// Does nothing where the project has no such workflow, or the remote is not on GitHub.
fn run_gate_again(
    workspace: &Workspace,
    remote: &str,
    heads: &[Oid],
    console: &dyn Console,
    reruns: &mut Vec<u64>,
) -> Result<()> {
    let (repo, workflow) =
        (workspace.repo()?, RepoPath::new(format!(".github/workflows/{WORKFLOW}")));
    let trunk = crate::change::remote_default_branch(repo)?.map(|(_, tip)| tip.id);
    for &head in heads {
        // GitHub runs the workflow that the merge of the two has.
        let mut has_workflow = false;
        for commit in trunk.into_iter().chain([head]) {
            has_workflow |= Files::at(repo, commit)?.exists(&workflow)?;
        }
        if !has_workflow {
            continue;
        }
        let rerun = pull_request::github(workspace, remote)
            .and_then(|github| github.run_gate_again(head, &|line| console.progress(line)));
        match rerun {
            Ok(id) => reruns.extend(id),
            Err(error) if error.kind == ErrorKind::NotFound => break,
            Err(error) => return Err(error.prefixed(format_args!("for {}", git::short(head)))),
        }
    }
    Ok(())
}
