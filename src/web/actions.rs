//! All that a POST can do: keep something in the draft, or run the command that records it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::draft::{Comment, Draft, Kind, Note, Place, Preferences, SUMMARY};
use super::http::Request;
use super::page_files::path_of;
use super::review::{MOST_QUOTED_LINES, Review};
use super::site::Site;
use crate::commands::publish::{self, Post, PublishFlag};
use crate::commands::reply::ReplyArgs;

use crate::commands::verdict::form::{self, Answer, Form, Target};
use crate::commands::verdict::{self, Submission, Verdict};
use crate::commands::waive::WaiveArgs;
use crate::commands::{Command, Output, remark};
use crate::git::RepoPath;
use crate::model::review::{Anchor, LineRange};
use crate::model::verdict::Decision;
use crate::support::error::{Context, Error, Result};
use crate::support::text;

const MOVED_ON: &str = "The code has changed since this page was loaded, so nothing was recorded. \
    Load the new code; your draft is kept.";

pub fn answer(site: &mut Site, request: &Request) -> Result<Value> {
    let review = site.shown(&request.query)?;
    let draft = Draft::file(&review);
    match request.path.as_str() {
        "read" => draft.update(|draft| mark(draft, &review, read(request)?))?,
        "tick" => draft.update(|draft| read(request).map(|switch| tick(draft, switch)))?,
        "note" => return draft.update(|draft| save(draft, &review, read(request)?)),
        "preferences" => Preferences::file(&review.change.repo).update(|preferences| {
            *preferences = read(request)?;
            Ok(())
        })?,
        "send" => {
            let Send { id } = read(request)?;
            let warnings = draft.update(|draft| send(site, &review, draft, &id))?;
            site.look_again();
            return Ok(json!({ "warnings": warnings }));
        }
        "verdict" => {
            let finish: Finish = read(request)?;
            site.fetch_anew();
            site.look_again();
            let typed = draft.read()?;
            let (replies, mut warnings) = (typed.unsent(&review, Kind::Reply), Vec::new());
            if !replies.is_empty() {
                // They go first, since a finding that is closed takes no reply.
                submit(site, &review, &typed, &finish, true)?;
            }
            for id in replies {
                warnings.extend(draft.update(|draft| send(site, &review, draft, id))?);
            }
            let (id, more) = draft.update(|draft| record(site, &review, draft, &finish))?;
            site.notices = [warnings, more].concat();
            if finish.publish {
                let outcome = publish(site, &review, Post::Verdict(&id));
                site.notices.extend(outcome.unwrap_or_else(|error| {
                    vec![format!("Your verdict is recorded here, and is not published: {error}")]
                }));
            }
        }
        "publish" => {
            let warnings = publish(site, &review, Post::UsersLatest)?;
            site.look_again();
            return Ok(json!({ "warnings": warnings }));
        }
        _ => return Err(Error::not_found("there is nothing at this address")),
    }
    Ok(json!({}))
}

fn read<T: DeserializeOwned>(request: &Request) -> Result<T> {
    serde_json::from_slice(&request.body).context("the request is not as the page sends it")
}

/// Switches something on or off: a file by its key, or a criterion by its digest.
#[derive(Deserialize)]
struct Switch {
    key: String,
    on: bool,
}

fn mark(draft: &mut Draft, review: &Review, Switch { key, on }: Switch) -> Result<()> {
    let path = path_of(&key)?;
    let file = review.whole.find(&path).or_else(|| review.since.as_ref()?.list.find(&path));
    let file = file.ok_or_else(|| Error::not_found(format!("{path} is not in the change")))?;
    match on {
        true => draft.read.insert(path, file.mark.clone()),
        false => draft.read.remove(&path),
    };
    Ok(())
}

fn tick(draft: &mut Draft, Switch { key, on }: Switch) {
    match on {
        true => draft.ticked.insert(key),
        false => draft.ticked.remove(&key),
    };
}

/// A note as it stands in one tab. With no text it is deleted, unless it resolves a finding.
#[derive(Deserialize)]
struct Typed {
    id: String,
    kind: Kind,
    text: String,
    /// The text that this tab last had from the draft.
    was: String,
    /// The tab's name and a rising number, since its saves may arrive out of order.
    by: (String, u64),
    on: Option<TypedPlace>,
}

