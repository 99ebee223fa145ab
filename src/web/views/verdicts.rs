//! The verdicts so far, and beside the reader's own the author's account.

use maud::{Markup, html};

use super::{Scene, markdown, plain};
use crate::model::account::Release;
use crate::model::brief::PastReview;
use crate::model::verdict::Marker;
use crate::support::error::Result;

/// The account, and warnings about the parts of it that could not be read.
pub type Account = Result<(Release, Vec<String>)>;

/// The latest round's reviews by others, and the findings that were dismissed.
pub fn so_far(scene: &Scene) -> Markup {
    let (feedback, own) = (&scene.review.feedback, &scene.review.reader.verdict);
    let is_other =
        |it: &(&PastReview, &String)| own.as_ref().is_none_or(|own| own.record != it.0.record);
    let reviews = Vec::from_iter(feedback.reviews.iter().zip(&feedback.in_words).filter(is_other));
    html! {
        @if !reviews.is_empty() || !feedback.dismissed_findings.is_empty() || feedback.findings.iter().any(|it| it.open && it.finding.file.is_some()) {
            section.card.reviews aria-label="Reviews so far" {
                @for (review, words) in reviews { div { (verdict(review, &plain(&review.reviewer), words)) } }
                div #open-findings {}
                @if !feedback.dismissed_findings.is_empty() {
                    details {
                        summary { "Closed without a fix (" (feedback.dismissed_findings.len()) ")" }
                        @for finding in &feedback.dismissed_findings {
                            @let reason = &finding.dismissal.reason;
                            div.dismissed {
                                code { (plain(&finding.place)) }
                                (markdown::words(&finding.text))
                                p.faint { (plain(&reason.by)) " " (finding.dismissal.how) " it: " (plain(&reason.text)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn verdict(review: &PastReview, who: &str, words: &str) -> Markup {
    let (tone, what) = match review.route.marker() {
        Marker::Passed => ("good", "approved"),
        Marker::Issues => ("bad", "requested changes"),
        Marker::Findings => ("warn", "left it undecided"),
    };
    // The heading says what the marker does.
    let words = Marker::opening(words).and(words.split_once(':')).map_or(words, |(_, rest)| rest);
    html! {
        h2.verdict.(tone) {
            (who) " " (what)
            span.faint { "round " (review.round) @if !review.current { ", on earlier code" } }
        }
        (markdown::words(words.trim_start_matches(['*', ' '])))
    }
}

pub fn with_account(scene: &Scene, account: Account) -> Markup {
    let review = &scene.review;
    html! {
        div #verdict.pair tabindex="-1" {
            section.card aria-label="Your verdict" {
                @if let Some(own) = &review.reader.verdict { (verdict(own, "You", &own.text)) }
                p.faint { "It is recorded. If the account changes your mind, add a finding and finish again." }
                p.actions { button type="button" data-do="comment-on-change" { "Add a finding" } }
            }
            section #account.card aria-labelledby="account-title" {
                h2 #account-title { "The author's account" }
                @match account {
                    Ok((release, warnings)) => {
                        (released(&release))
                        @for warning in warnings { p.notice.warn { (plain(&warning)) } }
                    }
                    Err(error) => p.notice.bad { (plain(&error.to_string())) },
                }
            }
        }
    }
}

fn released(release: &Release) -> Markup {
    let comments =
        release.released.iter().map(|it| (format!("comment by {}", it.author), &it.text));
    let parts = Vec::from_iter(
        comments.chain(release.account.iter().map(|it| (it.source.clone(), &it.text))),
    );
    html! {
        @if let Some(why) = &release.refused_reason { p { "It stays withheld: " (plain(why)) "." } }
        @else if parts.is_empty() { p.faint { "The author wrote none." } }
        div.clamp {
            @for (source, text) in parts { div.part { p.faint.sentence { (plain(&source)) } (markdown::words(text)) } }
            @for name in &release.only_named { p.faint { "Not shown: " (plain(name)) } }
        }
        button.link type="button" data-do="unclamp" hidden { "Show all of it" }
    }
}
