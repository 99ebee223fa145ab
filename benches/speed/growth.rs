//! Commands at two sizes, one ten times the other. Where they are linear, the ratio is at most 10.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::compare;
use crate::project::{Project, give_id};

const PASS: &str = "--reviewer sue -m 'REVIEW PASSED: fine'";

pub fn growth() {
    let status = ("status", "passed —");
    at_ten_times(status, 100, "versions of one file", versions_of_one_file);
    at_ten_times(status, 300, "commits", commits);
    at_ten_times(status, 300, "verdicts on one item", verdicts_on_one_item);
    let audit = ("audit --since main", " passed");
    at_ten_times(audit, 20, "rounds of one item", rounds_of_one_item);
    at_ten_times(audit, 500, "files in one commit", files_in_one_commit);
    at_ten_times(("list", "branches are waiting"), 10, "stacked branches", stacked_branches);
}

/// The command's first line has to have `answer` in it.
fn at_ten_times((args, answer): (&str, &str), size: usize, what: &str, make: fn(usize) -> Project) {
    let [small, large] = [size, 10 * size].map(make);
    let command = format!("git-review-brief {args}");
    for project in [&small, &large] {
        let output = project.output(&command);
        assert!(output.lines().next().is_some_and(|it| it.contains(answer)), "{output}");
    }
    let name = format!("{}: {} {what}", args.split(' ').next().unwrap(), 10 * size);
    compare(
        5,
        (&name, &|| large.time(&[&command])),
        (&size.to_string(), &|| small.time(&[&command])),
    );
}

/// One branch with a commit for each round. Sue rejects each but the last.
fn rounds_of_one_item(count: usize) -> Project {
    let project = Project::new(800, 1_400_000);
    project.run("git reset --quiet --hard main");
    for round in 1..count {
        project.commit_edit(round % 5, "Work (shop-1)");
        project.run("git-review-brief verdict shop-1 --reviewer sue -m 'REVIEW ISSUES: not yet'");
    }
    project.commit_edit(0, "Work (shop-1)");
    project.run(&format!("git-review-brief verdict shop-1 {PASS}"));
    project
}

fn files_in_one_commit(count: usize) -> Project {
    let project = Project::new(count + 80, 1_400_000);
    project.run("git reset --quiet --hard main");
    (1..count).for_each(|file| project.edit(file));
    project.commit_edit(0, "Work (shop-1)");
    project.run(&format!("git-review-brief verdict shop-1 {PASS}"));
    project
}

/// Each branch is one commit on top of the one before, and every other has passed.
fn stacked_branches(count: usize) -> Project {
    let project = Project::new(800, 1_400_000);
    project.output("git switch -q main && git branch -qD work");
    for n in 0..count {
        project.run(&format!("git switch --quiet --create b{n}"));
        project.commit_edit(n, &format!("Work (shop-{n})"));
        if n % 2 == 0 {
            project.run(&format!("git-review-brief verdict shop-{n} --since HEAD~ {PASS}"));
        }
    }
    project
}

/// All are of one size, so that sizes cannot tell their edits apart.
fn versions_of_one_file(count: usize) -> Project {
    let lines: String = (0..200).map(|line| format!("v{line} = 0\n")).collect();
    passed_branch(count, |n| ("version.py".to_owned(), format!("{lines}BUILD = {}\n", 10_000 + n)))
}

/// Each adds a file of its own.
fn commits(count: usize) -> Project {
    passed_branch(count, |n| (format!("d{}/f{n}.py", n % 50), format!("v = {n}\n")))
}

/// Copies of a real pass, each following the one before, by five reviewers in turn.
fn verdicts_on_one_item(count: usize) -> Project {
    let project = commits(1);
    let mut note = project.output("git notes --ref=review-brief show");
    let mut record: Value = serde_json::from_str(note.split_once('\t').unwrap().1).unwrap();
    for n in 1..count {
        record["follows"] = json!([record["id"]]);
        record["reviewer"] = json!({ "name": format!("reviewer-{}", n % 5), "mail": "" });
        give_id(&mut record);
        writeln!(note, "REVIEW PASSED: work\t{record}").unwrap();
    }
    project.write("../note", note);
    project.run("git notes --ref=review-brief add --force --file ../note");
    project
}

/// The trunk has `file(0)`. Each commit of the branch writes the next, and one pass covers all.
fn passed_branch(commits: usize, file: impl Fn(usize) -> (String, String)) -> Project {
    let (project, mut stream) = (Project::empty(), String::new());
    for n in 0..=commits {
        let (path, content) = file(n);
        let branch = if n == 0 { "main" } else { "work" };
        let from = if n == 1 { "from refs/heads/main\n" } else { "" };
        writeln!(stream, "commit refs/heads/{branch}").unwrap();
        writeln!(stream, "committer author <author@example.com> {} +0000", 1_600_000_000 + n)
            .unwrap();
        write!(stream, "data 5\nWork\n{from}").unwrap();
        write!(stream, "M 100644 inline {path}\ndata {}\n{content}", content.len()).unwrap();
    }
    project.write("../stream", stream);
    project.output("git fast-import --quiet < ../stream && git switch -qf work");
    project.run(&format!("git-review-brief verdict --no-item {PASS}"));
    project
}
