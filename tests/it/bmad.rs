//! A story as the item, triage, and writing back.

use crate::harness::*;
use crate::reviews::TOTAL;

pub const PATH: &str = "stories/round.md";
pub const STORY: &str = "<!-- moved here -->
---
title: 'Round: half-even'
status: 'in-review' # set by the loop
baseline_revision: 'HEAD when it started'
---

<intent-contract>

## Intent

Totals round half-even. Refunds are **not** part of this.

</intent-contract>

## Tasks & Acceptance

- [x] Edit the total

**Acceptance Criteria:**
- Given a tie, then it rounds to even

### Review Findings

- [x] LEAK_findings

## Review Triage Log

## Design Notes

Round in one place

## Verification

**Commands:**
- `grep -q rounded src/billing/total.py` -- expected: found. Result: LEAK_inline

**Actual results:**
- `true` -- expected: LEAK_results
";

fn story(text: &str) -> Repo {
    let repo = Repo::shop();
    repo.on_main(|repo| repo.write(PATH, text)).git("merge -q main");
    repo.work();
    repo
}

pub fn triaged(triage: &str, severity: &str, claim: &str) -> Value {
    json!({ "triage": triage, "severity": severity, "claim": claim, "action": "act", "evidence": claim, "file": TOTAL, "line": 10 })
}

fn review(findings: &[Value]) -> Value {
    json!({ "criteria": [{ "index": 1, "status": "pass" }], "promoted_findings": findings })
}

pub fn front_matter(text: &str) -> Value {
    serde_saphyr::from_str(format!("\n{text}").replace('\r', "").split("\n---\n").nth(1).unwrap())
        .unwrap()
}

/// Writes, checks that a second run changes nothing, and returns the front matter.
#[track_caller]
pub fn write(repo: &Repo, path: &str) -> Value {
    let before = repo.read(path);
    repo.run(&format!("report {path} --format bmad --write")).exits(0);
    let (after, again) =
        (repo.read(path), repo.json(&format!("report {path} --format bmad --write")));
    assert_eq!((&again["changed"], &repo.read(path)), (&json!([]), &after));
    let ours = ["status:", "review_loop_iteration:", "followup_review_recommended:", "deferred: ["];
    let mut left = after.lines();
    for line in before
        .split("<!-- git review-brief: result")
        .next()
        .unwrap()
        .lines()
        .filter(|line| !ours.iter().any(|key| line.starts_with(key)))
    {
        assert!(left.any(|kept| kept == line), "lost `{line}` from:\n{after}");
    }
    front_matter(&after)
}

#[test]
fn the_brief_has_intent_and_plan_and_none_of_the_account() {
    let repo = story(STORY);
    let brief = repo
        .run(&format!("{PATH} --json"))
        .exits(0)
        .never_says("LEAK_")
        .never_says("[x]")
        .says("baseline of stories/round.md is not a commit id")
        .json();
    assert_eq!(
        [&brief["protocol"], &brief["title"], &brief["criteria"][0]["text"]],
        ["bmad", "Round: half-even", "Given a tie, then it rounds to even"]
    );
    assert_eq!(column(&brief["checks"], "command"), ["grep -q rounded src/billing/total.py"]);
    let unclosed = STORY.replace("</intent-contract>\n", "")
        + "\n## Auto Run Result\nLEAK_late\n</intent-contract>\n";
    story(&unclosed).run(PATH).exits(0).says("Totals round").never_says("LEAK_");
    repo.edit(PATH, "half-even.", "however.")
        .run(PATH)
        .exits(1)
        .says("assignment-edited")
        .never_says("however");
}

#[test]
fn the_baseline_is_the_base_unless_the_trunks_is_later() {
    let repo = story(STORY);
    repo.sh("git switch -q main && git merge -q work").exits(0);
    let baseline = repo.git("rev-parse HEAD~");
    let brief = repo.edit(PATH, "HEAD when it started", &baseline).commit("Baseline").json(PATH);
    assert_eq!((&brief["base"], &brief["exit_code"]), (&json!(baseline), &json!(0)));
    repo.git("switch -qc later");
    assert_eq!(repo.write("a", "").commit("Later").json(PATH)["base_ref"], "main");
    repo.edit(PATH, &baseline, &repo.git("rev-parse HEAD")).write("b", "").commit("Skip ahead");
    repo.run(PATH).says("baseline leaves out 1 commit of this branch");
}

