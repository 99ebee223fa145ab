//! A verdict as the body of GitHub's request to create a review.
//!
//! GitHub refuses the whole review if one comment lies outside a hunk or one text is too long.
//! Everything that a person wrote goes in a fenced block, where it is only text. The one
//! exception is a suggestion, which GitHub offers to commit in place of the comment's lines.

use serde::Serialize;

use super::hunks::{Hunks, InDiff};
use super::{ReportInput, comment, findings};
use crate::gate::rights;
use crate::model::record::Record;
use crate::model::review::{LineRange, ReviewFinding};
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::{markdown, text};
use crate::workspace::identity;

/// In bytes. Together they stay below GitHub's 65,536 characters for one body.
const PROSE: usize = 20_000;
const FINDINGS: usize = 32_000;
const TABLE: usize = 5_000;
const SUGGESTION: usize = 10_000;
/// GitHub states no limit, but slows down a client that creates many comments at once.
const MOST_COMMENTS: usize = 50;
/// GitHub does not wrap a fenced block.
const WIDTH: usize = 100;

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

    let (mut comments, mut others) = (Vec::new(), Vec::new());
    for tracked in comment::gravest_first(input.findings) {
        let may_be_inline =
            tracked.dismissal.is_none() && !tracked.is_gone && comments.len() < MOST_COMMENTS;
        match hunks.place_of(&tracked.raised.finding) {
            Some(place) if may_be_inline => {
                let mut tracked = tracked.clone();
                let suggestion = match covers_cited_lines(&input, &hunks, &tracked)? {
                    true => take_suggestion(&mut tracked.raised.finding).unwrap_or_default(),
                    false => String::new(),
                };
                let body = inert(&describe(&tracked, verdict), FINDINGS) + &suggestion;
                comments.push(Comment { place, body })
            }
            _ => others.push(describe(tracked, verdict)),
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
        _ if is_by_author(&input)? => "COMMENT",
        Some(Route::Accept) if limit.is_none() => "APPROVE",
        _ if verdict.is_new_rejection() => "REQUEST_CHANGES",
        _ => "COMMENT",
    };
    let commit_id = committed.map(|change| change.head.to_string());
    Ok(text::pretty_json(&Request { commit_id, event, body, comments }))
}

/// GitHub lets an author neither approve their own pull request nor request changes on it.
/// An agent has no account there, so its verdict goes out as that of whoever started it.
fn is_by_author(input: &ReportInput) -> Result<bool> {
    let poster = input.latest.started_by.as_ref().unwrap_or(&input.latest.reviewer);
    let mut authors = identity::authors(input.subject)?;
    authors.assignees.clear();
    authors.of_uncommitted_work = None;
    Ok(identity::dependence(input.subject, &authors, poster).is_some())
}

/// Whether a comment lies on all the lines that the reviewer cited, as they were then. If not, a
/// suggestion would replace other code than it was written for.
fn covers_cited_lines(input: &ReportInput, hunks: &Hunks, tracked: &Tracked) -> Result<bool> {
    let finding = &tracked.raised.finding;
    let (Some(change), Some(file), Some(cited)) = (input.committed, &finding.file, finding.line)
    else {
        return Ok(false);
    };
    let is_in_diff = |line: usize| {
        let line = Some(LineRange { first: line, last: line });
        hunks.place_of(&ReviewFinding { line, ..finding.clone() }).is_some()
    };
    Ok(tracked.raised.round == input.latest.round
        && (cited.first..=cited.last).all(is_in_diff)
        && change.after.exists(file)?)
}

/// Takes the first `suggestion` block that can be posted out of the finding's text.
fn take_suggestion(finding: &mut ReviewFinding) -> Option<String> {
    for field in [&mut finding.action, &mut finding.claim] {
        let words = text::with_lf(field.clone());
        for fence in markdown::fences(&words) {
            let is_indented = words[fence.span.start..].starts_with(char::is_whitespace);
            if fence.tag != "suggestion" || !fence.closed || is_indented || !is_safe(fence.body) {
                continue;
            }
            *field = format!("{}{}", &words[..fence.span.start], &words[fence.span.end..]);
            return Some(match fence.body {
                // No line at all deletes the lines; an empty one would replace them.
                "" => "\n```suggestion\n```\n".to_owned(),
                code => format!("\n{}", markdown::fenced("suggestion", code)),
            });
        }
    }
    None
}

/// A suggestion is committed as it stands, so nothing in it can be cut, escaped or made invisible.
/// It must then hold no `@name`, no `/command` and no control character but a tab.
fn is_safe(code: &str) -> bool {
    let is_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    let untabbed = code.replace('\t', " ");
    code.len() <= SUGGESTION
        && text::escaped_lines(&untabbed) == untabbed
        && !code.split('@').skip(1).any(is_name)
        && !code.lines().any(|line| line.strip_prefix('/').is_some_and(is_name))
}

/// Why the gate would not take the verdict, if it is a pass.
fn shortfall(input: &ReportInput) -> Option<&'static str> {
    let (pass, requirements) = (input.latest, input.subject.project.policy.requirements());
    let faults = [
        (pass.is_unproven_pass(), "the pass has no good signature"),
        (!rights::is_independent_enough(&requirements, pass), "the pass is not independent"),
        (input.findings.iter().any(|it| it.is_open), "a finding is still open"),
        (pass.is_partial, "it is a pass on some of the files"),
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
fn inert(words: &str, most: usize) -> String {
    let words = text::escaped_lines(&text::with_lf(words.trim().to_owned()));
    let options =
        textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = comment::without_calls(&format!("\n{}", textwrap::fill(&words, options)));
    let block = markdown::fenced("text", &lines[1..lines.floor_char_boundary(most)]);
    match lines.len() > most {
        true => format!("{block}\nThe rest is cut. {}\n", comment::READ_ALL),
        false => block,
    }
}
