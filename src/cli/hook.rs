//! `hook`. Whatever goes wrong here, only `push = "require"` may stop git.

use std::io::IsTerminal;
use std::rc::Rc;

use super::args::HookCall;
use super::terminal::Terminal;
use crate::git::{Config, Repo};
use crate::hooks::{self, Hook, PushReport, PushedBranch, Update};
use crate::render;
use crate::session::Request;
use crate::settings::{self, Push, Settings};
use crate::support::error::{Exit, Result};
use crate::support::{disk, limits, text};

pub fn hook(call: &HookCall, request: &Request) -> Exit {
    let repo = Repo::discover().map(Rc::new);
    match (call.hook, repo) {
        (Hook::PostCommit, repo) => {
            if let Ok(Some(line)) = repo.and_then(|repo| hooks::after_commit(&repo, request)) {
                Terminal::note(&format!("review-brief: {line}"));
            }
            Exit::Done
        }
        (Hook::PrePush, Ok(repo)) => {
            let remote = call
                .args
                .first()
                .map(|name| name.to_string_lossy().into_owned())
                .or_else(|| std::env::var("PRE_COMMIT_REMOTE_NAME").ok());
            let gate = PushReport::check(&repo, remote.as_deref(), updates(), request);
            Terminal::say(&render::gate(&gate, Terminal::colours_notes(&repo.config)));
            if gate.branches.iter().any(PushedBranch::is_blocked) {
                Exit::Refused
            } else {
                Exit::Done
            }
        }
        (Hook::PrePush, Err(error)) => {
            Terminal::note(&format!("review-brief: NOT CHECKED: {error}"));
            let in_file =
                || Settings::push_in(&std::fs::read_to_string(settings::FILE).unwrap_or_default());
            let policy = settings::personal(&Config::read(), "push")
                .unwrap_or(Some(Push::Require))
                .unwrap_or_else(in_file);
            if policy == Push::Require { Exit::Failed } else { Exit::Done }
        }
    }
}

/// git's lines; or, from pre-commit and prek, which keep those to themselves, the first ref.
fn updates() -> Vec<Result<Update>> {
    let input = if std::io::stdin().is_terminal() {
        Ok(Vec::new())
    } else {
        disk::read_all(std::io::stdin(), limits::FILE, "the hook's input")
    };
    let input = match input {
        Ok(input) => text::lossy(&input),
        Err(error) => return vec![Err(error)],
    };
    let variable = |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok();
    match variable("REMOTE_BRANCH").filter(|_| input.trim().is_empty()) {
        Some(remote_ref) => {
            let local = variable("TO_REF")
                .or_else(|| variable("LOCAL_BRANCH"))
                .unwrap_or_else(|| "HEAD".to_owned());
            vec![Ok(Update::new(&local, &remote_ref, &variable("FROM_REF").unwrap_or_default()))]
        }
        None => input.lines().filter(|line| !line.trim().is_empty()).map(Update::parse).collect(),
    }
}
