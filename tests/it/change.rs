//! The change list and the patch, with git as the oracle.

use std::os::unix::ffi::OsStrExt;

use crate::harness::*;

/// Every kind of edit, on a repository that [`Repo::stock`] has filled.
fn edit_everything(repo: &Repo) {
    let odd = std::ffi::OsStr::from_bytes(b"src/caf\xe9.txt");
    repo.on_main(|repo| {
        repo.write("src/gone", lines("gone", 5))
            .write("src/tool", "t\n")
            .write("src/swap/file", "f\n")
            .write("src/logo.bin", b"\0a")
            .write("src/was-file", "w\n")
    })
    .git("merge -q main");
    repo.git("mv src/cart/cart.py src/billing/über.py");
    repo.edit("src/billing/über.py", "cart line 3\n", "three\n")
        .edit("src/billing/total.py", "total line 40\n", "no line end")
        .write("src/logo.bin", b"\0b");
    if cfg!(target_os = "linux") {
        repo.write(odd, "odd\n");
    }
    repo.sh("rm -r src/gone src/swap src/was-file && echo s > src/swap && ln -s tool src/was-file && ln -s /etc/passwd src/link && chmod +x src/tool && git add -A").exits(0);
    repo.sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),src/module && mkdir src/module && git commit -qm 'All (shop-1)'").exits(0);
}

