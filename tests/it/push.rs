//! What the hooks say and refuse, on real pushes and commits.

use crate::harness::*;

pub fn gated(policy: &str) -> Repo {
    let repo = Repo::shop_with(&format!("push = '{policy}'"));
    repo.publish().run("init").exits(0);
    repo
}

#[test]
fn report_prints_a_few_lines_per_bead_and_never_blocks() {
    let repo = gated("report");
    repo.work().reject("shop-1").write("src/cart/new.py", "x").commit("Cart (shop-2)");
    insta::assert_snapshot!(repo.sh("git push -q origin work").exits(0).err);
    repo.git("config reviewBrief.trunk nowhere");
    repo.commit("More").sh("git push -q origin work").exits(0).says("NOT CHECKED");
    repo.commit("More")
        .sh("git -c reviewBrief.push=off push -q origin work")
        .exits(0)
        .never_says("review-brief");
    repo.commit("More")
        .sh("git -c reviewBrief.push=require push -q origin work")
        .exits(1)
        .says("NOT CHECKED");
}

#[test]
fn a_push_names_the_briefs_findings_and_they_never_block() {
    let repo = gated("require");
    let reworded = with(bead("shop-1"), json!({ "description": "MARKER\nrefs: billing, cart" }));
    repo.beads(&[reworded]).write("src/cart/new.py", "x").work().pass("shop-1");
    assert_eq!(findings(&repo.json("shop-1")), ["changed-outside-scope", "assignment-edited"]);
    repo.sh("git push origin work")
        .exits(0)
        .says("its brief finds: changed-outside-scope, assignment-edited")
        .never_says("no-bound-scenario")
        .never_says("MARKER");
    repo.beads(&[with(bead("shop-1"), json!({ "status": "tombstone" }))]).commit("Delete it");
    repo.sh("git push origin work").says("it has no brief: shop-1 was deleted from the tracker");
}

#[test]
fn require_looks_at_every_ref() {
    let repo = gated("require");
    repo.work().pass("shop-1").git("switch -qc zebra main");
    repo.write("b", "").commit("Other (shop-2)").git("switch -q work");
    repo.sh("git push origin work zebra")
        .exits(1)
        .says("work: passed")
        .says("zebra: unreviewed")
        .says("show shop-2 --head zebra")
        .says("unpublished");
    repo.sh("git push origin work").exits(0);
}

#[test]
fn require_guards_the_trunk_however_it_is_pushed() {
    let repo = gated("require");
    repo.work()
        .sh("git push origin HEAD:main")
        .exits(1)
        .says("main: unreviewed")
        .says("sync --fetch-only");
    repo.pass("shop-1").sh("git push origin HEAD:main").exits(0);
    repo.write("sneak", "")
        .sh("git add -A && git commit -q --amend --no-edit && git push -f origin HEAD:main")
        .exits(1)
        .says("stale");
    repo.edit(SETTINGS, "'require'", "'off'")
        .commit("Switch it off")
        .sh("git push -f origin HEAD:main")
        .exits(1);
}

#[test]
fn require_copes_with_a_remote_that_has_moved() {
    let repo = gated("require");
    repo.clone_as("other", "").write("theirs", "").commit("Theirs").git("push -q");
    repo.work().sh("git push -f origin HEAD:main").exits(1).says("main: unreviewed");
    repo.pass("shop-1").sh("git push -f origin HEAD:main").exits(0).says("main: passed");
}

#[test]
fn a_first_push_starts_where_the_settings_were_added() {
    let repo = Repo::empty();
    repo.write("ancient", "").commit("Before the tool").stock("push = 'require'");
    repo.sh("git init -q --bare ../origin.git && git remote add origin ../origin.git && git switch -q main && git review-brief init").exits(0);
    repo.work()
        .sh("git push origin main")
        .exits(1)
        .says("1 file in 1 commit")
        .says("--since")
        .never_says("ancient");
    repo.pass("shop-1 --since HEAD~").sh("git push origin main").exits(0);
}

