//! What an instruction file brings in with it.

use crate::git::RepoPath;
use crate::support::markdown;

/// Whether an agent reads `@path` in this file as an import when it starts.
pub fn may_import(name: &RepoPath) -> bool {
    let lower = name.name().to_lowercase();
    let is_memory = ["claude.", "gemini.", "agent"].iter().any(|start| lower.starts_with(start));
    lower == "review.md"
        || (lower.ends_with(".md") && (is_memory || name.matches("**/.claude/rules/**")))
}

/// The paths that `text` may import, from the folder of any of its names, or with `@/` from the
/// root. They keep their `..`, whose meaning depends on the links before it.
pub fn of(text: &str, names: [&RepoPath; 2]) -> Vec<RepoPath> {
    let mut found = Vec::new();
    for line in markdown::lines(text).iter().filter(|line| !line.fenced) {
        let line = line.text.replace("\\ ", "\0");
        for (at, _) in line.match_indices('@') {
            if line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '`') {
                continue;
            }
            let mut word = line[at + 1..].split(|c: char| c.is_whitespace() || "#@".contains(c));
            let word = word.next().unwrap_or_default().replace('\0', " ");
            // "See @docs/rules.md." names docs/rules.md.
            let bare = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
            for path in [&word, bare] {
                if let Some(from_root) = path.strip_prefix('/') {
                    found.push(RepoPath::new(from_root));
                } else if !path.is_empty() && !path.starts_with('~') {
                    found.extend(names.map(|name| name.parent().join(path)));
                }
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

/// Whether the front matter of a role or a skill has hooks or servers of its own.
pub fn declares_programs(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_end);
    lines.next() == Some("---")
        && lines
            .take_while(|line| *line != "---")
            .filter_map(|line| line.split_once(':'))
            .any(|(key, _)| ["hooks", "mcpServers", "mcp_servers"].contains(&key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_is_a_word_of_prose_that_opens_with_an_at_sign() {
        let text =
            "@a.md#top, **@../b.md**\r\n@c\\ d.md me@e.org `@f.md` @~/g @/h\n```\n@i.md\n```\n";
        let name = RepoPath::new("x/CLAUDE.md");
        let found: Vec<String> = of(text, [&name, &name]).iter().map(ToString::to_string).collect();
        assert_eq!(found, ["h", "x/../b.md", "x/../b.md**", "x/a.md", "x/c d.md"]);
    }
}
