//! An edit that is made in many files, shown once.
//!
//! Two hunks are the same edit only if they remove and add the very same lines. So every changed
//! line is still on the page. Of the unchanged lines around the later ones, one is.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::hunks::FileText;
use crate::model::changed_file::Summary;
use crate::support::text;

const FEWEST_FILES: usize = 3;

/// Takes the repeats out of `files`, and says where they were.
pub fn fold(files: &mut Vec<FileText>) -> Vec<Summary> {
    let mut places: HashMap<Vec<&String>, Vec<(usize, usize)>> = HashMap::new();
    for (in_patch, file) in files.iter().enumerate() {
        for (in_file, hunk) in file.hunks.iter().enumerate() {
            let edit = hunk.lines.iter().filter(|line| !line.starts_with(' ')).collect();
            places.entry(edit).or_default().push((in_patch, in_file));
        }
    }
    let mut repeated = Vec::from_iter(places.into_values().filter(|places| {
        places.iter().map(|(file, _)| file).collect::<BTreeSet<_>>().len() >= FEWEST_FILES
    }));
    repeated.sort();
    let name = |&(file, hunk): &(usize, usize)| {
        format!("{}:{}", files[file].path, files[file].hunks[hunk].edited_line.unwrap_or(1))
    };
    let place = |at: &(usize, usize)| {
        let before = files[at.0].hunks[at.1].lines.iter().take_while(|line| line.starts_with(' '));
        match before.map(|line| line.trim()).filter(|line| !line.is_empty()).last() {
            Some(line) => {
                format!("{}, after `{}`", name(at), String::from_iter(line.chars().take(60)))
            }
            None => name(at),
        }
    };
    let summary = |places: &Vec<(usize, usize)>| {
        let others = text::count(places.len() - 1, "more place");
        let title =
            format!("the edit at {} is shown once, and is also made in {others}", name(&places[0]));
        Summary { title, lines: places[1..].iter().map(place).collect() }
    };
    let summaries = repeated.iter().map(summary).collect();

    let folded: HashSet<_> = repeated.iter().flat_map(|places| &places[1..]).collect();
    let mut in_patch = 0..;
    files.retain_mut(|file| {
        let (in_patch, mut in_file) = (in_patch.next().unwrap_or_default(), 0..);
        file.hunks.retain(|_| !folded.contains(&(in_patch, in_file.next().unwrap_or_default())));
        !file.hunks.is_empty() || says_more_than_its_name(&file.header)
    });
    summaries
}

/// Such as that the file is new, renamed or executable now.
fn says_more_than_its_name(header: &str) -> bool {
    let openings = ["diff --git ", "index ", "--- ", "+++ "];
    header.lines().any(|line| !openings.iter().any(|opening| line.starts_with(opening)))
}
