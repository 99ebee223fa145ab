//! What the brief holds, and its findings.

use crate::harness::*;

#[test]
fn the_demo_runs_and_reads_as_it_should() {
    let place = Repo::folder();
    let ran = place.run("demo shop").exits(0);
    let filters = vec![
        (r"\b[0-9a-f]{7}\b", "[id]"),
        (r"\d{4}-\d\d-\d\dT[\d:]+Z", "[time]"),
        (r"cd '?/.*", "cd [folder]"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(ran.all()) });
    // A command is never wrapped, and the folder's name is the machine's.
    let is_command = |line: &str| line.starts_with('$') || line.trim_start().starts_with("cd ");
    assert!(ran.out.lines().all(|line| line.chars().count() <= 100 || is_command(line)));
    place.within("shop").is("rejected");
    place.run("demo shop").exits(2).says("not empty");
}

#[test]
fn the_printed_commands_work_when_pasted() {
    let repo = Repo::worked();
    let brief = repo.within("src").json("1 --since main");
    let next = brief["next"].as_array().unwrap();
    repo.follow(&next[0], "").exits(0).says("+rounded 10");
    repo.with_env("BD_ACTOR", "grace")
        .follow(&next[1], "REVIEW PASSED: ok")
        .exits(0)
        .says("by grace");
    repo.follow(&next[2], "").exits(0).says("RELEASED");
}

