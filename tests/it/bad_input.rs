//! Limits, damaged files and a machine that fails.

use proptest::prelude::*;

use crate::harness::*;
use crate::reviews::{TOTAL, damage, damaged, finding, reviewed, sidecar};

/// With the heap capped at 512 MiB, so that reading the whole of a large input would crash.
fn capped(repo: &Repo, command: &str) -> Ran {
    repo.sh(&format!("ulimit -d 524288; {command}"))
}

fn sparse_file(repo: &Repo, path: &str, mib: u64) {
    repo.write(path, "");
    std::fs::File::options()
        .write(true)
        .open(repo.dir.join(path))
        .unwrap()
        .set_len((mib << 20) + 1)
        .unwrap();
}

#[test]
fn a_file_past_its_limit_is_refused_by_name() {
    let cases = [
        (EXPORT, 1024, "x-1", "1 GiB"),
        (EXPORT, 16, "x-1", "16 MiB for one line"),
        (SETTINGS, 16, "--no-item", "16 MiB"),
        ("story.md", 16, "story.md", "16 MiB"),
        (".beads/artifacts/x-1/TICKET.json", 16, "x-1", "16 MiB"),
        (".beadloom/_graph/a.yml", 16, "--no-item", "16 MiB"),
    ];
    for (path, mib, args, limit) in cases {
        let repo = Repo::empty();
        repo.commit("Start");
        sparse_file(&repo, path, mib);
        assert_ne!(
            capped(&repo, &format!("git review-brief {args}")).says(limit).code,
            0,
            "{path}"
        );
    }
}

#[test]
fn a_reply_past_a_limit_is_refused_by_name() {
    let repo = reviewed("");
    capped(&repo, "yes | git review-brief verdict shop-1 -F -").exits(2).says("8 MiB");
    repo.feed(
        "verdict shop-1 -F -",
        sidecar("REWORK", &vec![finding("NIT", TOTAL, 10); 1001]).to_string(),
    )
    .exits(3)
    .says("limit of 1000");
    repo.feed("verdict shop-1 -F -", format!("{{\"verdict\":{}", "[".repeat(100_000)))
        .exits(3)
        .says("limit of 128");
    assert_eq!(
        repo.review("shop-1", sidecar("REWORK", &vec![finding("BLOCKER", TOTAL, 10); 1000]))["recorded"],
        true
    );
}

#[test]
fn deep_nesting_and_alias_bombs_are_refused() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |yaml, n| {
        format!("{yaml}a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)
    }) + "nodes: [{ref_id: a, docs: *a29}]";
    let cases = [
        (EXPORT, format!("{{\"id\":\"x-1\",\"notes\":{deep}}}"), "x-1", "limit of 128"),
        (SETTINGS, format!("verify = {deep}"), "--no-item", "line 1"),
        (
            ".beadloom/_graph/a.yml",
            format!("nodes: [{{docs: {deep}}}]"),
            "--no-item",
            "over the limits",
        ),
        (".beadloom/_graph/a.yml", bomb, "--no-item", "over the limits"),
    ];
    for (path, content, args, words) in cases {
        let repo = Repo::empty();
        assert_ne!(
            capped(repo.write(path, content).commit("Start"), &format!("git review-brief {args}"))
                .says(words)
                .code,
            0
        );
    }
}

#[test]
fn no_path_leads_out_of_the_repository() {
    let repo = Repo::shop_with(
        "scenarios = '../*.feature'\n[[node]]\nid = 'x'\ndocs = ['../secret.md']\npart_of = 'billing'",
    );
    repo.write("../secret.md", "SECRET")
        .write("../a.feature", "@bead:shop-1\nFeature: f\nScenario: SECRET\n")
        .write("../secret.jsonl", bead("x-SECRET").to_string());
    repo.sh(
        "ln -s ../secret.md link.md && ln -s .. up && ln -s ../../secret.jsonl .beads/beads.jsonl",
    )
    .exits(0);
    repo.run("shop-1 --patch").says("missing-document").never_says("SECRET");
    for args in ["link.md", "up/secret.md", "../secret.md", "SECRET"] {
        assert_eq!(repo.run(args).exits(2).out, "");
    }
    repo.sh("git -c reviewBrief.export=../secret.jsonl review-brief SECRET")
        .exits(2)
        .says("inside the repository");
}

