//! Real public files, from the folder that `REVIEW_BRIEF_DATA` names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::bmad;
use crate::harness::*;

pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("REVIEW_BRIEF_DATA").expect("set REVIEW_BRIEF_DATA")).join(path)
}

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = data(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == extension);
    let files: Vec<_> =
        paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

#[test]
#[ignore = "needs REVIEW_BRIEF_DATA"]
fn every_readable_bead_gets_a_brief() {
    let mut briefs = 0;
    for (_, export) in files("exports", "jsonl") {
        let repo = Repo::empty();
        repo.write(EXPORT, &export).commit("Start").write("change", "x");
        let beads: BTreeMap<String, Value> = json_lines(&export)
            .filter_map(|bead| Some((bead["id"].as_str()?.to_owned(), bead)))
            .collect();
        for (id, bead) in beads {
            let ran = repo.run(&format!("show {id} --json"));
            if bead["status"] == "tombstone" {
                ran.exits(2).says("deleted");
            } else {
                // There is no scope map and no feature file, so their lack is excused.
                let brief = ran.json();
                ran.exits((!findings(&brief).is_empty()).into());
                assert!(findings(&brief).iter().all(|name| !name.starts_with("no-")), "{brief:#}");
                assert_eq!(brief["title"], bead["title"].as_str().unwrap().trim());
                briefs += 1;
            }
        }
    }
    eprintln!("{briefs} briefs");
}

