//! What a reviewer can read of a change, and where that change starts.

use crate::harness::*;

/// A trunk with these files, and the branch `work`.
fn project(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::empty();
    files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.write("total.py", "old\n").commit("Start").git("switch -qc work");
    repo
}

/// The brief with its patch, and the prompt of `run`.
fn both_readings(repo: &Repo) -> [Ran; 2] {
    let brief = repo.run("--no-item --patch").exits(0);
    repo.run("run --no-item --command 'cat > ~/prompt; echo REVIEW PASSED:'").exits(0);
    [brief, repo.sh("cat ../prompt")]
}

fn lock(packages: usize, version: &str) -> String {
    let entry = |n| {
        let address = format!("https://registry.example/p{n}/-/p{n}-{version}.tgz");
        (
            format!("node_modules/p{n}"),
            json!({ "version": version, "resolved": address, "integrity": format!("SUM{n}{version}") }),
        )
    };
    format!("{:#}\n", json!({ "packages": Value::from_iter((0..packages).map(entry)) }))
}

#[test]
fn a_short_lock_file_is_shown_whole_even_if_it_is_marked_generated() {
    let marked = (".gitattributes", "package-lock.json linguist-generated -diff\n");
    let repo = project(&[("package-lock.json", &lock(1, "1.0.0")), marked]);
    repo.write("package-lock.json", lock(1, "1.0.1")).commit("Bump");
    for text in both_readings(&repo) {
        text.says("SUM01.0.1");
    }
    repo.run("diff -- package-lock.json").says("SUM01.0.1");
}

#[test]
fn a_long_lock_file_gives_its_names_versions_and_sources() {
    let repo = project(&[("package-lock.json", &lock(60, "1.0.0"))]);
    let swapped = lock(61, "1.0.1").replace("example/p7/-/p7", "example/other/-/other");
    repo.write("package-lock.json", swapped).commit("Bump");
    for text in both_readings(&repo) {
        text.says("p59: 1.0.0 → 1.0.1 p6:")
            .says("p60: added 1.0.1; from https://registry.example p7:")
            .says("from https://registry.example/other/-/other-1.0.1.tgz")
            .never_says("SUM");
    }
    assert!(repo.json("--no-item --patch")["patch"].as_str().unwrap().contains("SUM59"));
}

#[test]
fn a_notebook_shows_its_cells_and_names_its_pictures() {
    let notebook = |code: &str, picture: &str| {
        let output = json!({ "data": { "image/png": picture.repeat(3000) } });
        let cell = json!({ "cell_type": "code", "source": [code], "outputs": [output] });
        format!("{:#}\n", json!({ "cells": [{ "cell_type": "markdown", "source": [] }, cell] }))
    };
    let repo = project(&[("sales.ipynb", &notebook("plot(\"gross\")\n", "AAAA"))]);
    repo.write("sales.ipynb", notebook("plot(\"net\")\n", "BBBB")).commit("Net");
    for text in both_readings(&repo) {
        text.says("+ plot(\"net\")").says("cell 2").says("[a picture of 9 KiB").never_says("BBBB");
    }
    repo.run("diff").says("BBBB");
}

#[test]
fn an_lfs_pointer_says_what_it_is_and_an_agent_leaves_it_to_a_person() {
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 4096\n",
        "a".repeat(64)
    );
    let repo = project(&[]);
    repo.write("model.bin", &pointer).write("logo.png", &pointer).commit("Add");
    for text in both_readings(&repo) {
        text.says("a Git LFS pointer to 4096 bytes");
    }
    assert_eq!(repo.is("pending").records()[0]["unread"], json!(["model.bin"]));
}

#[test]
fn each_place_of_a_repeated_edit_has_the_line_before_it() {
    let repo = project(&[]);
    let write = |body: &str| {
        for name in ["a", "b", "delete_all"] {
            repo.write(format!("{name}.py"), format!("def {name}():\n{body}    go()\n"));
        }
    };
    write("    check()\n");
    repo.commit("More").git("branch -f main");
    write("");
    repo.run("--no-item --patch").says("delete_all.py:2, after `def delete_all():`");
}

