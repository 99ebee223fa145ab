//! Each reviewer's verdicts and findings.
//!
//! A finding belongs to the verdict that first raised it. The last record that raises, upholds or
//! closes it says what became of it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::Identity;
use crate::model::history::History;
use crate::model::raised::{Closing, Level};
use crate::model::record::Record;
use crate::model::verdict::Route;

#[derive(Default, Serialize, JsonSchema)]
pub struct Reviewer {
    pub name: String,
    pub agent: bool,
    pub verdicts: usize,
    /// The findings that needed a fix: the sum of `resolved`, `refuted`, `waived` and `open`.
    pub raised: usize,
    pub resolved: usize,
    pub refuted: usize,
    pub waived: usize,
    pub open: usize,
    /// The findings that held nothing up, such as NITs. They are not among `raised`.
    pub optional: usize,
    #[serde(skip)]
    identity: Identity,
}

struct Finding<'a> {
    origin: &'a Record,
    /// `None` while it is open.
    closing: Option<Closing>,
}

impl Reviewer {
    /// The reviewers of the verdicts for which `counts` holds.
    pub fn all(history: &History, counts: &dyn Fn(&Record) -> bool) -> Vec<Reviewer> {
        let (mut rows, findings) = (Vec::new(), findings_to_fix(history));
        let mut seen = HashSet::new();
        for verdict in history.verdicts() {
            let optional =
                verdict.findings().iter().filter(|it| it.level > Level::Note && !it.carried);
            let optional =
                optional.filter(|it| !findings.contains_key(&it.id) && seen.insert(&it.id)).count();
            if counts(verdict) {
                let row = row_of(&mut rows, verdict);
                row.verdicts += 1;
                row.optional += optional;
            }
        }
        for finding in findings.values().filter(|finding| counts(finding.origin)) {
            let row = row_of(&mut rows, finding.origin);
            row.raised += 1;
            match finding.closing {
                Some(Closing::Resolve) => row.resolved += 1,
                Some(Closing::Refute) => row.refuted += 1,
                Some(Closing::Waive) => row.waived += 1,
                None => row.open += 1,
            }
        }
        rows.sort_by_key(|row| (Reverse(row.verdicts), row.name.clone(), row.agent));
        rows
    }
}

/// Adds the row if it is missing. An agent that uses a person's name has a row of its own.
fn row_of<'a>(rows: &'a mut Vec<Reviewer>, verdict: &Record) -> &'a mut Reviewer {
    let (who, agent) = (&verdict.reviewer, verdict.is_by_agent());
    let is_theirs =
        |row: &Reviewer| row.agent == agent && (row.identity == *who || row.identity.is(who));
    let place = rows.iter().position(is_theirs).unwrap_or_else(|| {
        let (name, identity) = (who.name.clone(), who.clone());
        rows.push(Reviewer { name, agent, identity, ..Reviewer::default() });
        rows.len() - 1
    });
    &mut rows[place]
}

/// By id. Those from another tool's files have no reviewer here, and are left out.
fn findings_to_fix(history: &History) -> HashMap<String, Finding<'_>> {
    let mut findings: HashMap<String, Finding> = HashMap::new();
    // Before version 0.2, a pass closed a rejection in prose without naming it.
    let mut old_in_prose: Vec<(&Record, String)> = Vec::new();
    for record in history.records() {
        let whole = record.whole_change_finding();
        for raised in record.findings_to_fix().chain(&whole).filter(|raised| !raised.carried) {
            let new = Finding { origin: record, closing: None };
            findings.entry(raised.id.clone()).or_insert(new).closing = None;
        }
        for id in record.review.iter().flat_map(|review| &review.upheld) {
            if let Some(finding) = findings.get_mut(id) {
                finding.closing = None;
            }
        }
        for id in record.answered_findings() {
            if let (Some(finding), Some((how, _))) = (findings.get_mut(id), record.closing_of(id)) {
                finding.closing.get_or_insert(how);
            }
        }
        if !record.is_old() {
            continue;
        }
        old_in_prose.extend(whole.map(|raised| (&**record, raised.id)));
        if record.is(Route::Accept) {
            for (rejection, id) in &old_in_prose {
                if rejection.items.iter().any(|item| record.items.contains(item))
                    && let Some(finding) = findings.get_mut(id)
                {
                    finding.closing.get_or_insert(Closing::Resolve);
                }
            }
        }
    }
    findings
}
