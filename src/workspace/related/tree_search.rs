//! One pass over the unchanged files, for the terms of a change.

use std::time::Instant;

use crate::change::Change;
use crate::git::{Oid, Searched, lines};
use crate::model::account::{Redaction, Redactor};
use crate::model::related::{Candidate, Searcher, Terms, is_media};
use crate::support::error::Result;
use crate::support::text::count;
use crate::support::{decode, limits};

/// A file whose lines are longer on average is minified, or is data.
const LONGEST_MEAN_LINE: usize = 500;

/// The unchanged files with the terms that each has, and their blobs in the same order.
pub fn unchanged_files(
    change: &Change,
    account: &dyn Redactor,
    terms: &Terms,
    gaps: &mut Vec<String>,
) -> Result<(Vec<Candidate>, Vec<Oid>)> {
    let repo = &change.repo;
    let tree = repo.files_at_hand(repo.tree_of(change.base)?)?;
    let unchanged = tree.files.into_iter().filter(|(path, _)| change.file(path).is_none());
    let (paths, blobs): (Vec<_>, Vec<_>) = unchanged.filter(|(path, _)| !is_media(path)).unzip();

    let searcher = Searcher::new(terms);
    let deadline = Instant::now() + limits::GIT_ANSWER;
    let answers = repo.search_blobs(&blobs, limits::SEARCHED.bytes, deadline, |content| {
        let content = decode::as_utf8(content);
        if is_written_by_hand(&content) { searcher.terms_in(&content) } else { Vec::new() }
    })?;

    let (mut absent, mut too_large, mut late) = (0, 0, 0);
    let mut candidates = Vec::with_capacity(paths.len());
    for (path, answer) in paths.into_iter().zip(answers) {
        // Asking about every path would cost more than the search, so it is asked only where the
        // answer matters: account must not make a term less rare, nor be counted in a gap.
        let counts = || matches!(account.by_path(&path), None | Some(Redaction::Nothing));
        let mut found = Vec::new();
        match answer {
            Searched::Read(places) => {
                found.extend(places.into_iter().filter(|place| searcher.is_rare(*place)))
            }
            Searched::Absent => absent += usize::from(counts()),
            Searched::TooLarge => too_large += usize::from(counts()),
            Searched::OutOfTime => late += usize::from(counts()),
        }
        if !found.is_empty() && !counts() {
            found.clear();
        }
        candidates.push(Candidate { path, terms: found });
    }
    let seconds = limits::GIT_ANSWER.as_secs();
    for (number, noun, why) in [
        (tree.absent_folders, "folder", "that this clone has not fetched".to_owned()),
        (absent, "file", "that this clone has not fetched".to_owned()),
        (too_large, "file", format!("over {} MiB", limits::SEARCHED.bytes >> 20)),
        (late, "file", format!("that the search did not reach in {seconds} s")),
    ] {
        if number > 0 {
            gaps.push(format!("the contents of {} {why}", count(number, noun)));
        }
    }
    Ok((candidates, blobs))
}

fn is_written_by_hand(content: &[u8]) -> bool {
    let line_count = || memchr::memchr_iter(b'\n', content).count() + 1;
    !lines::is_binary(content) && content.len() / line_count() <= LONGEST_MEAN_LINE
}
