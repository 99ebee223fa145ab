//! The Markdown report, its rules, and the round record.

use crate::harness::*;
use crate::reviews::TOTAL;

pub const ITEM: &str = "seal/specs/7-round";
const FIX: &str = "````python\n# a | b\t \n```\nnew_name = 1  \n````\n";

pub fn sealed() -> Repo {
    let repo = Repo::shop();
    repo.write(
        format!("{ITEM}/routing.md"),
        "# Round\n\n| Axis | Answer |\n|---|---|\n| Branch | work |\n",
    );
    repo.write(
        format!("{ITEM}/overview.md"),
        "# Overview\n\n## Not verified\n\nLEAK_claim about `only_in_seal`\n",
    )
    .write("src/names.py", "real_name = 1\n")
    .work();
    repo
}

pub fn report(rows: &[&str], needs_a_fix: &str) -> String {
    let table = format!(
        "| # | Finding | Location | Verdict | Grounds |\n|---|---|---|---|---|\n{}",
        rows.join("\n").replace("HERE", &format!("`{TOTAL}:10`"))
    );
    let closing = format!(
        "Needs a fix: {needs_a_fix}\nLoses a record or crashes: no\n\n📋 code-review applied\n· compared: {TOTAL}:10, routing.md\n"
    );
    format!(
        "I read `real_name`.\n`gone_name` — NAME NOT IN TREE\n\n## Verdicts\n\n{table}\n\n## Paste-ready fixes\n\n{FIX}\n{closing}"
    )
}

pub const OPEN: &str = "| 🔴 1 | a \\| b is wrong | HERE, `src/cart/cart.py:3,9` | open | read |";

#[test]
fn each_rule_of_the_report_is_checked() {
    let repo = sealed();
    let good = report(&[OPEN], "yes");
    let beside = |row: &str| report(&[OPEN, row], "yes");
    let cases = [
        ("finding-id", beside("| R2-1 | 🟡 x | HERE | open | g |")),
        ("finding-id", beside("| 1b | ⬜ x | HERE | answered | g |")),
        ("finding-id", beside("| | x | HERE | answered | g |")),
        ("finding-id", beside("| 🟡 | x | HERE | noted | g |")),
        ("finding-id", beside("| ⬜ | x | HERE | open | g |")),
        ("finding-id", beside("| 1 | ⬜ x | HERE | open | g |")),
        ("carried-closure", beside("| 🟢 | round 1's finding 3 is closed | HERE | fixed | g |")),
        ("carried-closure", beside("| 🟢 | round 1's 🔴 3 is closed | HERE | confirmed | g |")),
        ("citation", beside("| 2 | 🟡 x | everywhere | open | g |")),
        ("citation", good.replace("cart.py:3", "cart.py:300")),
        ("citation", good.replace("cart.py:3,9", "cart.py:3,900")),
        ("proof", format!("| Target SHA | 1a2b3c4 |\n\n{}", good.split('📋').next().unwrap())),
        ("proof", format!("{good}· Not opened: `a/b.py`\n· compared: src/unread.py\n")),
        ("proof", format!("{good}\nNot opened: nothing\nOpened: `src/unread.py`\n")),
        ("fix", good.replace(FIX, "")),
        ("name-not-in-tree", good.replace("real_name", "only_in_seal")),
        ("proof", good.replace("routing.md", "src/unread.py")),
        ("proof", good.split('📋').next().unwrap().to_owned()),
        ("needs-a-fix", report(&[OPEN], "no")),
        ("needs-a-fix", report(&["| 1 | 🟡 x | HERE | deferred | g |"], "no")),
        ("report", good.replace("Needs a fix: yes", "")),
    ];
    for (rule, reply) in cases {
        assert_eq!(rules(&repo.review("", &reply)), [rule], "{reply}");
    }
    repo.feed("verdict -F -", beside("| R2-1 | 🟡 x | HERE | open | g |"))
        .exits(3)
        .says("| R2-1 | 🟡 x |");
    let closed = [
        "| 1 | 🟡 x | HERE | **deferred** #9 | g |",
        "| 2 | ⬜ x | tree | open | g |",
        "| ❓ | x | | out of verified scope | g |",
        "| 🔴 3 | x | HERE | agreed, fixed | g |",
    ];
    let verdict = repo.review("", report(&closed, "no"));
    assert_eq!(
        (&verdict["native_route"], column(&verdict["findings"], "level")),
        (&json!("Pass"), ["major", "minor", "note", "blocker"].map(String::from).to_vec())
    );
}

