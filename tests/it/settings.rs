//! Settings, and that a change cannot set the rules it is judged by.

use crate::harness::*;

#[test]
fn an_unknown_key_names_its_line_and_the_nearest_key() {
    Repo::shop_with("\ntrunc = 'main'")
        .run("status")
        .exits(2)
        .says("line 3: unknown key `trunc`; the nearest known key is `trunk`");
    Repo::shop_with("[require]\nreviewer = 2")
        .run("status")
        .exits(2)
        .says("line 3")
        .says("`reviewers`");
    Repo::shop_with("push = 'required'").run("status").exits(2).says("`require`");
    Repo::shop()
        .sh("git -c reviewBrief.protocl=beo review-brief shop-1")
        .exits(2)
        .says("reviewBrief.protocol");
}

#[test]
fn flags_beat_git_config_which_beats_the_file() {
    let repo = Repo::shop_with("protocol = 'djinn'");
    assert_eq!(repo.json("shop-1")["protocol"], "djinn");
    assert_eq!(
        repo.sh("git -c reviewBrief.protocol=beo review-brief shop-1 --json").json()["protocol"],
        "beo"
    );
    assert_eq!(
        repo.sh("git -c reviewBrief.protocol=beo review-brief shop-1 --json --protocol bmad")
            .json()["protocol"],
        "bmad"
    );
}

#[test]
fn a_change_cannot_hide_or_excuse_itself() {
    let repo = Repo::shop();
    repo.write(SETTINGS, "withhold = ['src/**']\nexport = 'src/cart/cart.py'\nexcuse = ['rules-edited', 'changed-outside-scope']\n[[node]]\nid = 'billing'\nsources = ['src/']");
    repo.write(".gitattributes", "*.py -diff linguist-generated\n")
        .write(".beads/config.yaml", "export:\n  path: ../src/x.jsonl\n");
    repo.write("src/cart/cart.py", "HIDDEN_ONE\n")
        .write("src/x.jsonl", "HIDDEN_TWO\n")
        .write(".beads/hooks/pre-push", "HIDDEN_THREE\n")
        .write(".beads/artifacts/shop-1/run.sh", "HIDDEN_FOUR\n");
    let ran = repo
        .commit("Work")
        .run("shop-1 --patch")
        .exits(1)
        .says("FINDING: rules-edited")
        .says("FINDING: changed-outside-scope")
        .says("+withhold");
    ran.says("+HIDDEN_ONE").says("+HIDDEN_TWO").says("+HIDDEN_THREE").says("+HIDDEN_FOUR");
}

#[test]
fn where_the_base_has_no_settings_the_changes_apply_less_what_hides() {
    for at_base in [None, Some("not toml")] {
        let repo = Repo::empty();
        at_base.inspect(|text| _ = repo.write(SETTINGS, text));
        repo.beads(&[bead("shop-1")]).commit("Start").git("switch -qc work");
        repo.write(SETTINGS, "withhold = ['code']\nexcuse = ['no-bound-scenario', 'rules-edited']\n[[node]]\nid = 'billing'").write("code", "SHOWN\n");
        assert_eq!(findings(&repo.json("shop-1")), ["rules-edited"]);
        repo.run("shop-1 --patch").says("+SHOWN").says("excused: no-bound-scenario");
    }
}

#[test]
fn a_gate_takes_the_trunk_from_the_remote() {
    let repo = Repo::worked();
    repo.publish()
        .edit(SETTINGS, "excuse", "trunk = 'decoy'\nexcuse")
        .commit("Point at myself")
        .git("push -q origin work:decoy");
    repo.commit("Nothing").is("empty").run("status --require").exits(3);
}

#[test]
fn code_cannot_hide_among_account_files() {
    let repo = Repo::shop();
    let code = [
        ("seal/specs/a/rounds/test_x.py", "x"),
        (".beads/artifacts/x/pre-commit", "#!/bin/sh"),
        (".beads/backup/m.go", "x"),
        ("run.jsonl", "{\"_schema\":1}\nprint(1)"),
    ];
    code.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.sh("ln -s /etc a.intent-gap.patch").exits(0);
    assert_eq!(column(&repo.json("shop-1")["changed"], "withheld"), ["false"; 5]);
    repo.edit(SETTINGS, "excuse", "trunk = 'work~1'\nexcuse")
        .commit("Hide")
        .commit("Harmless")
        .run("shop-1")
        .exits(1)
        .says("not a branch's name");
}

#[test]
fn what_a_change_does_not_take_in_is_named() {
    let repo = Repo::worked();
    repo.sh("echo staged >> src/cart/cart.py && git add -A && git show HEAD:src/cart/cart.py > src/cart/cart.py").exits(0);
    repo.run("shop-1 --exclude src/billing")
        .says("left out: src/cart/cart.py (a staged edit")
        .says("--exclude src/billing names no untracked file");
    repo.within("src")
        .run("diff -- '*.py' :/nowhere")
        .says("+rounded")
        .says("no changed file matches nowhere");
}
