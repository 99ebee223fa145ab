//! The brief: what a reviewer is handed. No field of it can hold the account.

mod assemble;
mod channels;
pub mod cited;
mod rules;

use schemars::JsonSchema;
use serde::Serialize;

pub use assemble::{BriefInput, assemble_brief};
pub use channels::{Channel, CommentsAdded, InDiff, Reach, ReachabilityInput, reachability_of};
pub use rules::{CodeOwner, ProjectRule, ProjectRules, RULE_TEXT};

use super::changed_file::{ChangedFile, LeftOut, NotShown, ReadablePatch};
use super::check_results::{CheckState, Mutation};
use super::item::FileScope;
use super::related::Related;
use super::rounds::{DismissedFinding, OpenFinding};
use super::verdict::Route;
use crate::git::RepoPath;

/// The assignment, the specification and the change.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    /// The item's id.
    pub bead: String,
    /// Its title.
    pub title: String,
    /// Its title and description.
    pub assignment: String,
    pub(crate) criteria: Vec<Criterion>,
    /// The scope: the declared nodes, and every node that is part of one.
    pub refs: Vec<String>,
    /// The declared refs that are not in the scope map.
    pub unknown_refs: Vec<String>,
    /// The declared refs that are.
    pub(crate) declared_refs: Vec<String>,
    pub(crate) scope_map_nodes: usize,
    pub(crate) docs: Vec<Document>,
    /// The base, by name.
    pub base_ref: String,
    /// False if nobody could look; `changed` is then empty, and means nothing.
    pub change_measured: bool,
    /// The changed files, with their owners.
    pub changed: Vec<ChangedFile>,
    /// The scenarios that are bound to the item.
    pub scenarios: Vec<Scenario>,
    /// The ways in which the account can still reach the reviewer.
    pub reachability: Vec<Channel>,
    /// What the brief could not rest on. Each opens with its name.
    pub findings: Vec<String>,
    /// The findings that the settings excuse, or that the project has no means to clear.
    pub(crate) excused: Vec<String>,
    #[serde(flatten)]
    pub(crate) details: Details,
}

