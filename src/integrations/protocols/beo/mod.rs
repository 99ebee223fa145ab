//! beo: a ticket's scope, a six-row rubric, and exactly one of eight routes.

mod evidence;
mod rules;
mod state;
mod ticket;
mod words;
mod worktree;
mod writer;

use std::path::{Path, PathBuf};

pub use ticket::Tickets;

use super::protocol::{Checkout, OPENING, Protocol, ProtocolReport, Topics};
use crate::git::RepoPath;
use crate::model::item::Item;
use crate::model::judging::Rules;
use crate::model::review::Thresholds;
use crate::model::verdict::Route;
use crate::support::next::Next;
use rules::BeoRules;
use ticket::Ticket;

pub struct Beo;

impl Protocol for Beo {
    fn name(&self) -> &'static str {
        "beo"
    }

    fn rules<'a>(&self, items: &'a [Item], _: &'a Thresholds) -> Box<dyn Rules + 'a> {
        Box::new(BeoRules { tickets: items.iter().filter_map(Item::details).collect() })
    }

    fn instructions(&self, _: Topics) -> String {
        [OPENING, include_str!("prompt.md")].join("\n")
    }

    fn steps_before_writing(&self, route: Route, item: &Item) -> Vec<Next> {
        let closes = route == Route::Accept && !item.closed;
        Vec::from_iter(closes.then(|| state::close_the_bead(&item.id)))
    }

    fn next_steps(&self, route: Route, item: &Item, checkout: &Checkout) -> Vec<Next> {
        match item.details::<Ticket>() {
            Some(ticket) if ticket.worktree_isolation => worktree::steps(route, &item.id, checkout),
            _ => Vec::new(),
        }
    }

    fn report(&self) -> Option<ProtocolReport> {
        Some(ProtocolReport::Files(writer::files))
    }

    fn files_root(&self, item: &Item) -> Option<PathBuf> {
        item.details::<Ticket>()?.shared_checkout.clone()
    }

    fn lock_files(&self, item: &Item, route: Route, root: &Path) -> Vec<RepoPath> {
        item.details().map(|ticket| writer::lock_files(ticket, route, root)).unwrap_or_default()
    }
}
