//! `feedback`: the latest review, as its author works from it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::views::{self, route_style, route_words};
use super::{Command, Console, Output};
use crate::gate::State;
use crate::git::RepoPath;
use crate::model::brief::PastReview;
use crate::model::raised::Raised;
use crate::model::record::{Judgement, Record};
use crate::model::review::reply;
use crate::model::rounds::{DismissedFinding, OpenFinding, Tracked};
use crate::model::verdict::{Marker, Route};
use crate::render::{self, FAINT, NamedSchema, PLAIN, Page, STRONG, View, WARN};
use crate::support::error::Result;
use crate::support::markdown;
use crate::support::next::Next;
use crate::support::text::{count, joined, one_line};
use crate::workspace::Workspace;
use crate::workspace::brief::earlier_rounds;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

/// Print the latest review, and each finding at its present line
#[derive(clap::Args)]
pub struct FeedbackArgs {
    #[command(flatten)]
    selection: Selection,
}

impl Command for FeedbackArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Feedback>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let subject =
            Subject::open(workspace, &Selection { records_suffice: true, ..self.selection })?;
        let folder = subject.project.paths_for(workspace, b".").into_iter().next();
        let feedback = Feedback { folder: folder.unwrap_or_default(), ..Feedback::of(&subject)? };
        let next = feedback.next(&subject);
        let unproven = subject.history()?.latest().filter(|latest| latest.is_unproven_pass());
        let left_out = unproven.map(|pass| {
            format!(
                "a pass in the name of {} is left out: it has no good signature",
                pass.reviewer.name
            )
        });
        Ok(Output::reading(feedback)
            .warnings(subject.all_warnings())
            .warnings(Vec::from_iter(left_out))
            .next(next))
    }
}

/// What the command prints at the root of the checkout.
pub fn text(subject: &Subject) -> Result<String> {
    let feedback = Feedback::of(subject)?;
    Ok(render::plain(&feedback, &feedback.next(subject)))
}

#[derive(Serialize, JsonSchema)]
pub struct Feedback {
    pub items: Vec<String>,
    /// The last verdict of each reviewer of the latest round, latest first.
    pub reviews: Vec<PastReview>,
    /// The open findings of every round, then the others of those reviews.
    pub findings: Vec<Finding>,
    /// What else holds the change up, such as a rejection in a tracker comment or a check.
    pub obstacles: Vec<String>,
    /// The findings that were waived or refuted.
    pub dismissed_findings: Vec<DismissedFinding>,
    /// Each of `reviews`, as a person reads it.
    #[serde(skip)]
    pub in_words: Vec<String>,
    /// The user's folder. The text gives paths from there, so that an editor can open them.
    #[serde(skip)]
    folder: RepoPath,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    #[serde(flatten)]
    pub finding: OpenFinding,
    /// Whether it holds up a pass.
    pub open: bool,
    /// The reviewer's evidence, and their code for a fix.
    #[serde(skip)]
    pub details: String,
}

impl Finding {
    fn new(finding: OpenFinding, open: bool, raised: Option<&Raised>) -> Finding {
        let details = raised.map(|Raised { finding, .. }| {
            paragraphs([("Evidence: ", &*finding.evidence), ("Suggested fix:\n", &finding.fix)])
        });
        Finding { finding, open, details: details.unwrap_or_default() }
    }
}

/// Each text that is not empty, after its label.
fn paragraphs<'a>(parts: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let parts = parts.into_iter().filter(|(_, text)| !text.trim().is_empty());
    Vec::from_iter(parts.map(|(label, text)| format!("{label}{}", text.trim_end()))).join("\n")
}

