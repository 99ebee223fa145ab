//! The page of one review: its bar, its frame, and its dialogs.

use std::collections::HashSet;

use maud::{Markup, html};

use super::verdicts::Account;
use super::{
    Icon, Scene, counts, document, encoded, files, icon_button, overview, plain, sidebar, threads,
    verdicts,
};
use crate::support::error::Result;
use crate::support::text::count;

/// What the dialog behind `?` lists. `assets/keys.js` binds them.
const KEYS: [(&str, &[(&str, &str)]); 3] = [
    (
        "Move",
        &[
            ("j k", "Next or previous line"),
            ("n p", "Next or previous edit"),
            ("] [", "Next or previous file"),
            ("N P", "Next or previous comment"),
            ("h l", "Left or right side"),
            ("g", "Top of the page"),
            ("f", "Filter the files"),
            ("/", "Search the whole tree"),
        ],
    ),
    (
        "Read",
        &[
            ("v", "Mark the file as read, and go on"),
            ("e", "More context"),
            ("x", "The whole file"),
            ("o", "Fold or unfold the file"),
            ("m", "Preview Markdown or SVG"),
            ("s", "Side by side"),
            ("w", "Ignore white space"),
            ("a", "All changes, or only the new"),
            ("1–9", "Tick a criterion, by its number"),
            ("b t", "Sidebar; light or dark"),
        ],
    ),
    (
        "Write",
        &[
            ("c", "Comment on the line or the file"),
            ("J K", "Select more lines"),
            ("C", "Comment on the whole change"),
            ("Alt+1–5", "Its kind, while typing"),
            ("Ctrl+Enter", "Done, or send"),
            ("r d", "Reply to a finding; resolve it"),
            ("F", "Finish the review"),
            ("Esc", "Leave; nothing typed is lost"),
        ],
    ),
];

pub fn review(
    scene: &Scene,
    dark: Option<bool>,
    notices: &[String],
    account: Option<Account>,
) -> Result<Markup> {
    let head = html! {
        script type="module" src="main.js" {}
    };
    let body = html! {
        body data-query=(scene.query()) {
            a.skip href="#files" { "Skip to the patches" }
            (bar(scene))
            div.frame {
                (sidebar::frame(scene))
                main {
                    @for notice in notices { p.notice.warn role="alert" { (plain(notice)) } }
                    @if let Some(account) = account { (verdicts::with_account(scene, account)) }
                    (overview::all(scene))
                    (toolbar(scene))
                    div #files tabindex="-1" { (files::all(scene)?) }
                    section.card.end aria-labelledby="end-title" {
                        h2 #end-title { "That was the last file" }
                        div #related {}
                        p.actions {
                            button type="button" data-do="comment-on-change" { "Comment on the whole change" }
                            (finish_button(scene))
                        }
                    }
                }
            }
            div #alerts role="alert" {
                p #moved.notice.warn hidden {
                    "The code has changed since this page was loaded. Your draft is kept. "
                    button type="button" data-do="reload" { "Load the new code" }
                }
                p #trouble.notice.bad hidden {}
                p #toast.notice hidden {}
            }
            dialog #viewer aria-label="File" {}
            dialog #finish aria-labelledby="finish-title" {}
            (help())
            template #new-comment { (threads::blank_comment()) }
        }
    };
    Ok(document(scene.review.title(), dark, head, body))
}

/// It loads the whole page as soon as it is on the screen, and stays there until that has come.
pub fn first_look(scene: &Scene, dark: Option<bool>, files: usize) -> Result<Markup> {
    let body = html! {
        body {
            header.bar { h1 { (plain(scene.review.title())) } }
            div.frame {
                aside #sidebar {}
                main {
                    p.card role="status" { "Reading " (count(files, "changed file")) ". These are the first." }
                    div inert { (files::group(scene, 0..usize::MAX)?) }
                }
            }
        }
    };
    let head = html! { meta http-equiv="refresh" content="0"; };
    Ok(document(scene.review.title(), dark, head, body))
}

