//! GitHub: the event of an Actions job, which a JSON file describes, and the API through `gh`.

mod address;
mod gh;
mod output;
mod pull_request;
mod reviews;
mod runs;
mod timeline;

use std::path::Path;

use serde_json::Value;

pub use address::Address;
pub use gh::GitHub;
pub use output::{Annotation, Level, inert_json, inert_text, summary};
pub use pull_request::{Actor, PullRequest};
pub use reviews::{Mark, Review, ReviewState};
pub use runs::WORKFLOW;
pub use timeline::{BranchChange, BranchEvent};

use super::{Event, Field, QueuedSource, Variables};
use crate::support::error::{Context, Error, Result};
use crate::support::{decode, disk, limits};

pub fn is_running(variables: Variables) -> bool {
    variables("GITHUB_ACTIONS").is_some()
}

pub(super) fn event(variables: Variables) -> Result<Option<Event>> {
    if !is_running(variables) {
        return Ok(None);
    }
    let name = Field::variable(variables, "GITHUB_EVENT_NAME").text()?;
    let read = match name.as_str() {
        "pull_request" | "pull_request_target" | "pull_request_review" => Payload::pull_request,
        "merge_group" => Payload::merge_group,
        "push" => Payload::push,
        _ => return Ok(Some(Event::Other { name })),
    };
    let path = Field::variable(variables, "GITHUB_EVENT_PATH").text()?;
    let bytes = disk::read(Path::new(&path), limits::FILE)?
        .ok_or_else(|| Error::new(format!("GITHUB_EVENT_PATH is {path}, which is not a file")))?;
    read(&Payload::parse(bytes)?).map(Some)
}

/// What a fork's branch is called here. A rejection follows its branch's name, and many forks have
/// a `main` or a `patch-1`.
pub fn forks_branch(pull_request: u32, branch: &str) -> String {
    format!("pull/{pull_request}/{branch}")
}

/// The pull request that a merge queue's branch is for: 7 for `gh-readonly-queue/main/pr-7-COMMIT`.
pub fn queued_pull_request(branch: &str) -> Option<u32> {
    let (_, name) = branch.split_once("gh-readonly-queue/")?.1.rsplit_once("/pr-")?;
    name.split('-').next()?.parse().ok()
}

struct Payload(Value);

impl Payload {
    fn parse(bytes: Vec<u8>) -> Result<Payload> {
        let json = serde_json::from_slice(&decode::as_utf8(bytes));
        json.map(Payload).context("the file in GITHUB_EVENT_PATH is not JSON")
    }

    /// The string at a path such as `pull_request.head.sha`.
    fn field(&self, path: &str) -> Field {
        let value = path.split('.').fold(&self.0, |value, key| &value[key]).as_str();
        let value = value.filter(|text| !text.is_empty()).map(str::to_owned);
        Field { name: format!("the event's {path}"), value }
    }

    fn pull_request(&self) -> Result<Event> {
        let repository = |side| self.field(&format!("pull_request.{side}.repo.full_name")).value;
        let number = self.0["pull_request"]["number"].as_u64();
        Ok(Event::Request {
            pull_request: number.and_then(|number| number.try_into().ok()),
            head: self.field("pull_request.head.sha").commit()?,
            source: self.field("pull_request.head.ref").ref_name()?,
            target: self.field("pull_request.base.ref").ref_name()?,
            is_from_fork: repository("head") != repository("base"),
        })
    }

    fn merge_group(&self) -> Result<Event> {
        let target = self.field("merge_group.base_ref").ref_name()?;
        let queue = self.field("merge_group.head_ref").ref_name()?;
        Ok(Event::Queue {
            head: self.field("merge_group.head_sha").commit()?,
            source: match queued_pull_request(&queue) {
                Some(number) => QueuedSource::Ref(format!("refs/pull/{number}/head")),
                None => QueuedSource::Unknown,
            },
            target: target.strip_prefix("refs/heads/").unwrap_or(&target).to_owned(),
        })
    }

    fn push(&self) -> Result<Event> {
        let pushed = self.field("ref");
        let name = pushed.ref_name()?;
        let Some(head) = self.field("after").commit_or_none()? else {
            return Ok(Event::Deletion { name });
        };
        if let Some(tag) = name.strip_prefix("refs/tags/") {
            return Ok(Event::Tag { head, name: tag.to_owned() });
        }
        let branch =
            name.strip_prefix("refs/heads/").ok_or_else(|| pushed.is_not("a branch or a tag"))?;
        let before = self.field("before").commit_or_none()?;
        Ok(Event::Push { head, branch: branch.to_owned(), before })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUSH: &str = r#"{"ref": "refs/heads/main",
        "before": "1111111111111111111111111111111111111111",
        "after": "2222222222222222222222222222222222222222"}"#;

    fn push(bytes: impl Into<Vec<u8>>) -> Result<Event> {
        Payload::parse(bytes.into())?.push()
    }

    #[test]
    fn an_event_reads_the_same_however_it_was_saved() {
        let utf16 = format!("\u{feff}{PUSH}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let marked = format!("\u{feff}{PUSH}").into_bytes();
        for saved in [utf16, marked, PUSH.replace('\n', "\r\n").into_bytes()] {
            assert_eq!(push(saved).ok(), push(PUSH).ok());
        }
        assert!(matches!(push(PUSH), Ok(Event::Push { before: Some(_), .. })));
    }

    #[test]
    fn an_event_that_lost_some_bytes_is_an_error_or_has_the_same_commits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let (mut bytes, start) = (PUSH.as_bytes().to_vec(), random.usize(..PUSH.len()));
            bytes.drain(start..PUSH.len().min(start + random.usize(1..20)));
            match push(bytes) {
                Ok(Event::Push { head, before, .. }) => assert_eq!(
                    (head.to_string(), before.map(|id| id.to_string())),
                    ("2".repeat(40), Some("1".repeat(40)))
                ),
                Ok(other) => panic!("{other:?}"),
                Err(error) => assert!(error.to_string().to_lowercase().contains("event")),
            }
        }
    }
}
