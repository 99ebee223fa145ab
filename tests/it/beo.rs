//! A ticket as the specification, the eight routes, and `state.json`.

use crate::harness::*;
use crate::reviews::TOTAL;

pub const TICKET: &str = ".beads/artifacts/shop-1/TICKET.json";
pub const STATE: &str = ".beads/artifacts/shop-1/state.json";
const RESERVATIONS: &str = ".beads/beo-reservations.jsonl";
const RUBRIC: [&str; 6] =
    ["scope", "intent", "done_criteria", "verification", "regression_surface", "repair_boundary"];

pub fn ticketed(more: Value) -> Repo {
    let repo = Repo::shop();
    let scope = json!({
        "files": { "allow": ["src/billing/**", "*.rs", "docs/"], "forbid": ["src/billing/secret/**"] },
        "generated_outputs": ["gen/*"],
        "verify": { "commands": ["grep -q 'rounded 10' src/billing/total.py"] },
        "behaviour_gate": { "type": "custom", "command": "echo a && false" },
    });
    let ticket = json!({ "version": 1, "issue_id": "shop-1", "mode": "quick", "request": "Round it", "done_criteria": ["It rounds"], "scope": scope });
    repo.on_main(|repo| repo.write(TICKET, with(ticket, more).to_string())).git("merge -q main");
    let state = json!({
        "version": 1, "issue_id": "shop-1", "phase": "executed", "phase_sequence_id": 4,
        "approval": {
            "status": "PASS_EXECUTE", "approved_by": null, "actor": null, "ticket_file_hash": null, "approval_projection_hash": null,
            "repo_head": repo.git("rev-parse HEAD"), "prestate": {}, "failure_category": null, "approved_phase_sequence_id": 1,
        },
        "execution": {
            "actor": "LEAK_actor", "started_at": null, "completed_at": null, "changed_files": [], "evidence_refs": [],
            "trace_tier": "minimal", "interventions": [],
            "verify_results": [{ "command": "echo a && false", "exit_code": 0, "stdout": "LEAK_stdout" }, { "command": "LEAK_command", "exit_code": 0 }],
        },
        "review": {}, "metadata": { "last_owner": "beo-execute", "updated_at": null },
    });
    let reservation = |id: &str| {
        json!({
            "reservation_id": "res-0000abcd", "issue_id": id, "actor": "a", "paths": ["src"], "created_at": "2020-01-01T00:00:00Z", "status": "active",
            "released_at": null, "release_reason": null, "superseded_by": null, "revoked_by": null, "revocation_ref": null,
        })
    };
    repo.write(STATE, format!("{state:#}\n").replace("\"prestate\": {}", "\"prestate\":   { }"))
        .write(RESERVATIONS, format!("{}\n{}\n", reservation("shop-1"), reservation("shop-2")))
        .work();
    repo
}

pub fn review(verdict: &str, routes: &[&str]) -> Value {
    let finding = |route: &&str| json!({ "severity": "major", "category": "regression", "message": route, "evidence_refs": [format!("{TOTAL}:10")], "recommended_route": route });
    json!({
        "verdict": verdict,
        "rubric": RUBRIC.map(|item| json!({ "item": item, "status": "pass", "evidence": "seen" })),
        "criteria": [{ "index": 1, "status": "pass", "file": TOTAL, "line": 10 }],
        "findings": routes.iter().map(finding).collect::<Vec<_>>(),
    })
}

/// Writes twice, and returns the state.
#[track_caller]
pub fn write(repo: &Repo) -> Value {
    repo.run("report shop-1 --format beo --write").exits(0);
    assert_eq!(repo.json("report shop-1 --format beo --write")["changed"], json!([]));
    assert!(repo.read(STATE).contains("\"prestate\":   { }"));
    let state: Value = serde_json::from_str(&repo.read(STATE)).unwrap();
    // What beo's validator asks for, and its schema does not.
    let review = &state["review"];
    assert_eq!(review["closed_in_br"], review["route_condition_id"] == "verdict_accept");
    assert_eq!(review.as_object().unwrap().len(), 8, "{review}");
    for finding in review["findings"].as_array().unwrap() {
        assert!(finding["recommended_route"] != "none" || finding["severity"] == "minor");
    }
    state
}

