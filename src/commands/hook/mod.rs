//! `hook`: what the hook scripts call. Whatever goes wrong here, only a `push` setting that
//! requires may stop git.

mod post_commit;
mod pre_push;
mod pushed_range;
mod ref_update;
mod stop;
mod view;

use std::ffi::OsString;

use super::{Body, Command, Console, Output};
use crate::render::{PLAIN, Page, STRONG};
use crate::support::decode;
use crate::support::error::{Exit, Result};
use crate::workspace::Workspace;
use crate::workspace::policy::PushRule;
use crate::workspace::settings::Push;
use pre_push::PushReport;
use ref_update::read_updates;

/// What the hook scripts call
#[derive(clap::Args)]
pub struct HookArgs {
    hook: Event,
    /// The arguments that git gave the hook
    #[arg(allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Event {
    PrePush,
    PostCommit,
    /// A coding agent is about to stop
    Stop,
}

impl Command for HookArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        match self.hook {
            Event::PostCommit => Ok(match post_commit::after_commit(workspace) {
                Ok(Some(line)) => remark(line),
                // The commit is made, and `status` reports whatever could not be read here.
                Ok(None) | Err(_) => Output::new(Body::Nothing),
            }),
            Event::PrePush => Ok(before_push(workspace, self.args.first(), console)),
            Event::Stop => {
                let said = stop::before_stopping(workspace, console).ok().flatten();
                Ok(Output::new(
                    said.map_or(Body::Nothing, |json| Body::Verbatim(json.into_bytes())),
                ))
            }
        }
    }
}

fn before_push(workspace: &Workspace, remote: Option<&OsString>, console: &dyn Console) -> Output {
    if let Err(error) = workspace.repo() {
        let may_go = PushRule::of(workspace).push <= Push::Report;
        return remark(format!("NOT CHECKED: {error}")).exit(if may_go {
            Exit::Done
        } else {
            Exit::Failed
        });
    }
    let remote = remote.map(|name| decode::lossy(name.as_encoded_bytes()));
    let remote = remote.or_else(|| workspace.env.text("PRE_COMMIT_REMOTE_NAME"));
    let report =
        PushReport::of(workspace, remote.as_deref(), &read_updates(&workspace.env, console));
    let exit = if report.is_blocked() { Exit::Refused } else { Exit::Done };
    Output::new(Body::Remarks(Box::new(move |page| view::write(&report, page)))).exit(exit)
}

fn remark(line: String) -> Output {
    let write = move |page: &mut Page| page.row(&[(STRONG, "review-brief: "), (PLAIN, &line)]);
    Output::new(Body::Remarks(Box::new(write)))
}
