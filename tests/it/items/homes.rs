//! Items in packages, in configured folders and under other names.

use crate::harness::*;

const STORIES: &str = "_bmad-output/implementation-artifacts";
const SPEC: &str = "# Round\n\n## Requirements\n\n- **FR-001**: Ties go to even\n";
const PLAN: &str =
    "---\nmust_haves:\n  truths:\n    - Ties go to even\n---\n<objective>\nRound.\n</objective>\n";
const NOTES: &str = "\n## Implementation Notes\n\nCANARY\n";

fn story(notes: &str) -> String {
    let tick = if notes.is_empty() { ' ' } else { 'x' };
    format!(
        "# Round\n\n## Story\n\nEven ties.\n\n## Acceptance Criteria\n\n1. Ties go to even\n\n\
         ## Tasks\n\n- [{tick}] Round\n\n## Dev Agent Record\n\n{notes}\n"
    )
}

fn task(id: &str) -> String {
    format!(
        "---\nid: {id}\ntitle: Round\nstatus: To Do\n---\n\n## Description\n\nRound.\n\n## Acceptance Criteria\n- [ ] #1 Ties go to even\n"
    )
}

/// A trunk with these files, and a branch of this name with one edit that is not committed yet.
fn project(files: &[(&str, &str)], branch: &str) -> Repo {
    let repo = Repo::empty();
    files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.write("total.py", "old\n").commit("Start").git(&format!("switch -qc {branch}"));
    repo.write("total.py", "new\n");
    repo
}

#[track_caller]
fn briefs(repo: &Repo, args: &str, item: &str) {
    let brief = repo.run(&format!("{args} --patch --json")).never_says("CANARY").json();
    assert_eq!(column(&brief["items"], "id"), [item]);
    assert!(brief["criteria"].to_string().contains("to even"), "{}", brief["criteria"]);
}

#[test]
fn a_package_keeps_its_own_items_however_deep_it_is() {
    for package in ["web", "apps/till", "libs/@shop/pay/core"] {
        let [spec, checklist] =
            ["spec.md", "checklists/a.md"].map(|it| format!("{package}/specs/PAY-004-round/{it}"));
        let repo = project(&[(&spec, SPEC)], "work");
        briefs(repo.write(checklist, "CANARY\n").commit("Work"), "", &spec);
    }
    let spec = "apps/till/specs/004-round/spec.md";
    briefs(&project(&[(spec, SPEC)], "me/004-mend-refunds"), "", spec);
}

#[test]
fn a_name_that_two_packages_have_is_an_error() {
    let repo =
        project(&[("a/specs/004-round/spec.md", SPEC), ("b/specs/004-tax/spec.md", SPEC)], "work");
    repo.run("004").exits(2).says("names 2 items").says("b/specs/004-tax/spec.md");
}

#[test]
fn a_tools_settings_name_its_folder() {
    let (path, settings) =
        ("docs/work/tasks/task-007 - Round.md", "backlog_directory: ./docs/work/\n");
    let repo =
        project(&[(path, &task("task-007")), ("backlog.config.yml", settings)], "task-7-round");
    briefs(repo.write(path, task("task-007") + NOTES).commit("Work"), "", path);
    repo.pass("")
        .sh("mkdir docs/work/completed && mv docs/work/tasks/* docs/work/completed")
        .exits(0);
    repo.commit("Done").is("passed");

    let (path, settings) =
        ("plans/1-4-round.md", "implementation_artifacts: '{project-root}/plans'\n");
    let repo = project(&[(path, &story("")), ("_bmad/bmm/config.yaml", settings)], "story-1.4");
    briefs(repo.write(path, story("CANARY")), "", path);
}

#[test]
fn settings_that_cannot_be_read_are_named() {
    let repo = project(&[("backlog.config.yml", "backlog_directory: [\n")], "work");
    repo.run("").exits(1).says("backlog.config.yml at the base is not YAML");
    repo.run("task-7").exits(2).says("backlog.config.yml at the base is not YAML");
    repo.commit("Work").pass("").is("passed");
}

#[test]
fn a_change_cannot_make_a_place_for_account() {
    let repo = project(&[("lib/tasks/data.md", &task("A-1"))], "work");
    repo.write("backlog.config.yml", "backlog_directory: lib\n")
        .write("lib/tasks/data.md", task("A-1") + NOTES);
    repo.write("app/.planning/STATE.md", "SHOWN\n").write("app/specs/001-a/spec.md", SPEC);
    let brief = repo.run("--patch").exits(1).says("CANARY").says("SHOWN");
    brief.says("no item was taken, though the range edits app/specs/001-a/spec.md");
}

#[test]
fn a_fixture_is_no_item() {
    let path = "tests/fixtures/backlog/tasks/task-1 - A.md";
    let repo = project(&[(path, &task("task-1"))], "task-1");
    repo.write(path, task("task-1") + NOTES).run("--patch").exits(0).says("CANARY");
}

