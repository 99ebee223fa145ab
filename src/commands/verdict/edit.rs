//! `verdict --edit`: a review in git's editor. The draft stays on disk until it is recorded.

use std::path::PathBuf;
use std::process::Stdio;

use super::Verdict;
use super::draft::{Draft, Quoted};
use super::submit::{Briefed, Submission, briefed, decide};
use crate::commands::Console;
use crate::git::Editor;
use crate::model::brief::Brief;
use crate::model::verdict::Marker;
use crate::render::{Page, View};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{disk, limits, text};
use crate::workspace::Workspace;
use crate::workspace::brief::{self, BriefOptions};
use crate::workspace::selection::Selection;
use crate::workspace::subject::Subject;

const HOW_TO: &str = "\
On the first line, write REVIEW PASSED: or REVIEW ISSUES: and your reasons.
To comment, type on a new line under a line of the patch. The brief follows the patch.
Label a comment `blocker:` or `important:` if it needs a fix, else `nit:`, `question:` or `note:`.
With no label it is important under REVIEW ISSUES:, and a note under REVIEW PASSED:.
";

const HOW_TO_ANSWER: &str = "\
To close an open finding, type `resolved` under it, or `refuted:` and why: see Earlier rounds.
";

/// `submission.text` is what the draft starts with, if anything.
pub fn edit(
    workspace: &Workspace,
    selection: &Selection,
    mut submission: Submission,
    console: &dyn Console,
) -> Result<Verdict> {
    // From here on the draft's first line decides, since the reviewer may change their mind.
    if let Some(decision) = submission.decision.take() {
        submission.text = decision.with_text(&submission.text).map_err(Error::new)?;
    }
    let subject = match briefed(workspace, selection, submission.change.as_deref())? {
        Briefed::Found(subject) => subject,
        Briefed::Gone(refusal) => return Ok(*refusal),
    };
    if let Some(refusal) = Verdict::refused_if_empty(&subject)? {
        return Ok(refusal);
    }
    let editor = Editor::configured(&workspace.cwd)?;
    let kept = KeptDraft::of(&subject)?;
    let quoted = kept.prepare(&subject, &submission.text, console)?;
    let again = subject.next("go on with the draft", "verdict").with(["--edit"]);
    let again = again.with(submission.flags());
    let keeping = |error: Error| {
        error.noting(format_args!("the draft is kept in {}", kept.shown)).then(again.clone())
    };

    console.progress("waiting for your editor to close the file");
    let screen =
        if console.writes_to_person() { Stdio::inherit() } else { std::io::stderr().into() };
    editor.edit(&kept.file(), &workspace.cwd, screen).map_err(keeping)?;
    let draft = kept.read(workspace, &quoted).map_err(keeping)?;
    if draft.is_empty() {
        kept.remove()?;
        let again = Next { why: "start again".to_owned(), ..again };
        return Err(Error::refused("the draft is empty, so nothing was recorded").then(again));
    }
    let mut verdict = record(&subject, &draft, &quoted, submission).map_err(keeping)?;
    if verdict.recorded {
        verdict.warnings.extend(kept.remove().err().map(|error| error.to_string()));
    } else {
        verdict.next.retain(|next| !next.argv.iter().any(|word| word == "verdict"));
        verdict.next.push(again);
        verdict.draft = Some(kept.shown);
    }
    Ok(verdict)
}

fn record(
    subject: &Subject,
    draft: &Draft,
    quoted: &Quoted,
    mut submission: Submission,
) -> Result<Verdict> {
    if !draft.misquoted.is_empty() {
        let message = format!(
            "line {} is not as it was quoted; move what you typed there to a line of its own",
            text::some_of(&draft.misquoted, 10)
        );
        return Verdict::refused(subject, "draft", message);
    }
    let written = draft.written(quoted);
    let findings: usize = written.findings.iter().map(|finding| finding.action.len()).sum();
    limits::REPLY.check((written.text.len() + findings) as u64, "what was typed")?;
    (submission.text, submission.answers) = (written.text, written.answers);
    submission.findings.extend(written.findings);
    // The work may have moved on while the editor was open.
    match briefed(subject.workspace, &subject.selection, Some(&subject.measured()?.id))? {
        Briefed::Found(subject) => decide(&subject, &submission),
        Briefed::Gone(refusal) => Ok(*refusal),
    }
}

