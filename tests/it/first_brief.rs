//! The bare command gives a brief for any change, and says little.

use crate::harness::*;

fn with_criteria(id: &str, criteria: &str) -> Value {
    with(bead(id), json!({ "acceptance_criteria": criteria, "notes": format!("NOTES_OF_{id}") }))
}

/// One commit for each of two beads, which have three criteria between them.
fn two_beads() -> Repo {
    let repo = Repo::shop();
    let beads = [with_criteria("shop-1", "Ties\nRefunds"), with_criteria("shop-2", "Rates")];
    repo.on_main(|repo| repo.beads(&beads)).git("merge -q main");
    repo.work().write("src/billing/rate.py", "x\n").commit("Rates (shop-2)");
    repo
}

#[test]
fn several_items_share_one_brief_and_one_verdict() {
    let repo = two_beads();
    let brief = repo.json("");
    assert_eq!((&brief["bead"], &brief["title"]), (&json!("shop-1"), &json!("Work on shop-1")));
    assert_eq!(
        brief["items"],
        json!([{ "id": "shop-1", "title": "Work on shop-1" }, { "id": "shop-2", "title": "Work on shop-2" }])
    );
    assert_eq!(column(&brief["criteria"], "text"), ["Ties", "Refunds", "Rates"]);
    assert_eq!(column(&brief["assignments"], "criteria"), ["[1,2]", "[3]"]);
    repo.run("shop-2 shop-1 shop-2").exits(0).says("1. Rates").says("3. Refunds").never_says("4.");

    let rows = |count: usize| {
        (1..=count).map(|index| json!({ "index": index, "status": "pass" })).collect::<Vec<_>>()
    };
    let review =
        |count| json!({ "verdict": "SHIP", "criteria": rows(count), "promoted_findings": [] });
    assert_eq!(rules(&repo.review("", review(2))), ["criteria"]);
    assert_eq!(repo.review("", review(3))["items"], json!(["shop-1", "shop-2"]));
    assert_eq!(column(&repo.is("passed").json("status")["items"], "state"), ["passed", "passed"]);
    repo.run("report shop-2 --format markdown").says("| 3 | Rates | pass |");
    repo.run("--release").exits(0).says("NOTES_OF_shop-1").says("NOTES_OF_shop-2");
}

#[test]
fn a_room_pins_all_its_items() {
    let repo = two_beads();
    let id = repo.json("room --into ../room")["change_id"].as_str().unwrap().to_owned();
    repo.write("later", "x").pass(&format!("--change {id}"));
    let record = &repo.records()[0];
    assert_eq!((&record["items"], &record["via"]), (&json!(["shop-1", "shop-2"]), &json!("room")));
}

#[test]
fn a_verdict_on_one_item_opens_no_other_and_status_says_who_was_never_briefed() {
    let repo = two_beads();
    repo.pass("shop-1").run("--release").exits(3).never_says("NOTES_OF");
    repo.run("status").exits(0).says("its assignment was never briefed");
}

#[test]
fn with_no_item_the_change_is_briefed_by_itself() {
    let repo = Repo::shop();
    repo.write("a", "x").commit("Tidy the shop-keeper's desk");
    assert_eq!(repo.json("")["items"], json!([]));
    repo.run("").exits(1).says("no-assignment: neither the branch nor its commits name a bead");
    repo.run("--no-item").exits(0);
    repo.commit("Fix (shop-zed)").run("").says("the range names shop-zed, which the export lacks");
    repo.pass("").is("passed").run("shop-zed").exits(2);
    repo.git("switch -q main");
    repo.run("work").exits(2).says("show --head work");
}

#[test]
fn an_inferred_item_that_cannot_be_read_is_a_finding_and_takes_no_verdict() {
    let repo = Repo::worked();
    repo.edit(EXPORT, "\"status\"", "status").commit("Tear it");
    assert_eq!(findings(&repo.json("")), ["unreadable-input"]);
    repo.run("verdict -m 'REVIEW PASSED: x'").exits(2).says("line 1");
    repo.beads(&[with(bead("shop-1"), json!({ "status": "tombstone" })), bead("shop-2")])
        .commit("Delete");
    repo.run("").exits(1).says("shop-1, which the tracker has deleted");
}

#[test]
fn what_the_project_has_no_means_to_clear_is_excused() {
    let repo = Repo::empty();
    repo.beads(&[with(bead("shop-1"), json!({ "description": "Do it." }))])
        .commit("Start")
        .git("switch -qc work");
    repo.write("a", "x").commit("Work (shop-1)");
    assert_eq!(column(&repo.json("")["excused"], "").len(), 2);
    repo.run("")
        .exits(0)
        .says("excused: no-declared-scope, no-bound-scenario")
        .never_says("uncommitted");
    repo.write("tests/acceptance/features/a.feature", "Feature: a\n");
    repo.run("").exits(1).says("FINDING: no-bound-scenario").says("and uncommitted work");
}