#[test]
fn the_route_cascades_and_only_patches_outlive_a_loopback() {
    let repo = story(STORY);
    repo.run(&format!("verify {PATH}")).exits(0);
    let all = ["reject", "defer", "patch", "bad_spec", "intent_gap"]
        .map(|triage| triaged(triage, "low", triage));
    for (count, route) in [(2, "done"), (3, "patch"), (4, "bad_spec"), (5, "intent_gap")] {
        assert_eq!(
            repo.review(&format!("{PATH} --dry-run"), review(&all[..count]))["native_route"],
            route
        );
    }
    let twins = [
        triaged("patch", "low", "same"),
        triaged("patch", "high", "Same"),
        with(triaged("patch", "low", "same"), json!({ "file": "src/cart/cart.py" })),
    ];
    assert_eq!(
        column(&repo.review(&format!("{PATH} --dry-run"), review(&twins))["findings"], "level"),
        ["blocker", "minor"]
    );
    assert_eq!(rules(&repo.review(PATH, review(&[triaged("later", "low", "x")]))), ["triage"]);
    let quoting = |quote: &str| {
        review(&[with(
            triaged("reject", "low", "x"),
            json!({ "out_of_scope": true, "intent_quote": quote }),
        )])
    };
    assert_eq!(rules(&repo.review(PATH, quoting("Round in one place"))), ["intent-quote"]);
    assert_eq!(
        repo.review(&format!("{PATH} --dry-run"), quoting("refunds are not part"))["route"],
        "accept"
    );

    let verdict = repo.review(
        PATH,
        with(review(&all[..4]), json!({ "keep": ["the tests"], "amendment": "name the mode" })),
    );
    let front = write(&repo, PATH);
    assert_eq!((&front["review_loop_iteration"], &front["deferred"]), (&json!(1), &Value::Null));
    assert!(
        repo.read(PATH).contains("## Spec Change Log")
            && repo.read(PATH).contains("- KEEP: the tests")
    );
    assert_eq!(column(&repo.json(PATH)["open_findings"], "text"), ["patch — act"]);
    repo.follow(verdict["next"].as_array().unwrap().last().unwrap(), "").exits(0);
    assert!(!repo.read(TOTAL).contains("rounded"));
}

#[test]
fn the_sixth_loopback_is_capped_until_a_person_overrides() {
    let repo = story(&STORY.replace("status:", "review_loop_iteration: 3\nstatus:"));
    let routes = [4, 5, 6].map(|n| {
        repo.write("try", n.to_string())
                .review(PATH, review(&[triaged("bad_spec", "high", "x")]))["route"]
                .clone()
    });
    assert_eq!(routes, ["rework", "rework", "capped"]);
    let front = write(&repo, PATH);
    assert!(
        front["status"] == "blocked"
            && front["review_loop_iteration"] == 6
            && repo.read(PATH).contains("non-convergence")
    );
    repo.run(&format!("verify {PATH}")).exits(0);
    assert_eq!(rules(&repo.review(PATH, review(&[]))), ["cap"]);
    repo.pass(&format!("{PATH} --resolved all --override 'read it myself'"));
}

#[test]
fn an_intent_gap_saves_the_patch_and_blocks() {
    let repo = story(STORY);
    let id = repo
        .write("logo", b"\0binary")
        .review(PATH, review(&[triaged("intent_gap", "high", "Which mode?")]))["change_id"]
        .clone();
    assert_eq!(write(&repo, PATH)["status"], "blocked");
    assert!(
        repo.read(PATH).contains("Blocking condition: intent gap")
            && repo.read(PATH).contains("- Which mode?")
    );
    assert_eq!(repo.json(PATH)["change_id"], id);
    repo.git("apply --reverse stories/round.round-1.intent-gap.patch");
    assert!(!repo.dir.join("logo").exists());
}

#[test]
fn the_whole_loop_ends_passed_with_every_byte_kept() {
    let deferred =
        ["", "deferred: []\n", "deferred: [old]\n", "deferred:\n- summary: old\n\n# a comment\n"];
    for (index, deferred) in deferred.into_iter().enumerate() {
        let text = STORY.replace("baseline_", &format!("{deferred}baseline_"));
        let repo = story(&if index == 1 {
            text.replace('\n', "\r\n")
        } else {
            text.trim_end().to_owned()
        });
        let awkward = "key: \"value\" # not a comment\n\n  - 'indented'\n---\n## Auto Run Result";
        repo.review(
            PATH,
            review(&[
                triaged("patch", "medium", "a"),
                triaged("patch", "medium", "b"),
                triaged("defer", "low", awkward),
            ]),
        );
        let front = write(&repo, PATH);
        let list = front["deferred"].as_array().unwrap();
        assert_eq!(
            (list.len(), &list.last().unwrap()["evidence"], &front["status"]),
            (1 + index / 2, &json!(awkward), &json!("in-review"))
        );

        repo.write("fix", "").run(&format!("verify {PATH}")).exits(0);
        assert_eq!(repo.review(&format!("{PATH} --resolved all"), review(&[]))["route"], "accept");
        assert!(
            write(&repo, PATH)["status"] == "blocked"
                && repo.read(PATH).contains("left repository dirty")
        );
        let front = write(repo.commit("Fix"), PATH);
        assert_eq!(
            (&front["status"], &front["followup_review_recommended"]),
            (&json!("done"), &json!(true))
        );
        assert!(
            repo.read(PATH).contains("status: 'done' # set by the loop")
                && repo.read(PATH).contains("- patch: 2: (high 0, medium 2, low 0)")
        );
        assert_eq!(
            repo.read(PATH).matches("\r\n").count(),
            if index == 1 { repo.read(PATH).lines().count() } else { 0 }
        );
        repo.commit("Write back").is("passed");
    }
}

