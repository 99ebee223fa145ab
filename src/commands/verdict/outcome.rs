//! What became of a reply.

use schemars::JsonSchema;
use serde::Serialize;

use crate::commands::Output;
use crate::commands::views::{route_style, route_words};
use crate::git::{RepoPath, Stage};
use crate::model::judging::Refusal;
use crate::model::raised::{Duty, Level, Raised};
use crate::model::rounds::OpenFinding;
use crate::model::verdict::Route;
use crate::render::{BAD, FAINT, PLAIN, Page, STRONG, View, WARN};
use crate::support::error::{Exit, Result};
use crate::support::next::Next;
use crate::support::text::{clipped, joined, some_of};
use crate::workspace::base_suggestions;
use crate::workspace::subject::Subject;

/// What became of a reply.
#[derive(Default, Serialize, JsonSchema)]
pub struct Verdict {
    /// The first of `items`.
    pub bead: String,
    pub items: Vec<String>,
    pub recorded: bool,
    pub dry_run: bool,
    /// The record's id.
    pub record: Option<String>,
    /// Null if refused.
    pub route: Option<Route>,
    /// The protocol's own word for the route.
    pub native_route: Option<String>,
    pub round: usize,
    pub change_id: String,
    pub reviewer: String,
    /// Whether it is an agent's verdict.
    pub agent: bool,
    pub independent: bool,
    pub independence_note: Option<String>,
    /// How many criteria rows are not `pass`.
    pub evidence_failed: usize,
    /// This verdict's findings, and the earlier ones that it leaves open.
    pub findings: Vec<Raised>,
    /// The ids of the findings that it closes.
    pub resolved: Vec<String>,
    /// Those of `resolved` that were never true.
    pub refuted: Vec<String>,
    /// The rejection in prose that `--override` waives.
    pub waived: Option<String>,
    /// What a pass still waits for, beside the findings that it leaves open.
    pub awaited: Vec<String>,
    #[serde(skip)]
    pub left_open: Vec<OpenFinding>,
    #[serde(skip)]
    pub signed_as: String,
    /// The untracked files that are part of the change.
    pub untracked: Vec<RepoPath>,
    pub refusals: Vec<Refusal>,
    /// Where `run` saved a refused reply.
    pub saved_reply: Option<String>,
    /// Where the editor's draft is kept, if it was not recorded.
    pub draft: Option<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

impl Verdict {
    pub fn untracked_warning(&self) -> Option<String> {
        (!self.untracked.is_empty()).then(|| {
            format!(
                "the review covers untracked files ({}), so a pass goes stale unless you commit them; --exclude PATH leaves one out",
                some_of(&self.untracked, 10)
            )
        })
    }

    /// What is known before the reply is read.
    pub fn blank(subject: &Subject) -> Result<Verdict> {
        let change = subject.measured()?;
        let untracked = change.reviewable_files().filter(|file| file.stage == Stage::Untracked);
        Ok(Verdict {
            bead: subject.first().id.clone(),
            items: subject.ids(),
            round: subject.history()?.round_of(&change.id),
            change_id: change.id.clone(),
            untracked: untracked.map(|file| file.path().clone()).collect(),
            warnings: subject.all_warnings(),
            ..Verdict::default()
        })
    }

    pub fn refused(subject: &Subject, rule: &'static str, message: String) -> Result<Verdict> {
        Ok(Verdict { refusals: vec![Refusal { rule, message }], ..Verdict::blank(subject)? })
    }

