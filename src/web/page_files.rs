//! The files that a page shows, each as the two versions that its patch lies between.
//!
//! Every version here has come through [`visible`], so it holds no account.

use std::collections::{BTreeSet, HashMap, HashSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::change::{Change, Measure, visible};
use crate::git::{Entry, Files, RepoPath};
use crate::model::brief::Brief;
use crate::model::changed_file::{ChangedFile, FileStatus};
use crate::model::record::Record;
use crate::model::role::role_of;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::workspace::project::Project;

/// An edit that is made in this many files is shown once.
const FEWEST_REPEATS: usize = 3;

const ESCAPED_IN_A_KEY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// How the page and its addresses name a path: in plain ASCII, whatever bytes it has.
pub fn key(path: &RepoPath) -> String {
    percent_encode(path.bytes(), ESCAPED_IN_A_KEY).to_string()
}

pub fn path_of(key: &str) -> Result<RepoPath> {
    RepoPath::normalized(Vec::from_iter(percent_decode_str(key)))
        .filter(|path| !path.is_root())
        .ok_or_else(|| Error::not_found("that is no path in the reviewed tree"))
}

#[derive(Clone)]
pub struct PageFile {
    pub listed: ChangedFile,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// What a read mark is about. It changes when the file's edits do, and is empty for a file
    /// that is shown only to be looked at.
    pub mark: String,
    pub owners: Vec<String>,
    /// Whether the reader is among its code owners.
    pub is_theirs: bool,
}

impl PageFile {
    /// A file as `tree` has it, with no edits.
    pub fn as_it_is(
        project: &Project,
        change: &Change,
        tree: &Files,
        path: &RepoPath,
    ) -> Result<PageFile> {
        let stored = tree.entry(path)?;
        let stored = stored.ok_or_else(|| Error::not_found(format!("there is no file {path}")))?;
        let shown = shown_in(project, change, tree, path)?.ok_or_else(|| {
            Error::refused(format!("{path} is the author's account, so it is not shown here"))
        })?;
        let listed = ChangedFile { withheld: shown != stored, ..ChangedFile::new(path.bytes()) };
        let (old, new) = (Some(shown), Some(shown));
        Ok(PageFile { listed, old, new, mark: String::new(), owners: Vec::new(), is_theirs: false })
    }

    pub fn path(&self) -> &RepoPath {
        &self.listed.path
    }

    pub fn is_changed(&self) -> bool {
        !self.mark.is_empty()
    }

    pub fn changed_lines(&self) -> usize {
        self.listed.added.unwrap_or(0) + self.listed.removed.unwrap_or(0)
    }
}

fn shown_in(
    project: &Project,
    change: &Change,
    tree: &Files,
    path: &RepoPath,
) -> Result<Option<Entry>> {
    Ok(visible(&change.repo, &project.account, path, tree.entry(path)?)?.map(|it| it.shown))
}

/// Files in reading order: by role, and then folder by folder.
pub struct FileList {
    pub files: Vec<PageFile>,
    /// For each edit that many files make, by its hash, the first of those files.
    pub repeats: HashMap<String, usize>,
    /// The owners of every one of the files. They are named once, and not at each.
    pub common_owners: Vec<String>,
}

impl FileList {
    /// The whole change, less the files in which only account changed.
    pub fn whole(change: &Change, brief: &Brief, is_reader: impl Fn(&str) -> bool) -> FileList {
        let mut owners: HashMap<&RepoPath, Vec<String>> = HashMap::new();
        let mut theirs: HashSet<&RepoPath> = HashSet::new();
        for owner in &brief.details.project_rules.code_owners {
            if is_reader(&owner.owner) {
                theirs.extend(&owner.paths);
            }
            for path in &owner.paths {
                owners.entry(path).or_default().push(owner.owner.clone());
            }
        }
        let of = |listed: &ChangedFile| {
            let old = change.file(listed.old_path.as_ref().unwrap_or(&listed.path));
            let measures = listed.paths().filter_map(|path| change.file(path)?.measure.as_ref());
            let fingerprints = text::joined(measures.map(|measure| &measure.fingerprint));
            let mut owners = owners.get(&listed.path).cloned().unwrap_or_default();
            owners.extend(listed.owner.clone());
            PageFile {
                listed: listed.clone(),
                old: old.and_then(|file| file.old).map(|it| it.shown),
                new: change.file(&listed.path).and_then(|file| file.new).map(|it| it.shown),
                mark: text::short_digest(fingerprints, 32),
                owners,
                is_theirs: listed.paths().any(|path| theirs.contains(path)),
            }
        };
        let mut list =
            FileList::sorted(brief.changed.iter().filter(|it| it.judged).map(of).collect());
        list.repeats = list.find_repeats(change);
        if list.files.windows(2).all(|pair| pair[0].owners == pair[1].owners) {
            for file in &mut list.files {
                list.common_owners = std::mem::take(&mut file.owners);
            }
        }
        list
    }

    fn sorted(mut files: Vec<PageFile>) -> FileList {
        files.sort_by_cached_key(|it| (it.listed.role, it.path().parent(), it.path().clone()));
        FileList { files, repeats: HashMap::new(), common_owners: Vec::new() }
    }

    fn find_repeats(&self, change: &Change) -> HashMap<String, usize> {
        let mut seen: HashMap<&String, (usize, usize)> = HashMap::new();
        for (index, file) in self.files.iter().enumerate() {
            let measure = change.file(file.path()).and_then(|file| file.measure.as_ref());
            let is_in_sight = file.listed.omitted.is_none() && file.listed.old_path.is_none();
            for edit in measure.filter(|_| is_in_sight).iter().flat_map(|it| &it.edits) {
                seen.entry(edit).or_insert((index, 0)).1 += 1;
            }
        }
        let repeated = seen.into_iter().filter(|(_, (_, files))| *files >= FEWEST_REPEATS);
        repeated.map(|(edit, (first, _))| (edit.clone(), first)).collect()
    }

    /// What is new to the reviewer who gave `verdict` on the tree `reviewed`. A file that the verdict
    /// was not about is there with all its edits.
    pub fn since(
        &self,
        project: &Project,
        change: &Change,
        verdict: &Record,
        reviewed: &Files,
    ) -> Result<FileList> {
        let then: HashMap<&RepoPath, &String> =
            verdict.files.iter().map(|step| (&step.path, &step.fingerprint)).collect();
        let is_as_reviewed = |path: &RepoPath| {
            let now = change.file(path).and_then(|file| file.measure.as_ref());
            then.get(path).copied() == now.map(|measure| &measure.fingerprint)
        };
        let mut files = Vec::new();
        for file in self.files.iter().filter(|file| !file.listed.paths().all(is_as_reviewed)) {
            let known = [Some(file.path()), file.listed.old_path.as_ref()];
            let mut file = file.clone();
            if let Some(path) =
                known.into_iter().flatten().find(|it| then.contains_key(it)).cloned()
            {
                file.old = shown_in(project, change, reviewed, &path)?;
                file.listed.old_path = Some(path).filter(|old| old != file.path());
                file = measured_anew(change, file)?;
            }
            files.push(file);
        }
        let taken_back = then
            .keys()
            .filter(|path| change.reviewable(path).is_none() && change.is_under_review(path));
        for path in BTreeSet::from_iter(taken_back) {
            let old = shown_in(project, change, reviewed, path)?;
            let new = shown_in(project, change, &change.after, path)?;
            let mut listed = ChangedFile::new(path.bytes());
            listed.role = role_of(path);
            let mark = format!("taken back after {}", verdict.change_id);
            if old != new {
                let file =
                    PageFile { listed, old, new, mark, owners: Vec::new(), is_theirs: false };
                files.push(measured_anew(change, file)?);
            }
        }
        Ok(FileList::sorted(files))
    }

    /// The files that the reader owns, if those are some of them and not all.
    pub fn readers_part(&self) -> Vec<&PageFile> {
        let theirs = Vec::from_iter(self.files.iter().filter(|file| file.is_theirs));
        if theirs.len() < self.files.len() { theirs } else { Vec::new() }
    }

    pub fn find(&self, path: &RepoPath) -> Option<&PageFile> {
        self.files.iter().find(|file| file.path() == path)
    }
}

fn measured_anew(change: &Change, mut file: PageFile) -> Result<PageFile> {
    let lines = Measure::of(&change.repo, file.path(), file.old, file.new)?.lines;
    let listed = &mut file.listed;
    (listed.added, listed.removed) = lines.unzip();
    [listed.old_mode, listed.new_mode] = [file.old, file.new].map(|it| Some(it?.mode.octal()));
    listed.status = match (file.old, file.new) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Deleted,
        _ if listed.old_path.is_some() => FileStatus::Renamed,
        _ => FileStatus::Modified,
    };
    Ok(file)
}
