//! Telling `stale` from `unreviewed`. Both hold the range up, and they call for different reviews.
//!
//! The last pass on a piece of work is stale if its edits are no longer all here, or if that work has
//! gone on since. Commits of another item or branch are other work.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::passes::{Coverage, Passes, intake};
use super::ties::{self, Work};
use super::{Obstacle, Range, Remedy, State, rights};
use crate::git::RepoPath;
use crate::integrations::items::item_source::Clue;
use crate::model::record::Record;
use crate::support::error::Result;
use crate::support::text;

pub struct Stale<'a> {
    pub range: &'a Range<'a>,
    pub work: &'a Work,
    pub passes: &'a Passes,
    pub applying: &'a Coverage,
    pub gaps: &'a BTreeSet<RepoPath>,
    pub spent: &'a BTreeSet<usize>,
}

impl Stale<'_> {
    /// Adds an obstacle for each pass that is stale, and returns the others.
    pub fn sort_out(&self, obstacles: &mut Vec<Obstacle>) -> Result<Vec<Rc<Record>>> {
        let (mut intact, mut items) = (Vec::new(), HashSet::new());
        for (place, pass) in self.passes.records.iter().enumerate().rev() {
            if pass.bypass.is_some()
                || items.contains(&pass.items)
                || !self.is_about_the_range(place, pass)?
            {
                continue;
            }
            items.insert(&pass.items);
            if self.spent.contains(&place) {
                let reason = "it has landed once on this pass, and was undone; the same edits need a new review";
                obstacles.push(Obstacle::about(pass, State::Stale, reason.to_owned()));
            } else if self.applying.used.contains(&place)
                || !intake::of_pass(self.range, pass)?.has_landed
            {
                match self.obstacle(place, pass)? {
                    Some(obstacle) => obstacles.push(obstacle),
                    None => intact.push(rights::trust(self.range, Rc::clone(pass))?),
                }
            }
        }
        intact.retain(|pass| rights::distrust(self.range, pass).is_none());
        Ok(intact)
    }

    fn is_about_the_range(&self, place: usize, pass: &Record) -> Result<bool> {
        let mut is_about_it = self.work.tie(pass).is_some() || self.applying.used.contains(&place);
        for step in &pass.files {
            is_about_it = is_about_it || ties::shares_an_edit(self.range.change, step)?;
        }
        Ok(is_about_it)
    }

    fn obstacle(&self, place: usize, pass: &Rc<Record>) -> Result<Option<Obstacle>> {
        let (range, commits) = (self.range, self.range.commits());
        let (mut differing, mut spans) = (BTreeSet::new(), HashMap::new());
        for step in range.steps(pass) {
            let file = range.file(&step.path)?;
            match file.span_of(range, step)?.filter(|_| file.base != file.head) {
                Some(span) => _ = spans.insert(&step.path, span),
                None if self.applying.used.contains(&place)
                    || file.ends_of(step).1 == file.base => {}
                None => _ = differing.insert(&step.path),
            }
        }
        let first = spans.values().map(|span| *span.start()).min().unwrap_or(0);
        let last = spans.values().map(|span| *span.end()).max().unwrap_or(commits.len());
        // A merge may drop the trunk's edits, and so change a file without touching it.
        let merges = (last + 1..commits.len()).filter(|at| commits[*at].parents.len() > 1);
        let mut is_all_after_it = differing.is_empty() && merges.clone().next().is_none();
        let gaps = self.gaps.intersection(&self.applying.unreached);
        for path in gaps.filter(|path| !pass.is_partial || pass.step_on(path).is_some()) {
            let unseen = spans.get(path).map_or(first, |span| span.end() + 1);
            let file = range.file(path)?;
            for at in file.commits.iter().map(|(at, ..)| *at).chain(merges.clone()) {
                is_all_after_it &= at > last || spans.get(path).is_some_and(|it| it.contains(&at));
                if at >= unseen && !differing.contains(path) && self.goes_on_with(pass, at)? {
                    differing.insert(path);
                }
            }
        }
        if differing.is_empty() {
            return Ok(None);
        }
        let differs = text::some_of(differing, 10);
        let is_on_these_commits =
            pass.base_and_head() == Some((range.change.base, range.change.head));
        let reason = match is_on_these_commits
            && pass.is_old()
            && spans.len() == range.steps(pass).count()
        {
            true => format!("its reviewer was not shown {differs}; only account goes unreviewed"),
            false => format!("passed on another change; what differs: {differs}"),
        };
        let is_trusted =
            rights::distrust(range, &*rights::trust(range, Rc::clone(pass))?).is_none();
        let remedy = match commits.get(last) {
            Some(end) if is_trusted && is_all_after_it && end.id != range.change.head => {
                Remedy::ReviewSince(end.id)
            }
            _ => Remedy::Review,
        };
        Ok(Some(Obstacle { remedy, ..Obstacle::about(pass, State::Stale, reason) }))
    }

    /// Whether the commit at this place is more of the work that the pass is about.
    fn goes_on_with(&self, pass: &Record, place: usize) -> Result<bool> {
        let mut naming = pass.items.iter().filter_map(|id| self.work.items.get(id));
        if naming.any(|places| places.contains(&place)) {
            return Ok(true);
        }
        let branches = pass.branch_name().zip(self.range.branch);
        let commit = &self.range.commits()[place..=place];
        Ok(branches.is_none_or(|(its, ours)| its == ours)
            && self.range.reader.named_in(Clue::Commits(commit))?.is_empty())
    }
}
