//! Reading who has to review what, from the settings and CODEOWNERS.

use super::Policy;
use crate::change::{Change, Trees};
use crate::gate::quorum::{Quorum, Quorums};
use crate::git::{Files, RepoPath};
use crate::integrations::review_rules::CodeOwners;
use crate::model::SETTINGS_FILE;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::settings::{Require, Settings};

impl Policy {
    pub(super) fn read_quorums(&mut self, trees: &Trees) -> Result<()> {
        let require = &self.settings.require;
        let (reviewers, people, owners) = (require.reviewers.get(), require.people, require.owners);
        self.quorums = Quorums {
            usual: Quorum { reviewers, people, owners },
            by_path: require.path.clone(),
            guarded: files_of_rules(require),
            code_owners: CodeOwners::default(),
            people: self.settings.people.clone(),
        };
        if let (Some(repo), Some(commit)) = (&trees.repo, self.ruling_commit)
            && require.has_use_for_owners()
        {
            match CodeOwners::read(&Files::at(repo, commit)?) {
                Ok(code_owners) => self.quorums.code_owners = code_owners,
                Err(error) => _ = self.damage.get_or_insert(error),
            }
        }
        Ok(())
    }
}

/// Each place of CODEOWNERS is among them, since a new file in an earlier place replaces the old.
fn files_of_rules(require: &Require) -> Vec<RepoPath> {
    let mut files = vec![RepoPath::new(SETTINGS_FILE)];
    files.extend(require.signers.as_ref().and_then(RepoPath::normalized));
    if require.has_use_for_owners() || !require.path.is_empty() {
        files.extend(CodeOwners::PLACES.map(RepoPath::new));
    }
    files
}

/// A warning, where the change edits the rules and leaves CODEOWNERS with teams that have no members.
pub fn unlisted_teams(proposed: &Settings, change: &Change) -> Option<String> {
    let edits_rules = files_of_rules(&proposed.require).iter().any(|it| change.file(it).is_some());
    if !edits_rules || !proposed.require.has_use_for_owners() {
        return None;
    }
    let mut teams = CodeOwners::read(&change.after).ok()?.all_names();
    teams.retain(|name| proposed.people.is_empty_team(name));
    (!teams.is_empty()).then(|| {
        format!(
            "once this lands, nobody can pass a file as {}; list the members under [people] in {SETTINGS_FILE}",
            text::some_of(teams, 10)
        )
    })
}
