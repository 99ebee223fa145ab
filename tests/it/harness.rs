//! A repository in a temporary folder, with nothing of the machine's configuration.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Mutex};

pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-review-brief");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const EXPORT: &str = ".beads/issues.jsonl";
pub const SETTINGS: &str = ".review-brief.toml";
pub const NOTES: &str = "refs/notes/review-brief";

#[derive(Clone)]
pub struct Repo {
    pub dir: PathBuf,
    home: Rc<tempfile::TempDir>,
    env: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ran = Ran {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        };
        assert!(!ran.err.contains("panicked at src/"), "{}", ran.err);
        assert_ne!(ran.code, 101, "a panic: {}", ran.err);
        ran
    }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    /// Line breaks aside, since text is wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flat(&self.all()).contains(&flat(words)), "no `{words}` in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Ran {
        assert!(!self.all().contains(words), "`{words}` in:\n{}", self.all());
        self
    }

    /// Every JSON output of every test is held against its schema here.
    #[track_caller]
    pub fn json(&self) -> Value {
        let value: Value =
            serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}", self.all()));
        let schema = value["schema"].as_str().unwrap().trim_start_matches("review-brief/");
        assert_valid(if schema == "reply" { "reply-command" } else { schema }, &value);
        assert_eq!(value["exit_code"], self.code);
        value
    }
}

#[track_caller]
pub fn assert_valid(schema: &str, value: &Value) {
    static COMPILED: LazyLock<Mutex<HashMap<String, Arc<jsonschema::Validator>>>> =
        LazyLock::new(Mutex::default);
    let compile = || {
        let generated = Command::new(BINARY).args(["generate", "schema", schema]).output().unwrap();
        Arc::new(
            jsonschema::validator_for(&serde_json::from_slice(&generated.stdout).unwrap()).unwrap(),
        )
    };
    let validator =
        Arc::clone(COMPILED.lock().unwrap().entry(schema.to_owned()).or_insert_with(compile));
    assert!(
        validator.is_valid(value),
        "{:?} in {value}",
        validator.validate(value).unwrap_err().to_string()
    );
}

pub fn bead(id: &str) -> Value {
    json!({ "id": id, "title": format!("Work on {id}"), "description": "Do it.\nrefs: billing", "status": "open", "assignee": "author" })
}

/// `value` with the keys of `more` put over its own.
pub fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

/// Numbered lines, no two alike.
pub fn lines(name: &str, count: usize) -> String {
    (1..=count).map(|n| format!("{name} line {n}\n")).collect()
}

/// One key of each element of a JSON array.
pub fn column(array: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    array
        .as_array()
        .unwrap_or_else(|| panic!("not a list: {array}"))
        .iter()
        .map(|row| text(if key.is_empty() { row } else { &row[key] }))
        .collect()
}

/// The names of a brief's findings.
pub fn findings(brief: &Value) -> Vec<String> {
    column(&brief["findings"], "")
        .iter()
        .map(|finding| finding.split(':').next().unwrap().to_owned())
        .collect()
}

/// The rules that a verdict broke, each once.
pub fn rules(verdict: &Value) -> Vec<String> {
    let mut rules = column(&verdict["refusals"], "rule");
    rules.sort();
    rules.dedup();
    rules
}

/// A property test's runner: the same cases on every run, or `PROPTEST_CASES` of them.
pub fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 40, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

impl Repo {
    /// A folder that is not a repository.
    pub fn folder() -> Repo {
        let home = tempfile::tempdir().unwrap();
        let dir = home.path().canonicalize().unwrap().join("repo");
        std::fs::create_dir_all(home.path().join("tmp")).unwrap();
        std::fs::create_dir(&dir).unwrap();
        let config = "[user]\nname = author\nemail = author@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n[gc]\nauto = 0\n";
        std::fs::write(home.path().join(".gitconfig"), config).unwrap();
        Repo { dir, home: Rc::new(home), env: Vec::new() }
    }

