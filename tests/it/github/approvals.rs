//! `approvals`: reviews that were given on GitHub, at the gate.

use super::*;

with_either_gh! { "[require]\napprovals = true";
    an_approval_is_a_pass_on_the_change_that_was_head,
    a_request_for_changes_holds_until_its_reviewer_approves,
    a_dismissed_review_counts_for_nothing,
    a_moved_commit_id_passes_only_what_was_seen,
    a_commit_that_is_gone_ends_an_approval_and_no_rejection,
    a_changed_base_does_not_widen_an_approval,
    an_approval_is_taken_whole_after_its_lower_half_has_landed,
    a_reader_and_a_deleted_user_do_not_count,
    a_bot_is_an_agent,
    whoever_wrote_it_is_not_independent,
    a_forks_request_is_approved_like_any_other,
    an_approval_closes_its_reviewers_earlier_findings_and_no_others,
    a_rate_limit_a_server_error_and_a_cut_off_answer_are_exit_2,
    the_trunks_job_records_what_it_counted_for_audit,
    a_waiver_of_a_request_for_changes_outlasts_the_merge,
    a_merge_queue_counts_the_requests_ahead_too,
}

with_either_gh! { "[require]\napprovals = true\nreviewers = 2";
    a_review_that_we_posted_is_not_counted_twice,
}

with_either_gh! { "";
    only_the_trunk_turns_approvals_on,
    an_owners_approval_and_a_posted_partial_pass_add_up,
    an_approval_has_no_signature,
}

impl Hub {
    /// Squashes the last pull request into the trunk, and returns the job of that push.
    fn merge(&self) -> Repo {
        let before = self.id("main");
        let script = "git switch -q main && git merge -q --squash @{-1} && git commit -qm Squashed \
            && git push -q origin main && git push -q origin \":$(git rev-parse --symbolic-full-name @{-1})\"";
        self.author.sh(script).exits(0);
        self.mock().pulls.last_mut().unwrap().merged_as = Some(self.id("main"));
        self.job(
            "push",
            json!({ "ref": "refs/heads/main", "before": before, "after": self.id("main") }),
        )
    }

    /// What GitHub may do to the first review after a force push.
    fn move_commit_id(&self) -> &Hub {
        self.mock().pulls[0].reviews[0]["commit"] = json!({ "oid": self.id("HEAD") });
        self
    }

    fn add_event(&self, kind: &str, more: Value) -> &Hub {
        let mut mock = self.mock();
        let event = with(json!({ "__typename": kind, "createdAt": mock.now() }), more);
        mock.pulls[0].events.push(event);
        self
    }
}

fn an_approval_is_a_pass_on_the_change_that_was_head(hub: &Hub) {
    // The approval is on the third page, and a comment after it takes nothing back.
    hub.open();
    for by in ["bob", "lena", "ann", "bob"] {
        hub.review(by, "COMMENTED");
    }
    hub.is("unreviewed");
    hub.review("lena", "APPROVED").review("lena", "COMMENTED");
    let pass = hub.is("passed").says("lena (on GitHub, not blind)").json()["items"][0]["passes"][0]
        .clone();
    assert_eq!(
        (&pass["reviewer"], &pass["agent"], &pass["blind"]),
        (&json!("lena"), &json!(false), &json!(false))
    );
    hub.request_job("pull_request_review").run("gate").exits(0).says("passed");
    hub.author.run("status --pr 1 --require").exits(0);
    hub.author.run("gate --head vat --record").exits(0);
    assert_eq!(hub.author.is("unreviewed").records().len(), 0);
    hub.add_to(TOTAL).is("stale");
}

fn a_request_for_changes_holds_until_its_reviewer_approves(hub: &Hub) {
    let comments = nodes(json!([{ "path": TOTAL, "originalLine": 10, "body": "rounds down" }]));
    let words = json!({ "body": "Not yet\r\n::error::x", "comments": comments });
    hub.open().review_with("lena", "CHANGES_REQUESTED", words).review("bob", "APPROVED");
    let status = hub.is("rejected").says("Not yet").json();
    assert_eq!(status["turn"], "author");
    hub.author.follow(&status["next"][0], "").exits(0).says("src/total.py:10: rounds down");

    hub.author.git("reset -q --hard main");
    hub.author.write("other.py", "new\n").commit("Start again");
    hub.push().review("bob", "APPROVED").review("lena", "COMMENTED").is("rejected");
    hub.review("lena", "APPROVED").is("passed");
    hub.review("bob", "CHANGES_REQUESTED").is("rejected");
}

