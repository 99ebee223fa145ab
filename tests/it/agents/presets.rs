//! Choosing a reviewer, and what is made of its output.

use super::assert_tidy;
use crate::harness::*;

/// `repo` with a `PATH` of git, a few tools and `~/bin`, so that no real agent can be found.
fn without_agents(repo: &Repo) -> Repo {
    let link = "mkdir ../bin && for tool in git sh cat grep; do ln -s \"$(command -v $tool)\" ../bin/; done";
    repo.sh(link).exits(0);
    repo.with_env("PATH", repo.outside("bin"))
}

/// A stand-in that notes its arguments and its prompt, and prints `output`.
fn stand_in(repo: &Repo, name: &str, output: &str) {
    let script = format!(
        "#!/bin/sh\necho \"$@\" > ~/{name}.args; cat > ~/{name}.prompt; cat ~/{name}.out\n"
    );
    repo.write(format!("../{name}.out"), output).write(format!("../bin/{name}"), "");
    repo.script(format!("../bin/{name}"), &script);
}

fn claudes(reply: &str) -> String {
    let usage = json!({ "input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5 });
    json!({ "type": "result", "result": reply, "usage": usage, "total_cost_usd": 0.25, "modelUsage": { "big": {} } })
        .to_string()
}

#[test]
fn with_none_configured_the_agents_on_path_are_named_and_none_starts() {
    let repo = without_agents(&Repo::worked());
    repo.run("run").exits(2).says("none of claude, codex, gemini, opencode, llm is on PATH");
    repo.run("run --agent codex").exits(2).says("codex is not on PATH");
    stand_in(&repo, "codex", "");
    stand_in(&repo, "llm", "");
    repo.run("run").exits(2).says("on PATH: codex, llm").says("git config reviewBrief.agent llm");
    assert!(!repo.outside("codex.args").exists() && !repo.outside("llm.args").exists());
    repo.git("config reviewBrief.agent cloud");
    repo.run("run").exits(2).says("is `cloud`, not one of claude");
    repo.run("run --command true --model m").exits(2);
}

#[test]
fn a_program_that_the_change_brings_is_not_the_agent() {
    let repo = without_agents(&Repo::worked());
    repo.script("tools/claude", "#!/bin/sh\necho > ~/ran\n");
    let path = format!("tools:{}", repo.outside("bin").display());
    repo.with_env("PATH", path).run("run --agent claude").exits(2).says("not on PATH");
    assert!(!repo.outside("ran").exists());
}

#[test]
fn a_flag_beats_git_config_and_a_repository_beats_the_user() {
    let repo = without_agents(&Repo::worked());
    stand_in(&repo, "claude", &claudes("REVIEW PASSED: fine"));
    stand_in(&repo, "llm", &json!([{ "response": "REVIEW PASSED: fine" }]).to_string());
    repo.git("config --global reviewBrief.command 'echo REVIEW PASSED:'");
    assert_eq!(repo.json("run")["reviewer"], "echo");
    repo.run("run --model m").exits(2).says("--model needs an agent");
    repo.git("config reviewBrief.agent claude && git config reviewBrief.model big");
    assert_eq!(repo.json("run")["reviewer"], "claude");
    assert!(repo.read("../claude.args").ends_with(" --model=big\n"));
    assert_eq!(repo.json("run --agent llm")["reviewer"], "llm");
    assert!(!repo.read("../llm.args").contains("--model"));
    repo.run("log").says("run with: big, 100 tokens in, 5 tokens out, $0.2500");

    repo.sh("cat ../claude.prompt").says("You have no shell").never_says("may run its tests");
    repo.sh("cat ../llm.prompt").says("You have no tools").says("# Billing").never_says("git diff");
    assert_tidy(&repo);
}

#[test]
fn a_channel_reads_closed_only_where_the_reviewer_is_known_to_be_kept_from_it() {
    let repo = without_agents(&Repo::worked());
    let prompt_of = |name: &str, flag: &str| {
        stand_in(&repo, name, &claudes("REVIEW PASSED: fine"));
        repo.run(&format!("run {flag} {name}")).exits(0);
        repo.sh(&format!("cat ../{name}.prompt"))
    };
    prompt_of("claude", "--agent")
        .says("no channel to the author's account is known to be open")
        .never_says("the launch prompt");
    prompt_of("codex", "--agent").says("files outside this room: the source repository");
    prompt_of("other", "--command").says("the launch prompt, files outside this room)");
}

#[test]
fn a_layer_has_its_own_agent_and_every_start_is_counted() {
    let layer = "[[layer]]\nname = 'Blind'\nask = 'Look.'\nsees = ['patch']";
    let repo = without_agents(Repo::shop_with(layer).work());
    stand_in(&repo, "claude", &claudes("REVIEW PASSED: fine"));
    let row = json!([{ "response": "{\"findings\": []}", "input_tokens": 7, "output_tokens": 1 }]);
    stand_in(&repo, "llm", &format!("An update is available.\n{row:#}"));
    repo.git("config reviewBrief.layer.Blind.agent llm");
    repo.git("config reviewBrief.layer.Blind.model small");
    repo.run("run --agent claude").exits(0);
    assert!(repo.read("../llm.prompt").contains("   10 +rounded 10\n"));
    let usage = json!({ "models": ["small", "big"], "input_tokens": 107, "output_tokens": 6, "cost_usd": 0.25 });
    assert_eq!(repo.json("log")["rounds"][0]["verdicts"][0]["usage"], usage);
}

#[test]
fn a_preset_that_prints_no_reply_fails_even_if_it_exits_0() {
    let repo = without_agents(&Repo::worked());
    let error = json!({ "type": "result", "subtype": "success", "is_error": true, "result": "REVIEW PASSED: Over quota" });
    for (output, why) in
        [(&*error.to_string(), "Over quota"), ("REVIEW PASSED:", "not the JSON of claude")]
    {
        stand_in(&repo, "claude", output);
        repo.run("run --agent claude").exits(2).says(why).says("nothing was recorded");
    }
    assert_eq!(repo.git("for-each-ref refs/notes"), "");
}

#[test]
fn a_failure_shows_the_end_of_the_output_and_never_the_prompt() {
    let repo = Repo::worked();
    let script =
        "tee ~/prompt >&2; cat ~/prompt; seq 100; echo Not logged in; echo Try again >&2; exit 1";
    let failed =
        repo.run(&format!("run --json --command '{script}'")).exits(2).never_says("rounded");
    let error = failed.json()["error"].as_str().unwrap().to_owned();
    assert!(error.contains("100 / Not logged in / Try again") && error.len() < 200, "{error}");
    repo.run("run --command 'echo Thinking >&2; echo REVIEW PASSED:'")
        .says("the reviewer: Thinking");
}

#[test]
fn require_fails_on_a_rejection_that_is_recorded_all_the_same() {
    let repo = Repo::worked();
    repo.run("run --require --command 'echo REVIEW PASSED:'").exits(0);
    let ran = repo.run("run --require --json --command 'echo REVIEW ISSUES:'").exits(3);
    assert_eq!(ran.says("the route is fix").json()["recorded"], true);
}

#[test]
fn untracked_files_are_named_before_the_review_is_paid_for() {
    let repo = Repo::worked();
    let ran = repo.write("scratch.txt", "x").run("run --command 'echo REVIEW PASSED:'");
    let warning = ran.err.find("untracked files (scratch.txt)").unwrap();
    assert!(warning < ran.err.find("started").unwrap());
    repo.run("run --exclude scratch.txt --command 'echo REVIEW PASSED:'").never_says("stale");
}

#[test]
fn a_missing_key_costs_no_review() {
    let repo = Repo::worked();
    repo.run("run -S --command 'touch ~/started'").exits(2).says("cannot sign");
    assert!(!repo.outside("started").exists());
}
