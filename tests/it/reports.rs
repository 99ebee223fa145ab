//! What `report` prints for GitHub, GitLab, code scanners and the tracker.

use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

fn report(repo: &Repo, format: &str) -> Value {
    serde_json::from_str(&repo.run(&format!("report shop-1 --format {format}")).exits(0).out)
        .unwrap()
}

#[track_caller]
fn record(repo: &Repo, verdict: &str, findings: &[Value]) -> Vec<String> {
    let verdict = repo.review("shop-1", sidecar(verdict, findings));
    assert_eq!(verdict["recorded"], true, "{verdict:#}");
    column(&verdict["findings"], "id")
}

/// The same clone with another user, so that an agent there is not one that the author started.
fn colleague(repo: &Repo) -> Repo {
    repo.with_env("GIT_CONFIG_PARAMETERS", "'user.name=sue' 'user.email=sue@example.com'")
}

fn placeless() -> Value {
    json!({ "severity": "NIT", "kind": "counter", "action": "Leave the helper alone" })
}

/// Each inline comment as `path side start_line line`.
fn places(request: &Value) -> Vec<String> {
    let place = |comment: &Value| {
        let keys = ["path", "side", "start_line", "line"];
        keys.map(|key| comment[key].to_string().replace('"', "")).join(" ")
    };
    request["comments"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn github_gets_comments_only_on_lines_of_the_diff() {
    let repo = reviewed("");
    repo.git("mv src/cart/cart.py src/cart/basket.py");
    repo.git("rm -q docs/billing.md");
    repo.edit("src/cart/basket.py", "cart line 30\n", "").write("app.min.js", "a\n").commit("More");
    let at = |file: &str, line: &str| with(finding("IMPORTANT", file, 0), json!({ "line": line }));
    let findings = [
        at(TOTAL, "6"),
        at(TOTAL, "7"),
        at(TOTAL, "13"),
        at(TOTAL, "14"),
        at(TOTAL, "9-20"),
        at("src/cart/basket.py", "5"),
        at("src/cart/basket.py", "32"),
        at("src/cart/basket.py", "33"),
        at("docs/billing.md", "1"),
        at("app.min.js", "1"),
        placeless(),
    ];
    record(&colleague(&repo), "SHIP-WITH-FIXES", &findings);
    let request = report(&repo, "github");
    assert_eq!(request["event"], "REQUEST_CHANGES");
    assert_eq!(request["commit_id"], repo.git("rev-parse HEAD"));
    assert_eq!(
        places(&request),
        [
            "src/billing/total.py RIGHT null 7",
            "src/billing/total.py RIGHT null 13",
            "src/billing/total.py RIGHT 9 13",
            "src/cart/basket.py RIGHT null 32",
            "docs/billing.md LEFT null 1",
        ]
    );
    let body = request["body"].as_str().unwrap();
    for rest in
        ["total.py:6 ", "total.py:14 ", "basket.py:5 ", "basket.py:33 ", "min.js:1 ", "helper"]
    {
        assert!(body.contains(rest), "{rest} in {body}");
    }
    assert!(!body.contains("total.py:7 ") && body.contains("2. pass: two\nseen"), "{body}");
}

#[test]
fn comments_follow_their_lines_through_a_rebase() {
    let repo = reviewed("");
    record(&repo, "SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10), finding("NIT", TOTAL, 11)]);
    repo.on_main(|repo| repo.write(TOTAL, lines("header", 20) + &repo.read(TOTAL)));
    repo.git("rebase -q main");
    let request = report(&repo, "github");
    assert_eq!(column(&request["comments"], "line"), ["30", "31"]);
    assert_eq!(request["commit_id"], repo.git("rev-parse HEAD"));
}

#[test]
fn github_approves_only_the_commit_that_was_accepted() {
    let repo = reviewed("");
    let event = |repo: &Repo| report(repo, "github")["event"].clone();
    repo.review("shop-1", "REVIEW FINDINGS: not sure");
    assert_eq!(event(&repo), "COMMENT");
    assert_eq!(event(repo.pass("shop-1")), "APPROVE");
    assert_eq!(event(repo.write("later", "")), "APPROVE");
    assert_eq!(event(repo.commit("Unreviewed")), "COMMENT");
    repo.write("uncommitted", "").pass("shop-1");
    repo.run("report shop-1 --format github").says("approves nothing").never_says("commit_id");
    assert_eq!(event(repo.commit("Reviewed")), "APPROVE");
    assert_eq!(event(repo.pass("shop-1 --reviewer author")), "COMMENT");
    repo.run("verdict shop-1 --reviewer sue -m 'REVIEW ISSUES: no'").exits(0);
    assert_eq!(event(repo.write("fix", "").commit("Fix").pass("shop-1")), "COMMENT");
    repo.run("feedback shop-1").says("accept, but 1 open finding");
}

#[test]
fn a_reviewers_text_triggers_nothing_on_github_and_fits() {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};
    let repo = reviewed("");
    let text = "Z @octocat #1 <img src=Z>\r````\n/lgtm\n```suggestion\nZ\n```\n![Z](Z) \u{1b}";
    let with_text = |line: usize, text: &str| {
        with(finding("IMPORTANT", TOTAL, line), json!({ "action": text }))
    };
    let mut findings = vec![with_text(10, &"é`".repeat(70_000)), with_text(30, text)];
    findings.extend((0..400).map(|_| with_text(10, &text.repeat(3))));
    let review = with(sidecar("REWORK", &findings), json!({ "summary": text.repeat(2000) }));
    assert_eq!(repo.review("shop-1 --reviewer '@Z *Z*'", review)["recorded"], true);

    let request = report(&repo, "github");
    let mut bodies = column(&request["comments"], "body");
    assert_eq!(bodies.len(), 50);
    bodies.push(request["body"].as_str().unwrap().to_owned());
    assert!(bodies[0].contains("The rest is cut") && bodies[50].contains("The rest is cut"));
    for body in bodies {
        assert!(body.len() <= 65_536);
        assert!(["@octocat", "@Z", "\n/lgtm", "\u{1b}"].iter().all(|live| !body.contains(live)));
        let mut is_fenced = false;
        for event in Parser::new(&body) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_fenced = true,
                Event::End(TagEnd::CodeBlock) => is_fenced = false,
                other => assert!(is_fenced || !format!("{other:?}").contains(['Z', 'é']), "{body}"),
            }
        }
    }
}

