//! The words of a verdict: its marker, its route, and whether its reviewer is independent.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::Identity;

/// What opens a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marker {
    Passed,
    Findings,
    Issues,
}

impl Marker {
    const ALL: [Marker; 3] = [Marker::Passed, Marker::Findings, Marker::Issues];

    pub fn words(self) -> &'static str {
        ["REVIEW PASSED", "REVIEW FINDINGS", "REVIEW ISSUES"][self as usize]
    }

    pub fn route(self) -> Route {
        [Route::Accept, Route::Undecided, Route::Fix][self as usize]
    }

    /// The marker that opens the first non-blank line, colon included, and the rest of that line.
    pub fn split(text: &str) -> Option<(Marker, &str)> {
        let line =
            text.trim_start_matches('\u{feff}').lines().find(|line| !line.trim().is_empty())?;
        let line = line.trim_start_matches(|c: char| c.is_whitespace() || "#*->".contains(c));
        Marker::ALL.into_iter().find_map(|marker| {
            // Text that is pasted from a web page may have a no-break space between the words.
            let (first, rest) = line.split_once([' ', '\u{a0}'])?;
            let (second, rest) = rest.split_at(rest.find(['*', ':'])?);
            if !format!("{first} {second}").eq_ignore_ascii_case(marker.words()) {
                return None;
            }
            // Emphasis may close before the colon or after it.
            let rest = rest.trim_start_matches('*').strip_prefix(':')?;
            Some((marker, rest.trim_start_matches('*').trim()))
        })
    }

    pub fn opening(text: &str) -> Option<Marker> {
        Marker::split(text).map(|(marker, _)| marker)
    }

    /// Whether a marker's words stand anywhere in `text`.
    pub fn is_mentioned(text: &str) -> bool {
        let text = text.to_ascii_uppercase();
        Marker::ALL.iter().any(|marker| text.contains(marker.words()))
    }
}

/// A verdict that is given apart from its text, by a flag or a button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Reject,
}

impl Decision {
    pub fn flag(self) -> &'static str {
        ["--approve", "--reject"][self as usize]
    }

    /// `text`, opening with this decision's marker. It is an error if it opens with another.
    pub fn with_text(self, text: &str) -> Result<String, String> {
        let ours = [Marker::Passed, Marker::Issues][self as usize];
        match Marker::opening(text) {
            None => Ok(format!("{}: {}", ours.words(), text.trim()).trim_end().to_owned()),
            Some(marker) if marker == ours => Ok(text.to_owned()),
            Some(marker) => Err(format!(
                "the text opens with {}:, which says otherwise; leave those words out",
                marker.words()
            )),
        }
    }
}

/// What happens to a change after a verdict. Only `accept` passes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    // From lenient to strict: of two concurrent verdicts, the later one here stands.
    Accept,
    SecondReview,
    Undecided,
    Fix,
    Rework,
    Diagnose,
    HarnessChange,
    AskUser,
    Capped,
    CannotDeliver,
    Abandoned,
}

impl Route {
    pub fn marker(self) -> Marker {
        match self {
            Route::Accept => Marker::Passed,
            Route::SecondReview | Route::Undecided => Marker::Findings,
            _ => Marker::Issues,
        }
    }

    pub fn rejects(self) -> bool {
        self.marker() == Marker::Issues
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The people whose work is under review.
#[derive(Clone, Default)]
pub struct Authors {
    /// Each item, and its assignee.
    pub assignees: Vec<(String, String)>,
    /// The authors of the commits, as written and as the mailmap has them.
    pub of_commits: Vec<Identity>,
    pub of_uncommitted_work: Option<Identity>,
}

impl Authors {
    /// Why a verdict by `reviewer` is not independent; `None` if it is.
    pub fn dependence(&self, reviewer: &Identity) -> Option<String> {
        let name = &reviewer.name;
        // A tracker's handle is often the part of an address before the `@`.
        let handle = Identity::parse(reviewer.mail.split('@').next().unwrap_or_default());
        let is_assignee = |assignee: &str| {
            [reviewer, &handle].iter().any(|known| known.is(&Identity::parse(assignee)))
        };
        if name.is_empty() {
            Some("the reviewer is not known; give --reviewer".to_owned())
        } else if let Some((item, _)) =
            self.assignees.iter().find(|(_, assignee)| is_assignee(assignee))
        {
            Some(format!("{name} is the assignee of {item}"))
        } else if self.of_commits.iter().any(|author| author.is(reviewer)) {
            Some(format!("{name} is an author of the reviewed commits"))
        } else {
            let is_owner = self.of_uncommitted_work.as_ref().is_some_and(|it| it.is(reviewer));
            is_owner.then(|| format!("the change has uncommitted work from the checkout of {name}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_opens_the_first_line_and_has_a_colon() {
        assert_eq!(Marker::split("\n## **Review passed**: fine"), Some((Marker::Passed, "fine")));
        assert_eq!(Marker::opening("REVIEW\u{a0}ISSUES: x"), Some(Marker::Issues));
        for text in ["REVIEW PASSED", "Not REVIEW PASSED: x", "Hello\nREVIEW PASSED: x", "é"] {
            assert_eq!(Marker::opening(text), None, "{text}");
        }
    }

    #[test]
    fn an_assignee_is_known_by_the_start_of_an_address() {
        let authors =
            Authors { assignees: vec![("x-1".into(), "ann".into())], ..Authors::default() };
        let dependence = |reviewer| authors.dependence(&Identity::parse(reviewer));
        assert_eq!(
            dependence("A. N. <ann@x.org>").as_deref(),
            Some("A. N. is the assignee of x-1")
        );
        assert_eq!(dependence("Bob <bob@x.org>"), None);
    }

    #[test]
    fn an_author_is_known_however_an_accent_is_composed() {
        let authors =
            Authors { of_commits: vec![Identity::parse("Jos\u{e9}")], ..Authors::default() };
        assert!(authors.dependence(&Identity::parse("JOSE\u{301}")).is_some());
        assert!(authors.dependence(&Identity::parse("Jose")).is_none());
    }
}
