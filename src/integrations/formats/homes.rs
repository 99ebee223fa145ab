//! The places in which a project keeps a format's files.
//!
//! A format describes its files as they lie at the root. A [`Home`] turns a real path into that usual
//! one, and back. Only the base says where the homes are: files in a home may go unreviewed, so a
//! change must not be able to make one.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use once_cell::unsync::OnceCell;
use serde_json::{Map, Value};

use super::places::escaped;
use super::{Format, known};
use crate::git::{Files, RepoPath};
use crate::support::error::{Error, Result};
use crate::support::yaml;

/// An item is looked for by its name in packages down to this depth, as in `apps/till/`. One that is
/// deeper is found by its path, or by work on its files.
const PACKAGE_DEPTH: usize = 2;

/// What lies in these is the product's data or somebody else's, whatever it looks like.
const NO_PACKAGES: [&str; 16] = [
    "test",
    "tests",
    "__tests__",
    "e2e",
    "testdata",
    "fixtures",
    "__fixtures__",
    "example",
    "examples",
    "samples",
    "template",
    "templates",
    "node_modules",
    "vendor",
    "third_party",
    "skills",
];

/// The first part of every format's marks and settings files. Most folders have none of these.
static SIGNS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let settings = known::ALL.iter().flat_map(|it| &it.setting).flat_map(|it| it.files);
    let paths = known::ALL.iter().flat_map(|format| format.marks).chain(settings);
    paths.filter_map(|path| path.split('/').next()).collect()
});

/// Where a tool's own settings say that its files are.
pub struct FolderSetting {
    /// YAML files, from the package's folder.
    pub files: &'static [&'static str],
    pub keys: &'static [&'static str],
    /// The usual folder that it replaces.
    pub replaces: &'static str,
}

#[derive(Clone)]
pub struct Home {
    pub format: &'static Format,
    /// The folder that stands for `usual`. Each ends in a slash, or is empty for the root.
    pub real: RepoPath,
    usual: &'static str,
}

impl std::ops::Deref for Home {
    type Target = Format;

    fn deref(&self) -> &Format {
        self.format
    }
}

impl Home {
    fn new(format: &'static Format, folder: &RepoPath, usual: &'static str) -> Home {
        Home { format, real: folder.join(""), usual }
    }

    fn is_of(&self, format: &Format) -> bool {
        self.items == format.items
    }

    pub(super) fn may_have(&self, path: &RepoPath) -> bool {
        let Some(rest) = path.bytes().strip_prefix(self.real.bytes()) else { return false };
        let mut roots = self.roots.iter().filter_map(|root| root.strip_prefix(self.usual));
        roots.any(|root| rest.starts_with(root.as_bytes()))
    }

    /// `path` as the format describes it; `None` if it lies outside this home.
    pub(super) fn usual_path(&self, path: &RepoPath) -> Option<RepoPath> {
        let rest = path.bytes().strip_prefix(self.real.bytes())?;
        Some(RepoPath::new([self.usual.as_bytes(), rest].concat()))
    }

    pub(super) fn real_path(&self, usual: &RepoPath) -> Option<RepoPath> {
        let rest = usual.bytes().strip_prefix(self.usual.as_bytes())?;
        Some(RepoPath::new([self.real.bytes(), rest].concat()))
    }

    /// Whether `path` is one of the files that the format describes with `globs`.
    pub(super) fn describes(&self, globs: &[&str], path: &RepoPath) -> bool {
        self.usual_path(path).is_some_and(|usual| usual.matches_any(globs))
    }

    /// The files here that the format describes with `globs`.
    pub(super) fn glob(&self, files: &Files, globs: &[&str]) -> Result<Vec<RepoPath>> {
        let real = escaped(&self.real.lossy());
        let globs = globs.iter().filter_map(|glob| glob.strip_prefix(self.usual));
        files.glob(&globs.map(|rest| format!("{real}{rest}")).collect::<Vec<_>>())
    }
}

/// The homes of every format, each read when it is first asked for.
pub struct Homes {
    base: Files,
    by_folder: RefCell<HashMap<RepoPath, Rc<Vec<Home>>>>,
    nearby: OnceCell<Vec<Home>>,
    unreadable: RefCell<Vec<Error>>,
}

/// From the nearest to the root.
fn packages_above(path: &RepoPath) -> impl Iterator<Item = RepoPath> {
    let above = |folder: &RepoPath| (!folder.is_root()).then(|| folder.parent());
    std::iter::successors(Some(path.parent()), above).filter(may_be_a_package)
}

fn may_be_a_package(folder: &RepoPath) -> bool {
    let mut names = folder.parts();
    names.all(|name| !name.starts_with(b".") && NO_PACKAGES.iter().all(|it| it.as_bytes() != name))
}

impl Homes {
    pub fn at(base: Files) -> Homes {
        let (by_folder, nearby, unreadable) = Default::default();
        Homes { base, by_folder, nearby, unreadable }
    }

