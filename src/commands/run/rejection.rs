//! Whether another review of rejected code could change anything.
//!
//! On unchanged code, an agent can close a finding only by agreeing with a reply to it.

use std::rc::Rc;

use crate::gate::findings;
use crate::model::record::Record;
use crate::support::error::Result;
use crate::workspace::subject::Subject;

/// A rejection of exactly this code that no pass through `run` could answer.
pub fn standing(subject: &Subject) -> Result<Option<Rc<Record>>> {
    let (change, tracked) = (subject.measured()?, subject.tracked()?);
    let unanswerable = tracked
        .iter()
        .filter(|it| it.is_open && it.origin.is_some() && !(it.has_new_reply && it.is_by_agent()));
    let mut verdicts = unanswerable.rev().flat_map(|finding| &finding.raised_in);
    Ok(verdicts.find(|verdict| findings::is_unchanged(change, verdict)).cloned())
}
