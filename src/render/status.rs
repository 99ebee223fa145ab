//! The state of a range and of a push, as text.

use anstyle::Style;

use super::page::{BAD, FAINT, GOOD, WARN};
use super::{PLAIN, Page, STRONG, View};
use crate::git;
use crate::hooks::{Carried, MOST_IN_A_PUSH, PushReport, PushedBranch};
use crate::status::{ItemStatus, State, Status};
use crate::support::error::Result;
use crate::support::text::{clipped, count, joined, some_of};

/// Puts an item's later lines under its id.
const UNDER_THE_ID: &str = "             ";

fn style(state: State) -> Style {
    match state {
        State::Rejected => BAD,
        State::Passed | State::Empty => GOOD,
        _ => WARN,
    }
}

fn extent(status: &Status) -> String {
    format!(
        "{} in {} since {}",
        count(status.files, "file"),
        count(status.commits, "commit"),
        status.base_ref
    )
}

fn item(item: &ItemStatus, page: &mut Page) {
    page.row(&[
        (PLAIN, "  "),
        (style(item.state), &format!("{:10}", item.state)),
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

fn pushed_items(items: &[ItemStatus], findings: &[Result<Vec<String>>], page: &mut Page) {
    for (row, findings) in items.iter().zip(findings) {
        item(row, page);
        match findings {
            Ok(names) if names.is_empty() => {}
            Ok(names) => page.labelled(
                PLAIN,
                UNDER_THE_ID,
                format_args!("its brief finds: {}", joined(names)),
            ),
            Err(error) => {
                page.labelled(PLAIN, UNDER_THE_ID, format_args!("it has no brief: {error}"))
            }
        }
    }
    if items.len() > findings.len() {
        let more = items.len() - findings.len();
        page.styled(FAINT, format_args!("and {more} more, which `git review-brief status` lists"));
    }
}

impl View for Status {
    const SCHEMA: &'static str = "status";

    fn write(&self, page: &mut Page) {
        page.row(&[
            (style(self.state).bold(), &self.state.to_string()),
            (PLAIN, &format!(" — {}", extent(self))),
        ]);
        self.items.iter().for_each(|row| item(row, page));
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

pub fn gate(gate: &PushReport, colour: bool) -> String {
    let mut page = Page::new(colour);
    gate.branches.iter().for_each(|pushed| branch(pushed, &mut page));
    if let Some(remote) = &gate.unpublished {
        page.labelled(
            STRONG,
            "review-brief:",
            format_args!("some verdicts are unpublished; run: git review-brief sync {remote}"),
        );
    }
    if gate.branches.iter().any(PushedBranch::is_blocked) {
        page.labelled(
            BAD.bold(),
            "review-brief:",
            "push refused, because push = \"require\" (`git push --no-verify` skips this check)",
        );
    }
    page.finish()
}

fn branch(pushed: &PushedBranch, page: &mut Page) {
    let next = match &pushed.carried {
        Err(error) => {
            page.labelled(
                STRONG,
                "review-brief:",
                format_args!("{}: NOT CHECKED: {error}", pushed.branch),
            );
            &error.next
        }
        Ok(Carried { status, findings }) => {
            page.row(&[
                (STRONG, "review-brief:"),
                (PLAIN, &format!(" {}: ", pushed.branch)),
                (style(status.state), &status.state.to_string()),
                (FAINT, &format!(" — {}", extent(status))),
            ]);
            pushed_items(&status.items, findings, page);
            if !status.uncovered.is_empty() {
                page.line(format_args!(
                    "not covered: {}",
                    some_of(status.uncovered.iter().map(|file| &file.path), 5)
                ));
            }
            status.warnings.iter().for_each(|warning| page.styled(WARN, warning));
            &status.next
        }
    };
    next.iter().take(MOST_IN_A_PUSH).for_each(|next| page.command("  next: ", next));
}
