//! Reading who has to review what, from the settings and CODEOWNERS.

use super::Policy;
use crate::change::{Change, Trees};
use crate::gate::quorum::{Quorum, Quorums};
use crate::git::{Files, RepoPath};
use crate::integrations::review_rules::CodeOwners;
use crate::model::SETTINGS_FILE;
use crate::model::people::People;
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
                Ok(code_owners) => {
                    self.warnings.extend(code_owners.skipped.iter().cloned());
                    self.quorums.code_owners = code_owners;
                }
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

/// What would keep owners from counting, once a change that edits the rules has landed.
pub fn faults_after(proposed: &Settings, change: &Change) -> Vec<String> {
    let edits_rules = files_of_rules(&proposed.require).iter().any(|it| change.file(it).is_some());
    if !edits_rules || !proposed.require.has_use_for_owners() {
        return Vec::new();
    }
    let faults = CodeOwners::read(&change.after).map(|file| owner_faults(&file, &proposed.people));
    let faults = faults.unwrap_or_else(|error| vec![error.to_string()]);
    faults.into_iter().map(|fault| format!("once this lands: {fault}")).collect()
}

/// The lines that are skipped, and the teams that have no members.
pub fn owner_faults(code_owners: &CodeOwners, people: &People) -> Vec<String> {
    let mut teams = code_owners.all_names();
    teams.retain(|name| people.is_empty_team(name));
    let unlisted = (!teams.is_empty()).then(|| {
        let teams = text::some_of(teams, 10);
        format!(
            "nobody can pass a file as {teams}; list the members under [people] in {SETTINGS_FILE}"
        )
    });
    code_owners.skipped.iter().cloned().chain(unlisted).collect()
}
