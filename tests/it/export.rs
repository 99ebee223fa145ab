//! Finding the export, and reading it as it really is.

use crate::harness::*;

fn brief_of(export: impl AsRef<[u8]>, args: &str) -> Ran {
    let repo = Repo::empty();
    repo.write(EXPORT, export).commit("Start").run(&format!("{args} --json"))
}

#[test]
fn every_ordinary_form_reads_as_the_clean_one() {
    let clean = r#"{"id":"x-1","title":"Café","acceptance_criteria":"- one\n- two"}"#;
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        format!("\u{feff}\r\n{clean}\r\n\r\n").into_bytes(),
        br#"{ "acceptance_criteria": "1. [x] one\\n2) two", "title": "Caf\u00e9", "id": "x\u002d1", "notes": null, "comments": null }"#.to_vec(),
        format!("{{\"_schema\":1}}\n{{\"_type\":\"memory\",\"id\":\"x-1\"}}\n{{\"id\":\"x-12\",\"title\":\"\\\"id\\\":\\\"x-1\\\"\"}}\n{clean}").into_bytes(),
        format!("{{\"dependencies\":[{{\"id\":\"x-1\"}}],\"id\":\"x-2\",\"notes\":\"{}\"}}\n{clean}", "long ".repeat(50_000)).into_bytes(),
        r#"{"_type":"issue","id":"x-1","title":"Café","description":"Acceptance:\n* one\n* two\n\nNotes:\n* no"}"#.into(),
        utf16,
    ];
    for form in forms {
        let brief = brief_of(form, "x-1").json();
        assert_eq!(
            (&brief["title"], column(&brief["criteria"], "text")),
            (&json!("Café"), vec!["one".to_owned(), "two".to_owned()])
        );
        assert!(!findings(&brief).contains(&"unreadable-input".to_owned()));
    }
}

#[test]
fn of_one_id_twice_the_newer_instant_wins_and_comments_are_united() {
    let newer = json!({ "id": "x-1", "title": "new", "updated_at": "2026-01-01T09:00:00-08:00", "comments": [{ "id": 1, "text": "a" }] });
    let older = json!({ "id": "x-1", "title": "old", "updated_at": "2026-01-01T10:00:00Z", "comments": [{ "id": "1", "text": "a" }, { "text": "b" }] });
    let dated = with(newer.clone(), json!({ "updated_at": "2026-01-02" }));
    for export in
        [format!("{newer}\n{older}"), format!("{older}\n{newer}"), format!("{dated}\n{older}")]
    {
        let brief = brief_of(export, "x-1").json();
        assert_eq!(
            (&brief["title"], &brief["reachability"][0]["carries"]),
            (&json!("new"), &json!(2))
        );
    }
}

#[test]
fn damage_stops_only_its_own_bead_and_is_never_quoted() {
    let export = b"{\"id\":\"x-1\"}\n{\"id\":\"x-2\",\"notes\":\"SECRET\n{\"id\":\"x-3\",\"notes\":\"SECRET\xff\"}\n<<<<<<< HEAD\n{\"id\":\"x-4\",\"title\":\"a\"}\n=======\n{\"id\":\"x-4\",\"title\":\"b\"}\n>>>>>>> SECRET\n";
    brief_of(export, "x-1")
        .exits(1)
        .says("unreadable-input: .beads/issues.jsonl, line 2, 3, 4, 6, 8")
        .never_says("SECRET");
    for (id, line) in [("x-2", "line 2"), ("x-3", "line 3"), ("x-4", "line 5")] {
        brief_of(export, id).exits(2).says(line).never_says("SECRET").json();
    }
}

