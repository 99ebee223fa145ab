//! Having GitHub run the gate's workflow again.
//!
//! A new run would not replace the red one on the pull request, so the old run is repeated.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::gh::GitHub;
use crate::git::Oid;
use crate::support::error::{Error, Result};
use crate::support::process::Progress;

/// The workflow that runs `gate`, in `.github/workflows/`.
pub const WORKFLOW: &str = "review-brief.yml";

/// A run cannot be repeated until it has ended. It is asked after this often, at these intervals.
const LOOKS: usize = 30;
const PAUSE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Runs {
    workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    status: Option<String>,
}

impl GitHub {
    /// Repeats the latest run for the pull request at `head`, and returns its id. `None` if there is
    /// no run, or it has yet to start and so will read the ledger as it is now.
    pub fn run_gate_again(&self, head: Oid, progress: Progress) -> Result<Option<u64>> {
        let runs = self.path(format_args!(
            "actions/workflows/{WORKFLOW}/runs?head_sha={head}&event=pull_request&per_page=1"
        ));
        for look in 0..LOOKS {
            let Some(Run { id, status }) = self.get::<Runs>(&runs)?.workflow_runs.pop() else {
                return Ok(None);
            };
            match status.as_deref() {
                Some("completed") => {
                    self.post(&self.path(format_args!("actions/runs/{id}/rerun")), &json!({}))?;
                    return Ok(Some(id));
                }
                Some("in_progress") if look == 0 => progress("waiting for the gate's run to end"),
                Some("in_progress") => {}
                _ => return Ok(None),
            }
            std::thread::sleep(PAUSE);
        }
        Err(Error::new("its last run has not ended yet"))
    }
}
