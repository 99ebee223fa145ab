//! The loop's memory: findings, from the round that raises one to the round that closes it.

use std::collections::HashMap;

use once_cell::unsync::Lazy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::record::{Proof, Record, Remark};
use super::review::{Anchor, LineRange, ReviewFinding};
use crate::git::RepoPath;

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

impl Level {
    /// The severities that a person gives a finding, whatever the protocol.
    pub const COMMON: [(&str, Level); 3] =
        [("BLOCKER", Level::Blocker), ("IMPORTANT", Level::Major), ("NIT", Level::Minor)];

    pub fn of_common(severity: &str) -> Level {
        Level::COMMON
            .iter()
            .find(|(word, _)| *word == severity)
            .map_or(Level::Major, |(_, level)| *level)
    }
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
    /// The author's answers to it, oldest first.
    pub replies: Vec<Said>,
    /// How it was closed, if that was without a fix.
    pub dismissal: Option<Dismissal>,
    /// Every place at which it has been listed.
    places: Vec<(RepoPath, Option<LineRange>)>,
    /// The verdicts that have raised or carried it, and that no resolving verdict has seen.
    raised_by: Vec<String>,
}

/// A finding that nobody has closed, at its present line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OpenFinding {
    pub id: String,
    pub file: Option<RepoPath>,
    /// Null where the line is gone, or none was cited.
    pub line: Option<usize>,
    pub line_gone: bool,
    /// Where a line that is gone was last seen.
    #[serde(skip)]
    pub last_line: Option<usize>,
    /// Where the last verdict listed it.
    pub was: String,
    pub severity: String,
    pub level: Level,
    pub round: usize,
    pub text: String,
    /// The author's answers to it, oldest first.
    pub replies: Vec<Said>,
}

/// A reply, or the reason for a dismissal.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Said {
    pub by: String,
    pub text: String,
    /// True where the project requires signatures and this has no good one, so `by` is only a claim.
    pub unsigned: bool,
    /// False where `by` is an author of the change.
    pub independent: bool,
}

impl Said {
    fn of(record: &Record, remark: &Remark) -> Said {
        Said {
            by: record.reviewer.name.clone(),
            text: remark.text.clone(),
            unsigned: matches!(record.proof, Proof::Lacking(_)),
            independent: record.independent,
        }
    }
}

/// How a finding was closed without a fix.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Dismissal {
    /// `waived` or `refuted`.
    pub how: &'static str,
    #[serde(flatten)]
    pub reason: Said,
}

