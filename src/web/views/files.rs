//! The files of the change, each with its header and its patch.

use std::ops::Range;

use maud::{Markup, html};

use super::rows::{self, ROW_HEIGHT, Room};
use super::{Icon, Scene, about, counts, icon_button, lazy, markdown, name_of, plain};
use crate::change::lock_file;
use crate::git::{self, Entry, Mode, RepoPath, Stage};
use crate::model::changed_file::{FileStatus, Omitted};
use crate::model::role::Role;
use crate::support::error::Result;
use crate::support::text::{count, joined};
use crate::web::page_files::{PageFile, key};
use crate::web::patch::pieces::Unfold;

/// How many files are fetched together.
const GROUP: usize = 20;

/// A file's header and margin, in pixels.
const HEADER_HEIGHT: usize = 54;

/// A lock file with more changed lines is summed up, and a deleted file is folded.
const LONGEST_UNASKED: usize = 200;

pub fn picture_type(path: &RepoPath) -> Option<&'static str> {
    Some(match ending(path).as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "bmp" => "image/bmp",
        "ico" => "image/x-icon",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

fn ending(path: &RepoPath) -> String {
    path.name().rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default()
}

fn is_markdown(path: &RepoPath) -> bool {
    matches!(ending(path).as_str(), "md" | "markdown" | "mdx" | "mdc")
}

/// The first files, and what stands for the others. Files that are in sight only for a finding or a
/// comment come last.
pub fn all(scene: &Scene) -> Result<Markup> {
    let list = scene.list();
    let mut others =
        Vec::from_iter(scene.commented()?.keys().filter(|path| list.find(path).is_none()));
    others.sort();
    let others = others.into_iter().filter_map(|path| scene.file(path, false).ok());
    Ok(html! {
        (group(scene, 0..GROUP)?)
        @for (at, files) in list.files.chunks(GROUP).enumerate().skip(1) {
            @let height = files.iter().map(|file| HEADER_HEIGHT + if scene.draft.has_read(file) { 0 } else { height(file) });
            div.lazy data-src={ "files?from=" (at * GROUP) "&to=" ((at + 1) * GROUP) } data-height=(height.sum::<usize>())
                data-paths=(Vec::from_iter(files.iter().map(|file| key(file.path()))).join(" ")) {}
        }
        @for file in others { (section(scene, &file, &mut Room(0))?) }
    })
}

pub fn group(scene: &Scene, range: Range<usize>) -> Result<Markup> {
    let files = scene.list().files.iter().take(range.end).skip(range.start);
    let mut room = Room::default();
    Ok(html! { @for file in files { (section(scene, file, &mut room)?) } })
}

/// A guess at the height of the file's patch.
fn height(file: &PageFile) -> usize {
    let lines = if why_folded(file).is_some() { 0 } else { file.changed_lines() };
    let is_whole = file.old.and(file.new).is_none();
    ROW_HEIGHT * if is_whole { lines.max(3) } else { 8 + lines * 2 }
}

fn section(scene: &Scene, file: &PageFile, room: &mut Room) -> Result<Markup> {
    let is_read = file.is_changed() && scene.draft.has_read(file);
    let is_closed = is_read && !scene.commented()?.contains_key(file.path());
    let name = name_of(file.path());
    Ok(html! {
        section.file.closed[is_closed] data-path=(key(file.path())) {
            div.file-head tabindex="-1" {
                button.quiet.twist type="button" data-do="fold" aria-expanded=(!is_closed) aria-label={ "Patch of " (name) } { (Icon::Chevron) }
                (title(scene, file))
                span.tools {
                    (switches(file))
                    @if file.old.and(file.new).is_some() && (file.changed_lines() > 0 || !file.is_changed()) {
                        (icon_button(Icon::Unfold, "whole", "Show the whole file (x)"))
                    }
                    (icon_button(Icon::Comment, "comment-on-file", "Comment on this file"))
                    @if file.is_changed() {
                        label.read title="Mark as read (v)" {
                            input type="checkbox" data-read checked[is_read] aria-label={ "Read: " (name) };
                            "Read"
                        }
                    }
                }
            }
            div.file-body {
                div.file-notes {}
                div.source {
                    @if is_closed || room.0 == 0 { (lazy(&about("body", file.path()), height(file))) }
                    @else { (body(scene, file, room).unwrap_or_else(|error| html! { p.notice.bad { (plain(&error.to_string())) } })) }
                }
                (preview(file))
            }
        }
    })
}

/// One file with all its lines, for the viewer. `at_base` is for a rule, which the base sets.
pub fn alone(scene: &Scene, file: &PageFile, at_base: bool) -> Result<Markup> {
    let is_text = scene.patch(file)?.is_some();
    Ok(html! {
        section.file.rendered[is_markdown(file.path())] data-path=(key(file.path())) data-base[at_base] {
            div.file-head tabindex="-1" {
                (title(scene, file))
                @if at_base { span.badge { "as the base has it" } }
                span.tools {
                    (switches(file))
                    @if !at_base { (icon_button(Icon::Comment, "comment-on-file", "Comment on this file")) }
                    (icon_button(Icon::Close, "close", "Close (Esc)"))
                }
            }
            div.file-body {
                div.file-notes {}
                div.source {
                    @if is_text { (rows::range(scene, file, 0..usize::MAX, Some(Unfold::All), &mut Room::default())?) }
                    @else { (body(scene, file, &mut Room::default())?) }
                }
                (preview(file))
            }
        }
    })
}

fn has_preview(file: &PageFile) -> bool {
    is_markdown(file.path()) || ending(file.path()) == "svg"
}

fn switches(file: &PageFile) -> Markup {
    html! {
        @if has_preview(file) {
            button.small type="button" data-do="render" title="Switch between the source and how it looks (m)" {
                span.if-source { "Preview" } span.if-rendered { "Source" }
            }
        }
    }
}

fn preview(file: &PageFile) -> Markup {
    html! { @if has_preview(file) { div.preview { (lazy(&about("rendered", file.path()), 200)) } } }
}

fn title(scene: &Scene, file: &PageFile) -> Markup {
    let (listed, folder) = (&file.listed, file.path().parent());
    let brief = &scene.review.brief;
    let has_scope = !brief.refs.is_empty() || brief.details.file_scope.is_some();
    let has_owner = listed.owner.is_some() || brief.details.file_scope.is_some();
    let modes = listed.old_mode.zip(listed.new_mode).filter(|(old, new)| old != new);
    let is_link = file.new.or(file.old).is_some_and(|entry| entry.mode == Mode::Symlink);
    let remarks = [
        (listed.status == FileStatus::Added).then(|| "new".to_owned()),
        (listed.status == FileStatus::Deleted).then(|| "deleted".to_owned()),
        (!file.is_changed()).then(|| match scene.review.whole.find(file.path()) {
            Some(_) => "no new edits".to_owned(),
            None if scene.review.change.reviewable(file.path()).is_some() => {
                "left to others".to_owned()
            }
            None => "not changed".to_owned(),
        }),
        modes.map(|(old, new)| format!("mode {old} → {new}")),
        is_link.then(|| "symbolic link".to_owned()),
        (listed.stage != Stage::Committed).then(|| "not committed".to_owned()),
        listed.withheld.then(|| "the author's notes are blanked".to_owned()),
        (listed.role == Role::Prose && !listed.withheld).then(|| "the author's prose".to_owned()),
        listed.lfs_size.map(|size| format!("Git LFS pointer to {}", bytes(size))),
    ];
    html! {
        h2 {
            @if !folder.is_root() { span.folder { (name_of(&folder)) "/" } }
            (plain(&file.path().name()))
        }
        @if let Some(old) = &listed.old_path {
            span.was title=(name_of(old)) { "was " @if old.parent() == folder { (plain(&old.name())) } @else { (name_of(old)) } }
        }
        (counts(listed.added, listed.removed))
        @for remark in remarks.iter().flatten() { span.badge { (remark) } }
        @if file.is_changed() && has_scope && has_owner && !listed.in_scope { span.badge.warn { "outside the scope" } }
        @if !file.owners.is_empty() { span.owners title="Owners" { (plain(&joined(&file.owners))) } }
    }
}

/// Why a patch is shown only when the reader asks for it.
fn why_folded(file: &PageFile) -> Option<&'static str> {
    let is_long = file.changed_lines() > LONGEST_UNASKED;
    match file.listed.omitted {
        Some(Omitted::Generated | Omitted::Binary) if file.changed_lines() > 0 => {
            Some("This file is marked as generated, or is minified.")
        }
        _ if is_long && lock_file::is_lock_file(file.path()) => {
            Some("This lock file's patch is long.")
        }
        _ if is_long && file.new.is_none() => Some("This file is deleted."),
        _ => None,
    }
}

