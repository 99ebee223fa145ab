//! The branches that have not landed, as `list` has them.

use maud::{Markup, html};

use super::{document, encoded, plain, state_badge};
use crate::commands::list::age;
use crate::commands::status::is_worth_naming;
use crate::support::text::{clipped, count, joined, some_of};
use crate::workspace::status::{Queue, QueuedBranch, Turn};

/// `empty` names the branch that was asked for and has nothing to review.
pub fn page(queue: &Queue, empty: Option<&str>, dark: Option<bool>) -> Markup {
    // A branch and its copy on a remote share a row.
    let rows = Vec::from_iter(queue.branches.chunk_by(|a, b| a.head == b.head && a.name == b.name));
    let body = html! {
        body { main.narrow {
            h1 { "Waiting to land on " (plain(&queue.trunk)) }
            @if let Some(branch) = empty { p.faint { code { (plain(branch)) } " has no change of its own, so these are the other branches." } }
            @else { p { a href="./" { "Back to the change that you opened" } } }
            @if rows.is_empty() { p.card { "No branch is waiting. Fetch to see what others have pushed, and reload." } }
            @for of_turn in rows.chunk_by(|a, b| a[0].turn == b[0].turn) {
                h2.eyebrow { @match of_turn[0][0].turn {
                    Turn::Reviewer => "A reviewer's turn",
                    Turn::Author => "The author's turn",
                    _ => "Ready to land",
                } }
                ul.card.queue { @for copies in of_turn { (row(&copies[0])) } }
            }
            @for branch in &queue.not_judged { p.notice.warn { (plain(&branch.branch)) ": " (plain(&branch.error)) } }
            @if !queue.unrelated.is_empty() {
                p.faint { "No history in common with the trunk: " (plain(&joined(&queue.unrelated))) }
            }
        } }
    };
    document("Queue", dark, html! { script type="module" src="queue.js" {} }, body)
}

fn row(branch: &QueuedBranch) -> Markup {
    let mut facts = vec![branch.author.name.clone(), format!("{} ago", age(branch.age_seconds))];
    let items = branch.items.iter().map(|id| clipped(id.rsplit('/').next().unwrap_or(id), 50));
    facts.extend((!branch.items.is_empty()).then(|| some_of(items, 2)));
    facts.extend((branch.open_findings > 0).then(|| count(branch.open_findings, "open finding")));
    let awaited = some_of(branch.awaited.iter().map(|it| &it.who), 3);
    facts.extend(
        is_worth_naming(branch.state, &branch.awaited).then(|| format!("awaits {awaited}")),
    );
    facts.extend(branch.stacked_on.as_ref().map(|below| format!("on top of {below}")));
    html! {
        li { a href={ "./?branch=" (encoded(&branch.branch)) } {
            span.about { b { (plain(&branch.branch)) } span.faint { (plain(&facts.join(" · "))) } }
            span.faint { (count(branch.files, "file")) ", " (count(branch.lines, "line")) }
            (state_badge(branch.state))
        } }
    }
}
