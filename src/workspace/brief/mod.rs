//! Gathering what a subject's brief is assembled from.

mod documents;
pub mod earlier_rounds;
mod leak_channels;
pub mod listing;
mod no_assignment;
mod project_rules;
mod rule_edits;
mod specification;

use super::subject::Subject;
use super::{checks, related};
use crate::change::Change;
use crate::git::{self, Commit};
use crate::integrations::agents::held_back::held_back;
use crate::integrations::items::beadloom::WorkItem;
use crate::model::brief::{
    Assignment, Brief, BriefInput, BriefedItem, Covered, Details, InDiff, ParentItem, Reach,
    assemble_brief,
};
use crate::model::changed_file::{ChangedFile, NotShown};
use crate::model::finding::FindingKind;
use crate::model::item::{FileScope, ItemKind};
use crate::model::rounds::Tracked;
use crate::support::error::{Error, Result};
use crate::support::{decode, text};

/// How a brief is shown.
#[derive(Clone, Copy, Default)]
pub struct BriefOptions {
    pub patch: bool,
    pub blind: bool,
    pub reach: Reach,
    pub has_ask: bool,
}

impl BriefOptions {
    /// Whether the reviewer is given nothing else: with `--patch`, in a room and under `run`.
    fn is_whole_input(self) -> bool {
        self.patch || self.reach != Reach::Repository
    }
}

pub fn gather(subject: &Subject, options: BriefOptions) -> Result<Brief> {
    let change = subject.change.as_deref().ok();
    let mut unreadable = Vec::new();
    let mut changed =
        change.map(|change| listing::with_beads(subject, change, &mut unreadable)).transpose()?;
    if let (Reach::Run(_), Some(change), Some(listing)) = (options.reach, change, &mut changed) {
        change.show_all_text(listing)?;
    }
    let work_item = specification::work_item(subject)?;
    let in_diff = change.zip(changed.as_ref()).map(|(change, listing)| InDiff {
        prose: leak_channels::prose(subject, listing, work_item.as_ref()),
        ..leak_channels::in_diff(subject, change)
    });

    let mut input = input(subject, changed, work_item.as_ref())?;
    input.details.warnings = subject.all_items().flat_map(|item| item.warnings.clone()).collect();
    documents::add(subject, &mut input);
    input.details.parents = parents(subject);
    input.details.is_in_a_prompt = matches!(options.reach, Reach::Run(_));
    input.details.is_whole_input = options.is_whole_input();
    input.details.warnings.extend(in_diff.iter().flat_map(|diff| diff.warnings.clone()));
    input.reachability =
        leak_channels::reachability(subject, options, work_item.as_ref(), in_diff)?;
    add_review_state(subject, &mut input.details)?;
    input.reachability.extend(input.details.authors_answers());
    if let (Some(change), Some(listing)) = (change, &input.changed) {
        add_change(subject, change, listing, options, &mut input.details)?;
    }
    let damaged = subject.history()?.damaged.iter().map(|line| line.problem.clone());
    let problems = unreadable.iter().map(Error::to_string).chain(damaged);
    input.findings.extend(problems.map(|problem| FindingKind::UnreadableInput.because(problem)));
    input.findings.extend(no_assignment::finding(subject));
    Ok(assemble_brief(input))
}

/// The names of the findings that the subject's brief would have. What makes no finding is not read.
pub fn finding_names(subject: &Subject, listing: Vec<ChangedFile>) -> Result<Vec<String>> {
    let input = input(subject, Some(listing), specification::work_item(subject)?.as_ref())?;
    let findings = assemble_brief(input).findings;
    let mut names: Vec<String> = findings
        .iter()
        .filter_map(|finding| finding.split(':').next())
        .map(str::to_owned)
        .collect();
    names.dedup();
    Ok(names)
}

/// The items, the specification and the change list: all that a finding can come from.
fn input(
    subject: &Subject,
    changed: Option<Vec<ChangedFile>>,
    work_item: Option<&WorkItem>,
) -> Result<BriefInput> {
    let (first, project) = (subject.first(), &subject.project);
    let base_ref = match project.range() {
        Ok(range) => range.base_ref.clone(),
        Err(_) => subject.selection.range.since.clone().unwrap_or_default(),
    };
    let mut input = BriefInput {
        bead: first.id.clone(),
        title: first.wording.title.clone(),
        description: first.wording.description.clone(),
        criteria: subject.criteria().cloned().collect(),
        base_ref,
        scope_is_optional: !subject.items.iter().any(|item| item.expects_scope),
        findings: subject.all_items().flat_map(|item| item.findings.clone()).collect(),
        excuse: project.settings().excuse.clone(),
        details: of_items(subject),
        changed,
        ..BriefInput::default()
    };
    subject.all_items().for_each(|item| input.declared.extend(&item.declared));
    let unreadable = project.policy.problem.iter().chain(&subject.passed_over.unreadable);
    input.findings.extend(unreadable.map(|error| FindingKind::UnreadableInput.because(error)));
    rule_edits::add(subject, &mut input)?;
    specification::add(subject, work_item, &mut input)?;
    Ok(input)
}

