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
        let passed = repo.run(&format!("verdict {item} --reviewer bob -m 'REVIEW PASSED: fine'"));
        assert!(passed.exits(0).out.starts_with("STILL AWAITED — an answer to f-"));
        repo.is("rejected").pass(&format!("{item} --resolved all")).is("rejected");
        repo.pass(&format!("{item} --override 'the data is rebuilt at start'")).is("passed");
        repo.run(&format!("log {item}")).says("waived by reviewer: │ the data is rebuilt at start");
    }
}

#[test]
fn another_base_or_an_amended_message_is_still_the_same_code() {
    let repo = rejected("shop-1");
    repo.on_main(|repo| repo.write("elsewhere", "x"));
    repo.sh("git rebase -q main && git commit -q --amend -m 'Reworded (shop-1)'").exits(0);
    repo.pass("shop-1 --resolved all").is("rejected");
}

#[test]
fn the_rejecting_reviewer_changes_their_mind_by_hand_and_not_through_run() {
    let repo = rejected("shop-1");
    repo.run("run shop-1 --reviewer sue --command 'cat >/dev/null; echo REVIEW PASSED: fine'");
    assert_eq!(repo.records().len(), 2);
    repo.is("rejected").pass("shop-1 --reviewer sue").is("passed");
}

#[test]
fn resolved_never_counts_on_the_code_that_was_rejected() {
    let repo = with_a_blocker("");
    repo.pass("shop-1 --resolved all").is("rejected").git("branch copy");
    repo.edit(TOTAL, "rounded", "even").commit("Fix").pass("shop-1 --resolved all").is("passed");
    repo.run("status --head copy").says("rejected —");
}

#[test]
fn under_independent_the_author_resolves_nothing() {
    let repo = with_a_blocker(INDEPENDENT);
    repo.edit(TOTAL, "total line 30", "other").commit("More (shop-1)");
    repo.review("shop-1 --resolved all --reviewer author", "REVIEW PASSED: fine");
    assert_eq!(column(&repo.json("shop-1")["open_findings"], "line"), ["10"]);
}

#[test]
fn a_rejection_in_prose_is_one_finding_that_another_reviewer_has_to_answer() {
    let repo = rejected("shop-1");
    assert_eq!(column(&repo.json("feedback")["findings"], "text"), ["wrong"]);
    repo.edit(TOTAL, "rounded", "even").commit("Fix").pass("shop-1").is("rejected");
    repo.pass("shop-1 --resolved all").is("passed");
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
fn it_stands_when_its_edits_are_gone_until_somebody_says_so() {
    let repo = rejected("shop-1");
    repo.git("revert --no-edit HEAD");
    repo.write("src/cart/new.py", "x").commit("Cart (shop-2)").pass("shop-2").is("rejected");
    repo.pass("shop-2 --resolved all").is("passed");
}

#[test]
fn one_in_a_note_or_a_comment_holds_until_a_pass_has_seen_it() {
    let repo = Repo::worked();
    repo.pass("shop-1")
        .git("notes --ref=review-brief append -m 'REVIEW ISSUES: shop-1 loses data'");
    repo.is("rejected").run("feedback").says("a hand-written note says REVIEW ISSUES");
    repo.pass("shop-1").is("passed");

    let comment = json!({ "author": "sue", "text": "REVIEW ISSUES: LEAK", "created_at": "2999-01-01T00:00:00Z" });
    repo.beads(&[with(bead("shop-1"), json!({ "comments": [comment] }))]).commit("Export");
    repo.is("rejected").run("status").says("a tracker comment says").never_says("LEAK");
    repo.pass("--no-item").is("passed");
}

#[test]
fn a_persons_pass_closes_their_finding_only_if_it_takes_in_the_rejected_work() {
    for script in [":", "git rebase -q main"] {
        let repo = rejected("shop-1");
        repo.pass("shop-1").write("README", "x").commit("Docs (shop-1)");
        repo.on_main(|repo| repo.write("other", "")).sh(script).exits(0);
        repo.pass("shop-1 --since HEAD^ --reviewer sue").is("rejected");
        repo.pass("shop-1 --reviewer sue").is("passed");
    }
    let repo = rejected("shop-1");
    repo.git("switch -qc part-two main");
    repo.write("README", "x").commit("Docs (shop-1)").pass("--reviewer sue").is("rejected");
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
        repo.git("branch -m renamed");
        repo.pass("--no-item").is("rejected");
    }
}

