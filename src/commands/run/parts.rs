//! A change that is too large for one prompt: a reviewer for each part, and one that settles.
//!
//! The settling reviewer has not read the patch, so it may not overlook what a part objected to. An
//! objection that it neither raises nor dismisses refuses its accept, and is added to its rejection.

use std::path::Path;

use super::panel::{Answer, Question};
use super::patch::FilePatch;
use super::prompt::Material;
use super::reviewer::Reviewer;
use crate::git::RepoPath;
use crate::model::judging::{ReviewedTree, Rules, citations};
use crate::model::raised::{Level, Raised};
use crate::model::review::{Review, ReviewFinding, printed, reply};
use crate::model::verdict::{Marker, Route};
use crate::support::error::Result;
use crate::support::{limits, markdown, text};

const PART_PROMPT: &str = include_str!("part.md");
const SETTLE_PROMPT: &str = include_str!("settle.md");

/// How much of a part's prose the settling reviewer is given.
const LONGEST_PROSE: usize = 4000;

pub fn questions<'a>(
    material: &Material,
    parts: &[Vec<FilePatch>],
    reviewer: &Reviewer<'a>,
    room: &'a Path,
) -> Vec<Question<'a>> {
    let question = |(index, part): (usize, &Vec<FilePatch>)| {
        let role = format!("part {} of {}", index + 1, parts.len());
        let patch = material.patch_section(&format!("The patch, {role}"), part);
        let prompt = format!("{PART_PROMPT}{}{patch}", material.context(""));
        Question { role, reviewer: reviewer.clone(), prompt, folder: Some(room), read }
    };
    parts.iter().enumerate().map(question).collect()
}

fn read(reply: &str) -> Result<Review, String> {
    match reply::read(reply)? {
        Some(review) if review.findings().len() > limits::FINDINGS => {
            Err(format!("report at most {} findings", limits::FINDINGS))
        }
        Some(review) if review.promoted_findings.is_some() => Ok(review),
        None if Marker::opening(reply).is_some() => Ok(Review::default()),
        _ => Err("end with a JSON block that has `findings`".to_owned()),
    }
}

/// What the parts found, with each place listed once.
#[derive(Default)]
pub struct Findings(Vec<Merged>);

struct Merged {
    /// The first objection that was reported at this place, or else the first finding.
    first: ReviewFinding,
    wordings: Vec<String>,
    is_objection: bool,
}

impl Findings {
    pub fn merge(answers: &[Answer], rules: &dyn Rules, tree: &dyn ReviewedTree) -> Findings {
        let mut all = Findings::default();
        let is_known = |path: &RepoPath| tree.line_count(path).is_some();
        for Answer { review, text } in answers {
            let mut has_objected = false;
            for mut finding in review.findings().iter().cloned() {
                citations::normalize_place(&mut finding.file, &mut finding.line, is_known);
                // A severity that we do not know is taken seriously.
                let is_minor = ["nit", "question"]
                    .contains(&finding.severity.to_lowercase().as_str())
                    || rules.level(&finding).is_some_and(|level| level < Level::Major);
                let is_objection = !is_minor && finding.kind != "counter";
                has_objected |= is_objection;
                all.add(finding, is_objection);
            }
            if !has_objected && rejects(review, text, rules) {
                let claim = text::clipped(text, LONGEST_PROSE);
                all.add(ReviewFinding { claim, ..ReviewFinding::default() }, true);
            }
        }
        all
    }

    fn add(&mut self, finding: ReviewFinding, is_objection: bool) {
        let said = [finding.severity.as_str(), &finding.text(), &finding.evidence];
        let said: Vec<String> =
            said.iter().filter(|it| !it.is_empty()).map(|it| text::one_line(it)).collect();
        let wording = said.join(": ");
        let is_same = |merged: &&mut Merged| {
            is_same_place(&merged.first, &finding)
                && (finding.line.is_some() || merged.first.text() == finding.text())
        };
        match self.0.iter_mut().find(is_same) {
            Some(merged) => {
                if is_objection && !merged.is_objection {
                    (merged.first, merged.is_objection) = (finding, true);
                }
                if !merged.wordings.contains(&wording) {
                    merged.wordings.push(wording);
                }
            }
            None => self.0.push(Merged { first: finding, wordings: vec![wording], is_objection }),
        }
    }