#[test]
fn output_that_cannot_be_written_never_turns_a_refusal_into_a_pass() {
    let repo = Repo::worked();
    for (args, code) in [
        ("shop-1 --release", 3),
        ("status --require", 3),
        ("verdict shop-1 -m LGTM --json", 3),
        ("verdict shop-1 -m 'REVIEW ISSUES:'", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = repo
            .command(BINARY)
            .args(shlex::split(args).unwrap())
            .stderr(writer.try_clone().unwrap())
            .stdout(writer)
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(code), "{args}");
    }
    assert_eq!(repo.records().len(), 1);
    if cfg!(target_os = "linux") {
        repo.sh("git review-brief shop-1 > /dev/full").exits(2).says("cannot write the output");
    }
}

#[test]
fn a_disk_that_takes_no_more_loses_no_record() {
    let repo = Repo::worked();
    repo.reject("shop-1")
        .sh("trap '' XFSZ; ulimit -f 0; git review-brief verdict shop-1 -m 'REVIEW PASSED:'")
        .exits(2)
        .never_says("RECORDED");
    assert_eq!(repo.is("rejected").records().len(), 1);
    repo.pass("shop-1").git("fsck");
}

#[test]
fn bad_usage_is_exit_2_and_with_json_an_object() {
    let repo = Repo::shop();
    for args in [
        "--nonsense",
        "verdict shop-1",
        "verdict -F missing",
        "--project nowhere",
        "shop-1 --work-item none",
        "report --format doc",
        "run --timeout soon",
    ] {
        repo.run(args).exits(2);
        assert!(repo.run(&format!("{args} --json")).exits(2).json()["error"].is_string());
    }
}

/// Each of our parsers gets a good input with damage in it. Any exit code will do, but no crash.
#[test]
fn no_damaged_input_crashes_a_parser() {
    let repo = crate::beo::ticketed(json!({}));
    repo.write(crate::bmad::PATH, crate::bmad::STORY).publish().commit("Story");
    repo.review(crate::bmad::PATH, json!({ "criteria": [{ "index": 1, "status": "fail" }], "findings": [crate::bmad::triaged("defer", "low", "a"), crate::bmad::triaged("patch", "low", "b")] }));
    let update = format!(
        "HEAD {} refs/heads/main {}\n",
        repo.git("rev-parse HEAD"),
        repo.git("rev-parse main")
    );
    let bead = with(
        bead("x-1"),
        json!({ "notes": "> refs: billing, cart; x", "description": "Acceptance:\n1. [x] é", "comments": [{ "text": "REVIEW PASSED:" }] }),
    );
    let targets = [
        (".beads/beads.jsonl", bead.to_string(), "git review-brief x-1"),
        (
            crate::bmad::PATH,
            crate::bmad::STORY.to_owned(),
            "git review-brief stories/round.md --patch; git review-brief report stories/round.md --format bmad",
        ),
        (crate::beo::TICKET, repo.read(crate::beo::TICKET), "git review-brief shop-1"),
        (
            "../input",
            crate::specseal::report(&[crate::specseal::OPEN], "yes"),
            "git review-brief verdict --no-item --protocol specseal --dry-run -F ../input",
        ),
        (
            "../input",
            crate::beo::review("", &["none"]).to_string(),
            "git review-brief verdict shop-1 --dry-run -F ../input",
        ),
        (
            "../input",
            repo.git("notes --ref=review-brief show"),
            "git update-ref refs/notes/kept $N; git notes --ref=review-brief add -f -C $(git hash-object -w ../input) 2>&-; git review-brief status; git update-ref $N refs/notes/kept",
        ),
        ("../input", update, "git review-brief hook pre-push < ../input"),
    ];
    for (path, good, script) in targets {
        let result = seeded(25).run(&damage(), |damage| {
            let ran = repo.write(path, damaged(&good, 0, &damage)).with_env("N", NOTES).sh(script);
            prop_assert!((0..=3).contains(&ran.code), "{}", ran.all());
            Ok(())
        });
        result.unwrap();
        repo.write(path, good);
    }
}
