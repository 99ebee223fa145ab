//! The unchanged files that a reviewer should open.

use schemars::JsonSchema;
use serde::Serialize;

/// Its keys are part of the brief's JSON.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Related {}
