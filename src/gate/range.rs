//! The range that is judged, and the versions that each file takes in it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use once_cell::unsync::OnceCell;

use super::Requirements;
use crate::change::{Change, File, Measure, is_account, visible};
use crate::git::{Commit, Delta, Entry, Oid, RepoPath};
use crate::integrations::items::formats;
use crate::integrations::items::item_source::{ItemName, ItemReader};
use crate::ledger::{Key, Ledger};
use crate::model::account::Redaction;
use crate::model::item::Item;
use crate::model::record::Record;
use crate::model::step::{Step, Version};
use crate::support::error::{ErrorKind, Result};
use crate::support::lookup::Lookup;

pub struct Range<'a> {
    pub change: &'a Change,
    /// The tip of the branch that it is to land on.
    pub target: Oid,
    pub branch: Option<&'a str>,
    /// The items that the user named, beside those that the branch and the commits name.
    pub given_items: Vec<String>,
    pub reader: ItemReader<'a>,
    pub requirements: Requirements<'a>,
    pub ledger: &'a Ledger,
    /// Whether a record is about work that began after the range had landed. Only `audit` knows any.
    pub is_later: &'a dyn Fn(&Record) -> bool,
    pub read: Read,
}

/// What has been read of the range so far.
#[derive(Default)]
pub struct Read {
    files: OnceCell<HashMap<RepoPath, Rc<FileHistory>>>,
    measures: RefCell<HashMap<Delta, Rc<Measure>>>,
    items: RefCell<HashMap<String, Rc<Lookup<Item>>>>,
}

/// One file's way through the range. Its versions are the judged ones, which have no account.
#[derive(Clone, Default)]
pub struct FileHistory {
    pub path: RepoPath,
    pub base: Version,
    pub head: Version,
    /// Each commit that touches it, by its place in the range, with the versions before and after.
    pub commits: Vec<(usize, Version, Version)>,
    /// A record names a version as it was judged then, which may be as git stores it. Both are here.
    pub forms: HashMap<Version, Form>,
}

#[derive(Clone, Copy)]
pub struct Form {
    pub judged: Version,
    pub size: i64,
}

impl<'a> Range<'a> {
    pub fn commits(&self) -> &'a [Commit] {
        &self.reader.trees.commits
    }

    /// The item as head words it.
    pub fn item(&self, id: &str) -> Rc<Lookup<Item>> {
        let read = || match self.reader.get(&ItemName::id(id)) {
            Ok(item) if item.id == id => Lookup::Found(item),
            Err(error) if error.kind != ErrorKind::NotFound => Lookup::Unreadable(error),
            _ => Lookup::Absent,
        };
        Rc::clone(
            self.read.items.borrow_mut().entry(id.to_owned()).or_insert_with(|| read().into()),
        )
    }

    pub fn judged(&self, path: &RepoPath, stored: Version) -> Result<Version> {
        Ok(visible(&self.change.repo, self.reader.account, path, stored)?.map(|it| it.judged))
    }

    pub fn measure(&self, path: &RepoPath, old: Version, new: Version) -> Result<Rc<Measure>> {
        let whole = self.change.file(path).filter(|file| file.versions() == (old, new));
        let delta = Delta { path: path.clone(), old, new };
        let known = self.read.measures.borrow().get(&delta).cloned();
        if let Some(measure) = known.or_else(|| whole?.measure.clone()) {
            return Ok(measure);
        }
        let measure = Rc::new(Measure::of(&self.change.repo, path, old, new)?);
        self.read.measures.borrow_mut().insert(delta, Rc::clone(&measure));
        Ok(measure)
    }

    /// The files that the change or any of its commits touch.
    pub fn files(&self) -> Result<&HashMap<RepoPath, Rc<FileHistory>>> {
        self.read.files.get_or_try_init(|| {
            let changed = self.change.reviewable_files().map(File::path);
            let mut touched: HashMap<RepoPath, Vec<_>> =
                changed.map(|path| (path.clone(), Vec::new())).collect();
            for (place, commit) in self.commits().iter().enumerate() {
                for Delta { path, old, new } in self.change.repo.changed_by(commit)? {
                    // Against its first parent, a merge also shows all that the trunk did.
                    if commit.parents.len() < 2 || self.change.file(&path).is_some() {
                        touched.entry(path).or_default().push((place, old, new));
                    }
                }
            }
            let read = |(path, commits): (RepoPath, Vec<_>)| {
                Ok((path.clone(), Rc::new(self.history(path, &commits)?)))
            };
            touched.into_iter().map(read).collect()
        })
    }

    pub fn file(&self, path: &RepoPath) -> Result<Rc<FileHistory>> {
        match self.files()?.get(path) {
            Some(file) => Ok(Rc::clone(file)),
            None => self.history(path.clone(), &[]).map(Rc::new),
        }
    }

    fn history(
        &self,
        path: RepoPath,
        commits: &[(usize, Version, Version)],
    ) -> Result<FileHistory> {
        let (base, head) = (self.change.before.entry(&path)?, self.change.after.entry(&path)?);
        let mut file = FileHistory { path, ..FileHistory::default() };
        (file.base, file.head) = (file.learn(self, base)?, file.learn(self, head)?);
        for &(place, old, new) in commits {
            let (old, new) = (file.learn(self, old)?, file.learn(self, new)?);
            file.commits.extend((old != new).then_some((place, old, new)));
        }
        Ok(file)
    }

    /// The record's steps, less those whose file is all account today.
    pub fn steps<'r>(&self, record: &'r Record) -> impl Iterator<Item = &'r Step> {
        record.files.iter().filter(|step| {
            let delta = Delta { path: step.path.clone(), old: step.from(), new: step.to() };
            self.change.reviewable(&step.path).is_some()
                || is_account(self.reader.account, &delta) != Some(true)
        })
    }

    /// The files that the range puts into an archive of finished items, by their former paths.
    pub fn archived(&self) -> BTreeMap<RepoPath, &'a File> {
        self.reader.account.archived_by(self.change)
    }

    /// What the verdicts that share an edit or a version with the range are looked up by.
    pub fn keys(&self) -> Result<HashSet<Key>> {
        let mut keys = HashSet::from([Key::Change(self.change.id.clone())]);
        keys.extend(self.commits().iter().map(|commit| Key::Head(commit.id.to_string())));
        for step in self.change.steps() {
            keys.extend(step.edits.into_iter().map(|hash| Key::Edit(step.path.clone(), hash)));
        }
        for (path, file) in self.files()? {
            keys.extend(file.forms.keys().map(|version| Key::To(path.clone(), *version)));
            for (old, new, _) in file.usual_spans() {
                let (old, new) = (file.forms[&old], file.forms[&new]);
                keys.insert(Key::Growth(path.clone(), new.size - old.size));
            }
        }
        Ok(keys)
    }
}

