//! Findings that are filed for later, as new beads. `bd` stores text as it comes, so none is escaped
//! for Markdown.

use serde_json::json;

use crate::model::item::{Item, ItemKind};
use crate::model::raised::Raised;
use crate::support::text;

const PRIORITY: u8 = 2;
const TYPE: &str = "bug";
const LABEL: &str = "review-follow-up";
const LINK: &str = "discovered-from";

/// `bd` refuses more than 500 bytes.
fn title(raised: &Raised) -> String {
    text::clipped(&text::escaped(&text::one_line(&raised.finding.text())), 100)
}

/// A later report knows by "Finding ID" that this one has been filed.
fn description(raised: &Raised, item: &Item) -> String {
    let Raised { id, finding, round, .. } = raised;
    let place =
        if finding.file.is_some() { format!(" at {}", finding.place()) } else { String::new() };
    format!(
        "{}\n\nFinding {id} ({}){place}, from round {round} of the review of {}.",
        finding.text(),
        finding.severity,
        item.id
    )
}

/// For `bd create --file`.
pub fn as_markdown(follow_ups: &[Raised], item: &Item) -> String {
    let bead = |raised: &Raised| {
        // `bd` takes `## ` at the margin for a new bead, even in a fenced block. A space stops that.
        let lines = text::escaped_lines(&text::with_lf(description(raised, item)));
        let description = format!("\n{lines}").replace("\n##", "\n ##");
        let link = match item.kind {
            ItemKind::Bead => format!("\n### Dependencies\n{LINK}:{}\n", text::escaped(&item.id)),
            _ => String::new(),
        };
        format!(
            "## {}\n\n### Priority\n{PRIORITY}\n\n### Type\n{TYPE}\n\n### Description{description}\n\n### Labels\n{LABEL}\n{link}",
            title(raised)
        )
    };
    follow_ups.iter().map(bead).collect::<Vec<_>>().join("\n")
}

/// For `bd import`, which gives each bead its id.
pub fn as_json_lines(follow_ups: &[Raised], item: &Item) -> String {
    let link =
        (item.kind == ItemKind::Bead).then(|| json!({ "depends_on_id": item.id, "type": LINK }));
    let line = |raised: &Raised| {
        let bead = json!({
            "title": title(raised),
            "description": description(raised, item),
            "status": "open",
            "priority": PRIORITY,
            "issue_type": TYPE,
            "labels": [LABEL],
            "dependencies": link.as_slice(),
        });
        text::safe_json(&bead.to_string()) + "\n"
    };
    follow_ups.iter().map(line).collect()
}
