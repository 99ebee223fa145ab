//! A patch as a prompt holds it: with line numbers, and in parts if it is large.

use std::collections::HashMap;

use crate::git::RepoPath;
use crate::git::patch::{self, FileInPatch, PatchLine};
use crate::model::role::{Role, role_of, tested_name};
use crate::support::{decode, text};

/// The rest of a longer line, such as a minified file's, is named and not shown.
const LONGEST_LINE: usize = 32 << 10;

/// How many lines an excerpt shows on each side.
const AROUND: usize = 6;

/// One file's patch, or a run of its lines.
#[derive(Clone)]
pub struct FilePatch {
    pub path: RepoPath,
    header: String,
    lines: Vec<Line>,
    pub has_cut_line: bool,
}

#[derive(Clone)]
struct Line {
    /// Its number in the reviewed file; for a removed line, that of the next one.
    near: usize,
    shown: String,
}

impl FilePatch {
    /// The files of a patch that git wrote.
    pub fn all(patch: &str) -> Vec<FilePatch> {
        patch::files(patch.as_bytes()).map(|(file, text)| FilePatch::of(file, text)).collect()
    }

    fn of(file: FileInPatch, text: &[u8]) -> FilePatch {
        let (mut header, mut lines, mut has_cut_line) = (String::new(), Vec::new(), false);
        for (line, place) in decode::lossy(text).split_terminator('\n').zip(file.lines) {
            has_cut_line |= line.len() > LONGEST_LINE;
            let shown = match place {
                PatchLine::Header | PatchLine::Hunk(_) => safe(line),
                PatchLine::Present(number) => format!("{number:>5} {}", safe(line)),
                PatchLine::Absent(_) => format!("      {}", safe(line)),
            };
            match place.number() {
                Some(near) => lines.push(Line { near, shown }),
                None => header += &shown,
            }
        }
        FilePatch { path: file.path, header, lines, has_cut_line }
    }

    pub fn text(&self) -> String {
        self.lines.iter().fold(self.header.clone(), |text, line| text + &line.shown)
    }

    fn size(&self) -> usize {
        self.header.len() + self.lines.iter().map(|line| line.shown.len()).sum::<usize>()
    }

    /// The lines around line `number` of the reviewed file.
    pub fn excerpt(&self, number: usize) -> String {
        let near = self.lines.iter().filter(|line| line.near.abs_diff(number) <= AROUND);
        near.take(4 * AROUND).map(|line| line.shown.as_str()).collect()
    }

    /// Runs of its lines that each fit in `budget`, under the file's header.
    fn pieces(mut self, budget: usize) -> Vec<FilePatch> {
        let lines = std::mem::take(&mut self.lines);
        let (mut pieces, mut piece, mut size) = (Vec::new(), self.clone(), self.header.len());
        for line in lines {
            if size + line.shown.len() > budget && !piece.lines.is_empty() {
                pieces.push(std::mem::replace(&mut piece, self.clone()));
                size = self.header.len();
            }
            size += line.shown.len();
            piece.lines.push(line);
        }
        pieces.push(piece);
        pieces
    }
}

