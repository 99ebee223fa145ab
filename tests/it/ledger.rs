//! No record is lost, and every record stays readable.

use crate::harness::*;

fn texts(repo: &Repo) -> Vec<String> {
    let mut texts: Vec<String> = repo
        .records()
        .iter()
        .map(|record| record["review"]["text"].as_str().unwrap().to_owned())
        .collect();
    texts.sort();
    texts
}

fn rewrite_note(repo: &Repo, edit: impl FnOnce(String) -> String) {
    repo.write("../note", edit(repo.git("notes --ref=review-brief show")) + "\n");
    repo.git("notes --ref=review-brief add -f -C $(git hash-object -w ../note)");
}

#[test]
fn sixty_four_parallel_verdicts_keep_sixty_four_records() {
    let repo = Repo::worked();
    repo.write("untracked", "x").sh("for n in $(seq 64); do git review-brief verdict shop-1 -m 'REVIEW PASSED: same words' > /dev/null || echo FAILED & done; wait").never_says("FAILED").never_says("warning");
    let shown = repo.git("notes --ref=review-brief show");
    assert_eq!(
        shown
            .lines()
            .filter(|line| line
                .starts_with("REVIEW PASSED: shop-1 same words\t{\"v\":1,\"kind\":\"verdict\","))
            .count(),
        64
    );
    assert_eq!(column(&repo.json("log shop-1")["rounds"][0]["verdicts"], "id").len(), 64);
    // Without these, two that read the clock in the same microsecond would be one record.
    let nonces = std::collections::HashSet::<_>::from_iter(column(&json!(repo.records()), "nonce"));
    assert_eq!(nonces.len(), 64);
}

#[test]
fn eight_clones_that_sync_at_once_end_with_every_record() {
    let repo = Repo::worked();
    repo.publish().git("push -q origin work");
    let clones: Vec<Repo> =
        (0..8).map(|n| repo.clone_as(&format!("clone{n}"), "-b work")).collect();
    let each = "(cd ../clone$n && git review-brief verdict shop-1 -m \"REVIEW PASSED: $n\" && git review-brief sync || echo FAILED) &";
    repo.sh(&format!("for n in 0 1 2 3 4 5 6 7; do {each} done; wait")).never_says("FAILED");
    for clone in &clones {
        assert_eq!(clone.json("sync --fetch-only")["unpublished"], false);
        assert_eq!(texts(clone).len(), 8);
    }
    assert!(!repo.git("ls-remote origin").contains("refs/review-brief"));
}

#[test]
fn nothing_is_lost_to_prune_gc_or_a_removed_note() {
    let repo = Repo::worked();
    repo.publish().run("init").exits(0);
    repo.git("fetch -q");
    repo.pass("shop-1").sh("git fetch --prune && git commit -q --amend -m Amended && git reflog expire --expire=now --all && git gc -q --prune=now").exits(0);
    repo.is("passed").run("sync").exits(0).says("published");
    let (other, kept) = (repo.clone_as("other", ""), texts(&repo));
    other.run("sync").exits(0);
    other.sh("git notes --ref=review-brief list | cut -d' ' -f2 | git notes --ref=review-brief remove --stdin && git push -q origin refs/notes/review-brief").exits(0);
    assert!(texts(&other).is_empty());
    repo.git("fetch -q --prune");
    for side in [&repo, &other] {
        side.run("sync").exits(0);
        assert_eq!(texts(side), kept);
    }
    repo.git("push -q origin :refs/notes/review-brief");
    assert_eq!(repo.json("sync")["pushed"], true);
}

#[test]
fn an_unreachable_remote_is_an_error_and_loses_nothing() {
    let repo = Repo::worked();
    repo.run("sync").exits(2).says("git remote add");
    repo.publish().pass("shop-1").sh("mv ../origin.git ../away");
    repo.run("sync").exits(2).says("no record was lost");
    repo.is("passed").sh("mv ../away ../origin.git");
    assert_eq!(repo.json("sync --fetch-only")["unpublished"], true);
    assert_eq!(repo.json("sync")["unpublished"], false);
}

#[test]
fn a_lock_left_behind_is_named_with_its_remedy() {
    let repo = Repo::worked();
    repo.reject("shop-1").write(".git/refs/notes/review-brief.lock", "");
    let failed = repo
        .run("verdict shop-1 -m 'REVIEW PASSED:' --json")
        .exits(2)
        .says("review-brief.lock")
        .json();
    repo.run("doctor").says("review-brief.lock");
    repo.follow(&failed["next"][0], "").exits(0);
    assert_eq!(repo.pass("shop-1").records().len(), 2);
}

#[test]
fn a_process_killed_in_mid_write_loses_nothing() {
    let repo = Repo::worked();
    repo.reject("shop-1").script(
        ".git/hooks/reference-transaction",
        "#!/bin/sh\n[ \"$1\" = prepared ] && kill -KILL $(ps -o ppid= -p $PPID) $PPID\nexit 0\n",
    );
    assert_ne!(repo.run("verdict shop-1 -m 'REVIEW PASSED:'").code, 0);
    repo.sh("rm .git/hooks/reference-transaction");
    repo.is("rejected").run("doctor").says("review-brief.lock");
    repo.sh("rm .git/refs/notes/review-brief.lock && git fsck").exits(0);
    assert_eq!(repo.pass("shop-1").records().len(), 2);
}

#[test]
fn of_concurrent_verdicts_the_stricter_stands_until_one_follows_both() {
    let repo = Repo::worked();
    repo.publish().git("push -q origin work");
    repo.clone_as("other", "-b work").reject("shop-1").run("sync").exits(0);
    repo.pass("shop-1").pass("shop-1").run("sync").exits(0);
    assert_eq!(repo.is("rejected").json("shop-1 --release")["verdict_marker"], "REVIEW ISSUES");
    repo.pass("shop-1").is("passed");
    rewrite_note(&repo, |note| note.lines().rev().collect::<Vec<_>>().join("\n"));
    repo.is("passed");
}

