//! A verdict as the body of GitHub's request to create a review.
//!
//! GitHub refuses the whole review if one comment lies outside a hunk or one text is too long.
//! Everything that a person wrote goes in a fenced block, where it is only text.

use std::cmp::Reverse;

use serde::Serialize;

use super::hunks::{Hunks, InDiff};
use super::{ReportInput, comment, findings};
use crate::gate::rights;
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::{markdown, text};

/// In bytes. Together they stay below GitHub's 65,536 characters for one body.
const PROSE: usize = 20_000;
const FINDINGS: usize = 32_000;
const TABLE: usize = 5_000;
/// GitHub states no limit, but slows down a client that creates many comments at once.
const MOST_COMMENTS: usize = 50;
/// GitHub does not wrap a fenced block.
const WIDTH: usize = 100;
const CUT: &str = "\nThe rest is cut. `git review-brief report --format markdown` prints it all.\n";

#[derive(Serialize)]
struct Request {
    #[serde(skip_serializing_if = "Option::is_none")]
    commit_id: Option<String>,
    event: &'static str,
    body: String,
    comments: Vec<Comment>,
}

#[derive(Serialize)]
struct Comment {
    #[serde(flatten)]
    place: InDiff,
    body: String,
}

pub fn request(input: ReportInput) -> Result<String> {
    let (verdict, committed) = (input.latest, input.committed);
    let hunks = committed.map(Hunks::of).transpose()?.unwrap_or_default();
    let mut gravest_first: Vec<&Tracked> = input.findings.iter().collect();
    gravest_first
        .sort_by_key(|tracked| (tracked.dismissal.is_some(), Reverse(tracked.raised.level)));

    let (mut comments, mut others) = (Vec::new(), Vec::new());
    for tracked in gravest_first {
        let may_be_inline =
            tracked.dismissal.is_none() && !tracked.is_gone && comments.len() < MOST_COMMENTS;
        let words = describe(tracked, verdict);
        match hunks.place_of(&tracked.raised.finding) {
            Some(place) if may_be_inline => {
                comments.push(Comment { place, body: inert(&words, FINDINGS) })
            }
            _ => others.push(words),
        }
    }

    let mut body = body(&input, &others)?;
    let limit = match committed {
        None => Some(
            " and marks no line: the last commit does not hold the change that was reviewed".into(),
        ),
        Some(_) => shortfall(&input).map(|why| format!(": {why}")),
    };
    if let Some(limit) = &limit {
        body += &format!("\nThis approves nothing{limit}.\n");
        input.warnings.push(format!("the review approves nothing{limit}"));
    }
    let event = match verdict.route {
        Some(Route::Accept) if limit.is_none() => "APPROVE",
        _ if verdict.is_new_rejection() => "REQUEST_CHANGES",
        _ => "COMMENT",
    };
    let commit_id = committed.map(|change| change.head.to_string());
    Ok(text::pretty_json(&Request { commit_id, event, body, comments }))
}

/// Why the gate would not take the verdict, if it is a pass.
fn shortfall(input: &ReportInput) -> Option<&'static str> {
    let (pass, requirements) = (input.latest, input.subject.project.policy.requirements());
    let faults = [
        (pass.is_unproven_pass(), "the pass has no good signature"),
        (!rights::is_independent_enough(&requirements, pass), "the pass is not independent"),
        (input.findings.iter().any(|it| it.is_open), "a finding is still open"),
        (!pass.unread.is_empty(), "its reviewer could not read every file"),
    ];
    faults.into_iter().find_map(|(has_it, why)| (has_it && pass.is(Route::Accept)).then_some(why))
}

fn describe(tracked: &Tracked, verdict: &Record) -> String {
    let (id, finding) = (&tracked.raised.id, &tracked.raised.finding);
    let state = findings::state(tracked, verdict);
    let heading = format!("{} {} ({id}, {state})", finding.severity, finding.place());
    format!("{}\n{}", text::one_line(&heading), finding.text())
}

fn body(input: &ReportInput, findings: &[String]) -> Result<String> {
    let verdict = input.latest;
    let (Some(route), Some(review)) = (verdict.route, &verdict.review) else {
        return Ok(String::new());
    };
    let mut prose = vec![format!("{}. {}", text::joined(&verdict.items), comment::about(verdict))];
    prose.extend(verdict.overridden.iter().map(|reason| format!("Override: {reason}")));
    prose.extend(comment::resolved(review));
    prose.push(review.structured.as_ref().map_or(&review.text, |it| &it.summary).clone());
    let criteria = comment::criteria(verdict, &input.subject.items).into_iter().map(
        |[number, criterion, status, note]| format!("{number}. {status}: {criterion}\n{note}"),
    );
    let checks = input.checks()?.into_iter().map(|it| format!("{}: {}", it.outcome, it.command));

    let mut body =
        format!("## {}\n\n{}", route.marker().words(), inert(&prose.join("\n\n"), PROSE));
    for (title, entries, most) in [
        ("Findings", findings.to_vec(), FINDINGS),
        ("Criteria", criteria.map(|row| row.trim_end().to_owned()).collect(), TABLE),
        ("Checks", checks.collect(), TABLE),
    ] {
        if !entries.is_empty() {
            body += &format!("\n### {title}\n\n{}", inert(&entries.join("\n\n"), most));
        }
    }
    Ok(body)
}

/// At most `most` bytes of `words`, in a fenced block.
///
/// Bots read a comment's raw text, fenced or not. So an invisible character goes after the `@` of a
/// mention, and before the `/` of a command.
fn inert(words: &str, most: usize) -> String {
    let words = text::escaped_lines(&text::with_lf(words.trim().to_owned()));
    let options =
        textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = format!("\n{}", textwrap::fill(&words, options));
    let lines = lines.replace('@', "@\u{2060}").replace("\n/", "\n\u{2060}/");
    let shown = &lines[1..lines.floor_char_boundary(most)];
    markdown::fenced("text", shown) + if lines.len() > most { CUT } else { "" }
}
