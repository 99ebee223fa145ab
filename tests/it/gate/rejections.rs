//! A rejection stands until it is answered.

use super::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

fn rejected(item: &str) -> Repo {
    let repo = Repo::worked();
    repo.reject(&format!("{item} --reviewer sue"));
    repo
}

fn with_a_blocker(settings: &str) -> Repo {
    let repo = reviewed(settings);
    let review = sidecar("SHIP-WITH-FIXES", &[finding("BLOCKER", TOTAL, 10)]);
    assert_eq!(repo.review("shop-1 --reviewer sue", review)["route"], "fix");
    repo
}

#[test]
fn another_reviewers_pass_on_the_same_code_needs_an_override() {
    for item in ["shop-1", "--no-item"] {
        let repo = rejected(item);
        repo.pass(item).is("pending").gate().exits(3).says("the very code that sue rejected");
        repo.pass(&format!("{item} --override 'the data is rebuilt at start'")).is("passed");
    }
}

#[test]
fn another_base_or_an_amended_message_is_still_the_same_code() {
    let repo = rejected("shop-1");
    repo.on_main(|repo| repo.write("elsewhere", "x"));
    repo.sh("git rebase -q main && git commit -q --amend -m 'Reworded (shop-1)'").exits(0);
    repo.pass("shop-1").is("pending");
}

#[test]
fn the_rejecting_reviewer_changes_their_mind_by_hand_and_not_through_run() {
    let repo = rejected("shop-1");
    repo.run("run shop-1 --reviewer sue --command 'cat >/dev/null; echo REVIEW PASSED: fine'");
    assert_eq!(repo.records().len(), 2);
    repo.is("pending").pass("shop-1 --reviewer sue").is("passed");
}

#[test]
fn closing_every_finding_answers_it() {
    with_a_blocker("").pass("shop-1 --resolved all").is("passed");
}

#[test]
fn under_independent_the_author_resolves_nothing() {
    let repo = with_a_blocker(INDEPENDENT);
    repo.edit(TOTAL, "total line 30", "other").commit("More (shop-1)");
    repo.review("shop-1 --resolved all --reviewer author", "REVIEW PASSED: fine");
    assert_eq!(column(&repo.json("shop-1")["open_findings"], "line"), ["10"]);
}

#[test]
fn changed_code_takes_anybodys_pass() {
    rejected("shop-1").edit(TOTAL, "rounded", "even").commit("Fix").pass("shop-1").is("passed");
}

#[test]
fn undecided_is_no_rejection() {
    let repo = Repo::worked();
    repo.review("shop-1 --reviewer sue", "REVIEW FINDINGS: not sure");
    repo.is("pending").pass("shop-1").is("passed");
}

#[test]
fn a_pass_on_other_files_does_not_clear_it_in_a_queue() {
    let repo = Repo::worked();
    repo.pass("shop-1").reject("--no-item --reviewer sue").git("switch -qc other main");
    repo.write("README", "x").commit("Docs").pass("--no-item").git("switch -qc queue main");
    repo.sh("git merge -q --no-ff work && git merge -q --no-ff other").exits(0);
    repo.gate().exits(3).says("REVIEW ISSUES from sue");
}

#[test]
fn it_ends_when_its_edits_are_gone() {
    let repo = rejected("shop-1");
    repo.git("revert --no-edit HEAD");
    repo.write("src/cart/new.py", "x").commit("Cart (shop-2)").pass("shop-2").is("passed");
}

#[test]
fn a_later_one_in_a_note_or_a_comment_is_shown() {
    let repo = Repo::worked();
    repo.pass("shop-1")
        .git("notes --ref=review-brief append -m 'REVIEW ISSUES: shop-1 loses data'");
    repo.run("status").says("REVIEW ISSUES");

    let repo = Repo::worked();
    let comment = json!({ "author": "sue", "text": "REVIEW ISSUES: LEAK", "created_at": "2999-01-01T00:00:00Z" });
    repo.pass("shop-1").beads(&[with(bead("shop-1"), json!({ "comments": [comment] }))]);
    repo.commit("Export").run("status").says("REVIEW ISSUES").never_says("LEAK");
}

#[test]
fn a_pass_on_only_another_file_says_nothing_of_the_rejected_code() {
    let repo = rejected("shop-1");
    repo.pass("shop-1").write("README", "x").commit("Docs (shop-1)");
    repo.pass("shop-1 --since HEAD^").is("pending").pass("shop-1").is("passed");
}

#[test]
fn a_verdict_warns_where_it_will_not_mean_what_its_reviewer_thinks() {
    let repo = Repo::worked();
    repo.write("scratch.txt", "x").run("verdict -m 'REVIEW PASSED: x'").says("--exclude PATH");
    repo.git("switch -q --detach");
    repo.run("verdict --no-item -m 'REVIEW ISSUES: x'").says("cannot follow the work");
}

#[test]
fn a_branchs_finding_follows_a_new_file_that_is_moved_and_edited() {
    for commit in ["-m Move", "--amend --no-edit"] {
        let repo = Repo::shop();
        repo.write("new.py", lines("new", 30)).commit("Add");
        repo.run("verdict -m 'REVIEW ISSUES: no' --finding 'new.py:20: blocker: No eval.'")
            .exits(0);
        repo.git("mv new.py src/moved.py");
        repo.write("src/moved.py", format!("# A helper\n{}", lines("new", 30)));
        repo.git(&format!("commit -qa {commit}"));
        repo.is("rejected").run("feedback").says("src/moved.py:21: BLOCKER: No eval.");
        assert_eq!(repo.review("--no-item", "REVIEW PASSED: fine")["route"], "fix");
    }
}

#[test]
fn other_work_under_an_abandoned_branchs_name_starts_afresh_even_in_the_same_file() {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 2\n", "two\n").commit("One thing");
    repo.run(&format!("verdict -m 'REVIEW ISSUES: no' --finding '{TOTAL}:2: No.'")).exits(0);
    repo.git("reset -q --hard main");
    repo.edit(TOTAL, "total line 30", "thirty").commit("Another").is("unreviewed");
    repo.run("--no-item").says("(round 1)");
    repo.pass("--no-item").is("passed");
}
