//! What happened to a pull request's branches, and who wrote its commits.

use jiff::Timestamp;
use serde::Deserialize;

use super::gh::{GitHub, parsed};
use super::pull_request::{Login, PullRequest};
use crate::git::Oid;
use crate::support::error::{ErrorKind, Result};

#[derive(Clone, Copy, Deserialize)]
pub struct CommitRef {
    #[serde(deserialize_with = "parsed")]
    pub oid: Oid,
}

#[derive(Deserialize)]
pub struct BranchEvent {
    #[serde(rename = "createdAt", deserialize_with = "parsed")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub kind: BranchChange,
}

/// A commit is `None` where GitHub no longer has it.
#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
pub enum BranchChange {
    #[serde(rename = "HeadRefForcePushedEvent")]
    HeadForced { after_commit: Option<CommitRef> },
    #[serde(rename = "BaseRefForcePushedEvent")]
    BaseForced { before_commit: Option<CommitRef> },
    #[serde(rename = "BaseRefChangedEvent", alias = "AutomaticBaseChangeSucceededEvent")]
    Retargeted {},
}

/// One move of a branch, by the server's clock.
#[derive(Deserialize)]
pub struct Push {
    #[serde(rename = "timestamp", deserialize_with = "parsed")]
    pub time: Timestamp,
    #[serde(deserialize_with = "parsed")]
    pub after: Oid,
}

impl GitHub {
    /// Oldest first.
    pub fn branch_events(&self, number: u32) -> Result<Vec<BranchEvent>> {
        let types = "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, BASE_REF_FORCE_PUSHED_EVENT, \
            BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]";
        let fields = "__typename \
            ... on HeadRefForcePushedEvent { createdAt afterCommit { oid } } \
            ... on BaseRefForcePushedEvent { createdAt beforeCommit { oid } } \
            ... on BaseRefChangedEvent { createdAt } \
            ... on AutomaticBaseChangeSucceededEvent { createdAt }";
        self.list(number, "timelineItems", types, fields)
    }

    /// The pushes to the request's branch, newest first. None where its repository cannot be seen.
    pub fn pushes(&self, request: &PullRequest) -> Result<Vec<Push>> {
        let Some(repository) = &request.head_repository else { return Ok(Vec::new()) };
        let path = format!("repos/{}/activity", repository.name_with_owner);
        match self.get_all(&path, &[("ref", &format!("refs/heads/{}", request.branch))]) {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(Vec::new()),
            pushes => pushes,
        }
    }

    /// For the commits whose author has an account: its login, and the address in the commit.
    pub fn commit_authors(&self, number: u32) -> Result<Vec<(String, String)>> {
        #[derive(Deserialize)]
        struct Listed {
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            author: Option<Author>,
        }
        #[derive(Deserialize)]
        struct Author {
            email: Option<String>,
            user: Option<Login>,
        }
        let fields = "commit { author { email user { login } } }";
        let commits: Vec<Listed> = self.list(number, "commits", "", fields)?;
        let authors = commits.into_iter().filter_map(|listed| listed.commit.author);
        Ok(authors.filter_map(|author| Some((author.user?.login, author.email?))).collect())
    }
}
