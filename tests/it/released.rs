//! What the first release stored still opens.
//!
//! `tests/fixtures/release-1/` was written by that release's binary: a repository with its settings
//! and ledger, as a `git fast-import` stream, and the two hooks as `init` installed them. Each
//! branch has one verdict, on files that a new rule about the account could treat differently.

use crate::harness::*;

fn fixture() -> Repo {
    let repo = Repo::empty();
    repo.git(&format!(
        "fast-import --quiet < '{ROOT}/tests/fixtures/release-1/repository.fast-import'"
    ));
    repo.git("reset -q --hard");
    repo
}

#[test]
fn its_passes_still_pass() {
    let repo = fixture();
    for branch in [
        "bead",
        "criteria",
        "document",
        "story",
        "backlog",
        "classic-story",
        "item-files",
        "tracker-dump",
        "rebased",
    ] {
        repo.run(&format!("status --require --head {branch}")).exits(0).says("passed by reviewer");
    }
}

#[test]
fn its_false_pass_is_stale_and_says_why() {
    let status = fixture().run("status --require --head product-data").exits(3);
    status.says("its reviewer was not shown .beads/artifacts/x/view.tsx, books.jsonl");
}

#[test]
fn its_rejection_stands_with_its_finding() {
    let repo = fixture();
    repo.git("switch -q rejected");
    assert_eq!(
        column(&repo.is("rejected").json("log")["open_findings"], "text"),
        ["Round to even."]
    );
}

#[test]
fn its_hooks_work_and_init_upgrades_them() {
    let repo = fixture();
    repo.publish().git("config reviewBrief.push require");
    for hook in ["pre-push", "post-commit"] {
        let installed = repo.read(format!("{ROOT}/tests/fixtures/release-1/{hook}"));
        repo.script(format!(".git/hooks/{hook}"), &installed);
    }
    repo.sh("git push origin bead").exits(0).says("bead: passed");
    repo.sh("git push origin rejected").exits(1).says("push refused");
    repo.sh("git switch -q bead && echo more >> src/total.py && git commit -qam More")
        .says("stale");

    repo.run("init").exits(0);
    let section = repo.read(format!("{ROOT}/hooks/pre-push")).replacen("#!/bin/sh\n", "", 1);
    assert_eq!(repo.read(".git/hooks/pre-push").matches(&section).count(), 1);
}
