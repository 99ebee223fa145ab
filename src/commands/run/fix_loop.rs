//! `run --fix`: review, hand the feedback to a fixer, and review again, until there is a reason to stop.
//!
//! The fixer works in the user's checkout. Nothing here commits, stages or undoes its work.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::reviewer::Reviewer;
use super::{RunArgs, rejection, review};
use crate::commands::verdict::Verdict;
use crate::commands::{Output, feedback, verify};
use crate::integrations::agents::author::UNDER_RUN;
use crate::model::check_results::Outcome;
use crate::model::verdict::Route;
use crate::render::{BAD, GOOD, PLAIN, Page, View};
use crate::support::error::{Error, Exit, Result};
use crate::support::next::Next;
use crate::support::process::{self, End, Job};
use crate::support::text;
use crate::workspace::checks;
use crate::workspace::subject::Subject;

/// How a loop ended.
#[derive(Serialize, JsonSchema)]
pub struct LoopEnd {
    pub stop: Stop,
    /// The same, in words.
    pub reason: String,
    /// How often the reviewer gave a verdict.
    pub reviews: usize,
    /// How often the fixer ran.
    pub fixes: usize,
    /// The loop's last verdict. `route` is null if it gave none.
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    Accepted,
    Refused,
    NeedsAPerson,
    OutOfRounds,
    NothingChanged,
    NoProgress,
}

/// What one round leaves to do.
enum Step {
    /// Give this to the fixer.
    Fix(String),
    Stop(Stop, String),
}

pub struct FixLoop<'a> {
    args: &'a RunArgs,
    reviewer: &'a Reviewer<'a>,
    fixer: &'a str,
    rounds_left: usize,
    reviews: usize,
    fixes: usize,
    /// How many findings were open when the fixer last had feedback.
    open_findings: usize,
    last: Option<Verdict>,
}

impl<'a> FixLoop<'a> {
    pub fn new(args: &'a RunArgs, reviewer: &'a Reviewer<'a>, fixer: &'a str) -> FixLoop<'a> {
        let rounds_left = args.rounds();
        FixLoop {
            args,
            reviewer,
            fixer,
            rounds_left,
            reviews: 0,
            fixes: 0,
            open_findings: 0,
            last: None,
        }
    }

    pub fn run(mut self, subject: &Subject) -> Result<Output> {
        let (stop, reason) =
            self.until_it_stops(subject).map_err(|error| self.with_state(error))?;
        let mut verdict = self.last.map_or_else(|| Verdict::blank(subject), Ok)?;
        let (warnings, mut next) = (verdict.warnings.clone(), std::mem::take(&mut verdict.next));
        if self.fixes > 0 {
            next.insert(0, Next::new("see what the fixer left uncommitted", ["git", "status"]));
        }
        let exit = if stop == Stop::Accepted { Exit::Done } else { Exit::Refused };
        let end = LoopEnd { stop, reason, reviews: self.reviews, fixes: self.fixes, verdict };
        Ok(Output::outcome(end).exit(exit).warnings(warnings).next(next))
    }

    fn with_state(&self, error: Error) -> Error {
        // Ctrl-C also ends a git that we are waiting for, whose complaint would hide the cause.
        let interrupted = process::check_interrupt().err();
        if self.reviews + self.fixes == 0 {
            return interrupted.unwrap_or(error);
        }
        let error = if interrupted.is_some() { Error::new("interrupted") } else { error };
        let verdicts = text::count(self.reviews, "verdict");
        error.noting(format_args!(
            "the loop had recorded {verdicts}, and any work of the fixer is still in your checkout"
        ))
    }

    fn until_it_stops(&mut self, first: &Subject) -> Result<(Stop, String)> {
        let checkout = first.measured()?.repo.root().map(Path::to_owned);
        let checkout = checkout.ok_or_else(|| Error::new("--fix needs a working tree"))?;
        loop {
            let feedback = match self.round(first)? {
                Step::Stop(stop, reason) => return Ok((stop, reason)),
                Step::Fix(feedback) => feedback,
            };
            let before = afresh(first, |now| Ok(now.measured()?.id.clone()))?;
            self.fix(&checkout, feedback)?;
            if !afresh(first, |now| has_news_for_a_reviewer(now, &before))? {
                return Ok((Stop::NothingChanged, "the fixer changed nothing".to_owned()));
            }
        }
    }

    /// Runs the checks, and then the reviewer unless a pass would count for nothing.
    fn round(&mut self, first: &Subject) -> Result<Step> {
        let failed = afresh(first, |now| self.failed_checks(now))?;
        if !failed.is_empty() {
            self.rounds_left -= 1;
            let list: String = failed.iter().map(|command| format!("  {command}\n")).collect();
            return Ok(
                self.go_on(format!("These checks fail. Run them, and fix the cause:\n{list}"))
            );
        }
        if let Some(route) = afresh(first, rejection::standing)?.and_then(|record| record.route) {
            if self.fixes > 0 {
                let reason = "the fixer went back to code that was rejected";
                return Ok(Step::Stop(Stop::NoProgress, reason.to_owned()));
            }
            (self.reviewer.progress)("this code was rejected already, so it is not reviewed again");
            return afresh(first, |now| self.after(route, now));
        }
        let verdict = afresh(first, |now| review::review(now, self.reviewer, self.args))?;
        let (route, round) = (verdict.route, verdict.round);
        self.last = Some(verdict);
        let Some(route) = route else {
            return Ok(Step::Stop(Stop::Refused, "no verdict could be recorded".to_owned()));
        };
        (self.reviews, self.rounds_left) = (self.reviews + 1, self.rounds_left - 1);
        (self.reviewer.progress)(&format!("round {round}: {route}"));
        afresh(first, |now| self.after(route, now))
    }

    /// The required checks that fail on this change. Those that have not passed on it are run.
    fn failed_checks(&self, subject: &Subject) -> Result<Vec<String>> {
        let mut states = checks::states(subject)?;
        let is_due = states.iter().any(|check| check.trusted && check.outcome != Outcome::Passed);
        if is_due && !subject.measured()?.is_empty() {
            states = verify::declared_checks(
                subject,
                self.args.sign,
                self.args.timeout,
                self.reviewer.progress,
            )?;
        }
        let failed = states.into_iter().filter(|it| it.required && it.outcome == Outcome::Failed);
        Ok(failed.map(|check| check.command).collect())
    }

    fn after(&mut self, route: Route, subject: &Subject) -> Result<Step> {
        if route == Route::Accept {
            return Ok(match obstacle(subject)? {
                None => Step::Stop(Stop::Accepted, "the change is accepted".to_owned()),
                Some(why) => Step::Stop(Stop::NeedsAPerson, format!("accepted, but {why}")),
            });
        }
        if route != Route::Fix {
            let reason = format!("the route is {route}, which needs a person");
            return Ok(Step::Stop(Stop::NeedsAPerson, reason));
        }
        let mut open = subject.tracked()?;
        open.retain(|finding| finding.is_open);
        if !open.is_empty() && open.iter().all(|finding| !finding.looks_fixed_to.is_empty()) {
            let reason = "each open finding looks fixed, and only a person can close it";
            return Ok(Step::Stop(Stop::NeedsAPerson, reason.to_owned()));
        }
        let open = open.iter().filter(|finding| !finding.is_whole_change).count();
        let before = std::mem::replace(&mut self.open_findings, open);
        // A rejection in prose is one finding however much is wrong, so it is not counted.
        if before > 0 && open >= before {
            let reason = format!("the open findings stopped falling: {before}, then {open}");
            return Ok(Step::Stop(Stop::NoProgress, reason));
        }
        Ok(self.go_on(feedback::text(subject)?))
    }

    /// A fix is made only if a round is left to judge it.
    fn go_on(&self, feedback: String) -> Step {
        match self.rounds_left {
            0 => {
                let rounds = text::count(self.args.rounds(), "round");
                Step::Stop(Stop::OutOfRounds, format!("no accept after {rounds} (see --rounds)"))
            }
            _ => Step::Fix(feedback),
        }
    }

    fn fix(&mut self, checkout: &Path, feedback: String) -> Result<()> {
        let Reviewer { timeout, progress, .. } = *self.reviewer;
        progress("the fixer: started");
        self.fixes += 1;
        let (mut command, input) = (process::shell(self.fixer, checkout), feedback.into_bytes());
        command.env(UNDER_RUN, "1");
        let job = Job { name: "the fixer", command, input, keep: None, timeout };
        Err(Error::new(match job.run(progress)?.end {
            End::Exited(0) => return Ok(()),
            End::Exited(code) => format!("the fixer exited with {code}"),
            End::TimedOut => {
                format!("the fixer timed out after {} s (see --timeout)", timeout.as_secs())
            }
            End::Killed | End::TooMuchOutput => "the fixer was killed".to_owned(),
        }))
    }
}

