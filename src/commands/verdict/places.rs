//! What each line of a printed brief stands for, so that text typed under it can be placed.
//!
//! The text is enough to tell: on a page only our own lines start at the margin, and what anybody
//! else wrote is indented or behind a bar.

use crate::commands::show::view::{BAR, OPEN_FINDINGS, PATCH_SINCE_REVIEW};
use crate::git::RepoPath;
use crate::git::patch::{FileInPatch, PatchLine};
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
    let (lines, mut places) = (Vec::from_iter(lines), Vec::new());
    let (mut heading, mut finding) = ("", None);
    while let rest @ [line, ..] = &lines[places.len()..] {
        let as_in_a_patch = |line: &&'a str| match line.strip_prefix(BAR.trim_end()) {
            Some(text) if heading == PATCH_SINCE_REVIEW => text.strip_prefix(' ').unwrap_or(text),
            _ => line,
        };
        if let Some(file) = FileInPatch::read(rest.iter().map(as_in_a_patch).map(str::as_bytes)) {
            let alone = |number| LineRange { first: number, last: number };
            let place = |line: &PatchLine| Place::Code(file.path.clone(), line.number().map(alone));
            places.extend(file.lines.iter().map(place));
            continue;
        }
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
