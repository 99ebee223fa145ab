//! A generated project: a packed trunk, and a branch of five ordinary commits on top of it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-review-brief");
const EXPORT: &str = ".beads/issues.jsonl";
const MODULES: usize = 40;

pub struct Project {
    home: tempfile::TempDir,
    dir: PathBuf,
}

/// About `bytes` of words from a small vocabulary, which compresses about as prose does.
pub fn prose(bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        let mut word = fastrand::Rng::with_seed(fastrand::u64(1..60) * fastrand::u64(1..30));
        text.extend((0..word.usize(2..9)).map(|_| word.lowercase()).chain([' ']));
    }
    text
}

pub fn path(file: usize) -> String {
    format!("src/m{}/d{}/f{file}.py", file % MODULES, file / (MODULES * 50))
}

fn hex(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>()[..digits]
        .to_owned()
}

/// Sets a record's id to the hash of its other keys.
pub fn give_id(record: &mut Value) {
    record.as_object_mut().unwrap().remove("id");
    record.sort_all_objects();
    record["id"] = hex(record.to_string(), 32).into();
}

impl Project {
    pub fn empty() -> Project {
        let home = tempfile::tempdir().unwrap();
        let project = Project { dir: home.path().join("project"), home };
        project.write("../.gitconfig", "[user]\nname = author\nemail = author@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n");
        project.run("git init --quiet --initial-branch=main");
        project
    }

    pub fn new(files: usize, export_bytes: usize) -> Project {
        fastrand::seed(1);
        let project = Project::empty();
        let mut settings = "excuse = ['changed-outside-scope']\n".to_owned();
        for module in 0..MODULES {
            write!(settings, "[[node]]\nid = 'm{module}'\nsources = ['src/m{module}/']\ndocs = ['docs/m{module}.md']\n").unwrap();
            project.write(format!("docs/m{module}.md"), prose(2_000));
            let scenarios = (0..5).map(|n| {
                format!(
                    "  @bead:shop-{}\n  Scenario: {}\n    Given {}\n",
                    module * 5 + n,
                    prose(30),
                    prose(200)
                )
            });
            project.write(
                format!("tests/acceptance/features/m{module}.feature"),
                format!("Feature: m{module}\n{}", scenarios.collect::<String>()),
            );
        }
        project.write(".review-brief.toml", settings);
        for file in 0..files - 2 * MODULES {
            project.write(path(file), (0..40).map(|_| prose(30) + "\n").collect::<String>());
        }
        let mut export = String::new();
        for id in (0..).take_while(|id| id * 2_000 < export_bytes) {
            let comments = [0, 1].map(|_| json!({ "author": "author", "text": prose(430), "created_at": "2020-01-01T00:00:00Z" }));
            let description = format!("{}\nrefs: m{}", prose(780), id % MODULES);
            let bead = json!({ "id": format!("shop-{id}"), "title": prose(40), "description": description, "status": "open", "created_at": "2020-01-01T00:00:00Z", "comments": comments });
            writeln!(export, "{bead}").unwrap();
        }
        project.write(EXPORT, &export);
        project.output(
            "git add --all && git commit -qm Start && git gc --quiet && git switch -qc work",
        );
        project.write(
            EXPORT,
            export.replacen("\"comments\":[", "\"comments\":[{\"text\":\"Done.\"},", 2),
        );
        for commit in 0..5 {
            (1..4).for_each(|file| project.edit(commit * 4 + file));
            project.commit_edit(commit * 4, "Work (shop-1)\n\nWhy it was done.");
        }
        project.settle();
        project
    }

    /// The branch at 20 commits, four of which add comments to the export, packed by `git gc`.
    /// git stores the largest version of a file whole, and that is head's.
    pub fn packed(files: usize, export_bytes: usize) -> Project {
        let project = Project::new(files, export_bytes);
        for commit in 1..=15 {
            if commit % 5 == 0 {
                project.add_comments(10);
            }
            project.commit_edit(commit, "More work (shop-1)");
        }
        project.run("git gc --quiet");
        project.settle();
        project
    }

    /// A clone that has just fetched the verdicts, and has no index yet.
    pub fn fresh_clone(&self) -> Project {
        let clone = Project::empty();
        clone.output(&format!(
            "git remote add origin 'file://{}' && git fetch -q && git switch -q work \
             && git-review-brief sync --fetch-only",
            self.dir.display()
        ));
        clone
    }

    /// Gives the trunk a larger export than head's, so that `git gc` makes head's a delta.
    pub fn advance_trunk(&self) {
        self.run("git switch --quiet main");
        self.add_comments(100);
        self.output("git commit -qam 'Other work' && git switch -q work && git gc --quiet");
        self.settle();
    }

