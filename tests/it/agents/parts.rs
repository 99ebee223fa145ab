//! A change that is too large for one prompt.

use std::collections::BTreeSet;

use super::{assert_tidy, large_change, unnumbered};
use crate::harness::*;
use crate::reviews::{TOTAL, finding, sidecar};

/// Saves each prompt as `~/seen/N` or `~/seen/whole`, and then runs `script` with that `$part`.
fn run(repo: &Repo, args: &str, script: &str) -> Ran {
    let opening = "mkdir -p ~/seen; cat > ~/prompt-$$
        part=$(sed -n 's/^# The patch, part \\([0-9]*\\) of.*/\\1/p' ~/prompt-$$); part=${part:-whole}
        mv ~/prompt-$$ ~/seen/$part; echo $part >> ~/starts";
    repo.script("../robot", &format!("#!/bin/sh\n{opening}\n{script}\n"));
    repo.run(&format!("run shop-1 {args} --command ~/robot"))
}

/// A change of two parts. The first has [`TOTAL`].
fn two_parts(settings: &str) -> Repo {
    let repo = Repo::shop_with(&format!("review.patch_kib = 1\n{settings}"));
    repo.write("src/cart/new.py", lines("new", 40)).work();
    repo
}

#[test]
fn every_line_of_a_real_change_is_in_one_part_and_few_run_at_once() {
    let repo = large_change("review.patch_kib = 64");
    let script = "touch ~/busy-$$; ls ~ | grep -c ^busy- >> ~/at-once; ls src/model/mod.rs src/git/mod.rs >&2 || exit
        sleep 0.1; rm ~/busy-$$; echo REVIEW PASSED:";
    run(&repo, "--jobs 2", script).exits(0);
    assert_eq!(repo.is("passed").records().len(), 1);
    assert!(repo.read("../at-once").lines().all(|count| ["1", "2"].contains(&count)));

    let parts = repo.read("../starts").lines().count() - 1;
    assert!(parts >= 4, "{parts}");
    let mut seen = String::new();
    for part in 1..=parts {
        let prompt = repo.read(format!("../seen/{part}"));
        assert!(prompt.contains("Work on shop-1") && unnumbered(&prompt).len() <= 64 << 10);
        seen += &unnumbered(&prompt);
    }
    let files = |patch: &str| -> BTreeSet<String> {
        format!("\n{patch}").trim_end().split("\ndiff --git ").map(str::to_owned).collect()
    };
    let patch = repo.run("diff shop-1").out;
    assert!(seen.len() == patch.len() && files(&seen) == files(&patch));
    assert!(!repo.read("../seen/whole").contains("diff --git"));
    assert_tidy(&repo);
}

#[test]
fn a_part_that_fails_records_nothing_and_no_finished_reply_is_asked_for_again() {
    let repo = large_change("review.patch_kib = 64");
    let script =
        "[ $part != 3 ] || [ -e ~/fixed ] || { echo Over quota; exit 1; }; echo REVIEW PASSED:";
    run(&repo, "--jobs 1", script)
        .exits(2)
        .says("Over quota")
        .says("nothing was recorded")
        .says("2 finished replies are kept");
    assert!(repo.records().is_empty());
    assert_tidy(&repo);
    run(repo.write("../fixed", ""), "--jobs 1", script).exits(0).says("kept from an earlier run");
    assert!(repo.read("../starts").starts_with("1\n2\n3\n3\n4\n"));
    assert_eq!(repo.is("passed").sh("ls .git/review-brief/replies").out, "");
}

#[test]
fn a_kept_reply_is_not_used_for_other_code() {
    let repo = two_parts("");
    let script = "[ $part != whole ] || exit 1; echo REVIEW PASSED:";
    run(&repo, "", script).exits(2).says("2 finished replies are kept");
    run(repo.edit("src/cart/new.py", "line 7", "line 8"), "", script).never_says("earlier run");
}

