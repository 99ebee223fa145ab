//! What a team can set about how its reviews are made and checked.

use std::num::NonZeroUsize;

use serde::Deserialize;

use crate::support::lists::one_or_many;

const PATCH_KIB: NonZeroUsize = NonZeroUsize::new(256).unwrap();

#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub max_invented_pct: f64,
    pub trivial_lines: usize,
    /// How much of the patch one prompt holds. `run` reviews a larger change in parts.
    pub patch_kib: NonZeroUsize,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { max_invented_pct: 25.0, trivial_lines: 20, patch_kib: PATCH_KIB }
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

/// What the reviewer that `run` starts can do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tools {
    /// It is the user's own command.
    Unknown,
    None,
    /// It reads and searches the files in its folder, and no others.
    ReadsTheRoom,
    /// It runs commands that cannot write, and that can read any file.
    ReadOnlyShell,
}
