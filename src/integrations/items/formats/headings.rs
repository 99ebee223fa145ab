//! Which part of a file a heading opens, going by its words.

use super::layout::{Layout, Part, Role};
use crate::model::criteria;
use crate::support::markdown;

/// Beside the name of the criteria, these say that more is asked for.
const REVISION_WORDS: [&str; 7] =
    ["revised", "revision", "amended", "amendment", "additional", "added", "phase"];

/// Beside the name of the criteria, these say that the author reports on them.
const REPORT_WORDS: &str = "check checklist completion coverage done evidence implementation mapping \
    met note remaining result review status unmet validation verification";

/// A heading with two names is account if either is.
pub fn part_named(layout: &Layout, heading: &str) -> Option<usize> {
    let named = (0..layout.parts.len()).filter(|at| opens(&layout.parts[*at], heading));
    named.min_by_key(|index| layout.parts[*index].role != Role::Account)
}

/// Criteria are titled as freely here as in any other file.
pub fn opens(part: &Part, heading: &str) -> bool {
    is_named(heading, part.headings)
        || (part.role == Role::Criteria && criteria::is_title(heading) && !reports(heading))
}

/// Whether a heading has one of the names, perhaps beside a translation, an emoji or a remark in
/// brackets: `验收标准 / Acceptance Criteria (REVISED)`. `Acceptance Criteria Results` is another name.
fn is_named(heading: &str, names: &[&str]) -> bool {
    heading.split(['/', '|', '(', ')', '（', '）']).any(|piece| {
        let name = markdown::name_of(piece);
        names.contains(&name.trim_matches(|c: char| !c.is_ascii_alphabetic()))
    })
}

/// Whether a heading of criteria says what became of them, as `Tested Acceptance Criteria` does.
pub fn reports(heading: &str) -> bool {
    remarks(heading).iter().filter(|word| !REVISION_WORDS.contains(&word.as_str())).any(|word| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        word.ends_with("ed") || REPORT_WORDS.split(' ').any(|it| it == word || it == singular)
    })
}

/// Whether a heading of criteria says that more is asked for, and nothing else.
pub fn only_revises(heading: &str) -> bool {
    let remarks = remarks(heading);
    !remarks.is_empty() && remarks.iter().all(|word| REVISION_WORDS.contains(&word.as_str()))
}

/// The words beside the name of the criteria.
fn remarks(heading: &str) -> Vec<String> {
    let words = heading.split(|c: char| !c.is_ascii_alphabetic()).map(str::to_ascii_lowercase);
    words.filter(|word| !["", "acceptance", "success", "criteria"].contains(&&**word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_told_from_a_kind_and_a_revision() {
        for (remark, is_report, is_revision) in [
            ("", false, false),
            ("Checkout", false, false),
            ("Metrics", false, false),
            ("(REVISED 2026-01-31)", false, true),
            ("- Phase 2", false, true),
            ("(Phase 1 verification)", true, false),
            ("(all met, tests added)", true, false),
            ("- Implementation Notes", true, false),
            ("Tested", true, false),
        ] {
            let heading = format!("Acceptance Criteria {remark}");
            assert_eq!(
                (reports(&heading), only_revises(&heading)),
                (is_report, is_revision),
                "{remark}"
            );
        }
    }
}
