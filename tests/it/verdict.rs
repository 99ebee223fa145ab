//! Plain verdicts, and the release.

use crate::harness::*;

fn commented(comments: Value) -> Repo {
    let repo = Repo::worked();
    repo.beads(&[with(bead("shop-1"), json!({ "comments": comments }))]);
    repo
}

#[test]
fn a_marker_opens_the_first_line_and_has_its_colon() {
    let repo = Repo::worked();
    for (text, route) in [
        ("REVIEW PASSED:", "accept"),
        ("\n\n## **review issues:** x", "fix"),
        ("\u{feff}> - Review Findings: x\r\n", "undecided"),
    ] {
        assert_eq!(repo.review("shop-1 --dry-run", text)["route"], route);
    }
    for text in ["REVIEW ISSUES are still open", "Done.\nREVIEW PASSED: x", "LGTM", ""] {
        let verdict = repo.review("shop-1", text);
        assert_eq!(
            (&verdict["exit_code"], rules(&verdict)),
            (&json!(3), vec!["marker".to_owned()])
        );
    }
    assert!(repo.records().is_empty());
    repo.run("shop-1 --release")
        .exits(3)
        .says("WITHHELD — bead comments on shop-1: 0 item(s) stay withheld: no verdict");
}

#[test]
fn a_round_is_a_distinct_change() {
    let repo = Repo::worked();
    let round = |repo: &Repo| repo.review("shop-1", "REVIEW ISSUES: x")["round"].clone();
    assert_eq!(
        [round(&repo), round(repo.commit("Nothing")), round(repo.write("a", ""))],
        [1, 1, 2]
    );
    let log = repo.json("log shop-1");
    assert_eq!(
        (column(&log["rounds"], "current"), column(&log["rounds"][0]["verdicts"], "via").len()),
        (vec!["false".to_owned(), "true".to_owned()], 2)
    );
}

#[test]
fn a_verdict_is_about_the_change_that_was_briefed() {
    let repo = Repo::worked();
    let briefed = repo.json("shop-1")["change_id"].as_str().unwrap().to_owned();
    assert_eq!(
        rules(
            &repo.write("more", "").review(&format!("shop-1 --change {briefed}"), "REVIEW PASSED:")
        ),
        ["change"]
    );
    assert_eq!(rules(&Repo::shop().review("shop-1", "REVIEW PASSED:")), ["empty-change"]);
    assert_eq!(
        rules(&Repo::shop().edit(EXPORT, "open", "closed").review("shop-1", "REVIEW PASSED:")),
        ["empty-change"]
    );
}

#[test]
fn a_tracker_comment_releases_and_the_latest_verdict_is_reported() {
    let repo = commented(json!([
        { "author": "grace", "text": "REVIEW PASSED: second", "created_at": "2026-01-02T00:00:00Z" },
        { "author": "author", "text": "REVIEW ISSUES: first", "created_at": "2026-01-01T00:00:00Z" },
    ]));
    let release = repo.json("shop-1 --release");
    assert_eq!(
        [
            &release["exit_code"],
            &release["verdict_marker"],
            &release["verdict_author"],
            &release["withheld_count"]
        ],
        [&json!(0), &json!("REVIEW PASSED"), &json!("grace"), &json!(2)]
    );
    repo.commit("Comment").is("rejected").run("status").says("a tracker comment says");
    assert_eq!(repo.reject("shop-1").json("shop-1 --release")["verdict_marker"], "REVIEW ISSUES");
}

#[test]
fn near_misses_are_counted_and_not_quoted() {
    commented(json!([{ "text": "REVIEW ISSUES are SECRET" }, { "text": "x" }]))
        .run("shop-1 --release")
        .exits(3)
        .says("2 item(s)")
        .says("1 comment(s) have a marker's words")
        .never_says("SECRET");
}

#[test]
fn a_verdict_that_is_not_independent_releases_and_says_why_first() {
    let repo = commented(json!([{ "text": "the account" }]));
    repo.commit("Comment")
        .on_main(|repo| repo.write(".mailmap", "Ada <author@example.com>\n"))
        .git("rebase -q main");
    let note = |repo: &Repo, args: &str| {
        repo.json(&format!("verdict shop-1 -m 'REVIEW PASSED:' --dry-run {args}"))["independence_note"].clone()
    };
    assert_eq!(note(&repo, "--reviewer AUTHOR"), "AUTHOR is the assignee of shop-1");
    assert_eq!(note(&repo, "--reviewer ada"), "ada is an author of the reviewed commits");
    assert_eq!(
        note(&repo.with_env("BEADS_ACTOR", "grace").with_env("BD_ACTOR", "author"), ""),
        Value::Null
    );
    assert!(
        note(&repo.with_env("HOME", "/nonexistent"), "").as_str().unwrap().contains("not known")
    );
    repo.run("verdict shop-1 -m 'REVIEW PASSED:'").exits(0);
    let text = repo.run("shop-1 --release").exits(1).out;
    assert!(text.find("not independent").unwrap() < text.find("the account").unwrap());
}

#[test]
fn while_a_second_reviewer_is_awaited_only_the_first_may_read() {
    let repo = Repo::shop_with("[require]\nreviewers = 2");
    repo.work().pass("shop-1 --reviewer one");
    repo.run("shop-1 --release --reviewer one").exits(0);
    repo.run("shop-1 --release --reviewer two").exits(3).never_says("PASSED");
    repo.pass("shop-1 --reviewer two").run("shop-1 --release").exits(0);
}
