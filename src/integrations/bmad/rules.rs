//! The rules that a bmad review is checked by.

use crate::model::review::{Case, Citing, Objections, Review, ReviewFinding, Rules};
use crate::model::rounds::{Duty, Level, Raised};
use crate::model::verdict::Route;
use crate::support::text;

/// In the order in which they decide the route.
pub const TRIAGE: [&str; 5] = ["intent_gap", "bad_spec", "patch", "defer", "reject"];
pub const MOST_LOOPBACKS: u32 = 5;

pub struct BmadRules {
    pub intent: String,
}

/// Words alone, so that a quotation need not repeat the intent's markup or line breaks.
fn plain(text: &str) -> String {
    text::one_line(&text.replace(['*', '`', '"', '“', '”'], "")).to_lowercase()
}

fn is_duplicate(a: &ReviewFinding, b: &ReviewFinding) -> bool {
    plain(&a.claim) == plain(&b.claim)
        && plain(&a.action) == plain(&b.action)
        && a.file == b.file
        && (!a.claim.is_empty() || a.line == b.line)
}

impl BmadRules {
    fn check_scope_authority(
        &self,
        finding: &ReviewFinding,
        label: &str,
        objections: &mut Objections,
    ) {
        let says_so = plain(&format!("{} {}", finding.text(), finding.evidence))
            .replace('-', " ")
            .contains("out of scope");
        let quote = plain(&finding.intent_quote);
        let is_set_aside = matches!(finding.triage.as_str(), "defer" | "reject")
            && (finding.out_of_scope || says_so || !quote.is_empty());
        if is_set_aside && (!quote.contains(' ') || !plain(&self.intent).contains(&quote)) {
            let message = format!(
                "{label} is set aside as out of scope, which only the intent can say; copy a phrase of it to `intent_quote`, or triage it as intent_gap or bad_spec"
            );
            objections.refuse("intent-quote", message);
        }
    }
}

impl Rules for BmadRules {
    fn severities(&self) -> &'static [(&'static str, Level)] {
        &[("high", Level::Blocker), ("medium", Level::Major), ("low", Level::Minor)]
    }

    fn citing(&self, finding: &ReviewFinding) -> Citing {
        if finding.triage == "reject" { Citing::Free } else { Citing::Optional }
    }

    fn check(&self, review: &mut Review, _case: &Case, objections: &mut Objections) {
        let rank = |finding: &ReviewFinding| TRIAGE.iter().position(|word| *word == finding.triage);
        let mut merged: Vec<ReviewFinding> = Vec::new();
        for (index, finding) in review.findings().iter().enumerate() {
            objections.one_of(
                "triage",
                &format!("the triage of {}", finding.label(index)),
                &finding.triage,
                &TRIAGE,
            );
            self.check_scope_authority(finding, &finding.label(index), objections);
            // Of two that say the same, the graver stands.
            match merged.iter_mut().find(|kept| is_duplicate(kept, finding)) {
                Some(kept)
                    if (rank(finding), self.level(kept)) < (rank(kept), self.level(finding)) =>
                {
                    *kept = finding.clone()
                }
                Some(_) => {}
                None => merged.push(finding.clone()),
            }
        }
        review.promoted_findings = review.promoted_findings.as_ref().map(|_| merged);
        let stated = review.verdict.to_lowercase();
        let expected = self.word(self.stated(review), true).unwrap_or_default();
        if !stated.is_empty() && stated != expected {
            objections.refuse("verdict", format!("the verdict is `{}`, and the findings route `{expected}`; leave the verdict out", text::clipped(&stated, 40)));
        }
        // A loopback derives the code again, which makes what was put off moot.
        if matches!(self.stated(review), Route::AskUser | Route::Rework) {
            review.promoted_findings.iter_mut().flatten().for_each(|finding| {
                finding.verdict =
                    if finding.triage == "defer" { "moot".to_owned() } else { String::new() }
            });
        }
    }

    fn duty(&self, finding: &ReviewFinding, _is_new: bool) -> Duty {
        match finding.triage.as_str() {
            "patch" => Duty::Fix,
            "defer" if finding.verdict != "moot" => Duty::FollowUp,
            _ => Duty::None,
        }
    }

    fn in_own_words(&self, finding: ReviewFinding, level: Level) -> ReviewFinding {
        let triage = if level >= Level::Major { "patch" } else { "defer" };
        ReviewFinding { severity: self.severity_for(level), triage: triage.to_owned(), ..finding }
    }

    fn is_same(&self, earlier: &ReviewFinding, later: &ReviewFinding) -> bool {
        is_duplicate(earlier, later)
    }

    fn stated(&self, review: &Review) -> Route {
        let has = |triage: &str| review.findings().iter().any(|finding| finding.triage == triage);
        let cascade = TRIAGE.iter().zip([Route::AskUser, Route::Rework, Route::Fix]);
        cascade
            .into_iter()
            .find(|(triage, _)| has(triage))
            .map_or(Route::Accept, |(_, route)| route)
    }

    fn settle(
        &self,
        route: Route,
        _review: Option<&Review>,
        _findings: &[Raised],
        case: &Case,
    ) -> Route {
        if route == Route::Rework && case.loopbacks >= MOST_LOOPBACKS && !case.overridden {
            Route::Capped
        } else {
            route
        }
    }

    fn word(&self, route: Route, _is_structured: bool) -> Option<&'static str> {
        match route {
            Route::Accept => Some("done"),
            Route::Fix => Some("patch"),
            Route::Rework => Some("bad_spec"),
            Route::AskUser => Some("intent_gap"),
            Route::Capped => Some("blocked"),
            _ => None,
        }
    }
}
