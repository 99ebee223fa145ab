//! Verdicts, releases and checks, as text.

use super::page::{BAD, FAINT, GOOD, WARN};
use super::{PLAIN, Page, STRONG, View};
use crate::change::SAVED_OUTPUT_OPENINGS;
use crate::model::account::Release;
use crate::model::checks::{CheckState, Mutation, Outcome};
use crate::model::rounds::{Duty, OpenFinding};
use crate::model::verdict::{Marker, Route};
use crate::session::Verdict;
use crate::support::text::{count, joined};
use crate::verify::Verified;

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

impl View for Verdict {
    const SCHEMA: &'static str = "verdict";

    fn write(&self, page: &mut Page) {
        let Some(route) = self.route else {
            page.row(&[
                (BAD.bold(), "REFUSED"),
                (PLAIN, &format!(" — nothing was recorded on {}", self.bead)),
            ]);
            self.refusals.iter().for_each(|refusal| {
                page.labelled(STRONG, &format!("  {}:", refusal.rule), &refusal.message)
            });
            self.saved_reply
                .iter()
                .for_each(|path| page.line(format_args!("the reply is saved in {path}")));
            return;
        };
        let words = route_words(route, self.native_route.as_deref().unwrap_or_default());
        let opening = if self.recorded { "RECORDED" } else { "WOULD RECORD" };
        page.row(&[
            (STRONG, opening),
            (PLAIN, &format!(" — {}, round {}: ", self.bead, self.round)),
            (route_style(route), &words),
        ]);
        page.styled(
            FAINT,
            format_args!(
                "by {}, on {}",
                if self.reviewer.is_empty() { "an unknown reviewer" } else { &self.reviewer },
                self.change_id
            ),
        );
        self.independence_note
            .iter()
            .for_each(|why| page.styled(WARN, format_args!("not independent: {why}")));
        for (label, list) in [
            ("untracked files included", joined(&self.untracked)),
            ("resolved", joined(&self.resolved)),
        ] {
            if !list.is_empty() {
                page.line(format_args!("{label}: {list}"));
            }
        }
        if self.evidence_failed > 0 {
            page.line(format_args!("criteria that do not pass: {}", self.evidence_failed));
        }
        for (duty, label) in [(Duty::Fix, "open"), (Duty::FollowUp, "follow-up")] {
            self.with_duty(duty).for_each(|raised| {
                page.line(format_args!(
                    "{label}: {}  {}  {}",
                    raised.id,
                    raised.finding.severity,
                    raised.finding.place()
                ))
            });
        }
    }
}

impl View for Release {
    const SCHEMA: &'static str = "release";

    fn write(&self, page: &mut Page) {
        let [_, released, withheld] = SAVED_OUTPUT_OPENINGS;
        if let Some(why) = &self.refused_reason {
            return page.row(&[
                (STRONG, withheld),
                (
                    PLAIN,
                    &format!(
                        "bead comments on {}: {} item(s) stay withheld: {why}",
                        self.bead, self.withheld_count
                    ),
                ),
            ]);
        }
        let author = self
            .verdict_author
            .as_deref()
            .filter(|name| !name.is_empty())
            .map(|name| format!(" from {name}"));
        page.row(&[
            (STRONG, released),
            (
                PLAIN,
                &format!(
                    "{}, on {}{}",
                    self.bead,
                    self.verdict_marker.as_deref().unwrap_or_default(),
                    author.unwrap_or_default()
                ),
            ),
        ]);
        self.independence_note
            .iter()
            .for_each(|why| page.styled(WARN, format_args!("not independent: {why}")));
        let unexported = if self.not_exported > 0 {
            format!("; {} comment(s), not exported", self.not_exported)
        } else {
            String::new()
        };
        page.heading("Comments", format_args!("{}{unexported}", self.released.len()));
        for comment in &self.released {
            page.line(format_args!("by {}, {}", comment.author, comment.created));
            page.quote(&comment.text);
        }
        page.heading("The rest of the account", count(self.account.len(), "part"));
        for part in &self.account {
            page.line(&part.source);
            page.quote(&part.text);
        }
        if !self.only_named.is_empty() {
            page.heading("Not printed", "");
            self.only_named.iter().for_each(|name| page.line(name));
        }
    }
}

impl View for Verified {
    const SCHEMA: &'static str = "verify";

    fn write(&self, page: &mut Page) {
        page.row(&[
            (STRONG, "CHECKS"),
            (PLAIN, &format!(" — {}, on {}", self.bead, self.change_id)),
        ]);
        if self.checks.is_empty() {
            page.line("no checks are declared, so none were run; see the `verify` setting");
        }
        checks(&self.checks, page);
        self.error.iter().for_each(|error| page.styled(BAD, error));
        self.mutation.iter().for_each(|run| mutation(run, page));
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
            (FAINT, &format!("  (round {})", open.round)),
        ]);
        page.quote(&open.text);
    }
}
