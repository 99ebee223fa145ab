//! The files that coding agents load without being asked.

use crate::git::RepoPath;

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

/// Whether the file's name alone makes it an instruction, in whatever folder it lies.
pub fn has_instruction_name(path: &RepoPath) -> bool {
    INSTRUCTION_FILES.contains(&&*path.name())
}

pub fn is_in_agent_folder(path: &RepoPath) -> bool {
    path.matches_any(&INSTRUCTION_GLOBS)
}
