//! GitLab CI, which says everything in its predefined variables.

use super::{Event, Field, QueuedSource, Variables};
use crate::support::error::{Error, Result};

pub fn event(variables: Variables) -> Result<Option<Event>> {
    if variables("GITLAB_CI").is_none() {
        return Ok(None);
    }
    let field = |name: &str| Field::variable(variables, name);
    let name = field("CI_PIPELINE_SOURCE").text()?;
    // A merge request's child pipeline has a source of its own, and the request's variables.
    if name == "merge_request_event" || variables("CI_MERGE_REQUEST_IID").is_some() {
        return merge_request(variables).map(Some);
    }
    Ok(Some(match (name.as_str(), variables("CI_COMMIT_TAG")) {
        ("push", Some(name)) => Event::Tag { head: field("CI_COMMIT_SHA").commit()?, name },
        ("push", None) => Event::Push {
            head: field("CI_COMMIT_SHA").commit()?,
            branch: field("CI_COMMIT_BRANCH").ref_name()?,
            before: field("CI_COMMIT_BEFORE_SHA").commit_or_none()?,
        },
        _ => Event::Other { name },
    }))
}

fn merge_request(variables: Variables) -> Result<Event> {
    let field = |name: &str| Field::variable(variables, name);
    let project = field("CI_MERGE_REQUEST_PROJECT_ID").text()?;
    if field("CI_PROJECT_ID").text()? != project {
        return Err(Error::new(
            "this pipeline runs in a fork, whose trunk and verdicts are not the project's; \
             a member of the project can run it there, from the merge request's Pipelines tab",
        ));
    }
    let source = field("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME").ref_name()?;
    let target = field("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").ref_name()?;
    let kind = field("CI_MERGE_REQUEST_EVENT_TYPE");
    let head = match kind.text()?.as_str() {
        "detached" => field("CI_COMMIT_SHA").commit()?,
        "merged_result" => field("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").commit()?,
        "merge_train" => {
            let head = field("CI_COMMIT_SHA").commit()?;
            return Ok(Event::Queue { head, source: QueuedSource::Branch(source), target });
        }
        _ => return Err(kind.is_not("detached, merged_result or merge_train")),
    };
    let is_from_fork =
        variables("CI_MERGE_REQUEST_SOURCE_PROJECT_ID").is_some_and(|source| source != project);
    Ok(Event::Request { head, source, target, is_from_fork, pull_request: None })
}
