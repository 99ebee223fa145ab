//! A clean room: a repository that holds the change and not the account. It is no sandbox.

mod layers;
mod reviewer;
mod run;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use run::{Launch, run};

use crate::change::{Change, ROOM_MARK, visible};
use crate::git::{Edits, Git, Overlay, Scratch};
use crate::ledger::SnapshotRef;
use crate::model::brief::Reach;
use crate::model::item::ItemKind;
use crate::render::{self, PLAIN, Page, STRONG, View};
use crate::session::{BriefOptions, Session};
use crate::support::disk;
use crate::support::error::{Next, Result};

#[derive(Serialize, JsonSchema)]
pub struct Room {
    pub bead: String,
    pub change_id: String,
    pub path: PathBuf,
    /// The brief, which is not tracked there.
    pub brief: PathBuf,
    /// The command that records a verdict on what the room shows.
    #[serde(skip)]
    pub verdict: Next,
}

impl Room {
    /// Builds the room in `folder`, and pins the change in the source repository.
    pub fn build(session: &Session, folder: &Path, options: BriefOptions) -> Result<Room> {
        let was_there = folder.exists();
        disk::claim_empty(folder)?;
        let folder = fs_err::canonicalize(folder)?;
        Room::furnish(session, &folder, options).inspect_err(|_| {
            // Half a room would read as a whole one.
            let _ = fs_err::remove_dir_all(&folder)
                .and_then(|()| if was_there { fs_err::create_dir(&folder) } else { Ok(()) });
        })
    }

    fn furnish(session: &Session, folder: &Path, options: BriefOptions) -> Result<Room> {
        let change = session.measured()?;
        let brief = session.brief(options)?;
        session.keep(&SnapshotRef::pinned(&change.id))?;
        let [base, changed] = trees(session, change)?;
        Scratch::new(&change.repo)?.check_out(folder, &[("base", base), ("change", changed)])?;

        // It names no path, branch or ref of the source: the pin has all that a verdict needs.
        let item = (session.item.kind != ItemKind::Branch).then_some(&session.item.id);
        let verdict = Next::ours("record the verdict, outside the room", ["verdict"])
            .with(item)
            .with(item.is_none().then_some("--no-item"))
            .with(["--change", &change.id, "-F", "-"]);
        let mut next = vec![Next::new("read the change", ["git", "diff", "base", "change"])];
        next.extend((options.reach == Reach::Room).then(|| verdict.clone()));
        let names = ["REVIEW_BRIEF.md", "REVIEW_BRIEF.of-this-change.md"]
            .into_iter()
            .map(str::to_owned)
            .chain((2..).map(|n| format!("REVIEW_BRIEF.{n}.md")));
        let name = names
            .into_iter()
            .find(|name| folder.join(name).symlink_metadata().is_err())
            .unwrap_or_default();
        fs_err::write(folder.join(&name), render::plain(&brief, &next))?;
        fs_err::create_dir_all(folder.join(".git/info"))?;
        fs_err::write(folder.join(".git/info/exclude"), format!("/{name}\n"))?;
        fs_err::write(folder.join(ROOM_MARK), verdict.command_line() + "\n")?;
        Ok(Room {
            bead: session.item.id.clone(),
            change_id: change.id.clone(),
            brief: folder.join(name),
            path: folder.to_owned(),
            verdict,
        })
    }

    /// Whether a tracked file differs from what was checked out.
    fn was_edited(&self) -> bool {
        Git::isolated(
            &self.path,
            [
                "-c",
                "core.fsmonitor=false",
                "diff",
                "--quiet",
                "--no-ext-diff",
                "--no-textconv",
                "change",
                "--",
            ],
        )
        .run()
        .is_err()
    }
}

impl View for Room {
    const SCHEMA: &'static str = "room";

    fn write(&self, page: &mut Page) {
        page.row(&[
            (STRONG, "ROOM"),
            (PLAIN, &format!(" — {}, pinned as {}", self.bead, self.change_id)),
        ]);
        page.line(format_args!("start the reviewer in {}", self.path.display()));
        page.line(format_args!("its brief is {}", self.brief.display()));
    }
}

/// The base and the change with the account taken out, and the base's agent instructions in both.
fn trees(session: &Session, change: &Change) -> Result<[Edits; 2]> {
    let (repo, account) = (&change.repo, &session.project.account);
    let mut unchanged = Overlay::new();
    for (path, entry) in
        change.after.all()?.into_iter().filter(|(path, _)| change.file(path).is_none())
    {
        let shown = visible(repo, account, &path, Some(entry))?.map(|visible| visible.shown);
        if shown != Some(entry) || change.overlay.contains_key(&path) {
            unchanged.insert(path, shown);
        }
    }
    let (mut before, mut after) = (unchanged.clone(), unchanged);
    for file in &change.files {
        let (old, new) = (file.old.map(|side| side.shown), file.new.map(|side| side.shown));
        // Where only account changed, even the count of blanked lines would be a difference.
        before.insert(file.path().clone(), if file.measure.is_some() { old } else { new });
        after.insert(
            file.path().clone(),
            if account.is_instruction(file.path()) { old } else { new },
        );
    }
    // Both start from the base, so that nothing of head is there unless it is listed above.
    let tree = repo.tree_of(change.base)?;
    Ok([before, after].map(|overlay| Edits { tree, overlay }))
}
