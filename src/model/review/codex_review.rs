//! The JSON of Codex's own review, put in the form of ours.

use serde::Deserialize;

use super::{LineRange, Review, ReviewFinding};
use crate::git::RepoPath;

/// The key that only this form has.
pub const VERDICT_KEY: &str = "overall_correctness";

#[derive(Deserialize)]
pub struct CodexReview {
    overall_correctness: Correctness,
    #[serde(default)]
    overall_explanation: String,
    findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Correctness {
    #[serde(rename = "patch is correct")]
    Correct,
    #[serde(rename = "patch is incorrect")]
    Incorrect,
}

#[derive(Deserialize)]
struct Finding {
    title: String,
    #[serde(default)]
    body: String,
    /// From 0, the most urgent, to 3.
    priority: Option<u8>,
    code_location: Location,
}

#[derive(Deserialize)]
struct Location {
    absolute_file_path: RepoPath,
    line_range: Lines,
}

#[derive(Deserialize)]
struct Lines {
    start: usize,
    end: usize,
}

impl From<CodexReview> for Review {
    fn from(review: CodexReview) -> Review {
        let mut needs_a_fix = review.overall_correctness == Correctness::Incorrect;
        let mut findings = Vec::new();
        for Finding { title, body, priority, code_location: place } in review.findings {
            // A title opens with its priority: `[P1] …`.
            let tagged = || title.strip_prefix("[P")?.split_once(']')?.0.parse().ok();
            let (severity, follow_up) = match (priority.or_else(tagged), review.overall_correctness)
            {
                (Some(0), _) => ("BLOCKER", ""),
                (Some(2), Correctness::Correct) => ("NIT", "P2"),
                (Some(3), _) => ("NIT", ""),
                _ => ("IMPORTANT", ""),
            };
            needs_a_fix |= severity != "NIT";
            let Lines { start, end } = place.line_range;
            findings.push(ReviewFinding {
                severity: severity.to_owned(),
                priority: follow_up.to_owned(),
                file: Some(place.absolute_file_path),
                line: Some(LineRange { first: start, last: end.max(start) }),
                // Codex does not say whether the change touches the file.
                caller_of_changed_code: true,
                claim: title,
                action: body,
                ..ReviewFinding::default()
            });
        }
        let count = |severity: &str| {
            (severity.to_owned(), findings.iter().filter(|one| one.severity == severity).count())
        };
        Review {
            verdict: if needs_a_fix { "SHIP-WITH-FIXES" } else { "SHIP" }.to_owned(),
            summary: review.overall_explanation,
            severity_counts: ["BLOCKER", "IMPORTANT", "NIT"].map(count).into(),
            promoted_findings: Some(findings),
            is_own_format: true,
            ..Review::default()
        }
    }
}
