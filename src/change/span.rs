//! The project's files at the base, along the range, at head and in the working tree.

use std::path::Path;
use std::rc::Rc;

use super::Window;
use crate::error::{Error, Result};
use crate::git::{Commit, Files, Oid, Repo, RepoPath};

pub struct Span {
    /// `None` outside a repository.
    pub repo: Option<Rc<Repo>>,
    /// The error says why there is no change to measure.
    pub window: Result<Window>,
    pub base: Files,
    pub head: Files,
    pub working: Option<Files>,
    /// Whether uncommitted work is part of the change.
    pub with_uncommitted: bool,
    /// Oldest first.
    pub commits: Vec<Commit>,
}

impl Span {
    pub fn new(
        repo: &Rc<Repo>,
        head: Option<Oid>,
        window: Result<Window>,
        with_uncommitted: bool,
    ) -> Result<Span> {
        let head = head.unwrap_or(repo.empty_tree());
        let (window, commits) =
            match window.and_then(|window| Ok((repo.commits(window.base, window.head)?, window))) {
                Ok((commits, window)) => (Ok(window), commits),
                Err(why) => (Err(why), Vec::new()),
            };
        Ok(Span {
            repo: Some(Rc::clone(repo)),
            base: Files::at(repo, window.as_ref().map_or(head, |window| window.base))?,
            head: Files::at(repo, head)?,
            working: repo.root().map(|root| Files::Folder(root.to_owned())),
            window,
            with_uncommitted,
            commits,
        })
    }

    /// The files at one commit and in the working tree, for a caller that measures no change.
    pub fn at(repo: &Rc<Repo>, commit: Option<Oid>, with_uncommitted: bool) -> Result<Span> {
        Span::new(repo, commit, Err(Error::new("no change is measured")), with_uncommitted)
    }

    /// A folder that git cannot tell us about.
    pub fn folder(root: &Path, why: Error) -> Span {
        let files = Files::Folder(root.to_owned());
        Span {
            repo: None,
            window: Err(why),
            base: files.clone(),
            head: files.clone(),
            working: Some(files),
            with_uncommitted: true,
            commits: Vec::new(),
        }
    }

    /// The files as the change leaves them, before `git status` has answered.
    pub fn newest(&self) -> &Files {
        self.working.as_ref().filter(|_| self.with_uncommitted).unwrap_or(&self.head)
    }

    /// A file's newest text. It is also found where git ignores it, or a sparse checkout omits it.
    pub fn latest(&self, path: &RepoPath) -> Result<Option<String>> {
        for files in [self.newest(), &self.head].into_iter().chain(&self.working) {
            if let Some(text) = files.text(path)? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    pub fn has_tracker(&self) -> Result<bool> {
        Ok(!self.newest().children(&RepoPath::new(".beads"))?.is_empty())
    }

    /// A file as it was first committed in the range.
    pub fn first_committed(&self, path: &RepoPath) -> Result<Option<String>> {
        for (repo, commit) in
            self.repo.iter().flat_map(|repo| self.commits.iter().map(move |commit| (repo, commit)))
        {
            if let Some(text) = Files::at(repo, commit.id)?.text(path)? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }
}
