//! One pass over the unchanged files, for the names of a change.

use std::time::Instant;

use crate::change::Change;
use crate::git::{Searched, lines};
use crate::model::account::{Redaction, Redactor};
use crate::model::related::{Candidate, Names, Searcher};
use crate::support::error::Result;
use crate::support::text::count;
use crate::support::{decode, limits};

/// A file whose lines are longer on average is minified, or is data.
const LONGEST_MEAN_LINE: usize = 500;

/// The unchanged files, with the names that each has.
pub fn unchanged_files<'a>(
    change: &Change,
    account: &dyn Redactor,
    names: &'a Names,
    gaps: &mut Vec<String>,
) -> Result<Vec<Candidate<'a>>> {
    let repo = &change.repo;
    let tree = repo.files_at_hand(repo.tree_of(change.base)?)?;
    let unchanged = tree.files.into_iter().filter(|(path, _)| change.file(path).is_none());
    let mut candidates: Vec<Candidate> =
        unchanged.map(|(path, blob)| Candidate::new(path, blob)).collect();
    let mut sources: Vec<&mut Candidate> =
        candidates.iter_mut().filter(|file| !names.is_empty() && file.is_source()).collect();

    let blobs = Vec::from_iter(sources.iter().map(|file| file.blob));
    let searcher = Searcher::new(names)?;
    let deadline = Instant::now() + limits::GIT_ANSWER;
    let answers = repo.search_blobs(&blobs, limits::SEARCHED.bytes, deadline, |content| {
        let content = decode::as_utf8(content);
        if is_written_by_hand(&content) { searcher.sightings(&content) } else { Vec::new() }
    })?;

    let (mut absent, mut too_large, mut late) = (0, 0, 0);
    for (file, answer) in sources.iter_mut().zip(answers) {
        // Asking about every path would cost more than the search, so it is asked only where the
        // answer matters: account must not count as a user of a name, nor in a gap.
        let counts = || matches!(account.by_path(&file.path), None | Some(Redaction::Nothing));
        match answer {
            Searched::Read(found) if !found.is_empty() && counts() => file.sightings = found,
            Searched::Read(_) => {}
            Searched::Absent => absent += usize::from(counts()),
            Searched::TooLarge => too_large += usize::from(counts()),
            Searched::OutOfTime => late += usize::from(counts()),
        }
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
    Ok(candidates)
}

fn is_written_by_hand(content: &[u8]) -> bool {
    let line_count = || memchr::memchr_iter(b'\n', content).count() + 1;
    !lines::is_binary(content) && content.len() / line_count() <= LONGEST_MEAN_LINE
}
