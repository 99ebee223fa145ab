//! The user's set-up as other programs keep it: signing keys, hook managers, worktrees, `bd`'s actor,
//! a foreign owner and a server that refuses.

use proptest::prelude::*;

use crate::harness::*;
use crate::reviews::{damage, damaged};

/// Adds what `init` prints to the manager's files.
pub fn add_snippets(repo: &Repo) {
    for snippet in repo.json("init")["snippets"].as_array().unwrap() {
        let (file, text) = (snippet["file"].as_str().unwrap(), snippet["text"].as_str().unwrap());
        let old = std::fs::read_to_string(repo.dir.join(file)).unwrap_or_default();
        repo.write(
            file,
            if snippet["place"] == "at the top" { format!("{text}{old}") } else { old + text },
        );
    }
}

fn requiring_signatures() -> Repo {
    let repo = Repo::empty();
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ../key").exits(0);
    repo.write("signers", "# Nobody yet").stock("[require]\nsigners = 'signers'");
    repo.run("init").exits(0);
    repo
}

#[test]
fn doctor_leads_from_no_key_to_a_pass_that_counts() {
    let repo = requiring_signatures();
    let next =
        |words: &str| repo.run("doctor --json").exits(1).says(words).json()["next"][0].clone();
    repo.follow(&next("gpg.format is not ssh"), "").exits(0);
    assert_eq!(next("user.signingKey is not set")["argv"][2], "user.signingKey");
    repo.git("config user.signingKey '~/typo'");
    assert_eq!(next("typo, which is no file")["argv"][2], "user.signingKey");
    repo.git("config user.signingKey \"key::$(cat ../key.pub)\"");
    assert_eq!(next("cannot sign")["argv"][0], "ssh-add");
    repo.git("config user.signingKey '~/key'");
    repo.git("config gpg.ssh.program no-such-keygen");
    assert_eq!(next("no-such-keygen is not installed")["argv"][2], "gpg.ssh.program");
    repo.git("config --unset gpg.ssh.program");

    repo.within("src").follow(&repo.within("src").json("doctor")["next"][0], "").exits(0);
    repo.commit("My key").run("doctor").exits(1).says("the trunk's signers does not list your key");
    repo.git("branch -f main");
    repo.run("doctor").exits(0).says("lists your key, for author@example.com");
    let ann = repo.with_env("GIT_AUTHOR_NAME", "ann").with_env("GIT_AUTHOR_EMAIL", "ann@x.org");
    ann.write("a", "").commit("Work");
    repo.pass("--no-item").is("passed");
}

#[test]
fn doctor_reads_the_signers_as_the_trunk_has_them_now() {
    let repo = requiring_signatures();
    repo.sh("git config gpg.format ssh && git config user.signingKey ~/key").exits(0);
    let key = repo.read("../key.pub");
    repo.work().on_main(|repo| repo.write("signers", format!("rex {key}"))).run("doctor").exits(0);
    for option in ["valid-before=\"20200101\"", "namespaces=\"git\""] {
        repo.on_main(|repo| repo.write("signers", format!("rex {option} {key}")));
        repo.run("doctor").exits(1).says("has your key, but");
    }
    repo.on_main(|repo| {
        repo.git("rm -q signers");
        repo
    });
    repo.run("doctor").exits(1).says("which the trunk does not have");
}

#[test]
fn a_key_that_nobody_asks_for_is_no_problem() {
    let repo = Repo::shop();
    repo.run("init").exits(0);
    repo.run("doctor").exits(0).says("ok signing not required").never_says("-S");
    repo.git("config gpg.format ssh");
    repo.run("doctor").exits(0).says("-S would fail: cannot sign: user.signingKey is not set");
}

#[test]
fn every_settings_file_of_lefthook_and_prek_is_recognised() {
    let mut files = vec![
        ("prek.toml".to_owned(), "", "prek"),
        (".pre-commit-config.yml".to_owned(), "repos:\n", "prek"),
        ("pyproject.toml".to_owned(), "\u{feff}[tool.prek]\r\n", "prek"),
        ("Cargo.toml".to_owned(), "[workspace.metadata.prek]\n", "prek"),
        ("lefthook-local.yml".to_owned(), "", "lefthook"),
    ];
    for name in ["lefthook", ".lefthook", ".config/lefthook"] {
        for format in ["yml", "yaml", "toml", "json", "jsonc"] {
            let content = if format == "jsonc" { "// Hooks\n" } else { "" };
            files.push((format!("{name}.{format}"), content, "lefthook"));
        }
    }
    let repo = Repo::shop();
    for (file, content, manager) in files {
        repo.write(&file, content).run("doctor").says(&format!("snippet is missing from {file}"));
        add_snippets(&repo);
        repo.run("doctor")
            .says(&format!("{manager} has not installed it"))
            .never_says("missing from");
        repo.git("clean -qfd");
    }
    assert_eq!(repo.write("pyproject.toml", "[tool.ruff]\n").json("init")["manager"], Value::Null);
}

#[test]
fn doctor_names_the_one_snippet_that_is_missing() {
    let repo = Repo::shop();
    add_snippets(repo.write("lefthook.yml", ""));
    repo.edit("lefthook.yml", "pre-push", "pre-commit").sh("rm -r .lefthook/post-commit").exits(0);
    let details = column(&repo.json("doctor")["checks"], "detail");
    assert!(details[0].ends_with("missing from lefthook.yml"), "{details:?}");
    assert!(details[1].ends_with("missing from .lefthook/post-commit/review-brief.sh"));
}

