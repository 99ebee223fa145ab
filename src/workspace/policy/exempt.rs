//! The files that `[[exempt]]` lets through without a review.

use std::collections::{BTreeMap, HashSet};

use super::Policy;
use crate::change::{Change, File};
use crate::git::{Commit, Identity, RepoPath};
use crate::support::error::Result;

/// Each file, with the glob that exempts it.
type ExemptFiles = BTreeMap<RepoPath, String>;

impl Policy {
    /// All the files of an exempt change. Of another, those that only exempt commits touch: a merge
    /// queue may hold a bot's bump beside reviewed work.
    pub fn exempt_files(&self, change: &Change, commits: &[Commit]) -> Result<ExemptFiles> {
        if self.settings.exempt.is_empty() {
            return Ok(ExemptFiles::new());
        }
        let commits = change.repo.authoring(commits, |path| change.reviewable(path).is_some())?;
        if let Some(all) = self.exempting(change.reviewable_files().map(File::path), &commits) {
            return Ok(all);
        }
        let (mut exempt, mut to_review) = (ExemptFiles::new(), HashSet::new());
        for commit in commits {
            let written = change.repo.written_by(commit)?;
            let paths = written.iter().filter_map(|path| change.reviewable(path)).map(File::path);
            match self.exempting(paths.clone(), &[commit]) {
                Some(files) => exempt.extend(files),
                None => to_review.extend(paths),
            }
        }
        exempt.retain(|path, _| !to_review.contains(path));
        Ok(exempt)
    }

    /// `None` unless every one of `paths` is exempt when `commits` change it.
    fn exempting<'a>(
        &self,
        paths: impl Iterator<Item = &'a RepoPath>,
        commits: &[&Commit],
    ) -> Option<ExemptFiles> {
        let is_all_by = |author: &String| {
            let author = Identity::parse(author);
            !commits.is_empty() && commits.iter().all(|commit| commit.author.is(&author))
        };
        let rules = self.settings.exempt.iter();
        let rules = rules.filter(|rule| rule.author.as_ref().is_none_or(is_all_by));
        let globs: Vec<&String> = rules.flat_map(|rule| &rule.paths).collect();
        let with_its_glob = |path: &RepoPath| {
            let glob = globs.iter().find(|glob| path.is_in_or_matches(glob))?;
            (!self.states_the_rules(path)).then(|| (path.clone(), (*glob).clone()))
        };
        paths.map(with_its_glob).collect()
    }
}
