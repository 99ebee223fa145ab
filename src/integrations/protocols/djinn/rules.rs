//! The rules that a djinn review is checked by.

use crate::model::judging::{Case, Citing, Objections, Proposed, Rules};
use crate::model::raised::{Duty, Level, Raised};
use crate::model::review::{Review, ReviewFinding, Thresholds};
use crate::model::verdict::Route;

const VERDICTS: [(&str, Route); 3] =
    [("SHIP", Route::Accept), ("SHIP-WITH-FIXES", Route::Fix), ("REWORK", Route::Rework)];

pub struct DjinnRules<'a> {
    pub thresholds: &'a Thresholds,
    /// Whether the rules that the default protocol leaves out apply: the second review after a
    /// first `SHIP` with no findings, and the warnings about rows without evidence.
    pub is_djinn: bool,
}

impl DjinnRules<'_> {
    fn asks_for_a_fix(&self, finding: &ReviewFinding) -> bool {
        finding.kind != "counter" && self.level(finding) != Some(Level::Note)
    }

    fn count(&self, review: &Review, level: Level) -> usize {
        review.findings().iter().filter(|finding| self.level(finding) == Some(level)).count()
    }

    fn check_counts(&self, review: &mut Review, objections: &mut Objections) {
        let stated = |word: &str| {
            review
                .severity_counts
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(word))
                .map_or(0, |(_, count)| *count)
        };
        let (mut all, mut invented) = (0.0, 0.0);
        for &(word, level) in self.severities() {
            let (stated, rows) = (stated(word), self.count(review, level));
            let message = format!(
                "severity_counts.{word} is {stated}, and there are {rows} such rows; make the two agree"
            );
            match level {
                Level::Note => invented = stated.max(rows) as f64,
                Level::Blocker if stated != rows => objections.refuse("blocker-count", message),
                _ if stated != rows => objections.warn(message),
                _ => {}
            }
            all += if review.severity_counts.is_empty() || level == Level::Note {
                stated.max(rows)
            } else {
                stated
            } as f64;
        }
        let (rate, most) = (
            if invented > 0.0 { 100.0 * invented / all } else { 0.0 },
            self.thresholds.max_invented_pct,
        );
        if rate > most {
            objections.refuse("invented-rate", format!("{rate:.0}% of the findings are INVENTED, over the limit of {most}%; read the diff again, and anchor them"));
        }
        review.invented_rate_pct = Some(rate.round());
    }

    fn check_citations(&self, review: &Review, case: &Case, objections: &mut Objections) {
        for (index, finding) in review.findings().iter().enumerate() {
            let label = finding.label(index);
            if !finding.kind.is_empty() {
                objections.one_of(
                    "finding",
                    &format!("the kind of {label}"),
                    &finding.kind,
                    &["fix", "counter"],
                );
            }
            let Some(file) = finding.file.as_ref().filter(|file| {
                self.asks_for_a_fix(finding) && case.tree.line_count(file).is_some()
            }) else {
                continue;
            };
            // An open finding may be raised again where it is, even if the file has left the change.
            let is_carried = case.tracked.iter().any(|tracked| {
                tracked.is_open && tracked.raised.finding.place() == finding.place()
            });
            match finding.line {
                None => {
                    objections.refuse("citation", format!("{label}: it cites no line; give one"))
                }
                Some(_) if finding.caller_of_changed_code || is_carried => {}
                Some(_) if !case.tree.is_changed(file) => {
                    objections.refuse("citation", format!("{label}: the change does not touch {file}; cite a changed file, or set caller_of_changed_code"));
                }
                Some(line) if !case.tree.is_in_hunk(file, line) => {
                    objections.warn(format!("{label}: the line is outside every hunk"))
                }
                Some(_) => {}
            }
        }
    }

    pub fn check_survivors(&self, review: &Review, case: &Case, objections: &mut Objections) {
        for survivor in case.survivors {
            let is_guard = review
                .mutation_survivors
                .iter()
                .filter(|guard| guard.disposition == "guard")
                .any(|guard| survivor.is_named(&guard.test));
            let is_cited = |finding: &ReviewFinding| {
                finding.file.as_ref() == Some(&survivor.file)
                    && self.asks_for_a_fix(finding)
                    && self.level(finding) >= Some(Level::Major)
            };
            if !is_guard && !review.findings().iter().any(is_cited) {
                let message = format!(
                    "{} ({}:{}) passes with the change reverted; list it in mutation_survivors as a guard, or cite it in an IMPORTANT fix",
                    survivor.test, survivor.file, survivor.line
                );
                objections.refuse("survivor", message);
            }
        }
    }
}

fn check_evidence(review: &Review, objections: &mut Objections) {
    for row in review.criteria.iter().filter(|row| row.file.is_none() && row.note.trim().is_empty())
    {
        objections.warn(format!(
            "criterion {} has no evidence; give the file and line, and a note of what you saw",
            row.index
        ));
    }
    for guard in review.mutation_survivors.iter().filter(|guard| guard.note.trim().is_empty()) {
        objections.warn(format!("the guard {} has no note of what it pins", guard.test));
    }
}

