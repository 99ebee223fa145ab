//! The JSON file that djinn keeps beside a review.

use crate::model::raised::{Level, Raised};
use crate::model::record::Record;
use crate::model::review::{Review, ReviewFinding};
use crate::model::verdict::Route;

/// Any verdict as a sidecar that says what the ledger does: carried findings are promoted again.
pub fn of(record: &Record) -> Review {
    let severity = |level| ["INVENTED", "NIT", "IMPORTANT", "BLOCKER"][level as usize].to_owned();
    let promoted = |raised: &Raised| {
        let kind =
            if raised.finding.kind.is_empty() { "fix" } else { &raised.finding.kind }.to_owned();
        ReviewFinding {
            id: raised.id.clone(),
            severity: severity(raised.level),
            kind,
            claim: String::new(),
            trigger: String::new(),
            action: raised.finding.text(),
            ..raised.finding.clone()
        }
    };
    let findings: Vec<ReviewFinding> = record
        .findings()
        .iter()
        .filter(|raised| raised.level != Level::Note)
        .map(promoted)
        .collect();
    let written = record.structured().cloned().unwrap_or_default();
    let count = |level| match level {
        Level::Note => written.severity_counts.get("INVENTED").copied().unwrap_or(0),
        _ => record.findings().iter().filter(|raised| raised.level == level).count(),
    };
    Review {
        verdict: match record.route {
            Some(Route::Accept | Route::SecondReview) => "SHIP",
            Some(Route::Fix | Route::Undecided) => "SHIP-WITH-FIXES",
            _ => "REWORK",
        }
        .to_owned(),
        severity_counts: [Level::Blocker, Level::Major, Level::Minor, Level::Note]
            .map(|level| (severity(level), count(level)))
            .into(),
        invented_rate_pct: written.invented_rate_pct.or(Some(0.0)),
        criteria: written.criteria,
        mutation_survivors: written.mutation_survivors,
        prior_findings: written.prior_findings,
        promoted_findings: Some(findings),
        ..Review::default()
    }
}
