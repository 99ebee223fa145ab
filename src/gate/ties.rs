//! Rule 4: which work a record is about.
//!
//! One recorded fact is enough to tie a record to a range. A tie brings the record's findings along,
//! and never adds coverage.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use bstr::ByteSlice;

use super::{Range, intake, rights};
use crate::change::{Change, File, edit_hash};
use crate::git::{RepoPath, lines};
use crate::integrations::items::beads;
use crate::integrations::items::item_source::Clue;
use crate::ledger::Key;
use crate::model::history::{Damaged, History};
use crate::model::mentions;
use crate::model::raised::Raised;
use crate::model::record::Record;
use crate::model::review::line_hash;
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::Result;

/// Weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Branch,
    Item,
    /// Its commit or a copy of that is in the range, or the range still makes an edit that it objected to.
    Code,
}

/// Each item that a range names, with the places of the commits that name it.
pub type Named = BTreeMap<String, BTreeSet<usize>>;

/// The records that are tied to a range.
#[derive(Clone)]
pub struct Work {
    /// As the project trusts them.
    pub history: History,
    /// The named items that may have records.
    pub items: Named,
    /// The place of each commit of the range, by its id and by its likeness.
    places: HashMap<String, usize>,
    ties: HashMap<String, Tie>,
}

impl Work {
    pub fn of(range: &Range) -> Result<Work> {
        let (change, ledger) = (range.change, range.ledger);
        let (history, items, ties) = (History::default(), recorded_items(range)?, HashMap::new());
        let mut work = Work { history, items, places: HashMap::new(), ties };
        if ledger.is_empty() {
            return Ok(work);
        }
        let names = work.items.keys().map(String::as_str).chain(range.branch);
        let mut keys: Vec<Key> = names.map(Key::item).collect();
        keys.extend(range.branch.map(|name| Key::Branch(name.to_owned())));
        for (place, commit) in range.commits().iter().enumerate() {
            let (id, likeness) = (commit.id.to_string(), commit.likeness());
            keys.extend([Key::Head(id.clone()), Key::Commit(likeness.clone())]);
            work.places.extend([(id, place), (likeness, place)]);
        }
        keys.push(Key::Change(change.id.clone()));
        change.reviewable_files().for_each(|file| keys.extend(keys_of(file)));
        let found = ledger.history_under(keys)?;
        for record in found.records().filter(|record| !(range.is_later)(record)) {
            let tie = work.tie_of(range, record)?;
            work.ties.extend(tie.map(|tie| (record.id.clone(), tie)));
        }
        for id in work.finished(range, &found)? {
            work.ties.remove(&id);
        }
        let left_open = work.left_open(range, &found)?;
        work.ties.extend(left_open.iter().map(|verdict| (verdict.id.clone(), Tie::Code)));
        let found = found.with(left_open);
        work.history =
            rights::trusted(range, found.retaining(|it| work.ties.contains_key(&it.id)))?;
        Ok(work)
    }

    /// The same work with these records tied to it too.
    pub fn with(&self, history: &History) -> Work {
        let more: Vec<Rc<Record>> =
            history.records().filter(|it| self.tie(it).is_none()).cloned().collect();
        let mut work = self.clone();
        work.ties.extend(more.iter().map(|record| (record.id.clone(), Tie::Branch)));
        Work { history: work.history.with(more), ..work }
    }

    pub fn tie(&self, record: &Record) -> Option<Tie> {
        self.ties.get(&record.id).copied()
    }

    /// The place in the range of the record's last commit, or of an amended or rebased copy of it.
    pub fn place_of(&self, record: &Record) -> Option<usize> {
        // A review of nothing but uncommitted work has a commit that is not the work's.
        let names =
            [Some(&record.head).filter(|head| **head != record.base), record.commits.last()];
        names.into_iter().flatten().find_map(|name| self.places.get(name).copied())
    }

    pub fn tie_of(&self, range: &Range, record: &Record) -> Result<Option<Tie>> {
        let is_here = |step: &Step| range.change.reviewable(&step.path).is_some();
        let has_its_commit = self.place_of(record).is_some()
            && (self.places.contains_key(&record.head) || record.files.iter().any(is_here));
        let objects = record.route.is_some_and(|route| route != Route::Accept)
            || !record.left_open().is_empty();
        Ok(
            if has_its_commit
                || record.change_id == range.change.id
                || (objects && still_makes(range.change, record)?)
            {
                Some(Tie::Code)
            } else if record.assignment.keys().any(|id| self.items.contains_key(id)) {
                Some(Tie::Item)
            } else {
                (range.branch.is_some() && record.branch_name() == range.branch)
                    .then_some(Tie::Branch)
            },
        )
    }

