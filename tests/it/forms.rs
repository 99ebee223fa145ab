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
        ("\n\n### Review Findings\n\n", "\r\r### Review Findings\r\r"),
        ("\n#", "\n #"),
        ("### Review", "   ### Review"),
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
    repo.commit("Add it")
        .write(PATH, STORY)
        .run(PATH)
        .exits(2)
        .says("--assignment head")
        .never_says("LEAK_");
    repo.run(&format!("{PATH} --assignment head")).says("Totals round").never_says("LEAK_");
    repo.write("task.md", "\n").run("task.md").exits(2).says("is empty");

    let repo = Repo::worked();
    repo.on_main(|repo| repo.write("task.md", "Round it")).git("rebase -q main");
    repo.pass("task.md")
        .is("passed")
        .on_main(|repo| repo.write("task.md", ""))
        .git("rebase -q main");
    repo.is("stale");
}

#[test]
fn a_document_that_only_speaks_of_stories_is_shown_whole() {
    let text =
        "# Guide\n\n---\n\nNote: never delete.\n\n---\n\n<intent-contract> opens the intent.\n";
    Repo::worked().write("guide.md", text).run("diff shop-1").says("+Note: never delete.");
}

#[test]
fn what_is_nested_in_a_story_is_no_heading_of_it() {
    let story = STORY
        .replace("## Intent\n", "## Intent\n```yaml\n  # Debug logging stays off\n```\n")
        .replace("the total\n", "the total\n  # change log level\n")
        .replace(
            "Triage Log\n",
            "Triage Log\n- 10%\r50%, and replaced:\n  ## Design Notes\n  LEAK_log\n",
        );
    let repo = Repo::worked();
    let brief =
        repo.write(PATH, &story).run(&format!("{PATH} --patch --json")).never_says("LEAK_").json();
    assert!(brief["assignment"].as_str().unwrap().ends_with("part of this."));
    assert_eq!(column(&brief["criteria"], "text").len(), 1);
    repo.run(&format!("room {PATH} --into ../room")).exits(0);
    assert_eq!(repo.read(format!("../room/{PATH}")).lines().count(), story.lines().count());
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
        "withhold = ['notes\\**', ' HANDOFF.md', 'a/\\[id\\].md', 'a/\\(b\\).md']\n[[node]]\nid = 'tax'\nsources = ['src\\tax\\ ']",
    );
    for path in ["notes/a.txt", "HANDOFF.md", "a/[id].md", "a/(b).md"] {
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
    let repo = beo::ticketed(json!({ "mode": "Quick" }));
    repo.edit(beo::TICKET, "Quick", "quick")
        .run("shop-1")
        .exits(2)
        .says("(the base) is not a ticket")
        .says("--assignment head");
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
fn no_row_of_a_report_is_dropped_and_no_prose_becomes_one() {
    let repo = sealed();
    for row in ["1 | 🔴 x | HERE | open | g", "> | 1 | 🔴 x | HERE | open | g |"] {
        assert_eq!(rules(&repo.review("", report(&[row], "no"))), ["needs-a-fix"], "{row}");
    }
    let aside = "\n\nThe guard is a || b || c. The author wrote:\n\n> | 🔴 3 | x | HERE | open | g |\n\n## Paste";
    let clean = report(&[OPEN, "| 2 | 🟡 x | HERE | not a defect | g |"], "yes");
    for (old, new) in [
        ("| # |", "| **#** |"),
        ("a fix:", "a Fix:"),
        ("## ", "##\u{a0}"),
        ("not a", "not\u{a0}a"),
        ("\n\n## Paste", aside),
        ("routing.md\n", "routing.md\n\n- needs a fix: finding 1\n"),
    ] {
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
