//! Hook managers. They rewrite the hooks folder, so ours are declared to them instead.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::Hook;
use crate::git::Repo;
use crate::support::{decode, disk, limits, text, yaml};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Manager {
    Husky,
    Lefthook,
    PreCommit,
    Prek,
}

/// The worktree in which a manager's files lie.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub root: &'a Path,
    /// `core.hooksPath`.
    pub hooks_path: Option<&'a str>,
}

impl Site<'_> {
    pub fn of(repo: &Repo) -> Option<Site<'_>> {
        Some(Site { root: repo.root()?, hooks_path: repo.config.get("core.hooksPath") })
    }

    /// husky may be set up in a subfolder, as in `web/.husky/_`.
    fn husky_folder(self) -> String {
        let above = self.hooks_path.and_then(|path| path.rsplit_once(".husky"));
        format!("{}.husky", above.map_or("", |(above, _)| above.trim_start_matches("./")))
    }
}

/// Text for the user to add to a manager's file.
#[derive(Serialize, JsonSchema)]
pub struct Snippet {
    pub file: String,
    /// Where in the file it goes.
    pub place: &'static str,
    pub text: String,
}

const LEFTHOOK_NAMES: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const LEFTHOOK_FORMATS: [&str; 5] = ["yml", "yaml", "json", "jsonc", "toml"];
const LEFTHOOK_SCRIPT: &str = "review-brief.sh";

/// The only one of [`PREK_FILES`] that pre-commit reads.
const PRE_COMMIT_FILE: &str = ".pre-commit-config.yaml";
/// In prek's order. A manifest counts only if it has the table beside it.
const PREK_FILES: [(&str, &str); 6] = [
    ("prek.toml", ""),
    (PRE_COMMIT_FILE, ""),
    (".pre-commit-config.yml", ""),
    ("pyproject.toml", "tool.prek"),
    ("Cargo.toml", "package.metadata.prek"),
    ("Cargo.toml", "workspace.metadata.prek"),
];

/// husky's scripts share one input, so ours gives it back.
const HUSKY_PRE_PUSH: &str = r#"refs=$(cat)
printf '%s\n' "$refs" | git review-brief hook pre-push "$@" || exit $?
[ -z "$refs" ] || exec <<REFS
$refs
REFS
"#;

// Scripts, because lefthook skips a command when it sees no files to push.
const LEFTHOOK_YAML: &str = "pre-push:
  scripts:
    review-brief.sh:
      runner: sh
      use_stdin: true
post-commit:
  scripts:
    review-brief.sh:
      runner: sh
";
const LEFTHOOK_TOML: &str = r#"[pre-push.scripts."review-brief.sh"]
runner = "sh"
use_stdin = true

[post-commit.scripts."review-brief.sh"]
runner = "sh"
"#;

/// A file that cannot be read calls no hook of ours, as far as anybody can tell.
fn read(path: &Path) -> String {
    decode::lossy(&disk::read(path, limits::FILE).ok().flatten().unwrap_or_default())
}

fn has_live_line(text: &str, words: &str) -> bool {
    let is_comment =
        |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    text.lines().any(|line| line.contains(words) && !is_comment(line))
}

fn call(hook: Hook) -> String {
    format!("git review-brief hook {}", hook.name())
}

/// The team's file first. lefthook also runs with only a `-local` one.
fn lefthook_files(root: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for local in ["", "-local"] {
        for format in LEFTHOOK_FORMATS {
            files.extend(LEFTHOOK_NAMES.map(|name| format!("{name}{local}.{format}")));
        }
    }
    files.retain(|file| root.join(file).exists());
    files
}

fn lefthook_starts_script(file: &Path, hook: Hook) -> bool {
    let text = read(file);
    let settings: Option<Value> = match file.extension().is_some_and(|format| format == "toml") {
        true => toml::from_str(&text).ok(),
        false => yaml::parse(&text, file.display()).ok(),
    };
    match settings {
        Some(settings) if settings.get(hook.name()).is_some() => {
            settings[hook.name()].to_string().contains(LEFTHOOK_SCRIPT)
        }
        // JSON with comments is no YAML, so only its lines can be searched.
        _ if file.extension().is_some_and(|format| format == "jsonc") => {
            has_live_line(&text, hook.name()) && has_live_line(&text, LEFTHOOK_SCRIPT)
        }
        _ => false,
    }
}

fn lefthook_snippet(file: String) -> Snippet {
    let (place, text) = match file.rsplit('.').next() {
        Some("toml") => ("at the end", LEFTHOOK_TOML.to_owned()),
        Some("json" | "jsonc") => {
            let script = |options: Value| json!({ "scripts": { LEFTHOOK_SCRIPT: options } });
            let hooks = json!({
                "pre-push": script(json!({ "runner": "sh", "use_stdin": true })),
                "post-commit": script(json!({ "runner": "sh" })),
            });
            ("merged with what it has", text::pretty_json(&hooks))
        }
        _ => ("at the top level", LEFTHOOK_YAML.to_owned()),
    };
    Snippet { file, place, text }
}

/// The file that prek would read, and the table of it that holds the settings.
fn prek_file(root: &Path) -> Option<(&'static str, &'static str)> {
    PREK_FILES.into_iter().find(|(file, table)| match table.is_empty() {
        true => root.join(file).exists(),
        false => has_live_line(&read(&root.join(file)), &format!("[{table}")),
    })
}

