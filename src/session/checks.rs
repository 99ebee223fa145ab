//! The checks that an item faces, and where each stands on this change.

use super::Session;
use crate::model::checks::{CheckState, Outcome};
use crate::model::item::Check;
use crate::support::error::{Next, Result};

impl Session {
    /// The project's checks, then the item's own.
    pub fn checks(&self) -> Vec<Check> {
        let declared = &self.project.settings.verify;
        let at_base = if self.project.settings_from_base { declared.as_slice() } else { &[] };
        let mut checks = Check::list(
            declared,
            &self.project.newest_settings().unwrap_or_default().verify,
            at_base,
            true,
        );
        for check in self.item.all().flat_map(|item| &item.checks) {
            match checks.iter_mut().find(|known| known.command == check.command) {
                Some(known) => {
                    (known.required, known.claimed) =
                        (known.required || check.required, check.claimed)
                }
                None => checks.push(check.clone()),
            }
        }
        checks
    }

    pub fn check_states(&self) -> Result<Vec<CheckState>> {
        self.check_states_on(self.change.as_ref().map_or("", |change| &change.id))
    }

    pub fn check_states_on(&self, change_id: &str) -> Result<Vec<CheckState>> {
        let history = self.history()?;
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
        Ok(self.checks().into_iter().map(state).collect())
    }

    /// The `verify` command, while an accept still needs it.
    pub fn verify_first(&self) -> Result<Option<Next>> {
        let unmet: Vec<CheckState> =
            self.check_states()?.into_iter().filter(CheckState::blocks_accept).collect();
        let trust = unmet.iter().any(|check| !check.trusted).then_some("--trust-change");
        let why = if trust.is_some() {
            "read the checks that the change brings, then run them"
        } else {
            "run the checks"
        };
        Ok((!unmet.is_empty()).then(|| self.next(why, "verify").with(trust)))
    }
}
