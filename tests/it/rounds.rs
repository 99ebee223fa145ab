//! Findings across rounds.

use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

const MOVED: &str = "src/billing/sum.py";

fn open(repo: &Repo) -> Vec<String> {
    let brief = repo.json("shop-1");
    let mut places: Vec<String> = column(&brief["open_findings"], "file")
        .iter()
        .zip(column(&brief["open_findings"], "line"))
        .map(|(file, line)| format!("{file}:{line}"))
        .collect();
    places.sort();
    places
}

fn latent(severity: &str, file: &str, line: usize) -> Value {
    with(finding(severity, file, line), json!({ "origin": "latent" }))
}

fn three_rounds(second_in_another_clone: bool) {
    let repo = reviewed("");
    repo.publish()
        .edit(TOTAL, "total line 20\n", "rounded 20\n")
        .git("commit -qa --amend --no-edit");
    let first = repo.review(
        "shop-1",
        sidecar(
            "SHIP-WITH-FIXES",
            &[finding("IMPORTANT", TOTAL, 10), finding("IMPORTANT", TOTAL, 20)],
        ),
    );
    let ignored = first["findings"][1]["id"].as_str().unwrap();

    repo.edit(TOTAL, "rounded 10\n", "mended\nat\nlength\n").git("commit -qa --amend --no-edit");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 1\n", "one\nmore\n"))
        .sh("git rebase -q main && git push -q origin main work && git review-brief sync")
        .exits(0);
    let second =
        if second_in_another_clone { repo.clone_as("other", "-b work") } else { repo.clone() };
    second.run("sync").exits(0);
    assert_eq!(open(&second), [format!("{TOTAL}:23"), format!("{TOTAL}:null")]);
    let brief = second
        .run("shop-1 --patch")
        .says("(round 2)")
        .says("(line gone)")
        .says(&format!("changed since round 1 (fix): {TOTAL}"));
    brief.says(if second_in_another_clone { "not in this clone" } else { "│ -rounded 10" });
    let answer =
        json!({ "prior_findings": [{ "file": TOTAL, "line": "10", "status": "resolved" }] });
    let verdict = second.review(
        "shop-1",
        with(sidecar("SHIP-WITH-FIXES", &[latent("IMPORTANT", TOTAL, 30)]), answer),
    );
    assert_eq!(
        (&verdict["route"], column(&verdict["findings"], "duty")),
        (&json!("fix"), vec!["follow-up".to_owned(), "fix".to_owned()])
    );
    second.run("sync").exits(0);

    repo.run("sync").exits(0);
    repo.git(&format!("mv {TOTAL} {MOVED}"));
    repo.edit(MOVED, "one\n", "").commit("Rename (shop-1)");
    assert_eq!(open(&repo), [format!("{MOVED}:22")]);
    let again = latent("IMPORTANT", MOVED, 29);
    let verdict = repo.review("shop-1", sidecar("SHIP", std::slice::from_ref(&again)));
    assert_eq!((&verdict["route"], &verdict["round"]), (&json!("fix"), &json!(3)));
    let log = repo.json("log shop-1");
    assert_eq!(
        (&log["open_findings"][0]["id"], &log["open_findings"][0]["text"]),
        (&json!(ignored), &json!("mend 20"))
    );
    assert_eq!(
        (column(&log["rounds"], "open").concat(), &log["progress"]),
        ("211".to_owned(), &json!("stalled"))
    );

    let answer = json!({ "prior_findings": [{ "id": ignored, "status": "resolved" }] });
    assert_eq!(
        repo.review(
            "shop-1 --dry-run",
            with(sidecar("SHIP-WITH-FIXES", &[latent("BLOCKER", MOVED, 35)]), answer.clone())
        )["route"],
        "fix"
    );
    assert_eq!(
        repo.review(
            "shop-1 --dry-run",
            with(sidecar("REWORK", std::slice::from_ref(&again)), answer.clone())
        )["route"],
        "rework"
    );
    assert_eq!(
        repo.review("shop-1", with(sidecar("SHIP-WITH-FIXES", &[again]), answer))["route"],
        "accept"
    );
    repo.is("passed").run("log shop-1").says("3 rounds, converged");
    let follow_ups = repo.run("report shop-1 --format beads").out;
    assert_eq!(follow_ups.matches("### Priority").count(), 1);
    repo.write(
        EXPORT,
        repo.read(EXPORT) + &with(bead("shop-5"), json!({ "description": follow_ups })).to_string(),
    );
    assert_eq!(repo.run("report shop-1 --format beads").says("1 already in the tracker").out, "");
}

#[test]
fn an_unanswered_finding_survives_an_amend_a_rebase_and_a_rename() {
    three_rounds(false);
}

#[test]
fn it_also_survives_a_round_in_another_clone() {
    three_rounds(true);
}