/// A finding that later reviewers need not raise again.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DismissedFinding {
    pub id: String,
    /// `path:line`, as it is now.
    pub place: String,
    pub severity: String,
    pub text: String,
    pub dismissal: Dismissal,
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
    /// In the order in which they were last raised or carried.
    pub fn all(history: &History) -> Vec<Tracked> {
        Tracked::all_after(&[], history)
    }

    /// The same, starting from findings that were raised outside the ledger.
    pub fn all_after(outside: &[Raised], history: &History) -> Vec<Tracked> {
        // Each finding, and the number of the mention that listed it last.
        let mut by_id: HashMap<&str, (usize, Tracked)> = HashMap::new();
        let mut mentions = 0..;
        for (raised, mention) in outside.iter().zip(&mut mentions) {
            by_id.insert(&raised.id, (mention, Tracked::new(raised.clone())));
        }
        for record in history.verdicts() {
            let Some(review) = &record.review else { continue };
            let seen = Lazy::new(|| history.followed_by(|later| later.id == record.id));
            for id in &review.resolved {
                let Some((_, tracked)) = by_id.get_mut(id.as_str()) else { continue };
                // Whoever raised it meanwhile, in another clone, has not been answered.
                tracked.raised_by.retain(|id| !record.follows.contains(id));
                tracked.raised_by.retain(|id| !seen.contains(id.as_str()));
                tracked.is_open &= !tracked.raised_by.is_empty();
                let refuted =
                    review.refuted.iter().find(|remark| remark.finding == *id && !tracked.is_open);
                tracked.dismissal = refuted
                    .map(|remark| Dismissal { how: "refuted", reason: Said::of(record, remark) });
            }
            for (raised, mention) in
                review.findings.iter().filter(|raised| raised.duty != Duty::None).zip(&mut mentions)
            {
                let mut tracked = Tracked::new(raised.clone());
                if let Some((_, earlier)) = by_id.remove(raised.id.as_str()) {
                    tracked.places = earlier.places.into_iter().chain(tracked.places).collect();
                    tracked.raised_by = earlier.raised_by;
                }
                tracked.raised_by.push(record.id.clone());
                by_id.insert(&raised.id, (mention, tracked));
            }
        }
        for record in history.records() {
            if let Some(reply) = &record.reply
                && let Some((_, tracked)) = by_id.get_mut(reply.finding.as_str())
            {
                tracked.replies.push(Said::of(record, reply));
            }
            if let Some(waiver) = &record.waiver
                && let Some((_, tracked)) = by_id.get_mut(waiver.finding.as_str())
                && !is_raised_anew(history, record, &waiver.finding)
            {
                tracked.is_open = false;
                tracked.dismissal =
                    Some(Dismissal { how: "waived", reason: Said::of(record, waiver) });
            }
        }
        let mut all: Vec<(usize, Tracked)> = by_id.into_values().collect();
        all.sort_by_key(|(mention, _)| *mention);
        all.into_iter().map(|(_, tracked)| tracked).collect()
    }

    /// The findings of `verdict` that ask for something and hold nothing up, such as its NITs.
    pub fn optional(history: &History, verdict: &Record) -> Vec<Tracked> {
        let is_optional = |raised: &&Raised| raised.duty != Duty::Fix && raised.level > Level::Note;
        let mut findings: Vec<Tracked> =
            verdict.findings().iter().filter(is_optional).cloned().map(Tracked::new).collect();
        for record in history.records() {
            if let Some(reply) = &record.reply
                && let Some(tracked) = findings.iter_mut().find(|it| it.raised.id == reply.finding)
            {
                tracked.replies.push(Said::of(record, reply));
            }
        }
        findings
    }

    pub fn new(raised: Raised) -> Tracked {
        let finding = &raised.finding;
        Tracked {
            is_open: raised.duty == Duty::Fix,
            is_gone: false,
            replies: Vec::new(),
            dismissal: None,
            places: Vec::from_iter(finding.file.clone().map(|file| (file, finding.line))),
            raised_by: Vec::new(),
            raised,
        }
    }

    /// Notes where the cited line is now.
    pub fn move_to(&mut self, file: RepoPath, line: Option<LineRange>, anchor: Option<Anchor>) {
        (self.raised.finding.file, self.raised.finding.line, self.raised.anchor) =
            (Some(file), line, anchor);
    }

    pub fn as_open(&self) -> Option<OpenFinding> {
        self.is_open.then(|| self.listed())
    }

    pub fn listed(&self) -> OpenFinding {
        let Raised { id, finding, level, round, .. } = &self.raised;
        let was = self.places.last().map(|(file, line)| {
            ReviewFinding { file: Some(file.clone()), line: *line, ..Default::default() }.place()
        });
        OpenFinding {
            id: id.clone(),
            file: finding.file.clone(),
            line: finding.line.map(|line| line.first).filter(|_| !self.is_gone),
            line_gone: self.is_gone,
            last_line: first(finding.line),
            was: was.unwrap_or_default(),
            severity: finding.severity.clone(),
            level: *level,
            round: *round,
            text: finding.text(),
            replies: self.replies.clone(),
        }
    }

    pub fn as_dismissed(&self) -> Option<DismissedFinding> {
        let Raised { id, finding, .. } = &self.raised;
        Some(DismissedFinding {
            id: id.clone(),
            place: finding.place(),
            severity: finding.severity.clone(),
            text: finding.text(),
            dismissal: self.dismissal.clone()?,
        })
    }

    pub fn is_now_at(&self, file: &Option<RepoPath>, line: Option<LineRange>) -> bool {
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

/// Whether a verdict that the waiver did not see raises the finding again. One that only carries it
/// along says nothing new.
fn is_raised_anew(history: &History, waiver: &Record, finding: &str) -> bool {
    let seen = history.followed_by(|record| record.id == waiver.id);
    let mut unseen = history.verdicts().filter(|record| !seen.contains(record.id.as_str()));
    unseen.any(|record| {
        record.findings().iter().any(|raised| raised.id == finding && !raised.carried)
    })
}
