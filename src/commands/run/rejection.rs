//! Whether another review of rejected code could change anything.
//!
//! A pass through `run` clears a rejection of the same code only if all of the rejection's findings
//! are closed by then. So the author has to edit the code, or give the reviewer a reason to close
//! each finding.

use std::collections::HashSet;
use std::rc::Rc;

use crate::model::gate::overrules;
use crate::model::history::History;
use crate::model::record::{Record, RecordKind};
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::workspace::subject::Subject;

/// The latest rejection of exactly this code that a pass through `run` would leave standing.
pub fn standing(subject: &Subject) -> Result<Option<Rc<Record>>> {
    let history = subject.history()?;
    let open: HashSet<String> = (subject.tracked()?.iter())
        .filter(|finding| finding.is_open)
        .map(|finding| finding.raised.id.clone())
        .collect();
    let replied_to = new_replies(history);
    let mut later_passes = Vec::new();
    for record in history.on_change(&subject.measured()?.id).rev() {
        if record.is(Route::Accept) {
            later_passes.push(record);
        }
        let ids: Vec<&str> = record.findings_to_fix().map(|raised| raised.id.as_str()).collect();
        let may_all_close =
            !ids.is_empty() && ids.iter().all(|id| !open.contains(*id) || replied_to.contains(id));
        let is_overruled = later_passes.iter().any(|pass| overrules(pass, record, &open));
        if record.is_new_rejection() && !may_all_close && !is_overruled {
            return Ok(Some(Rc::clone(record)));
        }
    }
    Ok(None)
}

/// The ids of the findings that have had a reply since the last verdict.
pub fn new_replies(history: &History) -> HashSet<&str> {
    let recent = history.records().rev().take_while(|record| record.kind != RecordKind::Verdict);
    recent.filter_map(|record| Some(record.reply.as_ref()?.finding.as_str())).collect()
}
