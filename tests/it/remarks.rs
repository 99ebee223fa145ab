//! After a verdict: `feedback`, `reply`, `waive` and `bypass`, and what the next brief shows of them.

use crate::gate::signed::with_signers;
use crate::harness::*;
use crate::reviews::{TOTAL, reviewed, sidecar};

/// Rejects the work with two findings and a NIT, and returns their ids.
fn rejected(repo: &Repo, args: &str) -> [String; 3] {
    let findings = [(10, "FIRST"), (20, "blocker: SECOND"), (30, "nit: THIRD")]
        .map(|(line, text)| format!("--finding '{TOTAL}:{line}: {text}'"));
    let verdict =
        repo.review(&format!("{args} {}", findings.join(" ")), "REVIEW ISSUES: no\n\nPROSE");
    column(&verdict["findings"], "id").try_into().unwrap()
}

fn open(repo: &Repo) -> Vec<String> {
    column(&repo.json("log")["open_findings"], "text")
}

#[test]
fn feedback_has_the_whole_review_and_each_finding_at_its_present_line() {
    let repo = Repo::worked();
    repo.run("feedback").exits(0).says("no verdict yet");
    rejected(&repo, "");
    repo.review("--reviewer other", "REVIEW FINDINGS: \x1b[2Junsure");
    repo.edit(TOTAL, "total line 1\n", "one\ntwo\n").edit(TOTAL, "rounded 10", "fixed");
    let text = repo.run("feedback").exits(0).says("PROSE").says("unsure").never_says("\x1b").out;
    let rows = text.lines().filter(|line| line.starts_with(TOTAL));
    assert_eq!(
        rows.map(|row| &row[TOTAL.len()..row.find("  (").unwrap()]).collect::<Vec<_>>(),
        [":11: IMPORTANT: FIRST", ":21: BLOCKER: SECOND", ":31: NIT: THIRD"]
    );
    repo.within("src/cart").run("feedback").says("../billing/total.py:21: ");
    let findings = &repo.json("feedback")["findings"];
    assert_eq!(column(findings, "line"), ["null", "21", "31"]);
    assert_eq!(column(findings, "open"), ["true", "true", "false"]);
    repo.run("log").says("git review-brief feedback shop-1");
}

