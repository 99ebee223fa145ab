//! The Related section of a brief.

use crate::model::related::{Related, RelatedFile};
use crate::render::{FAINT, PLAIN, Page, WARN};

/// What a place and its reason may take up on one line. Past that, each reason gets its own line.
const WIDTH: usize = 96;

pub fn write(related: &Related, page: &mut Page) {
    let Some(files) = &related.related else { return };
    if files.is_empty() && related.related_gaps.is_empty() {
        return;
    }
    page.heading(
        "Related",
        if files.is_empty() { "" } else { "unchanged files to open, best first" },
    );
    let width = files.iter().map(|file| place(file).chars().count()).max().unwrap_or(0);
    let has_columns = files.iter().all(|file| width + file.why.chars().count() <= WIDTH);
    for file in files {
        if has_columns {
            page.row(&[(PLAIN, &format!("  {:width$}  ", place(file))), (FAINT, &file.why)]);
        } else {
            page.row(&[(PLAIN, "  "), (PLAIN, &place(file))]);
            page.detail(&file.why);
        }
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