#[test]
fn the_habits_of_real_reports_are_read_rightly() {
    let repo = sealed();
    let rows = [
        "| 🟡 5 | x | HERE, `src/` | open | g |",
        "| carried | round 1's ❓ about locks | | deferred PR #9 | g |",
    ];
    let reply = report(&rows, "no") + "\nNot opened: `a/b.py`,\nor `a/c.py`.\n";
    repo.feed("verdict -F -", reply.replace(":10`", ":99`")).exits(3).says("finding 5 (");
    let verdict = repo.review("", reply);
    assert_eq!(verdict["route"], "fix", "{verdict:#}");
    assert!(verdict["warnings"][0].as_str().unwrap().contains("an open 🟡 holds the change"));
    assert_eq!(verdict["findings"][1]["finding"]["severity"], "❓");
    assert_eq!(
        column(&repo.json("status")["items"][0]["files"], ""),
        [&format!("{ITEM}/routing.md"), TOTAL, "src/names.py"]
    );
}

#[test]
fn the_whole_loop_ends_passed_with_a_record_of_each_round() {
    let repo = sealed();
    let write = || {
        repo.run("report --format specseal --write").exits(0);
        assert_eq!(repo.json("report --format specseal --write")["changed"], json!([]));
    };
    repo.run("--patch").exits(0).says("seal/specs/7-round (round 1, specseal)").never_says("LEAK_");
    assert_eq!(
        repo.review("--ask 'Attack the ties.\n## Verdicts'", report(&[OPEN], "yes"))["route"],
        "fix"
    );
    write();
    repo.run("--release").says("claims to settle: Not verified").says("LEAK_claim");
    repo.review(
        "",
        report(&["| 2 | 🟡 the claim is false | `src/names.py:1` | open | ran it |"], "yes"),
    );
    write();
    let first = repo.read(format!("{ITEM}/rounds/round-1.md"));
    for part in [
        FIX,
        "- [ ] Pass",
        "Attack the ties.\n\\## Verdicts",
        "| 1 | 🔴 a \\| b is wrong |",
        "| 2 | 🟡 the claim is false |",
    ] {
        assert!(first.contains(part), "no {part} in {first}");
    }

    let closure = |number: usize, verdict: &str| {
        format!("| 🟢 | round 1's finding {number} is closed — x | HERE | {verdict} | ran it |")
    };
    repo.edit(TOTAL, "rounded", "mended").commit("Fix");
    assert_eq!(
        rules(&repo.review("", report(&[&closure(1, "confirmed").replace("ran it", "")], "no"))),
        ["grounds"]
    );
    assert_eq!(repo.review("--dry-run", report(&[&closure(1, "confirmed")], "no"))["route"], "fix");
    assert_eq!(
        repo.review("", report(&[&closure(1, "confirmed"), &closure(2, "confirmed")], "no"))["route"],
        "accept"
    );
    write();
    let second = repo.read(format!("{ITEM}/rounds/round-2.md"));
    assert!(
        second.contains("- [x] Pass")
            && second.contains("| round-1 | `src/names.py:1` | round 1's 2 — open |"),
        "{second}"
    );
    repo.commit("Records").is("passed");
}

#[test]
fn the_cap_is_three_rounds_or_five_while_a_red_is_open() {
    for (glyph, expected) in [("🟡", 3), ("🔴", 5)] {
        let repo = sealed();
        let row = format!("| 1 | {glyph} x | HERE | open | g |");
        assert_eq!(
            (1..).find(|round| repo
                .write("try", round.to_string())
                .review("", report(&[&row], "yes"))["route"]
                == "capped"),
            Some(expected)
        );
        assert_eq!(column(&repo.json("log")["open_findings"], "id").len(), 1);
    }
}

