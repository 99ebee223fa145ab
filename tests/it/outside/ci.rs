//! The Action, the release's archives and the jobs that `init --ci` writes, as far as they run
//! without a forge. Releases are folders, which curl reads as `file://`.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::sync::mpsc;

use crate::ci_files::{GATE, GITLAB_JOB, REFRESH, set_up, yaml};
use crate::harness::*;
use crate::manual::{blocks, page};

const ACTION: &str = ".github/actions/gate";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn target() -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    format!("{}-{system}", std::env::consts::ARCH)
}

fn bash(repo: &Repo, script: &str) -> Ran {
    repo.command("bash").args(["-eo", "pipefail", "-c", script]).output().unwrap().into()
}

/// Releases the test's binary in `~/tool`, and gives the archive's path.
fn release(repo: &Repo) -> String {
    let folder = format!("{}/releases/download/v{VERSION}", repo.outside("tool").display());
    repo.sh(&format!("'{ROOT}/.github/package' '{BINARY}' {} '{folder}'", target())).exits(0);
    format!("{folder}/git-review-brief-{}.tar.gz", target())
}

/// A job in `repo` that uses the Action at `revision`. Its `cargo` only copies the test's binary.
fn job(repo: &Repo, revision: &str) -> Repo {
    let cargo = format!(
        "#!/bin/sh\npwd >> ~/builds\nmkdir -p \"$5/release\" && cp '{BINARY}' \"$5/release\"\n"
    );
    repo.script("../stand-ins/cargo", &cargo)
        .with_env("ADDRESS", format!("file://{}", repo.outside("tool").display()))
        .with_env("REF", revision)
        .with_env("RUNNER_TEMP", repo.outside("runner"))
        .with_env("GITHUB_ACTION_PATH", format!("{ROOT}/{ACTION}"))
        .with_env("GITHUB_PATH", repo.outside("path"))
        .with_env("GITHUB_OUTPUT", repo.outside("output"))
}

fn steps() -> Vec<Value> {
    yaml(&page(&format!("{ACTION}/action.yml")))["runs"]["steps"].as_array().unwrap().clone()
}

/// Runs the Action's step whose name starts with `name`.
fn step(job: &Repo, name: &str) -> Ran {
    let is_named = |step: &Value| step["name"].as_str().is_some_and(|it| it.starts_with(name));
    let step = steps().into_iter().find(is_named).unwrap();
    bash(job, &format!("PATH=~/stand-ins:$PATH\n{}", step["run"].as_str().unwrap()))
}

#[test]
#[ignore = "needs curl, tar and shasum"]
fn the_action_installs_a_released_binary_and_runs_the_gate() {
    let repo = Repo::worked();
    release(repo.publish());
    let job = job(&repo, &format!("v{VERSION}"));
    step(&job, "Take").exits(0).says(VERSION);
    step(&job, "Build").exits(0);
    job.sh(&format!("cmp \"$(cat ~/path)/git-review-brief\" '{BINARY}'")).exits(0);
    assert!(!job.outside("builds").exists() && !job.outside("output").exists());

    let gate = |record: &str| step(&job.with_env("RECORD", record), "Run the gate");
    gate("false").exits(3).says("unreviewed");
    repo.pass("shop-1");
    gate("false").exits(0).says("passed");
    gate("true").exits(0).says("passed");
    gate("yes").exits(2).says("true or false");
}

#[test]
#[ignore = "needs curl, tar and shasum"]
fn a_wrong_checksum_installs_nothing() {
    let job = job(&Repo::folder(), &format!("v{VERSION}"));
    let archive = release(&job);
    job.sh(&format!("printf x >> '{archive}'")).exits(0);
    step(&job, "Take").exits(2).says("wrong checksum");
    assert!(!job.outside("runner").exists());

    // With no checksum to hold it against, the archive is passed over.
    job.write(format!("{archive}.sha256"), "<html>Sign in</html>");
    step(&job, "Take").exits(0).says("No release");
    assert!(!job.outside("runner").exists());
}