fn a_dismissed_review_counts_for_nothing(hub: &Hub) {
    hub.open().review("lena", "CHANGES_REQUESTED").review("bob", "APPROVED").is("rejected");
    hub.mock().pulls[0].reviews[0]["state"] = json!("DISMISSED");
    hub.is("passed");
    hub.mock().pulls[0].reviews[1]["state"] = json!("DISMISSED");
    hub.is("unreviewed").says("review of bob on pull request 1 does not count: it was dismissed");
}

fn a_moved_commit_id_passes_only_what_was_seen(hub: &Hub) {
    hub.open().review("lena", "APPROVED");
    hub.author
        .on_main(|repo| repo.write("news", ""))
        .sh("git push -q origin main && git rebase -q main")
        .exits(0);
    hub.push().is("passed");
    hub.move_commit_id().is("passed");
    hub.author.edit(TOTAL, "rounded 10", "unseen 10").git("commit -qa --amend --no-edit");
    hub.push().move_commit_id().is("stale");

    // A plain push came between the approval and the force push, whose `before` was not seen either.
    hub.mock().pulls[0].reviews.clear();
    hub.review("lena", "APPROVED").add_to(TOTAL).author.git("commit -q --amend -m Reworded");
    hub.push().move_commit_id().is("stale");
    hub.mock().pulls[0].reviews[0]["commit"] = Value::Null;
    hub.is("stale");
    hub.mock().fault =
        Some(("/activity", 404, json!({ "message": "Not Found", "status": "404" }).to_string()));
    hub.is("unreviewed").says("does not show which commit was head at the time");
}

fn a_commit_that_is_gone_ends_an_approval_and_no_rejection(hub: &Hub) {
    hub.open().review("lena", "APPROVED").author.git("commit -q --amend -m Reworded");
    hub.push().author.beside("origin.git").git("gc -q --prune=now");
    hub.is("unreviewed").says("cannot be fetched; ask for it again");
    hub.mock().pulls[0].reviews[0]["state"] = json!("CHANGES_REQUESTED");
    hub.review("bob", "APPROVED").is("rejected");
}

fn a_changed_base_does_not_widen_an_approval(hub: &Hub) {
    hub.author.sh("git push -q origin vat && git switch -qc upper").exits(0);
    hub.author.write("upper.py", "new\n").commit("Add");
    hub.open_from("shop/shop", "vat").review("lena", "APPROVED").is("passed");
    hub.author.git("push -qf origin main:vat");
    hub.add_event("BaseRefForcePushedEvent", json!({ "beforeCommit": { "oid": hub.id("vat") } }));
    assert_eq!(
        column(
            &hub.request_job("pull_request").run("gate --json").exits(3).json()["uncovered"],
            "path"
        ),
        [TOTAL]
    );

    hub.mock().pulls[0].target = "main".to_owned();
    for kind in ["BaseRefChangedEvent", "AutomaticBaseChangeSucceededEvent"] {
        hub.add_event(kind, json!({})).is("unreviewed").says("the base was changed after it");
        hub.review("lena", "APPROVED").is("passed");
    }
}

fn an_approval_is_taken_whole_after_its_lower_half_has_landed(hub: &Hub) {
    hub.author.git("switch -qc upper");
    hub.author.write("upper.py", "new\n").commit("Add");
    hub.open().review("lena", "APPROVED");
    let on_main = |script: &str| {
        let later = hub.author.with_env("GIT_COMMITTER_DATE", hub.mock().now());
        let rest = "git push -q origin main && git switch -q upper && git rebase -q main";
        later.sh(&format!("git switch -q main && {script} && {rest}")).exits(0);
        hub.push()
    };
    on_main("git merge -q --no-ff vat").is("passed");
    on_main("git revert -m 1 HEAD").is("stale");
}

fn a_reader_and_a_deleted_user_do_not_count(hub: &Hub) {
    hub.open().review("reader", "APPROVED").review("ghost", "APPROVED");
    let gate = hub.request_job("pull_request").run("gate").exits(3);
    assert_eq!(gate.err, "");
    gate.says("approval of reader on pull request 1 does not count: they have no write access")
        .says("approval of a deleted user on pull request 1 does not count");
    hub.review("reader", "CHANGES_REQUESTED").review("lena", "APPROVED").is("passed");
}

fn a_bot_is_an_agent(hub: &Hub) {
    let pass = hub.open().review("lena[bot]", "APPROVED").is("passed").json()["items"][0]["passes"]
        [0]
    .clone();
    assert_eq!((&pass["reviewer"], &pass["agent"]), (&json!("lena[bot]"), &json!(true)));
    hub.author.write("tool.bin", "\0\x01").commit("Add a binary");
    hub.push().review("lena[bot]", "APPROVED").is("pending").says("could not read tool.bin");
    hub.review("lena", "CHANGES_REQUESTED").review("lena[bot]", "APPROVED").is("rejected");
}

