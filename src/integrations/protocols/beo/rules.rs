//! The rules that a beo review is checked by.

use super::ticket::Ticket;
use super::words::{CATEGORIES, RECOMMENDATIONS, ROUTES, route_named, word_for};
use crate::git::RepoPath;
use crate::model::judging::{Case, Citing, Objections, Proposed, Rules, citations};
use crate::model::raised::{Duty, Level};
use crate::model::review::{LineRange, Review, ReviewFinding};
use crate::model::verdict::Route;

const RUBRIC: [&str; 6] =
    ["scope", "intent", "done_criteria", "verification", "regression_surface", "repair_boundary"];
const CHANGE_TYPES: [&str; 4] = ["bugfix", "improvement", "new_feature", "deprecation"];

pub struct BeoRules<'a> {
    pub tickets: Vec<&'a Ticket>,
}

impl BeoRules<'_> {
    fn blocks(&self, finding: &ReviewFinding) -> bool {
        self.level(finding) >= Some(Level::Major)
    }

    /// The route that follows from the findings alone.
    fn derived(&self, review: &Review) -> Route {
        let recommends = |word: &str| {
            review.findings().iter().any(|finding| {
                finding.recommended_route == word && (word != "none" || self.blocks(finding))
            })
        };
        match RECOMMENDATIONS.into_iter().find(|word| recommends(word)) {
            Some(word) => route_named(word).unwrap_or(Route::AskUser),
            None if review.harness_proposal.is_some() => Route::HarnessChange,
            None if review.prior_findings.iter().any(|answer| answer.status == "unresolved")
                && review.verdict == "repair_same_scope" =>
            {
                Route::Fix
            }
            None => Route::Accept,
        }
    }

    fn check_rubric(&self, review: &Review, objections: &mut Objections) {
        for item in RUBRIC {
            let rows = review.rubric.iter().filter(|row| row.item == item).count();
            if rows != 1 {
                objections.refuse(
                    "rubric",
                    format!("the rubric has {rows} rows for `{item}`; give exactly one"),
                );
            }
        }
        for row in &review.rubric {
            objections.one_of("rubric", "a rubric row's item", &row.item, &RUBRIC);
            objections.one_of(
                "rubric",
                &format!("the status of the rubric row `{}`", row.item),
                &row.status,
                &["pass", "fail"],
            );
            if row.evidence.trim().is_empty() {
                objections.refuse(
                    "rubric",
                    format!("the rubric row `{}` has no evidence; say what you saw", row.item),
                );
            }
            if row.status == "fail" && self.stated(review) == Route::Accept {
                objections.refuse("rubric", format!("the rubric row `{}` fails, so this cannot be an accept; raise a finding for it", row.item));
            }
        }
    }

    fn check_route(&self, review: &Review, case: &Case, objections: &mut Objections) {
        let derived = self.derived(review);
        match route_named(&review.verdict) {
            None if !review.verdict.is_empty() => objections.one_of(
                "route",
                "the verdict",
                &review.verdict,
                &ROUTES.map(|(word, _)| word),
            ),
            Some(Route::HarnessChange) if review.harness_proposal.is_none() => objections
                .refuse("route", "harness_change_needed has no `harness_proposal`; add it"),
            // No finding can say that the work is given up, or that the review pauses.
            None | Some(Route::Abandoned | Route::HarnessChange) => {}
            Some(stated)
                if stated == derived || (stated, derived) == (Route::AskUser, Route::Accept) => {}
            Some(_) => objections.refuse(
                "route",
                format!(
                    "the verdict is {}, and the findings' routes lead to {}; make the two agree",
                    review.verdict,
                    word_for(derived)
                ),
            ),
        }
        if self.stated(review) == Route::Fix && case.overridden.is_none() {
            if self.tickets.iter().any(|ticket| ticket.changed_since_approval) {
                objections.refuse(
                    "repair-boundary",
                    "the ticket has changed since it was approved; recommend repair_rescope",
                );
            } else if review
                .rubric
                .iter()
                .any(|row| row.item == "repair_boundary" && row.status == "fail")
            {
                objections.refuse(
                    "repair-boundary",
                    "the rubric row `repair_boundary` fails; recommend repair_rescope",
                );
            }
        }
    }
}

