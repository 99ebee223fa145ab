//! `list` and `audit`: what is waiting, and how each commit landed.

use crate::harness::*;

const TOTAL: &str = "src/billing/total.py";
const CART: &str = "src/cart/cart.py";

/// The shop, with its first commit tagged `v1`.
fn shop(settings: &str) -> Repo {
    let repo = Repo::shop_with(settings);
    repo.git("tag v1");
    repo
}

/// Changes line `number` of one of the shop's two files, and commits.
fn touch<'a>(repo: &'a Repo, path: &str, number: usize, message: &str) -> &'a Repo {
    repo.edit(path, &format!(" line {number}\n"), &format!(" LINE {number}, changed\n"))
        .commit(message)
}

fn sh<'a>(repo: &'a Repo, script: &str) -> &'a Repo {
    repo.sh(script).exits(0);
    repo
}

const REBASE_AND_LAND: &str =
    "git rebase -q main && git switch -q main && git merge -q --ff-only -";

/// The states since `v1`, oldest first.
#[track_caller]
fn audited(repo: &Repo) -> String {
    let mut states = column(&repo.json("audit --since v1")["commits"], "state");
    states.reverse();
    states.join(" ")
}

/// Each row as `branch state turn`, by name.
#[track_caller]
fn listed(repo: &Repo) -> Vec<String> {
    let list = repo.json("list");
    let [branch, state, turn] =
        ["branch", "state", "turn"].map(|key| column(&list["branches"], key));
    let mut rows: Vec<String> =
        (0..branch.len()).map(|at| format!("{} {} {}", branch[at], state[at], turn[at])).collect();
    rows.sort();
    rows
}

#[test]
fn audit_tells_the_ways_of_landing_apart() {
    let repo = shop("[[exempt]]\npaths = ['*.lock']");
    touch(&repo, TOTAL, 10, "Round (shop-1)\n\nCANARY").pass("shop-1 --since HEAD~ --reviewer ann");
    touch(&repo, TOTAL, 11, "Slip in");
    touch(&repo, TOTAL, 12, "Beside it").pass("--no-item --since HEAD~");
    repo.write("deps.lock", "1").commit("Bump");
    repo.beads(&[bead("shop-1"), bead("shop-2"), bead("shop-3")]).commit("Plan");
    touch(&repo, CART, 1, "Cart (shop-2)").reject("shop-2 --since HEAD~");
    touch(&repo, CART, 30, "More (shop-3)").pass("shop-3 --since HEAD~");
    sh(&repo, "echo more >> src/cart/cart.py && git commit -qa --amend --no-edit");
    assert_eq!(audited(&repo), "passed unreviewed passed exempt empty rejected stale");

    let audit = repo.run("audit --since v1 --json").exits(1).never_says("CANARY").json();
    assert_eq!(audit["unaccounted"], 3);
    assert_eq!(audit["commits"][0]["id"], repo.git("rev-parse HEAD"));
    assert_eq!(audit["commits"][6]["reviewers"], json!(["ann"]));
    repo.follow(&audit["next"][0], "").exits(1).says("total.py");
    repo.run("audit --since v1").says("Round (shop-1) by ann").says("1 rejected, 1 stale");
    repo.run("audit --since HEAD~5 --head HEAD~2").exits(0).says("3 commits");
    repo.run("audit --since HEAD").exits(0).says("nothing was checked");
    repo.run("audit --since nowhere").exits(2).says("names no commit");
    repo.run("audit").exits(2).says("--since");
}

/// Four commits that pass together: two edit one line, and a script comes and goes.
fn reviewed_branch(item: &str) -> Repo {
    let repo = shop("");
    repo.write("debug.sh", "set -x\n").commit("Try");
    touch(&repo, TOTAL, 10, "Round");
    touch(repo.edit(TOTAL, "changed", "changed again"), CART, 10, "Cart").git("rm -q debug.sh");
    repo.commit("Tidy").pass(item);
    repo
}

