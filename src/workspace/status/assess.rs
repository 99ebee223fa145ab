//! Each item's state, from what the passes cover and what stands in their way.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::matching::{Match, RangeFiles};
use super::standing::{ItemRecords, Standings};
use super::{ItemStatus, State, Status, Uncovered};
use crate::change::{Change, holds, holds_from};
use crate::git::{self, Oid, RepoPath};
use crate::integrations::beads;
use crate::ledger::{Key, Ledger};
use crate::model::coverage::Coverage;
use crate::model::mentions;
use crate::model::record::Record;
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;

pub struct Assessment<'a> {
    project: &'a Project,
    change: &'a Change,
    range: RangeFiles<'a>,
    standings: Standings<'a>,
    /// Each item, and the commits that name it.
    items: BTreeMap<String, BTreeSet<Oid>>,
    /// The passes that could cover something here.
    passes: Vec<Match>,
    /// Under the passes that meet the project's requirements.
    by_qualified_passes: Coverage,
    /// Under all of them.
    by_all_passes: Coverage,
}

impl<'a> Assessment<'a> {
    pub fn new(
        project: &'a Project,
        ledger: &'a Ledger,
        change: &'a Change,
    ) -> Result<Assessment<'a>> {
        let range = RangeFiles::read(project, change)?;
        let standings = Standings::new(project, ledger);
        let mut items = named_items(project, ledger, change)?;
        let matches = range.matches(ledger, items.keys())?;
        let mut passes = Vec::new();
        let (mut partly_here, mut alike) = (BTreeSet::new(), BTreeSet::new());
        for found in matches {
            let is_pass = standings.is_standing_pass(&found.record)?;
            if found.is_whole || found.is_on_a_commit {
                involve(&mut items, found.record.items.clone());
            } else if is_pass && found.is_partial {
                partly_here.extend(found.record.items.clone());
            } else if is_pass && found.has_same_start {
                alike.extend(found.record.items.clone());
            }
            passes.extend(is_pass.then_some(found));
        }
        let flaws: Vec<bool> = passes
            .iter()
            .map(|pass| Ok(standings.unmet_requirement(&pass.record)?.is_some()))
            .collect::<Result<_>>()?;
        let by_qualified_passes = range.cover(&passes, |index| !flaws[index])?;
        let by_all_passes = if by_qualified_passes.uncovered.is_empty() || !flaws.contains(&true) {
            by_qualified_passes.clone()
        } else {
            range.cover(&passes, |_| true)?
        };
        for index in by_qualified_passes
            .counted
            .union(&by_all_passes.counted)
            .filter(|index| !passes[**index].has_landed)
        {
            involve(&mut items, passes[*index].record.items.clone());
        }
        if !by_qualified_passes.uncovered.is_empty() {
            involve(&mut items, partly_here);
        }
        // An amend that names nothing leaves only this likeness to tell stale from unreviewed.
        if items.is_empty() {
            involve(&mut items, alike);
        }
        Ok(Assessment {
            project,
            change,
            range,
            standings,
            items,
            passes,
            by_qualified_passes,
            by_all_passes,
        })
    }

    pub fn report(
        &self,
        status: &mut Status,
        selection: &dyn Fn() -> RangeSelection,
    ) -> Result<()> {
        let selection = once_cell::unsync::Lazy::new(selection);
        for (id, commits) in &self.items {
            let subject = self.standings.subject(id)?;
            let counted = |coverage: &Coverage| {
                let passes = || coverage.counted.iter().map(|index| &self.passes[*index]);
                let is_counted = |record: &&Rc<Record>| {
                    passes().any(|pass| !pass.has_landed && pass.record.id == record.id)
                };
                subject.history.verdicts().rfind(is_counted).cloned()
            };
            let (by_qualified_passes, by_all_passes) =
                (counted(&self.by_qualified_passes), counted(&self.by_all_passes));
            let (state, reason) = self.judge(
                &subject,
                commits,
                by_qualified_passes.as_ref(),
                by_all_passes.as_ref(),
            )?;
            let mut files: BTreeSet<RepoPath> = self
                .change
                .reviewable_files()
                .map(|file| file.path())
                .filter(|path| self.range.touching(path).any(|commit| commits.contains(&commit)))
                .cloned()
                .collect();
            files.extend(
                by_all_passes
                    .iter()
                    .chain(subject.history.latest().filter(|record| record.rejects()))
                    .flat_map(|record| &record.files)
                    .map(|step| step.path.clone())
                    .filter(|path| self.change.file(path).is_some()),
            );
            if !state.is_clear() {
                status.next.push(self.next(
                    &subject,
                    state,
                    by_qualified_passes.as_deref(),
                    &selection,
                )?);
            }
            status.items.push(ItemStatus {
                item: id.clone(),
                title: subject.title.clone(),
                is_branch: subject.is_branch,
                open_findings: Tracked::all(&subject.history)
                    .iter()
                    .filter(|tracked| tracked.is_open)
                    .count(),
                overridden: by_qualified_passes
                    .as_ref()
                    .or(subject.history.latest())
                    .and_then(|record| record.overridden.clone()),
                files: files.into_iter().collect(),
                state,
                reason,
            });
        }
        status.items.sort_by_key(|item| item.state);
        let by_files = if self.by_qualified_passes.uncovered.is_empty() {
            State::Passed
        } else {
            State::Unreviewed
        };
        status.state = status.items.iter().map(|item| item.state).fold(by_files, State::min);
        let uncovered = |path: &RepoPath| Uncovered {
            path: path.clone(),
            commits: self.range.touching(path).map(|commit| commit.to_string()).collect(),
        };
        status.uncovered = self.by_qualified_passes.culprits().iter().map(uncovered).collect();
        if !status.state.is_clear() && status.next.is_empty() {
            status.next.push(
                Next::ours(
                    "review it without an assignment, or name an item",
                    ["show", "--no-item"],
                )
                .with(selection.flags()),
            );
        }
        Ok(())
    }

    fn judge(
        &self,
        subject: &ItemRecords,
        commits: &BTreeSet<Oid>,
        by_qualified_passes: Option<&Rc<Record>>,
        by_all_passes: Option<&Rc<Record>>,
    ) -> Result<(State, String)> {
        if let Some(blocked) =
            self.standings.obstacle(subject).filter(|_| !self.is_mended_branch(subject))
        {
            return Ok(blocked);
        }
        // What no commit attributes to another item is taken to be this one's.
        let is_anothers = |commit: Oid| {
            !commits.contains(&commit) && self.items.values().any(|named| named.contains(&commit))
        };
        let own_gaps: Vec<&RepoPath> = self
            .by_qualified_passes
            .culprits()
            .iter()
            .filter(|path| {
                self.range.touching(path).next().is_none()
                    || !self.range.touching(path).all(is_anothers)
            })
            .collect();
        let last_pass = subject.history.verdicts().rfind(|record| record.is(Route::Accept));
        if let Some(record) = by_qualified_passes.filter(|_| own_gaps.is_empty()) {
            let unchecked = if subject.item.is_none() && record.assignment.contains_key(&subject.id)
            {
                "; assignment not checked"
            } else {
                ""
            };
            return Ok((
                State::Passed,
                format!("passed by {} in round {}{unchecked}", record.reviewer.name, record.round),
            ));
        }
        if self.by_qualified_passes.uncovered.is_empty()
            || (last_pass.is_none() && own_gaps.is_empty())
        {
            return Ok((
                State::Passed,
                "its commits are covered by another item's verdict; its assignment was never briefed".to_owned(),
            ));
        }
        if let (None, Some(record)) = (by_qualified_passes, by_all_passes)
            && let Some(unmet_requirement) = self.standings.unmet_requirement(record)?
        {
            return Ok(unmet_requirement);
        }
        let differing = if own_gaps.is_empty() {
            self.by_qualified_passes.culprits().iter().collect()
        } else {
            own_gaps
        };
        Ok(match last_pass {
            Some(_) => (
                State::Stale,
                format!(
                    "passed on another change; what differs: {}",
                    text::some_of(self.with_missing(differing, last_pass), 10)
                ),
            ),
            None if subject.has_untied_verdict => {
                (State::Unreviewed, "its only verdict is tied to no change".to_owned())
            }
            None => (State::Unreviewed, "no verdict".to_owned()),
        })
    }

    /// A branch can be renamed or deleted, and then take no more verdicts. So what was said of it is
    /// answered by any later pass that completes the cover of a different change.
    fn is_mended_branch(&self, subject: &ItemRecords) -> bool {
        let history = &subject.history;
        let Some(last) = history.latest().filter(|_| subject.is_branch) else { return false };
        let earlier = history.followed_by(|record| record.id == last.id);
        // Another item's pass that the verdict did not see can be placed only by the clock.
        let is_later = |pass: &Match| {
            !pass.has_landed
                && !earlier.contains(pass.record.id.as_str())
                && pass.record.time > last.time
        };
        self.by_qualified_passes.uncovered.is_empty()
            && history.on_change(&self.change.id).next().is_none()
            && self.by_qualified_passes.counted.iter().any(|index| is_later(&self.passes[*index]))
    }

    /// Where only part of a reviewed change is here, the files that are not are what differs.
    fn with_missing<'b>(
        &self,
        differing: Vec<&'b RepoPath>,
        pass: Option<&'b Rc<Record>>,
    ) -> BTreeSet<&'b RepoPath> {
        let missing = pass.iter().flat_map(|record| &record.files).filter(|step| {
            self.change.file(&step.path).is_none()
                && self.range.ends(&step.path).is_ok_and(|(base, _)| base != step.to())
        });
        let is_as_reviewed = |path: &&RepoPath| !self.by_qualified_passes.unreached.contains(*path);
        let missing: BTreeSet<&RepoPath> = missing.map(|step| &step.path).collect();
        let keeps_all = missing.is_empty();
        missing
            .into_iter()
            .chain(differing.into_iter().filter(|path| keeps_all || !is_as_reviewed(path)))
            .collect()
    }

    fn next(
        &self,
        subject: &ItemRecords,
        state: State,
        by_qualified_passes: Option<&Record>,
        selection: &RangeSelection,
    ) -> Result<Next> {
        let name = if subject.is_branch { "--no-item" } else { &subject.id };
        let show = |why: String| Next::ours(why, ["show", name]);
        let last_pass = by_qualified_passes
            .or(subject.history.latest().map(|record| &**record))
            .filter(|record| state == State::Stale && record.is(Route::Accept));
        if let Some(record) = last_pass
            && self.standings.unmet_requirement(record)?.is_none()
            && let Some(commit) = self.last_covered(record)?
        {
            let since = Some(commit.to_string()[..12].to_owned());
            return Ok(show(format!("review only what came after {}", git::short(commit)))
                .with(RangeSelection { since, ..selection.clone() }.flags()));
        }
        let why = match state {
            State::Rejected => format!("mend {}, then review it again", subject.id),
            _ => format!("review {}", subject.id),
        };
        Ok(show(why).with(selection.flags()))
    }

    /// The commit of the range at which `record` was complete, if a later one follows it.
    fn last_covered(&self, record: &Record) -> Result<Option<Oid>> {
        let commits = self.project.trees.commits.iter().rev().skip(1).map(|commit| commit.id);
        let touches = |commit: &Oid| {
            record
                .files
                .iter()
                .any(|step| self.range.touching(&step.path).any(|touching| touching == *commit))
        };
        for commit in commits.filter(touches).take(20) {
            let repo = &self.change.repo;
            if holds(repo, &self.project.account, commit, record)?
                || holds_from(repo, &self.project.account, self.change.base, commit, record)?
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}

/// Adds items that no commit names.
fn involve(items: &mut BTreeMap<String, BTreeSet<Oid>>, ids: impl IntoIterator<Item = String>) {
    for id in ids {
        items.entry(id).or_default();
    }
}

/// The items that the commits or the branch name. The ledger is asked as well as the tracker, so
/// that taking a bead out of the export does not take its rejection out of sight.
fn named_items(
    project: &Project,
    ledger: &Ledger,
    change: &Change,
) -> Result<BTreeMap<String, BTreeSet<Oid>>> {
    let commits = &project.trees.commits;
    let branch = project.branch.as_deref().unwrap_or_default();
    let words = commits
        .iter()
        .flat_map(|commit| mentions::words(&commit.message))
        .chain(mentions::pieces(branch));
    let records = ledger.records(words.chain([branch]).map(Key::item))?;
    let assigned: BTreeSet<&str> =
        records.iter().flat_map(|record| record.assignment.keys()).map(String::as_str).collect();
    let mut items: BTreeMap<String, BTreeSet<Oid>> = BTreeMap::new();
    for commit in commits {
        let recorded = mentions::words(&commit.message)
            .filter(|word| assigned.contains(word))
            .map(str::to_owned);
        for id in beads::in_commit(&project.tracker, commit)?.into_iter().chain(recorded) {
            items.entry(id).or_default().insert(commit.id);
        }
    }
    let known = project.tracker.nearest()?.map_or(&[][..], |(_, exports)| exports);
    let mut by_branch = mentions::in_branch(branch, |id| {
        assigned.contains(id) || known.iter().any(|export| export.has(id))
    });
    // A branch's name is used again, and by others: its verdicts count here only if they could be
    // about this work.
    let is_recent = |record: &Rc<Record>| {
        record.items == [branch]
            && record.base == change.base
            && record.files.iter().any(|step| change.file(&step.path).is_some())
    };
    by_branch.extend(records.iter().any(is_recent).then(|| branch.to_owned()));
    involve(&mut items, by_branch);
    Ok(items)
}