    /// Comments on `count` beads, anywhere in the export.
    pub fn add_comments(&self, count: usize) {
        let export = std::fs::read_to_string(self.dir.join(EXPORT)).unwrap();
        let mut beads: Vec<String> = export.split_inclusive('\n').map(str::to_owned).collect();
        for _ in 0..count {
            let bead = fastrand::usize(..beads.len());
            let comment = format!("\"comments\":[{},", json!({ "text": prose(430) }));
            beads[bead] = beads[bead].replacen("\"comments\":[", &comment, 1);
        }
        self.write(EXPORT, beads.concat());
    }

    /// Whether git stores the export at `revision` as a delta of another version.
    pub fn export_is_delta(&self, revision: &str) -> bool {
        let base = self.output(&format!(
            "echo {revision}:{EXPORT} | git cat-file --batch-check='%(deltabase)'"
        ));
        // An object that is stored whole has a base of zeros.
        base.trim().chars().any(|digit| digit != '0')
    }

    /// Files that are as new as the index are read again by every `git status`.
    fn settle(&self) {
        self.output("sleep 1 && git update-index --really-refresh -q; git status");
        assert!(self.output("git-review-brief shop-1").contains("Change — 21 files"));
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn edit(&self, file: usize) {
        let file = path(file % (800 - 2 * MODULES));
        let mut lines: Vec<String> = std::fs::read_to_string(self.dir.join(&file))
            .unwrap()
            .lines()
            .map(|line| format!("{line}\n"))
            .collect();
        lines.insert(fastrand::usize(..lines.len()), prose(fastrand::usize(10..80)) + "\n");
        self.write(file, lines.concat());
    }

    pub fn commit_edit(&self, file: usize, message: &str) {
        self.edit(file);
        self.run(&format!("git commit --quiet --all --message '{message}'"));
    }

    /// Copies of a real record, each on its own commit and item, with 5 files and 1.5 kB of text.
    pub fn add_verdicts(&self, count: usize) {
        self.run("git-review-brief verdict shop-1 --reviewer sue -m 'REVIEW PASSED: fine'");
        let note = self.output(
            "git notes --ref=review-brief show && git update-ref -d refs/notes/review-brief",
        );
        let real: Value = serde_json::from_str(note.split_once('\t').unwrap().1).unwrap();
        let mut stream =
            "commit refs/notes/review-brief\ncommitter a <a@example.com> 0 +0000\ndata 0\n"
                .to_owned();
        for n in 0..count {
            let id = |what: &str, digits| hex(format!("{what} {n}"), digits);
            let step = |file: usize| {
                json!({
                    "path": path(fastrand::usize(..720)), "old_mode": "100644", "old_blob": id(&format!("old {file}"), 40), "new_mode": "100644",
                    "new_blob": id(&format!("new {file}"), 40), "fingerprint": id(&format!("edit {file}"), 64), "growth": fastrand::i64(-300..1500),
                    "edits": [id(&format!("hunk {file}"), 16), id(&format!("other hunk {file}"), 16)],
                })
            };
            let (mut record, item, commit) = (real.clone(), format!("old-{n}"), id("commit", 40));
            (record["items"], record["head"], record["change_id"]) =
                (json!([item]), json!(commit), json!(format!("c1-{}", id("change", 32))));
            (record["branch"], record["tree"], record["commits"]) =
                (json!(item), json!(id("tree", 40)), json!([id("likeness", 16)]));
            record["assignment"] = json!({ &item: real["assignment"]["shop-1"] });
            (record["files"], record["review"]["text"]) =
                ((0..5).map(step).collect(), json!(format!("REVIEW PASSED: {}", prose(1_500))));
            give_id(&mut record);
            let line = format!("REVIEW PASSED: {item}\t{record}\n");
            write!(
                stream,
                "M 100644 inline {}/{}\ndata {}\n{line}",
                &commit[..2],
                &commit[2..],
                line.len()
            )
            .unwrap();
        }
        self.write("../stream", stream);
        self.output("git fast-import --quiet < ../stream && git gc --quiet");
        assert!(
            self.output("git-review-brief doctor; rm .git/review-brief/index")
                .contains("no remote to publish to")
        );
    }

    pub fn command(&self, program: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        std::fs::create_dir_all(&self.dir).unwrap();
        let mut command =
            Command::new(if program == "git-review-brief" { BINARY } else { program });
        command
            .current_dir(&self.dir)
            .env("PATH", path)
            .env("HOME", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // cargo sets it, and every program would search its folders as it starts.
            .env_remove("LD_LIBRARY_PATH")
            .stdin(Stdio::null());
        command
    }

    /// Runs a command with no shell, and throws its output away. Exit 1 is "done, with findings".
    pub fn run(&self, command: &str) {
        let words = shlex::split(command).unwrap();
        let status = self
            .command(&words[0])
            .args(&words[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap();
        assert!(matches!(status.code(), Some(0 | 1)), "{command}: {status}");
    }

    pub fn output(&self, script: &str) -> String {
        String::from_utf8(self.command("sh").args(["-c", script]).output().unwrap().stdout).unwrap()
    }
}
