//! `init --agent`: the skill and the Stop hook of an author's agent, in the project's own files.

use std::path::{Path, PathBuf};

use super::Installed;
use crate::git::Repo;
use crate::integrations::agents::AgentRef;
use crate::integrations::agents::author::{self, AuthorFiles, HookSettings, SKILL};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, limits, text};

/// One agent's files, as this checkout has them.
pub struct AgentFiles {
    agent: AgentRef,
    names: AuthorFiles,
    skill_path: PathBuf,
    settings_path: PathBuf,
    skill: Option<String>,
    settings: HookSettings,
}

impl AgentFiles {
    pub fn read(root: &Path, agent: AgentRef) -> Result<AgentFiles> {
        let names = agent.author_files().ok_or_else(|| {
            let known = text::joined(author::all().map(|(agent, _)| agent.name()));
            let message =
                format!("{} has no Stop hook that we know; --agent takes {known}", agent.name());
            Error::new(message)
                .then(Next::ours("print the skill, to install it by hand", ["generate", "skill"]))
        })?;
        let [skill_path, settings_path] =
            [names.skill, names.settings].map(|it| disk::inside(root, Path::new(it)));
        let (skill_path, settings_path) = (skill_path?, settings_path?);
        let read = |path| {
            Ok::<_, Error>(
                disk::read(path, limits::FILE)?.map(|it| text::with_lf(decode::lossy(&it))),
            )
        };
        let settings =
            HookSettings::parse(&read(&settings_path)?.unwrap_or_default(), names.settings)?;
        Ok(AgentFiles {
            skill: read(&skill_path)?,
            settings,
            agent,
            names,
            skill_path,
            settings_path,
        })
    }

    pub(super) fn install(mut self, repo: &Repo, done: &mut Installed) -> Result<()> {
        let (AuthorFiles { skill, settings, remark }, changes) = (self.names, done.changes.len());
        match &self.skill {
            None => {
                disk::replace(&self.skill_path, SKILL.as_bytes(), 0o666)?;
                done.changes.push(format!("{skill}: written"));
            }
            Some(theirs) if theirs != SKILL => done.warnings.push(format!(
                "{skill} is not this release's, and was left as it is; delete it to get the new one"
            )),
            Some(_) => {}
        }
        if !self.settings.has_hook() {
            self.settings.add_hook();
            self.save_settings()?;
            done.changes.push(format!("{settings}: the Stop hook is added"));
            done.warnings.extend(remark.map(str::to_owned));
        }
        if done.changes.len() > changes {
            let paths = [&self.skill_path, &self.settings_path].map(|path| repo.shown(path));
            let ignored = self.ignored(repo)?;
            let force = ignored.is_some().then_some("--force");
            let add = Next::new("commit these on the trunk", ["git", "add"]);
            done.next.insert(0, add.with(force).with(paths));
            done.warnings.extend(ignored);
        }
        if ["reviewBrief.agent", "reviewBrief.command"]
            .iter()
            .all(|key| repo.config.get(key).is_none())
        {
            let name = self.agent.name();
            repo.edit_config(&["reviewBrief.agent", name])?;
            done.changes.push(format!("reviewBrief.agent: `run` has a fresh {name} do the review"));
        }
        Ok(())
    }

    /// Says which of the two files git would leave out of a commit, if any.
    fn ignored(&self, repo: &Repo) -> Result<Option<String>> {
        let mut names = Vec::new();
        for (name, path) in
            [(self.names.skill, &self.skill_path), (self.names.settings, &self.settings_path)]
        {
            if repo.ignores(path)? {
                names.push(name);
            }
        }
        let files = names.join(" and ");
        Ok((!names.is_empty())
            .then(|| format!("git ignores {files}, so no other checkout gets that")))
    }

    pub(super) fn remove(mut self, repo: &Repo, done: &mut Installed) -> Result<()> {
        let (AuthorFiles { skill, settings, .. }, key) = (self.names, "reviewBrief.agent");
        // Any other reviewer is not one that `install` chose.
        if (self.settings.has_hook() || self.skill.is_some())
            && repo.config.get(key) == Some(self.agent.name())
            && !repo.config.is_global(key)
        {
            repo.edit_config(&["--unset-all", key])?;
            done.changes.push(format!("{key}: unset"));
        }
        if self.settings.has_hook() {
            self.settings.remove_hook();
            self.save_settings()?;
            done.changes.push(format!("{settings}: the Stop hook is removed"));
        }
        match self.skill.as_deref() {
            Some(SKILL) => {
                fs_err::remove_file(&self.skill_path)?;
                // These go only if they are empty now.
                self.skill_path
                    .ancestors()
                    .skip(1)
                    .take(3)
                    .for_each(|it| _ = fs_err::remove_dir(it));
                done.changes.push(format!("{skill}: removed"));
            }
            Some(_) => done.warnings.push(format!("{skill} is not this release's, so it stays")),
            None => {}
        }
        Ok(())
    }

    fn save_settings(&self) -> Result<()> {
        match self.settings.text() {
            Some(text) => disk::replace(&self.settings_path, text.as_bytes(), 0o666),
            None => {
                fs_err::remove_file(&self.settings_path)?;
                // Its folder goes only if it is empty now.
                _ = self.settings_path.parent().map(fs_err::remove_dir);
                Ok(())
            }
        }
    }

    /// For `doctor`. `None` if the agent was never set up here.
    pub fn state(&self, repo: &Repo) -> Option<Result<String>> {
        let (name, AuthorFiles { skill, settings, .. }) = (self.agent.name(), self.names);
        let lacking = |what: String| {
            Error::new(what).then(Next::ours("install what is missing", ["init", "--agent", name]))
        };
        let state = match (self.skill.as_deref(), self.settings.has_hook()) {
            (None, false) => return None,
            _ if self.settings.turns_hooks_off() => Err(Error::new(format!(
                "{settings} has `disableAllHooks`, so the Stop hook never runs; take it out"
            ))),
            (None, true) => Err(lacking(format!("{skill} is missing"))),
            (Some(_), false) => Err(lacking(format!("{settings} lacks the Stop hook"))),
            (Some(SKILL), true) => Ok("has the skill and the Stop hook".to_owned()),
            (Some(_), true) => {
                Ok("has the Stop hook, and a skill that is not this release's".to_owned())
            }
        };
        Some(state.and_then(|state| match self.ignored(repo)? {
            Some(ignored) => Ok(format!("{state}; but {ignored}")),
            None => Ok(state),
        }))
    }
}
