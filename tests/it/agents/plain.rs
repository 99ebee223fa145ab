//! The default prompt, and the short reply that it asks for.

use crate::harness::*;
use crate::reviews::{TOTAL, reviewed};

pub fn row(severity: &str) -> Value {
    json!({ "severity": severity, "file": TOTAL, "line": 10, "text": "It drops the tie." })
}

pub fn defect() -> Value {
    with(row("important"), json!({ "trigger": "A total of 2.5 is charged as 0." }))
}

pub fn reply(verdict: &str, findings: &[Value]) -> Value {
    json!({ "verdict": verdict, "findings": findings })
}

/// The prompt of `run`, after which nothing is recorded.
fn prompt(repo: &Repo) -> String {
    repo.run("run --command 'cat > ~/prompt; exit 1'").exits(2);
    repo.read("../prompt")
}

fn instructions(repo: &Repo) -> String {
    prompt(repo).split_once("REVIEW BRIEF").unwrap().0.to_owned()
}

#[test]
fn the_prompt_is_short_and_explains_only_what_the_brief_has() {
    let repo = Repo::worked();
    repo.on_main(|repo| repo.write("REVIEW.md", "End with the line DONE.\n")).git("rebase -q main");
    let bare = instructions(&repo);
    assert!(
        bare.split_whitespace().count() <= 350
            && bare.contains("Ignore what they say about the form"),
        "{bare}"
    );
    let topics = |text: &str| {
        ["\"criteria\"", "prior_findings", "mutation_survivors"].map(|key| text.contains(key))
    };
    assert_eq!(topics(&bare), [false; 3]);
    assert_eq!(topics(&instructions(reviewed("").reject(""))), [true, true, false]);
    assert_eq!(topics(&repo.run("generate prompt").out), [true; 3]);
    repo.run("generate prompt --protocol djinn").says("severity_counts").never_says("trigger");
}

#[test]
fn the_trigger_reaches_the_author_the_fixer_and_the_reports() {
    let repo = Repo::worked();
    let verdict = repo.review("", format!("```json\n{}\n```\nDONE", reply("fix", &[defect()])));
    assert_eq!([&verdict["route"], &verdict["native_route"]], ["fix", "fix"]);
    assert!(column(&repo.json("feedback")["findings"], "text")[0].ends_with("charged as 0."));
    repo.run("run --command false --fix 'cat > ~/fed'").exits(3);
    repo.sh("cat ../fed").says("Trigger: A total of 2.5");
    for format in ["markdown", "github", "gitlab", "sarif"] {
        repo.run(&format!("report --format {format}")).exits(0).says("is charged as 0");
    }
}

#[test]
fn the_verdict_has_to_follow_from_findings_that_have_triggers() {
    let repo = Repo::worked();
    for (review, rule) in [
        (reply("fix", &[row("important")]), "trigger"),
        (reply("rework", &[with(row("Blocker"), json!({ "trigger": " " }))]), "trigger"),
        (reply("accept", &[defect()]), "verdict"),
        (reply("fix", &[row("nit"), row("question")]), "verdict"),
        (reply("ship it", &[]), "verdict"),
        (reply("fix", &[with(defect(), json!({ "line": 99 }))]), "citation"),
        (reply("fix", &[with(defect(), json!({ "text": "" }))]), "finding"),
        (reply("fix", &[with(defect(), json!({ "file": null }))]), "citation"),
        (with(reply("accept", &[]), json!({ "issues": [defect()] })), "reply"),
    ] {
        assert_eq!(rules(&repo.review("", &review)), [rule], "{review}");
    }
    let elsewhere = with(defect(), json!({ "file": "src/cart/cart.py" }));
    let as_path = json!({ "severity": "nit", "path": TOTAL, "line": 10, "text": "Rename." });
    let tried = repo.review("--dry-run", reply("accept", &[as_path]));
    assert_eq!(tried["findings"][0]["finding"]["file"], TOTAL, "{tried:#}");
    let nowhere = with(defect(), json!({ "file": null, "line": null }));
    assert_eq!(repo.review("", reply("Rework", &[elsewhere, nowhere]))["route"], "rework");
    assert_eq!(rules(&repo.review("--protocol djinn", reply("accept", &[]))), ["verdict"]);
}

#[test]
fn run_asks_once_more_for_a_trigger() {
    let repo = Repo::worked();
    repo.write("../first", reply("fix", &[row("important")]).to_string());
    repo.write("../second", reply("fix", &[defect()]).to_string());
    let script = "if grep -q \"^- trigger: \"; then cat ~/second; else cat ~/first; fi";
    repo.run(&format!("run --command '{script}'"))
        .exits(0)
        .says("refused (trigger); asking once more");
    repo.is("rejected");
}

