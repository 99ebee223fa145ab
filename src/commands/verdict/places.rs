//! What each line of a printed brief stands for, so that text typed under it can be placed.
//!
//! The text is enough to tell: on a page only our own lines start at the margin, and what anybody
//! else wrote is indented or behind a bar.

use crate::commands::show::view::{BAR, OPEN_FINDINGS, PATCH_SINCE_REVIEW};
use crate::git::RepoPath;
use crate::model::review::LineRange;

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// A line of a patch, or with no number one of a file's header lines.
    Code(RepoPath, Option<LineRange>),
    /// Part of the open finding that has this id.
    Finding(String),
    Other,
}

/// One place for each line.
pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Place> {
    let mut places = Vec::new();
    let (mut heading, mut file, mut finding) = ("", None, None);
    for line in lines {
        let behind_bar =
            line.strip_prefix(BAR.trim_end()).filter(|_| heading == PATCH_SINCE_REVIEW);
        let line = behind_bar.map_or(line, |rest| rest.strip_prefix(' ').unwrap_or(rest));
        if let Some(names) = line.strip_prefix("diff --git ") {
            file = Some(FileInPatch::new(names, places.len()));
        }
        if let Some(place) = file.as_mut().and_then(|file| file.read(line, &mut places)) {
            places.push(place);
            continue;
        }
        file = None;
        if line.starts_with(|c: char| c != ' ') {
            (heading, finding) = (line, None);
        } else if heading.starts_with(OPEN_FINDINGS) {
            match line.split_whitespace().next().filter(|_| !line.starts_with("   ")) {
                Some(id) if id.starts_with("f-") => finding = Some(id),
                // Its text, and the replies to it.
                Some("│" | "reply") => {}
                _ => finding = None,
            }
        }
        places.push(finding.map_or(Place::Other, |id| Place::Finding(id.to_owned())));
    }
    places
}

struct FileInPatch {
    path: RepoPath,
    /// The index of its `diff --git` line.
    start: usize,
    is_deleted: bool,
    /// The old and the new side of the present hunk.
    hunk: Option<(Side, Side)>,
}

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

impl FileInPatch {
    fn new(names: &str, start: usize) -> FileInPatch {
        FileInPatch { path: RepoPath::in_diff_header(names), start, is_deleted: false, hunk: None }
    }

    /// `None` if `line` comes after this file's patch. A removed line is placed at what follows it.
    fn read(&mut self, line: &str, earlier: &mut [Place]) -> Option<Place> {
        if let Some(ranges) = line.strip_prefix("@@ -") {
            let (old, new) = ranges.split_once(" @@")?.0.split_once(" +")?;
            self.hunk = Some((Side::parse(old)?, Side::parse(new)?));
        }
        let Some((old, new)) = &mut self.hunk else {
            self.is_deleted |= line.starts_with("deleted file mode ");
            if let Some(name) = line.strip_prefix("rename to ") {
                self.path = RepoPath::from(name.to_owned());
                earlier[self.start..].fill(Place::Code(self.path.clone(), None));
            }
            return (!line.is_empty()).then(|| Place::Code(self.path.clone(), None));
        };
        let number = if self.is_deleted { old.nearest() } else { new.nearest() };
        match line.chars().next() {
            Some('@' | '\\') => {}
            _ if old.left == 0 && new.left == 0 => return None,
            Some('-') => old.advance(),
            Some('+') => new.advance(),
            _ => [old, new].into_iter().for_each(Side::advance),
        }
        Some(Place::Code(self.path.clone(), Some(LineRange { first: number, last: number })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a place, a `|`, and a line of a brief.
    const BRIEF: &str = r#"|Assignment — from a file
|  │ diff --git a/x b/x
|  f-0  not a finding
|Earlier rounds — 1 open finding; answer each
f-1|  f-1  IMPORTANT  a.py:3  (round 1)
f-1|  │ f-2 is wrong
f-1|  reply from ada:
|  changed since round 1 (fix): a.py
|
|Patch since the last review
a.py|  │ diff --git a/a.py b/a.py
a.py:7|  │ @@ -7,2 +7,2 @@
a.py:7|  │
a.py:8|  │ -old
a.py:8|  │ +new
|
|Patch
é b|diff --git "a/\303\251 b" "b/\303\251 b"
é b:9|@@ -7,3 +9,2 @@ f
é b:9| diff --git a/x b/x
é b:10|+@@ -1 +1 @@
é b:10|--- gone
é b:10|-gone too
é b:10|\ No newline at end of file
moved|diff --git a/a long name b/moved
moved|rename to moved
gone|diff --git a/gone b/gone
gone|deleted file mode 100644
gone:1|@@ -1,2 +0,0 @@
gone:1|-one
gone:2|-two"#;

    #[test]
    fn each_line_has_its_place() {
        let rows: Vec<(&str, &str)> = BRIEF.lines().filter_map(|row| row.split_once('|')).collect();
        for (place, (wanted, line)) in of(rows.iter().map(|(_, line)| *line)).iter().zip(&rows) {
            let found = match place {
                Place::Code(path, Some(number)) => format!("{path}:{number}"),
                Place::Code(path, None) => path.to_string(),
                Place::Finding(id) => id.clone(),
                Place::Other => String::new(),
            };
            assert_eq!(found, *wanted, "{line}");
        }
    }
}
