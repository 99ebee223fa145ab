//! What each address answers. A GET changes nothing; all that does is in [`actions`].

use std::ops::Range;
use std::rc::Rc;

use maud::Markup;
use serde_json::{Value, json};

use super::draft::{Draft, Preferences};
use super::http::{Query, Request, Response};
use super::page_files::path_of;
use super::patch::Layout;
use super::patch::pieces::Unfold;
use super::site::Site;
use super::views::{self, Scene};
use super::{actions, assets, search};
use crate::commands::show::release;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::limits;

use crate::workspace::status::{Progress, Queue, Strictness};
use crate::workspace::{guessed_branch, related};

pub fn answer(site: &mut Site, request: &Request) -> Response {
    let Request { is_post, path, query, .. } = request;
    let is_page = !is_post && matches!(path.as_str(), "" | "queue");
    let answered = match path.as_str() {
        _ if *is_post => actions::answer(site, request).map(Response::json),
        "" => review_page(site, query).map(Response::html),
        "queue" => queue_page(site, None).map(Response::html),
        _ => assets::find(path).map_or_else(|| part(site, path, query), Ok),
    };
    answered.unwrap_or_else(|error| {
        let status = match error.kind {
            ErrorKind::NotFound => 404,
            ErrorKind::Refused => 409,
            _ => 422,
        };
        match is_page {
            true => Response::html(views::failure(&error)).with_status(status),
            false => Response::failure(status, error.to_string()),
        }
    })
}

fn review_page(site: &mut Site, query: &Query) -> Result<Markup> {
    let first_look = site.first_look.take().filter(|_| !query.has("branch"));
    let review = match &first_look {
        Some(look) => Rc::clone(&look.review),
        None => site.current(query.get("branch"))?,
    };
    if review.change.is_empty() && first_look.is_none() {
        return queue_page(site, Some(review.project.branch.as_deref().unwrap_or("this commit")));
    }
    let preferences = Preferences::file(&review.change.repo).read()?;
    let scene = Scene {
        draft: Draft::file(&review).read()?,
        patches: &site.patches,
        commented: Default::default(),
        branch: query.get("branch"),
        layout: Layout { split: preferences.split, ignore_space: preferences.ignore_space },
        is_since: !query.has("whole") && review.since.is_some() && first_look.is_none(),
        review,
    };
    if let Some(look) = first_look {
        return views::page::first_look(&scene, preferences.dark, look.files);
    }
    // Only a verdict of the reader's own, on this very code, brings the account onto the page.
    let account = scene.review.reader.verdict.is_some().then(|| {
        release::release(
            &scene.review.subject(&site.workspace.reopened()),
            site.who.reviewer.as_deref(),
        )
    });
    views::page::review(&scene, preferences.dark, &std::mem::take(&mut site.notices), account)
}

/// `empty` names the branch that was asked for and has nothing to review.
fn queue_page(site: &Site, empty: Option<&str>) -> Result<Markup> {
    let workspace = site.workspace.reopened();
    let queue = Queue::read(&workspace, false, &mut Progress::new(workspace.clock, &|_| {}))?;
    let dark = Preferences::file(workspace.repo()?).read()?.dark;
    Ok(views::queue::page(&queue, empty, dark))
}

/// A part of a page that is open already.
fn part(site: &mut Site, name: &str, query: &Query) -> Result<Response> {
    let review = site.shown(query)?;
    let (review, has_moved_on) = match name {
        "news" => match site.recent(query.get("branch"))? {
            recent if recent.change.id == review.change.id => (recent, false),
            _ => (review, true),
        },
        _ => (review, false),
    };
    let scene = &Scene {
        draft: Draft::file(&review).read()?,
        patches: &site.patches,
        commented: Default::default(),
        branch: query.get("branch"),
        layout: Layout { split: query.has("split"), ignore_space: query.has("ignore-space") },
        is_since: query.has("since") && review.since.is_some(),
        review: Rc::clone(&review),
    };
    let path = || path_of(query.get("path").unwrap_or_default());
    let file = || scene.file(&path()?, query.has("base"));
    let range = query.number("from").unwrap_or(0)..query.number("to").unwrap_or(usize::MAX);
    let markup = match name {
        "news" => return views::threads::news(scene, has_moved_on).map(Response::json),
        "colours" => return colours(scene, query),
        "picture" => return picture(scene, query),
        "patches" => views::files::all(scene)?,
        "files" => views::files::group(scene, range)?,
        "file" => views::files::alone(scene, &file()?, query.has("base"))?,
        "body" => views::files::body(scene, &file()?, &mut views::rows::Room::default())?,
        "rendered" => views::files::rendered(scene, &file()?)?,
        "rows" => {
            let how = match query.get("unfold") {
                Some("top") => Some(Unfold::Top),
                Some("bottom") => Some(Unfold::Bottom),
                other => other.map(|_| Unfold::All),
            };
            views::rows::range(scene, &file()?, range, how, &mut views::rows::Room::default())?
        }
        "tree" => views::sidebar::tree(scene),
        "search" => match query.get("words").unwrap_or_default().trim() {
            "" => Markup::default(),
            words => views::sidebar::found(words, &search::search(&review, words)?),
        },
        "context" => {
            let (subject, change) = (review.subject(site.workspace), &review.change);
            let related =
                related::find(&subject, change, &review.brief.changed, related::start_log(change));
            views::sidebar::context(&review.brief, &related)
        }
        "gate" => {
            let (workspace, range) = (site.workspace.reopened(), &review.selection.range);
            let head = range.find_head(&workspace)?;
            let status = guessed_branch::status(&workspace, head, range, Strictness::Report)?;
            views::overview::gate(&review, &status)
        }
        "finish" => views::finish::form(scene)?,
        _ => return Err(Error::not_found("there is nothing at this address")),
    };
    Ok(Response::html(markup))
}

/// For each range of `rows=0-7,20-31`, the HTML of its lines.
fn colours(scene: &Scene, query: &Query) -> Result<Response> {
    let file = scene.file(&path_of(query.get("path").unwrap_or_default())?, query.has("base"))?;
    let patch = scene.patch(&file)?.ok_or_else(|| Error::not_found("that file is no text"))?;
    let range = |text: &str| {
        let (start, end) = text.split_once('-')?;
        Some(start.parse().ok()?..end.parse().ok()?)
            .filter(|it: &Range<usize>| patch.rows.get(it.clone()).is_some())
    };
    let ranges: Option<Vec<_>> =
        query.get("rows").unwrap_or_default().split(',').map(range).collect();
    let ranges = ranges.ok_or_else(|| Error::not_found("that file has no such rows"))?;
    Ok(Response::slow_json(move || -> Value { json!(views::rows::coloured(&patch, &ranges)) }))
}

fn picture(scene: &Scene, query: &Query) -> Result<Response> {
    let file = scene.file(&path_of(query.get("path").unwrap_or_default())?, query.has("base"))?;
    let version = if query.has("old") { file.old } else { file.new };
    let found = views::files::picture_type(file.path()).zip(version.filter(|it| it.mode.is_file()));
    let (content_type, entry) = found.ok_or_else(|| Error::not_found("that is no picture"))?;
    let repo = &scene.review.change.repo;
    limits::FILE.check(repo.size(entry.id)?, file.path())?;
    Ok(Response::new(content_type, repo.blob(entry.id)?))
}