/// As `br close` does: in the working export.
fn close(repo: &Repo) -> &Repo {
    repo.edit(EXPORT, "open", "closed")
}

/// Takes each of the eight routes, and shows `inspect` the repository afterwards.
pub fn every_route(inspect: impl Fn(&Repo)) {
    let all = [
        "repair_same_scope",
        "none",
        "repair_rescope",
        "root_cause_diagnosis_needed",
        "cannot_deliver",
    ];
    let proposal = json!({ "harness_proposal": { "target": "skills/beo/x.md", "change_type": "bugfix", "rationale": "r", "proposed_diff": "d", "safety_note": "s" } });
    let cases = [
        (review("verdict_accept", &[]), "accept", json!("accept"), true),
        (review("repair_same_scope", &all[..1]), "fix", json!("repair_same_scope"), false),
        (review("user_review_needed", &all[..2]), "ask-user", Value::Null, false),
        (review("repair_rescope", &all[..3]), "rework", json!("repair_rescope"), true),
        (review("root_cause_diagnosis_needed", &all[..4]), "diagnose", Value::Null, false),
        (review("cannot_deliver", &all), "cannot-deliver", json!("cannot_deliver"), true),
        (review("abandoned", &[]), "abandoned", json!("abandoned"), true),
        (
            with(review("harness_change_needed", &[]), proposal),
            "harness-change",
            Value::Null,
            false,
        ),
    ];
    for (review, route, verdict, releases) in cases {
        let repo = ticketed(json!({}));
        repo.run("verify shop-1").exits(0);
        let recorded = repo.review("shop-1", &review);
        assert_eq!(
            (&recorded["route"], &recorded["native_route"]),
            (&json!(route), &review["verdict"]),
            "{recorded:#}"
        );
        let state = write(if route == "accept" { close(&repo) } else { &repo });
        assert_eq!(
            [
                &state["review"]["verdict"],
                &state["review"]["route_condition_id"],
                &state["phase_sequence_id"]
            ],
            [&verdict, &review["verdict"], &json!(5)]
        );
        assert_eq!(repo.read(RESERVATIONS).matches("\"released\"").count(), usize::from(releases));
        let exists = |name: &str| repo.dir.join(STATE).with_file_name(name).exists();
        assert_eq!(
            (exists("runtime-events.jsonl"), exists("harness-proposal.json")),
            (route == "diagnose", route == "harness-change")
        );
        assert_eq!(recorded["next"].to_string().contains("\"br\",\"close\""), route == "accept");
        inspect(repo.commit("Write back").is(if route == "accept" {
            "passed"
        } else {
            "rejected"
        }));
    }
}

#[test]
fn each_of_the_eight_routes_is_derived_and_written() {
    every_route(|_| {});
}

#[test]
fn the_ticket_is_specification_and_its_state_only_a_claim() {
    let repo = ticketed(json!({}));
    let brief = repo.run("shop-1 --patch --json").exits(0).never_says("LEAK_").json();
    assert_eq!(
        [&brief["protocol"], &brief["base_reason"], &brief["criteria"][0]["text"]],
        ["beo", "the item's baseline", "It rounds"]
    );
    assert_eq!(
        (&brief["checks"][1]["claimed_exit_code"], &brief["checks"][1]["outcome"]),
        (&json!(0), &json!("not-run"))
    );
    assert_eq!(rules(&repo.review("shop-1", review("verdict_accept", &[]))), ["checks"]);
    repo.run("verify shop-1").exits(0).says("a && false");
}

#[test]
fn scope_globs_are_anchored_and_forbid_wins() {
    let repo = ticketed(json!({}));
    for path in [
        "a.rs",
        "deep/a.rs",
        "docs/a.md",
        "gen/a",
        "src/billing/a/b/c.py",
        "src/billing/secret/key",
    ] {
        repo.write(path, "");
    }
    repo.edit(TICKET, "*.rs", "**")
        .run("shop-1")
        .exits(1)
        .says("deep/a.rs, docs/a.md, src/billing/secret/key")
        .says("assignment-edited");
    repo.run("verify shop-1").exits(0);
    assert_eq!(rules(&repo.review("shop-1", "REVIEW PASSED:")), ["scope"]);
    assert_eq!(
        rules(&repo.review("shop-1", review("repair_same_scope", &["repair_same_scope"]))),
        ["repair-boundary"]
    );
    repo.pass("shop-1 --override agreed");
}

