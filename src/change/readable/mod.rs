//! A patch as a reader wants it: what is repeated is there once, a long lock file is summed up, and
//! a notebook's pictures are named. It does not apply. Every line keeps its number.

mod hunks;
pub mod lock_file;
mod notebook;
mod repeats;

use super::Patch;
use crate::git::patch;
use crate::git::{Overlay, Repo, RepoPath};
use crate::model::changed_file::{ReadablePatch, Summary};
use crate::support::decode;
use crate::support::error::Result;
use hunks::FileText;

/// A lock file's patch of more lines than this is summed up.
const LONGEST_LOCK_PATCH: usize = 200;

impl Patch {
    pub fn readable(&self, repo: &Repo) -> Result<ReadablePatch> {
        let (mut files, mut summaries) = (Vec::new(), Vec::new());
        for (file, text) in patch::files(&self.text) {
            let path = &file.path;
            if lock_file::is_lock_file(path) && file.lines.len() > LONGEST_LOCK_PATCH {
                let [old, new] = [&self.old, &self.new].map(|side| content(repo, side, path));
                if let Some(lines) = lock_file::changes(path, &old?, &new?) {
                    let title = format!(
                        "{path}: its patch is long, so these are its changed packages (`diff -- PATH` has it whole)"
                    );
                    summaries.push(Summary { title, lines });
                    continue;
                }
            }
            let mut split = FileText::new(path.clone());
            for (line, place) in decode::lossy(text).split_inclusive('\n').zip(&file.lines) {
                split.push(line, place);
            }
            if notebook::is_notebook(path) {
                let side = if file.is_deleted { &self.old } else { &self.new };
                notebook::show_cells(&mut split.hunks, &content(repo, side, path)?);
            }
            files.push(split);
        }
        summaries.extend(repeats::fold(&mut files));
        Ok(ReadablePatch { text: files.iter().map(FileText::text).collect(), summaries })
    }
}

/// Empty where there is no such file.
fn content(repo: &Repo, side: &Overlay, path: &RepoPath) -> Result<String> {
    let entry = side.get(path).copied().flatten().filter(|entry| entry.mode.is_file());
    entry.map_or(Ok(String::new()), |entry| Ok(decode::lossy(&repo.blob(entry.id)?)))
}
