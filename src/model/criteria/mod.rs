//! Acceptance criteria, in the forms that people write them.

pub mod first_release;
mod section;
mod titled;

pub use section::{in_section, with_titles_joined};
pub use titled::{in_text, is_title};

use crate::support::markdown::{self, Line};
use crate::support::text;

/// The `acceptance_criteria` field: each line that has text is one criterion, or each row of a table.
pub fn in_field(field: &str) -> Vec<String> {
    let field = if field.contains('\n') { field.to_owned() } else { with_line_breaks(field) };
    let lines = || field.lines().filter(|line| !line.trim().is_empty());
    if lines().all(|line| line.trim_start().starts_with('|')) {
        return in_section(&field);
    }
    lines().map(bare).collect()
}

/// Some tools store a line break as a backslash and an `n`. That is one only before a list marker
/// and outside backticks: `C:\new` and `` `\n` `` are what a criterion is about.
fn with_line_breaks(field: &str) -> String {
    let mut pieces = field.split("\\n");
    let mut broken = pieces.next().unwrap_or_default().to_owned();
    let mut backticks = broken.matches('`').count();
    // Those since the last piece with text: a list may have an empty line between its items.
    let mut breaks = 0;
    for piece in pieces {
        breaks += 1;
        if piece.is_empty() {
            continue;
        }
        let opens_item = markdown::list_item(piece).is_some()
            || ["[ ]", "[x]", "[X]"].iter().any(|mark| piece.starts_with(mark));
        let separator = if opens_item && backticks.is_multiple_of(2) { "\n" } else { "\\n" };
        broken += &(separator.repeat(breaks) + piece);
        backticks += piece.matches('`').count();
        breaks = 0;
    }
    // A list's last line may end like the others.
    if !broken.contains('\n') {
        broken += &"\\n".repeat(breaks);
    }
    broken
}

fn is_other_label(line: &Line) -> bool {
    !line.fenced
        && line.text.starts_with(|c: char| c.is_alphabetic() || c == '*')
        && markdown::list_item(line.text).is_none()
        && line.text.trim_end_matches(['*', ' ']).ends_with(':')
}

/// One criterion on one line, without its bullet, number or box.
pub fn bare(item: &str) -> String {
    let item = markdown::unticked(item);
    let item = markdown::list_item(&item).unwrap_or(&item).trim();
    text::one_line(item.strip_prefix("[ ]").unwrap_or(item))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under_heading(body: &str) -> Vec<String> {
        in_text(&format!("# Round\n\n## Acceptance Criteria\n\n{body}\n## Notes\n\n- Not one\n"))
    }

    #[test]
    fn each_usual_form_gives_its_criteria() {
        for (body, wanted) in [
            ("All of:\n\n- [x] A\n  - a\n- B\n\nSee above.\n", &["A - a", "B"][..]),
            ("1. A\n  - a\n2. B\n", &["A - a", "B"]),
            ("A holds.\n\nB holds.\n\nrefs: billing\n", &["A holds.", "B holds."]),
            ("**AC1** A\n**AC2** B\n- b\n", &["**AC1** A", "**AC2** B - b"]),
            ("Given a\n\nThen b\n\nGiven c\nThen d\n", &["Given a Then b", "Given c Then d"]),
            ("### Ties\nA\n\n### Refunds\n", &["Ties: A", "Refunds"]),
            ("### AC-1 Ties\n- a\n- b\n### AC-2\nB\n", &["AC-1 Ties: - a - b", "AC-2: B"]),
            ("### Speed\n- A\n- B\n### Safety\n#### Keys\n- C\n", &["A", "B", "C"]),
            ("| Id | What |\n|---|---|\n| 1 | A |\n| 2 | B |\n", &["1 | A", "2 | B"]),
            ("<!-- list them -->\n- A\n\n```\n- code\n```\n", &["A"]),
            ("- A\n\n## Refunds\n\n### Success criteria\n\nB\n", &["A", "B"]),
        ] {
            assert_eq!(under_heading(body), wanted, "{body}");
        }
    }

    #[test]
    fn a_label_opens_criteria_as_a_heading_does() {
        let text = "Acceptance: A\n- B\n\nNotes:\n- no\n\n**Success criteria:**\n- C\n";
        assert_eq!(in_text(text), ["A", "B", "C"]);
    }

    #[test]
    fn a_title_may_be_decorated_or_qualified() {
        for title in [
            "## ✅ Acceptance Criteria",
            "## 5. Acceptance Criteria",
            "## Non-functional Acceptance Criteria",
            "## Acceptance Criteria - Phase 2",
            "## Acceptance Criteria: Refunds",
            "## Phase 2: Success Criteria",
            "## Acceptance Criteria for the API",
            "## Acceptance Criteria & Tests",
            "## Notes\n**Additional acceptance criteria**",
            "## Notes\n✅ Acceptance criteria (phase 2):",
        ] {
            assert_eq!(under_heading(&format!("- A\n{title}\n\n- B\n")), ["A", "B"], "{title}");
        }
        for title in [
            "# Parse acceptance criteria",
            "## Acceptance Criteria Results",
            "## Why we need acceptance criteria",
            "## User acceptance",
            "Read the acceptance criteria:",
        ] {
            assert!(in_text(&format!("{title}\n- A\n")).is_empty(), "{title}");
        }
        assert_eq!(in_text("## Acceptance: A holds\n## Notes\n"), ["A holds"]);
        assert_eq!(in_text("## Acceptance: ties go to even\n- B\n"), ["ties go to even", "B"]);
    }

    #[test]
    fn a_label_in_a_list_has_what_is_nested_in_it() {
        let text = "- **Acceptance Criteria:**\n    - A\n      - a\n\n    - B\n- Notes\n    - no\n";
        assert_eq!(in_text(text), ["A - a", "B"]);
    }

    #[test]
    fn an_underlined_heading_ends_at_the_next() {
        assert_eq!(
            in_text("Acceptance\n---\n- A\n---\n- B\n\nOut of scope\n---\n- no\n"),
            ["A", "B"]
        );
    }

    #[test]
    fn a_literal_line_break_separates_only_before_a_list_marker() {
        assert_eq!(in_field(r"Opens C:\new\notes.txt"), [r"Opens C:\new\notes.txt"]);
        assert_eq!(in_field(r"- A\n\n- Splits at `\n- `\n2. C\n"), ["A", r"Splits at `\n- `", "C"]);
        assert_eq!(first_release::in_field(r"Opens C:\new"), ["Opens C:", "ew"]);
    }
}
