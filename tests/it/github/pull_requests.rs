//! `--pr`, `--publish` and `sync`.

use super::*;

with_either_gh! { "verify = ['true']";
    checks_and_an_agents_verdict_are_published_too,
}

with_either_gh! { "[require]\nbypass = true";
    a_round_takes_one_command_from_each_side,
    the_page_notices_a_push_and_posts_its_verdict,
    a_forks_request_is_fetched_with_its_real_base_and_no_checkout,
    a_rejection_follows_one_forks_branch_and_not_its_namesakes,
    the_issue_is_the_assignment_and_the_conversation_is_account,
    a_failure_on_github_is_a_warning_and_sync_posts_the_review_once,
    nothing_is_posted_for_a_record_that_the_remote_refused,
    git_config_publishes_every_kind_of_record,
    sync_repeats_the_run_of_each_head_that_has_news,
    a_request_that_cannot_be_read_is_an_error_with_a_next_step,
}

const REJECT: &str =
    "verdict --pr 1 --publish -m 'REVIEW ISSUES: no' --finding 'src/total.py:10: rounds down'";

fn events(hub: &Hub) -> Vec<String> {
    column(&json!(hub.mock().pulls[0].posted), "event")
}

fn a_round_takes_one_command_from_each_side(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.open().is("unreviewed");
    let typing = "#!/bin/sh\n{ echo 'REVIEW ISSUES: no'; awk '1; /\\+rounded 10/ { print \"rounds down\" }' \"$1\"; } > ~/typed\ncp ~/typed \"$1\"";
    lena.script("../editor", typing);
    let in_an_editor = lena.with_env("GIT_EDITOR", lena.outside("editor"));
    in_an_editor
        .run("verdict --pr 1 --edit --publish")
        .exits(0)
        .says("posted the review; the gate runs again");
    let comment = hub.mock().pulls[0].posted[0]["comments"][0].clone();
    assert_eq!((&comment["path"], &comment["line"]), (&json!(TOTAL), &json!(10)));
    hub.is("rejected");
    hub.author.run("feedback --pr 1").exits(0).says("src/total.py:10").says("rounds down");

    // The finding stays open, and its line gets no second comment.
    hub.add_to("notes");
    lena.run(REJECT).exits(0);
    lena.run(REJECT).exits(0).never_says("posted the review");
    assert_eq!(hub.mock().pulls[0].posted[1]["comments"], json!([]));

    hub.author.edit(TOTAL, "rounded 10", "rounded up 10").commit("Round up");
    hub.push();
    lena.run("verdict --pr 1 --publish -m 'REVIEW PASSED: fixed'")
        .exits(0)
        .never_says("publish it");
    hub.is("passed");
    assert_eq!(events(hub), ["REQUEST_CHANGES", "REQUEST_CHANGES", "APPROVE"]);
    assert_eq!(hub.mock().reruns, [1, 2, 2, 3]);
}

fn a_forks_request_is_fetched_with_its_real_base_and_no_checkout(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.author.git("push -q origin vat");
    hub.author.git("switch -qc patch-1");
    hub.author.write("fork.py", "new\n").commit("Add");
    hub.open_from("ann/shop", "vat");
    let before = lena.write("her-own.txt", "unfinished\n").state();
    let brief = lena.json("--pr 1");
    assert_eq!(column(&brief["changed"], "path"), ["fork.py"]);
    assert_eq!(
        (&brief["base_ref"], &brief["head"]),
        (&json!("origin/vat"), &json!(hub.id("HEAD")))
    );
    for next in brief["next"].as_array().unwrap() {
        assert!(column(&next["argv"], "").join(" ").contains("--pr 1"), "{next}");
    }
    lena.run("diff --pr '#1'").exits(0).says("+new").never_says("rounded");
    lena.run("status --pr 1").exits(1).says("1 file in 1 commit since origin/vat").says("--pr 1");
    lena.run("verdict --pr 1 -m 'REVIEW PASSED: fine'").exits(0).says("sync --pr 1");
    for command in [
        "status --require",
        "gate",
        "audit",
        "log",
        "report --format markdown",
        "room --into ../room",
    ] {
        lena.run(&format!("{command} --pr 1")).exits(0);
    }
    assert_eq!(lena.state(), before);
    assert_eq!(lena.records()[0]["branch"], "pull/1/patch-1");
}

