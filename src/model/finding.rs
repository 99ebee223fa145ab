//! What a brief can find wrong with its own inputs.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    NoAssignment,
    NoDeclaredScope,
    AmbiguousScope,
    UnknownRef,
    UnmeasuredChange,
    ChangedOutsideScope,
    NoBoundScenario,
    EmptyChange,
    AssignmentEdited,
    UncommittedAssignment,
    RulesEdited,
    MissingDocument,
    UnreadableInput,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub kind: FindingKind,
    pub detail: String,
}

impl FindingKind {
    pub fn because(self, detail: impl Display) -> Finding {
        Finding { kind: self, detail: detail.to_string() }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind.serialize(&mut *f)?;
        write!(f, ": {}", self.detail)
    }
}
