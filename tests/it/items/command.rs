//! `reviewBrief.itemCommand`: an item that no file has.

use super::samples::items;
use crate::harness::*;

/// The shop, with a tracker that runs `script` and notes each id that it is asked for.
fn tracked_by(script: &str) -> Repo {
    let repo = Repo::shop();
    repo.script("../tracker", &format!("#!/bin/sh\necho \"$# $2\" >> ../asked\n{script}\n"));
    repo.git("config reviewBrief.itemCommand '../tracker show {id}'");
    repo.edit("src/billing/total.py", "total line 10\n", "rounded\n").commit("Round (shop-9)");
    repo
}

fn printing(output: &Value) -> Repo {
    let repo = tracked_by("cat ../output");
    repo.write("../output", output.to_string());
    repo
}

#[test]
fn a_bead_that_the_export_lacks_is_asked_for_and_the_gate_asks_nothing() {
    let other = json!({ "id": "shop-8", "title": "Epic", "notes": "OTHERS", "dependency_type": "parent-child" });
    let more = json!({
        "acceptance_criteria": "Ties", "notes": "LEAK_notes", "comments": [{ "text": "LEAK_comment" }],
        "dependencies": [other], "dependents": [other],
    });
    let repo = printing(&json!([with(bead("shop-9"), more)]));
    let brief = repo.run("--patch --json").exits(0).never_says("LEAK_").never_says("OTHERS").json();
    assert_eq!([&brief["bead"], &brief["criteria"][0]["text"]], ["shop-9", "Ties"]);
    repo.pass("").run("--release").says("LEAK_notes").says("LEAK_comment").never_says("OTHERS");

    repo.write("../asked", "").publish().run("init").exits(0);
    repo.git("config reviewBrief.push require");
    repo.run("status --require").exits(0).says("assignment not checked");
    repo.sh("git push origin work").exits(0).says("passed shop-9").never_says("no such bead");
    assert_eq!(items(&repo, "shop-1"), ["shop-1"]);
    assert_eq!(repo.read("../asked"), "");
}

#[test]
fn a_github_issue_is_read_and_its_id_stays_one_word() {
    let repo = printing(&json!({
        "number": 12, "title": "Round", "body": "## Acceptance Criteria\r\n- [x] Ties\r\n", "assignees": [{ "login": "ann" }],
        "comments": [{ "author": { "login": "ann" }, "body": "LEAK_", "createdAt": "2026-01-31T00:00:00Z" }],
    }));
    let brief = repo
        .run("'#12; $(two words)' --json")
        .never_says("LEAK_")
        .never_says("unknown field")
        .json();
    assert_eq!([&brief["bead"], &brief["criteria"][0]["text"]], ["12", "Ties"]);
    assert_eq!(repo.read("../asked"), "2 #12; $(two words)\n");
    repo.pass("12").run("12 --release").says("by ann, 2026-01-31").says("LEAK_");
    assert!(
        repo.review("12 --reviewer ann", "REVIEW PASSED: fine")["independence_note"].is_string()
    );
}

#[test]
fn a_failure_is_an_error_with_its_reason_and_without_the_output() {
    for (script, reason) in [
        ("echo LEAK_; echo 'not logged in' >&2; exit 4", "exited with 4: not logged in"),
        ("echo '{\"error\": \"no issue found\"}'; exit 1", "exited with 1: no issue found"),
        ("echo LEAK_", "is not JSON"),
        ("echo '[]'", "printed 0 items"),
        ("echo '{\"notes\": \"LEAK_\"}'", "has no `title`"),
        ("yes LEAK_", "over the limit of 16 MiB"),
    ] {
        let repo = tracked_by(script);
        repo.run("shop-9").exits(2).says(reason).never_says("LEAK_");
        repo.run("").exits(1).says("unreadable-input").says(reason);
    }
}

#[test]
fn a_command_that_cannot_be_run_says_so() {
    let repo = tracked_by("");
    for (command, reason) in
        [("./absent {id}", "cannot start ./absent"), ("../tracker", "needs {id}")]
    {
        repo.git(&format!("config reviewBrief.itemCommand '{command}'"));
        repo.run("shop-9").exits(2).says(reason);
    }
}

#[test]
fn a_clone_without_the_command_still_shows_the_verdicts() {
    let repo = printing(&bead("shop-9"));
    repo.reject("").git("config --unset reviewBrief.itemCommand");
    repo.run("feedback shop-9").exits(0).says("wrong");
    repo.run("log shop-9").exits(0).says("wrong");
    repo.run("verdict shop-9 -m 'REVIEW PASSED:'").exits(2);
    repo.run("feedback shop-8").exits(2);
}

#[test]
fn a_closing_word_or_a_numbered_branch_names_an_issue() {
    let repo = Repo::shop();
    repo.script("../tracker", "#!/bin/sh\necho '{\"title\": \"Add VAT\", \"body\": \"20%\"}'\n");
    let message = "Add the tax (#3)\n\nSee #4. Fixes #12, and CLOSES: #13.\nFixes other/repo#5";
    repo.write("vat", "20").commit(message).run("").never_says("Add VAT");
    repo.git("config reviewBrief.itemCommand '../tracker {id}'");
    assert_eq!(items(&repo, ""), ["12", "13"]);
    repo.pass("").is("passed");

    repo.git("switch -qc 2026-01-cleanup");
    assert_eq!(items(&repo, ""), ["12", "13"]);
    repo.git("switch -qc ann/12-vat");
    assert_eq!(items(&repo, ""), ["12"]);
    repo.run("").says("13");
    repo.work();
    assert_eq!(items(&repo, ""), ["shop-1"]);
}
