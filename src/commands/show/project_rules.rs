//! The Project rules section of a brief. Their text stands behind a bar, where it can pass neither
//! for a section nor for a patch.

use crate::git::RepoPath;
use crate::model::brief::{Brief, ProjectRule, ProjectRules, RULE_TEXT};
use crate::render::{FAINT, PLAIN, Page, WARN};
use crate::support::text::{count, some_of};

/// A plain brief lists no more than this.
const MOST_LISTED: usize = 8;

pub fn write(brief: &Brief, page: &mut Page) {
    let ProjectRules { rules, rules_not_read, code_owners } = &brief.details.project_rules;
    if !rules.is_empty() || !rules_not_read.is_empty() {
        let has_text = brief.details.is_whole_input;
        let hint = if has_text || rules.is_empty() { "" } else { "; --patch has their text" };
        page.heading("Project rules", format_args!("as the base has them{hint}"));
        let most = if has_text { rules.len() } else { MOST_LISTED };
        for rule in rules.iter().take(most) {
            write_rule(brief, rule, page);
        }
        if rules.len() > most {
            page.styled(FAINT, format_args!("and {} more", rules.len() - most));
        }
        for why in rules_not_read {
            page.styled(WARN, format_args!("not read: {why}"));
        }
    }
    if !code_owners.is_empty() {
        let owners =
            code_owners.iter().map(|one| format!("{} ({})", one.owner, extent(brief, &one.paths)));
        page.heading("Code owners", some_of(owners, MOST_LISTED));
    }
}

fn write_rule(brief: &Brief, rule: &ProjectRule, page: &mut Page) {
    let mut notes = Vec::from_iter(rule.part.clone());
    notes.extend(rule.included_by.iter().map(|path| format!("included by {path}")));
    notes.push(format!("for {}", extent(brief, &rule.applies_to)));
    page.row(&[
        (PLAIN, &format!("  {}", rule.path)),
        (FAINT, &format!("  ({})", notes.join("; "))),
        (WARN, if rule.edited { "  edited by this change" } else { "" }),
    ]);
    if let Some(text) = &rule.text {
        page.quote(text);
    }
    if rule.lines_cut > 0 {
        let (lines, size) = (count(rule.lines_cut, "more line"), RULE_TEXT / 1024);
        page.styled(
            WARN,
            format_args!("cut: the file has {lines}; a brief carries {size} KiB of rules"),
        );
    }
}

/// Some of the changed files, in few words.
fn extent(brief: &Brief, paths: &[RepoPath]) -> String {
    let changed = brief.changed.iter().filter(|file| file.judged).flat_map(|file| file.paths());
    match paths.len() == changed.count() {
        true => "the whole change".to_owned(),
        false => some_of(paths, 1),
    }
}
