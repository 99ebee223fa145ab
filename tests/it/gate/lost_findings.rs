//! Honest mistakes that could leave a finding behind while its code lands.

use super::*;
use crate::reviews::TOTAL;

const SUE: &str = "--no-item --reviewer sue";
const BOT: &str = "--no-item --reviewer bot --by-agent";

/// A branch with no item, whose second commit Sue has rejected at its line.
fn rejected() -> Repo {
    let repo = Repo::shop_with("");
    repo.edit(TOTAL, "total line 5\n", "fine\n").commit("First");
    repo.edit(TOTAL, "total line 25\n", "eval(x)\n").commit("Second");
    repo.reject(&format!("{SUE} --finding '{TOTAL}:25: injection'"));
    repo
}

#[test]
fn a_resolution_does_not_count_where_its_fix_is_missing() {
    for (since, amend) in [("", false), ("--since HEAD~", false), ("", true)] {
        let repo = rejected();
        repo.git("tag faulty");
        repo.edit(TOTAL, "eval(x)\n", "int(x)\n");
        repo.git(if amend { "commit -qa --amend --no-edit" } else { "commit -qam Fix" });
        repo.pass(&format!("--no-item --resolved all {since}"));
        repo.pass(BOT).is("passed").git("reset -q --hard faulty");
        repo.edit(TOTAL, "total line 35\n", "more\n").commit("More").pass(BOT).is("rejected");
    }
}

#[test]
fn it_still_counts_when_the_fix_is_edited() {
    for commit in ["commit -qa --amend --no-edit", "commit -qam Again"] {
        let repo = rejected();
        repo.write("tests/test_total.py", "one\n").commit("Test").pass(SUE).is("passed");
        repo.write("tests/test_total.py", "two\n").git(commit);
        repo.is("stale");
    }
}

#[test]
fn a_pass_on_the_commit_below_resolves_nothing_above_it() {
    let repo = rejected();
    repo.pass(&format!("{SUE} --head HEAD~"));
    repo.write("other", "x\n").commit("Other").pass(BOT).is("rejected");
}

#[test]
fn a_finding_follows_an_amended_commit_to_a_branch_of_another_name() {
    let repo = rejected();
    repo.git("branch -m renamed");
    repo.edit(TOTAL, "eval(x)\n", "eval(x)  # noqa\n").git("commit -qa --amend --no-edit");
    repo.is("rejected");
}

#[test]
fn a_pass_brings_along_what_it_left_open() {
    let repo = rejected();
    repo.edit(TOTAL, "eval(x)\n", "eval(x)  # noqa\n").commit("Hush").pass(BOT);
    repo.on_main(|repo| repo.write("other", ""));
    repo.sh("git switch -qc squashed main && git merge -q --squash work").exits(0);
    repo.commit("Squashed").is("rejected").pass(SUE).is("passed");
}

#[test]
fn a_rebase_over_a_rename_is_no_fix() {
    let repo = rejected();
    repo.on_main(|repo| {
        repo.git(&format!("mv {TOTAL} src/moved.py"));
        repo
    });
    repo.git("rebase -q main");
    repo.pass("--no-item --resolved all").is("rejected");
}

#[test]
fn a_rejection_by_hand_holds_every_range_that_uses_a_pass_on_its_item() {
    let repo = Repo::shop_with("");
    repo.edit(TOTAL, "total line 5\n", "fine\n").commit("No id").pass("shop-1").is("passed");
    repo.git("notes --ref=review-brief append -m 'REVIEW ISSUES: shop-1 loses data'");
    repo.is("rejected").pass("shop-1").is("passed");
}
