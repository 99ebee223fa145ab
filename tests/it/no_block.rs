//! Ranges that must not be blocked for nothing, and what `status --explain` says of each file.

use crate::harness::*;

const TOTAL: &str = "src/billing/total.py";
const CART: &str = "src/cart/cart.py";

/// shop-1 edits line 10 of both files.
fn two_files() -> Repo {
    let repo = Repo::worked();
    repo.edit(CART, "cart line 10\n", "ten\n").commit("Cart (shop-1)");
    repo
}

#[test]
fn the_trunk_may_make_one_of_the_reviewed_edits_too() {
    for verb in ["rebase -q", "merge -q --no-edit"] {
        for theirs in ["cart line 30\n", "cart line 12\n"] {
            let repo = two_files();
            repo.pass("shop-1")
                .on_main(|repo| {
                    repo.edit(CART, "cart line 10\n", "ten\n").edit(CART, theirs, "theirs\n")
                })
                .git(&format!("{verb} main"));
            repo.is("passed").run("status --require").exits(0).says("1 file in");
        }
    }
}

#[test]
fn the_trunk_may_make_one_of_two_reviewed_edits_to_a_file() {
    for script in ["git rebase -q main", "git merge -q --no-edit main"] {
        let repo = Repo::worked();
        repo.edit(TOTAL, "total line 30\n", "both\n").commit("More (shop-1)").pass("shop-1");
        repo.on_main(|repo| repo.edit(TOTAL, "total line 30\n", "both\n")).sh(script).exits(0);
        repo.is("passed").edit(TOTAL, "both\n", "total line 30\n").commit("Undo").is("stale");
    }
}

#[test]
fn another_edit_of_the_trunk_does_not_stand_in_for_a_reviewed_one() {
    let repo = two_files();
    repo.pass("shop-1").on_main(|repo| repo.edit(CART, "cart line 10\n", "TEN\n"));
    repo.git("merge -q --no-edit -X theirs main");
    repo.is("stale").run("status").says("what differs: src/cart/cart.py");
}

#[test]
fn a_rejection_stands_though_the_trunk_made_one_of_its_edits() {
    let repo = two_files();
    repo.reject("--no-item")
        .on_main(|repo| repo.edit(CART, "cart line 10\n", "ten\n").edit(CART, "cart line 30\n", ""))
        .git("rebase -q main");
    repo.is("rejected").pass("shop-1 --reviewer another").is("rejected");
}

#[test]
fn a_pass_is_stale_once_the_trunk_has_renamed_its_file_or_changed_the_mode() {
    for script in ["git mv src/billing/total.py src/sum.py", "chmod +x src/billing/total.py"] {
        for item in ["shop-1", "--no-item"] {
            let repo = Repo::shop();
            repo.edit(TOTAL, "total line 10\n", "ten\n").commit("Round").pass(item);
            repo.on_main(|repo| {
                repo.sh(script).exits(0);
                repo
            });
            repo.git("rebase -q main");
            repo.is("stale").run("status").says("what differs: src/billing/total.py");
        }
    }
}

#[test]
fn two_reviewers_may_call_the_branch_by_two_names() {
    let repo = Repo::shop_with("[require]\nreviewers = 2");
    repo.write("a", "x").commit("Nameless").pass("--no-item --reviewer ann").is("pending");
    repo.git("switch -qc pr-12");
    repo.pass("--no-item --reviewer sue").is("passed").git("switch -q work");
    repo.is("passed");
}

#[test]
fn a_rejection_of_other_work_does_not_hold_up_the_branch_below() {
    let repo = Repo::worked();
    repo.pass("shop-1").git("switch -qc upper");
    repo.edit(TOTAL, "total line 11\n", "beside\n").commit("More (shop-2)");
    repo.reject("shop-2 --since work").is("rejected").run("status --head work").exits(0);
}

#[test]
fn the_word_push_inside_another_setting_requires_nothing() {
    let layer = "[[layer]]\nname = 'x'\nsees = ['patch']\nask = '''\npush hard on the edges\n'''";
    let repo = Repo::shop_with(layer);
    repo.publish().work().run("init").exits(0);
    repo.sh("git push origin work").exits(0).says("unreviewed");
}

#[test]
fn explain_says_for_each_file_what_covers_it_or_why_nothing_does() {
    let repo = Repo::worked();
    repo.pass("shop-1 --reviewer ann");
    repo.edit(TOTAL, "total line 20\n", "twenty\n").commit("More (shop-2)");
    repo.pass("shop-2 --since HEAD~ --reviewer sue").write("new", "x").commit("New");
    assert_eq!(repo.json("status").get("explanation"), None);

    let files = repo.json("status --explain")["explanation"].take();
    assert_eq!(column(&files, "path"), ["new", TOTAL]);
    assert_eq!(column(&files, "covered"), ["false", "true"]);
    assert_eq!(files[0]["reason"], "no pass is about this file");
    let id_of = |name: &str| {
        repo.records().into_iter().find(|record| record["reviewer"]["name"] == name).unwrap()["id"]
            .take()
    };
    assert_eq!(files[1]["records"], json!([id_of("ann"), id_of("sue")]));
    repo.run("status --explain")
        .exits(1)
        .says("passed by ann for shop-1")
        .says("then passed by sue");

    let repo = two_files();
    repo.pass("shop-1").edit(CART, "ten\n", "TEN\n").commit("Again");
    repo.run("status --explain").says("total.py passed on another change; what differs: src/cart");
    repo.reject("shop-1").run("status --explain").says("total.py REVIEW ISSUES from reviewer");
}
