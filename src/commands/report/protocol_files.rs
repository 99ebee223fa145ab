//! Putting verdicts into a protocol's own files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::no_verdict;
use crate::change::File;
use crate::commands::show::release;
use crate::git::{RepoPath, Stage};
use crate::integrations::protocols::protocol::{NewFile, ProtocolRef, WriterInput};
use crate::ledger::Ledger;
use crate::model::item::{Item, ItemKind};
use crate::model::record::{Proof, Record};
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::{decode, disk, limits};
use crate::workspace::brief::earlier_rounds;
use crate::workspace::checks;
use crate::workspace::subject::Subject;

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// One item's files, as they should be.
pub struct Update {
    /// The protocol's main file. It is empty while the account in it has to stay unread.
    pub main: String,
    root: PathBuf,
    /// The files that differ from what is on disk.
    pub differing: Vec<NewFile>,
    pub warnings: Vec<String>,
    /// The protocol's own locks, held until the files are written.
    _locks: Vec<std::fs::File>,
}

impl Update {
    /// Works out every file, and writes none. `to_write` says that [`Update::write`] will follow.
    pub fn plan(
        subject: &Subject,
        item: &Item,
        protocol: ProtocolRef,
        files: fn(&WriterInput) -> Result<Vec<NewFile>>,
        to_write: bool,
    ) -> Result<Update> {
        let awaited = release::awaiting(subject, item, None)?;
        if let Some(why) = awaited.as_ref().filter(|_| !to_write) {
            return Err(Error::refused(format!(
                "these files hold the author's account, and {why}"
            )));
        }
        let change = subject.measured()?;
        let root = protocol.files_root(item).map_or_else(|| files_root(subject, item), Ok)?;
        let history = subject.history_of(std::slice::from_ref(item))?;
        let tracked = subject.tracked()?;
        let history = history.with_open_findings(tracked.iter().map(|it| &it.raised));
        let latest = history.latest().ok_or_else(|| no_verdict(subject, &item.id))?;
        if latest.is(Route::Accept) && tracked.iter().any(|finding| finding.is_open) {
            let message = "the last verdict is a pass, and these files cannot say that a finding is still open";
            return Err(
                Error::refused(message).then(subject.next("read the open findings", "feedback"))
            );
        }
        let mut locks = Vec::new();
        if to_write {
            let route = latest.route.unwrap_or(Route::Undecided);
            for path in protocol.lock_files(item, route, &root) {
                locks.push(hold(&disk::inside(&root, path.on_disk())?)?);
            }
        }
        if !locks.is_empty() && is_outdated(subject, item, latest)? {
            return Err(Error::new(
                "nothing was written: a verdict was recorded meanwhile; run this again",
            ));
        }
        let on_disk =
            |path: &RepoPath| disk::read(&disk::inside(&root, path.on_disk())?, limits::FILE);
        let exact_text = |path: &RepoPath| {
            let text = on_disk(path)?.map(String::from_utf8).transpose();
            text.map_err(|_| Error::new(format!("{path} was left as it is: it is not UTF-8")))
        };
        let is_uncommitted =
            |file: &File| file.stage != Stage::Committed && file.path().to_string() != item.id;
        let warnings = RefCell::default();
        let input = WriterInput {
            item,
            history: &history,
            latest,
            checks: &checks::states_on(
                subject,
                if change.is_empty() { &latest.change_id } else { &change.id },
            )?,
            has_uncommitted: change.reviewable_files().any(is_uncommitted),
            read: &exact_text,
            patch: &|| earlier_rounds::reviewed_patch(subject, latest),
            tracker: &subject.project.tracker,
            account: &subject.project.account,
            to_write,
            warnings: &warnings,
        };
        if let (Proof::Lacking(why), Route::Accept) = (&latest.proof, input.route()) {
            let refusal = Error::refused(format!("the project does not count this accept: {why}"));
            input.forbid(refusal.then(subject.next("review it again", "show")))?;
        }
        let files = files(&input)?;
        let main = match files.last() {
            Some((_, content)) if awaited.is_none() => decode::lossy(content),
            _ => String::new(),
        };
        let mut differing = Vec::new();
        for (path, content) in files {
            if on_disk(&path)?.as_ref() != Some(&content) {
                differing.push((path, content));
            }
        }
        let has_moved_on =
            latest.is(Route::Accept) && change.id != latest.change_id && !change.is_empty();
        if to_write && has_moved_on && !differing.is_empty() {
            let error =
                Error::refused("nothing was written: the code has changed since it was accepted");
            return Err(error.then(subject.next("review it again", "show")));
        }
        Ok(Update { main, root, differing, warnings: warnings.take(), _locks: locks })
    }

    pub fn write(&self) -> Result<()> {
        for (path, content) in &self.differing {
            disk::replace(&disk::inside(&self.root, path.on_disk())?, content, 0o666)?;
        }
        Ok(())
    }
}

/// Whoever held a lock before us may have recorded and written a newer verdict.
fn is_outdated(subject: &Subject, item: &Item, latest: &Record) -> Result<bool> {
    let now = Ledger::open(&subject.measured()?.repo)?.history(&item.id)?;
    Ok(now.latest().is_some_and(|now| now.id != latest.id))
}

/// The working tree, or the git directory for an item that is kept there.
fn files_root(subject: &Subject, item: &Item) -> Result<PathBuf> {
    let repo = &subject.measured()?.repo;
    let has_item = |root: &Path| root.join(&item.id).is_dir();
    match repo.root() {
        root if item.kind == ItemKind::File
            && !root.is_some_and(has_item)
            && has_item(&repo.common_dir()) =>
        {
            Ok(repo.common_dir())
        }
        root => root.map(Path::to_owned).ok_or_else(|| {
            Error::new("a bare repository has no files to write to; run this in a clone")
        }),
    }
}

/// Takes the advisory lock that the protocol's own tools take. It ends with the process.
fn hold(path: &Path) -> Result<std::fs::File> {
    let file: std::fs::File =
        fs_err::OpenOptions::new().create(true).append(true).open(path)?.into();
    let started = Instant::now();
    while file.try_lock().is_err() {
        if started.elapsed() > LOCK_WAIT {
            return Err(Error::new(format!(
                "nothing was written: another program holds {}; try again when it is done",
                path.display()
            )));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(file)
}
