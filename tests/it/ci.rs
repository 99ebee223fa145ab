//! The gate, in clones made as each forge makes them.

use std::cell::Cell;

use crate::harness::*;

const ZEROS: &str = "0000000000000000000000000000000000000000";
const TOTAL: &str = "src/billing/total.py";
const BRANCH: &str = "fix/shop-1";

/// An author's clone, and the server that starts jobs for it.
struct Forge {
    author: Repo,
    jobs: Cell<usize>,
}

impl Forge {
    /// The trunk is published, and the author has one commit that names no item, on [`BRANCH`].
    fn new() -> Forge {
        let author = Repo::shop();
        author.publish().git(&format!("branch -m {BRANCH}"));
        author.edit(TOTAL, "total line 10\n", "rounded 10\n").commit("Round");
        Forge { author, jobs: Cell::new(0) }
    }

    /// The code has a pass, and only the branch's name ties it to a rejected item.
    fn with_a_rejection_by_name() -> Forge {
        let forge = Forge::new();
        forge.author.reject("shop-1 --reviewer sue").edit(TOTAL, "total line 30\n", "other 30\n");
        forge.author.git("commit -qa --amend --no-edit");
        forge.author.pass("--no-item").is("rejected");
        forge
    }

    fn id(&self, revision: &str) -> String {
        self.author.git(&format!("rev-parse {revision}"))
    }

    fn push(&self, refspecs: &str) -> &Forge {
        self.author.git(&format!("push -qf origin {refspecs}"));
        self.author.run("sync").exits(0);
        self
    }

    fn advance_trunk(&self) -> &Forge {
        self.author.on_main(|repo| repo.write("news", "")).git("push -q origin main");
        self
    }

    /// Merges the author's HEAD into `target` under the ref `name`, as a forge does for a request.
    fn merge(&self, target: &str, name: &str) -> String {
        let script = format!(
            "git switch -q --detach {target} && git merge -q --no-ff -m Merge @{{-1}} \
             && git rev-parse HEAD && git push -qf origin HEAD:{name} && git switch -q -"
        );
        self.author.sh(&script).exits(0).out.trim().to_owned()
    }

    /// One ref at depth 1, detached, with no `origin/HEAD` and no notes.
    fn checkout(&self, name: &str) -> Repo {
        let folder = format!("job-{}", self.jobs.replace(self.jobs.get() + 1));
        let script = format!(
            "git init -q --template= ../{folder} && cd ../{folder} \
             && git remote add origin \"file://$PWD/../origin.git\" \
             && git fetch -q --no-tags --depth=1 origin {name} && git checkout -q --detach FETCH_HEAD"
        );
        self.author.sh(&script).exits(0);
        self.author.beside(&folder)
    }

    fn github(&self, checked_out: &str, event: &str, payload: Value) -> Repo {
        let job = self.checkout(checked_out);
        // actions/checkout makes a local branch for a ref that is one.
        if let Some(branch) = checked_out.strip_prefix("refs/heads/") {
            job.git(&format!("update-ref refs/remotes/origin/{branch} HEAD"));
            job.git(&format!("checkout -q -B {branch} refs/remotes/origin/{branch}"));
        }
        job.write(".git/event.json", payload.to_string())
            .with_env("GITHUB_ACTIONS", "true")
            .with_env("GITHUB_EVENT_NAME", event)
            .with_env("GITHUB_EVENT_PATH", job.dir.join(".git/event.json"))
            .with_env("GITHUB_STEP_SUMMARY", job.dir.join(".git/summary.md"))
    }

    fn pull_request_payload(&self, from: &str, target: &str) -> Value {
        let source = self.author.git("branch --show-current");
        json!({ "pull_request": {
            "head": { "sha": self.id("HEAD"), "ref": source, "repo": { "full_name": from } },
            "base": { "sha": self.id(target), "ref": target, "repo": { "full_name": "shop/shop" } },
        } })
    }

    fn pull_request(&self, from: &str, target: &str) -> Repo {
        self.push("HEAD:refs/pull/1/head").merge(target, "refs/pull/1/merge");
        self.github("refs/pull/1/merge", "pull_request", self.pull_request_payload(from, target))
    }