/// Each tag in turn is spelled as our bead's, and must bind what the pickles say it does.
#[test]
#[ignore = "needs REVIEW_BRIEF_DATA"]
fn scenarios_agree_with_cucumbers_pickles() {
    let repo = Repo::shop_with("scenarios = '*.feature'");
    let mut wrong = Vec::new();
    for (path, feature) in files("gherkin", "feature") {
        let pickles: Vec<Value> = json_lines(
            &std::fs::read_to_string(path.with_extension("feature.pickles.ndjson")).unwrap(),
        )
        .map(|line| line["pickle"].clone())
        .collect();
        let mut compare = |text: String, tag: Option<&str>, shift: u64| {
            let bound = pickles.iter().filter(|pickle| {
                tag.is_none_or(|tag| column(&pickle["tags"], "name").iter().any(|name| name == tag))
            });
            // An outline's pickles are at its rows. It counts once, at its own line above them.
            let expected: BTreeMap<String, (u64, bool)> = bound
                .map(|pickle| {
                    (
                        pickle["astNodeIds"][0].to_string(),
                        (
                            pickle["location"]["line"].as_u64().unwrap() + shift,
                            pickle["astNodeIds"][1].is_null(),
                        ),
                    )
                })
                .collect();
            let brief = repo.write("a.feature", text).json("shop-1");
            let ours: BTreeSet<u64> = column(&brief["scenarios"], "line")
                .iter()
                .map(|line| line.parse().unwrap())
                .collect();
            let matched: BTreeSet<u64> = expected
                .values()
                .filter_map(|(line, is_plain)| {
                    ours.range(..=line)
                        .next_back()
                        .filter(|ours| !is_plain || *ours == line)
                        .copied()
                })
                .collect();
            if matched.len() != expected.len()
                || matched != ours
                || findings(&brief).contains(&"unreadable-input".to_owned())
            {
                wrong.push(format!(
                    "{} {tag:?}: {ours:?}, not {expected:?} {}",
                    path.display(),
                    brief["findings"]
                ));
            }
        };
        let mut lines: Vec<&str> = feature.split_inclusive('\n').collect();
        if let Some(first) =
            lines.iter().position(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
        {
            lines.insert(first, "@bead:shop-1\n");
            compare(lines.concat(), None, 1);
        }
        for tag in pickles
            .iter()
            .flat_map(|pickle| column(&pickle["tags"], "name"))
            .collect::<BTreeSet<_>>()
        {
            let renamed = feature.split(&tag).enumerate().map(|(index, after)| match index {
                0 => after.to_owned(),
                _ if after.starts_with([' ', '\r', '\n', '@']) => format!("@bead:shop-1{after}"),
                _ => format!("{tag}{after}"),
            });
            compare(renamed.collect(), Some(&tag), 0);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs REVIEW_BRIEF_DATA"]
fn real_stories_are_briefed_and_written_back() {
    let stories = files("bmad", "md");
    assert_eq!(stories.len(), 12);
    for (path, story) in stories {
        let repo = Repo::worked();
        let brief = repo.write("story.md", &story).commit("Story").json("story.md --patch");
        let problem = story.lines().find(|line| line.starts_with("**Problem:**")).unwrap();
        assert!(brief["assignment"].as_str().unwrap().contains(problem), "{path:?}");

        let (mut is_account, mut shown, mut account) = (true, Vec::new(), Vec::new());
        for line in story.lines() {
            if line.starts_with("## ")
                || line.starts_with("<frozen")
                || line.starts_with("**Actual results")
            {
                is_account = ["Log", "Auto Run", "Suggested", "Actual"]
                    .iter()
                    .any(|word| line.contains(word));
            }
            if is_account { &mut account } else { &mut shown }.push(line.trim());
        }
        let (output, shown) = (
            format!(
                "{}{}{}",
                brief["assignment"].as_str().unwrap(),
                brief["plan"].as_str().unwrap(),
                brief["patch"].as_str().unwrap()
            ),
            shown.join("\n"),
        );
        let leaked: Vec<&&str> = account
            .iter()
            .filter(|line| line.len() > 25 && output.contains(**line) && !shown.contains(**line))
            .collect();
        assert!(leaked.is_empty(), "{path:?}: {leaked:?}");

        let awkward = "a: \"b\" # c\n'd'";
        let criteria: Vec<Value> = column(&brief["criteria"], "index")
            .iter()
            .map(|index| json!({ "index": index, "status": "pass" }))
            .collect();
        assert_eq!(criteria.is_empty(), !story.contains("**Acceptance Criteria:**"), "{path:?}");
        let review =
            json!({ "criteria": criteria, "findings": [bmad::triaged("defer", "low", awkward)] });
        assert_eq!(
            repo.review("story.md --override 'its commands are for another project'", review)["route"],
            "accept"
        );
        let earlier =
            bmad::front_matter(&story)["deferred"].as_array().cloned().unwrap_or_default();
        let front = bmad::write(&repo, "story.md");
        assert_eq!(front["status"], "done");
        if story.contains("\n<frozen-after-approval") {
            let list = repo.read("_bmad-output/implementation-artifacts/deferred-work.md");
            assert!(list.contains("summary: a: \"b\" # c 'd'\n"), "{list}");
        } else {
            let (added, kept) = front["deferred"].as_array().unwrap().split_last().unwrap();
            assert_eq!((kept, &added["evidence"]), (&earlier[..], &json!(awkward)));
        }
        repo.commit("Write back").is("passed");
    }
}

#[test]
#[ignore = "needs REVIEW_BRIEF_DATA"]
fn what_we_write_for_beo_meets_its_schemas() {
    let schemas = [
        ("artifacts/shop-1/state.json", "state.schema.json"),
        ("artifacts/shop-1/runtime-events.jsonl", "runtime-event.schema.json"),
        ("artifacts/shop-1/harness-proposal.json", "harness-proposal.schema.json"),
        ("beo-reservations.jsonl", "reservation-schema.json"),
    ];
    let validate = |repo: &Repo| {
        for (file, schema) in schemas {
            let schema: Value =
                serde_json::from_slice(&std::fs::read(data("beo").join(schema)).unwrap()).unwrap();
            let written = std::fs::read(repo.dir.join(".beads").join(file)).unwrap_or_default();
            for value in serde_json::Deserializer::from_slice(&written).into_iter::<Value>() {
                jsonschema::validate(&schema, &value.unwrap())
                    .map_err(|error| format!("{file}: {error}"))
                    .unwrap();
            }
        }
    };
    crate::beo::every_route(validate);
    crate::beo::strict_reviews(validate);
}

#[test]
#[ignore = "needs REVIEW_BRIEF_DATA"]
fn real_round_records_are_read_with_the_right_findings() {
    for (name, severities, numbers) in
        [("round-1.md", "🟡⬜⬜🟢🟢🟢🟢", "123"), ("round-3.md", "🟢🟢🟢🟢🟢🟢", "")]
    {
        let (repo, record) = (
            crate::specseal::sealed(),
            std::fs::read_to_string(data("specseal").join(name)).unwrap(),
        );
        // The record itself stands in for the tree that has the names it mentions.
        let record = record
            .lines()
            .map(
                |line| {
                    if line.starts_with("| Needs a fix") { "| Needs a fix | no |" } else { line }
                },
            )
            .collect::<Vec<_>>()
            .join("\n");
        let verdict = repo.write("names", &record).review("--dry-run", &record);
        let findings = Value::from_iter(
            verdict["findings"].as_array().unwrap().iter().map(|raised| raised["finding"].clone()),
        );
        assert_eq!(
            (
                column(&findings, "severity").concat(),
                column(&findings, "id").concat().replace("null", "")
            ),
            (severities.to_owned(), numbers.to_owned()),
            "{verdict:#}"
        );
        assert!(
            verdict["route"] == "accept" && findings[0]["line"].as_str().unwrap().contains('-')
        );
    }
}
