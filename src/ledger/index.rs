//! Which notes are worth reading for a question.
//!
//! A large ledger keeps this in `<git dir>/review-brief/index`. The file is disposable and cannot
//! change an answer: it is checksummed, it is keyed by the notes' own blob ids, and whatever it
//! points to is read and matched again.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::path::Path;

use once_cell::unsync::OnceCell;

use super::line::NoteLine;
use crate::git::{self, Oid, Repo, RepoPath};
use crate::model::step::Version;
use crate::support::error::Result;

/// Below this many notes, reading them all is as fast as a file.
const WORTH_KEEPING: usize = 8;

/// Sorting the codes costs about as much as reading them all this many times.
const WORTH_SORTING: usize = 64;

/// Something that a line can be looked up by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Item(String),
    Change(String),
    Head(String),
    /// A verdict has this id.
    Id(String),
    /// A verdict is about a commit with this likeness, among others.
    Commit(String),
    /// The branch of a record that names items too.
    Branch(String),
    /// The record raises, answers or closes the finding with this id.
    Finding(String),
    /// A verdict's step starts at this version of the file.
    From(RepoPath, Version),
    /// A verdict's step ends at this version of the file.
    To(RepoPath, Version),
    /// A verdict's step makes the file grow by this much.
    Growth(RepoPath, i64),
    /// A verdict's step makes the edit with this hash.
    Edit(RepoPath, String),
    /// A rejection is about a new file with this content.
    NewFile(Oid),
    /// A finding that needs a fix cites a line with this hash.
    Line(u32),
    Damaged,
}

impl Key {
    pub fn item(id: &str) -> Key {
        Key::Item(id.to_owned())
    }

    pub(super) fn of(line: &NoteLine) -> Vec<Key> {
        let items = |ids: &[String]| ids.iter().cloned().map(Key::Item).collect::<Vec<_>>();
        let record = match line {
            NoteLine::Handwritten(line) => return items(&line.words),
            NoteLine::Damaged(line) => return [items(&line.items), vec![Key::Damaged]].concat(),
            NoteLine::Record { record, .. } => record,
        };
        let mut keys = items(&record.items);
        keys.push(Key::Change(record.change_id.clone()));
        keys.extend(record.branch.clone().map(Key::Branch));
        keys.extend(
            record.answered_findings().cloned().chain(record.raised_findings()).map(Key::Finding),
        );
        if record.route.is_none() && record.bypass.is_none() {
            return keys;
        }
        keys.extend([Key::Head(record.head.clone()), Key::Id(record.id.clone())]);
        keys.extend(record.commits.iter().cloned().map(Key::Commit));
        let cited = record.findings_to_fix().filter_map(|raised| raised.anchor.as_ref()?.line());
        keys.extend(cited.map(Key::Line));
        for step in &record.files {
            let (path, from, to) = (|| step.path.clone(), step.from(), step.to());
            keys.extend([
                Key::From(path(), from),
                Key::To(path(), to),
                Key::Growth(path(), step.growth),
            ]);
            keys.extend(step.edits.iter().map(|hash| Key::Edit(path(), hash.clone())));
            keys.extend(
                to.filter(|_| from.is_none() && record.rejects()).map(|it| Key::NewFile(it.id)),
            );
        }
        keys
    }

    fn code(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.hash(&mut hasher);
        hasher.finish() as u32
    }
}

/// Each record is parsed and hashed in full, so that an altered one is found by [`Key::Damaged`].
fn codes_of(note: &[u8]) -> Vec<u32> {
    NoteLine::parse_note(note).iter().flat_map(Key::of).map(|key| key.code()).collect()
}

/// Names the file's layout and the way that keys are hashed, which may differ between builds.
fn format_tag() -> u32 {
    let entry = git::Entry { mode: git::Mode::File, id: Oid::from_bytes_or_panic(&[1; 20]) };
    Key::From(RepoPath::new(concat!("6 ", env!("CARGO_PKG_VERSION"))), Some(entry)).code()
}

#[derive(Default)]
pub struct Index {
    /// The notes commits that it was built from.
    tips: Vec<Oid>,
    /// Each note's blob, and where its codes end.
    notes: Vec<(Oid, usize)>,
    codes: Vec<u32>,
    /// How many questions were asked. `status` asks a dozen, and `audit` as many for each commit.
    asked: Cell<usize>,
    /// Each code with the number of its note, by code.
    sorted: OnceCell<Vec<(u32, usize)>>,
}

