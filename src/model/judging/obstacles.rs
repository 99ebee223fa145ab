//! What stands in the way of a pass, and the one obstacle that `--override` gets past.

use super::{Case, Objections};
use crate::model::check_results::Outcome;
use crate::model::raised::Raised;
use crate::model::record::{Overridden, Remark};
use crate::model::rounds::Tracked;
use crate::model::verdict::Route;
use crate::support::text;

/// Refuses the pass unless nothing is in its way, or one thing that `--override` gets past. Returns
/// which that is, and the waiver if it is a rejection in prose. `findings` has those that stay open.
pub fn get_past(
    findings: &[Raised],
    case: &Case,
    by_agent: bool,
    objections: &mut Objections,
) -> (Option<Overridden>, Option<Remark>) {
    let mut obstacles: Vec<(Overridden, &str, String)> = Vec::new();
    for check in case.checks.iter().filter(|check| check.blocks_accept()) {
        let (command, trust) = (&check.command, if check.trusted { "" } else { " --trust-change" });
        obstacles.push((Overridden::Checks, "checks", match check.outcome {
            Outcome::Failed => format!("`{command}` failed on this change; if it fails on the trunk too, give --override REASON"),
            _ => format!("`{command}` has not been run on this change; run `git review-brief verify{trust}`"),
        }));
    }
    if !case.outside_scope.is_empty() {
        let files = text::some_of(case.outside_scope, 10);
        let message = format!(
            "the item's scope does not permit {files}; ask for a repair, or give --override REASON"
        );
        obstacles.push((Overridden::Scope, "scope", message));
    }
    if case.history.latest().is_some_and(|latest| latest.is(Route::Capped)) {
        let message = "the loop has reached its cap; a person ends it with --override REASON";
        obstacles.push((Overridden::Cap, "cap", message.to_owned()));
    }
    let Some(reason) = case.overridden else {
        obstacles.into_iter().for_each(|(_, rule, message)| objections.refuse(rule, message));
        return (None, None);
    };
    obstacles.dedup_by_key(|(kind, ..)| *kind);
    let is_waivable = |it: &&Tracked| {
        it.is_whole_change
            && !by_agent
            && case.rights.refusal(it, by_agent).is_none()
            && findings.iter().any(|open| open.id == it.raised.id)
    };
    let rejections: Vec<&Tracked> = case.tracked.iter().filter(is_waivable).collect();
    let mut names: Vec<String> =
        obstacles.iter().map(|(_, rule, _)| format!("the {rule}")).collect();
    // The verdict that reached the cap and the cap are one obstacle.
    let is_the_cap = |it: &Tracked| it.raised_in.iter().any(|verdict| verdict.is(Route::Capped));
    let is_capped = obstacles.iter().any(|(kind, ..)| *kind == Overridden::Cap);
    let others = rejections.iter().filter(|it| !is_capped || !is_the_cap(it));
    names.extend(others.map(|it| format!("the rejection {}", it.raised.id)));
    if names.len() > 1 {
        let message = format!(
            "one --override gets past one obstacle, and there are {}: {}; clear the others first, as with `verify` or `waive`",
            names.len(),
            text::joined(names)
        );
        objections.refuse("override", message);
    }
    let waiver = rejections
        .first()
        .map(|it| Remark { finding: it.raised.id.clone(), text: reason.to_owned() });
    // With nothing in the way here, it is for a check that only the trunk has so far.
    let otherwise = if waiver.is_some() { Overridden::Rejection } else { Overridden::Checks };
    (Some(obstacles.first().map_or(otherwise, |(kind, ..)| *kind)), waiver)
}
