//! bmad: findings are triaged, and the worst category decides.

mod deferred_work;
mod front_matter;
mod places;
mod rules;
mod stories;
mod story;
mod triage_log;
mod writer;

pub use stories::Stories;

use super::protocol::{Checkout, OPENING, Protocol, ProtocolReport, Topics};
use crate::git::Stage;
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::{Layer, ReviewFinding, Sight, Thresholds};
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::next::Next;
use rules::BmadRules;

pub struct Bmad;

impl Protocol for Bmad {
    fn name(&self) -> &'static str {
        "bmad"
    }

    fn rules<'a>(&self, items: &'a [Item], _: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(BmadRules { items })
    }

    fn instructions(&self, _: Topics) -> String {
        [OPENING, include_str!("prompt.md")].join("\n")
    }

    fn layers(&self, configured: &[Layer]) -> Result<Vec<Layer>> {
        Ok(if configured.is_empty() { default_layers() } else { configured.to_vec() })
    }

    /// A loopback and an intent gap both revert the code, and never the story.
    fn next_steps(&self, route: Route, item: &Item, checkout: &Checkout) -> Vec<Next> {
        if !matches!(route, Route::Rework | Route::AskUser) {
            return Vec::new();
        }
        let paths = |untracked: bool| -> Vec<String> {
            let files = checkout.change.reviewable_files().filter(|file| {
                file.path().to_string() != item.id && (file.stage == Stage::Untracked) == untracked
            });
            files.map(|file| file.path().pathspec()).collect()
        };
        let source = format!("--source={}", checkout.change.base);
        let restore = Next::new(
            "after `report --write`, revert the code",
            ["git", "restore", &source, "--staged", "--worktree", "--"],
        );
        let clean = Next::new(
            "after `report --write`, remove its untracked files",
            ["git", "clean", "--force", "--"],
        );
        [(restore, paths(false)), (clean, paths(true))]
            .into_iter()
            .filter(|(_, paths)| !paths.is_empty())
            .map(|(next, paths)| next.with(paths))
            .collect()
    }

    fn dismisses(&self, finding: &ReviewFinding) -> bool {
        rules::is_dropped(finding)
    }

    fn report(&self) -> Option<ProtocolReport> {
        Some(ProtocolReport::Files(writer::files))
    }
}

fn default_layers() -> Vec<Layer> {
    let layer = |name: &str, ask: &str, sees: &[Sight]| Layer {
        name: name.to_owned(),
        ask: ask.to_owned(),
        sees: sees.to_vec(),
    };
    vec![
        layer(
            "blind",
            "You do not know what this patch is for. Find what is wrong with it on its own terms.",
            &[Sight::Patch],
        ),
        layer(
            "edge-cases",
            "Walk every branch and boundary of this patch, and report those that it does not handle.",
            &[Sight::Patch],
        ),
        layer(
            "verification-gaps",
            "Find behaviour that this patch changes and that could break without any test failing.",
            &[Sight::Patch],
        ),
        layer(
            "intent",
            "Compare the patch with the assignment. Report what is missing, what is extra, and what reads two ways.",
            &[Sight::Patch, Sight::Assignment],
        ),
    ]
}
