//! The versions that the files take in a range, and the edits between them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::change::{Change, File, Measure, is_account, visible};
use crate::git::{Delta, Entry, Oid, RepoPath};
use crate::integrations::account_files::AccountFiles;
use crate::ledger::Key;
use crate::model::gate::coverage::Edge;
use crate::model::step::{Step, Version};
use crate::support::error::Result;
use crate::workspace::project::Project;

/// A verdict that was moved by a rebase is looked for over this many successive commits to a file,
/// and from the base or up to head over any number. Trying every pair would be quadratic.
const WINDOW: usize = 16;

pub struct RangeFiles<'a> {
    pub project: &'a Project,
    pub change: &'a Change,
    /// The files that the range puts into an archive of finished items, by their former paths.
    pub archived: BTreeMap<RepoPath, &'a File>,
    files: HashMap<RepoPath, FileHistory>,
    /// For a file and a growth: the edits of that growth, by fingerprint.
    by_fingerprint: RefCell<HashMap<(RepoPath, i64), Fingerprinted>>,
}

type Fingerprinted = HashMap<String, Vec<Edge>>;

/// One file's way through the range.
#[derive(Default)]
struct FileHistory {
    /// Each commit that touches it, and the judged versions before and after that.
    commits: Vec<(Oid, Edge)>,
    /// For each version as git has it or as it is judged: the judged version.
    judged: HashMap<Version, Version>,
    /// The edits that a verdict may be about, by their growth.
    edits: HashMap<i64, BTreeSet<Edge>>,
}

