//! The rules that a change is judged by. This is the only reader of the settings.
//!
//! They are read at the change's base, so that a change cannot set its own. The author chooses the
//! base, so the trunk's present rules hold too ([`trunk`]). Where they cannot be
//! read, the nearest thing is put together so that a brief can still be printed, and
//! [`Policy::problem`] keeps everything else from going ahead.

mod exempt;
mod push;
mod quorums;
mod trunk;

use std::rc::Rc;

pub use push::PushRule;
pub use quorums::owner_faults;

use super::settings::Settings;
use crate::change::{Change, Trees};
use crate::gate::Requirements;
use crate::gate::quorum::Quorums;
use crate::git::{Config, Files, Oid, Repo, RepoPath};
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::integrations::ssh::Signers;
use crate::model::SETTINGS_FILE;
use crate::model::finding::FindingKind;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;

pub struct Policy {
    /// With git config's choices on top.
    pub settings: Settings,
    /// The file as the base has it; `None` where `settings` had to come from elsewhere.
    pub at_base: Option<Settings>,
    /// The file as the change leaves it.
    pub proposed: Lookup<Settings>,
    /// Whose signatures count, if the project requires any.
    pub signers: Option<Signers>,
    pub quorums: Quorums,
    /// The commit whose CODEOWNERS holds: the trunk's tip, or the base.
    pub ruling_commit: Option<Oid>,
    /// The checks that have to have passed at the gate.
    pub gate_checks: Vec<String>,
    /// The team's choice of protocol, which git config does not override at the gate.
    team_protocol: ProtocolRef,
    /// Why `settings` may not be what the team meant.
    pub problem: Option<Error>,
    /// Why the rules at the base or on the trunk cannot be read, even if the change repairs them.
    pub damage: Option<Error>,
    pub warnings: Vec<String>,
}

/// Which version of the trunk's rules a change is held to, besides those at its base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RulesOf {
    Today,
    /// For a change that landed at this time. Today's trunk is ignored, and keys are checked as of then.
    ItsTime(jiff::Timestamp),
}

/// One version of the settings file.
#[derive(Clone)]
struct SettingsFile {
    /// Empty if there is no file, or it is too large to read.
    text: String,
    settings: Lookup<Settings>,
}

impl SettingsFile {
    fn of(text: Result<Option<String>>) -> SettingsFile {
        match text {
            Ok(Some(text)) => {
                SettingsFile { settings: Settings::parse(&text).map(Some).into(), text }
            }
            Ok(None) => SettingsFile { text: String::new(), settings: Lookup::Absent },
            Err(error) => SettingsFile { text: String::new(), settings: Lookup::Unreadable(error) },
        }
    }

    fn read(files: &Files) -> SettingsFile {
        SettingsFile::of(files.text(&RepoPath::new(SETTINGS_FILE)))
    }

    /// Damage elsewhere in the file hides no setting. It is reported when the policy is read.
    fn salvaged(self) -> Settings {
        match self.settings {
            Lookup::Found(settings) => settings,
            Lookup::Absent => Settings::default(),
            Lookup::Unreadable(_) => Settings::salvage("", &self.text),
        }
    }

    /// Most changes leave the file alone, and it is then not parsed again.
    fn other_version(&self, text: Result<Option<String>>) -> SettingsFile {
        match (&text, &self.settings) {
            (Ok(Some(text)), Lookup::Found(_)) if *text == self.text => self.clone(),
            _ => SettingsFile::of(text),
        }
    }

    /// The newest version in the history of `commit` that can be read.
    fn last_readable(repo: &Rc<Repo>, commit: Oid) -> Result<Option<(String, Settings)>> {
        for earlier in repo.commits_changing(commit, &RepoPath::new(SETTINGS_FILE))? {
            let file = SettingsFile::read(&Files::at(repo, earlier)?);
            if let Lookup::Found(settings) = file.settings {
                return Ok(Some((file.text, settings)));
            }
        }
        Ok(None)
    }

    /// The settings, or what can be read of them on top of their last readable version.
    fn or_nearest(self, repo: &Rc<Repo>, commit: Option<Oid>) -> Result<Option<Settings>> {
        let Lookup::Unreadable(_) = self.settings else { return self.settings.into_result() };
        let earlier =
            commit.map(|commit| SettingsFile::last_readable(repo, commit)).transpose()?.flatten();
        Ok(Some(Settings::salvage(earlier.as_ref().map_or("", |(text, _)| text), &self.text)))
    }
}

