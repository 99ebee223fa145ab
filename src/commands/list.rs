//! `list`: the branches that have not landed.

use super::status::{is_worth_naming, state_style, write_table};
use super::{Command, Console, Output};
use crate::gate::State;
use crate::render::{FAINT, NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::{Exit, Result};
use crate::support::text::{clipped, count, joined, some_of};
use crate::workspace::Workspace;
use crate::workspace::status::{
    Progress, Queue, QueuedBranch, fetch_if_no_verdicts, sync_if_unpublished,
};

/// List the branches that have not landed, and whose turn it is on each
#[derive(clap::Args)]
pub struct ListArgs {
    /// Only those that wait for your review, or for your fix
    #[arg(long)]
    mine: bool,
}

impl Command for ListArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Queue>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        workspace.refuse_a_room()?;
        let say = |line: &str| console.progress(line);
        let queue = Queue::read(workspace, self.mine, &mut Progress::new(workspace.clock, &say))?;
        let mut next = Vec::new();
        if let Some(oldest) = &queue.next {
            next.extend(fetch_if_no_verdicts(workspace)?);
            next.push(oldest.clone());
        }
        next.extend(sync_if_unpublished(workspace)?);
        let exit = Exit::findings_if(!queue.not_judged.is_empty());
        Ok(Output::reading(queue).exit(exit).next(next))
    }
}

impl View for Queue {
    const SCHEMA: &'static str = "list";

    fn write(&self, page: &mut Page) {
        // A branch and its copy on a remote share a line.
        let lines: Vec<&[QueuedBranch]> =
            self.branches.chunk_by(|a, b| a.head == b.head && a.name == b.name).collect();
        let summary = match lines.len() {
            0 if self.not_judged.is_empty() => "No branch is waiting".to_owned(),
            1 => "1 branch is waiting".to_owned(),
            many => format!("{many} branches are waiting"),
        };
        let purpose = if self.only_mine {
            " for you".to_owned()
        } else {
            format!(" to land on {}", self.trunk)
        };
        page.row(&[(STRONG, &summary), (PLAIN, &purpose)]);
        let titles = ["state", "turn", "branch", "author", "age", "size", "items"];
        let mut table = vec![titles.map(|title| (FAINT, title.to_owned()))];
        for copies in &lines {
            let row = &copies[0];
            let mut about = Vec::from_iter((!row.items.is_empty()).then(|| some_of(&row.items, 3)));
            about.extend((row.open_findings > 0).then(|| count(row.open_findings, "open finding")));
            let passers = row.passes.iter().map(|passer| &passer.signed_as);
            about.extend(
                (!row.passes.is_empty() && row.state != State::Rejected)
                    .then(|| format!("passed by {}", some_of(passers, 3))),
            );
            let awaited = row.awaited.iter().map(|it| match it.paths.is_empty() {
                true => it.who.clone(),
                false => format!("{} for {}", it.who, some_of(&it.paths, 1)),
            });
            about.extend(
                is_worth_naming(row.state, &row.awaited)
                    .then(|| format!("awaits {}", some_of(awaited, 3))),
            );
            about.extend(row.stacked_on.as_ref().map(|below| format!("on top of {below}")));
            table.push([
                (state_style(row.state), row.state.to_string()),
                (PLAIN, ["reviewer", "author", "nobody"][row.turn as usize].to_owned()),
                (STRONG, joined(copies.iter().map(|copy| &copy.branch))),
                (PLAIN, clipped(&row.author.name, 20)),
                (PLAIN, age(row.age_seconds)),
                (PLAIN, format!("{}, {}", count(row.files, "file"), count(row.lines, "line"))),
                (PLAIN, about.join("; ")),
            ]);
        }
        if !lines.is_empty() {
            write_table(&table, page);
        }
        if !self.not_judged.is_empty() {
            page.heading("Not judged", "");
        }
        for branch in &self.not_judged {
            page.line(format_args!("{}: {}", branch.branch, branch.error));
        }
        if !self.unrelated.is_empty() {
            page.heading("No history in common with the trunk", joined(&self.unrelated));
        }
    }
}

/// In the largest unit of which there are two.
pub fn age(seconds: i64) -> String {
    let units = [(365 * 86_400, "y"), (7 * 86_400, "w"), (86_400, "d"), (3600, "h")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((60, "m"));
    format!("{}{unit}", seconds / size)
}