impl<'a> RangeFiles<'a> {
    pub fn read(project: &'a Project, change: &'a Change) -> Result<RangeFiles<'a>> {
        let mut touched: HashMap<RepoPath, Vec<(Oid, Edge)>> =
            change.reviewable_files().map(|file| (file.path().clone(), Vec::new())).collect();
        for commit in &project.trees.commits {
            // Against its first parent, a merge also shows all that the trunk did.
            let is_ours =
                |delta: &Delta| commit.parents.len() < 2 || change.file(&delta.path).is_some();
            for delta in change.repo.changed_by(commit)?.into_iter().filter(is_ours) {
                touched.entry(delta.path).or_default().push((commit.id, (delta.old, delta.new)));
            }
        }
        let mut range = RangeFiles {
            project,
            change,
            archived: AccountFiles::archived_by(change),
            files: HashMap::new(),
            by_fingerprint: RefCell::default(),
        };
        for path in range.archived.keys() {
            touched.entry(path.clone()).or_default();
        }
        for (path, commits) in touched {
            let history = range.history(&path, &commits, range.archived.get(&path).copied())?;
            range.files.insert(path, history);
        }
        Ok(range)
    }

    fn history(
        &self,
        path: &RepoPath,
        commits: &[(Oid, Edge)],
        in_archive: Option<&File>,
    ) -> Result<FileHistory> {
        let (base, head) = (self.change.before.entry(path)?, self.change.after.entry(path)?);
        let head = in_archive.map_or(head, |file| file.delta.new);
        let mut pairs = HashSet::from([(base, head)]);
        for (index, &(_, (old, new))) in commits.iter().enumerate() {
            pairs.extend([(base, new), (old, head)]);
            pairs.extend(commits[index..].iter().take(WINDOW).map(|(_, (_, later))| (old, *later)));
        }
        let mut history = FileHistory::default();
        let mut sizes = HashMap::new();
        for entry in pairs.iter().flat_map(|(old, new)| [*old, *new]).collect::<HashSet<_>>() {
            let judged = self.judged(path, entry)?;
            history.judged.extend([(entry, judged), (judged, judged)]);
            // A tracker's export changes in every commit, and is large.
            for version in [Some(judged), judged.map(|_| entry)].into_iter().flatten() {
                sizes.insert(version, Measure::size(&self.change.repo, version)? as i64);
            }
        }
        let as_judged =
            |(id, (old, new)): &(Oid, Edge)| (*id, (history.judged[old], history.judged[new]));
        history.commits = commits.iter().map(as_judged).collect();
        // A verdict from before a part of the file was withheld is about the versions that git has.
        let judged_pairs =
            pairs.iter().map(|(old, new)| (history.judged[old], history.judged[new]));
        for (old, new) in judged_pairs.chain(pairs.iter().copied()).filter(|(old, new)| old != new)
        {
            if let Some((old_size, new_size)) = sizes.get(&old).zip(sizes.get(&new)) {
                history.edits.entry(new_size - old_size).or_default().insert((old, new));
            }
        }
        Ok(history)
    }

    pub fn judged(&self, path: &RepoPath, entry: Option<Entry>) -> Result<Version> {
        Ok(visible(&self.change.repo, &self.project.account, path, entry)?
            .map(|visible| visible.judged))
    }

    /// A file's versions at the base and at head.
    pub fn ends(&self, path: &RepoPath) -> Result<Edge> {
        match self.change.file(path) {
            Some(file) => Ok(file.versions()),
            None => {
                self.judged(path, self.change.before.entry(path)?).map(|version| (version, version))
            }
        }
    }

    pub fn touching(&self, path: &RepoPath) -> impl Iterator<Item = Oid> {
        self.edits_of(path).iter().map(|(commit, _)| *commit)
    }

    /// What each commit that touches the file does to it, oldest first.
    pub fn edits_of(&self, path: &RepoPath) -> &[(Oid, Edge)] {
        self.files.get(path).map_or(&[], |file| &file.commits)
    }

    /// Whether the first commit to touch the file starts from the base's version. It does not where
    /// the trunk changed the file and was then merged in.
    pub fn starts_at_the_base(&self, path: &RepoPath) -> Result<bool> {
        let base = self.ends(path)?.0;
        Ok(self.edits_of(path).first().is_some_and(|(_, (old, _))| *old == base))
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.keys()
    }

    /// Whether the file has this version somewhere in the range.
    pub fn has(&self, path: &RepoPath, version: Version) -> bool {
        self.files.get(path).is_some_and(|file| file.judged.contains_key(&version))
    }

    /// A step's ends as they are judged today, which is not always how they were judged then.
    pub fn edge_of(&self, step: &Step) -> Edge {
        let today = |version| {
            *self
                .files
                .get(&step.path)
                .and_then(|file| file.judged.get(&version))
                .unwrap_or(&version)
        };
        (today(step.from()), today(step.to()))
    }

    /// Whether all that the step changes is account today.
    pub fn is_account(&self, step: &Step) -> bool {
        let ((from, to), delta) = (
            self.edge_of(step),
            Delta { path: step.path.clone(), old: step.from(), new: step.to() },
        );
        (from == to
            && self.change.reviewable(&step.path).is_none_or(|file| file.versions().0 == from))
            || is_account(&self.project.account, &delta) == Some(true)
    }

    /// The pairs of versions in the range between which the step's edit is made.
    pub fn same_edits(&self, step: &Step) -> Result<Vec<Edge>> {
        let Some(file) = self.files.get(&step.path) else { return Ok(Vec::new()) };
        if let Some(whole) = self.change.file(&step.path).filter(|file| file.makes(step)) {
            return Ok(vec![whole.versions()]);
        }
        let key = (step.path.clone(), step.growth);
        if !self.by_fingerprint.borrow().contains_key(&key) {
            let mut edits = Fingerprinted::new();
            for (old, new) in file.edits.get(&step.growth).into_iter().flatten() {
                let fingerprint =
                    Measure::of(&self.change.repo, &step.path, *old, *new)?.fingerprint;
                edits.entry(fingerprint).or_default().push((file.judged[old], file.judged[new]));
            }
            self.by_fingerprint.borrow_mut().insert(key.clone(), edits);
        }
        let mut found =
            self.by_fingerprint.borrow()[&key].get(&step.fingerprint).cloned().unwrap_or_default();
        let (from, to) = self.edge_of(step);
        found
            .extend((self.has(&step.path, from) && self.has(&step.path, to)).then_some((from, to)));
        Ok(found)
    }

    /// What the verdicts that could lie in the range are looked up by.
    pub fn keys(&self) -> HashSet<Key> {
        let growths =
            self.change.files.iter().filter_map(|file| Some(file.measure.as_ref()?.growth));
        let mut keys = HashSet::from([Key::Change(self.change.id.clone()), Key::growths(growths)]);
        keys.extend(
            self.project.trees.commits.iter().map(|commit| Key::Head(commit.id.to_string())),
        );
        for (path, file) in &self.files {
            keys.extend(file.edits.keys().map(|growth| Key::Growth(path.clone(), *growth)));
            keys.extend(file.judged.keys().flat_map(|version| {
                [Key::From(path.clone(), *version), Key::To(path.clone(), *version)]
            }));
        }
        keys
    }
}
