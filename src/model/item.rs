//! The item under review, whatever format it was read from.

use std::any::Any;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::account::{Account, Part};
use super::criteria;
use super::finding::{Finding, FindingKind};
use super::outside_rounds::OutsideRound;
use super::record::Record;
use super::scope::Declaration;
use crate::git::RepoPath;
use crate::support::text;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ItemKind {
    /// An entry in a tracker. It has comments, and scenarios can be tagged with its id.
    #[default]
    Bead,
    /// A file or a folder. Its id is its path from the root.
    File,
    /// No assignment: `--no-item`.
    Branch,
}

/// What was asked for.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Wording {
    pub title: String,
    pub description: String,
    pub criteria: Vec<String>,
    /// The criteria that records from before version 0.2 hashed, where those are not `criteria`.
    pub hashed_criteria: Option<Vec<String>>,
}

impl Wording {
    /// The same, with a title and its Given/When/Then as one criterion.
    pub fn with_titles_joined(self) -> Wording {
        let criteria = criteria::with_titles_joined(&self.criteria);
        Wording { criteria, hashed_criteria: self.hashed_criteria.or(Some(self.criteria)), ..self }
    }

    pub fn text(&self) -> String {
        format!("{}\n\n{}", self.title, self.description).trim().to_owned()
    }

    fn with_criteria(&self) -> String {
        self.criteria
            .iter()
            .fold(self.text() + "\n", |text, criterion| format!("{text}\n- {criterion}"))
    }

    /// Stored in the ledger, so that a verdict stops applying when the assignment changes.
    pub fn hash(&self) -> String {
        self.hash_with(&self.criteria)
    }

    /// The hash that a record from before version 0.2 has of it.
    pub fn old_hash(&self) -> String {
        self.hash_with(self.hashed_criteria.as_ref().unwrap_or(&self.criteria))
    }

    fn hash_with(&self, criteria: &[String]) -> String {
        let parts = [&self.title, &self.description].into_iter().chain(criteria);
        text::short_digest(
            parts.map(|part| text::one_line(part)).collect::<Vec<_>>().join("\n"),
            32,
        )
    }
}

/// A command that shows whether the work is done.
#[derive(Clone)]
pub struct Check {
    pub command: String,
    pub in_shell: bool,
    /// Whether an accept needs it. One that the change adds beside the declared ones does not.
    pub required: bool,
    /// Whether the base has it too, so that it may run without `--trust-change`.
    pub trusted: bool,
    /// The exit code that the author reports.
    pub claimed: Option<i64>,
}

impl Check {
    /// The `declared` commands, then those that only the `newest` version has.
    pub fn list(
        declared: &[String],
        newest: &[String],
        at_base: &[String],
        in_shell: bool,
    ) -> Vec<Check> {
        let mut checks: Vec<Check> = Vec::new();
        for command in declared.iter().chain(newest) {
            if checks.iter().all(|check| check.command != *command) {
                let (required, trusted) = (declared.contains(command), at_base.contains(command));
                checks.push(Check {
                    command: command.clone(),
                    in_shell,
                    required,
                    trusted,
                    claimed: None,
                });
            }
        }
        checks
    }
}

#[derive(Clone, Default)]
pub struct Item {
    /// A bead's id, a path from the root, or a branch.
    pub id: String,
    /// Its path in an archive. Its id stays the path that it had before.
    pub archived_as: Option<String>,
    pub kind: ItemKind,
    /// The files and folders that state it, where those are more than its id says.
    pub places: Vec<RepoPath>,
    /// For a bead, the folder that holds its tracker. The paths that it cites start there.
    pub package: RepoPath,
    /// Where it was read.
    pub source: String,
    /// The wording that is handed over.
    pub wording: Wording,
    /// The hash of the wording at head, which may be newer.
    pub head_wording: String,
    /// The hashes that earlier releases made of head's wording, which they read differently.
    pub old_head_wordings: Vec<String>,
    pub plan: Option<String>,
    pub declared: Declaration,
    /// The documents that its format lays beside it.
    pub documents: Vec<RepoPath>,
    /// Documents that it names in a field of their own, such as a bead's `spec_id`, as written.
    pub cites: Vec<String>,
    /// The item that it is a part of.
    pub parent: Option<Parent>,
    pub assignee: Option<String>,
    pub created: Option<jiff::Timestamp>,
    pub closed: bool,
    pub baseline: Option<String>,
    /// How often the story says that its plan has been reworked.
    pub loopbacks: u32,
    /// The rounds that another tool recorded in its files.
    pub outside_rounds: Vec<OutsideRound>,
    pub checks: Vec<Check>,
    /// Whether a `refs:` line is expected of it.
    pub expects_scope: bool,
    pub file_scope: Option<FileScope>,
    /// What only its own format understands; see [`Item::details`].
    pub details: Option<Rc<dyn Any>>,
    /// The name of the protocol that its files select.
    pub protocol: Option<&'static str>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    pub account: Account,
    /// Whether it is a review bead, whose assignee is its reviewer and not an author.
    pub is_review: bool,
    /// The beads that a review bead reviews.
    pub covers: Vec<Item>,
}

