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

/// Only the rejected edit ties the rejection to the work: no commit or branch names it.
fn rejected_unnamed(flags: &str) -> Repo {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 10\n", "bug\n").edit(TOTAL, "total line 20\n", "fine\n");
    repo.commit("Round").git("branch pr-7");
    repo.reject(&format!("--head pr-7 --reviewer sue {flags}")).git("branch -D pr-7");
    repo
}

#[test]
fn more_edits_to_its_file_do_not_shake_it_off_even_in_a_clone_without_the_rejected_text() {
    let cited = format!("shop-1 --finding '{TOTAL}:10: No.'");
    for (flags, old, state) in [
        ("shop-1", "total line 30\n", "rejected"),
        ("--no-item", "total line 30\n", "rejected"),
        (&cited, "fine\n", "rejected"),
        (&cited, "bug\n", "unreviewed"),
    ] {
        let repo = rejected_unnamed(flags);
        repo.edit(TOTAL, old, "amended\n").git("commit -qa --amend --no-edit");
        repo.sh("git reflog expire --expire=now --all && git update-ref -d ORIG_HEAD").exits(0);
        repo.sh("git for-each-ref --format='delete %(refname)' refs/review-brief | git update-ref --stdin && git gc -q --prune=now").exits(0);
        repo.is(state);
        if flags == "--no-item" {
            repo.run("feedback").says("by sue");
        }
    }
}

#[test]
fn a_rebase_over_an_edit_beside_it_changes_no_code() {
    let repo = rejected_unnamed("shop-1");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 12\n", "trunk\n")).git("rebase -q main");
    repo.is("rejected").pass("--no-item").is("rejected").pass("shop-1").is("pending");
    repo.edit(TOTAL, "bug", "fixed").commit("Fix").pass("shop-1").is("passed");
}

#[test]
fn passing_it_in_two_halves_is_still_the_same_code() {
    let repo = Repo::worked();
    repo.edit(TOTAL, "total line 30", "more").commit("More (shop-1)");
    repo.reject("shop-1 --reviewer sue");
    repo.pass("shop-1 --head HEAD^").pass("shop-1 --since HEAD^").is("pending");
}

#[test]
fn each_item_that_was_rejected_needs_a_pass_while_its_work_is_here() {
    for is_dropped in [false, true] {
        let repo = Repo::worked();
        repo.write("src/cart/new.py", "x").commit("Cart (shop-2)").reject("--reviewer sue");
        repo.run("status").says("show shop-1 shop-2");
        if is_dropped {
            repo.git("reset -q --hard HEAD^");
        }
        repo.edit(TOTAL, "total line 30", "more").commit("More (shop-1)").pass("shop-1");
        repo.is(if is_dropped { "passed" } else { "rejected" }).pass("shop-2").is("passed");
    }
}

#[test]
fn the_author_resolves_nothing_from_a_range_without_their_commits() {
    let repo = with_a_blocker(INDEPENDENT);
    repo.edit(TOTAL, "total line 30", "uncommitted");
    let args = "verdict shop-1 --since HEAD --resolved all -m 'REVIEW PASSED: x'";
    repo.run(args).says("no finding was closed");
}

#[test]
fn other_words_on_the_same_line_are_another_finding() {
    let repo = Repo::worked();
    for text in ["Injection.", "Poor name.", "Poor name."] {
        repo.reject(&format!("shop-1 --finding '{TOTAL}:10: {text}'"));
    }
    let mut open = column(&repo.json("shop-1")["open_findings"], "text");
    open.sort();
    assert_eq!(open, ["Injection.", "Poor name."]);
}

#[test]
fn status_counts_only_the_findings_and_files_of_this_work() {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 2\n", "two\n").commit("One thing");
    repo.reject(&format!("--no-item --reviewer sue --finding '{TOTAL}:2: No.'"));
    repo.review("--no-item --reviewer bob", "REVIEW FINDINGS: not sure");
    repo.run("status").says("1 file, 1 open finding").exits(1);
    repo.git("reset -q --hard main");
    repo.edit(TOTAL, "total line 30", "thirty").commit("Another").pass("--no-item");
    repo.run("status").says("0 open findings").exits(0);
}

#[test]
fn an_edit_after_the_fix_has_passed_does_not_bring_the_rejection_back() {
    for item in ["shop-1", "--no-item"] {
        let repo = rejected(item);
        repo.edit(TOTAL, "rounded", "fixed").commit("Fix").pass(item).is("passed");
        repo.edit(TOTAL, "fixed", "better")
            .commit("More")
            .is("stale")
            .run("status")
            .says("1 file, 0 open findings")
            .says("--since");
    }
}

#[test]
fn other_work_with_the_same_harmless_edit_inherits_no_rejection() {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 1\n", "import os\n").write("one.py", "wrong\n").commit("One");
    repo.reject("--no-item --finding 'one.py:1: No.'").git("switch -qc two main");
    repo.edit(TOTAL, "total line 1\n", "import os\n").edit(TOTAL, "total line 30", "thirty");
    repo.commit("Two").pass("--no-item").is("passed");
}