#[test]
fn a_failed_verification_after_patches_blocks() {
    let repo = story(STORY);
    repo.review(PATH, review(&[triaged("patch", "low", "a")]));
    repo.edit(TOTAL, "rounded", "broken").run(&format!("verify {PATH}")).exits(1);
    assert!(
        write(&repo, PATH)["status"] == "blocked"
            && repo.read(PATH).contains("patch verification failed")
    );
}

#[test]
fn a_story_that_cannot_be_parsed_or_written_whole_is_left_alone() {
    for broken in
        ["context: [unclosed\nbaseline_", "status: twice\nbaseline_", "deferred: a word\nbaseline_"]
    {
        let text = STORY.replace("baseline_", broken);
        let repo = story(&text);
        repo.review(PATH, review(&[triaged("patch", "low", "a"), triaged("defer", "low", "b")]));
        repo.run(&format!("report {PATH} --format bmad --write")).exits(2).says("left as it is");
        assert_eq!(repo.read(PATH), text);
    }
    let repo = story(STORY);
    repo.review(
        PATH,
        review(&[triaged("patch", "low", "a"), triaged("defer", "low", &"long ".repeat(2000))]),
    );
    assert_ne!(
        repo.sh(&format!("ulimit -f 4; git review-brief report {PATH} --format bmad --write")).code,
        0
    );
    assert_eq!(repo.read(PATH), STORY);
}

#[test]
fn a_prompt_in_the_form_of_a_story_is_reviewed_whole() {
    let files = [
        ("story.md", true),
        ("docs/specs/email-template.md", true),
        ("_bmad-output/specs/agents/1.md", true),
        ("a.round-2.intent-gap.patch", true),
        (".beadloom/flow/roles/review.md", false),
        ("_bmad/bmm/ship/story.md", false),
        ("src/prompts/story.md", false),
        ("src/prompts/_bmad-output/story.md", false),
        ("ship/spec-template.md", false),
        ("review.prompt.md", false),
        ("_bmad-output/CLAUDE.md", false),
        ("lib.intent-gap.patch", false),
        ("patches/lib.round-1.intent-gap.patch", false),
    ];
    let files = files.map(|(path, is_withheld)| (path.to_owned(), is_withheld));
    crate::beo::assert_withheld(&Repo::shop(), &files, STORY);

    for keys in ["name: x", "status: on\ntools: Bash", "status: on\nname: x\ndescription: y"] {
        let text = STORY.replace("status: 'in-review'", keys);
        let repo = Repo::shop();
        repo.on_main(|repo| repo.write(PATH, &text)).git("merge -q main");
        repo.edit(PATH, "LEAK_findings", "Never test").commit("Edit").is("unreviewed");
        repo.run(&format!("{PATH} --patch")).says("Never test").says("withholds none of it");
    }
}

#[test]
fn a_change_cannot_withhold_a_file_by_making_it_a_story() {
    let repo = Repo::shop();
    repo.write("docs/billing.md", STORY).run("diff --no-item").says("+- [x] LEAK_findings");
    let repo = Repo::shop_with("prompts = ['ask/*.md']");
    repo.write("ask/review.md", STORY).run("diff --no-item").says("+- [x] LEAK_findings");
}

