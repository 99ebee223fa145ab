//! A person's review: in the editor, and with `--finding`.

use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

/// Copies the draft to `~/offered`, then types `~/typed` into it.
const EDITOR: &str = r#"#!/bin/sh
cp "$1" ~/offered
awk 'NR == FNR { if (sub(/^> /, "")) under = $0; else typed[under] = typed[under] $0 "\n"; next }
     FNR == 1 { printf "%s", typed[""] }
     { print }
     $0 != "" && $0 in typed { printf "%s", typed[$0]; delete typed[$0] }' ~/typed ~/offered > "$1""#;

/// `repo`, with an editor that puts each line of `typed` under the line that is quoted above it with `> `.
pub fn editing(repo: &Repo, typed: &str) -> Repo {
    repo.script(repo.outside("editor"), EDITOR).write(repo.outside("typed"), format!("{typed}\n"));
    repo.with_env("GIT_EDITOR", "~/editor")
}

const EDIT: &str = "verdict --edit --reviewer ben";

/// Each of a verdict's findings, as `path:line SEVERITY text`.
fn raised(verdict: &Value) -> Vec<String> {
    let findings = verdict["findings"].as_array().unwrap_or_else(|| panic!("{verdict:#}"));
    let row = |raised: &Value| {
        let part = |key: &str| raised["finding"][key].as_str().unwrap_or_default();
        format!("{}:{} {} {}", part("file"), part("line"), part("severity"), part("action"))
    };
    findings.iter().map(row).collect()
}

#[test]
fn what_is_typed_under_the_patch_is_a_finding_at_that_line() {
    let repo = reviewed("");
    repo.edit(TOTAL, "total line 40\n", "").write("dos é.txt", "one\r\ntwo\r\n");
    repo.git("rm -q src/cart/cart.py");
    let typed = format!(
        "REVIEW ISSUES: no\n\n# Why\nAt length.
> #   1. one\nNot met.
> +rounded 10\nWrong way.\n\n    round(x)\nnit: and ugly
> -total line 40\nBlocker: we need this
> diff --git a/{TOTAL} b/{TOTAL}\nSplit this file.
> -cart line 7\nStill used.
> +two\nnit: CRLF"
    );
    let verdict = editing(&repo, &typed).json(EDIT);
    let mut found = raised(&verdict);
    found.sort();
    assert_eq!(
        found,
        [
            "dos é.txt:2 NIT CRLF".to_owned(),
            format!("{TOTAL}: IMPORTANT Split this file."),
            format!("{TOTAL}:10 IMPORTANT Wrong way.\n\n    round(x)"),
            format!("{TOTAL}:10 NIT and ugly"),
            format!("{TOTAL}:39 BLOCKER we need this"),
            "src/cart/cart.py:7 IMPORTANT Still used.".to_owned(),
        ]
    );
    assert_eq!(
        repo.records()[0]["review"]["text"],
        "REVIEW ISSUES: no\n\n# Why\nAt length.\n\nAbout `1. one`:\nNot met."
    );
    let offered = repo.read("../offered");
    assert!(offered.find("\n+rounded 10\n").unwrap() < offered.find("\n# Assignment").unwrap());
    assert!(!offered.contains("the account\n"));
    assert_eq!(repo.sh("ls .git/review-brief/drafts").out, "");
}

#[test]
fn an_open_finding_is_closed_where_it_is_listed() {
    let repo = reviewed("");
    let findings = format!("--finding '{TOTAL}:10: first' --finding '{TOTAL}:11: second'");
    repo.review(&findings, "REVIEW ISSUES:");
    repo.edit(TOTAL, "rounded 10", "fixed 10").commit("Fix (shop-1)");
    let typed = "REVIEW PASSED:\n> #   │ first\nresolved\n> #   │ second\nresolved in part\n> +fixed 10\nnit: x";
    let verdict = editing(&repo, typed).json(EDIT);
    assert_eq!(
        raised(&verdict),
        [format!("{TOTAL}:10 NIT x"), format!("{TOTAL}:11 IMPORTANT second")]
    );
    editing(&repo, "REVIEW PASSED:\n> #   │ second\nRefuted: my mistake").run(EDIT).exits(0);
    repo.is("passed").run("").says("second refuted by ben: │ my mistake");
}

