//! Related points to the unchanged files that a change bears on.

use crate::harness::*;

const TOTALS: &str = "def total(prices):\n    return round(sum(prices), 2)\n";
const CALLER: &str = "from totals import total\n\ncharge(total(cart))\n";

/// On `main`: a function, its caller, its test, and a table that three commits changed with it.
fn billing() -> Repo {
    let repo = Repo::empty();
    repo.write("src/checkout.py", CALLER).write("tests/test_totals.py", "pass\n");
    repo.write("src/other.py", "def other(prices):\n    return prices\n");
    repo.write("src/totals.py", TOTALS).commit("Start");
    for n in 1..=3 {
        repo.write("src/totals.py", format!("{TOTALS}\n\n\n\n# {n}\n"));
        repo.write("db/rates.sql", format!("{n}\n")).commit("Rates");
    }
    repo
}

fn work(repo: &Repo) -> &Repo {
    repo.git("switch -qc work");
    repo.edit("src/totals.py", ", 2)", ", 3)").commit("Round finer")
}

fn brief(repo: &Repo) -> Value {
    repo.json("--no-item --patch")
}

/// The paths, sorted.
fn listed(brief: &Value) -> Vec<String> {
    let mut paths = column(&brief["related"], "path");
    paths.sort();
    paths
}

const USUAL: [&str; 3] = ["db/rates.sql", "src/checkout.py", "tests/test_totals.py"];

#[test]
fn it_names_the_caller_the_partner_and_the_test_and_nothing_else() {
    let repo = billing();
    let brief = brief(work(&repo));
    assert_eq!(
        brief["related"],
        json!([
            { "path": "src/checkout.py", "line": 3, "why": "uses `total`" },
            { "path": "tests/test_totals.py", "line": null, "why": "the test of totals.py" },
            { "path": "db/rates.sql", "line": null, "why": "changed with totals.py in 3 of 4 commits" },
        ])
    );
    assert_eq!(brief["related_gaps"], json!([]));
    repo.run("--no-item --patch").says("src/checkout.py:3 uses `total`").never_says("charge(");
}

#[test]
fn a_room_and_a_reviewer_get_it_and_the_plain_brief_does_not() {
    let repo = billing();
    work(&repo).run("--no-item").never_says("Related");
    assert_eq!(repo.json("--no-item")["related"], Value::Null);
    repo.run("room --no-item --into ../room").exits(0);
    assert!(repo.read("../room/REVIEW_BRIEF.md").contains("src/checkout.py:3"));
    repo.script("../robot", "#!/bin/sh\ncat > ~/prompt; echo 'REVIEW PASSED: fine'\n");
    repo.run("run --no-item --command ~/robot").exits(0);
    let prompt = repo.read("../prompt");
    assert!(prompt.contains("checkout.py:3"));
}

#[test]
fn it_lists_six_at_most() {
    let repo = billing();
    for n in 0..15 {
        repo.write(format!("src/caller{n}.py"), CALLER);
    }
    work(repo.commit("Callers")).edit("src/totals.py", "(prices):", "(prices, tax):");
    assert_eq!(listed(&brief(&repo)).len(), 6);
}

#[test]
fn a_namesake_and_a_name_from_a_library_are_no_reason() {
    let repo = Repo::empty();
    let uses = "const text = readFileSync(path);\nitems.forEach(show);\n";
    repo.write(
        "a/store.js",
        "function close() {\n  one();\n}\nfunction loadAll() {\n  one();\n}\n",
    );
    repo.write("b/other.js", format!("{uses}socket.close();\n")).write("b/user.js", "loadAll();\n");
    repo.write("b/namesake.js", "function loadAll() {\n}\n").commit("Start").git("switch -qc work");
    repo.edit("a/store.js", "  one();", uses).edit("a/store.js", "  one();", "  two();");
    assert_eq!(brief(&repo)["related"], json!([]));
}

#[test]
fn a_name_from_a_library_is_not_taken_for_the_projects_own() {
    let repo = Repo::empty();
    repo.write("db/pool.py", "def create_connection():\n    pass\n")
        .write("net/client.py", "import socket\n");
    repo.commit("Start").git("switch -qc work");
    repo.write("net/client.py", "from socket import create_connection\n\ncreate_connection()\n");
    assert_eq!(brief(&repo)["related"], json!([]));
    repo.write("net/client.py", "from db.pool import create_connection\n\ncreate_connection()\n");
    assert_eq!(listed(&brief(&repo)), ["db/pool.py"]);
}

#[test]
fn it_follows_a_removal_and_a_move_in_uncommitted_work() {
    let repo = billing();
    repo.git("switch -qc work");
    let says = |words: &str| drop(repo.run("--no-item --patch").says(words));
    repo.git("mv src/totals.py src/sums.py");
    says("src/checkout.py:1 uses `totals`");
    repo.git("rm -qf src/sums.py");
    says("src/checkout.py:1 uses `totals`");
}

#[test]
fn account_is_never_named_and_lends_no_word() {
    let repo = billing();
    let story = |notes: &str| crate::bmad::STORY.replace("LEAK_findings", notes);
    repo.write(SETTINGS, "withhold = ['private/*.py']\n").write("src/leak.py", "secret_word()\n");
    for n in 0..5 {
        repo.write("src/totals.py", format!("{TOTALS}\n\n\n\n# 1{n}\n"));
        repo.write("private/test_totals.py", format!("{CALLER}{n}"));
        repo.write("private/diary.py", format!("secret_word({n})\n"));
        repo.write("stories/totals.md", story(&format!("total {n}")));
        repo.beads(&[with(bead("shop-1"), json!({ "notes": format!("total {n}") }))]);
        repo.commit("SUBJECT total\n\nBODY");
    }
    work(&repo).write("private/diary.py", "").commit("Diary");
    let brief = brief(&repo);
    assert_eq!(listed(&brief), USUAL[1..]);
    repo.edit("stories/totals.md", "total 4", "secret_word");
    repo.edit("stories/totals.md", "Round in one place", "Round once");
    let changed = repo.json("--no-item --patch");
    assert_eq!(column(&changed["changed"], "withheld"), ["true", "false", "true"]);
    assert_eq!(changed["related"], brief["related"]);
}

