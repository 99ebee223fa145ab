//! Trees: what is in one, and how two differ.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryKind;

use super::{Oid, Repo, RepoPath, objects};
use crate::support::error::{Context, Result};

pub(super) type Listing = BTreeMap<BString, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Folder,
    File,
    Executable,
    Symlink,
    Submodule,
}

const MODES: [(Mode, &str, EntryKind); 5] = [
    (Mode::Folder, "040000", EntryKind::Tree),
    (Mode::File, "100644", EntryKind::Blob),
    (Mode::Executable, "100755", EntryKind::BlobExecutable),
    (Mode::Symlink, "120000", EntryKind::Link),
    (Mode::Submodule, "160000", EntryKind::Commit),
];

impl Mode {
    pub fn octal(self) -> &'static str {
        MODES[self as usize].1
    }

    pub fn from_octal(octal: &[u8]) -> Option<Mode> {
        MODES.iter().find(|mode| mode.1.as_bytes() == octal).map(|mode| mode.0)
    }

    pub(super) fn kind(self) -> EntryKind {
        MODES[self as usize].2
    }

    fn of(kind: EntryKind) -> Mode {
        MODES.iter().find(|mode| mode.2 == kind).map_or(Mode::File, |mode| mode.0)
    }

    pub fn is_file(self) -> bool {
        matches!(self, Mode::File | Mode::Executable)
    }
}

/// One version of one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub mode: Mode,
    pub id: Oid,
}

/// A file that differs; `None` is the side where it is absent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Delta {
    pub path: RepoPath,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Repo {
    pub fn empty_tree(&self) -> Oid {
        Oid::empty_tree(self.gix.object_hash())
    }

    /// The tree of a commit. The empty tree stands for "before the first commit".
    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        match commit == self.empty_tree() {
            true => Ok(commit),
            false => Ok(self.commit(commit)?.tree),
        }
    }

    pub(super) fn listing(&self, tree: Oid) -> Result<Rc<Listing>> {
        if let Some(known) = self.trees.borrow().get(&tree) {
            return Ok(Rc::clone(known));
        }
        let data = objects::stored(&self.gix, tree, "tree")?;
        let entries = self.entries(&data)?.into_iter().map(|(name, entry)| (name.into(), entry));
        let listing = Rc::new(entries.collect::<Listing>());
        self.trees.borrow_mut().insert(tree, Rc::clone(&listing));
        Ok(listing)
    }

    /// The entries of a tree object, in git's order.
    pub(super) fn entries<'a>(&self, data: &'a [u8]) -> Result<Vec<(&'a [u8], Entry)>> {
        let entry = |entry: gix::objs::tree::EntryRef<'a>| {
            (
                entry.filename.as_bytes(),
                Entry { mode: Mode::of(entry.mode.kind()), id: entry.oid.to_owned() },
            )
        };
        let entries =
            TreeRefIter::from_bytes(data, self.gix.object_hash()).map(|read| read.map(entry));
        entries.collect::<Result<_, _>>().context("cannot read a tree")
    }

    pub fn entry(&self, tree: Oid, path: &RepoPath) -> Result<Option<Entry>> {
        let mut found = Entry { mode: Mode::Folder, id: tree };
        for part in path.parts() {
            let child = match found.mode {
                Mode::Folder => self.listing(found.id)?.get(part.as_bstr()).copied(),
                _ => None,
            };
            let Some(child) = child else { return Ok(None) };
            found = child;
        }
        Ok(Some(found))
    }

    /// The files that differ between two trees, by path, without rename detection.
    pub fn diff_trees(&self, old: Oid, new: Oid) -> Result<Vec<Delta>> {
        let mut deltas = Vec::new();
        let mut folders = vec![(RepoPath::default(), old, new)];
        while let Some((folder, old, new)) = folders.pop() {
            let data = [
                objects::stored(&self.gix, old, "tree")?,
                objects::stored(&self.gix, new, "tree")?,
            ];
            for (name, old, new) in differing(self.entries(&data[0])?, self.entries(&data[1])?) {
                let path = folder.join(name);
                let tree = |side: Option<Entry>| side.map_or(self.empty_tree(), |entry| entry.id);
                match old.or(new).map(|entry| entry.mode) {
                    Some(Mode::Folder) => folders.push((path, tree(old), tree(new))),
                    _ => deltas.push(Delta { path, old, new }),
                }
            }
        }
        deltas.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(deltas)
    }

    /// git's own pairs of old and new name, up to `head` or else to the working tree.
    pub fn renames(&self, base: Oid, head: Option<Oid>) -> Result<Vec<(RepoPath, RepoPath)>> {
        let verb = if head.is_some() { "diff-tree" } else { "diff-index" };
        let git = self.git([verb, "-r", "-M", "-l1000", "-z", "--name-status", "--diff-filter=R"]);
        let output =
            git.args([Some(base), head].iter().flatten().map(Oid::to_string)).args(["--"]).run()?;
        let fields: Vec<&[u8]> = output.split_str("\0").collect();
        Ok(fields
            .as_chunks()
            .0
            .iter()
            .map(|[_, from, to]| (RepoPath::new(from), RepoPath::new(to)))
            .collect())
    }
}

type Named<'a> = (&'a [u8], Entry);

/// Merges two listings in git's order, in which a file and a folder never share a place.
fn differing<'a>(
    old: Vec<Named<'a>>,
    new: Vec<Named<'a>>,
) -> Vec<(&'a [u8], Option<Entry>, Option<Entry>)> {
    let order = |a: &Named, b: &Named| {
        gix::objs::tree::name_order(a.0, a.1.mode == Mode::Folder, b.0, b.1.mode == Mode::Folder)
    };
    let mut found = Vec::new();
    let mut new = new.into_iter().peekable();
    for was in old {
        while let Some((name, added)) = new.next_if(|is| order(is, &was).is_lt()) {
            found.push((name, None, Some(added)));
        }
        let is = new.next_if(|is| order(is, &was).is_eq()).map(|is| is.1);
        if is != Some(was.1) {
            found.push((was.0, Some(was.1), is));
        }
    }
    found.extend(new.map(|(name, added)| (name, None, Some(added))));
    found
}
