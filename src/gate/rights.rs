//! Rule 3: whose word counts, and who may close a finding.
//!
//! | Who | Their own | An agent's | Another person's |
//! |---|---|---|---|
//! | a person | yes | yes | yes |
//! | an agent | yes | yes | never |
//! | an author | yes | only with `independent = false` | never |

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Range, Requirements};
use crate::git::{Commit, Identity, RepoPath};
use crate::integrations::ssh::Signers;
use crate::model::check_results::Outcome;
use crate::model::history::History;
use crate::model::record::{Proof, Record};
use crate::model::rounds::Tracked;
use crate::support::error::Result;

/// `independent` is on by default. It was off when an old record was written, so such a record is
/// held to it only where the settings say so.
pub fn is_independent_enough(requirements: &Requirements, record: &Record) -> bool {
    record.independent || !requirements.independent.unwrap_or(!record.is_old())
}

/// Why the project does not take this reviewer's pass, whatever it is about.
pub fn distrust(range: &Range, pass: &Record) -> Option<String> {
    if let Proof::Lacking(why) = &pass.proof {
        return Some(format!("its pass does not count: {why}"));
    }
    let why = pass.independence_note.as_deref().unwrap_or("its record says so");
    (!is_independent_enough(&range.requirements, pass))
        .then(|| format!("its pass is not independent: {why}"))
}

/// Whether `record` is by the very person who raised the finding.
pub fn is_own(record: &Record, finding: &Tracked) -> bool {
    let by_a_person = finding.origin.as_ref().filter(|verdict| !verdict.is_by_agent());
    !record.is_by_agent() && by_a_person.is_some_and(|it| it.reviewer.is(&record.reviewer))
}

/// Why the writer of `record` may not close the finding.
pub fn refusal(requirements: &Requirements, record: &Record, finding: &Tracked) -> Option<String> {
    let person = finding.origin.as_ref().filter(|it| !it.is_by_agent() && !record.is_old());
    let why = record.independence_note.as_deref().unwrap_or("its record says so");
    match person.map(|verdict| &verdict.reviewer.name) {
        _ if matches!(record.proof, Proof::Lacking(_)) => {
            Some("it has no good signature".to_owned())
        }
        Some(_) if is_own(record, finding) => None,
        Some(name) if record.is_by_agent() => {
            Some(format!("{name} raised it, and an agent never closes a person's finding"))
        }
        Some(name) if !record.independent => {
            Some(format!("{name} raised it, and closing it takes an independent reviewer: {why}"))
        }
        _ if !is_independent_enough(requirements, record) => {
            Some(format!("the project requires an independent reviewer, and {why}"))
        }
        _ => None,
    }
}

pub fn trusted(range: &Range, history: History) -> Result<History> {
    history.map(|record| trust(range, record))
}

/// The record with its signature checked. A key says who the reviewer is, whatever the record claims.
pub fn trust(range: &Range, record: Rc<Record>) -> Result<Rc<Record>> {
    let Some(signers) = range.requirements.signers else { return Ok(record) };
    let mut record = signed(signers, record)?;
    if matches!(record.proof, Proof::SignedBy(_))
        && record.independent
        && let Some(path) = written_alone_by(range, signers, &record)?
    {
        record.independence_note =
            Some(format!("{} wrote the change to {path}", record.reviewer.name));
        record.independent = false;
    }
    Ok(Rc::new(record))
}

/// As much of [`trust`] as needs no range.
pub fn signed(signers: &Signers, record: Rc<Record>) -> Result<Record> {
    let mut record = Rc::unwrap_or_clone(record);
    record.proof = signers.check(&record)?;
    match &record.proof {
        Proof::SignedBy(principal) => record.reviewer = Identity::parse(principal),
        _ => record.results.retain(|result| result.outcome() != Outcome::Passed),
    }
    Ok(record)
}

/// One of the record's files that nobody but its reviewer has changed in the range. A signature
/// proves who wrote a record, and not that its claim to independence is true.
fn written_alone_by(range: &Range, signers: &Signers, record: &Record) -> Result<Option<RepoPath>> {
    let commits = range.commits().iter().filter(|commit| commit.parents.len() < 2);
    let (own, others): (Vec<&Commit>, Vec<&Commit>) =
        commits.partition(|commit| signers.may_be(&record.reviewer, &commit.author));
    let changed_in = |commits: Vec<&Commit>| -> Result<BTreeSet<RepoPath>> {
        let deltas = commits.into_iter().map(|commit| range.change.repo.changed_by(commit));
        let deltas = deltas.collect::<Result<Vec<_>>>()?;
        Ok(deltas.into_iter().flatten().map(|delta| delta.path).collect())
    };
    if own.is_empty() {
        return Ok(None);
    }
    Ok(changed_in(own)?
        .difference(&changed_in(others)?)
        // A waiver counts whichever files it lists, so listing none must not hide its writer.
        .find(|path| record.waiver.is_some() || record.step_on(path).is_some())
        .cloned())
}
