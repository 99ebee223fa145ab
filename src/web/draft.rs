//! What a person has typed, ticked and marked on the page, and not yet recorded.
//!
//! There is one file for each branch and reviewer under `.git/review-brief/page/`. It is read for
//! every request and changed under a lock, so any number of tabs and processes can share it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::page_files::PageFile;
use super::review::Review;
use crate::git::{Repo, RepoPath};
use crate::model::raised::Severity;
use crate::model::review::{Anchor, LineRange};
use crate::support::error::{Context, Result};
use crate::support::{decode, disk, limits, text};

/// The id of the note that is the verdict's own text.
pub const SUMMARY: &str = "summary";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// The [`PageFile::mark`] that each file had when it was marked as read.
    pub read: BTreeMap<RepoPath, String>,
    /// Digests of the criteria that are ticked.
    pub ticked: BTreeSet<String>,
    /// By id. An answer to a finding has the finding's.
    pub notes: BTreeMap<String, Note>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Blocker,
    #[default]
    Important,
    Nit,
    Question,
    Note,
    Reply,
    Resolve,
    Refute,
    Waive,
    Summary,
}

impl Kind {
    pub const OF_COMMENTS: [Kind; 5] =
        [Kind::Blocker, Kind::Important, Kind::Nit, Kind::Question, Kind::Note];

    pub fn word(self) -> &'static str {
        [
            "blocker",
            "important",
            "nit",
            "question",
            "note",
            "reply",
            "resolve",
            "refute",
            "waive",
            "summary",
        ][self as usize]
    }

    /// `None` for all that is no comment.
    pub fn severity(self) -> Option<Severity> {
        Severity::named(self.word())
    }

    pub fn needs_a_fix(self) -> bool {
        matches!(self, Kind::Blocker | Kind::Important)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub kind: Kind,
    pub text: String,
    /// `None` for a comment on the whole change, and for all that is no comment.
    pub place: Option<Place>,
    /// The tab that saved it last, and that save's number.
    pub saved_by: (String, u64),
}

/// Where a comment was made.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub path: RepoPath,
    pub lines: Option<LineRange>,
    /// Finds the first of `lines` again after the code has changed.
    pub anchor: Option<Anchor>,
    /// The code that it was made on.
    pub quote: String,
    /// For a comment on removed code, the old number of its last line. `lines` are then the
    /// nearest that remain, since a finding can cite no others.
    pub removed_line: Option<usize>,
}

/// A comment at its place in the code that the page shows.
pub struct Comment<'a> {
    pub id: &'a str,
    pub note: &'a Note,
    pub path: Option<RepoPath>,
    pub lines: Option<LineRange>,
    /// Whether the line or the file that it was made on is gone.
    pub is_outdated: bool,
}

impl Comment<'_> {
    /// The code that the comment is about, where its place no longer shows it.
    pub fn quote(&self) -> Option<&str> {
        let place = self.note.place.as_ref().filter(|place| !place.quote.is_empty())?;
        (self.is_outdated || place.removed_line.is_some()).then_some(&place.quote)
    }
}

impl Draft {
    pub fn file(review: &Review) -> Stored<Draft> {
        // Not by item where there is a branch: the author's next commit may name another.
        let work = review.project.branch.as_ref().unwrap_or(&review.brief.bead);
        let reader = &review.reader.identity;
        let name = text::short_digest(format!("{work}\n{}\n{}", reader.name, reader.mail), 16);
        Stored::new(&review.change.repo, &name)
    }

    pub fn has_read(&self, file: &PageFile) -> bool {
        self.read.get(file.path()) == Some(&file.mark)
    }

    /// By its words, so that a criterion which is reworded has to be ticked again.
    pub fn key_of(criterion: &str) -> String {
        text::short_digest(criterion, 16)
    }

    pub fn has_ticked(&self, criterion: &str) -> bool {
        self.ticked.contains(&Draft::key_of(criterion))
    }

    pub fn summary(&self) -> &str {
        self.notes.get(SUMMARY).map_or("", |note| &note.text)
    }

