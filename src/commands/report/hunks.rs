//! The lines that a pull request's diff shows, which are the only ones that take a comment.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;
use serde::Serialize;

use crate::change::Change;
use crate::git::patch::{self, PatchLine};
use crate::git::{Overlay, RepoPath, Scratch};
use crate::model::review::ReviewFinding;
use crate::support::error::Result;

/// In bytes. GitHub takes no comment on a file whose diff is too large for it to show.
const LARGEST_DIFF: usize = 500_000;

/// A line or a range of lines, in the words of GitHub's API.
#[derive(Serialize)]
pub struct InDiff {
    path: String,
    line: usize,
    side: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_side: Option<&'static str>,
}

struct FileHunks {
    /// `LEFT` for a deleted file, which is cited at the base.
    side: &'static str,
    lines: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Hunks(HashMap<RepoPath, FileHunks>);

impl Hunks {
    /// From git's own patch: our line diff may place a hunk a little differently.
    pub fn of(change: &Change) -> Result<Hunks> {
        let (mut old, mut new) = (Overlay::new(), Overlay::new());
        for listed in change.listing()?.iter().filter(|file| file.judged && file.omitted.is_none())
        {
            for file in listed.paths().filter_map(|path| change.file(path)) {
                old.insert(file.path().clone(), file.delta.old);
                new.insert(file.path().clone(), file.delta.new);
            }
        }
        let mut hunks = HashMap::new();
        let whole = Scratch::new(&change.repo)?.patch(old, new, &["-p"])?;
        for (file, _) in patch::files(&whole).filter(|(_, text)| text.len() <= LARGEST_DIFF) {
            let side = if file.is_deleted { "LEFT" } else { "RIGHT" };
            let lines = file.lines.into_iter().filter_map(|line| match line {
                PatchLine::Hunk(lines) if !lines.is_empty() => Some(lines),
                _ => None,
            });
            hunks.insert(file.path, FileHunks { side, lines: lines.collect() });
        }
        Ok(Hunks(hunks))
    }

    /// As much of the cited lines as lies in one hunk.
    pub fn place_of(&self, finding: &ReviewFinding) -> Option<InDiff> {
        let (path, cited) = (finding.file.as_ref()?, finding.line?);
        let FileHunks { side, lines } = self.0.get(path)?;
        let hunk = lines.iter().find(|hunk| cited.first < hunk.end && hunk.start <= cited.last)?;
        let (first, last) = (cited.first.max(hunk.start), cited.last.min(hunk.end - 1));
        Some(InDiff {
            path: path.bytes().to_str().ok()?.to_owned(),
            line: last,
            side,
            start_line: (first < last).then_some(first),
            start_side: (first < last).then_some(side),
        })
    }
}
