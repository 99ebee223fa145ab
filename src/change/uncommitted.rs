//! Uncommitted work, less the files that reviewing itself leaves behind.

use std::collections::HashMap;
use std::io::Read;

use crate::git::{Oid, Overlay, Repo, RepoPath, Stage, StatusScan};
use crate::model::changed_file::LeftOut;
use crate::support::decode;
use crate::support::disk::FileId;
use crate::support::error::Result;

/// How a brief, a release and a refused release begin, as text.
pub const SAVED_OUTPUT_OPENINGS: [&str; 3] = ["REVIEW BRIEF — ", "RELEASED — ", "WITHHELD — "];

/// The file by which a room is known. It holds the command that records the verdict.
pub const ROOM_MARK: &str = ".git/review-room";

#[derive(Default)]
pub struct UncommittedWork {
    pub overlay: Overlay,
    pub stages: HashMap<RepoPath, Stage>,
    pub left_out: Vec<LeftOut>,
}

/// Untracked files to leave out.
pub struct Unwanted<'a> {
    pub paths: Vec<RepoPath>,
    /// The files that this command reads its verdict from or writes to.
    pub own_files: &'a [FileId],
}

impl UncommittedWork {
    pub fn read(repo: &Repo, status: StatusScan, unwanted: &Unwanted) -> Result<UncommittedWork> {
        let mut files = status.finish(repo)?;
        let mut left_out = Vec::new();
        files.retain(|file| {
            let reason = (file.stage == Stage::Untracked)
                .then(|| unwanted.reason(repo, &file.path))
                .flatten();
            left_out.extend(reason.map(|reason| LeftOut { path: file.path.clone(), reason }));
            reason.is_none()
        });
        let overlay = repo.overlay(&files)?;
        for file in &files {
            let mut leave_out = |reason| left_out.push(LeftOut { path: file.path.clone(), reason });
            if file.is_dirty_submodule {
                leave_out("uncommitted edits inside a submodule; commit them there");
            } else if file.replaced_in_index.is_some()
                && file.replaced_in_index == overlay[&file.path]
            {
                leave_out("a staged edit that the working file undoes");
            }
        }
        Ok(UncommittedWork {
            overlay,
            stages: files.into_iter().map(|file| (file.path, file.stage)).collect(),
            left_out,
        })
    }

    /// The work that [`Repo::store`] kept as `stored`, on top of `head`.
    pub fn stored(repo: &Repo, head: Oid, stored: Oid) -> Result<UncommittedWork> {
        let deltas = repo.diff_trees(repo.tree_of(head)?, repo.tree_of(stored)?)?;
        let stages = deltas.iter().map(|delta| (delta.path.clone(), Stage::Unstaged)).collect();
        Ok(UncommittedWork {
            overlay: deltas.into_iter().map(|delta| (delta.path, delta.new)).collect(),
            stages,
            left_out: Vec::new(),
        })
    }
}

impl Unwanted<'_> {
    fn reason(&self, repo: &Repo, path: &RepoPath) -> Option<&'static str> {
        if self.paths.iter().any(|unwanted| path.is_within(unwanted)) {
            return Some("named by --exclude");
        }
        let on_disk = repo.root()?.join(path.on_disk());
        if on_disk.join(ROOM_MARK).exists() {
            return Some("a review room");
        }
        if repo.has_worktree_at(&on_disk) {
            return Some("another worktree of this repository");
        }
        let file = on_disk.symlink_metadata().ok().filter(|file| file.is_file())?;
        if self.own_files.contains(&FileId::of(&file)) {
            return Some("this command's own input or output");
        }
        let mut start = Vec::new();
        fs_err::File::open(on_disk).ok()?.take(96).read_to_end(&mut start).ok()?;
        is_saved_output(&decode::lossy(&start)).then_some("saved output of git review-brief")
    }
}

fn is_saved_output(start: &str) -> bool {
    let json: String = start.split_whitespace().collect();
    let is_json =
        json.starts_with(r#"{"schema_version":"#) && json.contains(r#","schema":"review-brief/"#);
    is_json || SAVED_OUTPUT_OPENINGS.iter().any(|opening| start.starts_with(opening))
}
