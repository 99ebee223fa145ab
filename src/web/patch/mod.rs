//! One file's patch as numbered rows. The rows hold the whole file, so more context is only another
//! range of them.

pub mod colours;
pub mod pieces;
pub mod words;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteVec;

use super::page_files::PageFile;
use crate::change::Change;
use crate::git::lines::{self, Edit};
use crate::git::{Entry, RepoPath};
use crate::support::decode;
use crate::support::error::Result;

/// How many patches are kept for the requests that follow.
const MOST_KEPT: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Layout {
    /// Side by side.
    pub split: bool,
    pub ignore_space: bool,
}

/// One version of a file.
#[derive(Default)]
pub struct Version {
    text: String,
    /// Where each line lies in `text`, with its line end.
    lines: Vec<Range<usize>>,
}

impl Version {
    fn new(content: Vec<u8>) -> Version {
        let text = content.into_string_lossy();
        let mut start = 0;
        let span = |line: &str| {
            start += line.len();
            start - line.len()..start
        };
        Version { lines: text.split_inclusive('\n').map(span).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// With its line end.
    pub fn line(&self, index: usize) -> &str {
        &self.text[self.lines[index].clone()]
    }

    pub fn bytes_of(&self, lines: Range<usize>) -> Vec<&[u8]> {
        lines.map(|index| self.line(index).as_bytes()).collect()
    }

    fn is_all_crlf(&self) -> bool {
        self.text.split_inclusive('\n').all(|line| line.ends_with("\r\n") || !line.ends_with('\n'))
    }

    fn without_space(&self) -> String {
        self.text.chars().filter(|c| *c == '\n' || !c.is_whitespace()).collect()
    }
}

/// A line of one version, counted from 0.
#[derive(Clone, Copy)]
pub struct Line {
    pub index: usize,
    /// The line of the other version that this one is an edit of.
    pub partner: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub old: Option<Line>,
    pub new: Option<Line>,
    pub is_changed: bool,
    /// The line, from 1, that a finding on this row cites. For removed code it is the nearest that
    /// remains, and 0 if none does.
    pub cited: usize,
}

pub struct Patch {
    pub path: RepoPath,
    pub old: Version,
    pub new: Version,
    pub rows: Vec<Row>,
    /// Each edit with its rows.
    pub edits: Vec<(Edit, Range<usize>)>,
    /// A file that has only one version is never side by side.
    pub is_split: bool,
    /// Whether every line of both versions ends in CRLF, so that it is no news.
    pub is_all_crlf: bool,
    pub is_not_utf8: bool,
}

impl Patch {
    /// `None` if a version is no text, or too large to read.
    fn of(change: &Change, file: &PageFile, layout: Layout) -> Result<Option<Patch>> {
        let read = |entry: Option<Entry>| -> Result<_> {
            let content = match entry {
                Some(entry) if entry.mode == crate::git::Mode::Symlink => {
                    Some(change.repo.blob(entry.id)?)
                }
                _ => change.text(entry)?,
            };
            // Not `decode`, which would hide a byte order mark that the change adds or removes.
            Ok(content.map(utf16_as_utf8).filter(|content| !lines::is_binary(content)))
        };
        let Some((old, new)) = read(file.old)?.zip(read(file.new)?) else { return Ok(None) };
        let is_not_utf8 = [&old, &new].iter().any(|content| str::from_utf8(content).is_err());
        let by_bytes = (!layout.ignore_space).then(|| lines::diff_for_reading(&old, &new));
        let [old, new] = [old, new].map(Version::new);
        let edits = by_bytes.unwrap_or_else(|| {
            let [old, new] = [&old, &new].map(|version| {
                let text = version.without_space();
                if version.text.ends_with('\n') || version.len() == 0 { text } else { text + "\n" }
            });
            lines::diff_for_reading(old.as_bytes(), new.as_bytes())
        });
        let mut patch = Patch {
            path: file.path().clone(),
            is_split: layout.split && file.is_changed() && file.old.and(file.new).is_some(),
            is_all_crlf: old.is_all_crlf() && new.is_all_crlf(),
            is_not_utf8,
            old,
            new,
            rows: Vec::new(),
            edits: Vec::new(),
        };
        patch.lay_out(edits, file.new.is_none());
        Ok(Some(patch))
    }

    fn lay_out(&mut self, edits: Vec<Edit>, is_deleted: bool) {
        let mut next = (0, 0);
        for edit in edits {
            self.add_unchanged(next.0..edit.old.start, next.1);
            next = (edit.old.end, edit.new.end);
            let first_row = self.rows.len();
            self.add_edit(&edit, is_deleted);
            self.edits.push((edit, first_row..self.rows.len()));
        }
        self.add_unchanged(next.0..self.old.len(), next.1);
    }

    fn add_unchanged(&mut self, old: Range<usize>, first_new: usize) {
        let line = |index| Some(Line { index, partner: None });
        let row =
            |(old, new)| Row { old: line(old), new: line(new), is_changed: false, cited: new + 1 };
        self.rows.extend(old.zip(first_new..).map(row));
    }

    fn add_edit(&mut self, edit: &Edit, is_deleted: bool) {
        let lines = |indices: Range<usize>| {
            Vec::from_iter(indices.map(|index| Line { index, partner: None }))
        };
        let (mut old, mut new) = (lines(edit.old.clone()), lines(edit.new.clone()));
        let pairs = words::pair_lines(
            &Vec::from_iter(edit.old.clone().map(|index| self.old.line(index))),
            &Vec::from_iter(edit.new.clone().map(|index| self.new.line(index))),
        );
        for &(was, is) in &pairs {
            (old[was].partner, new[is].partner) = (Some(new[is].index), Some(old[was].index));
        }
        let nearest = (edit.new.start + 1).min(self.new.len());
        let row = |old: Option<&Line>, new: Option<&Line>| {
            let index = match is_deleted {
                true => old.map(|line| line.index),
                false => new.map(|line| line.index).or(old.and_then(|line| line.partner)),
            };
            let cited = index.map_or(nearest, |index| index + 1);
            Row { old: old.copied(), new: new.copied(), is_changed: true, cited }
        };
        if !self.is_split {
            self.rows.extend(old.iter().map(|line| row(Some(line), None)));
            self.rows.extend(new.iter().map(|line| row(None, Some(line))));
            return;
        }
        // Each pair starts a run of rows, so that its two lines stand side by side.
        let mut from = (0, 0);
        for to in pairs.into_iter().chain([(old.len(), new.len())]) {
            let (old, new) = (&old[from.0..to.0], &new[from.1..to.1]);
            self.rows.extend((0..old.len().max(new.len())).map(|at| row(old.get(at), new.get(at))));
            from = to;
        }
    }
}

fn utf16_as_utf8(content: Vec<u8>) -> Vec<u8> {
    match content[..] {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => decode::as_utf8(content),
        _ => content,
    }
}

type Key = (RepoPath, [Option<Entry>; 2], bool, Layout);

/// The patches that were made last, oldest first.
#[derive(Default)]
pub struct Patches(RefCell<Vec<(Key, Arc<Patch>)>>);

impl Patches {
    /// `None` if the file is no text, or too large to read.
    pub fn get(
        &self,
        change: &Change,
        file: &PageFile,
        layout: Layout,
    ) -> Result<Option<Arc<Patch>>> {
        let key = (file.path().clone(), [file.old, file.new], file.is_changed(), layout);
        let mut kept = self.0.borrow_mut();
        let patch = match kept.iter().position(|(known, _)| *known == key) {
            Some(at) => Some(kept.remove(at).1),
            None => Patch::of(change, file, layout)?.map(Arc::new),
        };
        kept.extend(patch.clone().map(|patch| (key, patch)));
        if kept.len() > MOST_KEPT {
            kept.remove(0);
        }
        Ok(patch)
    }
}
