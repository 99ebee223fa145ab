//! `status` at two sizes, one ten times the other. Where it is linear, the ratio is at most 10.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::compare;
use crate::project::{Project, give_id};

pub fn growth() {
    at_ten_times("versions of one file", 100, versions_of_one_file);
    at_ten_times("commits", 300, commits);
    at_ten_times("verdicts on one item", 300, verdicts_on_one_item);
}

fn at_ten_times(what: &str, size: usize, make: fn(usize) -> Project) {
    let [small, large] = [size, 10 * size].map(make);
    for project in [&small, &large] {
        assert!(project.output("git-review-brief status").starts_with("passed"));
    }
    let status = |project: &Project| project.time(&["git-review-brief status"]);
    compare(
        5,
        (&format!("status: {} {what}", 10 * size), &|| status(&large)),
        (&size.to_string(), &|| status(&small)),
    );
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
    project.run("git-review-brief verdict --no-item -m 'REVIEW PASSED: fine'");
    project
}
