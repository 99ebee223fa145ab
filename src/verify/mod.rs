//! Running an item's checks. Nothing else runs a command from the repository's files.

mod mutation;

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::change::{Change, UncommittedWork};
use crate::git::{Edits, Overlay, Scratch};
use crate::ledger;
use crate::model::checks::{CheckResult, CheckState, Mutation, Outcome};
use crate::model::item::Check;
use crate::model::record::RecordKind;
use crate::session::Session;
use crate::support::error::{Error, Next, Result};
use crate::support::process::{self, End, Job, Progress};
use crate::support::{disk, text};

pub struct Options {
    pub mutation: bool,
    pub trust_change: bool,
    /// For each command.
    pub timeout: Duration,
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    pub bead: String,
    pub change_id: String,
    pub recorded: bool,
    pub checks: Vec<CheckState>,
    pub mutation: Option<Mutation>,
    pub findings: Vec<String>,
    /// What timed out, if anything did; the exit code is then 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    timed_out: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub next: Vec<Next>,
}

pub fn verify(session: &Session, options: &Options, progress: Progress) -> Result<Verified> {
    let change = session.measured()?;
    let mut verified = Verified {
        bead: session.item.id.clone(),
        change_id: change.id.clone(),
        recorded: false,
        checks: Vec::new(),
        mutation: None,
        findings: Vec::new(),
        error: None,
        timed_out: Vec::new(),
        warnings: session.all_warnings(),
        next: Vec::new(),
    };
    let plan = options.mutation.then(|| mutation::plan(session)).transpose()?;
    process::check_interrupt()?;
    let mut record = session.record(RecordKind::Checks, session.reviewer(None))?;
    if let Some((settings, trusted)) = plan {
        // First, since a check may rewrite the files that this reads.
        record.mutation = Some(match trusted || options.trust_change {
            true => mutation::run(
                session,
                change,
                &settings,
                options.timeout,
                progress,
                &mut verified.timed_out,
            )?,
            false => Mutation {
                not_checked: Some(format!(
                    "the change itself brings `{}`; it runs only with --trust-change",
                    settings.command
                )),
                ..Mutation::default()
            },
        });
    }
    let runnable: Vec<Check> = session
        .checks()
        .into_iter()
        .filter(|check| check.trusted || options.trust_change)
        .collect();
    record.results =
        run_checks(session, change, &runnable, options.timeout, progress, &mut verified)?;
    if !record.results.is_empty() || record.mutation.is_some() {
        ledger::append(&change.repo, change.head, &mut record)?;
        verified.recorded = true;
    }

    verified.checks = session.check_states()?;
    for check in &mut verified.checks {
        if let Some(result) = record.results.iter().find(|result| result.command == check.command) {
            (check.outcome, check.exit_code, check.duration_ms) =
                (result.outcome(), result.exit_code, Some(result.duration_ms));
        }
        match check.outcome {
            Outcome::Passed => {}
            Outcome::Failed => verified.findings.push(format!("check-failed: {}", check.command)),
            Outcome::NotRun => verified.findings.push(format!(
                "check-not-run: the change itself brings `{}`; it runs only with --trust-change",
                check.command
            )),
        }
    }
    if verified.checks.iter().any(|check| check.outcome == Outcome::NotRun) {
        verified.next.push(
            session
                .next("once you have read them, run those too", "verify")
                .with(["--trust-change"]),
        );
    }
    verified.findings.extend(record.mutation.iter().flat_map(mutation::findings));
    verified.error = (!verified.timed_out.is_empty()).then(|| {
        format!(
            "timed out after {} s (see --timeout): {}",
            options.timeout.as_secs(),
            text::joined(&verified.timed_out)
        )
    });
    verified.mutation = record.mutation;
    Ok(verified)
}

fn run_checks(
    session: &Session,
    change: &Change,
    checks: &[Check],
    timeout: Duration,
    progress: Progress,
    verified: &mut Verified,
) -> Result<Vec<CheckResult>> {
    if checks.is_empty() {
        return Ok(Vec::new());
    }
    let mut run_all = |folder: &Path| {
        checks
            .iter()
            .map(|check| run_check(check, folder, timeout, progress, &mut verified.timed_out))
            .collect::<Result<Vec<_>>>()
    };
    let Some(root) = change.repo.root().filter(|_| session.project.trees.with_uncommitted) else {
        // The working tree may hold something other than `--head`.
        return in_checkout(change, Overlay::new(), |folder| run_all(folder));
    };
    let results = run_all(root)?;
    let now: UncommittedWork = session.work_now()?;
    let left: Vec<_> = now
        .overlay
        .iter()
        .filter(|(path, entry)| change.overlay.get(path) != Some(entry))
        .map(|(path, _)| path)
        .collect();
    if session.project.measure(&now)?.id != change.id {
        verified.warnings.push(format!("the checks altered the change ({}), and count only for it as it was; undo that, or have git ignore those files", text::some_of(left, 5)));
    }
    Ok(results)
}

fn run_check(
    check: &Check,
    folder: &Path,
    timeout: Duration,
    progress: Progress,
    timed_out: &mut Vec<String>,
) -> Result<CheckResult> {
    progress(&format!("running: {}", check.command));
    let command = match shlex::split(&check.command).as_deref() {
        _ if check.in_shell => Ok(process::shell(&check.command, folder)),
        Some([program, args @ ..]) => {
            let mut command = process::elsewhere(program, folder);
            command.args(args);
            Ok(command)
        }
        _ => Err(Error::new(format!("cannot split `{}` into words", check.command))),
    };
    let finished = command.and_then(|command| {
        Job { name: &check.command, command, input: Vec::new(), keep: None, timeout }.run(progress)
    });
    process::check_interrupt()?;
    let finished = finished.map_err(|error| progress(&error.message)).ok();
    let end = finished.as_ref().map(|finished| finished.end);
    timed_out.extend((end == Some(End::TimedOut)).then(|| check.command.clone()));
    Ok(CheckResult {
        command: check.command.clone(),
        exit_code: if let Some(End::Exited(code)) = end { Some(code) } else { None },
        duration_ms: finished.map_or(0, |finished| finished.took.as_millis() as u64),
    })
}

/// Calls `work` in a temporary checkout of the change, with `edits` on top.
fn in_checkout<T>(
    change: &Change,
    edits: Overlay,
    work: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let folder = disk::scratch_folder()?;
    let checkout = folder.path().join("checkout");
    let tree = Edits {
        tree: change.repo.tree_of(change.head)?,
        overlay: change.overlay.clone().into_iter().chain(edits).collect(),
    };
    let built = disk::claim_empty(&checkout)
        .and_then(|()| Scratch::new(&change.repo)?.check_out(&checkout, &[("change", tree)]));
    let result = process::check_interrupt().and(built).and_then(|()| work(&checkout));
    disk::remove_all(folder);
    result
}
