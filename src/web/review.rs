//! All that a page shows of one change, gathered at one moment by the commands' own code.

use std::collections::HashSet;
use std::rc::Rc;

use super::earlier::{self, EarlierReview};
use super::page_files::{FileList, PageFile};
use crate::change::{Change, visible};
use crate::commands::feedback::Feedback;
use crate::commands::remark::WriterFlags;
use crate::gate::rights;
use crate::git::{Entry, Identity, Mode, Oid, RepoPath};
use crate::ledger;
use crate::model::brief::{Brief, PastReview};
use crate::model::item::Item;
use crate::model::record::{Record, RecordKind};
use crate::model::rounds::OpenFinding;
use crate::support::decode;
use crate::support::error::Result;
use crate::workspace::Workspace;
use crate::workspace::brief::{self, BriefOptions, earlier_rounds};
use crate::workspace::project::Project;
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

/// A comment quotes no more of the code that it was made on.
pub const MOST_QUOTED_LINES: usize = 6;

pub struct Review {
    pub selection: Selection,
    pub project: Rc<Project>,
    pub change: Rc<Change>,
    items: Vec<Item>,
    /// A blind one: it has no commit's subject.
    pub brief: Brief,
    pub feedback: Feedback,
    pub earlier: Vec<EarlierReview>,
    pub reader: Reader,
    pub whole: FileList,
    pub since: Option<Since>,
    pub warnings: Vec<String>,
    /// Where records are published.
    pub remote: Option<String>,
    /// Whether this clone has records that the remote lacks.
    pub has_unpublished: bool,
}

/// The person at the page.
pub struct Reader {
    pub identity: Identity,
    pub is_author: bool,
    /// Why their approval would let nothing through.
    pub pass_is_void: Option<String>,
    /// Their latest verdict on this very change.
    pub verdict: Option<PastReview>,
    /// The ids of the open findings that they may refute or waive.
    pub may_close: HashSet<String>,
    /// Those of `may_close` that were raised on other code, and so can have been fixed.
    pub may_resolve: HashSet<String>,
    /// The open findings that they raised themselves.
    pub own_findings: HashSet<String>,
}

/// What is new since the reader's last review.
pub struct Since {
    pub round: usize,
    pub list: FileList,
}

impl Review {
    pub fn of(subject: &Subject, who: &WriterFlags) -> Result<Review> {
        subject.measured()?;
        let change = subject.change.clone()?;
        let brief = brief::gather(subject, BriefOptions { blind: true, ..Default::default() })?;
        let (writer, people) = (who.writer(subject)?, &subject.project.settings().people);
        let whole =
            FileList::whole(&change, &brief, |owner| people.includes(owner, &writer.identity));
        let draft = subject.new_record(RecordKind::Verdict, &writer)?;
        let is_theirs = |it: &&Rc<Record>| it.reviewer.is(&writer.identity) && !it.is_by_agent();
        let theirs = || subject.history().map(|history| history.verdicts().filter(is_theirs));
        let current = theirs()?.rfind(|it| it.change_id == change.id);
        let earlier = theirs()?.rfind(|it| it.change_id != change.id);

        let mut reader = Reader::of(subject, &draft)?;
        reader.pass_is_void = reader.pass_is_void.or(writer.warning.clone());
        reader.verdict = current.map(|it| earlier_rounds::past_review(subject, it)).transpose()?;
        let mut warnings = subject.all_warnings();
        warnings.extend(brief.details.warnings.iter().cloned());
        warnings.extend(subject.workspace.warnings());
        let mut since = None;
        if let Some(verdict) = earlier {
            let round = subject.history()?.round_of(&verdict.change_id);
            match earlier_rounds::reviewed_tree(subject, &change, verdict)? {
                Some(tree) => {
                    let list = whole.since(&subject.project, &change, verdict, &tree)?;
                    since = (!list.files.is_empty()).then_some(Since { round, list });
                }
                None => warnings.push(format!(
                    "what you reviewed in round {round} is not in this clone, so the whole change is shown"
                )),
            }
        }
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        let config = &subject.workspace.repo()?.config;
        let remote = subject.selection.range.remote(config);
        let unpublished = remote.map(|remote| ledger::is_unpublished(&change.repo, remote));
        let feedback = Feedback::of(subject)?;
        Ok(Review {
            selection: subject.selection.clone(),
            project: Rc::clone(&subject.project),
            items: subject.items.clone(),
            earlier: earlier::reviews(subject, &feedback)?,
            feedback,
            remote: remote.map(str::to_owned),
            has_unpublished: unpublished.transpose()?.unwrap_or(false),
            change,
            brief,
            reader,
            whole,
            since,
            warnings,
        })
    }

