//! Which files hold the account. That depends on a file's path and content, never on the item.

use super::beadloom::DEFAULT_WORK_ITEMS;
use super::bmad::story::Story;
use crate::git::RepoPath;
use crate::settings;
use crate::support::error::{Error, Result};
use crate::support::text;

/// How `report --write` ends the name of a patch that it saves beside a story.
pub const SAVED_PATCH_SUFFIX: &str = ".intent-gap.patch";

/// Withholding must not be a place to hide code, so these are shown wherever in `.beads/` they lie.
const CODE: [&str; 20] = [
    ".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".rs",
    ".go", ".c", ".cc", ".cpp", ".java", ".cs", ".php", ".lua",
];

const INSTRUCTION_FILES: [&str; 12] = [
    "SKILL.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "AGENT.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".mcp.json",
    "opencode.json",
];
const INSTRUCTION_GLOBS: [&str; 12] = [
    "**/.claude/**",
    "**/.cursor/**",
    ".agents/**",
    ".codex/**",
    ".gemini/**",
    ".opencode/**",
    ".windsurf/**",
    ".clinerules/**",
    ".aider*",
    ".github/copilot-instructions.md",
    ".github/instructions/**",
    ".github/agents/**",
];

/// How much of a file is account.
pub enum Redaction {
    Nothing,
    /// The tracker's own data, which holds other items' accounts too.
    Tracker,
    Everything,
    Sections {
        blanked: String,
        essence: String,
    },
}

#[derive(Clone, Default)]
pub struct AccountFiles {
    /// The `export` setting.
    pub export: Option<RepoPath>,
    /// Where the tracker's own configuration puts an export. A change can edit that, so the
    /// content has to agree.
    pub tracker_exports: Vec<RepoPath>,
    pub withhold: Vec<String>,
    pub work_items: Vec<String>,
}

impl AccountFiles {
    /// `content` is called only for a file whose path leaves the answer open.
    pub fn redaction(
        &self,
        path: &RepoPath,
        content: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Redaction> {
        let name = path.name();
        if let Some(redaction) = self.by_path(path) {
            let is_script = path.matches("**/.beads/**")
                && !name.contains('.')
                && content()?.starts_with(b"#!");
            return Ok(if is_script { Redaction::Nothing } else { redaction });
        }
        if name.ends_with(".jsonl")
            && (path.parent().is_root() || self.tracker_exports.contains(path))
        {
            return Ok(if lines_are_beads(content()?) {
                Redaction::Tracker
            } else {
                Redaction::Nothing
            });
        }
        if name.ends_with(".md") && !self.is_instruction(path) {
            let text = text::decode_keeping_lines(content()?);
            if let Some(story) = Story::parse(&text) {
                return Ok(Redaction::Sections {
                    blanked: story.blanked(),
                    essence: story.essence(),
                });
            }
        }
        Ok(Redaction::Nothing)
    }

    /// Whether a file is account, where [`AccountFiles::redaction`] needs no content to say so.
    pub fn without_reading(&self, path: &RepoPath) -> Option<bool> {
        let redaction = self.redaction(path, || Err(Error::new("not read"))).ok()?;
        Some(!matches!(redaction, Redaction::Nothing))
    }

    /// What the path alone suggests. A script there is still code.
    pub fn by_path(&self, path: &RepoPath) -> Option<Redaction> {
        let name = path.name();
        let is_code = name == settings::FILE
            || (path.matches("**/.beads/**")
                && (CODE.iter().any(|end| name.ends_with(end))
                    || INSTRUCTION_FILES.contains(&&*name)));
        let tracker = [
            "**/.beads/**/*.jsonl",
            "**/.beads/*.jsonl.*",
            "**/.beads/issues.*",
            "**/.beads/*.db",
            "**/.beads/*.db-*",
            ".beads/backup/**",
            ".beads/.br_history/**",
        ];
        let seal = [
            "seal/specs/*/overview.md",
            "seal/specs/*/rounds/**/*.md",
            "seal/specs/*/tests-todo.md",
            "seal/specs/*/evidence-todo.md",
        ];
        let is_artifact = path.matches(".beads/artifacts/**");
        if is_code {
            None
        } else if self.export.as_ref() == Some(path) || (path.matches_any(&tracker) && !is_artifact)
        {
            Some(Redaction::Tracker)
        } else {
            let whole = (is_artifact && name != "TICKET.json")
                || (name == "ACTIVE.md" && self.in_work_item(path))
                || name.ends_with(SAVED_PATCH_SUFFIX)
                || path.matches_any(&seal)
                || self.withhold.iter().any(|glob| {
                    path.matches(glob)
                        || path.matches(&format!("{}/**", glob.trim_end_matches('/')))
                });
            whole.then_some(Redaction::Everything)
        }
    }

    fn in_work_item(&self, path: &RepoPath) -> bool {
        path.parent().matches_any(&self.work_items) || path.parent().matches(DEFAULT_WORK_ITEMS)
    }

    /// Planning documents often lie under `.claude/`, but no harness loads them by itself.
    pub fn is_instruction(&self, path: &RepoPath) -> bool {
        is_agent_instruction(path)
            && (INSTRUCTION_FILES.contains(&&*path.name()) || !self.in_work_item(path))
    }
}

/// Whether a coding agent's harness may load this file without being asked.
fn is_agent_instruction(path: &RepoPath) -> bool {
    INSTRUCTION_FILES.contains(&&*path.name()) || path.matches_any(&INSTRUCTION_GLOBS)
}

/// Judged on the first lines, of which a few may be headers or damaged.
fn lines_are_beads(content: Vec<u8>) -> bool {
    let is_bead = |line: &&[u8]| {
        let Ok(serde_json::Value::Object(fields)) = serde_json::from_slice(line) else {
            return false;
        };
        let any = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
        any(&["_schema"])
            || fields.get("_type").is_some_and(|kind| kind == "memory")
            || (any(&["id"]) && any(&["title"]) && any(&["status", "issue_type", "comments"]))
    };
    let content = text::without_bom(content);
    let lines: Vec<&[u8]> = content
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty())
        .take(20)
        .collect();
    lines.iter().copied().filter(is_bead).count() * 2 > lines.len()
}
