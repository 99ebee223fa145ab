//! The repositories of one history, and the only code that starts a program.
//!
//! One folder holds a bare `origin`, the `author`'s clone and the `reviewers`' clone. Nothing of
//! the machine's git configuration reaches them. Whatever changes them is also written to a
//! transcript, which `sh` can replay in an empty folder.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

pub const AUTHOR: &str = "author";
pub const REVIEWERS: &str = "reviewers";
pub const ITEMS: [&str; 2] = ["shop-a1b", "shop-c2d"];

const SETTINGS: &str = ".review-brief.toml";

const ISOLATION: [(&str, &str); 4] = [
    ("GIT_DEFAULT_REF_FORMAT", "files"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_EDITOR", "true"),
];

/// `oracle::is_enough_for` says the same in its own words.
const RULES: &str = r#"[require]
people = 1
owners = true
[[require.path]]
paths = ["src/rate*"]
people = 0
[people]
"@shop/pay" = ["@susan"]
"@susan" = ["sue"]"#;

#[derive(Clone)]
pub struct Repos {
    pub root: PathBuf,
    pub transcript: String,
    /// The project's `[require] independent`, or its default.
    pub independent: bool,
    /// Whether the project has `RULES`.
    pub has_rules: bool,
    /// Whether it has `approvals`, and so pull requests.
    pub has_approvals: bool,
    /// Whether this build has `verdict --by-agent`.
    pub has_by_agent: bool,
    /// The date of new commits, in seconds.
    clock: u64,
    remembered: HashMap<String, String>,
}

impl Repos {
    /// A project of three files and two items, with its trunk published.
    pub fn template(root: &Path, independent: Option<bool>, has_rules: bool) -> Self {
        fs::create_dir_all(root).unwrap();
        let mut repos = Self {
            root: root.into(),
            transcript: ISOLATION.map(|(name, value)| format!("export {name}={value}\n")).concat(),
            independent: independent.unwrap_or(true),
            has_rules,
            has_approvals: false,
            has_by_agent: false,
            clock: 1_767_225_600,
            remembered: HashMap::new(),
        };
        repos.tick("start");
        repos.git(".", &["init", "-q", "--template=", "-b", "main", "--bare", "origin"]);
        for (clone, user) in [(AUTHOR, "ann"), (REVIEWERS, "sue")] {
            repos.git(".", &["init", "-q", "--template=", "-b", "main", clone]);
            repos.git(clone, &["remote", "add", "origin", "../origin"]);
            repos.git(clone, &["config", "user.name", user]);
            repos.git(clone, &["config", "user.email", &format!("{user}@example.com")]);
            repos.git(clone, &["config", "maintenance.auto", "false"]);
        }
        repos.git("origin", &["config", "receive.autogc", "false"]);
        repos.note("mkdir author/src author/.beads");
        for name in ["total", "tax", "rate"] {
            repos.write(
                &format!("src/{name}.py"),
                &(1..=24).map(|n| format!("{name}_{n}")).collect::<Vec<_>>(),
            );
        }
        let bead = |id| json!({"id": id, "title": "Work", "description": "Do it.", "status": "open", "assignee": "ann"});
        repos.write(".beads/issues.jsonl", &ITEMS.map(|id| bead(id).to_string()));
        if let Some(independent) = independent {
            repos.write(SETTINGS, &["[require]".into(), format!("independent = {independent}")]);
        }
        if has_rules {
            repos.write(SETTINGS, &[RULES.into()]);
            repos.write("CODEOWNERS", &["/src/tax* @shop/pay".into()]);
        }
        repos.git(AUTHOR, &["add", "-A"]);
        repos.git(AUTHOR, &["commit", "-qm", "Start"]);
        repos.git(AUTHOR, &["push", "-q", "origin", "main"]);
        let help = repos.start(&binary(), AUTHOR, &["verdict", "--help"], "");
        repos.has_by_agent = String::from_utf8_lossy(&help.stdout).contains("--by-agent");
        repos
    }

    pub fn copy_to(&self, root: &Path) -> Self {
        assert!(!root.exists(), "{} is left from an earlier run", root.display());
        copy_folder(&self.root, root);
        Self { root: root.into(), ..self.clone() }
    }

    /// Turns `approvals` on, in a project that has a `[require]` table.
    pub fn count_approvals(&mut self) {
        let settings = fs::read_to_string(self.root.join(AUTHOR).join(SETTINGS)).unwrap();
        self.write(SETTINGS, &[settings.replacen("[require]", "[require]\napprovals = true", 1)]);
        self.git(AUTHOR, &["commit", "-qam", "Count approvals"]);
        self.git(AUTHOR, &["push", "-q", "origin", "main"]);
        self.has_approvals = true;
        crate::github::install(self);
    }

    /// The history's time, so many seconds into the present step.
    pub fn time(&self, seconds: u64) -> String {
        jiff::Timestamp::from_second((self.clock + seconds) as i64).unwrap().to_string()
    }

    /// Written by a child: a file that this process has open for writing cannot be executed.
    pub fn write_program(&mut self, path: &str, text: &str) {
        let script = format!("cat > {path} <<\\END\n{text}\nEND\nchmod +x {path}");
        self.note(&script);
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        assert!(self.start(Path::new("sh"), ".", &["-c", &script], "").status.success());
    }

    pub fn note(&mut self, line: &str) {
        self.transcript += &format!("{line}\n");
    }

    /// Opens a step: moves the clock on, and gives the transcript a heading.
    pub fn tick(&mut self, title: &str) {
        self.clock += 60;
        self.note(&format!(
            "\n# {title}\nexport GIT_AUTHOR_DATE='{0} +0000' GIT_COMMITTER_DATE='{0} +0000'",
            self.clock
        ));
    }

    /// Writes a file in the author's clone.
    pub fn write(&mut self, path: &str, lines: &[String]) {
        self.note(&format!("printf '%s\\n' {} > {AUTHOR}/{path}", quote(lines)));
        let path = self.root.join(AUTHOR).join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.join("\n") + "\n").unwrap();
    }

    /// Runs a git command that must work, and returns what it printed.
    pub fn git(&mut self, clone: &str, args: &[&str]) -> String {
        self.note(&format!("git -C {clone} {}", quote(args)));
        self.query(clone, args)
    }

    /// Like `git`, for a command that only reads, and so stays out of the transcript.
    fn query(&self, clone: &str, args: &[&str]) -> String {
        let output = self.start(Path::new("git"), clone, args, "");
        assert!(output.status.success(), "git {args:?}: {output:?}\n{}", self.transcript);
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    /// The commit of one of the author's branches. Nothing packs her refs, so its file has it.
    pub fn tip(&self, branch: &str) -> String {
        fs::read_to_string(self.root.join(AUTHOR).join(".git/refs/heads").join(branch))
            .unwrap()
            .trim_end()
            .into()
    }

    /// Like `query` in the author's clone, for a question whose answer never changes.
    pub fn query_once(&mut self, args: &[&str]) -> String {
        let question = args.join(" ");
        if !self.remembered.contains_key(&question) {
            self.remembered.insert(question.clone(), self.query(AUTHOR, args));
        }
        self.remembered[&question].clone()
    }

    /// Runs a merge, rebase, revert or cherry-pick in the author's clone, and takes it back on a
    /// conflict.
    pub fn attempt(&mut self, args: &[&str]) -> bool {
        let mut run = |args: &[&str]| {
            self.note(&format!("git -C {AUTHOR} {}", quote(args)));
            self.start(Path::new("git"), AUTHOR, args, "").status.success()
        };
        let worked = run(args);
        if !worked && !run(&[args[0], "--abort"]) {
            run(&["reset", "-q", "--hard"]);
        }
        worked
    }

    /// Runs the binary, and returns its JSON answer, or whatever else it said as a string.
    pub fn review_brief(&mut self, clone: &str, args: &[&str], input: &str) -> Value {
        let pipe =
            if input.is_empty() { String::new() } else { format!("echo {} | ", quote(&[input])) };
        self.note(&format!("{pipe}git -C {clone} review-brief {}", quote(args)));
        let output = self.start(&binary(), clone, &[&["--json"], args].concat(), input);
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| format!("{output:?}").into())
    }

    fn start(&self, program: &Path, clone: &str, args: &[&str], input: &str) -> Output {
        let date = format!("{} +0000", self.clock);
        let mut child = Command::new(program)
            .args(args)
            .current_dir(self.root.join(clone))
            .env_clear()
            .env("PATH", format!("{}/github:{}", self.root.display(), env::var("PATH").unwrap()))
            .envs(self.has_approvals.then_some(("GH_REPO", "shop/shop")))
            .envs(ISOLATION)
            .envs([("GIT_AUTHOR_DATE", &date), ("GIT_COMMITTER_DATE", &date)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program that refuses its arguments may end before it reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }
}

fn binary() -> PathBuf {
    let built = option_env!("CARGO_BIN_EXE_git-review-brief").map(Into::into);
    std::path::absolute(env::var_os("REVIEW_BRIEF_BIN").or(built).expect("set REVIEW_BRIEF_BIN"))
        .unwrap()
}

/// Joins words for a shell. None of ours has a single quote.
fn quote(words: &[impl AsRef<str>]) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./=@,".contains(c));
    let quoted = words
        .iter()
        .map(AsRef::as_ref)
        .map(|word| if is_plain(word) { word.into() } else { format!("'{word}'") });
    quoted.collect::<Vec<_>>().join(" ")
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
