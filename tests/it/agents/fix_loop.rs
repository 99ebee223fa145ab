//! `run --fix`.

use super::assert_tidy;
use crate::harness::*;
use crate::reviews::TOTAL;

/// Raises a finding at each line of [`TOTAL`] that has `BUG`, and resolves those that are gone.
const REVIEWER: &str = r#"#!/bin/sh
echo review >> ~/steps; ids=$(grep -o 'f-[0-9a-f]\{4,\}' | sort -u)
rows=$(grep -n BUG src/billing/total.py | sed 's/:.*//; s|.*|{"severity":"IMPORTANT","file":"src/billing/total.py","line":&,"action":"FIX_&"}|' | paste -sd, -)
prior=$(for id in $ids; do echo "{\"id\":\"$id\",\"status\":\"resolved\"}"; done | paste -sd, -)
echo "{\"verdict\":\"SHIP${rows:+-WITH-FIXES}\",\"prior_findings\":[$prior],\"findings\":[$rows]}""#;

/// Fixes the first `BUG`.
const FIXER: &str = r#"#!/bin/sh
echo fix >> ~/steps; cat > ~/feedback; file=src/billing/total.py
awk '!done && sub(/BUG/, "fixed") { done = 1 } 1' $file > ~/new && cat ~/new > $file"#;

fn buggy(bugs: usize, settings: &str) -> Repo {
    let repo = Repo::shop_with(settings);
    for bug in 0..bugs {
        repo.edit(TOTAL, &format!("total line {}\n", 15 + bug * 7), &format!("BUG {bug}\n"));
    }
    repo.script("../reviewer", REVIEWER).script("../fixer", FIXER).work();
    repo.git("config reviewBrief.command '~/reviewer'");
    repo
}

/// The loop's JSON, once it is known to have left the commits and the index alone.
#[track_caller]
fn looped(repo: &Repo, args: &str) -> Value {
    let committed = || repo.sh("git rev-parse HEAD; git ls-files -s; git stash list").out;
    let (before, end) = (committed(), repo.json(&format!("run {args}")));
    assert_eq!(committed(), before);
    assert_tidy(repo);
    end
}

#[track_caller]
fn assert_stops(end: &Value, stop: &str, words: &str) {
    let exit = if stop == "accepted" { 0 } else { 3 };
    assert_eq!((&end["stop"], &end["exit_code"]), (&json!(stop), &json!(exit)), "{end:#}");
    assert!(end["reason"].as_str().unwrap().contains(words), "{end:#}");
}

fn steps(repo: &Repo) -> String {
    repo.read("../steps").trim_end().replace('\n', " ")
}

#[test]
fn it_checks_reviews_and_fixes_until_status_passes() {
    let repo = buggy(2, "verify = ['echo check >> ~/steps']");
    assert_stops(&looped(&repo.within("docs"), "--fix ~/fixer"), "accepted", "accepted");
    assert_eq!(steps(&repo), "check review fix check review fix check review");
    repo.sh("cat ../feedback").says(&format!("{TOTAL}:22: ")).says("FIX_22");
    repo.commit("Fix (shop-1)").is("passed");
}

#[test]
fn rejected_code_goes_to_the_fixer_first() {
    let repo = buggy(1, "");
    repo.git("config reviewBrief.fix '~/fixer'");
    repo.run("run").exits(0);
    let feedback = repo.run("feedback").out;
    repo.run("run --fix").exits(0).says("DONE").says("after 1 review and 1 run of the fixer");
    assert_eq!(
        (steps(&repo), repo.read("../feedback")),
        ("review fix review".to_owned(), feedback)
    );
    repo.commit("Fix (shop-1)").is("passed");
}

/// Closes every finding that has the author's reply, and otherwise finds nothing.
const PERSUADED: &str = r#"#!/bin/sh
echo review >> ~/steps; cat > ~/prompt; grep -q IT_IS_RIGHT ~/prompt || exec ~/reviewer < ~/prompt
prior=$(grep -o 'f-[0-9a-f]\{4,\}' ~/prompt | sort -u | sed 's/.*/{"id":"&","status":"refuted","note":"it is right"}/' | paste -sd, -)
echo "{\"verdict\":\"SHIP\",\"prior_findings\":[$prior],\"findings\":[]}""#;

#[test]
fn a_fixer_that_replies_to_every_finding_gets_another_review() {
    for (replies, stop, reviews) in [(1, "nothing-changed", 1), (2, "accepted", 2)] {
        let repo = buggy(2, "");
        let fixer = format!(
            "#!/bin/sh\ngrep -o 'f-[0-9a-f]\\{{4,\\}}' | sort -u | head -{replies} | xargs -I ID git review-brief reply ID -m IT_IS_RIGHT"
        );
        repo.script("../fixer", &fixer).script("../persuaded", PERSUADED);
        let end = looped(&repo, "--command ~/persuaded --fix ~/fixer");
        assert_stops(&end, stop, "");
        assert_eq!(end["reviews"], reviews);
        repo.is(if stop == "accepted" { "passed" } else { "rejected" });
    }
}

#[test]
fn a_rejection_whose_findings_are_waived_is_reviewed_and_not_fixed() {
    let repo = buggy(1, "");
    let id = repo.json("run")["findings"][0]["id"].as_str().unwrap().to_owned();
    repo.sh(&format!(
        "git -c user.name=lead -c user.email=lead@example.com review-brief waive {id} -m known"
    ))
    .exits(0);
    let end = looped(&repo, "--command 'echo REVIEW PASSED:' --fix false");
    assert_stops(&end, "accepted", "accepted");
}