    pub fn empty() -> Repo {
        let repo = Repo::folder();
        repo.git("init -q --template=");
        repo
    }

    /// Two beads, two owned files and one document on `main`, and the branch `work` checked out.
    pub fn shop() -> Repo {
        Repo::shop_with("")
    }

    pub fn shop_with(settings: &str) -> Repo {
        let repo = Repo::empty();
        repo.stock(settings);
        repo
    }

    pub fn stock(&self, settings: &str) {
        let nodes = "[[node]]\nid = 'billing'\nsources = ['src/billing/']\ndocs = ['docs/billing.md']\n[[node]]\nid = 'cart'\nsources = ['src/cart/']\n";
        self.write(SETTINGS, format!("excuse = ['no-bound-scenario']\n{settings}\n{nodes}"));
        self.beads(&[bead("shop-1"), bead("shop-2")]);
        self.write("src/billing/total.py", lines("total", 40))
            .write("src/cart/cart.py", lines("cart", 40));
        self.write("docs/billing.md", "# Billing\n").commit("Start").git("switch -qc work");
    }

    /// The shop, with one committed edit for shop-1.
    pub fn worked() -> Repo {
        let repo = Repo::shop();
        repo.work();
        repo
    }

    pub fn work(&self) -> &Repo {
        self.edit("src/billing/total.py", "total line 10\n", "rounded 10\n")
            .commit("Round (shop-1)")
    }

    /// Another place under the same home.
    pub fn beside(&self, name: &str) -> Repo {
        Repo { dir: self.outside(name), ..self.clone() }
    }