#[test]
fn findings_that_repeat_are_merged_and_an_accept_has_to_answer_them() {
    let repo = two_parts("");
    let found = json!({
        "criteria": [{ "index": 1, "status": "partial", "note": "NOTE_of_a_part" }],
        "findings": [finding("IMPORTANT", &format!("b/{TOTAL}"), 10), finding("NIT", TOTAL, 11)],
    });
    let script = |whole: &str| {
        repo.write("../part", found.to_string()).write("../whole", whole);
        "if [ $part = whole ]; then cat ~/whole; else cat ~/part; fi"
    };
    let refused = run(&repo, "--json", script("REVIEW PASSED:\nDismissed 1:")).exits(3).json();
    assert_eq!(rules(&refused), ["parts"]);
    let prompt = repo.read("../seen/whole");
    assert_eq!(
        (prompt.matches("IMPORTANT: mend 10").count(), prompt.matches("\n## Finding").count()),
        (1, 2)
    );
    assert!(prompt.contains("   10 +rounded 10\n") && prompt.contains("NOTE_of_a_part"));

    run(&repo, "", script("REVIEW PASSED:\n- **Dismissed 1:** ties cannot occur")).exits(0);
    let review = sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10)]);
    run(repo.is("passed"), "", script(&with(review, json!({ "criteria": [] })).to_string()))
        .exits(0);
    repo.is("rejected");
}

#[test]
fn a_part_that_rejects_in_prose_objects_too() {
    let script =
        "if [ $part = 2 ]; then echo REVIEW ISSUES: it loses data; else echo REVIEW PASSED:; fi";
    let repo = two_parts("");
    run(&repo, "", script).exits(3).says("objections unanswered: finding 1");
    assert!(repo.records().is_empty() && repo.read("../seen/whole").contains("it loses data"));
}

#[test]
fn a_layer_gets_the_patch_in_parts_as_well() {
    let repo = two_parts("[[layer]]\nname = 'blind'\nask = 'Look.'\nsees = ['patch']");
    let script =
        "if [ $part = whole ]; then echo REVIEW PASSED:; else echo '{\"findings\": []}'; fi";
    run(&repo, "--jobs 1", script).exits(0).says("layer blind, part 2 of 2: started");
    assert_eq!(repo.read("../starts"), "1\n2\n1\n2\nwhole\n");
}

#[test]
fn each_part_has_the_projects_rules_and_the_callers() {
    let repo = Repo::shop_with("review.patch_kib = 1");
    repo.on_main(|repo| {
        repo.write("REVIEW.md", "Money is never a float.\n")
            .write("src/fees.py", "def monthly_fee():\n    return 1\n")
            .write("src/bill.py", "print(monthly_fee())\n")
    });
    repo.git("merge -q main");
    repo.edit("src/fees.py", "fee()", "fee(plan)")
        .write("src/cart/new.py", lines("new", 40))
        .work();
    run(&repo, "", "echo REVIEW PASSED:").exits(0);
    for part in ["1", "2", "whole"] {
        repo.sh(&format!("cat ../seen/{part}"))
            .says("│ Money is never a float.")
            .says("search for its users")
            .says("src/bill.py:1 uses `monthly_fee`");
    }
}

#[test]
fn an_enormous_line_or_file_is_named() {
    let repo = Repo::worked();
    repo.write("table.py", "row\n".repeat(3 << 20));
    run(repo.write("bundle.js", "é".repeat(700_000)), "", "echo REVIEW PASSED:")
        .exits(0)
        .says("table.py is so large")
        .says("bundle.js has a line so long");
    let prompt = repo.read("../seen/whole");
    assert!(prompt.len() < 64 << 10 && prompt.contains(" more bytes on this line]"));
}

#[test]
fn an_objection_is_neither_played_down_nor_lost() {
    let repo = two_parts("");
    let found = [finding("BLOCKER", TOTAL, 10), finding("IMPORTANT", "nowhere.py", 3)];
    repo.write("../part", json!({ "findings": found }).to_string());
    let settled = |whole: String| {
        repo.write("../whole", whole);
        run(&repo, "", "if [ $part = whole ]; then cat ~/whole; else cat ~/part; fi")
    };
    let ship = |summary: &str| {
        let review = sidecar("SHIP", &[finding("NIT", TOTAL, 10)]);
        with(review, json!({ "criteria": [], "summary": summary })).to_string()
    };
    settled(ship("Fine.")).exits(3).says(&format!("finding 1 ({TOTAL}:10 mend 10)"));
    settled(ship("Dismissed 1: a nit\nDismissed 2: no such file")).exits(0);
    repo.is("passed");
    settled("REVIEW ISSUES: see the parts".to_owned()).exits(0);
    repo.run("feedback").says(&format!("{TOTAL}:10: BLOCKER: mend 10")).says("mend 3");
}

#[test]
fn a_file_that_is_too_long_for_a_brief_is_reviewed_in_parts() {
    let repo = Repo::worked();
    run(repo.write("table.py", lines("row", 21_000)), "", "echo REVIEW PASSED:").exits(0);
    assert_eq!(repo.sh("cat ../seen/[0-9] | grep -c '+row line'").out, "21000\n");
}