#[test]
fn the_rubric_and_the_route_are_checked() {
    let repo = ticketed(json!({}));
    repo.run("verify shop-1").exits(0);
    let edited = |verdict: &str, routes: &[&str], old: &str, new: &str| {
        review(verdict, routes).to_string().replacen(old, new, 1)
    };
    let cases = [
        ("rubric", edited("verdict_accept", &[], "\"pass\"", "\"fail\"")),
        ("rubric", edited("verdict_accept", &[], "\"intent\"", "\"scope\"")),
        ("rubric", edited("verdict_accept", &[], "seen", " ")),
        ("route", review("verdict_accept", &["none"]).to_string()),
        (
            "route",
            review("repair_same_scope", &["repair_same_scope", "repair_rescope"]).to_string(),
        ),
        ("category", edited("cannot_deliver", &["cannot_deliver"], "\"regression\"", "\"taste\"")),
        ("citation", edited("cannot_deliver", &["cannot_deliver"], ".py:10", ".py:99")),
    ];
    for (rule, reply) in cases {
        assert_eq!(rules(&repo.review("shop-1", &reply)), [rule], "{reply}");
    }
}

/// The main checkout, and a worktree as beo makes it: `.beads` is ignored, and is a link there.
fn isolated() -> (Repo, Repo) {
    let repo = ticketed(json!({ "mode": "strict", "strict": { "worktree_isolation": true } }));
    let script = "cp -R .beads ../kept && git switch -q main && git rm -qr .beads \
        && echo .beads > .gitignore && git add . && git commit -qm 'Ignore the tracker' \
        && rm -rf .beads && mv ../kept .beads && git worktree add -q -b beo/shop-1/a/1 ../isolated \
        && ln -s \"$PWD/.beads\" ../isolated/.beads";
    repo.sh(script).exits(0);
    let isolated = repo.beside("isolated");
    isolated.work().run("verify --trust-change").exits(0);
    (repo, isolated)
}

/// Runs the git commands under Next, and returns them.
fn follow_git(repo: &Repo, verdict: &Value) -> Vec<String> {
    let steps = verdict["next"].as_array().unwrap().iter().filter(|next| next["argv"][1] == "-C");
    let run = |next: &Value| {
        repo.follow(next, "").exits(0);
        column(&next["argv"], "")[3..].join(" ")
    };
    steps.map(run).collect()
}

/// A strict ticket, through a second reviewer who agrees and one who does not.
pub fn strict_reviews(inspect: impl Fn(&Repo)) {
    for (second, route, said) in [
        (review("", &[]), "accept", "two agrees"),
        (review("", &["repair_same_scope"]), "ask-user", "two disagrees"),
    ] {
        let (repo, isolated) = isolated();
        isolated.run("--patch").exits(0).says("It rounds").never_says("LEAK_");
        isolated.run("doctor").never_says("leads outside");
        for _ in 0..2 {
            let verdict = isolated.review("--reviewer one", review("verdict_accept", &[]));
            assert_eq!(verdict["route"], "second-review");
        }
        assert_eq!(write(&isolated)["review"]["route_condition_id"], "user_review_needed");
        isolated.run("report shop-1 --format beo").exits(3).never_says("LEAK_");
        inspect(isolated.is("pending"));
        let verdict = isolated.review("--reviewer two", second);
        assert_eq!(verdict["route"], route);
        close(&repo);
        isolated.run("report --format beo --write").exits(0).says("cross_check").says(said);
        assert_eq!(write(&isolated)["review"]["actor"], "one");
        inspect(&repo);
        let ran = follow_git(&repo, &verdict);
        if route == "accept" {
            assert_eq!(ran[0], "merge --no-ff beo/shop-1/a/1 -m merge beo worktree shop-1");
            assert!(ran[1].starts_with("worktree remove --force "));
            assert_eq!(ran[2..], ["worktree prune", "branch -D beo/shop-1/a/1"]);
        }
        let is_merged = repo.read(TOTAL).contains("rounded") && !isolated.dir.exists();
        assert_eq!(is_merged, route == "accept");
    }
}

