//! One version of one export, indexed by id. Only the beads that are asked for are parsed in full.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, Read};
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::Deserialize;

use super::bead::Bead;
use crate::git::RepoPath;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, limits, text};

const BLOCK: usize = 1 << 20;

pub struct Export {
    pub path: RepoPath,
    /// The file's exact bytes; empty if it was streamed, or had to be decoded.
    pub blob: Arc<Vec<u8>>,
    rows: Vec<Row>,
    by_id: HashMap<Arc<str>, Vec<usize>>,
    /// The numbers of the lines that could not be read.
    damaged: Vec<usize>,
    in_conflict: bool,
}

/// A line that is, or was meant to be, a bead.
#[derive(Clone)]
struct Row {
    id: Arc<str>,
    data: Arc<Vec<u8>>,
    span: Range<usize>,
    number: usize,
    is_whole: bool,
    in_conflict: bool,
}

impl Row {
    fn text(&self) -> &[u8] {
        &self.data[self.span.clone()]
    }
}

/// A stream, at one of its lines.
struct LineStream<'a> {
    input: &'a mut dyn BufRead,
    text: Vec<u8>,
    number: usize,
}

impl LineStream<'_> {
    fn of(input: &mut dyn BufRead) -> LineStream<'_> {
        LineStream { input, text: Vec::new(), number: 0 }
    }

    /// Whether there was another line. One that is over the limit is read only far enough to tell.
    fn advance(&mut self) -> Result<bool> {
        self.text.clear();
        let len = self.input.take(limits::LINE.bytes + 2).read_until(b'\n', &mut self.text)?;
        self.text.pop_if(|byte| *byte == b'\n');
        self.number += 1;
        Ok(len > 0)
    }
}

#[derive(Deserialize)]
struct Heading<'a> {
    #[serde(borrow)]
    id: Option<Cow<'a, str>>,
    #[serde(borrow)]
    _type: Option<Cow<'a, str>>,
}

impl Export {
    fn empty(path: RepoPath) -> Export {
        Export {
            path,
            blob: Arc::default(),
            rows: Vec::new(),
            by_id: HashMap::new(),
            damaged: Vec::new(),
            in_conflict: false,
        }
    }

    pub fn parse(path: RepoPath, data: Vec<u8>) -> Result<Export> {
        let mut export = Export::empty(path);
        let is_plain = data.first().is_some_and(u8::is_ascii);
        let data = Arc::new(decode::as_utf8(data));
        if is_plain {
            export.blob = Arc::clone(&data);
        }
        export.read_lines(&data, &mut 0)?;
        Ok(export)
    }

    /// Reads another version of this export. Most lines are the same, and are shared, not parsed.
    pub fn parse_sibling(&self, input: &mut dyn BufRead) -> Result<Export> {
        if !input.fill_buf()?.starts_with(b"{") {
            return Export::parse(
                self.path.clone(),
                disk::read_all(input, limits::EXPORT, &self.path)?,
            );
        }
        let (mut export, mut lines, mut expected) =
            (Export::empty(self.path.clone()), LineStream::of(input), 0);
        while lines.advance()? {
            export.share_line(&lines, self, &mut expected)?;
        }
        Ok(export)
    }

    /// Reads two versions in step, so that each can be inflated on a core of its own. `None` if
    /// either does not open as plain JSON.
    pub fn parse_both(
        path: &RepoPath,
        newer: &mut dyn BufRead,
        older: &mut dyn BufRead,
    ) -> Result<Option<[Export; 2]>> {
        if !newer.fill_buf()?.starts_with(b"{") || !older.fill_buf()?.starts_with(b"{") {
            return Ok(None);
        }
        let (mut new, mut old) = (Export::empty(path.clone()), Export::empty(path.clone()));
        let (mut older, mut expected, mut number) = (LineStream::of(older), 0, 0);
        while older.advance()? {
            while id_as_written(&older.text).is_some_and(|id| !new.has(id))
                && new.read_block(newer, &mut number)?
            {}
            old.share_line(&older, &new, &mut expected)?;
        }
        while new.read_block(newer, &mut number)? {}
        Ok(Some([new, old]))
    }

    /// Takes the line from `sibling` if it has the same; `expected` is the row to try first.
    fn share_line(
        &mut self,
        line: &LineStream,
        sibling: &Export,
        expected: &mut usize,
    ) -> Result<()> {
        let is_same = |index: &usize| {
            sibling.rows.get(*index).is_some_and(|row| row.is_whole && row.text() == line.text)
        };
        let by_id = || sibling.by_id.get(id_as_written(&line.text)?)?.iter().copied().find(is_same);
        let Some(index) = Some(*expected).filter(is_same).or_else(by_id) else {
            return self.read_line(&Arc::new(line.text.clone()), 0..line.text.len(), line.number);
        };
        self.add(Row { number: line.number, ..sibling.rows[index].clone() });
        *expected = index + 1;
        Ok(())
    }

    /// Reads the next megabyte or so of whole lines, and says whether there were any.
    fn read_block(&mut self, input: &mut dyn BufRead, number: &mut usize) -> Result<bool> {
        let mut block = Vec::with_capacity(BLOCK + BLOCK / 16);
        input.take(BLOCK as u64).read_to_end(&mut block)?;
        input.take(limits::LINE.bytes + 2).read_until(b'\n', &mut block)?;
        let has_lines = !block.is_empty();
        self.read_lines(&Arc::new(block), number)?;
        Ok(has_lines)
    }

