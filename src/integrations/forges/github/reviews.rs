//! The reviews of a pull request, and the mark by which we know those that we posted.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::gh::{GitHub, parsed};
use super::pull_request::{Actor, Nodes};
use super::timeline::CommitRef;
use crate::support::error::Result;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(rename = "fullDatabaseId")]
    pub id: String,
    pub state: ReviewState,
    /// `None` for an account that was deleted.
    pub author: Option<Actor>,
    #[serde(rename = "authorCanPushToRepository")]
    pub has_write_access: bool,
    /// Whether the user who is logged in gave it.
    #[serde(rename = "viewerDidAuthor")]
    pub is_ours: bool,
    #[serde(deserialize_with = "parsed")]
    pub submitted_at: Timestamp,
    /// It does not prove what was seen: a force push can move it to the new head.
    pub commit: Option<CommitRef>,
    pub body: String,
    pub comments: Nodes<LineComment>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LineComment {
    path: String,
    original_line: Option<usize>,
    pub body: String,
}

/// The last line of a review that we posted. GitHub does not show it.
pub struct Mark {
    /// The id of the verdict that the review is a copy of.
    pub record: String,
    /// Whether the verdict's reviewer is the person who posted it.
    pub is_posters_own: bool,
}

impl Mark {
    const OPENING: &str = "\n<!-- git review-brief: record ";
    const OWN: &str = " by the poster";

    pub fn added_to(&self, body: &str) -> String {
        let own = if self.is_posters_own { Mark::OWN } else { "" };
        format!("{}\n{}{}{own} -->", body.trim_end(), Mark::OPENING, self.record)
    }
}

impl Review {
    pub fn by(&self) -> String {
        Actor::name_of(&self.author)
    }

    pub fn mark(&self) -> Option<Mark> {
        let (_, rest) = self.body.trim_end().strip_suffix(" -->")?.rsplit_once(Mark::OPENING)?;
        let record = rest.trim_end_matches(Mark::OWN);
        Some(Mark { record: record.to_owned(), is_posters_own: record != rest })
    }

    pub fn body_without_mark(&self) -> &str {
        self.body.rsplit_once(Mark::OPENING).map_or(&*self.body, |(body, _)| body).trim_end()
    }

    /// Its body, and then each comment after the line that it was written on.
    pub fn words(&self) -> String {
        let mut words = self.body_without_mark().trim().to_owned();
        for LineComment { path, original_line, body } in &self.comments.nodes {
            let line = original_line.map(|line| format!(":{line}")).unwrap_or_default();
            words += &format!("\n\n{path}{line}: {}", body.trim());
        }
        words.trim_start().to_owned()
    }
}

impl GitHub {
    /// Those that were submitted, oldest first.
    pub fn reviews(&self, number: u32) -> Result<Vec<Review>> {
        let states = "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]";
        let fields = "fullDatabaseId state author { __typename login } authorCanPushToRepository \
            viewerDidAuthor submittedAt commit { oid } body \
            comments(first: 100) { totalCount nodes { path originalLine body } }";
        let mut reviews: Vec<Review> = self.list(number, "reviews", states, fields)?;
        // GitHub lists them by when each was begun.
        reviews.sort_by_key(|review| review.submitted_at);
        Ok(reviews)
    }

    /// `request` is what `report --format github` prints.
    pub fn post_review(&self, number: u32, request: &Value) -> Result<()> {
        self.post(&self.path(format_args!("pulls/{number}/reviews")), request)
    }
}