#[test]
fn a_worktree_is_merged_with_its_uncommitted_work_and_removed_after_a_repair() {
    let (repo, worktree) = isolated();
    worktree.write("gen/new", "kept").run("verify --trust-change").exits(0);
    worktree.review("--reviewer one", review("", &[]));
    follow_git(&repo, &worktree.review("--reviewer two", review("", &[])));
    assert_eq!(repo.read("gen/new"), "kept");

    let (repo, worktree) = isolated();
    let ran = follow_git(&repo, &worktree.review("", review("", &["repair_rescope"])));
    assert!(ran.len() == 3 && !worktree.dir.exists() && !repo.read(TOTAL).contains("rounded"));
}

#[test]
fn an_accept_is_written_only_after_the_bead_is_closed() {
    let repo = ticketed(json!({}));
    repo.run("verify").exits(0);
    let next = column(&repo.review("", review("", &[]))["next"], "why").join("; ");
    assert!(next.contains("close the bead; write it into"), "{next}");
    repo.run("report --format beo --write").exits(3).says("br close shop-1");
    repo.run("report --format beo").exits(0).says("--write would refuse");
    assert_eq!(repo.git("diff"), "");
    assert_eq!(write(close(&repo))["review"]["verdict"], "accept");
    repo.commit("Write back").is("passed");
}

#[test]
fn a_blocker_for_the_user_keeps_its_severity_in_its_message() {
    let repo = ticketed(json!({}));
    repo.review("", review("user_review_needed", &["none"]));
    repo.run("report --format beo --write").exits(0).says("is written as `minor`");
    // A closed bead is `closed_in_br` only after an accept.
    let message = &write(close(&repo))["review"]["findings"][0]["message"];
    assert_eq!(message, "[major, for the user to decide] none");
}

#[test]
fn a_ticket_in_another_phase_warns_and_is_not_written() {
    let repo = ticketed(json!({}));
    repo.run("shop-1").never_says("beo reviews only").exits(0);
    repo.edit(STATE, "\"executed\"", "\"executing\"").run("shop-1").says("phase `executing`");
    repo.reject("shop-1").run("report --format beo --write").exits(3).says("phase `executing`");
    repo.edit(STATE, "executing", "LEAK_phase")
        .run("shop-1")
        .says("no known phase")
        .never_says("LEAK_");
    repo.edit(STATE, "LEAK_phase", "reviewing").edit(STATE, "shop-1", "shop-2");
    repo.run("report --format beo --write").exits(2).says("shop-1 as its issue_id");
    repo.edit(STATE, "shop-2", "shop-1").edit(STATE, "trace_tier", "tier");
    repo.write(STATE, format!("\u{feff}{}", repo.read(STATE)));
    repo.run("report --format beo --write")
        .exits(0)
        .says("`execution`, which a review may not edit");
    assert!(repo.read(STATE).starts_with('{'));
}

#[test]
#[cfg(target_os = "linux")]
fn the_reservations_and_the_events_are_written_under_their_locks() {
    let events = ".beads/artifacts/shop-1/runtime-events.lock";
    for (route, lock) in [
        ("cannot_deliver", ".beads/beo-reservations.lock"),
        ("root_cause_diagnosis_needed", events),
    ] {
        let repo = ticketed(json!({}));
        let id = repo.review("", review("", &[route]))["change_id"].clone();
        let held = std::fs::File::create(repo.dir.join(lock)).unwrap();
        held.lock().unwrap();
        let mut command = repo.command(BINARY);
        command.args(["report", "--format=beo", "--write"]).stdout(std::process::Stdio::piped());
        let writer = command.spawn().unwrap();
        // Until it has been executed in full, it has this process's files.
        eventually(|| repo.read(format!("/proc/{}/cmdline", writer.id())).contains("--write"));
        eventually(|| {
            let open = std::fs::read_dir(format!("/proc/{}/fd", writer.id())).unwrap().flatten();
            open.filter_map(|file| file.path().read_link().ok()).any(|file| file.ends_with(lock))
        });
        assert_eq!(repo.git("diff"), "");
        held.unlock().unwrap();
        Ran::from(writer.wait_with_output().unwrap()).exits(0).says(STATE);
        assert_eq!(repo.json("shop-1")["change_id"], id);
    }
}