    /// The rejections, not tied yet, that a pass left open. That pass has what became of the rejected
    /// files, so its edits to them stand for the rejected ones.
    fn left_open(&self, range: &Range, found: &History) -> Result<Vec<Rc<Record>>> {
        let mut verdicts = BTreeMap::new();
        let tied = found.verdicts().filter(|it| it.is(Route::Accept) && self.tie(it).is_some());
        for pass in tied.filter(|pass| !pass.left_open().is_empty()) {
            for it in range.ledger.records(pass.left_open().iter().cloned().map(Key::Finding))? {
                let is_taken_in = it.commits.last().is_some_and(|last| pass.commits.contains(last));
                if !is_taken_in || !it.rejects() || self.tie(&it).is_some() {
                    continue;
                }
                for step in pass.files.iter().filter(|step| it.step_on(&step.path).is_some()) {
                    if adds_its_file(range.change, step) || shares_an_edit(range.change, step)? {
                        verdicts.insert(it.id.clone(), Rc::clone(&it));
                    }
                }
            }
        }
        Ok(verdicts.into_values().collect())
    }

    /// A branch's name is free again once a pass on it has landed and left nothing open. These are the
    /// records up to that pass that have only the name in common with the range.
    fn finished(&self, range: &Range, found: &History) -> Result<Vec<String>> {
        let has_only_the_name = |record: &&Rc<Record>| self.tie(record) == Some(Tie::Branch);
        for pass in found.verdicts().rev().filter(has_only_the_name) {
            if pass.is(Route::Accept)
                && pass.left_open().is_empty()
                && intake::of_pass(range, pass)?.has_landed
                && rights::distrust(range, &*rights::trust(range, Rc::clone(pass))?).is_none()
            {
                let earlier = found.followed_by(|record| record.id == pass.id);
                let records = found.records().filter(has_only_the_name).map(|record| &record.id);
                return Ok(records
                    .filter(|id| **id == pass.id || earlier.contains(id.as_str()))
                    .cloned()
                    .collect());
            }
        }
        Ok(Vec::new())
    }
}

/// What the verdicts that may object to an edit of this file are looked up by.
fn keys_of(file: &File) -> Vec<Key> {
    let (path, (old, new)) = (file.path(), file.versions());
    let mut keys = vec![Key::From(path.clone(), old)];
    keys.extend(new.filter(|_| old.is_none()).map(|entry| Key::NewFile(entry.id)));
    if let Some(measure) = &file.measure {
        keys.push(Key::Growth(path.clone(), measure.growth));
        keys.extend(measure.edits.iter().map(|hash| Key::Edit(path.clone(), hash.clone())));
        keys.extend(measure.added_lines.iter().copied().map(Key::Line));
    }
    keys
}

/// The items with records that the user, the branch, the commits or work on their files name.
///
/// The ledger says which words are ids, so that taking a bead out of the export does not take its
/// rejection out of sight. Nor is the export read unless it is needed.
fn recorded_items(range: &Range) -> Result<Named> {
    let (reader, branch) = (&range.reader, range.branch.unwrap_or_default());
    let messages = range.commits().iter().map(|commit| mentions::naming_part(&commit.message));
    let messages: Vec<String> = messages.collect();
    let words = messages.iter().flat_map(|it| mentions::words(it)).chain(mentions::pieces(branch));
    let records = range.ledger.records(words.map(Key::item))?;
    let recorded: HashSet<&str> =
        records.iter().flat_map(|record| record.assignment.keys()).map(String::as_str).collect();
    let mut items = Named::new();
    let in_files = reader.named_by_each_commit(&range.change.files)?;
    for (place, (commit, message)) in range.commits().iter().zip(&messages).enumerate() {
        let ids = mentions::words(message).filter(|word| recorded.contains(word));
        let mut ids: BTreeSet<String> = ids.map(str::to_owned).collect();
        ids.extend(in_files.iter().filter(|(at, _)| *at == commit.id).map(|(_, id)| id.clone()));
        if beads::names_by_title(commit) {
            ids.extend(beads::in_commit(reader.tracker, commit)?);
        }
        ids.into_iter().for_each(|id| _ = items.entry(id).or_default().insert(place));
    }
    let mut others = reader.named_by_branch(branch, &range.change.files)?;
    for id in reader.named_in(Clue::Files(&range.change.files))? {
        others.extend((!range.ledger.records([Key::item(&id)])?.is_empty()).then_some(id));
    }
    if mentions::pieces(branch).iter().any(|piece| recorded.contains(piece)) {
        // `shop-7` may be only the start of the id that the branch has.
        let exports =
            reader.tracker.nearest().ok().flatten().map_or(&[][..], |(_, exports)| exports);
        let is_id = |id: &str| recorded.contains(id) || exports.iter().any(|export| export.has(id));
        others.extend(mentions::in_branch(branch, is_id));
    }
    others
        .into_iter()
        .chain(range.given_items.clone())
        .for_each(|id| _ = items.entry(id).or_default());
    Ok(items)
}

