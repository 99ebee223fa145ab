//! A verdict follows its change through everyday git, and no further.

use crate::harness::*;

const TOTAL: &str = "src/billing/total.py";
const CART: &str = "src/cart/cart.py";

/// Two commits for shop-1, in two files, passed.
fn passed() -> Repo {
    let repo = Repo::worked();
    repo.edit(CART, "cart line 10\n", "ten\n").commit("Cart (shop-1)").pass("shop-1").is("passed");
    repo
}

fn after(script: &str) -> Repo {
    let repo = passed();
    repo.sh(script).exits(0);
    repo
}

fn move_trunk(repo: &Repo) -> &Repo {
    repo.on_main(|repo| {
        repo.edit(TOTAL, "total line 1\n", "new\nlines\nabove\n")
            .edit(TOTAL, "total line 38\n", "")
            .write("other", "x")
    })
}

/// shop-1 and then shop-2, on one file, each passed in its turn.
fn two_beads(second_window: &str) -> Repo {
    let repo = Repo::shop();
    repo.publish().write("scaffold", "x").work().pass("shop-1").git("rm -q scaffold");
    repo.edit(TOTAL, "total line 11\n", "next to it\n")
        .edit(CART, "cart line 1\n", "one\n")
        .commit("Next (shop-2)")
        .pass(&format!("shop-2 {second_window}"));
    repo
}

#[test]
fn a_pass_survives_amend_squash_reorder_and_cherry_pick() {
    after("git commit -q --amend -m Reworded").is("passed");
    after("git reset -q --soft main && git commit -qm Squashed").is("passed");
    after("git switch -qc reordered main && git cherry-pick work work~").is("passed");
    move_trunk(&passed())
        .sh("git switch -qc picked main && git cherry-pick work~ work && git review-brief status")
        .exits(0)
        .says("passed — 2 files");
}

#[test]
fn a_pass_survives_a_squash_merge_in_a_clone_without_hooks() {
    let repo = passed();
    move_trunk(&repo).publish().run("sync").exits(0);
    repo.sh("git switch -q main && git merge -q --squash work && git commit -qm 'Squash (#7)' && git push -q").exits(0);
    let ci = repo.clone_as("ci", "");
    ci.run("status --require --since HEAD~").exits(3).says("unreviewed");
    ci.run("sync --fetch-only").exits(0);
    ci.run("status --require --since HEAD~").exits(0).says("shop-1");
    ci.run("status --require").exits(2).says("looking at nothing");
    ci.is("empty");
}

#[test]
fn a_pass_survives_a_trunk_that_changed_distant_lines() {
    for verb in ["rebase -q", "merge -q --no-edit"] {
        let repo = passed();
        move_trunk(&repo).git(&format!("{verb} main"));
        repo.is("passed");
    }
}

#[test]
fn a_pass_on_uncommitted_work_survives_one_commit_or_several() {
    let repo = Repo::shop();
    repo.edit(TOTAL, "total line 10\n", "ten\n")
        .write("new", "x")
        .pass("shop-1")
        .is("empty")
        .git("commit -qam Half");
    repo.is("stale").run("status").says("what differs: new");
    repo.commit("The rest").is("passed");
}

#[test]
fn a_pass_survives_commits_of_account() {
    passed()
        .edit(EXPORT, "open", "closed")
        .write(".beads/artifacts/shop-1/log", "x")
        .commit("Close shop-1")
        .is("passed");
    Repo::shop()
        .edit(EXPORT, "open", "closed")
        .commit("Close shop-1")
        .is("empty")
        .run("status --require")
        .exits(0);
}

#[test]
fn two_beads_pass_together_one_at_a_time_or_squashed() {
    for window in ["", "--since HEAD~"] {
        let repo = two_beads(window);
        assert_eq!(
            column(&repo.is("passed").json("status")["items"], "state"),
            ["passed", "passed"]
        );
        repo.run("status --head HEAD~ --require").exits(0);
        repo.git("push -q origin HEAD~:refs/heads/main");
        // A pass on both commits never showed the scaffold that the second one removes.
        repo.is(if window.is_empty() { "stale" } else { "passed" });

        let repo = two_beads(window);
        repo.sh("git reset -q --soft main && git commit -qm Squashed").exits(0);
        repo.is("passed");

        for script in [
            "git merge -q --no-edit main",
            "git rebase -q main",
            "git rebase -q main && git reset -q --soft main && git commit -qm 'shop-1, shop-2'",
        ] {
            let repo = two_beads(window);
            move_trunk(&repo).sh(&format!("git push -q origin main && {script}")).exits(0);
            repo.is("passed");
        }
    }
}