#[test]
fn each_commit_of_a_reviewed_branch_has_passed_however_it_landed() {
    for item in ["shop-1", "--no-item"] {
        let repo = reviewed_branch(item);
        assert_eq!(audited(&repo), "passed passed passed passed");
        repo.run("audit --since HEAD~2").exits(0).says("2 passed");
    }
    for (landing, states) in [
        (REBASE_AND_LAND, "unreviewed passed passed passed passed unreviewed"),
        ("git switch -q main && git merge -q --no-edit work", "unreviewed passed unreviewed"),
        (
            "git switch -q main && git merge --squash work && git commit -qm All",
            "unreviewed passed unreviewed",
        ),
    ] {
        let repo = reviewed_branch("--no-item");
        repo.on_main(|repo| {
            repo.edit(TOTAL, "total line 30\n", "").edit(CART, "cart line 30\n", "")
        });
        touch(sh(&repo, landing), TOTAL, 11, "Slip in");
        assert_eq!(audited(&repo), states, "{landing}");
    }
}

#[test]
fn a_rebased_branch_is_found_in_a_clone_that_never_had_its_commits() {
    let repo = shop("");
    touch(repo.write("debug.sh", "set -x\n"), TOTAL, 10, "Round");
    touch(&repo, TOTAL, 20, "More").git("rm -q debug.sh");
    repo.commit("Tidy").pass("shop-1").on_main(|repo| repo.edit(TOTAL, "total line 30\n", ""));
    sh(&repo, REBASE_AND_LAND).publish().run("sync").exits(0);
    repo.git("push -q origin v1");
    let clone = repo.clone_as("ci", "");
    clone.run("audit --since v1").exits(1).says("sync --fetch-only");
    clone.run("sync --fetch-only").exits(0);
    assert_eq!(audited(&clone), "unreviewed passed passed passed");
}

#[test]
fn what_was_slipped_into_a_reviewed_branch_is_told_from_the_rest() {
    let repo = shop("");
    touch(touch(&repo, TOTAL, 10, "One"), CART, 10, "Two").pass("--no-item").git("switch -q main");
    sh(&repo, "git cherry-pick work~")
        .write("extra", "x")
        .commit("Slip in")
        .git("cherry-pick work");
    assert_eq!(audited(&repo), "passed unreviewed passed");

    // In a reviewed file, it changes what was reviewed.
    sh(&repo, "git reset -q --hard v1 && git cherry-pick work~");
    touch(&repo, TOTAL, 11, "Slip in").git("cherry-pick work");
    assert_eq!(audited(&repo).split(' ').nth(1), Some("unreviewed"));

    sh(&repo, "git reset -q --hard v1 && git cherry-pick work~");
    assert_eq!(audited(&repo), "stale");
    sh(
        &repo,
        "git cherry-pick work && echo x > extra && git add extra && git commit -q --amend -m Two",
    );
    assert_eq!(audited(&repo), "passed stale");
}

#[test]
fn a_commit_that_landed_first_does_not_borrow_anothers_pass() {
    let repo = shop("");
    repo.work().pass("shop-1").on_main(|repo| repo.edit(TOTAL, "total line 30\n", ""));
    assert_eq!(audited(sh(&repo, REBASE_AND_LAND)), "unreviewed passed");
}

#[test]
fn a_rejection_is_about_its_own_commits_until_a_pass_answers_it() {
    let repo = shop("");
    repo.work().pass("shop-1");
    touch(touch(&repo, TOTAL, 11, "Next (shop-1)"), CART, 1, "More")
        .reject("shop-1 --since HEAD~2");
    assert_eq!(audited(&repo), "passed rejected rejected");
    touch(&repo, TOTAL, 12, "Fix (shop-1)").pass("shop-1 --since HEAD~3");
    assert_eq!(audited(&repo), "passed passed passed passed");
}

