//! Which of the ledger's records are about a piece of work, and how far the project trusts each.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::policy::Policy;
use super::project::Project;
use crate::change::{Change, Traces};
use crate::git::{Commit, Identity, Oid, RepoPath};
use crate::integrations::ssh::Signers;
use crate::ledger::{Key, Ledger};
use crate::model::check_results::Outcome;
use crate::model::history::{Damaged, History};
use crate::model::record::{Proof, Record};
use crate::model::step::Step;
use crate::model::verdict::Route;
use crate::support::error::Result;

/// The `--no-item` records on this work. A branch's name does not tell: names are used again, and a
/// reviewer may have checked the work out under another.
pub fn of_branch(
    ledger: &Ledger,
    project: &Project,
    change: &Change,
    branch: &str,
) -> Result<History> {
    let commits: HashSet<String> =
        project.trees.commits.iter().map(|commit| commit.id.to_string()).collect();
    let is_named = |record: &Record| record.items == [branch];
    let results: HashSet<Oid> =
        change.reviewable_files().filter_map(|file| Some(file.versions().1?.id)).collect();
    let shares_a_file = |record: &Record| {
        record.files.iter().any(|step| {
            change.file(&step.path).is_some()
                || step.to().is_some_and(|entry| results.contains(&entry.id))
        })
    };
    let shares_an_edit = |record: &Record| {
        record.files.iter().any(|step| change.file(&step.path).is_some_and(|file| file.makes(step)))
    };
    let edits = change.steps().into_iter().flat_map(|step| {
        [Key::From(step.path.clone(), step.from()), Key::Growth(step.path, step.growth)]
    });
    let keys =
        commits.iter().cloned().map(Key::Head).chain(edits).chain([Key::Change(change.id.clone())]);
    let found = ledger.records(keys)?;
    let (traces, mut still_rejected) = (Traces::in_change(change), HashSet::new());
    for record in found.iter().filter(|record| record.has_no_item() && record.is_new_rejection()) {
        for step in &record.files {
            still_rejected.extend(traces.has_rejected_part(record, step)?.then_some(&record.id));
        }
    }
    // A pass under another name may be about the branch that this one is stacked on.
    let is_sure = |record: &Record| {
        let is_in_range = commits.contains(&record.head) && shares_a_file(record);
        record.change_id == change.id
            || still_rejected.contains(&record.id)
            || ((is_named(record) || record.rejects()) && (is_in_range || shares_an_edit(record)))
    };
    let elsewhere = found.iter().filter(|record| record.has_no_item() && is_sure(record));
    let names: BTreeSet<&str> =
        elsewhere.flat_map(|record| &record.items).map(String::as_str).chain([branch]).collect();
    let history = ledger.joint_history(names)?;

    let starts_at_the_base = |record: &Record| {
        record.files.iter().any(|step| {
            change.file(&step.path).is_some_and(|file| file.versions().0 == step.from())
        })
    };
    let has_landed = |record: &Record| {
        record
            .files
            .iter()
            .all(|step| change.before.entry(&step.path).is_ok_and(|entry| entry == step.to()))
            || record.base_and_head().is_some_and(|(base, head)| {
                base != head && change.repo.is_ancestor(head, change.base)
            })
    };
    // Work that passed on files which have changed since is over, and so are its earlier rounds.
    let ends_other_work = |record: &Record| {
        record.is(Route::Accept) && !is_sure(record) && !starts_at_the_base(record)
    };
    let over = history.followed_by(|record| ends_other_work(record) && shares_a_file(record));
    let may_have_moved = |record: &Record| {
        let is_unmade =
            |step: &Step| change.before.entry(&step.path).is_ok_and(|it| it == step.from());
        record.rejects() && record.files.iter().all(is_unmade)
    };
    let mut kept = HashSet::<String>::new();
    for record in history.records().filter(|record| record.has_no_item()) {
        let continues = record.follows.iter().any(|id| kept.contains(id));
        let may_be_ours = || {
            let is_under_the_name =
                is_named(record) && !ends_other_work(record) && !over.contains(record.id.as_str());
            (shares_a_file(record) || may_have_moved(record))
                && (continues || (is_under_the_name && !has_landed(record)))
        };
        // Where the files or the name are all that it has in common, an objection is about other work.
        let objects = record.route.is_some_and(|route| route != Route::Accept);
        if is_sure(record) || (may_be_ours() && (!objects || traces.has_any_of(&record.files)?)) {
            kept.insert(record.id.clone());
        }
    }
    Ok(history.retaining(|record| kept.contains(&record.id)))
}

