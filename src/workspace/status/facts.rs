//! Gathering, from the range and the ledger, all that the decision rests on.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::placement::Placer;
use super::range_files::RangeFiles;
use crate::change::File;
use crate::git::{Oid, RepoPath};
use crate::integrations::beads;
use crate::integrations::item_source::{AssignmentVersion, ItemName};
use crate::ledger::{Key, Ledger};
use crate::model::gate::coverage::{Ends, cover};
use crate::model::gate::{Bearing, Facts, ItemFacts, Placement};
use crate::model::history::{Damaged, History};
use crate::model::mentions;
use crate::model::record::Record;
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::{ErrorKind, Result};
use crate::support::lookup::Lookup;
use crate::workspace::project::Project;
use crate::workspace::records;

/// Stands in for the item of a line that is too damaged to name one.
pub const UNKNOWN_ITEM: &str = "(unknown item)";

/// Each item that the range names, and the commits that name it.
type Named = BTreeMap<String, BTreeSet<Oid>>;

/// A record for which `is_elsewhere` holds is known to be about other commits. It is read only if its
/// item is involved.
pub fn gather(
    ledger: &Ledger,
    range: &RangeFiles,
    is_elsewhere: &dyn Fn(&Record) -> bool,
) -> Result<Facts> {
    let (project, change, placer) = (range.project, range.change, Placer::new(range));
    let mut named = named_items(ledger, project)?;
    let branch = project.branch.as_deref();
    let on_the_branch = branch
        .map(|name| records::of_branch(ledger, project, change, name))
        .transpose()?
        .unwrap_or_default();
    let base = change.base.to_string();
    // A branch's name is used again, and by others, so only its verdicts on this work name it.
    // A rejection still does after a rebase.
    let is_recent = |record: &Rc<Record>| {
        record.items == [branch.unwrap_or_default()] && (record.base == base || record.rejects())
    };
    involve(
        &mut named,
        branch.filter(|_| on_the_branch.verdicts().any(is_recent)).map(str::to_owned),
    );
    let mut damaged = records::damage_on(ledger, project, change)?;
    involve(&mut named, damaged.iter().flat_map(|line| line.items.clone()));

    let mut placements = BTreeMap::new();
    let last_by_name = branch
        .map(|name| ledger.history(name))
        .transpose()?
        .and_then(|history| history.latest().cloned());
    for record in candidates(ledger, range, is_elsewhere)?
        .into_iter()
        .chain(last_by_name)
        .chain(on_the_branch.records().cloned())
    {
        place(&placer, &mut placements, record)?;
    }
    let relevant = relevant(range, &placements, &on_the_branch)?;
    let of_relevant = placements
        .values()
        .filter(|placed| relevant.contains(&placed.record.change_id))
        .map(|placed| &placed.record);
    let checked = ledger.records([Key::Change(change.id.clone())])?;
    let ids: BTreeSet<String> = of_relevant
        .chain(&checked)
        .flat_map(|record| &record.items)
        .chain(named.keys())
        .cloned()
        .collect();
    let kept: HashSet<&String> = on_the_branch.records().map(|record| &record.id).collect();
    let is_wanted = |record: &Record| {
        !record.has_no_item() || relevant.contains(&record.change_id) || kept.contains(&record.id)
    };
    let history = ledger.joint_history(ids.iter().map(String::as_str))?.retaining(is_wanted);
    let mut history = records::as_trusted(project, history)?;

    // A placement holds its record as the project trusts it.
    let mut earlier = std::mem::take(&mut placements);
    for record in history.records() {
        match earlier.remove(&record.id) {
            Some(placed) => {
                _ = placements
                    .insert(record.id.clone(), Placement { record: Rc::clone(record), ..placed })
            }
            None => place(&placer, &mut placements, Rc::clone(record))?,
        }
    }
    damaged.retain(|line| {
        line.items.is_empty() && !history.verdicts().any(|record| line.is_settled_by(record))
    });
    for line in damaged {
        involve(&mut named, [UNKNOWN_ITEM.to_owned()]);
        history.damaged.push(Damaged { items: vec![UNKNOWN_ITEM.to_owned()], ..line });
    }
    let ends = ends(range, &placements)?;
    let naming: HashSet<&Oid> = named.values().flatten().collect();
    let is_unattributed = |path: &&RepoPath| {
        range.touching(path).next().is_none()
            || range.touching(path).any(|commit| !naming.contains(&commit))
    };
    Ok(Facts {
        requirements: project.policy.requirements(),
        change_id: change.id.clone(),
        stand_ins: stand_ins(range, &placer, &ends, &history, &placements)?,
        items: items(range, &named, &history),
        unattributed: change
            .reviewable_files()
            .map(File::path)
            .filter(is_unattributed)
            .cloned()
            .collect(),
        exempt: project.policy.exempt_files(change, &project.trees.commits)?,
        ends,
        history,
        placements,
    })
}