pub fn body(scene: &Scene, file: &PageFile, room: &mut Room) -> Result<Markup> {
    let Some(patch) = scene.patch(file)? else { return not_text(scene, file) };
    let is_commented = scene.commented()?.contains_key(file.path());
    let no_edits = match file.changed_lines() {
        _ if !patch.edits.is_empty() => None,
        _ if patch.rows.is_empty() => Some("This file is empty."),
        _ if !file.is_changed() => None,
        0 => Some("No line of it changed."),
        _ => Some("Only white space changed, and you have chosen to ignore that."),
    };
    let folded = why_folded(file).filter(|_| !is_commented && !patch.edits.is_empty());
    let packages = folded
        .filter(|_| lock_file::is_lock_file(file.path()))
        .and_then(|_| lock_file::changes(file.path(), patch.old.text(), patch.new.text()));
    Ok(html! {
        @if patch.is_not_utf8 { p.remark { "This file is not UTF-8, so some characters read as �." } }
        @if let Some(words) = no_edits { p.remark { (words) } }
        @if let Some(packages) = packages {
            ul.packages aria-label="Changed packages" { @for line in packages { li { (plain(&line)) } } }
        }
        @match folded {
            Some(why) => div.remark data-src=(about("rows", file.path())) {
                (why) " " button.link type="button" data-do="unfold" { "Show its " (count(file.changed_lines(), "changed line")) }
            },
            None => (rows::range(scene, file, 0..usize::MAX, None, room)?),
        }
    })
}