impl FileHistory {
    /// Notes a version that git stores, and returns its judged form.
    pub fn learn(&mut self, range: &Range, stored: Version) -> Result<Version> {
        if let Some(known) = self.forms.get(&stored) {
            return Ok(known.judged);
        }
        let judged = range.judged(&self.path, stored)?;
        // What is an item today may have been judged as plain prose.
        let mut as_prose = stored;
        if let Some(entry) = stored.filter(|_| judged.is_some() && judged != stored)
            && let Redaction::Sections { essence, .. } =
                formats::unticked(&range.change.repo.blob(entry.id)?)
        {
            as_prose =
                Some(Entry { id: range.change.repo.remember(essence.into_bytes())?, ..entry });
        }
        for form in [as_prose, judged, stored] {
            // What is all account has no judged form, and a tracker's export is too large to size.
            let size = Measure::size(&range.change.repo, judged.and(form))? as i64;
            self.forms.insert(form, Form { judged, size });
        }
        Ok(judged)
    }

    /// A step's versions as they are judged today.
    pub fn ends_of(&self, step: &Step) -> (Version, Version) {
        let today = |version| self.forms.get(&version).map_or(version, |form| form.judged);
        (today(step.from()), today(step.to()))
    }

    /// What a review is usually of: one commit, all up to it, or all from it. Each is two versions
    /// and the places of its first and last commit.
    fn usual_spans(&self) -> impl Iterator<Item = (Version, Version, RangeInclusive<usize>)> {
        let place = |commit: Option<&(usize, _, _)>| commit.map_or(0, |(place, ..)| *place);
        let (first, last) = (place(self.commits.first()), place(self.commits.last()));
        let parts = self.commits.iter().flat_map(move |&(at, old, new)| {
            [(old, new, at..=at), (self.base, new, first..=at), (old, self.head, at..=last)]
        });
        parts.chain([(self.base, self.head, first..=last)]).filter(|(old, new, _)| old != new)
    }

    /// The places of the first and the last commit that make the step's edit, if some do.
    pub fn span_of(&self, range: &Range, step: &Step) -> Result<Option<RangeInclusive<usize>>> {
        let (from, to) = self.ends_of(step);
        if let Some(end) = self.commits.iter().rposition(|(_, _, new)| *new == to)
            && let Some((start, ..)) = self.commits[..=end].iter().rfind(|(_, old, _)| *old == from)
        {
            return Ok(Some(*start..=self.commits[end].0));
        }
        for (old, new, span) in self.usual_spans() {
            if self.forms[&new].size - self.forms[&old].size == step.growth
                && range.measure(&self.path, old, new)?.fingerprint == step.fingerprint
            {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }
}