#[test]
fn a_finding_follows_a_file_that_the_change_added_and_then_renamed() {
    let repo = reviewed("");
    repo.write("first.py", lines("first", 9))
        .review("shop-1", sidecar("REWORK", &[finding("BLOCKER", "first.py", 5)]));
    repo.sh("(echo top; cat first.py) > second.py; rm first.py");
    assert_eq!(open(&repo), ["second.py:6"]);
}

#[test]
fn origin_is_ignored_where_the_loop_has_been_before() {
    let repo = reviewed("");
    let id =
        repo.review("shop-1", sidecar("REWORK", &[finding("IMPORTANT", TOTAL, 10)]))["findings"][0]
            ["id"]
            .clone();
    let verdict = repo.write("more", "").review(
        "shop-1",
        sidecar(
            "SHIP-WITH-FIXES",
            &[with(latent("IMPORTANT", TOTAL, 10), json!({ "action": "what is left" }))],
        ),
    );
    assert_eq!((&verdict["route"], &verdict["findings"][0]["id"]), (&json!("fix"), &id));
    assert_eq!(column(&repo.json("shop-1")["open_findings"], "text"), ["what is left"]);
    assert_eq!(
        repo.review("shop-1 --dry-run", sidecar("SHIP", &[finding("NIT", TOTAL, 10)]))["route"],
        "fix"
    );
}

#[test]
fn a_pass_in_prose_is_recorded_as_one_and_leaves_the_unanswered_findings_open() {
    let repo = reviewed("");
    let first = repo.review(
        "shop-1",
        sidecar("REWORK", &[finding("BLOCKER", TOTAL, 10), finding("BLOCKER", TOTAL, 11)]),
    );
    let verdict = repo.write("fix", "").commit("Fix").review(
        &format!("shop-1 --override no --resolved {}", column(&first["findings"], "id")[0]),
        "REVIEW PASSED:",
    );
    assert_eq!((&verdict["route"], open(&repo)), (&json!("accept"), vec![format!("{TOTAL}:11")]));
    repo.is("rejected").pass("shop-1 --resolved all").is("passed");
}

#[test]
fn another_finding_on_the_same_line_does_not_replace_the_first() {
    let repo = reviewed("");
    repo.review(
        "shop-1",
        sidecar(
            "REWORK",
            &[
                finding("BLOCKER", TOTAL, 10),
                with(finding("NIT", TOTAL, 20), json!({ "priority": "P2" })),
            ],
        ),
    );
    let second = repo.write("more", "").review(
        "shop-1",
        sidecar("REWORK", &[finding("IMPORTANT", TOTAL, 10), latent("IMPORTANT", TOTAL, 20)]),
    );
    assert_eq!(column(&second["findings"], "level"), ["major", "major", "blocker"]);
    assert_eq!(column(&repo.json("log shop-1")["follow_ups"], "level"), ["minor", "major"]);
}

#[test]
fn unrelated_work_under_one_branch_name_starts_at_round_1() {
    let repo = Repo::shop();
    let is_fresh = |repo: &Repo| {
        let brief = repo.json("--no-item");
        assert_eq!((&brief["round"], &brief["last_rejection"]), (&json!(1), &Value::Null));
        assert_eq!(
            (&brief["open_findings"], &brief["dismissed_findings"]),
            (&json!([]), &json!([]))
        );
        repo.is("unreviewed").run("feedback").says("no verdict yet");
    };
    let reject = |file: &str| {
        let verdict = repo.review(&format!("--no-item --finding '{file}:10: x'"), "REVIEW ISSUES:");
        column(&verdict["findings"], "id").concat()
    };
    // The first piece of work is given up, under another name.
    repo.edit("src/cart/cart.py", "cart line 10\n", "given up\n").commit("Try");
    repo.git("branch -m given-up");
    reject("src/cart/cart.py");
    repo.git("switch -qC work main");
    is_fresh(repo.edit(TOTAL, "total line 10\n", "second\n").commit("Another"));

    // The second takes two rounds and a waiver, and is squashed onto the trunk.
    repo.run(&format!("waive {} -m x --reviewer lena", reject(TOTAL))).exits(0);
    repo.edit(TOTAL, "second", "better").commit("Fix");
    assert_eq!(repo.review("--no-item", "REVIEW PASSED:")["round"], 2);
    repo.sh("git switch -q main && git merge -q --squash work && git commit -qm Squashed").exits(0);
    repo.git("switch -qC work main");
    is_fresh(repo.edit(TOTAL, "total line 30\n", "third\n").commit("In the same file"));
    repo.pass("--no-item").is("passed").run("log").says("1 round").never_says("waiver");

    // Once that has landed too, the name stands for the last of the three.
    repo.git("branch -f main work");
    repo.run("log --no-item").says("1 round").never_says("waiver");
}
