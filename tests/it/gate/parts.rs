//! `-- PATH…`: a review of some files says nothing of the others.

use super::*;
use crate::reviews::TOTAL;

const CART: &str = "src/cart/cart.py";

fn on_two_files(settings: &str) -> Repo {
    let repo = Repo::shop_with(settings);
    repo.edit(CART, "cart line 5\n", "free 5\n").work();
    repo
}

impl Repo {
    #[track_caller]
    pub fn passes(&self, who: &str, paths: &str) -> &Repo {
        self.run(&format!("verdict --reviewer {who} -m 'REVIEW PASSED: fine' -- {paths}")).exits(0);
        self
    }
}

#[test]
fn two_parts_make_a_whole_in_one_round() {
    let repo = on_two_files("");
    let first = repo.run("verdict --reviewer sue -m 'REVIEW PASSED: fine' -- src/billing");
    first.says(&format!("STILL AWAITED — a reviewer, for {CART}"));
    let status = repo.is("pending").json("status");
    assert_eq!(column(&status["uncovered"], "path"), [CART]);
    repo.follow(&status["next"][0], "").says("these files only").says(&format!("M {CART}"));
    repo.passes("bob", CART).is("passed");
    assert_eq!(column(&json!(repo.records()), "round"), ["1", "1"]);
}

#[test]
fn a_part_outlasts_edits_to_other_files_and_not_to_its_own() {
    let repo = on_two_files("");
    repo.passes("sue", "src/billing").edit(CART, "free", "gratis").commit("Reword");
    repo.passes("bob", "src/cart").is("passed");
    repo.edit(TOTAL, "rounded", "even").commit("More").gate().exits(3).says(TOTAL);
    repo.passes("sue", "src/billing").is("passed");
}

#[test]
fn a_part_is_no_second_review_of_the_rest() {
    let repo = on_two_files("[require]\nreviewers = 2");
    repo.pass("").passes("sue", "src/billing").gate().exits(3).says("another reviewer");
    // That is also what a version that knows no parts has to conclude.
    let ids = std::collections::BTreeSet::from_iter(column(&json!(repo.records()), "change_id"));
    assert_eq!(ids.len(), 2);
    repo.passes("bob", "src/cart").is("passed");
}

#[test]
fn a_part_closes_only_its_reviewers_findings_on_those_files() {
    for (finding, is_closed) in [
        (format!("--finding '{TOTAL}:10: No.'"), true),
        (format!("--finding '{CART}:5: No.'"), false),
        (String::new(), false),
    ] {
        let repo = on_two_files("");
        repo.reject(&format!("--reviewer sue {finding}"))
            .edit(TOTAL, "rounded", "even")
            .commit("Fix");
        repo.pass("").passes("sue", TOTAL).is(if is_closed { "passed" } else { "rejected" });
    }
}

#[test]
fn the_brief_and_a_reviewer_that_we_start_get_only_the_part() {
    let repo = on_two_files("");
    let brief = repo.within("src").json("--patch -- billing");
    assert_eq!(
        (column(&brief["changed"], "path"), &brief["files_left_to_others"]),
        (vec![TOTAL.to_owned()], &json!(1))
    );
    let next =
        brief["next"].as_array().unwrap().iter().find(|it| it["argv"][2] == "verdict").unwrap();
    repo.within("src").with_env("BEADS_ACTOR", "sue").follow(next, "REVIEW PASSED: fine").exits(0);
    repo.is("pending");

    let prompt = repo.outside("prompt");
    let reviewer = format!("cat > {}; echo REVIEW PASSED: fine", prompt.display());
    repo.run(&format!("run --command '{reviewer}' -- {CART}")).exits(0);
    let prompt = repo.read(prompt);
    assert!(
        prompt.contains("+free 5")
            && prompt.contains("these files only")
            && !prompt.contains("rounded")
    );
    repo.is("passed");
}

#[test]
fn paths_that_name_nothing_record_nothing_and_all_files_are_the_whole() {
    let repo = on_two_files("");
    let typo = repo.run("verdict --reviewer sue -m 'REVIEW PASSED: fine' -- src/biling");
    typo.exits(3).says("no changed file matches src/biling");
    assert!(repo.records().is_empty());
    repo.passes("sue", "src").is("passed");
    assert_eq!(repo.records()[0]["change_id"], repo.json("")["change_id"]);
}

#[test]
fn the_account_waits_for_whoever_reads_the_rest() {
    let repo = on_two_files("");
    repo.passes("sue", "src/billing").run("--release --reviewer sue").says("Round");
    repo.run("--release --reviewer bob").exits(3);
}

#[test]
fn a_part_does_not_resolve_what_it_has_not_read() {
    let repo = on_two_files("");
    repo.passes("bob", TOTAL).reject(&format!("--reviewer lena --finding '{TOTAL}:10: No.'"));
    repo.edit(CART, "free", "gratis").commit("Elsewhere");
    let resolve = |who: &str| {
        repo.run(&format!("verdict --reviewer {who} --approve --resolved all -- {CART}"))
    };
    resolve("wendy").says("files that this review leaves out").never_says("--resolved f-");
    repo.is("rejected");
    resolve("lena").exits(0);
    repo.is("passed").run("status").says("bob (on 1 file), wendy (on 1 file), lena");
}
