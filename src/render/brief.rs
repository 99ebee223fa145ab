//! The brief and the patch, as text.

use schemars::JsonSchema;
use serde::Serialize;

use super::page::{BAD, FAINT, GOOD, WARN};
use super::verdict::{checks, mutation, open_findings};
use super::{PLAIN, Page, STRONG, View};
use crate::change::SAVED_OUTPUT_OPENINGS;
use crate::git::{self, Mode, Stage};
use crate::model::brief::{Brief, Channel, DocumentKind, DocumentState};
use crate::model::changed_file::{ChangedFile, NotShown};
use crate::support::text::{count, joined};

/// A longer list is cut, and says so. JSON has all of it.
const MOST_CHANNEL_ITEMS: usize = 20;

impl View for Brief {
    const SCHEMA: &'static str = "brief";

    fn write(&self, page: &mut Page) {
        let protocol = Some(&self.details.protocol)
            .filter(|name| !matches!(name.as_str(), "plain" | ""))
            .map(|name| format!(", {name}"));
        page.row(&[
            (STRONG, SAVED_OUTPUT_OPENINGS[0]),
            (STRONG, &self.bead),
            (FAINT, &format!("  (round {}{})", self.details.round, protocol.unwrap_or_default())),
        ]);
        write_assignment(self, page);
        if let Some(plan) = &self.details.plan {
            page.heading("Plan", "");
            page.quote(plan);
        }
        scope(self, page);
        specification(self, page);
        change(self, page);
        if !self.details.checks.is_empty() || self.details.mutation.is_some() {
            page.heading("Checks", "on this exact change");
            checks(&self.details.checks, page);
            self.details.mutation.iter().for_each(|run| mutation(run, page));
        }
        earlier_rounds(self, page);
        reachable(self, page);
        if !self.findings.is_empty() || !self.excused.is_empty() {
            page.heading("Findings", "about this brief, not about the code");
            self.findings.iter().for_each(|finding| page.styled(WARN, finding));
            self.excused
                .iter()
                .for_each(|finding| page.styled(FAINT, format_args!("excused: {finding}")));
        }
    }

    fn write_last(&self, page: &mut Page) {
        let details = &self.details;
        if let Some(patch) = &details.instructions_patch {
            page.heading(
                "Edits to agent instructions",
                "part of the change, but not applied in this room",
            );
            page.patch(patch);
        }
        if let Some(patch) =
            details.since_last_review.as_ref().and_then(|since| since.patch.as_ref())
        {
            // Behind a bar, so that the whole brief can still be given to `git apply`.
            page.heading("Patch since the last review", "");
            patch.lines().for_each(|line| page.row(&[(FAINT, "  │ "), (PLAIN, line)]));
        }
        if let Some(patch) = &details.patch {
            page.heading("Patch", "");
            details.not_shown.iter().for_each(|file| page.row(&[(FAINT, &format!("  {file}"))]));
            page.patch(patch);
        }
    }
}

/// The assignment alone.
pub fn assignment(brief: &Brief) -> String {
    let mut page = Page::new(false);
    write_assignment(brief, &mut page);
    page.finish()
}

