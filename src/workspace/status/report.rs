//! Putting the gate's answer into words: a row for each item, and a line for each file.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Explained, ItemStatus, Passer, Uncovered};
use crate::gate::{self, Answer, Obstacle, State};
use crate::git::RepoPath;
use crate::integrations::items::item_source::{AssignmentVersion, ItemName};
use crate::model::account::latest_verdict;
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::support::error::Result;
use crate::support::text;
use crate::workspace::project::Project;

pub struct Report<'a> {
    pub project: &'a Project,
    pub range: &'a gate::Range<'a>,
    pub answer: &'a Answer,
}

/// What the answer has on one item.
#[derive(Default)]
struct OnItem<'a> {
    /// The worst.
    obstacle: Option<&'a Obstacle>,
    /// Those that count or are intact, oldest first.
    passes: Vec<&'a Rc<Record>>,
    verdicts: Vec<&'a Rc<Record>>,
}

impl<'a> Report<'a> {
    /// The items that are named, and those whose records count or are in the way. Worst first.
    pub fn items(&self) -> Result<Vec<ItemStatus>> {
        let answer = self.answer;
        let mut items: BTreeMap<&str, OnItem> =
            answer.named.keys().map(|id| (id.as_str(), OnItem::default())).collect();
        for obstacle in &answer.obstacles {
            for id in &obstacle.items {
                items.entry(id).or_default().obstacle.get_or_insert(obstacle);
            }
        }
        for pass in answer.intact.iter().chain(&answer.counted) {
            pass.items.iter().for_each(|id| items.entry(id).or_default().passes.push(pass));
        }
        // Work that has had verdicts keeps its row when its last finding is closed.
        if items.is_empty()
            && !answer.state.is_clear()
            && let Some(latest) = answer.work.history.latest()
        {
            items.extend(latest.items.iter().map(|id| (id.as_str(), OnItem::default())));
        }
        for verdict in answer.work.history.verdicts() {
            for id in &verdict.items {
                items.entry(id).and_modify(|item| item.verdicts.push(verdict));
            }
        }
        let rows = items.iter().map(|(id, item)| self.row(id, item));
        let mut rows = rows.collect::<Result<Vec<_>>>()?;
        rows.sort_by_key(|row| row.state);
        Ok(rows)
    }

    fn row(&self, id: &str, item: &OnItem) -> Result<ItemStatus> {
        let (answer, change) = (self.answer, self.range.change);
        let mut files = BTreeSet::new();
        for place in answer.named.get(id).into_iter().flatten() {
            let deltas = change.repo.changed_by(&self.range.commits()[*place])?;
            files.extend(deltas.into_iter().map(|delta| delta.path));
        }
        let in_the_way = item.obstacle.and_then(|obstacle| obstacle.record.as_ref());
        let records = || item.passes.iter().copied().chain(in_the_way);
        let is_branch = !answer.named.contains_key(id)
            && (id == gate::UNKNOWN_ITEM
                || records()
                    .chain(item.verdicts.last().copied())
                    .all(|record| record.has_no_item()));
        let (state, reason) = match item.obstacle {
            Some(obstacle) => (obstacle.state, obstacle.reason.clone()),
            None => self.by_coverage(id, item, &files),
        };
        files.extend(records().flat_map(|record| &record.files).map(|step| step.path.clone()));
        let its_own = answer.open_findings.iter().filter(|finding| {
            finding
                .origin
                .iter()
                .chain(&finding.raised_in)
                .any(|it| it.items.iter().any(|it| it == id))
        });
        let passes = Passer::all(item.passes.iter().copied());
        Ok(ItemStatus {
            item: id.to_owned(),
            title: if is_branch { String::new() } else { self.title(id) },
            state,
            reason,
            files: files.into_iter().filter(|path| change.reviewable(path).is_some()).collect(),
            open_findings: its_own.count(),
            overridden: item
                .passes
                .last()
                .or(item.verdicts.last())
                .and_then(|it| it.overridden.clone()),
            reviewers: Passer::names(&passes),
            passes,
            is_branch,
        })
    }