#[track_caller]
fn assert_agrees_with_git(repo: &Repo, args: &str, range: &str) {
    let brief = repo.json(&format!("shop-1 {args}"));
    let mut ours = Vec::new();
    for file in brief["changed"].as_array().unwrap() {
        let letter = file["status"].as_str().unwrap()[..1].to_uppercase();
        let count =
            |key: &str| if file[key].is_null() { "-".to_owned() } else { file[key].to_string() };
        let counts = if file["new_mode"] == "160000" {
            "1 0".to_owned()
        } else {
            format!("{} {}", count("added"), count("removed"))
        };
        let path =
            file["path"].as_str().unwrap().replace(r#""src/caf\351.txt""#, "src/caf\u{fffd}.txt");
        ours.push(format!(
            "{letter} {} {path} {counts}",
            file["new_mode"].as_str().unwrap_or("000000")
        ));
    }
    let diff = |form: &str| repo.git(&format!("-c core.quotePath=false diff -M {form} {range}"));
    let (raw, numstat) = (diff("--raw"), diff("--numstat"));
    let mut theirs: Vec<String> = raw
        .lines()
        .zip(numstat.lines())
        .map(|(raw, numstat)| {
            let (raw, numstat): (Vec<&str>, Vec<&str>) =
                (raw.split_whitespace().collect(), numstat.split('\t').collect());
            format!(
                "{} {} {} {} {}",
                &raw[4][..1],
                raw[1],
                raw.last().unwrap(),
                numstat[0],
                numstat[1]
            )
        })
        .collect();
    ours.sort();
    theirs.sort();
    assert!(ours.len() >= 10);
    assert_eq!(ours, theirs);
}

#[test]
fn the_list_is_gits_in_each_object_and_ref_format() {
    for flags in ["", "--object-format=sha256", "--ref-format=reftable"] {
        let repo = Repo::folder();
        if repo.sh(&format!("git init -q {flags}")).code != 0 {
            assert!(flags.contains("reftable"), "only reftable needs a recent git");
            continue;
        }
        repo.stock("");
        edit_everything(&repo);
        repo.git("config diff.renames false");
        assert_agrees_with_git(&repo, "", "main...HEAD");
        repo.pass("shop-1").is("passed").git("notes --ref=review-brief show");
        repo.write("src/new", "new\n").run("room shop-1 --into ../room").exits(0);
        repo.beside("room").git("fsck");
    }
}

#[test]
fn the_list_is_gits_in_each_kind_of_clone() {
    let repo = Repo::shop();
    edit_everything(&repo);
    repo.publish().git("push -q origin work");
    repo.git("-C ../origin.git config uploadpack.allowFilter true");
    let sparse = repo.clone_as("sparse", "-b work");
    sparse.git("sparse-checkout set --sparse-index docs");
    repo.git("worktree add -q --detach ../linked work");
    let clones = [
        sparse,
        repo.beside("linked"),
        repo.clone_as("blobless", "-b work --filter=blob:none"),
        repo.clone_as("shallow", "-b work --depth 2 --no-single-branch"),
    ];
    for clone in clones {
        assert_agrees_with_git(&clone, "", "origin/main...HEAD");
        clone.within("docs").pass("shop-1").is("passed").run("diff").exits(0).says("+no line end");
    }
    assert_agrees_with_git(&repo.beside("origin.git"), "--head work", "main...work");
    repo.beside("origin.git")
        .pass("shop-1 --head work")
        .run("status --head work --require")
        .exits(0);
    repo.beside("").run("--project repo shop-1").says("--project repo");
}

#[test]
fn uncommitted_work_has_the_id_that_it_has_once_committed() {
    let repo = Repo::shop();
    repo.on_main(|repo| {
        repo.write(".gitattributes", "*.txt text\n").write(".gitignore", "ignored\n")
    })
    .git("merge -q main");
    edit_everything(&repo);
    let committed =
        repo.write("crlf.txt", "a\r\nb\r\n").commit("Line ends").json("shop-1")["change_id"]
            .clone();
    repo.sh("git reset -q --soft main && git reset -q -- crlf.txt src/billing src/link src/tool src/gone src/swap && git config status.showUntrackedFiles no").exits(0);
    let before = (repo.write("ignored", "x").state(), repo.git("count-objects"));
    let brief = repo.within("src").json("shop-1");
    assert_eq!(brief["change_id"], committed);
    assert!(
        ["staged", "unstaged", "untracked"]
            .iter()
            .all(|stage| column(&brief["changed"], "stage").contains(&stage.to_string()))
    );
    assert_eq!((repo.state(), repo.git("count-objects")), before);
    assert_eq!(findings(&repo.json("shop-1 --head HEAD")), ["empty-change"]);
}

#[test]
fn git_apply_accepts_the_patch() {
    let repo = Repo::shop();
    edit_everything(&repo);
    repo.write("app.min.js", "generated\n")
        .write("untracked.txt", "crlf\r\n\u{1b}")
        .git("config diff.noprefix true");
    let ran = repo
        .sh("git review-brief diff > ../patch")
        .exits(0)
        .says("src/logo.bin (binary): git diff --binary")
        .says("app.min.js (generated)");
    ran.never_says("untracked.txt");
    repo.git("worktree add -q --detach ../applied main");
    repo.beside("applied").git("apply --index ../patch");
    assert_eq!(repo.beside("applied").git("diff --name-only work"), "src/logo.bin\nuntracked.txt");
    for file in repo.json("diff")["not_shown"].as_array().unwrap() {
        repo.within("src")
            .follow(
                &repo.within("src").json("diff")["not_shown"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|same| same["path"] == file["path"])
                    .unwrap()["show"],
                "",
            )
            .says("diff --git");
    }
    repo.within("src").run("diff -- billing/total.py").says("no line end").never_says("über");
}

#[test]
fn reviewing_does_not_alter_the_change() {
    let repo = Repo::worked();
    let id = repo.json("shop-1")["change_id"].clone();
    repo.sh("git review-brief shop-1 > brief.txt; git review-brief shop-1 --json > brief.json; git review-brief room shop-1 --into room");
    assert!(
        repo.read("brief.txt").contains("left out: brief.txt")
            && repo.read("brief.txt").contains(id.as_str().unwrap())
    );
    let verdict = repo
        .write("review.md", "REVIEW PASSED: ok")
        .write("scratch", "")
        .json("verdict shop-1 -F review.md --exclude scratch");
    assert_eq!((&verdict["change_id"], &verdict["untracked"]), (&id, &json!([])));
    assert_eq!(
        repo.sh("git review-brief verdict shop-1 -F - --json < review.md").json()["untracked"],
        json!(["scratch"])
    );
}

#[test]
fn what_cannot_be_measured_says_so() {
    let unmeasured = |repo: &Repo, args: &str, why: &str| {
        let brief = repo.run(&format!("shop-1 {args} --json")).exits(1).says(why).json();
        assert!(
            brief["change_measured"] == false
                && findings(&brief).contains(&"unmeasured-change".to_owned())
        );
        assert_eq!(brief["reachability"][4]["inspected"], false);
        repo.run(&format!("verdict shop-1 {args} -m 'REVIEW PASSED:'")).exits(2);
        brief
    };
    unmeasured(Repo::folder().beads(&[bead("shop-1")]), "", "not a git repository");
    let repo = Repo::worked();
    unmeasured(&repo, "--since nowhere", "names no commit");
    unmeasured(&repo.with_env("PATH", "/nonexistent"), "", "cannot start git");
    repo.on_main(|repo| repo.write("a", "")).publish().git("push -q origin work");
    let shallow = repo.clone_as("shallow", "-b work --depth 1");
    shallow.follow(&unmeasured(&shallow, "", "shallow clone")["next"][0], "").exits(0);
    shallow.run("shop-1").exits(0);
}

#[test]
fn the_base_is_the_nearer_merge_base() {
    let repo = Repo::worked();
    repo.publish().on_main(|repo| repo.write("trunk", "")).git("rebase -q main");
    assert_eq!(repo.json("shop-1")["base_ref"], "main");
    repo.sh("git push -q origin main && git branch -f main main~").exits(0);
    let brief = repo.json("shop-1");
    assert_eq!(
        (&brief["base_ref"], column(&brief["changed"], "path").len()),
        (&json!("origin/main"), 1)
    );
    repo.sh("git switch -q main && git merge -q work").exits(0);
    assert_eq!(repo.json("shop-1")["commits"], 1);
}

#[test]
fn diff_takes_gits_options() {
    let repo = Repo::worked();
    repo.edit("src/billing/total.py", "total line 35\n", "total  line  35\n").commit("Space");
    repo.run("diff").says("+total  line  35").never_says("total line 20\n");
    repo.run("diff -U12").says(" total line 20\n");
    repo.run("diff -w").says("+rounded").never_says("+total  line  35");
    repo.run("diff -W").exits(0).says("+rounded");
    repo.run("diff --stat").says("src/billing/total.py | 4").never_says("rounded");
}

#[test]
fn a_root_commit_can_be_reviewed() {
    let repo = Repo::empty();
    repo.write("first", "1\n").commit("First").write("second", "2\n").commit("Second");
    let range = "--since HEAD~^ --head HEAD~";
    assert_eq!(column(&repo.json(range)["changed"], "path"), ["first"]);
    repo.pass(&format!("--no-item {range}")).run(&format!("status --require {range}")).exits(0);
    repo.run("status --since HEAD~^^").exits(2).says("names no commit");
}

#[test]
fn a_jj_workspace_is_not_taken_for_the_checkout_around_it() {
    let repo = Repo::worked();
    repo.write(".jj/repo", "").run("status").exits(1);
    repo.write("one/.jj/repo", "").within("one").run("status").exits(2).says("a jj workspace");
}

#[test]
fn diff_prints_a_lock_file_only_when_it_is_asked_for() {
    let repo = Repo::worked();
    repo.write("web/package-lock.json", "LOCKED\n").write("src/file-lock.js", "CODE\n");
    repo.run("diff").says("CODE").says("web/package-lock.json").never_says("LOCKED");
    repo.run("diff -- web").says("LOCKED");
    repo.run("--patch").says("LOCKED");
}
