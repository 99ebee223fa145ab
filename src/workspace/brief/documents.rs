//! The documents that no scope map has to list: those that an item cites, and the nearest READMEs.

use std::collections::{BTreeMap, BTreeSet};

use crate::git::{Files, RepoPath};
use crate::integrations::review_rules::{Found, OpenFiles};
use crate::model::brief::{BriefInput, Document, DocumentKind, DocumentState, cited};
use crate::model::changed_file::ChangedFile;
use crate::model::item::{Item, ItemKind};
use crate::model::role::{Role, role_of};
use crate::support::error::Result;
use crate::workspace::subject::Subject;

const README_NAMES: [&str; 8] = [
    "README.md",
    "readme.md",
    "Readme.md",
    "README.rst",
    "README.adoc",
    "README.markdown",
    "README.txt",
    "README",
];

/// In these folders a schema or a diagram is a document too.
const DOCUMENT_FOLDERS: [&str; 3] = ["**/doc/**", "**/docs/**", "**/specs/**"];

pub fn add(subject: &Subject, input: &mut BriefInput) {
    let trees = &subject.project.trees;
    let Some(repo) = &trees.repo else { return };
    let open = |files| OpenFiles { repo, files, account: &subject.project.account };
    let after: &Files = subject.change.as_ref().map_or(&trees.head, |change| &change.after);
    let mut search = Search {
        subject,
        before: open(&trees.base),
        after: open(after),
        documents: Vec::new(),
        warnings: BTreeSet::new(),
    };
    for item in subject.all_items() {
        search.fields_of(item);
        search.text_of(item);
    }
    search.readmes(input.changed.as_deref().unwrap_or_default());
    input.found_documents = search.documents;
    input.details.warnings.extend(search.warnings);
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    before: OpenFiles<'a>,
    after: OpenFiles<'a>,
    documents: Vec<Document>,
    warnings: BTreeSet<String>,
}

/// What lies at a path, on either side of the change.
enum Place {
    Document(DocumentState),
    /// Account, the item itself, or a file that could not be read.
    NotOffered,
    Empty,
}

