//! Searching a tree and its history, with what this clone has at hand. Nothing here fetches.
//!
//! Blobs are read here and not by `git grep`, which would fetch each one that a partial clone lacks,
//! and which makes one pass over every file for each word.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use bstr::ByteSlice;

use super::{Mode, Oid, Repo, RepoPath, Started};
use crate::support::error::{Context, Error, Result};

/// More threads than this wait for each other's reads.
const MOST_THREADS: usize = 8;

/// How many blobs a thread takes at a time. Neighbours in a tree often share a delta base.
const BATCH: usize = 32;

/// The regular files of a tree.
#[derive(Default)]
pub struct FilesAtHand {
    pub files: Vec<(RepoPath, Oid)>,
    /// The number of folders that the clone lacks, whose files are not among them.
    pub absent_folders: usize,
}

/// What came of searching one blob.
pub enum Searched<T> {
    Read(T),
    /// The clone does not have it.
    Absent,
    TooLarge,
    OutOfTime,
}

/// A `git log` that runs meanwhile.
pub struct PathLog(Result<Started>);

impl Repo {
    /// Whether a remote has promised objects that the clone may lack.
    pub fn is_partial(&self) -> bool {
        self.config.keys_under("remote.").any(|key| key.ends_with(".promisor"))
    }

    /// Starts to list the paths that each of `count` commits changed, from `tip` back.
    pub fn start_path_log(&self, tip: Oid, count: usize) -> PathLog {
        // Each flag overrules a setting. Finding renames and reading a mailmap would need blobs.
        let git = self
            .git(["log", "--format=tformat:/", "--name-only", "-z", "--root", "--no-renames"])
            .args(["--no-mailmap", "--no-relative", "--no-show-signature", "--no-color"])
            .args(["--encoding=UTF-8", &format!("-{count}"), &tip.to_string(), "--"])
            .env("GIT_NO_LAZY_FETCH", "1")
            // For a git that is too old to know that variable: no transport is allowed.
            .env("GIT_ALLOW_PROTOCOL", "");
        PathLog(git.start())
    }

    pub fn files_at_hand(&self, tree: Oid) -> Result<FilesAtHand> {
        let mut found = FilesAtHand::default();
        let mut folders = vec![(RepoPath::default(), tree)];
        while let Some((folder, id)) = folders.pop() {
            let Some(tree) = self.gix.try_find_object(id).context("cannot read a tree")? else {
                found.absent_folders += 1;
                continue;
            };
            for (name, entry) in self.entries(&tree.data)? {
                if entry.mode == Mode::Folder {
                    folders.push((folder.join(name), entry.id));
                } else if entry.mode.is_file() {
                    found.files.push((folder.join(name), entry.id));
                }
            }
        }
        Ok(found)
    }

    /// Passes each blob of at most `largest` bytes to `search`, on several threads.
    /// The answers are in the order of `ids`.
    pub fn search_blobs<T: Send>(
        &self,
        ids: &[Oid],
        largest: u64,
        deadline: Instant,
        search: impl Fn(Vec<u8>) -> T + Sync,
    ) -> Result<Vec<Searched<T>>> {
        let next = AtomicUsize::new(0);
        let work = |mut gix: gix::Repository| -> Result<Vec<(usize, Searched<T>)>> {
            // Otherwise each absent blob makes gix look for new packs.
            gix.objects.refresh_never();
            gix.object_cache_size(None);
            let mut answers = Vec::new();
            loop {
                let start = next.fetch_add(BATCH, Ordering::Relaxed);
                if start >= ids.len() || Instant::now() > deadline {
                    return Ok(answers);
                }
                for (index, id) in (start..).zip(&ids[start..]).take(BATCH) {
                    answers.push((index, search_blob(&gix, *id, largest, &search)?));
                }
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(MOST_THREADS).min(ids.len().div_ceil(BATCH));
        let mut answers: Vec<Searched<T>> = ids.iter().map(|_| Searched::OutOfTime).collect();
        std::thread::scope(|scope| {
            let clones = (0..threads).map(|_| self.gix.clone());
            let workers: Vec<_> = clones.map(|gix| scope.spawn(|| work(gix))).collect();
            for worker in workers {
                let done = worker.join().map_err(|_| Error::new("the search stopped short"))??;
                done.into_iter().for_each(|(index, answer)| answers[index] = answer);
            }
            Ok(answers)
        })
    }
}

fn search_blob<T>(
    gix: &gix::Repository,
    id: Oid,
    largest: u64,
    search: impl Fn(Vec<u8>) -> T,
) -> Result<Searched<T>> {
    let attempt = format_args!("cannot read object {id}");
    Ok(match gix.try_find_header(id).context(attempt)? {
        None => Searched::Absent,
        Some(header) if header.size() > largest => Searched::TooLarge,
        Some(_) => {
            let mut blob = gix.find_object(id).context(attempt)?;
            Searched::Read(search(std::mem::take(&mut blob.data)))
        }
    })
}

impl PathLog {
    /// The paths of each commit, newest first. A merge has none.
    pub fn finish(self) -> Result<Vec<Vec<RepoPath>>> {
        let mut commits: Vec<Vec<RepoPath>> = Vec::new();
        // A commit opens with `/`, which is no path, and a line break precedes its first path.
        for field in self.0?.finish()?.split_str("\0").filter(|field| !field.is_empty()) {
            match commits.last_mut() {
                _ if field == b"/" => commits.push(Vec::new()),
                Some(paths) if paths.is_empty() => paths.push(RepoPath::new(&field[1..])),
                Some(paths) => paths.push(RepoPath::new(field)),
                None => return Err(Error::new("git log gave a list of an unknown form")),
            }
        }
        Ok(commits)
    }
}