#[test]
fn a_node_for_new_files_is_no_edit_of_the_rules() {
    let with_node = |source: &str, more: &str| {
        let repo = Repo::worked();
        repo.write(
            SETTINGS,
            format!("{more}\n{}[[node]]\nid = 'fx'\nsources = ['{source}']\n", repo.read(SETTINGS)),
        );
        findings(&repo.write("fx/rates.py", "x").json("shop-1"))
            .contains(&"rules-edited".to_owned())
    };
    assert!(!with_node("fx/", ""));
    assert!(with_node("src/", ""));
    assert!(with_node("fx/", "push = 'off'"));
}

#[test]
fn reachable_gives_a_line_to_each_channel_that_carries_something() {
    let repo = Repo::worked();
    let text = repo.commit("More\n\nWhy.").run("").out;
    let section = text.split("\n\n").find(|section| section.starts_with("Reachable")).unwrap();
    assert_eq!(
        section.lines().skip(1).collect::<Vec<_>>(),
        [
            "  commit bodies: 1 of 2 commits with a body",
            "  bead comments, the export, account files, agent instructions: found empty",
            "  work-item documents, the launch prompt: NOT INSPECTED",
        ]
    );
    assert_eq!(column(&repo.json("")["reachability"], "channel").len(), 7);
}

#[test]
fn a_fork_is_measured_from_the_trunk_that_it_follows() {
    let repo = Repo::shop();
    repo.publish().sh("git clone -q --bare ../origin.git ../fork.git").exits(0);
    repo.on_main(|repo| repo.write("theirs", "x")).git("push -q origin main");
    repo.sh("git clone -q ../fork.git ../mine && cd ../mine && git remote add -f source ../origin.git && git switch -qc fix source/main").exits(0);
    let mine = repo.beside("mine");
    mine.write("mine", "x").commit("Fix");
    assert_eq!(column(&mine.json("")["changed"], "path"), ["mine"]);
    mine.pass("").run("status --require").exits(0);
    mine.sh("git remote rename source upstream && git push -qu origin fix").exits(0);
    assert_eq!(mine.json("")["base_ref"], "upstream/main");
}

#[test]
fn a_worktree_in_the_checkout_and_edits_in_a_submodule_are_named_and_left_out() {
    let repo = Repo::worked();
    repo.publish().git("submodule -q add \"$PWD/../origin.git\" lib");
    repo.commit("Add lib")
        .write("lib/docs/billing.md", "edited")
        .git("worktree add -q -b side .worktrees/side");
    repo.run("")
        .says("left out: lib (uncommitted edits inside a submodule")
        .says("left out: .worktrees/side (another worktree");
    repo.pass("shop-1").is("passed");
}

#[test]
fn a_subfolder_has_its_own_tracker_and_the_roots() {
    let repo = Repo::worked();
    repo.write("rig/.beads/issues.jsonl", format!("{}\n", bead("rig-1")))
        .write("rig/src/a", "x")
        .commit("Rig (rig-1)");
    assert_eq!(column(&repo.within("rig/src").json("")["items"], "id"), ["rig-1", "shop-1"]);
}

#[test]
fn beads_that_vanish_or_reopen_are_counted() {
    let repo = Repo::shop();
    let closed = with(bead("shop-2"), json!({ "status": "closed" }));
    repo.on_main(|repo| repo.beads(&[bead("shop-1"), closed, bead("shop-3"), bead("shop-4")]))
        .git("merge -q main");
    repo.beads(&[bead("shop-1"), bead("shop-2")]).work();
    repo.run("")
        .says("removes 2 beads from the tracker's export: shop-3, shop-4")
        .says("reopens 1 bead");
    assert!(repo.run("--patch").out.contains("removes 2 beads"));
    repo.run("room --into ../room").exits(0);
    assert!(repo.read("../room/REVIEW_BRIEF.md").contains("removes 2 beads"));
    repo.run("run --command \"sh -c 'cat > ~/prompt; echo REVIEW PASSED: fine'\"").exits(0);
    assert!(repo.read("../prompt").contains("reopens 1 bead"));
    repo.sh("git checkout -q main .beads && git mv .beads/issues.jsonl .beads/beads.jsonl")
        .exits(0);
    repo.run("").never_says("warning");
}

#[test]
fn damaged_settings_still_give_a_brief_and_still_withhold() {
    for damage in ["quorum = 3", "verify = 'unclosed", "<<<<<<< HEAD"] {
        let repo = Repo::shop_with("withhold = ['OLD.md']");
        repo.on_main(|repo| {
            repo.edit(SETTINGS, "withhold = [", &format!("{damage}\nwithhold = ['NEW.md', "))
        })
        .git("merge -q main");
        repo.write("OLD.md", "LEAK").write("NEW.md", "LEAK").work();
        repo.run("--patch")
            .exits(1)
            .says("unreadable-input: .review-brief.toml, line 2")
            .never_says("LEAK");
        repo.run("verdict -m 'REVIEW PASSED: x'").exits(2);
        repo.run("status --require").exits(2).says("line 2");
    }
}

#[test]
fn text_that_is_not_utf8_is_reported() {
    let repo = Repo::worked();
    repo.write("task.md", b"# Caf\xe9\n")
        .run("task.md")
        .says("Caf�")
        .says("warning: task.md is not UTF-8");
}
