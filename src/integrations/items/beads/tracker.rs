//! Finding a bead in the tracker's exports, in the order that they are trusted. The tracker is never run.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread::JoinHandle;

use once_cell::unsync::OnceCell;

use super::bead::Bead;
use super::edits::ExportEdits;
use super::export::Export;
use super::files::TrackerAtBase;
use super::locations::{ExportPlace, FOLDER, tracker_folders};
use crate::change::Trees;
use crate::git::{Files, Oid, RepoPath};
use crate::model::item::Item;
use crate::support::error::{Error, Result};
use crate::support::lookup::Lookup;
use crate::support::next::Next;
use crate::support::{limits, text};

pub type Exports = [Rc<Export>];

pub struct Found<'a> {
    pub bead: Bead,
    pub export: &'a Export,
    pub place: &'a ExportPlace,
}

pub struct Tracker {
    /// The folder in which the user stands.
    pub(super) here: RepoPath,
    setting: Option<RepoPath>,
    beads_dir: Option<PathBuf>,
    head: ExportPlace,
    base: ExportPlace,
    base_packages: OnceCell<Option<ExportPlace>>,
    fallbacks: OnceCell<Result<Vec<ExportPlace>>>,
    working: Option<Files>,
    parsed: ParsedExports,
    ahead: RefCell<Option<Ahead>>,
}

/// The exports that were used last, oldest first, each with its blob's id. The base's export is often
/// head's, and one commit's is often the next one's.
#[derive(Clone, Default)]
pub struct ParsedExports {
    exports: Rc<RefCell<Vec<Parsed>>>,
    /// By their export's blob and their id. Each branch of a stack asks for all the beads below it.
    items: Rc<RefCell<HashMap<(Oid, String), Item>>>,
}

type Parsed = (Oid, Rc<Export>);

impl ParsedExports {
    const MOST: usize = 8;

    fn find(&self, is_wanted: impl Fn(Oid, &Export) -> bool) -> Option<Parsed> {
        let mut all = self.exports.borrow_mut();
        let at = all.iter().position(|(id, export)| is_wanted(*id, export))?;
        all[at..].rotate_left(1);
        all.last().cloned()
    }

    fn add(&self, id: Oid, export: Rc<Export>) {
        let mut all = self.exports.borrow_mut();
        if all.len() == ParsedExports::MOST {
            all.remove(0);
        }
        all.push((id, export));
    }
}

/// The blobs that another thread is reading.
enum Ahead {
    One(Oid, JoinHandle<Result<Export>>),
    Both([Oid; 2], JoinHandle<Option<[Export; 2]>>),
}

impl Tracker {
    pub fn new(
        trees: &Trees,
        here: &RepoPath,
        setting: Option<RepoPath>,
        beads_dir: Option<&Path>,
    ) -> Tracker {
        let head = if trees.repo.is_some() { "head" } else { "the working tree" };
        let folders = tracker_folders(trees.newest(), here);
        // In beo's worktrees the folder is a link to the main checkout's.
        let shared = trees.repo.as_ref().and_then(|repo| repo.links_to_main_checkout(FOLDER));
        Tracker {
            here: here.clone(),
            setting,
            beads_dir: beads_dir.map(Path::to_owned),
            head: ExportPlace::new(head, trees.head.clone(), &folders),
            base: ExportPlace::new("the base", trees.base.clone(), &folders),
            base_packages: OnceCell::new(),
            fallbacks: OnceCell::new(),
            working: shared.map(|main| trees.head.elsewhere(main)).or(trees.working.clone()),
            parsed: ParsedExports::default(),
            ahead: RefCell::default(),
        }
    }

    /// The same tracker, which does not parse again what another one has.
    pub fn sharing(self, parsed: &ParsedExports) -> Tracker {
        Tracker { parsed: parsed.clone(), ..self }
    }

    /// What `read` makes of a bead. For a committed one it is asked once, whichever range wants it.
    pub fn once(&self, id: &str, read: impl FnOnce() -> Result<Item>) -> Result<Item> {
        let blob = match self.nearest()? {
            Some((place, [export])) if export.has(id) => place.files.entry(&export.path)?,
            _ => None,
        };
        let Some(key) = blob.map(|blob| (blob.id, id.to_owned())) else { return read() };
        if let Some(known) = self.parsed.items.borrow().get(&key) {
            return Ok(known.clone());
        }
        let item = read()?;
        self.parsed.items.borrow_mut().insert(key, item.clone());
        Ok(item)
    }

    pub fn at_the_base(&self) -> TrackerAtBase {
        TrackerAtBase::new(self.base.clone(), self.setting.clone())
    }

