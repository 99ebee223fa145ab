//! Plays `docs/everyday.md` and `docs/solo.md` as they are written.
//!
//! In a `console` block, `ada$ …` is run in Ada's clone, and must exit as its comment says. The
//! lines after it must be in its output, with `…` for any text. The `text` blocks are what is typed
//! in the editor, in their order.

use std::sync::{Arc, Mutex};

use crate::editor::editing;
use crate::github::gh::Gh;
use crate::github::mock::{Mock, Pull};
use crate::harness::*;
use crate::manual::{blocks, page};

const TOTAL: &str = "def total(prices): return sum(prices)\n";

/// A mock of GitHub that runs the gate for pull request 7 when GitHub would.
struct Forge {
    start: Repo,
    mock: Arc<Mutex<Mock>>,
    /// The check's state after each run.
    checks: Vec<String>,
}

impl Forge {
    /// With a clone for each of the team, in which `setup` has been run.
    fn new(settings: &str, setup: &str) -> Forge {
        let mock = Arc::<Mutex<Mock>>::default();
        let start = Gh::StandIn.connect(&Repo::empty(), &mock);
        start.write(SETTINGS, settings).write("README.md", "# Shop\n").write("total.py", TOTAL);
        start.write("shop.lock", "decimal 2.0\n").write("settings.py", "TIMEOUT = 5\n");
        start.commit("Start").run("init --ci github --from tools/review-brief").exits(0);
        start.commit("Add the gate").publish();
        start.sh("git tag v1.0 && git push -q origin v1.0").exits(0);
        for name in ["ada", "ben", "lena", "bot"] {
            let user = format!("git config user.name {name}; git config user.email {name}@x.org");
            start.clone_as(name, "").sh(&format!("set -e; {user}\n{setup}")).exits(0);
        }
        let pull = || Pull {
            author: "ada".to_owned(),
            repository: Some("shop/shop"),
            branch: "tax".to_owned(),
            target: "main".to_owned(),
            ..Pull::default()
        };
        mock.lock().unwrap().pulls.resize_with(7, pull);
        Forge { start, mock, checks: Vec::new() }
    }

    /// Runs the gate if the branch was pushed, or the product has asked for its last run again.
    fn catch_up(&mut self) {
        let server = self.start.beside("origin.git");
        let head = server.git("for-each-ref --format='%(objectname)' refs/heads/tax");
        let mut mock = self.mock.lock().unwrap();
        let is_asked = std::mem::take(&mut mock.reruns).contains(&mock.runs.len());
        let pull = &mut mock.pulls[6];
        if pull.head != head {
            server.git(&format!("update-ref refs/pull/7/head {head}"));
            (pull.head, pull.base) = (head.clone(), server.git("rev-parse main"));
            mock.runs.push((head.clone(), vec!["completed"]));
        } else if !is_asked {
            return;
        }
        drop(mock);
        let repo = json!({ "full_name": "shop/shop" });
        let event = json!({ "pull_request": {
            "number": 7,
            "head": { "sha": head, "ref": "tax", "repo": repo },
            "base": { "ref": "main", "repo": repo },
        } });
        let job = self.start.clone_as(&format!("job-{}", self.checks.len()), "--depth 1");
        let job = (job.write(".git/event.json", event.to_string()))
            .with_env("GITHUB_ACTIONS", "true")
            .with_env("GITHUB_EVENT_NAME", "pull_request")
            .with_env("GITHUB_EVENT_PATH", job.dir.join(".git/event.json"));
        self.checks.push(job.json("gate")["state"].as_str().unwrap().to_owned());
    }
}

/// Whether one line of `output` has the parts of `wanted`, in order. Runs of spaces count as one.
fn has_line(output: &str, wanted: &str) -> bool {
    let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    output.lines().map(flat).any(|line| {
        let after = |rest: String, part: &str| Some(rest.split_once(&flat(part))?.1.to_owned());
        wanted.split('…').try_fold(line, after).is_some()
    })
}

