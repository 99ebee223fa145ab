//! Reading a patch that git wrote: which file each line belongs to, and where in it.

use std::ops::Range;

use bstr::ByteSlice;

use super::RepoPath;

/// A file's content cannot pass for this, because each of its lines has a sign or a space first.
const OPENING: &[u8] = b"diff --git ";

/// One file's part of a patch. Line numbers are those of the new version, or of the old one if the
/// file is deleted.
pub struct FileInPatch {
    /// A renamed file goes by its new path.
    pub path: RepoPath,
    pub is_deleted: bool,
    pub lines: Vec<PatchLine>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatchLine {
    /// It stands before the first hunk.
    Header,
    /// `@@ -8,6 +9,7 @@`, with the numbers of the lines that it shows.
    Hunk(Range<usize>),
    /// It is in the new version, at this number.
    Present(usize),
    /// A removed line or a `\ No newline` note, with the number of the nearest line.
    Absent(usize),
}

impl PatchLine {
    pub fn number(&self) -> Option<usize> {
        match self {
            PatchLine::Header => None,
            PatchLine::Hunk(lines) => Some(lines.start.min(lines.end - 1).max(1)),
            PatchLine::Present(number) | PatchLine::Absent(number) => Some(*number),
        }
    }
}

/// Each file of a whole patch, with its text.
pub fn files(patch: &[u8]) -> impl Iterator<Item = (FileInPatch, &[u8])> {
    let mut rest = patch;
    std::iter::from_fn(move || {
        let end = rest.find([b"\n", OPENING].concat()).map_or(rest.len(), |at| at + 1);
        let text = rest.split_off(..end)?;
        Some((FileInPatch::read(text.lines())?, text))
    })
}

impl FileInPatch {
    /// The file that `lines` open with, if they open with one. Other text may follow it.
    pub fn read<'a>(mut lines: impl Iterator<Item = &'a [u8]>) -> Option<FileInPatch> {
        let path = second_name(lines.next()?.strip_prefix(OPENING)?);
        let mut file = FileInPatch { path, is_deleted: false, lines: vec![PatchLine::Header] };
        let mut hunk = None;
        for line in lines.take_while(|line| !line.starts_with(OPENING)) {
            let Some(line) = file.place(line, &mut hunk) else { break };
            file.lines.push(line);
        }
        Some(file)
    }

    /// `None` if `line` comes after this file's patch.
    fn place(&mut self, line: &[u8], hunk: &mut Option<(Side, Side)>) -> Option<PatchLine> {
        if let Some(ranges) = line.strip_prefix(b"@@ -") {
            let (old, new) = ranges.split_once_str(" @@")?.0.to_str().ok()?.split_once(" +")?;
            let (old, new) = *hunk.insert((Side::parse(old)?, Side::parse(new)?));
            let Side { next, left } = if self.is_deleted { old } else { new };
            return Some(PatchLine::Hunk(next..next.saturating_add(left)));
        }
        let Some((old, new)) = hunk else {
            self.is_deleted |= line.starts_with(b"deleted file mode ");
            if let Some(name) = line.strip_prefix(b"rename to ") {
                self.path = RepoPath::unquoted(name);
            }
            return (!line.is_empty()).then_some(PatchLine::Header);
        };
        let number = if self.is_deleted { old.nearest() } else { new.nearest() };
        match line.first() {
            Some(b'\\') => return Some(PatchLine::Absent(number)),
            _ if old.left == 0 && new.left == 0 => return None,
            Some(b'-') => {
                old.advance();
                return Some(PatchLine::Absent(number));
            }
            Some(b'+') => {}
            // An editor may have taken the space off an unchanged empty line.
            _ => old.advance(),
        }
        new.advance();
        Some(PatchLine::Present(number))
    }
}

/// The second of `a/NAME b/NAME`. The two are equally long except in a rename, which names its file
/// again on a later line.
fn second_name(names: &[u8]) -> RepoPath {
    let second = RepoPath::unquoted(names.get(names.len() / 2 + 1..).unwrap_or(names));
    RepoPath::new(second.bytes().strip_prefix(b"b/").unwrap_or(second.bytes()))
}

/// The old or the new side of a hunk.
#[derive(Clone, Copy)]
struct Side {
    /// The number of its next line.
    next: usize,
    /// How many of its lines are still to come.
    left: usize,
}

impl Side {
    /// Reads `12,3` or `12`. An empty side is given by the line before it.
    fn parse(range: &str) -> Option<Side> {
        let (first, count) = range.split_once(',').unwrap_or((range, "1"));
        let (first, left): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
        Some(Side { next: first.saturating_add(usize::from(left == 0)), left })
    }

    fn advance(&mut self) {
        (self.next, self.left) = (self.next.saturating_add(1), self.left.saturating_sub(1));
    }

    /// Its next line, or its last once none is left.
    fn nearest(self) -> usize {
        self.next.saturating_sub(usize::from(self.left == 0)).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::PatchLine::{Absent, Header, Hunk, Present};
    use super::*;

    #[test]
    fn each_file_has_its_path_its_text_and_its_numbers() {
        let texts = [
            "diff --git \"a/\\303\\251 b\" \"b/\\303\\251 b\"\n@@ -7,2 +9,2 @@\n a\r\n-b\n+diff --git \n",
            "diff --git a/a long name b/moved\nrename to moved\nGIT binary patch\nliteral 0\n\n",
            "diff --git a/gone b/gone\ndeleted file mode 100644\n@@ -1,2 +0,0 @@\n-one\n-two\n",
        ];
        let patch = texts.concat();
        let (read, split): (Vec<_>, Vec<_>) = files(patch.as_bytes()).unzip();
        assert_eq!(split, texts.map(str::as_bytes));
        assert!(read.iter().map(|file| file.path.to_string()).eq(["é b", "moved", "gone"]));
        assert_eq!(read[0].lines, [Header, Hunk(9..11), Present(9), Absent(10), Present(10)]);
        assert_eq!(read[2].lines, [Header, Header, Hunk(1..3), Absent(1), Absent(2)]);
    }
}