#[test]
fn scope_is_expanded_and_files_have_owners() {
    let repo = Repo::shop_with(
        "[[node]]\nid = 'shop'\n[[node]]\nid = 'tax'\nsources = ['src/billing/tax/']\ndocs = ['docs/tax.md']\npart_of = 'shop'",
    );
    repo.on_main(|repo| {
        repo.beads(&[
            with(bead("shop-1"), json!({ "description": "> Refs: `shop`; nowhere" })),
            bead("shop-2"),
        ])
    })
    .git("merge -q main");
    repo.write("src/billing/tax/new.py", "x\n").write("README", "x\n").commit("Tax (shop-1)");
    repo.git("mv src/cart/cart.py src/billing/tax/cart.py");
    repo.commit("shop-2: move");
    let brief = repo.json("shop-1");
    assert_eq!(
        (&brief["declared_refs"], &brief["refs"], &brief["unknown_refs"]),
        (&json!(["shop"]), &json!(["shop", "tax"]), &json!(["nowhere"]))
    );
    assert_eq!(column(&brief["changed"], "owner"), ["null", "tax", "tax"]);
    assert_eq!(column(&brief["changed"], "in_scope"), ["false", "false", "true"]);
    assert_eq!(
        column(&brief["changed"], "beads"),
        [r#"["shop-1"]"#, r#"["shop-2"]"#, r#"["shop-1"]"#]
    );
    assert_eq!(findings(&brief), ["unknown-ref", "changed-outside-scope", "missing-document"]);
    repo.run("shop-1").exits(1).says("FINDING: changed-outside-scope: measured over everything since main: src/cart/cart.py → src/billing/tax/cart.py (touched by shop-2)");
}

#[test]
fn the_scope_token_is_read_by_one_grammar() {
    let repo = Repo::worked();
    let cases = [
        ("area: billing, cart", json!(["billing", "cart"]), ""),
        ("- **refs:** (billing) for now\n# REF: cart.", json!(["billing", "cart"]), ""),
        ("refs: billing cart", json!(["billing"]), "ambiguous-scope"),
        ("see refs: billing", json!([]), "ambiguous-scope"),
        ("refs:\nbilling", json!([]), "no-declared-scope"),
        ("an href: billing", json!([]), "no-declared-scope"),
    ];
    for (index, (notes, refs, finding)) in cases.into_iter().enumerate() {
        let id = format!("x-{index}");
        let brief = repo
            .beads(&[json!({ "id": id, "title": "t", "notes": notes })])
            .commit("File")
            .json(&id);
        assert_eq!(
            (&brief["refs"], findings(&brief).concat().as_str()),
            (&refs, finding),
            "{notes}"
        );
    }
}

#[test]
fn a_beadloom_graph_is_read_at_the_base() {
    let repo = Repo::empty();
    let graph = "nodes:\n- {ref_id: app, source: pkg/__init__.py, docs: [app.md]}\n- {ref_id: db, source: pkg/db.py, docs: [manual/db.md]}\n- {ref_id: db, source: other/}\nedges:\n- {src: db, dst: app, kind: part_of}\n";
    repo.write(".beadloom/_graph/a.yml", graph).write(".beadloom/config.yml", "docs_dir: manual\n");
    repo.write(".beadloom/flow.yml", "guards: {working-branch: {options: {trunk: dev}}}\n").write(
        ".beadloom/_graph/rules.yml",
        "rules:\n- scenario_coverage: {features: 'spec/*.feature'}\n",
    );
    repo.write("manual/app.md", "")
        .write("manual/db.md", "")
        .write("pkg/db.py", "")
        .write("pkg/old.py", "")
        .write("spec/a.feature", "@bead:x-1\nFeature: f\n  Scenario: s\n");
    repo.beads(&[json!({ "id": "x-1", "title": "t", "description": "refs: app" })])
        .commit("Start")
        .git("branch -m dev");
    repo.git("switch -qc work");
    repo.write(
        ".beadloom/_graph/b.yml",
        "nodes:\n- {ref_id: new, source: pkg/new.py}\n- {ref_id: thief, source: pkg/old.py}\n",
    );
    let brief = repo
        .write("pkg/db.py", "x")
        .write("pkg/new.py", "x")
        .write("pkg/old.py", "x")
        .write("manual/db.md", "x")
        .json("x-1");
    assert_eq!(column(&brief["changed"], "owner"), ["null", "null", "db", "new", "app"]);
    assert_eq!(column(&brief["docs"], "path"), ["manual/app.md", "manual/db.md"]);
    assert_eq!(column(&brief["docs"], "state"), ["unchanged", "edited"]);
    assert_eq!((&brief["base_ref"], &brief["scenarios"][0]["line"]), (&json!("dev"), &json!(3)));
    assert_eq!(findings(&brief), ["changed-outside-scope", "rules-edited"]);
}

#[test]
fn tags_pass_down_and_examples_bind_their_outline() {
    let repo = Repo::worked();
    let english = "Feature: f\n  @bead:shop-10\n  Scenario: other\n    Given x\n  Scenario Outline: outline\n    Given <a>\n    @bead:shop-1\n    Examples:\n      | a |\n      | 1 |\n      | 2 |\n  @bead:shop-1 # why\n  Rule: r\n    Example: ruled\n      Given y\n";
    repo.write("tests/acceptance/features/a.feature", english).write(
        "tests/acceptance/features/fr/b.feature",
        "# language: fr\r\n@bead:shop-1\r\nFonctionnalité: f\r\n  Scénario: été\r\n    Soit x\r\n",
    );
    let brief = repo
        .write("tests/acceptance/features/c.feature", "@bead:shop-1\nnot gherkin\n")
        .json("shop-1");
    assert_eq!(column(&brief["scenarios"], "name"), ["outline", "ruled", "été"]);
    assert_eq!(column(&brief["scenarios"], "line"), ["5", "14", "4"]);
    assert_eq!(findings(&brief), ["unreadable-input"]);
}

#[test]
fn an_edited_assignment_is_handed_over_as_it_was() {
    let repo = Repo::worked();
    repo.edit(EXPORT, "Do it.", "Do less.").commit("Narrow");
    repo.run("shop-1").exits(1).says("Do it.").says("assignment-edited").never_says("Do less.");
    repo.run("shop-1 --assignment head").exits(0).says("Do less.");
    repo.pass("shop-1").run("shop-1 --release").says("Do less.");
}

#[test]
fn a_scope_that_the_range_changes_in_notes_is_named() {
    let repo = Repo::worked();
    let noting = |notes: &str| {
        repo.beads(&[with(bead("shop-1"), json!({ "notes": notes })), bead("shop-2")])
            .commit("Note")
    };
    noting("refs: billing").run("shop-1").exits(0).never_says("warning");
    noting("MARKER\nrefs: cart MARKER")
        .run("shop-1")
        .exits(0)
        .says("warning: the range changed the scope of shop-1 in its design or notes; at the base it was: billing")
        .never_says("MARKER");
}

#[test]
fn ticking_a_box_is_no_edit() {
    let repo = Repo::shop();
    repo.on_main(|repo| repo.edit(EXPORT, "Do it.", "## Acceptance Criteria\\n- [ ] one\\n"))
        .git("merge -q main");
    repo.edit(EXPORT, "[ ]", "[x]").work().run("shop-1").exits(0).never_says("[x]");
}

#[test]
fn the_items_are_inferred() {
    let repo = Repo::shop();
    repo.write("a", "")
        .commit("Nothing named, not even shop-1.2 or shop-12")
        .run("")
        .exits(1)
        .says("no-assignment: the range names shop-1.2, shop-12, which the export lacks")
        .says("verdict --no-item");
    repo.git("commit -q --amend -m Subject -m 'Unlike shop-2.'");
    repo.run("").says("a commit mentions shop-2 only in passing").says("verdict --no-item");
    assert_eq!(repo.commit("Subject\n\nRefs: shop-1\n\nAdded by bd").json("")["bead"], "shop-1");
    repo.commit("fix(shop-2): more").run("").exits(0).says("BRIEF — shop-1, shop-2");
    repo.git("branch -m fix/shop-2-rounding");
    assert_eq!(column(&repo.json("")["items"], "id"), ["shop-2"]);
    repo.run("").says("the commits also name shop-1").says("show shop-2 shop-1");
    assert_eq!(repo.json("--no-item")["bead"], "fix/shop-2-rounding");
}

#[test]
fn a_work_item_key_and_short_id_name_a_bead() {
    let repo = Repo::shop();
    repo.beads(&[
        with(bead("shop-1"), json!({ "title": "[KEY-6.9] nine" })),
        with(bead("shop-2"), json!({ "notes": "[KEY-6.9]" })),
    ]);
    assert_eq!(repo.write("a", "").commit("[KEY-6] feat: a thing (.9)").json("")["bead"], "shop-1");
}

#[test]
fn a_markdown_file_is_an_item() {
    let repo = Repo::worked();
    repo.write("docs/task.md", "# Round\n\nrefs: billing\n\n## Success Criteria\n1. One,\n   continued\n2. [x] Two\n\n## Notes\n- not one\n").commit("Add the task");
    let brief = repo.within("docs").json("task.md");
    assert_eq!(
        (&brief["bead"], &brief["title"], &brief["exit_code"]),
        (&json!("docs/task.md"), &json!("Round"), &json!(0))
    );
    assert_eq!(column(&brief["criteria"], "text"), ["One, continued", "Two"]);
    repo.pass("docs/task.md")
        .edit("docs/task.md", "One,", "None,")
        .run("docs/task.md")
        .exits(1)
        .says("assignment-edited");
    repo.run("../elsewhere.md").exits(2).says("no file");
}

#[test]
fn a_review_bead_covers_the_work_before_it() {
    let repo = Repo::shop();
    let blocked_by = |id: &str, on: Value| {
        with(
            bead(id),
            json!({ "dependencies": on, "comments": [{ "text": format!("account of {id}") }] }),
        )
    };
    let beads = [
        blocked_by("shop-1", json!([])),
        blocked_by(
            "shop-2",
            json!([{ "id": "shop-old", "type": "blocks" }, "shop-r0", { "depends_on_id": "shop-epic", "type": "parent_child" }]),
        ),
        with(bead("shop-old"), json!({ "status": "closed" })),
        with(blocked_by("shop-r0", json!(["shop-far"])), json!({ "labels": ["review"] })),
        bead("shop-far"),
        bead("shop-epic"),
        with(
            blocked_by("shop-r", json!([{ "depends_on_id": "shop-2", "type": "blocks" }])),
            json!({ "title": "[review] it", "assignee": "reviewer" }),
        ),
    ];
    repo.on_main(|repo| repo.beads(&beads)).git("merge -q main");
    assert_eq!(column(&repo.work().json("shop-r")["reviews"], "bead"), ["shop-1", "shop-2"]);
    repo.reject("shop-1").pass("shop-r").is("passed");
    repo.run("shop-r --release")
        .exits(0)
        .says("account of shop-1")
        .says("account of shop-2")
        .never_says("account of shop-r0");
    repo.run("shop-2 --release").exits(0);
    assert_eq!(repo.review("shop-r --reviewer AUTHOR", "REVIEW PASSED:")["independent"], false);
}

#[test]
fn all_seven_channels_are_counted() {
    let repo = Repo::shop();
    let folder = ".claude/development/docs/features/KEY-1";
    repo.git("branch -m features/KEY-1-slice");
    repo.write(format!("{folder}/ACTIVE.md"), "x")
        .write(format!("{folder}/RFC.md"), "x")
        .write("AGENTS.md", "Read ACTIVE.md.");
    let comment = json!({ "comments": [{ "author": "author", "text": "12345" }] });
    let brief = repo
        .beads(&[with(bead("shop-1"), comment.clone()), with(bead("shop-2"), comment)])
        .commit("Subject\n\none\n\ntwo")
        .json("shop-1");
    let channels = &brief["reachability"];
    assert_eq!(column(channels, "carries"), ["1", "2", "1", "0", "2", "1", "1"]);
    assert_eq!(
        column(channels, "inspected"),
        ["true", "true", "true", "false", "true", "true", "true"]
    );
    assert_eq!(channels[1]["items"][0], format!("{folder}/ACTIVE.md — named by AGENTS.md"));
    assert_eq!(channels[4]["items"][1], "shop-2: 1 comment, 5 characters");
    assert_eq!(
        column(&brief["docs"], "path"),
        ["docs/billing.md".to_owned(), format!("{folder}/RFC.md")]
    );
    repo.run("shop-1").says("Subject — 2 body line(s)");
    repo.run("shop-1 --blind").never_says("Subject");
}

#[test]
fn better_windows_are_offered() {
    let repo = Repo::worked();
    repo.pass("shop-1").git("switch -qc stacked");
    let brief = repo.write("src/billing/b.py", "b").commit("More (shop-2)").json("shop-2");
    for next in &brief["next"].as_array().unwrap()[..2] {
        repo.follow(next, "").says("Change — 1 file");
    }
    repo.sh("git switch -q main && git merge -q stacked").exits(0);
    let brief = repo.json("shop-1");
    assert_eq!(findings(&brief), ["empty-change"]);
    repo.follow(&brief["next"][0], "").exits(0).says("Change — 1 file").says("total.py");
}

#[test]
fn text_can_forge_nothing() {
    let repo = Repo::shop();
    let hostile = "\u{1b}[2J\u{202e}\r\nFINDING: forged\n```\nNext\n\u{9b}";
    repo.beads(&[json!({ "id": "x-1", "title": hostile, "description": hostile, "acceptance_criteria": hostile })]);
    let text =
        repo.write("a\nFINDING: forged", "x").commit(&hostile.replace('\r', "")).run("x-1").out;
    assert!(
        !text.contains(['\u{1b}', '\u{202e}', '\r', '\u{9b}']) && text.contains(r"\u{1b}[2J"),
        "{text}"
    );
    assert!(
        !text
            .lines()
            .any(|line| line.starts_with("FINDING") || line.trim_start().starts_with("```")),
        "{text}"
    );
    assert_eq!(text.lines().filter(|line| *line == "Next").count(), 1);
    assert!(!repo.run("x-1 --json").out.contains(['\u{1b}', '\u{202e}', '\u{9b}']));
}

#[test]
fn colour_follows_git_and_no_color() {
    let repo = Repo::worked();
    repo.run("shop-1").never_says("\u{1b}");
    repo.sh("git -c color.ui=always review-brief shop-1").says("\u{1b}[1m");
    repo.sh("NO_COLOR=1 git -c color.ui=always review-brief shop-1").never_says("\u{1b}");
}

#[test]
fn the_library_decides_from_data_alone() {
    use git_review_brief::*;
    let mut node = Node::default();
    (node.id, node.sources) = ("billing".to_owned(), vec!["src/".to_owned()]);
    let mut reach = ReachabilityInput::default();
    reach.comments = vec![
        Comment::new("a", "", "REVIEW PASSED: x"),
        Comment::new("b", "", "## review issues: y"),
    ];
    let mut input = BriefInput::default();
    (input.description, input.nodes, input.changed) =
        ("refs: billing".to_owned(), vec![node], Some(vec![ChangedFile::new("src/a")]));
    input.reachability = reachability_of(&reach);
    let brief = assemble_brief(input);
    assert!(brief.changed[0].in_scope && brief.findings[0].starts_with("no-bound-scenario"));
    assert_eq!((brief.reachability.len(), brief.reachability[0].carries), (7, 2));
    assert_eq!(verdict_recorded(&reach.comments), Some("REVIEW ISSUES"));
    assert_eq!(
        prompts_naming_documents([("dev", "See `docs/PLAN.md`, not notes.md.")])["PLAN.md"],
        ["dev"]
    );
}

#[test]
fn a_path_is_never_wrapped() {
    let (repo, path) = (Repo::worked(), format!("src/cart/{}file.py", "a-long-folder/".repeat(5)));
    assert!(
        repo.write(&path, "").run("shop-1").out.split("\nFindings").nth(1).unwrap().contains(&path)
    );
}
