//! The rules that a bmad review is checked by.

use super::story::Workflow;
use crate::integrations::agent_files;
use crate::model::item::Item;
use crate::model::judging::{Case, Citing, Objections, Proposed, Rules};
use crate::model::raised::{Duty, Level};
use crate::model::review::{Review, ReviewFinding};
use crate::model::verdict::Route;
use crate::support::text;

/// In the order in which they decide the route. BMAD's newer word for `reject` is `dismissed`,
/// which needs a reason.
const TRIAGE: [&str; 6] = ["intent_gap", "bad_spec", "patch", "defer", "dismissed", "reject"];
pub const MOST_LOOPBACKS: u32 = 5;

pub struct BmadRules<'a> {
    pub items: &'a [Item],
}

pub fn is_dropped(finding: &ReviewFinding) -> bool {
    matches!(finding.triage.as_str(), "dismissed" | "reject")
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

impl BmadRules<'_> {
    fn is_attended(&self) -> bool {
        self.items.iter().any(|item| item.details() == Some(&Workflow::Attended))
    }

    /// A finding's place need not be where its fix goes, so this only warns.
    fn check_patch_place(&self, finding: &ReviewFinding, label: &str, objections: &mut Objections) {
        let Some(file) = finding.file.as_ref().filter(|_| finding.triage == "patch") else {
            return;
        };
        if self.items.iter().any(|item| item.is_stated_in(file)) {
            objections.warn(format!("{label}: if the fix edits the story, BMAD dismisses it"));
        } else if agent_files::has_instruction_name(file) || agent_files::is_in_agent_folder(file) {
            objections.warn(format!(
                "{label}: if the fix edits instructions to agents, BMAD defers it, and never patches"
            ));
        }
    }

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
        let is_set_aside = (finding.triage == "defer" || is_dropped(finding))
            && (finding.out_of_scope || says_so || !quote.is_empty());
        let has_it = |item: &Item| plain(&item.wording.description).contains(&quote);
        if is_set_aside && !(quote.contains(' ') && self.items.iter().any(has_it)) {
            let message = format!(
                "{label} is set aside as out of scope, which only the intent can say; copy a phrase of it to `intent_quote`, or triage it as intent_gap or bad_spec"
            );
            objections.refuse("intent-quote", message);
        }
    }
}

impl Rules for BmadRules<'_> {
    fn severities(&self) -> &'static [(&'static str, Level)] {
        &[("high", Level::Blocker), ("medium", Level::Major), ("low", Level::Minor)]
    }

    fn citing(&self, _: &Review, finding: &ReviewFinding) -> Citing {
        if is_dropped(finding) { Citing::Free } else { Citing::Optional }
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
            self.check_patch_place(finding, &finding.label(index), objections);
            if finding.triage == "dismissed" && finding.evidence.trim().is_empty() {
                let label = finding.label(index);
                objections.refuse(
                    "triage",
                    format!("{label} is dismissed with no reason; give it as `evidence`"),
                );
            }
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
        let expected = self.word(self.stated(review), Some(review)).unwrap_or_default();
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

    fn settle(&self, verdict: &Proposed, case: &Case, _objections: &mut Objections) -> Route {
        let is_over = self.is_loopback(verdict.route) && case.loopbacks >= MOST_LOOPBACKS;
        if is_over && case.overridden.is_none() { Route::Capped } else { verdict.route }
    }

    fn is_loopback(&self, route: Route) -> bool {
        route == Route::Rework || (route == Route::AskUser && self.is_attended())
    }

    fn word(&self, route: Route, _: Option<&Review>) -> Option<&'static str> {
        match route {
            Route::Accept => Some("done"),
            Route::Fix => Some("patch"),
            Route::Rework => Some("bad_spec"),
            Route::AskUser => Some("intent_gap"),
            Route::Capped if !self.is_attended() => Some("blocked"),
            _ => None,
        }
    }
}
