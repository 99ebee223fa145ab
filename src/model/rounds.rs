//! The loop's memory: findings, from the round that raises one to the round that closes it.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::history::History;
use super::raised::{Duty, Level, Raised};
use super::record::{Proof, Record, Remark};
use super::review::{Anchor, LineRange, ReviewFinding};
use crate::git::RepoPath;

/// A finding that obliged something, as it stands now.
#[derive(Clone)]
pub struct Tracked {
    pub raised: Raised,
    pub is_open: bool,
    /// The cited line has been edited or removed.
    pub is_gone: bool,
    /// The line that has taken the place of one that is gone, where the diff tells.
    pub replaced_by: Option<usize>,
    /// The author's answers to it, oldest first.
    pub replies: Vec<Said>,
    /// How it was closed, if that was without a fix.
    pub dismissal: Option<Dismissal>,
    /// The agents that have said that it looks fixed, and may not close it.
    pub looks_fixed_to: Vec<String>,
    /// Whether it has had a reply since it was last raised.
    pub has_new_reply: bool,
    /// Whether it stands for a rejection that raised no finding of its own.
    pub is_whole_change: bool,
    /// The verdict that first raised it; `None` for one from another tool's files.
    pub origin: Option<Rc<Record>>,
    /// The verdicts that raised or upheld it, less those that have been answered.
    pub raised_in: Vec<Rc<Record>>,
    /// Every place at which it has been listed.
    places: Vec<(RepoPath, Option<LineRange>)>,
}

/// A finding that nobody has closed, at its present line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OpenFinding {
    pub id: String,
    pub file: Option<RepoPath>,
    /// Null where the line is gone, or none was cited.
    pub line: Option<usize>,
    pub line_gone: bool,
    /// For a line that is gone: the one in its place, or else where it was last seen.
    #[serde(skip)]
    pub last_line: Option<usize>,
    /// The cited lines, and the id of the blob in which they count.
    #[serde(skip)]
    pub cited: Option<(LineRange, Option<String>)>,
    /// Where the last verdict listed it.
    pub was: String,
    pub severity: String,
    pub level: Level,
    pub round: usize,
    pub text: String,
    /// Who raised it; null for one from another tool's files.
    pub by: Option<String>,
    pub by_agent: bool,
    /// The author's answers to it, oldest first.
    pub replies: Vec<Said>,
    /// The agents that have said that it looks fixed, and may not close it.
    pub looks_fixed_to: Vec<String>,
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
    pub fn of(record: &Record, remark: &Remark) -> Said {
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
            (None, _) => "the whole change".to_owned(),
            _ if self.line_gone => format!("{} (line gone)", self.was),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => self.was.clone(),
        }
    }
}

impl Tracked {
    /// The findings of `verdict` that ask for something and hold nothing up, such as its NITs.
    pub fn optional(history: &History, verdict: &Record) -> Vec<Tracked> {
        let is_optional = |raised: &&Raised| raised.duty != Duty::Fix && raised.level > Level::Note;
        let mut findings: Vec<Tracked> =
            verdict.findings().iter().filter(is_optional).cloned().map(Tracked::new).collect();
        let origin = history.verdicts().find(|known| known.id == verdict.id);
        findings.iter_mut().for_each(|tracked| tracked.origin = origin.cloned());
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
            replaced_by: None,
            replies: Vec::new(),
            dismissal: None,
            places: Vec::from_iter(finding.file.clone().map(|file| (file, finding.line))),
            looks_fixed_to: Vec::new(),
            has_new_reply: false,
            is_whole_change: false,
            origin: None,
            raised_in: Vec::new(),
            raised,
        }
    }

    /// Takes the wording and the place that a later verdict gives it.
    pub fn reword(&mut self, raised: Raised) {
        let finding = &raised.finding;
        self.places.extend(finding.file.clone().map(|file| (file, finding.line)));
        self.raised = raised;
    }

    /// Another tool's rounds are taken for an agent's.
    pub fn is_by_agent(&self) -> bool {
        self.origin.as_ref().is_none_or(|verdict| verdict.is_by_agent())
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
            last_line: self.replaced_by.or(first(finding.line)),
            cited: finding
                .line
                .map(|lines| (lines, self.raised.anchor.as_ref().map(|it| it.blob.clone()))),
            was: was.unwrap_or_default(),
            severity: finding.severity.clone(),
            level: *level,
            round: *round,
            text: finding.text(),
            by: self.origin.as_ref().map(|verdict| verdict.reviewer.name.clone()),
            by_agent: self.is_by_agent(),
            replies: self.replies.clone(),
            looks_fixed_to: self.looks_fixed_to.clone(),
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
