//! From an item to a recorded verdict, with a reviewer that we start in a room.

use std::path::Path;
use std::time::Duration;

use super::reviewer::{Reviewer, with_reasons};
use super::{Room, layers};
use crate::integrations::protocol;
use crate::ledger::SnapshotRef;
use crate::model::brief::{Brief, Reach};
use crate::model::checks::Outcome;
use crate::model::item::ItemKind;
use crate::model::review::Refusal;
use crate::render;
use crate::session::{BriefOptions, Request, Session, Submission, Verdict, submit};
use crate::support::error::{Error, Next, Result};
use crate::support::process::{self, Progress};
use crate::support::{disk, markdown, text};

pub struct Launch {
    pub command: Option<String>,
    pub reviewer: Option<String>,
    pub ask: Option<String>,
    pub timeout: Duration,
}

pub fn run(session: &Session, launch: &Launch, progress: Progress) -> Result<Verdict> {
    let change = session.measured()?;
    // Never from a committed file: checking out a branch must not choose what program runs.
    let Some(command) = launch.command.as_deref().or(change.repo.config.get("reviewBrief.command"))
    else {
        let set = Next::new(
            "name a program that reads a prompt on stdin and replies on stdout",
            ["git", "config", "reviewBrief.command", "COMMAND"],
        );
        return Err(Error::new("no reviewer: give --command, or set reviewBrief.command").then(set));
    };
    if let Some(refused) = refusal_before_launch(session)? {
        return Ok(refused);
    }
    process::check_interrupt()?;
    let pin = SnapshotRef::pinned(&change.id);
    let was_pinned = pin.read(&change.repo).is_some();
    let folder = disk::scratch_folder()?;
    let verdict = review(
        session,
        folder.path(),
        Reviewer { command, timeout: launch.timeout, progress },
        launch,
    );
    disk::remove_all(folder);
    // A refused reply can still be mended and recorded against the pin.
    if !was_pinned && !verdict.as_ref().is_ok_and(|verdict| verdict.saved_reply.is_some()) {
        let _ = pin.remove(&change.repo);
    }
    // Ctrl-C also ends a git that we are waiting for, whose complaint would hide the cause.
    verdict.or_else(|error| process::check_interrupt().and(Err(error)))
}

/// A review that could not end in a pass is not worth paying for.
fn refusal_before_launch(session: &Session) -> Result<Option<Verdict>> {
    if let Err(why) = protocol::layers(session.protocol, &session.project.settings) {
        return session.refuse("layers", why.to_owned()).map(Some);
    }
    let checks = session.check_states()?;
    let unrun: Vec<_> =
        checks.iter().filter(|check| check.required && check.outcome == Outcome::NotRun).collect();
    if unrun.is_empty() || session.measured()?.is_empty() {
        return session.refuse_if_empty();
    }
    let refused = session.refuse(
        "checks",
        format!(
            "not run on this change: {}",
            text::joined(unrun.iter().map(|check| format!("`{}`", check.command)))
        ),
    )?;
    Ok(Some(Verdict { next: session.verify_first()?.into_iter().collect(), ..refused }))
}

fn review(
    session: &Session,
    folder: &Path,
    reviewer: Reviewer,
    launch: &Launch,
) -> Result<Verdict> {
    let options = BriefOptions {
        patch: false,
        blind: true,
        reach: Reach::Run,
        has_ask: launch.ask.is_some(),
    };
    let brief = session.brief(BriefOptions { patch: true, ..options })?;
    let room = Room::build(session, &folder.join("room"), options)?;
    // Another run on this change shares the pin, and removes it when it is done.
    let (repo, pin) = (&session.measured()?.repo, SnapshotRef::pinned(&room.change_id));
    let pinned = pin.read(repo).map(|(_, commit, _)| commit);
    let pin_again = || pinned.map_or(Ok(()), |commit| pin.point_at(repo, commit));
    let layers = protocol::layers(session.protocol, &session.project.settings).unwrap_or_default();
    let found = (!layers.is_empty())
        .then(|| layers::findings(session, &brief, &layers, reviewer))
        .transpose()?;
    let prompt = prompt(session, &brief, launch.ask.as_deref(), found.as_deref());

    // The item is named, because the author may switch branches while the reviewer works.
    let request = Request {
        item: (session.item.kind != ItemKind::Branch).then(|| session.item.id.clone()),
        is_for_a_brief: false,
        ..session.request.clone()
    };
    let attempt = |prompt: &str| -> Result<(Verdict, String)> {
        let submission = Submission {
            text: reviewer.ask("the reviewer", &room.path, prompt)?,
            change: Some(room.change_id.clone()),
            reviewer: Some(launch.reviewer.clone().unwrap_or_else(|| reviewer.name())),
            ask: launch.ask.clone(),
            prompt_hash: Some(text::digest(prompt)),
            ..Submission::default()
        };
        process::check_interrupt()?;
        // A review can take an hour, so not even our own failure may lose it.
        let saved = |error: Error| {
            save(session, &submission.text).map_or(error.clone(), |path| Error {
                message: format!("{error}; the reply is in {path}"),
                ..error
            })
        };
        let verdict = pin_again().and_then(|()| submit(&request, &submission));
        Ok((verdict.map_err(saved)?, submission.text))
    };
    let (mut verdict, mut reply) = attempt(&prompt)?;
    if !verdict.refusals.is_empty() && verdict.refusals.iter().all(Refusal::is_mendable) {
        (reviewer.progress)(&format!(
            "the reply was refused ({}); asking once more",
            text::joined(verdict.refusals.iter().map(|refusal| refusal.rule))
        ));
        let first = save(session, &reply)?;
        let reasons =
            verdict.refusals.iter().map(|refusal| format!("{}: {}", refusal.rule, refusal.message));
        (verdict, reply) = attempt(&with_reasons(&prompt, &reply, reasons)).map_err(|error| {
            Error { message: format!("{error}; the refused reply is in {first}"), ..error }
        })?;
        let _ = fs_err::remove_file(first);
    }
    verdict.warnings.extend(room.was_edited().then(|| {
        "the reviewer edited the room; the verdict is about the change without those edits"
            .to_owned()
    }));
    if !verdict.recorded {
        let path = save(session, &reply)?;
        verdict.next.pop();
        verdict.next.push(session.next("mend the saved reply, and record it", "verdict").with([
            "--change",
            &room.change_id,
            "-F",
            &path,
        ]));
        verdict.saved_reply = Some(path);
    }
    Ok(verdict)
}

fn prompt(session: &Session, brief: &Brief, ask: Option<&str>, found: Option<&str>) -> String {
    let mut prompt = protocol::prompt(session.protocol);
    prompt += "\nYour working directory is a checkout of the change. `git diff base change` shows it, and you may run its tests.\n";
    prompt.extend(ask.map(|ask| {
        format!(
            "\n# What this round asks of you\n\n{}",
            markdown::fenced("text", &text::escaped_lines(ask))
        )
    }));
    prompt.extend(found.map(|found| format!("\n{found}")));
    prompt + &format!("\n# The brief\n\n{}", markdown::fenced("text", &render::plain(brief, &[])))
}

fn save(session: &Session, reply: &str) -> Result<String> {
    let path = session
        .measured()?
        .repo
        .common_dir()
        .join(format!("review-brief/refused/{}.md", text::short_digest(reply, 12)));
    disk::replace(&path, reply.as_bytes(), 0o666)?;
    Ok(path.display().to_string())
}
