//! `demo`: a small repository whose author understates a defect, and one review of it with the real commands.

mod shop;

use std::path::{Path, PathBuf};

use super::{Body, Command, Console, Output};
use crate::git::Git;
use crate::render::Page;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, process};
use crate::workspace::Workspace;

const VERDICT: &str = "REVIEW ISSUES: src/billing/refunds.py:7 still rounds half up, so a sale of 10.125 is charged 10.12 and refunded 10.13. Criterion 2 fails.";

/// What is said before a command, the arguments of `git`, and the exit code that it is meant to have.
const STEPS: [(&str, &[&str], i32); 5] = [
    (
        "Ada has finished a bead. You are Grace, her reviewer. Start with the brief.",
        &["review-brief", "shop-a1b", "--patch"],
        0,
    ),
    (
        "The patch looks right. It is tempting to read her comment and be done.",
        &["review-brief", "shop-a1b", "--release"],
        3,
    ),
    (
        "So open what Related points to. Ada did not touch this file.",
        &["show", "HEAD:src/billing/refunds.py"],
        0,
    ),
    (
        "Put your own judgement on record.",
        &["review-brief", "verdict", "shop-a1b", "-m", VERDICT],
        0,
    ),
    (
        "Now her account opens. Would you have looked at refund() after reading it?",
        &["review-brief", "shop-a1b", "--release"],
        0,
    ),
];

/// Build a small repository and walk through a review in it
#[derive(clap::Args)]
pub struct DemoArgs {
    /// A new or empty folder [default: a new temporary one]
    dir: Option<PathBuf>,
}

impl Command for DemoArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        if console.wants_json() {
            return Err(Error::new(
                "the demo is for reading, and has no JSON form; leave out --json",
            ));
        }
        let folder = match self.dir {
            Some(folder) => workspace.cwd.join(folder),
            None => disk::scratch_folder()?.keep(),
        };
        let story = walk_through(workspace, &folder, console.wants_colour(workspace.config()))?;
        Ok(Output::new(Body::Verbatim(story.into_bytes())))
    }
}

fn walk_through(workspace: &Workspace, folder: &Path, colour: bool) -> Result<String> {
    let mut story = String::new();
    disk::claim_empty(folder)?;
    let folder = fs_err::canonicalize(folder)?;
    shop::build(&folder, (workspace.clock)())?;
    let program = std::env::current_exe()
        .context("cannot tell where this program is")?
        .to_string_lossy()
        .into_owned();
    for (index, (narration, args, expected)) in STEPS.into_iter().enumerate() {
        let mut page = Page::new(colour);
        page.heading(&format!("{}. {narration}", index + 1), "");
        page.command("$ ", &Next::new("", ["git"]).with(args.iter().copied()));
        page.blank();
        story += &page.finish();
        story += &match args {
            // This program may not be installed, so git is not asked to find it.
            ["review-brief", args @ ..] => run_ours(&program, &folder, args, expected, colour)
                .map_err(|error| error.prefixed(format_args!("step {} of the demo", index + 1)))?,
            _ => decode::lossy(&Git::isolated(&folder, args).run()?),
        };
    }
    let mut page = Page::new(colour);
    page.heading(
        "The repository is yours to play in",
        "fix src/billing/refunds.py, and review it again",
    );
    page.command("  ", &Next::new("", ["cd", &folder.to_string_lossy()]));
    let is_installed = workspace.env.find_program("git-review-brief").is_some();
    for args in [["log"], ["status"]] {
        page.command(
            "  ",
            &if is_installed { Next::ours("", args) } else { Next::new("", [&program]).with(args) },
        );
    }
    Ok(story + &page.finish())
}

/// All that this program prints for `args`, with none of the user's identity or configuration.
fn run_ours(
    program: &str,
    folder: &Path,
    args: &[&str],
    expected: i32,
    colour: bool,
) -> Result<String> {
    let mut command = process::elsewhere(program, folder);
    command
        .args(args)
        .env_remove("BEADS_ACTOR")
        .env_remove("BD_ACTOR")
        .env_remove("GIT_AUTHOR_NAME")
        .env_remove("GIT_AUTHOR_EMAIL");
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env_remove("GIT_CONFIG_COUNT");
    let output = command
        .env("GIT_CONFIG_PARAMETERS", if colour { "'color.ui=always'" } else { "" })
        .output()
        .context("cannot run the demo")?;
    let said = decode::lossy(&output.stdout) + &decode::lossy(&output.stderr);
    if output.status.code() != Some(expected) {
        let status = output.status;
        return Err(Error::new(format!(
            "it ended with {status}, not with exit {expected}: {said}"
        )));
    }
    Ok(said)
}
