//! What the releases stored still opens.
//!
//! Each folder `tests/fixtures/release-N/` was written by that release's binary: repositories with
//! their settings and ledgers, as `git fast-import` streams, and the two hooks as `init` installed
//! them. In the first, each branch has one verdict, on files that a new rule about the account
//! could treat differently.

use crate::harness::*;

fn import(stream: &str) -> Repo {
    let repo = Repo::empty();
    repo.git(&format!("fast-import --quiet < '{ROOT}/tests/fixtures/{stream}.fast-import'"));
    repo.git("reset -q --hard");
    repo
}

fn fixture() -> Repo {
    import("release-1/repository")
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
    hooks_work_and_init_upgrades_them("release-1", "src/total.py");
}

fn hooks_work_and_init_upgrades_them(release: &str, reviewed: &str) {
    let repo = import(&format!("{release}/repository"));
    repo.publish().git("config reviewBrief.push require");
    for hook in ["pre-push", "post-commit"] {
        let installed = repo.read(format!("{ROOT}/tests/fixtures/{release}/{hook}"));
        repo.script(format!(".git/hooks/{hook}"), &installed);
    }
    repo.sh("git push origin bead").exits(0).says("bead: passed");
    repo.sh("git push origin rejected").exits(1).says("push refused");
    repo.sh(&format!("git switch -q bead && echo more >> {reviewed} && git commit -qam More"))
        .says("stale");

    repo.run("init").exits(0);
    let section = repo.read(format!("{ROOT}/hooks/pre-push")).replacen("#!/bin/sh\n", "", 1);
    assert_eq!(repo.read(".git/hooks/pre-push").matches(&section).count(), 1);
}

/// Ann wrote every branch, and no two share an item or an edit. No stream has the commits that
/// an amend or a rebase replaced.
///
/// | Stream | Settings |
/// |---|---|
/// | `repository` | as `init` wrote them, with `independent = false` |
/// | `checked` | `verify`, `bypass` and `independent` |
/// | `signed` | `signers`, with Sue's key |
/// | `defaults`, `layouts` | none |
mod second {
    use super::*;

    /// Holds each branch to the state, and the number of open findings, that the release gave it.
    #[track_caller]
    fn gives(stream: &str, branches: &[(&str, &str, usize)]) -> Repo {
        let repo = import(&format!("release-2/{stream}"));
        for &(branch, state, open) in branches {
            repo.git(&format!("switch -q {branch}"));
            let status = repo.json("status");
            assert_eq!(status["state"], state, "{branch}: {status:#}");
            let log = repo.json("log");
            assert_eq!(column(&log["open_findings"], "id").len(), open, "{branch}: {log:#}");
        }
        repo
    }

    #[test]
    fn its_passes_still_pass() {
        let branches = ["passed", "rebased", "added-up", "agent"];
        gives("repository", &branches.map(|branch| (branch, "passed", 0)));
        gives("defaults", &[("passed", "passed", 0)]);
    }

    #[test]
    fn its_passes_on_work_with_account_still_pass() {
        let branches = ["bead", "story", "intent", "backlog", "item-files"];
        gives("repository", &branches.map(|branch| (branch, "passed", 0)));
    }

    /// That release reviewed a story, a task and a `.beads` folder in `packages/till/` as code.
    #[test]
    fn its_pass_on_the_items_of_a_package_still_passes() {
        gives("repository", &[("package", "passed", 0)]);
    }

    /// That release split two of these items into other criteria, and took the third's notes for code.
    #[test]
    fn its_passes_on_items_that_are_read_otherwise_now_still_pass() {
        gives("layouts", &["story-1.4", "repay", "configured"].map(|branch| (branch, "passed", 0)));
    }

    #[test]
    fn its_open_finding_stands_with_its_reply() {
        let log = gives("repository", &[("replied", "rejected", 1)]).json("log");
        assert_eq!(
            column(&log["open_findings"][0]["replies"], "text"),
            ["The caller has already rounded it."]
        );
    }

    #[test]
    fn its_accept_over_an_open_finding_lets_nothing_through() {
        gives("repository", &[("turned-to-fix", "rejected", 1)]);
    }

    #[test]
    fn its_closed_findings_stay_closed() {
        let branches = ["resolved", "waived", "refuted"];
        gives("repository", &branches.map(|branch| (branch, "passed", 0)));
    }

    /// Sue rejected each. Bob passed changed code, or the same code with `--override`, or she
    /// passed it herself.
    #[test]
    fn its_cleared_rejections_in_prose_stay_cleared() {
        let branches =
            ["cleared", "cleared-amended", "cleared-no-item", "overridden", "changed-mind"];
        gives("repository", &branches.map(|branch| (branch, "passed", 0)));
    }

    #[test]
    fn its_rejection_in_prose_stands() {
        gives("repository", &[("rejected", "rejected", 1)]);
    }

    /// That release said `pending`. The rejection is a finding now, and an open one is `rejected`.
    #[test]
    fn its_pass_on_the_code_that_another_rejected_lets_nothing_through() {
        gives("repository", &[("same-code", "rejected", 1)]);
    }

    #[test]
    fn its_bypass_holds() {
        gives("checked", &[("bypassed", "bypassed", 0)]);
    }

    #[test]
    fn its_check_and_its_override_of_a_failed_one_hold() {
        gives("checked", &[("checked", "passed", 0), ("check-overridden", "passed", 0)]);
    }

    #[test]
    fn its_signatures_are_good_and_still_needed() {
        gives(
            "signed",
            &[("signed", "passed", 0), ("signed-waiver", "passed", 0), ("unsigned", "pending", 0)],
        );
    }

    #[test]
    fn its_authors_own_pass_counts_where_the_settings_say_so() {
        gives("repository", &[("own-pass", "passed", 0)]);
    }

    /// `independent` was off by default when it was recorded.
    #[test]
    fn its_authors_own_pass_counts_by_default_and_is_named_as_that() {
        let repo = gives("defaults", &[("own-pass", "passed", 0)]);
        repo.run("status").says("passed by ann (the author)");
    }

    #[test]
    fn its_hooks_work_and_init_upgrades_them() {
        hooks_work_and_init_upgrades_them("release-2", "src/bead.py");
    }
}