    pub fn within(&self, folder: &str) -> Repo {
        Repo { dir: self.dir.join(folder), ..self.clone() }
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    pub fn with_env(&self, name: &str, value: impl AsRef<OsStr>) -> Repo {
        let env = [
            self.env.clone(),
            vec![(name.to_owned(), value.as_ref().to_string_lossy().into_owned())],
        ]
        .concat();
        Repo { env, ..self.clone() }
    }

    /// Adds a bare `origin` that has `main`.
    pub fn publish(&self) -> &Repo {
        self.sh("git init -q --bare ../origin.git && git remote add origin \"$PWD/../origin.git\" && git push -q --no-verify -u origin main").exits(0);
        self
    }

    pub fn clone_as(&self, name: &str, flags: &str) -> Repo {
        self.sh(&format!("git clone -q {flags} \"file://$PWD/../origin.git\" ../{name}")).exits(0);
        self.beside(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap();
        let path = [Path::new(BINARY).parent().unwrap().to_owned()]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("HOME", self.outside(""))
            .env("TMPDIR", self.outside("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_EDITOR", "true");
        command
            .env("GIT_CEILING_DIRECTORIES", self.outside(""))
            .envs(self.env.iter().cloned())
            .stdin(std::process::Stdio::null());
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        self.command("sh").args(["-c", script]).output().unwrap().into()
    }

    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        self.sh(&format!("git {args}")).exits(0).out.trim_end().to_owned()
    }

    /// The binary, with arguments split as a shell would.
    pub fn run(&self, args: &str) -> Ran {
        self.feed(args, "")
    }

    pub fn feed(&self, args: &str, input: impl Into<Vec<u8>>) -> Ran {
        let mut command = assert_cmd::Command::from_std(self.command(BINARY));
        command.args(shlex::split(args).unwrap()).write_stdin(input).output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        self.run(&format!("--json {args}")).json()
    }

    /// Gives a reply to `verdict`, as somebody other than the author.
    #[track_caller]
    pub fn review(&self, args: &str, reply: impl ToString) -> Value {
        let reviewer = if args.contains("--reviewer") { "" } else { "--reviewer reviewer" };
        self.feed(&format!("verdict {args} {reviewer} -F - --json"), reply.to_string()).json()
    }

    #[track_caller]
    pub fn pass(&self, args: &str) -> &Repo {
        let verdict = self.review(args, "REVIEW PASSED: fine");
        assert_eq!(
            (&verdict["recorded"], &verdict["route"]),
            (&json!(true), &json!("accept")),
            "{verdict:#}"
        );
        self
    }

    #[track_caller]
    pub fn reject(&self, args: &str) -> &Repo {
        assert_eq!(self.review(args, "REVIEW ISSUES: wrong")["recorded"], true);
        self
    }

    #[track_caller]
    pub fn is(&self, state: &str) -> &Repo {
        let status = self.json("status");
        assert_eq!(status["state"], state, "{status:#}");
        self
    }

    /// Runs a `next` command as it was printed.
    pub fn follow(&self, next: &Value, input: &str) -> Ran {
        let argv = column(&next["argv"], "");
        assert_cmd::Command::from_std(self.command(&argv[0]))
            .args(&argv[1..])
            .write_stdin(input)
            .output()
            .unwrap()
            .into()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Repo {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn script(&self, path: impl AsRef<Path>, content: &str) -> &Repo {
        // Written by a child: a file that this process has open for writing cannot be executed.
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(
            self.command("sh")
                .args(["-c", "printf %s \"$1\" > \"$2\"", "sh", content])
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Repo {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, text.replacen(old, new, 1))
    }

    pub fn beads(&self, beads: &[Value]) -> &Repo {
        self.write(EXPORT, beads.iter().map(|bead| format!("{bead}\n")).collect::<String>())
    }

    #[track_caller]
    pub fn commit(&self, message: &str) -> &Repo {
        let script = "git add -A && git commit -q --allow-empty -m \"$1\"";
        Ran::from(self.command("sh").args(["-c", script, "sh", message]).output().unwrap())
            .exits(0);
        self
    }

    /// Commits on `main`, and comes back.
    pub fn on_main(&self, change: impl FnOnce(&Repo) -> &Repo) -> &Repo {
        self.git("switch -q main");
        change(self).commit("Trunk work").git("switch -q -");
        self
    }

    /// The records that stock git shows, on any commit.
    pub fn records(&self) -> Vec<Value> {
        let notes = self.sh("git notes --ref=review-brief list | while read blob _; do git cat-file blob $blob; done").out;
        notes
            .lines()
            .filter_map(|line| serde_json::from_str(line.split_once('\t')?.1).ok())
            .inspect(|record| assert_valid("record", record))
            .collect()
    }

    /// The refs, the index and every working file.
    pub fn state(&self) -> String {
        self.sh("git for-each-ref refs/heads refs/tags refs/stash; git worktree list; git ls-files -s; git status --porcelain --ignored; git diff").out
    }

    pub fn temporary_files(&self) -> usize {
        std::fs::read_dir(self.outside("tmp")).unwrap().count()
    }
}

/// Waits for something that another process does. It measures nothing.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    assert!(
        (0..3000).any(|_| holds() || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            false
        }),
        "it never happened"
    );
}

/// Gives `run` the shortest timeout within which its script gets as far as writing `sign`.
pub fn timing_out(sign: &Path, run: impl Fn(u32) -> Ran) -> Ran {
    let has_started = |_: &Ran| sign.metadata().is_ok_and(|file| file.len() > 0);
    [1, 8, 64].into_iter().map(run).find(has_started).expect("it never started")
}

pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !state.is_empty() && !state.trim_ascii().starts_with(b"Z")
}

/// Starts the binary, presses Ctrl-C once `sign` exists, and waits for it.
pub fn interrupt(repo: &Repo, args: &[&str], sign: &Path) -> Ran {
    let child = repo
        .command(BINARY)
        .args(args)
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually(|| sign.metadata().is_ok_and(|file| file.len() > 0));
    repo.sh(&format!("kill -INT {}", child.id())).exits(0);
    child.wait_with_output().unwrap().into()
}