    /// Starts on head's export in another thread: it is the largest thing that a command reads.
    /// `with_base` says that the base's will be wanted too.
    pub fn read_ahead(&self, with_base: bool) {
        let Files::Tree { repo, .. } = &self.head.files else { return };
        let is_small_enough =
            |id: &Oid| repo.size(*id).is_ok_and(|size| size <= limits::EXPORT.bytes);
        let readable = |place: &ExportPlace, path: &RepoPath| {
            let entry = place.files.entry(path).ok()?.filter(|entry| entry.mode.is_file())?;
            Some(entry.id).filter(is_small_enough)
        };
        let mut candidates = self.head.candidates(self.setting.as_ref()).into_iter();
        let Some((id, path)) =
            candidates.find_map(|path| Some((readable(&self.head, &path)?, path)))
        else {
            return;
        };
        let both = || {
            let (ids, path) =
                ([id, readable(&self.base, &path).filter(|base| *base != id)?], path.clone());
            let thread = repo.stream_both_ahead(ids, move |new, old| {
                Export::parse_both(&path, new, old).ok()?
            })?;
            Some(Ahead::Both(ids, thread))
        };
        let ahead = with_base.then(both).flatten();
        self.ahead.replace(Some(ahead.unwrap_or_else(|| {
            // Where head's export is a delta, the version that it builds on is the one to hold.
            // Head's and the base's are then read as its siblings, and share its lines.
            let id = repo.start_of_deltas(id).filter(is_small_enough).unwrap_or(id);
            Ahead::One(id, repo.blob_ahead(id, |data| Export::parse(path, data)))
        })));
    }

    /// Waits for what is being read ahead. What goes wrong there goes wrong again when the export
    /// is read by itself, and is reported then.
    fn catch_up(&self) {
        let read: Vec<(Oid, Export)> = match self.ahead.take() {
            Some(Ahead::One(id, thread)) => {
                thread.join().into_iter().flatten().map(|export| (id, export)).collect()
            }
            Some(Ahead::Both(ids, thread)) => {
                ids.into_iter().zip(thread.join().into_iter().flatten().flatten()).collect()
            }
            None => return,
        };
        read.into_iter().for_each(|(id, export)| self.parsed.add(id, Rc::new(export)));
    }

    fn export(&self, files: &Files, path: &RepoPath) -> Result<Option<Rc<Export>>> {
        let (Files::Tree { repo, .. }, Some(entry)) =
            (files, files.entry(path)?.filter(|entry| entry.mode.is_file()))
        else {
            return files
                .read(path, limits::EXPORT)?
                .map(|data| Export::parse(path.clone(), data).map(Rc::new))
                .transpose();
        };
        self.catch_up();
        if let Some((_, known)) =
            self.parsed.find(|id, export| id == entry.id && export.path == *path)
        {
            return Ok(Some(known));
        }
        limits::EXPORT.check(repo.size(entry.id)?, path)?;
        let sibling = self.parsed.find(|_, export| export.path == *path && !export.blob.is_empty());
        let export = Rc::new(match sibling {
            Some((id, sibling)) => {
                repo.stream(entry.id, (id, &sibling.blob), |input| sibling.parse_sibling(input))?
            }
            None => Export::parse(path.clone(), repo.blob(entry.id)?)?,
        });
        self.parsed.add(entry.id, Rc::clone(&export));
        Ok(Some(export))
    }

