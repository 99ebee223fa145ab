//! Real hook managers, test runners and readers of our output.

use crate::harness::*;
use crate::hooks::{assert_coexists, installed};
use crate::mutation::{assert_as_marked, sample};
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

fn gated() -> Repo {
    let repo = Repo::shop_with("push = 'require'");
    repo.publish();
    repo
}

/// The gate refuses and then lets through, post-commit speaks, and `doctor` agrees.
#[track_caller]
fn assert_hooks_run(repo: &Repo) {
    repo.run("doctor").says("ok pre-push").says("ok post-commit");
    repo.work().sh("git push origin work").exits(1).says("work: unreviewed");
    repo.write("more", "")
        .pass("shop-1")
        .sh("git add -A && git commit -m More")
        .exits(0)
        .says("holds exactly");
    repo.sh("git push origin work").exits(0).says("work: passed");
    repo.write("sneak", "")
        .commit("Sneak")
        .sh("git push origin work:main")
        .exits(1)
        .says("main: stale");
}

fn add_snippets(repo: &Repo, install: &str) {
    crate::setup::add_snippets(repo);
    repo.commit("Hooks").sh(install).exits(0);
}

#[test]
#[ignore = "needs faketime"]
fn the_same_verdict_at_the_same_instant_is_another_record() {
    let repo = Repo::worked();
    repo.publish().git("push -q origin work");
    for clone in ["one", "two"].map(|name| repo.clone_as(name, "-b work")) {
        clone.sh("TZ=UTC faketime -f '2030-01-01 00:00:00' git review-brief verdict shop-1 -m 'REVIEW PASSED:' && git review-brief sync").exits(0);
    }
    repo.run("sync").exits(0);
    assert_eq!(column(&json!(repo.records()), "time"), ["2030-01-01T00:00:00.000000Z"; 2]);
    assert_eq!(column(&repo.json("log shop-1")["rounds"][0]["verdicts"], "id").len(), 2);
}

#[test]
#[ignore = "needs faketime"]
fn a_pass_from_a_fast_clock_does_not_clear_a_later_rejection() {
    let repo = Repo::worked();
    repo.sh("faketime -f +1h git review-brief verdict shop-1 -m 'REVIEW PASSED:'").exits(0);
    repo.write("untracked", "").reject("--no-item").is("rejected");
}

#[test]
#[ignore = "needs python3"]
fn beside_a_hook_in_python() {
    let hook = "#!/usr/bin/env python3\nimport os, sys\nopen('../seen', 'w').write(sys.argv[1] + '\\n' + sys.stdin.read())\nsys.exit(os.path.exists('../veto'))\n";
    assert_coexists(gated().script(".git/hooks/pre-push", hook));
}

#[test]
#[ignore = "needs bd"]
fn beside_bds_hooks_in_either_order() {
    for bd_first in [true, false] {
        let repo = gated();
        let before = installed(&repo, ".git/hooks");
        let (theirs, ours) = ("bd hooks install", "git review-brief init");
        repo.sh(if bd_first { theirs } else { ours }).exits(0);
        let between = installed(&repo, ".git/hooks");
        repo.sh(if bd_first { ours } else { theirs }).exits(0);
        assert!(
            between != before && repo.read(".git/hooks/pre-push").contains("bd hooks run pre-push")
        );
        assert_hooks_run(&repo);
        repo.pass("shop-1").script(
            "../bin/bd",
            "#!/bin/sh\n[ \"$3\" != pre-push ] || { cat > ~/seen; exit 1; }\n",
        );
        repo.sh("PATH=~/bin:$PATH git push origin work").exits(1).says("work: passed");
        assert!(repo.read("../seen").starts_with("refs/heads/work "));
        repo.run("uninstall").exits(0);
        assert!(if bd_first {
            installed(&repo, ".git/hooks") == between
        } else {
            repo.read(".git/hooks/pre-push").contains("bd hooks run")
        });
    }
}

#[test]
#[ignore = "needs husky"]
fn under_husky() {
    let repo = gated();
    repo.write(".husky/pre-push", "cat > ../seen\n").sh("husky").exits(0);
    add_snippets(&repo, "husky");
    assert_hooks_run(&repo);
    assert!(repo.read("../seen").starts_with("refs/heads/work "));
}

#[test]
#[ignore = "needs lefthook"]
fn under_lefthook() {
    for file in ["lefthook.yml", ".config/lefthook.toml", ".lefthook.json"] {
        let repo = gated();
        add_snippets(repo.write(file, ""), "lefthook install");
        assert_hooks_run(&repo);
    }
}

#[test]
#[ignore = "needs prek"]
fn under_prek() {
    for (file, content) in [
        ("prek.toml", ""),
        (".pre-commit-config.yml", "repos:\n"),
        ("pyproject.toml", "[tool.prek]\n"),
    ] {
        let repo = gated();
        let install = "prek install --hook-type pre-push --hook-type post-commit";
        add_snippets(repo.write(file, content), install);
        assert_hooks_run(&repo);
    }
}

#[test]
#[ignore = "needs pre-commit"]
fn under_pre_commit() {
    let repo = gated();
    add_snippets(
        repo.write(".pre-commit-config.yaml", "repos:\n"),
        "pre-commit install --hook-type pre-push --hook-type post-commit",
    );
    assert_hooks_run(&repo);
}

fn survivors(repo: &Repo) -> (Vec<String>, Value) {
    let before = repo.state();
    let ran = repo.run("verify shop-1 --mutation --json").exits(1);
    assert_eq!(repo.state(), before);

    (column(&ran.json()["mutation"]["survivors"], "test"), ran.json()["mutation"].clone())
}

