//! A small repository whose author understates a defect, and one review of it with the real commands.

mod shop;

use std::path::Path;

use crate::render::Page;
use crate::support::error::{Context, Error, Next, Result};
use crate::support::{disk, process, text};

const VERDICT: &str = "REVIEW ISSUES: refund() still rounds half up, so a sale of 10.125 is charged 10.12 and refunded 10.13. Criterion 2 fails.";

/// What is said before a command, the command, and the exit code that it is meant to have.
const STEPS: [(&str, &[&str], i32); 5] = [
    (
        "Ada has finished a bead. You are Grace, her reviewer. Start with the brief.",
        &["shop-a1b"],
        0,
    ),
    ("It is tempting to read her comment first.", &["shop-a1b", "--release"], 3),
    ("So read the code. Look at what refund() still does.", &["diff", "shop-a1b"], 0),
    ("Put your own judgement on record.", &["verdict", "shop-a1b", "-m", VERDICT], 0),
    (
        "Now her account opens. Would you have looked at refund() after reading it?",
        &["shop-a1b", "--release"],
        0,
    ),
];

pub fn run(folder: &Path, colour: bool, print: &dyn Fn(&str) -> Result<()>) -> Result<()> {
    disk::claim_empty(folder)?;
    let folder = fs_err::canonicalize(folder)?;
    shop::build(&folder)?;
    let program = std::env::current_exe()
        .context("cannot tell where this program is")?
        .to_string_lossy()
        .into_owned();
    for (index, (narration, args, expected)) in STEPS.into_iter().enumerate() {
        let mut page = Page::new(colour);
        page.heading(&format!("{}. {narration}", index + 1), "");
        page.command("$ ", &Next::ours("", args.iter().copied()));
        page.blank();
        print(&page.finish())?;
        let mut command = process::elsewhere(&program, &folder);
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
        print(&(text::lossy(&output.stdout) + &text::lossy(&output.stderr)))?;
        if output.status.code() != Some(expected) {
            return Err(Error::new(format!(
                "step {} of the demo ended with {}, not with exit {expected}",
                index + 1,
                output.status
            )));
        }
    }
    let mut page = Page::new(colour);
    page.heading(
        "The repository is yours to play in",
        "mend src/billing/totals.py, and review it again",
    );
    page.command("  ", &Next::new("", ["cd", &folder.to_string_lossy()]));
    let is_installed = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join("git-review-brief").exists());
    for args in [["log"], ["status"]] {
        page.command(
            "  ",
            &if is_installed { Next::ours("", args) } else { Next::new("", [&program]).with(args) },
        );
    }
    print(&page.finish())
}
