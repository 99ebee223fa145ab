//! The rules that a specseal review is checked by.

use std::collections::HashSet;

use super::words::{self, GLYPHS, RED, UNVERIFIED, YELLOW, closes, opens_with};
use super::{names, report, row, warnings};
use crate::git::RepoPath;
use crate::model::item::Item;
use crate::model::judging::{Case, Citing, Objections, Proposed, Rules, citations};
use crate::model::outside_rounds::OutsideRound;
use crate::model::raised::{Duty, Level};
use crate::model::review::{Axis, LineRange, Review, ReviewFinding, reply};
use crate::model::verdict::Route;
use crate::support::text;

const AXES: [&str; 10] = [
    "inputs",
    "authorization",
    "query scope",
    "exclusions and boundaries",
    "deliberate non-exclusions",
    "ordering, dedup and response shape",
    "error paths",
    "state transitions",
    "concurrency and atomicity",
    "security",
];
const RECORDS: [&str; 6] =
    ["**/seal/**", "rounds/*", "spec.md", "plan.md", "routing.md", "overview.md"];
const CAP: usize = 3;
const CAP_WHILE_RED: usize = 5;

#[derive(Default)]
pub struct SpecSealRules<'a> {
    pub items: &'a [Item],
}

impl SpecSealRules<'_> {
    fn outside_rounds(&self) -> impl Iterator<Item = &OutsideRound> {
        self.items.iter().flat_map(|item| &item.outside_rounds)
    }

    fn is_capped(&self, verdict: &Proposed, case: &Case) -> bool {
        let rejections = case.history.verdicts().filter(|record| record.rejects());
        let ours = rejections.map(|record| case.history.round_of(&record.change_id));
        let outside = self.outside_rounds().filter(|round| round.needed_a_fix);
        let rounds: HashSet<usize> =
            ours.chain(outside.map(|round| round.number)).chain([case.round]).collect();
        let mut open = verdict.findings.iter().filter(|raised| raised.duty == Duty::Fix);
        let is_red = open.any(|raised| raised.level == Level::Blocker);
        case.overridden.is_none() && rounds.len() >= if is_red { CAP_WHILE_RED } else { CAP }
    }

    /// The first brief withholds the open rows of other tools' records, so they are not among the
    /// tracked findings yet. A reviewer who has read the record can still close them by number.
    fn leaves_outside_rows_open(
        &self,
        verdict: &Proposed,
        case: &Case,
        objections: &mut Objections,
    ) -> bool {
        if case.history.latest().is_some() {
            return false;
        }
        let findings = verdict.findings.iter().map(|raised| &raised.finding);
        let closures: Vec<(usize, Vec<String>)> = findings
            .filter(|it| closes(&it.verdict) && !it.evidence.trim().is_empty())
            .filter(|_| case.rights.is_independent_enough())
            .filter_map(row::mention)
            .collect();
        let mut leaves_any = false;
        for round in self.outside_rounds() {
            let is_closed = |number: &str| {
                closures.iter().any(|(of, numbers)| {
                    *of == round.number && numbers.iter().any(|it| it == number)
                })
            };
            let open = round.open_numbers(case.history).filter(|number| !is_closed(number)).count();
            if open > 0 {
                leaves_any = true;
                objections.warn(format!(
                    "{} has {} that this review does not answer, so it cannot accept; the next brief lists them",
                    round.path,
                    text::count(open, "open finding")
                ));
            }
        }
        leaves_any
    }

    /// Real reports say `Needs a fix: no` beside an open 🟡 that the author may answer with grounds.
    fn expects_justifying(&self, review: &Review) -> bool {
        let mut open =
            review.findings().iter().filter(|finding| words::needs_a_fix(finding)).peekable();
        review.is_own_format
            && open.peek().is_some()
            && open
                .all(|finding| finding.severity == YELLOW && opens_with(&finding.verdict, "open"))
    }

    fn check_findings(&self, review: &Review, case: &Case, objections: &mut Objections) {
        let mut has_left_stage_one = false;
        for (index, finding) in review.findings().iter().enumerate() {
            let label = finding.label(index);
            if finding.stage > 2 || (finding.stage == 1 && has_left_stage_one) {
                objections.refuse("stage", format!("{label}: there are two stages, and the specification's (1) comes before quality (2); put it in order"));
            }
            has_left_stage_one |= finding.stage == 2;
            if !words::needs_a_fix(finding) {
                continue;
            }
            if finding.fix.is_empty() && finding.action.is_empty() && review.fixes.is_empty() {
                objections.refuse(
                    "fix",
                    format!("{label} has no fix; add one that is ready to paste, or describe it"),
                );
            }
            for (path, line) in
                finding.evidence_refs.iter().map(|place| LineRange::split_off(place))
            {
                let fault = citations::fault(case.tree, &RepoPath::new(path), line);
                fault
                    .into_iter()
                    .for_each(|fault| objections.refuse("citation", format!("{label}: {fault}")));
            }
        }
    }
}

