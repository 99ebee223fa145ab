//! Following the findings of earlier rounds to the lines where they are now.

use std::collections::HashMap;

use super::Change;
use super::reviewed_tree::TreeReader;
use crate::git::{Oid, RepoPath, lines};
use crate::model::judging::ReviewedTree;
use crate::model::review::Anchor;
use crate::model::rounds::Tracked;
use crate::support::decode;
use crate::support::error::Result;

/// How far into a long edit a replaced line is looked for.
const MOST_CANDIDATES: usize = 200;

impl Change {
    /// Moves each finding to its line in this change.
    pub fn follow_findings(&self, findings: &mut [Tracked]) -> Result<()> {
        if findings.is_empty() {
            return Ok(());
        }
        let renamed = self.renames()?.into_iter().map(|(to, from)| (from, to)).collect();
        self.with_reader(|reader| {
            findings.iter_mut().for_each(|tracked| follow(tracked, reader, &renamed))
        })
    }
}

/// Through the diff where the cited version is here, and by the line's neighbours where it is not.
fn follow(tracked: &mut Tracked, reader: &TreeReader, renamed: &HashMap<RepoPath, RepoPath>) {
    let change = reader.change;
    let finding = tracked.raised.finding.clone();
    let Some(cited) = finding.file else { return };
    let same_file = [Some(&cited), renamed.get(&cited)]
        .into_iter()
        .flatten()
        .find(|path| reader.read(change.after.exists(path)) == Some(true));
    let (Some(line), Some(anchor)) = (finding.line, tracked.raised.anchor.clone()) else {
        return same_file
            .into_iter()
            .for_each(|path| tracked.move_to(path.clone(), finding.line, None));
    };
    let versions = || {
        let then =
            Oid::from_hex(anchor.blob.as_bytes()).ok().filter(|blob| change.repo.has(*blob))?;
        Some((
            reader.read(change.repo.blob(then))?,
            reader.cited_version(same_file.unwrap_or(&cited))?.1,
        ))
    };
    let by_diff = || {
        let (then, now) = versions()?;
        let index = lines::follow(&lines::diff(&then, &now), line.first.checked_sub(1)?)?;
        Some((same_file.unwrap_or(&cited).clone(), index + 1))
    };
    let by_neighbours = |path: &RepoPath, anchor: &Anchor| {
        Some((anchor.find(&reader.cited_version(path)?.1, line.first)?, path.clone()))
    };
    // A file that the change both added and renamed is in no rename that git can see.
    let in_other_files = || {
        let others = change
            .reviewable_files()
            .filter(|file| file.delta.new.is_some() && Some(file.path()) != same_file);
        let found = others.filter_map(|file| by_neighbours(file.path(), &anchor));
        found
            .filter(|((_, agreeing), _)| same_file.is_none() || *agreeing >= 3)
            .max_by_key(|((_, agreeing), _)| *agreeing)
    };
    let searched = || {
        same_file
            .and_then(|path| by_neighbours(path, &anchor))
            .or_else(in_other_files)
            .map(|((line, _), path)| (path, line))
    };
    match same_file.and_then(|_| by_diff()).or_else(searched).or_else(by_diff) {
        Some((path, first)) => {
            let anchor = reader.anchor(&path, first);
            tracked.move_to(path, Some(line.moved_to(first)), anchor);
        }
        None => {
            tracked.is_gone = true;
            tracked.replaced_by =
                versions().and_then(|(then, now)| replacement(&then, &now, line.first));
            tracked.move_to(same_file.unwrap_or(&cited).clone(), Some(line), Some(anchor));
        }
    }
}

/// Of the lines that an edit put in the place of `line`, the one most like it. If there are none,
/// the line after the edit. Lines count from 1.
fn replacement(then: &[u8], now: &[u8], line: usize) -> Option<usize> {
    let index = line.checked_sub(1)?;
    let edit = lines::diff(then, now).into_iter().find(|edit| edit.old.contains(&index))?;
    let (was, now) = (decode::lossy(lines::split(then)[index]), lines::split(now));
    let likeness = |at: usize| (strsim::sorensen_dice(&was, &decode::lossy(now[at])), at);
    let best = edit
        .new
        .clone()
        .take(MOST_CANDIDATES)
        .rev()
        .map(likeness)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    Some((best.map_or(edit.new.start, |(_, at)| at) + 1).min(now.len())).filter(|line| *line > 0)
}
