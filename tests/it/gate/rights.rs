//! People, agents and authors have different rights to close a finding.

use super::*;
use crate::reviews::{TOTAL, reviewed, sidecar};

const SOLO: &str = "[require]\nindependent = false";
const SUE: &str = "--reviewer sue";
const BOT: &str = "--reviewer bot --by-agent";

/// Rejects the work with one finding, and returns its id.
fn raise(repo: &Repo, who: &str) -> String {
    let verdict = repo.review(&format!("{who} --finding '{TOTAL}:10: No.'"), "REVIEW ISSUES: no");
    column(&verdict["findings"], "id").concat()
}

#[test]
fn who_may_resolve_whose_finding() {
    for (settings, raiser, closer, is_closed) in [
        ("", SUE, SUE, true),
        ("", SUE, "--reviewer bob --resolved all", true),
        ("", SUE, "--reviewer bob", false),
        ("", SUE, "--reviewer bot --by-agent --resolved all", false),
        ("", SUE, "--reviewer sue --by-agent --resolved all", false),
        ("", BOT, BOT, false),
        ("", BOT, "--reviewer bot", false),
        ("", BOT, "--reviewer other --by-agent --resolved all", true),
        ("", BOT, "--reviewer author --resolved all", false),
        (SOLO, BOT, "--reviewer author --resolved all", true),
        (SOLO, SUE, "--reviewer author --resolved all", false),
    ] {
        let repo = Repo::shop_with(settings);
        raise(repo.work(), raiser);
        repo.edit(TOTAL, "rounded", "even").commit("Fix").pass(closer);
        let state = if is_closed { "passed" } else { "rejected" };
        assert_eq!(repo.json("status")["state"], state, "{settings}: {raiser}, then {closer}");
    }
}

#[test]
fn an_agent_may_say_that_a_persons_finding_looks_fixed() {
    let repo = reviewed("");
    let answer = json!({ "prior_findings": [{ "id": raise(&repo, SUE), "status": "resolved" }] });
    repo.edit(TOTAL, "rounded", "even").commit("Fix");
    assert_eq!(repo.review("--reviewer bot", with(sidecar("SHIP", &[]), answer))["route"], "fix");
    repo.is("rejected").run("feedback").says("bot: it looks fixed");
    repo.pass(SUE).is("passed");
}

#[test]
fn on_unchanged_code_an_agent_refutes_only_what_has_a_reply_and_gives_a_reason() {
    let repo = reviewed("");
    let id = raise(&repo, BOT);
    let refute = |note: &str| {
        let answer = json!({ "prior_findings": [{ "id": id, "status": "refuted", "note": note }] });
        repo.review("--reviewer other", with(sidecar("SHIP", &[]), answer))
    };
    assert_eq!(refute("It is fine.")["route"], "fix");
    repo.run(&format!("reply {id} -m 'The caller rounds.'")).exits(0);
    assert_eq!(rules(&refute("")), ["prior-findings"]);
    assert_eq!(refute("It does.")["route"], "accept");
    repo.is("passed").run("log").says("0 resolved, 1 refuted");
}

#[test]
fn an_authors_own_pass_counts_only_where_the_trunk_says_so_and_is_named() {
    let repo = Repo::worked();
    repo.pass("--reviewer author").is("pending").trunk_sets(SOLO);
    repo.gate().exits(0).says("passed by author (the author)");
    repo.run("list").says("author (the author)");
    repo.git("rebase -q main");
    repo.run("audit --since main").says("by author (the author)");

    let first = Repo::empty();
    first.commit("Start").git("switch -qc work");
    first.write(SETTINGS, SOLO).commit("Alone").pass("--reviewer author").is("pending");
}

#[test]
fn every_view_says_that_a_verdict_is_an_agents_and_who_started_it() {
    let repo = Repo::worked();
    repo.pass(BOT);
    for command in ["status", "log", "list", "audit --since main"] {
        repo.run(command).says("bot (an agent, started by author)");
    }
}

#[test]
fn run_require_asks_the_gate() {
    let repo = Repo::worked();
    raise(&repo, SUE);
    repo.run("run --require --command 'echo REVIEW PASSED:'")
        .exits(3)
        .says("its status is rejected");
}