/// The work's items, and the beads that the branch or the commits name and that have no records.
pub fn named_items(range: &Range, recorded: Option<&Named>) -> Result<Named> {
    let (mut items, tracker) = (recorded.cloned().unwrap_or_default(), range.reader.tracker);
    let Some((_, exports)) = tracker.nearest()? else { return Ok(items) };
    for (place, commit) in range.commits().iter().enumerate() {
        for id in beads::in_commit(tracker, commit)? {
            items.entry(id).or_default().insert(place);
        }
    }
    let is_id = |id: &str| exports.iter().any(|export| export.has(id));
    for id in mentions::in_branch(range.branch.unwrap_or_default(), is_id) {
        items.entry(id).or_default();
    }
    Ok(items)
}

/// Whether the change still makes an edit that the verdict objected to: the same edit, the same new
/// file or the cited line. Where its findings name files of its change, it objected only to those.
pub fn still_makes(change: &Change, verdict: &Record) -> Result<bool> {
    let cited: Option<HashSet<&RepoPath>> = (verdict.findings_to_fix())
        .map(|raised| raised.finding.file.as_ref().filter(|path| verdict.step_on(path).is_some()))
        .collect();
    let cited = cited.unwrap_or_default();
    for step in verdict.files.iter().filter(|step| cited.is_empty() || cited.contains(&step.path)) {
        if adds_its_file(change, step) || shares_an_edit(change, step)? {
            return Ok(true);
        }
    }
    for raised in verdict.findings_to_fix() {
        if adds_the_cited_line(change, verdict, raised)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Under the same name, or with the same content under another.
fn adds_its_file(change: &Change, step: &Step) -> bool {
    let is_it = |file: &File| match file.versions() {
        (None, new) => *file.path() == step.path || (new == step.to() && step.growth > 0),
        _ => false,
    };
    step.from().is_none()
        && change.reviewable(&step.path).into_iter().chain(change.reviewable_files()).any(is_it)
}

/// An edit ties nothing if it only adds lines that the base's file has anyway, such as `});`, and
/// removes none that is gone from it.
pub fn shares_an_edit(change: &Change, step: &Step) -> Result<bool> {
    let Some(file) = change.reviewable(&step.path) else { return Ok(false) };
    let Some(measure) = &file.measure else { return Ok(false) };
    if measure.fingerprint == step.fingerprint || measure.edits.is_disjoint(&step.edits) {
        return Ok(measure.fingerprint == step.fingerprint);
    }
    let (base, head) = file.versions();
    let (Some(old), Some(new)) = (change.text(base)?, change.text(head)?) else { return Ok(true) };
    let edits = lines::diff(&old, &new);
    let (old, new) = (lines::split(&old), lines::split(&new));
    let [in_old, in_new] =
        [&old, &new].map(|it| HashSet::<&[u8]>::from_iter(it.iter().map(|it| it.trim())));
    let is_news = |line: &&[u8]| in_old.contains(line.trim()) != in_new.contains(line.trim());
    Ok(edits.into_iter().any(|edit| {
        let (removed, added) = (&old[edit.old], &new[edit.new]);
        step.edits.contains(&edit_hash(removed, added)) && removed.iter().chain(added).any(is_news)
    }))
}

/// In the cited file, or with its neighbours in any other, since the file may have been renamed. An
/// old record has always needed the neighbours.
fn adds_the_cited_line(change: &Change, verdict: &Record, raised: &Raised) -> Result<bool> {
    let Some((cited, anchor)) = raised.finding.file.as_ref().zip(raised.anchor.as_ref()) else {
        return Ok(false);
    };
    let Some(line) = anchor.line() else { return Ok(false) };
    let base_has_it = |path: &RepoPath| -> Result<bool> {
        let text = change.text(change.before.entry(path)?)?.unwrap_or_default();
        Ok(text.lines().any(|known| line_hash(known) == line))
    };
    let adds_it =
        |file: &&File| file.measure.as_ref().is_some_and(|it| it.added_lines.contains(&line));
    for file in change.reviewable_files().filter(adds_it) {
        let is_there = (file.path() == cited && !verdict.is_old())
            || anchor.is_in(&change.text(file.versions().1)?.unwrap_or_default());
        if is_there && !base_has_it(file.path())? && !base_has_it(cited)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The damaged lines in which the id of this change, or of one of its commits or files, can still
/// be read.
pub fn damaged_lines(range: &Range) -> Result<Vec<Damaged>> {
    let mut lines = range.ledger.all_damaged()?;
    if !lines.is_empty() {
        let blobs = range.change.reviewable_files().filter_map(|file| file.versions().1);
        let blobs = blobs.map(|entry| format!("\"new_blob\":\"{}", entry.id));
        let commits = range.commits().iter().map(|commit| format!("\"head\":\"{}", commit.id));
        let ids: Vec<String> = blobs.chain(commits).chain([range.change.id.clone()]).collect();
        lines.retain(|line| ids.iter().any(|id| line.text.contains(id)));
    }
    Ok(lines)
}
