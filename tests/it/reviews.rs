//! Structured reviews: reading the reply, and djinn's rules.

use proptest::prelude::*;

use crate::harness::*;

pub const TOTAL: &str = "src/billing/total.py";

/// The shop, where shop-1 has two criteria and line 10 of [`TOTAL`] has changed.
pub fn reviewed(settings: &str) -> Repo {
    let repo = Repo::shop_with(settings);
    repo.on_main(|repo| {
        repo.beads(&[with(
            bead("shop-1"),
            json!({ "acceptance_criteria": "one\ntwo", "comments": [{ "text": "the account" }] }),
        )])
    })
    .git("merge -q main");
    repo.work();
    repo
}

pub fn finding(severity: &str, file: &str, line: usize) -> Value {
    json!({ "severity": severity, "kind": "fix", "file": file, "line": line.to_string(), "action": format!("mend {line}"), "effort": "S" })
}

pub fn sidecar(verdict: &str, findings: &[Value]) -> Value {
    let count =
        |severity: &str| findings.iter().filter(|finding| finding["severity"] == severity).count();
    json!({
        "verdict": verdict,
        "severity_counts": { "BLOCKER": count("BLOCKER"), "IMPORTANT": count("IMPORTANT"), "NIT": count("NIT"), "INVENTED": 0 },
        "invented_rate_pct": 0,
        "criteria": [{ "index": 1, "status": "pass" }, { "index": 2, "status": "pass", "file": "docs/billing.md", "line": 1, "note": "seen" }],
        "promoted_findings": findings,
    })
}

fn criteria(rows: &[(usize, &str)]) -> Value {
    json!({ "criteria": rows.iter().map(|(index, status)| json!({ "index": index, "status": status })).collect::<Vec<_>>() })
}

#[test]
fn each_rule_has_a_review_that_breaks_only_it() {
    let repo = reviewed("");
    let fixes = |finding: Value| sidecar("SHIP-WITH-FIXES", &[finding]);
    let good = fixes(finding("IMPORTANT", TOTAL, 10));
    let cases = [
        (
            "blocker-count",
            with(good.clone(), json!({ "severity_counts": { "BLOCKER": 1, "IMPORTANT": 1 } })),
        ),
        ("citation", fixes(finding("IMPORTANT", TOTAL, 41))),
        ("citation", fixes(finding("IMPORTANT", "src/cart/cart.py", 1))),
        ("citation", fixes(finding("IMPORTANT", "../../etc/passwd", 1))),
        ("citation", fixes(with(finding("IMPORTANT", TOTAL, 1), json!({ "line": "N/A" })))),
        ("citation", fixes(with(finding("IMPORTANT", TOTAL, 1), json!({ "line": null })))),
        (
            "invented-rate",
            with(good.clone(), json!({ "severity_counts": { "IMPORTANT": 1, "INVENTED": 1 } })),
        ),
        ("criteria", with(good.clone(), criteria(&[(1, "pass")]))),
        ("criteria", with(good.clone(), criteria(&[(1, "pass"), (2, "pass"), (2, "pass")]))),
        ("criteria", with(good.clone(), criteria(&[(1, "pass"), (2, "pass"), (3, "pass")]))),
        ("criteria", with(good.clone(), criteria(&[(1, "pass"), (2, "ok")]))),
        ("criteria", with(sidecar("REWORK", &[]), criteria(&[(1, "pass"), (2, "fail")]))),
        ("criteria", with(sidecar("SHIP", &[]), criteria(&[(1, "pass"), (2, "partial")]))),
        ("verdict", sidecar("SHIP", &[finding("BLOCKER", TOTAL, 10)])),
        (
            "verdict",
            sidecar(
                "SHIP",
                &[with(finding("IMPORTANT", TOTAL, 10), json!({ "origin": "latent" }))],
            ),
        ),
        ("verdict", sidecar("LGTM", &[])),
        ("severity", fixes(finding("HUGE", TOTAL, 10))),
        ("finding", fixes(with(finding("IMPORTANT", TOTAL, 10), json!({ "action": "" })))),
        ("reply", with(sidecar("SHIP", &[]), json!({ "promoted_findings": null }))),
        (
            "prior-findings",
            with(
                sidecar("SHIP", &[]),
                json!({ "prior_findings": [{ "id": "f-1", "status": "unresolved" }] }),
            ),
        ),
        (
            "prior-findings",
            with(good.clone(), json!({ "prior_findings": [{ "id": "f-1", "status": "done" }] })),
        ),
    ];
    for (rule, review) in cases {
        assert_eq!(rules(&repo.review("shop-1", &review)), [rule], "{review}");
    }
    assert_eq!(
        rules(&repo.review("shop-1", format!("REVIEW PASSED: yes\n```json\n{good}\n```"))),
        ["marker"]
    );
    assert_eq!(rules(&repo.review("shop-1 --resolved f-1", &good)), ["resolved"]);

    let all = with(
        sidecar("SHIP", &[finding("BLOCKER", "nowhere", 1)]),
        json!({ "severity_counts": { "INVENTED": 3 }, "criteria": [] }),
    );
    assert_eq!(
        rules(&repo.review("shop-1", all)),
        ["blocker-count", "citation", "criteria", "invented-rate", "verdict"]
    );
    assert!(repo.records().is_empty());
    repo.run("shop-1 --release").exits(3).never_says("the account");
}