#[test]
fn a_story_or_a_task_is_named_as_its_team_names_it() {
    for (name, subject) in [
        ("pay2-4-round", "Round (pay2-4)"),
        ("supp-1-round", "supp-1: round"),
        ("1-4b-round", "Story 1.4b"),
    ] {
        let (path, other) = (format!("{STORIES}/{name}.md"), format!("{STORIES}/1-4-tax.md"));
        briefs(
            project(&[(&path, &story("CANARY")), (&other, &story(""))], "work").commit(subject),
            "",
            &path,
        );
    }
    let path = "backlog/tasks/task-7-round-ties.md";
    let repo = project(&[(path, &task("FT-002"))], "work");
    briefs(repo.commit("FT-002 round"), "", path);
    briefs(&repo, "task-7", path);
}

#[test]
fn a_number_that_was_used_again_means_the_story_that_is_worked_on() {
    let [old, new] = ["upload", "round"].map(|name| format!("{STORIES}/3-4-{name}.md"));
    let repo = project(&[(&old, &story("done")), (&new, &story(""))], "work");
    repo.write(&new, story("CANARY")).commit("Round (Story 3.4)");
    briefs(&repo, "", &new);
    briefs(&repo, "3.4", &new);
}

#[test]
fn a_bug_is_an_item_in_kiro_and_spec_kit() {
    let bugfix = "# Bugfix Requirements Document\n\n### Current Behavior (Defect)\n\n1.1 WHEN it ties THEN up\n\n\
        ### Expected Behavior (Correct)\n\n2.1 WHEN it ties THEN to even\n\n### Unchanged Behavior\n\n3.1 WHEN not THEN nearest\n";
    let repo = project(&[(".kiro/specs/drift/bugfix.md", bugfix)], "drift");
    assert_eq!(
        column(&repo.json("")["criteria"], "text"),
        ["2.1 WHEN it ties THEN to even", "3.1 WHEN not THEN nearest"]
    );

    let path = ".specify/bugs/drift/assessment.md";
    let repo =
        project(&[(path, "# Drift\n\n## Acceptance Criteria\n\n- Ties go to even\n")], "work");
    briefs(repo.write(".specify/bugs/drift/fix.md", "CANARY\n"), "", path);
}

#[test]
fn a_workstream_has_the_whole_layout_of_gsd() {
    let phase = ".planning/workstreams/pay/phases/CK-01-totals";
    let plan = format!("{phase}/01-01-PLAN.md");
    let repo = project(&[(&plan, PLAN)], "gsd/phase-01-totals");
    for name in ["01-01-SUMMARY.md", "01-REVIEW-FIX.md", "01-LEARNINGS.md", ".continue-here.md"] {
        repo.write(format!("{phase}/{name}"), "CANARY\n");
    }
    briefs(repo.write(".planning/HANDOFF.json", "\"CANARY\"\n").commit("Work"), "", &plan);
    repo.pass("").write(".planning/state.json", "{}\n").commit("Advance").is("passed");
}

#[test]
fn the_label_says_when_only_ticks_are_withheld() {
    let repo = project(&[], "work");
    repo.write(format!("{STORIES}/notes.md"), "- [x] Done\n\nSHOWN\n");
    repo.run("--patch")
        .says("SHOWN")
        .says("only its ticks withheld")
        .never_says("account sections");
}

#[test]
fn copies_of_the_tracker_are_withheld() {
    let row = with(bead("shop-1"), serde_json::json!({ "notes": "CANARY" })).to_string() + "\n";
    let repo = Repo::worked();
    repo.write(".beads/beads.jsonl~", &row).write(".beads.bak/issues.jsonl", &row);
    repo.write("issues.jsonl", format!("<<<<<<< HEAD\n{row}=======\n{row}>>>>>>> b\n"));
    repo.write("pkg/.beads/artifacts/a/notes.md", "CANARY\n");
    repo.run("shop-1 --patch").never_says("CANARY").says(".beads.bak/issues.jsonl");
}

#[test]
fn a_project_without_beads_never_hears_of_bd() {
    project(&[], "work").run("12").exits(2).says("no work items were found").never_says("bd ");
}

#[test]
fn a_title_and_its_steps_are_one_criterion() {
    let criteria = "**AC1 — Ties**\n\nGiven a tie\nThen it goes to even\n\n**Refunds**\n\nGiven a charge\nThen it is repaid";
    let story = story("").replace("1. Ties go to even", criteria);
    let repo = project(&[(&format!("{STORIES}/1-4-round.md"), &story)], "story-1.4");
    assert_eq!(
        column(&repo.json("")["criteria"], "text"),
        [
            "**AC1 — Ties** Given a tie Then it goes to even",
            "**Refunds** Given a charge Then it is repaid"
        ]
    );
}

#[test]
fn a_requirement_needs_no_space_in_its_heading() {
    let delta = "### Requirement: Ties\n#### Scenario: A\n- a\n###Requirement: Refunds\n####Scenario: B\n- b\n";
    let files = [
        ("openspec/changes/round/proposal.md", "## Why\n"),
        ("openspec/changes/round/specs/a/spec.md", delta),
    ];
    let criteria = column(&project(&files, "round").json("")["criteria"], "text");
    assert_eq!(criteria, ["Ties — A: a", "Refunds — B: b"]);
}