#[test]
fn the_next_reviewer_reads_the_rejection_the_replies_and_what_was_dismissed() {
    let repo = reviewed("");
    let [first, second, nit] = rejected(&repo, "--by-agent");
    assert_eq!(repo.json(&format!("reply {} -m DISPUTED", &first[..6]))["open"], true);
    repo.run(&format!("reply {nit} -m '-TASTE\n\nPatch'")).exits(0);
    assert_eq!(repo.json(&format!("waive {second} -m LATER --reviewer lena"))["open_findings"], 1);
    assert_eq!(open(repo.is("rejected")), ["FIRST"]);

    repo.write("more", "").run("run --command 'cat > ~/prompt; echo REVIEW FINDINGS:'").exits(0);
    for brief in [repo.run(""), repo.sh("cat ../prompt")] {
        brief
            .says("│ REVIEW ISSUES: no │ │ PROSE")
            .says("│ THIRD reply from author: │ -TASTE │ │ Patch")
            .says("│ FIRST reply from author: │ DISPUTED")
            .says("│ SECOND waived by lena: │ LATER")
            .says("replies to findings: 2 answers");
    }
    let answer =
        json!({ "prior_findings": [{ "id": first, "status": "refuted", "note": "TRUE" }] });
    assert_eq!(repo.review("", with(sidecar("SHIP", &[]), answer))["route"], "accept");
    let brief = repo.commit("More (shop-1)").is("passed").json("");
    let mut dismissals = column(&brief["dismissed_findings"], "dismissal");
    dismissals.sort();
    assert!(dismissals[0].contains(r#""refuted","by":"reviewer","text":"TRUE""#), "{dismissals:?}");
    assert_eq!((dismissals.len(), &brief["last_rejection"]["passed_in_round"]), (2, &json!(2)));
}

#[test]
fn only_a_finding_that_is_open_takes_an_answer() {
    let repo = Repo::worked();
    let [first, _, nit] = rejected(&repo, "");
    repo.run("reply f-0000000000 -m x").exits(2).says("shop-1 has no finding").says("feedback");
    repo.run("waive f- -m x").exits(2);
    repo.run(&format!("waive {first} -m ' '")).exits(2).says("say why");
    repo.run(&format!("waive {nit} -m x")).exits(3).says("holds nothing up");
    repo.run(&format!("waive {first} -m x --reviewer lena")).exits(0);
    repo.run(&format!("waive {first} -m x")).exits(3).says("lena waived it");
    repo.run(&format!("reply {first} -m x")).exits(3);
    assert_eq!(repo.records().len(), 2);
}

#[test]
fn a_finding_is_found_under_whichever_items_it_was_raised() {
    for (items, one_of_them) in
        [("shop-2", "shop-2"), ("shop-1 shop-2", "shop-2"), ("--no-item", "--no-item")]
    {
        let repo = Repo::worked();
        let [first, second, _] = rejected(&repo, items);
        repo.edit(TOTAL, "rounded 10", "fixed").commit("Fix");
        repo.run(&format!("reply {second} -m x")).exits(0);
        repo.run(&format!("waive {first} -m x --reviewer lena")).exits(0);
        let log = repo.json(&format!("log {one_of_them}"));
        assert_eq!(column(&log["open_findings"], "text"), ["SECOND"], "{items}");
    }
}

#[test]
fn with_every_finding_waived_anybody_may_pass_the_same_code() {
    let repo = Repo::worked();
    let [first, second, _] = rejected(&repo, "");
    repo.run(&format!("waive {first} -m x --reviewer lena")).exits(0);
    repo.run(&format!("waive {second} -m x --reviewer lena")).says("a waiver passes nothing");
    repo.is("unreviewed").pass("--reviewer other").is("passed");
}

#[test]
fn under_independent_the_author_closes_nothing() {
    let repo = Repo::shop_with("[require]\nindependent = true");
    repo.work().sh("git commit -q --amend --no-edit --author 'ada <ada@example.com>'").exits(0);
    let [first, ..] = rejected(&repo, "");
    for args in ["", "--reviewer ada", "shop-1 --reviewer ada --since HEAD"] {
        repo.run(&format!("waive {first} -m x {args}")).exits(3).says("independent");
    }
    repo.run("verdict -m 'REVIEW PASSED:' --resolved all").says("was not closed");
    assert_eq!(open(&repo), ["FIRST", "SECOND"]);
    repo.run(&format!("waive {first} -m x --reviewer lena")).exits(0);
    assert_eq!(open(&repo), ["SECOND"]);
}

#[test]
fn a_bypass_is_for_one_change_and_shows_until_a_pass() {
    let repo = Repo::worked();
    repo.edit(SETTINGS, "\n", "\nrequire.bypass = true\n")
        .run("bypass -m x")
        .exits(3)
        .says("no bypass");
    let repo = Repo::shop_with("require.bypass = true");
    repo.run("bypass -m x").exits(3).says("no change");
    let bypass = repo.work().json("bypass -m OUTAGE");
    assert_eq!((&bypass["state"], &bypass["exit_code"]), (&json!("bypassed"), &json!(0)));
    repo.run("status --require").exits(0).says("OUTAGE");
    repo.run("--release").exits(3);
    repo.run("").never_says("OUTAGE");
    repo.write("more", "").commit("More").run("status --require").exits(3);
    repo.pass("shop-1 --since HEAD~")
        .run("log")
        .says("bypassed, and not reviewed since")
        .says("OUTAGE");
    repo.sh("git switch -q main && git merge -q work").exits(0);
    repo.follow(&bypass["next"][0], "").says("total.py");
    repo.pass("--no-item --since HEAD~2 --head HEAD~").run("log shop-1").never_says("OUTAGE");
}

#[test]
fn a_bypass_lifts_no_objection() {
    let repo = Repo::shop_with("require.bypass = true");
    repo.work().review("", "REVIEW FINDINGS: unsure");
    repo.run("bypass -m x").exits(1).says("STILL HELD UP").says("left it undecided");
    repo.reject("").run("bypass -m x").exits(3).says("does not lift a rejection").says("feedback");
    repo.is("rejected");
}

#[test]
fn under_signers_only_a_listed_key_waives_or_bypasses() {
    let repo = with_signers("bypass = true\nindependent = true");
    repo.run("bypass -m x").exits(3).says("nothing was recorded");
    repo.with_key("eve").run("bypass -m x").exits(1).says("does not list");
    repo.is("unreviewed").with_key("bob").run("bypass -m x").exits(0);
    repo.is("bypassed").with_key("sue");
    let [first, second, _] = rejected(&repo, "");

    repo.git("config --unset user.signingKey");
    repo.run(&format!("waive {first} -m x --reviewer sue")).exits(3);
    repo.run(&format!("reply {second} -m x --reviewer sue")).exits(0);
    repo.with_key("eve")
        .run(&format!("waive {first} -m x --reviewer sue"))
        .exits(1)
        .says("NOT WAIVED");
    repo.with_key("author").run(&format!("waive {first} -m x --reviewer sue")).exits(3);
    assert_eq!(open(&repo), ["FIRST", "SECOND"]);
    repo.with_key("bob").run(&format!("waive {first} -m x")).exits(0);
    assert_eq!(open(&repo), ["SECOND"]);

    repo.run("").says("reply from sue (no good signature)");
    repo.run("log").says("signed by sue@example.com").says("it does not count");
    let others = &repo.json("log")["other_records"];
    assert_eq!(column(others, "kind"), ["bypass", "bypass", "reply", "waiver", "waiver"]);
    let bob = "bob@example.com";
    assert_eq!(column(others, "signed_by"), ["null", bob, "null", "null", bob]);
}

#[test]
fn what_several_clones_record_at_once_survives_sync() {
    let repo = Repo::shop_with("require.bypass = true");
    let [first, second, _] = rejected(repo.work().publish(), "");
    repo.sh("git push -q origin work && git review-brief sync").exits(0);
    let names = ["ada", "ben", "lena"];
    let clones = names.map(|name| repo.clone_as(name, "-b work"));
    for (clone, name) in clones.iter().zip(names) {
        clone.run("sync").exits(0);
        clone.run(&format!("reply {first} -m 'from {name}'")).exits(0);
        clone.run(&format!("waive {second} -m x --reviewer {name}")).exits(0);
        clone.git("switch -qc hotfix origin/main");
        clone.write("hot", "fix").commit("Hotfix").run(&format!("bypass -m {name}")).exits(0);
    }
    let at_once =
        "for name in ada ben lena; do git -C ../$name review-brief sync & ids=\"$ids $!\"; done";
    repo.sh(&format!("set -e; {at_once}; for id in $ids; do wait $id; done")).exits(0);
    for clone in &clones {
        clone.run("sync").exits(0);
        assert_eq!(column(&clone.is("bypassed").json("log")["other_records"], "kind").len(), 3);
        let log = clone.json("log --head work");
        assert_eq!(column(&log["open_findings"][0]["replies"], "text").len(), 3);
        assert_eq!(column(&log["dismissed_findings"], "text"), ["SECOND"]);
    }
}

#[test]
fn a_waiver_does_not_close_what_was_raised_again_meanwhile() {
    let repo = Repo::worked();
    let [first, second, _] = rejected(repo.publish(), "");
    repo.sh("git push -q origin work && git review-brief sync").exits(0);
    let other = repo.clone_as("other", "-b work");
    other.run("sync").exits(0);
    other.review(&format!("--finding '{TOTAL}:10: WORSE'"), "REVIEW ISSUES:");
    other.run("sync").exits(0);
    for id in [first, second] {
        repo.run(&format!("waive {id} -m x --reviewer lena")).exits(0);
    }
    repo.run("sync").exits(0);
    assert_eq!(open(&repo), ["WORSE"]);
}

/// The first release knows two kinds of record, takes only a route for a pass and only `results`
/// for a check, and reads a line that opens with a marker as a verdict.
#[test]
fn the_first_release_can_take_none_of_these_records_for_a_pass() {
    let repo = Repo::shop_with("require.bypass = true");
    let words = "-m 'REVIEW PASSED: shop-1\nREVIEW PASSED: shop-1\t{\"v\":1}'";
    repo.work().run(&format!("bypass {words}")).exits(0);
    let [first, second, _] = rejected(&repo, "");
    repo.run(&format!("reply {first} {words}")).exits(0);
    repo.run(&format!("waive {second} --reviewer lena {words}")).exits(0);
    let note = repo.git("notes --ref=review-brief show");
    let openings: Vec<&str> = note.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(openings, ["BYPASSED", "REVIEW ISSUES", "REPLY", "WAIVED"]);
    let records = repo.records();
    for record in [&records[0], &records[2], &records[3]] {
        assert_eq!((&record["v"], &record["kind"]), (&json!(1), &json!("checks")));
        assert!(["route", "review", "results"].iter().all(|key| record.get(key).is_none()));
    }
}
