//! A verdict as SARIF, for code scanners.

use serde_json::{Value, json};

use crate::git::RepoPath;
use crate::model::SETTINGS_FILE;
use crate::model::raised::Level;
use crate::model::record::Record;
use crate::model::review::LineRange;
use crate::model::rounds::{Dismissal, Tracked};

/// Each level that is a defect, its rule, and SARIF's word for it.
const LEVELS: [(Level, &str, &str); 3] = [
    (Level::Blocker, "blocker", "error"),
    (Level::Major, "major", "warning"),
    (Level::Minor, "minor", "note"),
];

/// A finding as a code scanner shows it: always in a file.
pub struct Alert {
    /// `blocker`, `major` or `minor`.
    pub rule: &'static str,
    level: &'static str,
    pub text: String,
    pub file: RepoPath,
    pub lines: Option<LineRange>,
}

impl Alert {
    /// `None` for a finding that is no defect. One that cites no file is put at the top of the first
    /// reviewed file, since GitHub refuses a whole upload if one result has no location.
    pub fn of(tracked: &Tracked, verdict: &Record) -> Option<Alert> {
        let (_, rule, level) = *LEVELS.iter().find(|known| known.0 == tracked.raised.level)?;
        let finding = &tracked.raised.finding;
        if let Some(file) = finding.file.clone() {
            let lines = finding.line.filter(|lines| lines.first > 0);
            return Some(Alert { rule, level, text: finding.text(), file, lines });
        }
        let first = verdict.files.iter().min_by_key(|step| step.to().is_none());
        Some(Alert {
            rule,
            level,
            text: format!("{} (about the whole change)", finding.text()),
            file: first.map_or_else(|| RepoPath::new(SETTINGS_FILE), |step| step.path.clone()),
            lines: Some(LineRange { first: 1, last: 1 }),
        })
    }
}

/// A relative URI, with everything but the unreserved characters escaped.
fn uri(path: &RepoPath) -> String {
    let escape = |byte: &u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(byte) {
            char::from(*byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().iter().map(escape).collect()
}

fn suppression(Dismissal { how, reason }: &Dismissal) -> Value {
    let justification = format!("{how} by {}: {}", reason.by, reason.text);
    json!({ "kind": "external", "status": "accepted", "justification": justification })
}

/// GitHub's code scanning requires both descriptions and the help.
fn rule(id: &str, level: &str) -> Value {
    let help = "`git review-brief feedback` prints the review. Fix the code, or answer the finding \
                with `git review-brief reply`, and ask for another review.";
    json!({
        "id": id,
        "shortDescription": { "text": format!("A {id} review finding") },
        "fullDescription": { "text": format!("A reviewer of this change found a defect, and rated it {id}.") },
        "help": { "text": help },
        "defaultConfiguration": { "level": level },
    })
}

/// SARIF 2.1.0.
pub fn log_of(record: &Record, findings: &[Tracked]) -> Value {
    let result = |tracked: &Tracked| {
        let (alert, raised) = (Alert::of(tracked, record)?, &tracked.raised);
        let mut place = json!({ "artifactLocation": { "uri": uri(&alert.file) } });
        if let Some(lines) = alert.lines {
            place["region"] = json!({ "startLine": lines.first, "endLine": lines.last });
        }
        Some(json!({
            "ruleId": alert.rule,
            "level": alert.level,
            "message": { "text": alert.text },
            "locations": [{ "physicalLocation": place }],
            "suppressions": Vec::from_iter(tracked.dismissal.as_ref().map(suppression)),
            "partialFingerprints": { "reviewBriefFinding/v1": raised.id },
            "properties": { "severity": raised.finding.severity, "duty": raised.duty, "round": raised.round },
        }))
    };
    let rules = LEVELS.map(|(_, id, level)| rule(id, level));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "git-review-brief", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": findings.iter().filter_map(result).collect::<Vec<_>>(),
            "properties": { "items": record.items, "changeId": record.change_id, "round": record.round, "route": record.route },
        }],
    })
}
