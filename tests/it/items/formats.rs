//! What holds for every format, from the brief to the archive.

use super::samples::*;
use crate::harness::*;

#[test]
fn each_gives_its_assignment_criteria_and_plan_and_none_of_its_account() {
    for sample in ALL {
        let repo = sample.planned();
        sample.carry_out(&repo).commit("Work");
        let ran = repo.run(&format!("{} --patch --json", sample.name)).exits(0);
        let brief =
            ran.says("As a clerk").says("PLANNED").never_says("LEAK_").never_says("[x]").json();
        assert_eq!([&brief["bead"], &brief["title"]], [sample.path, sample.title]);
        assert_eq!(column(&brief["criteria"], "text"), sample.criteria);

        repo.run(&format!("room {} --into ../room", sample.name)).exits(0);
        repo.sh("cd ../room && git log -p --all && cat REVIEW_BRIEF.md")
            .says("PLANNED")
            .never_says("LEAK_")
            .never_says("[x]");
        repo.run("--release").exits(3).never_says("LEAK_");
        repo.pass("").run("--release").exits(0).says("LEAK_1").says("[x]");
    }
}

#[test]
fn an_item_that_the_range_adds_shows_no_account_either() {
    for sample in ALL {
        let repo = Repo::empty();
        repo.commit("Start").git("switch -qc work");
        sample.carry_out(sample.write(&repo));
        let ran = repo.run("--patch").says(sample.title).says("+- [ ]");
        ran.never_says("LEAK_").never_says("[x]");
    }
}

#[test]
fn account_and_bookkeeping_keep_a_pass_and_an_edit_to_the_assignment_does_not() {
    for sample in ALL {
        let repo = sample.planned();
        repo.commit("Work").pass(sample.name);
        sample.carry_out(&repo).sh(sample.close).exits(0);
        repo.commit("Close").is("passed");
        repo.edit(sample.path, "even ties", "any ties").commit("Ask for less").is("stale");
        repo.run(sample.name).exits(1).says("assignment-edited").says("I want even ties");
    }
}

#[test]
fn an_archived_item_keeps_its_id_and_its_records() {
    for sample in ALL {
        let Some(archive) = sample.archive else { continue };
        let repo = sample.planned();
        sample.carry_out(&repo).commit("Work").reject("").sh(archive).exits(0);
        repo.write("total.py", "rounded again\n").commit("Archive");
        let name = sample.path.rsplit('/').next().unwrap();
        let moved = format!("'{}'", repo.git(&format!("ls-files '*/{name}'")));
        for args in ["", sample.name, &moved] {
            let brief =
                repo.run(&format!("{args} --patch --json")).exits(0).never_says("LEAK_").json();
            assert_eq!((&brief["bead"], &brief["round"]), (&json!(sample.path), &json!(2)));
        }
    }
}

#[test]
fn a_move_to_the_archive_keeps_a_pass() {
    for sample in ALL {
        let Some(archive) = sample.archive else { continue };
        let repo = sample.planned();
        sample.carry_out(&repo).commit("Work").pass("").sh(archive).exits(0);
        repo.commit("Archive").is("passed");
    }
}

#[test]
fn a_new_change_is_not_taken_for_an_archived_one_of_its_name() {
    let repo = CHANGE.planned();
    repo.sh(CHANGE.archive.unwrap()).exits(0);
    repo.commit("Archive").git("branch -f main");
    repo.write(CHANGE.path, "Second try.\n")
        .run("round-ties")
        .says("Second try")
        .never_says("clerk");
    let old = "openspec/changes/archive/2026-01-31-round-ties";
    assert_eq!(items(&repo, old), [format!("{old}/proposal.md")]);
}

#[test]
fn only_the_known_account_goes_unreviewed() {
    let repo = FEATURE.planned();
    let paths = [
        "specs/001-round/checklists/run.sh",
        "specs/001-round/checklists/AGENTS.md",
        "specs/api/checklists/data.md",
        "specs/001-round/ANALYSIS.md",
        ".planning/research/SUMMARY.md",
        "docs/stories/1-3-the-fox.md",
        "backlog/tasks/notes - on tasks.md",
        "src/sprint-status.yaml",
    ];
    for path in paths {
        repo.write(path, format!("\u{feff}## Implementation Notes\r\n\r\nShown in {path}\r\n"));
    }
    let brief = repo.json("--no-item --patch");
    for path in paths {
        assert!(brief["patch"].as_str().unwrap().contains(&format!("Shown in {path}")), "{path}");
    }
    assert!(column(&brief["changed"], "withheld").iter().all(|withheld| withheld == "false"));
}

#[test]
fn an_item_that_claims_nothing_is_not_marked_as_withheld() {
    let repo = Repo::empty();
    repo.commit("Start").git("switch -qc work");
    for sample in [&STORY, &TASK, &CHANGE, &FEATURE, &SPEC] {
        sample.write(&repo);
    }
    let changed = repo.json("--no-item")["changed"].clone();
    assert_eq!(column(&changed, "withheld"), ["false"; 9], "{changed:#}");
}

