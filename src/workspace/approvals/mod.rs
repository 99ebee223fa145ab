//! Reviews that were given on GitHub, as ordinary records.
//!
//! Each reviewer's last approval or request for changes stands, unless it was dismissed. It becomes a
//! record about the change that they saw ([`seen`], [`record`]), and the ledger is read as if it had
//! that record. So the gate judges it by the rules that it has for any verdict.

mod record;
mod seen;

use std::collections::BTreeMap;

use super::Workspace;
use super::project::Project;
use super::pull_request::Fetched;
use crate::change::CommitRange;
use crate::git::Identity;
use crate::integrations::forges::github::{Review, ReviewState};
use crate::ledger::{Key, Unwritten};
use crate::model::record::Record;
use crate::support::error::Result;
use crate::support::next::Next;
use record::Reviewer;
use seen::{History, Seen};

/// Whether the rules that `range` is judged by count GitHub's reviews.
pub fn are_on(workspace: &Workspace, range: CommitRange) -> Result<bool> {
    Ok(Project::committed(workspace, range, None)?.settings().require.approvals)
}

/// Lays the reviews that count over the ledger of `workspace`, which must not have been read yet.
/// Returns those of the pull requests that are merged.
pub fn count<'a>(
    workspace: &Workspace,
    pull_requests: impl IntoIterator<Item = &'a Fetched>,
) -> Result<Vec<Unwritten>> {
    let (reading, mut all, mut merged) = (workspace.reopened(), Vec::new(), Vec::new());
    for fetched in pull_requests {
        let number = fetched.request.number;
        let records = records_of(&reading, fetched).map_err(|error| {
            let page = Next::new("see it on GitHub", ["gh", "pr", "view", &number.to_string()]);
            error
                .prefixed(format_args!("cannot count the reviews of pull request {number}"))
                .then(page)
        })?;
        if fetched.request.merged {
            merged.extend(records.iter().cloned());
        }
        all.extend(records);
    }
    workspace.from_github.records.borrow_mut().extend(all);
    Ok(merged)
}

fn records_of(workspace: &Workspace, fetched: &Fetched) -> Result<Vec<Unwritten>> {
    let number = fetched.request.number;
    let reviews = fetched.github.reviews(number)?;
    let mut not_counted = |review: &Review, why: &str| {
        let what = match review.state {
            ReviewState::Approved => "approval",
            ReviewState::ChangesRequested => "request for changes",
            _ => "review",
        };
        let line =
            format!("the {what} of {} on pull request {number} does not count: {why}", review.by());
        workspace.from_github.not_counted.borrow_mut().push(line);
    };
    let posted = posted_records(workspace, &reviews)?;
    let standing = standing(&reviews, &posted, &mut not_counted);
    if standing.is_empty() {
        return Ok(Vec::new());
    }
    // Read after the reviews, so that it has every force push that may have moved one.
    let history = History::read(workspace.repo()?, fetched)?;
    let commit_authors = fetched.github.commit_authors(number)?;
    let mut records = Vec::new();
    for review in standing {
        let login = review.by();
        let addresses = commit_authors.iter().filter(|(author, _)| *author == login);
        let reviewer = Reviewer {
            addresses: addresses.map(|(_, address)| address.clone()).collect(),
            identity: Identity { mail: address_in_ledger(&login, &reviews, &posted), name: login },
        };
        let on = |range| record::of(workspace, fetched, review, &reviewer, range);
        let mut record = match history.seen_by(review)? {
            Seen::Range(range) => on(range)?,
            Seen::Unknown(why) if review.state == ReviewState::Approved => {
                not_counted(review, &format!("{why}; ask for it again"));
                None
            }
            Seen::Unknown(_) => None,
        };
        // Nothing that happens to the code ends a rejection, so it is then about the present head.
        if record.is_none() && review.state == ReviewState::ChangesRequested {
            record = on(fetched.range(workspace.repo()?, fetched.request.head)?)?;
        }
        let Some(record) = record else { continue };
        let mut unwritten = Unwritten::new(record)?;
        // So that the user's next pass closes their own request, whatever git calls them. The id is
        // made by now, and stays the same in every clone.
        if review.is_ours && unwritten.record.rejects() {
            unwritten.record.reviewer.mail = workspace.repo()?.user().unwrap_or_default().mail;
        }
        records.push(unwritten);
    }
    Ok(records)
}

/// The verdicts that `--publish` posted as reviews, by the reviews' ids.
fn posted_records(workspace: &Workspace, reviews: &[Review]) -> Result<BTreeMap<String, Record>> {
    let ids = reviews.iter().filter_map(Review::mark).map(|mark| Key::Id(mark.record));
    let records = workspace.ledger()?.records(ids)?;
    let posted = |review: &Review| {
        let id = review.mark()?.record;
        Some((review.id.clone(), Record::clone(records.iter().find(|record| record.id == id)?)))
    };
    Ok(reviews.iter().filter_map(posted).collect())
}

/// The reviews that become records. `not_counted` is told of those that somebody may expect to.
fn standing<'a>(
    reviews: &'a [Review],
    posted: &BTreeMap<String, Record>,
    not_counted: &mut dyn FnMut(&Review, &str),
) -> Vec<&'a Review> {
    let opinions = reviews.iter().filter(|review| review.state != ReviewState::Commented);
    let latest: BTreeMap<String, &Review> = opinions.map(|review| (review.by(), review)).collect();
    let mut standing = Vec::new();
    for review in latest.into_values().filter(|review| !posted.contains_key(&review.id)) {
        if review.state == ReviewState::Dismissed {
            not_counted(review, "it was dismissed");
        } else if review.author.is_none() {
            not_counted(review, "nobody can tell whether they had write access");
        } else if !review.has_write_access {
            not_counted(review, "they have no write access");
        } else if review.state == ReviewState::Approved && review.mark().is_some() {
            not_counted(
                review,
                "it is the copy of a verdict that the ledger lacks; they have to run `sync`",
            );
        } else {
            standing.push(review);
        }
    }
    standing
}

/// The address under which this user records verdicts, if they have posted one. With it, their
/// verdict and their approval are one person's.
fn address_in_ledger(login: &str, reviews: &[Review], posted: &BTreeMap<String, Record>) -> String {
    let is_their_own = |review: &&Review| {
        review.by() == login && review.mark().is_some_and(|mark| mark.is_posters_own)
    };
    let verdict = reviews.iter().filter(is_their_own).find_map(|review| posted.get(&review.id));
    verdict.map(|verdict| verdict.reviewer.mail.clone()).unwrap_or_default()
}
