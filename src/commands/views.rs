//! The parts of a page that several commands show: routes, checks and findings.

use crate::model::check_results::{CheckState, Mutation, Outcome};
use crate::model::rounds::{DismissedFinding, OpenFinding, Said};
use crate::model::verdict::{Marker, Route};
use crate::render::{BAD, FAINT, GOOD, PLAIN, Page, STRONG, WARN};
use crate::support::text::{count, joined};

pub fn route_style(route: Route) -> anstyle::Style {
    match route.marker() {
        Marker::Passed => GOOD,
        Marker::Findings => WARN,
        Marker::Issues => BAD,
    }
}

/// The route, and the protocol's own word where that is another.
pub fn route_words(route: Route, native: &str) -> String {
    if native.is_empty() || native == route.to_string() {
        route.to_string()
    } else {
        format!("{route} ({native})")
    }
}

pub fn checks(checks: &[CheckState], page: &mut Page) {
    for check in checks {
        let notes = [
            check.exit_code.filter(|code| *code != 0).map(|code| format!("exit {code}")),
            check.duration_ms.map(|ms| format!("{:.1} s", ms as f64 / 1000.0)),
            (!check.trusted).then(|| "brought by the change".to_owned()),
            check.claimed_exit_code.map(|code| format!("the author claims exit {code}")),
        ];
        let notes = Some(joined(notes.iter().flatten()))
            .filter(|notes| !notes.is_empty())
            .map(|notes| format!("  ({notes})"));
        let style = match check.outcome {
            Outcome::Passed => GOOD,
            Outcome::Failed => BAD,
            Outcome::NotRun => WARN,
        };
        page.labelled(
            style,
            &format!("  {:8}", check.outcome),
            format_args!("{}{}", check.command, notes.unwrap_or_default()),
        );
    }
}

pub fn mutation(run: &Mutation, page: &mut Page) {
    match &run.not_checked {
        Some(why) => page.styled(WARN, format_args!("mutation: not checked: {why}")),
        None => page.line(format_args!(
            "mutation: of {} added or edited, {} still pass with the rest reverted",
            count(run.caught + run.survivors.len(), "test"),
            run.survivors.len()
        )),
    }
    run.survivors.iter().for_each(|survivor| {
        page.labelled(
            WARN,
            "    survivor:",
            format_args!("{}:{}  {}", survivor.file, survivor.line, survivor.test),
        )
    });
    run.unchecked.iter().for_each(|file| {
        page.labelled(FAINT, "    not checked:", format_args!("{}: {}", file.file, file.reason))
    });
}

pub fn open_findings(findings: &[OpenFinding], page: &mut Page) {
    for open in findings {
        page.row(&[
            (PLAIN, "  "),
            (STRONG, &open.id),
            (PLAIN, &format!("  {}  {}", open.severity, open.place())),
            (
                FAINT,
                &format!(
                    "  (round {}{})",
                    open.round,
                    open.by.as_ref().map(|by| format!(", from {by}")).unwrap_or_default()
                ),
            ),
        ]);
        page.quote(&open.text);
        answers(open, page);
    }
}

/// The replies to a finding, and the agents to which it looks fixed.
pub fn answers(finding: &OpenFinding, page: &mut Page) {
    replies(&finding.replies, page);
    if !finding.looks_fixed_to.is_empty() {
        let agents = joined(&finding.looks_fixed_to);
        page.row(&[(
            FAINT,
            &format!("  reply from {agents}: it looks fixed; a person has to close it"),
        )]);
    }
}

pub fn replies(replies: &[Said], page: &mut Page) {
    replies.iter().for_each(|reply| said("reply from", reply, page));
}

/// A section of its own, if there are any.
pub fn dismissed_findings(findings: &[DismissedFinding], note: &str, page: &mut Page) {
    if !findings.is_empty() {
        page.heading("Waived and refuted findings", note);
    }
    for DismissedFinding { id, place, severity, text, dismissal } in findings {
        page.row(&[(FAINT, &format!("  {severity}  {place}  ({id})"))]);
        page.quote(text);
        said(&format!("{} by", dismissal.how), &dismissal.reason, page);
    }
}

fn said(opening: &str, said: &Said, page: &mut Page) {
    let unsigned = if said.unsigned { " (no good signature)" } else { "" };
    let colon = if said.text.is_empty() { "" } else { ":" };
    page.row(&[(FAINT, &format!("  {opening} {}{unsigned}{colon}", said.by))]);
    page.quote(&said.text);
}