    /// The refusal of a change that has nothing in it.
    pub fn refused_if_empty(subject: &Subject) -> Result<Option<Verdict>> {
        let change = subject.measured()?;
        if change.files_under_review().next().is_some() {
            return Ok(None);
        }
        if !change.is_empty() {
            let message = "the paths after -- name no file that this change edits".to_owned();
            let refused = Verdict::refused(subject, "empty-change", message)?;
            let list = Next::ours("list its files", ["diff", "--stat"]);
            return Ok(Some(Verdict {
                next: vec![list.with(subject.selection.flags())],
                ..refused
            }));
        }
        let message =
            "there is no change to give a verdict on; choose a range with --since or --head";
        let refused = Verdict::refused(subject, "empty-change", message.to_owned())?;
        Ok(Some(Verdict { next: base_suggestions::all(subject, change)?, ..refused }))
    }

    pub fn with_duty(&self, duty: Duty) -> impl Iterator<Item = &Raised> {
        self.findings.iter().filter(move |raised| raised.duty == duty)
    }

    pub fn into_output(self) -> Output {
        let exit = if self.refusals.is_empty() { Exit::Done } else { Exit::Refused };
        let (warnings, next) = (self.warnings.clone(), self.next.clone());
        Output::outcome(self).exit(exit).warnings(warnings).next(next)
    }
}

impl View for Verdict {
    const SCHEMA: &'static str = "verdict";

    fn write(&self, page: &mut Page) {
        let Some(route) = self.route else {
            page.row(&[
                (BAD.bold(), "REFUSED"),
                (PLAIN, &format!(" — nothing was recorded on {}", joined(&self.items))),
            ]);
            self.refusals.iter().for_each(|refusal| {
                page.labelled(STRONG, &format!("  {}:", refusal.rule), &refusal.message)
            });
            self.saved_reply
                .iter()
                .for_each(|path| page.line(format_args!("the reply is saved in {path}")));
            self.draft
                .iter()
                .for_each(|path| page.line(format_args!("the draft is kept in {path}")));
            return;
        };
        let open = self.left_open.iter().filter(|_| route == Route::Accept).map(|finding| {
            let by = finding.by.as_deref().unwrap_or("an earlier round");
            format!("an answer to {}, from {by}: {}", finding.id, clipped(&finding.text, 80))
        });
        for what in open.chain(self.awaited.iter().cloned()) {
            page.labelled(WARN.bold(), "STILL AWAITED —", what);
        }
        let words = route_words(route, self.native_route.as_deref().unwrap_or_default());
        let opening = if self.recorded { "RECORDED" } else { "WOULD RECORD" };
        page.row(&[
            (STRONG, opening),
            (PLAIN, &format!(" — {}, round {}: ", joined(&self.items), self.round)),
            (route_style(route), &words),
        ]);
        page.styled(
            FAINT,
            format_args!(
                "by {}, on {}",
                if self.reviewer.is_empty() { "an unknown reviewer" } else { &self.signed_as },
                self.change_id
            ),
        );
        self.independence_note
            .iter()
            .for_each(|why| page.styled(WARN, format_args!("not independent: {why}")));
        self.untracked_warning().iter().for_each(|warning| page.styled(WARN, warning));
        let fixed: Vec<&String> =
            self.resolved.iter().filter(|id| !self.refuted.contains(id)).collect();
        for (how, ids) in [
            ("resolved", joined(fixed)),
            ("refuted", joined(&self.refuted)),
            ("waived", joined(&self.waived)),
        ] {
            if !ids.is_empty() {
                page.line(format_args!("{how}: {ids}"));
            }
        }
        if self.evidence_failed > 0 {
            page.line(format_args!("criteria that do not pass: {}", self.evidence_failed));
        }
        for (duty, label) in
            [(Duty::Fix, "open"), (Duty::FollowUp, "follow-up"), (Duty::None, "noted")]
        {
            self.with_duty(duty)
                .filter(|it| duty != Duty::None || it.level > Level::Note)
                .for_each(|raised| {
                    page.line(format_args!(
                        "{label}: {}  {}  {}",
                        raised.id,
                        raised.finding.severity,
                        Some(raised.finding.place())
                            .filter(|it| !it.is_empty())
                            .unwrap_or("the whole change".to_owned())
                    ))
                });
        }
    }
}
