//! The form of reply that the default prompt asks for, as `generate schema reply` prints it.
//!
//! A reply is read as a [`Review`](crate::model::review::Review), which takes these keys and more.

use schemars::{Schema, json_schema};
use serde_json::{Value, json};

pub const VERDICTS: [&str; 3] = ["accept", "fix", "rework"];
pub const SEVERITIES: [&str; 4] = ["blocker", "important", "nit", "question"];

pub fn schema() -> Schema {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let one_of = |words: &[&str]| json!({ "type": "string", "enum": words });
    let rows = |description: &str, required: &[&str], properties: Value| {
        let row = json!({ "type": "object", "required": required, "properties": properties });
        json!({ "type": "array", "description": description, "items": row })
    };
    json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Reply",
        "type": "object",
        "required": ["verdict", "findings"],
        "properties": {
            "verdict": one_of(&VERDICTS),
            "summary": text("The review in a sentence or two."),
            "findings": rows("Empty for a clean review.", &["severity", "text"], json!({
                "severity": one_of(&SEVERITIES),
                "file": text("Its path from the root."),
                "line": { "type": "integer", "description": "In the reviewed file." },
                "text": text("What is wrong, and what to do."),
                "trigger": text("The input or steps, and the wrong result. A blocker or an important finding needs it."),
            })),
            "criteria": rows("One for each criterion of the brief.", &["index", "status"], json!({
                "index": { "type": "integer" },
                "status": one_of(&["pass", "partial", "fail"]),
                "note": text("What you saw."),
            })),
            "prior_findings": rows("One for each open finding of the brief.", &["id", "status"], json!({
                "id": { "type": "string" },
                "status": one_of(&["resolved", "unresolved", "refuted"]),
                "note": text("What you saw. A refutation needs it."),
            })),
            "mutation_survivors": rows("The surviving tests that guard older behaviour.", &["test", "disposition"], json!({
                "test": text("`file:name`."),
                "disposition": one_of(&["guard"]),
                "note": text("What it pins."),
            })),
        },
    })
}