impl Policy {
    pub fn read(trees: &Trees, config: &Config, rules: RulesOf) -> Result<Policy> {
        let base = SettingsFile::read(&trees.base);
        let newest = base.other_version(trees.latest(&RepoPath::new(SETTINGS_FILE)));
        let mut policy = Policy {
            settings: Settings::default(),
            at_base: None,
            proposed: newest.settings,
            signers: None,
            quorums: Quorums::default(),
            ruling_commit: trees.base_commit,
            gate_checks: Vec::new(),
            team_protocol: ProtocolRef::default(),
            problem: None,
            damage: None,
            warnings: Vec::new(),
        };
        match base.settings {
            Lookup::Found(settings) => {
                (policy.settings, policy.at_base) = (settings.clone(), Some(settings))
            }
            Lookup::Absent => policy.follow_the_change(&newest.text),
            Lookup::Unreadable(error) => policy.stand_in(trees, &base.text, &newest.text, error)?,
        }
        policy.gate_checks =
            policy.at_base.iter().flat_map(|settings| settings.verify.clone()).collect();
        if let Some(repo) = &trees.repo {
            policy.add_trunks_rules(repo, trees, rules)?;
        }
        policy.read_quorums(trees)?;
        policy.team_protocol = policy.settings.protocol;
        // Without a repository, or without git, the change is not measured and says so.
        if trees.range.is_ok() {
            policy.problem = policy.problem.or(config.failure.clone());
        }
        policy.settings = policy.settings.with_personal(config)?;
        Ok(policy)
    }

    /// Takes the change's own settings, less what would let it hide something.
    fn follow_the_change(&mut self, text: &str) {
        self.settings = match &self.proposed {
            Lookup::Found(settings) => settings.clone(),
            Lookup::Absent => return,
            Lookup::Unreadable(error) => {
                self.problem = Some(error.clone());
                Settings::salvage("", text)
            }
        };
        if self.settings.export.is_some() || !self.settings.withhold.is_empty() {
            self.warnings.push(format!(
                "`export` and `withhold` apply only once {SETTINGS_FILE} is at the base"
            ));
        }
        (self.settings.export, self.settings.withhold) = (None, Vec::new());
        (self.settings.exempt, self.settings.require.bypass, self.settings.require.signers) =
            (Vec::new(), false, None);
        self.settings.require.approvals = false;
        self.settings.require.independent.take_if(|is_on| !*is_on);
        self.settings.excuse.retain(|kind| *kind != FindingKind::RulesEdited);
    }

    /// Finds what stands in for the base's damaged settings.
    fn stand_in(&mut self, trees: &Trees, damaged: &str, newest: &str, error: Error) -> Result<()> {
        let earlier = match (&trees.repo, trees.base_commit) {
            (Some(repo), Some(base)) => SettingsFile::last_readable(repo, base)?,
            _ => None,
        };
        let salvaged = Settings::salvage(earlier.as_ref().map_or("", |(text, _)| text), damaged);
        self.damage = Some(error.clone());
        if let Lookup::Unreadable(_) = self.proposed {
            (self.settings, self.problem) = (salvaged, Some(error));
            return Ok(());
        }
        let used = if earlier.is_some() { "the last readable" } else { "the change's" };
        self.warnings.push(format!("{used} settings are used, because at the base {error}"));
        match earlier {
            Some((_, settings)) => self.settings = settings,
            None => self.follow_the_change(newest),
        }
        // What the damaged file withholds stays withheld.
        self.settings.withhold.extend(salvaged.withhold);
        Ok(())
    }

    pub fn require_readable(&self) -> Result<()> {
        self.problem.clone().map_or(Ok(()), Err)
    }

    /// For a gate: damaged settings let nothing through except their own repair.
    pub fn require_readable_or_repaired(&self, change: &Change) -> Result<()> {
        self.require_readable()?;
        let only_repairs = matches!(self.proposed, Lookup::Found(_))
            && change.reviewable_files().all(|file| self.states_the_rules(file.path()));
        match &self.damage {
            Some(error) if !only_repairs => Err(error
                .clone()
                .noting("repair it on the trunk, in a change that does nothing else")),
            _ => Ok(()),
        }
    }

    /// Warnings, where the change leaves rules that do not work.
    pub fn broken_by(&self, change: &Change) -> Vec<String> {
        match &self.proposed {
            Lookup::Unreadable(error) => {
                vec![format!("once this lands, the gate will refuse all but a repair: {error}")]
            }
            Lookup::Found(proposed) => quorums::faults_after(proposed, change),
            Lookup::Absent => Vec::new(),
        }
    }

    fn states_the_rules(&self, path: &RepoPath) -> bool {
        self.quorums.guarded.contains(path)
    }

    pub fn requirements(&self) -> Requirements<'_> {
        let require = &self.settings.require;
        let protocol = [self.team_protocol, self.settings.protocol]
            .into_iter()
            .find(|chosen| *chosen != ProtocolRef::default());
        Requirements {
            independent: require.independent,
            quorums: &self.quorums,
            protocol: protocol.map(|protocol| protocol.name()),
            checks: &self.gate_checks,
            signers: self.signers.as_ref(),
            allows_bypass: require.bypass,
        }
    }

    /// The `trunk` setting in these files.
    pub fn trunk_in(files: &Files) -> Option<String> {
        SettingsFile::read(files).salvaged().trunk
    }

    /// The `protect` setting in these files.
    pub fn protected_in(files: &Files) -> Vec<String> {
        SettingsFile::read(files).salvaged().protect
    }
}