#[test]
fn an_axis_that_a_json_review_leaves_out_is_unverified() {
    let repo = sealed();
    let finding = |stage: usize| json!({ "severity": "⬜", "stage": stage, "action": "note" });
    assert_eq!(rules(&repo.review("", json!({ "findings": [finding(2), finding(1)] }))), ["stage"]);
    let axes = json!([{ "axis": "Error paths", "status": "pass" }, { "axis": "rounding", "status": "pass" }]);
    repo.review("", json!({ "findings": [finding(1)], "axes": axes }));
    let record =
        repo.run("report --format specseal").exits(0).never_says("axis of error paths").out;
    assert_eq!(record.matches("| ❓ |").count(), 9);
}

#[test]
fn an_item_may_live_in_the_git_directory_and_a_foreign_record_is_kept() {
    let repo = sealed();
    repo.sh("mv seal .git/ && git commit -qam 'Keep it private'").exits(0);
    repo.review("7-round", report(&[OPEN], "yes"));
    let record = format!(".git/{ITEM}/rounds/round-1.md");
    repo.write(&record, "by hand")
        .run("report --format specseal --write")
        .exits(2)
        .says("left as it is");
    repo.sh(&format!("rm {record} && git review-brief report --format specseal --write")).exits(0);
    assert!(repo.read(record).contains(FIX) && repo.git("status --porcelain").is_empty());
}

#[test]
fn a_row_answers_only_the_findings_that_it_names() {
    let repo = sealed();
    repo.review(
        "",
        report(&[OPEN, "| 2 | 🟡 y | `src/names.py:1`, `os.path.join` | open | g |"], "yes"),
    );
    let open = |rows: &[&str], needs_a_fix: &str| {
        let verdict = repo.write("fix", "").review("--dry-run", report(rows, needs_a_fix));
        assert!(rules(&verdict).is_empty(), "{verdict:#}");
        column(&verdict["findings"], "duty").iter().filter(|duty| *duty == "fix").count()
    };
    assert_eq!(
        open(&["| 3 | 🔴 Round 1's finding 1 was fixed with a crash | HERE | open | g |"], "yes"),
        3
    );
    assert_eq!(open(&["| 🟢 | the imports are in order | HERE | confirmed | g |"], "no"), 2);
    assert_eq!(open(&["| 1 | 🔴 round 1's finding 1 | HERE | fixed only in part | g |"], "yes"), 2);
    assert_eq!(
        open(&["| 🟢 | round 1's findings 1 and 2 are closed | HERE | confirmed | g |"], "no"),
        0
    );
    assert!(
        rules(
            &repo.review("", report(&["| 🟢 | round 1's finding 1 | HERE | verified | g |"], "no"))
        )
        .contains(&"carried-closure".to_owned())
    );
    assert_eq!(
        rules(&repo.review("", report(&["| new 🔴 | z | HERE | unfixed | g |"], "yes"))),
        ["finding-id"]
    );
}

#[test]
fn an_instruction_or_a_script_among_the_rounds_is_reviewed() {
    let names = ["round-1.md", "round-1-fixes.md", "CLAUDE.md", ".codex/prompts/a.md", "probe.py"];
    let files = names.map(|name| (format!("{ITEM}/rounds/{name}"), name.starts_with("round")));
    crate::beo::assert_withheld(&Repo::shop(), &files, "text\n");
}

#[test]
fn a_slip_in_a_report_warns() {
    let repo = sealed();
    let warnings = |reply: String| {
        let verdict = repo.review("--dry-run", reply);
        assert_eq!(verdict["route"], "fix", "{verdict:#}");
        column(&verdict["warnings"], "").join("\n")
    };
    let good = report(&[OPEN], "yes");
    assert_eq!(warnings(good.clone() + "· verdict: 🔴 1 · 🟡 0 · 🟢 0 · ❓ 0\n"), "");
    assert!(warnings(good.clone() + "· verdict: 🔴 1 · 🟡 2\n").contains("the tally says 🟡 2"));
    assert!(warnings(good.replacen(":10`", "`", 1)).contains("cites no line"));
    let two = report(&[OPEN, "| 2 | 🔴 y | HERE | open | g |"], "yes");
    assert!(
        warnings(two.clone())
            .starts_with("finding 2 (src/billing/total.py:10) is 🔴 and has no fix")
    );
    assert!(warnings(two.replace("# a | b", "# finding 2")).starts_with("finding 1 ("));
    assert_eq!(warnings(two.replace(FIX, &format!("For 🔴 1 and 🔴 2:\n{FIX}"))), "");
    repo.write("tests/test_tmp_ties.py", "");
    assert!(warnings(good).contains("left over: tests/test_tmp_ties.py"));
}