#[test]
fn require_works_from_a_linked_worktree() {
    let repo = gated("require");
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    linked.work().within("src").sh("git push origin HEAD").exits(1).says("linked: unreviewed");
    linked.pass("shop-1").within("src").sh("git push origin HEAD").exits(0);
}

#[test]
fn deletes_tags_and_notes_pass_untouched() {
    let repo = gated("require");
    repo.work().reject("shop-1").git("push -q --no-verify origin work");
    repo.sh(&format!("git tag -am v1 v1 && git push -q origin v1 :work {NOTES}"))
        .exits(0)
        .never_says("review-brief:");
    repo.sh("git push origin").never_says("review-brief:");
    repo.feed("hook pre-push", "garbage\n").exits(3).says("NOT CHECKED");
}

#[test]
fn a_hook_works_with_a_bare_path_or_fails_loudly() {
    let repo = gated("require");
    // git's own folder may hold an installed copy of the program.
    repo.sh("mkdir ../bare && ln -s \"$(command -v git)\" ../bare").exits(0);
    let bare = "PATH=~/bare git push origin work";
    repo.work().sh(bare).exits(1).says("unreviewed");
    repo.git("config reviewBrief.binary /moved/away");
    repo.pass("shop-1").sh(bare).exits(1).says("NOT CHECKED");
    repo.git("config reviewBrief.push report");
    repo.sh(bare).exits(0).says("NOT CHECKED");
}

#[test]
fn post_commit_says_one_line_and_copies_the_record() {
    let repo = gated("report");
    let commit =
        |flags: &str| repo.sh(&format!("git add -A && git commit -q {flags}")).exits(0).err;
    repo.write("a", "1").pass("shop-1");
    assert_eq!(
        commit("-m Work"),
        "review-brief: this commit holds exactly the change that passed review (shop-1)\n"
    );
    assert!(commit("--amend -m Reworded").contains("holds exactly"));
    assert!(repo.git("log -1 --notes=review-brief").contains("REVIEW PASSED: shop-1"));
    repo.on_main(|repo| repo.write("trunk", "")).git("push -q origin main");
    repo.sh("git rebase -q main").exits(0).never_says("review-brief");
    repo.write("b", "");
    assert_eq!(commit("-m 'Other work (shop-2)'"), "");
    repo.git("reset -q --hard HEAD~");
    repo.write("a", "2");
    assert_eq!(
        commit("--amend --no-edit"),
        "review-brief: this commit makes the pass on shop-1 stale; see: git review-brief status\n"
    );
    repo.write("a", "3");
    assert_eq!(commit("-m Again"), "");
    assert_eq!(column(&repo.json("log shop-1")["rounds"][0]["verdicts"], "id").len(), 1);
}

#[test]
fn post_commit_counts_a_script_among_account_files_as_code() {
    let repo = gated("report");
    repo.write("a", "1").pass("shop-1").write(".beads/backup/restore", "#!/bin/sh\n");
    repo.sh("git add -A && git commit -m Work").exits(0).never_says("holds exactly");
    repo.write(".beads/backup/restore", "data\n");
    repo.sh("git commit -a --amend -m Work").exits(0).says("holds exactly");
}

#[test]
fn an_old_base_does_not_escape_the_trunks_requirements() {
    let repo = gated("report");
    repo.on_main(|repo| {
        repo.edit(SETTINGS, "push = 'report'", "push = 'require'\nrequire.independent = true")
    })
    .git("push -q --no-verify origin main");
    repo.work()
        .pass("shop-1 --reviewer author")
        .sh("git push origin work")
        .exits(1)
        .says("not independent");
    repo.run("status --require").exits(3);
    repo.pass("shop-1").sh("git push origin work").exits(0);
    repo.sh("git push --mirror origin").exits(1).says("this ref is local");
}
