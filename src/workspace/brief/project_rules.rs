//! The project's review rules and code owners for one change. They are read at the base, so that a
//! change cannot choose what its reviewer is told.

use std::collections::BTreeSet;

use super::BriefOptions;
use crate::change::Change;
use crate::git::{Files, RepoPath};
use crate::integrations::review_rules::{self, CodeOwners, OpenFiles, Rule};
use crate::model::brief::{CodeOwner, ProjectRule, ProjectRules, RULE_TEXT};
use crate::workspace::subject::Subject;

pub fn gather(subject: &Subject, change: &Change, options: BriefOptions) -> ProjectRules {
    let base =
        OpenFiles { repo: &change.repo, files: &change.before, account: &subject.project.account };
    let changed: BTreeSet<RepoPath> =
        change.files_under_review().map(|file| file.path().clone()).collect();
    let found = review_rules::rules_for(&base, &changed);
    let briefed = |rule: Rule| ProjectRule {
        edited: changed.contains(&rule.path) || changed.contains(&rule.source),
        path: rule.path,
        applies_to: rule.applies_to.into_iter().collect(),
        part: rule.part,
        included_by: rule.included_by,
        text: options
            .is_whole_input()
            .then(|| rule.text.trim_start_matches('\n').trim_end().to_owned()),
        lines_cut: 0,
    };
    let mut rules = ProjectRules {
        rules: found.rules.into_iter().map(briefed).collect(),
        rules_not_read: found.not_read,
        code_owners: Vec::new(),
    };
    rules.cut_to(RULE_TEXT);
    let ruling = subject.project.policy.ruling_commit.unwrap_or(change.base);
    let file = Files::at(&change.repo, ruling).and_then(|files| CodeOwners::read(&files));
    match file.map(|file| file.by_owner(&changed)) {
        Ok(owners) => rules
            .code_owners
            .extend(owners.into_iter().map(|(owner, paths)| CodeOwner { owner, paths })),
        Err(error) => rules.rules_not_read.push(error.to_string()),
    }
    rules
}