#[test]
#[ignore = "needs curl"]
fn without_a_release_the_action_builds_once_and_saves_before_the_gate() {
    let job = job(&Repo::folder(), "0123abc");
    step(&job, "Take").exits(0).says("No release");
    assert!(job.read("../output").starts_with("key=git-review-brief-"));
    step(&job, "Build").exits(0);
    step(&job, "Build").exits(0);
    assert_eq!(job.read("../builds"), format!("{ROOT}\n"));
    job.sh("\"$(cat ~/path)/git-review-brief\" --version").exits(0);

    let order = ["cache/restore", "Build the", "cache/save", "actions/checkout", "Run the gate"];
    let at = |words| steps().iter().position(|step| step.to_string().contains(words)).unwrap();
    assert!(order.map(at).is_sorted());
}

#[test]
#[ignore = "needs bash"]
fn the_caches_key_follows_everything_that_is_compiled() {
    let copy = Repo::folder();
    copy.sh(&format!("cd '{ROOT}' && cp -R .github Cargo.* hooks src ~/repo")).exits(0);
    let key = || copy.sh(&format!("{ACTION}/install key")).exits(0).out;
    let mut last = key();
    assert_eq!(key(), last);
    for path in ["Cargo.lock", "hooks/pre-push", "src/main.rs"] {
        copy.write(path, "");
        assert_ne!(std::mem::replace(&mut last, key()), last, "{path}");
    }
}

#[test]
#[ignore = "needs tar and shasum"]
fn the_archive_is_where_the_manifest_sends_cargo_binstall() {
    let repo = Repo::folder();
    let archive = release(&repo);
    let manifest: toml::Table = page("Cargo.toml").parse().unwrap();
    let filled = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key].as_str().unwrap();
        template
            .replace("{ repo }", repo.outside("tool").to_str().unwrap())
            .replace("{ name }", "git-review-brief")
            .replace("{ bin }", "git-review-brief")
            .replace("{ version }", VERSION)
            .replace("{ target }", &target())
    };
    assert_eq!(filled("pkg-url"), archive);
    repo.sh(&format!("tar -xzf '{archive}' && {} --version", filled("bin-dir"))).exits(0);
    assert!(page(".github/workflows/release.yml").contains(&target()));
}

#[test]
#[ignore = "needs curl, tar and shasum"]
fn gitlabs_job_installs_the_program_and_runs_the_gate() {
    let repo = set_up("gitlab --from tools/brief");
    let script = column(&yaml(&repo.read(GITLAB_JOB))["review-gate"]["script"], "").join("\n");
    let tool = repo.beside("tool");
    repo.sh(&format!("git init -q ~/tool && cp -R '{ROOT}/.github' ~/tool")).exits(0);
    tool.commit("Release").git(&format!("tag v{VERSION}"));
    release(repo.publish().work());
    let job = repo
        .with_env("REVIEW_BRIEF_URL", format!("file://{}", tool.dir.display()))
        .with_env("REVIEW_BRIEF_REF", format!("v{VERSION}"));
    bash(&job, &script).exits(3).says(VERSION).says("unreviewed");
    repo.pass("shop-1");
    bash(&job, &script).exits(0).says("passed");
}

