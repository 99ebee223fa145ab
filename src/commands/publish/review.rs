//! Posting a verdict on its pull request. Nothing is posted that is there already.

use std::rc::Rc;

use serde_json::{Value, json};

use super::Post;
use crate::commands::report;
use crate::integrations::forges::github::{Mark, Review, ReviewState};
use crate::model::record::{Record, Via};
use crate::support::error::{Context, Result};
use crate::workspace::pull_request::Fetched;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, identity};

/// Returns whether there was anything to post.
pub fn post(
    workspace: &Workspace,
    fetched: &Fetched,
    selection: &Selection,
    which: Post,
    warnings: &mut Vec<String>,
) -> Result<bool> {
    if let Post::Nothing = which {
        return Ok(false);
    }
    let (subject, number) = (Subject::open(workspace, selection)?, fetched.request.number);
    let users = [workspace.repo()?.user().unwrap_or_default(), identity::reviewer(&subject, None)?];
    let is_user = |who| users.iter().any(|user| user.is(who));
    let is_wanted = |verdict: &&Rc<Record>| match which {
        Post::Verdict(id) => verdict.id == id,
        _ => {
            let poster = verdict.started_by.as_ref().unwrap_or(&verdict.reviewer);
            verdict.via != Via::GitHub && users.iter().any(|user| user.is(poster))
        }
    };
    let tied = subject.work()?.into_iter().flat_map(|work| work.history.verdicts());
    let Some(verdict) = subject.history()?.verdicts().chain(tied).rfind(is_wanted) else {
        return Ok(false);
    };
    let posted = fetched.github.reviews(number)?;
    let posted: Vec<&Review> =
        posted.iter().filter(|it| it.is_ours && it.mark().is_some()).collect();
    if posted.iter().filter_map(|review| review.mark()).any(|mark| mark.record == verdict.id) {
        return Ok(false);
    }

    let request = report::github_review(&subject, verdict, warnings)?;
    let mut request: Value = serde_json::from_str(&request).context("cannot make the review")?;
    let body = request["body"].as_str().unwrap_or_default().trim_end().to_owned();
    let has_comments = keep_new_comments(&mut request, verdict, &posted);
    let says_the_same =
        |last: &&Review| last.state != ReviewState::Dismissed && last.body_without_mark() == body;
    if !has_comments && posted.last().is_some_and(says_the_same) {
        return Ok(false);
    }
    // GitHub refuses an author's approval, and would take an agent's for that of the user.
    if fetched.request.is_ours || verdict.is_by_agent() {
        request["event"] = json!("COMMENT");
    }
    let is_posters_own = !verdict.is_by_agent() && is_user(&verdict.reviewer);
    request["body"] = json!(Mark { record: verdict.id.clone(), is_posters_own }.added_to(&body));
    fetched.github.post_review(number, &request).map(|()| true)
}

/// Takes out the comments on findings that have one from an earlier review. Returns whether any is left.
fn keep_new_comments(request: &mut Value, verdict: &Record, posted: &[&Review]) -> bool {
    let is_about = |comment: &str, id: &str| comment.contains(&format!("({id},"));
    let earlier = || posted.iter().flat_map(|review| &review.comments.nodes);
    let ids = verdict.findings().iter().map(|raised| &raised.id).chain(verdict.left_open());
    let known: Vec<&String> = ids.filter(|id| earlier().any(|it| is_about(&it.body, id))).collect();
    let Some(comments) = request["comments"].as_array_mut() else { return false };
    comments.retain(|comment| {
        !known.iter().any(|id| is_about(comment["body"].as_str().unwrap_or_default(), id))
    });
    !comments.is_empty()
}
