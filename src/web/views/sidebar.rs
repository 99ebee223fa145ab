//! The sidebar: the criteria, and a tab each for the files, the comments, the context and the search.

use maud::{Markup, html};

use super::{Icon, Scene, anchor, counts, markdown, name_of, one_line, plain};
use crate::git::RepoPath;
use crate::model::brief::{Brief, DocumentState};
use crate::model::related::Related;
use crate::support::text::{self, count, joined};
use crate::web::draft::Draft;
use crate::web::page_files::{PageFile, key};
use crate::web::search::Found;

const TABS: [(&str, &str); 4] =
    [("tree", "Files"), ("comments", "Comments"), ("context", "Context"), ("search", "Search")];

/// The titles of the roles, in their order.
const ROLES: [&str; 5] = ["Code", "Tests", "Configuration", "Documents", "The author's prose"];

/// The script fills the tabs in, once the first patch is on the screen.
pub fn frame(scene: &Scene) -> Markup {
    let criteria = &scene.review.brief.criteria;
    let ticked = criteria.iter().filter(|it| scene.draft.has_ticked(&it.text)).count();
    html! {
        aside #sidebar aria-label="Criteria and files" {
            @if !criteria.is_empty() {
                details.criteria open {
                    summary { (Icon::Chevron) "Acceptance criteria" span.faint { span #ticked-count { (ticked) } " of " (criteria.len()) } }
                    ol {
                        @for criterion in criteria {

                            li { label {
                                input type="checkbox" data-tick=(Draft::key_of(&criterion.text)) checked[scene.draft.has_ticked(&criterion.text)];
                                span.faint { (criterion.index) }
                                (markdown::words(&criterion.text))
                            } }
                        }
                    }
                }
            }
            div.tabs role="tablist" aria-label="Sidebar" {
                @for (at, (name, title)) in TABS.iter().enumerate() {
                    button type="button" role="tab" id={ "tab-" (name) } data-do="tab" aria-controls={ "panel-" (name) } aria-selected=(at == 0) {
                        (title) span.count data-count=(name) {}
                    }
                }
            }
            @for (at, (name, _)) in TABS.iter().enumerate() {
                div.panel role="tabpanel" id={ "panel-" (name) } aria-labelledby={ "tab-" (name) } hidden[at > 0] {
                    @match *name {
                        "tree" => input #filter type="search" placeholder="Filter by path or owner" aria-label="Filter the files";,
                        "search" => input #words type="search" placeholder="Any file's name or text" aria-label="Search the whole tree";,
                        _ => {}
                    }
                    div.list id=(name) {}
                }
            }
        }
    }
}

pub fn tree(scene: &Scene) -> Markup {
    let files = &scene.list().files;
    let roles = Vec::from_iter(files.chunk_by(|a, b| a.listed.role == b.listed.role));
    html! {
        @for of_role in &roles {
            div.role {
                @if roles.len() > 1 { p.eyebrow { (ROLES[of_role[0].listed.role as usize]) } }
                @for files in of_role.chunk_by(|a, b| a.path().parent() == b.path().parent()) {
                    @let folder = files[0].path().parent();
                    @let rows = html! { ul data-height=(files.len() * 24) { @for file in files { (tree_row(scene, file)) } } };
                    @if folder.is_root() { div.folder { (rows) } } @else {
                        details.folder open {
                            summary title=(name_of(&folder)) { (Icon::Chevron) span.from-left { bdi { (name_of(&folder)) } } }
                            (rows)
                        }
                    }
                }
            }
        }
        p #no-match.empty hidden { "No changed file matches. The Search tab looks at all the others too." }
    }
}

fn tree_row(scene: &Scene, file: &PageFile) -> Markup {
    let yours = (file.is_theirs && !file.owners.is_empty()).then_some("yours");
    let (listed, owners) =
        (&file.listed, joined(yours.into_iter().chain(file.owners.iter().map(String::as_str))));
    let title = plain(&format!("{} {owners}", file.path())).trim_end().to_owned();
    html! {
        li { a.is-read[scene.draft.has_read(file)] href=(anchor(file.path(), None)) data-path=(key(file.path())) title=(title) {
            span.status data-status=(listed.letter()) { (listed.letter()) }
            span.name { (plain(&file.path().name())) }
            @if !owners.is_empty() { span.owners { (plain(&owners)) } }
            (counts(listed.added, listed.removed))
        } }
    }
}

fn file_link(path: &RepoPath, line: Option<usize>, at_base: bool, note: &str) -> Markup {
    html! {
        li { a.entry href=(anchor(path, line)) data-base[at_base] {
            span.name { (plain(&path.name())) @if let Some(line) = line { span.faint { ":" (line) } } }
            @if !path.parent().is_root() { span.from-left.faint { bdi { (name_of(&path.parent())) } } }
            @if !note.is_empty() { (one_line(note)) }
        } }
    }
}

/// What to read beside the patches.
pub fn context(brief: &Brief, related: &Related) -> Markup {
    let rules = &brief.details.project_rules;
    let files = related.related.as_deref().unwrap_or_default();
    html! {
        @if !files.is_empty() {
            div.related {
                p.eyebrow { "Related files that did not change" }
                ul { @for file in files { (file_link(&file.path, file.line, false, &file.why)) } }
            }
        }
        @for gap in &related.related_gaps { p.empty { "Not searched for related files: " (plain(gap)) } }
        @if !rules.rules.is_empty() {
            p.eyebrow { "The project's rules" }
            ul { @for rule in &rules.rules {
                @let edited = rule.edited.then_some("edited by this change; the base's version applies".to_owned());
                @let notes = rule.part.clone().into_iter().chain([format!("for {}", count(rule.applies_to.len(), "file"))]);
                (file_link(&rule.path, None, true, &joined(notes.chain(edited))))
            } }
        }
        @for why in &rules.rules_not_read { p.empty { "Not read: " (plain(why)) } }
        @if !brief.docs.is_empty() {
            p.eyebrow { "Documents" }
            ul { @for document in &brief.docs {
                @let (path, state) = (RepoPath::from(document.path.clone()), format!("{:?}", document.state).to_lowercase());
                @match document.state {
                    DocumentState::Unchanged => (file_link(&path, None, false, "")),
                    DocumentState::Added | DocumentState::Edited | DocumentState::Removed => (file_link(&path, None, false, &format!("{state} by this change"))),
                    _ => li.empty { (plain(&document.path)) " (" (state) ")" },
                }
            } }
        }
        @if !brief.scenarios.is_empty() {
            p.eyebrow { "Scenarios" }
            ul { @for it in &brief.scenarios { (file_link(&RepoPath::from(it.path.clone()), Some(it.line), false, &it.name)) } }
        }
        @if files.is_empty() && rules.rules.is_empty() && brief.docs.is_empty() && brief.scenarios.is_empty() {
            p.empty { "No rule, document or related file bears on this change." }
        }
    }
}

pub fn found(words: &str, found: &Found) -> Markup {
    html! {
        @if !found.names.is_empty() {
            p.eyebrow { "In names" }
            ul { @for path in &found.names { (file_link(path, None, false, "")) } }
        }
        @if !found.files.is_empty() { p.eyebrow { "In the text" } }
        @for file in &found.files {
            ul.hits {
                (file_link(&file.path, None, false, ""))
                @for (number, line) in &file.lines {
                    li { a.hit href=(anchor(&file.path, Some(*number))) { span.faint { (number) } code { (excerpt(line.trim(), words)) } } }
                }
                @if file.more_lines > 0 { li.empty { "and " (count(file.more_lines, "more line")) } }
            }
        }
        @if !found.removed.is_empty() {
            p.eyebrow { "In code that the change removes" }
            ul { @for (path, line) in &found.removed { (file_link(path, None, false, &text::clipped(line, 80))) } }
        }
        @if found.names.is_empty() && found.files.is_empty() && found.removed.is_empty() { p.empty { "Nothing in the reviewed tree matches." } }
        @if found.is_cut { p.empty { "More files match. Type more to narrow it down." } }
        @if found.not_searched > 0 {
            p.empty { "Not searched: " (count(found.not_searched, "file")) ", too large or not in this clone." }
        }
    }
}

/// The part of `line` around `words`.
fn excerpt(line: &str, words: &str) -> Markup {
    let Some(at) = line.to_ascii_lowercase().find(&words.to_ascii_lowercase()) else {
        return html! { (plain(&text::clipped(line, 80))) };
    };
    let (start, end) = (line.floor_char_boundary(at.saturating_sub(12)), at + words.len());
    html! {
        @if start > 0 { "…" } (plain(&line[start..at]))
        mark { (plain(&line[at..end])) }
        (plain(&line[end..line.floor_char_boundary(end + 60)]))
    }
}