#[test]
fn each_commit_is_held_to_the_rules_of_its_time() {
    let repo = shop("");
    repo.write("deps.lock", "1").commit("Bump");
    repo.work().pass("shop-1 --since HEAD~");
    repo.write(SETTINGS, "[require]\nreviewers = 2\n[[exempt]]\npaths = ['*.lock', '.*']\n")
        .commit("Rules");
    repo.write("deps.lock", "2").commit("Bump");
    touch(&repo, CART, 1, "Cart (shop-2)").pass("shop-2 --since HEAD~");
    assert_eq!(audited(&repo), "unreviewed passed unreviewed exempt pending");
    repo.run("audit --since v1").says("and awaits another reviewer");

    // A review that starts before the stricter rule does not escape it.
    repo.pass("--no-item --since v1");
    assert_eq!(audited(&repo), "passed passed passed exempt pending");
}

#[test]
fn todays_settings_do_not_reach_back_and_damaged_ones_pass_nothing() {
    let repo = Repo::empty();
    repo.write("a", "1").commit("Start").git("tag v1");
    repo.write("a", "2").commit("Early").pass("--no-item --since HEAD~");
    repo.write("a", "3").commit("Before the damage").pass("--no-item --since HEAD~");
    repo.write(SETTINGS, "[require]\nreviewers = 2\n");
    assert_eq!(audited(&repo), "passed passed");
    repo.write(SETTINGS, "quorum = 2\n").commit("Damage").write("a", "4").commit("Later");
    let audit = repo.run("audit --since v1 --json").exits(1).says("cannot be read").json();
    assert_eq!(column(&audit["commits"], "judged"), ["false", "false", "true", "true"]);
}

#[test]
fn list_has_each_branch_that_has_not_landed() {
    let repo = shop("");
    repo.publish().run("list").exits(0).says("No branch is waiting to land on main");
    repo.work().git("push -q origin work");
    touch(sh(&repo, "git switch -qc fix main"), CART, 1, "Fix (shop-2)\n\nCANARY").reject("shop-2");
    sh(&repo, "git switch -qc done main").write("new", "x\n").commit("New").pass("--no-item");
    sh(&repo, "git push -q origin done && git switch -q --orphan pages").commit("Pages");
    sh(&repo, "git switch -q main && git branch -qD done && git remote set-head origin main");
    assert_eq!(
        listed(&repo),
        [
            "fix rejected author",
            "origin/done passed nobody",
            "origin/work unreviewed reviewer",
            "work unreviewed reviewer"
        ]
    );
    let list = repo.run("list --json").exits(0).never_says("CANARY").json();
    let row = &list["branches"][0];
    assert_eq!((&row["items"], &row["author"]["name"]), (&json!(["shop-1"]), &json!("author")));
    assert_eq!([&row["commits"], &row["files"], &row["lines"]], [1, 1, 2]);
    assert_eq!(list["unrelated"], json!(["pages"]));
    repo.follow(&list["next"][0], "").says("Work on shop-1");
    repo.run("list").says("3 branches are waiting").says("work, origin/work author");

    touch(sh(&repo, "git switch -q fix"), CART, 2, "Better (shop-2)");
    assert_eq!(listed(&repo)[0], "fix rejected reviewer");
    repo.write(SETTINGS, "push = 'off'\n").commit("Settings").git("switch -q main");
    repo.write(SETTINGS, "quorum = 2\n").commit("Damage").git("push -q");
    repo.run("list").exits(1).says("Not judged").says("quorum").never_says("No branch");
}

#[test]
fn a_branch_leaves_the_list_however_it_landed() {
    for landing in ["merge -q --no-edit work", "merge --squash work", "cherry-pick main..work"] {
        let repo = shop("");
        touch(repo.work(), TOTAL, 20, "More").git("switch -q main");
        touch(&repo, TOTAL, 30, "Elsewhere");
        assert_eq!(listed(&repo), ["work unreviewed reviewer"]);
        sh(&repo, &format!("git {landing}")).commit("Land");
        assert_eq!(listed(&repo), [""; 0], "{landing}");
        repo.edit(TOTAL, "rounded", "truncated").commit("Later");
        assert_eq!(listed(&repo), [""; 0], "{landing}");
        touch(sh(&repo, "git switch -q work"), TOTAL, 1, "After it landed");
        assert_eq!(listed(&repo).len(), 1, "{landing}");
    }
}

