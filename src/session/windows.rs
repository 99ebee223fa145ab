//! Windows that may suit the item better than the one that was chosen.

use super::{Request, Session};
use crate::change::Change;
use crate::git::{self, Oid};
use crate::ledger::Key;
use crate::model::item::ItemKind;
use crate::model::mentions;
use crate::model::verdict::Route;
use crate::support::error::{Next, Result};
use crate::support::text;

/// How far before the base commits that name the bead are looked for. It is only a hint.
const FURTHEST_BACK: usize = 500;

impl Session {
    pub(super) fn base_suggestions(&self, change: &Change) -> Result<Vec<Next>> {
        if self.request.since.is_some() {
            return Ok(Vec::new());
        }
        Ok([self.before_the_base(change), self.after_a_pass(change)?, self.after_a_branch(change)?]
            .into_iter()
            .flatten()
            .collect())
    }

    fn range(&self, why: &str, since: &str, head: Option<String>) -> Next {
        let request = Request {
            since: Some(since.to_owned()),
            head: head.or(self.request.head.clone()),
            ..self.request.clone()
        };
        Next::ours(why, ["show"])
            .with((self.item.kind != ItemKind::Branch).then_some(&self.item.id))
            .with(request.flags())
    }

    fn before_the_base(&self, change: &Change) -> Option<Next> {
        if self.item.kind != ItemKind::Bead {
            return None;
        }
        let created = self.item.created.map_or(i64::MIN, |time| time.as_second());
        let since_created = change
            .repo
            .ancestors(change.base)
            .take(FURTHEST_BACK)
            .take_while(|commit| commit.seconds >= created);
        let is_work = |commit: &git::Commit| {
            change.repo.changed_by(commit).is_ok_and(|deltas| {
                deltas.iter().any(|delta| self.project.is_account(delta) != Some(true))
            })
        };
        let naming: Vec<_> = since_created
            .filter(|commit| {
                mentions::words(&commit.message).any(|word| word == self.item.id) && is_work(commit)
            })
            .collect();
        let why = format!(
            "{} before the base also named {}; to take that in",
            text::count(naming.len(), "commit"),
            self.item.id
        );
        Some(self.range(
            &why,
            &abbreviated(*naming.last()?.parents.first()?),
            change.is_empty().then(|| abbreviated(naming[0].id)),
        ))
    }

    fn after_a_pass(&self, change: &Change) -> Result<Option<Next>> {
        let (Some(ledger), commits) = (self.ledger()?, &self.project.trees.commits) else {
            return Ok(None);
        };
        let records =
            ledger.records(commits.iter().map(|commit| Key::Head(commit.id.to_string())))?;
        for commit in commits
            .iter()
            .rev()
            .filter(|commit| commit.id != change.head || !change.overlay.is_empty())
        {
            for record in records.iter().filter(|record| {
                record.is(Route::Accept)
                    && record.head == commit.id
                    && record.change_id != change.id
            }) {
                if self.project.holds(&change.repo, commit.id, record)? {
                    let why = format!(
                        "up to {} the range has passed ({}); to review only the rest",
                        git::short(commit.id),
                        text::joined(&record.items)
                    );
                    return Ok(Some(self.range(&why, &abbreviated(commit.id), None)));
                }
            }
        }
        Ok(None)
    }

    fn after_a_branch(&self, change: &Change) -> Result<Option<Next>> {
        let [earlier @ .., _] = &self.project.trees.commits[..] else { return Ok(None) };
        let branches =
            if earlier.is_empty() { Vec::new() } else { change.repo.refs("refs/heads/")? };
        let below = earlier
            .iter()
            .rev()
            .find_map(|commit| branches.iter().find(|(_, tip)| *tip == commit.id));
        Ok(below.map(|(name, _)| {
            let name = name.trim_start_matches("refs/heads/");
            self.range(
                &format!("this branch is stacked on {name}; to review only its own commits"),
                name,
                None,
            )
        }))
    }
}

fn abbreviated(id: Oid) -> String {
    id.to_string()[..12].to_owned()
}
