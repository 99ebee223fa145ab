//! Whether git would run our hooks, in this worktree and in the others.

use std::path::{Path, PathBuf};

use super::Diagnosis;
use crate::git::Repo;
use crate::integrations::git_hooks::managers::{Manager, Site};
use crate::integrations::git_hooks::{Hook, script};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{disk, text};

/// Each worktree has its own files, and a relative `core.hooksPath` leads somewhere else in each.
struct Worktree<'a> {
    repo: &'a Repo,
    /// `None` in a bare repository.
    root: Option<&'a Path>,
    hooks_dir: PathBuf,
    /// `core.hooksPath`.
    hooks_path: Option<String>,
}

pub fn check(repo: &Repo, diagnosis: &mut Diagnosis) -> Result<()> {
    let hooks_path = repo.config.get("core.hooksPath").map(str::to_owned);
    let here = Worktree { repo, root: repo.root(), hooks_dir: repo.hooks_dir()?, hooks_path };
    for hook in Hook::ALL {
        diagnosis.add(hook.name(), here.would_run(hook));
    }
    let roots = repo.other_worktrees()?;
    let problems: Vec<Error> = roots
        .iter()
        .filter_map(|root| Some(check_other(repo, root).err()?.prefixed(root.display())))
        .collect();
    if problems.is_empty() && !roots.is_empty() {
        let others = text::count(roots.len(), "other worktree");
        diagnosis.add("worktrees", Ok(format!("both hooks run in {others}")));
    }
    problems.into_iter().for_each(|problem| diagnosis.add("worktrees", Err(problem)));
    Ok(())
}

fn check_other(repo: &Repo, root: &Path) -> Result<()> {
    let (hooks_dir, hooks_path) = Repo::hooks_of_worktree(root)?;
    let worktree = Worktree { repo, root: Some(root), hooks_dir, hooks_path };
    for hook in Hook::ALL {
        worktree.would_run(hook).map_err(|error| error.prefixed(hook.name()))?;
    }
    Ok(())
}

impl Worktree<'_> {
    fn would_run(&self, hook: Hook) -> Result<String> {
        let (repo, path) = (self.repo, self.hooks_dir.join(hook.name()));
        // What cannot be read does not have our section, as far as anybody can tell.
        let read = |path: &Path| std::fs::read(path).unwrap_or_default();
        if script::reaches_section(&read(&path)) && disk::is_executable(&path) {
            return Ok(format!("runs from {}", repo.shown(&path)));
        }
        if let Some(root) = self.root
            && let site = (Site { root, hooks_path: self.hooks_path.as_deref() })
            && let Some(manager) = Manager::at(site)
        {
            return self.would_run_through(manager, site, hook);
        }
        let default = repo.common_dir().join("hooks").join(hook.name());
        let why = match &self.hooks_path {
            _ if script::reaches_section(&read(&path)) => {
                format!("{} is not executable", repo.shown(&path))
            }
            _ if script::has_section(&read(&path)) => {
                format!("{} ends before our section", repo.shown(&path))
            }
            Some(folder) if script::has_section(&read(&default)) => {
                format!(
                    "it is in {}, but core.hooksPath sends git to {folder}",
                    repo.shown(&default)
                )
            }
            Some(folder) => format!("it is not in {folder}, where core.hooksPath sends git"),
            None => "it is not installed".to_owned(),
        };
        Err(Error::new(format!("would not run: {why}")).then(self.there(super::run_init())))
    }

    fn would_run_through(&self, manager: Manager, site: Site, hook: Hook) -> Result<String> {
        let name = manager.name();
        let lacking = manager.files_lacking(site, hook);
        if !lacking.is_empty() {
            let files = lacking.join(" and ");
            let error = Error::new(format!(
                "would not run: {name} owns the hooks, and our snippet is missing from {files}"
            ));
            return Err(error.then(self.there(Next::ours("print the snippets to add", ["init"]))));
        }
        if !manager.is_installed(&self.hooks_dir, hook) {
            let install = Next::new(format!("let {name} install it"), manager.install_command());
            let error = Error::new(format!("would not run: {name} has not installed it"));
            return Err(error.then(self.there(install)));
        }
        Ok(format!("runs through {name}"))
    }

    /// `next`, made to run in this worktree wherever the user stands.
    fn there(&self, next: Next) -> Next {
        let Some(root) = self.root.filter(|root| Some(*root) != self.repo.root()) else {
            return next;
        };
        let enter = Next::new("", ["cd", &root.to_string_lossy()]).command_line();
        let script = format!("{enter} && {}", next.command_line());
        Next::new(format!("{} there", next.why), ["sh", "-c", &script])
    }
}