#[test]
fn a_repeated_edit_is_shown_once_with_its_places_and_diff_still_applies() {
    let file = |name: &str, import: &str| format!("import {import}\n{}", lines(name, 20));
    let repo = project(&[]);
    for name in ["a", "b", "c", "d"] {
        repo.write(format!("{name}.py"), file(name, "old_name"));
    }
    repo.commit("More").git("branch -f main");
    for (name, import) in
        [("a", "new_name"), ("b", "new_name"), ("c", "new_name"), ("d", "new_nane")]
    {
        repo.write(format!("{name}.py"), file(name, import));
    }
    repo.edit("c.py", "c line 18", "its own edit").commit("Rename");
    for text in both_readings(&repo) {
        assert_eq!(text.out.matches("+import new_name").count(), 1, "{}", text.out);
        text.says(
            "the edit at a.py:1 is shown once, and is also made in 2 more places: b.py:1 c.py:1",
        )
        .says("+import new_nane")
        .says("+its own edit")
        .never_says("+++ b/b.py");
    }
    repo.sh("git review-brief diff | git apply -R && git diff --quiet main").exits(0);
}

#[test]
fn a_section_with_nothing_to_say_is_left_out_and_a_root_readme_is_no_specification() {
    let repo = project(&[("README.md", "# Shop\n"), ("task.md", "# Round\n")]);
    let brief = repo.write("total.py", "new\n").run("task.md --patch").exits(0);
    for section in ["Specification", "Acceptance criteria", "Related", "README"] {
        assert!(!brief.out.contains(section), "{}", brief.out);
    }
}

#[test]
fn a_backport_is_measured_from_its_protected_branch() {
    let repo = project(&[(SETTINGS, "protect = ['release/*']\n")]);
    repo.publish().git("switch -qc release/1");
    repo.write("older.py", "1\n").commit("Older work").git("push -q origin release/1");
    repo.git("switch -qc backport");
    repo.write("total.py", "new\n").commit("Backport");
    assert_eq!(column(&repo.json("")["changed"], "path"), ["total.py"]);
    repo.pass("").run("status --require").exits(0);

    // A branch that the release has taken in is on its way to the trunk.
    repo.git("push -q origin backport:release/1");
    assert_eq!(column(&repo.json("")["changed"], "path"), ["older.py", "total.py"]);
}

#[test]
fn a_change_cannot_protect_a_branch_of_its_own() {
    let repo = project(&[]);
    repo.publish().write(SETTINGS, "protect = ['mine']\n").write("hidden.py", "1\n");
    repo.commit("Hide").git("push -q origin work:mine");
    repo.write("total.py", "new\n").commit("Work").run("").says("hidden.py");
}

#[test]
fn since_a_local_trunk_that_is_behind_gives_a_hint() {
    let repo = project(&[]);
    repo.publish().write("landed.py", "1\n").commit("Landed").git("push -q origin work:main");
    let brief = repo.write("total.py", "new\n").commit("Work").json("--since main");
    let better = repo.follow(&brief["next"][0], "");
    better.says("since origin/main").never_says("landed.py");
}

#[test]
fn work_before_the_first_commit_and_that_commit_can_be_reviewed() {
    let repo = Repo::empty();
    assert_eq!(column(&repo.write("total.py", "new\n").json("")["changed"], "path"), ["total.py"]);
    repo.run("run --command 'cat > ~/prompt; echo REVIEW PASSED:'").exits(0);
    repo.sh("cat ../prompt").says("1 +new");
    repo.commit("First").run("status --since HEAD^").exits(0).says("passed");
    repo.follow(&repo.json("")["next"][0], "").says("A total.py");
}

#[test]
fn the_start_of_the_history_has_no_id() {
    let repo = Repo::empty();
    let brief = repo.write("a", "1\n").commit("Start").run("--since HEAD^");
    brief.says("1 commit, since the start of the history (").never_says("4b825dc");
}

#[test]
fn the_lower_branch_of_a_stack_is_offered_after_it_has_moved_on() {
    let repo = project(&[]);
    repo.write("lower.py", "1\n").commit("Lower").git("switch -qc upper");
    repo.write("upper.py", "1\n").commit("Upper").run("").says("stacked on work");
    repo.git("switch -q work");
    repo.write("lower.py", "2\n").commit("Mend").run("").never_says("--since upper");
    repo.git("switch -q upper");
    repo.run("").says("shares 1 commit with work").says("--since work");
    assert_eq!(column(&repo.json("--since work")["changed"], "path"), ["upper.py"]);
}
