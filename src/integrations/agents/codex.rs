//! Codex CLI.

use std::path::Path;
use std::process::Command;

use super::Agent;
use super::author::AuthorFiles;
use crate::model::review::Tools;
use crate::support::error::Result;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn tools(&self) -> Tools {
        Tools::ReadOnlyShell
    }

    fn prepare(&self, command: &mut Command, prompt: &str, _: &Path) -> Result<String> {
        command.args(["exec", "--json", "--ephemeral", "--sandbox", "read-only", "--ignore-rules"]);
        // A layer works in an empty folder.
        command.arg("--skip-git-repo-check");
        for setting in ["project_doc_max_bytes=0", "approval_policy=never", "web_search=disabled"] {
            command.args(["--config", setting]);
        }
        Ok(prompt.to_owned())
    }

    fn author_files(&self) -> Option<AuthorFiles> {
        Some(AuthorFiles {
            skill: ".agents/skills/review-brief/SKILL.md",
            settings: ".codex/hooks.json",
            remark: Some(
                "Codex runs the hook once you trust it: start codex here, and type /hooks",
            ),
        })
    }
}
