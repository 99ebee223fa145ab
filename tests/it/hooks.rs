//! `init`, `uninstall` and `doctor`, beside other people's hooks.

use crate::harness::*;

/// Every hook's name, mode and bytes, and the configuration.
pub fn installed(repo: &Repo, folder: &str) -> String {
    repo.sh(&format!("cat .git/config; cd {folder} && for f in *; do ls -ld \"$f\" | cut -c1-10; echo \"$f\"; od -c \"$f\"; done")).out
}

#[test]
fn an_existing_hook_keeps_its_arguments_its_input_and_its_veto() {
    let hooks = [
        "#!/bin/sh\nset -eu\n{ echo \"$1\"; cat; } > ../seen\n[ ! -e ../veto ]",
        "#!/usr/bin/env bash\nexec sh -c '{ echo \"$1\"; cat; } > ../seen; [ ! -e ../veto ]' sh \"$@\"\n",
        "#!/usr/bin/env perl\nopen F, '>../seen'; print F \"$ARGV[0]\\n\", <STDIN>; exit(-e '../veto' ? 1 : 0);\n",
        "{ echo \"$1\"; cat; } > ../seen; [ ! -e ../veto ]\n",
    ];
    for (hook, is_link) in hooks.map(|hook| (hook, false)).into_iter().chain([(hooks[0], true)]) {
        let repo = Repo::shop_with("push = 'require'");
        repo.publish().script(if is_link { "../target" } else { ".git/hooks/pre-push" }, hook);
        repo.sh(if is_link {
            "mkdir .git/hooks && ln -s ../../../target .git/hooks/pre-push"
        } else {
            ":"
        })
        .exits(0);
        assert_coexists(&repo);
    }
}

/// The other hook writes its first argument and its input to `../seen`, and fails if `../veto` exists.
pub fn assert_coexists(repo: &Repo) {
    let before = installed(repo, ".git/hooks");
    repo.run("init").exits(0);
    let once = installed(repo, ".git/hooks");
    assert_eq!((&repo.json("init")["changes"], installed(repo, ".git/hooks")), (&json!([]), once));
    repo.work().sh("git push origin work work:copy").exits(1).says("unreviewed");
    repo.pass("shop-1").write("../veto", "").sh("git push origin work work:copy").exits(1);
    repo.sh("rm ../veto && git push origin work work:copy").exits(0);
    let line = |name: &str| {
        format!(
            "refs/heads/work {} refs/heads/{name} {}\n",
            repo.git("rev-parse HEAD"),
            "0".repeat(40)
        )
    };
    assert_eq!(repo.read("../seen"), format!("origin\n{}{}", line("work"), line("copy")));
    repo.sh("git push origin work").exits(0);
    assert_eq!(repo.read("../seen"), "origin\n");
    repo.run("uninstall").exits(0);
    assert_eq!(installed(repo, ".git/hooks"), before);
    repo.is("passed");
}

#[test]
fn a_hook_that_is_switched_off_stays_off() {
    let repo = Repo::worked();
    repo.publish().write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n").run("init").exits(0);
    repo.sh("git push origin work").exits(0).says("unreviewed");
}

#[test]
fn the_first_settings_fit_the_project() {
    let repo = Repo::empty();
    repo.write("src/billing/a.py", "")
        .write("docs/billing.md", "")
        .write("web/a.js", "")
        .beads(&[json!({ "id": "x-1", "title": "t" })])
        .commit("Start");
    repo.within("src").run("init").exits(0);
    repo.commit("Settings").git("switch -qc work");
    let brief = repo.write("src/billing/a.py", "x").write("web/a.js", "x").json("x-1");
    assert_eq!(
        (&brief["exit_code"], column(&brief["changed"], "owner")),
        (&json!(0), vec!["billing".to_owned(), "web".to_owned()])
    );
    assert_eq!(
        (column(&brief["docs"], "path"), column(&brief["excused"], "").len()),
        (vec!["docs/billing.md".to_owned()], 2)
    );
}

#[test]
fn a_shared_hooks_folder_is_left_alone_unless_asked_for() {
    let repo = Repo::shop();
    repo.git("config --global core.hooksPath '~/hooks'");
    repo.run("init").exits(2).says("--shared-hooks");
    assert!(!repo.outside("hooks").exists());
    repo.run("init --shared-hooks").exits(0);
    repo.run("doctor").exits(0);
}

#[test]
fn a_managers_hooks_are_not_touched() {
    for (file, manager) in [
        (".husky/pre-commit", "husky"),
        ("lefthook.yml", "lefthook"),
        (".pre-commit-config.yaml", "pre-commit"),
    ] {
        let repo = Repo::shop();
        let done = repo.write(file, "").json("init");
        assert!(
            done["manager"] == manager
                && done["snippets"].to_string().contains("review-brief hook pre-push")
        );
        assert!(!repo.dir.join(".git/hooks").exists());
        repo.run("doctor").exits(1).says(&format!("{manager} owns the hooks"));
    }
}

#[test]
fn doctor_names_each_problem_and_its_command_mends_it() {
    let repo = crate::push::gated("report");
    repo.work().run("doctor").exits(0);
    let problems = [
        ("git config core.hooksPath .githooks", "core.hooksPath sends git to .githooks"),
        ("chmod -x .githooks/pre-push", "not executable"),
        ("git config notes.rewriteRef 'refs/notes/*'", "copies verdicts onto changed code"),
        ("git config --add remote.origin.fetch '+refs/notes/*:refs/notes/*'", "erases unpublished"),
        ("git config remote.origin.push refs/notes/review-brief", "leave the branch behind"),
        ("git review-brief verdict shop-1 -m 'REVIEW PASSED:'", "unpublished"),
    ];
    for (script, words) in problems {
        repo.sh(script).exits(0);
        repo.follow(&repo.run("doctor --json").exits(1).says(words).json()["next"][0], "").exits(0);
        repo.run("doctor").exits(0);
    }
    repo.edit(EXPORT, "open", "closed")
        .run("doctor")
        .exits(1)
        .says("behind the working tree's by 1 bead");
}

#[test]
fn install_sh_gives_a_command_a_man_page_and_hooks() {
    let repo = Repo::shop();
    let install = format!("sh '{ROOT}/install.sh' --binary '{BINARY}'");
    repo.sh(&format!("{install} --init .")).exits(0).says(".local/bin is not on PATH");
    for file in [
        "bin/git-review-brief",
        "share/man/man1/git-review-brief.1",
        "share/bash-completion/completions/git-review-brief",
        "share/zsh/site-functions/_git-review-brief",
    ] {
        assert!(repo.outside(".local").join(file).metadata().unwrap().len() > 1000, "{file}");
    }
    assert!(repo.git("config reviewBrief.binary").ends_with(".local/bin/git-review-brief"));
    repo.sh(&format!("PATH=\"$HOME/a b/bin:$PATH\" {install} --prefix \"$HOME/a b\""))
        .exits(0)
        .never_says("not on PATH");
    repo.sh(&format!("{install} --nonsense")).exits(2);
}
