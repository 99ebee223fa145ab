//! The findings that a report on a verdict lists, each with what has become of it.

use std::collections::HashMap;

use crate::change::Change;
use crate::integrations::protocols::protocol::ProtocolRef;
use crate::model::raised::{Duty, Raised};
use crate::model::record::Record;
use crate::model::rounds::{Dismissal, Said, Tracked};
use crate::support::error::Result;
use crate::workspace::brief::earlier_rounds::anchor_as_reviewed;
use crate::workspace::subject::Subject;

/// The verdict's findings, and then those that were waived or refuted before it.
/// `committed` is the reviewed change, which a rebase may have moved to other lines.
pub fn of(subject: &Subject, verdict: &Record, committed: Option<&Change>) -> Result<Vec<Tracked>> {
    let mut dismissed = subject.tracked()?;
    dismissed.retain(|tracked| tracked.dismissal.is_some());
    let by_id: HashMap<&str, &Tracked> =
        dismissed.iter().map(|tracked| (tracked.raised.id.as_str(), tracked)).collect();
    let mut findings = Vec::new();
    for raised in verdict.findings() {
        let mut tracked = Tracked::new(raised.clone());
        tracked.dismissal = match by_id.get(raised.id.as_str()) {
            Some(earlier) => earlier.dismissal.clone(),
            None => dismissed_in_review(raised, verdict),
        };
        if let (Some(change), None) = (committed, &raised.anchor) {
            tracked.raised.anchor = anchor_as_reviewed(change, verdict, raised)?;
        }
        findings.push(tracked);
    }
    if let Some(change) = committed {
        change.follow_findings(&mut findings)?;
    }
    let is_listed = |id: &str| verdict.findings().iter().any(|raised| raised.id == id);
    findings.extend(dismissed.into_iter().filter(|tracked| !is_listed(&tracked.raised.id)));
    Ok(findings)
}

/// BMAD's triage and SpecSeal's Verdict column let a review list a finding and close it at once.
fn dismissed_in_review(raised: &Raised, verdict: &Record) -> Option<Dismissal> {
    let finding = &raised.finding;
    let is_dismissed = ProtocolRef::named(&verdict.protocol)?.dismisses(finding);
    (is_dismissed && raised.duty == Duty::None).then(|| {
        let text = format!("{} {}", finding.verdict, finding.evidence).trim().to_owned();
        let reason = Said {
            by: verdict.reviewer.name.clone(),
            text,
            unsigned: false,
            independent: verdict.independent,
        };
        Dismissal { how: "dismissed", reason }
    })
}

/// Where a finding stands, in a word or a few.
pub fn state(tracked: &Tracked, verdict: &Record) -> String {
    let Raised { duty, round, .. } = &tracked.raised;
    match (&tracked.dismissal, duty) {
        (Some(dismissal), _) => dismissal.how.to_owned(),
        (_, Duty::Fix) if *round < verdict.round => format!("open since round {round}"),
        (_, Duty::Fix) => "open".to_owned(),
        (_, Duty::FollowUp) => "follow-up".to_owned(),
        (_, Duty::None) => "noted".to_owned(),
    }
}
