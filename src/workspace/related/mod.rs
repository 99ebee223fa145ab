//! Finding the unchanged files that a change bears on.

mod tree_search;

use super::subject::Subject;
use crate::change::{self, Change, Visible};
use crate::git::{Entry, Mode, Oid, PathLog, Repo, RepoPath};
use crate::model::account::{Redaction, Redactor};
use crate::model::changed_file::ChangedFile;
use crate::model::related::{self, COMMITS, Candidate, Names, Related, RelatedFile};
use crate::support::error::Result;
use crate::support::{decode, limits, text};

pub fn start_log(change: &Change) -> PathLog {
    change.repo.start_path_log(change.base, COMMITS)
}

/// A brief is worth having without this part, so a failure here is a gap and not an error.
pub fn find(subject: &Subject, change: &Change, listing: &[ChangedFile], log: PathLog) -> Related {
    let mut gaps = Vec::new();
    let files =
        list(change, &subject.project.account, listing, log, &mut gaps).unwrap_or_else(|error| {
            gaps.push(format!("any file: {error}"));
            Vec::new()
        });
    Related { related: Some(files), related_gaps: gaps }
}

fn list(
    change: &Change,
    account: &dyn Redactor,
    listing: &[ChangedFile],
    log: PathLog,
    gaps: &mut Vec<String>,
) -> Result<Vec<RelatedFile>> {
    let repo = &change.repo;
    // A file with any account in it lends the search neither its words nor its name.
    let holds_account = |path| change.file(path).is_some_and(change::File::holds_account);
    let listing: Vec<&ChangedFile> =
        listing.iter().filter(|file| file.judged && !file.paths().any(holds_account)).collect();
    if listing.is_empty() || change.base == repo.empty_tree() {
        return Ok(Vec::new());
    }
    let changed: Vec<RepoPath> = listing.iter().flat_map(|file| file.paths()).cloned().collect();
    let names = names(change, &listing)?;
    let candidates = tree_search::unchanged_files(change, account, &names, gaps)?;
    let history = history(repo, log, gaps);
    related::choose(&changed, &names, &candidates, &history, |Candidate { path, blob, .. }| {
        is_free_of_account(repo, account, path, *blob)
    })
}

/// The names in what the patch shows.
fn names(change: &Change, listing: &[&ChangedFile]) -> Result<Names> {
    let content = |side: Option<Visible>| match side {
        Some(Visible { shown, .. }) if shown.mode.is_file() => {
            change.repo.blob(shown.id).map(decode::as_utf8)
        }
        _ => Ok(Vec::new()),
    };
    let mut names = Names::default();
    for file in
        listing.iter().filter(|file| file.omitted.is_none() && related::is_source(&file.path))
    {
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        let old = change.file(old_path).and_then(|file| file.old);
        let new = change.file(&file.path).and_then(|file| file.new);
        if new.is_none() || file.old_path.is_some() {
            names.add_removed_file(old_path);
        }
        names.add_edits(old_path, &content(old)?, &content(new)?);
    }
    Ok(names)
}

/// The paths of each commit up to the base, as far as they can be had.
fn history(repo: &Repo, log: PathLog, gaps: &mut Vec<String>) -> Vec<Vec<RepoPath>> {
    match log.finish() {
        Ok(commits) => {
            if commits.len() < COMMITS && repo.is_shallow() {
                let seen = text::count(commits.len(), "commit");
                gaps.push(format!("the history beyond {seen}: this clone is shallow"));
            }
            commits
        }
        Err(error) if repo.is_partial() => {
            gaps.push(format!("the history: this partial clone may lack its trees ({error})"));
            Vec::new()
        }
        Err(error) => {
            gaps.push(format!("the history: {error}"));
            Vec::new()
        }
    }
}

/// False too where only a blob that is absent or too large to search could tell.
fn is_free_of_account(
    repo: &Repo,
    account: &dyn Redactor,
    path: &RepoPath,
    id: Oid,
) -> Result<bool> {
    if let Some(redaction) = account.by_path(path) {
        return Ok(matches!(redaction, Redaction::Nothing));
    }
    if !repo.has(id) || repo.size(id)? > limits::SEARCHED.bytes {
        return Ok(false);
    }
    let entry = Entry { mode: Mode::File, id };
    Ok(change::visible(repo, account, path, Some(entry))?.is_some_and(|file| file.shown == entry))
}