#[test]
fn an_accept_that_lacks_the_required_signature_is_not_written() {
    let repo = ticketed(json!({}));
    repo.run("verify").exits(0);
    repo.pass("").on_main(|repo| {
        let settings = repo.read(SETTINGS) + "[require]\nsigners = 'signers'\n";
        repo.write(SETTINGS, settings).write("signers", "")
    });
    close(&repo).run("report --format beo --write").exits(3).says("does not count this accept");
    assert!(repo.read(STATE).contains("\"executed\""));
}

#[test]
fn strict_needs_a_second_reviewer_who_agrees() {
    strict_reviews(|_| {});
}

#[test]
fn a_repair_loop_counts_its_repairs_and_ends_passed() {
    let repo = ticketed(json!({}));
    repo.review("shop-1", review("", &["repair_same_scope"]));
    assert_eq!(write(&repo)["review"]["repair_count"], 1);
    repo.write("gen/fix", "").commit("Repair").run("verify shop-1").exits(0);
    repo.review("shop-1 --resolved all", review("", &[]));
    close(&repo).run("report --format beo --write").exits(3).says("phase `reviewed`");
    repo.edit(STATE, "\"reviewed\"", "\"executed\"");
    assert_eq!(write(&repo)["review"]["repair_count"], 1);
    repo.commit("Write back").is("passed");
}

#[test]
fn if_one_file_cannot_be_parsed_none_is_written() {
    for path in [STATE, RESERVATIONS] {
        let repo = ticketed(json!({}));
        repo.review("shop-1", review("abandoned", &[]));
        let before = repo.write(path, "{ torn").git("diff");
        repo.run("report shop-1 --format beo --write").exits(2).says("nothing was written");
        assert_eq!(repo.git("diff"), before);
    }
}

#[test]
fn a_ticket_with_anything_after_it_is_refused() {
    let repo = ticketed(json!({}));
    repo.write(TICKET, repo.read(TICKET) + "{}")
        .run("shop-1")
        .exits(2)
        .says("is not a ticket: trailing characters");
}

/// Whether each file, newly written, is withheld from a brief.
#[track_caller]
pub fn assert_withheld(repo: &Repo, files: &[(String, bool)], text: &str) {
    for (path, _) in files {
        repo.write(path, text);
    }
    let brief = repo.commit("Add files").json("--no-item");
    for (path, is_withheld) in files {
        let listed =
            brief["changed"].as_array().unwrap().iter().find(|file| file["path"] == **path);
        assert_eq!(listed.unwrap()["withheld"], *is_withheld, "{path}");
    }
}

#[test]
fn only_state_and_evidence_are_withheld_from_a_tickets_folder() {
    let account = "state.json runtime-events.jsonl harness-proposal.json PLAN.md log shot.png \
        checks/verify.log checks/junit.xml test-results.json";
    let work = "view.tsx App.vue schema.sql Makefile ci.yml TICKET.yaml Cargo.lock prices.json .env \
        logs/run.kt logs/AGENTS.md logs/fix.prompt.md checks/package.json checks/tsconfig.json \
        checks/requirements.txt .claude/agents/review.md catalog/items.csv";
    let files = [(account, true), (work, false)].map(|(names, is_withheld)| {
        names.split(' ').map(move |name| (format!(".beads/artifacts/x/{name}"), is_withheld))
    });
    let repo = Repo::shop();
    assert_withheld(&repo, &Vec::from_iter(files.into_iter().flatten()), "text\n");
    repo.pass("--no-item").write(".beads/artifacts/x/log", "more").commit("Log").is("passed");
    repo.write(".beads/artifacts/x/view.tsx", "more")
        .commit("Code")
        .run("status --require")
        .exits(3);
}
