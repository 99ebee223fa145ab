//! The project's files at the base, along the range, at head and in the working tree.

use std::rc::Rc;

use super::CommitRange;
use crate::git::{Commit, Files, Oid, Repo, RepoPath};
use crate::support::error::{Error, Result};

pub struct Trees {
    /// `None` outside a repository.
    pub repo: Option<Rc<Repo>>,
    /// The error says why there is no change to measure.
    pub range: Result<CommitRange>,
    /// The commit that `base` is at; `None` outside a repository.
    pub base_commit: Option<Oid>,
    pub base: Files,
    pub head: Files,
    pub working: Option<Files>,
    /// Whether uncommitted work is part of the change.
    pub with_uncommitted: bool,
    /// Oldest first.
    pub commits: Vec<Commit>,
}

impl Trees {
    pub fn new(
        repo: &Rc<Repo>,
        head: Option<Oid>,
        range: Result<CommitRange>,
        with_uncommitted: bool,
    ) -> Result<Trees> {
        let head = head.unwrap_or(repo.empty_tree());
        let (range, commits) =
            match range.and_then(|range| Ok((repo.commits(range.base, range.head)?, range))) {
                Ok((commits, range)) => (Ok(range), commits),
                Err(why) => (Err(why), Vec::new()),
            };
        let base = range.as_ref().map_or(head, |range| range.base);
        Ok(Trees {
            repo: Some(Rc::clone(repo)),
            base_commit: Some(base),
            base: Files::at(repo, base)?,
            head: Files::at(repo, head)?,
            working: repo.root().map(|root| repo.folder(root)),
            range,
            with_uncommitted,
            commits,
        })
    }

    /// The files at one commit and in the working tree, for a caller that measures no change.
    pub fn at(repo: &Rc<Repo>, commit: Option<Oid>, with_uncommitted: bool) -> Result<Trees> {
        Trees::new(repo, commit, Err(Error::new("no change is measured")), with_uncommitted)
    }

    /// A folder that git cannot tell us about.
    pub fn folder(files: Files, why: Error) -> Trees {
        Trees {
            repo: None,
            range: Err(why),
            base_commit: None,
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