#[test]
fn a_name_in_seals_own_settings_is_in_the_tree() {
    let reply = report(&[OPEN], "yes").replace("real_name", "record_language");
    assert_eq!(
        sealed().write("seal/config.md", "record_language").review("", reply)["route"],
        "fix"
    );
}

#[test]
fn the_report_and_the_two_to_do_files_are_written_and_only_added_to() {
    let repo = sealed();
    let lists = "## Regression tests to plant\n\n- `tests/test_a.py`: a tie | rounds\n  to even\n\n\
        ## Facts for the evidence ledger\n\n| Fact | Row |\n|---|---|\n| ✅ Ties are rare | T1 |\n| Nothing rounds twice | T2 |\n\n## Verdicts";
    let first = report(&[OPEN], "yes").replace("## Verdicts", lists);
    let read = |name: &str| repo.read(format!("{ITEM}/{name}"));
    let id = repo.review("", &first)["change_id"].clone();
    repo.run("report --format specseal --write").exits(0);
    assert_eq!(
        (read("rounds/round-1-report.md"), &repo.json("")["change_id"]),
        (first.clone(), &id)
    );
    let test = "| `tests/test_a.py`: a tie \\| rounds to even | `tests/test_a.py` | round 1, reviewer | open |";
    assert!(read("tests-todo.md").contains(test), "{}", read("tests-todo.md"));
    assert!(read("evidence-todo.md").contains("\n| Ties are rare — T1 |"));
    assert!(read("evidence-todo.md").contains("\n| Nothing rounds twice — T2 |"));

    let drained = read("evidence-todo.md") + "\ndrained\n";
    repo.write(format!("{ITEM}/evidence-todo.md"), &drained).edit(TOTAL, "rounded", "fixed");
    repo.write(format!("{ITEM}/rounds/round-2-report.md"), "by hand");
    repo.review("", first.replace("- `tests/test_a.py`:", "None needed for"));
    repo.run("report --format specseal --write")
        .exits(0)
        .says("says `drained`")
        .says("left as it is");
    assert!(read("evidence-todo.md").starts_with(&format!("{drained}\n## Round 2\n")));
    assert!(
        !read("tests-todo.md").contains("Round 2") && read("rounds/round-2-report.md") == "by hand"
    );
}

/// A round record as SpecSeal's own generator lays it out.
fn outside_record(rows: &[&str]) -> String {
    let table = report(rows, "yes").split_once("## Verdicts").unwrap().1.replace("📋", "");
    format!(
        "# Round\n\n| Field | Value |\n|---|---|\n| Target SHA | 1a2b3c4 |\n\n## Verdicts{table}"
    )
}

fn round_file(number: usize) -> String {
    format!("{ITEM}/rounds/round-{number}.md")
}

const OUTSIDE_ROW: &str = "| 1 | 🔴 LEAK_row | `src/names.py:1` | open | LEAK_grounds |";
const FINE: &str = "| 🟢 | the rest is right | HERE | confirmed | read |";
const CLOSURE: &str = "| 🟢 | round 1's finding 1 is closed — x | HERE | confirmed | ran it |";

#[test]
fn another_tools_open_rows_cross_after_a_first_verdict_and_need_answers() {
    let repo = sealed();
    let fixed = "| 2 | 🟡 LEAK_fixed | HERE | **fixed** `1a2b3c4` | g |";
    repo.write(round_file(1), outside_record(&[OUTSIDE_ROW, fixed]));
    repo.run("--patch")
        .says("round 2")
        .says("open rows of round records: 1 row")
        .never_says("LEAK_");
    for command in ["--json", "log", "status", "room ../room"] {
        repo.run(command).never_says("LEAK_");
    }
    let clean = report(&[FINE], "no");
    repo.feed("verdict -F - --json --dry-run --resolved all", &*clean)
        .says("1 open finding")
        .never_says("LEAK_");
    assert_eq!(repo.review("--dry-run", report(&[CLOSURE], "no"))["route"], "accept");
    assert_eq!(repo.review("--resolved all", &clean)["route"], "fix");

    assert_eq!(column(&repo.json("")["open_findings"], "text"), ["LEAK_row"]);
    repo.run("").never_says("LEAK_fixed").never_says("LEAK_grounds");
    assert_eq!(repo.review("--dry-run", &clean)["route"], "fix");
    assert_eq!(repo.review("--reviewer other", report(&[CLOSURE], "no"))["route"], "accept");
    assert_eq!(repo.json("")["open_findings"], json!([]));
    repo.run("report --format specseal --write").exits(0).says("round-2.md");
    repo.commit("Records").is("passed");
}

