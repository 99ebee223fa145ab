//! The `git-review-brief` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    git_review_brief::run(std::env::args_os())
}
