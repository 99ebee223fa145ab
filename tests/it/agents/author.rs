//! The agent that writes a change: `init --agent`, and the Stop hook.

use super::plain::{defect, reply};
use crate::harness::*;
use crate::reviews::TOTAL;

const CLAUDE: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/review-brief/SKILL.md";

/// What the hook tells the agent.
fn stop_with(repo: &Repo, event: Value) -> Option<String> {
    let ran = repo.feed("hook stop", event.to_string()).exits(0);
    assert_eq!(ran.err, "");
    let said: Value = serde_json::from_str(&ran.out).ok()?;
    assert_eq!(said["decision"], "block");
    said["reason"].as_str().map(str::to_owned)
}

fn stop(repo: &Repo) -> Option<String> {
    stop_with(repo, json!({ "hook_event_name": "Stop", "stop_hook_active": false }))
}

#[test]
fn it_speaks_once_for_each_change_with_the_next_command() {
    let repo = Repo::shop();
    assert_eq!(stop(&repo), None);
    assert!(stop(repo.work()).unwrap().contains("`git review-brief run shop-1 --require`"));
    assert_eq!(stop(&repo), None);

    assert!(stop(repo.edit(TOTAL, "rounded 10", "uncommitted 10")).is_some());
    repo.review("", reply("fix", &[defect()]));
    assert_eq!(stop_with(&repo, json!({ "stop_hook_active": true })), None);
    let reason = stop(&repo).unwrap();
    assert!(reason.contains("1 open finding") && reason.contains("feedback shop-1"), "{reason}");

    repo.edit(TOTAL, "uncommitted 10", "even 10").pass("--resolved all");
    assert_eq!(stop(&repo), None);
}

#[test]
fn doctor_sees_that_hooks_are_turned_off() {
    let repo = Repo::worked();
    repo.write(CLAUDE, r#"{"disableAllHooks": true}"#).run("init --agent claude").exits(0);
    repo.run("doctor").says("`disableAllHooks`, so the Stop hook never runs");
}

#[test]
fn it_follows_the_agent_to_its_worktree() {
    let repo = Repo::worked();
    repo.git("worktree add -q ../trunk main");
    assert!(stop_with(&repo.beside("trunk"), json!({ "cwd": repo.dir })).is_some());
}

#[test]
fn it_says_nothing_on_an_error_in_a_room_or_under_run() {
    assert_eq!(stop(&Repo::folder()), None);
    let repo = Repo::worked();
    repo.run("room --into ../room").exits(0);
    assert_eq!(stop(repo.beside("room").write("new.py", "1\n")), None);

    let hook = "git review-brief hook stop >> ~/said < /dev/null";
    let reviewer = format!("cd ~/repo; {hook}; echo REVIEW ISSUES: no");
    repo.run(&format!("run --command '{reviewer}' --fix '{hook}'")).exits(3);
    assert_eq!(repo.read("../said"), "");

    repo.on_main(|repo| repo.write(SETTINGS, "push = [")).git("rebase -q main");
    assert_eq!(stop(&repo), None);
}

#[test]
fn init_adds_to_the_settings_that_are_there_and_uninstall_takes_it_out() {
    let repo = Repo::worked();
    let own = json!({ "model": "x", "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }] } });
    repo.write(CLAUDE, format!("\u{feff}{own:#}\r\n"));
    for agent in ["claude", "codex"] {
        repo.within("src")
            .run(&format!("init --agent {agent}"))
            .exits(0)
            .says("the Stop hook is added");
        assert_eq!(repo.json(&format!("init --agent {agent}"))["changes"], json!([]));
    }
    assert_eq!(repo.git("config reviewBrief.agent"), "claude");
    assert_eq!(repo.read(SKILL), repo.run("generate skill").out);
    repo.run("doctor").says("ok claude has the skill").says("ok codex has the skill");

    let settings: Value = serde_json::from_str(&repo.read(CLAUDE)).unwrap();
    let command = settings["hooks"]["Stop"][1]["hooks"][0]["command"].as_str().unwrap();
    repo.sh(command).exits(0).says("block");
    assert_eq!(
        repo.with_env("PATH", "/usr/bin:/bin").sh(&format!("PATH=/none; {command}")).exits(0).all(),
        ""
    );

    repo.run("uninstall").exits(0);
    assert_eq!(repo.read(CLAUDE), format!("{own:#}\n"));
    assert_eq!(repo.git("status --porcelain -uall"), format!("?? {CLAUDE}"));
}

#[test]
fn what_the_user_wrote_is_never_lost() {
    let repo = Repo::worked();
    for damaged in ["{ // mine\n}", "[]", r#"{"hooks": {"Stop": 1}}"#] {
        repo.write(CLAUDE, damaged)
            .run("init --agent claude")
            .exits(2)
            .says("settings.json cannot be read");
        assert_eq!(repo.read(CLAUDE), damaged);
        assert!(!repo.dir.join(SKILL).exists());
    }
    repo.write(CLAUDE, "")
        .write(SKILL, "Mine.\n")
        .run("doctor")
        .exits(1)
        .says("lacks the Stop hook");
    repo.run("init --agent claude").exits(0).says("was left as it is");
    repo.run("uninstall").exits(0).says("so it stays");
    assert_eq!(repo.read(SKILL), "Mine.\n");
    repo.run("init --agent llm").exits(2).says("--agent takes claude, codex");
}

#[test]
fn init_and_doctor_say_that_git_ignores_the_agents_files() {
    let repo = Repo::worked();
    let init = repo.write(".gitignore", ".claude/\n").run("--json init --agent claude");
    let next = init.says("git ignores .claude/skills").json()["next"][0].clone();
    repo.run("doctor").says(&format!("git ignores {SKILL} and {CLAUDE}"));
    repo.follow(&next, "").exits(0);
    repo.run("doctor").never_says("git ignores");
}

#[test]
fn doctor_looks_for_the_reviewer() {
    let repo = Repo::worked();
    repo.sh("mkdir ~/bin && ln -s \"$(command -v git)\" ~/bin").exits(0);
    let doctor = || repo.with_env("PATH", repo.outside("bin")).run("doctor");
    doctor().never_says("reviewer");
    repo.git("config reviewBrief.agent codex");
    doctor().says("PROBLEM reviewer codex is not on PATH");
    repo.script("../bin/codex", "#!/bin/sh\n");
    doctor().says("ok reviewer");
    repo.git("config reviewBrief.command 'QUIET=1 robot --review'");
    doctor().says("PROBLEM reviewer robot is not on PATH");
    repo.git("config reviewBrief.command 'cd tools && ./robot'");
    doctor().says("ok reviewer a shell command, which is not checked");
}

#[test]
fn uninstall_leaves_no_folder_and_only_a_reviewer_that_init_did_not_choose() {
    let repo = Repo::worked();
    let there_and_back =
        || repo.sh("git review-brief init --agent codex && git review-brief uninstall");
    there_and_back().exits(0).says("reviewBrief.agent: unset");
    repo.sh("git config reviewBrief.agent || test -e .codex || test -e .agents").exits(1);
    repo.git("config reviewBrief.agent gemini");
    there_and_back().exits(0);
    assert_eq!(repo.git("config reviewBrief.agent"), "gemini");
}
