//! `init` and `uninstall`.

pub mod agent;
mod ci;
mod starter;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Command, Console, Output};
use crate::git::Repo;
use crate::integrations::agents::{AgentRef, author};
use crate::integrations::git_hooks::managers::{Manager, Site, Snippet};
use crate::integrations::git_hooks::{Hook, script};
use crate::ledger;
use crate::model::SETTINGS_FILE;
use crate::render::{NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;
use crate::support::{disk, limits};
use crate::workspace::Workspace;
use agent::AgentFiles;
use ci::{CiFiles, Forge};

/// Install the hooks and write a first settings file
#[derive(clap::Args)]
pub struct InitArgs {
    /// Install even where core.hooksPath is shared by all your repositories
    #[arg(long)]
    shared_hooks: bool,
    /// Also give this agent the skill and a Stop hook, so that it gets its own work reviewed
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentRef>,
    /// Also write the job that runs the gate on this forge
    #[arg(long, value_name = "FORGE", requires = "from")]
    ci: Option<Forge>,
    /// Where that job gets this program: OWNER/REPO on GitHub or an https address, then @REF if
    /// it is not this version's tag
    #[arg(long, value_name = "REPOSITORY", requires = "ci")]
    from: Option<String>,
}

impl Command for InitArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Installed>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let repo = workspace.repo()?;
        // Read first, so that nothing is installed if they are damaged.
        let agent = self.agent.zip(repo.root()).map(|(agent, root)| AgentFiles::read(root, agent));
        let agent = agent.transpose()?;
        let ci = match (self.ci, &self.from, repo.root()) {
            (Some(forge), Some(from), Some(root)) => Some(CiFiles::plan(repo, root, forge, from)?),
            _ => None,
        };
        let mut done = init(repo, self.shared_hooks)?;
        ci.map(|files| files.install(repo, &mut done)).transpose()?;
        agent.map(|files| files.install(repo, &mut done)).transpose()?;
        Ok(done.into_output())
    }
}

/// Remove the hooks and the agents' skill, and leave the ledger
#[derive(clap::Args)]
pub struct UninstallArgs {}

