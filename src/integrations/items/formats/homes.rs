//! The places in which a project keeps a format's files.
//!
//! A format describes its files as they lie at the root. A [`Home`] turns a real path into that usual
//! one, and back. Only the base says where the homes are: files in a home may go unreviewed, so a
//! change must not be able to make one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use once_cell::unsync::OnceCell;
use serde_json::{Map, Value};

use super::format::{FolderSetting, Format};
use super::home::Home;
use super::known;
use crate::git::{Files, RepoPath};
use crate::integrations::items::packages::{self, may_be_a_package};
use crate::support::error::{Error, Result};
use crate::support::yaml;

/// The first part of every format's marks and settings files. Most folders have none of these.
static SIGNS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let settings = known::ALL.iter().flat_map(|it| &it.setting).flat_map(|it| it.files);
    let paths = known::ALL.iter().flat_map(|format| format.marks).chain(settings);
    paths.filter_map(|path| path.split('/').next()).collect()
});

/// The homes of every format, each read when it is first asked for.
pub struct Homes {
    base: Files,
    by_folder: RefCell<HashMap<RepoPath, Rc<Vec<Home>>>>,
    by_package: RefCell<HashMap<RepoPath, Vec<Home>>>,
    nearby: OnceCell<Vec<Home>>,
    unreadable: RefCell<Vec<Error>>,
}

impl Homes {
    pub fn at(base: Files) -> Homes {
        let (by_folder, by_package, nearby, unreadable) = Default::default();
        Homes { base, by_folder, by_package, nearby, unreadable }
    }

    /// The settings that may name a home, and that cannot be read.
    pub fn unreadable(&self) -> Vec<Error> {
        self.nearby();
        self.unreadable.borrow().clone()
    }

    /// Whether `path` states an item, or would if one of the folders above it were a home.
    pub fn looks_like_an_item(&self, path: &RepoPath) -> bool {
        let is_of = |format: &&'static Format| match self.around(format, path) {
            Some(home) => home.states_work(path) && home.original(path) == *path,
            None => path
                .folders_above()
                .filter(may_be_a_package)
                .any(|it| Home::new(format, &it, "").states_work(path)),
        };
        path.name().ends_with(".md") && known::ALL.iter().any(is_of)
    }

    /// The innermost of the format's homes that `path` may be a file of.
    pub fn around(&self, format: &Format, path: &RepoPath) -> Option<Home> {
        let homes = self.above(&path.parent());
        let own = homes.iter().filter(|it| it.is_of(format) && it.may_have(path));
        own.max_by_key(|home| home.real.bytes().len()).cloned()
    }

    /// Those in which an item is looked for by its name.
    pub fn of<'a>(&'a self, format: &'a Format) -> impl Iterator<Item = &'a Home> {
        self.nearby().iter().filter(|home| home.is_of(format))
    }

    fn nearby(&self) -> &[Home] {
        self.nearby.get_or_init(|| {
            let packages = self.noting(packages::nearby(&self.base));
            packages.iter().flat_map(|package| self.of_package(package)).collect()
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
        if let Some(known) = self.by_package.borrow().get(package) {
            return known.clone();
        }
        let mut homes = Vec::new();
        if package.is_root() || self.base.has_any_in(package, &SIGNS).unwrap_or(true) {
            for format in known::ALL {
                homes.extend(self.noting(self.usual_homes(format, package)));
                homes.extend(self.noting(self.configured_homes(format, package)));
            }
            homes.iter_mut().for_each(|home| home.package = package.clone());
            self.by_package.borrow_mut().insert(package.clone(), homes.clone());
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