#[test]
fn a_sidecar_with_every_field_is_accepted_and_only_warned_about() {
    let repo = reviewed("protocol = 'djinn'");
    let findings = [
        with(finding("IMPORTANT", TOTAL, 10), json!({ "origin": "regression" })),
        with(
            finding("IMPORTANT", "src/cart/cart.py", 3),
            json!({ "origin": "latent", "caller_of_changed_code": true }),
        ),
        with(finding("NIT", TOTAL, 30), json!({ "priority": "P2" })),
        with(finding("NIT", TOTAL, 11), json!({ "priority": "P3" })),
        with(finding("NIT", "docs/billing.md", 1), json!({ "kind": "counter", "priority": "" })),
    ];
    let more = json!({
        "severity_counts": { "BLOCKER": 0, "IMPORTANT": 2, "NIT": 2, "INVENTED": 0 },
        "mutation_survivors": [{ "test": "a_test.go:TestKept", "disposition": "guard", "note": "kept" }],
        "prior_findings": [{ "file": TOTAL, "line": "10", "status": "unresolved" }],
    });
    let review = with(
        with(sidecar("SHIP-WITH-FIXES", &findings), more),
        criteria(&[(1, "pass"), (2, "partial")]),
    );
    assert_valid("review", &review);
    let verdict = repo.review("shop-1", format!("Prose.\n\n```json\n{review:#}\n```"));
    assert_eq!(
        [&verdict["route"], &verdict["native_route"], &verdict["evidence_failed"]],
        [&json!("fix"), &json!("SHIP-WITH-FIXES"), &json!(1)]
    );
    assert_eq!(column(&verdict["findings"], "duty"), ["fix", "fix", "follow-up", "none", "none"]);
    // Two of them are for the criteria rows, which have no evidence.
    assert_eq!(column(&verdict["warnings"], "").len(), 5, "{verdict:#}");
    assert!(
        repo.git("notes --ref=review-brief show")
            .starts_with("REVIEW ISSUES: shop-1 SHIP-WITH-FIXES, 5 findings\t")
    );
}

