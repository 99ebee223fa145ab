//! Tests that prove nothing: those that still pass with the rest of the change reverted.

use std::collections::BTreeMap;
use std::time::Duration;

use super::in_checkout;
use crate::change::{Change, File};
use crate::git::lines::{self, Edit};
use crate::git::{Entry, RepoPath};
use crate::integrations::junit::definitions::{extent, marks_a_test};
use crate::integrations::junit::{self, TestCase, TestOutcome};
use crate::model::SETTINGS_FILE;
use crate::model::check_results::{Mutation, Survivor, Unchecked};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::process::{self, End, Job, Progress};
use crate::support::{decode, disk, limits, text};
use crate::workspace::settings::MutationSettings;
use crate::workspace::subject::Subject;

/// The settings to run by, and whether the base has them.
pub fn plan(subject: &Subject) -> Result<(MutationSettings, bool)> {
    let project = &subject.project;
    let declared = project
        .settings()
        .mutation
        .clone()
        .map(|settings| (settings, project.policy.at_base.is_some()));
    let brought = || Some((project.policy.proposed.found()?.mutation.clone()?, false));
    match declared.or_else(brought) {
        Some(plan) if plan.0.command.contains("{junit}") => Ok(plan),
        _ => Err(Error::new(format!(
            "--mutation needs a [mutation] table in {}, with `tests` globs and a `command` that writes JUnit XML to {{junit}}",
            SETTINGS_FILE
        ))),
    }
}

/// A changed text file, and what changed in it.
struct Source {
    path: RepoPath,
    text: String,
    edits: Vec<Edit>,
}

impl Source {
    fn read(change: &Change, file: &File) -> Result<Source> {
        let content =
            |side: Option<Entry>| side.map_or(Ok(Vec::new()), |entry| change.repo.blob(entry.id));
        let renamed_from =
            if file.delta.old.is_none() { change.renames()?.remove(file.path()) } else { None };
        let old = renamed_from.and_then(|path| change.file(&path)).unwrap_or(file).delta.old;
        let new = content(file.delta.new)?;
        Ok(Source {
            path: file.path().clone(),
            edits: lines::diff(&content(old)?, &new),
            text: decode::lossy(&new),
        })
    }

    fn edits_a_test(&self) -> bool {
        let lines: Vec<&str> = self.text.lines().collect();
        let first_test = lines.iter().position(|line| marks_a_test(line));
        first_test.is_some_and(|first| self.edits.iter().any(|edit| edit.new.end > first))
    }

    /// The line, from 1, that defines `case`, and whether the change touched that definition.
    fn defines(&self, case: &TestCase) -> Option<(usize, bool)> {
        let lines: Vec<&str> = self.text.lines().collect();
        let start = case.defined_at(&lines)?;
        let span = extent(&lines, start);
        let touches = |edit: &Edit| match edit.new.is_empty() {
            true => span.start < edit.new.start && edit.new.start < span.end,
            false => edit.new.start < span.end && span.start < edit.new.end,
        };
        Some((start + 1, self.edits.iter().any(touches)))
    }
}

