//! A pass is taken whole, and once, and covers what its reviewer could read.

use super::*;
use crate::reviews::TOTAL;

const CART: &str = "src/cart/cart.py";
const AGENT: &str = "run --reviewer bot --command 'cat > ~/prompt; echo REVIEW PASSED: fine'";

/// `work` has passed, landed in one of three ways and been reverted. `release` is from before that.
fn reverted(landing: &str) -> Repo {
    let repo = Repo::worked();
    repo.edit(CART, "cart line 10\n", "guard\n")
        .commit("Guard")
        .pass("shop-1")
        .git("branch release main");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 30\n", "theirs\n")).git("switch -q main");
    repo.sh(&format!("git tag before && git {landing}")).exits(0);
    repo.commit("Land").git("restore --source before .");
    repo.commit("Revert");
    repo
}

#[test]
fn a_pass_is_spent_once_its_change_has_landed() {
    for landing in ["merge --no-edit work", "merge --squash work", "cherry-pick main..work"] {
        let repo = reverted(landing);
        repo.sh("git switch -qc again && git cherry-pick work~").exits(0);
        repo.gate().exits(3);
        repo.git("cherry-pick work");
        repo.is("stale").run("status").says("has landed once");
        repo.pass("shop-1").is("passed");
    }
}

#[test]
fn a_squashed_branch_does_not_land_again_on_its_old_pass() {
    let repo = reverted("merge --squash work");
    repo.git("switch -q work");
    repo.is("stale").pass("shop-1").is("passed");
}

#[test]
fn a_release_branch_that_never_had_the_change_may_use_its_pass() {
    let repo = reverted("merge --squash work");
    repo.sh("git switch -qc backport release && git cherry-pick release..work").exits(0);
    repo.run("status --require --since release").exits(0);
}

#[test]
fn half_of_a_pass_does_not_count_after_its_revert_has_passed_on_the_same_branch() {
    let repo = Repo::worked();
    repo.edit(CART, "cart line 10\n", "guard\n")
        .commit("Guard")
        .pass("shop-1")
        .git("restore --source main .");
    repo.commit("Revert").pass("shop-1 --since HEAD~").work().gate().exits(3);
}

#[test]
fn passes_add_up_across_merges_of_the_trunk() {
    let repo = Repo::worked();
    repo.pass("shop-1")
        .on_main(|repo| repo.edit(TOTAL, "total line 30\n", "thirty\n"))
        .git("merge -q main");
    repo.edit(TOTAL, "rounded", "even").commit("More").pass("shop-1 --since HEAD~");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 38\n", "")).git("merge -q main");
    repo.is("passed");
}

#[test]
fn each_file_needs_two_reviewers_however_they_split_the_work() {
    let repo = Repo::shop_with("[require]\nreviewers = 2");
    repo.work().pass("--reviewer sue").edit(TOTAL, "rounded", "even").commit("More");
    repo.pass("--since HEAD~ --reviewer sue").is("pending").pass("--reviewer bob").is("passed");
    repo.run("status --head HEAD~").says("and awaits another reviewer");
    repo.edit(TOTAL, "even", "odd")
        .commit("Again")
        .pass("--since HEAD~ --reviewer ann")
        .is("pending");
    repo.pass("--since HEAD~ --reviewer lena").is("passed");
}

#[test]
fn an_unstaged_edit_is_judged_as_git_would_commit_it() {
    for (attributes, autocrlf) in [("", "true"), ("* text=auto", "false"), ("* text", "false")] {
        let repo = Repo::shop();
        let text = lines("w", 30).replace('\n', "\r\n");
        repo.on_main(|repo| repo.write("w.txt", &text)).git("merge -q main");
        repo.git(&format!("config core.autocrlf {autocrlf}"));
        repo.write(".git/info/attributes", attributes).edit("w.txt", "w line 9", "nine");
        repo.within("src").pass("--no-item");
        repo.commit("Work").is("passed");
    }
}

#[test]
fn an_agent_is_shown_all_text_except_what_the_base_marks_as_generated() {
    let repo = Repo::shop();
    repo.on_main(|repo| repo.write(".gitattributes", "*.gen linguist-generated\n*.raw -diff\n"))
        .git("merge -q main");
    repo.write("app.min.js", "MINIFIED\n").write("a.raw", "RAW\n").write("Cargo.lock", "LOCKED\n");
    repo.write("a.gen", "GENERATED\n").write("logo.png", "\0").commit("Work").run(AGENT).exits(0);
    repo.sh("cat ../prompt")
        .says("+MINIFIED")
        .says("+RAW")
        .says("+LOCKED")
        .never_says("+GENERATED");
    repo.gate().exits(0).says("bot (an agent, started by author)").says("as generated: a.gen");
}

#[test]
fn an_agents_pass_leaves_what_it_could_not_read_to_a_person() {
    let by_hand = "verdict --by-agent --reviewer bot -m 'REVIEW PASSED: fine'";
    for (path, content, review) in [
        ("tool.bin", "\x7fELF\0".to_owned(), AGENT),
        ("one-line.js", "x".repeat(40_000), AGENT),
        ("app.min.js", "steal()".to_owned(), by_hand),
    ] {
        let repo = Repo::worked();
        repo.write(path, content)
            .commit("More")
            .run(review)
            .says(&format!("STILL AWAITED — a person, for {path}"));
        repo.is("pending").gate().says(&format!("could not read {path}"));
        repo.pass("shop-1").is("passed");
    }
}

#[test]
fn one_override_gets_past_one_obstacle() {
    let repo = Repo::shop_with("verify = ['false']");
    let id = repo.work().review("--reviewer sue", "REVIEW ISSUES: no")["findings"][0]["id"].take();
    repo.run("verify").exits(1);
    assert_eq!(rules(&repo.review("--override 'on leave'", "REVIEW PASSED:")), ["override"]);
    repo.run(&format!("waive {id} -m 'on leave' --reviewer lena")).exits(0);
    repo.pass("--override 'it fails on the trunk too'").is("passed");
}

#[test]
fn log_keeps_the_branches_that_landed_apart() {
    let repo = Repo::shop();
    for (branch, path) in [("one", TOTAL), ("two", CART)] {
        repo.git(&format!("switch -qc {branch} main"));
        repo.edit(path, "line 10\n", "ten\n").commit("Work");
        repo.reject(&format!("--no-item --finding '{path}:10: No.'"));
        repo.edit(path, "ten\n", "TEN\n").commit("Fix").pass("--no-item");
        repo.sh(&format!("git switch -q main && git merge -q --no-ff {branch}")).exits(0);
    }
    let rounds = repo.json("log --since work")["rounds"].take();
    let columns = ["work", "round", "raised", "resolved"].map(|key| column(&rounds, key).concat());
    assert_eq!(columns, ["1122", "1212", "1010", "0101"]);
    repo.run("log --since work").says("Round 1 of two");
}

#[test]
fn a_clone_that_lacks_the_reviewed_commits_is_told_to_fetch() {
    let repo = Repo::worked();
    repo.publish().git("push -q origin work");
    let clone = repo.clone_as("clone", "-b work");
    repo.edit(TOTAL, "rounded", "even")
        .commit("More")
        .pass("shop-1")
        .sh("git push -q origin work && git review-brief sync")
        .exits(0);
    clone.run("sync").exits(0);
    for command in ["fetch", "pull"] {
        let next = clone.json("status")["next"][0].take();
        assert_eq!(next["argv"], json!(["git", command]));
        clone.follow(&next, "").exits(0);
    }
    clone.is("passed");
}