    /// The comments that say something, by file and line.
    pub fn comments(&self, review: &Review) -> Result<Vec<Comment<'_>>> {
        let mut comments = Vec::new();
        for (id, note) in &self.notes {
            if note.kind.severity().is_some() && !note.text.trim().is_empty() {
                comments.push(follow(id, note, review)?);
            }
        }
        comments.sort_by_key(|it| (it.path.clone(), it.lines.map(|lines| lines.first)));
        Ok(comments)
    }

    /// The findings to which an answer of this kind is typed, and not sent yet.
    pub fn unsent<'a>(&self, review: &'a Review, kind: Kind) -> Vec<&'a String> {
        let ids = review.feedback.findings.iter().map(|it| &it.finding.id);
        let is_typed = |note: &Note| note.kind == kind && !note.text.trim().is_empty();
        ids.filter(|id| self.notes.get(*id).is_some_and(is_typed)).collect()
    }

    /// The answers that go into the verdict, for the findings that are still open.
    pub fn closings<'a>(&'a self, review: &Review) -> Vec<(&'a String, &'a Note)> {
        let closes = |(id, note): &(&String, &Note)| match note.kind {
            Kind::Resolve => review.reader.may_resolve.contains(*id),
            Kind::Refute => review.reader.may_close.contains(*id) && !note.text.trim().is_empty(),
            _ => false,
        };
        self.notes.iter().filter(closes).collect()
    }
}

fn follow<'a>(id: &'a str, note: &'a Note, review: &Review) -> Result<Comment<'a>> {
    let mut comment = Comment { id, note, path: None, lines: None, is_outdated: false };
    let Some(place) = &note.place else { return Ok(comment) };
    let is_renamed = |file: &&PageFile| file.listed.old_path.as_ref() == Some(&place.path);
    let path = review.whole.files.iter().find(is_renamed).map_or(&place.path, PageFile::path);
    let Some((blob, content)) = review.cited_version(path)? else {
        return Ok(Comment { is_outdated: true, ..comment });
    };
    comment.path = Some(path.clone());
    if let Some((lines, anchor)) = place.lines.zip(place.anchor.as_ref()) {
        let first = match anchor.blob == blob {
            true => Some(lines.first),
            false => anchor.find(&content, lines.first).map(|(line, _)| line),
        };
        let count = decode::lossy(&content).lines().count();
        let moved = first.map(|first| lines.moved_to(first));
        comment.lines = moved.map(|lines| LineRange { last: lines.last.min(count), ..lines });
        comment.is_outdated = first.is_none();
    }
    Ok(comment)
}

/// How the reader likes the page. A browser would forget it, since each run has another port.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub split: bool,
    pub ignore_space: bool,
    /// `None` follows the system.
    pub dark: Option<bool>,
}

impl Preferences {
    pub fn file(repo: &Repo) -> Stored<Preferences> {
        Stored::new(repo, "preferences")
    }
}

/// A value in a JSON file.
pub struct Stored<T> {
    path: PathBuf,
    value: std::marker::PhantomData<T>,
}

impl<T: Default + Serialize + DeserializeOwned> Stored<T> {
    fn new(repo: &Repo, name: &str) -> Stored<T> {
        let path = repo.common_dir().join(format!("review-brief/page/{name}.json"));
        Stored { path, value: std::marker::PhantomData }
    }

    pub fn read(&self) -> Result<T> {
        let Some(bytes) = disk::read(&self.path, limits::DRAFT)? else { return Ok(T::default()) };
        serde_json::from_str(&decode::lossy(&bytes))
            .context(format_args!("{} is damaged; mend it, or move it away", self.path.display()))
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        fs_err::create_dir_all(self.path.with_file_name(""))?;
        let lock = std::fs::File::create(self.path.with_file_name("lock"))?;
        lock.lock()?;
        let mut value = self.read()?;
        let result = change(&mut value)?;
        let json = text::pretty_json(&value);
        limits::DRAFT.check(json.len() as u64, "the draft")?;
        disk::replace(&self.path, json.as_bytes(), 0o600)?;
        Ok(result)
    }
}
