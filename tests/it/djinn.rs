//! What `protocol = "djinn"` asks beyond the default protocol.

use crate::harness::*;

fn ship(criteria: Value) -> String {
    let sidecar = json!({ "verdict": "SHIP", "criteria": criteria, "promoted_findings": [] });
    format!("I read it all.\n\n```json\n{sidecar}\n```\n")
}

#[test]
fn a_criterion_row_without_evidence_warns() {
    let repo = Repo::shop_with("protocol = 'djinn'");
    let with_criterion = with(bead("shop-1"), json!({ "acceptance_criteria": "It rounds" }));
    repo.on_main(|repo| repo.beads(&[with_criterion])).git("merge -q main");
    let bare = json!({ "index": 1, "status": "pass" });
    let cited =
        with(bare.clone(), json!({ "file": "src/billing/total.py", "line": 10, "note": "seen" }));
    repo.work()
        .feed("verdict -F -", ship(json!([bare])))
        .exits(0)
        .says("criterion 1 has no evidence");
    repo.feed("verdict -F -", ship(json!([cited]))).exits(0).never_says("no evidence");
}

#[test]
fn the_same_reply_from_the_same_reviewer_is_no_second_review() {
    let repo = Repo::shop_with("protocol = 'djinn'");
    repo.write("src/billing/new.py", lines("new", 30)).work();
    let reply = ship(json!([]));
    assert_eq!(repo.review("", &reply)["route"], "second-review");
    let again = repo.review("", format!("\n{}\n", reply.replace(',', ",\n  ")));
    assert_eq!(again["route"], "second-review");
    assert!(again["warnings"].to_string().contains("the first review again"));
    repo.is("pending");
    assert_eq!(repo.review("--dry-run --reviewer other", &reply)["route"], "accept");
    assert_eq!(repo.review("", format!("I tried to break it.\n{reply}"))["route"], "accept");
}