    /// `number` is that of the last line read.
    fn read_lines(&mut self, data: &Arc<Vec<u8>>, number: &mut usize) -> Result<()> {
        let mut start = 0;
        while start < data.len() {
            let end = memchr::memchr(b'\n', &data[start..]).map_or(data.len(), |len| start + len);
            *number += 1;
            self.read_line(data, start..end, *number)?;
            start = end + 1;
        }
        Ok(())
    }

    fn read_line(&mut self, data: &Arc<Vec<u8>>, span: Range<usize>, number: usize) -> Result<()> {
        limits::LINE.check(span.len() as u64, format_args!("line {number} of {}", self.path))?;
        let line = data[span.clone()].trim_ascii();
        // Exports that were joined end to end have a byte order mark in the middle.
        let (line, span) = match line.strip_prefix(b"\xef\xbb\xbf") {
            Some(rest) if data[span.start] == 0xef => (rest, span.start + 3..span.end),
            _ => (line, span),
        };
        let heading = str::from_utf8(line)
            .ok()
            .filter(|line| line.starts_with('{'))
            .and_then(|line| serde_json::from_str::<Heading>(line).ok());
        let (id, is_whole) = match heading {
            _ if line.is_empty() => return Ok(()),
            Some(heading) => {
                (heading.id.filter(|_| heading._type.is_none_or(|kind| kind == "issue")), true)
            }
            None => {
                self.damaged.push(number);
                self.in_conflict = line.starts_with(b"<<<<<<<")
                    || (self.in_conflict && !line.starts_with(b">>>>>>>"));
                (id_as_written(line).map(Cow::from), false)
            }
        };
        if let Some(id) = id {
            self.add(Row {
                id: id.into(),
                data: Arc::clone(data),
                span,
                number,
                is_whole,
                in_conflict: false,
            });
        }
        Ok(())
    }

    fn add(&mut self, row: Row) {
        self.by_id.entry(Arc::clone(&row.id)).or_default().push(self.rows.len());
        self.rows.push(Row { in_conflict: self.in_conflict, ..row });
    }

    fn rows_of(&self, id: &str) -> impl Iterator<Item = &Row> {
        self.by_id.get(id).into_iter().flatten().map(|index| &self.rows[*index])
    }

    pub fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.by_id.keys().map(|id| &**id)
    }

    /// The newest copy of a bead, with the comments of every copy. No error quotes a line.
    pub fn bead(&self, id: &str) -> Result<Option<Bead>> {
        let damaged = |problem: String| {
            Error::new(format!("{}, {problem}", self.path)).then(Next::new(
                "write the export again",
                ["bd", "export", "-o", &self.path.to_string()],
            ))
        };
        let mut copies = Vec::new();
        for row in self.rows_of(id) {
            let bead = Bead::parse(row.text()).filter(|_| row.is_whole);
            let problem = || {
                format!(
                    "line {}: {id} is not one whole JSON object on a line of its own that ends in LF or CRLF, in UTF-8 and within the nesting limit of {}",
                    row.number,
                    limits::NESTING
                )
            };
            copies.push((row, bead.ok_or_else(|| damaged(problem()))?));
        }
        let mut disputed = copies.iter().filter(|(row, _)| row.in_conflict);
        if let Some((row, first)) = disputed.next()
            && disputed.any(|(_, other)| other.wording() != first.wording())
        {
            return Err(damaged(format!(
                "line {}: the two sides of a merge conflict word {id} differently",
                row.number
            )));
        }
        copies.sort_by_cached_key(|(_, bead)| bead.time("updated_at"));
        let Some((_, mut newest)) = copies.pop() else { return Ok(None) };
        copies.iter().for_each(|(_, older)| newest.comments.unite_comments(&older.comments));
        Ok(Some(newest))
    }

    /// The beads whose line holds `needle`.
    pub fn holding<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = &'a str> {
        let finder = memchr::memmem::Finder::new(needle);
        self.rows.iter().filter(move |row| finder.find(row.text()).is_some()).map(|row| &*row.id)
    }

    /// Which lines could not be read, if any.
    pub fn damage(&self) -> Option<String> {
        let lines = text::some_of(&self.damaged, 5);
        (!self.damaged.is_empty()).then(|| {
            format!("{}, line {lines}: not one JSON object on a line that ends in LF or CRLF, so skipped", self.path)
        })
    }

    pub fn damaged_lines(&self) -> usize {
        self.damaged.len()
    }

    /// The beads whose lines differ from those in `earlier`.
    pub fn changed_since<'a>(&'a self, earlier: Option<&Export>) -> BTreeSet<&'a str> {
        let is_same =
            |old: &Row, new: &Row| std::ptr::eq(old.text(), new.text()) || old.text() == new.text();
        let is_new = |row: &&Row| {
            earlier.is_none_or(|earlier| !earlier.rows_of(&row.id).any(|old| is_same(old, row)))
        };
        self.rows.iter().filter(is_new).map(|row| &*row.id).collect()
    }
}

/// The value of the first `"id"` key, for a line that may not parse.
fn id_as_written(line: &[u8]) -> Option<&str> {
    let after = &line[line.find("\"id\"")? + 4..];
    let value =
        after.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    value[..value.find_byte(b'"')?].to_str().ok()
}