#[test]
fn replies_are_read_as_models_write_them() {
    let repo = reviewed("");
    let review = |file: &str, line: Value| {
        sidecar("SHIP-WITH-FIXES", &[with(finding("IMPORTANT", file, 0), json!({ "line": line }))])
    };
    let (plain, ship) = (review(TOTAL, json!(10)), sidecar("SHIP", &[]));
    let replies = [
        plain.to_string(),
        format!("\u{feff}Prose.\r\n```JSON\r\n{plain}\r\n```\r\nAnything else?\r\n"),
        format!("REVIEW ISSUES: see below\n\n  ````\n{plain}\n  ````\n```python\nx = 1\n```"),
        format!("A draft:\n```json\n{ship}\n```\nBut then:\n~~~json\n{plain}\n~~~"),
        format!("REVIEW ISSUES:\n{plain:#}"),
        review(&format!("./{TOTAL}"), json!("10-12")).to_string(),
        review(&format!("b/{TOTAL}"), json!("L10")).to_string(),
        review(&format!("a/{TOTAL}:10"), Value::Null).to_string(),
    ];
    for reply in replies {
        let verdict = repo.review("shop-1 --dry-run", &reply);
        let found = &verdict["findings"][0]["finding"];
        assert!(
            verdict["route"] == "fix"
                && found["file"] == TOTAL
                && found["line"].as_str().unwrap().starts_with("10"),
            "{reply}\n{verdict:#}"
        );
    }
    let sample = "REVIEW PASSED: it now prints\n```json\n{\"total\": 1}\n```";
    assert_eq!(repo.review("shop-1 --dry-run", sample)["route"], "accept");
    for cut in [
        format!("```json\n{ship}\n```\n```json\n{{\"ver"),
        "REVIEW PASSED:\n```json\n{".to_owned(),
        ship.to_string().replace("{\"verdict\"", "{\"verdict\":\"REWORK\",\"verdict\""),
    ] {
        assert_eq!(rules(&repo.review("shop-1", &cut)), ["reply"], "{cut}");
    }
}

#[test]
fn a_deleted_file_is_cited_at_the_base() {
    let repo = reviewed("");
    repo.git("rm -q src/cart/cart.py");
    assert_eq!(
        repo.review("shop-1", sidecar("REWORK", &[finding("BLOCKER", "src/cart/cart.py", 40)]))["route"],
        "rework"
    );
    assert_eq!(repo.json("shop-1")["open_findings"][0]["line"], 40);
}

#[test]
fn an_empty_ship_on_a_large_change_earns_one_second_review() {
    let route = |repo: &Repo, args: &str| {
        repo.review(&format!("shop-1 {args}"), sidecar("SHIP", &[]))["route"].clone()
    };
    let repo = reviewed("protocol = 'djinn'");
    assert_eq!(route(&repo, "--dry-run"), "accept");
    repo.write("big", lines("big", 19)).commit("More");
    assert_eq!(route(&repo, "--dry-run --protocol plain"), "accept");
    assert_eq!(route(&repo, ""), "second-review");
    repo.is("pending").run("shop-1 --release --reviewer second").exits(3);
    assert_eq!(route(&repo, "--reviewer second"), "accept");
    assert_eq!(route(repo.is("passed").write("bigger", lines("big", 50)), ""), "accept");
}

#[test]
fn reports_keep_a_reviewers_text_as_text() {
    let repo = reviewed("");
    repo.run("report shop-1 --format sarif").exits(3);
    let hostile = "a | b\n## Forged\n<!-- ``` \u{1b}";
    repo.review(
        "shop-1",
        sidecar(
            "SHIP-WITH-FIXES",
            &[
                with(finding("BLOCKER", TOTAL, 10), json!({ "action": hostile })),
                with(finding("NIT", TOTAL, 9), json!({ "priority": "P2", "action": hostile })),
            ],
        ),
    );
    let report = |format: &str| {
        repo.run(&format!("report shop-1 --format {format}")).exits(0).never_says("\u{1b}").out
    };
    let (markdown, beads) = (report("markdown"), report("beads"));
    assert!(
        markdown.contains("a \\| b ## Forged &lt;!--")
            && markdown.contains("| 2 | two | pass | seen |"),
        "{markdown}"
    );
    assert_eq!(beads.lines().filter(|line| line.starts_with("## ")).count(), 1);
    assert!(beads.contains("### Priority\n2\n") && beads.contains("discovered-from:shop-1"));
    let sarif: Value = serde_json::from_str(&report("sarif")).unwrap();
    assert_eq!(column(&sarif["runs"][0]["results"], "level"), ["error", "note"]);
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"],
        10
    );
    assert_valid("review", &serde_json::from_str(&report("djinn")).unwrap());
    assert_eq!(repo.review("shop-1 --dry-run", report("djinn"))["route"], "fix");
    assert_eq!(repo.json("report shop-1 --format markdown")["content"], markdown);
    repo.run("report shop-1 --format sarif --write").exits(2);
}

