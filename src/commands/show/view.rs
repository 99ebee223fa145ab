//! The brief as text.

use super::{change_list, project_rules, reachable, related, specification};
use crate::change::SAVED_OUTPUT_OPENINGS;
use crate::commands::views;
use crate::model::brief::{Brief, LastRejection};
use crate::model::changed_file::Summary;
use crate::render::{FAINT, PLAIN, Page, STRONG, View, WARN};
use crate::support::text::{count, joined};

/// The editor's file is read by these: two headings, and what stands before each line of the second.
pub const OPEN_FINDINGS: &str = "Earlier rounds";
pub const PATCH_SINCE_REVIEW: &str = "Patch since the last review";
pub const BAR: &str = "  │ ";

impl View for Brief {
    const SCHEMA: &'static str = "brief";

    fn write(&self, page: &mut Page) {
        let protocol = Some(&self.details.protocol)
            .filter(|name| !matches!(name.as_str(), "plain" | ""))
            .map(|name| format!(", {name}"));
        page.row(&[
            (STRONG, SAVED_OUTPUT_OPENINGS[0]),
            (
                STRONG,
                &if self.details.items.len() > 1 {
                    joined(self.details.items.iter().map(|item| &item.id))
                } else {
                    self.bead.clone()
                },
            ),
            (FAINT, &format!("  (round {}{})", self.details.round, protocol.unwrap_or_default())),
        ]);
        write_assignment(self, page);
        for assignment in &self.details.assignments {
            if let Some(plan) = &assignment.plan {
                page.heading(
                    "Plan",
                    if self.details.items.len() > 1 { &assignment.item } else { "" },
                );
                page.quote(plan);
            }
        }
        scope(self, page);
        specification::write(self, page);
        project_rules::write(self, page);
        change_list::write(self, page);
        related::write(&self.details.related, page);
        if !self.details.checks.is_empty() || self.details.mutation.is_some() {
            page.heading("Checks", "on this exact change");
            views::checks(&self.details.checks, page);
            self.details.mutation.iter().for_each(|run| views::mutation(run, page));
        }
        last_rejection(self, page);
        earlier_rounds(self, page);
        let note = "do not raise them again";
        views::dismissed_findings(&self.details.dismissed_findings, note, page);
        reachable::write(self, page);
        if self.details.is_whole_input && !self.details.warnings.is_empty() {
            page.heading("Warnings", "");
            self.details.warnings.iter().for_each(|warning| page.styled(WARN, warning));
        }
        findings(self, page);
    }

    fn write_last(&self, page: &mut Page) {
        let details = &self.details;
        if let Some(patch) = &details.instructions_patch {
            page.heading(
                "Edits to what an agent loads",
                "part of the change, but not applied in this room",
            );
            details.not_shown.iter().for_each(|file| page.row(&[(FAINT, &format!("  {file}"))]));
            page.patch(patch);
        }
        if let Some(patch) = details.since_last_review.as_ref().and_then(|it| it.readable.as_ref())
        {
            // Behind a bar, so that it is not taken for the change itself.
            page.heading(PATCH_SINCE_REVIEW, "");
            summaries(&patch.summaries, page);
            patch.text.lines().for_each(|line| page.row(&[(FAINT, BAR), (PLAIN, line)]));
        }
        if let Some(patch) = &details.readable {
            page.heading("Patch", "");
            details.not_shown.iter().for_each(|file| page.row(&[(FAINT, &format!("  {file}"))]));
            summaries(&patch.summaries, page);
            page.patch(&patch.text);
        }
    }
}

pub fn summaries(summaries: &[Summary], page: &mut Page) {
    for Summary { title, lines } in summaries {
        page.row(&[(PLAIN, &format!("  {title}:"))]);
        lines.iter().for_each(|line| page.row(&[(FAINT, &format!("    {line}"))]));
    }
}

/// The assignment alone.
pub fn assignment(brief: &Brief) -> String {
    let mut page = Page::new(false);
    write_assignment(brief, &mut page);
    page.finish()
}