/// Of the records under a branch's name, those on the work that was reviewed last. This is all that
/// can be told where the branch has no change left, as after it has landed.
pub fn of_last_work(history: History) -> History {
    let Some(last) = history.latest().cloned() else { return history };
    let shares_a_file =
        |record: &Record| record.files.iter().any(|step| last.step_on(&step.path).is_some());
    let starts_alike = |record: &Record| {
        let mut steps = record.files.iter();
        steps.any(|step| last.step_on(&step.path).is_some_and(|it| it.from() == step.from()))
    };
    let ends_other_work =
        |record: &Record| record.is(Route::Accept) && record.id != last.id && !starts_alike(record);
    let over = history.followed_by(|record| ends_other_work(record) && shares_a_file(record));
    let over: HashSet<String> = over.into_iter().map(str::to_owned).collect();
    history.retaining(|record| {
        let is_last_work =
            shares_a_file(record) && !ends_other_work(record) && !over.contains(&record.id);
        is_last_work || record.id == last.id || record.bypass.is_some()
    })
}

/// The damaged lines in which the id of this change, or of one of its commits or files, can still
/// be read.
pub fn damage_on(ledger: &Ledger, project: &Project, change: &Change) -> Result<Vec<Damaged>> {
    let mut lines = ledger.all_damaged()?;
    let blobs = change
        .reviewable_files()
        .filter_map(|file| Some(format!("\"new_blob\":\"{}", file.versions().1?.id)));
    let commits = project.trees.commits.iter().map(|commit| format!("\"head\":\"{}", commit.id));
    let ids: Vec<String> =
        blobs.chain(commits).chain([change.id.clone()]).take_while(|_| !lines.is_empty()).collect();
    lines.retain(|line| ids.iter().any(|id| line.text.contains(id)));
    Ok(lines)
}

/// `history` with each record's signature checked, and less what its writer had no right to say.
pub fn as_trusted(project: &Project, history: History) -> Result<History> {
    let Policy { settings, signers, .. } = &project.policy;
    history.map(|record| {
        let is_dependent = settings.require.independent && !record.independent;
        if signers.is_none() && !is_dependent {
            return Ok(record);
        }
        let mut record = Rc::unwrap_or_clone(record);
        if let Some(signers) = signers {
            record.proof = signers.check(&record)?;
        }
        if let (Some(signers), Proof::SignedBy(principal)) = (signers, &record.proof) {
            record.reviewer = Identity::parse(principal);
            if record.independent
                && let Some(path) = written_alone_by(project, signers, &record)?
            {
                record.independence_note =
                    Some(format!("{} wrote the change to {path}", record.reviewer.name));
                record.independent = false;
            }
        }
        let is_unproven = matches!(record.proof, Proof::Lacking(_));
        if is_unproven || (settings.require.independent && !record.independent) {
            record.close_nothing();
        }
        record.results.retain(|result| !is_unproven || result.outcome() != Outcome::Passed);
        Ok(Rc::new(record))
    })
}

/// One of the record's files that nobody but its reviewer has changed in the range. A signature
/// proves who wrote a record, and not that its claim to independence is true.
fn written_alone_by(
    project: &Project,
    signers: &Signers,
    record: &Record,
) -> Result<Option<RepoPath>> {
    let commits = project.trees.commits.iter().filter(|commit| commit.parents.len() < 2);
    let (own, others): (Vec<&Commit>, Vec<&Commit>) =
        commits.partition(|commit| signers.may_be(&record.reviewer, &commit.author));
    let Some(repo) = project.trees.repo.as_ref().filter(|_| !own.is_empty()) else {
        return Ok(None);
    };
    let changed_in = |commits: Vec<&Commit>| -> Result<BTreeSet<RepoPath>> {
        let deltas = commits
            .into_iter()
            .map(|commit| repo.changed_by(commit))
            .collect::<Result<Vec<_>>>()?;
        Ok(deltas.into_iter().flatten().map(|delta| delta.path).collect())
    };
    Ok(changed_in(own)?
        .difference(&changed_in(others)?)
        // A waiver counts whichever files it lists, so listing none must not hide its writer.
        .find(|path| record.waiver.is_some() || record.step_on(path).is_some())
        .cloned())
}
