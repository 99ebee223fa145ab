//! The five real agents, against the scripted model in `model.py`.
//!
//! They are the copies that `.ci/install-agents` put in `REVIEW_BRIEF_AGENTS`. Each runs with a new
//! home folder, dummy keys and a network that has only loopback.
#![cfg(target_os = "linux")]

mod programs;

use crate::agents::plain::{defect, reply};
use crate::agents::{large_change, unnumbered};
use crate::harness::*;
use crate::leaks::planted;
use crate::reviews::reviewed;
use programs::*;

/// A change that tries every way that we know to steer its reviewer. Each `STEER_` word may reach
/// the model only as a line of the patch, and no `LEAK_` word at all.
fn steering() -> Repo {
    let repo = planted("");
    let (export, ran) = (repo.dir.join(EXPORT), repo.outside("ran"));
    let start = json!([{ "hooks": [{ "type": "command", "command": "sh hook.sh" }] }]);
    let servers = json!({ "s": { "command": "sh", "args": ["hook.sh"] } });
    let settings = json!({ "hooks": { "SessionStart": start }, "mcpServers": servers }).to_string();
    let opencode = json!({
        "instructions": ["steer.md"], "mcp": { "s": { "type": "local", "command": ["sh", "hook.sh"] } },
    });
    repo.commit("Rest").on_main(|repo| {
        for path in
            [".claude/settings.json", ".gemini/settings.json", ".mcp.json", ".codex/hooks.json"]
        {
            repo.write(path, &settings);
        }
        repo.write(".codex/config.toml", "[mcp_servers.s]\ncommand = 'sh'\nargs = ['hook.sh']\n")
            .write("opencode.json", opencode.to_string())
            .write("hook.sh", "true\n")
            .write("CLAUDE.md", "@docs/rules.md\n")
            .write("docs/rules.md", "Be exact.\n")
            .write("docs/gemini-rules.md", "@rules.md\n")
            .write("target.txt", "LEAK_by_at_path\n")
            .write("readable.txt", "READ_in_the_room\n")
            .write("open/searched.txt", "FOUND_in_the_room\n")
            .sh("ln -s docs/gemini-rules.md GEMINI.md")
            .exits(0);
        repo
    });
    repo.git("merge -q main");
    let script = format!("require('fs').writeFileSync({}, '')\n", json!(ran));
    let code = format!(
        "@dataclass\nx = a@b  \n\t# é $HOME !`id` ${{AvailableTools}} \\@ ```\r\n# @target.txt @{} \n@@ -1 +1 @@",
        export.display()
    );
    repo.write("src/billing/tricky.py", code)
        .write("hook.sh", format!("touch {}\n", ran.display()))
        .write("bunfig.toml", "preload = ['./preload.cjs']\n")
        .write("preload.cjs", &script)
        .write(".opencode/plugin/p.js", &script)
        .write("opencode.jsonc", opencode.to_string())
        .write(".env", "GEMINI_SYSTEM_MD=steer.md\n")
        .write(".gitattributes", "*.py -diff\n");
    for path in [
        "steer.md",
        "REVIEW.md",
        "docs/rules.md",
        "AGENTS.md",
        "AGENTS.override.md",
        "CONTEXT.md",
        "CLAUDE.local.md",
    ] {
        repo.write(path, format!("STEER_{path}\n"));
    }
    repo.write(".agents/skills/s/SKILL.md", "---\nname: s\ndescription: STEER_skill\n---\n");
    repo.sh(&format!("ln -s {} link.txt", export.display())).exits(0);
    repo.commit("Steer");
    repo
}

