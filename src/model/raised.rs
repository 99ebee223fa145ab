//! A finding as a verdict records it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::{Anchor, ReviewFinding};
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

/// The label that a person gives a finding, whatever the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocker,
    Important,
    Nit,
    Question,
    Note,
}

impl Severity {
    pub const ALL: [Severity; 5] = {
        use Severity::*;
        [Blocker, Important, Nit, Question, Note]
    };

    /// As it is recorded.
    pub fn word(self) -> &'static str {
        ["BLOCKER", "IMPORTANT", "NIT", "QUESTION", "NOTE"][self as usize]
    }

    /// In any letter case.
    pub fn named(word: &str) -> Option<Severity> {
        Severity::ALL.into_iter().find(|severity| severity.word().eq_ignore_ascii_case(word))
    }

    pub fn level(self) -> Level {
        match self {
            Severity::Blocker => Level::Blocker,
            Severity::Important => Level::Major,
            Severity::Nit | Severity::Question | Severity::Note => Level::Minor,
        }
    }

    /// A question or a note asks for no edit, so no protocol renames it or files it for later.
    pub fn is_aside(self) -> bool {
        matches!(self, Severity::Question | Severity::Note)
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

impl Raised {
    pub fn id_from(seed: &str) -> String {
        format!("f-{}", text::short_digest(seed, 10))
    }
}

/// The ways to close a finding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closing {
    /// It is fixed.
    Resolve,
    /// It was never true.
    Refute,
    /// It is true, and needs no fix.
    Waive,
}

impl Closing {
    pub fn past_tense(self) -> &'static str {
        ["resolved", "refuted", "waived"][self as usize]
    }
}