#[test]
fn an_id_that_names_no_item_is_told_and_another_number_is_not() {
    let repo = project(&[("backlog/tasks/task-7 - Round.md", &task("TASK-7"))], "work");
    repo.commit("Read UTF-8, since 1.2").run("").exits(0);
    let brief = repo.commit("Round (TASK-71)").run("").exits(1);
    brief.says("no-assignment: the range names `task-71`").never_says("bd ");
}

#[test]
fn a_packages_bead_is_found_from_anywhere_as_the_base_words_it() {
    for root_beads in [String::new(), bead("shop-1").to_string()] {
        let export = format!(
            "{}\n",
            with(bead("till-1"), json!({ "acceptance_criteria": "Ties go to even" }))
        );
        let repo =
            project(&[("apps/till/.beads/issues.jsonl", &export), (EXPORT, &root_beads)], "work");
        repo.edit("apps/till/.beads/issues.jsonl", "to even", "CANARY").commit("Round (till-1)");
        briefs(&repo, "", "till-1");
        repo.reject("").is("rejected");
    }
}

#[test]
fn of_two_packages_items_with_one_id_the_one_nearest_to_the_change_is_taken() {
    let paths = ["", "web/", "apps/till/"].map(|it| format!("{it}backlog/tasks/task-7 - Round.md"));
    let ([root, web, till], text) = (paths.each_ref().map(String::as_str), task("task-7"));
    let files = [root, web, till].map(|path| (path, text.as_str()));
    let items = |repo: &Repo| column(&repo.json("")["items"], "id");
    for (branch, subject) in [("task-7-round", "Round"), ("work", "Round (task-7)")] {
        let repo = project(&files, branch);
        assert_eq!(items(repo.commit(subject)), [root]);
        assert_eq!(items(repo.write("web/a.py", "1\n")), [web]);
        assert_eq!(column(&repo.commit(subject).pass("").json("status")["items"], "item"), [web]);
        assert_eq!(items(repo.write("apps/till/a.py", "1\n")), [till, web]);
        assert_eq!(items(repo.write(root, text.clone() + NOTES)), [root]);
    }
    // Nothing tells these apart, and an item with another id is never dropped.
    assert_eq!(items(&project(&files[1..], "task-7")), [till, web]);
    let other = "apps/till/backlog/tasks/task-8 - Tax.md";
    let repo = project(&[files[1], files[2], (other, &task("task-8"))], "work");
    assert_eq!(items(repo.write("web/a.py", "1\n").commit("task-7, task-8")), [other, web]);
}

#[test]
fn a_rejection_of_another_packages_item_holds_nothing_up() {
    let [a, b] = ["a", "b"].map(|package| format!("{package}/specs/004-{package}/spec.md"));
    let repo = project(&[(&a, SPEC), (&b, SPEC)], "004-first");
    repo.git("checkout -q total.py");
    repo.write("a/code.py", "1\n").commit("Work").reject("").is("rejected");
    repo.git("switch -qc 004-second main");
    repo.write("b/code.py", "2\n").commit("Work").pass("").is("passed");
}

#[test]
fn a_packages_bead_cites_its_packages_files_and_is_exported_there() {
    let cites = json!({ "spec_id": "docs/ties.md", "description": "See plan.md and top.md" });
    let (till, shop) = (with(bead("till-1"), cites).to_string(), bead("shop-1").to_string());
    let mut files = vec![("apps/till/.beads/issues.jsonl", &*till), (EXPORT, &*shop)];
    files.extend(
        ["apps/till/docs/ties.md", "docs/ties.md", "apps/till/plan.md", "top.md"]
            .map(|it| (it, "# A\n")),
    );
    let repo = project(&files, "work");
    let mut documents = column(&repo.json("till-1")["docs"], "path");
    documents.sort();
    assert_eq!(documents, ["apps/till/docs/ties.md", "apps/till/plan.md", "top.md"]);

    let (inside, command) = (repo.within("apps/till"), "bd export -o .beads/issues.jsonl");
    repo.commit("Round (till-9)").run("").says(&format!("`{command}` in apps/till/ and commit"));
    inside.run("").says(&format!("`{command}` and commit"));
    repo.run("till-9").exits(2).says("not in apps/till/.beads/").says("export in apps/till/,");
    inside.run("shop-9").exits(2).says("export at the repository's root").says(command);
}

#[test]
fn an_id_of_another_kind_is_not_called_a_missing_bead() {
    let (export, task) = (bead("shop-1").to_string(), task("task-7"));
    let repo = project(&[(EXPORT, &export), ("backlog/tasks/task-7 - Round.md", &task)], "work");
    for name in ["task-99", "12"] {
        let refused = repo.run(name).exits(2).says("not among the beads, Backlog.md tasks");
        refused.never_says("no such bead").never_says("bd ");
    }
    repo.run("shop-999").exits(2).says("no such bead").says("bd export");
    repo.run("shpo-1").exits(2).says("show shop-1");
}
