//! What a push does about an unreviewed branch. It has to be known before the branch's base is.

use super::SettingsFile;
use crate::change::remote_default_branch;
use crate::git::{Files, RepoPath};
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::settings::{self, Push, Settings};

pub struct PushRule {
    pub push: Push,
    /// Whether git config chose it, so that no settings file can.
    pub is_personal: bool,
    protect: Vec<String>,
}

impl PushRule {
    /// From the first settings on the remote's default branch, at HEAD or in the working tree, with
    /// git config's choice on top. If it cannot be told whether there is a gate, there is one.
    pub fn of(workspace: &Workspace) -> PushRule {
        let personal =
            settings::personal(workspace.config(), "push").unwrap_or(Some(Push::Require));
        let team = match personal {
            Some(Push::Off) => Ok(Settings::default()),
            _ => first_settings(workspace),
        };
        let (push, protect) = match team {
            Ok(team) => (team.push, team.protect),
            Err(_) => (Push::Require, vec!["**".to_owned()]),
        };
        PushRule { push: personal.unwrap_or(push), is_personal: personal.is_some(), protect }
    }

    /// Whether `protect` gives this branch the standing of the trunk.
    pub fn protects(&self, branch: &str) -> bool {
        RepoPath::new(branch).matches_any(&self.protect)
    }
}

fn first_settings(workspace: &Workspace) -> Result<Settings> {
    let Ok(repo) = workspace.repo() else {
        let file = SettingsFile::read(&workspace.folder(&workspace.cwd));
        return Ok(Settings::salvage("", &file.text));
    };
    let commits = [remote_default_branch(repo)?.map(|(_, tip)| tip.id), repo.resolve("HEAD")?];
    for commit in commits.into_iter().flatten() {
        let file = SettingsFile::read(&Files::at(repo, commit)?);
        if let Some(settings) = file.or_nearest(repo, Some(commit))? {
            return Ok(settings);
        }
    }
    let working =
        repo.root().map(|root| SettingsFile::read(&repo.folder(root)).or_nearest(repo, None));
    Ok(working.transpose()?.flatten().unwrap_or_default())
}
