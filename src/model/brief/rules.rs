//! The project's own review rules, as a brief carries them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::RepoPath;

/// How much text of all the rules together a brief carries, in bytes.
pub const RULE_TEXT: usize = 32 * 1024;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ProjectRules {
    /// The project's review rules that apply to a changed file, as the base has them.
    pub rules: Vec<ProjectRule>,
    /// Each file that may have had rules or owners and was not read, with the reason.
    pub rules_not_read: Vec<String>,
    /// Who owns the changed files, by the base's `CODEOWNERS`.
    pub code_owners: Vec<CodeOwner>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ProjectRule {
    pub path: RepoPath,
    /// The changed files that it is about.
    pub applies_to: Vec<RepoPath>,
    /// The section or the glob, where only a part of the file applies.
    pub part: Option<String>,
    pub included_by: Option<RepoPath>,
    /// Whether the change edits the file. The base's version applies all the same.
    pub edited: bool,
    /// With `--patch`.
    pub text: Option<String>,
    /// How many lines at its end `text` lacks.
    pub lines_cut: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CodeOwner {
    pub owner: String,
    pub paths: Vec<RepoPath>,
}

impl ProjectRules {
    /// Cuts the texts to `room` bytes in all. Short ones stay whole, and long ones share the rest.
    pub fn cut_to(&mut self, mut room: usize) {
        let mut rules: Vec<&mut ProjectRule> = self.rules.iter_mut().collect();
        rules.sort_by_key(|rule| rule.text.as_ref().map(String::len));
        let mut left = rules.len();
        for rule in rules {
            let share = room / left;
            left -= 1;
            let Some(text) = &mut rule.text else { continue };
            if text.len() > share {
                let end =
                    text[..text.floor_char_boundary(share)].rfind('\n').map_or(0, |at| at + 1);
                rule.lines_cut = text[end..].lines().count();
                text.truncate(end);
            }
            room -= text.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_does_not_crowd_out_a_short_one() {
        let rule = |text: String| ProjectRule { text: Some(text), ..ProjectRule::default() };
        let rules = vec![rule("é é\n".repeat(100)), rule("short\n".to_owned())];
        let mut all = ProjectRules { rules, ..ProjectRules::default() };
        all.cut_to(22);
        let kept: Vec<_> = all.rules.iter().map(|r| (r.text.as_deref(), r.lines_cut)).collect();
        assert_eq!(kept, [(Some("é é\né é\n"), 98), (Some("short\n"), 0)]);
    }
}
