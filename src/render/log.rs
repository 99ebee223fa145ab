//! An item's rounds, as text.

use super::page::{FAINT, WARN};
use super::verdict::{open_findings, route_style, route_words};
use super::{PLAIN, Page, STRONG, View};
use crate::model::record::Via;
use crate::session::{Convergence, Log};
use crate::support::text::count;

impl View for Log {
    const SCHEMA: &'static str = "log";

    fn write(&self, page: &mut Page) {
        let open =
            self.rounds.iter().map(|round| round.open.to_string()).collect::<Vec<_>>().join(" → ");
        let progress = match self.progress {
            Convergence::TooEarly => String::new(),
            Convergence::Converged => ", converged".to_owned(),
            Convergence::Converging => format!(", converging (open: {open})"),
            Convergence::Stalled => format!(", not converging (open: {open})"),
            Convergence::Diverging => format!(", diverging (open: {open})"),
        };
        page.row(&[
            (STRONG, "REVIEW LOG"),
            (PLAIN, &format!(" — {}: {}{progress}", self.bead, count(self.rounds.len(), "round"))),
        ]);
        self.untied_verdict.iter().for_each(|marker| {
            page.line(format_args!(
                "{marker} is in a comment or a hand-written note, tied to no change"
            ))
        });
        self.damaged.iter().for_each(|problem| page.styled(WARN, problem));
        for round in &self.rounds {
            page.heading(
                &format!("Round {}", round.round),
                format_args!(
                    "{}{}",
                    round.change_id,
                    if round.current { ", the present change" } else { "" }
                ),
            );
            for (entry, route) in
                round.verdicts.iter().filter_map(|entry| Some((entry, entry.route?)))
            {
                let via = match entry.via {
                    Via::Direct => "direct",
                    Via::Room => "in a room",
                    Via::Run => "by run, in a room",
                };
                let when = format!(
                    "  {}, {via}",
                    entry.time.get(..16).unwrap_or(&entry.time).replace('T', " ") + " UTC"
                );
                page.row(&[
                    (PLAIN, "  "),
                    (route_style(route), &route_words(route, &entry.native_route)),
                    (PLAIN, &format!("  by {}", entry.reviewer)),
                    (FAINT, &when),
                ]);
                page.quote(&entry.summary);
                let notes = [
                    ("not independent", &entry.independence_note),
                    ("override", &entry.overridden),
                    ("asked", &entry.ask),
                ];
                notes
                    .iter()
                    .filter_map(|(label, note)| Some((label, note.as_ref()?)))
                    .for_each(|(label, note)| page.line(format_args!("{label}: {note}")));
            }
            if round.raised + round.resolved + round.open > 0 {
                page.styled(
                    FAINT,
                    format_args!(
                        "findings: {} raised, {} resolved, {} left open",
                        round.raised, round.resolved, round.open
                    ),
                );
            }
        }
        if !self.open_findings.is_empty() {
            page.heading("Open findings", self.open_findings.len());
            open_findings(&self.open_findings, page);
        }
        if !self.follow_ups.is_empty() {
            page.heading("Follow-ups", self.follow_ups.len());
        }
        for raised in &self.follow_ups {
            page.line(format_args!("{}  {}", raised.id, raised.finding.place()));
            page.quote(&raised.finding.text());
        }
    }
}