/// The facts that assembling passes through unchanged.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Details {
    /// The items, in the order in which their criteria are numbered; none with `--no-item`.
    pub items: Vec<BriefedItem>,
    /// Each item's assignment. `title`, `assignment`, `source` and `plan` are the first one's.
    pub assignments: Vec<Assignment>,
    /// Where the assignment was read.
    pub source: String,
    pub protocol: String,
    /// A story's plan.
    pub plan: Option<String>,
    /// For a review bead, the beads that it reviews.
    pub reviews: Vec<Covered>,
    /// The larger items that the items are parts of. They are context, and add no criteria.
    pub parents: Vec<ParentItem>,
    #[serde(flatten)]
    pub project_rules: ProjectRules,
    /// A ticket's scope.
    pub file_scope: Option<FileScope>,
    /// Where scenarios were looked for; null if none can be bound to this kind of item.
    pub scenario_search: Option<ScenarioSearch>,
    pub base: Option<String>,
    pub base_reason: Option<String>,
    pub head: Option<String>,
    pub commits: usize,
    /// Their ids and subjects, unless the brief is blind. JSON has them in `reachability`.
    #[serde(skip)]
    pub commit_subjects: Vec<String>,
    pub includes_uncommitted: bool,
    pub unmeasured_reason: Option<String>,
    pub change_id: Option<String>,
    /// The round that a verdict on this change would belong to.
    pub round: usize,
    pub left_out: Vec<LeftOut>,
    /// How many files of the change are not among the paths that were asked for.
    pub files_left_to_others: usize,
    #[serde(flatten)]
    pub related: Related,
    pub checks: Vec<CheckState>,
    pub mutation: Option<Mutation>,
    pub open_findings: Vec<OpenFinding>,
    /// The findings that were waived or refuted, and need not be raised again.
    pub dismissed_findings: Vec<DismissedFinding>,
    pub last_rejection: Option<LastRejection>,
    pub since_last_review: Option<SinceLastReview>,
    /// What is held back besides the bead's comments.
    pub withheld: Vec<String>,
    /// With `--patch`.
    pub patch: Option<String>,
    /// The same patch as the text of the brief has it.
    #[serde(skip)]
    pub readable: Option<ReadablePatch>,
    /// What that patch leaves out.
    pub not_shown: Vec<NotShown>,
    /// The files of that patch in which bytes that are not UTF-8 were replaced.
    pub not_utf8: Vec<RepoPath>,
    /// Whether the reviewer is given nothing else, so that no list or text is shortened for them.
    #[serde(skip)]
    pub is_whole_input: bool,
    /// Whether it is part of a prompt that `run` writes.
    #[serde(skip)]
    pub is_in_a_prompt: bool,
    /// In a room, which has the base's agent instructions: the change's edits to them.
    pub instructions_patch: Option<String>,
    /// What the reviewer should know of the items and the change. JSON has them among the command's
    /// warnings, and a brief that is the reviewer's whole input has them in its text.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Details {
    /// The channel for what this brief shows in an author's own words, if it shows any.
    pub fn authors_answers(&self) -> Option<Channel> {
        let rejection = self.last_rejection.as_ref();
        let others = rejection.into_iter().flat_map(|rejection| &rejection.other_findings);
        let mut items = Vec::new();
        for finding in self.open_findings.iter().chain(others) {
            let replies = finding.replies.iter();
            items.extend(replies.map(|reply| format!("{} replied to {}", reply.by, finding.id)));
        }
        for DismissedFinding { id, dismissal, .. } in &self.dismissed_findings {
            if !dismissal.reason.independent {
                items.push(format!("{} {} {id}", dismissal.reason.by, dismissal.how));
            }
        }
        if let Some(LastRejection { review, .. }) = rejection.filter(|it| !it.review.independent) {
            items.push(format!("{} wrote the last rejection", review.reviewer));
        }
        let names = ("the author's replies to findings", "replies to findings", Some("answer"));
        (!items.is_empty()).then(|| Channel::new(names, items, "they are shown in this brief"))
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Criterion {
    pub index: usize,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BriefedItem {
    pub id: String,
    pub title: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Assignment {
    pub item: String,
    /// Where it was read.
    pub source: String,
    /// The title and the description.
    pub text: String,
    pub plan: Option<String>,
    /// The numbers that its criteria have in this brief.
    pub criteria: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Covered {
    pub bead: String,
    pub title: String,
    pub assignment: String,
    pub criteria: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ParentItem {
    pub id: String,
    /// The items under review that are parts of it.
    pub of: Vec<String>,
    /// Its title and description.
    pub assignment: String,
    pub criteria: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScenarioSearch {
    pub glob: String,
    pub files: usize,
}

/// A verdict, in its reviewer's own words.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PastReview {
    /// The record's id.
    pub record: String,
    pub round: usize,
    pub change_id: String,
    /// Whether that is the change as it stands now.
    pub current: bool,
    pub reviewer: String,
    /// False where the reviewer is an author of the change.
    pub independent: bool,
    pub time: String,
    pub route: Route,
    /// The protocol's own word for the route.
    pub native_route: String,
    /// All that the reviewer wrote.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LastRejection {
    #[serde(flatten)]
    pub review: PastReview,
    /// Its findings that hold nothing up. The rest are in `open_findings` until they are closed.
    pub other_findings: Vec<OpenFinding>,
    /// What its reviewer wrote beside the findings.
    #[serde(skip)]
    pub remarks: String,
    /// The round of the first pass after it.
    pub passed_in_round: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SinceLastReview {
    /// The round that is compared with.
    pub round: usize,
    pub route: String,
    pub files: Vec<RepoPath>,
    /// With `--patch`.
    pub patch: Option<String>,
    #[serde(skip)]
    pub readable: Option<ReadablePatch>,
    /// Why there can be none.
    pub no_patch_reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Document {
    /// Its node, its work item, the item that cites it, or the folder of a README.
    #[serde(rename = "ref")]
    pub node: String,
    pub path: String,
    pub kind: DocumentKind,
    pub state: DocumentState,
}

/// Why a document is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DocumentKind {
    /// Its node is in the declared scope.
    Scope,
    /// Its node owns a changed file.
    Owner,
    /// It is one of the work item's.
    Planning,
    /// An item names it.
    Cited,
    /// It is the README nearest to a changed source file.
    Readme,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DocumentState {
    Unchanged,
    /// The change wrote it, so it is the author's and not the standard.
    Added,
    Edited,
    Removed,
    /// An item cites it, and it is no file of the repository.
    Elsewhere,
    Missing,
    Withheld,
}

/// A scenario that specifies the item.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Scenario {
    /// Its title.
    pub name: String,
    /// Its feature file.
    pub path: String,
    /// The line of its keyword, from 1.
    pub line: usize,
}
