//! specseal: the specification first and then quality, along fixed axes, in a Markdown report.

mod folder;
mod names;
mod places;
mod records;
mod report;
mod row;
mod rules;
mod todo;
mod warnings;
mod words;
mod writer;

pub use folder::Folders;

use super::protocol::{OPENING, Protocol, ProtocolReport, Topics};
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::{ReviewFinding, Thresholds};
use rules::SpecSealRules;

pub struct SpecSeal;

impl Protocol for SpecSeal {
    fn name(&self) -> &'static str {
        "specseal"
    }

    fn rules<'a>(&self, items: &'a [Item], _: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(SpecSealRules { items })
    }

    fn instructions(&self, _: Topics) -> String {
        [OPENING, include_str!("prompt.md")].join("\n")
    }

    fn dismisses(&self, finding: &ReviewFinding) -> bool {
        words::closes(&finding.verdict) && !words::opens_with(&finding.verdict, "deferred")
    }

    fn report(&self) -> Option<ProtocolReport> {
        Some(ProtocolReport::Files(writer::files))
    }
}
