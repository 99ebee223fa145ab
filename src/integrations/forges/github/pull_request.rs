//! A pull request: its commits, the issues that it closes, and what was written on it.

use serde::Deserialize;

use super::gh::{GitHub, parsed, read};
use crate::git::Oid;
use crate::integrations::forges::Field;
use crate::model::account::Part;
use crate::support::error::{Error, Result};

/// It has none of the author's words.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u32,
    pub closed: bool,
    pub merged: bool,
    #[serde(rename = "headRefOid", deserialize_with = "parsed")]
    pub head: Oid,
    #[serde(rename = "headRefName")]
    pub branch: String,
    /// `None` for a fork that was deleted.
    pub head_repository: Option<Repository>,
    #[serde(rename = "isCrossRepository")]
    pub is_from_fork: bool,
    #[serde(rename = "baseRefName")]
    pub target: String,
    /// Where the target was when GitHub last compared the two. It does not move after a merge.
    #[serde(rename = "baseRefOid", deserialize_with = "parsed")]
    pub last_base: Oid,
    /// Whether the user who is logged in opened it.
    #[serde(rename = "viewerDidAuthor")]
    pub is_ours: bool,
    author: Option<Actor>,
    assignees: Nodes<Login>,
    repository: Home,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    pub name_with_owner: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Home {
    name_with_owner: String,
    default_branch_ref: Option<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    name: String,
}

#[derive(Deserialize)]
pub(super) struct Login {
    pub login: String,
}

/// The start of a list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
    total_count: usize,
}

impl<T> Nodes<T> {
    /// How many more the list has.
    pub fn left_out(&self) -> usize {
        self.total_count.saturating_sub(self.nodes.len())
    }
}

#[derive(Deserialize)]
pub struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

impl Actor {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot"
    }

    /// An app may have the same login as a person, so it is `NAME[bot]`, as in a commit.
    pub fn name(&self) -> String {
        match self.is_bot() {
            true => format!("{}[bot]", self.login.trim_end_matches("[bot]")),
            false => self.login.clone(),
        }
    }

    /// The name of an actor whose account may have been deleted.
    pub fn name_of(actor: &Option<Actor>) -> String {
        actor.as_ref().map_or_else(|| "a deleted user".to_owned(), Actor::name)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    author: Option<Actor>,
    body: String,
    created_at: String,
}

impl Comment {
    const FIELDS: &str = "author { __typename login } body createdAt";

    pub fn into_part(self, place: &str) -> Part {
        let by = Actor::name_of(&self.author);
        Part::new(format!("{place}: comment by {by} at {}", self.created_at), self.body)
    }
}

#[derive(Deserialize)]
pub struct Issue {
    number: u32,
    repository: Repository,
    pub title: String,
    pub body: String,
    assignees: Nodes<Login>,
    pub comments: Nodes<Comment>,
}

impl Issue {
    /// `12`, as an item command has it, or `OWNER/NAME#12` in another repository than the request's.
    pub fn id(&self, closed_by: &PullRequest) -> String {
        match &self.repository.name_with_owner {
            home if *home == closed_by.repository.name_with_owner => self.number.to_string(),
            other => format!("{other}#{}", self.number),
        }
    }

    pub fn assignee(&self) -> Option<&str> {
        self.assignees.nodes.first().map(|user| user.login.as_str())
    }
}

impl PullRequest {
    pub fn default_branch(&self) -> Option<&str> {
        self.repository.default_branch_ref.as_ref().map(|branch| branch.name.as_str())
    }

    /// Why GitHub takes the user with this login for an author.
    pub fn authorship(&self, login: &str) -> Option<String> {
        let (author, number) = (self.author.as_ref()?, self.number);
        if author.name() == login {
            return Some(format!("{login} opened pull request {number}"));
        }
        // Copilot assigns its pull request to whoever asked for it.
        let is_copilot = author.is_bot() && author.login.to_lowercase().starts_with("copilot");
        (is_copilot && self.assignees.nodes.iter().any(|user| user.login == login))
            .then(|| format!("Copilot wrote pull request {number} for {login}"))
    }
}

/// A pull request that has some commit.
#[derive(Deserialize)]
pub struct Associated {
    pub number: u32,
    state: String,
    merged_at: Option<String>,
    head: AssociatedHead,
}

#[derive(Deserialize)]
struct AssociatedHead {
    #[serde(deserialize_with = "parsed")]
    sha: Oid,
}

impl Associated {
    pub fn is_merged(&self) -> bool {
        self.merged_at.is_some()
    }

    pub fn is_open_at(&self, commit: Oid) -> bool {
        self.state == "open" && self.head.sha == commit
    }
}

impl GitHub {
    pub fn pull_request(&self, number: u32) -> Result<PullRequest> {
        let fields = "number closed merged headRefOid headRefName headRepository { nameWithOwner } \
            isCrossRepository baseRefName baseRefOid viewerDidAuthor author { __typename login } \
            assignees(first: 10) { totalCount nodes { login } } \
            repository { nameWithOwner defaultBranchRef { name } }";
        let found: PullRequest = read(self.pull_request_fields(number, fields, None)?)?;
        if found.number != number {
            return Err(Error::new(format!("gh answered with pull request {}", found.number)));
        }
        for name in [&*found.branch, &found.target].into_iter().chain(found.default_branch()) {
            Field { name: "a branch of it".to_owned(), value: Some(name.to_owned()) }.ref_name()?;
        }
        Ok(found)
    }

    pub fn issues_closed_by(&self, number: u32) -> Result<Vec<Issue>> {
        let fields = format!(
            "number repository {{ nameWithOwner }} title body \
             assignees(first: 1) {{ totalCount nodes {{ login }} }} \
             comments(first: 100) {{ totalCount nodes {{ {} }} }}",
            Comment::FIELDS
        );
        self.list(number, "closingIssuesReferences", "", &fields)
    }

    /// The title, the description and the conversation; and words for any comments that are left out.
    pub fn account(&self, number: u32) -> Result<(Vec<Part>, Vec<String>)> {
        #[derive(Deserialize)]
        struct Description {
            title: String,
            body: String,
        }
        let place = format!("pull request {number}");
        let Description { title, body } =
            read(self.pull_request_fields(number, "title body", None)?)?;
        let description = format!("{title}\n\n{body}");
        let mut parts = vec![Part::new(format!("{place}: description"), description.trim_end())];
        let comments: Vec<Comment> = self.list(number, "comments", "", Comment::FIELDS)?;
        parts.extend(comments.into_iter().map(|comment| comment.into_part(&place)));
        let mut left_out = Vec::new();
        // What we posted is in the ledger, where `feedback` and `log` have it.
        for review in self.reviews(number)?.into_iter().filter(|review| review.mark().is_none()) {
            let source = format!("{place}: review by {} at {}", review.by(), review.submitted_at);
            if review.comments.left_out() > 0 {
                left_out.push(format!("{source}: {} more comment(s)", review.comments.left_out()));
            }
            let words = review.words();
            parts.extend((!words.is_empty()).then(|| Part::new(source, words)));
        }
        Ok((parts, left_out))
    }

    /// The merged pull request that brought a commit to the trunk, or else those that have it.
    pub fn pull_requests_with(&self, commit: Oid) -> Result<Vec<Associated>> {
        self.get_all(&self.path(format_args!("commits/{commit}/pulls")), &[])
    }
}
