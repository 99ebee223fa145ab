//! Gathering what the channels are counted from.

use std::collections::BTreeMap;

use super::{BriefOptions, Session};
use crate::change::{Change, File};
use crate::git::RepoPath;
use crate::integrations::account_files::Redaction;
use crate::integrations::beadloom::{DEFAULT_PROMPTS, WorkItem, prompts_naming_documents};
use crate::model::brief::{Channel, InDiff, Reach, ReachabilityInput, reachability_of};
use crate::model::item::ItemKind;
use crate::support::error::Result;

impl Session {
    pub(super) fn reachability(
        &self,
        options: BriefOptions,
        work_item: Option<&WorkItem>,
    ) -> Result<Vec<Channel>> {
        let trees = &self.project.trees;
        let commits = || {
            trees
                .commits
                .iter()
                .map(|commit| (commit.id.to_string(), commit.message.clone()))
                .collect()
        };
        let documents_reason = match (work_item, &self.project.branch) {
            (Some(work_item), _) => format!("in {}", work_item.folder),
            (None, Some(_)) => "the branch names no work item".to_owned(),
            (None, None) => "no branch names a work item; see --work-item".to_owned(),
        };
        Ok(reachability_of(&ReachabilityInput {
            bead: self.item.id.clone(),
            comments: self.item.account.comments.clone(),
            unexported: self.item.account.unexported,
            is_not_a_bead: self.item.kind != ItemKind::Bead,
            documents: work_item
                .map(|work_item| self.named_documents(work_item, options.reach))
                .transpose()?,
            documents_reason: Some(documents_reason),
            commits: trees.range.is_ok().then(commits),
            blind: options.blind,
            in_diff: self.change.as_ref().ok().map(|change| self.in_diff(change)).transpose()?,
            reach: options.reach,
            has_ask: options.has_ask,
        }))
    }

    fn named_documents(
        &self,
        work_item: &WorkItem,
        reach: Reach,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let paths = match &self.project.settings.prompts {
            Some(globs) => self.files().glob(globs)?,
            None => self.files().glob(&DEFAULT_PROMPTS)?,
        };
        let read =
            |path: &RepoPath| Ok((path.to_string(), self.files().text(path)?.unwrap_or_default()));
        let prompts: Vec<(String, String)> = paths.iter().map(read).collect::<Result<_>>()?;
        let named = prompts_naming_documents(
            prompts.iter().map(|(path, text)| (path.as_str(), text.as_str())),
        );
        let reachable = work_item.documents.iter().filter(|path| {
            reach == Reach::Repository || self.project.account.by_path(path).is_none()
        });
        Ok(reachable
            .map(|path| (path.to_string(), named.get(&*path.name()).cloned().unwrap_or_default()))
            .collect())
    }

    /// Whether a changed file is the tracker's own data, which holds every bead's account.
    pub(super) fn is_tracker_file(&self, file: &File) -> bool {
        match self.project.account.by_path(file.path()) {
            Some(redaction) => matches!(redaction, Redaction::Tracker),
            None => file.holds_account() && file.path().name().ends_with(".jsonl"),
        }
    }

    fn in_diff(&self, change: &Change) -> Result<InDiff> {
        let mut diff = InDiff::default();
        let account = change.files.iter().filter(|file| file.holds_account());
        let withheld: BTreeMap<_, _> =
            account.filter_map(|file| Some((file.delta.old?.id, file.path()))).collect();
        for file in &change.files {
            let path = file.path();
            let is_named_export =
                path.matches_any(&["**/issues.jsonl", "**/beads.jsonl", "**/export.jsonl"])
                    || path.parent().is_root();
            let is_configured = self
                .project
                .account
                .export
                .iter()
                .chain(&self.project.account.tracker_exports)
                .any(|export| export == path);
            if self.is_tracker_file(file) && (is_named_export || is_configured) {
                let added =
                    self.project.tracker.comments_added(&change.before, &change.after, path)?;
                diff.comments.extend(
                    added.into_iter().map(|added| (added.bead, added.comments, added.characters)),
                );
                diff.exports.push(path.to_string());
            } else if file.holds_account() {
                diff.account_files.push(path.to_string());
            } else if let Some(original) = file.delta.new.and_then(|new| withheld.get(&new.id)) {
                diff.account_files.push(format!(
                    "{path} — the text of {original}, and not withheld at this path"
                ));
            } else if self.project.account.is_instruction(path) {
                diff.instructions.push(path.to_string());
            }
        }
        Ok(diff)
    }
}