fn place(
    placer: &Placer,
    placements: &mut BTreeMap<String, Placement>,
    record: Rc<Record>,
) -> Result<()> {
    if (record.route.is_some() || record.bypass.is_some()) && !placements.contains_key(&record.id) {
        placements.insert(record.id.clone(), placer.place(record)?);
    }
    Ok(())
}

/// The records with a step that could lie in the range.
fn candidates(
    ledger: &Ledger,
    range: &RangeFiles,
    is_elsewhere: &dyn Fn(&Record) -> bool,
) -> Result<Vec<Rc<Record>>> {
    let (mut keys, mut asked, mut records) = (range.keys(), HashSet::new(), Vec::new());
    // After a squash, a chain passes through versions that no commit has.
    while !keys.is_empty() && !ledger.is_empty() {
        asked.extend(keys.iter().cloned());
        let mut found = ledger.records(keys.drain())?;
        found.retain(|record| record.change_id == range.change.id || !is_elsewhere(record));
        for step in found.iter().flat_map(|record| &record.files) {
            let onward = Key::From(step.path.clone(), step.to());
            if !asked.contains(&onward)
                && (asked.contains(&Key::From(step.path.clone(), step.from()))
                    || range.ends(&step.path)?.0 == step.from())
            {
                keys.insert(onward);
            }
        }
        records.extend(found);
    }
    Ok(records)
}

/// The ids of the changes whose records matter: a busy file finds many that do not.
fn relevant(
    range: &RangeFiles,
    placements: &BTreeMap<String, Placement>,
    on_the_branch: &History,
) -> Result<HashSet<String>> {
    let all: Vec<&Placement> = placements.values().collect();
    let edges = all
        .iter()
        .enumerate()
        .filter(|(_, placed)| !placed.record.rejects())
        .map(|(index, placed)| (index, &placed.edges))
        .collect();
    let could_count = cover(&ends(range, placements)?, &edges);
    let may_be_in_a_chain = |placed: &Placement| {
        placed.record.is(Route::Accept)
            && placed.edges.keys().any(|path| could_count.unreached.contains(path))
    };
    let matters = |(index, placed): &(usize, &&Placement)| {
        placed.bearing > Bearing::None
            || could_count.counted.contains(index)
            || (!placed.has_landed && may_be_in_a_chain(placed))
    };
    let records = all
        .iter()
        .enumerate()
        .filter(matters)
        .map(|(_, placed)| &placed.record)
        .chain(on_the_branch.records());
    Ok(records.map(|record| record.change_id.clone()).chain([range.change.id.clone()]).collect())
}

fn ends(range: &RangeFiles, placements: &BTreeMap<String, Placement>) -> Result<Ends> {
    let placed = placements.values().flat_map(|placed| placed.edges.keys());
    let paths: BTreeSet<&RepoPath> =
        range.change.reviewable_files().map(File::path).chain(placed).collect();
    paths.into_iter().map(|path| Ok((path.clone(), range.ends(path)?))).collect()
}