/// An axis that the review leaves out was not walked, which is not the same as passing.
fn complete_axes(review: &mut Review, objections: &mut Objections) {
    let key = |name: &str| {
        name.to_lowercase()
            .replace(" and ", "")
            .replace("_and_", "")
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    for axis in &review.axes {
        objections.one_of(
            "axes",
            &format!("the status of the axis `{}`", axis.axis),
            &axis.status,
            &["pass", "finding", "unverified"],
        );
    }
    let walked: HashSet<String> = review.axes.iter().map(|axis| key(&axis.axis)).collect();
    let left_out = AXES.iter().filter(|name| !walked.contains(&key(name)));
    review.axes.extend(left_out.map(|name| Axis {
        axis: (*name).to_owned(),
        status: "unverified".to_owned(),
        note: "left out of the review".to_owned(),
    }));
    let unverified = review.axes.iter().filter(|axis| axis.status == "unverified").count();
    if unverified > 0 {
        objections.warn(format!(
            "{unverified} of {} axes are recorded as {UNVERIFIED}, not as passed",
            review.axes.len()
        ));
    }
}

impl Rules for SpecSealRules<'_> {
    fn read(&self, reply: &str, case: &Case, objections: &mut Objections) -> Option<Review> {
        let review = report::read(reply, case, objections)?;
        names::check(reply, case, objections);
        if matches!(reply::read(reply), Ok(Some(json)) if json.promoted_findings.is_some()) {
            objections.refuse(
                "report",
                "the reply has both a Verdicts table and a JSON review; send one of them",
            );
        }
        Some(review)
    }

    fn severities(&self) -> &'static [(&'static str, Level)] {
        &GLYPHS
    }

    fn citing(&self, _: &Review, finding: &ReviewFinding) -> Citing {
        if words::needs_a_fix(finding) { Citing::Required } else { Citing::Free }
    }

    fn check(&self, review: &mut Review, case: &Case, objections: &mut Objections) {
        self.check_findings(review, case, objections);
        warnings::check_lines(review, objections);
        // Records that are kept in the git directory are in no tree.
        let is_private_record = |path: &str| {
            RepoPath::new(path).matches_any(&RECORDS) && !case.tree.has_path_ending("seal/specs")
        };
        for path in review
            .proof
            .iter()
            .map(|place| LineRange::split_off(place).0)
            .filter(|path| !case.tree.has_path_ending(path) && !is_private_record(path))
        {
            objections.refuse("proof", format!("the proof block names {path}, which is not in the tree; list only files that you opened"));
        }
        let expected = self.word(self.stated(review), Some(review)).unwrap_or_default();
        let disagrees =
            !review.verdict.is_empty() && !review.verdict.eq_ignore_ascii_case(expected);
        if disagrees && self.expects_justifying(review) {
            objections.warn(format!("the report says that no fix is needed, but an open {YELLOW} holds the change until a later round closes it"));
        } else if disagrees {
            objections.refuse("needs-a-fix", format!("the review says \"{}\", and its rows say \"{expected}\": only an open {RED} or {YELLOW} needs a fix", review.verdict));
        }
        if self.stated(review) == Route::Accept
            && opens_with(&review.loses_a_record_or_crashes, "yes")
        {
            objections.refuse("needs-a-fix", "the review says that the change loses a record or crashes, and no row needs a fix; add one");
        }
        if review.is_own_format {
            return;
        }
        let texts = review
            .findings()
            .iter()
            .flat_map(|finding| [&finding.claim, &finding.action, &finding.evidence])
            .chain([&review.summary]);
        names::check(&texts.map(String::as_str).collect::<Vec<_>>().join("\n"), case, objections);
        let without_fix = review.findings().iter().enumerate().filter(|(_, it)| it.fix.is_empty());
        let fixes: Vec<&str> = review.fixes.iter().map(String::as_str).collect();
        warnings::check_own_fixes(without_fix, &fixes, objections);
        complete_axes(review, objections);
        // Numbers are for display, and run on across rounds.
        let earlier = case
            .history
            .verdicts()
            .flat_map(|record| record.findings())
            .chain(case.tracked.iter().map(|tracked| &tracked.raised))
            .filter_map(|raised| raised.finding.id.parse::<usize>().ok());
        let given = review.findings().iter().filter_map(|finding| finding.id.parse::<usize>().ok());
        let mut last = earlier.chain(given).max().unwrap_or(0);
        for finding in review
            .promoted_findings
            .iter_mut()
            .flatten()
            .filter(|finding| finding.id.is_empty() && self.level(finding) > Some(Level::Note))
        {
            last = last.saturating_add(1);
            finding.id = last.to_string();
        }
    }

    fn duty(&self, finding: &ReviewFinding, _is_new: bool) -> Duty {
        if words::needs_a_fix(finding) { Duty::Fix } else { Duty::None }
    }

    fn is_same(&self, earlier: &ReviewFinding, later: &ReviewFinding) -> bool {
        earlier.id == later.id || earlier.text() == later.text()
    }

    fn stated(&self, review: &Review) -> Route {
        let is_open = review.findings().iter().any(words::needs_a_fix)
            || review.prior_findings.iter().any(|answer| answer.status == "unresolved");
        if is_open { Route::Fix } else { Route::Accept }
    }

    fn settle(&self, verdict: &Proposed, case: &Case, objections: &mut Objections) -> Route {
        warnings::check_probes(case, objections);
        match verdict.route {
            Route::Fix if self.is_capped(verdict, case) => Route::Capped,
            Route::Accept if self.leaves_outside_rows_open(verdict, case, objections) => Route::Fix,
            route => route,
        }
    }

    fn word(&self, route: Route, _: Option<&Review>) -> Option<&'static str> {
        match route {
            Route::Accept => Some("Pass"),
            Route::Fix => Some("Needs a fix"),
            _ => None,
        }
    }
}
