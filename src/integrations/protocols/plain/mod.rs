//! The default protocol: a finding blocks if the change causes it and it has a trigger.

pub mod reply;
mod rules;

use super::protocol::{Protocol, Topics};
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::Thresholds;
use rules::PlainRules;

pub struct Plain;

impl Protocol for Plain {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn rules<'a>(&self, _: &'a [Item], thresholds: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(PlainRules::new(thresholds))
    }

    fn instructions(&self, topics: Topics) -> String {
        let parts = [
            (true, include_str!("prompt.md")),
            (topics.criteria, include_str!("criteria.md")),
            (topics.open_findings, include_str!("prior_findings.md")),
            (topics.survivors, include_str!("survivors.md")),
        ];
        let wanted = parts.into_iter().filter_map(|(is_wanted, text)| is_wanted.then_some(text));
        Vec::from_iter(wanted).join("\n")
    }
}