fn whoever_wrote_it_is_not_independent(hub: &Hub) {
    let by_bob = json!({ "commit": { "author": { "email": "author@example.com", "user": { "login": "bob" } } } });
    let by_nobody = json!({ "commit": { "author": { "email": "x@example.com", "user": null } } });
    hub.open().mock().pulls[0].commits = vec![by_nobody.clone(), by_nobody, by_bob];
    hub.review("bob", "APPROVED").is("pending").says("bob is an author of the reviewed commits");
    hub.mock().pulls[0].author = "copilot-swe-agent[bot]".to_owned();
    hub.mock().pulls[0].assignees = vec!["lena"];
    hub.review("lena", "APPROVED").is("pending").says("Copilot wrote pull request 1 for lena");
    hub.review("sue", "APPROVED").is("passed");
}

fn a_forks_request_is_approved_like_any_other(hub: &Hub) {
    hub.open_from("ann/shop", "main").is("unreviewed");
    hub.review("lena", "APPROVED").is("passed");
    hub.author.git("commit -q --amend -m Reworded");
    hub.push().move_commit_id().is("passed");
    hub.mock().pulls[0].repository = None;
    hub.is("unreviewed").says("does not show which commit");
}

fn an_approval_closes_its_reviewers_earlier_findings_and_no_others(hub: &Hub) {
    let lena = hub.open().clone_of("lena");
    lena.run("verdict --pr 1 --publish -m 'REVIEW ISSUES: no'").exits(0);
    hub.add_to(TOTAL).review("bob", "APPROVED").is("rejected");
    hub.review("lena", "APPROVED").is("passed");

    // By the clock, sue approved before she rejected.
    hub.review_with("sue", "APPROVED", json!({ "submittedAt": "2020-01-01T00:00:00Z" }));
    lena.reject("--pr 1 --reviewer sue").run("sync").exits(0);
    hub.is("rejected").says("from sue");
}

fn a_rate_limit_a_server_error_and_a_cut_off_answer_are_exit_2(hub: &Hub) {
    // The ledger alone would pass it, and the request for changes is on the second page.
    hub.open().author.pass("--publish");
    hub.review("bob", "APPROVED").review("bob", "COMMENTED").review("lena", "CHANGES_REQUESTED");
    let limited =
        json!({ "errors": [{ "type": "RATE_LIMITED", "message": "API rate limit exceeded" }] });
    let page = |page: Value| {
        json!({ "data": { "repository": { "pullRequest": { "reviews": page } } } }).to_string()
    };
    for (status, body, said) in [
        (403, json!({ "message": "API rate limit exceeded" }).to_string(), "rate limit"),
        (200, limited.to_string(), "rate limit"),
        (502, json!({ "message": "Server Error" }).to_string(), "HTTP 502"),
        (200, "{\"data\": {\"repository\": {\"pullRe".to_owned(), "cannot count the reviews"),
        (200, String::new(), "cannot count the reviews"),
        (200, page(json!({ "nodes": [], "pageInfo": { "hasNextPage": true } })), "cut off"),
        (200, page(json!({ "nodes": ["ACCOUNT"] })), "not as GitHub describes it, at nodes[0]"),
    ] {
        hub.mock().fault = Some(("\"after\":\"2\"", status, body));
        hub.request_job("pull_request").run("gate").exits(2).says(said).never_says("ACCOUNT");
    }
    for asked in ["headRefOid", "timelineItems", "commits(first"] {
        hub.mock().fault = Some((asked, 500, "{}".to_owned()));
        hub.request_job("pull_request").run("gate").exits(2).says("HTTP 500");
    }
}

fn the_trunks_job_records_what_it_counted_for_audit(hub: &Hub) {
    let (job, server) =
        (hub.open().review("lena", "APPROVED").merge(), hub.author.beside("origin.git"));
    job.run("gate").exits(0);
    assert_eq!(server.records().len(), 0);
    server.script("hooks/pre-receive", "#!/bin/sh\nexit 1");
    job.run("gate --record").exits(2).says("contents: write");
    server.sh("rm hooks/pre-receive").exits(0);
    job.run("gate --record").exits(0);
    job.run("gate --record").exits(0);
    assert_eq!(column(&json!(server.records()), "via"), ["github"]);

    hub.mock().fault = Some(("", 500, "{}".to_owned()));
    hub.author.run("sync").exits(0);
    hub.author.run("audit --since main~").exits(0).says("by lena (on GitHub, not blind)");
}