#[derive(Deserialize)]
struct TypedPlace {
    path: String,
    first: Option<usize>,
    last: Option<usize>,
    quote: String,
    removed_line: Option<usize>,
}

/// If another tab has written other words meanwhile, both are kept, and the answer has those words.
fn save(draft: &mut Draft, review: &Review, typed: Typed) -> Result<Value> {
    let mut note = draft.notes.get(&typed.id).cloned().unwrap_or_default();
    let is_from_here = note.saved_by.0 == typed.by.0;
    if is_from_here && note.saved_by.1 > typed.by.1 {
        return Ok(json!({}));
    }
    let is_unseen = !is_from_here && note.text != typed.was && !typed.text.contains(&note.text);
    let theirs = is_unseen.then(|| format!("{}\n\n", note.text));
    note.text = theirs.clone().unwrap_or_default() + &typed.text;
    (note.kind, note.saved_by) = (typed.kind, typed.by);
    if note.place.is_none() {
        note.place = typed.on.map(|on| place(review, on)).transpose()?;
    }
    match note.text.is_empty() && note.kind != Kind::Resolve {
        true => draft.notes.remove(&typed.id),
        false => draft.notes.insert(typed.id, note),
    };
    Ok(json!({ "theirs": theirs }))
}

fn place(review: &Review, on: TypedPlace) -> Result<Place> {
    let path = path_of(&on.path)?;
    let cited = review.cited_version(&path)?;
    let lines = on.first.zip(on.last).filter(|(first, last)| (1..=*last).contains(first));
    let lines = lines.map(|(first, last)| LineRange { first, last: last.min(u32::MAX as usize) });
    let lines = lines.filter(|lines| lines.first <= lines.last);
    let anchor =
        cited.zip(lines).map(|((blob, content), it)| Anchor::new(blob, &content, it.first));
    let quote = Vec::from_iter(on.quote.lines().take(MOST_QUOTED_LINES)).join("\n");
    Ok(Place { path, lines, anchor, quote, removed_line: on.removed_line })
}

#[derive(Deserialize)]
struct Send {
    /// The finding's.
    id: String,
}

/// Records the reply or the waiver that is in the draft. Returns the command's warnings.
fn send(site: &Site, review: &Review, draft: &mut Draft, id: &str) -> Result<Vec<String>> {
    let Note { kind, text, .. } = draft.notes.remove(id).unwrap_or_default();
    let message = remark::words(&text).map_err(Error::refused)?;
    let (finding, selection, who) = (id.to_owned(), review.selection.clone(), site.who.clone());
    let (workspace, publish) = (site.workspace.reopened(), PublishFlag::default());
    let output =
        match kind {
            Kind::Reply => ReplyArgs { finding, message, selection, who, publish }
                .run(&workspace, site.console),
            Kind::Waive => WaiveArgs { finding, message, selection, who, publish }
                .run(&workspace, site.console),
            _ => Err(Error::refused("that is recorded with your verdict")),
        };
    Ok(news_in(output?, review))
}

/// What a command warns of, less what the page shows anyway.
fn news_in(output: Output, review: &Review) -> Vec<String> {
    let said = output.findings.into_iter().chain(output.warnings);
    said.filter(|warning| !review.warnings.contains(warning)).collect()
}

#[derive(Deserialize)]
struct Finish {
    /// `None` leaves it undecided.
    decision: Option<Decision>,
    #[serde(default)]
    publish: bool,
    /// Whether it is only about the files that the reader owns.
    #[serde(default)]
    own_files: bool,
}

/// Records the verdict, and takes from the draft what went into it. Returns its id and its warnings.
fn record(
    site: &Site,
    review: &Review,
    draft: &mut Draft,
    finish: &Finish,
) -> Result<(String, Vec<String>)> {
    let verdict = submit(site, review, draft, finish, false)?;
    let closed = Vec::from_iter(draft.closings(review).into_iter().map(|(id, _)| id.clone()));
    draft
        .notes
        .retain(|id, note| note.kind.severity().is_none() && id != SUMMARY && !closed.contains(id));
    let (id, untracked) = (verdict.record.clone().unwrap_or_default(), verdict.untracked_warning());
    Ok((id, news_in(verdict.into_output().warnings(untracked), review)))
}