    /// `files` are those that the item's commits touch.
    fn by_coverage(&self, id: &str, item: &OnItem, files: &BTreeSet<RepoPath>) -> (State, String) {
        let answer = self.answer;
        // A pass on later work must not hide that some of the item was only bypassed.
        if let Some((name, why)) =
            item.passes.iter().find_map(|it| Some((&it.reviewer.name, it.bypass.as_ref()?)))
        {
            return (State::Bypassed, format!("bypassed by {name}, and not reviewed since: {why}"));
        }
        if let Some(pass) = item.passes.last() {
            let together =
                item.passes.iter().filter(|it| it.is_partial || it.change_id == pass.change_id);
            let mut seen = BTreeSet::new();
            let names = together.map(|it| it.signed_as()).filter(|it| seen.insert(it.clone()));
            let who = text::joined(names);
            let mut reason = format!("passed by {who} in round {}", pass.round);
            if !pass.has_no_item() && self.range.item(id).found().is_none() {
                reason += "; assignment not checked";
            }
            let generated: BTreeSet<&RepoPath> =
                item.passes.iter().flat_map(|it| &it.generated).collect();
            if !generated.is_empty() {
                reason += &format!("; not read, as generated: {}", text::some_of(generated, 10));
            }
            return (State::Passed, reason);
        }
        let is_covered = answer.uncovered.is_empty()
            || (!files.is_empty() && files.is_disjoint(&answer.uncovered));
        match &answer.exemption {
            _ if is_covered && item.verdicts.iter().any(|it| it.is(Route::Accept)) => {
                (State::Passed, "its commits are covered by another item's verdict".to_owned())
            }
            _ if is_covered => {
                let reason = "its commits are covered by another item's verdict; its assignment was never briefed";
                (State::Passed, reason.to_owned())
            }
            Some(why) => (State::Exempt, why.clone()),
            None if !item.verdicts.is_empty() => {
                (State::Unreviewed, "no finding is open, and it has no pass".to_owned())
            }
            None if self.has_an_unrecorded_verdict(id) => {
                (State::Unreviewed, "no verdict; its only verdict is tied to no change".to_owned())
            }
            None => (State::Unreviewed, "no verdict".to_owned()),
        }
    }

    /// A pass in a hand-written note or a tracker comment passes nothing. Its writer expects it to.
    fn has_an_unrecorded_verdict(&self, id: &str) -> bool {
        let mut notes = self.answer.work.history.handwritten.iter();
        notes.any(|line| line.words.iter().any(|word| word == id))
            || self
                .range
                .item(id)
                .found()
                .is_some_and(|it| latest_verdict(&it.account.comments).is_some())
    }

    /// As it was before the work: what the author wrote into it since is account.
    fn title(&self, id: &str) -> String {
        let earliest = self.project.reader(AssignmentVersion::Earliest).get(&ItemName::id(id));
        earliest.map(|item| item.wording.title).unwrap_or_default()
    }

    pub fn uncovered(&self) -> Result<Vec<Uncovered>> {
        let uncovered = |path: &RepoPath| {
            let file = self.range.file(path)?;
            let commits =
                file.commits.iter().map(|(at, ..)| self.range.commits()[*at].id.to_string());
            Ok(Uncovered { path: path.clone(), commits: commits.collect() })
        };
        self.answer.gaps.iter().map(uncovered).collect()
    }

    pub fn explanation(&self) -> Vec<Explained> {
        let explained = |path: &RepoPath| {
            let records = self.answer.covered.get(path);
            let reason = match records {
                Some(records) if records.is_empty() => "only moved into the archive".to_owned(),
                Some(records) => {
                    records.iter().map(|it| covering(it, path)).collect::<Vec<_>>().join("; then ")
                }
                None => self.why_uncovered(path),
            };
            let ids = records.into_iter().flatten().map(|record| record.id.clone());
            Explained {
                path: path.clone(),
                covered: records.is_some(),
                records: ids.collect(),
                reason,
            }
        };
        self.range.change.reviewable_files().map(|file| explained(file.path())).collect()
    }

    fn why_uncovered(&self, path: &RepoPath) -> String {
        let is_about_it =
            |it: &&Obstacle| it.record.as_ref().is_some_and(|it| it.step_on(path).is_some());
        let obstacle = self.answer.obstacles.iter().find(is_about_it).map(|it| &it.reason);
        let reason = self.answer.exemption.as_ref().or(obstacle);
        reason.map_or("no pass is about this file", String::as_str).to_owned()
    }
}

fn covering(record: &Record, path: &RepoPath) -> String {
    let what = if record.bypass.is_some() { "bypassed" } else { "passed" };
    let how = if record.generated.contains(path) { " unread, as generated," } else { "" };
    let (who, items, id) =
        (record.signed_as(), text::joined(&record.items), text::clipped(&record.id, 32));
    format!("{what}{how} by {who} for {items}, round {} ({id})", record.round)
}
