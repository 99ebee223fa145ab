//! djinn: one reviewer, one pass, and a JSON sidecar.

mod rules;
mod sidecar;

use super::protocol::{OPENING, Protocol, ProtocolReport, Topics};
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::{Layer, Thresholds};
use crate::support::error::{Error, Result};
use crate::support::text;
pub use rules::DjinnRules;

pub struct Djinn;

impl Protocol for Djinn {
    fn name(&self) -> &'static str {
        "djinn"
    }

    fn rules<'a>(&self, _: &'a [Item], thresholds: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(DjinnRules { thresholds, is_djinn: true })
    }

    fn instructions(&self, _: Topics) -> String {
        [OPENING, include_str!("prompt.md")].join("\n")
    }

    fn layers(&self, configured: &[Layer]) -> Result<Vec<Layer>> {
        match configured {
            [] => Ok(Vec::new()),
            _ => Err(Error::refused(
                "djinn has one reviewer and no layers; remove [[layer]] from the settings",
            )),
        }
    }

    fn report(&self) -> Option<ProtocolReport> {
        Some(ProtocolReport::Printed(|record| text::pretty_json(&sidecar::of(record))))
    }
}