    /// What the settling reviewer is told. The findings' excerpts take at most `budget` bytes.
    pub fn section(
        &self,
        parts: &[Vec<FilePatch>],
        answers: &[Answer],
        mut budget: usize,
    ) -> String {
        let mut section = SETTLE_PROMPT.to_owned();
        for (index, (part, answer)) in parts.iter().zip(answers).enumerate() {
            let Review { summary, criteria, prior_findings, .. } = answer.review.clone();
            let summary = if summary.is_empty() { prose(&answer.text) } else { summary };
            let files: Vec<&RepoPath> = part.iter().map(|file| &file.path).collect();
            let report = serde_json::json!({
                "files": files, "summary": text::clipped(&summary, LONGEST_PROSE),
                "criteria": criteria, "earlier_findings": prior_findings,
            });
            let report = markdown::fenced("json", &text::pretty_json(&report));
            section += &format!("\n## Part {} of {}\n\n{report}", index + 1, parts.len());
        }
        for (index, Merged { first, wordings, is_objection }) in self.0.iter().enumerate() {
            let weight = if *is_objection { ", OBJECTION" } else { "" };
            let said = text::escaped_lines(&format!("{}\n{}", first.place(), wordings.join("\n")));
            let said = markdown::fenced("text", said.trim_start());
            section += &format!("\n## Finding {}{weight}\n\n{said}", index + 1);
            let cited =
                parts.iter().flatten().filter(|file| first.file.as_ref() == Some(&file.path));
            let excerpt: String =
                cited.filter_map(|file| Some(file.excerpt(first.line?.first))).collect();
            if (1..=budget).contains(&excerpt.len()) {
                budget -= excerpt.len();
                section += &markdown::fenced("diff", &excerpt);
            }
        }
        section
    }

    pub fn has_objections(&self) -> bool {
        self.0.iter().any(|merged| merged.is_objection)
    }

    /// The objections that a reply neither raises nor dismisses, each with its number.
    pub fn unanswered(&self, reply: &str, raised: &[Raised]) -> Vec<(usize, &ReviewFinding)> {
        let reply = printed::reply_in(reply).unwrap_or_default();
        // A program that is held to a schema can write prose only in the summary.
        let summary = reply::read(&reply).ok().flatten().map(|review| review.summary);
        let said = prose(&reply) + &summary.unwrap_or_default();
        let dismissed: Vec<usize> = said.lines().filter_map(dismissal).collect();
        let is_raised = |finding: &ReviewFinding| {
            let mut grave = raised.iter().filter(|it| it.level >= Level::Major);
            finding.file.is_some() && grave.any(|it| is_same_place(&it.finding, finding))
        };
        let numbered = (1..).zip(&self.0).filter(|(_, merged)| merged.is_objection);
        let objections = numbered.map(|(number, merged)| (number, &merged.first));
        objections.filter(|(number, it)| !dismissed.contains(number) && !is_raised(it)).collect()
    }
}

/// Whether a part says, in any way other than by a finding, that the change should not pass.
fn rejects(review: &Review, text: &str, rules: &dyn Rules) -> bool {
    Marker::opening(text).is_some_and(|marker| marker != Marker::Passed)
        || printed::contradiction(text).is_some()
        || reply::gives_two_verdicts(text)
        || (!review.verdict.is_empty() && rules.stated(review) != Route::Accept)
        || review.prior_findings.iter().any(|answer| answer.status == "unresolved")
}

fn is_same_place(a: &ReviewFinding, b: &ReviewFinding) -> bool {
    a.file == b.file && a.line.map(|line| line.first) == b.line.map(|line| line.first)
}

fn prose(reply: &str) -> String {
    let lines = markdown::lines(reply);
    lines.iter().filter(|line| !line.fenced).map(|line| format!("{}\n", line.text)).collect()
}

/// 3, for `Dismissed 3: the caller checks it`.
fn dismissal(line: &str) -> Option<usize> {
    let (label, reason) = markdown::list_item(line).unwrap_or(line).split_once(':')?;
    let number = markdown::name_of(label).strip_prefix("dismissed ")?.parse().ok()?;
    reason.contains(char::is_alphanumeric).then_some(number)
}
