//! Adding to the notes by compare-and-swap. `git notes append` loses concurrent records.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::line::{NoteLine, with_lines};
use super::{Key, Ledger, NOTES_REF, Signer};
use crate::git::{Oid, Repo};
use crate::model::record::Record;
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;

/// How long a write keeps trying while other writers are getting through.
const CONTENDED: Duration = Duration::from_secs(120);
/// How long it keeps trying while the ref does not move.
const STUCK: Duration = Duration::from_secs(3);
/// The same behind a lock, whose holder may only be slow.
const LOCKED: Duration = Duration::from_secs(15);

/// Waits a random time that grows with `attempt`, so that rivals fall out of step.
pub(super) fn back_off(attempt: u32) {
    std::thread::sleep(Duration::from_millis(fastrand::u64(1..10 << attempt.min(7))));
}

/// Moves a ref to what `build` makes of its tip, building again if somebody else moved it.
/// Returns whether there was anything to write.
pub(super) fn update(
    repo: &Repo,
    name: &str,
    mut build: impl FnMut(Option<Oid>) -> Result<Option<Oid>>,
) -> Result<bool> {
    let read = || {
        repo.refs(name)
            .map(|refs| refs.into_iter().find(|(found, _)| found == name).map(|(_, tip)| tip))
    };
    let (started, mut attempt) = (Instant::now(), 0);
    // The tip on which writes are failing, and the time and the attempt at which the first did.
    let mut stalled: Option<(Option<Oid>, Instant, u32)> = None;
    loop {
        let tip = read()?;
        let Some(new) = build(tip)?.filter(|new| Some(*new) != tip) else { return Ok(false) };
        let Err(error) = repo.swap_ref(name, new, tip) else { return Ok(true) };
        stalled.take_if(|(on, ..)| *on != tip);
        let (_, since, first) = *stalled.get_or_insert((tip, Instant::now(), attempt));
        let patience = if repo.lock_on(name).is_some() { LOCKED } else { STUCK };
        let is_stuck = since.elapsed() > patience && attempt - first > 4 && read()? == tip;
        if is_stuck || started.elapsed() > CONTENDED {
            return Err(with_lock_named(repo, name, error));
        }
        back_off(attempt);
        attempt += 1;
    }
}

pub(super) fn with_lock_named(repo: &Repo, name: &str, error: Error) -> Error {
    let Some(lock) = repo.lock_on(name).map(|lock| lock.display().to_string()) else {
        return error;
    };
    let message = format!(
        "nothing was written: {name} is locked by {lock}, which a killed process may have left"
    );
    Error::new(message).then(Next::new(
        "if no other git command is running, remove it and try again",
        ["rm", &lock],
    ))
}

fn add_line(repo: &Repo, commit: Oid, line: &[u8], message: &str) -> Result<bool> {
    update(repo, NOTES_REF, |tip| {
        repo.edit_notes(tip.as_slice(), &[commit], message, |_, note| Ok(with_lines(note, [line])))
    })
}

/// Gives `record` its id and adds it to the note on `commit`.
pub fn append(repo: &Repo, commit: Oid, record: &mut Record, signer: Option<Signer>) -> Result<()> {
    // From the system: `fastrand` is seeded by the clock, which two processes can read alike.
    record.nonce = format!("{:016x}", getrandom::u64().context("cannot write the record")?);
    add_line(repo, commit, NoteLine::write(record, signer)?.as_bytes(), "Add a review record")
        .map(drop)
}

/// A record that has its id, and is not in the notes. It keeps the nonce that it came with, so the
/// same record has the same id wherever it is made.
#[derive(Clone)]
pub struct Unwritten {
    pub record: Record,
    pub(super) line: String,
}

impl Unwritten {
    pub fn new(mut record: Record) -> Result<Unwritten> {
        Ok(Unwritten { line: NoteLine::write(&mut record, None)?, record })
    }

    /// Adds it to the note on `commit`.
    pub fn write(&self, repo: &Repo, commit: Oid) -> Result<()> {
        add_line(repo, commit, self.line.as_bytes(), "Add a review record").map(drop)
    }
}

/// Shows a record on another commit too. Returns whether it was not there already.
pub fn copy(ledger: &Ledger, record: &Record, commit: Oid) -> Result<bool> {
    for line in ledger.lines(&HashSet::from([Key::Change(record.change_id.clone())]))? {
        if let NoteLine::Record { record: found, written } = line
            && found.id == record.id
        {
            return add_line(&ledger.repo, commit, &written, "Copy a review record");
        }
    }
    Ok(false)
}