/// A review with its JSON put into words. The findings are left out, since they are listed apart.
pub fn in_words(judgement: &Judgement) -> String {
    let text = &judgement.text;
    let Some(review) = &judgement.structured else { return text.clone() };
    let fences = markdown::fences(text);
    let prose = match fences.iter().rfind(|fence| reply::looks_like_review(fence.body)) {
        Some(json) => [&text[..json.span.start], &text[json.span.end..]].concat(),
        None if fences.is_empty() && reply::looks_like_review(text) => {
            Marker::opening(text).and(text.lines().next()).unwrap_or_default().to_owned()
        }
        // It is in a protocol's own Markdown.
        None => return text.clone(),
    };
    let mut rows = Vec::new();
    for row in review.criteria.iter().filter(|row| row.status != "pass") {
        rows.push(format!("Criterion {}, {}: {}", row.index, row.status, row.note));
    }
    for row in review.rubric.iter().filter(|row| row.status != "pass") {
        rows.push(format!("Rubric, {} fails: {}", row.item, row.evidence));
    }
    for answer in review.prior_findings.iter().filter(|it| it.status == "unresolved") {
        rows.push(format!("Still open: {} {}", answer.id, answer.note));
    }
    let summary = if prose.contains(&review.summary) { "" } else { &review.summary };
    let proposal = review.harness_proposal.as_ref().map_or("", |it| &it.rationale);
    let mut parts = vec![("", prose.trim()), ("", summary)];
    parts.extend(rows.iter().map(|row| ("", row.as_str())));
    parts.extend([("Amend the plan: ", &*review.amendment), ("That avoids: ", &review.avoids)]);
    parts.extend(review.keep.iter().map(|text| ("Keep: ", text.as_str())));
    parts.extend(review.residual_risks.iter().map(|text| ("Risk: ", text.as_str())));
    parts.extend(review.fixes.iter().map(|text| ("Suggested fix:\n", text.as_str())));
    parts.push(("Change the harness: ", proposal));
    paragraphs(parts)
}

impl Feedback {
    pub fn of(subject: &Subject) -> Result<Feedback> {
        let (history, tracked) = (subject.history()?, subject.tracked()?);
        // Anybody can write an unsigned pass under any name, so one takes no rejection out of sight.
        let trusted = || history.verdicts().rev().filter(|verdict| !verdict.is_unproven_pass());
        let last_round = trusted().next().map_or("", |latest| &latest.change_id);
        let mut verdicts: Vec<&Record> = Vec::new();
        for verdict in trusted().filter(|verdict| verdict.change_id == last_round) {
            // What a reviewer has taken back needs no work.
            if verdicts.iter().all(|later| later.reviewer != verdict.reviewer) {
                verdicts.push(verdict);
            }
        }
        // Whatever blocks is shown, of any round or item.
        for verdict in tracked.iter().filter(|it| it.is_open).filter_map(|it| it.origin.as_deref())
        {
            let is_told = |shown: &&Record| shown.id == verdict.id;
            let needs_its_words = verdicts.is_empty() || verdict.whole_change_finding().is_some();
            if needs_its_words && !verdicts.iter().any(is_told) {
                verdicts.push(verdict);
            }
        }
        let open = tracked.iter().filter(|it| it.is_open);
        let mut feedback = Feedback {
            items: subject.ids(),
            obstacles: obstacles(subject)?,
            reviews: Vec::new(),
            findings: open.map(|it| Finding::new(it.listed(), true, Some(&it.raised))).collect(),
            in_words: Vec::new(),
            dismissed_findings: tracked.iter().filter_map(Tracked::as_dismissed).collect(),
            folder: RepoPath::default(),
        };
        for verdict in &verdicts {
            feedback.reviews.push(earlier_rounds::past_review(subject, verdict)?);
            feedback.in_words.push(verdict.review.as_ref().map(in_words).unwrap_or_default());
        }
        // A reviewer who adds to a verdict, as after reading the account, takes back none of its nits.
        let is_added_to = |earlier: &&Record| {
            verdicts.iter().any(|it| {
                it.id != earlier.id
                    && it.reviewer == earlier.reviewer
                    && (earlier.is(Route::Accept) || !it.is(Route::Accept))
            })
        };
        let of_round = trusted().map(|it| &**it).filter(|it| it.change_id == last_round);
        let added_to = of_round.filter(is_added_to).filter(|it| !it.is_by_agent());
        for verdict in verdicts.iter().copied().chain(added_to) {
            for finding in earlier_rounds::other_findings(subject, verdict)? {
                if feedback.findings.iter().any(|it| it.finding.id == finding.id) {
                    continue;
                }
                let raised = verdict.findings().iter().find(|raised| raised.id == finding.id);
                feedback.findings.push(Finding::new(finding, false, raised));
            }
        }
        Ok(feedback)
    }