pub fn run(
    subject: &Subject,
    change: &Change,
    settings: &MutationSettings,
    timeout: Duration,
    progress: Progress,
    timed_out: &mut Vec<String>,
) -> Result<Mutation> {
    let (tests, others): (Vec<&File>, Vec<&File>) =
        change.reviewable_files().partition(|file| file.path().matches_any(&settings.tests));
    let sources = |files: &[&File]| {
        let is_text = |file: &&&File| {
            file.delta.new.is_some()
                && file.measure.as_ref().is_some_and(|measure| measure.lines.is_some())
        };
        files
            .iter()
            .filter(is_text)
            .map(|file| Source::read(change, file))
            .collect::<Result<Vec<Source>>>()
    };
    let (test_files, mut mutation) = (sources(&tests)?, Mutation::default());
    for source in sources(&others)?
        .into_iter()
        .filter(|source| source.edits_a_test() && !source.path.name().ends_with(".md"))
    {
        mutation.unchecked.push(Unchecked {
            file: source.path,
            reason: "its tests live inside a reverted file".to_owned(),
        });
    }
    let not_checked =
        |why: &str| Ok(Mutation { not_checked: Some(why.to_owned()), ..mutation.clone() });
    if test_files.is_empty() {
        return not_checked("the change adds or edits no file that `tests` matches");
    }
    if others.iter().all(|file| subject.states_the_work(file.path())) {
        return not_checked("the change has only tests, so there is nothing to revert");
    }
    let reverted = others.iter().map(|file| (file.path().clone(), file.delta.old)).collect();
    let (end, report) = in_checkout(change, reverted, |folder| {
        let report = folder.with_file_name("junit.xml");
        let script = settings
            .command
            .replace("{junit}", &Next::new("", [report.to_string_lossy()]).command_line());
        progress(&format!(
            "running, with {} reverted: {}",
            text::count(others.len(), "file"),
            settings.command
        ));
        let finished = Job {
            name: &settings.command,
            command: process::shell(&script, folder),
            input: Vec::new(),
            keep: None,
            timeout,
        }
        .run(progress)?;
        Ok((finished.end, disk::read(&report, limits::EXPORT)?))
    })?;
    timed_out.extend((end == End::TimedOut).then(|| settings.command.clone()));
    // A shell reports a child's death by signal as 128 and up.
    let cases = match (end, report.map(|xml| junit::parse(&text::with_lf(decode::lossy(&xml))))) {
        (End::TimedOut, _) => return not_checked("the test runner timed out"),
        (End::Killed | End::Exited(128..), _) => return not_checked("the test runner crashed"),
        (_, None) => {
            return not_checked(
                "the test runner wrote no report; it crashed, or the tests no longer build",
            );
        }
        (_, Some(None)) => return not_checked("the test runner's report is not whole JUnit XML"),
        (_, Some(Some(cases))) => cases,
    };
    judge(&cases, &test_files, &change.after.glob(&settings.tests)?, &mut mutation);
    if mutation.caught == 0 && mutation.survivors.is_empty() {
        mutation.not_checked =
            Some("the report has no result for any test that the change adds or edits".to_owned());
    }
    Ok(mutation)
}

fn judge(
    cases: &[TestCase],
    changed: &[Source],
    all_test_files: &[RepoPath],
    mutation: &mut Mutation,
) {
    // A test with parameters is caught if any one of its cases is.
    let mut endings: BTreeMap<(&RepoPath, usize), (&str, Vec<TestOutcome>)> = BTreeMap::new();
    let mut seen = Vec::new();
    for case in cases {
        let defining = changed.iter().filter_map(|source| Some((source, source.defines(case)?)));
        let Some((source, (line, is_edited))) =
            defining.max_by_key(|(source, _)| case.affinity(&source.path))
        else {
            continue;
        };
        // An unchanged file may have a test of the same name.
        if all_test_files.iter().all(|path| {
            case.affinity(path) <= case.affinity(&source.path)
                || changed.iter().any(|source| source.path == *path)
        }) {
            seen.push(&source.path);
            if is_edited {
                endings
                    .entry((&source.path, line))
                    .or_insert((case.function(), Vec::new()))
                    .1
                    .push(case.ending);
            }
        }
    }
    for ((file, line), (test, endings)) in endings {
        if endings.contains(&TestOutcome::Failed) {
            mutation.caught += 1;
        } else if endings.contains(&TestOutcome::Passed) && !endings.contains(&TestOutcome::Broken)
        {
            mutation.survivors.push(Survivor { test: test.to_owned(), file: file.clone(), line });
        } else {
            mutation.unchecked.push(Unchecked {
                file: file.clone(),
                reason: format!("{test} was skipped, or could not be set up"),
            });
        }
    }
    for source in changed.iter().filter(|source| !seen.contains(&&source.path)) {
        let is_broken = cases
            .iter()
            .any(|case| case.ending == TestOutcome::Broken && case.affinity(&source.path) > 0);
        let reason = if is_broken {
            "its tests no longer build"
        } else {
            "the report has none of its tests"
        };
        mutation.unchecked.push(Unchecked { file: source.path.clone(), reason: reason.to_owned() });
    }
}

pub fn findings(mutation: &Mutation) -> Vec<String> {
    let survivors = mutation.survivors.iter().map(|survivor| {
        format!("mutation-survivor: {} ({}:{})", survivor.test, survivor.file, survivor.line)
    });
    mutation
        .not_checked
        .iter()
        .map(|why| format!("mutation-not-checked: {why}"))
        .chain(survivors)
        .collect()
}
