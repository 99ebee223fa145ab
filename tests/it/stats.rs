//! `stats`: what became of each reviewer's findings, and how long reviews take.

use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

/// Each reviewer as `name agent verdicts raised resolved refuted waived open optional`.
fn rows(stats: &Value) -> Vec<String> {
    let keys = "name agent verdicts raised resolved refuted waived open optional";
    let columns: Vec<_> = keys.split(' ').map(|key| column(&stats["reviewers"], key)).collect();
    let row = |at: usize| columns.iter().map(|it| &*it[at]).collect::<Vec<_>>().join(" ");
    (0..columns[0].len()).map(row).collect()
}

#[test]
fn a_finding_counts_once_for_its_reviewer_whoever_closes_it() {
    let repo = reviewed("");
    let mut found = [10, 15, 20, 25].map(|line| finding("IMPORTANT", TOTAL, line)).to_vec();
    found.push(finding("NIT", TOTAL, 30));
    let verdict = repo.review("--reviewer bot", sidecar("SHIP-WITH-FIXES", &found));
    let ids = column(&verdict["findings"], "id");
    assert_eq!(rows(&repo.json("stats")), ["bot true 1 4 0 0 0 4 1"]);

    repo.run(&format!("waive {} -m later --reviewer lena", ids[2])).exits(0);
    repo.write("fix", "x").commit("Fix (shop-1)");
    let answers = json!({ "prior_findings": [
        { "id": ids[0], "status": "resolved" },
        { "id": ids[1], "status": "refuted", "note": "It cannot occur." },
    ] });
    repo.review("--reviewer rex", with(sidecar("SHIP", &[]), answers));
    repo.reject("--reviewer bot");
    let stats = repo.json("stats");
    assert_eq!(
        rows(&stats),
        ["bot false 1 1 0 0 0 1 0", "bot true 1 4 1 1 1 1 1", "rex true 1 0 0 0 0 0 0"]
    );
    assert_eq!([&stats["team"]["items"], &stats["team"]["rounds"]], [1, 2]);
    repo.run("stats").exits(0).says("3 verdicts").says("bot (agent) 1 4 1 1 1 1 1");
}

#[test]
fn the_team_has_rounds_per_item_and_the_wait_for_a_first_review() {
    let repo = Repo::shop();
    let hours_ago = |hours: i64| {
        let seconds = jiff::Timestamp::now().as_second() - hours * 3600;
        repo.with_env("GIT_COMMITTER_DATE", format!("{seconds} +0000"))
    };
    hours_ago(4).work().reject("");
    repo.write("fix", "x").commit("Fix (shop-1)").reject("").git("switch -qc other main");
    hours_ago(8).write("other", "x").commit("Other").pass("--no-item");
    repo.git("switch -qc uncommitted main");
    repo.write("draft", "x").pass("shop-2");
    repo.run("stats")
        .says("3 items")
        .says("rounds per item: 1.3 on average")
        .says("wait for a first review: 6h, the median of 2 items");
}

#[test]
fn since_is_a_date_as_git_reads_it() {
    let repo = Repo::worked();
    repo.reject("");
    assert_eq!(rows(&repo.json("stats --since '2 weeks ago'")), ["reviewer false 1 1 0 0 0 1 0"]);
    let later = repo.json("stats --since '@4000000000 +0000'");
    assert_eq!(later["since"], "2096-10-02T07:06:40Z");
    assert_eq!((rows(&later).len(), &later["team"]["rounds_per_item"]), (0, &Value::Null));
    repo.run("stats --since now").exits(0);
    repo.run("stats --since soonish").exits(2).says("cannot read `soonish` as a date");
}

#[test]
fn a_clone_without_verdicts_is_told_to_fetch_them() {
    let repo = Repo::worked();
    repo.publish().pass("").run("sync").exits(0);
    let clone = repo.clone_as("clone", "");
    clone.run("stats").exits(0).says("0 verdicts").never_says("Team");
    clone.follow(&clone.json("stats")["next"][0], "").exits(0);
    assert_eq!(rows(&clone.json("stats")), ["reviewer false 1 0 0 0 0 0 0"]);
}
