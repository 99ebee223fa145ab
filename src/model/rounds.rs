//! The loop's memory: findings, from the round that raises one to the round that closes it.

use once_cell::unsync::Lazy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::review::{Anchor, Answer, Case, LineRange, Objections, ReviewFinding, Rules};
use crate::git::RepoPath;
use crate::support::text;

/// How much a finding matters, in words common to all protocols.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// No defect: a confirmation, or a thing that could not be judged.
    Note,
    Minor,
    Major,
    Blocker,
}

/// What a finding obliges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Duty {
    /// It stays open until a verdict resolves it.
    Fix,
    /// It is filed for later, once.
    FollowUp,
    None,
}

/// A finding as a verdict records it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Raised {
    /// The same in every round and every clone.
    pub id: String,
    pub level: Level,
    pub duty: Duty,
    /// The round that first raised it.
    pub round: usize,
    /// True where this verdict did not raise it, and only left it open.
    pub carried: bool,
    pub finding: ReviewFinding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
}

/// A finding that obliged something, as it stands now.
#[derive(Clone)]
pub struct Tracked {
    pub raised: Raised,
    pub is_open: bool,
    /// The cited line has been edited or removed.
    pub is_gone: bool,
    /// Every place at which it has been listed.
    places: Vec<(RepoPath, Option<LineRange>)>,
    /// The verdicts that have raised or carried it, and that no resolving verdict has seen.
    raised_by: Vec<String>,
}

/// An open finding, at its present line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OpenFinding {
    pub id: String,
    pub file: Option<RepoPath>,
    /// Null where the line is gone, or none was cited.
    pub line: Option<usize>,
    pub line_gone: bool,
    /// Where the last verdict listed it.
    pub was: String,
    pub severity: String,
    pub level: Level,
    pub round: usize,
    pub text: String,
}

impl OpenFinding {
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            _ if self.line_gone => format!("{} (line gone)", self.was),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => self.was.clone(),
        }
    }
}

impl Tracked {
    pub fn all(history: &History) -> Vec<Tracked> {
        let mut all: Vec<Tracked> = Vec::new();
        for record in history.verdicts() {
            let Some(review) = &record.review else { continue };
            let seen = Lazy::new(|| history.followed_by(|later| later.id == record.id));
            for tracked in
                all.iter_mut().filter(|tracked| review.resolved.contains(&tracked.raised.id))
            {
                tracked.raised_by.retain(|id| !seen.contains(id.as_str()));
                tracked.is_open &= !tracked.raised_by.is_empty();
            }
            for raised in review.findings.iter().filter(|raised| raised.duty != Duty::None) {
                let earlier = all
                    .iter()
                    .position(|tracked| tracked.raised.id == raised.id)
                    .map(|index| all.remove(index));
                let (mut places, mut raised_by) =
                    earlier.map(|tracked| (tracked.places, tracked.raised_by)).unwrap_or_default();
                raised_by.push(record.id.clone());
                places.extend(raised.finding.file.clone().map(|file| (file, raised.finding.line)));
                all.push(Tracked {
                    raised: raised.clone(),
                    is_open: raised.duty == Duty::Fix,
                    is_gone: false,
                    places,
                    raised_by,
                });
            }
        }
        all
    }

    /// Notes where the cited line is now.
    pub fn move_to(&mut self, file: RepoPath, line: Option<LineRange>, anchor: Option<Anchor>) {
        (self.raised.finding.file, self.raised.finding.line, self.raised.anchor) =
            (Some(file), line, anchor);
    }

    pub fn as_open(&self) -> Option<OpenFinding> {
        let Raised { id, finding, level, round, .. } = self.is_open.then_some(&self.raised)?;
        let was = self.places.last().map(|(file, line)| {
            ReviewFinding { file: Some(file.clone()), line: *line, ..Default::default() }.place()
        });
        Some(OpenFinding {
            id: id.clone(),
            file: finding.file.clone(),
            line: finding.line.map(|line| line.first).filter(|_| !self.is_gone),
            line_gone: self.is_gone,
            was: was.unwrap_or_default(),
            severity: finding.severity.clone(),
            level: *level,
            round: *round,
            text: finding.text(),
        })
    }

    fn is_now_at(&self, file: &Option<RepoPath>, line: Option<LineRange>) -> bool {
        !self.is_gone
            && self.raised.finding.file == *file
            && first(self.raised.finding.line) == first(line)
    }

    pub fn has_been_at(&self, file: &Option<RepoPath>, line: Option<LineRange>) -> bool {
        self.is_now_at(file, line)
            || self
                .places
                .iter()
                .any(|place| Some(&place.0) == file.as_ref() && first(place.1) == first(line))
    }
}

fn first(lines: Option<LineRange>) -> Option<usize> {
    lines.map(|lines| lines.first)
}

