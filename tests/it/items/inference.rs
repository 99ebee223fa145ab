//! Which items a change is for, when none is given.

use super::samples::*;
use crate::harness::*;

fn task(number: &str) -> (String, String) {
    (
        format!("backlog/tasks/task-{number} - Other.md"),
        TASK.text().replace("-7", &format!("-{number}")),
    )
}

/// A project with these tasks beside task 7.
fn backlog(numbers: &[&str]) -> Repo {
    let repo = TASK.planned();
    repo.on_main(|repo| {
        numbers.iter().map(|n| task(n)).fold(repo, |repo, (path, text)| repo.write(path, text))
    });
    repo.git("merge -q main");
    repo.write("total.py", "rounded again\n");
    repo
}

#[test]
fn the_branch_names_an_item_and_so_does_uncommitted_work_on_it() {
    for sample in ALL {
        let repo = sample.planned();
        assert!(items(&repo, "").is_empty());
        repo.git(&format!("switch -qc {}", sample.branch));
        assert_eq!(items(&repo, ""), [sample.path]);
        repo.git("switch -q work");
        assert_eq!(items(sample.carry_out(&repo), ""), [sample.path]);
    }
}

#[test]
fn a_commits_subject_names_an_item_and_its_body_does_not() {
    for (sample, subject) in [
        (&STORY, "Finish story 1.2"),
        (&TASK, "TASK-7 - Round"),
        (&FEATURE, "feat(001-round): round"),
        (&PLAN, "feat(01-02): round"),
    ] {
        let repo = sample.planned();
        assert!(items(repo.commit(&format!("Round\n\n{subject}")), "").is_empty());
        assert_eq!(items(repo.commit(subject), ""), [sample.path]);
    }
}

#[test]
fn a_subtask_is_not_taken_for_its_parent() {
    let repo = backlog(&["7.1", "71"]);
    assert_eq!(items(repo.commit("TASK-7.1 - Round"), ""), [task("7.1").0]);
}

#[test]
fn a_story_may_give_its_branch() {
    let repo = STORY.planned();
    repo.git("switch -qc feat/billing-1-2-ties");
    assert!(items(&repo, "").is_empty());
    repo.edit(STORY.path, "Status", "Branch: `feat/billing-1-2-ties`\nStatus")
        .commit("Plan")
        .git("branch -f main");
    assert_eq!(items(&repo, ""), [STORY.path]);
}

#[test]
fn spec_kits_variable_selects_a_feature_and_its_pointer_does_where_the_change_sets_it() {
    let repo = FEATURE.planned();
    assert_eq!(
        items(&repo.with_env("SPECIFY_FEATURE_DIRECTORY", "specs/001-round"), ""),
        [FEATURE.path]
    );
    repo.write(".specify/feature.json", r#"{"feature_directory": "specs/001-round"}"#);
    assert_eq!(items(&repo, ""), [FEATURE.path]);
    repo.commit("Merged").git("branch -f main");
    assert!(items(&repo, "").is_empty());
}

#[test]
fn a_bead_comes_first() {
    let repo = Repo::worked();
    TASK.carry_out(TASK.write(&repo)).git("switch -qc task-7");
    assert_eq!(items(&repo, ""), ["shop-1"]);
}

#[test]
fn bookkeeping_on_other_items_does_not_bring_them_in() {
    let repo = backlog(&["1", "2", "3"]);
    repo.sh("cd backlog; mkdir completed; mv tasks/task-3* completed").exits(0);
    assert!(items(&repo, "").is_empty());
    repo.edit(&task("1").0, "To Do", "Done").edit(&task("2").0, "To Do", "Done");
    assert!(items(&repo, "").is_empty());
    let (follow_up, text) = task("8");
    let text = text + "\n## Implementation Notes\n\nTo be written.\n";
    assert_eq!(items(TASK.carry_out(&repo).write(follow_up, text), ""), [TASK.path]);
}

#[test]
fn work_on_very_many_items_is_said_and_takes_none() {
    let numbers = ["1", "2", "3", "4", "5", "6"];
    let repo = backlog(&numbers);
    for number in numbers {
        repo.edit(&task(number).0, "[ ]", "[x]");
    }
    repo.run("").exits(1).says("no-assignment: the range works on 6 items");
}

#[test]
fn a_name_that_fits_no_item_or_two_is_an_error() {
    let repo = TASK.planned();
    repo.run("task-8").exits(2).says("task-8 is not among the Backlog.md tasks").never_says("bd ");
    repo.write(task("7").0, TASK.text())
        .run("task-7")
        .exits(2)
        .says("names 2 items")
        .says(TASK.path);
}

#[test]
fn status_has_the_items_that_commits_name() {
    for (sample, subject) in [
        (&STORY, "Finish story 1.2"),
        (&TASK, "TASK-7 - Round"),
        (&FEATURE, "feat(001-round): round"),
        (&PLAN, "feat(01-02): round"),
    ] {
        let repo = sample.planned();
        repo.write("one", "1").commit(subject).write("two", "2").commit("Nameless");
        let status = repo.json("status");
        assert_eq!(column(&status["items"], "item"), [sample.path]);
        assert_eq!(status["items"][0]["files"], json!(["one", "total.py"]));
        assert!(column(&status["next"][0]["argv"], "").contains(&sample.path.to_owned()));
    }
}

#[test]
fn a_commit_that_names_a_rejected_item_is_held_up_by_it() {
    let repo = TASK.planned();
    repo.write("one", "1").commit("TASK-7 - Round").reject("task-7 --reviewer sue");
    repo.write("one", "2").write("two", "2").git("add -A");
    repo.git("commit -q --amend --no-edit");
    repo.pass("--no-item").is("rejected").pass("task-7 --resolved all").is("passed");
}
