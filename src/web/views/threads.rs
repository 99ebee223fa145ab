//! Findings and the reader's comments. They travel apart from the patches, and the script puts each
//! under its line.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::{Scene, markdown, name_of, one_line, plain};
use crate::commands::feedback::Finding;
use crate::git::RepoPath;
use crate::model::raised::Level;
use crate::model::review::LineRange;
use crate::model::rounds::Said;
use crate::support::error::Result;
use crate::support::text::{self, count, joined};
use crate::web::draft::{Comment, Kind, Note};
use crate::web::page_files::key;

/// All that can change while the page is open.
pub fn news(scene: &Scene, has_moved_on: bool) -> Result<Value> {
    let (review, draft) = (&*scene.review, &scene.draft);
    let (findings, comments) = (&review.feedback.findings, draft.comments(review)?);
    let of_findings = findings.iter().map(|it| (it.finding.id.as_str(), finding(scene, it)));
    let threads = of_findings.chain(comments.iter().map(|it| (it.id, comment(it))));
    let read = scene.list().files.iter().filter(|file| draft.has_read(file));
    let verdicts = review.feedback.reviews.iter().map(|it| &it.record);
    Ok(json!({
        "moved": has_moved_on,
        "threads": Vec::from_iter(threads.map(|(id, html)| json!({ "id": id, "html": html.into_string() }))),
        "list": list(scene, &comments).into_string(),
        "pending": comments.len() + draft.closings(review).len(),
        "read": Vec::from_iter(read.map(|file| key(file.path()))),
        "ticked": draft.ticked,
        "unpublished": review.has_unpublished,
        // It changes whenever the gate's answer may have.
        "stamp": joined(verdicts.chain(findings.iter().map(|it| &it.finding.id))),
    }))
}

fn tone_of_level(finding: &Finding) -> &'static str {
    match finding.finding.level {
        _ if !finding.open => "",
        Level::Blocker => "bad",
        _ => "warn",
    }
}

fn tone_of_kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Blocker => "bad",
        Kind::Important => "warn",
        _ => "",
    }
}

fn list(scene: &Scene, comments: &[Comment]) -> Markup {
    let (findings, closings) =
        (&scene.review.feedback.findings, scene.draft.closings(&scene.review));
    let entry = |id: &str,
                 badge: Markup,
                 path: Option<&RepoPath>,
                 line: Option<usize>,
                 text: &str| {
        html! {
            li { button.entry type="button" data-do="show-thread" data-thread=(id) title=[path.map(name_of)] {
                span.name { (badge) " " @match path {
                    Some(path) => { (plain(&path.name())) @if let Some(line) = line { span.faint { ":" (line) } } }
                    None => "The whole change",
                } }
                (one_line(&text::clipped(opening(text), 140)))
            } }
        }
    };
    html! {
        @for (is_open, title) in [(true, "Open findings"), (false, "Comments that hold nothing up")] {
            @if findings.iter().any(|it| it.open == is_open) {
                div.recorded {
                    p.eyebrow { (title) }
                    ul { @for listed in findings.iter().filter(|it| it.open == is_open) {
                        @let it = &listed.finding;
                        @let badge = html! { span.badge.(tone_of_level(listed)) { (plain(&it.severity.to_lowercase())) }
                            @if closings.iter().any(|(id, _)| **id == it.id) { " " span.badge.good { "closing" } }
                            @else if !it.replies.is_empty() { " " span.badge { "answered" } }
                        };
                        (entry(&it.id, badge, it.file.as_ref(), it.line.or(it.last_line), &it.text))
                    } }
                }
            }
        }
        @if !comments.is_empty() {
            p.eyebrow { "Your draft" }
            ul { @for it in comments {
                @let badge = html! { span.badge.(tone_of_kind(it.note.kind)) { (it.note.kind.word()) } };
                (entry(it.id, badge, it.path.as_ref(), it.lines.map(|lines| lines.first), &it.note.text))
            } }
        }
        @if !scene.review.earlier.is_empty() {
            p.empty { button.link type="button" data-do="show-earlier" { "Show the earlier conversation" } }
        } @else if findings.is_empty() && comments.is_empty() {
            p.empty { "No comments yet. Click a line's number to write one." }
        }
    }
}

/// The first paragraph, up to any block of code.
fn opening(text: &str) -> &str {
    text.split("\n\n")
        .flat_map(|it| it.split("```"))
        .find(|it| !it.trim().is_empty())
        .unwrap_or(text)
}

/// The box in which a note is typed. `before` stands at the start of its last line.
fn editor(label: &str, text: &str, before: Markup, buttons: Markup) -> Markup {
    html! {
        div.editor {
            // A parser drops one line break after the tag.
            textarea rows="3" aria-label=(label) placeholder={ (label) ", in Markdown" } { "\n" (text) }
            p.notice.bad.refusal role="alert" hidden {}
            div.editor-foot { (before) span.saved {} (buttons) }
        }
    }
}

pub fn blank_comment() -> Markup {
    comment(&Comment {
        id: "",
        note: &Note::default(),
        path: None,
        lines: None,
        is_outdated: false,
    })
}