#[test]
fn a_stacked_pair_says_which_of_the_two_is_in_the_way() {
    for (lower, upper) in [("shop-1", "shop-2"), ("--no-item", "--no-item")] {
        let stack = || {
            let repo = shop("");
            touch(&repo, TOTAL, 10, &format!("Lower ({lower})")).git("switch -qc upper");
            touch(&repo, TOTAL, 11, &format!("Upper ({upper})"));
            repo
        };
        let repo = stack();
        repo.pass(&format!("{lower} --head work"));
        assert_eq!(listed(&repo), ["upper unreviewed reviewer", "work passed nobody"]);
        repo.run("list").says("on top of work");
        repo.run("status --require")
            .exits(3)
            .says("on top of work")
            .never_says("stale")
            .says(&format!("show {upper} --since work"));
        repo.reject(&format!("{upper} --since work"));
        assert_eq!(listed(&repo), ["upper rejected author", "work passed nobody"]);
        repo.pass(&format!("{upper} --since work"));
        assert_eq!(listed(&repo), ["upper passed nobody", "work passed nobody"]);

        let repo = stack();
        repo.pass(&format!("{upper} --since work"));
        assert_eq!(listed(&repo), ["upper unreviewed reviewer", "work unreviewed reviewer"]);
        repo.run("status").never_says("stale").says(&format!("show {lower} --head work"));
        repo.reject(&format!("{lower} --head work"));
        assert_eq!(listed(&repo), ["upper rejected author", "work rejected author"]);
    }
}

#[test]
fn long_runs_show_progress_and_names_stay_text() {
    let repo = shop("");
    repo.write("a", "").commit("Red \u{1b}[31m");
    sh(
        &repo,
        "for n in $(seq 100); do echo create refs/heads/b$n v1; done | git update-ref --stdin",
    );
    assert!(repo.run("list --json").err.contains("0 of 102 branches checked"));
    repo.run("audit --since v1").never_says("\u{1b}").never_says("of 1 commits");
    sh(&repo, "for n in $(seq 99); do git commit -q --allow-empty -m $n; done");
    assert!(repo.run("audit --since v1 --json").err.contains("0 of 100 commits checked"));
}

#[test]
fn a_bypass_shows_on_each_of_its_commits_until_a_review_follows() {
    let repo = shop("[require]\nbypass = true");
    touch(touch(&repo, TOTAL, 10, "Hotfix"), TOTAL, 11, "And this");
    repo.run("bypass --no-item -m 'checkout is down'").exits(0);
    assert_eq!(listed(&repo), ["work bypassed nobody"]);
    repo.on_main(|repo| repo.edit(TOTAL, "total line 30\n", ""));
    assert_eq!(audited(sh(&repo, REBASE_AND_LAND)), "unreviewed bypassed bypassed");
    repo.run("audit --since HEAD~2").exits(0).says("checkout is down");
    assert_eq!(audited(repo.pass("--no-item --since v1")), "passed passed passed");
}

#[test]
fn replies_to_all_the_open_findings_make_it_the_reviewers_turn() {
    let repo = Repo::worked();
    let findings = format!("--finding '{TOTAL}:10: wrong' --finding '{TOTAL}:11: untested'");
    repo.review(&format!("shop-1 {findings}"), "REVIEW ISSUES: two");
    let ids = column(&repo.json("shop-1")["open_findings"], "id");
    for (id, turn) in ids.iter().zip(["author", "reviewer"]) {
        repo.run("list").says("2 open findings");
        repo.run(&format!("reply {id} -m 'it is right'")).exits(0);
        assert_eq!(listed(&repo), [format!("work rejected {turn}")]);
    }
    assert_eq!(ids.len(), 2);
}