#[test]
fn husky_may_be_set_up_in_a_subfolder() {
    let repo = Repo::shop();
    add_snippets(repo.write(".husky/pre-commit", ""));
    repo.git("config core.hooksPath web/.husky/_");
    repo.run("doctor").says("missing from web/.husky/pre-push");
    add_snippets(&repo);
    repo.run("doctor").never_says("missing from");
}

#[test]
fn a_snippet_has_the_margin_of_pre_commits_list() {
    for margin in ["", "    "] {
        let repo = Repo::shop();
        let file = ".pre-commit-config.yaml";
        add_snippets(repo.write(file, format!("repos:\n# a-b\n{margin}-   repo: meta\n")));
        assert!(repo.read(file).contains(&format!("\n{margin}- repo: local\n{margin}  hooks:\n")));
    }
}

#[test]
fn doctor_looks_at_every_worktree() {
    let repo = Repo::shop();
    repo.git("config core.hooksPath .hooks");
    repo.run("init").exits(0);
    repo.git("worktree add -q -b other '../the other'");
    repo.sh("git worktree add -q ../gone && rm -r ../gone").exits(0);
    let other = repo.beside("the other");
    let found =
        repo.run("doctor --json").exits(1).says("the other: pre-push: would not run").json();
    repo.follow(&found["next"][0], "").exits(0);
    repo.run("doctor").exits(0).says("both hooks run in 1 other worktree");
    repo.sh("rm .hooks/post-commit").exits(0);
    other.run("doctor").exits(1).says("ok post-commit").says("repo: post-commit: would not run");
}

fn reviewer(repo: &Repo) -> String {
    repo.run("verdict shop-1 -m 'REVIEW FINDINGS: hm'").exits(0);
    let rounds = repo.json("log shop-1")["rounds"].clone();
    column(&rounds.as_array().unwrap().last().unwrap()["verdicts"], "reviewer").pop().unwrap()
}

#[test]
fn the_reviewer_is_who_bd_would_say() {
    let repo = Repo::worked();
    repo.write(".git/info/exclude", "config.local.yaml\n");
    assert_eq!(reviewer(repo.write("../.beads/config.yaml", "actor: \"\"\n")), "author");
    assert_eq!(reviewer(repo.write("../.config/bd/config.yaml", "actor: home\n")), "home");
    repo.on_main(|repo| repo.write(".beads/config.yaml", "# actor: x\r\nactor: team\r\n"));
    repo.git("rebase -q main");
    assert_eq!(reviewer(&repo.within("src")), "team");
    assert_eq!(reviewer(repo.write(".beads/config.yaml", "actor: chosen\n").commit("Me")), "team");
    let utf16: Vec<u8> = "\u{feff}actor: 'Zoë'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(reviewer(repo.write(".beads/config.local.yaml", utf16)), "Zoë");
    assert_eq!(reviewer(&repo.with_env("BEADS_ACTOR", "variable")), "variable");
    repo.write(".beads/config.local.yaml", "actor: [\n")
        .run("verdict shop-1 -m 'REVIEW PASSED:'")
        .exits(2)
        .says("config.local.yaml is not YAML");
}

#[test]
fn a_damaged_tracker_config_gives_a_name_or_names_the_file() {
    let repo = Repo::worked();
    let config = "# The tracker\nissue-prefix: \"shop\"\nactor: rex\nexport:\n  auto: true\n";
    let result = seeded(30).run(&damage(), |damage| {
        let ran = repo
            .write("../.beads/config.yaml", damaged(config, 0, &damage))
            .run("verdict shop-1 -m 'REVIEW PASSED:' --dry-run");
        prop_assert!(ran.code == 0 || ran.err.contains(".beads/config.yaml is"), "{}", ran.all());
        Ok(())
    });
    result.unwrap();
}

#[test]
fn safe_directory_is_honoured_on_the_command_line() {
    let repo = Repo::worked();
    repo.publish();
    // Only root can give the files away. For anybody else, git can pretend that they are another's.
    let repo = match repo.sh("chown -R 12345 .").code {
        0 => repo,
        _ => repo.with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
    };
    repo.sh("git review-brief shop-1").exits(2).says("safe.directory");
    repo.sh("git -c safe.directory=/elsewhere review-brief shop-1").exits(2).says("another user");
    let trusted = |args: &str| repo.sh(&format!("git -c safe.directory='*' review-brief {args}"));
    trusted("shop-1 --patch").exits(0).says("+rounded 10");
    trusted("room shop-1 --into ../room").exits(0);
    trusted("verdict shop-1 --reviewer sue -m 'REVIEW PASSED:'").exits(0);
    trusted("status --require").exits(0);
}

#[test]
fn sync_pushes_again_only_after_somebody_else_has_won() {
    let repo = Repo::worked();
    repo.publish().git("push -q origin work");
    repo.clone_as("rival", "-b work")
        .reject("shop-1")
        .git(&format!("push -q origin {NOTES}:refs/held/rival"));
    let hook = |then: &str| {
        let script = format!("#!/bin/sh\necho >> ~/pushes\n{then}\n");
        repo.write("../pushes", "").script("../origin.git/hooks/pre-receive", &script);
    };
    hook("echo 'cannot lock ref: the disk is read-only' >&2; exit 1");
    repo.pass("shop-1")
        .run("sync")
        .exits(2)
        .says("the disk is read-only")
        .says("no record was lost");
    assert_eq!(repo.read("../pushes"), "\n");
    hook(&format!("unset GIT_QUARANTINE_PATH; git update-ref {NOTES} refs/held/rival '' || :"));
    repo.run("sync").exits(0);
    assert_eq!((repo.read("../pushes").as_str(), repo.records().len()), ("\n\n", 2));
}
