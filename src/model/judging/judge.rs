//! From a reply to one route, or to everything that stands in its way.

use super::answers::{Answered, answered, raise};
use super::{Case, Objections, Proposed, Rules, citations, obstacles};
use crate::git::RepoPath;
use crate::model::raised::{Duty, Raised, Severity};
use crate::model::record::Judgement;
use crate::model::review::{Review, ReviewFinding, printed, reply};
use crate::model::verdict::{Marker, Route};
use crate::support::error::Result;
use crate::support::{limits, text};

pub struct Ruling {
    /// `None` exactly when there are refusals.
    pub verdict: Option<Judged>,
    pub objections: Objections,
}

pub struct Judged {
    pub route: Route,
    /// Its `findings` end with the earlier ones that it leaves open.
    pub judgement: Judgement,
    pub by_agent: bool,
}

pub fn judge(text: &str, rules: &dyn Rules, case: &Case) -> Ruling {
    let mut objections = Objections::default();
    let verdict =
        decide(text, rules, case, &mut objections).filter(|_| objections.refusals.is_empty());
    Ruling { verdict, objections }
}

fn decide(
    text: &str,
    rules: &dyn Rules,
    case: &Case,
    objections: &mut Objections,
) -> Option<Judged> {
    let is_in_an_envelope = case.decision.is_none() && printed::is_in_an_envelope(text);
    let reply = match case.decision {
        Some(decision) => decision.with_text(text),
        None => printed::reply_in(text),
    };
    let text = &match reply {
        Ok(reply) => reply,
        Err(why) => return refuse(objections, "reply", why),
    };
    let marker = Marker::opening(text);
    let structured = match case.decision {
        Some(_) => Ok(None),
        None => read(text, rules, case, objections),
    };
    let mut review = match structured {
        Ok(None) if marker.is_none() => return refuse(objections, "marker", no_marker(text)),
        Ok(review) => review,
        Err((rule, message)) => return refuse(objections, rule, message),
    };
    let (written, answers) = review
        .as_ref()
        .map_or((&[][..], &[][..]), |review| (review.findings(), &review.prior_findings[..]));
    let given = given_findings(review.is_some(), rules, case, objections);
    let written = &[written, &given, &adopted_findings(rules, case)].concat();
    let by_agent = case.by_agent || is_in_an_envelope || review.is_some();
    let Answered { mut resolved, mut refuted, unresolved: confirmed_open, looks_fixed } =
        answered(&[answers, case.answers].concat(), case, by_agent, objections);
    if !by_agent && marker == Some(Marker::Passed) {
        let own = case.tracked.iter().filter(|it| it.is_open && case.rights.is_own(it));
        let unanswered =
            own.filter(|it| !resolved.contains(&it.raised.id) && case.rights.takes_in(it));
        resolved.extend(unanswered.map(|tracked| tracked.raised.id.clone()).collect::<Vec<_>>());
    }
    let mut findings = raise(written, &mut resolved, &confirmed_open, rules, case, by_agent);
    refuted.retain(|remark| resolved.contains(&remark.finding));
    let asked = match &review {
        Some(review) => rules.route(review, &findings, case, objections),
        None => marker?.route(),
    };
    let (mut overrides, mut waived) = (None, None);
    if asked == Route::Accept {
        check_criteria_are_met(review.as_ref(), objections);
        (overrides, waived) = obstacles::get_past(&findings, case, by_agent, objections);
        findings.retain(|raised| waived.as_ref().is_none_or(|remark| remark.finding != raised.id));
        check_accept_stands(text, review.as_ref(), objections);
        check_answers_match(&confirmed_open, &findings, objections);
    }
    if asked == Route::Accept
        && review.is_none()
        && findings.iter().any(|raised| !raised.carried && raised.duty == Duty::Fix)
    {
        objections.refuse("verdict", "a pass cannot raise a finding that needs a fix; reject the change, or label the finding `nit:`, `question:` or `note:`");
        return None;
    }
    let route =
        held_open(asked, review.is_some(), &findings, [&confirmed_open, &looks_fixed], objections);
    let proposed = Proposed { route, text, review: review.as_ref(), findings: &findings };
    let route = rules.settle(&proposed, case, objections);
    if let (Some(marker), Some(review)) = (marker, &review)
        && ![rules.stated(review), asked, route].iter().any(|route| route.marker() == marker)
    {
        let message = format!(
            "the reply opens with {}: and its review routes {asked}; make the two agree",
            marker.words()
        );
        objections.refuse("marker", message);
    }
    if let Some(review) = &mut review {
        // They are recorded once, with their ids.
        review.promoted_findings = None;
    }
    let left_open = findings.iter().filter(|raised| raised.carried);
    let left_open: Vec<String> = left_open.map(|raised| raised.id.clone()).collect();
    // A structured review lists all that it finds. If it rejects and finds nothing new, it means the old.
    let has_none = findings.iter().all(|raised| raised.carried || raised.duty != Duty::Fix);
    let upholds_all = review.is_some() && asked.rejects() && has_none;
    let is_upheld =
        |id: &&String| confirmed_open.contains(id) || (upholds_all && !looks_fixed.contains(id));
    let upheld = left_open.iter().filter(is_upheld).cloned().collect();
    let judgement = Judgement {
        text: text.to_owned(),
        native_route: rules
            .word(route, review.as_ref())
            .map_or_else(|| route.to_string(), str::to_owned),
        held_open: asked == Route::Accept && route.rejects(),
        upheld,
        left_open,
        looks_fixed,
        findings,
        resolved,
        refuted,
        waived,
        overrides,
        loopbacks: case.loopbacks.saturating_add(u32::from(rules.is_loopback(asked))),
        structured: review,
    };
    Some(Judged { route, judgement, by_agent })
}

