//! Who has to review what, and who is awaited.

use super::*;
use crate::reviews::TOTAL;

const CART: &str = "src/cart/cart.py";
const OWNERS: &str = ".github/CODEOWNERS";
const BOT: &str = "--reviewer bot --by-agent";
const RULES: &str = r#"
[require]
people = 1
owners = true
[[require.path]]
paths = ["docs/**", ".github", "*.toml"]
people = 0
[people]
"@lena" = ["lena@example.com", "Lena F"]
"@shop/pay" = ["@lena", "max"]
"#;

fn owned(settings: &str, place: &str, owners: &str) -> Repo {
    let repo = Repo::empty();
    repo.write(place, owners).stock(settings);
    repo
}

fn shop() -> Repo {
    owned(RULES, OWNERS, "/src/billing/ @shop/pay\n")
}

fn awaited(repo: &Repo) -> Vec<String> {
    let line = |it: &Value| {
        format!("{}: {}", it["who"].as_str().unwrap(), column(&it["files"], "").join(" "))
    };
    repo.json("status")["awaited"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_file_waits_for_its_own_kind_of_reviewer() {
    let repo = shop();
    repo.write("docs/new.md", "New.\n").edit(CART, "line 5", "five").work();
    let [owner, person] = [format!("@shop/pay: {TOTAL}"), format!("a person: {CART}")];
    assert_eq!(awaited(&repo), [&owner, &person, "a reviewer: docs/new.md"]);
    assert_eq!(awaited(repo.pass(BOT).is("pending")), [&*owner, &person]);
    assert_eq!(awaited(repo.pass("--reviewer max --by-agent")), [&*owner, &person]);
    assert_eq!(awaited(repo.passes("bob", "src").is("pending")), [owner]);
    repo.gate().exits(3).says(&format!("@shop/pay {TOTAL}"));
    assert!(awaited(repo.passes("lena@example.com", "src/billing").is("passed")).is_empty());
}

#[test]
fn an_agent_is_enough_where_a_path_rule_says_so_and_the_last_rule_wins() {
    let strict = format!("{RULES}[[require.path]]\npaths = 'docs/legal/'\nreviewers = 2\n");
    for (path, state) in
        [("docs/a.md", "passed"), ("docs/legal/a.md", "pending"), ("a.md", "pending")]
    {
        let repo = Repo::shop_with(&strict);
        repo.write(path, "New.\n").commit("Write").pass(BOT).is(state);
    }
}

#[test]
fn one_person_counts_once_and_an_author_is_one_under_any_name() {
    let people = "[people]\n'@lena' = ['Lena F']\n'@ann' = ['author@example.com']\n";
    let repo = Repo::shop_with(&format!("[require]\nreviewers = 2\n{people}"));
    repo.work()
        .pass("--reviewer lena")
        .pass("--reviewer 'Lena F'")
        .pass("--reviewer ann")
        .is("pending");
    repo.pass("--reviewer bob").is("passed");
}

#[test]
fn a_moved_file_answers_to_both_places() {
    let repo = owned(RULES, OWNERS, "/src/billing/ @lena\n/src/cart/ @bob\n");
    repo.git(&format!("mv {TOTAL} src/cart/total.py"));
    repo.commit("Move").passes("bob", "src/cart").is("pending");
    assert_eq!(awaited(&repo), [format!("@lena: {TOTAL}")]);
    repo.passes("lena", "src/billing").is("passed");
}

#[test]
fn the_rules_and_the_owners_are_the_trunks() {
    let repo = shop();
    repo.write(OWNERS, "/src/billing/ @bob\n").edit(SETTINGS, "\"max\"", "\"bob\"").work();
    repo.pass("--reviewer bob").gate().exits(3).says("@shop/pay");
    repo.on_main(|main| main.write(OWNERS, "/src/billing/ @sue\n")).pass("--reviewer lena");
    repo.gate().exits(3).says("@sue");
    repo.run("").says("@sue");

    let early = Repo::shop();
    early.work().pass(BOT).is("passed").trunk_sets("[require]\npeople = 1\n").is("pending");
}

#[test]
fn no_path_rule_or_exemption_loosens_the_files_of_the_rules() {
    for path in [SETTINGS, OWNERS, "docs/CODEOWNERS"] {
        let repo = owned(&format!("{RULES}[[exempt]]\npaths = ['docs']\n"), OWNERS, "");
        repo.sh(&format!("echo '# More' >> {path}")).exits(0);
        repo.commit("Comment").is("unreviewed").pass(BOT).is("pending").pass("").is("passed");
    }
}

#[test]
fn each_of_gitlabs_sections_is_met_unless_it_is_optional() {
    let owners = "[Money][2] @lena @max @sue\nsrc/billing/\n[All]\n* @bob\n^[Style]\n*.py @tom\n";
    let repo = owned(RULES, ".gitlab/CODEOWNERS", owners);
    repo.work().pass("--reviewer lena").pass("--reviewer 'Lena F'").pass("--reviewer bob");
    assert_eq!(awaited(&repo), [format!("1 more of @lena, @max, @sue: {TOTAL}")]);
    repo.pass("--reviewer sue").is("passed");
}

#[test]
fn a_team_that_nobody_is_in_is_named_before_and_after_it_lands() {
    let repo = shop();
    repo.write(OWNERS, "/src/ @shop/web\n")
        .commit("Own")
        .run("status")
        .says("nobody can pass a file as @shop/web");
    let landed = owned(RULES, OWNERS, "/src/ @shop/web\n");
    landed.work().pass("").gate().exits(3).says("@shop/web (which [people] does not list)");
}

#[test]
fn owners_that_cannot_be_read_let_nothing_through() {
    let repo = owned(RULES, OWNERS, "/src/ @le\0na\n");
    repo.work().pass("").gate().exits(2).says(OWNERS);
}

#[test]
fn the_list_of_what_waits_for_me() {
    let repo = shop();
    repo.work().git("switch -qc cart main");
    repo.edit(CART, "line 5", "five").commit("Cart");
    let mine = |who: &str| {
        column(&repo.with_env("BEADS_ACTOR", who).json("list --mine")["branches"], "branch")
            .join(" ")
    };
    let is = |expected: [&str; 3]| {
        let sorted = |who| {
            Vec::from_iter(std::collections::BTreeSet::from_iter(mine(who).split(' '))).join(" ")
        };
        assert_eq!(["lena", "bob", "author"].map(sorted), expected);
    };
    is(["cart work", "cart", ""]);
    repo.run("list").says("@shop/pay");
    repo.reject("--reviewer bob");
    is(["work", "", "cart"]);
    repo.edit(CART, "five", "six").commit("Fix");
    is(["work", "cart", ""]);
    repo.pass("--reviewer bob");
    is(["work", "", ""]);
}

#[test]
fn a_rule_that_is_typed_as_in_codeowners_is_read_or_refused() {
    let rule = |paths: &str| format!("[[require.path]]\npaths = {paths}\nreviewers = 2\n");
    for paths in ["'/src/billing/'", "['/src/billing/**']", "'./src/billing'", "'src\\billing'"] {
        Repo::shop_with(&rule(paths)).work().pass("").is("pending");
    }
    Repo::shop_with(&rule("['src', '!src/cart']")).work().gate().exits(2).says("a later rule");
}

#[test]
fn what_the_forge_would_skip_is_named() {
    for (place, line) in [
        (OWNERS, "/src/ @lena, @bob"),
        (OWNERS, "[Pay][2] @lena"),
        (".gitlab/CODEOWNERS", "[Pay] [2] @lena"),
    ] {
        let repo = shop();
        repo.git(&format!("rm -q {OWNERS}"));
        repo.write(place, line)
            .commit("Own")
            .run("status")
            .says(&format!("once this lands: in {place}"));
        repo.run("doctor").says("PROBLEM owners").says("is skipped");
        owned(RULES, place, line).work().gate().says("is skipped");
    }
}

#[test]
fn an_owner_whose_pass_cannot_count_is_told_why() {
    let repo = owned(RULES, OWNERS, "/src/billing/ @wendy\n/src/cart/ @author\n");
    let status = repo.edit(CART, "line 5", "five").work().json("status");
    assert_eq!(
        column(&status["awaited"], "who"),
        ["@author (an author, whose pass does not count)", "@wendy"]
    );
    assert_eq!(column(&status["next"][1]["argv"], "")[2..], ["show", "shop-1", "--", TOTAL]);
    repo.run("verdict --approve --reviewer 'Wendy Wu'").says("[people] has to list Wendy Wu");
}
