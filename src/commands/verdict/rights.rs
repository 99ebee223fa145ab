//! What the gate would let a verdict close, asked before it is recorded so that its reviewer is told.

use std::collections::HashSet;

use crate::change::{Change, UncommittedWork};
use crate::gate::ties::{self, Tie};
use crate::gate::{Requirements, findings, rights};
use crate::git::RepoPath;
use crate::model::judging::Rights;
use crate::model::raised::Closing;
use crate::model::record::{By, Record};
use crate::model::rounds::Tracked;
use crate::support::error::Result;
use crate::workspace::identity;
use crate::workspace::subject::Subject;

pub struct Reviewer<'a> {
    requirements: Requirements<'a>,
    /// The verdict as a person's and as an agent's: only its reply will tell which it is.
    records: [Record; 2],
    /// The ids of the verdicts whose work this change takes in.
    taken_in: HashSet<String>,
    change: &'a Change,
}

impl<'a> Reviewer<'a> {
    pub fn of(subject: &'a Subject, record: &Record, tracked: &[Tracked]) -> Result<Reviewer<'a>> {
        let (mut record, mut taken_in, mut asked) =
            (record.clone(), HashSet::new(), HashSet::new());
        for finding in tracked.iter().filter(|finding| finding.is_open) {
            for verdict in finding.raised_in.iter().filter(|it| asked.insert(&it.id)) {
                if record.independent
                    && let Some(authors) = identity::authors_at(subject, verdict)?
                {
                    record.independence_note =
                        identity::dependence(subject, &authors, &record.reviewer);
                    record.independent = record.independence_note.is_none();
                }
                if rights::is_own(&record, finding) && takes_in(subject, verdict)? {
                    taken_in.insert(verdict.id.clone());
                }
            }
        }
        let records = [By::Person, By::Agent].map(|by| Record { by: Some(by), ..record.clone() });
        let (requirements, change) = (subject.project.policy.requirements(), subject.measured()?);
        Ok(Reviewer { requirements, records, taken_in, change })
    }

    /// Whether this review has the file that the finding cites, or else all that `verdict` was about.
    fn has_read(&self, finding: &Tracked, verdict: &Record) -> bool {
        let is_read = |path: &RepoPath| {
            self.change.is_under_review(path) || self.change.reviewable(path).is_none()
        };
        match finding.raised.finding.file.as_ref().filter(|it| self.change.file(it).is_some()) {
            Some(cited) => is_read(cited),
            None => verdict.files.iter().all(|step| is_read(&step.path)),
        }
    }
}

/// Whether the subject's change is the work that `verdict` rejected, or what has become of it. One that
/// only shares its item may be another branch, and one that starts above it has left it out.
fn takes_in(subject: &Subject, verdict: &Record) -> Result<bool> {
    let (change, repo) = (subject.measured()?, &subject.measured()?.repo);
    let is_this_work = subject.work()?.and_then(|work| work.tie(verdict)) == Some(Tie::Code)
        || verdict
            .branch_name()
            .is_some_and(|name| subject.project.branch.as_deref() == Some(name))
        || verdict.files.iter().any(|step| change.reviewable(&step.path).is_some());
    if !is_this_work || verdict.base == change.base {
        return Ok(is_this_work);
    }
    if verdict
        .base_and_head()
        .is_some_and(|(base, head)| base != head && repo.is_ancestor(head, change.base))
    {
        return Ok(false);
    }
    let fork =
        subject.trunk_tip().map(|trunk| repo.merge_base(trunk, change.base)).transpose()?.flatten();
    let Some(fork) = fork.filter(|fork| *fork != change.base) else { return Ok(true) };
    let below = Change::measure(
        repo,
        &subject.project.account,
        fork,
        change.base,
        &UncommittedWork::default(),
    )?;
    Ok(!ties::still_makes(&below, verdict)?)
}

impl Rights for Reviewer<'_> {
    fn refusal(&self, finding: &Tracked, by_agent: bool) -> Option<String> {
        rights::refusal(&self.requirements, &self.records[usize::from(by_agent)], finding)
    }

    fn needs_other_code(
        &self,
        finding: &Tracked,
        closing: Closing,
        by_agent: bool,
    ) -> Option<String> {
        let record = &self.records[usize::from(by_agent)];
        let is_unread = finding.raised_in.iter().any(|it| !self.has_read(finding, it));
        if closing == Closing::Resolve && is_unread && !rights::is_own(record, finding) {
            return Some("it may be about files that this review leaves out".to_owned());
        }
        let mut verdicts = finding.raised_in.iter();
        verdicts
            .find_map(|it| findings::on_the_very_change(record, closing, finding, it))
            .map(str::to_owned)
    }

    fn is_independent_enough(&self) -> bool {
        rights::is_independent_enough(&self.requirements, &self.records[0])
    }

    fn is_own(&self, finding: &Tracked) -> bool {
        rights::is_own(&self.records[0], finding)
    }

    fn takes_in(&self, finding: &Tracked) -> bool {
        let mut verdicts = finding.raised_in.iter();
        verdicts.any(|it| self.taken_in.contains(&it.id) && self.has_read(finding, it))
    }
}