fn of_items(subject: &Subject) -> Details {
    let mut details = Details {
        source: subject.first().source.clone(),
        plan: subject.first().plan.clone(),
        protocol: subject.protocol.name().to_owned(),
        file_scope: FileScope::of_all(&subject.items),
        unmeasured_reason: subject.change.as_ref().err().map(Error::to_string),
        ..Details::default()
    };
    let mut numbers = 1..;
    for item in subject.items.iter().filter(|item| item.kind != ItemKind::Branch) {
        details.items.push(BriefedItem { id: item.id.clone(), title: item.wording.title.clone() });
        details.assignments.push(Assignment {
            item: item.id.clone(),
            source: item.source.clone(),
            text: item.wording.text(),
            plan: item.plan.clone(),
            criteria: numbers.by_ref().take(item.wording.criteria.len()).collect(),
        });
        details.reviews.extend(item.covers.iter().map(|covered| Covered {
            bead: covered.id.clone(),
            title: covered.wording.title.clone(),
            assignment: covered.wording.text(),
            criteria: covered.wording.criteria.clone(),
        }));
        for part in &item.account.summary {
            if !details.withheld.contains(part) {
                details.withheld.push(part.clone());
            }
        }
    }
    if !details.reviews.is_empty() {
        let beads = text::count(details.reviews.len(), "bead");
        details.withheld.push(format!("the accounts of the {beads} under review"));
    }
    details
}

/// Each parent once, unless it is under review itself.
fn parents(subject: &Subject) -> Vec<ParentItem> {
    let mut parents: Vec<ParentItem> = Vec::new();
    for item in &subject.items {
        let Some(parent) = &item.parent else { continue };
        if let Some(listed) = parents.iter_mut().find(|listed| listed.id == parent.id) {
            listed.of.push(item.id.clone());
        } else if subject.all_items().all(|other| other.id != parent.id) {
            parents.push(ParentItem {
                id: parent.id.clone(),
                of: vec![item.id.clone()],
                assignment: parent.wording.text(),
                criteria: parent.wording.criteria.clone(),
            });
        }
    }
    parents
}

fn add_review_state(subject: &Subject, details: &mut Details) -> Result<()> {
    details.round =
        subject.history()?.round_of(subject.change.as_ref().map_or("", |change| &change.id));
    details.checks = checks::states(subject)?;
    let tracked = subject.tracked()?;
    details.open_findings = tracked.iter().filter_map(Tracked::as_open).collect();
    details.dismissed_findings = tracked.iter().filter_map(Tracked::as_dismissed).collect();
    details.last_rejection = earlier_rounds::last_rejection(subject)?;
    Ok(())
}

fn add_change(
    subject: &Subject,
    change: &Change,
    listing: &[ChangedFile],
    options: BriefOptions,
    details: &mut Details,
) -> Result<()> {
    let project = &subject.project;
    details.base = Some(change.base.to_string());
    details.head = Some(change.head.to_string());
    details.base_reason = Some(project.range()?.reason.clone());
    details.project_rules = project_rules::gather(subject, change, options);
    details.commits = project.trees.commits.len();
    if !options.blind {
        let line = |Commit { id, message, .. }: &Commit| {
            let opening =
                format!("{} {}", git::short(id), text::clipped(Commit::subject(message), 72));
            match Commit::body_lines(message) {
                0 => opening,
                lines => format!("{opening} — {lines} body line(s)"),
            }
        };
        details.commit_subjects = project.trees.commits.iter().map(line).collect();
    }
    details.includes_uncommitted = project.trees.with_uncommitted;
    details.change_id = Some(change.id.clone());
    details.files_left_to_others = change.files_left_to_others();
    details.left_out = change.left_out.clone();
    // git reads the history while the patch is made.
    let log = options.is_whole_input().then(|| related::start_log(change));
    details.mutation = subject.history()?.mutation(&change.id).cloned();
    details.since_last_review = earlier_rounds::since_last_review(subject, change, options.patch)?;
    if options.patch {
        let patch = change.patch(listing.iter())?;
        details.readable = Some(patch.readable(&change.repo)?);
        (details.patch, details.not_shown) = (Some(decode::lossy(&patch.text)), patch.not_shown);
        details.not_utf8 = patch.not_utf8;
    } else if options.reach != Reach::Repository {
        details.not_utf8 = change.patch(listing.iter())?.not_utf8;
        let held = held_back(change, &project.account)?;
        let is_held =
            |file: &&ChangedFile| file.judged && file.paths().any(|it| held.contains_key(it));
        if listing.iter().any(|file| is_held(&file)) {
            let patch = change.patch(listing.iter().filter(is_held))?;
            details.instructions_patch = Some(decode::lossy(&patch.text));
            // No command can show these in a room.
            let named = |file| NotShown { show: None, ..file };
            details.not_shown = patch.not_shown.into_iter().map(named).collect();
        }
    }
    if let Some(log) = log {
        details.related = related::find(subject, change, listing, log);
    }
    Ok(())
}
