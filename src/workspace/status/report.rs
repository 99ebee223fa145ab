//! Putting a decision into words, with the commands that move it on.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use super::facts::UNKNOWN_ITEM;
use super::range_files::RangeFiles;
use super::{Explained, ItemStatus, Status, Uncovered};
use crate::change::{holds, holds_from};
use crate::git::{self, Oid, RepoPath};
use crate::integrations::item_source::{AssignmentVersion, ItemName};
use crate::model::account::{Comment, latest_verdict};
use crate::model::gate::{Decision, Facts, Fate, FileDecision, ItemDecision, State};
use crate::model::item::Item;
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::model::verdict::Marker;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::selection::RangeSelection;

/// How many commits are looked at for the one at which a pass was complete.
const COMMITS_SEARCHED: usize = 20;

pub struct Report<'a> {
    pub range: &'a RangeFiles<'a>,
    pub facts: &'a Facts,
    pub decision: &'a Decision,
}

impl Report<'_> {
    /// `selection` gives the flags that make a printed command see the same range.
    pub fn fill(&self, status: &mut Status, selection: &dyn Fn() -> RangeSelection) -> Result<()> {
        let (selection, decision) = (Lazy::new(selection), self.decision);
        let tracked = Tracked::all(&self.facts.history);
        let open: HashSet<&str> = tracked
            .iter()
            .filter(|tracked| tracked.is_open)
            .map(|tracked| tracked.raised.id.as_str())
            .collect();
        for item in &decision.items {
            let row = self.item(item, &open);
            if !row.state.is_clear() {
                status.next.extend(self.next(item, &row, &selection)?);
                status.awaits_author |= item.wants_checks || self.is_unanswered(item, &tracked);
            }
            status.items.push(row);
        }
        let mut offered = HashSet::new();
        status.next.retain(|next| offered.insert(next.argv.clone()));
        (status.state, status.exemption) = (decision.state, decision.exemption.clone());
        let uncovered = |path: &RepoPath| Uncovered {
            path: path.clone(),
            commits: self.range.touching(path).map(|commit| commit.to_string()).collect(),
        };
        status.uncovered = decision.culprits.iter().map(uncovered).collect();
        status.explanation =
            Some(decision.files.iter().map(|(path, file)| self.explained(path, file)).collect());
        if !status.state.is_clear() && status.next.is_empty() {
            let show = Next::ours(
                "review it without an assignment, or name an item",
                ["show", "--no-item"],
            );
            status.next.push(show.with(selection.flags()));
        }
        Ok(())
    }

    fn item(&self, decided: &ItemDecision, open: &HashSet<&str>) -> ItemStatus {
        let item = self.facts.items.get(&decided.id).and_then(|item| item.item.found());
        // A branch's name may have been that of other work, whose findings went with it.
        let is_of_other_work =
            |record: &Record| record.has_no_item() && *self.facts.fate_of(record) == Fate::Gone;
        let its_own = decided
            .records
            .iter()
            .filter(|record| !is_of_other_work(record))
            .flat_map(|record| record.findings())
            .map(|raised| raised.id.as_str());
        let aside = self.untied_verdict(decided, item).map(|aside| format!("; {aside}"));
        ItemStatus {
            item: decided.id.clone(),
            title: item.map(|item| self.title(item)).unwrap_or_default(),
            state: decided.state,
            reason: decided.reason.clone() + aside.as_deref().unwrap_or_default(),
            files: decided.files.iter().cloned().collect(),
            open_findings: its_own.filter(|id| open.contains(id)).collect::<HashSet<_>>().len(),
            overridden: decided
                .counted
                .as_ref()
                .or(decided.latest())
                .and_then(|record| record.overridden.clone()),
            is_branch: decided.id == UNKNOWN_ITEM
                || decided.records.last().is_some_and(|record| record.has_no_item()),
            reviewers: decided.passed_by.clone(),
        }
    }

    /// Whether the item's latest verdict asks for something, and the author has neither changed the
    /// code nor replied to all that is open.
    fn is_unanswered(&self, item: &ItemDecision, tracked: &[Tracked]) -> bool {
        let is_unchanged = |verdict: &Record| match self.facts.fate_of(verdict) {
            Fate::Intact(seen) => self.decision.files.keys().all(|path| seen.contains(path)),
            _ => false,
        };
        let Some(verdict) = item.latest().filter(|record| record.rejects()) else {
            // The fix has passed, and this copy of the branch lacks it.
            let mut rejections = item.records.iter().filter(|record| record.is_new_rejection());
            return item.state == State::Stale && rejections.any(|record| is_unchanged(record));
        };
        let replied: HashSet<&str> = {
            let later = self.facts.history.following(verdict);
            let records = self.facts.history.records().filter(|it| later.contains(it.id.as_str()));
            records.filter_map(|record| Some(record.reply.as_ref()?.finding.as_str())).collect()
        };
        let mut to_fix = verdict.findings_to_fix().peekable();
        let is_open = |id: &str| tracked.iter().any(|it| it.is_open && it.raised.id == id);
        is_unchanged(verdict)
            && (to_fix.peek().is_none()
                || to_fix
                    .any(|raised| is_open(&raised.id) && !replied.contains(raised.id.as_str())))
    }

    /// As it was before the work: what the author wrote into it since is account.
    fn title(&self, item: &Item) -> String {
        let earliest =
            self.range.project.reader(AssignmentVersion::Earliest).get(&ItemName::id(&item.id));
        earliest.map(|item| item.wording.title).unwrap_or_default()
    }

    /// A verdict in a hand-written note or a tracker comment is tied to no change, so it neither
    /// passes nor blocks one. Whoever wrote it expects it to be seen.
    fn untied_verdict(&self, decided: &ItemDecision, item: Option<&Item>) -> Option<String> {
        let is_settled = |hash: &String| {
            decided
                .records
                .iter()
                .any(|record| record.settles.iter().flatten().any(|settled| settled == hash))
        };
        let notes = self
            .facts
            .history
            .handwritten
            .iter()
            .filter(|line| line.words.contains(&decided.id) && !is_settled(&line.hash));
        let is_later = |comment: &Comment| {
            let time = |text: &str| text.parse::<jiff::Timestamp>().ok();
            decided
                .latest()
                .and_then(|record| time(&record.time))
                .zip(time(&comment.created))
                .is_none_or(|(ours, its)| its > ours)
        };
        let comment = item
            .and_then(|item| latest_verdict(&item.account.comments))
            .filter(|(comment, _)| is_later(comment));
        let found = notes
            .map(|line| (line.marker, "a hand-written note"))
            .chain(comment.map(|(_, marker)| (marker, "a tracker comment")));
        match found.max()? {
            (Marker::Issues, place) => {
                Some(format!("{place} says REVIEW ISSUES, which is tied to no change"))
            }
            _ => decided
                .latest()
                .is_none()
                .then(|| "its only verdict is tied to no change".to_owned()),
        }
    }

    fn explained(&self, path: &RepoPath, file: &FileDecision) -> Explained {
        let (records, reason) = match file {
            FileDecision::Uncovered(why) => {
                (&[][..], self.decision.exemption.as_ref().unwrap_or(why).clone())
            }
            FileDecision::Covered(records) if records.is_empty() => {
                (&[][..], "only moved into the archive".to_owned())
            }
            FileDecision::Covered(records) => {
                let said = |record: &std::rc::Rc<Record>| {
                    let what = if record.bypass.is_some() { "bypassed" } else { "passed" };
                    format!(
                        "{what} by {} for {}, round {} ({})",
                        record.reviewer.name,
                        text::joined(&record.items),
                        record.round,
                        text::clipped(&record.id, 32)
                    )
                };
                (&records[..], records.iter().map(said).collect::<Vec<_>>().join("; then "))
            }
        };
        let records = records.iter().map(|record| record.id.clone()).collect();
        Explained {
            path: path.clone(),
            covered: matches!(file, FileDecision::Covered(_)),
            records,
            reason,
        }
    }

    fn next(
        &self,
        item: &ItemDecision,
        row: &ItemStatus,
        selection: &RangeSelection,
    ) -> Result<Vec<Next>> {
        let name = if row.is_branch { "--no-item" } else { &item.id };
        let command =
            |why: String, command: &str| Next::ours(why, [command, name]).with(selection.flags());
        if item.wants_checks {
            return Ok(vec![command("run the checks".to_owned(), "verify")]);
        }
        if item.state == State::Rejected {
            // Items that were rejected together are reviewed again together.
            let latest = |item: &ItemDecision| item.latest().map(|record| record.id.clone());
            let rejected = self.decision.items.iter().filter(|it| it.state == State::Rejected);
            let ids: Vec<&str> =
                rejected.filter(|it| latest(it) == latest(item)).map(|it| &*it.id).collect();
            let names = if row.is_branch { &[name][..] } else { &ids };
            let command = |why: &str, command: &str| {
                Next::ours(why, [command]).with(names.iter().copied()).with(selection.flags())
            };
            let again = format!("fix {}, then review it again", text::joined(&ids));
            return Ok(vec![command(&again, "show"), command("read the review", "feedback")]);
        }
        if let Some(pass) = &item.builds_on
            && let Some(commit) = self.last_covered(pass)?
        {
            let rest = RangeSelection {
                since: Some(commit.to_string()[..12].to_owned()),
                ..selection.clone()
            };
            let why = format!("review only what came after {}", git::short(commit));
            return Ok(vec![Next::ours(why, ["show", name]).with(rest.flags())]);
        }
        // A branch's row may have the name of one that is stacked on the branch under review.
        let what = selection.head.as_ref().filter(|_| row.is_branch).unwrap_or(&item.id);
        Ok(vec![command(format!("review {what}"), "show")])
    }

    /// The commit of the range at which `record` was complete, if a later one follows it.
    fn last_covered(&self, record: &Record) -> Result<Option<Oid>> {
        let RangeFiles { project, change, .. } = self.range;
        let touching: HashSet<Oid> =
            record.files.iter().flat_map(|step| self.range.touching(&step.path)).collect();
        let commits = project.trees.commits.iter().rev().skip(1).map(|commit| commit.id);
        for commit in commits.filter(|commit| touching.contains(commit)).take(COMMITS_SEARCHED) {
            let (repo, account) = (&change.repo, &project.account);
            if holds(repo, account, commit, record)?
                || holds_from(repo, account, change.base, commit, record)?
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}
