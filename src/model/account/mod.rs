//! The author's account: what it is, where it lies, and when it opens.

mod redaction;
mod release;

use std::collections::HashSet;

pub use redaction::{Redaction, Redactor};
pub use release::{
    Recorded, Release, ReleaseInput, ReleasedComment, latest_verdict, release_notes,
    verdict_recorded,
};

use super::verdict::Marker;
use crate::support::text;

/// Words of the account.
///
/// It has no `Display`, `Debug` or `Serialize`, and only [`release`] can read it, with a verdict in
/// hand. So no brief, error or prompt can hold it by mistake.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sealed(String);

impl Sealed {
    pub fn new(text: impl Into<String>) -> Sealed {
        Sealed(text.into())
    }

    pub fn characters(&self) -> usize {
        self.0.chars().count()
    }

    fn open(&self, _proof: &Recorded) -> String {
        self.0.clone()
    }
}

/// A comment on a bead. Its text can be had back only from [`release_notes`].
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Comment {
    /// Who the tracker says wrote it.
    pub author: String,
    /// When, as the tracker wrote it.
    pub created: String,
    pub(crate) text: Sealed,
}

impl Comment {
    /// Seals `text`.
    pub fn new(
        author: impl Into<String>,
        created: impl Into<String>,
        text: impl Into<String>,
    ) -> Comment {
        Comment { author: author.into(), created: created.into(), text: Sealed::new(text) }
    }

    /// What a verdict that has seen it lists under `settles`. Nothing of the text goes into it.
    pub(crate) fn key(&self) -> String {
        text::short_digest(format!("{}\n{}", self.author, self.created), 32)
    }

    pub(crate) fn rejects(&self) -> bool {
        self.marker() == Some(Marker::Issues)
    }

    fn marker(&self) -> Option<Marker> {
        Marker::opening(&self.text.0)
    }
}

/// Account that is not a comment: a field, an edit, a commit message, a file.
#[derive(Clone)]
pub struct Part {
    pub source: String,
    pub text: Sealed,
}

impl Part {
    pub fn new(source: impl Into<String>, text: impl Into<String>) -> Part {
        Part { source: source.into(), text: Sealed::new(text) }
    }
}

/// The account that an item holds itself.
#[derive(Clone, Default)]
pub struct Account {
    /// Oldest first.
    pub comments: Vec<Comment>,
    /// Comments that the tracker counted and did not export.
    pub unexported: usize,
    pub parts: Vec<Part>,
    /// What `parts` holds, in words that quote none of it.
    pub summary: Vec<String>,
}

impl Account {
    pub fn add(&mut self, summary: &str, part: Part) {
        self.summary.push(summary.to_owned());
        self.parts.push(part);
    }

    /// Adds the comments of another copy of the same bead.
    pub fn unite_comments(&mut self, other: &Account) {
        let total = |account: &Account| account.comments.len().saturating_add(account.unexported);
        let counted = total(self).max(total(other));
        let known: HashSet<&Comment> = self.comments.iter().collect();
        let new = other.comments.iter().filter(|comment| !known.contains(comment));
        self.comments.extend(new.cloned().collect::<Vec<_>>());
        self.sort_comments();
        self.unexported = counted.saturating_sub(self.comments.len());
    }

    pub fn sort_comments(&mut self) {
        self.comments.sort_by_cached_key(|comment| comment.created.parse::<jiff::Timestamp>().ok());
    }
}