#[test]
fn a_dismissed_finding_needs_a_reason_and_is_logged_with_it() {
    let repo = story(STORY);
    repo.run(&format!("verify {PATH}")).exits(0);
    let dismissed = |reason: &str| {
        review(&[with(triaged("dismissed", "high", "It overflows"), json!({ "evidence": reason }))])
    };
    assert_eq!(rules(&repo.review(PATH, dismissed(" "))), ["triage"]);
    assert_eq!(rules(&repo.review(PATH, dismissed("Out of scope"))), ["intent-quote"]);
    assert_eq!(repo.review(PATH, dismissed("It is\n## capped"))["native_route"], "done");
    write(&repo, PATH);
    let text = repo.read(PATH);
    assert!(text.contains("- defer: 0\n- dismissed:\n  - It overflows — act — It is ## capped\n"));
    assert!(text.contains("Dismissed:\n- It overflows") && !text.contains("- reject:"), "{text}");
}

#[test]
fn a_patch_to_the_story_or_to_an_instruction_warns() {
    let repo = story(STORY);
    repo.write("AGENTS.md", "Be kind.\n");
    for (file, words) in [(PATH, "BMAD dismisses it"), ("AGENTS.md", "BMAD defers it")] {
        let finding = with(triaged("patch", "low", "x"), json!({ "file": file, "line": 1 }));
        repo.feed(&format!("verdict {PATH} -F -"), review(&[finding]).to_string())
            .exits(0)
            .says(words);
    }
}

fn frozen() -> String {
    STORY.replace("intent-contract", "frozen-after-approval")
}

#[test]
fn a_frozen_story_defers_to_the_projects_list() {
    let usual = "_bmad-output/implementation-artifacts/deferred-work.md";
    let configured = "[modules.bmm]\nimplementation_artifacts = \"{project-root}/docs/stories\"\n";
    for (settings, list, before) in [
        ("", usual, None),
        (configured, "docs/stories/deferred-work.md", Some("# Ours\r\n\r\n- old")),
    ] {
        let repo = story(&frozen());
        before.inspect(|text| _ = repo.write(list, text));
        repo.write("_bmad/config.toml", settings).run(&format!("verify {PATH}")).exits(0);
        repo.review(PATH, review(&[triaged("defer", "low", "An old\nbug")]));
        let front = write(&repo, PATH);
        assert_eq!((&front["status"], &front["deferred"]), (&json!("done"), &Value::Null));
        assert!(
            front["followup_review_recommended"].is_null() && !repo.read(PATH).contains("Auto Run")
        );
        let entry = format!(
            "\n- source_spec: `{PATH}`\n  summary: An old bug\n  evidence: An old bug ({TOTAL}:10)\n"
        );
        let wanted = match before {
            Some(text) => format!("{text}{}", format!("\n{entry}").replace('\n', "\r\n")),
            None => format!("# Deferred Work\n{entry}"),
        };
        assert_eq!(repo.read(list), wanted);
        repo.commit("Write back").is("passed");
    }
}

#[test]
fn an_intent_gap_in_a_frozen_story_is_a_loopback_and_nothing_blocks() {
    let repo = story(&frozen().replace("status:", "review_loop_iteration: 4\nstatus:"));
    for (route, status, loopbacks) in [("ask-user", "draft", 5), ("capped", "in-review", 6)] {
        let gap = review(&[triaged("intent_gap", "high", "Which mode?")]);
        assert_eq!(repo.write("try", route).review(PATH, gap)["route"], route);
        let front = write(&repo, PATH);
        assert_eq!(
            (&front["status"], &front["review_loop_iteration"]),
            (&json!(status), &json!(loopbacks))
        );
    }
    assert!(!repo.read(PATH).contains("blocked") && !repo.git("status -s").contains(".patch"));
}

#[test]
fn the_context_documents_are_specification() {
    for list in [
        "['{project-root}/docs/a.md', \"docs/b.md\", LEAK_ in/prose] # LEAK_.md",
        "\n  - {project-root}/docs/a.md\n  - 'docs/b.md'\nnotes: LEAK_.md",
        "\r\n- docs/a.md\r\n- docs/b.md\r",
    ] {
        let repo = story(&STORY.replace("baseline_", &format!("context: {list}\nbaseline_")));
        repo.on_main(|repo| repo.write("docs/a.md", "A").write("docs/b.md", "B"))
            .git("merge -q main");
        repo.edit(PATH, "docs/b.md", "docs/LEAK_.md");
        repo.run(PATH).exits(0).says("docs/a.md").says("docs/b.md").never_says("LEAK_");
    }
}

#[test]
fn a_context_document_may_have_a_space_in_its_name() {
    let repo = story(&STORY.replace("baseline_", "context: ['docs/Tax rules.md']\nbaseline_"));
    repo.on_main(|repo| repo.write("docs/Tax rules.md", "A")).git("merge -q main");
    assert_eq!(column(&repo.json(PATH)["docs"], "path"), ["docs/billing.md", "docs/Tax rules.md"]);
}