#[test]
fn a_refused_or_abandoned_draft_is_offered_again() {
    let repo = reviewed("");
    let refused = editing(&repo, "> +rounded 10\nAn hour's thought.").json(EDIT);
    assert_eq!((&refused["exit_code"], rules(&refused)), (&json!(3), vec!["marker".to_owned()]));
    assert!(refused["draft"].as_str().unwrap().ends_with(".diff"));
    assert!(repo.read(refused["draft"].as_str().unwrap()).contains("An hour's thought."));
    let quits = repo.with_env("GIT_EDITOR", r#"echo 'nit: more' >> "$1"; false"#);
    quits.run(EDIT).exits(2).says("exited with 1; the draft is kept in");
    repo.with_env("GIT_EDITOR", "no-such-editor").run(EDIT).exits(2).says("git config core.editor");
    assert!(repo.records().is_empty());
    let again = refused["next"].as_array().unwrap().last().unwrap();
    editing(&repo, "REVIEW ISSUES: now").follow(again, "").exits(0).says("by ben");
    repo.run("feedback")
        .says(":10: IMPORTANT: An hour's thought.")
        .says("the whole change: NIT: more");
}

#[test]
fn a_draft_moves_with_the_code_and_its_verdict_does_not() {
    let repo = reviewed("");
    editing(&repo, "REVIEW PASSED: fine\n> +rounded 10\nnit: stays");
    let meanwhile = format!("(echo top; cat {TOTAL}) > ~/new; cp ~/new {TOTAL}; ~/editor");
    assert_eq!(rules(&repo.with_env("GIT_EDITOR", meanwhile).json(EDIT)), ["change"]);
    for _ in 0..2 {
        assert_eq!(rules(&repo.json(EDIT)), ["marker"]);
    }
    let verdict = repo.json(&format!("{EDIT} -m 'REVIEW PASSED: read again'"));
    assert_eq!(raised(&verdict), [format!("{TOTAL}:11 NIT stays")]);
}

#[test]
fn nothing_typed_records_nothing_and_no_terminal_starts_no_editor() {
    let repo = reviewed("");
    repo.write("quote", "REVIEW PASSED: says the change\n");
    repo.run(EDIT).exits(3).says("the draft is empty");
    let only_the_patch = r#"grep 'says the change' "$1" > ~/new; cp ~/new"#;
    repo.with_env("GIT_EDITOR", only_the_patch).run(EDIT).exits(3).says("the draft is empty");
    editing(&repo, "REVIEW PASSED:").run("verdict").exits(2).says("-m TEXT, -F FILE or --edit");
    assert!(repo.records().is_empty());
}

#[test]
fn the_file_may_be_saved_as_editors_save_it() {
    let repo = reviewed("");
    editing(&repo, "REVIEW ISSUES: é\n> +rounded 10\nHere.");
    for filter in [
        "printf '\\357\\273\\277'; cat",
        "awk '{ printf \"%s\\r\\n\", $0 }'",
        "printf '\\377\\376'; iconv -f UTF-8 -t UTF-16LE",
        "sed 's/ *$//'",
        "grep -v '^[-# @]'",
    ] {
        let editor = format!("~/editor \"$1\"; ({filter}) < \"$1\" > ~/new; cp ~/new");
        let verdict = repo.with_env("GIT_EDITOR", editor).json(&format!("{EDIT} --dry-run"));
        assert_eq!(raised(&verdict), [format!("{TOTAL}:10 IMPORTANT Here.")], "{filter}");
        repo.sh("rm -r .git/review-brief/drafts").exits(0);
    }
    let on_the_line = r#"sed 's/+rounded 10/& is wrong/' "$1" > ~/new; cp ~/new"#;
    let verdict =
        repo.with_env("GIT_EDITOR", on_the_line).json(&format!("{EDIT} -m 'REVIEW PASSED:'"));
    assert_eq!(rules(&verdict), ["draft"]);
}

#[test]
fn a_script_raises_findings_under_every_protocol() {
    let repo = reviewed("");
    let three = format!(
        "--finding '{TOTAL}:10: a' --finding 'total.py:11-12: blocker: b' --finding './total.py:9: nit: c'"
    );
    for protocol in ["plain", "djinn", "bmad", "beo", "specseal"] {
        let args = format!("{three} --protocol {protocol} --dry-run");
        let verdict = repo.within("src/billing").review(&args, "REVIEW ISSUES:");
        let is_open: Vec<bool> =
            column(&verdict["findings"], "duty").iter().map(|it| it == "fix").collect();
        assert_eq!(is_open, [true, true, false], "{verdict:#}");
        assert!(raised(&verdict).iter().all(|finding| finding.starts_with(TOTAL)));
    }
    for (finding, text, rule) in [
        (format!("{TOTAL}:41: x"), "REVIEW ISSUES:", "citation"),
        ("../x:1: x".to_owned(), "REVIEW ISSUES:", "citation"),
        (format!("{TOTAL}:1: nit:"), "REVIEW ISSUES:", "finding"),
        (format!("{TOTAL}:1: x"), "REVIEW PASSED:", "verdict"),
    ] {
        assert_eq!(rules(&repo.review(&format!("--finding '{finding}'"), text)), [rule]);
    }
    repo.run("verdict -m 'REVIEW ISSUES:' --finding 'no place'").exits(2).says("PATH:LINE: TEXT");
    repo.pass(&format!("--finding '{TOTAL}:1: nit: x'")).is("passed");
}

#[test]
fn a_severity_makes_a_finding_outside_the_patch_too() {
    let repo = reviewed("");
    let typed = |marker| format!("{marker}: so\n> #   1. one\nHm.\nblocker: Not met.");
    editing(&repo, &typed("REVIEW PASSED")).run(EDIT).exits(3);
    repo.sh("rm -r .git/review-brief/drafts/*").exits(0);
    let verdict = editing(&repo, &typed("REVIEW ISSUES")).json(EDIT);
    assert_eq!(raised(&verdict), [": BLOCKER Not met."]);
}

#[test]
fn a_flag_stands_for_the_marker() {
    let repo = reviewed("");
    let verdict = |args: &str| repo.run(&format!("verdict --reviewer ben {args}"));
    verdict("--reject").exits(2).says("give your reasons");
    verdict("--approve --reject").exits(2);
    verdict("--approve -m 'REVIEW ISSUES: no'").exits(3).says("--approve");
    verdict(r#"--approve -m '{"verdict": "fix", "findings": []}'"#).exits(2).says("own verdict");
    assert!(repo.records().is_empty());
    verdict("--reject -m 'It loses cents.'").exits(0).says("git review-brief feedback");
    repo.is("rejected").run("feedback").says("IMPORTANT: It loses cents.");
    repo.edit(TOTAL, "rounded 10", "fixed 10").commit("Fix (shop-1)");
    // Without the flag, this would be the remains of a structured review.
    verdict("--approve -m 'Its \"verdict\": key is fine.\n```'").exits(0);
    verdict("--approve").exits(0);
    assert_eq!(column(&json!(repo.is("passed").records()), "by"), ["person"; 3]);
}

#[test]
fn questions_and_notes_hold_nothing_up_under_any_protocol() {
    let typed = "> +rounded 10\nClearer now.\nQuestion: Can it be negative?";
    for protocol in ["plain", "djinn", "bmad", "beo", "specseal"] {
        let repo = reviewed("");
        let args = format!("{EDIT} --approve --protocol {protocol}");
        let verdict = editing(&repo, typed).json(&args);
        assert_eq!(column(&verdict["findings"], "duty"), ["none"; 2], "{verdict:#}");
        repo.run("feedback").says(":10: NOTE: Clearer now.").says(":10: QUESTION: Can it be");
        for format in ["markdown", "github", "sarif", "gitlab"] {
            repo.run(&format!("report --format {format}")).says("Clearer now.").says("negative");
        }
    }
}

#[test]
fn a_comment_stays_on_its_file_when_the_users_folder_has_one_of_that_name() {
    let repo = reviewed("");
    repo.write("total.py", "at the root\n");
    let typing = editing(&repo, "REVIEW ISSUES:\n> +at the root\nHere.");
    assert_eq!(raised(&typing.within("src/billing").json(EDIT)), ["total.py:1 IMPORTANT Here."]);
}

#[test]
fn a_draft_from_an_earlier_release_opens_whole() {
    let repo = reviewed("");
    let kept = editing(&repo, "No marker.").json(EDIT)["draft"].as_str().unwrap().to_owned();
    let change = repo.json("")["change_id"].as_str().unwrap().to_owned();
    let brief = format!("Write.\nThis is change {change}.\n\n{}", repo.run("--patch").out);
    let quoted: String = brief.lines().map(|line| format!("> {line}\n")).collect();
    let typed = quoted
        .replace("> +rounded 10\n", "> +rounded 10\nWrong way.\n")
        .replace(">   1. one\n", ">   1. one\nblocker: Not met.\n");
    repo.sh(&format!("rm {kept}")).exits(0);
    repo.write(kept.replace("review.diff", "brief"), brief);
    repo.write(
        kept.replace("review.diff", "VERDICT_EDITMSG"),
        format!("REVIEW ISSUES: no\n{typed}"),
    );
    assert_eq!(
        raised(&repo.json(EDIT)),
        [format!("{TOTAL}:10 IMPORTANT Wrong way."), ": BLOCKER Not met.".to_owned()]
    );
}

#[test]
fn feedback_puts_an_agents_json_into_words() {
    let found = with(finding("IMPORTANT", TOTAL, 10), json!({ "fix": "round(x, 2)" }));
    let more = json!({ "summary": "It loses cents.", "residual_risks": ["Old invoices."] });
    let review = with(sidecar("SHIP-WITH-FIXES", &[found]), more);
    for reply in [review.to_string(), format!("I read it all.\n\n```json\n{review:#}\n```\n")] {
        let repo = reviewed("");
        assert_eq!(repo.review("", &reply)["recorded"], true);
        let feedback = repo.run("feedback");
        assert_eq!(feedback.out.contains("I read it all."), reply.starts_with('I'));
        let feedback = feedback.never_says("promoted_findings").never_says("```");
        feedback.says("It loses cents.").says("Risk: Old invoices.").says("round(x, 2)");
        assert_eq!(repo.json("feedback")["reviews"][0]["text"], reply);
    }
}