impl Index {
    pub fn of(repo: &Repo, tips: BTreeSet<Oid>) -> Result<Index> {
        let mut index = Index { tips: tips.into_iter().collect(), ..Index::default() };
        if index.tips.is_empty() {
            return Ok(index);
        }
        let file = repo.common_dir().join("review-brief/index");
        let old =
            std::fs::read(&file).ok().and_then(|bytes| Index::decode(&bytes)).unwrap_or_default();
        if old.tips == index.tips {
            return Ok(old);
        }
        let mut known: HashMap<Oid, &[u32]> = old.codes_by_note().collect();
        let (mut blobs, mut seen) = (Vec::new(), HashSet::new());
        for tip in &index.tips {
            let notes = repo.notes(*tip)?.into_iter().map(|(_, blob)| blob);
            blobs.extend(notes.filter(|blob| seen.insert(*blob)));
        }
        let unread: Vec<Oid> =
            blobs.iter().copied().filter(|blob| !known.contains_key(blob)).collect();
        let read = repo.read_notes(&unread, codes_of)?;
        known.extend(read.iter().map(|(blob, codes)| (*blob, codes.as_slice())));
        for blob in blobs {
            index.codes.extend_from_slice(known[&blob]);
            index.notes.push((blob, index.codes.len()));
        }
        if index.notes.len() >= WORTH_KEEPING {
            // In a read-only repository it is built again each time.
            let _ = index.save(&file);
        }
        Ok(index)
    }

    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    pub fn all_notes(&self) -> impl Iterator<Item = Oid> {
        self.notes.iter().map(|(blob, _)| *blob)
    }

    fn codes_by_note(&self) -> impl Iterator<Item = (Oid, &[u32])> {
        self.notes.iter().scan(0, |start, (blob, end)| {
            Some((*blob, &self.codes[std::mem::replace(start, *end)..*end]))
        })
    }

    /// Every note with one of the keys, and perhaps a few more.
    pub fn notes_with(&self, keys: &HashSet<Key>) -> Vec<Oid> {
        let wanted: HashSet<u32> = keys.iter().map(Key::code).collect();
        if self.asked.replace(self.asked.get() + 1) >= WORTH_SORTING {
            return self.look_up(&wanted);
        }
        // Nearly every code is turned away by its low bits, which is far cheaper than a set.
        let mut low_bits = vec![false; 1 << 16];
        wanted.iter().for_each(|code| low_bits[*code as u16 as usize] = true);
        let is_wanted = |code: &u32| low_bits[*code as u16 as usize] && wanted.contains(code);
        self.codes_by_note()
            .filter(|(_, codes)| codes.iter().any(is_wanted))
            .map(|(blob, _)| blob)
            .collect()
    }

    fn look_up(&self, wanted: &HashSet<u32>) -> Vec<Oid> {
        let sorted = self.sorted.get_or_init(|| {
            let numbered = self.codes_by_note().enumerate();
            let mut sorted: Vec<(u32, usize)> = numbered
                .flat_map(|(note, (_, codes))| codes.iter().map(move |code| (*code, note)))
                .collect();
            sorted.sort_unstable();
            sorted
        });
        let with_code = |code: &u32| {
            let (code, first) = (*code, sorted.partition_point(|(other, _)| other < code));
            sorted[first..].iter().take_while(move |(other, _)| *other == code)
        };
        let notes: BTreeSet<usize> =
            wanted.iter().flat_map(with_code).map(|(_, note)| *note).collect();
        notes.into_iter().map(|note| self.notes[note].0).collect()
    }

    /// Five little-endian words (tag, id length, tips, notes, codes), the three lists, a checksum.
    fn save(&self, file: &Path) -> std::io::Result<()> {
        let word = |n: usize| (n as u32).to_le_bytes();
        let id_len = self.tips.first().map_or(0, |id| id.as_bytes().len());
        let mut bytes =
            [format_tag() as usize, id_len, self.tips.len(), self.notes.len(), self.codes.len()]
                .map(word)
                .concat();
        self.tips.iter().for_each(|tip| bytes.extend(tip.as_bytes()));
        self.notes
            .iter()
            .for_each(|(blob, end)| bytes.extend(blob.as_bytes().iter().chain(&word(*end))));
        bytes.extend(self.codes.iter().flat_map(|code| code.to_le_bytes()));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let folder = file.parent().unwrap_or(file);
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&bytes)?;
        draft.persist(file).map(drop).map_err(|failure| failure.error)
    }

    fn decode(bytes: &[u8]) -> Option<Index> {
        let word =
            |bytes: &[u8]| bytes.first_chunk().map(|word| u32::from_le_bytes(*word) as usize);
        let (body, checksum) = bytes.split_last_chunk::<4>()?;
        let (header, rest) = body.split_first_chunk::<20>()?;
        let [tag, id_len, tips, notes, codes] =
            [0, 4, 8, 12, 16].map(|at| word(&header[at..]).unwrap_or(0));
        if *checksum != crc32fast::hash(body).to_le_bytes()
            || tag != format_tag() as usize
            || id_len == 0
        {
            return None;
        }
        let (tips, rest) = rest.split_at_checked(tips.checked_mul(id_len)?)?;
        let (notes, rest) = rest.split_at_checked(notes.checked_mul(id_len + 4)?)?;
        let note =
            |bytes: &[u8]| Some((Oid::try_from(&bytes[..id_len]).ok()?, word(&bytes[id_len..])?));
        let index = Index {
            tips: tips.chunks(id_len).map(|id| Oid::try_from(id).ok()).collect::<Option<_>>()?,
            notes: notes.chunks(id_len + 4).map(note).collect::<Option<_>>()?,
            codes: rest.as_chunks().0.iter().map(|code| u32::from_le_bytes(*code)).collect(),
            ..Index::default()
        };
        let is_whole = index.codes.len() == codes
            && index.notes.is_sorted_by_key(|note| note.1)
            && index.notes.last().map_or(0, |note| note.1) == codes;
        is_whole.then_some(index)
    }
}
