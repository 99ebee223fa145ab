//! Which files changed together with the changed ones in the past.

use std::collections::{BTreeMap, HashMap};

use crate::git::RepoPath;

/// A commit of more files is a sweep, such as a reformatting, and ties none of them together.
const LARGEST_COMMIT: usize = 50;

/// A commit this many commits back counts half.
const HALF_WEIGHT_AGE: f64 = 300.0;

/// A file last changed this many commits back is half as fresh.
const HALF_FRESH_AGE: f64 = 5.0;

/// What the history says of one unchanged file.
#[derive(Clone, Debug, Default)]
pub struct Past<'a> {
    /// The changed file that it follows most faithfully.
    pub partner: Option<Partner<'a>>,
    /// The weighted share of that file's commits that it was in, from 0 to 1.
    pub share: f64,
    /// Its shares with all the changed files, discounted if it changes with everything.
    pub affinity: f64,
    /// 1 if the newest commit changed it, and falling towards 0.
    pub freshness: f64,
}

/// Counts that `git log` can confirm, so they include the sweeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partner<'a> {
    pub path: &'a RepoPath,
    /// The commits that changed both files.
    pub together: usize,
    /// The commits that changed `path`.
    pub commits: usize,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    commits: usize,
    weight: f64,
}

impl Tally {
    fn add(&mut self, weight: f64) {
        self.commits += 1;
        self.weight += weight;
    }
}

/// A file that is in at least one commit other than a sweep.
#[derive(Default)]
struct Activity {
    weight: f64,
    newest_age: usize,
    /// By a changed file's index.
    together: BTreeMap<usize, Tally>,
}

/// `history` has the paths of each commit, newest first.
pub fn pasts<'a, 'h>(
    changed: &'a [RepoPath],
    history: &'h [Vec<RepoPath>],
) -> HashMap<&'h RepoPath, Past<'a>> {
    let indices: HashMap<&RepoPath, usize> = changed.iter().zip(0..).collect();
    let changed_in = |commit: &[RepoPath]| -> Vec<usize> {
        commit.iter().filter_map(|path| indices.get(path).copied()).collect()
    };
    let mut totals = vec![Tally::default(); changed.len()];
    let mut files: HashMap<&RepoPath, Activity> = HashMap::new();
    for (age, commit) in history.iter().enumerate().filter(|(_, commit)| !is_sweep(commit)) {
        let weight = 1.0 / (1.0 + age as f64 / HALF_WEIGHT_AGE) / commit.len() as f64;
        let touched = changed_in(commit);
        touched.iter().for_each(|index| totals[*index].add(weight));
        for path in commit {
            let file =
                files.entry(path).or_insert(Activity { newest_age: age, ..Activity::default() });
            file.weight += weight;
            touched.iter().for_each(|index| file.together.entry(*index).or_default().add(weight));
        }
    }
    // A sweep has no weight, and adds only to the counts of the pairs that are known by now.
    for commit in history.iter().filter(|commit| is_sweep(commit)) {
        let mut touched = changed_in(commit);
        touched.sort_unstable();
        touched.iter().for_each(|index| totals[*index].add(0.0));
        for path in commit {
            let pairs = files.get_mut(path).into_iter().flat_map(|file| &mut file.together);
            for (_, tally) in pairs.filter(|(index, _)| touched.binary_search(index).is_ok()) {
                tally.add(0.0);
            }
        }
    }
    files.into_iter().map(|(path, file)| (path, file.past(changed, &totals))).collect()
}

fn is_sweep(commit: &[RepoPath]) -> bool {
    commit.len() > LARGEST_COMMIT
}

impl Activity {
    fn past<'a>(&self, changed: &'a [RepoPath], totals: &[Tally]) -> Past<'a> {
        let freshness = 1.0 / (1.0 + self.newest_age as f64 / HALF_FRESH_AGE);
        let mut past = Past { freshness, ..Past::default() };
        for (&index, together) in &self.together {
            // The constants keep one commit of one from counting like ten of ten.
            let share = together.weight / (totals[index].weight + 0.5);
            past.affinity += share / (self.weight + 0.15).sqrt();
            if share > past.share {
                let (path, commits) = (&changed[index], totals[index].commits);
                past.partner = Some(Partner { path, together: together.commits, commits });
                past.share = share;
            }
        }
        past
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(paths: &str) -> Vec<RepoPath> {
        paths.split(' ').map(RepoPath::new).collect()
    }

    #[test]
    fn a_sweep_is_counted_but_ties_nothing() {
        let others: Vec<String> = (0..LARGEST_COMMIT).map(|n| format!("f{n}")).collect();
        let history = ["a b", "a", "", "b", &format!("a b {}", others.join(" "))].map(commit);
        let changed = commit("a");
        let pasts = pasts(&changed, &history);
        let expected = Partner { path: &changed[0], together: 2, commits: 3 };
        assert_eq!(pasts[&RepoPath::new("b")].partner, Some(expected));
        assert!(!pasts.contains_key(&RepoPath::new("f1")));
    }

    #[test]
    fn a_file_that_changes_with_everything_has_less_affinity() {
        let (changed, history) = (commit("a"), ["a own log", "x log", "y log"].map(commit));
        let pasts = pasts(&changed, &history);
        assert!(pasts[&RepoPath::new("own")].affinity > pasts[&RepoPath::new("log")].affinity);
    }
}
