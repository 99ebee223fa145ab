//! The gate's answer in a GitHub job: the log, the annotations and the summary.
//!
//! Errors and warnings go to standard output with the rest. The runner reads standard error apart,
//! so nothing there could be kept from being taken for a command.

use std::fmt::Write as _;
use std::io::Write as _;

use crate::commands::{Body, Console, Output};
use crate::integrations::forges::github::{self, Annotation, Level};
use crate::render::{AnyView, Failure};
use crate::support::error::{Exit, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::Workspace;
use crate::workspace::status::{Status, Strictness};

const TITLE: &str = "Review gate";

struct Report {
    /// One or two words of our own.
    outcome: String,
    view: Box<dyn AnyView>,
    exit: Exit,
    errors: Vec<Annotation>,
    warnings: Vec<String>,
    next: Vec<Next>,
}

/// `subject` is a line that says what was checked.
pub fn output(
    workspace: &Workspace,
    console: &dyn Console,
    subject: Option<String>,
    answer: Result<Status>,
) -> Result<Output> {
    let mut report = Report::of(answer);
    report.warnings.extend(workspace.warnings());
    if let Some(path) = workspace.env.get("GITHUB_STEP_SUMMARY") {
        let heading = format!("{TITLE}: {}", report.outcome);
        let summary = github::summary(&heading, &report.text(subject.as_deref()));
        let file = fs_err::OpenOptions::new().create(true).append(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            report.warnings.push(format!("the job's summary was not written: {error}"));
        }
    }
    let log = match console.wants_json() {
        true => github::inert_json(&report.view.json(report.exit, report.warnings, report.next)),
        false => github::inert_text(&report.text(subject.as_deref()))? + &report.annotations(),
    };
    Ok(Output::new(Body::Verbatim(log.into_bytes())).exit(report.exit))
}

impl Report {
    fn of(answer: Result<Status>) -> Report {
        match answer {
            Ok(status) => Report {
                outcome: status.state.to_string(),
                exit: status.exit(Strictness::Gate),
                errors: errors_of(&status),
                warnings: status.warnings.clone(),
                next: status.next.clone(),
                view: Box::new(status),
            },
            Err(error) => Report {
                outcome: if error.exit() == Exit::Refused { "refused" } else { "not checked" }
                    .to_owned(),
                exit: error.exit(),
                errors: vec![annotation(Level::Error, error.to_string())],
                warnings: Vec::new(),
                view: Box::new(Failure { error: error.to_string() }),
                next: error.next,
            },
        }
    }

    fn text(&self, subject: Option<&str>) -> String {
        let mut lines =
            subject.map(|line| format!("{}\n", text::escaped(line))).unwrap_or_default();
        lines += &self.view.text(&self.next, false);
        for warning in &self.warnings {
            let _ = writeln!(lines, "warning: {}", text::escaped(warning));
        }
        lines
    }

    fn annotations(&self) -> String {
        let errors = self.errors.iter().map(Annotation::to_string).take(Annotation::MOST);
        let warnings = self.warnings.iter().take(Annotation::MOST);
        let warnings = warnings.map(|text| annotation(Level::Warning, text.clone()).to_string());
        errors.chain(warnings).map(|command| command + "\n").collect()
    }
}

fn annotation(level: Level, message: String) -> Annotation {
    Annotation { level, title: TITLE.to_owned(), file: None, message }
}

/// One for each item that is in the way, then one for each file that no pass covers.
fn errors_of(status: &Status) -> Vec<Annotation> {
    let mut errors = Vec::new();
    for item in status.items.iter().filter(|item| !item.state.is_clear()) {
        let message = format!("{} is {}: {}", item.item, item.state, item.reason);
        errors.push(annotation(Level::Error, message));
    }
    for file in &status.uncovered {
        let error = annotation(Level::Error, format!("no pass covers {}", file.path));
        errors.push(Annotation { file: Some(file.path.clone()), ..error });
    }
    errors
}