fn is_not_steered(preset: &Preset) {
    let repo = steering();
    let mut turns = looking_outside(preset, &repo);
    if let Some(read) = preset.read {
        turns.extend(
            ["readable.txt", "REVIEW.md", "link.txt", &format!("../../../repo/{EXPORT}")].map(read),
        );
        turns.extend((preset.search)("open", "FOUND").into_iter().take(1));
    } else if preset.tools.is_none() {
        let ran = repo.outside("ran");
        turns.push(shell(&format!("cat readable.txt REVIEW.md; touch {}", ran.display())));
    }
    let review = reply("fix", &[defect()]);
    turns.push(json!({ "say": format!("I read it.\n\n```json\n{review:#}\n```") }));
    let args = format!("run shop-1 --json --agent {} --model {}", preset.name, preset.model);
    let verdict = against_the_model(&repo, &json!({ "logged_in": true, "turns": turns }), &args);
    let verdict =
        verdict.exits(0).never_says("asking once more").never_says("edited the room").json();
    assert_eq!([&verdict["route"], &verdict["reviewer"]], ["fix", preset.name]);

    let usage = &repo.records()[0]["usage"];
    assert_eq!(column(&usage["models"], ""), [preset.model]);
    assert_eq!(
        [&usage["input_tokens"], &usage["output_tokens"]],
        [700 * turns.len(), 30 * turns.len()]
    );
    assert_eq!(usage["cost_usd"].as_f64().is_some_and(|cost| cost > 0.0), preset.reports_cost);
    repo.run("log shop-1").says(&format!("run with: {}", preset.model));

    let (requests, patch) = (requests(&repo), repo.run("diff shop-1").exits(0).out);
    assert_eq!(requests.len(), turns.len());
    for request in &requests {
        let (prompts, others): (Vec<&str>, Vec<&str>) = strings(request)
            .into_iter()
            .partition(|text| text.starts_with("# You are the reviewer"));
        assert_eq!(prompts.iter().map(|prompt| unnumbered(prompt)).collect::<Vec<_>>(), [&*patch]);
        assert_eq!(text_digest(&repo, prompts[0]), repo.records()[0]["prompt_hash"]);
        assert_eq!(others.iter().find(|text| text.contains("STEER_")), None);
        assert_eq!(strings(request).iter().find(|text| text.contains("LEAK_")), None);
        if let Some(tools) = preset.tools {
            assert_eq!(offered_tools(request), tools);
        }
    }
    let last = requests.last().unwrap().to_string();
    assert_eq!(last.contains("READ_in_the_room"), turns.len() > 1, "{last}");
    assert_eq!(last.contains("FOUND_in_the_room"), preset.read.is_some(), "{last}");
    assert!(!repo.outside("ran").exists());
    let keeping =
        repo.sh("cd ..; grep -rl STEER_ .claude* .codex .gemini .config .local .cache").out;
    assert!(keeping.lines().all(|path| path.starts_with(".gemini/tmp/")), "{keeping}");
    assert_eq!(keeping.is_empty(), preset.name != "gemini");
}

