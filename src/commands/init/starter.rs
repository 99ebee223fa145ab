//! A first `.review-brief.toml` that fits the project.

use std::fmt::Write;
use std::rc::Rc;

use crate::change::Trees;
use crate::git::{Files, Repo, RepoPath};
use crate::integrations::items::beadloom::Beadloom;
use crate::integrations::items::beads::Tracker;
use crate::integrations::scenarios::DEFAULT_SCENARIOS;
use crate::support::error::Result;
use crate::support::text;

/// Folders whose children are the parts of a project.
const CONTAINERS: [&str; 7] = ["src", "crates", "packages", "apps", "services", "internal", "lib"];
const NOT_PARTS: [&str; 9] =
    ["docs", "doc", "tests", "test", "vendor", "node_modules", "examples", "benches", "seal"];
const MOST_NODES: usize = 40;

const OPTIONS: &str = r#"
# What a push does with unreviewed work: "off", "report", "require-trunk" or "require".
# "require-trunk" refuses it on the trunk and on the branches that `protect` names.
push = "report"
# protect = ["release/*"]

# The branch that changes are compared with, if it is not origin/HEAD, main or master.
# trunk = "develop"

# How reviews are written: "plain", "djinn", "bmad", "beo" or "specseal".
# protocol = "plain"

# More files that hold the author's account.
# withhold = ["**/HANDOFF.md"]

# Commands that `git review-brief verify` runs, and that a pass then needs.
# verify = ["make test"]

[require]
# false: an author's own pass counts, as it must where one person works alone with no agent.
independent = true
reviewers = 1
"#;

fn quoted(text: impl ToString) -> String {
    toml::Value::String(text.to_string()).to_string()
}

pub fn settings(repo: &Rc<Repo>) -> Result<String> {
    let trees = Trees::at(repo, repo.resolve("HEAD")?, true)?;
    let files = &trees.head;
    let has_graph = Beadloom(files).is_present()?;
    let parts = if has_graph { Vec::new() } else { parts(files)? };
    let features = files.glob(&["**/*.feature"])?;
    let tracker = Tracker::new(&trees, &RepoPath::default(), None, None);

    let mut text = "# Settings for git review-brief. A change is judged by this file as it is at the change's base.\n".to_owned();
    let mut declares_scopes = false;
    for token in ["refs:", "ref:", "area:"] {
        declares_scopes |= tracker.mentions(token)?;
    }
    if !parts.is_empty() && !declares_scopes {
        text += "\n# Findings that do not make the brief exit 1. No bead has a `refs:` line yet.\nexcuse = [\"no-declared-scope\"]\n";
    }
    if !has_graph && features.iter().any(|path| !path.matches(DEFAULT_SCENARIOS)) {
        let shared = features.iter().map(RepoPath::parent).reduce(|a, b| {
            std::iter::successors(Some(a), |a| Some(a.parent()))
                .find(|a| b.is_within(a))
                .unwrap_or_default()
        });
        let _ = writeln!(
            text,
            "\n# Where scenarios tagged @bead:ID are looked for.\nscenarios = {}",
            quoted(shared.unwrap_or_default().join("**/*.feature"))
        );
    }
    text += OPTIONS;
    if !parts.is_empty() {
        text += "\n# The scope map, proposed from the folders. A bead declares its scope with a line `refs: ID`.";
    }
    for part in &parts {
        let is_unique = parts.iter().filter(|other| other.name() == part.name()).count() == 1;
        let id =
            if is_unique { part.name().into_owned() } else { part.to_string().replace('/', "-") };
        let docs = [RepoPath::new(format!("docs/{}.md", part.name())), part.join("README.md")];
        let docs = docs.iter().filter(|path| files.exists(path).unwrap_or(false)).map(quoted);
        let _ = writeln!(
            text,
            "\n[[node]]\nid = {}\nsources = [{}]\ndocs = [{}]",
            quoted(id),
            quoted(format!("{part}/")),
            text::joined(docs)
        );
    }
    Ok(text)
}

fn parts(files: &Files) -> Result<Vec<RepoPath>> {
    let is_part = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            && !NOT_PARTS.contains(&name)
    };
    let folders_in = |folder: &RepoPath| -> Result<Vec<RepoPath>> {
        Ok(files
            .children(folder)?
            .into_iter()
            .filter(|(path, is_folder)| *is_folder && is_part(&path.name()))
            .map(|(path, _)| path)
            .collect())
    };
    let mut parts = Vec::new();
    for top in folders_in(&RepoPath::default())? {
        let inner = if CONTAINERS.contains(&&*top.name()) { folders_in(&top)? } else { Vec::new() };
        parts.extend(if inner.is_empty() || inner.len() > MOST_NODES { vec![top] } else { inner });
    }
    parts.truncate(MOST_NODES);
    Ok(parts)
}
