//! Gathering what Reachable counts: the channels by which the account can leak.

use std::collections::BTreeMap;

use super::BriefOptions;
use crate::change::Change;
use crate::git::RepoPath;
use crate::integrations::agent_files;
use crate::integrations::items::beadloom::{DEFAULT_PROMPTS, WorkItem, prompts_naming_documents};
use crate::model::brief::{Channel, InDiff, Reach, ReachabilityInput, reachability_of};
use crate::model::changed_file::ChangedFile;
use crate::model::item::ItemKind;
use crate::model::role::Role;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::subject::Subject;

pub fn reachability(
    subject: &Subject,
    options: BriefOptions,
    work_item: Option<&WorkItem>,
    in_diff: Option<InDiff>,
) -> Result<Vec<Channel>> {
    let trees = &subject.project.trees;
    let commits = || {
        trees.commits.iter().map(|commit| (commit.id.to_string(), commit.message.clone())).collect()
    };
    let documents_reason = match (work_item, &subject.project.branch) {
        (Some(work_item), _) => format!("in {}", work_item.folder),
        (None, Some(_)) => "the branch names no work item".to_owned(),
        (None, None) => "no branch names a work item; see --work-item".to_owned(),
    };
    let history = subject.history()?;
    let rounds = subject.items.iter().flat_map(|item| &item.outside_rounds);
    let outside_rows =
        rounds.flat_map(|round| round.open_numbers(history).map(|_| round.path.to_string()));
    Ok(reachability_of(&ReachabilityInput {
        bead: text::joined(subject.ids()),
        comments: subject.items.iter().flat_map(|item| item.account.comments.clone()).collect(),
        unexported: subject
            .items
            .iter()
            .fold(0, |sum, item| item.account.unexported.saturating_add(sum)),
        is_not_a_bead: subject.items.iter().all(|item| item.kind != ItemKind::Bead),
        documents: work_item
            .map(|work_item| named_documents(subject, work_item, options.reach))
            .transpose()?,
        documents_reason: Some(documents_reason),
        commits: trees.range.is_ok().then(commits),
        blind: options.blind,
        in_diff,
        reach: options.reach,
        has_ask: options.has_ask,
        outside_rows: outside_rows.collect(),
    }))
}

fn named_documents(
    subject: &Subject,
    work_item: &WorkItem,
    reach: Reach,
) -> Result<BTreeMap<String, Vec<String>>> {
    let paths = match &subject.project.settings().prompts {
        Some(globs) => subject.files().glob(globs)?,
        None => subject.files().glob(&DEFAULT_PROMPTS)?,
    };
    let read =
        |path: &RepoPath| Ok((path.to_string(), subject.files().text(path)?.unwrap_or_default()));
    let prompts: Vec<(String, String)> = paths.iter().map(read).collect::<Result<_>>()?;
    let named =
        prompts_naming_documents(prompts.iter().map(|(path, text)| (path.as_str(), text.as_str())));
    let reachable = work_item
        .documents
        .iter()
        .filter(|path| reach == Reach::Repository || !subject.project.account.is_withheld(path));
    Ok(reachable
        .map(|path| (path.to_string(), named.get(&*path.name()).cloned().unwrap_or_default()))
        .collect())
}

/// What a plain `git diff` of the change would show of the account.
pub fn in_diff(subject: &Subject, change: &Change) -> InDiff {
    let account = &subject.project.account;
    let is_export = |path: &RepoPath| {
        let is_configured =
            account.export.iter().chain(&account.tracker.configured).any(|export| export == path);
        let has_the_name =
            path.matches_any(&["**/issues.jsonl", "**/beads.jsonl", "**/export.jsonl"]);
        account.is_tracker_data(path) && (is_configured || has_the_name || path.parent().is_root())
    };
    let with_account = change.files.iter().filter(|file| file.holds_account());
    let withheld: BTreeMap<_, _> =
        with_account.filter_map(|file| Some((file.delta.old?.id, file.path()))).collect();
    let (mut diff, mut exports) = (InDiff::default(), Vec::new());
    for file in &change.files {
        let path = file.path();
        if file.holds_account() && is_export(path) {
            exports.push(path);
        } else if file.holds_account() {
            diff.account_files.push(path.to_string());
        } else if let Some(original) = file.delta.new.and_then(|new| withheld.get(&new.id)) {
            diff.account_files
                .push(format!("{path} — the text of {original}, and not withheld at this path"));
        } else if account.is_instruction(path) || agent_files::is_configuration(path) {
            diff.instructions.push(path.to_string());
        }
    }
    diff.exports = exports.iter().map(ToString::to_string).collect();
    match subject.project.tracker.edits(&change.before, &change.after, &exports) {
        Ok(edits) => {
            diff.warnings = edits.warnings();
            diff.comments = edits.comments;
        }
        Err(error) => diff.unreadable_export = Some(error.to_string()),
    }
    diff
}

/// The changelogs, changesets and plans that the change writes in, less an item's own file and
/// those that another channel counts.
pub fn prose(
    subject: &Subject,
    listing: &[ChangedFile],
    work_item: Option<&WorkItem>,
) -> Vec<String> {
    let mut paths = Vec::new();
    for file in listing.iter().filter(|file| file.role == Role::Prose) {
        let path = file.path.to_string();
        let is_counted = file.withheld
            || work_item.is_some_and(|work_item| work_item.documents.contains(&file.path));
        let is_an_item = subject.items.iter().any(|item| item.id == path);
        if file.added.is_some_and(|lines| lines > 0) && !is_counted && !is_an_item {
            paths.push(path);
        }
    }
    paths
}
