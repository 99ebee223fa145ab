//! One record of the ledger. Released records must stay readable: add keys, never change one.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check_results::{CheckResult, Mutation};
use super::raised::{Closing, Duty, Level, Raised};
use super::review::{Review, ReviewFinding};
use super::step::Step;
use super::usage::Usage;
use super::verdict::{Marker, Route};
use crate::git::{Identity, Oid, RepoPath};
use crate::support::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    #[default]
    Verdict,
    /// Any record that is no verdict: the results of checks, a reply, a waiver or a bypass.
    Checks,
}

/// How a verdict was obtained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// On a change that `room` had pinned.
    Room,
    /// From a reviewer that `run` started.
    Run,
    /// On a pull request's page, where the author's account is in view. So it was not blind.
    GitHub,
    /// With `verdict`, by a reviewer who could reach the repository.
    #[default]
    #[serde(other)]
    Direct,
}

/// Whose judgement a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Person,
    Agent,
}

/// The one obstacle that an `--override` got past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overridden {
    Checks,
    Scope,
    Cap,
    Rejection,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The format's version.
    pub v: u32,
    pub kind: RecordKind,
    /// A hash of every other key.
    pub id: String,
    /// Bead ids, paths from the root, or a branch. A review bead is followed by those that it covers.
    pub items: Vec<String>,
    /// The items' latest records at the time. Order comes from this, never from a clock.
    pub follows: Vec<String>,
    pub time: String,
    /// Random, so that two records never share an id, whatever their clocks said. For a review on
    /// GitHub, the numbers of the pull request and of the review.
    #[serde(default)]
    pub nonce: String,
    pub reviewer: Identity,
    /// Absent in a record from before version 0.2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<By>,
    /// For an agent's verdict: git's user where it was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_by: Option<Identity>,
    pub independent: bool,
    /// Why `independent` is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub independence_note: Option<String>,
    pub base: String,
    pub head: String,
    /// The tree of `head`. Absent where the change had uncommitted work too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    /// The branch that the work was on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The trunk's tip at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<String>,
    /// A hash of each commit's author, date and subject, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
    /// It ends in `+part` if the verdict is about only some files of that change.
    pub change_id: String,
    /// The ledger takes `+part` off `change_id` as it reads a record, and sets this.
    #[serde(skip)]
    pub is_partial: bool,
    pub files: Vec<Step>,
    /// The files that an agent was not shown, since the base's attributes mark them as generated.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub generated: BTreeSet<RepoPath>,
    /// The files that an agent could not read, and that its pass leaves to a person.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unread: BTreeSet<RepoPath>,
    /// By item; a branch has none.
    pub assignment: BTreeMap<String, BriefedAssignment>,
    pub protocol: String,
    pub round: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Judgement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<CheckResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<Mutation>,
    #[serde(default)]
    pub via: Via,
    /// SHA-256 of the prompt that `run` wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_hash: Option<String>,
    /// What the program that `run` started reported about itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// What this round was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
    /// The reason given with `--override`.
    #[serde(default, rename = "override", skip_serializing_if = "Option::is_none")]
    pub overridden: Option<String>,
    /// Hashes of the damaged lines, hand-written lines and tracker comments that a verdict came after.
    /// The first release wrote no such key, and listed a damaged line's id in `follows` alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settles: Option<Vec<String>>,
    /// The author's answer to a finding. It closes nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Remark>,
    /// It closes a finding without a fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Remark>,
    /// Why this change may pass the gate unreviewed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bypass: Option<String>,
    /// An SSH signature of the record less `id` and `signature`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// The text that `signature` has to be of, as the record was read.
    #[serde(skip)]
    pub signed_text: String,
    #[serde(skip)]
    pub proof: Proof,
}

/// What somebody says about one finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    /// The finding's id.
    pub finding: String,
    pub text: String,
}

/// What is known of who wrote a record. It is worked out when the record is read, and never stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Proof {
    /// The project asks for no signatures.
    #[default]
    NotAsked,
    /// The key's principal.
    SignedBy(String),
    /// Why the record does not have the signature that the project asks for.
    Lacking(String),
}

