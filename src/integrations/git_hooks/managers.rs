//! Hook managers. They rewrite the hooks folder, so ours are declared to them instead.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::Hook;
use crate::git::Repo;
use crate::support::disk;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Manager {
    Husky,
    Lefthook,
    PreCommit,
}

/// Text for the user to add to a manager's file.
#[derive(Serialize, JsonSchema)]
pub struct Snippet {
    pub file: String,
    /// Where in the file it goes.
    pub place: &'static str,
    pub text: String,
}

const LEFTHOOK_FILES: [&str; 5] =
    ["lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", ".config/lefthook.yml"];
const PRE_COMMIT_FILE: &str = ".pre-commit-config.yaml";

/// husky's scripts share one input, so ours gives it back.
const HUSKY_PRE_PUSH: &str = r#"refs=$(cat)
printf '%s\n' "$refs" | git review-brief hook pre-push "$@" || exit $?
[ -z "$refs" ] || exec <<REFS
$refs
REFS
"#;

/// Scripts, because lefthook skips a command when it sees no files to push.
const LEFTHOOK: &str = "pre-push:
  scripts:
    review-brief.sh:
      runner: sh
      use_stdin: true
post-commit:
  scripts:
    review-brief.sh:
      runner: sh
";

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

impl Manager {
    pub fn of(repo: &Repo) -> Option<Manager> {
        let has = |name: &str| repo.root().is_some_and(|root| root.join(name).exists());
        match repo.config.get("core.hooksPath") {
            Some(path) => path.contains(".husky").then_some(Manager::Husky),
            None if has(".husky") => Some(Manager::Husky),
            None if LEFTHOOK_FILES.into_iter().any(has) => Some(Manager::Lefthook),
            None => has(PRE_COMMIT_FILE).then_some(Manager::PreCommit),
        }
    }

    pub fn name(self) -> &'static str {
        ["husky", "lefthook", "pre-commit"][self as usize]
    }

    /// The command that puts the manager's own hooks in place.
    pub fn install_command(self) -> &'static [&'static str] {
        match self {
            Manager::Husky => &["npx", "husky"],
            Manager::Lefthook => &["lefthook", "install"],
            Manager::PreCommit => {
                &["pre-commit", "install", "--hook-type", "pre-push", "--hook-type", "post-commit"]
            }
        }
    }

    fn file_calling(self, hook: Hook) -> String {
        match self {
            Manager::Husky => format!(".husky/{}", hook.name()),
            Manager::Lefthook => format!(".lefthook/{}/review-brief.sh", hook.name()),
            Manager::PreCommit => PRE_COMMIT_FILE.to_owned(),
        }
    }

    fn lefthook_file(root: &Path) -> &'static str {
        LEFTHOOK_FILES
            .into_iter()
            .find(|name| root.join(name).exists())
            .unwrap_or(LEFTHOOK_FILES[0])
    }

    pub fn snippets(self, root: &Path) -> Vec<Snippet> {
        let call = |hook: Hook| format!("git review-brief hook {}", hook.name());
        let snippet = |hook: Hook, place, text: String| Snippet {
            file: self.file_calling(hook),
            place,
            text,
        };
        match self {
            Manager::Husky => vec![
                snippet(Hook::PrePush, "at the top", HUSKY_PRE_PUSH.to_owned()),
                snippet(Hook::PostCommit, "at the top", call(Hook::PostCommit) + "\n"),
            ],
            Manager::Lefthook => {
                let scripts = Hook::ALL.map(|hook| {
                    snippet(hook, "as a new file", format!("exec {} \"$@\"\n", call(hook)))
                });
                [Snippet {
                    file: Manager::lefthook_file(root).to_owned(),
                    place: "at the top level",
                    text: LEFTHOOK.to_owned(),
                }]
                .into_iter()
                .chain(scripts)
                .collect()
            }
            Manager::PreCommit => {
                let entry = |hook: Hook| {
                    let keys = [
                        format!("name: {}", call(hook)),
                        format!("entry: {}", call(hook)),
                        format!("stages: [{}]", hook.name()),
                    ];
                    let fixed = [
                        "language: system",
                        "always_run: true",
                        "pass_filenames: false",
                        "verbose: true",
                    ]
                    .map(str::to_owned);
                    keys.iter().chain(&fixed).fold(
                        format!("      - id: review-brief-{}\n", hook.name()),
                        |entry, key| format!("{entry}        {key}\n"),
                    )
                };
                vec![snippet(
                    Hook::PrePush,
                    "under `repos:`",
                    format!("  - repo: local\n    hooks:\n{}", Hook::ALL.map(entry).concat()),
                )]
            }
        }
    }

    /// Whether the manager's files call our hook.
    pub fn declares(self, root: &Path, hook: Hook) -> bool {
        let call = format!("review-brief hook {}", hook.name());
        let calls = read(&root.join(self.file_calling(hook)))
            .lines()
            .any(|line| line.contains(&call) && !line.trim_start().starts_with('#'));
        calls
            && (self != Manager::Lefthook
                || read(&root.join(Manager::lefthook_file(root))).contains("review-brief.sh"))
    }

    /// Whether git would start the manager for this hook.
    pub fn is_installed(self, hooks_dir: &Path, hook: Hook) -> bool {
        let script = hooks_dir.join(hook.name());
        let is_theirs = match self {
            Manager::Husky => hooks_dir.to_string_lossy().contains(".husky"),
            _ => [self.name(), "prek"].iter().any(|name| read(&script).contains(name)),
        };
        is_theirs && disk::is_executable(&script)
    }
}