#[test]
fn every_finding_has_a_place_for_gitlab_and_in_sarif() {
    let repo = reviewed("");
    let ids = record(&repo, "REWORK", &[finding("BLOCKER", TOTAL, 10), placeless()]);
    let issue = |id: &str, severity: &str, text: &str, line: usize| {
        json!({
            "description": text, "check_name": "git-review-brief", "fingerprint": id,
            "severity": severity, "location": { "path": TOTAL, "lines": { "begin": line } },
        })
    };
    assert_eq!(
        report(&repo, "gitlab"),
        json!([
            issue(&ids[0], "blocker", "mend 10", 10),
            issue(&ids[1], "minor", "Leave the helper alone (about the whole change)", 1),
        ])
    );
    assert_eq!(
        report(&repo, "sarif")["runs"][0]["results"][1]["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": TOTAL }, "region": { "startLine": 1, "endLine": 1 } })
    );
    repo.write("fix", "").commit("Fix");
    assert_eq!(report(repo.pass("shop-1 --resolved all"), "gitlab"), json!([]));
}

/// Each result's justification, or `null`.
fn suppressed(repo: &Repo) -> Vec<String> {
    let results = &report(repo, "sarif")["runs"][0]["results"];
    let first = results.as_array().unwrap().iter().map(|result| result["suppressions"][0].clone());
    column(&first.collect(), "justification")
}

#[test]
fn a_refuted_finding_is_suppressed_and_a_resolved_one_is_gone() {
    let repo = reviewed("");
    let ids = record(&repo, "REWORK", &[9, 10, 11].map(|line| finding("IMPORTANT", TOTAL, line)));
    let answers = json!({ "prior_findings": [
        { "id": ids[0], "status": "refuted", "note": "the caller checks it" },
        { "id": ids[1], "status": "resolved" },
    ]});
    repo.write("fix", "")
        .commit("Fix")
        .review("shop-1", with(sidecar("SHIP-WITH-FIXES", &[]), answers));
    assert_eq!(suppressed(&repo), ["null", "refuted by reviewer: the caller checks it"]);
    assert_eq!(column(&report(&repo, "gitlab"), "fingerprint"), [ids[2].clone()]);
    assert_eq!(column(&report(&repo, "github")["comments"], "line"), ["11"]);
    repo.run("report shop-1 --format markdown").says("| IMPORTANT | refuted |");
}