/// The findings given beside a reply in prose, each in the protocol's own words for its level.
fn given_findings(
    is_structured: bool,
    rules: &dyn Rules,
    case: &Case,
    objections: &mut Objections,
) -> Vec<ReviewFinding> {
    if is_structured && !case.findings.is_empty() {
        objections
            .refuse("finding", "a structured review has its own findings; leave out --finding");
    }
    if case.findings.len() > limits::FINDINGS {
        objections.refuse(
            "limit",
            format!("the review is over the limit of {} findings", limits::FINDINGS),
        );
    }
    let mut findings = Vec::new();
    for (index, given) in case.findings.iter().enumerate() {
        if let Some(fault) =
            given.file.as_ref().and_then(|file| citations::fault(case.tree, file, given.line))
        {
            objections.refuse("citation", format!("{}: {fault}", given.label(index)));
        }
        if given.text().is_empty() {
            objections
                .refuse("finding", format!("{} does not say what is wrong", given.label(index)));
        }
        findings.push(in_own_words(rules, given.clone()));
    }
    findings
}

/// Their writers cannot be asked again, so a place that does not exist is dropped and refuses nothing.
fn adopted_findings(rules: &dyn Rules, case: &Case) -> Vec<ReviewFinding> {
    let adopt = |found: &ReviewFinding| {
        let ReviewFinding { file, line, claim, action, evidence, trigger, .. } = found.clone();
        let file = file.filter(|file| citations::fault(case.tree, file, None).is_none());
        let is_there = |file: &RepoPath| citations::fault(case.tree, file, line).is_none();
        let line = line.filter(|_| file.as_ref().is_some_and(is_there));
        let finding =
            ReviewFinding { file, line, claim, action, evidence, trigger, ..Default::default() };
        in_own_words(rules, ReviewFinding { severity: found.severity.clone(), ..finding })
    };
    case.adopted.iter().map(adopt).collect()
}

fn in_own_words(rules: &dyn Rules, finding: ReviewFinding) -> ReviewFinding {
    match Severity::named(&finding.severity).unwrap_or(Severity::Important) {
        severity if severity.is_aside() => finding,
        severity => rules.in_own_words(finding, severity.level()),
    }
}

fn refuse<T>(objections: &mut Objections, rule: &'static str, message: String) -> Option<T> {
    objections.refuse(rule, message);
    None
}

fn no_marker(text: &str) -> String {
    let near = if Marker::is_mentioned(text) {
        "a marker counts only at the start of the first line, with its colon; "
    } else {
        ""
    };
    format!(
        "{near}open with `REVIEW PASSED:`, `REVIEW ISSUES:` or `REVIEW FINDINGS:`, or end with a JSON review"
    )
}