#[test]
fn special_beads_say_what_they_are() {
    brief_of(r#"{"id":"x-1","status":"tombstone"}"#, "x-1").exits(2).says("deleted");
    brief_of(r#"{"id":"x-1","compaction_level":1}"#, "x-1").says("assignment-edited");
    brief_of(r#"{"id":"x-1","comment_count":3}"#, "x-1").says("3 comment(s), not exported");
    assert_eq!(
        brief_of(r#"{"id":"x-1","comment_count":3}"#, "x-1 --release")
            .says("3 comment(s), not exported")
            .json()["withheld_count"],
        3
    );
    brief_of("", "x-1").exits(2).says("no such bead");
}

#[test]
fn an_id_may_lose_its_prefix_where_that_is_unique() {
    let export =
        "{\"id\":\"My_app-web-abc.1\"}\n{\"id\":\"a-7\"}\n{\"id\":\"b-7\"}\n{\"id\":\"a-log\"}";
    assert_eq!(brief_of(export, "abc.1").json()["bead"], "My_app-web-abc.1");
    assert_eq!(brief_of(export, "show log").json()["bead"], "a-log");
    brief_of(export, "7").exits(2).says("a-7, b-7");
}

#[test]
fn the_search_goes_on_until_the_bead_is_found() {
    let repo = Repo::empty();
    let line = |id: &str| bead(id).to_string();
    let source = |repo: &Repo, id: &str| repo.json(id)["source"].as_str().unwrap().to_owned();
    repo.write(".beads/config.yaml", "")
        .commit("Start")
        .run("x-1")
        .exits(2)
        .says("bd export -o .beads/issues.jsonl")
        .says("export.git-add");
    repo.git("switch -q --orphan beads-sync");
    repo.write(EXPORT, line("x-sync")).commit("Sync").git("switch -q main");
    repo.write(".beads/metadata.json", r#"{"jsonl_export":"missing.jsonl"}"#)
        .write(".beads/config.yaml", "export:\n  path: mine.jsonl\n");
    repo.write(".beads/mine.jsonl", line("x-config"))
        .write(".beads/beads.jsonl", line("x-second"))
        .write(".beads/other.jsonl", line("x-other"));
    repo.write(EXPORT, line("x-base")).commit("Tracker").git("switch -qc work");
    repo.write(EXPORT, "").commit("Drop").write(EXPORT, line("x-new"));
    assert_eq!(source(&repo, "x-config"), ".beads/mine.jsonl (head)");
    assert_eq!(source(&repo, "x-second"), ".beads/beads.jsonl (head)");
    assert_eq!(source(&repo, "x-base"), ".beads/issues.jsonl (the base)");
    assert_eq!(source(&repo, "x-sync"), ".beads/issues.jsonl (the branch beads-sync)");
    repo.run("x-other").exits(2);
    repo.run("x-new").exits(1).says("uncommitted-assignment");
    repo.git("worktree add -q ../linked");
    assert_eq!(
        source(&repo.beside("linked"), "x-new"),
        ".beads/issues.jsonl (the main checkout, not committed)"
    );
    repo.write("../tracker/issues.jsonl", line("x-far"));
    assert!(
        source(&repo.with_env("BEADS_DIR", repo.outside("tracker")), "x-far").contains("BEADS_DIR")
    );
    assert!(source(repo.write(".beads/redirect", "../tracker\n"), "x-far").contains("redirect"));
}

#[test]
fn the_bases_export_reads_the_same_however_git_stores_it() {
    let repo = Repo::shop();
    let beads = |version: usize| {
        (0..400).map(move |n| with(bead(&format!("x-{n}")), json!({ "title": format!("v{}", version.min(n % 7)), "notes": lines(&n.to_string(), 30 + version * (n % 3)) }))).collect::<Vec<_>>()
    };
    repo.on_main(|repo| repo.beads(&beads(0))).git("merge -q main");
    (1..6).for_each(|version| _ = repo.beads(&beads(version)).commit("More"));
    let loose = repo.write("a", "").run("x-398").says("│ v0").says("assignment-edited").out;
    for packing in [
        "repack -adfq --window=0",
        "repack -adfq --window=1 --depth=50",
        "-c repack.useDeltaBaseOffset=false repack -adfq",
        "gc -q --aggressive",
    ] {
        repo.git(packing);
        assert_eq!(repo.run("x-398").out, loose, "{packing}");
    }
}

#[test]
fn a_large_export_may_gain_lose_and_reorder_beads() {
    let line = |n: usize| {
        with(bead(&format!("x-{n}")), json!({ "notes": lines(&n.to_string(), 400) })).to_string()
    };
    let repo = Repo::shop();
    repo.on_main(|repo| repo.write(EXPORT, (0..500).map(|n| line(n) + "\n").collect::<String>()))
        .git("merge -q main");
    let mut head: Vec<String> =
        (500..700).chain(100..300).chain((300..500).rev()).map(line).collect();
    head[550] = "not JSON".to_owned();
    head[599] = line(300).replace("Do it.", "Do less.");
    repo.write(EXPORT, head.join("\n")).work();
    repo.run("x-300")
        .says("Do it.")
        .says("assignment-edited")
        .says("issues.jsonl, line 551: not one");
    repo.run("x-699").says("issues.jsonl (head)").never_says("assignment-edited");
    repo.run("x-7").says("issues.jsonl (the base)");
}