/// Hands the draft to `verdict`. A refusal is an error.
fn submit(
    site: &Site,
    review: &Review,
    draft: &Draft,
    finish: &Finish,
    dry_run: bool,
) -> Result<Verdict> {
    let (comments, closings) = (draft.comments(review)?, draft.closings(review));
    let summary = text::with_lf(draft.summary().trim().to_owned());
    let says_why = comments.iter().any(|it| it.note.kind.needs_a_fix());
    match finish.decision {
        _ if !summary.is_empty() => {}
        Some(Decision::Reject) if !says_why => {
            return Err(Error::refused(
                "Say what has to change, in the summary or in an important comment.",
            ));
        }
        None if comments.is_empty() && closings.is_empty() => {
            return Err(Error::refused("There is no comment to record yet."));
        }
        _ => {}
    }
    let answer = |(id, note): &(&String, &Note)| match note.kind {
        Kind::Resolve => Answer::Resolved { id: (*id).clone() },
        _ => Answer::Refuted { id: (*id).clone(), reason: note.text.clone() },
    };
    let form = Form {
        decision: finish.decision,
        summary,
        comments: comments.iter().filter_map(as_in_a_form).collect(),
        answers: closings.iter().map(answer).collect(),
    };
    let (reviewer, sign) = (site.who.reviewer.clone(), site.who.sign);
    let submission = Submission { reviewer, sign, dry_run, ..form.submission(&review.change.id) };
    let mut selection = review.selection.clone();
    let own_files = review.whole.readers_part();
    if finish.own_files && !own_files.is_empty() {
        selection.paths = own_files.iter().map(|file| exact_pathspec(file.path())).collect();
    }
    let verdict = verdict::submit(&site.workspace.reopened(), &selection, &submission)?;
    let reasons = Vec::from_iter(verdict.refusals.iter().map(|refusal| refusal.message.as_str()));
    match reasons[..] {
        [] => Ok(verdict),
        _ if verdict.change_id != review.change.id => Err(Error::refused(MOVED_ON)),
        _ => Err(Error::refused(format!("Nothing was recorded: {}", reasons.join("; ")))),
    }
}

/// Names this file and no other, although its name may read as a pattern, as `[id].tsx` does.
fn exact_pathspec(path: &RepoPath) -> OsString {
    let escaped = path
        .bytes()
        .iter()
        .flat_map(|byte| b"*?[\\".contains(byte).then_some(b'\\').into_iter().chain([*byte]));
    OsString::from_vec(b":/".iter().copied().chain(escaped).collect())
}

fn as_in_a_form(comment: &Comment) -> Option<form::Comment> {
    let mut text = comment.note.text.trim().to_owned();
    if let (Some(place), None) = (&comment.note.place, &comment.path) {
        text += &format!("\n\nAbout {}, which is gone.", place.path);
    }
    if let Some(quote) = comment.quote() {
        let quoted = String::from_iter(quote.lines().map(|line| format!("\n    {line}")));
        let which =
            if comment.is_outdated { "code, which has changed since" } else { "removed code" };
        text += &format!("\n\nAbout this {which}:\n{quoted}");
    }
    let on = match (comment.path.clone(), comment.lines) {
        (Some(path), Some(lines)) => Target::Lines(path, lines),
        (Some(path), None) => Target::File(path),
        (None, _) => Target::Change,
    };
    Some(form::Comment { on, severity: comment.note.kind.severity()?, text })
}

/// Returns the warnings.
fn publish(site: &Site, review: &Review, post: Post) -> Result<Vec<String>> {
    let remote =
        review.remote.as_ref().ok_or_else(|| Error::new("this repository has no remote"))?;
    let workspace = site.workspace.reopened();
    Ok(publish::publish(&workspace, remote, &review.selection, post, site.console)?.warnings)
}