fn not_text(scene: &Scene, file: &PageFile) -> Result<Markup> {
    if picture_type(file.path()).is_some()
        && file.new.or(file.old).is_some_and(|it| it.mode.is_file())
    {
        return rendered(scene, file);
    }
    let describe = |entry: Entry| match entry.mode {
        Mode::Submodule => Ok(format!("a submodule at {}", git::short(entry.id))),
        _ => scene.review.change.repo.size(entry.id).map(bytes),
    };
    let versions = sides(file)
        .into_iter()
        .map(|(label, entry, _)| Ok(format!("{label}: {}.", describe(entry)?)));
    let versions = versions.collect::<Result<Vec<_>>>()?.join(" ");
    Ok(html! { p.remark { "This is no text, or is too large to show. " (versions) } })
}

/// The versions that there are, each with its label and whether it is the old one.
fn sides(file: &PageFile) -> Vec<(&'static str, Entry, bool)> {
    match (file.old, file.new) {
        (Some(old), Some(new)) if old.id != new.id => {
            vec![("Before", old, true), ("After", new, false)]
        }
        (Some(_), Some(new)) => vec![("Unchanged", new, false)],
        (None, Some(new)) => vec![("Added", new, false)],
        (old, None) => Vec::from_iter(old.map(|old| ("Deleted", old, true))),
    }
}

/// A picture or a document as it looks, before and after.
pub fn rendered(scene: &Scene, file: &PageFile) -> Result<Markup> {
    let is_picture = picture_type(file.path()).is_some();
    let patch = if is_picture { None } else { scene.patch(file)? };
    Ok(html! {
        div.versions {
            @for (label, entry, is_old) in sides(file) {
                figure.before[is_old] {
                    @if file.is_changed() || is_picture {
                        figcaption { (label) @if is_picture { " · " (bytes(scene.review.change.repo.size(entry.id)?)) } }
                    }
                    @match &patch {
                        Some(patch) => (markdown::document(if is_old { &patch.old } else { &patch.new }.text(), file.path(), scene)),
                        None if is_picture => {
                            @let source = format!("{}&{}{}", about("picture", file.path()), scene.query(), if is_old { "&old" } else { "" });
                            @let picture = html! { img.picture alt={ (label) ": " (name_of(file.path())) } src=(source); };
                            // An SVG in a tab of its own would be a document, with links.
                            @if has_preview(file) { (picture) }
                            @else { a href=(source) target="_blank" title="Open it at its full size" { (picture) } }
                        }
                        None => p.remark { "This is no text." },
                    }
                }
            }
        }
    })
}

fn bytes(size: u64) -> String {
    match size {
        ..1024 => count(size as usize, "byte"),
        1024..1_048_576 => format!("{:.1} KiB", size as f64 / 1024.0),
        _ => format!("{:.1} MiB", size as f64 / 1_048_576.0),
    }
}