/// The line and its end, with nothing in it that could drive a terminal or reorder the text.
fn safe(line: &str) -> String {
    if line.len() > LONGEST_LINE {
        let (start, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
        return format!("{} [CUT: {} more bytes on this line]\n", text::escaped(start), rest.len());
    }
    match line.strip_suffix('\r') {
        Some(line) => format!("{}\r\n", text::escaped(line)),
        None => format!("{}\n", text::escaped(line)),
    }
}

pub fn size(files: &[FilePatch]) -> usize {
    files.iter().map(FilePatch::size).sum()
}

/// Every line of `files` in exactly one part, and at least one part.
pub fn parts(files: &[FilePatch], budget: usize) -> Vec<Vec<FilePatch>> {
    if size(files) <= budget {
        return vec![files.to_vec()];
    }
    let mut parts: Vec<Vec<FilePatch>> = Vec::new();
    let mut used = 0;
    for group in groups(files, budget) {
        used += size(&group);
        match parts.last_mut() {
            Some(part) if used <= budget => part.extend(group),
            _ => {
                used = size(&group);
                parts.push(group);
            }
        }
    }
    parts
}

/// What has to stay in one part: a whole folder if it fits in `budget`, or else a file with its
/// tests, or else a run of one file's lines.
fn groups(files: &[FilePatch], budget: usize) -> Vec<Vec<FilePatch>> {
    let copied = |run: &[Placed]| Vec::from_iter(run.iter().map(|placed| placed.file.clone()));
    let mut groups = Vec::new();
    for folder in placed(files).chunk_by(|a, b| a.source.parent() == b.source.parent()) {
        let whole = copied(folder);
        if size(&whole) <= budget {
            groups.push(whole);
            continue;
        }
        for with_tests in folder.chunk_by(|a, b| a.source == b.source).map(copied) {
            if size(&with_tests) <= budget {
                groups.push(with_tests);
                continue;
            }
            let pieces = with_tests.into_iter().flat_map(|file| file.pieces(budget));
            groups.extend(pieces.map(|piece| vec![piece]));
        }
    }
    groups
}

struct Placed<'a> {
    file: &'a FilePatch,
    /// For a test, the changed file that it is named for. Otherwise the file's own path.
    source: &'a RepoPath,
}

/// The files by their source's folder. The author's prose comes last, as in a whole patch.
fn placed(files: &[FilePatch]) -> Vec<Placed<'_>> {
    let mut sources: HashMap<String, &RepoPath> = HashMap::new();
    for file in files.iter().filter(|file| role_of(&file.path) != Role::Test) {
        sources.entry(tested_name(&file.path)).or_insert(&file.path);
    }
    let mut placed = Vec::new();
    for file in files {
        let tested = sources.get(&tested_name(&file.path));
        let source = match role_of(&file.path) {
            Role::Test => tested.copied().unwrap_or(&file.path),
            _ => &file.path,
        };
        placed.push(Placed { file, source });
    }
    placed.sort_by_cached_key(|Placed { source, .. }| {
        (role_of(source) == Role::Prose, source.parent(), *source)
    });
    placed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(path: &str, lines: usize) -> String {
        let body: String = (0..lines).map(|n| format!("+{path} {n}\n")).collect();
        format!(
            "diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n{body}"
        )
    }

    #[test]
    fn a_line_has_its_number_in_the_reviewed_file() {
        let header = "diff --git \"a/\\303\\251 b\" \"b/\\303\\251 b\"\n";
        let patch =
            format!("{header}@@ -7,2 +9,2 @@ f\n a\r\n-b\n+diff --git \x1b \n\\ No newline\n");
        let files = FilePatch::all(&patch);
        assert_eq!(files[0].path, RepoPath::new("é b"));
        let body = "@@ -7,2 +9,2 @@ f\n    9  a\r\n      -b\n   10 +diff --git \\u{1b} \n      \\ No newline\n";
        assert_eq!(files[0].text(), format!("{header}{body}"));
    }

    #[test]
    fn a_test_goes_with_its_source() {
        let patch = ["a/cart.py", "b/total.py", "tests/test_cart.py", "tests/total.rs"];
        let files = FilePatch::all(&patch.map(|path| added(path, 20)).concat());
        let names = |part: &Vec<FilePatch>| text::joined(part.iter().map(|file| &file.path));
        let parts: Vec<String> = parts(&files, size(&files) * 2 / 3).iter().map(names).collect();
        assert_eq!(parts, ["a/cart.py, tests/test_cart.py", "b/total.py, tests/total.rs"]);
    }

    #[test]
    fn every_line_is_in_one_part_and_no_part_is_over_the_budget() {
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..200 {
            let file = |n| added(&format!("d{}/f{n}.c", random.u8(..4)), random.usize(1..90));
            let files = FilePatch::all(&(0..12).map(file).collect::<String>());
            let budget = random.usize(200..6000);
            let parts = parts(&files, budget);
            assert!(parts.iter().all(|part| !part.is_empty() && size(part) <= budget));
            let lines = |files: &[FilePatch]| {
                let lines = files.iter().flat_map(|file| &file.lines);
                let mut lines: Vec<String> = lines.map(|line| line.shown.clone()).collect();
                lines.sort();
                lines
            };
            assert_eq!(lines(&parts.concat()), lines(&files));
        }
    }
}
