//! Putting verdicts into a protocol's own files.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Session;
use crate::git::{RepoPath, Stage};
use crate::integrations::protocol::{self, WriterInput};
use crate::ledger::Ledger;
use crate::model::item::ItemKind;
use crate::model::record::Record;
use crate::model::verdict::Route;
use crate::settings::Protocol;
use crate::support::error::{Error, Result};
use crate::support::{disk, limits, text};

const LOCK_WAIT: Duration = Duration::from_secs(10);

impl Session {
    /// The protocol's main file as it should be, and the files that differ from that. With `write`
    /// they are replaced, but only once every one of them has been worked out.
    pub fn protocol_files(
        &self,
        protocol: Protocol,
        latest: &Record,
        write: bool,
    ) -> Result<(String, Vec<RepoPath>)> {
        if let Some(why) = self.awaiting(None)?.filter(|_| !write) {
            return Err(Error::refused(format!(
                "these files hold the author's account, and {why}"
            )));
        }
        let (change, root) = (self.measured()?, self.files_root()?);
        let lock = protocol::lock_file(protocol, &self.item).filter(|_| write);
        let held = lock.map(|path| hold(&disk::inside(&root, path.on_disk())?)).transpose()?;
        if held.is_some() {
            // Whoever held the lock may have written a newer verdict.
            let now = Ledger::open(&change.repo)?.history(&self.item.id)?;
            if now.latest().map(|record| &record.id)
                != self.history()?.latest().map(|record| &record.id)
            {
                return Err(Error::new(
                    "nothing was written: a verdict was recorded meanwhile; run this again",
                ));
            }
        }
        let bytes =
            |path: &RepoPath| disk::read(&disk::inside(&root, path.on_disk())?, limits::FILE);
        let is_current = change.id == latest.change_id;
        let files = protocol::files(
            protocol,
            &WriterInput {
                item: &self.item,
                history: self.history()?,
                latest,
                checks: &self.check_states_on(if change.is_empty() {
                    &latest.change_id
                } else {
                    &change.id
                })?,
                has_uncommitted: change.reviewable_files().any(|file| {
                    file.stage != Stage::Committed && file.path().to_string() != self.item.id
                }),
                read: &|path| {
                    bytes(path)?.map(String::from_utf8).transpose().map_err(|_| {
                        Error::new(format!("{path} was left as it is: it is not UTF-8"))
                    })
                },
                patch: &|| self.reviewed_patch(latest),
            },
        )?;
        let mut differing = Vec::new();
        for (path, content) in &files {
            differing.extend((bytes(path)?.as_ref() != Some(content)).then_some((path, content)));
        }
        if write
            && !differing.is_empty()
            && latest.is(Route::Accept)
            && !is_current
            && !change.is_empty()
        {
            return Err(Error::refused(
                "nothing was written: the code has changed since it was accepted",
            )
            .then(self.next("review it again", "show")));
        }
        for (path, content) in differing.iter().filter(|_| write) {
            disk::replace(&disk::inside(&root, path.on_disk())?, content, 0o666)?;
        }
        // With a second reviewer still to come, the account in the file stays where it is.
        let main = files
            .last()
            .filter(|_| self.awaiting(None).is_ok_and(|why| why.is_none()))
            .map(|(_, content)| text::lossy(content));
        Ok((
            main.unwrap_or_default(),
            differing.into_iter().map(|(path, _)| path.clone()).collect(),
        ))
    }

    /// The working tree, or the git directory for an item that is kept there.
    fn files_root(&self) -> Result<PathBuf> {
        let repo = &self.measured()?.repo;
        let has_item = |root: &Path| root.join(&self.item.id).is_dir();
        match repo.root() {
            root if self.item.kind == ItemKind::Folder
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
