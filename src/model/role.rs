//! What part a file plays in a change, going by its path. Patches are sorted by it.
//!
//! A wrong guess only moves a file within the patch. Nothing is left out because of it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::RepoPath;

/// The part that a file plays in a change. A patch has them in this order, so that a reviewer forms
/// a view of the code before reading what the author says of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Code,
    Test,
    Configuration,
    Document,
    /// What the author writes about the change: a changelog, a changeset or a plan.
    Prose,
}

const TEST_FOLDERS: [&str; 9] = [
    "test",
    "tests",
    "__tests__",
    "__snapshots__",
    "__mocks__",
    "testdata",
    "fixtures",
    "e2e",
    "benches",
];
/// Words that mark a test at the end of its name, as in `cart_test.go` and `cart.spec.ts`.
const TEST_WORDS: [&str; 4] = ["test", "tests", "spec", "unittest"];

const DOCUMENT_EXTENSIONS: [&str; 9] =
    ["md", "mdx", "markdown", "rst", "adoc", "asciidoc", "org", "txt", "pdf"];
const DOCUMENT_NAMES: [&str; 6] = ["README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS"];
const IMAGE_EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "svg", "webp"];

const CONFIGURATION_EXTENSIONS: [&str; 15] = [
    "json",
    "jsonl",
    "jsonc",
    "json5",
    "yaml",
    "yml",
    "toml",
    "ini",
    "cfg",
    "conf",
    "properties",
    "xml",
    "lock",
    "gradle",
    "csproj",
];
const CONFIGURATION_NAMES: [&str; 13] = [
    "dockerfile*",
    "makefile",
    "justfile",
    "gemfile",
    "codeowners",
    "cmakelists.txt",
    "requirements*.txt",
    "constraints*.txt",
    "go.mod",
    "go.sum",
    "*.gradle.kts",
    "*.config.*",
    "*.nix",
];

/// Folders in which each file is a note on one change, in whatever format.
const CHANGE_NOTE_FOLDERS: [&str; 4] = ["changelog.d", "newsfragments", ".changes", "releasenotes"];
/// Folders whose documents are about changes.
const PROSE_FOLDERS: [&str; 7] =
    [".changeset", "changelog", "changelogs", "changes", "release-notes", "plans", ".planning"];
/// Where tools for agents keep their plans and tasks.
const PLAN_GLOBS: [&str; 5] = [
    "**/backlog/tasks/**",
    "**/.backlog/**",
    "**/.kiro/specs/**",
    "**/specs/[0-9]*-*/**",
    "**/implementation-artifacts/**",
];
/// Names of documents that are about changes: less the extension, and with `-` for `_`.
const PROSE_NAMES: [&str; 12] = [
    "changelog*",
    "changes",
    "history",
    "news",
    "release-notes*",
    "plan",
    "*-plan",
    "progress",
    "handoff*",
    "implementation-notes",
    "implementation-summary",
    "pr-description",
];

pub fn is_picture(path: &RepoPath) -> bool {
    let name = path.name().to_lowercase();
    name.rsplit_once('.').is_some_and(|(_, extension)| IMAGE_EXTENSIONS.contains(&extension))
}

pub fn role_of(path: &RepoPath) -> Role {
    let name = path.name();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let extension = extension.to_lowercase();
    let folder = path.parent().lossy().to_lowercase();
    let lies_in = |folders: &[&str]| folder.split('/').any(|part| folders.contains(&part));
    let is_readme = stem.eq_ignore_ascii_case("readme");

    if lies_in(&TEST_FOLDERS) {
        return Role::Test;
    }
    if lies_in(&CHANGE_NOTE_FOLDERS) && !stem.is_empty() && !is_readme {
        return Role::Prose;
    }
    let has_configuration_name =
        RepoPath::new(name.to_lowercase()).matches_any(&CONFIGURATION_NAMES);
    if DOCUMENT_EXTENSIONS.contains(&extension.as_str()) && !has_configuration_name {
        let is_among_plans = lies_in(&PROSE_FOLDERS) || path.matches_any(&PLAN_GLOBS);
        let is_prose = has_prose_name(stem) || (is_among_plans && !is_readme);
        return if is_prose { Role::Prose } else { Role::Document };
    }
    // `NEWS` is a document, and `bin/news` is a program.
    let is_bare = extension.is_empty() && stem.starts_with(char::is_uppercase);
    if is_bare && has_prose_name(stem) {
        return Role::Prose;
    }
    let is_illustration = lies_in(&["doc", "docs"]) && IMAGE_EXTENSIONS.contains(&&*extension);
    if is_illustration || (is_bare && DOCUMENT_NAMES.iter().any(|known| stem.starts_with(known))) {
        return Role::Document;
    }
    if has_configuration_name
        || name.starts_with('.')
        || CONFIGURATION_EXTENSIONS.contains(&extension.as_str())
    {
        return Role::Configuration;
    }
    if extension == "feature" || has_test_name(stem) { Role::Test } else { Role::Code }
}

/// The name that a source file shares with its tests: `jsonreader` for `json_reader.py`,
/// `test_json_reader.py`, `JsonReaderTest.java` and `json-reader.spec.ts`.
pub fn tested_name(path: &RepoPath) -> String {
    let name = path.name();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let stem = stem.strip_suffix("Test").or(stem.strip_suffix("Tests")).unwrap_or(stem);
    let words = stem.split(['_', '.', '-']).filter(|word| !TEST_WORDS.contains(word));
    words.collect::<String>().to_lowercase()
}

fn has_prose_name(stem: &str) -> bool {
    RepoPath::new(stem.to_lowercase().replace('_', "-")).matches_any(&PROSE_NAMES)
}

fn has_test_name(stem: &str) -> bool {
    let last_word = stem.rsplit_once(['_', '.', '-']).map_or("", |(_, word)| word);
    TEST_WORDS.contains(&last_word)
        || stem.starts_with("test_")
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
        || ["tests", "conftest"].contains(&stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_shares_a_name_with_its_source() {
        let name = |path| tested_name(&RepoPath::new(path));
        for path in ["test_json_reader.py", "JsonReaderTest.java", "a/json-reader.spec.ts"] {
            assert_eq!(name(path), name("src/json_reader.py"), "{path}");
        }
        assert_ne!(name("test_json.py"), name("json_reader.py"));
    }

    #[test]
    fn a_path_tells_the_role() {
        let examples = [
            (Role::Code, "src/history.py bin/news src/latest.go plans/api.ts docs/conf.py spec.rs"),
            (Role::Test, "a_test.go a.spec.ts test_a.py ATest.java tests/CHANGELOG.md a.feature"),
            (Role::Configuration, "Cargo.toml requirements-dev.txt .changeset/config.json"),
            (Role::Configuration, ".gitignore Dockerfile.ci vite.config.ts api-spec.yaml"),
            (Role::Document, "README.md LICENSE-MIT docs/a.png .changeset/README.md SUMMARY.md"),
            (Role::Prose, "CHANGELOG.md NEWS .changeset/a.md docs/plans/a.md changelog.d/1.fix"),
            (Role::Prose, "RELEASE_NOTES.txt IMPLEMENTATION_PLAN.md openspec/changes/a/design.md"),
        ];
        for (role, paths) in examples {
            for path in paths.split(' ') {
                assert_eq!(role_of(&RepoPath::new(path)), role, "{path}");
            }
        }
    }
}
