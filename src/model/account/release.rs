//! Whether the account may be read, and the account if it may.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Account, Comment, Part};
use crate::git::Identity;
use crate::model::history::History;
use crate::model::verdict::{Authors, Marker};

/// The proof that opens the account. Only a verdict in the notes or in a comment makes one.
#[derive(Clone)]
pub struct Recorded {
    marker: Marker,
    author: String,
    /// Why it is not independent, if it is not.
    dependence: Option<String>,
}

impl Recorded {
    /// The latest verdict, or else a marker that somebody wrote into a note by hand.
    pub fn in_notes(history: &History) -> Option<Recorded> {
        let Some(record) = history.latest() else {
            let why = "the verdict is a line written by hand, and names no reviewer";
            let marker = history.handwritten_marker()?;
            return Some(Recorded {
                marker,
                author: String::new(),
                dependence: Some(why.to_owned()),
            });
        };
        Some(Recorded {
            marker: record.route?.marker(),
            author: record.reviewer.name.clone(),
            dependence: record.independence_note.clone(),
        })
    }
}

/// What [`release_notes`] decides on. Start from `default()` and set the fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ReleaseInput {
    /// The item's id.
    pub bead: String,
    /// Whose account this is.
    pub assignee: Option<String>,
    /// The bead's comments, oldest first.
    pub comments: Vec<Comment>,
    pub(crate) unexported: usize,
    pub(crate) authors: Authors,
    /// The latest verdict in git notes, which outranks any comment.
    pub(crate) noted: Option<Recorded>,
    /// Why the caller may not read it although there is a verdict.
    pub(crate) awaiting: Option<String>,
    /// The accounts of the beads that a review bead covers.
    pub(crate) covered: Vec<(String, Account)>,
    pub(crate) parts: Vec<Part>,
    pub(crate) only_named: Vec<String>,
}

/// The account, or the reason that it stays withheld.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Release {
    /// The item's id.
    pub bead: String,
    /// How many comments this bead has, exported or not.
    pub withheld_count: usize,
    /// How many of them the export lacks.
    pub(crate) not_exported: usize,
    /// The latest verdict's marker, without its colon.
    pub verdict_marker: Option<String>,
    /// Who recorded that verdict.
    pub verdict_author: Option<String>,
    /// Why that verdict is not independent.
    pub independence_note: Option<String>,
    /// Why nothing is released.
    pub refused_reason: Option<String>,
    /// The bead's comments.
    pub released: Vec<ReleasedComment>,
    /// The rest of the account.
    pub(crate) account: Vec<ReleasedPart>,
    /// Account that belongs to others, and is not printed.
    pub(crate) only_named: Vec<String>,
}

/// A comment, opened.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReleasedComment {
    /// Who wrote it.
    pub author: String,
    /// When.
    pub created: String,
    /// What it says.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReleasedPart {
    pub source: String,
    pub text: String,
}

/// The marker, without its colon, of the last comment that is a verdict.
pub fn verdict_recorded(comments: &[Comment]) -> Option<&'static str> {
    latest_verdict(comments).map(|(_, marker)| marker.words())
}

pub fn latest_verdict(comments: &[Comment]) -> Option<(&Comment, Marker)> {
    comments.iter().rev().find_map(|comment| Some((comment, comment.marker()?)))
}

/// Opens the account if a verdict is on record.
pub fn release_notes(input: &ReleaseInput) -> Release {
    let mut release = Release {
        bead: input.bead.clone(),
        withheld_count: input.comments.len().saturating_add(input.unexported),
        not_exported: input.unexported,
        ..Release::default()
    };
    let Some(proof) = input.noted.clone().or_else(|| commented(input)) else {
        release.refused_reason = Some(no_verdict(input));
        return release;
    };
    if input.awaiting.is_some() {
        // The first verdict is not named either: the second reviewer has yet to form their own.
        release.refused_reason = input.awaiting.clone();
        return release;
    }
    let open = |comment: &Comment| ReleasedComment {
        author: comment.author.clone(),
        created: comment.created.clone(),
        text: comment.text.open(&proof),
    };
    release.released = input.comments.iter().map(open).collect();
    for (bead, account) in &input.covered {
        let as_part = |comment: ReleasedComment| ReleasedPart {
            source: format!("{bead}: comment by {} at {}", comment.author, comment.created),
            text: comment.text,
        };
        release.account.extend(account.comments.iter().map(open).map(as_part));
        if account.unexported > 0 {
            release
                .only_named
                .push(format!("{bead}: {} comment(s), not exported", account.unexported));
        }
    }
    let parts = input.covered.iter().flat_map(|(_, account)| &account.parts).chain(&input.parts);
    release.account.extend(
        parts
            .map(|part| ReleasedPart { source: part.source.clone(), text: part.text.open(&proof) }),
    );
    release.only_named.extend(input.only_named.iter().cloned());
    release.verdict_marker = Some(proof.marker.words().to_owned());
    release.verdict_author = Some(proof.author);
    release.independence_note = proof.dependence;
    release
}

fn commented(input: &ReleaseInput) -> Option<Recorded> {
    let (comment, marker) = latest_verdict(&input.comments)?;
    let mut authors = input.authors.clone();
    authors.assignees.extend(input.assignee.iter().map(|name| (input.bead.clone(), name.clone())));
    Some(Recorded {
        marker,
        author: comment.author.clone(),
        dependence: authors.dependence(&Identity::parse(&comment.author)),
    })
}

fn no_verdict(input: &ReleaseInput) -> String {
    let mut reason = "no verdict is recorded".to_owned();
    let near_misses =
        input.comments.iter().filter(|comment| Marker::is_mentioned(&comment.text.0)).count();
    if near_misses > 0 {
        reason += &format!(
            "; {near_misses} comment(s) have a marker's words, but not with a colon at the start of their first line"
        );
    }
    if input.unexported > 0 {
        reason += &format!(
            "; {} comment(s), not exported, could not be searched for one",
            input.unexported
        );
    }
    reason
}
