//! The HTML. `maud` escapes all that is put into a template, and only [`markdown`] writes any itself.

pub mod files;
pub mod finish;
mod markdown;
pub mod overview;
pub mod page;
pub mod queue;
pub mod rows;
pub mod sidebar;
pub mod threads;
mod verdicts;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use maud::{DOCTYPE, Markup, html};
use once_cell::unsync::OnceCell;

use super::draft::Draft;
use super::page_files::{FileList, PageFile, key};
use super::patch::{Layout, Patch, Patches};
use super::review::Review;
use crate::gate::State;
use crate::git::RepoPath;
use crate::model::review::LineRange;
use crate::model::rounds::OpenFinding;
use crate::support::error::{Error, Result};
use crate::support::text;

/// A review as one tab shows it.
pub struct Scene<'a> {
    pub review: Rc<Review>,
    pub draft: Draft,
    pub patches: &'a Patches,
    /// The branch that was chosen in the queue.
    pub branch: Option<&'a str>,
    pub layout: Layout,
    /// Whether it shows only what is new since the reader's last review.
    pub is_since: bool,
    pub commented: OnceCell<Commented>,
}

/// For each file with a finding or a comment, the lines that have one, from 1.
type Commented = HashMap<RepoPath, Vec<Range<usize>>>;

impl Scene<'_> {
    fn list(&self) -> &FileList {
        let since = self.review.since.as_ref().filter(|_| self.is_since);
        since.map_or(&self.review.whole, |since| &since.list)
    }

    /// A file of the list with its edits, or else any other as the change leaves it. With `at_base`,
    /// it is as the base has it.
    pub fn file(&self, path: &RepoPath, at_base: bool) -> Result<PageFile> {
        let Review { project, change, whole, .. } = &*self.review;
        if at_base {
            return PageFile::as_it_is(project, change, &change.before, path);
        }
        let deleted = || whole.find(path).filter(|file| file.new.is_none());
        let listed = self.list().find(path).or_else(deleted);
        listed.cloned().map_or_else(|| self.review.file_as_reviewed(path), Ok)
    }

    pub fn patch(&self, file: &PageFile) -> Result<Option<Arc<Patch>>> {
        self.patches.get(&self.review.change, file, self.layout)
    }

    fn commented(&self) -> Result<&Commented> {
        self.commented.get_or_try_init(|| {
            let mut commented = Commented::new();
            for finding in self.review.feedback.findings.iter().map(|it| &it.finding) {
                if let Some(path) = &finding.file {
                    let lines = lines_of(finding).map(|it| it.first..it.last.saturating_add(1));
                    commented.entry(path.clone()).or_default().extend(lines);
                }
            }
            for comment in self.draft.comments(&self.review)? {
                if let Some(path) = comment.path {
                    commented
                        .entry(path)
                        .or_default()
                        .extend(comment.lines.map(|it| it.first..it.last + 1));
                }
            }
            Ok(commented)
        })
    }

    /// The query that tells the server which page is asking.
    fn query(&self) -> String {
        let Layout { split, ignore_space } = self.layout;
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("change", &self.review.change.id);
        query.extend_pairs(self.branch.map(|branch| ("branch", branch)));
        for (name, is_on) in
            [("since", self.is_since), ("split", split), ("ignore-space", ignore_space)]
        {
            query.extend_pairs(is_on.then_some((name, "1")));
        }
        query.finish()
    }
}

/// Where a finding is shown: at its lines, or at the one that has taken their place.
fn lines_of(finding: &OpenFinding) -> Option<LineRange> {
    match finding.line_gone {
        true => finding.last_line.map(|line| LineRange { first: line, last: line }),
        false => finding.cited.as_ref().map(|(lines, _)| *lines),
    }
}

/// The address of a part of the page that is about one file.
fn about(part: &str, path: &RepoPath) -> String {
    format!("{part}?path={}", encoded(&key(path)))
}

fn encoded(value: &str) -> String {
    form_urlencoded::byte_serialize(value.as_bytes()).collect()
}

/// A stranger's text on one line, with nothing in it that is invisible or reorders the rest.
fn plain(text: &str) -> Cow<'_, str> {
    text::escaped(text)
}

/// A few words in a list, with what stands in backticks set as code.
fn one_line(words: &str) -> Markup {
    html! { span.why {
        @for (at, part) in plain(words).split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } }
    } }
}

fn name_of(path: &RepoPath) -> String {
    plain(&path.to_string()).into_owned()
}

/// Where a link to a file, or to a line of it, points. The script opens it.
fn anchor(path: &RepoPath, line: Option<usize>) -> String {
    format!("#/{}{}", key(path), line.map(|line| format!(":{line}")).unwrap_or_default())
}

/// Stands for a part that is fetched when it comes near. `height` is a guess, in pixels.
fn lazy(address: &str, height: usize) -> Markup {
    html! { div.lazy data-src=(address) data-height=(height) {} }
}

fn counts(added: Option<usize>, removed: Option<usize>) -> Markup {
    html! {
        span.counts {
            @if let Some(added @ 1..) = added { span.plus { "+" (added) } }
            @if let Some(removed @ 1..) = removed { span.minus { "−" (removed) } }
        }
    }
}

fn state_badge(state: State) -> Markup {
    let tone = match state {
        State::Rejected => "bad",
        State::Passed | State::Empty => "good",
        State::Unreviewed => "",
        _ => "warn",
    };
    html! { span.badge.(tone) { (state) } }
}

/// The outlines, on a grid of 16 by 16.
#[derive(Clone, Copy)]
enum Icon {
    Chevron,
    Up,
    Down,
    Unfold,
    Comment,
    Sidebar,
    Contrast,
    Close,
    Lock,
    Repeat,
}

impl maud::Render for Icon {
    fn render(&self) -> Markup {
        let outline = match self {
            Icon::Chevron => "M4 6l4 4 4-4",
            Icon::Up => "M8 13V3M4 7l4-4 4 4",
            Icon::Down => "M8 3v10M4 9l4 4 4-4",
            Icon::Unfold => "M5 5l3-3 3 3M5 11l3 3 3-3M3 8h10",
            Icon::Comment => "M2.5 3h11v8H8l-3 2.5V11H2.5z",
            Icon::Sidebar => "M2 3h12v10H2zM6 3v10",
            Icon::Contrast => "M8 2a6 6 0 100 12A6 6 0 008 2v12M8 5h4M8 8h6M8 11h4",
            Icon::Close => "M4 4l8 8M12 4l-8 8",
            Icon::Lock => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 015 0v2",
            Icon::Repeat => "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
        };
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(outline) {} } }
    }
}

/// A button that shows only an icon. `action` is its name in the script.
fn icon_button(icon: Icon, action: &str, label: &str) -> Markup {
    html! { button.quiet type="button" data-do=(action) aria-label=(label) title=(label) { (icon) } }
}

fn document(title: &str, dark: Option<bool>, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" data-theme=[dark.map(|dark| if dark { "dark" } else { "light" })] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (plain(title)) " · review-brief" }
                link rel="stylesheet" href="style.css";
                link rel="icon" href="icon.svg";
                (head)
            }
            (body)
        }
    }
}

pub fn failure(error: &Error) -> Markup {
    let body = html! {
        body { main.narrow {
            h1 { "This review cannot be shown" }
            p.notice.bad { (plain(&error.to_string())) }
            @for next in &error.next {
                p { (plain(&next.why)) ": " code { (plain(&next.command_line())) } }
            }
            p { a href="queue" { "See the branches that are waiting" } }
        } }
    };
    document("Error", None, Markup::default(), body)
}
