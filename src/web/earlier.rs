//! The rounds that `feedback` no longer lists, kept for the reader who wants the whole conversation.

use std::collections::HashSet;

use crate::commands::feedback::{self, Feedback};
use crate::model::brief::PastReview;
use crate::model::raised::{Duty, Level, Raised};
use crate::model::rounds::Said;
use crate::support::error::Result;
use crate::workspace::brief::earlier_rounds;
use crate::workspace::subject::Subject;

/// A verdict, with those of its findings that are settled or superseded.
pub struct EarlierReview {
    pub review: PastReview,
    pub words: String,
    pub findings: Vec<EarlierFinding>,
}

pub struct EarlierFinding {
    /// At its place in the code of that time.
    pub raised: Raised,
    pub replies: Vec<Said>,
    /// `resolved`, `refuted` or `waived`, with the reason if there is one. A nit is never closed.
    pub closed: Option<(&'static str, Option<Said>)>,
}

/// Oldest first.
pub fn reviews(subject: &Subject, current: &Feedback) -> Result<Vec<EarlierReview>> {
    let (history, mut reviews) = (subject.history()?, Vec::new());
    let mut listed: HashSet<String> =
        current.findings.iter().map(|it| it.finding.id.clone()).collect();
    for verdict in history.verdicts().filter(|verdict| !verdict.is_unproven_pass()) {
        let raised = verdict.whole_change_finding().into_iter().chain(verdict.findings().to_vec());
        let mut findings = Vec::new();
        for raised in raised.filter(|it| !it.carried && it.level > Level::Note) {
            if !listed.insert(raised.id.clone()) {
                continue;
            }
            let replies = history.records().filter_map(|record| {
                Some(Said::of(record, record.reply.as_ref().filter(|it| it.finding == raised.id)?))
            });
            let closed = match current.dismissed_findings.iter().find(|it| it.id == raised.id) {
                Some(it) => Some((it.dismissal.how, Some(it.dismissal.reason.clone()))),
                None => (raised.duty == Duty::Fix).then_some(("resolved", None)),
            };
            findings.push(EarlierFinding { replies: replies.collect(), closed, raised });
        }
        if !findings.is_empty() || current.reviews.iter().all(|it| it.record != verdict.id) {
            let words = verdict.review.as_ref().map(feedback::in_words).unwrap_or_default();
            reviews.push(EarlierReview {
                review: earlier_rounds::past_review(subject, verdict)?,
                words,
                findings,
            });
        }
    }
    Ok(reviews)
}