impl Command for UninstallArgs {
    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        Ok(uninstall(workspace.repo()?)?.into_output())
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Installed {
    /// What was done; empty if everything was already so.
    pub changes: Vec<String>,
    /// The manager that owns the hooks.
    pub manager: Option<Manager>,
    /// What to add to its files.
    pub snippets: Vec<Snippet>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

impl Installed {
    fn into_output(self) -> Output {
        let (warnings, next) = (self.warnings.clone(), self.next.clone());
        Output::outcome(self).warnings(warnings).next(next)
    }
}

impl View for Installed {
    const SCHEMA: &'static str = "init";

    fn write(&self, page: &mut Page) {
        page.row(&[(STRONG, if self.changes.is_empty() { "Nothing to change." } else { "Done:" })]);
        self.changes.iter().for_each(|change| page.line(change));
        for (manager, snippet) in self
            .manager
            .iter()
            .flat_map(|manager| self.snippets.iter().map(move |snippet| (manager, snippet)))
        {
            page.heading(
                &format!("Add to {}", snippet.file),
                format_args!("{}, since {} owns the hooks", snippet.place, manager.name()),
            );
            // At the margin, to be copied as it stands.
            snippet.text.lines().for_each(|line| page.row(&[(PLAIN, line)]));
        }
    }
}

/// `into_shared` allows a hooks folder that the user's other repositories use too.
fn init(repo: &Rc<Repo>, into_shared: bool) -> Result<Installed> {
    let site = Site::of(repo).ok_or_else(|| {
        Error::new("a bare repository has no use for these hooks; run `init` in a clone")
    })?;
    let mut done = Installed { manager: Manager::of(repo), ..Installed::default() };
    let hooks_dir = repo.hooks_dir()?;
    match done.manager {
        Some(manager) if Hook::ALL.iter().all(|hook| manager.declares(site, *hook)) => {}
        Some(manager) => {
            done.snippets = manager.snippets(site);
            done.next.push(Next::new(
                format!("once they are added, let {} install its hooks", manager.name()),
                manager.install_command(),
            ));
            done.warnings.extend(manager.drops_refs().then(|| {
                format!("{} tells a hook of only the first ref of a push", manager.name())
            }));
        }
        None if is_shared(repo) && !into_shared => {
            let error = Error::new(format!(
                "nothing was installed: core.hooksPath is {}, which all your repositories share",
                hooks_dir.display()
            ));
            let own = Next::new(
                "or give this one its own, and run init again",
                [
                    "git",
                    "config",
                    "core.hooksPath",
                    &repo.common_dir().join("hooks").to_string_lossy(),
                ],
            );
            return Err(error
                .then(Next::ours("install there all the same", ["init", "--shared-hooks"]))
                .then(own));
        }
        None => {
            for hook in Hook::ALL {
                done.changes.extend(
                    install(&hooks_dir.join(hook.name()), hook)?.map(|what| {
                        format!("{}: {what}", repo.shown(&hooks_dir.join(hook.name())))
                    }),
                );
            }
            // A hook may run with a bare PATH. This is in local config because hooks can be committed.
            let binary = std::env::current_exe()
                .context("cannot tell where this program is")?
                .to_string_lossy()
                .into_owned();
            if repo.config.get("reviewBrief.binary") != Some(&binary) {
                repo.edit_config(&["reviewBrief.binary", &binary])?;
                done.changes.push(
                    "reviewBrief.binary: set, for hooks that run with a bare PATH".to_owned(),
                );
            }
        }
    }
    for (key, refspec) in missing_refspecs(repo) {
        repo.edit_config(&["--add", &key, &refspec])?;
        done.changes.push(format!("{key}: `git fetch` now brings verdicts"));
    }
    let settings = site.root.join(SETTINGS_FILE);
    if settings.symlink_metadata().is_err() {
        disk::replace(&settings, starter::settings(repo)?.as_bytes(), 0o666)?;
        done.changes.push(format!("{}: written", SETTINGS_FILE));
        done.next.push(Next::new(
            "read the settings, then commit them on the trunk",
            ["git", "add", &repo.shown(&settings)],
        ));
    }
    done.next.push(Next::ours("check the set-up", ["doctor"]));
    Ok(done)
}

/// The ledger and the settings stay.
fn uninstall(repo: &Repo) -> Result<Installed> {
    let mut done = Installed { manager: Manager::of(repo), ..Installed::default() };
    // `core.hooksPath` may have moved since `init`.
    for folder in [repo.hooks_dir()?, repo.common_dir().join("hooks")] {
        for path in Hook::ALL.map(|hook| folder.join(hook.name())) {
            done.changes
                .extend(remove(&path)?.map(|what| format!("{}: {what}", repo.shown(&path))));
        }
    }
    for key in repo.config.remotes().iter().map(|remote| format!("remote.{remote}.fetch")) {
        // By its left side: `git remote rename` leaves the old name on the right.
        for refspec in repo
            .config
            .all(&key)
            .into_iter()
            .filter(|refspec| refspec.starts_with(&format!("+{}*:", ledger::NOTES_REF)))
        {
            repo.edit_config(&["--fixed-value", "--unset-all", &key, refspec])?;
            done.changes.push(format!("{key}: no longer brings verdicts"));
        }
    }
    if repo.config.get("reviewBrief.binary").is_some()
        && !repo.config.is_global("reviewBrief.binary")
    {
        repo.edit_config(&["--unset-all", "reviewBrief.binary"])?;
        done.changes.push("reviewBrief.binary: unset".to_owned());
    }
    for (agent, _) in author::all() {
        if let Some(root) = repo.root()
            && let Err(error) =
                AgentFiles::read(root, agent).and_then(|files| files.remove(repo, &mut done))
        {
            done.warnings.push(error.to_string());
        }
    }
    let still_called = done
        .manager
        .zip(Site::of(repo))
        .filter(|(manager, site)| manager.declares(*site, Hook::PrePush));
    done.warnings.extend(still_called.map(|(manager, _)| {
        format!(
            "{}'s files still call git review-brief; remove those lines by hand",
            manager.name()
        )
    }));
    Ok(done)
}

fn is_shared(repo: &Repo) -> bool {
    repo.config.is_global("core.hooksPath")
        && repo.config.get("core.hooksPath").is_some_and(|path| path.starts_with(['/', '~']))
}

/// The config key and our refspec, for each remote that lacks it.
pub fn missing_refspecs(repo: &Repo) -> Vec<(String, String)> {
    let all = repo
        .config
        .remotes()
        .into_iter()
        .map(|remote| (format!("remote.{remote}.fetch"), ledger::fetch_refspec(remote)));
    all.filter(|(key, refspec)| !repo.config.all(key).contains(&refspec.as_str())).collect()
}

fn aside(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(script::ASIDE);
    name.into()
}

const WRAPPED: &str = "installed; it calls the hook that was there";

/// What was done, if anything was left to do.
fn install(path: &Path, hook: Hook) -> Result<Option<&'static str>> {
    let write = |rest: &[u8]| {
        disk::replace(path, &script::with_section(rest, hook).unwrap_or_default(), 0o777)
    };
    if path.symlink_metadata().is_err() {
        // A hook that lies aside with nothing in its place is from an `init` that was cut short.
        return match aside(path).symlink_metadata() {
            Ok(_) => write(script::wrapper().as_bytes()).map(|()| Some(WRAPPED)),
            Err(_) => write(script::OWN.as_bytes()).map(|()| Some("installed")),
        };
    }
    // A hook that is too large to read, or a link that leads nowhere, is no script of ours to edit.
    let old = disk::read(path, limits::FILE).ok().flatten().unwrap_or_default();
    let has_section = script::has_section(&old);
    if has_section && !disk::is_executable(path) {
        fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        return install(path, hook).map(|_| Some("made executable"));
    }
    // A link's target is somebody else's file, and a hook that is switched off has to stay off.
    match script::with_section(&old, hook)
        .filter(|_| disk::is_executable(path) && (has_section || !path.is_symlink()))
    {
        Some(new) if new == old || path.is_symlink() => Ok(None),
        Some(_) => write(&old).map(|()| {
            Some(if has_section { "updated" } else { "added before what it already does" })
        }),
        None if aside(path).symlink_metadata().is_ok() => Err(Error::new(format!(
            "{} and {} both exist; remove one, and run init again",
            path.display(),
            aside(path).display()
        ))),
        None => {
            fs_err::rename(path, aside(path))?;
            write(script::wrapper().as_bytes())
                .inspect_err(|_| drop(fs_err::rename(aside(path), path)))?;
            Ok(Some(WRAPPED))
        }
    }
}

fn remove(path: &Path) -> Result<Option<&'static str>> {
    if path.symlink_metadata().is_err() && aside(path).symlink_metadata().is_ok() {
        fs_err::rename(aside(path), path)?;
        return Ok(Some("restored"));
    }
    let Some(old) = disk::read(path, limits::FILE)
        .unwrap_or_default()
        .filter(|old| script::has_section(old) && !path.is_symlink())
    else {
        return Ok(None);
    };
    match script::without_section(&old) {
        rest if rest == script::wrapper().as_bytes() && aside(path).symlink_metadata().is_ok() => {
            fs_err::rename(aside(path), path)?
        }
        rest if rest == script::OWN.as_bytes() || rest == script::wrapper().as_bytes() => {
            fs_err::remove_file(path)?;
            return Ok(Some("removed"));
        }
        rest => disk::replace(path, &rest, 0o777)?,
    }
    Ok(Some("restored"))
}