fn write_assignment(brief: &Brief, page: &mut Page) {
    if brief.assignment.is_empty() {
        return page.heading("Assignment", "none; judge the change on its own terms");
    }
    page.heading("Assignment", format_args!("from {}", brief.details.source));
    page.quote(&brief.assignment);
    page.heading("Acceptance criteria", if brief.criteria.is_empty() { "none stated" } else { "" });
    for criterion in &brief.criteria {
        page.labelled(PLAIN, &format!("{:>3}.", criterion.index), &criterion.text);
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

fn specification(brief: &Brief, page: &mut Page) {
    page.heading(
        "Specification",
        match (brief.docs.len(), brief.scope_map_nodes) {
            (0, 0) => "no documents; the project has no scope map".to_owned(),
            (0, nodes) => {
                format!("no documents for this scope, in a map of {}", count(nodes, "node"))
            }
            (documents, _) => count(documents, "document"),
        },
    );
    for doc in &brief.docs {
        let why = if doc.kind == DocumentKind::Owner { ", which owns a changed file" } else { "" };
        let state = match doc.state {
            DocumentState::Unchanged => "",
            DocumentState::Added => "  added by this change",
            DocumentState::Edited => "  edited by this change",
            DocumentState::Missing => "  MISSING",
            DocumentState::Withheld => "  withheld",
        };
        page.row(&[
            (PLAIN, "  "),
            (PLAIN, &doc.path),
            (FAINT, &format!("  ({}{why})", doc.node)),
            (WARN, state),
        ]);
    }
    if let Some(search) = &brief.details.scenario_search {
        let place = if search.files == 0 {
            format!("no file matches {}", search.glob)
        } else {
            format!("in {}", count(search.files, "feature file"))
        };
        page.heading("Scenarios", format_args!("{} bound, {place}", brief.scenarios.len()));
    }
    brief.scenarios.iter().for_each(|scenario| {
        page.line(format_args!("{}:{}  {}", scenario.path, scenario.line, scenario.name))
    });
}

fn change(brief: &Brief, page: &mut Page) {
    let details = &brief.details;
    if !brief.change_measured {
        return page.heading(
            "Change",
            format_args!(
                "NOT MEASURED: {}",
                details.unmeasured_reason.as_deref().unwrap_or_default()
            ),
        );
    }
    let total = |lines: fn(&ChangedFile) -> Option<usize>| {
        brief.changed.iter().filter_map(lines).sum::<usize>()
    };
    let id = details.change_id.as_deref().unwrap_or_default();
    page.heading(
        "Change",
        format_args!(
            "{}, +{} -{}, {id}",
            count(brief.changed.len(), "file"),
            total(|file| file.added),
            total(|file| file.removed)
        ),
    );
    let base = git::short(details.base.as_deref().unwrap_or_default());
    let name = if brief.base_ref.starts_with(&base) {
        String::new()
    } else {
        format!("{} at ", brief.base_ref)
    };
    let uncommitted = if details.includes_uncommitted { " and uncommitted work" } else { " only" };
    page.styled(
        FAINT,
        format_args!(
            "{}{uncommitted}, since {name}{base} ({})",
            count(details.commits, "commit"),
            details.base_reason.as_deref().unwrap_or_default()
        ),
    );
    let name =
        |file: &ChangedFile| file.paths().map(ToString::to_string).collect::<Vec<_>>().join(" → ");
    let width = brief
        .changed
        .iter()
        .map(|file| name(file).chars().count())
        .filter(|width| *width <= 56)
        .max()
        .unwrap_or(0);
    let counts = |file: &ChangedFile| {
        file.added
            .zip(file.removed)
            .map(|(added, removed)| (format!("+{added}"), format!(" -{removed}")))
            .unwrap_or_default()
    };
    let counts_width = brief
        .changed
        .iter()
        .map(counts)
        .map(|(added, removed)| added.len() + removed.len())
        .max()
        .unwrap_or(0);
    let has_scope = !brief.refs.is_empty() || details.file_scope.is_some();
    for file in &brief.changed {
        let (added, removed) = counts(file);
        let padding = " ".repeat(counts_width - added.len() - removed.len());
        let is_outside = has_scope
            && file.judged
            && !file.in_scope
            && (file.owner.is_some() || file.old_owner.is_some() || details.file_scope.is_some());
        let notes = format!("{padding}  {}", remarks(file, brief.scope_map_nodes > 0).join("; "));
        let start = format!("  {} {:width$}  ", file.letter(), name(file));
        page.row(&[
            (PLAIN, &start),
            (GOOD, &added),
            (BAD, &removed),
            (FAINT, &notes),
            (WARN, if is_outside { "  OUTSIDE SCOPE" } else { "" }),
        ]);
    }
    details.left_out.iter().for_each(|file| {
        page.styled(FAINT, format_args!("left out: {} ({})", file.path, file.reason))
    });
}

fn remarks(file: &ChangedFile, has_map: bool) -> Vec<String> {
    let mut owners: Vec<&String> = file.old_owner.iter().chain(&file.owner).collect();
    owners.dedup();
    let kind = [Mode::Symlink, Mode::Submodule]
        .into_iter()
        .find(|mode| file.new_mode.or(file.old_mode) == Some(mode.octal()));
    let remarks = [
        file.withheld
            .then(|| if file.judged { "account sections withheld" } else { "withheld" }.to_owned()),
        Some(joined(owners))
            .filter(|owners| !owners.is_empty())
            .or((has_map && file.judged).then(|| "no owner".to_owned())),
        file.omitted.map(|why| why.to_string()),
        kind.map(|mode| format!("{mode:?}").to_lowercase()),
        file.old_mode
            .zip(file.new_mode)
            .filter(|(old, new)| old != new)
            .map(|(old, new)| format!("mode {old} → {new}")),
        (file.stage != Stage::Committed).then(|| format!("{:?}", file.stage).to_lowercase()),
        (!file.beads.is_empty()).then(|| format!("by {}", joined(&file.beads))),
    ];
    remarks.into_iter().flatten().collect()
}

fn earlier_rounds(brief: &Brief, page: &mut Page) {
    let (open, since) = (&brief.details.open_findings, &brief.details.since_last_review);
    if open.is_empty() && since.is_none() {
        return;
    }
    page.heading(
        "Earlier rounds",
        format_args!(
            "{}{}",
            count(open.len(), "open finding"),
            if open.is_empty() { "" } else { "; answer each" }
        ),
    );
    open_findings(open, page);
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

fn reachable(brief: &Brief, page: &mut Page) {
    page.heading(
        "Reachable",
        "how the author's account can still get to you. If any did, say so in your verdict.",
    );
    brief.reachability.iter().for_each(|found| channel(found, page));
    if brief.reachability.iter().any(|channel| channel.closed) {
        page.styled(
            FAINT,
            "Comments in the code stay open, and so does whatever lies outside this folder.",
        );
    }
    if !brief.details.withheld.is_empty() {
        page.styled(
            FAINT,
            format_args!("Also withheld until a verdict: {}.", joined(&brief.details.withheld)),
        );
    }
}

fn channel(channel: &Channel, page: &mut Page) {
    let state = match channel {
        Channel { closed: true, .. } => "closed".to_owned(),
        Channel { inspected: false, .. } => "NOT INSPECTED".to_owned(),
        Channel { carries, .. } => format!("{carries} item(s)"),
    };
    page.styled(
        if channel.carries > 0 { PLAIN } else { FAINT },
        format_args!("{}: {state} — {}", channel.channel, channel.reason),
    );
    channel.items.iter().take(MOST_CHANNEL_ITEMS).for_each(|item| page.detail(item));
    if channel.items.len() > MOST_CHANNEL_ITEMS {
        page.detail(format_args!(
            "and {} more, which --json lists",
            channel.items.len() - MOST_CHANNEL_ITEMS
        ));
    }
}

/// The change as a patch.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    pub change_id: String,
    /// Bytes that are not UTF-8 are replaced here, and kept in the text output.
    pub patch: String,
    pub not_shown: Vec<NotShown>,
}

impl View for Diff {
    const SCHEMA: &'static str = "diff";

    fn write(&self, page: &mut Page) {
        page.patch(&self.patch);
    }
}
