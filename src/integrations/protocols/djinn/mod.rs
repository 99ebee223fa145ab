//! djinn: one reviewer, one pass, and a JSON sidecar.

mod rules;
mod sidecar;

use super::protocol::{Protocol, ProtocolReport};
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::{Layer, Thresholds};
use crate::support::error::{Error, Result};
use crate::support::text;
use rules::DjinnRules;

/// The default: djinn's form of review, without its second review or its ban on layers.
pub struct Plain;

impl Protocol for Plain {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn rules<'a>(&self, _: &'a [Item], thresholds: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(DjinnRules { thresholds, is_djinn: false })
    }

    fn prompt(&self) -> &'static str {
        concat!(include_str!("prompt.md"), "\n", include_str!("plain.md"))
    }
}

pub struct Djinn;

impl Protocol for Djinn {
    fn name(&self) -> &'static str {
        "djinn"
    }

    fn rules<'a>(&self, _: &'a [Item], thresholds: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(DjinnRules { thresholds, is_djinn: true })
    }

    fn prompt(&self) -> &'static str {
        include_str!("prompt.md")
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
