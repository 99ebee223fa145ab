//! `list` and `audit`, beside one `git diff --numstat` for each change, and at a tenth of the size.

use crate::compare;
use crate::project::Project;

const PASS: &str = "--reviewer sue -m 'REVIEW PASSED: fine'";

pub fn list() {
    let [small, large] = [20, 200].map(branches);
    let listed = large.output("git-review-brief list 2> /dev/null");
    assert!(listed.starts_with("200 branches are waiting"), "{listed}");
    let diffs = (0..200).map(|n| format!("git diff --numstat main...b{n}")).collect();
    measure("list", (200, "branches"), [&small, &large], diffs);
}

pub fn audit() {
    let [small, large] = [50, 500].map(trunk);
    let audited = large.output("git-review-brief audit --since start 2> /dev/null");
    assert!(
        audited.starts_with("500 commits since start — 50 unreviewed, 450 passed"),
        "{audited}"
    );
    let ids = large.output("git rev-list start..");
    let diffs = ids.lines().map(|id| format!("git diff --numstat {id}~ {id}")).collect();
    measure("audit --since start", (500, "commits"), [&small, &large], diffs);
}

fn measure(
    args: &str,
    (size, what): (usize, &str),
    [small, large]: [&Project; 2],
    diffs: Vec<String>,
) {
    let ours = |project: &Project| project.time(&[&format!("git-review-brief {args}")]);
    let diffs: Vec<&str> = diffs.iter().map(String::as_str).collect();
    let name = format!("{args}: {size} {what}");
    compare(7, (&name, &|| ours(large)), ("git diff --numstat for each", &|| large.time(&diffs)));
    compare(7, (&name, &|| ours(large)), (&(size / 10).to_string(), &|| ours(small)));
}

fn at_the_start() -> Project {
    let project = Project::new(800, 1_400_000);
    project.output("git switch -q main && git branch -qD work && git tag start");
    project
}

/// Two files, and in every fifth commit the export too.
fn commit(project: &Project, n: usize, bead: usize) {
    if n.is_multiple_of(5) {
        project.add_comments(2);
    }
    project.edit(2 * n);
    project.commit_edit(2 * n + 1, &format!("Work (shop-{bead})"));
}

/// Each has two commits and forks from a commit of its own. Half have passed, and a quarter are rejected.
fn branches(count: usize) -> Project {
    let project = at_the_start();
    for n in 0..count {
        commit(&project, 3 * n, 600);
        project.run(&format!("git switch --quiet --create b{n}"));
        (1..3).for_each(|step| commit(&project, 3 * n + step, n));
        match n % 4 {
            0 | 1 => project.run(&format!("git-review-brief verdict shop-{n} {PASS}")),
            2 => project.run(&format!(
                "git-review-brief verdict shop-{n} --reviewer sue -m 'REVIEW ISSUES: no'"
            )),
            _ => {}
        }
        project.run("git switch --quiet main");
    }
    project.run("git gc --quiet");
    project
}

/// Of each ten commits, six passed one by one, one is unreviewed, and three passed together and
/// were then rebased.
fn trunk(commits: usize) -> Project {
    let project = at_the_start();
    for first in (0..commits).step_by(10) {
        for n in first..first + 6 {
            commit(&project, n, n);
            project.run(&format!("git-review-brief verdict shop-{n} --since HEAD~ {PASS}"));
        }
        project.run("git switch --quiet --force-create work");
        (first + 7..first + 10).for_each(|n| commit(&project, n, first + 7));
        project.run(&format!("git-review-brief verdict shop-{} {PASS}", first + 7));
        project.run("git switch --quiet main");
        commit(&project, first + 6, first + 6);
        project.output("git cherry-pick main..work");
    }
    project.run("git gc --quiet");
    project
}
