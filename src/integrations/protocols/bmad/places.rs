//! Where BMAD's files may lie.
//!
//! Most of a story is withheld, and so goes unreviewed. A prompt or a template can have a story's
//! form, and must not be taken for one.

use crate::git::RepoPath;
use crate::integrations::items::account_files::AccountFiles;
use crate::support::decode;

/// The folders that BMAD writes to, by name.
const OUTPUT_FOLDERS: [&str; 2] = ["_bmad-output", "implementation-artifacts"];

/// Folders of instructions to agents, and BMAD's own installation. A leading dot is ignored.
const INSTRUCTION_FOLDERS: [&str; 16] = [
    "_bmad",
    "bmad-core",
    "beadloom",
    "github",
    "agents",
    "chatmodes",
    "commands",
    "instructions",
    "prompt",
    "prompts",
    "roles",
    "rules",
    "skills",
    "steering",
    "templates",
    "workflows",
];

const INSTRUCTION_NAMES: [&str; 8] = [
    "prompt.md",
    "template.md",
    "spec-template.md",
    "*.agent.md",
    "*.chatmode.md",
    "*.instructions.md",
    "*.prompt.md",
    "*.template.md",
];

pub fn is_output(path: &RepoPath) -> bool {
    folders(path).iter().any(|name| OUTPUT_FOLDERS.contains(&name.as_str()))
}

/// Whether the file's name or folder says that it instructs an agent. Within an output folder,
/// names such as `agents/` are the project's own subjects, and say nothing.
pub fn is_instruction(path: &RepoPath, account: &AccountFiles) -> bool {
    let folders = folders(path);
    let mut above_output =
        folders.iter().take_while(|name| !OUTPUT_FOLDERS.contains(&name.as_str()));
    account.is_instruction(path)
        || path.matches_any(&account.prompts)
        || RepoPath::new(path.name().to_lowercase()).matches_any(&INSTRUCTION_NAMES)
        || above_output.any(|name| INSTRUCTION_FOLDERS.contains(&name.trim_start_matches('.')))
}

fn folders(path: &RepoPath) -> Vec<String> {
    path.parent().parts().map(|name| decode::lossy(name).to_lowercase()).collect()
}

/// Where `report --write` saves the patch of a round that found an intent gap.
pub fn saved_patch(story: &RepoPath, round: usize) -> RepoPath {
    let name = story.name();
    story.parent().join(format!("{}.round-{round}.intent-gap.patch", name.trim_end_matches(".md")))
}

/// Package managers apply every patch in a `patches` folder, which makes those code.
pub fn is_saved_patch(path: &RepoPath) -> bool {
    path.matches("**/*.round-[0-9]*.intent-gap.patch") && !path.matches("**/patches/**")
}

/// A path as BMAD writes it, less the `{project-root}/` that it may start with.
pub fn from_root(written: &str) -> &str {
    written.strip_prefix("{project-root}/").unwrap_or(written)
}