/// A cut, a hole, a stray piece or a repeat at some place in a text.
pub fn damage() -> impl Strategy<Value = Vec<(u8, prop::sample::Index, usize, &'static str)>> {
    let pieces = vec![
        "```",
        "\n",
        "\"",
        "}",
        "{",
        "]",
        ",",
        "\\",
        "\0",
        "é",
        "|",
        "\n```json\n",
        "null",
        "---\n",
        "\n## ",
        "`",
    ];
    prop::collection::vec(
        (0..4u8, any::<prop::sample::Index>(), 1..30usize, prop::sample::select(pieces)),
        1..3,
    )
}

/// `text`, damaged from `start` on.
pub fn damaged(
    text: &str,
    start: usize,
    damage: &[(u8, prop::sample::Index, usize, &str)],
) -> Vec<u8> {
    damage.iter().fold(text.as_bytes().to_vec(), |mut bytes, (kind, place, len, piece)| {
        let at = start + place.index(bytes.len() - start + 1);
        let span = at..bytes.len().min(at + len);
        match kind {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(span)),
            2 => drop(bytes.splice(at..at, piece.bytes())),
            _ => drop(bytes.splice(at..at, bytes[span].to_vec())),
        }
        bytes
    })
}

#[test]
fn a_damaged_reply_never_becomes_an_accept() {
    let repo = reviewed("");
    // The worst case: an earlier block that would pass, then the review that takes it back.
    let draft =
        format!("First thoughts:\n```json\n{}\n```\nOn a second look:\n```", sidecar("SHIP", &[]));
    let reply = format!(
        "{draft}json\n{:#}\n```\nDone.",
        sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10)])
    );
    let result = seeded(200).run(&damage(), |damage| {
        let verdict = repo
            .feed("verdict shop-1 -F - --dry-run --json", damaged(&reply, draft.len(), &damage))
            .json();
        prop_assert!(verdict["route"] == "fix" || verdict["exit_code"] == 3, "{verdict:#}");
        Ok(())
    });
    result.unwrap();
}

#[test]
fn nothing_but_a_clear_accept_passes() {
    let repo = reviewed("");
    let nits = sidecar("SHIP-WITH-FIXES", &[finding("NIT", TOTAL, 10)]);
    assert_eq!(
        repo.review(
            "shop-1 --dry-run",
            with(nits, json!({ "severity_counts": { "NIT": "1", "BLOCKER": 0.0 } }))
        )["route"],
        "fix"
    );
    let taken_back =
        format!("```json\n{}\n```\nREVIEW ISSUES: on reflection, no", sidecar("SHIP", &[]));
    assert_eq!(rules(&repo.review("shop-1", taken_back)), ["marker"]);
}

#[test]
fn the_manuals_example_is_recorded_as_it_says() {
    let repo = Repo::shop();
    repo.write("task.md", "Acceptance: ties go to even").write("src/total.py", lines("total", 2));
    let manual = repo.read(format!("{ROOT}/docs/reviews.md"));
    let example = manual.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(repo.review("task.md", example)["route"], "fix");
    assert_eq!(
        rules(&repo.review("task.md", example.replace("\"line\": 2", "\"line\": 200"))),
        ["citation"]
    );
}
