//! Which files changed together with the changed ones in the past.

use std::collections::HashMap;

use crate::git::RepoPath;

/// A commit of more files is a sweep, such as a reformatting, and is not counted.
const LARGEST_COMMIT: usize = 50;

/// A changed file, and how often another file changed with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partner<'a> {
    pub path: &'a RepoPath,
    /// The commits that changed both files.
    pub together: usize,
    /// The commits that changed `path`.
    pub commits: usize,
}

impl Partner<'_> {
    /// From 0 to 1. One commit of one counts for less than ten of ten.
    pub fn share(&self) -> f64 {
        self.together as f64 / (self.commits + 1) as f64
    }

    /// Whether it is a habit: at least twice, and in at least half of the commits.
    pub fn is_steady(&self) -> bool {
        self.together >= 2 && 2 * self.together >= self.commits
    }
}

/// For each file of `history`, the changed file that it follows most faithfully.
pub fn partners<'a, 'h>(
    changed: &'a [RepoPath],
    history: &'h [Vec<RepoPath>],
) -> HashMap<&'h RepoPath, Partner<'a>> {
    let mut commits_of: HashMap<&RepoPath, Vec<&[RepoPath]>> = HashMap::new();
    for commit in history.iter().filter(|commit| commit.len() <= LARGEST_COMMIT) {
        commit.iter().for_each(|path| commits_of.entry(path).or_default().push(commit));
    }
    let mut best: HashMap<&RepoPath, Partner> = HashMap::new();
    for path in changed {
        let Some(commits) = commits_of.get(path) else { continue };
        let mut counts: HashMap<&RepoPath, usize> = HashMap::new();
        commits.iter().copied().flatten().for_each(|other| *counts.entry(other).or_default() += 1);
        for (other, together) in counts {
            let partner = Partner { path, together, commits: commits.len() };
            let known = best.entry(other).or_insert(partner);
            if (partner.is_steady(), partner.share()) > (known.is_steady(), known.share()) {
                *known = partner;
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(paths: &str) -> Vec<RepoPath> {
        paths.split(' ').map(RepoPath::new).collect()
    }

    #[test]
    fn a_sweep_is_not_counted_and_one_commit_is_no_habit() {
        let others: Vec<String> = (0..LARGEST_COMMIT).map(|n| format!("f{n}")).collect();
        let history = ["a b", "a b c", "a", "b", &format!("a {}", others.join(" "))].map(commit);
        let changed = commit("a");
        let partners = partners(&changed, &history);
        let steady = partners[&RepoPath::new("b")];
        assert_eq!(steady, Partner { path: &changed[0], together: 2, commits: 3 });
        assert!(steady.is_steady() && !partners[&RepoPath::new("c")].is_steady());
        assert!(!partners.contains_key(&RepoPath::new("f1")));
    }
}