fn comment(it: &Comment) -> Markup {
    let kinds = html! {
        div.segments.kinds role="radiogroup" aria-label="Kind of comment" {
            @for kind in Kind::OF_COMMENTS {
                label.(tone_of_kind(kind)) title=(if kind.needs_a_fix() { "It has to be fixed" } else { "It holds nothing up" }) {
                    input type="radio" name={ "kind-" (it.id) } value=(kind.word()) checked[kind == it.note.kind];
                    (kind.word())
                }
            }
        }
    };
    let buttons = html! {
        button type="button" data-do="discard" { "Delete" }
        button.primary type="button" data-do="done" title="Ctrl+Enter" { "Done" }
    };
    let removed = it.note.place.as_ref().and_then(|place| place.removed_line);
    html! {
        article.thread.draft tabindex="-1" aria-label="Your comment" data-id=(it.id) data-kind=(it.note.kind.word())
            data-path=[it.path.as_ref().map(key)] data-first=[it.lines.map(|lines| lines.first)]
            data-line=[it.lines.map(|lines| lines.last)] data-removed=[removed] {
            div.thread-head {
                span.badge.kind.(tone_of_kind(it.note.kind)) { (it.note.kind.word()) }
                b { "Your draft" }
                span.faint.where { @match it.lines {
                    _ if it.is_outdated => "on code that has changed since",
                    Some(_) if removed.is_some() => "on removed code",
                    Some(LineRange { first, last }) if first < last => { "on lines " (first) "–" (last) },
                    Some(lines) => { "on line " (lines.first) },
                    None if it.path.is_some() => "on this file",
                    None => "on the whole change",
                } }
                span.tools.unless-editing {
                    button.link type="button" data-do="edit" { "Edit" }
                    button.link type="button" data-do="discard" { "Delete" }
                }
            }
            @if let Some(quote) = it.quote().filter(|_| it.is_outdated) { pre.quote { (text::escaped_lines(quote)) } }
            div.unless-editing { (markdown::words(&it.note.text)) }
            (editor("Your comment", &it.note.text, kinds, buttons))
        }
    }
}

fn finding(scene: &Scene, listed: &Finding) -> Markup {
    let (it, reader) = (&listed.finding, &scene.review.reader);
    let note = scene
        .draft
        .notes
        .get(&it.id)
        .cloned()
        .unwrap_or(Note { kind: Kind::Reply, ..Note::default() });
    let is_closed = scene.draft.closings(&scene.review).iter().any(|(id, _)| **id == it.id);
    let lines = super::lines_of(it);
    let path = it.file.as_ref().filter(|path| scene.file(path, false).is_ok());
    let answer = |kind: Kind, title: &str, hint: &str| {
        html! { button.small type="button" data-do="answer" data-kind=(kind.word()) title=(hint) { (title) } }
    };
    let buttons = html! {
        button type="button" data-do="discard" { "Cancel" }
        button.primary type="button" data-do="done" title="Ctrl+Enter" {
            span.if-reply { "Send reply" } span.if-waive { "Waive it" } span.if-refute { "Refute it" }
        }
    };
    let hint = html! { span.faint {
        span.if-reply { "The next reviewer reads this." }
        span.if-waive { "Say why it needs no fix." }
        span.if-refute { "Say why the finding was never true." }
    } };
    html! {
        article.thread.finding.settled[is_closed].editing[!is_closed && !note.text.is_empty()] tabindex="-1"
            aria-label={ "Finding " (it.id) } data-id=(it.id) data-kind=(note.kind.word())
            data-path=[path.map(key)] data-first=[lines.map(|it| it.first)] data-line=[lines.map(|it| it.last)] {
            div.thread-head {
                span.badge.(tone_of_level(listed)) { (plain(&it.severity.to_lowercase())) }
                b { (plain(it.by.as_deref().unwrap_or("An earlier round"))) }
                @if it.by_agent { span.badge { "agent" } }
                span.faint {
                    "round " (it.round)
                    @if path.is_none() { ", on " (plain(&it.place())) }
                    @else if it.line_gone { ", on code that has changed since" }
                    @else if let Some(LineRange { first, last }) = lines.filter(|it| it.first < it.last) { ", on lines " (first) "–" (last) }
                    @if !listed.open { ", holds nothing up" }
                }
                code.faint.tools { (it.id) }
            }
            @if let Some(code) = scene.review.code_as_cited(it) { pre.quote { (text::escaped_lines(&code)) } }
            (markdown::words(&it.text))
            @if !listed.details.is_empty() { (markdown::words(&listed.details)) }
            @for said in &it.replies { (reply(said)) }
            @if !it.looks_fixed_to.is_empty() {
                p.reply.faint { "It looks fixed to " (count(it.looks_fixed_to.len(), "agent")) ": " (plain(&joined(&it.looks_fixed_to))) }
            }
            div.thread-foot.unless-editing {
                @if is_closed {
                    span.badge.good { @if note.kind == Kind::Resolve { "resolved" } @else { "refuted" } }
                    span.faint { "when you finish the review" @if note.kind == Kind::Refute { ": " (plain(&text::one_line(&note.text))) } }
                    button.link type="button" data-do="undo" { "Undo" }
                } @else {
                    (answer(Kind::Reply, "Reply", "Answer it (r)"))
                    @if reader.may_resolve.contains(&it.id) { (answer(Kind::Resolve, "Resolve", "It is fixed (d)")) }
                    @if reader.may_close.contains(&it.id) {
                        (answer(Kind::Refute, "Refute", "The finding was never true"))
                        (answer(Kind::Waive, "Waive", "It is true, and needs no fix"))
                    }
                }
            }
            (editor("Your answer", &note.text, hint, buttons))
        }
    }
}

pub(super) fn reply(said: &Said) -> Markup {
    html! {
        div.reply {
            b { (plain(&said.by)) }
            @if !said.independent { " " span.badge { "author" } }
            @if said.unsigned { " " span.badge.warn { "not signed" } }
            (markdown::words(&said.text))
        }
    }
}