    /// The settings that may name a home, and that cannot be read.
    pub fn unreadable(&self) -> Vec<Error> {
        self.nearby();
        let mut errors = self.unreadable.borrow().clone();
        let mut told = HashSet::new();
        errors.retain(|error| told.insert(error.to_string()));
        errors
    }

    /// Whether `path` states an item, or would if one of the folders above it were a home.
    pub fn looks_like_an_item(&self, path: &RepoPath) -> bool {
        let is_of = |format: &&'static Format| match self.around(format, path) {
            Some(home) => home.states_work(path) && home.original(path) == *path,
            None => packages_above(path).any(|it| Home::new(format, &it, "").states_work(path)),
        };
        path.name().ends_with(".md") && known::ALL.iter().any(is_of)
    }

    /// The innermost of the format's homes that `path` may be a file of.
    pub(super) fn around(&self, format: &Format, path: &RepoPath) -> Option<Home> {
        let homes = self.above(&path.parent());
        let own = homes.iter().filter(|it| it.is_of(format) && it.may_have(path));
        own.max_by_key(|home| home.real.bytes().len()).cloned()
    }

    /// Those in which an item is looked for by its name.
    pub(super) fn of<'a>(&'a self, format: &'a Format) -> impl Iterator<Item = &'a Home> {
        self.nearby().iter().filter(|home| home.is_of(format))
    }

    fn nearby(&self) -> &[Home] {
        self.nearby.get_or_init(|| {
            let (mut level, mut homes) = (vec![RepoPath::default()], Vec::new());
            for depth in 0..=PACKAGE_DEPTH {
                homes.extend(level.iter().flat_map(|it| self.of_package(it)));
                let parents = level.iter().filter(|_| depth < PACKAGE_DEPTH);
                level = parents
                    .flat_map(|it| self.noting(self.folders_in(it)))
                    .filter(may_be_a_package)
                    .collect();
            }
            homes
        })
    }

    /// The homes of `folder` and of the packages above it.
    fn above(&self, folder: &RepoPath) -> Rc<Vec<Home>> {
        if let Some(known) = self.by_folder.borrow().get(folder) {
            return Rc::clone(known);
        }
        let mut homes = if folder.is_root() { Rc::default() } else { self.above(&folder.parent()) };
        for home in Some(folder)
            .filter(|it| may_be_a_package(it))
            .into_iter()
            .flat_map(|it| self.of_package(it))
        {
            Rc::make_mut(&mut homes).push(home);
        }
        self.by_folder.borrow_mut().insert(folder.clone(), Rc::clone(&homes));
        homes
    }

    fn of_package(&self, package: &RepoPath) -> Vec<Home> {
        let mut homes = Vec::new();
        if package.is_root() || self.base.has_any_in(package, &SIGNS).unwrap_or(true) {
            for format in known::ALL {
                homes.extend(self.noting(self.usual_homes(format, package)));
                homes.extend(self.noting(self.configured_homes(format, package)));
            }
        }
        homes
    }

    fn usual_homes(&self, format: &'static Format, package: &RepoPath) -> Result<Vec<Home>> {
        let mut is_home = package.is_root();
        for mark in format.marks {
            is_home = is_home || !self.base.children(&package.join(mark))?.is_empty();
        }
        if !is_home {
            return Ok(Vec::new());
        }
        let mut homes = vec![Home::new(format, package, "")];
        if let Some((folder, usual)) = format.nested {
            let nested = self.folders_in(&package.join(folder))?;
            homes.extend(nested.iter().map(|it| Home::new(format, it, usual)));
        }
        Ok(homes)
    }

    fn configured_homes(&self, format: &'static Format, package: &RepoPath) -> Result<Vec<Home>> {
        let Some(FolderSetting { files, keys, replaces }) = format.setting else {
            return Ok(Vec::new());
        };
        let mut homes: Vec<Home> = Vec::new();
        for file in files.iter().map(|file| package.join(file)) {
            let Some(text) = self.base.text(&file)? else { continue };
            let settings: Map<String, Value> =
                yaml::parse(&text, format_args!("{file} at the base"))?;
            for written in keys.iter().filter_map(|key| settings.get(*key)?.as_str()) {
                let written = written.trim().trim_start_matches("{project-root}").trim_matches('/');
                let Some(folder) = RepoPath::normalized(written).filter(|it| !it.is_root()) else {
                    continue;
                };
                let home = Home::new(format, &package.join(folder.bytes()), replaces);
                let is_usual =
                    format.roots.iter().any(|root| folder.join("") == RepoPath::new(*root));
                homes.extend(
                    (!is_usual && homes.iter().all(|it| it.real != home.real)).then_some(home),
                );
            }
        }
        Ok(homes)
    }

    fn folders_in(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let children = self.base.children(folder)?.into_iter();
        Ok(children.filter_map(|(path, is_folder)| is_folder.then_some(path)).collect())
    }

    /// What cannot be read makes no home, so its files are reviewed.
    fn noting<T>(&self, found: Result<Vec<T>>) -> Vec<T> {
        found.map_err(|error| self.unreadable.borrow_mut().push(error)).unwrap_or_default()
    }
}