    /// The queue squashes, so that no parent leads to the branch.
    fn merge_group(&self) -> Repo {
        let merge = self.push("HEAD:refs/pull/1/head").merge("main", "refs/pull/1/merge");
        let squash = self.author.git(&format!("commit-tree {merge}^{{tree}} -p main -m Round"));
        let queue = format!("refs/heads/gh-readonly-queue/main/pr-1-{}", self.id("main"));
        self.push(&format!("{squash}:{queue}"));
        let group = json!({ "head_sha": squash, "head_ref": queue, "base_sha": self.id("main"), "base_ref": "refs/heads/main" });
        self.github(&queue, "merge_group", json!({ "merge_group": group }))
    }

    /// The runner fetches a ref of the pipeline's own.
    fn gitlab(&self, commit: &str, variables: &[(&str, &str)]) -> Repo {
        self.push(&format!("{commit}:refs/pipelines/1"));
        let job = self.checkout("refs/pipelines/1").with_env("GITLAB_CI", "true");
        let job = job.with_env("CI_COMMIT_SHA", commit).with_env("CI_PROJECT_ID", "1");
        variables.iter().fold(job, |job, (name, value)| job.with_env(name, value))
    }

    fn merge_request(&self, kind: &str) -> Repo {
        let (commit, source) = match kind {
            "detached" => (self.id("HEAD"), String::new()),
            _ => (self.merge("main", "refs/merge-requests/1/merge"), self.id("HEAD")),
        };
        let variables = [
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_COMMIT_BEFORE_SHA", ZEROS),
            ("CI_MERGE_REQUEST_IID", "1"),
            ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
            ("CI_MERGE_REQUEST_EVENT_TYPE", kind),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", BRANCH),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &source),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ];
        self.gitlab(&commit, &variables)
    }

    /// Pushes the ref `name`, and gives each forge's job.
    fn pushes(&self, name: &str, before: &str) -> [Repo; 2] {
        let payload = json!({ "ref": name, "before": before, "after": self.push(name).id(name) });
        let named = match name.strip_prefix("refs/tags/") {
            Some(tag) => ("CI_COMMIT_TAG", tag),
            None => ("CI_COMMIT_BRANCH", name.trim_start_matches("refs/heads/")),
        };
        let variables = [("CI_PIPELINE_SOURCE", "push"), ("CI_COMMIT_BEFORE_SHA", before), named];
        let commit = self.id(&format!("{name}^{{commit}}"));
        [self.github(name, "push", payload), self.gitlab(&commit, &variables)]
    }

    /// Each job says `state`, as the author's `status --require` does with `flags`.
    #[track_caller]
    fn agree(&self, state: &str, flags: &str, jobs: impl IntoIterator<Item = Repo>) {
        let answer = |status: &Value| {
            let files = column(&status["uncovered"], "path");
            (status["state"].clone(), status["exit_code"].clone(), status["files"].clone(), files)
        };
        let authors = self.author.json(&format!("status --require {flags}"));
        assert_eq!(authors["state"], state, "{authors:#}");
        for job in jobs {
            let gates = job.json("gate");
            assert_eq!(gates["state"], state, "in {}: {gates:#}", job.dir.display());
            assert_eq!(answer(&gates), answer(&authors));
        }
    }

    /// A job for each event that a branch goes through on its way to the trunk.
    fn every_event(&self) -> Vec<Repo> {
        let mut jobs = Vec::from(self.pushes(&format!("refs/heads/{BRANCH}"), ZEROS));
        jobs.extend([self.pull_request("shop/shop", "main"), self.merge_group()]);
        jobs.extend(
            ["detached", "merged_result", "merge_train"].map(|kind| self.merge_request(kind)),
        );
        self.author.git("tag -fam Release v1");
        jobs.extend(self.pushes("refs/tags/v1", ZEROS));
        jobs
    }
}

fn released_recipe(job: &Repo) -> Ran {
    job.git("fetch -q --unshallow origin '+refs/heads/*:refs/remotes/origin/*'");
    job.run("sync --fetch-only").exits(0);
    job.run("status --require")
}

/// The lines of a log that GitHub's runner would obey.
fn commands(log: &str) -> Vec<&str> {
    let (mut obeyed, mut awaited) = (Vec::new(), None);
    for line in log.split(['\r', '\n']) {
        if awaited.is_some() {
            awaited = awaited.filter(|token| line != format!("::{token}::"));
        } else if let Some(token) = line.strip_prefix("::stop-commands::") {
            awaited = Some(token);
        } else if line.trim_start().starts_with("::") || line.contains("##[") {
            obeyed.push(line);
        }
    }
    assert_eq!(awaited, None, "commands are left switched off");
    obeyed
}

#[test]
fn every_event_refuses_unreviewed_work_and_passes_it_once_reviewed() {
    let forge = Forge::new();
    let jobs = forge.advance_trunk().every_event();
    forge.agree("unreviewed", "", jobs.clone());
    forge.author.pass("shop-1").run("sync").exits(0);
    forge.agree("passed", "", jobs);
}

#[test]
fn every_event_sees_a_rejection_that_only_the_branch_names() {
    let forge = Forge::with_a_rejection_by_name();
    forge.agree("rejected", "", forge.advance_trunk().every_event());
}

#[test]
fn a_later_push_to_a_branch_does_not_hide_an_earlier_one() {
    let (forge, name) = (Forge::new(), format!("refs/heads/{BRANCH}"));
    let before = forge.push(&name).id("HEAD");
    forge.author.write("more", "").commit("More").pass("--no-item --since HEAD~");
    let state = forge.author.json("status")["state"].clone();
    assert_ne!(state, "passed");
    forge.agree(state.as_str().unwrap(), "", forge.pushes(&name, &before));

    // A force push, whose previous tip no server has.
    forge.author.git("commit -q --amend -m Amended");
    forge.author.pass("--no-item");
    forge.agree("passed", "", forge.pushes(&name, &"1".repeat(40)));
}

#[test]
fn a_push_to_the_trunk_is_measured_from_its_previous_tip() {
    let (forge, main) = (Forge::new(), "refs/heads/main");
    let start = forge.id("main");
    forge.author.pass("shop-1").sh("git switch -q main && git merge -q -").exits(0);
    forge.agree("passed", &format!("--since {start}"), forge.pushes(main, &start));

    let reviewed = forge.id("main");
    forge.author.write("sneak", "").commit("Sneak");
    forge.agree("unreviewed", &format!("--since {reviewed}"), forge.pushes(main, &reviewed));

    let pushed_over = forge.id("main");
    forge.author.git("commit -q --amend -m Again");
    forge.agree("unreviewed", &format!("--since {pushed_over}"), forge.pushes(main, &pushed_over));

    let rewound = forge.id("main");
    forge.author.git(&format!("reset -q --hard {start}"));
    for job in forge.pushes(main, &rewound) {
        job.run("gate").exits(3).says("only takes commits off main").says("git revert");
    }
    for (before, why) in [(ZEROS, "no previous tip"), (&"1".repeat(40), "cannot get commit")] {
        for job in forge.pushes(main, before) {
            job.run("gate").exits(2).says(why).says("gate --since REF");
        }
    }
}

#[test]
fn a_request_is_measured_from_its_own_target() {
    let forge = Forge::new();
    forge.push(BRANCH).author.git("switch -qc stacked");
    forge.author.write("more", "").commit("More").pass(&format!("shop-2 --since {BRANCH}"));
    forge.agree("passed", &format!("--since {BRANCH}"), [forge.pull_request("shop/shop", BRANCH)]);
    forge.pull_request("shop/shop", "main").run("gate").exits(3);
}

#[test]
fn only_the_projects_verdicts_count_for_a_fork() {
    let forge = Forge::new();
    let job = forge.pull_request("someone/shop", "main");
    forge.author.pass("shop-1").sh("git init -q --bare ../fork.git").exits(0);
    forge.author.git("remote add fork ../fork.git");
    forge.author.run("sync fork").exits(0);
    job.run("gate").exits(3).says("unreviewed").says("verdicts in a fork do not count");

    // This event checks out the trunk, and the fork's commit is on no branch.
    let payload = forge.pull_request_payload("someone/shop", "main");
    let on_the_trunk = forge.push("main").github("refs/heads/main", "pull_request_target", payload);
    forge.agree("passed", "", [job, on_the_trunk]);

    let in_the_fork = forge.merge_request("detached").with_env("CI_PROJECT_ID", "2");
    in_the_fork.run("gate").exits(2).says("runs in a fork");
}

#[test]
fn looking_at_nothing_is_never_a_pass() {
    let (forge, main) = (Forge::new(), "refs/heads/main");
    forge.author.sh("git branch new main && git tag v0 main").exits(0);
    let deletion = json!({ "ref": "refs/heads/old", "before": forge.id("HEAD"), "after": ZEROS });
    let mut jobs = vec![
        forge.github(main, "push", deletion),
        forge.github(main, "schedule", json!({})),
        forge.gitlab(&forge.id("main"), &[("CI_PIPELINE_SOURCE", "schedule")]),
        forge.checkout(main),
    ];
    jobs.extend(forge.pushes("refs/heads/new", ZEROS));
    jobs.extend(forge.pushes("refs/tags/v0", ZEROS));
    jobs.push(forge.pull_request("shop/shop", "main"));
    for job in jobs.iter().take(8) {
        job.run("gate").exits(2).says("nothing");
        job.run("gate --since main").exits(2).says("has no commits since");
    }
    // The request's job is run again after its merge.
    forge.push("HEAD:main");
    jobs[8].run("gate").exits(2).says("has no commits since origin/main");
}

#[test]
fn an_event_that_cannot_be_read_is_an_error_and_flags_replace_it() {
    let forge = Forge::new();
    forge.author.pass("shop-1");
    let job = forge.pull_request("shop/shop", "main");
    let event = job.read(".git/event.json");
    for (damaged, why) in [
        (event[..40].to_owned(), "is not JSON"),
        ("[]".to_owned(), "pull_request.head.sha is missing"),
        (event.replace(&forge.id("HEAD"), "HEAD"), "not a commit id"),
        (event.replace("\"main\"", "\"main~1\""), "not a ref's name"),
        (event.replace("\"main\"", "\"gone\""), "origin has no branch gone"),
        (" ".repeat(17 << 20), "over the limit"),
    ] {
        job.write(".git/event.json", damaged).run("gate").exits(2).says(why);
    }
    forge.push(BRANCH);
    job.run(&format!("gate --since main --head {BRANCH}")).exits(0).says("passed — 1 file");
    job.with_env("GITHUB_EVENT_NAME", "schedule").run("gate --since main").exits(0);
    forge.merge_request("new_kind").run("gate").exits(2).says("CI_MERGE_REQUEST_EVENT_TYPE");
    job.git("remote set-url origin ../nowhere");
    job.run("gate --head HEAD").exits(2).says("cannot fetch from origin");
}

#[test]
fn peoples_words_stay_text_in_the_log_and_the_summary() {
    let forge = Forge::new();
    forge.author.git("branch -m 'shop-1/```<b>%0A'");
    forge.author.write("::error::a,b\n::notice::c", "").commit("Odd");
    let words = format!("REVIEW ISSUES: ##[group]x ``` {} ::add-mask::y", "word ".repeat(5));
    forge.author.review("shop-1", words);
    let job = forge.pull_request("shop/shop", "main");
    job.write(".git/summary.md", "Earlier\n");

    let ran = job.run("gate").exits(3).says("##[group]x");
    let obeyed = commands(&ran.out);
    assert_eq!((obeyed.len(), ran.err.as_str()), (3, ""), "{}", ran.out);
    assert!(obeyed[0].starts_with("::error title=Review gate::shop-1 is rejected: "));
    assert!(obeyed[1].starts_with(r"::error title=Review gate,file=%3A%3Aerror%3A%3Aa%2Cb\n%3A"));
    assert!(obeyed[2].starts_with(&format!("::error title=Review gate,file={TOTAL}::")));
    let summary = job.read(".git/summary.md");
    assert!(summary.starts_with("Earlier\n\n### Review gate: rejected\n\n````text\n"), "{summary}");
    assert!(summary.ends_with("\n````\n") && summary.contains("shop-1/```<b>%0A"), "{summary}");

    let ran = job.run("gate --json");
    assert!(commands(&ran.all()).is_empty() && ran.json().to_string().contains("##[group]x"));
    let ran = job.run("gate --since '##[group]z'").exits(2);
    assert!(
        commands(&ran.all()).iter().all(|line| line.starts_with("::error title=Review gate::"))
    );
    job.with_env("GITHUB_STEP_SUMMARY", "no/such/file")
        .run("gate")
        .exits(3)
        .says("was not written");
}

#[test]
fn the_rules_are_the_default_branchs_whatever_it_is_called() {
    let forge = Forge::new();
    let author = &forge.author;
    author.git("switch -qc develop main");
    author.edit(SETTINGS, "\n\n", "\n[require]\nindependent = true\n").commit("Rules");
    author.pass("--no-item --since main");
    forge.push("develop").author.git("-C ../origin.git symbolic-ref HEAD refs/heads/develop");
    author.git(&format!("rebase -q develop {BRANCH}"));
    author.pass("shop-1 --since develop --reviewer author");
    forge.pull_request("shop/shop", "develop").run("gate").exits(3).says("not independent");
    released_recipe(&forge.checkout("refs/pull/1/merge")).exits(3).says("not independent");

    let job = forge.checkout("refs/pull/1/merge");
    job.run("sync --fetch-only").exits(0).says("develop, is not here");
    job.sh("git symbolic-ref -q refs/remotes/origin/HEAD").exits(1);
}

#[test]
fn a_detached_head_is_refused_for_what_its_branch_names() {
    let forge = Forge::with_a_rejection_by_name();
    forge.advance_trunk().push(BRANCH).merge("main", "refs/pull/1/merge");
    for name in ["refs/pull/1/merge", BRANCH] {
        let job = forge.checkout(name);
        released_recipe(&job).exits(3).says("rejected shop-1");
        job.run("--no-item").says("REVIEW BRIEF — detached-");
    }
    // Another name for the same commit does not lift the refusal.
    forge.push("HEAD:refs/heads/a-clean-name");
    released_recipe(&forge.checkout(BRANCH)).exits(3).says("rejected shop-1");
}

/// Enough of them that they are read through one `git cat-file`.
#[test]
fn a_fresh_clone_finds_its_verdict_and_an_altered_one_among_many_notes() {
    let forge = Forge::new();
    forge.author.pass("shop-1");
    let script = r#"set -e
        git notes --ref=review-brief show | sed 's/shop-1/shop-9/g; s/"id":"./"id":"x/' > ../altered
        git notes --ref=review-brief add -F ../altered main
        for n in $(seq 40); do
            git notes --ref=review-brief add -m "Note $n" $(echo $n | git hash-object -w --stdin)
        done"#;
    forge.author.sh(script).exits(0);
    let job = forge.pull_request("shop/shop", "main");
    for _with_an_index in [false, true] {
        // The altered record is about this very change, and may have been a rejection.
        job.run("gate").exits(3).says("passed shop-1").says("has been altered");
    }
    job.run("doctor").says("has been altered");

    let lost =
        "id=$(echo 'Note 7' | git hash-object --stdin | sed 's|..|&/|'); rm .git/objects/$id";
    forge.author.sh(&format!("{lost} && rm -f .git/review-brief/index")).exits(0);
    forge.author.run("status --require").exits(2).says("cannot read the note");
}

#[test]
fn a_flag_means_the_remotes_branch_and_not_a_runners_old_copy() {
    let forge = Forge::new();
    forge.author.pass("shop-1").run("sync").exits(0);
    forge.push(BRANCH);
    let job = forge.checkout(BRANCH);
    job.git(&format!("switch -qC {BRANCH}"));
    forge.author.write("sneak", "").commit("More (shop-1)");
    forge.push(BRANCH);
    job.run(&format!("gate --since main --head {BRANCH}")).exits(3).says("sneak");
}
