//! The sections of a brief that say what the change is held to: the parent item, the documents and
//! the scenarios.

use crate::model::brief::{Brief, Document, DocumentKind, DocumentState};
use crate::render::{FAINT, PLAIN, Page, WARN};
use crate::support::text::{count, joined};

/// An epic can run to pages. A plain brief shows how it opens.
const PARENT_LINES: usize = 8;
const MOST_CITED: usize = 10;
const MOST_READMES: usize = 3;

pub fn write(brief: &Brief, page: &mut Page) {
    parents(brief, page);
    documents(brief, page);
    if let Some(search) = brief.details.scenario_search.as_ref().filter(|search| search.files > 0) {
        let files = count(search.files, "feature file");
        page.heading("Scenarios", format_args!("{} bound, in {files}", brief.scenarios.len()));
    }
    for scenario in &brief.scenarios {
        page.line(format_args!("{}:{}  {}", scenario.path, scenario.line, scenario.name));
    }
}

fn parents(brief: &Brief, page: &mut Page) {
    for parent in &brief.details.parents {
        page.heading(
            "Context",
            format_args!(
                "{}, the parent of {}; the change need not do all of it",
                parent.id,
                joined(&parent.of)
            ),
        );
        let criteria = parent.criteria.iter().map(|criterion| format!("- {criterion}"));
        let lines: Vec<String> =
            parent.assignment.lines().map(str::to_owned).chain(criteria).collect();
        let most = if brief.details.is_whole_input { lines.len() } else { PARENT_LINES };
        page.quote(&lines[..most.min(lines.len())].join("\n"));
        if lines.len() > most {
            let more = count(lines.len() - most, "more line");
            page.styled(FAINT, format_args!("and {more}, which --patch shows"));
        }
    }
}

fn documents(brief: &Brief, page: &mut Page) {
    let (authors, standard): (Vec<&Document>, Vec<&Document>) =
        brief.docs.iter().partition(|doc| doc.state == DocumentState::Added);
    let summary = match (standard.len(), brief.scope_map_nodes) {
        (0, _) if !authors.is_empty() => "no documents except the author's".to_owned(),
        (0, 0) => return,
        (0, nodes) => format!("no documents for this scope, in a map of {}", count(nodes, "node")),
        (documents, _) => count(documents, "document"),
    };
    page.heading("Specification", summary);
    list(brief, &standard, page);
    if !authors.is_empty() {
        page.styled(WARN, "added by this change, so the author's words and not the standard:");
        list(brief, &authors, page);
    }
}

fn list(brief: &Brief, documents: &[&Document], page: &mut Page) {
    let (mut cited, mut readmes, mut unlisted) = (0, 0, 0);
    for doc in documents {
        let (why, fits) = match doc.kind {
            DocumentKind::Scope | DocumentKind::Planning => (doc.node.clone(), true),
            DocumentKind::Owner => (format!("{}, which owns a changed file", doc.node), true),
            DocumentKind::Cited => {
                cited += 1;
                let is_the_only_item = doc.node == brief.bead && brief.details.items.len() == 1;
                let by = if is_the_only_item { "the item" } else { &doc.node };
                (format!("cited by {by}"), cited <= MOST_CITED)
            }
            DocumentKind::Readme => {
                readmes += 1;
                ("nearest to changed code".to_owned(), readmes <= MOST_READMES)
            }
        };
        if !fits && !brief.details.is_whole_input {
            unlisted += 1;
            continue;
        }
        let state = match doc.state {
            DocumentState::Unchanged | DocumentState::Added => "",
            DocumentState::Edited => "  edited by this change",
            DocumentState::Removed => "  removed by this change",
            DocumentState::Missing => "  MISSING",
            DocumentState::Elsewhere if doc.path.contains("://") => "  a web address",
            DocumentState::Elsewhere => "  not in the repository",
            DocumentState::Withheld => "  withheld",
        };
        let indent = if doc.state == DocumentState::Added { "    " } else { "  " };
        page.row(&[
            (PLAIN, indent),
            (PLAIN, &doc.path),
            (FAINT, &format!("  ({why})")),
            (WARN, state),
        ]);
    }
    if unlisted > 0 {
        page.styled(FAINT, format_args!("and {unlisted} more, which --patch lists"));
    }
}
