//! Finding the tracker's exports, in the order that they are trusted. The tracker is never run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread::JoinHandle;

use once_cell::unsync::OnceCell;
use serde_json::Value;

use super::Export;
use super::bead::Bead;
use super::export::CommentsAdded;
use crate::change::Trees;
use crate::git::{Files, Oid, RepoPath};
use crate::integrations::infer;
use crate::support::error::{Error, Next, Result};
use crate::support::{limits, text, yaml};

const FOLDER: &str = ".beads";
const DEFAULT_NAMES: [&str; 3] = ["issues.jsonl", "beads.jsonl", "export.jsonl"];
const SYNC_BRANCHES: [&str; 2] = ["beads-sync", "beads-metadata"];

pub type Exports = [Rc<Export>];

/// Somewhere that may hold exports.
pub struct ExportPlace {
    pub name: String,
    pub committed: bool,
    files: Files,
    folder: RepoPath,
    exports: OnceCell<Vec<Rc<Export>>>,
}

pub struct Found<'a> {
    pub bead: Bead,
    pub export: &'a Export,
    pub place: &'a ExportPlace,
}

pub struct Tracker {
    setting: Option<RepoPath>,
    beads_dir: Option<PathBuf>,
    head: ExportPlace,
    base: ExportPlace,
    elsewhere: OnceCell<Vec<ExportPlace>>,
    working: Option<Files>,
    /// By path and blob: the base's export is often head's.
    parsed: RefCell<HashMap<(RepoPath, Oid), Rc<Export>>>,
    ahead: RefCell<Option<Ahead>>,
}

/// The blobs that another thread is reading.
enum Ahead {
    Head(Oid, JoinHandle<Result<Export>>),
    Both([Oid; 2], JoinHandle<Option<[Export; 2]>>),
}

impl ExportPlace {
    fn new(name: impl Into<String>, files: Files, folder: &str) -> ExportPlace {
        let committed = matches!(files, Files::Tree { .. });
        let name = if committed { name.into() } else { format!("{}, not committed", name.into()) };
        ExportPlace {
            name,
            committed,
            files,
            folder: RepoPath::new(folder),
            exports: OnceCell::new(),
        }
    }

    /// The paths that the tracker's own files name. They are only hints, so a broken one is skipped.
    fn configured(&self) -> Vec<RepoPath> {
        let read = |name: &str| {
            self.files.text(&self.folder.join(name)).ok().flatten().unwrap_or_default()
        };
        let config = Some(read("config.yaml"))
            .filter(|text| text.contains("path"))
            .and_then(|text| yaml::parse::<Value>(&text, "").ok())
            .unwrap_or_default();
        let metadata: Value = serde_json::from_str(&read("metadata.json")).unwrap_or_default();
        let names = [&config["export"]["path"], &config["export.path"], &metadata["jsonl_export"]];
        let places = |name: &str| [self.folder.join(name), RepoPath::new(name)];
        names
            .into_iter()
            .filter_map(Value::as_str)
            .flat_map(places)
            .filter_map(|path| RepoPath::normalized(path.bytes()))
            .collect()
    }
}

impl Tracker {
    pub fn new(trees: &Trees, setting: Option<RepoPath>, beads_dir: Option<&Path>) -> Tracker {
        let head = if trees.repo.is_some() { "head" } else { "the working tree" };
        Tracker {
            setting,
            beads_dir: beads_dir.map(Path::to_owned),
            head: ExportPlace::new(head, trees.head.clone(), FOLDER),
            base: ExportPlace::new("the base", trees.base.clone(), FOLDER),
            elsewhere: OnceCell::new(),
            working: trees.working.clone(),
            parsed: RefCell::default(),
            ahead: RefCell::default(),
        }
    }

    /// Where the tracker's configuration puts an export, before or after the change.
    pub fn configured(&self) -> Vec<RepoPath> {
        let working = self.working.clone().map(|files| ExportPlace::new("", files, FOLDER));
        [&self.head, &self.base]
            .into_iter()
            .chain(&working)
            .flat_map(ExportPlace::configured)
            .collect()
    }

