//! Each item's state, from what the passes cover and what stands in their way.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::coverage::Coverage;
use super::matching::{Match, Range};
use super::standing::{Standings, Subject};
use super::{ItemStatus, State, Status, Uncovered};
use crate::change::Change;
use crate::error::{Next, Result};
use crate::git::{self, Oid, RepoPath};
use crate::item::mentions;
use crate::ledger::{Key, Ledger};
use crate::review::{Record, Tracked};
use crate::session::Project;
use crate::text;
use crate::verdict::Route;

pub struct Assessment<'a> {
    project: &'a Project,
    change: &'a Change,
    range: Range<'a>,
    standings: Standings<'a>,
    /// Each item, and the commits that name it.
    items: BTreeMap<String, BTreeSet<Oid>>,
    /// The passes that could cover something here.
    passes: Vec<Match>,
    /// Under the passes that meet the project's requirements.
    firm: Coverage,
    /// Under all of them.
    hopeful: Coverage,
}

impl<'a> Assessment<'a> {
    pub fn new(
        project: &'a Project,
        ledger: &'a Ledger,
        change: &'a Change,
    ) -> Result<Assessment<'a>> {
        let range = Range::read(project, change)?;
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
            .map(|pass| Ok(standings.flaw(&pass.record)?.is_some()))
            .collect::<Result<_>>()?;
        let firm = range.cover(&passes, |index| !flaws[index])?;
        let hopeful = if firm.uncovered.is_empty() || !flaws.contains(&true) {
            firm.clone()
        } else {
            range.cover(&passes, |_| true)?
        };
        for index in
            firm.counted.union(&hopeful.counted).filter(|index| !passes[**index].has_landed)
        {
            involve(&mut items, passes[*index].record.items.clone());
        }
        if !firm.uncovered.is_empty() {
            involve(&mut items, partly_here);
        }
        // An amend that names nothing leaves only this likeness to tell stale from unreviewed.
        if items.is_empty() {
            involve(&mut items, alike);
        }
        Ok(Assessment { project, change, range, standings, items, passes, firm, hopeful })
    }

    pub fn report(&self, status: &mut Status, flags: &dyn Fn() -> Vec<String>) -> Result<()> {
        let flags = once_cell::unsync::Lazy::new(flags);
        for (id, commits) in &self.items {
            let subject = self.standings.subject(id)?;
            let counted = |coverage: &Coverage| {
                let passes = || coverage.counted.iter().map(|index| &self.passes[*index]);
                let is_counted = |record: &&Rc<Record>| {
                    passes().any(|pass| !pass.has_landed && pass.record.id == record.id)
                };
                subject.history.verdicts().rfind(is_counted).cloned()
            };
            let (firm, hopeful) = (counted(&self.firm), counted(&self.hopeful));
            let (state, reason) = self.judge(&subject, commits, firm.as_ref(), hopeful.as_ref())?;
            let mut files: BTreeSet<RepoPath> = self
                .change
                .product()
                .map(|file| file.path())
                .filter(|path| self.range.touching(path).any(|commit| commits.contains(&commit)))
                .cloned()
                .collect();
            files.extend(
                hopeful
                    .iter()
                    .chain(subject.history.latest().filter(|record| record.rejects()))
                    .flat_map(|record| &record.files)
                    .map(|step| step.path.clone())
                    .filter(|path| self.change.file(path).is_some()),
            );
            if !state.is_clear() {
                status.next.push(self.next(&subject, state, firm.as_deref(), &flags)?);
            }
            status.items.push(ItemStatus {
                item: id.clone(),
                title: subject.title.clone(),
                is_branch: subject.is_branch,
                open_findings: Tracked::all(&subject.history)
                    .iter()
                    .filter(|tracked| tracked.is_open)
                    .count(),
                overridden: firm
                    .as_ref()
                    .or(subject.history.latest())
                    .and_then(|record| record.overridden.clone()),
                files: files.into_iter().collect(),
                state,
                reason,
            });
        }
        status.items.sort_by_key(|item| item.state);
        let by_files =
            if self.firm.uncovered.is_empty() { State::Passed } else { State::Unreviewed };
        status.state = status.items.iter().map(|item| item.state).fold(by_files, State::min);
        let uncovered = |path: &RepoPath| Uncovered {
            path: path.clone(),
            commits: self.range.touching(path).map(|commit| commit.to_string()).collect(),
        };
        status.uncovered = self.firm.culprits().iter().map(uncovered).collect();
        if !status.state.is_clear() && status.next.is_empty() {
            status.next.push(
                Next::ours(
                    "review it without an assignment, or name an item",
                    ["show", "--no-item"],
                )
                .with(&*flags),
            );
        }
        Ok(())
    }

    fn judge(
        &self,
        subject: &Subject,
        commits: &BTreeSet<Oid>,
        firm: Option<&Rc<Record>>,
        hopeful: Option<&Rc<Record>>,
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
            .firm
            .culprits()
            .iter()
            .filter(|path| {
                self.range.touching(path).next().is_none()
                    || !self.range.touching(path).all(is_anothers)
            })
            .collect();
        let last_pass = subject.history.verdicts().rfind(|record| record.is(Route::Accept));
        if let Some(record) = firm.filter(|_| own_gaps.is_empty()) {
            let unchecked =
                if subject.wording.is_none() && record.assignment.contains_key(&subject.id) {
                    "; assignment not checked"
                } else {
                    ""
                };
            return Ok((
                State::Passed,
                format!("passed by {} in round {}{unchecked}", record.reviewer.name, record.round),
            ));
        }
        if self.firm.uncovered.is_empty() || (last_pass.is_none() && own_gaps.is_empty()) {
            return Ok((
                State::Passed,
                "its commits are covered by another item's verdict".to_owned(),
            ));
        }
        if let (None, Some(record)) = (firm, hopeful)
            && let Some(flaw) = self.standings.flaw(record)?
        {
            return Ok(flaw);
        }
        let differing =
            if own_gaps.is_empty() { self.firm.culprits().iter().collect() } else { own_gaps };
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
    fn is_mended_branch(&self, subject: &Subject) -> bool {
        let history = &subject.history;
        let Some(last) = history.latest().filter(|_| subject.is_branch) else { return false };
        let earlier = history.followed_by(|record| record.id == last.id);
        // Another item's pass that the verdict did not see can be placed only by the clock.
        let is_later = |pass: &Match| {
            !pass.has_landed
                && !earlier.contains(pass.record.id.as_str())
                && pass.record.time > last.time
        };
        self.firm.uncovered.is_empty()
            && history.on_change(&self.change.id).next().is_none()
            && self.firm.counted.iter().any(|index| is_later(&self.passes[*index]))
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
        let is_as_reviewed = |path: &&RepoPath| !self.firm.unreached.contains(*path);
        let missing: BTreeSet<&RepoPath> = missing.map(|step| &step.path).collect();
        let keeps_all = missing.is_empty();
        missing
            .into_iter()
            .chain(differing.into_iter().filter(|path| keeps_all || !is_as_reviewed(path)))
            .collect()
    }

    fn next(
        &self,
        subject: &Subject,
        state: State,
        firm: Option<&Record>,
        flags: &[String],
    ) -> Result<Next> {
        let name = if subject.is_branch { "--no-item" } else { &subject.id };
        let show = |why: String| Next::ours(why, ["show", name]);
        let last_pass = firm
            .or(subject.history.latest().map(|record| &**record))
            .filter(|record| state == State::Stale && record.is(Route::Accept));
        if let Some(record) = last_pass
            && self.standings.flaw(record)?.is_none()
            && let Some(commit) = self.last_covered(record)?
        {
            let others = flags.chunks(2).filter(|flag| flag[0] != "--since").flatten();
            return Ok(show(format!("review only what came after {}", git::short(commit)))
                .with(["--since", &commit.to_string()[..12]])
                .with(others));
        }
        let why = match state {
            State::Rejected => format!("mend {}, then review it again", subject.id),
            _ => format!("review {}", subject.id),
        };
        Ok(show(why).with(flags))
    }

    /// The commit of the range at which `record` was complete, if a later one follows it.
    fn last_covered(&self, record: &Record) -> Result<Option<Oid>> {
        let commits = self.project.span.commits.iter().rev().skip(1).map(|commit| commit.id);
        let touches = |commit: &Oid| {
            record
                .files
                .iter()
                .any(|step| self.range.touching(&step.path).any(|touching| touching == *commit))
        };
        for commit in commits.filter(touches).take(20) {
            let repo = &self.change.repo;
            if self.project.holds(repo, commit, record)?
                || self.project.holds_from(repo, self.change.base, commit, record)?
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
    let commits = &project.span.commits;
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
        for id in mentions::in_commit(&project.tracker, commit)
            .unwrap_or_default()
            .into_iter()
            .chain(recorded)
        {
            items.entry(id).or_default().insert(commit.id);
        }
    }
    let mut by_branch =
        mentions::in_branch(branch, |id| assigned.contains(id) || project.tracker.knows(id));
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
