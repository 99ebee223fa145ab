//! `verify`: running an item's checks. Nothing else runs a command from the repository's files.

mod mutation;

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::publish::{PublishFlag, Recorded};
use super::{Command, Console, Output, views};
use crate::change::Change;
use crate::git::{Edits, Overlay, Scratch, StatusScan};
use crate::model::check_results::{CheckResult, CheckState, Mutation, Outcome};
use crate::model::item::Check;
use crate::model::record::RecordKind;
use crate::render::{BAD, NamedSchema, PLAIN, Page, STRONG, View};
use crate::support::error::{Error, Exit, Result};
use crate::support::next::Next;
use crate::support::process::{self, End, Job, Progress};
use crate::support::{disk, text};
use crate::workspace::selection::Selection;
use crate::workspace::signing::{SignFlag, Writer};
use crate::workspace::subject::{Subject, read_work};
use crate::workspace::{Workspace, checks};

/// Run the item's checks and record their results
#[derive(clap::Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    selection: Selection,
    /// Also find the change's tests that still pass with the rest of it reverted
    #[arg(long)]
    mutation: bool,
    /// Also run the commands that the change itself adds or edits
    #[arg(long)]
    trust_change: bool,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    publish: PublishFlag,
    /// For each command
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
}

impl Command for VerifyArgs {
    const SCHEMAS: &[NamedSchema] = &[NamedSchema::of::<Verified>()];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        let verified = verify(&Subject::open(workspace, &self.selection)?, &self, &|line| {
            console.progress(line)
        })?;
        let (has_timed_out, findings) = (verified.error.is_some(), verified.findings.clone());
        let (warnings, next) = (verified.warnings.clone(), verified.next.clone());
        let recorded = if verified.recorded { Recorded::Other } else { Recorded::Nothing };
        let output = Output::outcome(verified).findings(findings).warnings(warnings).next(next);
        let output = self.publish.after(recorded, workspace, &self.selection, console, output);
        Ok(if has_timed_out { output.exit(Exit::Failed) } else { output })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    /// The first of `items`.
    pub bead: String,
    pub items: Vec<String>,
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

/// Runs and records the checks that the base declares, as `verify` does with no flags.
pub fn declared_checks(
    subject: &Subject,
    sign: SignFlag,
    timeout: u64,
    progress: Progress,
) -> Result<Vec<CheckState>> {
    let (selection, publish) = (subject.selection.clone(), PublishFlag::default());
    let options =
        VerifyArgs { selection, publish, mutation: false, trust_change: false, sign, timeout };
    let verified = verify(subject, &options, progress)?;
    verified.warnings.iter().for_each(|warning| progress(&format!("warning: {warning}")));
    Ok(verified.checks)
}

fn verify(subject: &Subject, options: &VerifyArgs, progress: Progress) -> Result<Verified> {
    let timeout = Duration::from_secs(options.timeout);
    let change = subject.measured()?;
    let mut verified = Verified {
        bead: subject.first().id.clone(),
        items: subject.ids(),
        change_id: change.id.clone(),
        recorded: false,
        checks: Vec::new(),
        mutation: None,
        findings: Vec::new(),
        error: None,
        timed_out: Vec::new(),
        warnings: subject.all_warnings(),
        next: Vec::new(),
    };
    let plan = options.mutation.then(|| mutation::plan(subject)).transpose()?;
    process::check_interrupt()?;
    let writer = Writer::new(subject, None, options.sign)?;
    let mut record = subject.new_record(RecordKind::Checks, &writer)?;
    if let Some((settings, trusted)) = plan {
        // First, since a check may rewrite the files that this reads.
        record.mutation = Some(match trusted || options.trust_change {
            true => mutation::run(
                subject,
                change,
                &settings,
                timeout,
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
    let runnable: Vec<Check> = checks::declared(subject)
        .into_iter()
        .filter(|check| check.trusted || options.trust_change)
        .collect();
    record.results = run_checks(subject, change, &runnable, timeout, progress, &mut verified)?;
    if !record.results.is_empty() || record.mutation.is_some() {
        verified.warnings.extend(writer.append(subject, &mut record)?);
        verified.recorded = true;
    }

    verified.checks = checks::states(subject)?;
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
            subject
                .next("once you have read them, run those too", "verify")
                .with(["--trust-change"]),
        );
    }
    verified.findings.extend(record.mutation.iter().flat_map(mutation::findings));
    verified.error = (!verified.timed_out.is_empty()).then(|| {
        format!(
            "timed out after {} s (see --timeout): {}",
            timeout.as_secs(),
            text::joined(&verified.timed_out)
        )
    });
    verified.mutation = record.mutation;
    Ok(verified)
}

fn run_checks(
    subject: &Subject,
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
    let Some(root) = change.repo.root().filter(|_| subject.project.trees.with_uncommitted) else {
        // The working tree may hold something other than `--head`.
        return in_checkout(change, Overlay::new(), |folder| run_all(folder));
    };
    let results = run_all(root)?;
    let scan = StatusScan::start(&subject.workspace.cwd);
    let now = read_work(subject.workspace, &subject.project, &subject.selection, Some(scan))?;
    let left: Vec<_> = now
        .overlay
        .iter()
        .filter(|(path, entry)| change.overlay.get(path) != Some(entry))
        .map(|(path, _)| path)
        .collect();
    if subject.project.measure(&now)?.id != change.id {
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
    let finished = finished.map_err(|error| progress(&error.to_string())).ok();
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

impl View for Verified {
    const SCHEMA: &'static str = "verify";

    fn write(&self, page: &mut Page) {
        page.row(&[
            (STRONG, "CHECKS"),
            (PLAIN, &format!(" — {}, on {}", text::joined(&self.items), self.change_id)),
        ]);
        if self.checks.is_empty() {
            page.line("no checks are declared, so none were run; see the `verify` setting");
        }
        views::checks(&self.checks, page);
        self.error.iter().for_each(|error| page.styled(BAD, error));
        self.mutation.iter().for_each(|run| views::mutation(run, page));
    }
}