#[test]
fn a_damaged_or_newer_record_holds_up_its_own_item_until_a_later_verdict() {
    let damages: [fn(String) -> String; 3] = [
        |note| note[..note.len() - 40].to_owned(),
        |note| note.replace("\"fix\"", "\"accept\""),
        |note| note.replace("\"v\":1", "\"v\":2"),
    ];
    for damage in damages {
        let repo = Repo::worked();
        rewrite_note(repo.pass("shop-1").reject("shop-1"), |note| {
            let (pass, rejection) = note.split_once('\n').unwrap();
            format!("{pass}\nsomebody's own line\n{}", damage(rejection.to_owned()))
        });
        repo.is("pending").run("status").says("warning: the record");
        repo.run("shop-2").never_says("unreadable-input");
        repo.pass("shop-1").is("passed").run("status").never_says("warning");
        assert!(repo.git("notes --ref=review-brief show").contains("somebody's own line"));
    }
}

#[test]
fn a_hand_written_line_releases_and_does_not_pass() {
    let repo = Repo::worked();
    repo.git("notes --ref=review-brief add -m 'REVIEW PASSED: shop-1 looks right'");
    repo.is("unreviewed").run("shop-1 --release").exits(1).says("RELEASED");
    repo.run("shop-2 --release").exits(3);
}

#[test]
fn the_index_is_disposable_and_changes_no_answer() {
    let repo = Repo::shop();
    for n in 0..10 {
        repo.write(format!("file{n}"), "x").commit("More (shop-1)").pass("shop-1 --since HEAD~");
    }
    let (answer, file) =
        (repo.is("passed").run("status --json").out, repo.dir.join(".git/review-brief/index"));
    let current = std::fs::read(&file).unwrap();
    let flipped: Vec<u8> =
        current.iter().enumerate().map(|(at, byte)| if at > 300 { !byte } else { *byte }).collect();
    for content in [&[][..], &current[..100], &flipped] {
        std::fs::write(&file, content).unwrap();
        assert_eq!(repo.run("status --json").out, answer);
    }
    repo.reject("shop-1").is("rejected").write(&file, current).is("rejected");
}

/// The repository that `fixtures/ledger-v1.txt` was written in. Its ids never vary.
fn fixture_repository() -> Repo {
    let repo = Repo::empty()
        .with_env("GIT_AUTHOR_DATE", "1700000000 +0000")
        .with_env("GIT_COMMITTER_DATE", "1700000000 +0000");
    repo.write(SETTINGS, include_str!("../fixtures/settings-v1.toml")).write("a.py", lines("a", 9));
    repo.write(
        EXPORT,
        r#"{"id":"x-1","title":"Title","description":"Do it.","acceptance_criteria":"one"}"#,
    )
    .commit("Start")
    .git("switch -qc work");
    repo.edit("a.py", "a line 5\n", "five\n").commit("Work (x-1)");
    repo
}

#[test]
fn a_version_1_ledger_and_settings_file_are_read_whole() {
    let repo = fixture_repository();
    let ledger: Vec<&str> = include_str!("../fixtures/ledger-v1.txt").lines().collect();
    let load = |count: usize| {
        repo.write("../note", ledger[..count].join("\n") + "\n")
            .git("notes --ref=review-brief add -f -C $(git hash-object -w ../note)")
    };
    load(1);
    let open = repo.is("rejected").json("x-1")["open_findings"].clone();
    assert_eq!(
        (column(&open, "line"), column(&open, "text")),
        (vec!["5".to_owned()], vec!["Spell it \"5\"\tnot é".to_owned()])
    );
    load(ledger.len());
    let log = repo.edit("a.py", "five", "5").commit("Fix (x-1)").is("passed").json("log x-1");
    assert_eq!(
        (column(&log["rounds"], "route"), &log["damaged"], &log["open_findings"]),
        (vec!["fix".to_owned(), "accept".to_owned()], &json!([]), &json!([]))
    );
    assert_eq!(
        (
            &log["rounds"][1]["verdicts"][0]["override"],
            &log["follow_ups"][0]["finding"]["priority"]
        ),
        (&json!("a reason"), &json!("P2"))
    );
    assert_eq!(repo.json("x-1")["checks"][0]["outcome"], "passed");
}

#[test]
fn change_ids_match_the_vectors() {
    let vectors: Value = serde_json::from_str(include_str!("../fixtures/change-ids.json")).unwrap();
    for vector in vectors.as_array().unwrap() {
        let repo = Repo::empty();
        for side in ["old", "new"] {
            repo.sh("git rm -rqf .");
            for (path, file) in vector[side].as_object().unwrap() {
                match file["mode"].as_str().unwrap_or("100644") {
                    "120000" => std::os::unix::fs::symlink(
                        file["text"].as_str().unwrap(),
                        repo.dir.join(path),
                    )
                    .unwrap(),
                    "100755" => _ = repo.script(path, file["text"].as_str().unwrap()),
                    _ => _ = repo.write(path, file["text"].as_str().unwrap()),
                }
            }
            repo.commit(side);
        }
        assert_eq!(
            repo.json("--no-item --since HEAD~")["change_id"],
            vector["change_id"],
            "{}",
            vector["name"]
        );
    }
}

#[test]
fn sync_restores_a_record_that_was_removed_before_it_was_published() {
    let repo = Repo::worked();
    repo.publish().pass("shop-1").run("sync").exits(0);
    repo.reject("shop-1").git("notes --ref=review-brief remove");
    repo.run("sync").exits(0);
    repo.is("rejected");
}