#[test]
fn deleting_a_record_answers_none_of_its_rows() {
    let repo = sealed();
    repo.write(round_file(1), outside_record(&[OUTSIDE_ROW])).commit("Record").git("tag before");
    repo.git(&format!("rm -q {}", round_file(1)));
    repo.edit(TOTAL, "rounded", "fixed").commit("Tidy");
    assert_eq!(repo.review("--since before", report(&[FINE], "no"))["route"], "fix");
}

#[test]
fn a_reviewer_that_run_starts_gets_those_rows_in_its_second_prompt() {
    let repo = sealed();
    repo.write(round_file(1), outside_record(&[OUTSIDE_ROW]));
    let (reply, prompt) = (repo.outside("reply"), repo.outside("prompt"));
    let command = format!("run --command 'cat > {}; cat {}'", prompt.display(), reply.display());
    repo.write(&reply, report(&[FINE], "no")).run(&command).exits(0).never_says("LEAK_");
    assert!(!repo.read(&prompt).contains("LEAK_"));
    repo.write(&reply, report(&[CLOSURE], "no")).run(&command).exits(0);
    assert!(repo.read(&prompt).contains("LEAK_row"));
    repo.commit("Records").is("passed");
}

#[test]
fn another_tools_rounds_answer_each_other_and_count_towards_the_cap() {
    let repo = sealed();
    repo.write(round_file(1), outside_record(&[OUTSIDE_ROW]));
    repo.write(round_file(3), outside_record(&[CLOSURE]))
        .run("")
        .says("round 4")
        .never_says("open rows");
    assert_eq!(
        repo.review("", report(&["| 2 | 🟡 x | HERE | open | g |"], "yes"))["route"],
        "capped"
    );
}

#[test]
fn a_record_that_the_generator_made_from_our_report_raises_nothing_twice() {
    let repo = sealed();
    repo.review("", report(&[OPEN], "yes"));
    let brief = repo.write(round_file(1), outside_record(&[OPEN])).write("fix", "").json("");
    assert_eq!((column(&brief["open_findings"], "id").len(), &brief["round"]), (1, &json!(2)));
}

#[test]
fn a_round_record_is_read_as_people_save_it_or_named() {
    let (repo, record) = (sealed(), outside_record(&[OUTSIDE_ROW]));
    let utf16 = format!("\u{feff}{record}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{}", record.replace('\n', "\r\n")).into_bytes(), utf16] {
        repo.write(round_file(1), saved).run("").exits(0).says("open rows of round records: 1 row");
    }
    for torn in ["LEAK_prose".to_owned(), outside_record(&["| 1 | 🔴 LEAK_short |"])] {
        repo.write(round_file(1), torn)
            .run("")
            .exits(1)
            .says("no whole Verdicts table")
            .never_says("LEAK_");
    }
    let long = outside_record(&[FINE; 1001]);
    repo.write(round_file(1), long).run(ITEM).exits(2).says("over the limit of 1000 rows");
}

#[test]
fn no_round_record_leaks_before_a_verdict() {
    let repo = sealed();
    let pieces = vec![
        "|",
        "\n",
        "\r\n",
        " 1 ",
        "🔴",
        "🟡",
        "`LEAK_/a.py:3`",
        "LEAK_x",
        "open",
        "```",
        "round 1's finding 1",
    ];
    let text = proptest::collection::vec(proptest::sample::select(pieces), 0..40);
    let check = |pieces: Vec<&str>| {
        repo.write(round_file(1), outside_record(&[OUTSIDE_ROW]));
        repo.write(round_file(2), outside_record(&[&format!("| {}", pieces.concat())]));
        repo.run("--json").never_says("LEAK_").json();
        repo.feed("verdict -F - --dry-run --json", report(&[FINE], "no")).never_says("LEAK_");
        Ok(())
    };
    seeded(16).run(&text, check).unwrap();
}
