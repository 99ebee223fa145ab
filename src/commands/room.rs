//! `room`: a repository that holds the change and not the account. It is no sandbox.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Command, Console, Output};
use crate::change::{Change, ROOM_MARK, visible};
use crate::git::{Edits, Git, Overlay, Scratch};
use crate::integrations::agents::held_back::{InRoom, held_back};
use crate::ledger::SnapshotRef;
use crate::model::brief::Reach;
use crate::render::{self, NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{disk, text};
use crate::workspace::brief::BriefOptions;
use crate::workspace::selection::{Paths, Selection};
use crate::workspace::subject::Subject;
use crate::workspace::{Workspace, base_suggestions};

/// These outrank every `.gitattributes`, with which a change could hide or disguise its own code.
const ATTRIBUTES: &str = "* !diff !filter !ident !working-tree-encoding -text\n";

/// Make a checkout that does not contain the account
#[derive(clap::Args)]
pub struct RoomArgs {
    #[command(flatten)]
    selection: Selection,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    #[command(flatten)]
    paths: Paths,
}

impl Command for RoomArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Room>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        let subject = Subject::open(workspace, &self.paths.narrowing(&self.selection))?;
        let change = subject.measured()?;
        if change.is_empty() {
            let mut error = Error::refused(
                "empty-change: there is no change to make a room for; choose a range with --since or --head",
            );
            error.next = base_suggestions::all(&subject, change)?;
            return Err(error);
        }
        let options = BriefOptions { blind: true, reach: Reach::Room, ..BriefOptions::default() };
        let room = Room::build(&subject, &workspace.cwd.join(self.into), options)?;
        let verdict = room.verdict.clone();
        Ok(Output::outcome(room).warnings(subject.all_warnings()).next([verdict]))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Room {
    /// The first of `items`.
    pub bead: String,
    pub items: Vec<String>,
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
    pub fn build(subject: &Subject, folder: &Path, options: BriefOptions) -> Result<Room> {
        let was_there = folder.exists();
        disk::claim_empty(folder)?;
        let folder = fs_err::canonicalize(folder)?;
        Room::furnish(subject, &folder, options).inspect_err(|_| {
            // Half a room would read as a whole one.
            let _ = fs_err::remove_dir_all(&folder)
                .and_then(|()| if was_there { fs_err::create_dir(&folder) } else { Ok(()) });
        })
    }

    fn furnish(subject: &Subject, folder: &Path, options: BriefOptions) -> Result<Room> {
        let change = subject.measured()?;
        let brief = crate::workspace::brief::gather(subject, options)?;
        subject.keep(&SnapshotRef::pinned(&change.id))?;
        let [base, changed] = trees(subject, change)?;
        fs_err::create_dir_all(folder.join(".git/info"))?;
        fs_err::write(folder.join(".git/info/attributes"), ATTRIBUTES)?;
        Scratch::new(&change.repo)?.check_out(folder, &[("base", base), ("change", changed)])?;

        // It names no path, branch or ref of the source: the pin has all that a verdict needs.
        let verdict = Next::ours("record the verdict, outside the room", ["verdict"])
            .with(subject.item_arguments())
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
        fs_err::write(folder.join(".git/info/exclude"), format!("/{name}\n"))?;
        fs_err::write(folder.join(ROOM_MARK), verdict.command_line() + "\n")?;
        Ok(Room {
            bead: subject.first().id.clone(),
            items: subject.ids(),
            change_id: change.id.clone(),
            brief: folder.join(name),
            path: folder.to_owned(),
            verdict,
        })
    }

    /// Whether a tracked file differs from what was checked out.
    pub fn was_edited(&self) -> bool {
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
            (PLAIN, &format!(" — {}, pinned as {}", text::joined(&self.items), self.change_id)),
        ]);
        page.line(format_args!("start the reviewer in {}", self.path.display()));
        page.line(format_args!("its brief is {}", self.brief.display()));
    }
}

/// The base and the change with the account taken out, and nothing that could steer an agent.
fn trees(subject: &Subject, change: &Change) -> Result<[Edits; 2]> {
    let (repo, account) = (&change.repo, &subject.project.account);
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
        after.insert(file.path().clone(), new);
    }
    for (path, in_room) in held_back(change, account)? {
        if in_room == InRoom::Nothing {
            before.insert(path.clone(), None);
        }
        if let Some(version) = before.get(&path) {
            after.insert(path, *version);
        }
    }
    // Both start from the base, so that nothing of head is there unless it is listed above.
    let tree = repo.tree_of(change.base)?;
    Ok([before, after].map(|overlay| Edits { tree, overlay }))
}
