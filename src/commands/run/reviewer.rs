//! A reviewer program: a prompt on its standard input, a reply on its standard output.

use std::path::Path;
use std::time::Duration;

use crate::support::error::{Error, Result};
use crate::support::process::{self, End, Job, Progress};
use crate::support::{decode, limits, markdown, text};

#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    pub command: &'a str,
    pub timeout: Duration,
    pub progress: Progress<'a>,
}

impl Reviewer<'_> {
    /// The program's name, past any `NAME=value` before it.
    pub fn name(&self) -> String {
        let words = shlex::split(self.command).unwrap_or_default();
        let program = words
            .iter()
            .find(|word| !word.contains('=') && *word != "env")
            .map_or("reviewer", String::as_str);
        program.rsplit('/').next().unwrap_or(program).to_owned()
    }

    /// What a program says before it fails is not a verdict, however much it looks like one.
    pub fn ask(&self, role: &str, folder: &Path, prompt: &str) -> Result<String> {
        (self.progress)(&format!("{role}: started"));
        let job = Job {
            name: role,
            command: process::shell(self.command, folder),
            input: prompt.into(),
            keep: Some(limits::REPLY),
            timeout: self.timeout,
        };
        let finished = job.run(self.progress)?;
        let failure = match finished.end {
            End::Exited(0) => {
                (self.progress)(&format!("{role}: replied after {} s", finished.took.as_secs()));
                return Ok(text::with_lf(decode::lossy(&finished.output)));
            }
            End::Exited(127) => format!(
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
        };
        Err(Error::new(format!("{failure}; nothing was recorded")))
    }
}

/// The first prompt again, with the reply to it and what is wrong with that.
pub fn with_reasons(prompt: &str, reply: &str, reasons: impl Iterator<Item = String>) -> String {
    let reasons: String = reasons.map(|reason| format!("- {}\n", text::escaped(&reason))).collect();
    let reply = markdown::fenced("text", &text::escaped_lines(reply));
    format!(
        "{prompt}\n# Your last reply was refused\n\n{reply}\nMend all of this, and send the whole reply again:\n\n{reasons}"
    )
}
