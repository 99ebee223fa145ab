//! Any Markdown file that states the work.

use super::assignment_file::AssignmentFile;
use super::item_source::{AssignmentVersion, ItemName, ItemReader, ItemSource};
use crate::git::RepoPath;
use crate::model::criteria;
use crate::model::item::{Item, Wording};
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::markdown;

pub struct MarkdownFiles;

impl ItemSource for MarkdownFiles {
    fn find(&self, reader: &ItemReader, name: &ItemName) -> Lookup<Item> {
        name.first_path(|path| {
            let Some(file) = named_file(reader, name, path)? else { return Ok(None) };
            Ok(Some(Item { expects_scope: true, ..file.as_item(path, |text| wording(path, text)) }))
        })
    }
}

/// The file at `path`, if `name` is that of a Markdown file. It has to be fit to hand over.
pub fn named_file(
    reader: &ItemReader,
    name: &ItemName,
    path: &RepoPath,
) -> Result<Option<AssignmentFile>> {
    if !name.is_markdown() {
        return Ok(None);
    }
    let Some(file) = reader.assignment_file(path)? else { return Ok(None) };
    if reader.account.is_withheld(path) {
        return Err(is_account(path));
    }
    // `status` hands nothing over, and has to see that such a file has changed.
    if reader.version != AssignmentVersion::HashOnly && file.handed.trim().is_empty() {
        return Err(file.unusable("is empty", "state the work in it"));
    }
    Ok(Some(file))
}

pub fn is_account(path: &RepoPath) -> Error {
    Error::new(format!(
        "{path} is part of the author's account; name the file that states the work"
    ))
}

/// The title is the first top-level heading, or else the file's name.
pub fn wording(path: &RepoPath, text: &str) -> Wording {
    let body = match text.trim_start().split_once('\n') {
        Some((first, body)) if markdown::title(first).is_some() => body,
        _ => text,
    };
    Wording {
        title: markdown::title(text).map_or_else(|| path.name().into_owned(), str::to_owned),
        description: markdown::unticked(body.trim()),
        criteria: criteria::in_text(text),
        hashed_criteria: Some(criteria::first_release::in_text(text)),
    }
    .with_titles_joined()
}