#[test]
fn a_finding_that_its_own_protocol_dismisses_is_suppressed() {
    let repo = reviewed("");
    let triaged = |triage: &str| json!({ "severity": "low", "triage": triage, "claim": triage, "evidence": "checked" });
    repo.review("shop-1 --protocol bmad", sidecar("", &[triaged("defer"), triaged("reject")]));
    assert_eq!(suppressed(&repo), ["null", "dismissed by reviewer: checked"]);

    let row = |verdict: &str| format!("| 1 | 🟡 Slow | `{TOTAL}:10` | {verdict} | timed |\n");
    let reply = format!(
        "## Verdicts\n| # | Finding | Location | Verdict | Grounds |\n|---|---|---|---|---|\n{}{}\n\
         Needs a fix: no\nLoses a record or crashes: no\n\n\
         📋 code-review applied\n· spec: none — no spec\n· compared: {TOTAL}:10\n",
        row("deferred to shop-2"),
        row("not a defect").replace("| 1 |", "| 2 |"),
    );
    let verdict = repo.review("shop-1 --protocol specseal", reply);
    assert_eq!(verdict["recorded"], true, "{verdict:#}");
    assert_eq!(suppressed(&repo), ["null", "dismissed by reviewer: not a defect timed"]);
}

#[test]
fn a_follow_up_reaches_the_tracker_as_it_was_written() {
    let repo = reviewed("");
    let text = "--force skips `n < 0 || Vec<T>`\n\n## Steps\n  1. run it";
    let long = format!("\u{202e}{}", "😀\u{1b}".repeat(200));
    let later =
        |text: &str| with(finding("NIT", TOTAL, 10), json!({ "priority": "P2", "action": text }));
    let ids = record(&repo, "SHIP", &[later(text), later(&long)]);
    let printed = |format: &str| repo.run(&format!("report shop-1 --format {format}")).exits(0).out;
    let beads: Vec<Value> =
        printed("beads-jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let origin =
        format!("Finding {} (NIT) at {TOTAL}:10, from round 1 of the review of shop-1.", ids[0]);
    assert_eq!(
        beads[0],
        json!({
            "title": "--force skips `n < 0 || Vec<T>` ## Steps 1. run it",
            "description": format!("{text}\n\n{origin}"),
            "status": "open", "priority": 2, "issue_type": "bug", "labels": ["review-follow-up"],
            "dependencies": [{ "depends_on_id": "shop-1", "type": "discovered-from" }],
        })
    );
    assert!(beads[1]["title"].as_str().unwrap().len() <= 500);
    assert!(beads[1]["description"].as_str().unwrap().starts_with(&long));
    assert!(printed("beads").contains(&format!("### Description\n{}", text.replace("##", " ##"))));

    repo.write(
        EXPORT,
        format!("{}{}\n", repo.read(EXPORT), with(beads[0].clone(), json!({ "id": "shop-9" }))),
    );
    assert_eq!(printed("beads-jsonl").lines().count(), 1);
}

#[test]
fn a_waived_finding_is_suppressed() {
    let repo = reviewed("");
    let ids = record(&repo, "REWORK", &[finding("IMPORTANT", TOTAL, 10)]);
    repo.sh(&format!("git review-brief waive {} -m 'by design' --reviewer sue", ids[0])).exits(0);
    assert_eq!(suppressed(&repo), ["waived by sue: by design"]);
    assert_eq!(suppressed(repo.pass("shop-1")), ["waived by sue: by design"]);
    assert_eq!(report(&repo, "gitlab"), json!([]));
}

#[test]
fn an_accept_that_open_findings_hold_up_only_comments() {
    let repo = reviewed("");
    record(&repo, "SHIP-WITH-FIXES", &[finding("BLOCKER", TOTAL, 10)]);
    assert_eq!(colleague(&repo).review("shop-1", sidecar("SHIP", &[]))["route"], "fix");
    assert_eq!(report(&repo, "github")["event"], "COMMENT");
}

#[test]
fn a_comment_fits_says_what_it_left_out_and_calls_nobody() {
    let repo = reviewed("");
    let comment = || {
        let comment = repo.run("report shop-1 --format markdown").exits(0);
        assert!(comment.out.chars().count() <= 65_536);
        comment.never_says("@bob").never_says("&#64;").never_says("\n/close")
    };
    let wordy = |severity: &str, words: usize| {
        let action = format!("Ask @bob or &#64;bob. {}LAST", "é<b> ".repeat(words));
        with(finding(severity, TOTAL, 10), json!({ "action": action }))
    };
    let review = sidecar("REWORK", &[wordy("BLOCKER", 2000)]);
    repo.review("shop-1", with(review, json!({ "summary": "/close" })));
    comment().says("LAST").never_says("Left out");

    let mut findings = vec![wordy("IMPORTANT", 100); 300];
    findings.push(wordy("BLOCKER", 100));
    record(repo.write("fix", "").commit("Fix"), "REWORK", &findings);
    comment().says("| BLOCKER |").says(" findings, the end of ").says("review-brief feedback");
    repo.run("feedback shop-1").says("LAST");

    repo.review("shop-1 --reviewer sue", format!("REVIEW ISSUES: @bob {}", "`".repeat(70_000)));
    comment().says("Left out to fit one comment");
}

#[test]
fn a_suggestion_stays_one_where_it_can_be_committed_as_written() {
    let repo = reviewed("");
    let block = |code: &str| format!("```suggestion\n{code}```\n");
    let suggest = |line: &str, code: &str| {
        let more = json!({ "line": line, "claim": "Ask @bob", "action": block(code) });
        with(finding("IMPORTANT", TOTAL, 0), more)
    };
    let code = format!("\t// {}\n", "long ".repeat(40));
    let findings = [
        suggest("9-10", &code),
        suggest("11", ""),
        suggest("12-20", "beyond the hunk\n"),
        suggest("10", "@bob merge\n"),
        suggest("10", "/lgtm\n"),
        suggest("10", "\u{202e}\n"),
        suggest("10", &"long\n".repeat(20_000)),
    ];
    record(&repo, "REWORK", &findings);
    let bodies = column(&report(&repo, "github")["comments"], "body");
    assert_eq!(bodies.len(), findings.len());
    assert!(bodies[0].ends_with(&format!("```\n\n{}", block(&code))), "{}", bodies[0]);
    assert!(bodies[1].ends_with(&format!("```\n\n{}", block(""))), "{}", bodies[1]);
    for (index, body) in bodies.iter().enumerate() {
        assert_eq!(body.starts_with("````text\n"), index > 1, "{body}");
        assert!(!body.contains("@bob") && body.len() <= 65_536);
    }
}

#[test]
fn an_authors_own_verdict_only_comments() {
    let repo = reviewed("[require]\nindependent = false");
    let event = |repo: &Repo| report(repo, "github")["event"].clone();
    assert_eq!(event(repo.pass("shop-1 --reviewer author")), "COMMENT");
    repo.run("run shop-1 --command 'cat >/dev/null; echo REVIEW ISSUES: wrong'");
    repo.run("report shop-1 --format github").says("wrong").says("\"COMMENT\"");
    assert_eq!(
        event(repo.write("a", "").commit("A").reject("shop-1 --reviewer author")),
        "COMMENT"
    );
    assert_eq!(event(repo.write("b", "").commit("B").reject("shop-1")), "REQUEST_CHANGES");
}

#[test]
fn each_sarif_rule_has_the_texts_that_github_requires() {
    let log = report(reviewed("").reject("shop-1"), "sarif");
    let rules = &log["runs"][0]["tool"]["driver"]["rules"];
    for index in 0..3 {
        for key in ["shortDescription", "fullDescription", "help"] {
            assert!(rules[index][key]["text"].is_string(), "{key}");
        }
    }
}

#[test]
fn the_manuals_gitlab_job_writes_a_report_on_every_branch() {
    let job = crate::manual::blocks(&crate::manual::page("docs/reports.md"), "yaml").remove(0);
    let steps: Vec<&str> = job.lines().filter_map(|line| line.strip_prefix("    - ")).collect();
    let repo = Repo::shop();
    repo.publish().git("branch -m fix/shop-1");
    repo.edit(TOTAL, "total line 10\n", "rounded 10\n").commit("Round").git("push -q origin HEAD");
    let run = |folder: &str, branch: &str| {
        let job = repo.clone_as(folder, "").with_env("CI_COMMIT_REF_NAME", branch);
        job.git(&format!("checkout -q --detach origin/{branch}"));
        job.sh(&format!("set -e\n{}", steps.join("\n"))).exits(0);
        column(&serde_json::from_str(&job.read("code-quality.json")).unwrap(), "description")
    };
    assert!(run("unreviewed", "fix/shop-1").is_empty());
    let review = sidecar("REWORK", &[finding("BLOCKER", TOTAL, 10)]);
    repo.review("shop-1", with(review, json!({ "criteria": [] })));
    repo.run("sync").exits(0);
    assert_eq!(run("reviewed", "fix/shop-1"), ["mend 10"]);
    assert!(run("trunk", "main").is_empty());
}