#[test]
fn a_pass_that_cannot_clear_a_rejection_is_warned_of_and_never_ends_the_loop() {
    let repo = Repo::worked();
    let ran = repo.reject("shop-1").run("run --command 'echo REVIEW PASSED:'").exits(0);
    assert!(ran.err.find("rejected this very code").unwrap() < ran.err.find("started").unwrap());
    let end = looped(repo.is("rejected"), "--command 'echo REVIEW PASSED:' --fix true");
    assert_stops(&end, "nothing-changed", "changed nothing");
    assert_eq!(end["reviews"], 0);
    repo.pass("shop-1").run("run --command 'echo REVIEW PASSED:'").never_says("very code");
}

#[test]
fn it_stops_and_says_why() {
    let rework = r#"--command 'echo "{\"verdict\": \"REWORK\", \"findings\": []}"'"#;
    let flips = "--fix 'if [ -e extra ]; then rm extra; else echo > extra; fi'";
    for (args, stop, words, counts) in [
        ("--fix ~/fixer", "out-of-rounds", "after 3 rounds", [3, 2]),
        ("--fix ~/fixer --rounds 1", "out-of-rounds", "after 1 round", [1, 0]),
        ("--fix true", "nothing-changed", "changed nothing", [1, 1]),
        ("--fix 'echo more >> extra'", "no-progress", "3, then 3", [2, 1]),
        (&format!("{flips} --command 'echo REVIEW ISSUES:'"), "no-progress", "went back", [2, 2]),
        (&format!("--fix ~/fixer {rework}"), "needs-a-person", "rework", [1, 0]),
        ("--fix ~/fixer --command 'echo LGTM'", "refused", "no verdict", [0, 0]),
    ] {
        let repo = buggy(3, "");
        let end = repo.json(&format!("run {args}"));
        assert_stops(&end, stop, words);
        assert_eq!([&end["reviews"], &end["fixes"]], counts, "{args}");
    }
}

#[test]
fn an_accept_that_status_would_not_pass_is_not_exit_0() {
    let end = looped(&buggy(1, "require.reviewers = 2"), "--fix ~/fixer");
    assert_stops(&end, "needs-a-person", "awaits another reviewer");
}

#[test]
fn a_failing_check_goes_to_the_fixer_and_costs_no_review() {
    let repo = buggy(1, "verify = ['! grep -q BUG src/billing/total.py']");
    assert_stops(&looped(&repo, "--fix ~/fixer"), "accepted", "accepted");
    assert_eq!(steps(&repo), "fix review");
    assert!(repo.read("../feedback").contains("! grep -q BUG"));
}

#[test]
fn the_fixer_comes_from_a_flag_or_git_config_and_its_failure_is_an_error() {
    let repo = buggy(1, "");
    repo.run("run --fix").exits(2).says("git config reviewBrief.fix");
    repo.run("run --fix true --head HEAD").exits(2);
    Repo::shop_with("fix = 'true'").run("run --fix").exits(2).says("unknown key `fix`");
    repo.run("run --fix 'echo half > done; exit 4'").exits(2).says("the fixer exited with 4");
    assert_eq!(repo.read("done"), "half\n");
}

#[test]
fn ctrl_c_at_any_step_leaves_nothing_behind_and_keeps_the_fixers_work() {
    // The loop's steps are: check, review, fix, check, review.
    for step in 1..=5 {
        let hang = format!(
            "echo >> ~/count; [ $(wc -l < ~/count) -ne {step} ] || {{ sleep 600 & echo $! > ~/child; wait; }}"
        );
        let repo = buggy(1, &format!("verify = ['{hang}']"));
        let (review, fix) = (format!("{hang}; ~/reviewer"), format!("~/fixer; {hang}"));
        interrupt(&repo, &["run", "--command", &review, "--fix", &fix], &repo.outside("child"))
            .exits(2)
            .says("interrupted");
        assert!(!is_running(&repo.read("../child")));
        assert_tidy(&repo);
        assert_eq!(repo.read(TOTAL).contains("fixed 0"), step >= 3);
    }
}

#[test]
fn the_skills_commands_take_an_author_from_a_rejection_to_a_pass() {
    let repo = buggy(1, "");
    let skill = repo.run("generate skill").exits(0).out;
    assert!(skill.starts_with("---\nname: review-brief\ndescription: "));
    let commands: Vec<&str> =
        skill.lines().filter(|line| line.starts_with("git review-brief")).collect();
    let [verify, run, feedback, reply, status] = commands[..] else { panic!("{commands:?}") };
    let typed = |command: &str| repo.sh(&command.replace("ITEM", "shop-1"));
    typed(verify).exits(0);
    typed(run).exits(3);
    let printed = typed(feedback).says("FIX_15").out;
    let mut words = printed.split(|c: char| !c.is_alphanumeric() && c != '-');
    typed(&reply.replace("FINDING", words.find(|word| word.starts_with("f-")).unwrap())).exits(0);
    repo.edit(TOTAL, "BUG", "fixed");
    typed(run).exits(0);
    repo.commit("Fix (shop-1)");
    typed(status).exits(0);
}

#[test]
fn the_base_stays_where_it_was_when_the_fixer_commits() {
    let repo = buggy(1, "");
    let fixer = "echo new > other.py; git add .; git commit -qm Other";
    let end = repo.json(&format!("run shop-1 --since HEAD~1 --fix '{fixer}'"));
    assert_stops(&end, "no-progress", "1, then 1");
}

#[test]
fn a_fixer_that_waits_for_the_terminal_is_ended() {
    let repo = buggy(1, "");
    repo.run("run --fix 'kill -TTIN $$'").exits(2).says("the fixer tried to use the terminal");
    assert_tidy(&repo);
}

#[test]
fn checks_that_alter_the_change_are_named() {
    let repo = buggy(0, "verify = ['date +%N >> cache']");
    repo.run("run --fix ~/fixer").says("the checks altered the change (cache)");
}
