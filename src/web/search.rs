//! Searching the names and the text of the reviewed tree, with the account cut out.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::review::Review;
use crate::change::visible;
use crate::git::{Entry, RepoPath, Searched, lines};
use crate::support::error::Result;
use crate::support::{decode, limits};

const MOST_FILES: usize = 50;
const MOST_LINES_OF_A_FILE: usize = 8;
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Found {
    pub names: Vec<RepoPath>,
    pub files: Vec<FoundInFile>,
    /// The changed files that lose a matching line, each with the first such line.
    pub removed: Vec<(RepoPath, String)>,
    /// Whether more files match than are listed.
    pub is_cut: bool,
    /// How many files were too large, not in this clone, or not reached in time.
    pub not_searched: usize,
}

pub struct FoundInFile {
    pub path: RepoPath,
    /// The first few, each with its number.
    pub lines: Vec<(usize, String)>,
    pub more_lines: usize,
}

/// Case counts only if `words` has a capital letter.
pub fn search(review: &Review, words: &str) -> Result<Found> {
    let minds_case = words.chars().any(char::is_uppercase);
    let matches = |text: &str| {
        if minds_case { text.contains(words) } else { text.to_lowercase().contains(words) }
    };
    let (change, account) = (&review.change, &review.project.account);
    let mut tree = Vec::from_iter(change.after.all()?.into_iter().filter(|it| it.1.mode.is_file()));
    tree.sort_by_key(|(path, _)| change.file(path).is_none());

    let mut found = Found::default();
    let named = tree.iter().map(|(path, _)| path).filter(|path| matches(&path.lossy()));
    found.names = named.take(MOST_FILES + 1).cloned().collect();
    found.is_cut = found.names.len() > MOST_FILES;
    found.names.truncate(MOST_FILES);

    // The stored blobs only tell where to look. What is listed comes from the visible version.
    let blobs = Vec::from_iter(tree.iter().map(|(_, entry)| entry.id));
    let has_it =
        |content: Vec<u8>| !lines::is_binary(&content) && matches(&decode::lossy(&content));
    let deadline = Instant::now() + PATIENCE;
    let answers = change.repo.search_blobs(&blobs, limits::FILE.bytes, deadline, has_it)?;
    for ((path, entry), answer) in tree.into_iter().zip(answers) {
        match answer {
            Searched::Read(true) => {}
            Searched::Absent if change.overlay.contains_key(&path) => {}
            Searched::Read(false) => continue,
            _ => {
                found.not_searched += 1;
                continue;
            }
        }
        let shown: Option<Entry> =
            visible(&change.repo, account, &path, Some(entry))?.map(|it| it.shown);
        let content = change.text(shown)?.filter(|content| !lines::is_binary(content));
        let text = decode::lossy(&content.unwrap_or_default());
        let mut hits = (1..).zip(text.lines()).filter(|(_, line)| matches(line));
        let first = hits.by_ref().take(MOST_LINES_OF_A_FILE);
        let lines = Vec::from_iter(first.map(|(number, line)| (number, line.to_owned())));
        if lines.is_empty() {
            continue;
        }
        if found.files.len() == MOST_FILES {
            found.is_cut = true;
            break;
        }
        found.files.push(FoundInFile { path, lines, more_lines: hits.count() });
    }
    for file in &review.whole.files {
        let text = |version| change.text(version).map(|it| decode::lossy(&it.unwrap_or_default()));
        let old = text(file.old)?;
        if old.contains('\0') || !matches(&old) {
            continue;
        }
        let new = text(file.new)?;
        let kept: HashSet<&str> = new.lines().collect();
        let line = old.lines().find(|line| matches(line) && !kept.contains(line));
        found.removed.extend(line.map(|line| (file.path().clone(), line.to_owned())));
        if found.removed.len() == MOST_FILES {
            found.is_cut = true;
            break;
        }
    }
    Ok(found)
}