#[test]
fn any_edit_makes_a_pass_stale() {
    for edit in [
        "sed -i.bak s/rounded/roundad/ $f && rm $f.bak",
        "sed -i.bak 's/^rounded/ rounded/' $f && rm $f.bak",
        "chmod +x $f",
    ] {
        let status =
            after(&format!("f={TOTAL}; {edit}; git commit -qa --amend -m Nameless")).json("status");
        assert_eq!(
            (&status["state"], column(&status["uncovered"], "path")),
            (&json!("stale"), vec![TOTAL.to_owned()]),
            "{edit}"
        );
    }
    let single = Repo::worked();
    single.pass("shop-1").edit(TOTAL, "rounded", "roundad").git("commit -qa --amend -m Nameless");
    single.is("stale");
}

#[test]
fn a_new_commit_makes_it_stale_and_the_brief_for_the_rest_mends_that() {
    let repo = passed();
    let status = repo.write("src/billing/new.py", "x").commit("More").is("stale").json("status");
    assert_eq!(
        status["uncovered"],
        json!([{ "path": "src/billing/new.py", "commits": [repo.git("rev-parse HEAD")] }])
    );
    repo.follow(&status["next"][0], "").says("Change — 1 file");
    repo.pass("shop-1 --since HEAD~").is("passed");
    let status = repo
        .write("src/billing/other.py", "x")
        .commit("Other (shop-2)")
        .is("unreviewed")
        .json("status");
    assert_eq!(column(&status["items"], "state"), ["unreviewed", "passed"]);
}

#[test]
fn the_same_edit_in_a_look_alike_place_or_made_twice_is_stale() {
    let repo = Repo::shop();
    let twins = |first: &str, second: &str| {
        format!("def a():\n1\n2\n3\n{first}\n4\n5\n6\ndef b():\n1\n2\n3\n{second}\n4\n5\n6\n")
    };
    repo.on_main(|repo| repo.write("twins", twins("x", "x")).write("run", "x\nx\nx\nx\n"))
        .git("merge -q main");
    repo.write("twins", twins("y", "x"))
        .commit("Edit (shop-1)")
        .pass("shop-1")
        .write("twins", twins("x", "y"))
        .commit("Move")
        .is("stale")
        .git("reset -q --hard main");
    repo.write("run", "x\nx\nx\nx\nx\n")
        .commit("Once (shop-1)")
        .pass("shop-1")
        .write("run", "x\nx\nx\nx\nx\nx\n")
        .commit("Twice")
        .is("stale");
}

#[test]
fn a_conflict_resolved_by_hand_is_stale() {
    let repo = passed();
    repo.on_main(|repo| repo.edit(TOTAL, "total line 10\n", "theirs\n"))
        .sh("git merge main")
        .exits(1);
    repo.git(&format!("checkout --ours {TOTAL}"));
    repo.commit("Merge").is("stale");
}

#[test]
fn part_of_a_reviewed_change_is_stale() {
    passed().run("status --head HEAD~").exits(1).says("stale").says(CART);
    after("git switch -qc half main && git cherry-pick work && git commit -q --amend -m Nameless")
        .is("stale");
}

#[test]
fn a_changed_assignment_is_stale_and_an_unreadable_one_is_not_checked() {
    passed()
        .edit(EXPORT, "Do it.", "Do more.")
        .commit("Widen")
        .is("stale")
        .run("status")
        .says("assignment of shop-1 has changed");
    let repo = Repo::shop();
    repo.beads(&[bead("shop-9")]).write("a", "").pass("shop-9").git("checkout .beads");
    repo.commit("Work").is("passed").run("status").says("not checked");
}

#[test]
fn what_is_reviewed_but_not_decided_is_pending() {
    let repo = Repo::worked();
    repo.review("shop-1", "REVIEW FINDINGS: unsure");
    repo.is("pending").run("status").exits(1);

    let two = Repo::shop_with("[require]\nreviewers = 2");
    two.work()
        .pass("shop-1 --reviewer one")
        .pass("shop-1 --reviewer ONE")
        .is("pending")
        .pass("shop-1 --reviewer two")
        .is("passed");

    let strict = Repo::shop_with("[require]\nindependent = true");
    strict
        .work()
        .pass("shop-1 --reviewer author")
        .is("pending")
        .reject("shop-1")
        .pass("shop-1 --reviewer author")
        .is("rejected")
        .pass("shop-1")
        .is("passed");

    let djinn = Repo::shop_with("protocol = 'djinn'");
    djinn.work().pass("shop-1 --protocol plain").is("pending").pass("shop-1").is("passed");
}

