//! One review: from a subject to a recorded verdict.

use std::path::Path;

use super::panel::Panel;
use super::parts::{self, Findings};
use super::prompt::Material;
use super::reviewer::{Reviewer, with_reasons};
use super::{RunArgs, layers, patch, rejection};
use crate::commands::room::Room;
use crate::commands::verdict::{Submission, Verdict, submit};
use crate::git::{Oid, RepoPath};
use crate::integrations::protocols::protocol::Topics;
use crate::ledger::SnapshotRef;
use crate::model::brief::{Brief, Reach};
use crate::model::check_results::Outcome;
use crate::model::judging::Refusal;
use crate::model::review::Layer;
use crate::model::usage::Usage;
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::{disk, process, text};
use crate::workspace::brief::{self, BriefOptions};
use crate::workspace::checks;
use crate::workspace::selection::Selection;
use crate::workspace::signing::Writer;
use crate::workspace::subject::Subject;

/// How many reviewers work at once, unless there are more layers than this.
const JOBS: usize = 4;

pub fn review(subject: &Subject, reviewer: &Reviewer, args: &RunArgs) -> Result<Verdict> {
    if let Some(refused) = refusal_before_launch(subject)? {
        return Ok(refused);
    }
    process::check_interrupt()?;
    let change = subject.measured()?;
    // A key that is missing should cost no review.
    Writer::new(subject, args.reviewer.as_deref(), args.sign)?;
    let standing = rejection::standing(subject)?.map(|record| {
        format!(
            "{} rejected this very code, and a pass through `run` does not clear that; change the code, or reply to each open finding",
            record.reviewer.name
        )
    });
    for warning in Verdict::blank(subject)?.untracked_warning().iter().chain(&standing) {
        (reviewer.progress)(&format!("warning: {warning}"));
    }
    let layers = subject.protocol.layers(&subject.project.settings().layers)?;
    let mut panel = Panel::new(
        change.repo.common_dir().join("review-brief/replies").join(&change.id),
        args.jobs.map_or(JOBS.max(layers.len()), usize::from),
    );
    let pin = SnapshotRef::pinned(&change.id);
    let was_pinned = pin.read(&change.repo)?.is_some();
    let folder = disk::scratch_folder()?;
    let verdict = Launch { subject, reviewer, args }.in_room(folder.path(), &layers, &mut panel);
    disk::remove_all(folder);
    // A refused reply can still be fixed and recorded against the pin.
    if !was_pinned && !verdict.as_ref().is_ok_and(|verdict| verdict.saved_reply.is_some()) {
        // A second Ctrl-C may end the first try.
        let _ = pin.remove(&change.repo).or_else(|_| pin.remove(&change.repo));
    }
    match verdict {
        Ok(mut verdict) if verdict.recorded => {
            panel.forget();
            if verdict.route == Some(Route::Accept) {
                verdict.warnings.extend(standing);
            }
            Ok(verdict)
        }
        Ok(mut refused) => {
            refused.warnings.extend(panel.what_is_kept());
            Ok(refused)
        }
        Err(error) => {
            // Ctrl-C also ends a git that we are waiting for, whose complaint would hide the cause.
            let error = process::check_interrupt().err().unwrap_or(error);
            Err(panel.what_is_kept().into_iter().fold(error, Error::noting))
        }
    }
}

/// A review that could not end in a pass is not worth paying for.
fn refusal_before_launch(subject: &Subject) -> Result<Option<Verdict>> {
    if let Err(why) = subject.protocol.layers(&subject.project.settings().layers) {
        return Verdict::refused(subject, "layers", why.to_string()).map(Some);
    }
    let checks = checks::states(subject)?;
    let unrun: Vec<_> =
        checks.iter().filter(|check| check.required && check.outcome == Outcome::NotRun).collect();
    if unrun.is_empty() || subject.measured()?.files_under_review().next().is_none() {
        return Verdict::refused_if_empty(subject);
    }
    let commands = text::joined(unrun.iter().map(|check| format!("`{}`", check.command)));
    let refused =
        Verdict::refused(subject, "checks", format!("not run on this change: {commands}"))?;
    Ok(Some(Verdict { next: checks::verify_first(subject)?.into_iter().collect(), ..refused }))
}