/// A larger item, whose assignment is context for one of its parts.
#[derive(Clone)]
pub struct Parent {
    pub id: String,
    pub wording: Wording,
}

impl Item {
    pub fn new(id: impl Into<String>, kind: ItemKind, wording: Wording) -> Item {
        let declared = Declaration::read([wording.title.as_str(), &wording.description]);
        let was_hashed_otherwise =
            wording.hashed_criteria.as_ref().is_some_and(|old| *old != wording.criteria);
        Item {
            id: id.into(),
            kind,
            head_wording: wording.hash(),
            old_head_wordings: Vec::from_iter(was_hashed_otherwise.then(|| wording.old_hash())),
            wording,
            declared,
            ..Item::default()
        }
    }

    pub fn branch(name: &str) -> Item {
        Item {
            source: "--no-item".to_owned(),
            ..Item::new(name, ItemKind::Branch, Wording::default())
        }
    }

    /// Whether head's wording is the one that a record has this hash of.
    pub fn is_worded_as(&self, hash: &str) -> bool {
        self.head_wording == hash || self.old_head_wordings.iter().any(|old| old == hash)
    }

    /// Its criteria, each with the number that it had in the brief of `verdict`.
    pub fn numbered_criteria(
        &self,
        verdict: &Record,
    ) -> impl Iterator<Item = (usize, &String)> + use<'_> {
        let before = verdict.assignment.get(&self.id).map_or(0, |hashes| hashes.criteria_before);
        (before.saturating_add(1)..).zip(&self.wording.criteria)
    }

    pub fn details<T: Any>(&self) -> Option<&T> {
        self.details.as_ref()?.downcast_ref()
    }

    /// Whether `path` is the item's own file, or lies in its folder.
    pub fn is_stated_in(&self, path: &RepoPath) -> bool {
        let own = RepoPath::from(self.id.clone());
        self.kind == ItemKind::File
            && self.places.iter().chain([&own]).any(|place| path.is_within(place))
    }

    /// This item and those that it covers.
    pub fn all(&self) -> impl Iterator<Item = &Item> {
        std::iter::once(self).chain(&self.covers)
    }

    /// Notes that the range changed the wording to `newer`.
    pub fn edited_to(&mut self, newer: &Wording) {
        (self.head_wording, self.old_head_wordings) = (newer.hash(), vec![newer.old_hash()]);
        let detail = format!(
            "the range edited the wording of {}; this is the earlier one (--assignment head takes the newer)",
            self.id
        );
        self.findings.push(FindingKind::AssignmentEdited.because(detail));
        // An edit to a file is part of the change, and is in the patch like any other.
        if self.kind == ItemKind::Bead {
            self.account.add(
                "the edit to the assignment",
                Part::new(format!("{}: the assignment as edited", self.id), newer.with_criteria()),
            );
        }
    }
}

/// The files that a change may touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileScope {
    pub allow: Vec<String>,
    pub forbid: Vec<String>,
    #[serde(skip_deserializing)]
    pub generated_outputs: Vec<String>,
}

impl FileScope {
    /// The scope of several items: what any allows, less what any forbids.
    pub fn of_all(items: &[Item]) -> Option<FileScope> {
        items.iter().filter_map(|item| item.file_scope.clone()).reduce(|mut all, scope| {
            all.allow.extend(scope.allow);
            all.forbid.extend(scope.forbid);
            all.generated_outputs.extend(scope.generated_outputs);
            all
        })
    }

    /// A ticket is specification, not product, so no scope has to list it.
    pub fn permits(&self, path: &RepoPath) -> bool {
        let listed = path.matches_any(&self.allow) || path.matches_any(&self.generated_outputs);
        path.matches(".beads/artifacts/*/TICKET.json")
            || (listed && !path.matches_any(&self.forbid))
    }
}
