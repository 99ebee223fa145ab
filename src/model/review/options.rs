//! What a team can set about how its reviews are made and checked.

use serde::Deserialize;

use crate::support::lists::one_or_many;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub max_invented_pct: f64,
    pub trivial_lines: usize,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { max_invented_pct: 25.0, trivial_lines: 20 }
    }
}

/// One of several reviewers that `run` starts together.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub name: String,
    pub ask: String,
    #[serde(deserialize_with = "one_or_many")]
    pub sees: Vec<Sight>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sight {
    Patch,
    Assignment,
    Specification,
}