    fn candidates(&self, place: &ExportPlace) -> Vec<RepoPath> {
        let all = self
            .setting
            .iter()
            .cloned()
            .chain(place.configured())
            .chain(DEFAULT_NAMES.map(|name| place.folder.join(name)));
        all.fold(Vec::new(), |mut paths, path| {
            paths.extend((!paths.contains(&path)).then_some(path));
            paths
        })
    }

    /// Starts on head's export in another thread: it is the largest thing that a command reads.
    /// `with_base` says that the base's will be wanted too.
    pub fn read_ahead(&self, with_base: bool) {
        let Files::Tree { repo, .. } = &self.head.files else { return };
        let readable = |place: &ExportPlace, path: &RepoPath| {
            let entry = place.files.entry(path).ok()?.filter(|entry| entry.mode.is_file())?;
            (repo.size(entry.id).ok()? <= limits::EXPORT.bytes).then_some(entry.id)
        };
        let mut candidates = self.candidates(&self.head).into_iter();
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
            Ahead::Head(id, repo.blob_ahead(id, |data| Export::parse(path, data)))
        })));
    }

    /// Waits for the export that is being read ahead, if it is this one. What goes wrong there
    /// goes wrong again when the export is read by itself, and is reported then.
    fn catch_up(&self, blob: Oid) {
        let is_wanted = |ahead: &mut Ahead| match ahead {
            Ahead::Head(id, _) => *id == blob,
            Ahead::Both(ids, _) => ids.contains(&blob),
        };
        let read: Vec<(Oid, Export)> = match self.ahead.borrow_mut().take_if(is_wanted) {
            Some(Ahead::Head(id, thread)) => {
                thread.join().into_iter().flatten().map(|export| (id, export)).collect()
            }
            Some(Ahead::Both(ids, thread)) => {
                ids.into_iter().zip(thread.join().into_iter().flatten().flatten()).collect()
            }
            None => return,
        };
        self.parsed.borrow_mut().extend(
            read.into_iter().map(|(id, export)| ((export.path.clone(), id), Rc::new(export))),
        );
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
        self.catch_up(entry.id);
        let key = (path.clone(), entry.id);
        if let Some(known) = self.parsed.borrow().get(&key) {
            return Ok(Some(Rc::clone(known)));
        }
        limits::EXPORT.check(repo.size(entry.id)?, path)?;
        let is_sibling = |export: &Export| export.path == *path && !export.blob.is_empty();
        let sibling = self
            .parsed
            .borrow()
            .iter()
            .find(|(_, export)| is_sibling(export))
            .map(|((_, id), export)| (*id, Rc::clone(export)));
        let export = Rc::new(match sibling {
            Some((id, sibling)) => {
                repo.stream(entry.id, (id, &sibling.blob), |input| sibling.parse_sibling(input))?
            }
            None => Export::parse(path.clone(), repo.blob(entry.id)?)?,
        });
        self.parsed.borrow_mut().insert(key, Rc::clone(&export));
        Ok(Some(export))
    }

    pub fn exports<'a>(&self, place: &'a ExportPlace) -> Result<&'a Exports> {
        let read = || {
            self.candidates(place)
                .iter()
                .filter_map(|path| self.export(&place.files, path).transpose())
                .collect()
        };
        place.exports.get_or_try_init(read).map(Vec::as_slice)
    }

    /// Head, the base, the sync branches, then the working tree.
    pub fn places(&self) -> impl Iterator<Item = &ExportPlace> {
        let later =
            std::iter::once_with(|| self.elsewhere.get_or_init(|| self.find_elsewhere())).flatten();
        [&self.head, &self.base].into_iter().chain(later)
    }

    fn find_elsewhere(&self) -> Vec<ExportPlace> {
        let mut places = Vec::new();
        let mut checkouts =
            Vec::from_iter(self.working.clone().map(|files| ("the working tree", files)));
        if let Files::Tree { repo, .. } = &self.head.files {
            for branch in SYNC_BRANCHES {
                let tips = [Some(format!("refs/heads/{branch}")), repo.upstream(branch)]
                    .into_iter()
                    .filter_map(|name| repo.resolve(&name?));
                places.extend(tips.filter_map(|tip| {
                    Some(ExportPlace::new(
                        format!("the branch {branch}"),
                        Files::at(repo, tip).ok()?,
                        FOLDER,
                    ))
                }));
            }
            checkouts.extend(
                repo.main_checkout().map(|root| ("the main checkout", Files::Folder(root))),
            );
        }
        places.extend(
            self.beads_dir.clone().map(|dir| ExportPlace::new("BEADS_DIR", Files::Folder(dir), "")),
        );
        for (name, files) in checkouts {
            if let (Files::Folder(root), Ok(Some(target))) =
                (&files, files.text(&RepoPath::new(FOLDER).join("redirect")))
            {
                let target = target
                    .lines()
                    .map(str::trim)
                    .find(|line| !line.is_empty() && !line.starts_with('#'));
                places.extend(target.map(|target| {
                    ExportPlace::new(
                        "the folder that .beads/redirect names",
                        Files::Folder(root.join(target)),
                        "",
                    )
                }));
            }
            places.push(ExportPlace::new(name, files, FOLDER));
        }
        places.retain(|place| !matches!(&place.files, Files::Folder(root) if !root.is_dir()));
        places
    }

    fn find_in<'a>(
        &'a self,
        places: impl Iterator<Item = &'a ExportPlace>,
        id: &str,
    ) -> Result<Option<Found<'a>>> {
        for place in places {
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
        Ok(self.find_in([&self.base].into_iter(), id)?.map(|found| found.bead))
    }

    /// The bead as the working tree has it, if it can be read there.
    pub fn uncommitted(&self, id: &str) -> Option<Bead> {
        Some(self.find_in(self.places().filter(|place| !place.committed), id).ok()??.bead)
    }

    /// The whole id that `name` stands for: itself, or the one that ends in it.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        let (suffix, mut longer) = (format!("-{name}"), std::collections::BTreeSet::new());
        for place in self.places() {
            let exports = self.exports(place)?;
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
            _ => Err(infer::several(&format!("`{name}` ends"), longer)),
        }
    }

    /// The first place that has an export, and its exports.
    pub fn nearest(&self) -> Result<Option<(&ExportPlace, &Exports)>> {
        let mut places = self.places().map(|place| Ok((place, self.exports(place)?)));
        places.find(|found| !matches!(found, Ok((_, [])))).transpose()
    }

    pub fn knows(&self, id: &str) -> bool {
        matches!(self.nearest(), Ok(Some((_, exports))) if exports.iter().any(|export| export.has(id)))
    }

    /// Whether the text of some bead holds `needle`.
    pub fn mentions(&self, needle: &str) -> bool {
        let mut exports = self.places().filter_map(|place| self.exports(place).ok()).flatten();
        exports.any(|export| export.holding(needle).next().is_some())
    }

    /// The comments that the export at `path` has in `after` and not in `before`.
    pub fn comments_added(
        &self,
        before: &Files,
        after: &Files,
        path: &RepoPath,
    ) -> Result<Vec<CommentsAdded>> {
        let Some(new) = self.export(after, path)? else { return Ok(Vec::new()) };
        Ok(new.comments_since(self.export(before, path)?.as_deref()))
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

    pub fn not_found(&self, name: &str) -> Error {
        let export = Next::new(
            "write the export, then commit it",
            ["bd", "export", "-o", ".beads/issues.jsonl"],
        );
        let Ok(Some((place, exports))) = self.nearest() else {
            let keep = |why: &str, key: &str| Next::new(why, ["bd", "config", "set", key, "true"]);
            let error = Error::new(
                "no tracker export at head, at the base, on a sync branch or in the working tree",
            )
            .then(export);
            return error
                .then(keep("keep it current", "export.auto"))
                .then(keep("and stage it", "export.git-add"));
        };
        let searched = text::joined(exports.iter().map(|export| &export.path));
        let mut message = format!(
            "no such bead: {name} is not in {searched} ({}), or in any other export",
            place.name
        );
        for damage in exports.iter().filter_map(|export| export.damage()) {
            message += &format!("; {damage}");
        }
        let close = text::nearest(name, exports.iter().flat_map(|export| export.ids()))
            .filter(|id| strsim::damerau_levenshtein(name, id) <= 2);
        Error {
            next: close
                .map(|id| Next::ours("the nearest id", ["show", id]))
                .into_iter()
                .chain([export])
                .collect(),
            ..Error::new(message)
        }
    }
}
