//! The rules that a reply to the default prompt is checked by. One in djinn's form keeps djinn's.

use super::reply::{SEVERITIES, VERDICTS};
use crate::integrations::protocols::djinn::DjinnRules;
use crate::model::judging::{Case, Citing, Objections, Proposed, Rules};
use crate::model::raised::{Duty, Level, Raised};
use crate::model::review::{Review, ReviewFinding, Thresholds};
use crate::model::verdict::Route;

pub struct PlainRules<'a> {
    djinn: DjinnRules<'a>,
}

impl<'a> PlainRules<'a> {
    pub fn new(thresholds: &'a Thresholds) -> PlainRules<'a> {
        PlainRules { djinn: DjinnRules { thresholds, is_djinn: false } }
    }

    fn blocks(&self, finding: &ReviewFinding) -> bool {
        self.duty(finding, false) == Duty::Fix
    }
}

fn is_in_djinns_form(review: &Review) -> bool {
    review.verdict.starts_with("SHIP") || review.verdict == "REWORK"
}

impl Rules for PlainRules<'_> {
    fn severities(&self) -> &'static [(&'static str, Level)] {
        &[
            ("BLOCKER", Level::Blocker),
            ("IMPORTANT", Level::Major),
            ("NIT", Level::Minor),
            ("QUESTION", Level::Minor),
            ("INVENTED", Level::Note),
        ]
    }

    fn severities_to_offer(&self, review: &Review) -> Vec<&'static str> {
        match is_in_djinns_form(review) {
            true => self.djinn.severities_to_offer(review),
            false => SEVERITIES.into(),
        }
    }

    /// What is missing altogether has no place.
    fn citing(&self, review: &Review, finding: &ReviewFinding) -> Citing {
        match self.blocks(finding) {
            _ if is_in_djinns_form(review) => self.djinn.citing(review, finding),
            true => Citing::Optional,
            false => Citing::Free,
        }
    }

    fn check(&self, review: &mut Review, case: &Case, objections: &mut Objections) {
        if is_in_djinns_form(review) {
            return self.djinn.check(review, case, objections);
        }
        review.verdict.make_ascii_lowercase();
        objections.one_of("verdict", "the verdict", &review.verdict, &VERDICTS);
        review.criteria.iter_mut().for_each(|row| row.status.make_ascii_lowercase());
        review.prior_findings.iter_mut().for_each(|row| row.status.make_ascii_lowercase());
        for (index, finding) in review.promoted_findings.iter_mut().flatten().enumerate() {
            finding.severity.make_ascii_uppercase();
            if finding.line.is_some() && finding.file.is_none() {
                let message = format!("{} has a `line`; give its `file` too", finding.label(index));
                objections.refuse("citation", message);
            }
            if self.blocks(finding) && finding.trigger.trim().is_empty() {
                let message = format!(
                    "{} blocks, and has no `trigger`; give the input or steps and the wrong result, or make it a nit",
                    finding.label(index)
                );
                objections.refuse("trigger", message);
            }
        }
        self.djinn.check_survivors(review, case, objections);
    }

    fn duty(&self, finding: &ReviewFinding, is_new: bool) -> Duty {
        self.djinn.duty(finding, is_new)
    }

    fn puts_off_added_lines(&self) -> bool {
        false
    }

    fn stated(&self, review: &Review) -> Route {
        match review.verdict.to_lowercase().as_str() {
            "accept" => Route::Accept,
            "fix" => Route::Fix,
            "rework" => Route::Rework,
            _ => self.djinn.stated(review),
        }
    }

    /// The verdict has to follow from the findings.
    fn route(
        &self,
        review: &Review,
        findings: &[Raised],
        case: &Case,
        objections: &mut Objections,
    ) -> Route {
        if is_in_djinns_form(review) {
            return self.djinn.route(review, findings, case, objections);
        }
        let (stated, mut blocking) =
            (self.stated(review), findings.iter().filter(|it| it.duty == Duty::Fix));
        if stated == Route::Accept {
            for Raised { finding, .. } in blocking.filter(|raised| !raised.carried) {
                let (severity, place) = (finding.severity.to_lowercase(), finding.place());
                objections.refuse("verdict", format!("accept stands beside the {severity} finding at {place}; write fix or rework"));
            }
        } else if stated.rejects() && blocking.next().is_none() {
            let message = format!(
                "the verdict is {stated}, and no finding blocks; raise one with its trigger, or write accept"
            );
            objections.refuse("verdict", message);
        }
        stated
    }

    fn settle(&self, verdict: &Proposed, _: &Case, _: &mut Objections) -> Route {
        verdict.route
    }

    fn word(&self, route: Route, review: Option<&Review>) -> Option<&'static str> {
        self.djinn.word(route, review.filter(|review| is_in_djinns_form(review)))
    }
}