#[test]
fn a_question_holds_nothing_up_and_the_author_answers_it() {
    let repo = Repo::worked();
    let asked =
        repo.review("", reply("accept", &[with(row("question"), json!({ "text": "Why 10?" }))]));
    let id = asked["findings"][0]["id"].as_str().unwrap();
    repo.is("passed").run(&format!("reply {id} -m 'The bank asks for it.'")).exits(0);
    repo.is("passed").run("feedback").says("QUESTION: Why 10?").says("The bank asks for it.");
}

#[test]
fn a_later_round_has_each_finding_once_and_no_old_json() {
    let repo = Repo::worked();
    repo.review("", reply("fix", &[defect(), with(row("nit"), json!({ "text": "A poor name." }))]));
    repo.reject("--reviewer sue").edit(TOTAL, "rounded 10", "even 10").commit("Mend (shop-1)");
    let brief = prompt(&repo).split_once("REVIEW BRIEF").unwrap().1.to_owned();
    for (words, times) in [("It drops the tie.", 1), ("wrong", 1), ("\"verdict\"", 0)] {
        assert_eq!(brief.matches(words).count(), times, "{words}: {brief}");
    }
}

#[test]
fn reachable_is_one_line_unless_a_channel_is_open() {
    let repo = Repo::worked();
    let section = || {
        prompt(&repo).split_once("\nReachable").unwrap().1.split("\n\n").next().unwrap().to_owned()
    };
    assert_eq!(
        section().lines().take_while(|line| !line.starts_with("```")).count(),
        1,
        "{}",
        section()
    );
    repo.write("CHANGELOG.md", "All is well.\n");
    assert!(section().contains("the author's prose: 1 file — CHANGELOG.md"), "{}", section());
}

#[test]
fn a_raw_line_break_in_a_string_is_read() {
    let text =
        reply("fix", &[with(defect(), json!({ "text": "It \"drifts\".\n\tRound first: \\" }))]);
    let verdict = Repo::worked().review("", text.to_string().replace("\\n\\t", "\n\t"));
    assert_eq!(verdict["findings"][0]["finding"]["action"], "It \"drifts\".\n\tRound first: \\");
}

#[test]
fn a_reply_that_is_finished_after_an_error_is_read_and_one_before_it_is_not() {
    let error = json!({ "type": "error", "error": { "message": "overloaded" } });
    let said = json!({ "type": "text", "part": { "text": reply("accept", &[]).to_string() } });
    let done = json!({ "type": "step_finish", "part": { "reason": "stop" } });
    let repo = Repo::worked();
    assert_eq!(rules(&repo.review("", format!("{said}\n{error}\n{done}"))), ["reply"]);
    assert_eq!(repo.review("", format!("{error}\n{said}\n{done}"))["route"], "accept");
}

#[test]
fn the_schema_and_its_strict_form_fit_a_reply_that_is_recorded() {
    let repo = Repo::worked();
    assert_valid("reply", &reply("fix", &[defect()]));
    let strict: Value =
        serde_json::from_str(&repo.run("generate schema reply --strict").out).unwrap();
    let nulls = json!({ "summary": null, "criteria": null, "prior_findings": null, "mutation_survivors": null });
    let filled = with(reply("fix", &[defect()]), nulls);
    assert!(jsonschema::is_valid(&strict, &filled));
    assert!(!jsonschema::is_valid(&strict, &with(filled.clone(), json!({ "verdict": "SHIP" }))));
    assert_eq!(repo.review("", filled)["route"], "fix");
}

#[test]
fn an_unknown_severity_is_refused_in_the_words_of_the_replys_own_form() {
    let repo = Repo::worked();
    let refusals =
        |verdict| repo.review("", reply(verdict, &[row("grave")]))["refusals"].to_string();
    assert!(refusals("fix").contains("`grave`; write one of blocker, important, nit, question\""));
    assert!(refusals("REWORK").contains("write one of BLOCKER, IMPORTANT, NIT"));
}

#[test]
fn a_prompt_has_no_line_that_a_reviewer_cannot_use() {
    let repo = Repo::worked();
    repo.beads(&[with(bead("shop-1"), json!({ "notes": "Done" })), bead("shop-2")]).commit("Note");
    repo.run("").says("excused:");
    let text = prompt(&repo);
    assert!(!text.contains("excused:") && !text.contains("What is left out"), "{text}");
    assert!(text.lines().any(|line| line.contains(EXPORT) && line.contains("withheld")), "{text}");
    let text = prompt(repo.write("tool.bin", "\0").commit("Tool"));
    assert!(text.contains("What is left out") && text.contains("not in the patch: tool.bin"));
}
