//! A structured review, as a reviewer writes it. The doc comments are its JSON Schema.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::git::RepoPath;
use crate::support::error::Result;
use crate::support::text;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct whose fields may all be left out, and are left out when empty.
macro_rules! sparse {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default)]
        pub struct $name {
            $($(#[$meta])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

sparse! {
    /// One review. `promoted_findings` is always needed; `generate prompt` says what else is.
    Review {
        /// The verdict, in the protocol's own word.
        verdict: String,
        /// The review in a sentence or two.
        summary: String,
        /// How many findings there are of each severity, and how many were `INVENTED`.
        #[serde(deserialize_with = "counts")]
        severity_counts: BTreeMap<String, usize>,
        /// Recomputed from the counts, whatever is written here.
        invented_rate_pct: Option<f64>,
        /// One row for each criterion of the brief.
        criteria: Vec<CriterionRow>,
        /// The surviving tests that guard behaviour which the change keeps.
        mutation_survivors: Vec<Guard>,
        /// Answers to the open findings of earlier rounds.
        prior_findings: Vec<Answer>,
        /// This round's findings; `[]` for none. Also read under the name `findings`.
        #[serde(alias = "findings")]
        promoted_findings: Option<Vec<ReviewFinding>>,
        /// For a reworked plan: what to amend in it.
        amendment: String,
        /// For a reworked plan: the bad state that the amendment avoids.
        avoids: String,
        /// For a reworked plan: what worked, and must survive.
        keep: Vec<String>,
        /// What could still go wrong.
        residual_risks: Vec<String>,
        /// One row for each item of the protocol's rubric.
        rubric: Vec<RubricRow>,
        /// A change to the review harness itself.
        harness_proposal: Option<Proposal>,
        /// One row for each axis of comparison.
        axes: Vec<Axis>,
        /// What was run, and what came of it.
        probes: Vec<(String, String)>,
        /// What was put off, where it went, and who answers for it.
        deferred: Vec<(String, String, String)>,
        /// Fenced blocks that are ready to paste, fence lines included.
        fixes: Vec<String>,
        /// Whether the change loses a record or crashes.
        loses_a_record_or_crashes: String,
        /// The files that the reviewer opened.
        proof: Vec<String>,
        /// Whether it was read from a protocol's own format, which has no criteria rows.
        #[serde(skip)]
        is_own_format: bool,
    }
}

sparse! {
    CriterionRow {
        /// The criterion's number in the brief.
        #[serde(deserialize_with = "number")]
        index: usize,
        /// `pass`, `partial` or `fail`.
        status: String,
        file: Option<RepoPath>,
        line: Option<LineRange>,
        note: String,
    }
}

sparse! {
    Guard {
        /// `file:name`, or the name alone.
        test: String,
        /// `guard`.
        disposition: String,
        note: String,
    }
}

sparse! {
    /// Matched to an earlier finding by `id`, or by `file` and `line` as listed then or now.
    Answer {
        #[serde(deserialize_with = "word")]
        id: String,
        file: Option<RepoPath>,
        line: Option<LineRange>,
        /// `resolved`, `unresolved`, or `refuted` for a finding that was never true.
        status: String,
        note: String,
    }
}

sparse! {
    ReviewFinding {
        /// The id of the earlier finding that this one raises again, or the protocol's own number.
        #[serde(deserialize_with = "word")]
        id: String,
        /// In the protocol's own word.
        severity: String,
        /// `fix` (the default) or `counter`: advice against a change.
        kind: String,
        /// From round 2: `regression` (the default) or `latent`.
        origin: String,
        /// Also read under the name `path`.
        #[serde(alias = "path")]
        file: Option<RepoPath>,
        line: Option<LineRange>,
        /// The place in the reviewer's own words, where they say more than `file` and `line`.
        location: String,
        /// Set where the file is outside the change and calls into it.
        caller_of_changed_code: bool,
        /// What is wrong.
        claim: String,
        /// What to do about it. Also read under the names `text` and `message`.
        #[serde(alias = "text", alias = "message")]
        action: String,
        /// The input or steps, and the wrong result.
        trigger: String,
        /// Why it is real, or why it is dismissed.
        evidence: String,
        /// Other places that show it, as `path` or `path:line`.
        evidence_refs: Vec<String>,
        /// `S`, `M` or `L`.
        effort: String,
        /// For a minor finding: `P2` files a follow-up; `P3` and `P4` do not.
        priority: String,
        /// `intent_gap`, `bad_spec`, `patch`, `defer`, `dismissed` or `reject`.
        triage: String,
        /// Set where it is deferred or rejected for being out of scope.
        out_of_scope: bool,
        /// The words of the intent that put it out of scope.
        intent_quote: String,
        category: String,
        recommended_route: String,
        /// 1 for compliance with the specification, 2 for quality.
        #[serde(deserialize_with = "number")]
        stage: usize,
        /// `open` (the default), or the word that closes it.
        verdict: String,
        /// Code that is ready to paste.
        fix: String,
    }
}

sparse! {
    RubricRow {
        item: String,
        /// `pass` or `fail`.
        status: String,
        evidence: String,
    }
}

sparse! {
    Axis {
        axis: String,
        /// `pass`, `finding` or `unverified`.
        status: String,
        note: String,
    }
}

sparse! {
    Proposal {
        target: String,
        change_type: String,
        rationale: String,
        proposed_diff: String,
        safety_note: String,
    }
}

impl Review {
    pub fn findings(&self) -> &[ReviewFinding] {
        self.promoted_findings.as_deref().unwrap_or_default()
    }
}

impl ReviewFinding {
    /// The claim and the action, or whichever was given, and in a second paragraph the trigger.
    pub fn text(&self) -> String {
        let parts = [&self.claim, &self.action]
            .into_iter()
            .map(|part| part.trim())
            .filter(|part| !part.is_empty());
        match (parts.collect::<Vec<_>>().join(" — "), self.trigger.trim()) {
            (said, "") => said,
            (said, trigger) => format!("{said}\n\nTrigger: {trigger}"),
        }
    }

    /// `path:line`, `path`, or nothing.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, _) => String::new(),
        }
    }

    /// How a refusal names it: by the reviewer's own number, or else by `index`, which counts from 0.
    pub fn label(&self, index: usize) -> String {
        let place = Some(self.place()).filter(|place| !place.is_empty());
        format!(
            "finding {} ({})",
            self.id.parse().unwrap_or(index + 1),
            place.unwrap_or_else(|| text::clipped(&self.text(), 40))
        )
    }
}

/// A line or a range of lines, from 1. What names no line is line 0, which no file has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value", into = "String")]
pub struct LineRange {
    pub first: usize,
    pub last: usize,
}

impl LineRange {
    /// Reads `12`, `12-15` and `L12`; of `57,65`, the first.
    pub fn parse(text: &str) -> Option<LineRange> {
        let number = |text: &str| text.trim().trim_start_matches('L').parse::<usize>().ok();
        let range = text.split(',').next()?;
        let (first, last) = range.split_once(['-', '–', ':']).unwrap_or((range, range));
        let (first, last) = (number(first)?, number(last)?);
        // In `12:5`, the 5 is a column.
        Some(LineRange { first, last: if range.contains(':') { first } else { last.max(first) } })
    }

    /// Splits `path:12` into its two parts.
    pub fn split_off(place: &str) -> (&str, Option<LineRange>) {
        let split = place
            .match_indices(':')
            .find_map(|(at, _)| Some((&place[..at], Some(LineRange::parse(&place[at + 1..])?))));
        split.unwrap_or((place, None))
    }

    pub fn moved_to(self, first: usize) -> LineRange {
        LineRange { first, last: first.saturating_add(self.last - self.first) }
    }
}

impl From<Value> for LineRange {
    fn from(value: Value) -> LineRange {
        LineRange::parse(as_number(&as_word(value))).unwrap_or_default()
    }
}

impl From<LineRange> for String {
    fn from(lines: LineRange) -> String {
        lines.to_string()
    }
}

impl Display for LineRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.first == self.last {
            true => write!(f, "{}", self.first),
            false => write!(f, "{}-{}", self.first, self.last),
        }
    }
}

impl JsonSchema for LineRange {
    fn schema_name() -> Cow<'static, str> {
        "Lines".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["integer", "string"], "description": "12, \"12\" or \"12-15\"" })
    }
}

fn as_word(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Models put quotes around numbers, and leave them off words that are numbers.
fn word<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Value::deserialize(input).map(as_word)
}

fn number<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    as_number(&word(input)?)
        .parse()
        .map_err(|_| serde::de::Error::custom("expected a whole number"))
}

/// JSON does not tell 2 from 2.0, and some programs print the second.
fn as_number(word: &str) -> &str {
    word.trim().trim_end_matches(".0")
}

fn counts<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, usize>, D::Error> {
    let counts = BTreeMap::<String, Value>::deserialize(input)?.into_iter();
    counts
        .map(|(severity, count)| Ok((severity, number(count).map_err(serde::de::Error::custom)?)))
        .collect()
}
