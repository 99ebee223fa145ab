//! The commands that move a range on, and whose turn each is.

use std::collections::HashSet;

use super::ItemStatus;
use crate::gate::{self, Answer, Awaited, Obstacle, Remedy, State};
use crate::git;
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::selection::RangeSelection;

/// `selection` gives the flags that make a printed command see the same range.
pub fn all(
    range: &gate::Range,
    answer: &Answer,
    rows: &[ItemStatus],
    selection: &RangeSelection,
) -> Vec<Next> {
    let mut next = Vec::from_iter(catch_up(range, answer));
    let is_shared_out = match answer.state {
        State::Pending => answer.awaited.iter().any(Awaited::is_particular),
        State::Unreviewed => answer.awaited.iter().any(|it| it.person),
        _ => false,
    };
    if is_shared_out {
        next.extend(answer.awaited.iter().map(|it| of_awaited(rows, it, selection)));
        return next;
    }
    for row in rows.iter().filter(|row| !row.state.is_clear()) {
        let obstacles = answer.obstacles.iter().filter(|it| it.items.contains(&row.item));
        let mut obstacles: Vec<&Obstacle> = obstacles.filter(|it| it.state == row.state).collect();
        obstacles.sort_by_key(|obstacle| obstacle.remedy != Remedy::Fix);
        next.extend(of_row(row, obstacles.first().copied(), selection));
    }
    if rows.iter().all(|row| row.state.is_clear()) {
        let why = "a reviewer's turn: review it without an assignment, or name an item";
        next.push(Next::ours(why, ["show", "--no-item"]).with(selection.flags()));
    }
    let mut offered = HashSet::new();
    next.retain(|next| offered.insert(next.argv.clone()));
    next
}

/// Where the last verdict is on commits that this copy of the branch lacks, no review would help.
fn catch_up(range: &gate::Range, answer: &Answer) -> Option<Next> {
    let (repo, head) = (&range.change.repo, range.commits().last()?);
    repo.config.default_remote()?;
    let verdict = answer.work.history.latest().filter(|it| it.change_id != range.change.id)?;
    let (its_base, its_head) = verdict.base_and_head()?;
    let is_later =
        verdict.time.parse::<jiff::Timestamp>().is_ok_and(|it| it.as_second() >= head.seconds);
    let is_the_trunks = verdict.trunk == Some(verdict.base.clone())
        && range.commits().iter().any(|commit| commit.id == its_base);
    if is_the_trunks || (is_later && !repo.has(its_head)) {
        return Some(Next::new(
            "the last verdict is on newer commits than this clone knows of",
            ["git", "fetch"],
        ));
    }
    let is_behind = its_head != head.id
        && repo.is_ancestor(head.id, its_head)
        && verdict.branch_name() == range.branch
        && repo.upstream(range.branch?).ok()?.is_some_and(|it| repo.is_ancestor(its_head, it.id));
    is_behind.then(|| {
        Next::new("the last verdict is on commits that this branch lacks", ["git", "pull"])
    })
}

fn of_awaited(rows: &[ItemStatus], awaited: &Awaited, selection: &RangeSelection) -> Next {
    let (who, files) = (&awaited.who, text::count(awaited.files.len(), "file"));
    let show = Next::ours(format!("for {who}: review {files}"), ["show"]);
    let items = rows.iter().filter(|row| !row.is_branch).map(|row| row.item.as_str());
    let none = rows.iter().all(|row| row.is_branch).then_some("--no-item");
    show.with(items.chain(none)).with(selection.flags()).on_paths(&awaited.paths)
}

fn of_row(row: &ItemStatus, obstacle: Option<&Obstacle>, selection: &RangeSelection) -> Vec<Next> {
    // Items that were rejected together are reviewed again together.
    let together = obstacle.filter(|it| it.state == State::Rejected).map(|it| it.items.clone());
    let ids = together.unwrap_or_else(|| vec![row.item.clone()]);
    let names = if row.is_branch { vec!["--no-item".to_owned()] } else { ids.clone() };
    let command =
        |why: &str, command: &str| Next::ours(why, [command]).with(&names).with(selection.flags());
    // A branch's row may have the name of one that is stacked on the branch under review.
    let what = selection.head.clone().filter(|_| row.is_branch).unwrap_or(text::joined(ids));
    match obstacle.map_or(Remedy::Review, |obstacle| obstacle.remedy) {
        Remedy::Checks => vec![command("the author's turn: run the checks", "verify")],
        Remedy::Fix => {
            vec![command("the author's turn: fix each finding, or reply to it", "feedback")]
        }
        Remedy::ReviewSince(commit) => {
            let rest = RangeSelection {
                since: Some(commit.to_string()[..12].to_owned()),
                ..selection.clone()
            };
            let why =
                format!("a reviewer's turn: review only what came after {}", git::short(commit));
            vec![Next::ours(why, ["show"]).with(&names).with(rest.flags())]
        }
        Remedy::Review => match obstacle
            .and_then(|it| it.record.as_ref())
            .filter(|_| row.state == State::Rejected)
        {
            Some(verdict) => {
                let whose =
                    if verdict.is_by_agent() { "a reviewer" } else { &verdict.reviewer.name };
                let again =
                    format!("{whose}'s turn: review {what} again, and answer the open findings");
                vec![command(&again, "show"), command("read the review", "feedback")]
            }
            None => vec![command(&format!("a reviewer's turn: review {what}"), "show")],
        },
    }
}
