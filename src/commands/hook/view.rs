//! What the pre-push hook prints.

use super::pre_push::{Carried, MOST_IN_A_PUSH, PushReport, PushedBranch};
use crate::commands::status::{UNDER_THE_ID, extent, state_style, write_item};
use crate::render::{BAD, FAINT, PLAIN, Page, STRONG, WARN};
use crate::support::error::{ErrorKind, Result};
use crate::support::next::Next;
use crate::support::text::{joined, some_of};
use crate::workspace::settings::Push;
use crate::workspace::status::ItemStatus;

pub fn write(report: &PushReport, page: &mut Page) {
    report.branches.iter().for_each(|pushed| branch(pushed, page));
    if let Some(loss) = &report.loss {
        page.labelled(STRONG, "review-brief:", loss);
        write_next(&loss.next, page);
    }
    if let Some(remote) = &report.unpublished {
        page.labelled(
            STRONG,
            "review-brief:",
            format_args!("some verdicts are unpublished; run: git review-brief sync {remote}"),
        );
    }
    if report.is_blocked() {
        let awaits_review = |pushed: &PushedBranch| {
            pushed.carried.as_ref().is_ok_and(|it| !it.status.awaited.is_empty())
        };
        if report.branches.iter().any(awaits_review) {
            let fetch = Next::ours("", ["sync", "--fetch-only"]);
            page.command("  if it was reviewed elsewhere: ", &fetch);
        }
        let rule = if report.rule == Push::RequireTrunk { "require-trunk" } else { "require" };
        page.labelled(
            BAD.bold(),
            "review-brief:",
            format_args!(
                "push refused, because push = \"{rule}\" (`git push --no-verify` skips this check)"
            ),
        );
    }
}

fn branch(pushed: &PushedBranch, page: &mut Page) {
    let next = match &pushed.carried {
        Err(error) => {
            let unchecked = if error.kind == ErrorKind::Refused { "" } else { "NOT CHECKED: " };
            page.labelled(
                STRONG,
                "review-brief:",
                format_args!("{}: {unchecked}{error}", pushed.branch),
            );
            &error.next
        }
        Ok(Carried { status, findings }) => {
            page.row(&[
                (STRONG, "review-brief:"),
                (PLAIN, &format!(" {}: ", pushed.branch)),
                (state_style(status.state), &status.state.to_string()),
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
    write_next(next, page);
}

fn write_next(next: &[Next], page: &mut Page) {
    next.iter().take(MOST_IN_A_PUSH).for_each(|next| page.command("  next: ", next));
}

fn pushed_items(items: &[ItemStatus], findings: &[Result<Vec<String>>], page: &mut Page) {
    for (row, findings) in items.iter().zip(findings) {
        write_item(row, page);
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
