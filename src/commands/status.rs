//! `status`: whether everything in a range was reviewed.

use anstyle::Style;

use super::{Command, Console, Output};
use crate::gate::{Awaited, State};
use crate::git;
use crate::render::{BAD, FAINT, GOOD, NamedSchema, PLAIN, Page, STRONG, View, WARN};
use crate::support::error::Result;
use crate::support::text::{clipped, count, escaped, some_of};
use crate::workspace::selection::RangeSelection;
use crate::workspace::status::{ItemStatus, Status, Strictness, sync_if_unpublished};
use crate::workspace::{Workspace, guessed_branch};

/// Say whether every commit in the range was reviewed
#[derive(clap::Args)]
pub struct StatusArgs {
    #[command(flatten)]
    range: RangeSelection,
    /// Be a gate: exit 3 unless the range is passed or empty
    #[arg(long)]
    require: bool,
    /// Say for each file which verdict covers it, or why none does
    #[arg(long)]
    explain: bool,
}

impl Command for StatusArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Status>()];

    fn run(self, workspace: &Workspace, _: &dyn Console) -> Result<Output> {
        workspace.refuse_a_room()?;
        let head = self.range.find_head(workspace)?;
        let strictness = if self.require { Strictness::Gate } else { Strictness::Report };
        let mut status = guessed_branch::status(workspace, head, &self.range, strictness)?;
        if !self.explain {
            status.explanation = None;
        }
        status.next.extend(sync_if_unpublished(workspace)?);
        let (exit, warnings, next) =
            (status.exit(strictness), status.warnings.clone(), status.next.clone());
        Ok(Output::reading(status).exit(exit).warnings(warnings).next(next))
    }
}

/// Puts an item's later lines under its id.
pub const UNDER_THE_ID: &str = "             ";

pub fn state_style(state: State) -> Style {
    match state {
        State::Rejected => BAD,
        State::Passed | State::Empty => GOOD,
        _ => WARN,
    }
}

/// That a change needs somebody's review, its state has said already.
pub fn is_worth_naming(state: State, awaited: &[Awaited]) -> bool {
    awaited.iter().any(|it| it.person || state == State::Pending)
}

pub fn extent(status: &Status) -> String {
    format!(
        "{} in {} since {}",
        count(status.files, "file"),
        count(status.commits, "commit"),
        status.base_ref
    )
}

/// Rows whose columns line up. One very wide cell does not widen its column.
pub fn write_table<const N: usize>(rows: &[[(Style, String); N]], page: &mut Page) {
    let width = |text: &str| textwrap::core::display_width(&escaped(text));
    let widest = |column: usize| {
        rows.iter().map(|row| width(&row[column].1)).filter(|width| *width <= 48).max()
    };
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or_default());
    let spaces = " ".repeat(50);
    for row in rows {
        let mut parts = vec![(PLAIN, "  ")];
        for ((style, text), column) in row.iter().zip(widths) {
            let gap = column.saturating_sub(width(text)) + 2;
            parts.extend([(*style, text.as_str()), (PLAIN, &spaces[..gap])]);
        }
        page.row(&parts);
    }
}

pub fn write_item(item: &ItemStatus, page: &mut Page) {
    page.row(&[
        (PLAIN, "  "),
        (state_style(item.state), &format!("{:10}", item.state)),
        (STRONG, &format!("  {}  ", item.item)),
        (PLAIN, &clipped(&item.title, 60)),
    ]);
    let overridden =
        item.overridden.as_ref().map(|reason| format!("; override: {reason}")).unwrap_or_default();
    page.labelled(
        PLAIN,
        UNDER_THE_ID,
        format_args!(
            "{}, {}; {}{overridden}",
            count(item.files.len(), "file"),
            count(item.open_findings, "open finding"),
            item.reason
        ),
    );
}

impl View for Status {
    const SCHEMA: &'static str = "status";

    fn write(&self, page: &mut Page) {
        page.row(&[
            (state_style(self.state).bold(), &self.state.to_string()),
            (PLAIN, &format!(" — {}", extent(self))),
        ]);
        if let Some(below) = &self.stacked_on {
            page.styled(FAINT, format_args!("on top of {below}, whose commits are in this range"));
        }
        self.items.iter().for_each(|row| write_item(row, page));
        if let Some(files) = &self.explanation {
            page.heading("Each file", "");
            for file in files {
                page.row(&[
                    (PLAIN, "  "),
                    (if file.covered { GOOD } else { WARN }, &file.path.to_string()),
                ]);
                page.detail(&file.reason);
            }
            return;
        }
        if is_worth_naming(self.state, &self.awaited) {
            page.heading("Awaited", "");
            let row = |it: &Awaited| [(STRONG, it.who.clone()), (PLAIN, some_of(&it.files, 5))];
            return write_table(&Vec::from_iter(self.awaited.iter().map(row)), page);
        }
        if !self.uncovered.is_empty() {
            page.heading("Not covered by a pass", count(self.uncovered.len(), "file"));
        }
        for file in &self.uncovered {
            page.row(&[
                (PLAIN, &format!("  {}  ", file.path)),
                (FAINT, &some_of(file.commits.iter().map(git::short), 5)),
            ]);
        }
    }
}