/// What a verdict knew of one item: hashes of the wording that was briefed, and of head's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefedAssignment {
    pub briefed: String,
    pub head: String,
    /// In a verdict on several items, how many criteria the items before this one have. Its own
    /// are numbered on from there.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub criteria_before: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// A reply, and what the engine made of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Judgement {
    /// The reviewer's own text.
    pub text: String,
    pub native_route: String,
    /// This verdict's findings. Before version 0.2, also the earlier ones that it left open.
    pub findings: Vec<Raised>,
    /// The ids of the earlier findings that it leaves open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_open: Vec<String>,
    /// Those of `left_open` that the reviewer says are still true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub upheld: Vec<String>,
    /// Those of `left_open` that look fixed to an agent, which may not close them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub looks_fixed: Vec<String>,
    /// The ids of the earlier findings that it closes.
    pub resolved: Vec<String>,
    /// Those of `resolved` that were never true, each with the reviewer's reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refuted: Vec<Remark>,
    /// The rejection in prose that `--override` waives, with the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<Remark>,
    /// What `--override` got past.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Overridden>,
    /// Whether the reviewer accepted, and only earlier findings that are still open made it `fix`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub held_open: bool,
    /// How often the plan has been reworked, this verdict included.
    pub loopbacks: u32,
    /// The rest of a structured review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured: Option<Review>,
}

impl Judgement {
    /// How many criteria rows are not `pass`.
    pub fn evidence_failed(&self) -> usize {
        self.structured
            .iter()
            .flat_map(|review| &review.criteria)
            .filter(|row| row.status != "pass")
            .count()
    }

    /// The first line of a plain verdict less its marker, or a structured review's summary.
    pub fn summary(&self) -> String {
        let opening =
            Marker::split(&self.text).map(|(_, rest)| rest).filter(|rest| !rest.is_empty());
        let summary = self
            .structured
            .as_ref()
            .map(|review| review.summary.as_str())
            .filter(|summary| !summary.is_empty());
        let counted = || {
            self.structured.as_ref().map(|_| {
                format!("{}, {}", self.native_route, text::count(self.findings.len(), "finding"))
            })
        };
        opening
            .or(summary)
            .map(|text| text::clipped(text, 160))
            .or_else(counted)
            .unwrap_or_default()
    }
}

impl Record {
    pub const VERSION: u32 = 1;

    pub fn is(&self, route: Route) -> bool {
        self.route == Some(route)
    }

    pub fn rejects(&self) -> bool {
        self.route.is_some_and(Route::rejects)
    }

    /// Whether it is a rejection of its own, and not an accept that open findings turned into `fix`.
    pub fn is_new_rejection(&self) -> bool {
        let was_an_accept = |review: &Judgement| {
            // The first release wrote no `held_open`.
            let said_so = Marker::opening(&review.text) == Some(Marker::Passed)
                || review.structured.as_ref().is_some_and(|review| review.verdict == "SHIP");
            review.held_open || (said_so && self.is(Route::Fix))
        };
        self.rejects() && !self.review.as_ref().is_some_and(was_an_accept)
    }

    /// Whether it is a pass that lacks the signature that the project requires.
    pub fn is_unproven_pass(&self) -> bool {
        self.is(Route::Accept) && matches!(self.proof, Proof::Lacking(_))
    }

    /// Whether it was recorded with `--no-item`, so that its item is only a branch's name.
    pub fn has_no_item(&self) -> bool {
        self.assignment.is_empty()
    }

    pub fn step_on(&self, path: &RepoPath) -> Option<&Step> {
        self.files.binary_search_by(|step| step.path.cmp(path)).ok().map(|index| &self.files[index])
    }

    /// Whether it was written before version 0.2, and so has the effect that it had then.
    pub fn is_old(&self) -> bool {
        self.by.is_none()
    }

    pub fn is_by_agent(&self) -> bool {
        match self.by {
            Some(by) => by == By::Agent,
            None => self.via == Via::Run || self.structured().is_some(),
        }
    }

