//! `run`, with scripted reviewers.

use crate::harness::*;
use crate::leaks::planted;

/// What the harness gives as the exit code of a process that a signal ended.
const KILLED: i32 = -1;

/// Runs `script` as the reviewer, and checks that nothing is left behind or disturbed.
#[track_caller]
fn run(repo: &Repo, args: &str, script: &str) -> Ran {
    let before = repo.script("../robot", &format!("#!/bin/sh\n{script}\n")).state();
    let ran = repo.run(&format!("run {args} --command ~/robot --json"));
    assert_eq!((repo.state(), repo.temporary_files()), (before, 0));
    assert_eq!(repo.records().len(), usize::from(ran.json()["recorded"] == true));
    ran
}

#[test]
fn a_good_reply_is_recorded_and_the_reviewer_met_no_account() {
    let repo = planted("").with_env("BEADS_DIR", "/LEAK_dir").with_env("OLDPWD", "/LEAK_old");
    repo.commit("LEAK_subject");
    let script = format!(
        "cat > ~/prompt; {{ env; {}; }} > ~/seen; sh test.sh && echo 'REVIEW PASSED: ran the tests'",
        crate::room::EVERYTHING
    );
    assert_eq!(
        run(&repo, "shop-1 --ask 'Look at ties'", &script).exits(0).json()["reviewer"],
        "robot"
    );
    let prompt =
        repo.sh("cat ../prompt").says("+rounded 10").says("Look at ties").never_says("LEAK_");
    prompt.says("the launch prompt: this round's request");
    repo.sh("cat ../seen").never_says("LEAK_").never_says(&repo.dir.to_string_lossy());
    let record = &repo.records()[0];
    let hash = repo.sh("sha256sum ../prompt || shasum -a 256 ../prompt").out[..64].to_owned();
    assert_eq!(
        [&record["via"], &record["ask"], &record["prompt_hash"]],
        ["run", "Look at ties", &hash]
    );
    repo.run("log shop-1").says("by run, in a room");
    assert_eq!(repo.git("for-each-ref refs/review-brief/pinned"), "");
}

#[test]
fn a_bad_reply_gets_one_more_try_with_the_reasons() {
    let repo = Repo::worked();
    run(
        &repo,
        "shop-1",
        "if grep -q '^- marker: '; then echo 'REVIEW ISSUES: no'; else echo LGTM; fi",
    )
    .exits(0)
    .says("asking once more");
    repo.is("rejected");
}

#[test]
fn two_bad_replies_record_nothing_and_the_last_is_saved() {
    let repo = Repo::worked();
    let refused = run(&repo, "shop-1", "echo x >> ~/calls; echo LGTM").exits(3).json();
    let saved = refused["saved_reply"].as_str().unwrap();
    assert_eq!((repo.read("../calls").as_str(), repo.read(saved).as_str()), ("x\nx\n", "LGTM\n"));
    repo.write(saved, "REVIEW PASSED: mended").follow(&refused["next"][0], "").exits(0);
}

#[test]
fn a_crash_a_hang_or_a_flood_records_nothing() {
    let repo = Repo::worked();
    run(&repo, "shop-1", "echo 'REVIEW PASSED:'; exit 7").exits(2).says("exited with 7");
    run(&repo, "shop-1", "echo 'REVIEW PASSED:'; yes").exits(2).says("8 MiB");
    let hang = "trap '' TERM; echo 'REVIEW PASSED:'; sleep 600 & echo $! > ~/child; wait";
    timing_out(&repo.outside("child"), |seconds| {
        run(&repo, &format!("shop-1 --timeout {seconds}"), hang)
    })
    .exits(2)
    .says("timed out");
    assert!(!is_running(&repo.read("../child")));
    assert_eq!(repo.git("for-each-ref refs/review-brief"), "");
}

