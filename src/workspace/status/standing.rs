//! What an item's history says, whatever the code: rejections, and passes that fall short.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::State;
use crate::integrations::item_source::{AssignmentVersion, ItemName};
use crate::integrations::protocol::ProtocolRef;
use crate::ledger::Ledger;
use crate::model::account::verdict_recorded;
use crate::model::history::History;
use crate::model::item::Item;
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::workspace::project::Project;

/// An item, as far as `status` needs it.
pub struct ItemRecords {
    pub id: String,
    pub title: String,
    /// `None` if it is not here.
    pub item: Option<Item>,
    pub is_branch: bool,
    pub has_untied_verdict: bool,
    pub history: History,
}

pub struct Standings<'a> {
    project: &'a Project,
    ledger: &'a Ledger,
    subjects: RefCell<HashMap<String, Rc<ItemRecords>>>,
}

impl<'a> Standings<'a> {
    pub fn new(project: &'a Project, ledger: &'a Ledger) -> Standings<'a> {
        Standings { project, ledger, subjects: RefCell::default() }
    }

    pub fn subject(&self, id: &str) -> Result<Rc<ItemRecords>> {
        if let Some(known) = self.subjects.borrow().get(id) {
            return Ok(Rc::clone(known));
        }
        let history = self.ledger.history(id)?;
        let is_branch = history.latest().is_some_and(|record| !record.assignment.contains_key(id));
        let item = if is_branch {
            None
        } else {
            self.project
                .reader(AssignmentVersion::HashOnly)
                .get(&ItemName::id(id))
                .ok()
                .filter(|item| item.id == id)
        };
        let subject = Rc::new(ItemRecords {
            id: id.to_owned(),
            has_untied_verdict: history.handwritten.is_some()
                || item
                    .as_ref()
                    .is_some_and(|item| verdict_recorded(&item.account.comments).is_some()),
            title: item.as_ref().map(|item| item.wording.title.clone()).unwrap_or_default(),
            item,
            is_branch,
            history,
        });
        self.subjects.borrow_mut().insert(id.to_owned(), Rc::clone(&subject));
        Ok(subject)
    }

    fn is_qualified(&self, record: &Record) -> bool {
        record.independent || !self.project.settings().require.independent
    }

    fn is_in_protocol(&self, record: &Record) -> bool {
        let wanted = self.project.settings().protocol;
        wanted == ProtocolRef::default() || record.protocol == wanted.name()
    }

    /// Whether `record` is a pass that no rejection of the same change has answered.
    pub fn is_standing_pass(&self, record: &Record) -> Result<bool> {
        for item in record.items.iter().filter(|_| record.is(Route::Accept)) {
            let history = &self.subject(item)?.history;
            let settled = history.followed_by(|later| later.id == record.id);
            if history
                .on_change(&record.change_id)
                .any(|other| other.rejects() && !settled.contains(other.id.as_str()))
            {
                return Ok(false);
            }
        }
        Ok(record.is(Route::Accept))
    }

    /// Why a pass does not meet the project's requirements, and the state that this leaves.
    pub fn unmet_requirement(&self, pass: &Record) -> Result<Option<(State, String)>> {
        let pending = |why: String| Ok(Some((State::Pending, why)));
        if !self.is_qualified(pass) {
            return pending(format!(
                "its pass is not independent: {}",
                pass.independence_note.as_deref().unwrap_or_default()
            ));
        }
        if !self.is_in_protocol(pass) {
            return pending(format!(
                "passed under {}, and the project's protocol is {}",
                pass.protocol,
                self.project.settings().protocol.name()
            ));
        }
        let (wanted, mut reviewers) = (self.project.settings().require.reviewers.get(), 0);
        for item in &pass.items {
            let subject = self.subject(item)?;
            if subject
                .item
                .as_ref()
                .zip(pass.assignment.get(item))
                .is_some_and(|(now, then)| !now.is_worded_as(&then.head))
            {
                return Ok(Some((
                    State::Stale,
                    format!("the assignment of {item} has changed since it passed"),
                )));
            }
            // A pass that waited for a second review is a pass once it has had one.
            let withdrawn = subject
                .history
                .followed_by(|later| later.rejects() && later.change_id == pass.change_id);
            let counts = |record: &Record| {
                matches!(record.route, Some(Route::Accept | Route::SecondReview))
                    && self.is_qualified(record)
                    && self.is_in_protocol(record)
                    && !withdrawn.contains(record.id.as_str())
            };
            reviewers = reviewers.max(subject.history.reviewers(&pass.change_id, counts).len());
        }
        if reviewers < wanted {
            return pending(format!("passed by {reviewers} of the {wanted} reviewers required"));
        }
        Ok(None)
    }

    /// What keeps an item from passing, whatever is covered.
    pub fn obstacle(&self, subject: &ItemRecords) -> Option<(State, String)> {
        let history = &subject.history;
        let cleared =
            history.followed_by(|later| later.is(Route::Accept) && self.is_qualified(later));
        let is_standing = |record: &&Rc<Record>| !cleared.contains(record.id.as_str());
        if let Some(record) =
            history.verdicts().filter(is_standing).rfind(|record| record.rejects())
        {
            let said = record.review.as_ref().map(|review| review.summary()).unwrap_or_default();
            return Some((
                State::Rejected,
                format!(
                    "REVIEW ISSUES from {} in round {}: {said}",
                    record.reviewer.name, record.round
                ),
            ));
        }
        if let Some(line) = history.damaged.first() {
            return Some((State::Pending, format!("{}; a later verdict settles it", line.problem)));
        }
        match history.verdicts().filter(is_standing).rfind(|record| !record.is(Route::Accept))? {
            record if record.is(Route::SecondReview) => {
                Some((State::Pending, "a second review is awaited".to_owned()))
            }
            record => Some((State::Pending, format!("{} left it undecided", record.reviewer.name))),
        }
    }
}