/// The other ends that would do as well as the real ones.
fn stand_ins(
    range: &RangeFiles,
    placer: &Placer,
    ends: &Ends,
    history: &History,
    placements: &BTreeMap<String, Placement>,
) -> Result<Vec<Ends>> {
    let mut stand_ins = Vec::new();
    // Archiving a finished item moves its files, and changes nothing that a verdict was about.
    for (former, file) in &range.archived {
        let (unborn, archived) = file.versions();
        stand_ins.push(Ends::from([
            (former.clone(), (range.ends(former)?.0, archived)),
            (file.path().clone(), (unborn, unborn)),
        ]));
    }
    let passes: Vec<&Placement> = history
        .verdicts()
        .filter(|record| record.is(Route::Accept))
        .filter_map(|record| placements.get(&record.id))
        .collect();
    let edges = passes.iter().map(|placed| &placed.edges).enumerate().collect();
    for path in cover(ends, &edges).unreached {
        let steps: Vec<&Step> =
            passes.iter().filter_map(|placed| placed.record.step_on(&path)).collect();
        stand_ins.extend(placer.same_chain(&path, &steps)?.map(|edge| Ends::from([(path, edge)])));
    }
    Ok(stand_ins)
}

fn items(range: &RangeFiles, named: &Named, history: &History) -> BTreeMap<String, ItemFacts> {
    let assigned: BTreeSet<&String> =
        history.records().flat_map(|record| record.assignment.keys()).collect();
    let recorded: BTreeSet<&String> = history.records().flat_map(|record| &record.items).collect();
    let mut by_commit: BTreeMap<Oid, Vec<&RepoPath>> = BTreeMap::new();
    for path in range.change.reviewable_files().map(File::path) {
        range.touching(path).for_each(|commit| by_commit.entry(commit).or_default().push(path));
    }
    let reader = range.project.reader(AssignmentVersion::HashOnly);
    let facts_of = |id: &String| {
        let is_branch = id == UNKNOWN_ITEM || (recorded.contains(id) && !assigned.contains(id));
        let item = match (!is_branch).then(|| reader.get(&ItemName::id(id))) {
            Some(Ok(item)) if item.id == *id => Lookup::Found(item),
            Some(Err(error)) if error.kind != ErrorKind::NotFound => Lookup::Unreadable(error),
            _ => Lookup::Absent,
        };
        let files = named
            .get(id)
            .into_iter()
            .flatten()
            .filter_map(|commit| by_commit.get(commit))
            .flatten();
        (
            id.clone(),
            ItemFacts {
                item,
                is_named: named.contains_key(id),
                files: files.map(|path| (*path).clone()).collect(),
            },
        )
    };
    named
        .keys()
        .chain(recorded.iter().copied())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(facts_of)
        .collect()
}

/// Adds items that no commit names.
fn involve(items: &mut Named, ids: impl IntoIterator<Item = String>) {
    for id in ids {
        items.entry(id).or_default();
    }
}

/// The items that the commits or the branch name. The ledger is asked as well as the tracker, so
/// that taking a bead out of the export does not take its rejection out of sight.
fn named_items(ledger: &Ledger, project: &Project) -> Result<Named> {
    let (commits, branch) = (&project.trees.commits, project.branch.as_deref().unwrap_or_default());
    let words = commits
        .iter()
        .flat_map(|commit| mentions::words(&commit.message))
        .chain(mentions::pieces(branch));
    let records = ledger.records(words.chain([branch]).map(Key::item))?;
    let assigned: BTreeSet<&str> =
        records.iter().flat_map(|record| record.assignment.keys()).map(String::as_str).collect();
    let mut items = Named::new();
    for commit in commits {
        let recorded = mentions::words(&commit.message)
            .filter(|word| assigned.contains(word))
            .map(str::to_owned);
        for id in beads::in_commit(&project.tracker, commit)?.into_iter().chain(recorded) {
            items.entry(id).or_default().insert(commit.id);
        }
    }
    let reader = project.reader(AssignmentVersion::HashOnly);
    for (commit, id) in reader.named_by_each_commit()? {
        items.entry(id).or_default().insert(commit);
    }
    if !branch.is_empty() {
        involve(&mut items, reader.named_by_branch(branch)?);
    }
    let known = project.tracker.nearest()?.map_or(&[][..], |(_, exports)| exports);
    let is_item = |id: &str| assigned.contains(id) || known.iter().any(|export| export.has(id));
    involve(&mut items, mentions::in_branch(branch, is_item));
    Ok(items)
}
