//! A change sets none of the rules that it is judged by.

use super::*;

#[test]
fn checks_and_a_protocol_that_the_trunk_adds_hold_for_an_older_branch() {
    let repo = Repo::worked();
    repo.pass("shop-1").trunk_sets("verify = ['true']");
    let status = repo.is("pending").json("status");
    repo.gate().exits(3).says("the trunk requires `true`");
    repo.follow(&status["next"][0], "").exits(0);
    repo.is("passed").trunk_sets("protocol = 'specseal'");
    repo.gate().exits(3).says("the project's protocol is specseal");
}

#[test]
fn checks_that_are_loosened_and_restored_still_hold() {
    let repo = Repo::shop_with("verify = ['false']");
    let settings = repo.read(SETTINGS);
    repo.write(SETTINGS, "").commit("Skip the checks").work().pass("shop-1 --since HEAD^");
    repo.write(SETTINGS, settings).commit("Check again").gate().exits(3).says("`false`");
}

#[test]
fn nothing_in_the_change_widens_what_is_withheld() {
    let book = |status| json!({ "id": "book-1", "title": "Dune", "status": status }).to_string();
    let repo = Repo::empty();
    repo.write("data/books.jsonl", book("old")).commit("Start").git("switch -qc work");
    repo.write(".beads/metadata.json", r#"{"jsonl_export":"../data/books.jsonl"}"#)
        .write("data/books.jsonl", book("SHOWN_book"))
        .write(".beadloom/config.yml", "doc_quality:\n  paths: ['prompts/*.md']\n")
        .write("prompts/ACTIVE.md", "SHOWN_prompt\n")
        .commit("Work");
    repo.run("diff --no-item").says("SHOWN_book").says("SHOWN_prompt");
    repo.write(SETTINGS, "work_items = ['prompts']").run("diff --no-item").says("SHOWN_prompt");
}

#[test]
fn an_exemption_covers_its_paths_and_author_and_never_the_rules() {
    let repo = Repo::shop_with("[[exempt]]\npaths = ['*.lock', '*.toml']\nauthor = 'bot'");
    let bot = repo.with_env("GIT_AUTHOR_NAME", "bot").with_env("GIT_AUTHOR_EMAIL", "bot@x.org");
    bot.write("Cargo.lock", "1").commit("Bump").is("exempt").gate().exits(0);
    for (who, path) in [(&repo, "Cargo.lock"), (&bot, "src/cart/new.py"), (&bot, SETTINGS)] {
        who.write(path, "").commit("More").is("unreviewed").git("reset -q --hard HEAD^");
    }
    repo.reject("--no-item").is("rejected");
}

#[test]
fn a_change_cannot_exempt_itself() {
    for on_the_trunk in ["README", SETTINGS] {
        let repo = Repo::empty();
        repo.write(on_the_trunk, "").commit("Start").git("switch -qc work");
        repo.write(SETTINGS, "[[exempt]]\npaths = '**'").commit("Exempt");
        repo.write("code", "").commit("Code").is("unreviewed");
    }
}

#[test]
fn a_check_that_fails_after_it_passed_holds_the_change_again() {
    let repo = Repo::shop_with("verify = ['test ! -e ../broken']");
    repo.work().run("verify shop-1").exits(0);
    repo.pass("shop-1").is("passed").write("../broken", "").run("verify shop-1").exits(1);
    repo.is("pending").sh("rm ../broken && git review-brief verify shop-1").exits(0);
    repo.is("passed");
}

#[test]
fn a_change_that_tightens_the_rules_is_not_held_to_them_once_it_has_landed() {
    let repo = Repo::shop();
    repo.write(SETTINGS, "[require]\nreviewers = 2").commit("Two reviewers").pass("--no-item");
    repo.is("passed").git("branch -f main");
    repo.run("status --require --since HEAD^").exits(0);
}

#[test]
fn a_bypass_does_not_make_the_authors_own_passes_count() {
    let repo = Repo::shop_with(&format!("{INDEPENDENT}bypass = true"));
    let total = "src/billing/total.py";
    repo.work().pass("shop-1 --reviewer author");
    repo.edit(total, "total line 20", "twenty").commit("More (shop-1)");
    repo.pass("shop-1 --reviewer author --since HEAD^");
    repo.on_main(|repo| repo.edit(total, "total line 35", "distant"));
    repo.sh("git reset -q --soft HEAD~2 && git commit -qm 'Both (shop-1)' && git rebase -q main")
        .exits(0);
    repo.is("pending").run("bypass -m urgent").exits(0);
    repo.is("bypassed");
}

#[test]
fn a_merge_by_somebody_else_is_not_the_bots() {
    let repo = Repo::shop_with("[[exempt]]\npaths = '*.lock'\nauthor = 'bot'");
    repo.on_main(|repo| repo.write("other", "")).write("Cargo.lock", "1");
    repo.sh("git merge -q --no-ff --no-commit main && git add -A && git commit -qm Merge").exits(0);
    repo.is("unreviewed");
}

#[test]
fn whoever_merges_the_trunk_in_is_an_author_only_if_the_merge_writes_something() {
    let repo = Repo::shop_with(INDEPENDENT);
    repo.work().on_main(|repo| repo.write("other", "1"));
    let as_reviewer = "-c user.name=reviewer -c user.email=reviewer@example.com";
    repo.git(&format!("{as_reviewer} merge -q main"));
    repo.pass("").is("passed").write("src/billing/more.py", "1").git("add -A");
    repo.git("commit -q --amend --no-edit");
    assert_eq!(repo.review("", "REVIEW PASSED:")["independent"], false);
}

#[test]
fn an_authors_pass_before_the_commit_is_not_independent() {
    let repo = Repo::shop_with(INDEPENDENT);
    repo.write("new.py", "1").run("verdict --no-item -m 'REVIEW PASSED: mine'").exits(0);
    repo.commit("New").is("pending").gate().says("uncommitted work from the checkout of author");
}
