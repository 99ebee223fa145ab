//! Which item is meant when none is named.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::beads::{self, Export};
use super::item_source::ItemReader;
use crate::model::item::Item;
use crate::model::mentions;
use crate::support::error::{Error, Next, Result};
use crate::support::text;

impl ItemReader<'_> {
    /// From the branch's name, then from the commits of the range.
    pub fn inferred(&self, branch: Option<&str>) -> Result<Item> {
        let branch = branch.unwrap_or_default();
        if let Some(item) = self.folder_of_branch(branch)? {
            return Ok(item);
        }
        let in_branch = |exports: &[Rc<Export>]| {
            mentions::in_branch(branch, |id| exports.iter().any(|export| export.has(id)))
        };
        let in_commits = |exports: &[Rc<Export>]| {
            self.trees
                .commits
                .iter()
                .flat_map(|commit| beads::in_message(exports, &commit.message))
                .collect()
        };
        let (ids, who) = match self.first_found(in_branch)? {
            ids if ids.is_empty() => {
                (self.first_found(in_commits)?, "the commits of the range name")
            }
            ids => (ids, "the branch names"),
        };
        let error = match ids.first() {
            Some(id) if ids.len() == 1 => return self.named(id, &[]),
            Some(_) => return Err(several(who, ids.iter().map(String::as_str).collect())),
            None if self.tracker.nearest()?.is_none() && self.trees.has_tracker()? => {
                self.tracker.not_found("")
            }
            None if self.tracker.nearest()?.is_none() => {
                let export = Next::new(
                    "or, with a tracker, export its beads",
                    ["bd", "export", "-o", ".beads/issues.jsonl"],
                );
                Error::new("no item was given, and there is no tracker export to find one in")
                    .then(Next::ours(
                        "name a Markdown file that states the work",
                        ["show", "FILE.md"],
                    ))
                    .then(export)
            }
            None => {
                Error::new("no item was given, and neither the branch nor its commits name a bead")
                    .then(Next::ours("name a bead or a Markdown file", ["show", "ITEM"]))
            }
        };
        Err(error.then(Next::ours("review without an assignment", ["show", "--no-item"])))
    }

    fn first_found(
        &self,
        search: impl Fn(&[Rc<Export>]) -> BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let mut found = self.tracker.places().map(|place| self.tracker.exports(place).map(&search));
        found.find(|ids| !ids.as_ref().is_ok_and(BTreeSet::is_empty)).unwrap_or(Ok(BTreeSet::new()))
    }
}

pub fn several(who: &str, ids: BTreeSet<&str>) -> Error {
    let error =
        Error::new(format!("{who} {} beads: {}; name one", ids.len(), text::some_of(&ids, 20)));
    ids.iter()
        .take(5)
        .fold(error, |error, id| error.then(Next::ours(format!("review {id}"), ["show", id])))
}