fn a_rejection_follows_one_forks_branch_and_not_its_namesakes(hub: &Hub) {
    let lena = hub.open_from("ann/shop", "main").clone_of("lena");
    let start_again = |file: &str| {
        hub.author.git("reset -q --hard main");
        hub.author.write(file, file).commit(file);
    };
    lena.run(REJECT).exits(0);
    start_again("second.py");
    hub.push().is("rejected");
    start_again("third.py");
    hub.open_from("bob/shop", "main");
    lena.pass("--pr 2 --publish");
    hub.is("passed");

    // A rejection in a checkout of the branch has its bare name.
    start_again("fourth.py");
    hub.author.reject("--publish --reviewer sue");
    hub.is("rejected");
}

fn the_issue_is_the_assignment_and_the_conversation_is_account(hub: &Hub) {
    let lena = hub.clone_of("lena");
    let comment = |body: &str| json!({ "author": actor("ann"), "body": body, "createdAt": "2026-01-01T00:00:00Z" });
    hub.open().mock().pulls[0].issues.push(json!({
        "number": 12, "repository": { "nameWithOwner": "shop/shop" }, "title": "Round the VAT",
        "body": "To the cent.\r\n\r\n## Acceptance criteria\r\n- half a cent goes up",
        "assignees": nodes(json!([])), "comments": nodes(json!([comment("REVIEW PASSED: ACCOUNT on the issue")])),
    }));
    hub.mock().pulls[0].comments = ["one", "two", "ACCOUNT on the last page"].map(comment).to_vec();
    let on_a_line = json!([{ "path": TOTAL, "originalLine": 10, "body": "ACCOUNT on a line" }]);
    hub.review_with("ann", "COMMENTED", json!({ "comments": nodes(on_a_line) }));

    let brief = lena.run("--pr 1 --patch").says("Round the VAT").says("half a cent goes up");
    brief.says("the conversation of pull request 1").never_says("ACCOUNT");
    lena.run("--pr 1 --json").never_says("ACCOUNT");
    lena.run("--pr 1 --release").exits(3).never_says("ACCOUNT");
    lena.run("--pr 1 --no-item").never_says("Round the VAT");
    assert_eq!(lena.pass("12 --pr 1").records()[0]["items"], json!(["12"]));
    let account = lena.run("--pr 1 --release").exits(0).out;
    for place in
        ["in the title", "in the description", "on the issue", "on the last page", "on a line"]
    {
        assert!(account.contains(&format!("ACCOUNT {place}")), "{place}: {account}");
    }
    lena.run("sync").exits(0);
    hub.is("passed");
}

fn a_failure_on_github_is_a_warning_and_sync_posts_the_review_once(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.open().mock().fault =
        Some(("repos/", 502, json!({ "message": "Server Error" }).to_string()));
    let verdict = lena.run(&format!("{REJECT} --json")).exits(0).says("the review was not posted");
    let verdict = verdict.says("did not run the gate again").says("HTTP 502").json();
    hub.is("rejected");
    hub.mock().fault = None;
    lena.follow(verdict["next"].as_array().unwrap().last().unwrap(), "")
        .exits(0)
        .says("posted the review");
    assert_eq!(lena.json("sync --pr 1")["posted"], false);
    assert_eq!(hub.author.json("sync --pr 1")["posted"], false);
    assert_eq!(events(hub), ["REQUEST_CHANGES"]);
}

fn nothing_is_posted_for_a_record_that_the_remote_refused(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.open().author.script("../origin.git/hooks/pre-receive", "#!/bin/sh\nexit 1");
    lena.run(REJECT).exits(0).says("recorded here, and was not published").says("sync --pr 1");
    assert_eq!((lena.records().len(), events(hub).len(), hub.mock().reruns.len()), (1, 0, 0));
    lena.run("verdict --pr 1 --publish -m 'no marker'").exits(3).says("verdict --publish");
}