fn write_assignment(brief: &Brief, page: &mut Page) {
    let assignments = &brief.details.assignments;
    if assignments.is_empty() {
        return page.heading("Assignment", "none; judge the change on its own terms");
    }
    for assignment in assignments {
        let which =
            if assignments.len() > 1 { format!("{}, ", assignment.item) } else { String::new() };
        page.heading("Assignment", format_args!("{which}from {}", assignment.source));
        page.quote(&assignment.text);
        if !assignment.criteria.is_empty() {
            page.heading("Acceptance criteria", "");
        }
        for criterion in
            brief.criteria.iter().filter(|criterion| assignment.criteria.contains(&criterion.index))
        {
            page.labelled(PLAIN, &format!("{:>3}.", criterion.index), &criterion.text);
        }
    }
    for covered in &brief.details.reviews {
        page.heading("Under review", &covered.bead);
        page.quote(&covered.assignment);
        covered.criteria.iter().for_each(|criterion| page.labelled(PLAIN, "  -", criterion));
    }
}

fn scope(brief: &Brief, page: &mut Page) {
    let parts: Vec<&String> =
        brief.refs.iter().filter(|node| !brief.declared_refs.contains(node)).collect();
    let permitted = brief.details.file_scope.as_ref();
    if brief.scope_map_nodes == 0 && permitted.is_none() && brief.unknown_refs.is_empty() {
        return;
    }
    match brief.declared_refs.is_empty() {
        true => page
            .heading("Declared scope", if permitted.is_some() { "by the ticket" } else { "none" }),
        false => page.heading("Declared scope", joined(&brief.declared_refs)),
    }
    let mut lists = vec![
        ("which includes", joined(parts)),
        ("not in the scope map", joined(&brief.unknown_refs)),
    ];
    lists.extend(permitted.into_iter().flat_map(|files| {
        [
            ("allowed", joined(&files.allow)),
            ("generated", joined(&files.generated_outputs)),
            ("forbidden", joined(&files.forbid)),
        ]
    }));
    lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .for_each(|(label, list)| page.line(format_args!("{label}: {list}")));
}

fn last_rejection(brief: &Brief, page: &mut Page) {
    let Some(LastRejection { review, other_findings, remarks, passed_in_round }) =
        &brief.details.last_rejection
    else {
        return;
    };
    let since = match passed_in_round {
        Some(round) => format!("; a pass followed in round {round}"),
        None if review.current => ", on this very code".to_owned(),
        None => String::new(),
    };
    let (reviewer, round) = (&review.reviewer, review.round);
    if remarks.is_empty() && other_findings.is_empty() && since.is_empty() {
        return;
    }
    page.heading("Last rejection", format_args!("by {reviewer} in round {round}{since}"));
    page.quote(remarks);
    for finding in other_findings {
        let note = format!("  {}  {}  (it holds nothing up)", finding.severity, finding.place());
        page.row(&[(FAINT, &note)]);
        page.quote(&finding.text);
        views::replies(&finding.replies, page);
    }
}

fn earlier_rounds(brief: &Brief, page: &mut Page) {
    let (open, since) = (&brief.details.open_findings, &brief.details.since_last_review);
    if open.is_empty() && since.is_none() {
        return;
    }
    page.heading(
        OPEN_FINDINGS,
        format_args!(
            "{}{}",
            count(open.len(), "open finding"),
            if open.is_empty() { "" } else { "; answer each" }
        ),
    );
    if open.iter().any(|finding| !finding.replies.is_empty()) {
        let advice =
            "A reply is a claim: check it. If it holds, answer `refuted`, with your reason.";
        page.styled(FAINT, advice);
    }
    views::open_findings(open, page);
    if let Some(since) = since {
        page.line(format_args!(
            "changed since round {} ({}): {}",
            since.round,
            since.route,
            joined(&since.files)
        ));
        since
            .no_patch_reason
            .iter()
            .for_each(|why| page.styled(FAINT, format_args!("no patch against it: {why}")));
    }
}

fn findings(brief: &Brief, page: &mut Page) {
    if !brief.findings.is_empty() {
        page.heading("Findings", "about this brief, not about the code");
        brief.findings.iter().for_each(|finding| page.styled(WARN, finding));
    }
    let mut excused: Vec<&str> =
        brief.excused.iter().filter_map(|finding| finding.split(':').next()).collect();
    excused.dedup();
    if !excused.is_empty() && !brief.details.is_in_a_prompt {
        if brief.findings.is_empty() {
            page.blank();
        }
        page.styled(FAINT, format_args!("excused: {}", joined(excused)));
    }
}
