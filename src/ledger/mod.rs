//! The ledger: records in git notes. They are only ever added.

mod index;
mod line;
mod snapshot;
mod sync;
mod write;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use bstr::ByteSlice;

pub use index::Key;
pub use line::Signer;
pub use snapshot::{Pin, Snapshot, SnapshotRef};
pub use sync::{Synced, fetch_refspec, is_unpublished, sync};
pub use write::{Unwritten, append, copy};

use crate::git::{Oid, Repo};
use crate::model::history::{Damaged, Handwritten, History};
use crate::model::record::Record;
use crate::support::error::Result;
use index::Index;
use line::NoteLine;

pub const NOTES_REF: &str = "refs/notes/review-brief";

/// The union of the local notes and of every remote's, across all commits.
pub struct Ledger {
    repo: Rc<Repo>,
    index: Index,
    notes: RefCell<HashMap<Oid, Rc<Vec<KeyedLine>>>>,
    /// Lines that are read as if the notes had them.
    unwritten: Vec<KeyedLine>,
}

type KeyedLine = (Vec<Key>, NoteLine);

fn keyed_lines(note: &[u8]) -> Vec<KeyedLine> {
    NoteLine::parse_note(note).into_iter().map(|line| (Key::of(&line), line)).collect()
}

fn history_of(lines: Vec<NoteLine>) -> History {
    let (mut records, mut damaged, mut handwritten) = (Vec::new(), Vec::new(), Vec::new());
    for line in lines {
        match line {
            NoteLine::Record { record, .. } => records.push(record),
            NoteLine::Damaged(line) if !damaged.contains(&line) => damaged.push(line),
            NoteLine::Damaged(_) => {}
            NoteLine::Handwritten(line) => handwritten.push(line),
        }
    }
    damaged.sort_by(|a, b| a.id.cmp(&b.id));
    History::new(records, damaged, handwritten)
}

/// The local notes ref and the tracking ones, by name.
fn tips(repo: &Repo) -> Result<BTreeMap<String, Oid>> {
    let is_ours = |name: &str| {
        name == NOTES_REF
            || (name.starts_with("refs/notes/remotes/") && name.ends_with("/review-brief"))
    };
    Ok(repo.refs("refs/notes/")?.into_iter().filter(|(name, _)| is_ours(name)).collect())
}

impl Ledger {
    pub fn open(repo: &Rc<Repo>) -> Result<Ledger> {
        let index = Index::of(repo, tips(repo)?.into_values().collect())?;
        Ok(Ledger {
            repo: Rc::clone(repo),
            index,
            notes: RefCell::default(),
            unwritten: Vec::new(),
        })
    }

    /// The same ledger, as it would be with these records in it.
    pub fn with(mut self, records: &[Unwritten]) -> Ledger {
        for Unwritten { record, line } in records {
            let line = NoteLine::Record {
                record: Rc::new(record.clone()),
                written: line.as_bytes().into(),
            };
            self.unwritten.push((Key::of(&line), line));
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty() && self.unwritten.is_empty()
    }

    /// The lines that have any of the keys. The index only says which notes are worth reading.
    fn lines(&self, keys: &HashSet<Key>) -> Result<Vec<NoteLine>> {
        let with_a_key = |lines: &[KeyedLine]| -> Vec<NoteLine> {
            let wanted = lines.iter().filter(|(its, _)| its.iter().any(|key| keys.contains(key)));
            wanted.map(|(_, line)| line.clone()).collect()
        };
        let mut found = with_a_key(&self.unwritten);
        for blob in self.index.notes_with(keys) {
            let known = self.notes.borrow().get(&blob).cloned();
            let lines = known
                .map_or_else(|| self.repo.blob(blob).map(|note| Rc::new(keyed_lines(&note))), Ok)?;
            found.extend(with_a_key(&lines));
            self.notes.borrow_mut().insert(blob, lines);
        }
        Ok(found)
    }

    /// The records that have any of the keys, each once, by id.
    pub fn records(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Rc<Record>>> {
        let records =
            self.lines(&keys.into_iter().collect())?.into_iter().filter_map(|line| match line {
                NoteLine::Record { record, .. } => Some((record.id.clone(), record)),
                _ => None,
            });
        Ok(records.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub fn history(&self, item: &str) -> Result<History> {
        self.joint_history([item])
    }

    /// The records of several items, as one history.
    pub fn joint_history<'a>(&self, items: impl IntoIterator<Item = &'a str>) -> Result<History> {
        self.history_under(items.into_iter().map(Key::item))
    }

    /// The lines that have any of the keys, as one history.
    pub fn history_under(&self, keys: impl IntoIterator<Item = Key>) -> Result<History> {
        Ok(history_of(self.lines(&keys.into_iter().collect())?))
    }

    /// Every line, as one history. It reads every note.
    pub fn whole_history(&self) -> Result<History> {
        let mut lines = Vec::new();
        for blob in self.index.all_notes() {
            lines.extend(NoteLine::parse_note(&self.repo.blob(blob)?));
        }
        Ok(history_of(lines))
    }

    pub fn handwritten(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Handwritten>> {
        let lines = self.lines(&keys.into_iter().collect())?.into_iter();
        let by_hand = |line| if let NoteLine::Handwritten(line) = line { Some(line) } else { None };
        Ok(lines.filter_map(by_hand).collect())
    }

    /// Every damaged line, each once.
    pub fn all_damaged(&self) -> Result<Vec<Damaged>> {
        let lines =
            self.lines(&HashSet::from([Key::Damaged]))?.into_iter().filter_map(|line| match line {
                NoteLine::Damaged(line) => Some((line.hash.clone(), line)),
                _ => None,
            });
        Ok(lines.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    /// Those that no later verdict on their own item has settled.
    pub fn damaged(&self) -> Result<Vec<Damaged>> {
        let mut unsettled = Vec::new();
        for line in self.all_damaged()? {
            let history = self.joint_history(line.items.iter().map(String::as_str))?;
            if !history.settled.contains(&line) {
                unsettled.push(line);
            }
        }
        Ok(unsettled)
    }
}

/// How many of the lines under the notes commit `before` are nowhere under `after`.
pub fn lines_lost(repo: &Repo, before: Oid, after: Option<Oid>) -> Result<usize> {
    let blobs = |tip| {
        repo.notes(tip)
            .map(|notes| notes.into_iter().map(|(_, blob)| blob).collect::<HashSet<Oid>>())
    };
    let (old, new) = (blobs(before)?, after.map(blobs).transpose()?.unwrap_or_default());
    let mut lost: HashSet<Vec<u8>> = HashSet::new();
    for blob in old.difference(&new) {
        lost.extend(repo.blob(*blob)?.lines().filter(|line| !line.is_empty()).map(<[u8]>::to_vec));
    }
    // A note that both have may hold a copy of a line, so those are read last, and only if need be.
    for blob in new.difference(&old).chain(new.intersection(&old)) {
        if lost.is_empty() {
            break;
        }
        repo.blob(*blob)?.lines().for_each(|line| _ = lost.remove(line));
    }
    Ok(lost.len())
}