#[test]
fn an_exempt_commit_and_a_passed_one_may_land_together() {
    let repo = shop("[[exempt]]\npaths = ['locks/']\nauthor = 'bot'");
    touch(&repo, TOTAL, 10, "Round").pass("--no-item").write("locks/a", "1").commit("Bump");
    repo.is("stale").git("commit -q --amend --no-edit --author 'bot <bot@example.com>'");
    repo.is("exempt");
    // The bot's commit is exempt only if all of it is.
    repo.write("README", "x").git("add -A");
    repo.git("commit -q --amend --no-edit");
    repo.is("stale");
}

#[test]
fn a_pass_on_later_work_does_not_hide_a_bypass() {
    let repo = shop("[require]\nbypass = true");
    touch(&repo, TOTAL, 10, "Hotfix").write("debug.log", "x");
    let bypass = repo.json("bypass -m 'checkout is down'");
    repo.follow(&bypass["next"][0], "").exits(0);
    sh(&repo, "rm debug.log").is("bypassed");
    touch(&repo, CART, 1, "More").pass("--no-item --since HEAD~").is("bypassed");
    repo.run("status").says("checkout is down");
    sh(&repo, "git switch -q main && git merge -q --no-ff work -m Merge");
    repo.run("audit --since v1").says("checkout is down");
}

#[test]
fn a_pass_on_other_lines_that_has_not_landed_makes_no_commit_stale() {
    let repo = shop("");
    touch(&repo, TOTAL, 10, "Round").pass("--no-item").git("switch -q main");
    assert_eq!(audited(touch(&repo, TOTAL, 30, "Slip in")), "unreviewed");
}

#[test]
fn a_copy_of_a_branch_that_lacks_the_fix_is_the_authors_turn() {
    let repo = shop("");
    touch(&repo, TOTAL, 10, "Round (shop-1)").reject("shop-1").git("branch pushed");
    touch(&repo, TOTAL, 11, "Fix").pass("shop-1");
    assert_eq!(listed(&repo), ["pushed rejected author", "work passed nobody"]);
}

#[test]
fn a_merge_cannot_edit_what_is_exempt_only_for_a_bot() {
    let repo = shop("[[exempt]]\npaths = ['lock']\nauthor = 'bot'");
    sh(
        &repo,
        "git switch -qc bump main && echo 1 > lock && git add lock && git commit -qm Bump --author 'bot <b@example.com>' && git switch -q -",
    );
    touch(&repo, TOTAL, 10, "Round").pass("--no-item").git("merge -q bump");
    sh(repo.is("exempt"), "echo 2 >> lock && git commit -qa --amend --no-edit").is("stale");
}

#[test]
fn an_exempt_commit_ends_neither_a_bypass_nor_a_pass() {
    let repo = shop("[require]\nbypass = true\n[[exempt]]\npaths = ['lock']");
    touch(&repo, TOTAL, 10, "Hotfix").run("bypass -m down").exits(0);
    repo.write("lock", "1").commit("Bump").is("bypassed").git("reset -q --hard HEAD~");
    repo.pass("--no-item").write("lock", "2").commit("Bump");
    repo.is("exempt").run("hook post-commit").never_says("stale");
}

#[test]
fn list_leaves_out_protected_branches_but_not_the_trunk() {
    let repo = shop("protect = ['release/*', 'main']");
    repo.publish().git("switch -qc release/1");
    touch(&repo, TOTAL, 10, "Backport").git("push -q origin release/1");
    // A branch cannot take itself off the list.
    repo.git("switch -q work");
    repo.edit(SETTINGS, "'main'", "'work'").commit("Hide");
    repo.on_main(|repo| repo.write("unpushed", "x"));
    assert_eq!(listed(&repo), ["main unreviewed reviewer", "work unreviewed reviewer"]);
}

#[test]
fn status_and_list_mention_unpublished_records_until_a_sync() {
    let repo = Repo::worked();
    repo.reject("").run("status").never_says("sync");
    repo.publish();
    for command in ["status", "list"] {
        repo.run(command).says("records that origin lacks").says("git review-brief sync");
    }
    repo.follow(repo.json("list")["next"].as_array().unwrap().last().unwrap(), "").exits(0);
    for command in ["status", "list"] {
        repo.run(command).never_says("sync");
    }
}
