//! One review on GitHub as a record.
//!
//! It is made only of what was so when the review was given. It then has the same id in every clone
//! and on every run, and a reply or a waiver can follow it before it is written.

use std::rc::Rc;

use jiff::Timestamp;

use crate::change::{CommitRange, UncommittedWork};
use crate::gate::rights;
use crate::gate::ties::Tie;
use crate::git::Identity;
use crate::integrations::forges::github::{Actor, Review, ReviewState};
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::model::history::History;
use crate::model::item::Item;
use crate::model::record::{By, Judgement, Record, RecordKind, Via};
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::project::Project;
use crate::workspace::pull_request::Fetched;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, identity};

pub struct Reviewer {
    /// Their name is their login.
    pub identity: Identity,
    /// Their addresses in the pull request's commits.
    pub addresses: Vec<String>,
}

/// `None` if the range has nothing to review.
pub fn of(
    workspace: &Workspace,
    fetched: &Fetched,
    review: &Review,
    reviewer: &Reviewer,
    range: CommitRange,
) -> Result<Option<Record>> {
    let (branch, target) = (fetched.branch(), range.target);
    let project = Rc::new(Project::committed(workspace, range, Some(branch.clone()))?);
    let change = Rc::new(project.measure(&UncommittedWork::default())?);
    if change.is_empty() {
        return Ok(None);
    }
    // Nobody handed the reviewer an assignment, so the record has no item.
    let items = vec![Item::branch(&branch)];
    let subject =
        Subject::new(workspace, Selection::default(), project, items, Ok(Rc::clone(&change)));
    let of_this_request = format!("github-{}-", fetched.request.number);
    let earlier = subject.work()?.map(|work| work.history.clone()).unwrap_or_default();
    let earlier = earlier.retaining(|record| {
        !record.nonce.starts_with(&of_this_request)
            && record.time.parse().is_ok_and(|time: Timestamp| time <= review.submitted_at)
    });
    let route = if review.state == ReviewState::Approved { Route::Accept } else { Route::Fix };
    let independence_note = dependence(&subject, fetched, reviewer)?;
    let mut record = Record {
        kind: RecordKind::Verdict,
        time: format!("{:.6}", review.submitted_at),
        nonce: format!("{of_this_request}{}", review.id),
        reviewer: reviewer.identity.clone(),
        by: Some(By::Person),
        independent: independence_note.is_none(),
        independence_note,
        protocol: ProtocolRef::default().name().to_owned(),
        round: earlier.round_of(&change.id),
        route: Some(route),
        via: Via::GitHub,
        // Its reviewer was shown no damaged line, and no rejection that was written by hand.
        settles: Some(Vec::new()),
        ..subject.record_of_the_change()?
    };
    if review.author.as_ref().is_some_and(Actor::is_bot) {
        let left = change.left_unread(&change.listing()?)?;
        (record.by, record.generated, record.unread) =
            (Some(By::Agent), left.generated, left.unread);
    }
    let mut judgement = Judgement {
        text: words(review, route),
        native_route: route.to_string(),
        ..Judgement::default()
    };
    if route == Route::Accept {
        record.trunk = Some(target.to_string());
        record.follows = earlier.tips(RecordKind::Checks);
        answer_findings(&subject, &record, &earlier, &mut judgement)?;
    }
    Ok(Some(Record { review: Some(judgement), ..record }))
}

/// Why the reviewer is not independent, under their login or under one of their addresses.
fn dependence(subject: &Subject, fetched: &Fetched, reviewer: &Reviewer) -> Result<Option<String>> {
    let (authors, who) = (identity::authors(subject)?, &reviewer.identity);
    let under = |mail: &String| {
        identity::dependence(subject, &authors, &Identity { mail: mail.clone(), ..who.clone() })
    };
    let as_committer = [&who.mail].into_iter().chain(&reviewer.addresses).find_map(under);
    Ok(fetched.request.authorship(&who.name).or(as_committer))
}

fn words(review: &Review, route: Route) -> String {
    let mut words = text::with_lf(review.words());
    if words.is_empty() {
        let did = if route == Route::Accept { "Approved" } else { "Changes were requested" };
        words = format!("{did} on GitHub.");
    }
    if review.comments.left_out() > 0 {
        words +=
            &format!("\n\nGitHub has {} more.", text::count(review.comments.left_out(), "comment"));
    }
    format!("{}: {words}", route.marker().words())
}

/// As any person's pass does, an approval closes the findings that they had raised on this work.
fn answer_findings(
    subject: &Subject,
    approval: &Record,
    earlier: &History,
    judgement: &mut Judgement,
) -> Result<()> {
    let Some(work) = subject.work()? else { return Ok(()) };
    let was_before = |verdict: &Rc<Record>| earlier.verdicts().any(|it| it.id == verdict.id);
    let is_this_work = |verdict: &Rc<Record>| {
        work.tie(verdict) == Some(Tie::Code) || verdict.branch_name() == approval.branch_name()
    };
    for finding in subject.tracked()? {
        if !finding.is_open || !finding.raised_in.iter().any(was_before) {
            continue;
        }
        match rights::is_own(approval, &finding) && finding.raised_in.iter().any(is_this_work) {
            true => judgement.resolved.push(finding.raised.id),
            false => judgement.left_open.push(finding.raised.id),
        }
    }
    Ok(())
}