impl Search<'_> {
    /// A field such as `spec_id` is always shown, even if it holds an address or a name.
    fn fields_of(&mut self, item: &Item) {
        for written in &item.cites {
            let paths = readings(item, cited::path_in(written));
            if !self.cite(item, paths) {
                self.push(&item.id, written, DocumentKind::Cited, DocumentState::Elsewhere);
            }
        }
    }

    fn text_of(&mut self, item: &Item) {
        let wording = &item.wording;
        let texts = [&wording.title, &wording.description].into_iter().chain(&wording.criteria);
        let mut seen = BTreeSet::new();
        for mention in texts.chain(&item.plan).flat_map(|text| cited::mentions(text)) {
            if !is_document(&RepoPath::new(&mention.path)) || !seen.insert(mention.path.clone()) {
                continue;
            }
            if !self.cite(item, readings(item, &mention.path)) && mention.is_link {
                self.push(&item.id, &mention.path, DocumentKind::Cited, DocumentState::Elsewhere);
            }
        }
    }

    /// Lists the first of `paths` at which anything lies, and says whether there was one.
    fn cite(&mut self, item: &Item, paths: Vec<RepoPath>) -> bool {
        for path in paths {
            match self.look_at(&path) {
                Place::Document(state) => self.push(&item.id, &path, DocumentKind::Cited, state),
                Place::NotOffered => {}
                Place::Empty => continue,
            }
            return true;
        }
        false
    }

    /// The README that the base has nearest to each changed source file. The one that is nearest
    /// to most of them comes first. The root's introduces the project, and specifies nothing.
    fn readmes(&mut self, changed: &[ChangedFile]) {
        let mut in_folder: BTreeMap<RepoPath, Option<(RepoPath, DocumentState)>> = BTreeMap::new();
        let mut files_near: BTreeMap<RepoPath, usize> = BTreeMap::new();
        for file in changed.iter().filter(|file| file.judged && file.role == Role::Code) {
            for folder in file.path.folders_above().filter(|folder| !folder.is_root()) {
                let readme =
                    in_folder.entry(folder.clone()).or_insert_with(|| self.readme(&folder));
                if readme.is_some() {
                    *files_near.entry(folder).or_default() += 1;
                    break;
                }
            }
        }
        let mut folders = Vec::from_iter(files_near);
        folders.sort_by_key(|(_, files)| std::cmp::Reverse(*files));
        for (folder, _) in folders {
            if let Some(Some((path, state))) = in_folder.remove(&folder) {
                self.push(&folder.to_string(), path, DocumentKind::Readme, state);
            }
        }
    }

    fn readme(&mut self, folder: &RepoPath) -> Option<(RepoPath, DocumentState)> {
        for path in README_NAMES.map(|name| folder.join(name)) {
            if !matches!(self.before.files.exists(&path), Ok(false))
                && let Place::Document(state) = self.look_at(&path)
            {
                return Some((path, state));
            }
        }
        None
    }

    fn look_at(&mut self, path: &RepoPath) -> Place {
        self.place(path).unwrap_or_else(|error| {
            self.warnings.insert(format!("{path} is left out of the specification: {error}"));
            Place::NotOffered
        })
    }

    fn place(&self, path: &RepoPath) -> Result<Place> {
        if self.subject.states_the_work(path) || self.after.account.is_withheld(path) {
            return Ok(Place::NotOffered);
        }
        let state = match (self.before.find(path)?, self.after.find(path)?) {
            (Found::Account, _) | (_, Found::Account) => return Ok(Place::NotOffered),
            (Found::Absent, Found::Absent) => return self.folder(path),
            (Found::Absent, Found::File(_)) => DocumentState::Added,
            (Found::File(_), Found::Absent) => DocumentState::Removed,
            (Found::File(old), Found::File(new)) => {
                match self.before.files.entry(&old)? == self.after.files.entry(&new)? {
                    true => DocumentState::Unchanged,
                    false => DocumentState::Edited,
                }
            }
        };
        Ok(Place::Document(state))
    }

    /// A `spec_id` may name a folder of documents.
    fn folder(&self, path: &RepoPath) -> Result<Place> {
        if path.is_root() || self.after.files.children(path)?.is_empty() {
            return Ok(Place::Empty);
        }
        let mut changed = self.subject.change.iter().flat_map(|change| change.reviewable_files());
        Ok(Place::Document(if self.before.files.children(path)?.is_empty() {
            DocumentState::Added
        } else if changed.any(|file| file.path().is_within(path)) {
            DocumentState::Edited
        } else {
            DocumentState::Unchanged
        }))
    }

    fn push(&mut self, node: &str, path: impl ToString, kind: DocumentKind, state: DocumentState) {
        self.documents.push(Document {
            node: node.to_owned(),
            path: path.to_string(),
            kind,
            state,
        });
    }
}

fn is_document(path: &RepoPath) -> bool {
    match role_of(path) {
        Role::Document | Role::Prose => true,
        Role::Configuration => path.matches_any(&DOCUMENT_FOLDERS),
        Role::Test => path.matches("**/*.feature"),
        Role::Code => false,
    }
}

/// What a written path may mean: from the item's own folder or package, from the root, or from `docs/`.
fn readings(item: &Item, written: &str) -> Vec<RepoPath> {
    let mut folders = Vec::new();
    if item.kind == ItemKind::File && !written.starts_with('/') {
        let own = RepoPath::from(item.id.clone());
        folders.push(if own.matches("**/*.md") { own.parent() } else { own });
    }
    if !item.package.is_root() && !written.starts_with('/') {
        folders.extend([item.package.clone(), item.package.join("docs")]);
    }
    folders.extend([RepoPath::default(), RepoPath::new("docs")]);
    let within = |folder: &RepoPath| folder.join(written.trim_start_matches('/'));
    folders.iter().filter_map(|folder| RepoPath::normalized(within(folder).bytes())).collect()
}
