//! A person's review as plain values, for a front end that has fields and buttons.

use serde::{Deserialize, Serialize};

use super::{Submission, finding};
use crate::git::RepoPath;
use crate::model::raised::Severity;
use crate::model::review::{self, LineRange};
use crate::model::verdict::{Decision, Marker};

/// No text in it is searched for a label, and with a decision none for a structured review either.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    /// `None` leaves it undecided, as `REVIEW FINDINGS:` does.
    pub decision: Option<Decision>,
    pub summary: String,
    pub comments: Vec<Comment>,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comment {
    pub on: Target,
    /// An approval is refused beside a `Blocker` or an `Important`.
    pub severity: Severity,
    pub text: String,
}

/// What a comment is about. Paths are from the root.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Change,
    File(RepoPath),
    /// Lines of the file as the change leaves it; for a deleted file, as it was.
    Lines(RepoPath, LineRange),
}

/// Closes the open finding that has this id.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    /// It is fixed.
    Resolved { id: String },
    /// It was never true.
    Refuted { id: String, reason: String },
}

impl Form {
    /// For [`submit`](super::submit()). `change_id` is that of the change which the person was shown.
    pub fn submission(self, change_id: &str) -> Submission {
        let findings = self.comments.into_iter().map(|Comment { on, severity, text }| match on {
            Target::Change => finding::at(None, None, severity, &text),
            Target::File(path) => finding::at(Some(path), None, severity, &text),
            Target::Lines(path, lines) => finding::at(Some(path), Some(lines), severity, &text),
        });
        let answers = self.answers.into_iter().map(|answer| {
            let (id, status, note) = match answer {
                Answer::Resolved { id } => (id, "resolved", String::new()),
                Answer::Refuted { id, reason } => (id, "refuted", reason),
            };
            review::Answer { id, status: status.to_owned(), note, ..review::Answer::default() }
        });
        Submission {
            text: match self.decision {
                Some(_) => self.summary,
                None => {
                    format!("{}: {}", Marker::Findings.words(), self.summary).trim_end().to_owned()
                }
            },
            decision: self.decision,
            change: Some(change_id.to_owned()),
            findings: findings.collect(),
            answers: answers.collect(),
            ..Submission::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_is_taken_as_it_is() {
        let (path, lines) = (RepoPath::new("a.py"), LineRange { first: 3, last: 5 });
        let comment = |on, severity| Comment { on, severity, text: "nit: no label".to_owned() };
        let form = Form {
            decision: Some(Decision::Reject),
            summary: "No.".to_owned(),
            comments: vec![
                comment(Target::Change, Severity::Blocker),
                comment(Target::File(path.clone()), Severity::Question),
                comment(Target::Lines(path, lines), Severity::Note),
            ],
            answers: vec![Answer::Refuted { id: "f-1".to_owned(), reason: "Never.".to_owned() }],
        };
        let Submission { findings, answers, by_agent, change, .. } = form.submission("c-1");
        let rows = findings.iter().map(|it| format!("{} {}", it.severity, it.place()));
        assert_eq!(Vec::from_iter(rows), ["BLOCKER ", "QUESTION a.py", "NOTE a.py:3-5"]);
        assert!(findings.iter().all(|it| it.action == "nit: no label"));
        assert_eq!([&answers[0].status, &answers[0].note], ["refuted", "Never."]);
        assert_eq!((by_agent, change.as_deref()), (false, Some("c-1")));
    }
}
