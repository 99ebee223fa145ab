//! A verdict's findings as a code-quality report for GitLab.

use serde_json::{Value, json};

use crate::integrations::sarif::Alert;
use crate::model::record::Record;
use crate::model::rounds::Tracked;

/// The format cannot mark a finding as dismissed, so those are left out.
pub fn code_quality(verdict: &Record, findings: &[Tracked]) -> Value {
    let issue = |tracked: &Tracked| {
        let alert = Alert::of(tracked, verdict)?;
        Some(json!({
            "description": alert.text,
            "check_name": "git-review-brief",
            "fingerprint": tracked.raised.id,
            "severity": alert.rule,
            "location": {
                "path": alert.file.lossy(),
                "lines": { "begin": alert.lines.map_or(1, |lines| lines.first) },
            },
        }))
    };
    findings.iter().filter(|tracked| tracked.dismissal.is_none()).filter_map(issue).collect()
}