/// Gives `run` each command of the page with the name before its `$`. Returns how many there were.
fn play(page: &str, mut run: impl FnMut(&str, &str) -> Ran) -> usize {
    let (mut output, mut commands) = (String::new(), 0);
    for line in blocks(page, "console").concat().lines() {
        let Some((who, command)) = line.split_once("$ ") else {
            assert!(has_line(&output, line), "no `{line}` in:\n{output}");
            continue;
        };
        let exit = command.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
        let ran = run(who, command);
        assert_eq!(ran.code, exit, "{line}\n{}", ran.all());
        (output, commands) = (ran.all(), commands + 1);
    }
    commands
}

#[test]
fn the_everyday_page_is_a_week_that_really_happens() {
    let page = page("docs/everyday.md");
    let mut forge = Forge::new(&blocks(&page, "toml")[0], &blocks(&page, "sh")[0]);
    let mut typed = blocks(&page, "text").into_iter();
    let commands = play(&page, |who, command| {
        let mut clone = forge.start.beside(who).with_env("GH_TOKEN", who);
        if command.contains("--edit") {
            clone = editing(&clone, &typed.next().unwrap());
        }
        let ran = clone.sh(command);
        assert!(!ran.err.contains("warning"), "{command}\n{}", ran.err);
        forge.catch_up();
        ran
    });
    assert!(commands > 30 && typed.next().is_none());

    // The runs follow a push, a review, a push, a reply, a waiver and a review.
    let red = "rejected";
    assert_eq!(forge.checks, ["unreviewed", red, red, red, red, "passed"]);
    let posted = json!(forge.mock.lock().unwrap().pulls[6].posted);
    assert_eq!(column(&posted, "event"), ["REQUEST_CHANGES", "APPROVE"]);
    let (two_rounds, _) = page.split_once("## Thursday").unwrap();
    assert_eq!(two_rounds.matches("\nben$ ").count(), 2);

    let later = forge.start.clone_as("later", "");
    later.run("sync --fetch-only").exits(0);
    let audit = later.json("audit --since v1.0");
    assert_eq!(column(&audit["commits"], "state"), ["passed", "passed", "passed", "exempt"]);
    let log = later.json("log --no-item --head origin/tax --since origin/tax~");
    assert_eq!(column(&log["other_records"], "kind"), ["reply", "waiver"]);
}

/// Stands in for Claude Code. As a reviewer it wants the tax rounded, and as a fixer it rounds it.
const CLAUDE: &str = r#"#!/bin/sh
id=$(grep -o 'f-[0-9a-f]\{10\}' | tail -n 1)
if [ "$1" = -p ]; then
    perl -pi -e 's/t \* 0.2/round(t * 0.2, 2)/' total.py
elif grep -q round total.py; then
    sed "s/ID/$id/" ~/accepts
else
    cat ~/rejects
fi
"#;

#[test]
fn the_solo_page_fits_a_screen_and_ends_in_a_pass() {
    let (page, repo) = (page("docs/solo.md"), Repo::empty());
    assert!(page.lines().count() <= 40 && page.lines().all(|line| line.chars().count() <= 120));
    let finding = json!({ "severity": "important", "file": "total.py", "line": 2,
        "text": "The tax is not rounded to cents.", "trigger": "tax(0.07) is 0.014" });
    let answer = json!({ "id": "ID", "status": "resolved" });
    for (name, review) in [
        ("../rejects", json!({ "verdict": "fix", "findings": [finding] })),
        ("../accepts", json!({ "verdict": "accept", "findings": [], "prior_findings": [answer] })),
    ] {
        repo.write(name, json!({ "type": "result", "result": review.to_string() }).to_string());
    }
    repo.script("../bin/claude", CLAUDE).write("total.py", TOTAL).commit("Start");
    let path = format!("{}:{}", repo.outside("bin").display(), repo.sh("printf %s \"$PATH\"").out);
    let repo = repo.with_env("PATH", path);
    assert!(play(&page, |_, command| repo.sh(command)) > 5);
    repo.run("status").says("passed by claude (an agent, started by author) in round 2");
}