#[test]
fn a_branchs_name_keeps_an_open_finding_and_opens_no_account() {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 2\n", "two\n").commit("One thing").reject("--no-item");
    repo.git("reset -q --hard main");
    repo.write("other", "x").commit("Another\n\nLEAK").is("rejected");
    repo.run("--no-item --release").exits(3).never_says("LEAK");
    repo.git("branch -m another");
    repo.is("unreviewed").run("--no-item").says("(round 1)");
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
    for (flags, old) in [
        ("shop-1", "total line 30\n"),
        ("shop-1", "bug\n"),
        ("--no-item", "total line 30\n"),
        (&cited, "fine\n"),
        (&cited, "bug\n"),
    ] {
        let repo = rejected_unnamed(flags);
        repo.edit(TOTAL, old, "amended\n").git("commit -qa --amend --no-edit");
        repo.sh("git reflog expire --expire=now --all && git update-ref -d ORIG_HEAD").exits(0);
        repo.sh("git for-each-ref --format='delete %(refname)' refs/review-brief | git update-ref --stdin && git gc -q --prune=now").exits(0);
        repo.is("rejected");
        if flags == "--no-item" {
            repo.run("feedback").says("by sue");
        }
    }
}

#[test]
fn a_rebase_over_an_edit_beside_it_changes_no_code() {
    let repo = rejected_unnamed("shop-1");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 12\n", "trunk\n")).git("rebase -q main");
    repo.is("rejected").pass("shop-1 --resolved all").is("rejected");
    repo.edit(TOTAL, "bug", "fixed").commit("Fix").pass("shop-1 --resolved all").is("passed");
}

#[test]
fn passing_it_in_two_halves_is_still_the_same_code() {
    let repo = Repo::worked();
    repo.edit(TOTAL, "total line 30", "more").commit("More (shop-1)");
    repo.reject("shop-1 --reviewer sue");
    repo.pass("--head HEAD^ --resolved all").pass("--since HEAD^ --resolved all").is("rejected");
}

#[test]
fn a_finding_on_several_items_is_closed_once() {
    let repo = Repo::worked();
    repo.write("src/cart/new.py", "x").commit("Cart (shop-2)").reject("--reviewer sue");
    repo.run("status").says("feedback shop-1 shop-2");
    assert_eq!(repo.json("list")["branches"][0]["open_findings"], 1);
    repo.edit(TOTAL, "total line 30", "more").commit("More (shop-1)");
    repo.run("status").says("sue's turn").says("show shop-1 shop-2");
    repo.pass("shop-1 --resolved all").is("passed");
    assert_eq!(repo.json("shop-2")["open_findings"], json!([]));
}

#[test]
fn the_author_resolves_nothing_from_a_range_without_their_commits() {
    let repo = with_a_blocker(INDEPENDENT);
    repo.edit(TOTAL, "total line 30", "uncommitted");
    let args = "verdict shop-1 --since HEAD --resolved all -m 'REVIEW PASSED: x'";
    repo.run(args).says("was not closed");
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
fn a_line_that_the_base_has_anyway_ties_nothing() {
    let repo = Repo::shop();
    repo.on_main(|repo| repo.edit(TOTAL, "total line 40\n", "});\n")).git("merge -q main");
    repo.edit(TOTAL, "total line 2\n", "total line 2\n});\n").commit("One thing");
    repo.reject(&format!("--no-item --finding '{TOTAL}:3: No.'")).git("switch -qc other main");
    repo.edit(TOTAL, "total line 20\n", "total line 20\n});\n").commit("Another").is("unreviewed");
}

#[test]
fn an_edit_after_the_fix_has_passed_does_not_bring_the_rejection_back() {
    for item in ["shop-1", "--no-item"] {
        let repo = rejected(item);
        repo.edit(TOTAL, "rounded", "fixed")
            .commit("Fix")
            .pass(&format!("{item} --resolved all"))
            .is("passed");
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

#[test]
fn a_record_names_the_findings_that_it_leaves_open_and_does_not_repeat_them() {
    let repo = Repo::worked();
    repo.reject(&format!("shop-1 --finding '{TOTAL}:10: WORDS'"));
    repo.write("more", "").commit("More").reject(&format!("shop-1 --finding '{TOTAL}:11: Other.'"));
    let records = repo.records();
    assert_eq!(records.iter().filter(|it| it.to_string().contains("WORDS")).count(), 1);
    repo.run("report --format markdown").says("WORDS").says("open since round 1");
}

#[test]
fn a_line_that_the_change_adds_is_not_latent() {
    let repo = with_a_blocker("");
    repo.edit(TOTAL, "total line 30\n", "new\n").commit("More");
    let latent =
        [20, 30].map(|line| with(finding("IMPORTANT", TOTAL, line), json!({ "origin": "latent" })));
    let verdict = repo.review("shop-1", sidecar("SHIP-WITH-FIXES", &latent));
    assert_eq!(column(&verdict["findings"], "duty")[..2], ["follow-up", "fix"]);
}
