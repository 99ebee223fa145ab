//! Exchanging records with a remote.
//!
//! The merge is our own union of lines: `git notes merge` would pass a deletion on.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;

use super::line::with_lines;
use super::write::{back_off, update, with_lock_named};
use super::{NOTES_REF, tips};
use crate::git::{Oid, Repo};
use crate::support::error::{ErrorKind, Result};

const ATTEMPTS: u32 = 40;
/// How long a rival who holds the remote's lock may take to finish.
const RIVAL: Duration = Duration::from_secs(3);

#[derive(Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    /// Whether the local notes moved.
    pub fetched: bool,
    /// Whether the remote's did.
    pub pushed: bool,
    /// Whether there are records that only this clone has.
    pub unpublished: bool,
    /// The commits whose notes were published.
    #[serde(skip)]
    pub annotated: Vec<Oid>,
}

fn tracking_ref(remote: &str) -> String {
    format!("refs/notes/remotes/{remote}/review-brief")
}

/// A pattern, since an exact refspec breaks `git fetch` while the remote lacks the ref; and into a
/// tracking ref, since fetching onto the local one would erase unpublished records.
pub fn fetch_refspec(remote: &str) -> String {
    format!("+{NOTES_REF}*:{}*", tracking_ref(remote))
}

/// Whether the local notes have commits that the remote's lacked when last fetched.
pub fn is_unpublished(repo: &Repo, remote: &str) -> Result<bool> {
    let tips = tips(repo)?;
    Ok(tips.get(NOTES_REF).is_some_and(|ours| {
        tips.get(&tracking_ref(remote)).is_none_or(|theirs| !repo.is_ancestor(*ours, *theirs))
    }))
}

pub fn sync(repo: &Repo, remote: &str, fetch_only: bool) -> Result<Synced> {
    let tracking = tracking_ref(remote);
    let absorb = || match repo.resolve(&tracking)? {
        Some(theirs) => update(repo, NOTES_REF, |ours| union(repo, ours, theirs).map(Some)),
        None => Ok(false),
    };
    restore_removed(repo, repo.resolve(&tracking)?)?;
    // An earlier `git fetch` may have brought records that the remote has since lost.
    let mut synced = Synced { remote: remote.to_owned(), fetched: absorb()?, ..Synced::default() };
    for attempt in 0.. {
        let theirs = fetch(repo, remote)?;
        synced.fetched |= absorb()?;
        let Some(ours) = repo.resolve(NOTES_REF)? else { break };
        if fetch_only || repo.resolve(&tracking)? == Some(ours) {
            break;
        }
        match repo.push(remote, ours, NOTES_REF) {
            Err(error) if error.kind != ErrorKind::LostRace || !moves(repo, remote, theirs)? => {
                return Err(error);
            }
            Err(error) if attempt >= ATTEMPTS => {
                return Err(error.prefixed(format_args!(
                    "gave up after {ATTEMPTS} tries; the records are safe here"
                )));
            }
            Err(_) => back_off(attempt),
            Ok(()) => {
                repo.set_ref(&tracking, ours)?;
                (synced.pushed, synced.annotated) = (true, newly_annotated(repo, theirs, ours)?);
                break;
            }
        }
    }
    synced.unpublished = is_unpublished(repo, remote)?;
    Ok(synced)
}

/// The commits whose notes differ between two notes commits.
fn newly_annotated(repo: &Repo, old: Option<Oid>, new: Oid) -> Result<Vec<Oid>> {
    let old = old.map(|tip| repo.notes(tip)).transpose()?;
    let old: HashSet<(Oid, Oid)> = old.into_iter().flatten().collect();
    let new = repo.notes(new)?.into_iter().filter(|note| !old.contains(note));
    Ok(new.map(|(commit, _)| commit).collect())
}

/// Brings the remote's notes into the tracking ref, and returns their tip.
fn fetch(repo: &Repo, remote: &str) -> Result<Option<Oid>> {
    let tracking = tracking_ref(remote);
    for attempt in 0.. {
        match repo.fetch(remote, &fetch_refspec(remote)) {
            Ok(()) => break,
            Err(error) if error.kind == ErrorKind::LostRace && attempt < 6 => back_off(attempt),
            Err(error) => return Err(with_lock_named(repo, &tracking, error)),
        }
    }
    repo.resolve(&tracking)
}

/// Whether the remote's notes have moved on from `known`, or are about to. A server that cannot write
/// the ref, or whose hook refuses it, may use the very words of a lost race; but then nobody has won.
fn moves(repo: &Repo, remote: &str, known: Option<Oid>) -> Result<bool> {
    let (started, mut attempt) = (Instant::now(), 0);
    while repo.ask_for_ref(remote, NOTES_REF)? == known {
        if attempt >= 2 && started.elapsed() > RIVAL {
            return Ok(false);
        }
        attempt += 1;
        std::thread::sleep(Duration::from_millis(100 << attempt));
    }
    Ok(true)
}

/// Puts back what stock `git notes` has removed or overwritten since the last sync.
fn restore_removed(repo: &Repo, published: Option<Oid>) -> Result<()> {
    let Some(ours) = repo.resolve(NOTES_REF)? else { return Ok(()) };
    let commits = repo.commits(published.unwrap_or(repo.empty_tree()), ours)?;
    for before in
        commits.iter().filter(|commit| !commit.is_ours()).flat_map(|commit| &commit.parents)
    {
        update(repo, NOTES_REF, |ours| union(repo, ours, *before).map(Some))?;
    }
    Ok(())
}

/// A notes commit that descends from both and has every line of either.
fn union(repo: &Repo, ours: Option<Oid>, theirs: Oid) -> Result<Oid> {
    let Some(ours) = ours.filter(|ours| *ours != theirs) else { return Ok(theirs) };
    let (kept, other) =
        if repo.is_ancestor(ours, theirs) { (theirs, ours) } else { (ours, theirs) };
    let parents = if repo.is_ancestor(other, kept) { vec![kept] } else { vec![kept, other] };
    let same: HashSet<(Oid, Oid)> = repo.notes(kept)?.into_iter().collect();
    let differing: std::collections::BTreeMap<Oid, Oid> =
        repo.notes(other)?.into_iter().filter(|note| !same.contains(note)).collect();
    let objects: Vec<Oid> = differing.keys().copied().collect();
    let merged = repo.edit_notes(&parents, &objects, "Merge review records", |object, note| {
        let added = repo.blob(differing[&object])?;
        Ok(with_lines(note, added.lines()))
    })?;
    Ok(merged.unwrap_or(kept))
}