#[test]
fn unpushed_trunk_commits_are_in_the_range_and_not_being_able_to_tell_is_exit_2() {
    let repo = Repo::shop();
    repo.publish().on_main(|repo| repo.write("unreviewed", "x")).git("merge -q main");
    let status = repo.work().pass("shop-1").is("unreviewed").json("status");
    assert_eq!(
        (&status["base_ref"], column(&status["uncovered"], "path")),
        (&json!("origin/main"), vec!["unreviewed".to_owned()])
    );
    repo.run("status --since nowhere").exits(2);
    Repo::folder().run("status --json").exits(2).json();
}

#[test]
fn a_pass_that_has_landed_does_not_cover_a_look_alike() {
    let function = |name: &str, body: &str| format!("def {name}():\n1\n2\n3\n{body}\n4\n5\n6\n");
    for twins_at_first in [3, 1] {
        let repo = Repo::shop();
        let file = |count: usize, skipped: usize| {
            (0..count)
                .map(|n| function(&n.to_string(), if n < skipped { "skip" } else { "check" }))
                .collect::<String>()
        };
        repo.on_main(|repo| repo.write("twins", file(twins_at_first, 0))).git("merge -q main");
        repo.write("twins", file(twins_at_first, 1)).commit("First (shop-1)").pass("shop-1");
        repo.write("twins", file(3, 1)).commit("Landed").git("branch -f main");
        repo.write("twins", file(3, 2)).commit("Second (shop-2)").is("unreviewed");
    }
}

#[test]
fn a_stacked_branch_and_the_one_below_do_not_hold_each_other_up() {
    let repo = Repo::worked();
    repo.pass("shop-1").git("switch -qc stacked");
    repo.edit(TOTAL, "total line 30\n", "thirty\n").commit("More (shop-2)").pass("shop-2");
    repo.write("bad", "")
        .commit("Bad (shop-2)")
        .reject("shop-2 --since work")
        .run("status --head work")
        .exits(0);
    repo.sh("git reset -q --hard HEAD~").exits(0);
    repo.pass("shop-2").sh("git switch -q main && git merge -q --squash work && git commit -qm Squashed && git rebase -q --onto main work stacked").exits(0);
    repo.is("passed");
    repo.on_main(|repo| repo.edit(TOTAL, "total line 30\n", "theirs\n"))
        .git("merge -q --no-edit -X ours main");
    repo.is("stale");
}

#[test]
fn a_rejection_of_a_branch_is_about_that_work_alone() {
    let repo = Repo::shop();
    repo.write("a", "wrong").commit("Nameless").reject("--no-item").git("branch -m renamed");
    repo.write("a", "right").commit("Mended").is("rejected").pass("--no-item").is("passed");
    repo.sh("git switch -qc work main").exits(0);
    repo.work().pass("shop-1").is("passed");
}

#[test]
fn earlier_passes_do_not_clear_a_branchs_rejection() {
    for item in ["--no-item", "shop-1"] {
        let repo = Repo::worked();
        repo.pass(item).write("untracked", "").reject("--no-item").is("rejected");
    }
}

#[test]
fn a_pass_does_not_cover_undoing_the_trunks_work() {
    let repo = Repo::worked();
    repo.on_main(|repo| repo.write(CART, "the trunk's fix\n"))
        .git("merge -q --no-edit -s ours main");
    repo.pass("shop-1 --since main~").is("stale");

    let repo = Repo::shop();
    repo.on_main(|repo| repo.write("f", "a\nrun1\nrun2\nb\n")).git("merge -q main");
    repo.write("f", "a\ncheck\nRUN1\nRUN2\nb\n").commit("Work (shop-1)").pass("shop-1");
    repo.on_main(|repo| repo.write("f", "a\ncheck\nrun1\ncheck\nrun2\nb\n"))
        .sh("git switch -qc again main && git checkout work -- f")
        .exits(0);
    repo.commit("Again (shop-1)").is("stale");
}