#[test]
fn the_changes_own_commits_are_not_history() {
    let repo = billing();
    work(&repo);
    for content in ["1", "2", "3", "def other(prices):\n    return prices\n"] {
        let totals = repo.read("src/totals.py") + "#\n";
        repo.write("src/totals.py", totals).write("src/other.py", content).commit("Both");
    }
    assert_eq!(listed(&brief(&repo)), USUAL);
}

#[test]
fn files_as_people_save_them_and_odd_settings_change_nothing() {
    let repo = billing();
    let utf16: Vec<u8> =
        format!("\u{feff}{CALLER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write("a/bom.py", "\u{feff}totals.total(cart)\r\n").write("a/utf16.py", utf16);
    repo.write("a/odd\n\x1b.py", b"# caf\xe9\ntotals.total(cart)\n");
    repo.write("a/binary.py", "\0 totals.total(cart)\n")
        .write("a/min.js", "totals.total(cart);".repeat(99));
    repo.write("a/large.py", CALLER.repeat(30_000)).commit("Files");
    for setting in
        ["diff.relative true", "log.showRoot false", "color.ui always", "log.follow true"]
    {
        repo.git(&format!("config {setting}"));
    }
    let inside = work(&repo).edit("src/totals.py", "(prices):", "(prices, tax):").within("tests");
    let brief = brief(&inside);
    let found = ["a/bom.py", "a/odd\n\x1b.py", "a/utf16.py"];
    assert_eq!(listed(&brief), [&found[..], &USUAL].concat());
    assert_eq!(brief["related_gaps"], json!(["the contents of 1 file over 1 MiB"]));
    let text = inside.run("--no-item --patch");
    text.says("a/utf16.py:3").says("in 3 of 4 commits").says("a/odd\\n\\u{1b}.py:2");
}

/// A clone of `billing` with the branch `work`, and with forty more files in folders of their own.
fn cloned(flags: &str) -> Repo {
    let repo = billing();
    for n in 0..40 {
        repo.write(format!("lib/m{n}/file.py"), lines(&n.to_string(), 2));
    }
    repo.write("lib/totals.md", "total\n").commit("More").publish();
    work(&repo).git("push -q origin work");
    repo.git("-C ../origin.git config uploadpack.allowFilter true");
    repo.clone_as("clone", &format!("--branch work {flags}"))
}

fn objects(repo: &Repo) -> usize {
    repo.git("cat-file --batch-all-objects --batch-check").lines().count()
}

/// The brief of a clone, for which git fetches no more than for the plain brief.
fn brief_without_fetching(clone: &Repo, args: &str) -> Value {
    clone.json(&format!("--no-item {args}"));
    let before = objects(clone);
    let brief = clone.json(&format!("--no-item --patch {args}"));
    assert_eq!(objects(clone), before);
    brief
}

#[test]
fn a_shallow_clone_says_where_its_history_ends() {
    let brief = brief(&cloned("--depth 2 --no-single-branch"));
    assert_eq!(
        brief["related_gaps"],
        json!(["the history beyond 2 commits: this clone is shallow"])
    );
    assert!(listed(&brief).contains(&"src/checkout.py".to_owned()));
}

#[test]
fn a_blobless_clone_with_a_checkout_lacks_nothing() {
    let brief = brief_without_fetching(&cloned("--filter=blob:none"), "");
    assert_eq!(brief["related_gaps"], json!([]));
    assert!(USUAL.iter().all(|path| listed(&brief).contains(&(*path).to_owned())));
}

#[test]
fn a_blobless_clone_counts_the_files_that_it_lacks_and_fetches_none() {
    let brief = brief_without_fetching(&cloned("--filter=blob:none --no-checkout"), "--head HEAD");
    let gap = "the contents of 44 files that this clone has not fetched";
    assert_eq!(brief["related_gaps"], json!([gap]));
    assert_eq!(listed(&brief), ["db/rates.sql", "tests/test_totals.py"]);
}

#[test]
fn a_treeless_clone_says_that_it_has_no_history_and_fetches_no_tree() {
    let brief = brief_without_fetching(&cloned("--filter=tree:0"), "");
    let gaps = column(&brief["related_gaps"], "");
    assert!(matches!(&gaps[..], [gap] if gap.starts_with("the history: this partial")), "{gaps:?}");
    assert!(!listed(&brief).contains(&"db/rates.sql".to_owned()));
    assert!(listed(&brief).contains(&"src/checkout.py".to_owned()));
}

#[test]
fn a_failure_is_a_gap_and_not_an_error() {
    let repo = billing();
    let object = |name: &str| {
        let id = repo.git(&format!("rev-parse {name}"));
        repo.dir.join(".git/objects").join(&id[..2]).join(&id[2..])
    };
    work(&repo);
    std::fs::remove_file(object("main~2^{tree}")).unwrap();
    let ran = repo.run("--no-item --patch").exits(0);
    ran.says("NOT SEARCHED: the history: git log failed").says("src/checkout.py:3");

    let damaged = object("main:src/other.py");
    std::fs::remove_file(&damaged).unwrap();
    repo.write(damaged, "not an object");
    let ran = repo.run("--no-item --patch").exits(0);
    ran.says("NOT SEARCHED: any file: cannot read object").says("+++ b/src/totals.py");
}
