//! `init --ci`. What the files do on a runner is tested in `outside/ci.rs`.

use crate::harness::*;

pub const GATE: &str = ".github/workflows/review-brief.yml";
pub const REFRESH: &str = ".github/workflows/review-brief-refresh.yml";
const SIGNAL: &str = ".github/workflows/review-brief-signal.yml";
pub const GITLAB_JOB: &str = ".gitlab/review-brief.yml";

pub fn yaml(text: &str) -> Value {
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(text, options).unwrap()
}

pub fn set_up(flags: &str) -> Repo {
    let repo = Repo::shop();
    repo.run(&format!("init --ci {flags}")).exits(0);
    repo
}

#[test]
fn githubs_gate_is_never_skipped_and_only_the_trunks_job_may_write() {
    let workflow = yaml(&set_up("github --from tools/brief").read(GATE));
    let (gate, record) = (&workflow["jobs"]["gate"], &workflow["jobs"]["record"]);
    let action = format!("tools/brief/.github/actions/gate@v{}", env!("CARGO_PKG_VERSION"));
    assert_eq!(gate["steps"], json!([{ "uses": action }]));
    assert_eq!((gate.get("if"), gate.get("needs")), (None, None));
    assert_eq!(gate["permissions"], json!({ "contents": "read", "pull-requests": "read" }));
    assert_eq!(record["steps"], json!([{ "uses": action, "with": { "record": true } }]));
    assert_eq!(record["if"], "github.event_name == 'push'");
    assert_eq!(workflow["on"]["push"], json!({ "branches": ["main"] }));
}

#[test]
fn a_review_a_dismissal_and_a_new_base_each_start_a_workflow() {
    let repo = set_up("github --from tools/brief");
    let [gate, signal, refresh] = [GATE, SIGNAL, REFRESH].map(|path| yaml(&repo.read(path)));
    assert!(column(&gate["on"]["pull_request"]["types"], "").contains(&"edited".to_owned()));
    assert_eq!(signal["on"]["pull_request_review"]["types"], json!(["submitted", "dismissed"]));
    assert_eq!(refresh["on"]["workflow_run"]["workflows"], json!([signal["name"]]));
}

#[test]
fn the_workflow_names_the_projects_trunk_and_the_revision_that_was_asked_for() {
    for (trunk, filter) in [("develop", "develop"), ("origin/next", "next"), ("c++", "c\\+\\+")] {
        let repo = Repo::shop_with(&format!("trunk = '{trunk}'"));
        repo.run("init --ci github --from https://github.com/tools/brief.git@0123abc").exits(0);
        assert_eq!(yaml(&repo.read(GATE))["on"]["push"]["branches"], json!([filter]));
        assert!(repo.read(GATE).contains(" tools/brief/.github/actions/gate@0123abc\n"));
    }
}

#[test]
fn a_second_init_changes_nothing_and_keeps_an_edited_workflow() {
    let repo = set_up("github --from tools/brief");
    let again = || repo.run("init --ci github --from tools/brief").exits(0);
    again().says("Nothing to change").never_says("warning");
    repo.edit(GATE, "ubuntu-latest", "self-hosted");
    again().says("review-brief.yml differs").never_says("refresh.yml");
    repo.run("uninstall").exits(0);
    assert!(repo.read(GATE).contains("self-hosted"));
}

#[test]
fn gitlabs_job_joins_the_projects_pipeline_and_never_rewrites_it() {
    let flags = "gitlab --from https://git.example.com:8443/tools/rust/brief@v9";
    let repo = set_up(flags);
    assert_eq!(yaml(&repo.read(".gitlab-ci.yml")), json!({ "include": [{ "local": GITLAB_JOB }] }));
    let file = yaml(&repo.read(GITLAB_JOB));
    assert_eq!(column(&file["workflow"]["rules"], "when"), ["never", "always"]);
    let variables = &file["review-gate"]["variables"];
    assert_eq!(variables["REVIEW_BRIEF_URL"], "https://git.example.com:8443/tools/rust/brief");
    assert_eq!(variables["REVIEW_BRIEF_REF"], "v9");
    repo.run(&format!("init --ci {flags}")).says("Nothing to change").never_says("warning");

    let theirs = "test:\n  script: [make test]\n";
    let ran = repo.write(".gitlab-ci.yml", theirs).run(&format!("init --ci {flags}")).exits(0);
    ran.says("add `- local: .gitlab/review-brief.yml` under `include:`");
    assert_eq!(repo.read(".gitlab-ci.yml"), theirs);
}

#[test]
fn nothing_is_installed_without_a_usable_address() {
    let repo = Repo::shop();
    let before = repo.state();
    repo.run("init --ci github").exits(2).says("--from");
    repo.run("init --from tools/brief").exits(2).says("--ci");
    for from in [
        "",
        "brief",
        "tools/brief@",
        "tools/../x",
        "example.com/brief",
        "http://example.com/tools/brief",
        "git@example.com:tools/brief",
        "https://me:SECRET@example.com/tools/brief",
        "tools/brief@${{ github.token }}",
        "tools/brief@v1\nrun: x",
        "tools/brief@--upload-pack",
    ] {
        let refused = repo.run(&format!("init --ci gitlab --from '{from}'")).exits(2);
        refused.says("OWNER/REPO").never_says("SECRET");
    }
    repo.run("init --ci github --from https://example.com/tools/brief").exits(2).says("mirror");
    assert_eq!(repo.state(), before);
    assert!(!repo.dir.join(".git/hooks").exists());

    repo.sh("mkdir ../elsewhere && ln -s ../elsewhere .github").exits(0);
    repo.run("init --ci github --from tools/brief").exits(2).says("leads outside");
}
