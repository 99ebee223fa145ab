//! Only account goes unreviewed, and all of the tracker's data is account.

use super::*;

fn state_after_adding(path: &str, content: &str) -> Value {
    Repo::shop().write(path, content).commit("Add").json("status")["state"].take()
}

#[test]
fn product_data_and_code_need_a_review_whatever_they_look_like() {
    let row = |id: Value| json!({ "id": id, "title": "Dune", "status": "open" }).to_string();
    for (path, content) in [
        ("books.jsonl", row(json!(1))),
        ("tickets.jsonl", row(json!("PROJ-1"))),
        ("fixtures/issues.jsonl", row(json!("shop-1"))),
        (".beads/artifacts/shop-1/view.tsx", row(json!(1))),
        (".beads/backup/Main.kt", row(json!(1))),
        (".beads/backup/run.jsonl.ps1", row(json!(1))),
        (".beads/backup/Makefile", row(json!(1))),
        ("prices.jsonl", json!({ "_schema": 1, "price": 10 }).to_string()),
        (".beads/issues.lua", row(json!(1))),
        (".beads/config.yaml", "actor: me".to_owned()),
    ] {
        assert_eq!(state_after_adding(path, &content), "unreviewed", "{path}");
    }
}

#[test]
fn the_trackers_copies_dumps_and_backups_are_account() {
    let export = with(bead("shop-7"), json!({ "notes": "LEAK" })).to_string();
    for path in [
        "issues.jsonl.orig",
        "issues.jsonl~",
        "before-the-migration.jsonl",
        ".beads/dump.sql",
        ".beads/dump.sql.gz",
        ".beads/beads.db.bak",
        ".beads/beads.db-wal",
        ".beads/issues.jsonl.2024-05-01",
        ".beads/issues.jsonl.backup-20240501",
        "sub/.beads/backup/issues.json",
    ] {
        let repo = Repo::worked();
        repo.write(path, &export).run("shop-1 --patch").says(path).never_says("LEAK");
        assert_eq!(state_after_adding(path, &export), "empty", "{path}");
    }
}

#[test]
fn a_verdict_on_a_branchs_earlier_work_releases_nothing() {
    let repo = Repo::worked();
    repo.pass("--no-item").git("branch -f main");
    repo.write("new", "")
        .commit("New work\n\nLEAK")
        .run("--no-item --release")
        .exits(3)
        .never_says("LEAK");
}

#[test]
fn a_release_holds_back_the_commits_of_another_item_until_that_has_a_verdict() {
    let repo = Repo::worked();
    repo.commit("Unnamed\n\nOURS").pass("shop-1");
    repo.write("src/cart/new.py", "").commit("Cart (shop-2)\n\nTHEIRS");
    let release = repo.run("shop-1 --release").says("OURS").never_says("THEIRS");
    release.says("it is for shop-2, which has no verdict");
    repo.pass("shop-2").run("shop-1 --release").says("THEIRS");
}

#[test]
fn status_prints_no_title_that_the_range_edited() {
    let repo = Repo::worked();
    repo.beads(&[with(bead("shop-1"), json!({ "title": "LEAK" }))]).commit("Retitle");
    repo.run("status").says("Work on shop-1").never_says("LEAK");
}

#[test]
fn a_folder_that_the_settings_withhold_hides_no_code_instructions_or_keys() {
    let repo = Repo::shop_with(
        "withhold = ['notes', 'logs/*', 'pages/*.html']\n[require]\nsigners = 'notes/keys'",
    );
    repo.on_main(|repo| repo.write("notes/keys", "")).git("merge -q main");
    for (state, paths) in [
        ("empty", ["notes/done.md", "notes/DIARY", "logs/run.log", "pages/report.html"]),
        ("unreviewed", ["notes/run.sh", "notes/CLAUDE.md", "logs/tool.py", "notes/keys"]),
    ] {
        for path in paths {
            repo.write(path, "text").commit(path).is(state).git("reset -q --hard HEAD^");
        }
    }
    repo.write("notes/run", "#!/bin/sh\n").commit("A script").is("unreviewed");
}

#[test]
fn a_move_to_an_archive_does_not_carry_a_second_version_in() {
    let repo = Repo::shop();
    let (change, archive) = ("openspec/changes/x", "openspec/changes/archive");
    repo.on_main(|repo| {
        repo.write(format!("{change}/proposal.md"), "# X\n")
            .write(format!("{change}/run.sh"), "old\n")
    });
    repo.git("merge -q main");
    repo.sh(&format!("mkdir {archive} && git mv {change} {archive}/2026-01-02-x")).exits(0);
    repo.commit("Archive").is("passed");
    for date in ["2026-01-01", "2026-01-03"] {
        repo.write(format!("{archive}/{date}-x/run.sh"), "new\n").commit("More").gate().exits(3);
        repo.git("reset -q --hard HEAD^");
    }
}
