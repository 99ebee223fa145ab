//! A verdict as SARIF, for code scanners.

use serde_json::{Value, json};

use crate::git::RepoPath;
use crate::model::record::Record;
use crate::model::rounds::{Level, Raised};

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

/// SARIF 2.1.0.
pub fn log_of(record: &Record) -> Value {
    let levels = [
        (Level::Blocker, "blocker", "error"),
        (Level::Major, "major", "warning"),
        (Level::Minor, "minor", "note"),
    ];
    let result = |raised: &Raised| {
        let (_, rule, level) = levels.iter().find(|(level, ..)| *level == raised.level)?;
        let finding = &raised.finding;
        let location = finding.file.iter().map(|file| {
            let mut place = json!({ "artifactLocation": { "uri": uri(file) } });
            if let Some(lines) = finding.line.filter(|lines| lines.first > 0) {
                place["region"] = json!({ "startLine": lines.first, "endLine": lines.last });
            }
            json!({ "physicalLocation": place })
        });
        Some(json!({
            "ruleId": rule,
            "level": level,
            "message": { "text": finding.text() },
            "locations": location.collect::<Vec<_>>(),
            "partialFingerprints": { "reviewBriefFinding/v1": raised.id },
            "properties": { "severity": finding.severity, "duty": raised.duty, "round": raised.round },
        }))
    };
    let rules = levels.map(|(_, id, level)| json!({ "id": id, "shortDescription": { "text": format!("A {id} review finding") }, "defaultConfiguration": { "level": level } }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "git-review-brief", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": record.findings().iter().filter_map(result).collect::<Vec<_>>(),
            "properties": { "items": record.items, "changeId": record.change_id, "round": record.round, "route": record.route },
        }],
    })
}
