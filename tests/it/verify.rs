//! Checks and the mutation check. `outside` runs the latter with real test runners.

use crate::harness::*;
use crate::reviews::{finding, reviewed, sidecar};

#[test]
fn an_accept_needs_every_check_to_have_passed_on_this_change() {
    let repo = reviewed("verify = ['echo CHECK_OUTPUT | tr A-Z a-z', 'test -e fixed']");
    assert_eq!(column(&repo.json("shop-1")["checks"], "outcome"), ["not-run", "not-run"]);
    assert_eq!(rules(&repo.review("shop-1", "REVIEW PASSED:")), ["checks"]);
    assert_eq!(
        column(
            &repo.within("src").run("verify shop-1 --json").exits(1).says("check_output").json()["checks"],
            "exit_code"
        ),
        ["0", "1"]
    );
    assert_eq!(rules(&repo.review("shop-1", sidecar("SHIP", &[]))), ["checks"]);
    repo.run("shop-1 --release").exits(3);
    repo.pass("shop-1 --override 'fails on the trunk too'")
        .run("status")
        .exits(0)
        .says("override: fails on the trunk too");
    repo.run("log shop-1").says("override: fails on the trunk too");
    repo.write("fixed", "").run("verify shop-1").exits(0);
    repo.pass("shop-1").write("fixed", "edited");
    assert_eq!(rules(&repo.review("shop-1", "REVIEW PASSED:")), ["checks"]);
    assert!(!repo.git("notes --ref=review-brief show").contains("check_output"));
}

#[test]
fn a_command_that_the_change_brings_runs_only_when_trusted() {
    let repo = reviewed("verify = ['true']");
    repo.edit(SETTINGS, "'true'", "'touch ../ran'")
        .run("shop-1")
        .says("touch ../ran (brought by the change)");
    repo.run("verify shop-1").exits(1).says("--trust-change");
    assert!(!repo.outside("ran").exists());
    repo.run("verify shop-1 --trust-change").exits(0);
    assert!(repo.outside("ran").exists());
}

#[test]
fn with_head_the_checks_see_that_commit_and_not_the_working_tree() {
    let repo = reviewed("verify = ['grep -q rounded src/billing/total.py']");
    repo.git("switch -q main");
    repo.run("verify shop-1 --head work").exits(0);
    assert_eq!(repo.pass("shop-1 --head work").temporary_files(), 0);
}

#[test]
fn a_check_that_hangs_is_ended_and_one_that_litters_is_named() {
    let repo = reviewed("verify = ['touch litter; sleep 600 & echo $! > ../child; wait']");
    let verify = |seconds| {
        repo.sh(&format!("rm -f litter; git review-brief verify shop-1 --timeout {seconds} --json"))
    };
    timing_out(&repo.outside("child"), verify)
        .exits(2)
        .says("timed out")
        .says("altered the change (litter)")
        .json();
    assert!(!is_running(&repo.read("../child")));
}

/// Its runner takes each `def test_x` for passing if its next line is found in the code.
fn mutated(command: &str) -> Repo {
    let repo = reviewed(&format!("[mutation]\ntests = ['tests/**']\ncommand = '{command}'"));
    let runner = r#"echo '<testsuites><testsuite>'
        grep -A1 '^def' tests/test_total.py | grep -v '^--' | while read -r _ name && read -r expected; do
            echo "<testcase classname=\"tests.test_total\" name=\"${name%():}\">"
            grep -q "$expected" src/billing/total.py || echo '<failure/>'
            echo '</testcase>'
        done
        echo '</testsuite></testsuites>'"#;
    let old = "def test_old():\n    total line 1\n\n";
    repo.on_main(|repo| repo.write("runner", runner).write("tests/test_total.py", old))
        .git("rebase -q main");
    repo.write(
        "tests/test_total.py",
        format!("{old}def test_real():\n    rounded\n\ndef test_vacuous():\n    total\n"),
    )
    .write("src/inline.rs", "#[test]\nfn inline() {}\n");
    repo
}

#[test]
fn a_survivor_is_named_and_needs_an_answer() {
    let repo = mutated("sh runner > {junit}");
    let before = repo.state();
    let mutation = repo.run("verify shop-1 --mutation --json").exits(1).json()["mutation"].clone();
    assert_eq!(
        mutation["survivors"],
        json!([{ "test": "test_vacuous", "file": "tests/test_total.py", "line": 7 }])
    );
    assert_eq!(
        (&mutation["caught"], column(&mutation["unchecked"], "file")),
        (&json!(1), vec!["src/inline.rs".to_owned()])
    );
    assert_eq!((repo.state(), repo.temporary_files()), (before, 0));
    repo.run("shop-1").says("survivor: tests/test_total.py:7 test_vacuous");
    assert_eq!(rules(&repo.review("shop-1", sidecar("SHIP", &[]))), ["survivor"]);
    let guard = json!({ "mutation_survivors": [{ "test": "tests/test_total.py:test_vacuous", "disposition": "guard" }] });
    assert_eq!(
        repo.review("shop-1 --dry-run", with(sidecar("SHIP", &[]), guard))["route"],
        "accept"
    );
    assert_eq!(
        repo.review(
            "shop-1",
            sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", "tests/test_total.py", 7)])
        )["route"],
        "fix"
    );
}

#[test]
fn a_runner_that_fails_is_not_checked_and_never_no_survivors() {
    for command in [
        "exit 1 # {junit}",
        "sh runner | head -3 > {junit}",
        "sh runner > {junit}; kill -SEGV $$",
        "echo \"<testsuites/>\" > {junit}",
    ] {
        mutated(command)
            .run("verify shop-1 --mutation")
            .exits(1)
            .says("mutation: not checked")
            .never_says("still pass");
    }
    reviewed("").run("verify shop-1 --mutation").exits(2).says("[mutation]");
}

#[test]
fn ctrl_c_leaves_everything_as_it_was() {
    let repo = mutated("sleep 600 & echo $! > ~/child; wait # {junit}");
    let before = (repo.state(), repo.git("for-each-ref"));
    interrupt(&repo, &["verify", "shop-1", "--mutation"], &repo.outside("child"))
        .exits(2)
        .says("interrupted");
    assert_eq!(((repo.state(), repo.git("for-each-ref")), repo.temporary_files()), (before, 0));
    assert!(!is_running(&repo.read("../child")));
}
