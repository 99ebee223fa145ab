//! Rule 1: before a verdict, no output holds a word of the account.

use proptest::prelude::*;

use crate::harness::*;

/// A repository with a different `LEAK_` word in every place that holds the account.
pub fn planted(settings: &str) -> Repo {
    let repo = Repo::shop_with(&format!(
        "withhold = ['**/HANDOFF.md']\nexport = 'tracker/all.jsonl'\n{settings}"
    ));
    let story = |log: &str| {
        crate::bmad::STORY.replace(
            "status: 'in-review'",
            &format!("status: 'in-review'\ndeferred: ['{log}_front']"),
        ) + &format!("\n## Auto Run Result\n\n{log}_result\n")
    };
    repo.on_main(|repo| {
        repo.write("stories/old.md", story("LEAK_old_story"))
            .write(".beads/interactions.jsonl", "LEAK_old_line\n")
            .write("AGENTS.md", "Be brief.\n")
            .write("test.sh", "grep -q rounded src/billing/total.py\n")
    })
    .git("merge -q main");
    let fields = json!({
        "notes": "LEAK_notes\nrefs: billing LEAK_after_ref", "design": "LEAK_design", "close_reason": "LEAK_close", "LEAK_field_name": { "deep": ["LEAK_unknown"] },
        "description": "Do it. LEAK_edit\nrefs: billing", "acceptance_criteria": "LEAK_criteria_edit",
        "comments": [{ "author": "author", "text": "LEAK_comment\nREVIEW PASSED: LEAK_near_miss" }],
    });
    let export = format!(
        "{}\n{}\n{{\"id\":\"shop-3\",\"notes\":\"LEAK_torn\n",
        with(bead("shop-1"), fields),
        with(bead("shop-2"), json!({ "comments": [{ "text": "LEAK_sibling" }] }))
    );
    for path in [EXPORT, "tracker/all.jsonl", "issues.jsonl"] {
        repo.write(path, &export);
    }
    let files = [
        ".beads/interactions.jsonl",
        ".beads/issues.jsonl.bak",
        ".beads/backup/x.json",
        ".beads/.br_history/x",
        ".beads/artifacts/shop-1/notes.log",
        ".claude/development/docs/features/KEY/ACTIVE.md",
        "src/HANDOFF.md",
        "seal/specs/1-x/overview.md",
        "seal/specs/1-x/rounds/round-1.md",
        "seal/specs/1-x/tests-todo.md",
        "stories/old.round-1.intent-gap.patch",
    ];
    for (index, path) in files.iter().enumerate() {
        repo.write(path, format!("LEAK_file_{index}\n"));
    }
    repo.write("stories/new.md", story("LEAK_new_story")).write("AGENTS.md", "Be kind.\n").edit(
        "stories/old.md",
        "Round in one place",
        "Round there",
    );
    repo.work()
        .commit("Subject (shop-1)\nLEAK_second_line\n\nLEAK_body")
        .write("docs/HANDOFF.md", "LEAK_untracked\n");
    repo
}

#[test]
fn no_output_holds_the_account_before_a_verdict() {
    let repo = planted("");
    repo.publish().run("init").exits(0);
    let commands = [
        "",
        "shop-1 --patch",
        "shop-1 --patch --blind",
        "shop-2 --patch",
        "shop-3",
        "shop-9",
        "--no-item --patch",
        "stories/new.md --patch",
        "stories/old.md",
        "src/HANDOFF.md",
        "seal/specs/1-x/overview.md",
        "shop-1 --release",
        "stories/new.md --release",
        "diff",
        "diff shop-1 -- .beads",
        "diff --head HEAD --since HEAD~2",
        "log shop-1",
        "status",
        "verify shop-1",
        "doctor",
        "report shop-1 --format markdown",
        "report stories/new.md --format bmad",
        "verdict shop-1 -m nonsense",
        "verdict shop-1 -m 'REVIEW PASSED:' --dry-run",
        "shop-1 --since nowhere",
        "run shop-1 --command 'cat >&2; exit 1'",
    ];
    for command in commands {
        repo.run(command).never_says("LEAK_");
        repo.run(&format!("--json {command}")).never_says("LEAK_").json();
    }
    repo.sh("git commit -q --allow-empty -m More && git push origin work")
        .says("review-brief: work")
        .never_says("LEAK_");
    repo.run("diff").says("+rounded 10").says("+Round there");

    let mut released = repo
        .reject("shop-1")
        .run("shop-1 --release")
        .exits(0)
        .never_says("LEAK_sibling")
        .never_says("LEAK_torn");
    for word in [
        "notes",
        "design",
        "close",
        "unknown",
        "edit",
        "criteria_edit",
        "comment",
        "body",
        "file_4",
        "file_5",
        "file_6",
        "untracked",
        "new_story_result",
    ] {
        released = released.says(&format!("LEAK_{word}"));
    }
    repo.git("notes --ref=review-brief show")
        .find("LEAK_")
        .inspect(|_| panic!("the record holds the account"));
    repo.run("shop-2 --release").exits(3).never_says("LEAK_");
}

#[test]
fn no_generated_bead_leaks() {
    let secret = || "\\PC{0,12}".prop_map(|noise| format!("{noise}LEAK_x{noise}"));
    let value = secret().prop_map(Value::from).prop_recursive(2, 6, 3, |inner| {
        let key = prop_oneof![Just("text".to_owned()), secret()];
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..3).prop_map(Value::from),
            prop::collection::hash_map(key, inner, 1..3).prop_map(|map| json!(map))
        ]
    });
    let key = prop_oneof![
        prop::sample::select(vec!["notes", "design", "close_reason", "comments", "metadata"])
            .prop_map(str::to_owned),
        secret()
    ];
    let repo = Repo::worked();
    let result = seeded(32).run(
        &(
            prop::collection::hash_map(key, value, 1..5),
            prop::option::weighted(0.3, any::<prop::sample::Index>()),
        ),
        |(fields, cut)| {
            let mut line = with(bead("x-1"), json!(fields)).to_string().into_bytes();
            line.truncate(cut.map_or(line.len(), |cut| cut.index(line.len())));
            repo.write(EXPORT, line);
            for command in ["x-1 --patch", "x-1 --json", "x-1 --release --json", "doctor"] {
                repo.run(command).never_says("LEAK_");
            }
            Ok(())
        },
    );
    result.unwrap();
}
