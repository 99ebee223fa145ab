//! Uncommitted work, as `git add --all` would record it.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;

use super::objects::Unstored;
use super::{Entry, Git, Mode, Oid, Repo, RepoPath, Started, history, scratch};
use crate::support::disk;
use crate::support::error::{Context, Error, Result};

/// Versions that stand in for a commit's own; `None` is a deletion.
pub type Overlay = BTreeMap<RepoPath, Option<Entry>>;

/// How far from being committed a file's version is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Committed,
    Staged,
    Unstaged,
    Untracked,
}

/// A path where the index or the working tree differs from HEAD.
pub struct DirtyFile {
    pub path: RepoPath,
    pub stage: Stage,
    /// Its version in HEAD, where the index has another one.
    pub replaced_in_index: Option<Entry>,
    /// Whether it is a submodule with edits or untracked files of its own.
    pub is_dirty_submodule: bool,
    /// Its mode in the working tree; `None` if it is gone.
    mode: Option<Mode>,
    /// Its id, where the index already has it.
    id: Option<Oid>,
    /// Its version in the index, where the working file is another.
    indexed: Option<Entry>,
}

/// A `git status` in progress. It is the slowest step, so it starts first.
pub struct StatusScan(Result<Started>);

impl StatusScan {
    pub fn start(cwd: &Path) -> StatusScan {
        let flags = [
            "--porcelain=v2",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=none",
        ];
        StatusScan(Git::new(cwd, ["status"]).args(flags).start())
    }

    pub fn finish(self, repo: &Repo) -> Result<Vec<DirtyFile>> {
        let listing = self.0?.finish()?;
        let root = repo.root().unwrap_or(Path::new("."));
        let trust_modes = !repo.config.is_off("core.fileMode");
        // A path that is both deleted from the index and untracked comes twice; the later wins.
        let mut found = BTreeMap::new();
        for line in listing.split_str("\0") {
            let file = match line.first() {
                Some(b'?') => line.get(2..).map(|path| untracked(root, path, trust_modes)),
                Some(b'1' | b'u') => tracked(line),
                _ => continue,
            };
            let file =
                file.ok_or_else(|| Error::new("git status printed a line of an unknown form"))?;
            found.insert(file.path.clone(), file);
        }
        Ok(found.into_values().collect())
    }
}

/// A line `1 XY sub mH mI mW hH hI path`, or for a conflict `u XY sub m1 m2 m3 mW h1 h2 h3 path`.
fn tracked(line: &[u8]) -> Option<DirtyFile> {
    let unmerged = line[0] == b'u';
    let fields: Vec<&[u8]> = line.splitn_str(if unmerged { 11 } else { 9 }, " ").collect();
    let [_, [in_index, on_disk], submodule, ..] = fields[..] else { return None };
    let entry = |mode: usize, id: usize| {
        let id = Oid::from_hex(fields.get(id)?).ok()?;
        Some(Entry { mode: Mode::from_octal(fields[mode])?, id })
    };
    let mut file = DirtyFile {
        path: RepoPath::new(fields.last()?),
        stage: Stage::Unstaged,
        replaced_in_index: entry(3, 6).filter(|_| !unmerged && *in_index != b'.'),
        is_dirty_submodule: matches!(submodule, [b'S', _, b'M', _] | [b'S', _, _, b'U']),
        mode: Mode::from_octal(fields.get(if unmerged { 6 } else { 5 })?),
        id: None,
        indexed: entry(4, 7).filter(|_| !unmerged),
    };
    if !unmerged && *on_disk == b'.' {
        let staged = entry(4, 7);
        (file.stage, file.mode, file.id) =
            (Stage::Staged, staged.map(|entry| entry.mode), staged.map(|entry| entry.id));
    }
    Some(file)
}

fn untracked(root: &Path, path: &[u8], trust_modes: bool) -> DirtyFile {
    let nested_repository = path.strip_suffix(b"/");
    let path = RepoPath::new(nested_repository.unwrap_or(path));
    let mode = match root.join(path.on_disk()) {
        _ if nested_repository.is_some() => Mode::Submodule,
        file if file.is_symlink() => Mode::Symlink,
        file if trust_modes && disk::is_executable(&file) => Mode::Executable,
        _ => Mode::File,
    };
    DirtyFile {
        path,
        stage: Stage::Untracked,
        replaced_in_index: None,
        is_dirty_submodule: false,
        mode: Some(mode),
        id: None,
        indexed: None,
    }
}