fn pre_commit_snippet(root: &Path, file: &str, table: &str) -> Snippet {
    // YAML wants all items of a list at one margin, and pre-commit's own sample has none.
    let present = read(&root.join(file));
    let first_item =
        present.lines().skip_while(|line| !line.starts_with("repos:")).find_map(|line| {
            line.split_once('-').map(|(margin, _)| margin).filter(|margin| margin.trim().is_empty())
        });
    let margin = first_item.unwrap_or("  ");
    let is_toml = file.ends_with(".toml");
    let repos = if table.is_empty() { "repos".to_owned() } else { format!("{table}.repos") };
    let (place, mut text) = match is_toml {
        true => ("at the end", format!("[[{repos}]]\nrepo = \"local\"\n")),
        false => ("under `repos:`", format!("{margin}- repo: local\n{margin}  hooks:\n")),
    };
    for hook in Hook::ALL {
        let id = format!("review-brief-{}", hook.name());
        text += &match is_toml {
            true => format!("\n[[{repos}.hooks]]\nid = \"{id}\"\n"),
            false => format!("{margin}    - id: {id}\n"),
        };
        for (key, value) in [
            ("name", json!(call(hook))),
            ("entry", json!(call(hook))),
            ("stages", json!([hook.name()])),
            ("language", json!("system")),
            ("always_run", json!(true)),
            ("pass_filenames", json!(false)),
            ("verbose", json!(true)),
        ] {
            text += &match is_toml {
                true => format!("{key} = {value}\n"),
                false => format!("{margin}      {key}: {}\n", value.to_string().replace('"', "")),
            };
        }
    }
    Snippet { file: file.to_owned(), place, text }
}

impl Manager {
    pub fn of(repo: &Repo) -> Option<Manager> {
        Manager::at(Site::of(repo)?)
    }

    pub fn at(Site { root, hooks_path }: Site) -> Option<Manager> {
        match hooks_path {
            Some(path) => path.contains(".husky").then_some(Manager::Husky),
            None if root.join(".husky").exists() => Some(Manager::Husky),
            None if !lefthook_files(root).is_empty() => Some(Manager::Lefthook),
            None if prek_file(root)?.0 == PRE_COMMIT_FILE => Some(Manager::PreCommit),
            None => Some(Manager::Prek),
        }
    }

    pub fn name(self) -> &'static str {
        ["husky", "lefthook", "pre-commit", "prek"][self as usize]
    }

    /// Whether it tells a hook of only the first ref of a push.
    pub fn drops_refs(self) -> bool {
        matches!(self, Manager::PreCommit | Manager::Prek)
    }

    /// The command that puts the manager's own hooks in place.
    pub fn install_command(self) -> Vec<&'static str> {
        match self {
            Manager::Husky => vec!["npx", "husky"],
            Manager::Lefthook => vec!["lefthook", "install"],
            Manager::PreCommit | Manager::Prek => {
                vec![
                    self.name(),
                    "install",
                    "--hook-type",
                    "pre-push",
                    "--hook-type",
                    "post-commit",
                ]
            }
        }
    }

    fn file_calling(self, site: Site, hook: Hook) -> String {
        match self {
            Manager::Husky => format!("{}/{}", site.husky_folder(), hook.name()),
            Manager::Lefthook => format!(".lefthook/{}/{LEFTHOOK_SCRIPT}", hook.name()),
            Manager::PreCommit | Manager::Prek => {
                prek_file(site.root).map_or(PRE_COMMIT_FILE, |(file, _)| file).to_owned()
            }
        }
    }

    pub fn snippets(self, site: Site) -> Vec<Snippet> {
        let root = site.root;
        let snippet = |hook: Hook, place, text: String| Snippet {
            file: self.file_calling(site, hook),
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
                let settings = lefthook_files(root).into_iter().take(1).map(lefthook_snippet);
                settings.chain(scripts).collect()
            }
            Manager::PreCommit | Manager::Prek => Vec::from_iter(
                prek_file(root).map(|(file, table)| pre_commit_snippet(root, file, table)),
            ),
        }
    }

    /// The manager's files that lack their part in calling our hook.
    pub fn files_lacking(self, site: Site, hook: Hook) -> Vec<String> {
        let (root, mut lacking) = (site.root, Vec::new());
        if self == Manager::Lefthook {
            let files = lefthook_files(root);
            if !files.iter().any(|file| lefthook_starts_script(&root.join(file), hook)) {
                lacking.extend(files.into_iter().take(1));
            }
        }
        let file = self.file_calling(site, hook);
        if !has_live_line(&read(&root.join(&file)), &format!("review-brief hook {}", hook.name())) {
            lacking.push(file);
        }
        lacking
    }

    /// Whether the manager's files call our hook.
    pub fn declares(self, site: Site, hook: Hook) -> bool {
        self.files_lacking(site, hook).is_empty()
    }

    /// Whether git would start the manager for this hook.
    pub fn is_installed(self, hooks_dir: &Path, hook: Hook) -> bool {
        let script = hooks_dir.join(hook.name());
        let is_theirs = match self {
            Manager::Husky => hooks_dir.to_string_lossy().contains(".husky"),
            // prek reads pre-commit's file too.
            Manager::PreCommit if read(&script).contains("prek") => true,
            _ => read(&script).contains(self.name()),
        };
        is_theirs && disk::is_executable(&script)
    }
}
