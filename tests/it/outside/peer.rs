//! Beadloom as an oracle, on its own source distribution.

use super::data::data;
use crate::harness::*;

#[test]
#[ignore = "needs REVIEW_BRIEF_DATA, beadloom, and its source archive in BEADLOOM_SOURCE"]
fn refs_scenarios_and_owners_equal_beadlooms() {
    let repo = Repo::empty();
    let archive = std::env::var("BEADLOOM_SOURCE").unwrap();
    repo.script("../bin/bd", &std::fs::read_to_string(data("peer/bd")).unwrap());
    repo.sh(&format!("tar xzf '{archive}' --strip-components 1 && git add -Af && git commit -qm Start && git switch -qc work")).exits(0);
    repo.sh("git ls-files src docs tests | awk 'NR % 12 == 0' | while read -r file; do echo >> \"$file\"; done; echo > src/beadloom/graph/new.py; git add -A; git commit -qm Work").exits(0);
    let peer = |args: &str| repo.sh(&format!("PATH=~/bin:$PATH beadloom {args}"));
    peer("reindex").exits(0);

    let beads: Vec<Value> =
        repo.read(EXPORT).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let is_review = |bead: &Value| {
        format!("{}", bead["title"]).to_lowercase().contains("[review]")
            || format!("{} {}", bead["labels"], bead["issue_type"]).contains("\"review\"")
    };
    let tags = repo.git("grep -ho '@bead:[^ ]*' -- '*.feature'");
    let interest = |bead: &Value| {
        usize::from(bead.to_string().contains("refs:"))
            + usize::from(tags.lines().any(|tag| tag[6..] == bead["id"]))
    };
    // Thirty with both refs and scenarios, fifteen with one of them, five with neither.
    let sample = [(2, 30), (1, 15), (0, 5)].into_iter().flat_map(|(level, count)| {
        let alike: Vec<&Value> =
            beads.iter().filter(|bead| !is_review(bead) && interest(bead) == level).collect();
        (0..count).map(move |index| alike[index * alike.len() / count]["id"].as_str().unwrap())
    });
    let rows = |brief: &Value, list: &str, keys: &[&str]| {
        let mut rows: Vec<String> = brief[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| keys.iter().map(|key| row[key].to_string()).collect())
            .collect();
        rows.sort();
        rows
    };
    for id in sample {
        let (ours, theirs) = (
            repo.json(id),
            serde_json::from_str::<Value>(&peer(&format!("review-brief {id} --json")).out).unwrap(),
        );
        assert_eq!(
            (&ours["refs"], &ours["unknown_refs"]),
            (&theirs["refs"], &theirs["unknown_refs"]),
            "{id}"
        );
        for (list, keys) in
            [("scenarios", ["path", "line", "name"]), ("changed", ["path", "owner", "in_scope"])]
        {
            assert_eq!(rows(&ours, list, &keys), rows(&theirs, list, &keys), "{id}");
        }
        assert!(theirs.as_object().unwrap().keys().all(|key| ours.get(key).is_some()));
    }
}