impl Repo {
    /// Whether `git add` would pass over the file at `path`. It never does over a tracked one.
    pub fn ignores(&self, path: &Path) -> Result<bool> {
        Ok(self.git(["check-ignore", "--quiet", "--"]).args([path]).answer()?.is_some())
    }

    /// The version of each file. Nothing is written to the repository.
    pub fn overlay(&self, files: &[DirtyFile]) -> Result<Overlay> {
        let root = self.root().unwrap_or(Path::new("."));
        let to_hash =
            files.iter().filter(|file| file.id.is_none() && file.mode.is_some_and(Mode::is_file));
        let mut hashed = self.ids_once_added(&Vec::from_iter(to_hash))?.into_iter();
        let mut overlay = Overlay::new();
        for file in files {
            let on_disk = root.join(file.path.on_disk());
            let id = match (file.mode, file.id) {
                (None | Some(Mode::Folder), _) => None,
                (_, Some(id)) => Some(id),
                (Some(Mode::Symlink), _) => {
                    Some(self.remember(fs_err::read_link(on_disk)?.into_os_string().into_vec())?)
                }
                (Some(Mode::Submodule), _) => {
                    // A nested repository with no commit yet has the null id.
                    match Git::at(&on_disk, ["rev-parse", "--verify", "--quiet", "HEAD"])
                        .answer()?
                    {
                        Some(head) => Some(
                            Oid::from_hex(head.as_bytes()).context("git rev-parse gave no id")?,
                        ),
                        None => Some(Oid::null(self.gix.object_hash())),
                    }
                }
                _ => hashed.next().inspect(|id| {
                    self.unstored.borrow_mut().insert(*id, Unstored::Worktree(file.path.clone()));
                }),
            };
            overlay
                .insert(file.path.clone(), file.mode.zip(id).map(|(mode, id)| Entry { mode, id }));
        }
        Ok(overlay)
    }

    /// The ids that `git add` would give these files.
    ///
    /// `hash-object` does not read the index, and so converts the line ends of a file that is stored
    /// with CRLF, which `git add` leaves alone. So files with CRLF are added to an index of our own.
    fn ids_once_added(&self, files: &[&DirtyFile]) -> Result<Vec<Oid>> {
        let mut ids = self.hash_files(&Vec::from_iter(files.iter().map(|it| &it.path)), false)?;
        let root = self.root().unwrap_or(Path::new("."));
        let (mut entries, mut paths, mut places) = (String::new(), String::new(), Vec::new());
        for (place, file) in files.iter().enumerate() {
            let Some(Entry { mode, id }) = file.indexed else { continue };
            let Ok(working) = fs_err::File::open(root.join(file.path.on_disk())) else { continue };
            let mut start = Vec::new();
            working.take(8000).read_to_end(&mut start)?;
            if start.contains_str("\r\n") {
                entries += &format!("{} {id}\t{}\n", mode.octal(), file.path.quoted());
                paths += &(file.path.quoted() + "\n");
                places.push(place);
            }
        }
        if places.is_empty() {
            return Ok(ids);
        }
        let folder = disk::scratch_folder()?;
        let git = |args: &[&str]| {
            Git::new(root, ["-c", "core.safecrlf=false", "-c", "core.splitIndex=false"])
                .args(args)
                .env("GIT_INDEX_FILE", folder.path().join("index"))
        };
        git(&["update-index", "--index-info"]).input(entries).run()?;
        git(&["update-index", "--info-only", "--stdin"]).input(paths).run()?;
        // The index and `files` are both sorted by path.
        for (place, line) in places.into_iter().zip(git(&["ls-files", "-s"]).run()?.lines()) {
            let id = line.split_str(" ").nth(1).unwrap_or_default();
            ids[place] = Oid::from_hex(id).context("git ls-files gave no id")?;
        }
        Ok(ids)
    }

    /// The ids of working files after git's clean filters.
    pub(super) fn hash_files(&self, paths: &[&RepoPath], store: bool) -> Result<Vec<Oid>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = paths.iter().map(|path| path.quoted() + "\n").collect();
        let git = self
            .git(["-c", "core.safecrlf=false", "hash-object", "--stdin-paths"])
            .args(store.then_some("-w"));
        let ids = git.input(input).run()?;
        ids.lines().map(|id| Oid::from_hex(id).context("git hash-object gave no id")).collect()
    }

    /// Stores `overlay` as a commit on top of `head`, and moves no ref.
    pub fn store(&self, head: Oid, overlay: &Overlay, message: &str) -> Result<Oid> {
        let tree = scratch::edited_tree(self, &self.gix, self.tree_of(head)?, overlay)?;
        history::write_commit(&self.gix, tree, &[head], message, 0)
    }
}