fn git_config_publishes_every_kind_of_record(hub: &Hub) {
    let (lena, server) = (hub.clone_of("lena"), hub.author.beside("origin.git"));
    hub.open().author.git("config --global reviewBrief.publish yes");
    hub.author.run("bypass -m urgent").exits(0).never_says("publish it");
    lena.run("verdict --pr 1 --dry-run -m 'REVIEW PASSED: fine'").exits(0).never_says("origin:");
    let finding = lena.json("verdict --pr 1 -m 'REVIEW ISSUES: no'")["findings"][0]["id"].clone();
    hub.author.run(&format!("reply {finding} --pr 1 -m 'it is right'")).exits(0);
    lena.run(&format!("waive {finding} --pr 1 -m agreed")).exits(0);
    assert_eq!((server.records().len(), hub.mock().reruns.len()), (4, 4));
    // GitHub would refuse an approval of one's own pull request, whatever name the verdict has.
    hub.author.pass("--pr 1");
    assert_eq!(events(hub), ["REQUEST_CHANGES", "COMMENT"]);

    lena.git("config reviewBrief.publish always");
    lena.run("verdict --pr 1 -m 'REVIEW PASSED: fine'")
        .exits(0)
        .says("`always`, not true or false");
    assert_eq!(server.records().len(), 5);
}

fn checks_and_an_agents_verdict_are_published_too(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.open().author.run("verify --pr 1 --publish").exits(0).says("published our records");
    lena.run("run --pr 1 --publish --command 'echo REVIEW PASSED: fine'").exits(0);
    hub.is("passed");
    assert_eq!(events(hub), ["COMMENT"]);
    lena.run("run --pr 1 --fix true").exits(2).says("cannot be used with");
}

fn sync_repeats_the_run_of_each_head_that_has_news(hub: &Hub) {
    hub.open().author.git("switch -qc other main");
    hub.author.write("other.py", "new\n").commit("Add");
    let lena = hub.open().clone_of("lena");
    hub.mock().runs[0].1.insert(0, "in_progress");
    let synced = lena.pass("--head origin/vat").pass("--head origin/other").json("sync");
    let mut reruns = column(&synced["reruns"], "");
    reruns.sort();
    assert_eq!(reruns, ["1", "2"]);

    // A run that has not started will read the new record by itself.
    hub.mock().runs[1].1 = vec!["queued"];
    assert_eq!(lena.pass("--head origin/other").json("sync")["reruns"], json!([]));

    let asked = hub.mock().exchanges.len();
    lena.run("sync").exits(0).says("nothing new");
    lena.pass("--head origin/vat")
        .with_env("GH_REPO", "")
        .run("sync")
        .exits(0)
        .never_says("warning");
    hub.author
        .sh("git rm -rq .github && git commit -qm Drop && git push -q origin HEAD:main")
        .exits(0);
    hub.author.write("last.py", "new\n").commit("Add").pass("--since origin/main");
    hub.author.run("sync").exits(0).never_says("warning");
    assert_eq!(hub.mock().exchanges.len(), asked);
}

fn a_request_that_cannot_be_read_is_an_error_with_a_next_step(hub: &Hub) {
    let author = &hub.open().author;
    author.run("--pr 9").exits(2).says("pull request 9 of shop/shop").says("gh pr list");
    author.with_env("GH_REPO", "").run("--pr 1").exits(2).says("set GH_REPO");
    author.with_env("GH_REPO", "shop").run("--pr 1").exits(2).says("OWNER/NAME");
    for number in ["0", "x", "4294967295"] {
        author.run(&format!("--pr {number}")).exits(2).says("the pull request's number");
    }
    author.run("--pr 1 --head vat").exits(2).says("cannot be used with");
    author.sh("mkdir ../only-git && ln -s \"$(command -v git)\" ../only-git").exits(0);
    let without_gh = author.with_env("PATH", author.outside("only-git"));
    without_gh.run("--pr 1").exits(2).says("cannot start gh").says("gh auth status");
    hub.mock().pulls[0].target = "*:refs/heads/*".to_owned();
    author.run("--pr 1").exits(2).says("not a ref's name");
}

fn the_page_notices_a_push_and_posts_its_verdict(hub: &Hub) {
    let lena = hub.clone_of("lena");
    hub.open();
    let approval = json!({ "decision": "approve", "publish": true });
    let stale = crate::web::Server::start(&lena, "--no-browser --pr 1");
    hub.add_to(TOTAL);
    assert_eq!(stale.post("verdict", approval.clone()).0, 409);
    let fresh = crate::web::Server::start(&lena, "--no-browser --pr 1");
    assert!(!fresh.get("").1.contains("ACCOUNT"));
    assert_eq!(fresh.post("verdict", approval).0, 200);
    assert!(fresh.get("").1.contains("ACCOUNT in the description"));
    assert_eq!(events(hub), ["APPROVE"]);
    hub.is("passed");
}
