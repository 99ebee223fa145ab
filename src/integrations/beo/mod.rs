//! beo: a ticket's scope, a six-row rubric, and exactly one of eight routes.

mod evidence;
mod rules;
mod ticket;
mod writer;

pub use ticket::Tickets;

use super::protocol::{Checkout, Protocol, ProtocolReport};
use crate::git::RepoPath;
use crate::model::item::Item;
use crate::model::review::{Rules, Thresholds};
use crate::model::verdict::Route;
use crate::support::next::Next;
use rules::{BeoRules, word_for};
use ticket::Ticket;

pub struct Beo;

impl Protocol for Beo {
    fn name(&self) -> &'static str {
        "beo"
    }

    fn rules<'a>(&self, items: &'a [Item], _: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(BeoRules { tickets: items.iter().filter_map(Item::details).collect() })
    }

    fn prompt(&self) -> &'static str {
        include_str!("prompt.md")
    }

    /// Merging and removing an isolated worktree, and closing the bead.
    fn next_steps(&self, route: Route, item: &Item, checkout: &Checkout) -> Vec<Next> {
        let mut steps = Vec::new();
        let is_isolated = item.details::<Ticket>().is_some_and(|ticket| ticket.worktree_isolation);
        let reason = match route {
            Route::Accept => Some("accepted"),
            Route::Fix | Route::Rework => Some("repair"),
            Route::CannotDeliver | Route::Abandoned => Some(word_for(route)),
            _ => None,
        };
        if let Some(reason) = reason.filter(|_| is_isolated) {
            let repo = &checkout.change.repo;
            let checkouts = repo.main_checkout().zip(repo.root()).zip(checkout.branch);
            let (merge, remove) = match &checkouts {
                Some(((main, worktree), branch)) => {
                    let git = |why: &str| Next::new(why, ["git", "-C", &main.to_string_lossy()]);
                    (
                        git("merge the worktree's branch").with(["merge", "--no-edit", branch]),
                        git("remove the worktree").with([
                            "worktree",
                            "remove",
                            &worktree.to_string_lossy(),
                        ]),
                    )
                }
                // Not run from the worktree: only beo's own script knows where it is.
                None => {
                    let script = |why: &str, verb: &str| {
                        Next::new(why, ["beo_worktree.py", verb, "--issue", &item.id])
                    };
                    (
                        script("merge the worktree's branch", "merge"),
                        script("remove the worktree", "cleanup").with(["--reason", reason]),
                    )
                }
            };
            steps.extend((route == Route::Accept).then_some(merge).into_iter().chain([remove]));
        }
        steps.extend(
            (route == Route::Accept && !item.closed)
                .then(|| Next::new("close the bead", ["br", "close", &item.id])),
        );
        steps
    }

    fn report(&self) -> Option<ProtocolReport> {
        Some(ProtocolReport::Files(writer::files))
    }

    fn lock_file(&self, item: &Item) -> Option<RepoPath> {
        item.details::<Ticket>().map(|ticket| ticket.folder.join("state.lock"))
    }
}
