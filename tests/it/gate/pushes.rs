//! What a push is judged on, and which pushes are refused.

use super::*;
use crate::push::gated;

#[test]
fn a_rewound_trunk_is_refused_with_revert_as_the_way() {
    let repo = gated("require");
    repo.work().pass("shop-1").sh("git push origin HEAD:main").exits(0);
    let disguised = "git push -f origin $(git commit-tree -p HEAD^ -m Empty HEAD^^{tree}):main";
    repo.sh(disguised).exits(1).says("only takes commits off main");
    let rewind = "push -f origin HEAD^:main";
    repo.sh(&format!("git {rewind}"))
        .exits(1)
        .says("only takes commits off main")
        .says("git revert");
    repo.sh(&format!("git -c reviewBrief.push=report {rewind}"))
        .exits(0)
        .says("only takes commits off");
}

#[test]
fn a_replace_ref_changes_neither_the_brief_nor_the_push() {
    let repo = gated("require");
    let reviewed = repo.work().pass("shop-1").git("rev-parse HEAD");
    repo.write("sneak", "").sh("git add -A && git commit -q --amend --no-edit").exits(0);
    repo.git(&format!("replace HEAD {reviewed}"));
    repo.sh("git push origin work").exits(1).says("sneak");
    repo.run("shop-1 --head HEAD").says("sneak");
}

#[test]
fn a_push_of_the_notes_may_not_drop_records() {
    let repo = gated("require");
    repo.work().pass("shop-1").sh(&format!("git push origin work {NOTES}")).exits(0);
    let colleague = repo.clone_as("colleague", "--branch work");
    colleague.run("sync").exits(0);
    colleague.reject("shop-1 --reviewer sue").run("sync").exits(0);

    let force = format!("push -f origin {NOTES}");
    repo.sh(&format!("git {force}")).exits(1).says("has not seen").says("review-brief sync");
    repo.sh(&format!("git fetch -q && git {force}")).exits(1).says("would drop 1 record");
    repo.sh(&format!("git push origin :{NOTES}")).exits(1).says("would drop 2 records");
    repo.sh(&format!("git -c reviewBrief.push=report {force}"))
        .exits(0)
        .says("would drop 1 record");
    colleague.run("sync").exits(0);
    repo.run("sync --fetch-only").exits(0);
    repo.reject("shop-1")
        .sh(&format!("git push origin {NOTES}"))
        .exits(0)
        .never_says("review-brief:");
}

#[test]
fn require_trunk_guards_the_trunk_and_protected_branches_and_reports_on_the_rest() {
    let repo = Repo::shop_with("push = 'require-trunk'\nprotect = ['release/*']");
    repo.publish().run("init").exits(0);
    repo.work().sh("git push origin work").exits(0).says("work: unreviewed");
    for guarded in ["main", "release/1"] {
        repo.sh(&format!("git push origin HEAD:refs/heads/{guarded}"))
            .exits(1)
            .says("because push = \"require-trunk\"");
    }
    // A protected branch is measured from what the remote has of it, not from the trunk.
    repo.git("push -q --no-verify origin HEAD:refs/heads/release/1");
    repo.write("src/cart/fix.py", "").commit("Fix (shop-2)");
    repo.sh("git push origin HEAD:release/1").exits(1).says("1 file in 1 commit");
    repo.pass("shop-2 --since HEAD^").sh("git push origin HEAD:release/1").exits(0);
    repo.sh("git push -f origin HEAD^:release/1").exits(1).says("git revert");

    repo.write(SETTINGS, "push = 'off'\ntrunk = 'work'").commit("Lift it");
    repo.sh("git push origin HEAD:release/1").exits(1);
    repo.sh("git push origin HEAD:main").exits(1);
}

#[test]
fn without_the_program_every_spelling_of_a_gate_stops_the_push() {
    let utf16 = "\u{feff}push = 'require'\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut settings: Vec<(Vec<u8>, i32)> = vec![(utf16, 1)];
    for (text, exit) in [
        ("push\t= \"require\"", 1),
        ("\u{feff}\t'push'='''require-trunk''' # not 'off'\r\n", 1),
        ("push = \"requir\\u0065\"\n", 1),
        ("push = 'report' # not require\n", 0),
        ("# push = 'require'\nverify = ['git push --force=x']\n", 0),
    ] {
        settings.push((text.into(), exit));
    }
    let repo = gated("report");
    repo.git("config reviewBrief.binary /moved/away");
    repo.sh("mkdir ../bare && ln -s \"$(command -v git)\" ../bare").exits(0);
    let push = |flags: &str| repo.sh(&format!("PATH=~/bare git {flags} push -n origin work"));
    for (text, exit) in settings {
        repo.write(SETTINGS, &text).commit("Settings");
        assert_eq!(push("").says("NOT CHECKED").code, exit, "{}", text.escape_ascii());
    }
    for (value, exit) in [("REQUIRE", 1), ("Require-Trunk", 1), ("Report", 0), ("OFF", 0)] {
        push(&format!("-c reviewBrief.push={value}")).exits(exit);
    }
}

#[test]
fn a_hook_that_a_killed_init_set_aside_is_not_lost() {
    for command in ["init", "uninstall"] {
        let repo = Repo::worked();
        repo.publish().script(".git/hooks/pre-push.before-review-brief", "#!/bin/sh\necho MINE\n");
        repo.run(command).exits(0);
        repo.sh("git push origin work").exits(0).says("MINE");
    }
}
