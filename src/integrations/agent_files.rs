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

/// What an agent loads besides the above. A folder is listed too, since a link can take its place.
const ALSO_LOADED: [&str; 17] = [
    // A room's reviewer is told to read this.
    "REVIEW_BRIEF.md",
    "**/CONTEXT.md",
    // Rules for reviews, which a reviewer also opens because the brief names them.
    "**/REVIEW.md",
    ".coderabbit.yaml",
    ".coderabbit.yml",
    "**/.agents/**",
    "**/.codex/**",
    "**/.gemini/**",
    "**/.opencode/**",
    ".github",
    // These hide files from an agent's search, or from `git diff`.
    ".gitmodules",
    "**/.gitignore",
    "**/.geminiignore",
    "**/.cursorignore",
    "**/.aiexclude",
    "**/.ignore",
    "**/.rgignore",
];

const AGENT_FOLDERS: [&str; 7] =
    [".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".windsurf"];

/// Configuration that names hooks, servers, plugins or tools. What it starts may be any file of
/// the change, so even the base's version is unsafe.
const STARTS_PROGRAMS: [&str; 19] = [
    "**/.mcp.json",
    "**/.claude/settings.json",
    "**/.claude/settings.local.json",
    "**/.codex/config.toml",
    "**/.codex/hooks.json",
    "**/.gemini/settings.json",
    "**/.gemini/extensions/**",
    "**/.gemini/sandbox*",
    "**/opencode.json",
    "**/opencode.jsonc",
    "**/.opencode/package.json",
    "**/.opencode/plugin*/**",
    "**/.opencode/tool*/**",
    "**/.cursor/mcp.json",
    "**/.cursor/hooks.json",
    "**/.windsurf/hooks.json",
    ".github/hooks/**",
    ".clinerules/hooks/**",
    ".aider.conf.yml",
];

/// Whether the file's name alone makes it an instruction, in whatever folder it lies.
pub fn has_instruction_name(path: &RepoPath) -> bool {
    INSTRUCTION_FILES.contains(&&*path.name())
}

pub fn is_in_agent_folder(path: &RepoPath) -> bool {
    path.matches_any(&INSTRUCTION_GLOBS)
}

/// Whether the file's name shows that it sets an agent's environment, or has it start programs.
pub fn is_configuration(path: &RepoPath) -> bool {
    starts_programs(path) || is_environment(path)
}

pub fn is_loaded_too(path: &RepoPath) -> bool {
    // There it is a work item's document, which is part of the specification.
    let is_plain_document =
        ["CONTEXT.md", "REVIEW.md"].contains(&&*path.name()) && is_in_agent_folder(path);
    let differs_only_in_case = || {
        let (name, lower) = (path.name(), RepoPath::new(path.bytes().to_ascii_lowercase()));
        INSTRUCTION_FILES.iter().any(|known| known.eq_ignore_ascii_case(&name))
            || (lower != *path && (is_in_agent_folder(&lower) || is_loaded_too(&lower)))
    };
    (path.matches_any(&ALSO_LOADED) && !is_plain_document)
        || AGENT_FOLDERS.contains(&&*path.name())
        || (IGNORES_CASE && differs_only_in_case())
}

/// Whether the usual file system finds `claude.md` when it is asked for `CLAUDE.md`.
const IGNORES_CASE: bool = cfg!(target_os = "macos");

pub fn starts_programs(path: &RepoPath) -> bool {
    path.matches_any(&STARTS_PROGRAMS)
        || (IGNORES_CASE
            && RepoPath::new(path.bytes().to_ascii_lowercase()).matches_any(&STARTS_PROGRAMS))
}

/// Whether an agent, or the runtime under it, sets its environment from this file.
pub fn is_environment(path: &RepoPath) -> bool {
    let name = path.name().to_lowercase();
    let stage = name.strip_suffix(".local").unwrap_or(&name).strip_prefix(".env");
    stage.is_some_and(|stage| ["", ".development", ".production", ".test"].contains(&stage))
}