#[test]
fn a_long_plan_is_pointed_to_and_a_short_one_is_quoted() {
    let repo = FEATURE.planned();
    let brief = repo.write("specs/001-round/plan.md", lines("long", 2000)).json("specs/001-round");
    assert_eq!(brief["plan"], "── tasks.md ──\n\n- [ ] PLANNED");
    assert!(column(&brief["docs"], "path").contains(&"specs/001-round/plan.md".to_owned()));
}

#[test]
fn a_verdict_releases_no_other_items_account() {
    let repo = PLAN.planned();
    PLAN.carry_out(&repo).write(".planning/phases/01-totals/01-03-SUMMARY.md", "OTHERS");
    repo.commit("Work").pass("01-02").run("01-02 --release").says("LEAK_2").never_says("OTHERS");
}

#[test]
fn an_archived_item_with_records_under_its_archived_path_keeps_that_id() {
    let repo = TASK.planned();
    let archived = "backlog/completed/task-7 - Round.md";
    // With no front matter it is plain Markdown, and is recorded as the first release recorded a task.
    repo.sh(TASK.archive.unwrap()).exits(0);
    repo.write(archived, "# Round\n").commit("Work").reject(&format!("'{archived}'"));
    repo.write(archived, TASK.text()).write("total.py", "rounded again\n").commit("Fix");
    assert_eq!(items(&repo, "task-7"), [archived]);
    repo.pass("task-7").is("passed");
}

#[test]
fn a_status_that_is_asked_for_is_reviewed() {
    for (sample, path, asked) in [
        (&FEATURE, FEATURE.path, "### Errors\n\n**Status**: 404"),
        (&PLAN, ".planning/REQUIREMENTS.md", "## Errors\n\n**Status**: 404"),
        (&PLAN, ".planning/REQUIREMENTS.md", "| Case | Status |\n|---|---|\n| no order | 404 |"),
    ] {
        let repo = sample.planned();
        repo.sh(&format!("printf '\\n%s\\n' '{asked}' >> {path}")).exits(0);
        repo.commit("Work").pass("--no-item").edit(path, "404", "200").commit("Ask for less");
        repo.is("stale").run("diff").says("200");
    }
}

#[test]
fn a_task_with_a_new_title_keeps_its_assignment_and_its_records() {
    let sample = TASK;
    let repo = sample.planned();
    sample.carry_out(&repo).commit(&format!("Work on {}", sample.name)).reject("");
    let renamed = sample.path.replace(".md", " less.md");
    repo.edit(sample.path, "even ties", "any ties")
        .git(&format!("mv '{}' '{renamed}'", sample.path));
    repo.write("total.py", "rounded again\n").commit("Retitle").is("rejected");
    for args in ["", sample.name, &format!("'{renamed}'")] {
        repo.run(args).says("assignment-edited").says("I want even ties").says("round 2");
    }
    repo.pass("").is("passed");
}

#[test]
fn archiving_an_item_is_no_answer_to_its_rejection() {
    for sample in ALL {
        let Some(archive) = sample.archive else { continue };
        let added = Repo::empty();
        added.commit("Start").git("switch -qc work");
        sample.write(&added).write("total.py", "rounded\n");
        for repo in [sample.planned(), added] {
            repo.commit("Work")
                .reject(&format!("{} --reviewer sue", sample.name))
                .sh(archive)
                .exits(0);
            repo.commit("Archive").pass(sample.name).is("rejected");
        }
    }
}

#[test]
fn status_takes_the_item_from_the_branch_as_the_brief_does() {
    for sample in ALL {
        let repo = sample.planned();
        repo.commit("Work").git(&format!("switch -qc {}", sample.branch));
        assert_eq!(column(&repo.json("status")["items"], "item"), [sample.path]);
    }
}

#[test]
fn a_task_that_was_retitled_anywhere_can_still_be_answered_and_completed() {
    let (repo, new) = (TASK.planned(), TASK.path.replace("Round", "Ties"));
    repo.commit("Work").reject("TASK-7 --reviewer sue --finding 'total.py:1: No.'");
    repo.on_main(|repo| {
        repo.git(&format!("mv '{}' '{new}'", TASK.path));
        repo
    });
    repo.git("rebase -q main");
    repo.write("total.py", "fixed\n").commit("Fix").pass("TASK-7").is("rejected");
    repo.pass(&format!("'{}' --resolved all", TASK.path)).is("passed").sh(TASK.archive.unwrap());
    repo.commit("Complete").is("passed");
}

#[test]
fn an_id_that_is_used_again_is_another_task() {
    let repo = TASK.planned();
    repo.sh(TASK.archive.unwrap()).exits(0);
    let new = TASK.path.replace("Round", "Other");
    repo.write(&new, TASK.text().replace("even ties", "refunds"));
    repo.run(&format!("'{new}'")).says("I want refunds").never_says("even ties");
}

#[test]
fn the_hook_and_the_audit_know_a_move_to_the_archive() {
    let repo = TASK.planned();
    repo.commit("Work").pass(TASK.name).sh(TASK.archive.unwrap()).exits(0);
    repo.commit("Complete").run("hook post-commit").never_says("stale");
    repo.run("audit --since HEAD~").exits(0).says("it only archives an item");
}
