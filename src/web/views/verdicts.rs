//! The verdicts so far, and beside the reader's own the author's account.

use maud::{Markup, html};

use super::{Scene, markdown, plain, threads};
use crate::model::account::Release;
use crate::model::brief::PastReview;
use crate::model::verdict::Marker;
use crate::support::error::Result;
use crate::support::text::count;
use crate::web::earlier::EarlierFinding;

/// The account, and warnings about the parts of it that could not be read.
pub type Account = Result<(Release, Vec<String>)>;

/// The latest round's reviews by others, and all that was said before.
pub fn so_far(scene: &Scene) -> Markup {
    let (feedback, own) = (&scene.review.feedback, &scene.review.reader.verdict);
    let earlier = &scene.review.earlier;
    let is_other =
        |it: &(&PastReview, &String)| own.as_ref().is_none_or(|own| own.record != it.0.record);
    let reviews = Vec::from_iter(feedback.reviews.iter().zip(&feedback.in_words).filter(is_other));
    html! {
        @if !reviews.is_empty() || !earlier.is_empty() || !feedback.findings.is_empty() {
            section.card.reviews aria-label="Reviews so far" {
                @for (review, words) in reviews { div { (verdict(review, &plain(&review.reviewer), words)) } }
                @if !feedback.findings.is_empty() { div #open-findings {} }
                @if !earlier.is_empty() {
                    @let findings = earlier.iter().map(|it| it.findings.len()).sum();
                    details #earlier {
                        summary { "Earlier conversation: " (count(earlier.len(), "review")) ", " (count(findings, "comment")) }
                        @for it in earlier {
                            div { (verdict(&it.review, &plain(&it.review.reviewer), &it.words)) }
                            @for finding in &it.findings { (earlier_finding(finding)) }
                        }
                    }
                }
            }
        }
    }
}

fn earlier_finding(it: &EarlierFinding) -> Markup {
    let finding = &it.raised.finding;
    html! {
        div.past {
            p {
                span.badge { (plain(&finding.severity.to_lowercase())) } " "
                @if let Some((how, _)) = &it.closed { span.badge.good { (how) } " " }
                code.faint { (plain(&finding.place())) }
            }
            (markdown::words(&finding.text()))
            @for said in it.replies.iter().chain(it.closed.iter().flat_map(|(_, why)| why)) { (threads::reply(said)) }
        }
    }
}

fn verdict(review: &PastReview, who: &str, words: &str) -> Markup {
    let (tone, what) = match review.route.marker() {
        Marker::Passed => ("good", "approved"),
        Marker::Issues => ("bad", "requested changes"),
        Marker::Findings => ("warn", "commented"),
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
    // What the author wrote about this very change comes before what a tracker's file gathered.
    let (commits, others): (Vec<_>, Vec<_>) =
        release.account.iter().partition(|it| it.source.starts_with("commit "));
    let rest = commits.into_iter().chain(others).map(|it| (it.source.clone(), &it.text));
    let parts = Vec::from_iter(comments.chain(rest));
    let is_a_tools_mark = |line: &&str| {
        line.starts_with("<!--") && line.ends_with("-->") && line.split_whitespace().count() <= 3
    };
    let without_marks =
        |text: &str| Vec::from_iter(text.lines().filter(|line| !is_a_tools_mark(line))).join("\n");
    html! {
        @if let Some(why) = &release.refused_reason { p { "It stays withheld: " (plain(why)) "." } }
        @else if parts.is_empty() { p.faint { "The author wrote none." } }
        div.clamp {
            @for (source, text) in parts { div.part { p.faint { (plain(&source)) } (markdown::words(&without_marks(text))) } }
            @for name in &release.only_named { p.faint { "Not shown: " (plain(name)) } }
        }
        button.link type="button" data-do="unclamp" hidden { "Show all of it" }
    }
}