    /// The reviewer's name, and whether that is an agent or an author: `bot (an agent, started by ann)`.
    pub fn signed_as(&self) -> String {
        let agent = self.is_by_agent().then(|| match &self.started_by {
            Some(person) => format!("an agent, started by {}", person.name),
            None => "an agent".to_owned(),
        });
        let author = (!self.independent).then(|| "the author".to_owned());
        let place = (self.via == Via::GitHub).then(|| "on GitHub, not blind".to_owned());
        let part = self.is_partial.then(|| format!("on {}", text::count(self.files.len(), "file")));
        match text::joined(agent.into_iter().chain(author).chain(place).chain(part)) {
            notes if notes.is_empty() => self.reviewer.name.clone(),
            notes => format!("{} ({notes})", self.reviewer.name),
        }
    }

    /// An old record names its branch only in place of an item.
    pub fn branch_name(&self) -> Option<&str> {
        let as_item = self.items.first().filter(|_| self.has_no_item());
        self.branch.as_ref().or(as_item).map(String::as_str)
    }

    /// The ids of the earlier findings that it did not close.
    pub fn left_open(&self) -> &[String] {
        self.review.as_ref().map_or(&[], |review| &review.left_open)
    }

    /// The ids of its own findings that need a fix.
    pub fn raised_findings(&self) -> impl Iterator<Item = String> {
        let listed = self.findings_to_fix().map(|raised| raised.id.clone());
        listed.chain(self.whole_change_finding().map(|raised| raised.id))
    }

    /// The ids of the findings that it answers or closes.
    pub fn answered_findings(&self) -> impl Iterator<Item = &String> {
        let answered = self.review.iter().flat_map(|it| it.resolved.iter().chain(&it.looks_fixed));
        let waived = self.review.iter().flat_map(|review| &review.waived);
        let remarks = self.reply.iter().chain(&self.waiver).chain(waived);
        answered.chain(remarks.map(|remark| &remark.finding))
    }

    /// How it closes the finding with this id, and the reason if it gives one.
    pub fn closing_of(&self, id: &str) -> Option<(Closing, Option<&Remark>)> {
        let (review, is_it) = (self.review.as_ref(), |remark: &&Remark| remark.finding == id);
        let waived = self.waiver.iter().chain(review.and_then(|it| it.waived.as_ref())).find(is_it);
        if waived.is_some() {
            return Some((Closing::Waive, waived));
        }
        match review?.refuted.iter().find(is_it) {
            Some(reason) => Some((Closing::Refute, Some(reason))),
            None => review?.resolved.iter().any(|it| it == id).then_some((Closing::Resolve, None)),
        }
    }

    /// Whether it came after the hand-written line or the comment with this hash.
    pub fn has_seen(&self, hash: &str) -> bool {
        self.settles.iter().flatten().any(|settled| settled == hash)
    }

    /// For a rejection that raises no finding of its own: the one finding that it is.
    pub fn whole_change_finding(&self) -> Option<Raised> {
        let review = self.review.as_ref().filter(|_| self.is_new_rejection())?;
        // What a new record carries in full, it has from another tool's files.
        let mut own = self.findings_to_fix().filter(|raised| !raised.carried || self.is_old());
        if own.next().is_some() || !review.upheld.is_empty() {
            return None;
        }
        let seed = format!("{}\n{}\n{}", self.change_id, self.reviewer.name, review.text);
        let action = Some(review.summary()).filter(|said| !said.is_empty());
        Some(Raised {
            id: Raised::id_from(&seed),
            level: Level::Major,
            duty: Duty::Fix,
            round: self.round,
            carried: false,
            finding: ReviewFinding {
                severity: "IMPORTANT".to_owned(),
                action: action.unwrap_or_else(|| "The change was rejected.".to_owned()),
                ..ReviewFinding::default()
            },
            anchor: None,
        })
    }

    pub fn findings(&self) -> &[Raised] {
        self.review.as_ref().map_or(&[], |review| &review.findings)
    }

    /// Those of its findings that hold a pass up until they are closed.
    pub fn findings_to_fix(&self) -> impl Iterator<Item = &Raised> {
        self.findings().iter().filter(|raised| raised.duty == Duty::Fix)
    }

    pub fn structured(&self) -> Option<&Review> {
        self.review.as_ref()?.structured.as_ref()
    }

    pub fn base_and_head(&self) -> Option<(Oid, Oid)> {
        Oid::from_hex(self.base.as_bytes()).ok().zip(Oid::from_hex(self.head.as_bytes()).ok())
    }
}