/// The draft for some items, and beside it the brief that it quotes.
struct KeptDraft {
    folder: PathBuf,
    /// The draft's path, as the user would type it.
    shown: String,
}

impl KeptDraft {
    /// Editors colour a patch by its name.
    const NAME: &str = "review.diff";
    /// Where version 0.1 kept it, with `>` before each quoted line.
    const OLD_NAME: &str = "VERDICT_EDITMSG";

    fn of(subject: &Subject) -> Result<KeptDraft> {
        let repo = &subject.measured()?.repo;
        let name = text::short_digest(subject.ids().join("\n"), 12);
        let folder = repo.common_dir().join("review-brief/drafts").join(name);
        Ok(KeptDraft { shown: repo.shown(&folder.join(KeptDraft::NAME)), folder })
    }

    fn file(&self) -> PathBuf {
        self.folder.join(KeptDraft::NAME)
    }

    /// Empty if there is no such file.
    fn text(&self, workspace: &Workspace, name: &str) -> Result<String> {
        let bytes = disk::read(&self.folder.join(name), limits::DRAFT)?;
        Ok(workspace.decoder.text("the draft", &bytes.unwrap_or_default()))
    }

    fn read(&self, workspace: &Workspace, quoted: &Quoted) -> Result<Draft> {
        Ok(Draft::read(&self.text(workspace, KeptDraft::NAME)?, quoted))
    }

    /// Writes the file: today's brief, with whatever was typed in an earlier draft.
    fn prepare(&self, subject: &Subject, opening: &str, console: &dyn Console) -> Result<Quoted> {
        let options = BriefOptions { patch: true, ..BriefOptions::default() };
        let change_line = format!("This is change {}.\n", subject.measured()?.id);
        let brief = with_instructions(&brief::gather(subject, options)?, &change_line);
        let quoted = Quoted::new(&brief);

        let old_brief = self.text(subject.workspace, "brief")?;
        let is_old_form = !self.file().exists();
        let (name, old_quoted) = match is_old_form {
            true => (KeptDraft::OLD_NAME, Quoted::as_in_a_mail(&old_brief)),
            false => (KeptDraft::NAME, Quoted::new(&old_brief)),
        };
        let old = Draft::read(&self.text(subject.workspace, name)?, &old_quoted);
        if !old.is_empty() {
            console.progress("going on with your earlier draft; to drop it, delete all its text");
        }
        let is_outdated = !old.is_empty() && !old_brief.contains(&change_line);
        let is_as_it_was = !old.is_empty() && old_brief == brief && opening.is_empty();
        if is_as_it_was {
            return Ok(quoted);
        }
        let mut draft = old.moved(&old_quoted, &quoted);
        if is_outdated && !draft.top.is_empty() {
            // Closing the editor must not give the old verdict on code that was never read.
            draft.top.insert_str(0, "\n\nWritten before the code changed; edit or delete it:\n");
        }
        if !draft.top.starts_with(opening.trim()) {
            let gap = if Marker::opening(&draft.top).is_some() { "\n\nEarlier: " } else { "\n" };
            draft.top.insert_str(0, &format!("{}{gap}", opening.trim()));
        }
        let file = draft.file(&quoted);
        limits::DRAFT.check(file.len() as u64, "the brief with its patch")?;
        disk::replace(&self.file(), file.as_bytes(), 0o666)?;
        disk::replace(&self.folder.join("brief"), brief.as_bytes(), 0o666)?;
        Ok(quoted)
    }

    fn remove(&self) -> Result<()> {
        Ok(fs_err::remove_dir_all(&self.folder)?)
    }
}

fn with_instructions(brief: &Brief, change_line: &str) -> String {
    let answering = if brief.details.open_findings.is_empty() { "" } else { HOW_TO_ANSWER };
    let mut page = Page::new(false);
    brief.write_last(&mut page);
    page.blank();
    brief.write(&mut page);
    format!("{HOW_TO}{answering}{change_line}{}", page.finish())
}