fn bar(scene: &Scene) -> Markup {
    let (brief, files) = (&scene.review.brief, &scene.list().files);
    let read = files.iter().filter(|file| scene.draft.has_read(file)).count();
    html! {
        header.bar {
            (icon_button(Icon::Sidebar, "sidebar", "Show or hide the sidebar (b)"))
            a.crumb href="queue" title="All branches that are waiting" { "Queue" }
            h1 { (plain(scene.review.title())) }
            a #state href="#overview" {}
            @if brief.details.round > 1 { span.badge { "round " (brief.details.round) } }
            span.progress {
                progress #progress value=(read) max=(files.len()) aria-label="Files read" {}
                span { span #read-count { (read) } " of " (files.len()) " read" }
            }
            (icon_button(Icon::Contrast, "theme", "Light or dark (t)"))
            button.quiet type="button" data-do="help" aria-label="Keys" title="Keys (?)" { "?" }
            button #publish type="button" data-do="publish" hidden[!scene.review.has_unpublished]
                title="This clone has verdicts or replies that nobody else can see yet" { "Publish" }
            (finish_button(scene))
        }
    }
}

fn finish_button(scene: &Scene) -> Markup {
    let reader = &scene.review.reader;
    let is_due = reader.verdict.is_none() && reader.pass_is_void.is_none();
    html! {
        button.primary[is_due] type="button" data-do="finish" title="Approve, or request changes (F)" {
            @if reader.verdict.is_some() { "Review again" } @else if reader.pass_is_void.is_some() && reader.is_author { "Review it yourself" } @else { "Finish review" }
            span.count data-count="pending" {}
        }
    }
}

fn toolbar(scene: &Scene) -> Markup {
    let files = &scene.list().files;
    let added = files.iter().filter_map(|file| file.listed.added).sum();
    let removed = files.iter().filter_map(|file| file.listed.removed).sum();
    let shown: HashSet<_> = files.iter().map(|file| file.path()).collect();
    let others = scene.review.whole.files.iter().filter(|file| !shown.contains(file.path()));
    let unread = others.filter(|file| !scene.draft.has_read(file)).count();
    let branch =
        scene.branch.map(|branch| format!("branch={}&", encoded(branch))).unwrap_or_default();
    html! {
        div.toolbar {
            @if let Some(since) = &scene.review.since {
                nav.segments #extent aria-label="Which edits" {
                    a href={ "?" (branch) "new" } aria-current=[scene.is_since.then_some("page")] { "New since your round " (since.round) }
                    a href={ "?" (branch) "whole" } aria-current=[(!scene.is_since).then_some("page")] { "All changes" }
                }
            }
            span.size {
                (count(files.len(), "file")) " " (counts(Some(added), Some(removed)))
                @if unread > 0 { span.faint { " · " (count(unread, "other file")) " not marked as read" } }
            }
            label.check title="Ignore white space (w)" {
                input #ignore-space type="checkbox" checked[scene.layout.ignore_space]; "Ignore white space"
            }
            div.segments role="group" aria-label="Layout" {
                button type="button" data-do="unified" aria-pressed=(!scene.layout.split) { "Unified" }
                button type="button" data-do="split" aria-pressed=(scene.layout.split) { "Side by side" }
            }
        }
    }
}

fn help() -> Markup {
    html! {
        dialog #help aria-labelledby="help-title" {
            div.dialog-head { h2 #help-title { "Keys" } (icon_button(Icon::Close, "close", "Close (Esc)")) }
            div.keys {
                @for (title, keys) in KEYS {
                    section {
                        h3 { (title) }
                        dl { @for (keys, what) in keys {
                            dt { @for key in keys.split(' ') { kbd { (key) } } }
                            dd { (what) }
                        } }
                    }
                }
            }
            p.faint { "With the mouse, click a line's number to comment on it, or drag over several." }
        }
    }
}
