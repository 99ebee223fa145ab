//! Tests that prove nothing: those that still pass with the rest of the change reverted.

use std::ops::Range;
use std::time::Duration;

use super::in_checkout;
use crate::change::{Change, File};
use crate::git::lines::{self, Edit};
use crate::git::{Entry, RepoPath};
use crate::integrations::junit::definitions::{self, Definition, marks_a_test};
use crate::integrations::junit::matching::{self, Reported, TestFile};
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

    fn touches(&self, span: &Range<usize>) -> bool {
        self.edits.iter().any(|edit| match edit.new.is_empty() {
            true => span.start < edit.new.start && edit.new.start < span.end,
            false => edit.new.start < span.end && span.start < edit.new.end,
        })
    }

    /// Whether the change edits the test at `index`. Where it edits a subtest, that is judged instead.
    fn edits_test(&self, tests: &[Definition], index: usize) -> bool {
        let span = &tests[index].span;
        let mut inner = tests[index + 1..].iter().take_while(|inner| inner.line < span.end);
        self.touches(span) && !inner.any(|inner| inner.is_marked && self.touches(&inner.span))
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
        Ok((finished.end, disk::read(&report, limits::TEST_REPORT)?))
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
    judge(&cases, &test_files, &all_test_files(change, settings, &test_files)?, &mut mutation);
    if mutation.caught == 0 && mutation.survivors.is_empty() {
        mutation.not_checked =
            Some("the report has no result for any test that the change adds or edits".to_owned());
    }
    Ok(mutation)
}

/// Those of `changed`, in their order, and then the unchanged ones.
fn all_test_files(
    change: &Change,
    settings: &MutationSettings,
    changed: &[Source],
) -> Result<Vec<TestFile>> {
    let file = |path: &RepoPath, text: &str, is_changed| TestFile {
        path: path.clone(),
        definitions: definitions::in_source(text),
        is_changed,
    };
    let mut files: Vec<TestFile> =
        changed.iter().map(|source| file(&source.path, &source.text, true)).collect();
    for path in change.after.glob(&settings.tests)? {
        let entry = change.after.entry(&path)?.filter(|entry| entry.mode.is_file());
        if let Some(entry) = entry
            && changed.iter().all(|source| source.path != path)
            && change.repo.size(entry.id)? <= limits::FILE.bytes
        {
            files.push(file(&path, &decode::lossy(&change.repo.blob(entry.id)?), false));
        }
    }
    Ok(files)
}

fn judge(cases: &[TestCase], changed: &[Source], files: &[TestFile], mutation: &mut Mutation) {
    let reported = matching::reported(cases, files);
    for (number, (source, file)) in changed.iter().zip(files).enumerate() {
        let unchecked = |reason: String| Unchecked { file: source.path.clone(), reason };
        if reported.keys().all(|id| id.0 != number) {
            let is_broken = cases
                .iter()
                .any(|case| case.outcome == TestOutcome::Broken && case.names_file(&source.path));
            let reason = match is_broken {
                true => "its tests no longer build",
                false => "the report has none of its tests",
            };
            mutation.unchecked.push(unchecked(reason.to_owned()));
            continue;
        }
        for (index, test) in file.definitions.iter().enumerate() {
            let (entry, line) = (reported.get(&(number, index)), test.line + 1);
            if !source.edits_test(&file.definitions, index) || (entry.is_none() && !test.is_marked)
            {
                continue;
            }
            match fate(entry) {
                Fate::Caught => mutation.caught += 1,
                Fate::Survived(test) => {
                    mutation.survivors.push(Survivor { test, file: source.path.clone(), line })
                }
                Fate::Unknown(why) => {
                    mutation.unchecked.push(unchecked(format!("{test} (line {line}) {why}")))
                }
            }
        }
    }
}

enum Fate {
    Caught,
    /// With the report's name for the test.
    Survived(String),
    Unknown(&'static str),
}

fn fate(reported: Option<&Reported>) -> Fate {
    let Some(Reported { name, outcomes, is_ambiguous }) = reported else {
        return Fate::Unknown("matches no entry of the report");
    };
    if *is_ambiguous {
        Fate::Unknown("cannot be told from a test of the same name; rename one")
    } else if outcomes.contains(&TestOutcome::Failed) {
        // A test with parameters is caught if any one of its cases is.
        Fate::Caught
    } else if outcomes.contains(&TestOutcome::Broken) {
        Fate::Unknown("could not be set up, or ended in an error")
    } else if outcomes.contains(&TestOutcome::Passed) {
        Fate::Survived(name.clone())
    } else {
        Fate::Unknown("was skipped")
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
