//! Claude Code.

use std::path::Path;
use std::process::Command;

use super::Agent;
use super::author::AuthorFiles;
use crate::model::review::Tools;
use crate::support::error::Result;

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn tools(&self) -> Tools {
        Tools::ReadsTheRoom
    }

    fn prepare(&self, command: &mut Command, prompt: &str, _: &Path) -> Result<String> {
        command.args([
            "--print",
            "--output-format=stream-json",
            "--verbose",
            "--no-session-persistence",
        ]);
        // No settings files, hooks, servers or skills, and no file outside the room.
        command.args(["--restricted", "--strict-mcp-config", "--disable-slash-commands"]);
        command.arg("--tools=Read,Grep,Glob");
        // Otherwise an `@path` in the patch puts that file in the prompt.
        command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        Ok(prompt.to_owned())
    }

    fn author_files(&self) -> Option<AuthorFiles> {
        Some(AuthorFiles {
            skill: ".claude/skills/review-brief/SKILL.md",
            settings: ".claude/settings.json",
            remark: None,
        })
    }
}