/// The structured review in `text`, checked. The error is a rule after which nothing can be.
fn read(
    text: &str,
    rules: &dyn Rules,
    case: &Case,
    objections: &mut Objections,
) -> Result<Option<Review>, (&'static str, String)> {
    let own_format =
        rules.read(text, case, objections).map(|review| Review { is_own_format: true, ..review });
    let Some(mut review) = own_format.map_or_else(
        || reply::read(text).map_err(|why| ("reply", why)),
        |review| Ok(Some(review)),
    )?
    else {
        return Ok(None);
    };
    if [review.findings().len(), review.prior_findings.len(), review.criteria.len()]
        .iter()
        .any(|rows| *rows > limits::FINDINGS)
    {
        return Err((
            "limit",
            format!(
                "the review is over the limit of {} findings or rows; report those that matter most",
                limits::FINDINGS
            ),
        ));
    }
    if review.promoted_findings.is_none() {
        objections.refuse("reply", "the review has no `findings`; write [] if there are none");
    }
    citations::normalize(&mut review, case);
    let severities = rules.severities_to_offer(&review);
    for (index, finding) in review.findings().iter().enumerate() {
        if rules.level(finding).is_none() {
            objections.one_of(
                "severity",
                &format!("the severity of {}", finding.label(index)),
                &finding.severity,
                &severities,
            );
        }
        if finding.claim.trim().is_empty() && finding.action.trim().is_empty() {
            objections.refuse(
                "finding",
                format!("{} does not say what is wrong; give its `text`", finding.label(index)),
            );
        }
    }
    citations::check(&review, rules, case, objections);
    if !review.is_own_format {
        check_criteria(&review, case.criteria, objections);
    }
    rules.check(&mut review, case, objections);
    Ok(Some(review))
}

fn check_criteria(review: &Review, criteria: usize, objections: &mut Objections) {
    for index in 1..=criteria {
        match review.criteria.iter().filter(|row| row.index == index).count() {
            0 => objections.refuse("criteria", format!("criterion {index} has no row; add one")),
            1 => {}
            rows => objections
                .refuse("criteria", format!("criterion {index} has {rows} rows; keep one")),
        }
    }
    for row in &review.criteria {
        if !(1..=criteria).contains(&row.index) {
            objections.refuse(
                "criteria",
                format!(
                    "a row has the index {}, and the brief numbers {criteria} criteria from 1; correct its `index`, or remove it",
                    row.index
                ),
            );
        }
        objections.one_of(
            "criteria",
            &format!("the status of criterion {}", row.index),
            &row.status,
            &["pass", "partial", "fail"],
        );
    }
}

fn check_criteria_are_met(review: Option<&Review>, objections: &mut Objections) {
    let unmet = review
        .iter()
        .flat_map(|review| &review.criteria)
        .filter(|row| matches!(row.status.as_str(), "partial" | "fail"));
    for row in unmet {
        objections.refuse(
            "criteria",
            format!(
                "criterion {} is `{}`, so this cannot be an accept; raise a finding for it",
                row.index, row.status
            ),
        );
    }
}

/// An accept cannot stand beside an `unresolved` that matches no finding.
fn check_answers_match(
    confirmed_open: &[String],
    findings: &[Raised],
    objections: &mut Objections,
) {
    for answer in confirmed_open.iter().filter(|id| findings.iter().all(|raised| raised.id != **id))
    {
        objections.refuse("prior-findings", format!("{answer} is unresolved, and matches no open finding; give its id, or raise it as a finding"));
    }
}

/// An accept does not close a finding by leaving it out. A structured one then routes `fix`, and one
/// in prose is recorded as the pass that it is.
fn held_open(
    asked: Route,
    is_structured: bool,
    findings: &[Raised],
    answered: [&[String]; 2],
    objections: &mut Objections,
) -> Route {
    let open: Vec<&Raised> = findings.iter().filter(|raised| raised.duty == Duty::Fix).collect();
    let is_unanswered =
        |it: &&&Raised| it.carried && !answered.iter().any(|ids| ids.contains(&it.id));
    for raised in open.iter().filter(is_unanswered).filter(|_| is_structured) {
        objections.warn(format!("{} was not answered, and stays open", raised.id));
    }
    if asked != Route::Accept || open.is_empty() || !is_structured {
        return asked;
    }
    objections
        .warn(format!("with {} open, this accept routes fix", text::count(open.len(), "finding")));
    Route::Fix
}

/// An accept that also says otherwise somewhere is not one that we can be sure of.
fn check_accept_stands(text: &str, review: Option<&Review>, objections: &mut Objections) {
    let in_summary = || review?.summary.lines().find_map(printed::objecting_marker);
    if let Some(marker) = printed::contradiction(text).or_else(in_summary) {
        let words = marker.words();
        objections.refuse(
            "marker",
            format!("the review accepts, and a later line opens with {words}:; make the two agree"),
        );
    }
    if reply::gives_two_verdicts(text) {
        objections.refuse("reply", "the reply holds two reviews that differ; send one review");
    }
}