#[test]
#[ignore = "needs pytest"]
fn the_mutation_check_with_pytest() {
    let repo = Repo::shop_with(
        "[mutation]\ntests = ['tests/**']\ncommand = 'PYTHONPATH=. pytest --continue-on-collection-errors --junitxml={junit}'",
    );
    let old =
        "import pytest\nfrom calc import double\n\ndef test_old():\n    assert double(0) == 0\n";
    repo.on_main(|repo| {
        repo.write("calc.py", "def double(n):\n    return n\n")
            .write("tests/test_calc.py", old)
            .write("tests/test_other.py", "def test_real():\n    pass\n")
    })
    .git("merge -q main");
    let new = "\n@pytest.mark.parametrize('n', [0, 2])\ndef test_real(n):\n    assert double(n) == 2 * n\n\nclass TestMore:\n    def test_vacuous(self):\n        assert double(2) is not None\n";
    repo.write("calc.py", "def double(n):\n    return 2 * n\n")
        .write("tests/test_calc.py", format!("{old}{new}"));
    let (names, mutation) = survivors(
        repo.write("fresh.py", "")
            .write("tests/test_fresh.py", "import fresh\n\ndef test_fresh():\n    pass\n"),
    );
    assert_eq!(
        (names, &mutation["caught"], &mutation["survivors"][0]["line"]),
        (vec!["test_vacuous".to_owned()], &json!(1), &json!(12))
    );
    assert_eq!(
        mutation["unchecked"],
        json!([{ "file": "tests/test_fresh.py", "reason": "its tests no longer build" }])
    );
}

#[test]
#[ignore = "needs cargo-nextest"]
fn the_mutation_check_with_nextest() {
    let command =
        "cargo nextest run --offline --no-fail-fast; cp target/nextest/default/junit.xml {junit}";
    let rustup = std::env::var("RUSTUP_HOME")
        .unwrap_or_else(|_| format!("{}/.rustup", std::env::var("HOME").unwrap()));
    let repo = Repo::shop_with(&format!("[mutation]\ntests = ['tests/**']\ncommand = '{command}'"))
        .with_env("RUSTUP_HOME", rustup);
    repo.on_main(|repo| {
        repo.write("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n")
            .write(".config/nextest.toml", "[profile.default.junit]\npath = 'junit.xml'\n");
        repo.write("src/lib.rs", "pub fn double(n: u8) -> u8 {\n    n\n}\n")
    });
    repo.git("merge -q main");
    let tests = "#[test]\nfn real() {\n    assert_eq!(calc::double(2), 4);\n}\n\nmod more {\n    #[test]\n    fn vacuous() {\n        calc::double(2);\n    }\n}\n";
    let (names, mutation) = survivors(
        repo.edit("src/lib.rs", "    n\n", "    2 * n\n").write("tests/double.rs", tests),
    );
    assert_eq!((names, &mutation["caught"]), (vec!["more::vacuous".to_owned()], &json!(1)));
    let (_, mutation) = survivors(
        repo.edit("src/lib.rs", "double", "twice")
            .write("tests/double.rs", tests.replace("double", "twice")),
    );
    assert!(mutation["not_checked"].as_str().unwrap().contains("no longer build"));
}

#[test]
#[ignore = "needs jest, with jest-junit beside it"]
fn the_mutation_check_with_jest() {
    let reporter = r#""$(dirname "$(realpath "$(command -v jest)")")/../../jest-junit""#;
    let command = format!("JEST_JUNIT_OUTPUT_FILE={{junit}} jest --reporters={reporter}");
    assert_as_marked(&sample("js", &command), 4);
}

#[test]
#[ignore = "needs vitest"]
fn the_mutation_check_with_vitest() {
    assert_as_marked(
        &sample("js", "vitest run --globals --reporter=junit --outputFile={junit}"),
        4,
    );
}

#[test]
#[ignore = "needs go and gotestsum"]
fn the_mutation_check_with_gotestsum() {
    assert_as_marked(&sample("go", "GOPROXY=off gotestsum --junitfile {junit}"), 3);
}

#[test]
#[ignore = "needs sarif, from sarif-tools"]
fn a_real_consumer_reads_our_sarif() {
    let repo = reviewed("");
    repo.review(
        "shop-1",
        sidecar("REWORK", &[finding("BLOCKER", TOTAL, 10), finding("IMPORTANT", TOTAL, 11)]),
    );
    let table = repo.sh("git review-brief report shop-1 --format sarif > ../r.sarif && sarif csv -o ../r.csv ../r.sarif && cat ../r.csv").exits(0);
    table
        .says("git-review-brief,error,blocker,mend 10,src/billing/total.py,10")
        .says("warning,major,mend 11");
}

#[test]
#[ignore = "needs script"]
fn a_terminal_shows_the_time_and_what_the_reviewer_is_doing() {
    let repo = Repo::worked().with_env("TERM", "xterm");
    let event = json!({ "type": "item.started", "item": { "command": "cat total.py" } });
    let waits = "until grep -q 'cat total.py' ~/screen; do sleep 0.1; done";
    repo.script("../robot", &format!("#!/bin/sh\necho '{event}'; {waits}; exit 1\n"));
    let screen =
        repo.sh("script -qfc 'git review-brief run --timeout 60 --command ~/robot' ~/screen");
    screen.says("the reviewer: 0:0").says("cat total.py").says("\r\x1b[K");
}

#[test]
#[ignore = "needs man"]
fn git_finds_the_man_page() {
    let repo = Repo::shop();
    repo.sh(&format!("sh '{ROOT}/install.sh' --binary '{BINARY}' && PATH=$HOME/.local/bin:$PATH git review-brief --help")).exits(0).says("GENERATE PROMPT").says("--release");
}
