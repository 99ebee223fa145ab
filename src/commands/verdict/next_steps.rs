//! What to run after a verdict, or after its refusal.

use super::{Submission, Verdict};
use crate::commands::remark::publish;
use crate::gate::{Awaited, rights};
use crate::integrations::protocols::protocol::{Checkout, ProtocolReport};
use crate::model::judging::Refusal;
use crate::model::raised::Duty;
use crate::model::record::Record;
use crate::model::verdict::{Decision, Route};
use crate::support::error::Result;
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::checks;
use crate::workspace::subject::Subject;

pub fn after_refusal(
    subject: &Subject,
    submission: &Submission,
    refusals: &[Refusal],
    change_id: &str,
) -> Result<Vec<Next>> {
    let verify = checks::verify_first(subject)?
        .filter(|_| refusals.iter().any(|refusal| refusal.rule == "checks"));
    Ok(verify
        .into_iter()
        .chain([subject
            .next("send the verdict again", "verdict")
            .with(submission.by_agent.then_some("--by-agent"))
            .with(submission.decision.map(Decision::flag))
            .with(["--change", change_id, "-F", "-"])])
        .collect())
}

/// What the gate still waits for after this pass, beside open findings.
pub fn in_words(subject: &Subject, pass: &Record, awaited: &[Awaited]) -> Vec<String> {
    if !rights::is_independent_enough(&subject.project.policy.requirements(), pass) {
        return vec!["a pass by somebody who is not an author".to_owned()];
    }
    let (people, who) = (&subject.project.settings().people, &pass.reviewer);
    let words = |it: &Awaited| {
        let mut words = it.who.clone();
        if !it.paths.is_empty() {
            words += &format!(", for {}", text::some_of(&it.paths, 10));
        }
        if let Some(login) = it.names.iter().find(|name| people.may_have_missed(name, who)) {
            words += &format!(
                "; if you are {login}, the trunk's [people] has to list {} under it",
                who.name
            );
        }
        words
    };
    awaited.iter().map(words).collect()
}

pub fn after_verdict(
    subject: &Subject,
    route: Route,
    verdict: &Verdict,
    record: &Record,
    awaited: &[Awaited],
) -> Result<Vec<Next>> {
    let awaits = !awaited.is_empty() || route == Route::SecondReview;
    let asking = awaits.then_some(["--reviewer", &record.reviewer.name]);
    let mut next = vec![
        subject
            .next("read the author's account", "show")
            .with(["--release"])
            .with(asking.into_iter().flatten()),
    ];
    next.extend(route.rejects().then(|| subject.next("read what is to be fixed", "feedback")));
    let brief = |who: &str| {
        let show = Next::ours(format!("{who} is needed; brief them"), ["show"]);
        show.with(subject.item_arguments()).with(subject.selection.flags())
    };
    next.extend((route == Route::SecondReview).then(|| brief("another reviewer")));
    next.extend(awaited.iter().map(|it| brief(&it.who).on_paths(&it.paths)));
    if let (Route::Accept, Some(open)) = (route, verdict.left_open.first()) {
        next.push(subject.next("read what is still open", "feedback"));
        let is_own = open.by.as_ref() == Some(&record.reviewer.name);
        if !record.is_by_agent() && (is_own || !record.is_partial) {
            let again = subject.next(&format!("if {} is fixed, say so", open.id), "verdict");
            next.push(again.with(["--resolved", &open.id, "--approve"]));
            let waive = Next::ours("if it needs no fix, say why", ["waive", &open.id]);
            next.push(waive.with(subject.selection.flags()).with(["-m", "REASON"]));
        }
        next.extend(publish(subject.workspace));
        return Ok(next);
    }
    let follow_ups = verdict.with_duty(Duty::FollowUp).count();
    if matches!(subject.protocol.report(), Some(ProtocolReport::Files(_))) {
        let first = |item| subject.protocol.steps_before_writing(route, item);
        next.extend(subject.items.iter().flat_map(first));
        next.push(subject.next("write it into the protocol's files", "report").with([
            "--format",
            subject.protocol.name(),
            "--write",
        ]));
    } else if follow_ups > 0 {
        next.push(
            subject
                .next(
                    &format!(
                        "print {} for `bd create --file`",
                        text::count(follow_ups, "follow-up")
                    ),
                    "report",
                )
                .with(["--format", "beads"]),
        );
    }
    next.extend(of_protocol(subject, route));
    next.extend(publish(subject.workspace));
    Ok(next)
}

/// What the protocol does after a route, and we leave to the user.
pub fn of_protocol(subject: &Subject, route: Route) -> Vec<Next> {
    let Ok(change) = &subject.change else { return Vec::new() };
    let checkout = Checkout { change, branch: subject.project.branch.as_deref() };
    subject
        .items
        .iter()
        .flat_map(|item| subject.protocol.next_steps(route, item, &checkout))
        .collect()
}