#[test]
fn a_reviewer_may_ignore_its_input_and_leave_a_child() {
    let repo = Repo::worked();
    repo.write("big", lines("a long enough line to fill any pipe", 10_000));
    run(&repo, "shop-1", "sleep 600 & echo $! > ~/child; echo 'REVIEW PASSED:'").exits(0);
    assert!(!is_running(&repo.read("../child")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_leaves_the_group_and_keeps_writing_is_not_waited_for() {
    let repo = Repo::worked();
    let child =
        "touch ~/left; for n in \\$(seq 300); do echo || exit; sleep 0.2; done; touch ~/outwaited";
    let script = format!(
        "echo REVIEW PASSED:; setsid sh -c \"{child}\" 2>&- & until [ -e ~/left ]; do sleep 0.05; done"
    );
    run(&repo, "shop-1", &script).exits(0);
    assert!(!repo.outside("outwaited").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hang_up_ends_nothing() {
    let repo = Repo::worked();
    repo.sh("nohup git-review-brief run shop-1 --command 'kill -HUP $PPID; echo REVIEW PASSED:'")
        .exits(0);
    repo.is("passed");
}

#[test]
fn a_reviewer_that_edits_the_room_changes_nothing() {
    let repo = Repo::worked();
    let script = "echo mine > src/billing/total.py; git commit -qam Mine; mkdir -p ro/ro; chmod 500 ro; echo 'REVIEW PASSED:'";
    assert_eq!(
        run(&repo, "shop-1", script).exits(0).says("edited the room").json()["change_id"],
        repo.json("shop-1")["change_id"]
    );
}

#[test]
fn the_author_may_move_on_while_it_runs() {
    let repo = Repo::worked();
    repo.run("run --command 'cd ~/repo && git switch -q main && echo REVIEW PASSED:'")
        .exits(0)
        .says("moved on");
    repo.run("status --head work").exits(0);
}

#[test]
fn ctrl_c_ends_the_reviewer_and_removes_the_room() {
    let repo = Repo::worked();
    interrupt(
        &repo,
        &["run", "shop-1", "--command", "sleep 600 & echo $! > ~/child; wait"],
        &repo.outside("child"),
    )
    .exits(2)
    .says("interrupted");
    assert!(
        !is_running(&repo.read("../child"))
            && repo.records().is_empty()
            && repo.temporary_files() == 0
    );
}

#[test]
fn it_refuses_before_launching() {
    run(Repo::shop_with("verify = ['true']").work(), "shop-1", "exit 9")
        .exits(3)
        .says("not run on this change");
    run(Repo::shop_with(&format!("protocol = 'djinn'\n{LAYERS}")).work(), "shop-1", "exit 9")
        .exits(3)
        .says("no layers");
    run(&Repo::shop(), "shop-1", "exit 9").exits(3).says("empty-change");
    Repo::shop_with("command = 'true'").run("run shop-1").exits(2).says("unknown key `command`");
    let repo = Repo::worked();
    repo.run("run shop-1").exits(2).says("reviewBrief.command");
    repo.sh("git -c reviewBrief.command='echo REVIEW PASSED:' review-brief run")
        .exits(0)
        .says("by echo");
}

const LAYERS: &str = "[[layer]]\nname = 'code'\nask = 'ASK_code'\nsees = ['patch']\n[[layer]]\nname = 'words'\nask = 'ASK_words'\nsees = ['assignment', 'specification']";

/// Each layer waits until the other has started, so this ends only if they overlap.
fn layered(code_layer: &str) -> String {
    format!(
        r#"prompt=$(cat); name=$(echo "$prompt" | sed -n 's/^ASK_//p')
        {{ echo "$prompt"; ls -A; }} > ~/seen-$name
        [ -n "$name" ] || exec echo 'REVIEW ISSUES: weighed'
        until [ -e ~/seen-code ] && [ -e ~/seen-words ]; do sleep 0.05; done
        [ $name = words ] || {{ {code_layer}; }}
        echo '{{"findings": [{{"severity": "BLOCKER", "claim": "found by '$name'"}}]}}'"#
    )
}

#[test]
fn layers_overlap_and_each_sees_only_its_own_input() {
    let repo = Repo::shop_with(LAYERS);
    run(repo.work(), "shop-1 --timeout 60", &layered(":")).exits(0);
    repo.sh("cat ../seen-code")
        .says("+rounded 10")
        .never_says("Work on shop-1")
        .never_says("# Billing")
        .never_says("REVIEW_BRIEF");
    repo.sh("cat ../seen-words").says("Work on shop-1").says("# Billing").never_says("rounded");
    repo.sh("cat ../seen-")
        .says("found by code")
        .says("found by words")
        .never_says("\"severity\": \"BLOCKER\"");
}

#[test]
fn a_layer_that_fails_is_not_read_as_no_findings() {
    for (failure, words) in [
        ("exit 3", "layer code exited with 3"),
        ("exec echo Nothing to say", "layer code twice gave"),
    ] {
        let repo = Repo::shop_with(LAYERS);
        run(repo.work(), "shop-1 --timeout 60", &layered(failure)).exits(2).says(words);
        assert!(!repo.outside("seen-").exists());
    }
}

#[test]
fn a_story_has_four_layers_of_which_one_sees_the_intent() {
    let repo = Repo::worked();
    repo.write(crate::bmad::PATH, crate::bmad::STORY.split("## Verification").next().unwrap());
    let script = r#"cat > ~/prompt-$$; echo '{"criteria": [{"index": 1, "status": "pass"}], "findings": []}'"#;
    run(&repo, crate::bmad::PATH, script).exits(0);
    assert_eq!(
        repo.sh("ls ../prompt-* | wc -l; grep -l 'Totals round' ../prompt-* | wc -l")
            .out
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["5", "2"]
    );
}

#[test]
fn ctrl_c_ends_the_program_during_the_item_command_and_after_it() {
    let repo = Repo::worked();
    repo.write("../item", json!({ "title": "Round" }).to_string());
    repo.git(
        "config reviewBrief.itemCommand \"sh -c 'sleep 600 & echo \\$! > ~/child; wait' {id}\"",
    );
    assert_eq!(interrupt(&repo, &["far-1"], &repo.outside("child")).code, KILLED);
    assert!(!is_running(&repo.read("../child")));

    // This git presses Ctrl-C, if it is started once the item command has answered.
    let git = repo.sh("command -v git").out;
    let pressing =
        format!("#!/bin/sh\n[ ! -e ~/asked ] || kill -INT $PPID\nexec {} \"$@\"", git.trim());
    repo.git("config reviewBrief.itemCommand \"sh -c 'touch ~/asked; cat ~/item' {id}\"");
    repo.script("../bin/git", &pressing);
    let path = format!("{}:/usr/bin:/bin", repo.outside("bin").display());
    repo.with_env("PATH", path).run("far-1 --patch").exits(KILLED);
}