/// The subject's selection with its items named, since the author may commit or switch branches
/// while a reviewer works.
pub fn named_selection(subject: &Subject) -> Selection {
    let items = if subject.has_no_item() { Vec::new() } else { subject.ids() };
    Selection { items, no_item: subject.has_no_item(), ..subject.selection.clone() }
}

struct Launch<'a> {
    subject: &'a Subject<'a>,
    reviewer: &'a Reviewer<'a>,
    args: &'a RunArgs,
}

/// What the deciding reviewer's reply is recorded against.
struct Hearing {
    room: Room,
    /// The commit of the pin.
    pinned: Option<Oid>,
    of_parts: Findings,
    usage: Usage,
    /// The files in which the prompt cut a line short.
    cut: Vec<RepoPath>,
}

impl Launch<'_> {
    fn in_room(&self, folder: &Path, layers: &[Layer], panel: &mut Panel) -> Result<Verdict> {
        let Launch { subject, reviewer, args } = *self;
        let tools = reviewer.program.tools();
        let options = BriefOptions {
            patch: false,
            blind: true,
            reach: Reach::Run(tools),
            has_ask: args.ask.is_some(),
        };
        let brief = brief::gather(subject, BriefOptions { patch: true, ..options })?;
        let material = Material::new(subject, &brief, tools, args.ask.as_deref())?;
        let room = Room::build(subject, &folder.join("room"), options)?;
        let pin = SnapshotRef::pinned(&room.change_id).read(&subject.measured()?.repo)?;
        let (prompt, of_parts) = self.prepare(&brief, &material, layers, &room, panel)?;
        let (pinned, usage) = (pin.map(|pin| pin.commit), panel.usage.clone());
        let cut =
            material.files.iter().filter(|it| it.has_cut_line).map(|it| it.path.clone()).collect();
        let mut verdict = self.decide(&prompt, Hearing { room, pinned, of_parts, usage, cut })?;
        verdict.warnings.extend(material.warnings);
        Ok(verdict)
    }

    /// Asks the layers and the parts, and returns the deciding reviewer's prompt.
    fn prepare(
        &self,
        brief: &Brief,
        material: &Material,
        layers: &[Layer],
        room: &Room,
        panel: &mut Panel,
    ) -> Result<(String, Findings)> {
        let Launch { subject, reviewer, .. } = *self;
        let (mut questions, mut counts) = (Vec::new(), Vec::new());
        for layer in layers {
            let asked = layers::questions(subject, brief, layer, reviewer, material.budget)?;
            counts.push((layer, asked.len()));
            questions.extend(asked);
        }
        let parts = patch::parts(&material.files, material.budget);
        if parts.len() > 1 {
            (reviewer.progress)(&format!(
                "the patch has {} KiB, so it is reviewed in {} parts",
                patch::size(&material.files) / 1024,
                parts.len()
            ));
            questions.extend(parts::questions(material, &parts, reviewer, &room.path));
        }
        let mut answers = panel.ask(&questions)?.into_iter();
        let of_layers: Vec<_> =
            counts.iter().map(|&(layer, n)| (layer, answers.by_ref().take(n).collect())).collect();
        let (instructions, found) =
            (subject.protocol.instructions(Topics::of(brief)), layers::section(&of_layers));
        if parts.len() == 1 {
            let patch = material.patch_section("The patch", &material.files);
            return Ok((instructions + &material.context(&found) + &patch, Findings::default()));
        }
        let answers: Vec<_> = answers.collect();
        let rules = subject.protocol.rules(&subject.items, &subject.project.settings().review);
        let findings =
            subject.measured()?.with_reader(|tree| Findings::merge(&answers, &*rules, tree))?;
        let reports = findings.section(&parts, &answers, material.budget);
        Ok((format!("{instructions}{}\n{reports}", material.context(&found)), findings))
    }

    fn decide(&self, prompt: &str, mut hearing: Hearing) -> Result<Verdict> {
        let subject = self.subject;
        let (mut verdict, mut reply) = self.attempt(prompt, &mut hearing)?;
        if !verdict.refusals.is_empty() && verdict.refusals.iter().all(Refusal::is_mendable) {
            (self.reviewer.progress)(&format!(
                "the reply was refused ({}); asking once more",
                text::joined(verdict.refusals.iter().map(|refusal| refusal.rule))
            ));
            let first = save(subject, &reply)?;
            let reasons = verdict.refusals.iter().map(|it| format!("{}: {}", it.rule, it.message));
            (verdict, reply) =
                self.attempt(&with_reasons(prompt, &reply, reasons), &mut hearing).map_err(
                    |error| error.noting(format_args!("the refused reply is in {first}")),
                )?;
            let _ = fs_err::remove_file(first);
        }
        if hearing.room.was_edited() {
            verdict.warnings.push(
                "the reviewer edited the room; the verdict is about the change without those edits"
                    .to_owned(),
            );
        }
        if !verdict.recorded {
            let path = save(subject, &reply)?;
            let record = subject.next("fix the saved reply, and record it", "verdict");
            verdict.next.pop();
            verdict.next.push(record.with([
                "--by-agent",
                "--change",
                &hearing.room.change_id,
                "-F",
                &path,
            ]));
            verdict.saved_reply = Some(path);
        }
        Ok(verdict)
    }

    /// One start of the deciding reviewer: what became of its reply, and the reply.
    fn attempt(&self, prompt: &str, hearing: &mut Hearing) -> Result<(Verdict, String)> {
        let Launch { subject, reviewer, args } = *self;
        let reply = reviewer.ask("the reviewer", &hearing.room.path, prompt);
        let reply = reply.map_err(|error| error.noting("nothing was recorded"))?;
        hearing.usage.add(&reply.usage);
        let submission = Submission {
            text: reply.text,
            change: Some(hearing.room.change_id.clone()),
            reviewer: Some(args.reviewer.clone().unwrap_or_else(|| reviewer.program.name())),
            by_agent: true,
            cut: hearing.cut.clone(),
            sign: args.sign,
            ask: args.ask.clone(),
            prompt_hash: Some(text::digest(prompt)),
            usage: Some(hearing.usage.clone()).filter(|usage| !usage.is_empty()),
            ..Submission::default()
        };
        match self.record(&submission, hearing) {
            Ok(verdict) => Ok((verdict, submission.text)),
            // A review can take an hour, so not even our own failure may lose it.
            Err(error) => Err(match save(subject, &submission.text) {
                Ok(path) => error.noting(format_args!("the reply is in {path}")),
                Err(_) => error,
            }),
        }
    }

    fn record(&self, submission: &Submission, hearing: &Hearing) -> Result<Verdict> {
        process::check_interrupt()?;
        let subject = self.subject;
        // Another run on this change shares the pin, and removes it when it is done.
        if let Some(commit) = hearing.pinned {
            let change = subject.measured()?;
            SnapshotRef::pinned(&change.id).point_at(&change.repo, commit)?;
        }
        let submit =
            |it: &Submission| submit(&subject.workspace.reopened(), &named_selection(subject), it);
        if !hearing.of_parts.has_objections() {
            return submit(submission);
        }
        let tried = submit(&Submission { dry_run: true, ..submission.clone() })?;
        let open = hearing.of_parts.unanswered(&submission.text, &tried.findings);
        if matches!(tried.route, Some(Route::Accept | Route::SecondReview)) && !open.is_empty() {
            let named = open.iter().map(|(number, finding)| {
                let said = format!("{} {}", finding.place(), finding.text());
                format!("finding {number} ({})", text::clipped(said.trim(), 200))
            });
            let message = format!(
                "the review accepts, and leaves the parts' objections unanswered: {}; raise each, or write `Dismissed N: the reason`",
                text::joined(named)
            );
            return Verdict::refused(subject, "parts", message);
        }
        let adopted = open.into_iter().map(|(_, finding)| finding.clone()).collect();
        submit(&Submission { adopted, ..submission.clone() })
    }
}

fn save(subject: &Subject, reply: &str) -> Result<String> {
    let name = format!("review-brief/refused/{}.md", text::short_digest(reply, 12));
    let path = subject.measured()?.repo.common_dir().join(name);
    disk::replace(&path, reply.as_bytes(), 0o666)?;
    Ok(path.display().to_string())
}