/// Whether this reviewer has already sent this text, and a second review was asked for.
fn repeats_the_first_review(reply: &str, case: &Case) -> bool {
    let reply = sorted_words(reply);
    case.history.on_change(case.change_id).any(|record| {
        record.is(Route::SecondReview)
            && (record.reviewer.is(case.reviewer) || record.reviewer == *case.reviewer)
            && record.review.as_ref().is_some_and(|first| sorted_words(&first.text) == reply)
    })
}

/// What is left of a reply whatever its layout, its fence and the order of its keys.
fn sorted_words(reply: &str) -> Vec<&str> {
    let mut words: Vec<&str> = reply.split(|c: char| !c.is_alphanumeric()).collect();
    words.retain(|word| !["", "json"].contains(word));
    words.sort_unstable();
    words
}

impl Rules for DjinnRules<'_> {
    fn severities(&self) -> &'static [(&'static str, Level)] {
        &[
            ("BLOCKER", Level::Blocker),
            ("IMPORTANT", Level::Major),
            ("NIT", Level::Minor),
            ("INVENTED", Level::Note),
        ]
    }

    fn citing(&self, _: &Review, finding: &ReviewFinding) -> Citing {
        if self.asks_for_a_fix(finding) { Citing::Required } else { Citing::Free }
    }

    fn check(&self, review: &mut Review, case: &Case, objections: &mut Objections) {
        objections.one_of(
            "verdict",
            "the verdict",
            &review.verdict,
            &VERDICTS.map(|(word, _)| word),
        );
        self.check_counts(review, objections);
        self.check_citations(review, case, objections);
        self.check_survivors(review, case, objections);
        if self.is_djinn {
            check_evidence(review, objections);
        }
        let has_work =
            review.findings().iter().any(|finding| {
                self.asks_for_a_fix(finding) && self.level(finding) >= Some(Level::Major)
            }) || review.prior_findings.iter().any(|answer| answer.status == "unresolved");
        for row in review.criteria.iter().filter(|row| row.status == "fail" && !has_work) {
            objections.refuse(
                "criteria",
                format!(
                    "criterion {} fails, and no finding is IMPORTANT or a BLOCKER; add one",
                    row.index
                ),
            );
        }
    }

    fn duty(&self, finding: &ReviewFinding, is_new: bool) -> Duty {
        match self.level(finding).filter(|_| self.asks_for_a_fix(finding)) {
            Some(Level::Major) if is_new && finding.origin == "latent" => Duty::FollowUp,
            Some(Level::Blocker | Level::Major) => Duty::Fix,
            Some(Level::Minor) if finding.priority == "P2" => Duty::FollowUp,
            _ => Duty::None,
        }
    }

    fn puts_off_added_lines(&self) -> bool {
        self.is_djinn
    }

    fn stated(&self, review: &Review) -> Route {
        VERDICTS
            .iter()
            .find(|(word, _)| *word == review.verdict)
            .map_or(Route::Undecided, |(_, route)| *route)
    }

    fn route(
        &self,
        review: &Review,
        findings: &[Raised],
        _case: &Case,
        objections: &mut Objections,
    ) -> Route {
        let stated = self.stated(review);
        let stands_against = |raised: &&Raised| {
            !raised.carried && (raised.duty == Duty::Fix || raised.level == Level::Blocker)
        };
        for raised in findings.iter().filter(stands_against).filter(|_| stated == Route::Accept) {
            let ReviewFinding { severity, .. } = &raised.finding;
            objections.refuse(
                "verdict",
                format!(
                    "SHIP stands beside the {severity} at {}; write SHIP-WITH-FIXES or REWORK",
                    raised.finding.place()
                ),
            );
        }
        let is_put_off =
            |raised: &Raised| raised.level == Level::Major && raised.finding.kind != "counter";
        let nothing_to_fix = findings
            .iter()
            .all(|raised| raised.duty != Duty::Fix && raised.level != Level::Blocker);
        let has_every_row = review
            .severity_counts
            .get("IMPORTANT")
            .is_none_or(|count| *count <= self.count(review, Level::Major));
        match stated == Route::Fix && nothing_to_fix {
            // The only fixes that were asked for are latent, and are filed for later.
            true if has_every_row && findings.iter().any(is_put_off) => return Route::Accept,
            true => objections.warn(
                "SHIP-WITH-FIXES lists nothing that needs a fix; if there is nothing, write SHIP",
            ),
            false => {}
        }
        stated
    }

    fn settle(&self, verdict: &Proposed, case: &Case, objections: &mut Objections) -> Route {
        if !self.is_djinn || verdict.route != Route::Accept {
            return verdict.route;
        }
        if repeats_the_first_review(verdict.text, case) {
            objections.warn(
                "this is the first review again, from the same reviewer; the second has to be a new attempt to find a fault",
            );
            return Route::SecondReview;
        }
        let is_empty_ship = verdict.review.is_some() && verdict.findings.is_empty();
        let is_first = case.round == 1
            && !case.history.verdicts().any(|record| record.is(Route::SecondReview));
        match is_empty_ship && is_first && case.change_size > self.thresholds.trivial_lines {
            true => Route::SecondReview,
            false => Route::Accept,
        }
    }

    fn word(&self, route: Route, review: Option<&Review>) -> Option<&'static str> {
        let route = if route == Route::SecondReview { Route::Accept } else { route };
        VERDICTS
            .iter()
            .find(|(_, known)| review.is_some() && *known == route)
            .map(|(word, _)| *word)
    }
}
