//! One start of a reviewer program: a prompt goes in, and a reply comes out.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::choice::{Preset, Program};
use crate::integrations::agents::author::UNDER_RUN;
use crate::model::review::printed::{activity, envelope, without_escape_codes};
use crate::model::usage::Usage;
use crate::support::error::{Context, Error, Result};
use crate::support::process::{self, End, Job, Progress};
use crate::support::{decode, disk, limits, markdown, text};

/// How much of each output stream a failure shows.
const LAST_LINES: usize = 5;
const LONGEST_LINE: usize = 400;

#[derive(Clone)]
pub struct Reviewer<'a> {
    pub program: Program,
    pub timeout: Duration,
    pub progress: Progress<'a>,
    /// Shows a line until the next one replaces it; `None` where there is no terminal.
    pub status_line: Option<Progress<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
}

impl Reviewer<'_> {
    /// What a program says before it fails is not a verdict, however much it looks like one.
    pub fn ask(&self, role: &str, folder: &Path, prompt: &str) -> Result<Reply> {
        (self.progress)(&format!("{role}: started"));
        let scratch = disk::scratch_folder()?;
        let (mut command, input) = match &self.program {
            Program::Command(script) => (process::shell(script, folder), prompt.to_owned()),
            Program::Preset(preset) => start(preset, folder, prompt, scratch.path())?,
        };
        command.env(UNDER_RUN, "1");
        let (keep, timeout) = (Some(limits::REPLY), self.timeout);
        let job = Job { name: role, command, input: input.into(), keep, timeout };
        let echo = Echo::of(prompt);
        let mut errors = VecDeque::new();
        let mut heartbeat = process::heartbeat(role, self.progress);
        let mut watch = |seconds: u64, output: &[u8]| match self.status_line {
            Some(show) => {
                let doing = activity::latest(output).unwrap_or_default();
                let doing = doing.replace(&format!("{}/", folder.display()), "");
                show(&format!("{role}: {}:{:02}  {doing}", seconds / 60, seconds % 60));
            }
            None => heartbeat(seconds),
        };
        let finished = job.run_hearing(&mut watch, &mut |line| {
            let Some(line) = echo.own_words(&decode::lossy(line)) else { return };
            // A preset's program chatters, but a command's owner may be listening.
            if let Program::Command(_) = self.program {
                (self.progress)(&format!("{role}: {line}"));
            }
            errors.push_back(line);
            errors.drain(..errors.len().saturating_sub(LAST_LINES));
        })?;
        let output = text::with_lf(decode::lossy(&finished.output));
        let failure = match (self.failure(role, finished.end), self.reply_in(&output)) {
            (None, Ok(reply)) => {
                (self.progress)(&format!("{role}: replied after {} s", finished.took.as_secs()));
                // The folder is gone once the review is over, so paths are kept from the root.
                let text = reply.text.replace(&format!("{}/", folder.display()), "");
                return Ok(Reply { text, ..reply });
            }
            (None, Err(why)) => format!("{role} failed: {why}"),
            (Some(failure), Err(why)) if !output.trim().is_empty() => format!("{failure}: {why}"),
            // No envelope names the cause, but the last lines of plain output may.
            (Some(failure), _) => {
                let last = output.lines().rev().filter_map(|line| echo.own_words(line));
                last.take(LAST_LINES).for_each(|line| errors.push_front(line));
                failure
            }
        };
        Err(Error::new(failure + &ending(&errors)))
    }

    fn failure(&self, role: &str, end: End) -> Option<String> {
        Some(match end {
            End::Exited(0) => return None,
            End::Exited(127) if matches!(self.program, Program::Command(_)) => format!(
                "{role} was not found (it starts in the room, so give an absolute path, or a program on PATH)"
            ),
            End::Exited(code) => format!("{role} exited with {code}"),
            End::Killed => format!("{role} was killed"),
            End::TimedOut => {
                format!("{role} timed out after {} s (see --timeout)", self.timeout.as_secs())
            }
            End::TooMuchOutput => {
                limits::REPLY.exceeded(format_args!("the output of {role}")).to_string()
            }
        })
    }

    fn reply_in(&self, output: &str) -> Result<Reply, String> {
        let output = without_escape_codes(output);
        let Program::Preset(preset) = &self.program else {
            return match envelope::open(&output) {
                Some(envelope) => Ok(Reply { text: envelope.reply?, usage: envelope.usage }),
                None => Ok(Reply { text: output, usage: Usage::default() }),
            };
        };
        // A wrapper or an update notice may print before the JSON starts.
        let opens_json = |line: &&str| line.starts_with('{') || line.trim_end() == "[";
        let lines = output.split_inclusive('\n');
        let notices: usize = lines.take_while(|line| !opens_json(line)).map(str::len).sum();
        let json = envelope::open(&output).or_else(|| envelope::open(&output[notices..]));
        let Some(mut envelope) = json else {
            let last = text::clipped(output.trim_end().lines().last().unwrap_or(""), LONGEST_LINE);
            return Err(format!("its output is not the JSON of {}: `{last}`", preset.agent.name()));
        };
        if envelope.usage.models.is_empty() {
            envelope.usage.models.extend(preset.model.clone());
        }
        Ok(Reply { text: envelope.reply?, usage: envelope.usage })
    }
}

/// The preset's command, and its standard input.
fn start(
    preset: &Preset,
    folder: &Path,
    prompt: &str,
    scratch: &Path,
) -> Result<(Command, String)> {
    let mut command = process::elsewhere(&preset.executable, folder);
    let path = std::env::join_paths(&preset.search_path).context("cannot pass on PATH")?;
    command.env("PATH", path);
    let input = preset.agent.prepare(&mut command, prompt, scratch)?;
    command.args(preset.model.iter().map(|model| format!("--model={model}")));
    Ok((command, input))
}

/// The lines of a prompt. Some programs print them all again, which would bury their own words.
struct Echo<'a>(HashSet<&'a str>);

impl<'a> Echo<'a> {
    fn of(prompt: &'a str) -> Echo<'a> {
        Echo(prompt.lines().map(str::trim).collect())
    }

    fn own_words(&self, line: &str) -> Option<String> {
        let line = without_escape_codes(line);
        let is_own = !line.trim().is_empty() && !self.0.contains(line.trim());
        is_own.then(|| text::clipped(&line, LONGEST_LINE))
    }
}

fn ending(lines: &VecDeque<String>) -> String {
    match lines.is_empty() {
        true => String::new(),
        false => format!(" (its output ended: {})", Vec::from(lines.clone()).join(" / ")),
    }
}

/// The first prompt again, with the reply to it and what is wrong with that.
pub fn with_reasons(prompt: &str, reply: &str, reasons: impl Iterator<Item = String>) -> String {
    let reasons: String = reasons.map(|reason| format!("- {}\n", text::escaped(&reason))).collect();
    let reply = markdown::fenced("text", &text::escaped_lines(reply));
    format!(
        "{prompt}\n# Your last reply was refused\n\n{reply}\nFix all of this, and send the whole reply again:\n\n{reasons}"
    )
}
