//! One input as different editors and people write it: the same answer, or an error with the cause.

use crate::beo::{self, STATE};
use crate::bmad::{PATH, STORY};
use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};
use crate::specseal::{OPEN, report, sealed};

#[test]
fn a_story_keeps_its_checks_and_its_account_in_any_form() {
    let utf16 = format!("\u{feff}{STORY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let edits = [
        ("", ""),
        ("\n", "\r"),
        ("\n#", "\n #"),
        ("# ", "#\u{a0}"),
        ("\n- ", "\n-\u{a0}"),
        ("\n- `", "\n - `"),
        ("Review Findings", "Review\u{a0}Findings"),
        ("Acceptance Criteria", "Acceptance\u{a0}Criteria"),
        ("## Verification", "## Verification:"),
        ("## Verification", "## Verification ##"),
        ("<!-- moved here -->", "# Round"),
        ("\n<", "\n <"),
        ("contract>", "contract> "),
    ];
    let forms = edits.map(|(old, new)| {
        STORY.replace(old, new).replace("'in-review' #\u{a0}", "'in-review' # ").into_bytes()
    });
    let repo = Repo::worked();
    for form in forms.into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&form).into_owned();
        let brief = repo
            .write(PATH, form)
            .run(&format!("{PATH} --patch --json"))
            .never_says("LEAK_")
            .json();
        assert_eq!(brief["assignment"], "Round: half-even\n\n## Intent\n\nTotals round half-even. Refunds are **not** part of this.".replace("## ", if shown.contains("#\u{a0}") { "##\u{a0}" } else { "## " }), "{shown}");
        assert_eq!(
            column(&brief["criteria"], "text"),
            ["Given a tie, then it rounds to even"],
            "{shown}"
        );
        assert_eq!(
            column(&brief["checks"], "command"),
            [format!("grep -q rounded {TOTAL}")],
            "{shown}"
        );
        repo.sh("rm -rf ../room && git review-brief room --no-item --into ../room && cat ../room/stories/* | tr -d '\\0'").exits(0).says("Totals round").never_says("LEAK_");
    }
}

#[test]
fn what_is_nearly_a_story_or_is_empty_is_not_handed_over() {
    let repo = Repo::worked();
    repo.write(PATH, STORY.replace("---\n", ""))
        .run(PATH)
        .exits(2)
        .says("front matter")
        .never_says("LEAK_");
    repo.write(PATH, "\n").run(PATH).exits(2).says("is empty");
}

#[test]
fn criteria_are_found_under_any_form_of_their_heading() {
    let clean = "# Round\n\n## Acceptance Criteria\n- [x] One\n- Two\n\n## Out of scope\n- Three\n";
    let repo = Repo::worked();
    for (old, new) in [("Criteria", "Criteria ##"), (" ", "\u{a0}"), ("\n## ", "\n ## ")] {
        let brief = repo
            .write("task.md", clean.replace(old, new))
            .run("task.md --json")
            .never_says("[x]")
            .json();
        assert_eq!(
            (&brief["title"], column(&brief["criteria"], "text").join(",")),
            (&json!("Round"), "One,Two".to_owned()),
            "{new}"
        );
    }
}

#[test]
fn a_pattern_may_have_blanks_around_it_or_backslashes() {
    let repo = Repo::shop_with(
        "withhold = ['notes\\**', ' HANDOFF.md', 'a/\\[id\\].md']\n[[node]]\nid = 'tax'\nsources = ['src\\tax\\ ']",
    );
    for path in ["notes/a.txt", "HANDOFF.md", "a/[id].md"] {
        repo.write(path, "LEAK_");
    }
    let brief =
        repo.write("src/tax/a.py", "").run("shop-1 --patch --json").never_says("LEAK_").json();
    assert!(column(&brief["changed"], "owner").contains(&"tax".to_owned()));

    let scope = json!({ "files": { "allow": ["**"], "forbid": ["src/billing/** "] } });
    beo::ticketed(json!({ "scope": scope })).run("shop-1").exits(1).says("changed-outside-scope");
}

#[test]
fn a_ticket_is_never_read_as_laxer_than_it_was_meant() {
    beo::ticketed(json!({ "mode": "STRICT" })).run("shop-1").exits(2).says("mode: unknown variant");
    beo::ticketed(json!({ "mode": "strict", "strict": { "worktree_isolation": "true" } }))
        .run("shop-1")
        .exits(2)
        .says("strict.worktree_isolation");
    let repo = beo::ticketed(json!({}));
    repo.edit(STATE, "\"phase_sequence_id\": 4", "\"phase_sequence_id\": \"4\"").reject("shop-1");
    repo.run("report shop-1 --format beo --write")
        .exits(2)
        .says("a whole number as its phase_sequence_id");
}

#[test]
fn a_reviews_words_may_be_padded() {
    let nit = with(finding("NIT", TOTAL, 10), json!({ "priority": "p2 ", "kind": " fix" }));
    let verdict = reviewed("").review("shop-1", sidecar(" SHIP ", &[nit]));
    assert_eq!(
        (&verdict["route"], &verdict["findings"][0]["duty"]),
        (&json!("accept"), &json!("follow-up")),
        "{verdict:#}"
    );
}

#[test]
fn no_row_of_a_report_is_dropped() {
    let repo = sealed();
    for row in ["1 | 🔴 x | HERE | open | g", "> | 1 | 🔴 x | HERE | open | g |"] {
        assert_eq!(rules(&repo.review("", report(&[row], "no"))), ["needs-a-fix"], "{row}");
    }
    let clean = report(&[OPEN, "| 2 | 🟡 x | HERE | not a defect | g |"], "yes");
    for (old, new) in
        [("| # |", "| **#** |"), ("a fix:", "a Fix:"), ("## ", "##\u{a0}"), ("not a", "not\u{a0}a")]
    {
        let verdict = repo.review("--dry-run", clean.replace(old, new));
        assert_eq!(column(&verdict["findings"], "duty"), ["fix", "none"], "{new}: {verdict:#}");
    }
}

#[test]
fn a_feature_file_that_cannot_be_read_is_named_with_the_line() {
    let repo = Repo::worked();
    let path = "tests/acceptance/features/a.feature";
    let brief =
        repo.write(path, "Feature: f\n@slow\u{a0}@bead:shop-1\nScenario: s\n").json("shop-1");
    assert_eq!(column(&brief["scenarios"], "name"), ["s"]);
    repo.write(path, "Feature: f\n\n\n@bead:shop-1\nscenario: s\n")
        .run("shop-1")
        .says("a.feature is not Gherkin, near line 5");
}