    /// The subject that it was gathered from, with nothing measured again.
    pub fn subject<'w>(&self, workspace: &'w Workspace) -> Subject<'w> {
        let (project, change) = (Rc::clone(&self.project), Ok(Rc::clone(&self.change)));
        Subject::new(workspace, self.selection.clone(), project, self.items.clone(), change)
    }

    /// The assignment's title, or else the branch's name.
    pub fn title(&self) -> &str {
        let items = &self.brief.details.items;
        items
            .first()
            .map(|item| &item.title)
            .filter(|it| !it.is_empty())
            .unwrap_or(&self.brief.bead)
    }

    /// Any file of the reviewed tree, with no edits.
    pub fn file_as_reviewed(&self, path: &RepoPath) -> Result<PageFile> {
        PageFile::as_it_is(&self.project, &self.change, &self.change.after, path)
    }

    /// The code that a finding was raised on, if that has changed since and is still in this clone.
    pub fn code_as_cited(&self, finding: &OpenFinding) -> Option<String> {
        let (lines, blob) = finding.cited.as_ref().filter(|_| finding.line_gone)?;
        let repo = &self.change.repo;
        let id = Oid::from_hex(blob.as_ref()?.as_bytes()).ok().filter(|id| repo.has(*id))?;
        let entry = Some(Entry { mode: Mode::File, id });
        let shown =
            visible(repo, &self.project.account, finding.file.as_ref()?, entry).ok()??.shown;
        let text = decode::lossy(&self.change.text(Some(shown)).ok()??);
        let cited = text.lines().take(lines.last).skip(lines.first.checked_sub(1)?);
        Some(Vec::from_iter(cited.take(MOST_QUOTED_LINES)).join("\n"))
    }

    /// The version in which a comment's line counts: the reviewed one, or the base's of a deleted file.
    pub fn cited_version(&self, path: &RepoPath) -> Result<Option<(String, Vec<u8>)>> {
        let entry = match self.whole.find(path) {
            Some(file) => file.new.or(file.old),
            None => self.file_as_reviewed(path).ok().and_then(|file| file.new),
        };
        let Some(entry) = entry else { return Ok(None) };
        Ok(Some((entry.id.to_string(), self.change.text(Some(entry))?.unwrap_or_default())))
    }
}

impl Reader {
    /// `draft` is the record that their verdict would start as.
    fn of(subject: &Subject, draft: &Record) -> Result<Reader> {
        let requirements = subject.project.policy.requirements();
        let counts = rights::is_independent_enough(&requirements, draft);
        let mut reader = Reader {
            identity: draft.reviewer.clone(),
            is_author: !draft.independent,
            pass_is_void: draft.independence_note.clone().filter(|_| !counts),
            verdict: None,
            may_close: HashSet::new(),
            may_resolve: HashSet::new(),
            own_findings: HashSet::new(),
        };
        for finding in subject.tracked()?.iter().filter(|finding| finding.is_open) {
            let id = &finding.raised.id;
            if rights::is_own(draft, finding) {
                reader.own_findings.insert(id.clone());
            }
            if rights::refusal(&requirements, draft, finding).is_none() {
                reader.may_close.insert(id.clone());
                if finding.raised_in.iter().all(|verdict| verdict.change_id != draft.change_id) {
                    reader.may_resolve.insert(id.clone());
                }
            }
        }
        Ok(reader)
    }
}
