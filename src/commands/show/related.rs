//! The Related section of a brief.

use crate::model::related::{Related, RelatedFile};
use crate::render::{FAINT, PLAIN, Page, WARN};

/// A longer path does not push the other files' reasons to the right.
const WIDEST_COLUMN: usize = 56;

pub fn write(related: &Related, page: &mut Page) {
    let Some(files) = &related.related else { return };
    let note = match (files.is_empty(), related.related_gaps.is_empty()) {
        (false, _) => "unchanged files to open, best first",
        (true, true) => "no unchanged file stands out",
        (true, false) => "no unchanged file stands out in what could be searched",
    };
    page.heading("Related", note);
    let widths = files.iter().map(|file| place(file).chars().count());
    let width = widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
    for file in files {
        page.row(&[(PLAIN, &format!("  {:width$}  ", place(file))), (FAINT, &file.why)]);
    }
    for gap in &related.related_gaps {
        page.styled(WARN, format_args!("NOT SEARCHED: {gap}"));
    }
}

fn place(file: &RelatedFile) -> String {
    match file.line {
        Some(line) => format!("{}:{line}", file.path),
        None => file.path.to_string(),
    }
}