/// Runs the refresh job with real `gh`, against a socket that gives `replies` in turn. Returns the
/// job's result and the requests that it made.
fn refresh(replies: Vec<(u16, Value)>) -> (Ran, Vec<String>) {
    let repo = set_up("github --from tools/brief");
    let socket = repo.outside("socket");
    let (listener, (sender, requests)) = (UnixListener::bind(&socket).unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for (status, body) in replies {
            let (mut stream, body) = (listener.accept().unwrap().0, body.to_string());
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].replace(" HTTP/1.1", "")).unwrap();
            let headers = "Content-Type: application/json\r\nConnection: close";
            write!(stream, "HTTP/1.1 {status} -\r\n{headers}\r\n\r\n{body}").unwrap();
        }
    });
    repo.write("../gh/config.yml", format!("http_unix_socket: {}\n", socket.display()));
    let job = [
        ("GH_HOST", "github.localhost"),
        ("GH_TOKEN", "dummy"),
        ("GH_TELEMETRY", "0"),
        ("GH_NO_UPDATE_NOTIFIER", "1"),
        ("GITHUB_REPOSITORY", "shop/shop"),
        ("HEAD_SHA", "abc"),
    ]
    .iter()
    .fold(repo.with_env("GH_CONFIG_DIR", repo.outside("gh")), |job, (k, v)| job.with_env(k, v));
    let script = &yaml(&repo.read(REFRESH))["jobs"]["rerun"]["steps"][0]["run"];
    let tools =
        std::env::var("REVIEW_BRIEF_GITHUB").expect("set REVIEW_BRIEF_GITHUB, as .ci/run does");
    let stand_ins = format!("sleep() {{ :; }}\ngh() {{ '{tools}/gh/bin/gh' \"$@\"; }}");
    let ran = bash(&job, &format!("{stand_ins}\n{}", script.as_str().unwrap()));
    (ran, requests.try_iter().collect())
}

#[test]
#[ignore = "needs gh in REVIEW_BRIEF_GITHUB"]
fn the_refresh_waits_for_the_gates_run_and_starts_it_again() {
    let run =
        |status| (200, json!({ "workflow_runs": [{ "id": 31234567890_u64, "status": status }] }));
    let list = "GET /repos/shop/shop/actions/workflows/review-brief.yml/runs?event=pull_request&head_sha=abc&per_page=1";
    let (ran, requests) = refresh(vec![run("in_progress"), run("completed"), (201, json!({}))]);
    ran.exits(0);
    assert_eq!(requests, [list, list, "POST /repos/shop/shop/actions/runs/31234567890/rerun"]);

    refresh(vec![(200, json!({ "workflow_runs": [] }))]).0.exits(0).says("no run on abc");
    refresh(vec![(500, json!({ "message": "Down" }))]).0.exits(1).says("Down");
    refresh(vec![run("completed"), (403, json!({ "message": "Too old" }))])
        .0
        .exits(1)
        .says("Too old");
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn actionlint_accepts_every_workflow_that_we_ship_or_write() {
    let repo = set_up("github --from tools/brief");
    repo.sh(&format!("cp -R '{ROOT}/.github' .")).exits(0);
    // actionlint checks the inputs only of a local Action, and the steps only of a workflow.
    let local = repo.read(GATE).replace("tools/brief/", "./").replace(&format!("@v{VERSION}"), "");
    let inputs = json!({ "record": { "type": "string" }, "token": { "type": "string" } });
    let inlined = json!({
        "on": { "workflow_call": { "inputs": inputs } },
        "jobs": { "gate": { "runs-on": "ubuntu-latest", "steps": steps() } },
    });
    repo.write(".github/workflows/local.yml", local)
        .write(".github/workflows/inlined.yml", format!("{inlined:#}"));
    repo.sh("shellcheck --version && actionlint -verbose").exits(0).says("0 errors in 6 files");
    repo.edit(".github/workflows/local.yml", "record: true", "recrod: true");
    repo.sh("actionlint").exits(1).says("recrod");
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_action_and_the_gitlab_jobs_fit_their_forges_schemas() {
    let repo = set_up("gitlab --from tools/brief");
    let check = |schema: &str, files: &str| {
        repo.sh(&format!("check-jsonschema --builtin-schema vendor.{schema} {files}"))
    };
    check("github-actions", &format!("'{ROOT}/{ACTION}/action.yml'")).exits(0);
    repo.write("report.yml", &blocks(&page("docs/reports.md"), "yaml")[0]);
    check("gitlab-ci", &format!(".gitlab-ci.yml {GITLAB_JOB} report.yml")).exits(0);
    repo.edit(GITLAB_JOB, "needs:", "need:");
    check("gitlab-ci", GITLAB_JOB).exits(1);
}