/// The ids of the open findings that `answers` and `--resolved` close, and of those confirmed open.
pub fn answered(
    answers: &[Answer],
    case: &Case,
    objections: &mut Objections,
) -> (Vec<String>, Vec<String>) {
    let open = || case.tracked.iter().filter(|tracked| tracked.is_open);
    let (mut resolved, mut unresolved): (Vec<String>, Vec<String>) = Default::default();
    for id in case.resolved {
        let named: Vec<String> = open()
            .map(|tracked| tracked.raised.id.clone())
            .filter(|open| id == "all" || open == id)
            .collect();
        if named.is_empty() && id != "all" {
            objections.refuse("resolved", format!("--resolved names {id}, which is not an open finding; `git review-brief log` lists them"));
        }
        resolved.extend(named);
    }
    // Answers that echo the last review's lines are all read that way, or one finding's old line
    // could be taken for the line that another has moved to.
    let as_listed_now = answers.iter().all(|answer| {
        !answer.id.is_empty() || open().any(|tracked| tracked.is_now_at(&answer.file, answer.line))
    });
    for (index, answer) in answers.iter().enumerate() {
        let label = format!("prior_findings[{index}]");
        objections.one_of(
            "prior-findings",
            &format!("the status of {label}"),
            &answer.status,
            &["resolved", "unresolved"],
        );
        let unanswered = || {
            open().filter(|tracked| {
                !resolved.contains(&tracked.raised.id) && !unresolved.contains(&tracked.raised.id)
            })
        };
        let is_here = |tracked: &&Tracked| {
            answer.file.is_some() && tracked.has_been_at(&answer.file, answer.line)
        };
        let by_place = || {
            unanswered()
                .filter(is_here)
                .min_by_key(|tracked| tracked.is_now_at(&answer.file, answer.line) != as_listed_now)
        };
        let by_id = case.tracked.iter().find(|tracked| tracked.raised.id == answer.id);
        match by_id
            .or_else(by_place)
            .filter(|tracked| tracked.is_open)
            .map(|tracked| tracked.raised.id.clone())
        {
            Some(id) if answer.status == "resolved" => resolved.push(id),
            Some(id) => unresolved.push(id),
            None => {
                objections.warn(format!("{label} matches no open finding"));
                // It still says that something is wrong, which no accept may pass over.
                unresolved.extend((answer.status == "unresolved").then(|| label.clone()));
            }
        }
    }
    resolved.sort();
    resolved.dedup();
    resolved.retain(|id| !unresolved.contains(id));
    (resolved, unresolved)
}

/// This verdict's findings, then the open ones that it neither resolves nor raises again.
pub fn raise(
    findings: &[ReviewFinding],
    resolved: &mut Vec<String>,
    confirmed_open: &[String],
    rules: &dyn Rules,
    case: &Case,
) -> Vec<Raised> {
    let mut raised: Vec<Raised> = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let is_it = |tracked: &&Tracked| {
            let same_place = match finding.file {
                Some(_) => {
                    tracked.is_now_at(&finding.file, finding.line)
                        || (tracked.is_gone && tracked.has_been_at(&finding.file, finding.line))
                }
                None => tracked.raised.finding.text() == finding.text(),
            };
            tracked.raised.id == finding.id
                || (same_place && rules.is_same(&tracked.raised.finding, finding))
        };
        let was_carried = |tracked: &Tracked| {
            tracked.raised.duty == Duty::Fix
                && (is_it(&tracked) || tracked.has_been_at(&finding.file, finding.line))
        };
        let is_new = case.round > 1 && !case.tracked.iter().any(was_carried);
        let mut duty = rules.duty(finding, is_new);
        let mut earlier = case
            .tracked
            .iter()
            .filter(is_it)
            .filter(|tracked| raised.iter().all(|taken| taken.id != tracked.raised.id));
        // A lesser finding on the same line does not quietly take a graver one's place.
        let level = rules.level(finding).unwrap_or(Level::Note);
        let is_meant = |tracked: &Tracked| {
            level >= tracked.raised.level || confirmed_open.contains(&tracked.raised.id)
        };
        let again = match duty {
            Duty::Fix => earlier.find(|tracked| {
                tracked.is_open
                    && (tracked.raised.id == finding.id
                        || (is_meant(tracked) && !resolved.contains(&tracked.raised.id)))
            }),
            Duty::FollowUp => earlier
                .find(|tracked| {
                    tracked.raised.duty == Duty::FollowUp && tracked.raised.level >= level
                })
                .inspect(|_| duty = Duty::None),
            Duty::None => None,
        };
        let seed = format!(
            "{}\n{}\n{index}\n{}\n{}",
            case.change_id,
            case.reviewer.name,
            finding.place(),
            finding.text()
        );
        let id = again.map_or_else(
            || format!("f-{}", text::short_digest(seed, 10)),
            |tracked| tracked.raised.id.clone(),
        );
        resolved.retain(|closed| *closed != id);
        raised.push(Raised {
            id,
            level,
            duty,
            round: again.map_or(case.round, |tracked| tracked.raised.round),
            carried: false,
            anchor: finding
                .file
                .as_ref()
                .zip(finding.line)
                .filter(|_| duty != Duty::None)
                .and_then(|(file, line)| case.tree.anchor(file, line.first)),
            finding: finding.clone(),
        });
    }
    let is_left = |tracked: &&Tracked| {
        tracked.is_open
            && !resolved.contains(&tracked.raised.id)
            && raised.iter().all(|new| new.id != tracked.raised.id)
    };
    let carried: Vec<Raised> = case
        .tracked
        .iter()
        .filter(is_left)
        .map(|tracked| Raised { carried: true, ..tracked.raised.clone() })
        .collect();
    raised.extend(carried);
    raised
}
