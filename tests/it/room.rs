//! The room holds the change and nothing of the account.

use crate::harness::*;
use crate::leaks::planted;

/// Every file, and every object whether or not a ref reaches it.
pub const EVERYTHING: &str =
    "find . -type f -exec cat {} +; git cat-file --batch-all-objects --batch";

#[test]
fn no_file_or_object_in_it_holds_the_account() {
    let repo = planted("");
    repo.sh("git branch -m LEAK_branch && git commit -q --allow-empty -m LEAK_subject").exits(0);
    let before = repo.write("src/billing/untracked.py", "new\n").state();
    repo.run("room shop-1 --into ../room --json").exits(0).json();
    let room = repo.beside("room");
    room.sh(EVERYTHING)
        .says("rounded 10")
        .never_says("LEAK_")
        .never_says("author@")
        .never_says(&repo.dir.to_string_lossy());
    assert_eq!(
        room.git("log --format=%s%d"),
        "change (HEAD -> review, tag: change)\nbase (tag: base)"
    );
    assert_eq!(
        room.sh("git fsck --no-dangling 2>&1; git remote; git status --porcelain; sh test.sh")
            .exits(0)
            .out,
        ""
    );
    assert_eq!(room.git("diff base change"), repo.run("diff -- src stories").out.trim_end());
    assert_eq!(
        room.read("stories/old.md").lines().count(),
        repo.read("stories/old.md").lines().count()
    );
    assert_eq!(room.read("AGENTS.md"), "Be brief.\n");
    assert!(
        room.read("REVIEW_BRIEF.md").contains("+Be kind.")
            && room.read("REVIEW_BRIEF.md").contains("bead comments: closed")
    );
    assert!(room.read("REVIEW_BRIEF.md").contains("the launch prompt: NOT INSPECTED"));
    assert_eq!(repo.state(), before);
}

#[test]
fn a_long_review_is_recorded_against_what_the_room_showed() {
    let repo = Repo::worked();
    let made = repo.write("untracked", "1").json("room shop-1 --into ../room");
    let inside = repo.beside("room").run("verdict -m 'REVIEW PASSED:' --json").exits(2).json();
    assert_eq!(inside["next"][0]["argv"], made["next"][0]["argv"]);
    repo.write("untracked", "2").sh("git add -A && git commit -q --amend -m Moved && git reflog expire --expire=now --all && git gc -q --prune=now").exits(0);
    repo.with_env("BEADS_ACTOR", "sue")
        .follow(&made["next"][0], "REVIEW PASSED: as it was")
        .exits(0)
        .says("moved on");
    let log = repo.is("stale").json("log shop-1");
    assert_eq!(
        (&log["rounds"][0]["change_id"], &log["rounds"][0]["verdicts"][0]["via"]),
        (&made["change_id"], &json!("room"))
    );
    repo.write("untracked", "1").commit("Back").is("passed");
}

#[test]
fn a_folder_that_is_not_empty_is_refused() {
    let repo = Repo::worked();
    repo.write("../full/file", "mine").run("room shop-1 --into ../full").exits(2).says("not empty");
    assert_eq!(repo.sh("ls -A ../full; git for-each-ref refs/review-brief").out, "file\n");
    Repo::shop().run("room shop-1 --into ../room").exits(3).says("empty-change");
}
