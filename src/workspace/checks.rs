//! The checks that an item faces, and where each stands on this change.

use super::subject::Subject;
use crate::model::check_results::{CheckState, Outcome};
use crate::model::item::Check;
use crate::support::error::Result;
use crate::support::next::Next;

/// The project's checks, then the item's own.
pub fn declared(subject: &Subject) -> Vec<Check> {
    let policy = &subject.project.policy;
    let at_base = policy.at_base.as_ref().map_or(&[][..], |settings| &settings.verify);
    let proposed = policy.proposed.found().map_or(&[][..], |settings| &settings.verify);
    let mut checks = Check::list(&policy.settings.verify, proposed, at_base, true);
    // The trunk may have gained a check since the base. An accept does not wait for it; the gate does.
    for command in &policy.gate_checks {
        match checks.iter_mut().find(|known| known.command == *command) {
            Some(known) => known.trusted = true,
            None => checks.push(Check {
                command: command.clone(),
                in_shell: true,
                required: false,
                trusted: true,
                claimed: None,
            }),
        }
    }
    for check in subject.all_items().flat_map(|item| &item.checks) {
        match checks.iter_mut().find(|known| known.command == check.command) {
            Some(known) => {
                (known.required, known.claimed) = (known.required || check.required, check.claimed)
            }
            None => checks.push(check.clone()),
        }
    }
    checks
}

pub fn states(subject: &Subject) -> Result<Vec<CheckState>> {
    states_on(subject, subject.change.as_ref().map_or("", |change| &change.id))
}

pub fn states_on(subject: &Subject, change_id: &str) -> Result<Vec<CheckState>> {
    let history = subject.history()?;
    let state = |check: Check| {
        let result = history.result(change_id, &check.command);
        CheckState {
            outcome: result.map_or(Outcome::NotRun, |result| result.outcome()),
            exit_code: result.and_then(|result| result.exit_code),
            duration_ms: result.map(|result| result.duration_ms),
            required: check.required,
            trusted: check.trusted,
            claimed_exit_code: check.claimed,
            command: check.command,
        }
    };
    Ok(declared(subject).into_iter().map(state).collect())
}

/// The `verify` command, while an accept still needs it.
pub fn verify_first(subject: &Subject) -> Result<Option<Next>> {
    let unmet: Vec<CheckState> =
        states(subject)?.into_iter().filter(CheckState::blocks_accept).collect();
    let trust = unmet.iter().any(|check| !check.trusted).then_some("--trust-change");
    let why = if trust.is_some() {
        "read the checks that the change brings, then run them"
    } else {
        "run the checks"
    };
    Ok((!unmet.is_empty()).then(|| subject.next(why, "verify").with(trust)))
}
