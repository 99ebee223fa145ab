//! What stands above the patches: the assignment, the gate's state, and the reviews so far.

use maud::{Markup, html};

use super::{Icon, Scene, markdown, name_of, plain, state_badge, verdicts};
use crate::gate::State;
use crate::git::{self, Stage};
use crate::model::brief::{Brief, Details};
use crate::model::check_results::Outcome;
use crate::support::text::{count, joined, some_of};
use crate::web::review::Review;
use crate::workspace::status::{Status, Turn};

pub fn all(scene: &Scene) -> Markup {
    let review = &*scene.review;
    let brief = &review.brief;
    // The card says itself that there is no assignment.
    let problems =
        brief.findings.iter().filter(|it| !it.starts_with("no-assignment")).chain(&review.warnings);
    let problems = Vec::from_iter(problems);
    html! {
        section #overview.card.familiar[scene.is_since || review.reader.verdict.is_some() || review.reader.is_author] aria-label="Assignment" tabindex="-1" {
            (assignment(brief))
            ul.facts {
                li {
                    (extent(review))
                    @if !review.whole.common_owners.is_empty() { " It is owned by " (plain(&some_of(&review.whole.common_owners, 8))) "." }
                }
                @if brief.details.files_left_to_others > 0 {
                    li { "Your verdict is about the files below, and not about " (count(brief.details.files_left_to_others, "other")) "." }
                }
                li #gate { span.faint { "Asking the gate…" } }
                (checks(&brief.details))
                @if review.reader.verdict.is_none() && !review.reader.is_author { (withheld(brief)) }
                @for file in &brief.details.left_out { li { "Left out: " code { (name_of(&file.path)) } " (" (file.reason) ")" } }
            }
            @if !problems.is_empty() {
                details.problems open[problems.len() <= 2] {
                    summary { (count(problems.len(), "warning")) " about this brief" }
                    ul { @for problem in problems { li { (plain(problem)) } } }
                }
            }
        }
        (verdicts::so_far(scene))
        div #general {}
    }
}

fn assignment(brief: &Brief) -> Markup {
    let Details { assignments, reviews, parents, items, .. } = &brief.details;
    let with_criteria = |text: &str, criteria: &[String]| {
        markdown::words(
            &criteria.iter().fold(format!("{text}\n"), |text, it| format!("{text}\n- {it}")),
        )
    };
    html! {
        @if assignments.is_empty() {
            p.faint { "This branch names no assignment, so judge the change on its own terms." }
        } @else {
            div.clamp {
                @for (assignment, item) in assignments.iter().zip(items) {
                    p.eyebrow { "Assignment " code title=(plain(&assignment.source)) { (plain(&assignment.item)) } }
                    @if !item.title.is_empty() { h2 { (plain(&item.title)) } }
                    (markdown::words(assignment.text.strip_prefix(&item.title).unwrap_or(&assignment.text)))
                    @if let Some(plan) = &assignment.plan { p.eyebrow { "Plan" } (markdown::words(plan)) }
                }
                @for covered in reviews {
                    p.eyebrow { "Under review " code { (plain(&covered.bead)) } }
                    (with_criteria(&covered.assignment, &covered.criteria))
                }
                @for parent in parents {
                    p.eyebrow { "Part of " code { (plain(&parent.id)) } }
                    (with_criteria(&parent.assignment, &parent.criteria))
                }
            }
            button.link type="button" data-do="unclamp" hidden { "Show all of it" }
        }
    }
}

fn extent(review: &Review) -> Markup {
    let brief = &review.brief;
    let is_id = brief.base_ref.len() >= 12 && brief.base_ref.bytes().all(|c| c.is_ascii_hexdigit());
    html! {
        "You are " b { (plain(&review.reader.identity.name)) }
        @if review.reader.is_author { ", an author of " } @else { ", reviewing " }
        (count(brief.details.commits, "commit"))
        @if has_uncommitted_work(review) { " and uncommitted work" }
        @if let Some(branch) = &review.project.branch { " on " code { (plain(branch)) } }
        " since " code { @if is_id { (git::short(&brief.base_ref)) } @else { (plain(&brief.base_ref)) } }
         "."
    }
}

fn has_uncommitted_work(review: &Review) -> bool {
    review.change.reviewable_files().any(|file| file.stage != Stage::Committed)
}

fn checks(details: &Details) -> Markup {
    html! {
        @for check in &details.checks {
            @let tone = match check.outcome { Outcome::Passed => "good", Outcome::Failed => "bad", Outcome::NotRun => "warn" };
            li { span.badge.(tone) { (check.outcome.to_string().to_lowercase()) } " " code { (plain(&check.command)) } }
        }
        @for survivor in details.mutation.iter().flat_map(|run| &run.survivors) {
            li {
                span.badge.warn { "passes without the change" } " "
                a href=(super::anchor(&survivor.file, Some(survivor.line))) { (plain(&survivor.test)) }
            }
        }
    }
}

fn withheld(brief: &Brief) -> Markup {
    let files = brief.changed.iter().filter(|file| !file.judged).map(|file| name_of(&file.path));
    let parts =
        ["the commit messages".to_owned()].into_iter().chain(brief.details.withheld.clone());
    html! {
        li.faint { (Icon::Lock) " What the author wrote about the change opens after your verdict (" (plain(&some_of(parts.chain(files), 6))) ")." }
    }
}

/// The state that `status` gives, and who is awaited.
pub fn gate(review: &Review, status: &Status) -> Markup {
    let items = status.items.iter().filter(|item| item.state == status.state);
    let reasons: Vec<&String> = match status.state {
        // The verdicts and the findings are on the page already.
        State::Rejected | State::Unreviewed => review.feedback.obstacles.iter().collect(),
        _ => items.map(|item| &item.reason).chain(&status.exemption).collect(),
    };
    html! {
        (state_badge(status.state)) " "
        @if has_uncommitted_work(review) { "That is the state of the commits alone. " }
        @match status.turn {
            Turn::Author => "Waiting for the author.",
            Turn::Reviewer => {
                @let awaited = status.awaited.iter().map(|it| {
                    let who = if it.who == review.reader.identity.name { "you" } else { &it.who };
                    match it.paths.is_empty() {
                        true => who.to_owned(),
                        false => format!("{who} (for {})", some_of(&it.paths, 2)),
                    }
                });
                "Waiting for " (plain(&joined(awaited))) "."
            }
            _ => @if status.commits > 0 { "It may land." },
        }
        @for reason in reasons { " " span.faint.sentence { (plain(reason.trim_end_matches('.'))) "." } }
    }
}