    pub fn exports<'a>(&self, place: &'a ExportPlace) -> Result<&'a Exports> {
        let read = || {
            place
                .candidates(self.setting.as_ref())
                .iter()
                .filter_map(|path| self.export(&place.files, path).transpose())
                .collect()
        };
        place.exports.get_or_try_init(read).map(Vec::as_slice)
    }

    /// Head and the base. The other places are looked for only if the caller goes on.
    pub fn places(&self) -> impl Iterator<Item = Result<&ExportPlace>> {
        let find = || self.head.fallbacks(self.working.as_ref(), self.beads_dir.as_deref());
        let later = std::iter::once_with(move || match self.fallbacks.get_or_init(find) {
            Ok(places) => places.iter().map(Ok).collect(),
            Err(error) => vec![Err(error.clone())],
        });
        [Ok(&self.head), Ok(&self.base)].into_iter().chain(later.flatten())
    }

    fn find_in<'a>(
        &'a self,
        places: impl Iterator<Item = Result<&'a ExportPlace>>,
        id: &str,
    ) -> Result<Option<Found<'a>>> {
        for place in places {
            let place = place?;
            for export in self.exports(place)? {
                if let Some(bead) = export.bead(id)? {
                    return Ok(Some(Found { bead, export, place }));
                }
            }
        }
        Ok(None)
    }

    pub fn find(&self, id: &str) -> Result<Option<Found<'_>>> {
        self.find_in(self.places(), id)
    }

    pub fn at_base(&self, id: &str) -> Result<Option<Bead>> {
        let in_packages = std::iter::once_with(|| {
            self.base_packages.get_or_try_init(|| self.base.in_packages()).map(Option::as_ref)
        });
        let places = [Ok(&self.base)].into_iter().chain(in_packages.filter_map(Result::transpose));
        Ok(self.find_in(places, id)?.map(|found| found.bead))
    }

    /// The bead as the working tree has it.
    pub fn uncommitted(&self, id: &str) -> Lookup<Bead> {
        let places =
            self.places().filter(|place| !place.as_ref().is_ok_and(|place| place.committed));
        self.find_in(places, id).map(|found| found.map(|found| found.bead)).into()
    }

    /// The whole id that `name` stands for: itself, or the one that ends in it.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        let (suffix, mut longer) = (format!("-{name}"), BTreeSet::new());
        for place in self.places() {
            let exports = self.exports(place?)?;
            if exports.iter().any(|export| export.has(name)) {
                return Ok(Some(name.to_owned()));
            }
            longer.extend(
                exports.iter().flat_map(|export| export.ids()).filter(|id| id.ends_with(&suffix)),
            );
            if !longer.is_empty() {
                break;
            }
        }
        match longer.len() {
            0 | 1 => Ok(longer.first().map(|id| (*id).to_owned())),
            _ => Err(ambiguous(name, &longer)),
        }
    }

    /// The first place that has an export, and its exports.
    pub fn nearest(&self) -> Result<Option<(&ExportPlace, &Exports)>> {
        for place in self.places() {
            let place = place?;
            if let exports @ [_, ..] = self.exports(place)? {
                return Ok(Some((place, exports)));
            }
        }
        Ok(None)
    }

    /// The exports of every place, the nearest first. They only word advice and guess at ids, so a
    /// farther one that cannot be read is passed over.
    pub fn every_export(&self) -> Result<Vec<&Export>> {
        self.nearest()?;
        let readable = self.places().flatten().flat_map(|place| self.exports(place));
        Ok(readable.flatten().map(Rc::as_ref).collect())
    }

    /// Where a first export would be looked for.
    pub(super) fn first_candidate(&self) -> RepoPath {
        self.head.candidates(self.setting.as_ref()).into_iter().next().unwrap_or_default()
    }

    /// Whether the project has a tracker, even one that exports nothing.
    pub fn is_present(&self) -> Result<bool> {
        let files = self.working.as_ref().unwrap_or(&self.head.files);
        Ok(self.nearest()?.is_some() || !files.children(&RepoPath::new(FOLDER))?.is_empty())
    }

    pub fn configured_prefix(&self) -> Option<String> {
        self.head.setting("issue-prefix")
    }

    /// Whether the text of some bead holds `needle`.
    pub fn mentions(&self, needle: &str) -> Result<bool> {
        for place in self.places() {
            if self.exports(place?)?.iter().any(|export| export.holding(needle).next().is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the change from `before` to `after` does to the exports at `paths`.
    pub fn edits(&self, before: &Files, after: &Files, paths: &[&RepoPath]) -> Result<ExportEdits> {
        let read = |files| -> Result<Vec<_>> {
            paths.iter().map(|path| self.export(files, path)).collect()
        };
        let (new, old) = (read(after)?, read(before)?);
        // A line that the change tore may have any comment in it.
        let torn = |export: &Option<Rc<Export>>| export.as_ref().map_or(0, |it| it.damaged_lines());
        let newly_torn = new.iter().zip(&old).find(|(new, old)| torn(new) > torn(old));
        match newly_torn.and_then(|(new, _)| new.as_ref()?.damage()) {
            Some(damage) => Err(Error::new(damage)),
            None => Ok(ExportEdits::between(&old, &new)),
        }
    }

    /// The first export's path and place, and how many of the working tree's beads differ from it.
    pub fn survey(&self) -> Result<Option<(&Export, &ExportPlace, usize)>> {
        let Some((place, [export, ..])) = self.nearest()? else { return Ok(None) };
        let working = self
            .working
            .as_ref()
            .map(|files| self.export(files, &export.path))
            .transpose()?
            .flatten();
        Ok(Some((
            export,
            place,
            working.map_or(0, |working| working.changed_since(Some(export)).len()),
        )))
    }
}

fn ambiguous(name: &str, ids: &BTreeSet<&str>) -> Error {
    let mut error = Error::new(format!(
        "`{name}` ends {} beads: {}; name one",
        ids.len(),
        text::some_of(ids, 20)
    ));
    error
        .next
        .extend(ids.iter().take(5).map(|id| Next::ours(format!("review {id}"), ["show", id])));
    error
}