fn a_waiver_of_a_request_for_changes_outlasts_the_merge(hub: &Hub) {
    let bob = hub.open().review("lena", "CHANGES_REQUESTED").clone_of("bob");
    let finding = bob.json("feedback --pr 1")["findings"][0]["id"].clone();
    hub.author.run(&format!("waive {finding} --pr 1 -m mine")).exits(3);
    bob.run(&format!("waive {finding} --pr 1 --publish -m 'she is away'")).exits(0);
    hub.review("bob", "APPROVED").is("passed");
    hub.merge().run("gate --record").exits(0);
    hub.author.run("sync").exits(0);
    hub.author.run("audit --since main~").exits(0);
    assert_eq!(hub.author.records().len(), 3);
}

fn a_merge_queue_counts_the_requests_ahead_too(hub: &Hub) {
    hub.open().review("lena", "APPROVED").author.git("switch -qc second main");
    hub.author.write("second.py", "new\n").commit("Add");
    hub.open().review("lena", "APPROVED");
    let queue = "refs/heads/gh-readonly-queue/main/pr";
    let script = format!(
        "git switch -q --detach main && git merge -q --no-ff vat && git push -q origin HEAD:{queue}-1-a \
         && git merge -q --no-ff second && git push -q origin HEAD:{queue}-2-b"
    );
    hub.author.sh(&script).exits(0);
    let group = json!({ "head_sha": hub.id("HEAD"), "head_ref": format!("{queue}-2-b"), "base_ref": "refs/heads/main" });
    let job = hub.job("merge_group", json!({ "merge_group": group }));
    job.run("gate").exits(0);
    hub.mock().pulls[0].reviews.clear();
    job.run("gate").exits(3).says(TOTAL);
}

fn a_review_that_we_posted_is_not_counted_twice(hub: &Hub) {
    let lena = hub.open().review("lena", "CHANGES_REQUESTED").clone_of("lena");
    lena.run("verdict --pr 1 --publish -m 'REVIEW PASSED: fine'").exits(0);
    hub.is("pending").says("awaits another reviewer");
    hub.review("lena", "APPROVED").is("pending").says("awaits another reviewer");
    let copy = json!({ "body": "Fine\n<!-- git review-brief: record 0123 -->" });
    hub.review_with("bob", "APPROVED", copy).is("pending").says("a verdict that the ledger lacks");
    hub.review("bob", "APPROVED").is("passed");
}

fn only_the_trunk_turns_approvals_on(hub: &Hub) {
    hub.author.write(SETTINGS, "[require]\napprovals = true\n").commit("Count approvals");
    hub.open().review("lena", "APPROVED").is("unreviewed");
    hub.request_job("pull_request").run("gate --record").exits(3);
    assert_eq!(hub.mock().exchanges.len(), 0);

    // The branch forked before the trunk had the setting.
    hub.author
        .on_main(|repo| repo.write(SETTINGS, "[require]\napprovals = true\n"))
        .git("push -q origin main");
    hub.is("passed");
}

fn an_approval_has_no_signature(hub: &Hub) {
    hub.author.sh("ssh-keygen -q -t ed25519 -N '' -f ../key").exits(0);
    let signers = format!("lena {}", hub.author.read("../key.pub"));
    let settings = "[require]\napprovals = true\nsigners = 'signers'\n";
    hub.author.on_main(|repo| repo.write(SETTINGS, settings).write("signers", signers));
    hub.author.git("push -q origin main");
    hub.open().review("lena", "APPROVED").is("pending").says("signed");
    hub.review("bob", "CHANGES_REQUESTED").is("rejected");
}

fn an_owners_approval_and_a_posted_partial_pass_add_up(hub: &Hub) {
    let settings = "[require]\napprovals = true\nowners = true\n";
    let owners = "/src/ @lena\n/notes @bob\n";
    hub.author.on_main(|repo| repo.write(SETTINGS, settings).write("CODEOWNERS", owners));
    hub.author.git("push -q origin main");
    hub.open()
        .add_to("notes")
        .review("bob[bot]", "APPROVED")
        .review("lena", "APPROVED")
        .is("pending");
    let part =
        "verdict --pr 1 --publish --reviewer bob --approve --finding 'notes:1: nit: why?' -- notes";
    hub.clone_of("bob").run(part).exits(0);
    hub.is("passed");
    let posted = hub.mock().pulls[0].posted[0].clone();
    assert_eq!(
        (&posted["event"], &posted["comments"][0]["path"]),
        (&json!("COMMENT"), &json!("notes"))
    );
}
