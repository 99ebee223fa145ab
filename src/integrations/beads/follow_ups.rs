//! Findings that are filed for later, as new beads.

use crate::model::rounds::Raised;
use crate::support::markdown::inline;
use crate::support::text;

/// Follow-ups, in the Markdown that `bd create --file` reads.
pub fn as_markdown(follow_ups: &[Raised], item: &str, is_bead: bool) -> String {
    let bead = |raised: &Raised| {
        let (title, finding) =
            (inline(&text::clipped(&raised.finding.text(), 100)), &raised.finding);
        let place = Some(finding.place())
            .filter(|place| !place.is_empty())
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        let origin = inline(&format!(
            "Finding {} ({}){place}, from round {} of the review of {item}.",
            raised.id, finding.severity, raised.round
        ));
        let dependency = if is_bead {
            format!("\n### Dependencies\ndiscovered-from:{}\n", inline(item))
        } else {
            String::new()
        };
        format!(
            "## {title}\n\n### Priority\n2\n\n### Type\nbug\n\n### Description\n{}\n\n{origin}\n\n### Labels\nreview-follow-up\n{dependency}",
            inline(&finding.text())
        )
    };
    follow_ups.iter().map(bead).collect::<Vec<_>>().join("\n")
}