/// Calls `work` on the same items, with the files and the ledger as they are now.
pub fn afresh<T>(first: &Subject, work: impl FnOnce(&Subject) -> Result<T>) -> Result<T> {
    process::check_interrupt()?;
    let mut selection = review::named_selection(first);
    // `--since HEAD~1` would move on with each commit that the fixer makes.
    if selection.range.since.is_some() {
        selection.range.since = Some(first.measured()?.base.to_string());
    }
    work(&Subject::open(&first.workspace.reopened(), &selection)?)
}

/// Whether the code is no longer the change `before`, or each of its open findings has a new reply.
fn has_news_for_a_reviewer(subject: &Subject, before: &str) -> Result<bool> {
    let has_replies = subject.tracked()?.iter().any(|finding| finding.has_new_reply);
    Ok(subject.measured()?.id != before || (has_replies && rejection::standing(subject)?.is_none()))
}

/// Why the gate would not let the change through, once it is committed.
pub fn obstacle(subject: &Subject) -> Result<Option<String>> {
    let answer = subject.project.judge(&subject.at_the_gate()?)?;
    let Some(answer) = answer.filter(|answer| !answer.state.is_clear()) else { return Ok(None) };
    let reason = answer.obstacles.first().map(|obstacle| format!(": {}", obstacle.reason));
    Ok(Some(format!("its status is {}{}", answer.state, reason.unwrap_or_default())))
}

impl View for LoopEnd {
    const SCHEMA: &'static str = "loop";

    fn write(&self, page: &mut Page) {
        if self.verdict.route.is_some() || !self.verdict.refusals.is_empty() {
            self.verdict.write(page);
            page.blank();
        }
        let (style, word) =
            if self.stop == Stop::Accepted { (GOOD, "DONE") } else { (BAD, "STOPPED") };
        page.labelled(style.bold(), &format!("{word} —"), &self.reason);
        let (reviews, runs) = (text::count(self.reviews, "review"), text::count(self.fixes, "run"));
        page.styled(PLAIN, format_args!("after {reviews} and {runs} of the fixer"));
    }
}