fn check_proposal(review: &Review, objections: &mut Objections) {
    let Some(proposal) = &review.harness_proposal else { return };
    objections.one_of(
        "harness-proposal",
        "the proposal's change_type",
        &proposal.change_type,
        &CHANGE_TYPES,
    );
    if !RepoPath::normalized(&proposal.target).is_some_and(|path| {
        path.matches("skills/beo/**") && proposal.target.starts_with("skills/beo/")
    }) {
        objections.refuse("harness-proposal", "the proposal's target must lie under skills/beo/");
    }
    if [&proposal.rationale, &proposal.proposed_diff, &proposal.safety_note]
        .iter()
        .any(|text| text.trim().is_empty())
    {
        objections.refuse(
            "harness-proposal",
            "the proposal needs a rationale, a proposed_diff and a safety_note",
        );
    }
}

impl Rules for BeoRules<'_> {
    fn severities(&self) -> &'static [(&'static str, Level)] {
        &[
            ("blocker", Level::Blocker),
            ("major", Level::Major),
            ("minor", Level::Minor),
            ("info", Level::Minor),
        ]
    }

    fn citing(&self, _: &Review, _finding: &ReviewFinding) -> Citing {
        Citing::Optional
    }

    fn check(&self, review: &mut Review, case: &Case, objections: &mut Objections) {
        for (index, finding) in review.findings().iter().enumerate() {
            let label = finding.label(index);
            objections.one_of(
                "category",
                &format!("the category of {label}"),
                &finding.category,
                &CATEGORIES,
            );
            objections.one_of(
                "route",
                &format!("the recommended_route of {label}"),
                &finding.recommended_route,
                &RECOMMENDATIONS,
            );
            for (path, line) in
                finding.evidence_refs.iter().map(|place| LineRange::split_off(place))
            {
                let fault = RepoPath::normalized(path)
                    .map_or(Some(format!("{path} is outside the repository")), |path| {
                        citations::fault(case.tree, &path, line)
                    });
                fault
                    .into_iter()
                    .for_each(|fault| objections.refuse("citation", format!("{label}: {fault}")));
            }
        }
        self.check_rubric(review, objections);
        self.check_route(review, case, objections);
        check_proposal(review, objections);
    }

    fn duty(&self, finding: &ReviewFinding, _is_new: bool) -> Duty {
        if self.blocks(finding) || finding.recommended_route != "none" {
            Duty::Fix
        } else {
            Duty::None
        }
    }

    fn in_own_words(&self, finding: ReviewFinding, level: Level) -> ReviewFinding {
        let route = if level >= Level::Major { "repair_same_scope" } else { "none" };
        ReviewFinding {
            severity: self.severity_for(level),
            recommended_route: route.to_owned(),
            ..finding
        }
    }

    fn stated(&self, review: &Review) -> Route {
        route_named(&review.verdict).unwrap_or_else(|| self.derived(review))
    }

    fn settle(&self, verdict: &Proposed, case: &Case, _objections: &mut Objections) -> Route {
        let route = verdict.route;
        let mut earlier = case.history.on_change(case.change_id);
        let waiting = earlier.next_back().filter(|record| record.is(Route::SecondReview));
        let has_had_two = case
            .history
            .on_change(case.change_id)
            .next_back()
            .is_some_and(|record| record.is(Route::Accept));
        match waiting
            .filter(|first| !first.reviewer.is(case.reviewer) && !case.reviewer.name.is_empty())
        {
            _ if !self.tickets.iter().any(|ticket| ticket.strict) => route,
            Some(_) if route != Route::Accept => Route::AskUser,
            None if route == Route::Accept && !has_had_two => Route::SecondReview,
            _ => route,
        }
    }

    fn word(&self, route: Route, _: Option<&Review>) -> Option<&'static str> {
        Some(word_for(route))
    }
}