    fn next(&self, subject: &Subject) -> Vec<Next> {
        let mut next = Vec::new();
        if self.reviews.is_empty() {
            let may_lack_them = subject.selection.range.pr.is_none();
            if may_lack_them && subject.workspace.config().default_remote().is_some() {
                next.push(Next::ours("fetch what others recorded", ["sync", "--fetch-only"]));
            }
            let status = Next::ours("see which items have a verdict", ["status"]);
            next.push(status.with(subject.selection.range.flags()));
        }
        if let Some(first) = self.findings.iter().find(|listed| listed.open) {
            let reply = Next::ours("if a finding is wrong, say why", ["reply", &first.finding.id]);
            let reply = reply.with(subject.item_arguments()).with(subject.selection.flags());
            next.push(reply.with(["-m", "TEXT"]));
        }
        next
    }

    fn write_obstacles(&self, page: &mut Page) {
        if !self.obstacles.is_empty() {
            page.heading("Also in the way", "");
        }
        self.obstacles.iter().for_each(|obstacle| page.line(obstacle));
    }

    /// `path:line: severity: text`, which is how editors expect a compiler's message.
    fn write_finding(&self, Finding { finding, details, .. }: &Finding, page: &mut Page) {
        let place = match (&finding.file, finding.line.or(finding.last_line)) {
            (Some(file), Some(line)) => format!("{}:{line}: ", from_folder(&self.folder, file)),
            (Some(file), None) => format!("{}: ", from_folder(&self.folder, file)),
            (None, _) => "the whole change: ".to_owned(),
        };
        let (opening, rest) = finding.text.split_once("\n\n").unwrap_or((&finding.text, ""));
        let gone = if finding.line_gone { ", on a line that has changed since" } else { "" };
        page.row(&[
            (STRONG, &place),
            (WARN, &finding.severity),
            (PLAIN, &format!(": {}", one_line(opening))),
            (FAINT, &format!("  ({}{gone})", finding.id)),
        ]);
        page.quote(rest);
        page.quote(details);
        views::answers(finding, page);
    }
}

/// What holds the change up and is no finding, and is not only the want of a review.
fn obstacles(subject: &Subject) -> Result<Vec<String>> {
    if subject.change.is_err() {
        return Ok(Vec::new());
    }
    let answer = subject.project.judge(&subject.at_the_gate()?)?;
    let others = answer.into_iter().flat_map(|answer| answer.obstacles);
    let others = others.filter(|it| it.state == State::Pending || it.record.is_none());
    Ok(Vec::from_iter(others.map(|obstacle| obstacle.reason).collect::<BTreeSet<_>>()))
}

/// The way from `folder` to `file`.
fn from_folder(folder: &RepoPath, file: &RepoPath) -> RepoPath {
    let shared = folder.parts().zip(file.parts()).take_while(|(a, b)| a == b).count();
    let up = folder.parts().skip(shared).map(|_| &b".."[..]);
    up.chain(file.parts().skip(shared)).fold(RepoPath::default(), |path, part| path.join(part))
}

impl View for Feedback {
    const SCHEMA: &'static str = "feedback";

    fn write(&self, page: &mut Page) {
        let items = format!(" — {}", joined(&self.items));
        let Some(latest) = self.reviews.first() else {
            page.row(&[(STRONG, "FEEDBACK"), (PLAIN, &items), (PLAIN, ": no verdict yet")]);
            return self.write_obstacles(page);
        };
        let open = self.findings.iter().filter(|listed| listed.open).count();
        let is_held = open > 0 && latest.route == Route::Accept;
        let but =
            if is_held { format!(", but {}", count(open, "open finding")) } else { String::new() };
        page.row(&[
            (STRONG, "FEEDBACK"),
            (PLAIN, &format!("{items}, round {}: ", latest.round)),
            (route_style(latest.route), &route_words(latest.route, &latest.native_route)),
            (WARN, &but),
        ]);
        if !latest.current {
            page.styled(FAINT, "the code has changed since; each line is given as it is now");
        }
        for (review, words) in self.reviews.iter().zip(&self.in_words) {
            let route = route_words(review.route, &review.native_route);
            page.heading("Review", format_args!("by {}: {route}", review.reviewer));
            page.quote(words);
        }
        for (open, title, note) in [
            (true, "Open findings", "fix each, or reply to it"),
            (false, "Other findings", "they hold nothing up"),
        ] {
            let mut findings = self.findings.iter().filter(|listed| listed.open == open).peekable();
            if findings.peek().is_some() {
                page.heading(title, note);
            }
            findings.for_each(|listed| self.write_finding(listed, page));
        }
        self.write_obstacles(page);
        views::dismissed_findings(&self.dismissed_findings, "they need no fix", page);
    }
}
