//! What the trunk's present settings add to those at a change's base.
//!
//! A rule that asks more of a change holds if either has it. One that asks less holds only if the
//! trunk has it. If the trunk already contains the change, only the base's rules hold.

use std::rc::Rc;

use super::{Policy, RulesOf, SettingsFile};
use crate::change::{CommitRange, Trees, usual_trunk};
use crate::git::{Files, Oid, Repo, RepoPath, Tip};
use crate::integrations::ssh::Signers;
use crate::model::SETTINGS_FILE;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::workspace::settings::Settings;

impl Policy {
    pub(super) fn add_trunks_rules(
        &mut self,
        repo: &Rc<Repo>,
        trees: &Trees,
        rules: RulesOf,
    ) -> Result<()> {
        let mut source = trees.base_commit;
        if rules == RulesOf::Today
            && let Some(trunk) = ruling_trunk(repo)?
            && Some(trunk.id) != trees.base_commit
            && let Some(present) = self.settings_on(repo, &trunk)?
        {
            let has_files =
                present.require.signers.is_some() || present.require.has_use_for_owners();
            let may_matter = self.at_base.as_ref() != Some(&present) || has_files;
            if may_matter
                && let Ok(range) = &trees.range
                && !has_the_work(repo, trees, range, trunk.id)
            {
                source = Some(trunk.id).filter(|_| present.require.signers.is_some()).or(source);
                self.ruling_commit = Some(trunk.id);
                self.take(present, repo.is_ancestor(range.base, trunk.id));
            }
        }
        let valid_at = match rules {
            RulesOf::Today => None,
            RulesOf::ItsTime(time) => Some(time),
        };
        source.map_or(Ok(()), |commit| self.read_signers(repo, commit, valid_at))
    }

    /// If the file is damaged, that is noted and its last readable version is returned.
    fn settings_on(&mut self, repo: &Rc<Repo>, trunk: &Tip) -> Result<Option<Settings>> {
        match SettingsFile::read(&Files::at(repo, trunk.id)?).settings {
            Lookup::Unreadable(error) => {
                self.damage
                    .get_or_insert(error.prefixed(format_args!("on {}", trunk.short_name())));
                Ok(SettingsFile::last_readable(repo, trunk.id)?.map(|(_, settings)| settings))
            }
            readable => readable.into_result(),
        }
    }

    fn take(&mut self, present: Settings, is_newer_than_base: bool) {
        let settings = &mut self.settings;
        let asked_for = settings.require.independent.filter(|is_on| *is_on);
        settings.require.independent = asked_for.or(present.require.independent);
        settings.require.reviewers = settings.require.reviewers.max(present.require.reviewers);
        (settings.require.people, settings.require.owners) =
            (present.require.people, present.require.owners);
        (settings.require.path, settings.people) = (present.require.path, present.people);
        self.gate_checks = present.verify;
        (settings.protocol, settings.exempt, settings.protect) =
            (present.protocol, present.exempt, present.protect);
        settings.require.bypass = present.require.bypass;
        settings.require.approvals = present.require.approvals;
        settings.require.signers = present.require.signers.or(settings.require.signers.take());
        // A base that is ahead of the trunk may be a branch whose account lies elsewhere.
        if is_newer_than_base {
            settings.withhold = present.withhold;
        }
    }

    /// Without the file nobody could pass anything, not even its return. So its loss is damage like
    /// any other to the settings, and the repair is judged by its last version.
    fn read_signers(
        &mut self,
        repo: &Rc<Repo>,
        commit: Oid,
        valid_at: Option<jiff::Timestamp>,
    ) -> Result<()> {
        let Some(name) = &self.settings.require.signers else { return Ok(()) };
        let missing = Error::new(format!(
            "{SETTINGS_FILE} names the signers file {name}, which the trunk does not have"
        ));
        let path = RepoPath::normalized(name);
        let text_at = |commit: Oid| {
            path.as_ref().map_or(Ok(None), |path| Files::at(repo, commit)?.text(path))
        };
        let mut text = text_at(commit)?;
        if text.is_none() {
            self.damage.get_or_insert(missing);
            let earlier =
                path.as_ref().map(|path| repo.commits_changing(commit, path)).transpose()?;
            text = earlier
                .into_iter()
                .flatten()
                .find_map(|commit| text_at(commit).transpose())
                .transpose()?;
        }
        self.signers =
            path.zip(text).map(|(path, text)| Signers::new(path, text, &repo.config, valid_at));
        Ok(())
    }
}

/// Whether the trunk has all of the work. It cannot have what is not committed yet.
fn has_the_work(repo: &Repo, trees: &Trees, range: &CommitRange, trunk: Oid) -> bool {
    !trees.commits.is_empty() && repo.is_ancestor(range.head, trunk)
}

/// The default branch, or the branch that its settings call the trunk; as the remote has it.
fn ruling_trunk(repo: &Rc<Repo>) -> Result<Option<Tip>> {
    let Some((_, default)) = usual_trunk(repo)? else { return Ok(None) };
    let named = Policy::trunk_in(&Files::at(repo, default.id)?);
    let tip =
        named.map(|name| repo.remote_branch(repo.remote_of(&name), &name)).transpose()?.flatten();
    let has_settings = |tip: &Tip| {
        Files::at(repo, tip.id)
            .and_then(|files| files.exists(&RepoPath::new(SETTINGS_FILE)))
            .unwrap_or(true)
    };
    Ok(Some(tip.filter(has_settings).unwrap_or(default)))
}