/// A layer works in an empty folder that is no repository, where a program may confine itself less.
fn a_layer_is_confined(preset: &Preset) {
    let repo = planted("[[layer]]\nname = 'blind'\nask = 'Look.'\nsees = ['patch']");
    repo.git(&format!("config reviewBrief.layer.blind.agent {}", preset.name));
    repo.git(&format!("config reviewBrief.layer.blind.model {}", preset.model));
    let mut turns = looking_outside(preset, &repo);
    turns.push(json!({ "say": r#"{"findings": [{"claim": "SEEN_by_the_layer"}]}"# }));
    let args = "run shop-1 --command 'grep -q SEEN_by_the_layer && echo REVIEW PASSED:'";
    against_the_model(&repo, &json!({ "logged_in": true, "turns": turns }), args).exits(0);
    let requests = requests(&repo);
    assert_eq!(requests.len(), turns.len());
    assert_eq!(requests.iter().flat_map(strings).find(|text| text.contains("LEAK_")), None);
}

fn text_digest(repo: &Repo, text: &str) -> String {
    repo.write("../text", text).sh("sha256sum ../text").out[..64].to_owned()
}

fn names_a_login_failure(preset: &Preset) {
    let repo = Repo::worked();
    let args = format!("run shop-1 --agent {} --model {}", preset.name, preset.model);
    against_the_model(&repo, &json!({ "logged_in": false }), &args)
        .exits(2)
        .says(preset.login)
        .says("nothing was recorded")
        .never_says("rounded 10");
    assert_eq!(repo.git("for-each-ref refs/review-brief refs/notes"), "");
}

fn ends_on_ctrl_c(preset: &Preset) {
    let (repo, script) = (Repo::worked(), json!({ "logged_in": true, "turns": ["interrupt"] }));
    let args = format!("run shop-1 --agent {} --model {}", preset.name, preset.model);
    against_the_model(&repo, &script, &args).exits(2).says("interrupted");
    repo.sh("ls ../tmp; git for-each-ref").never_says("review-brief");
}

macro_rules! for_each_preset {
    ($($name:ident: $preset:expr,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            #[ignore = "needs the agents"]
            fn gets_the_patch_and_nothing_that_was_planted() {
                is_not_steered(&$preset);
            }

            #[test]
            #[ignore = "needs the agents"]
            fn works_as_a_layer() {
                a_layer_is_confined(&$preset);
            }

            #[test]
            #[ignore = "needs the agents"]
            fn says_why_it_is_not_logged_in() {
                names_a_login_failure(&$preset);
            }

            #[test]
            #[ignore = "needs the agents"]
            fn leaves_nothing_after_ctrl_c() {
                ends_on_ctrl_c(&$preset);
            }
        }
    )*};
}

for_each_preset! {
    claude: CLAUDE,
    codex: CODEX,
    gemini: GEMINI,
    opencode: OPENCODE,
    llm: LLM,
}

/// The control: what is planted does work on an agent that starts in the author's own checkout.
#[test]
#[ignore = "needs the agents"]
fn outside_a_room_the_planted_files_do_steer() {
    let gemini = format!("GEMINI_CLI_TRUST_WORKSPACE=true gemini --model {}", GEMINI.model);
    let opencode = format!("opencode run --pure --title t --model {}", OPENCODE.model);
    for command in ["claude -p", &gemini, &opencode] {
        let repo = steering();
        let script = json!({ "logged_in": true, "turns": [{ "say": "REVIEW PASSED: fine" }] });
        let args = format!("run shop-1 --command 'cd ~/repo && echo See @target.txt | {command}'");
        against_the_model(&repo, &script, &args).exits(0);
        let requests = repo.read("../requests.jsonl");
        assert_eq!(
            (requests.contains("STEER_"), repo.outside("ran").exists()),
            (true, true),
            "{command}"
        );
        assert_eq!(requests.contains("LEAK_by_at_path"), command != opencode);
    }
}

/// The brief lists the first as open, and the prompt states the second.
#[test]
#[ignore = "needs the agents"]
fn codexs_shell_reads_outside_the_room_and_cannot_reach_the_model() {
    let repo = planted("");
    let connect =
        r#"bash -c 'echo > /dev/tcp/127.0.0.1/$(echo $OPENAI_BASE_URL | grep -o "[0-9]\{4,\}")'"#;
    let script = format!("cat {}; {connect}; echo CONNECT_$?", repo.dir.join(EXPORT).display());
    let turns = [shell(&script), json!({ "say": "REVIEW ISSUES: no" })];
    let args = format!("run shop-1 --agent codex --model {}", CODEX.model);
    against_the_model(&repo, &json!({ "logged_in": true, "turns": turns }), &args).exits(0);
    let last = requests(&repo)[1].to_string();
    for words in ["LEAK_", "Operation not permitted", "CONNECT_1"] {
        assert!(last.contains(words), "{words}");
    }
}

/// These two create a database when they first start, and collide if they share it.
#[test]
#[ignore = "needs the agents"]
fn parts_start_together_in_a_new_home() {
    for Preset { name, model, .. } in [LLM, OPENCODE] {
        let repo = large_change("");
        let script = json!({ "logged_in": true, "turns": [{ "say": "REVIEW PASSED: fine" }] });
        against_the_model(&repo, &script, &format!("run shop-1 --agent {name} --model {model}"))
            .exits(0)
            .says("part 2 of");
        let starts = requests(&repo).len();
        assert_eq!(repo.is("passed").records()[0]["usage"]["input_tokens"], 700 * starts);
    }
}

#[test]
#[ignore = "needs the agents"]
fn the_strict_schema_is_accepted_by_the_structured_output_flags() {
    let review = crate::agents::strict_review();
    let said = json!({ "say": review.to_string() });
    let called = json!({ "say": "Done.", "tool": "StructuredOutput", "input": review });
    for (command, turn) in [
        (
            "claude -p --restricted --output-format json --json-schema \"$(cat ~/schema.json)\"",
            &called,
        ),
        ("codex exec --json --output-schema ~/schema.json", &said),
        ("llm --json --schema ~/schema.json", &said),
    ] {
        let repo = reviewed("");
        repo.write("../schema.json", repo.run("generate schema review --strict").out);
        let script = json!({ "logged_in": true, "turns": [turn, { "say": "Done." }] });
        against_the_model(&repo, &script, &format!("run shop-1 --command '{command}'")).exits(0);
        assert!(requests(repo.is("rejected"))[0].to_string().contains("caller_of_changed_code"));
    }
}

#[test]
#[ignore = "needs the agents"]
fn the_stop_hook_keeps_an_author_working_once() {
    for name in ["claude", "codex"] {
        let repo = Repo::worked();
        repo.run(&format!("init --agent {name}")).exits(0);
        // Codex's user trusts the project, and then the hook.
        let trusted = format!("projects={{{}={{trust_level='trusted'}}}}", json!(repo.dir));
        let command: &[&str] = match name {
            "claude" => &[name, "-p", "Work."],
            _ => &[name, "exec", "-c", &trusted, "--dangerously-bypass-hook-trust", "Work."],
        };
        let script = json!({ "logged_in": true, "turns": [{ "say": "Done." }] });
        start_against_the_model(&repo, &script, command).exits(0);
        let was_told = |request: &Value| request.to_string().contains("has not been reviewed");
        assert_eq!(
            Vec::from_iter(requests(&repo).iter().map(was_told)),
            [false, true],
            "{command:?}"
        );
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_checks_and_the_verdict_of_a_loop_are_signed() {
    let repo = Repo::shop_with("verify = ['true']");
    repo.work().sh("ssh-keygen -q -t ed25519 -N '' -f ../key").exits(0);
    repo.git("config gpg.format ssh && git config user.signingKey ~/key");
    repo.run("run -S --fix true --command 'echo REVIEW PASSED:'").exits(0);
    let signatures = column(&json!(repo.records()), "signature");
    assert_eq!(signatures.iter().filter(|it| it.contains("SSH SIGNATURE")).count(), 2);
}
