//! Standard output and standard error: colour, the pager, and what goes where.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::{Command, Stdio};

use crate::git::Config;
use crate::render::{self, Failure, View};
use crate::support::error::{Error, Exit, Next, Result};
use crate::support::{process, text};

pub struct Terminal {
    pub json: bool,
}

/// What goes with a command's main output.
pub struct Ending {
    pub exit: Exit,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
    pub next: Vec<Next>,
}

impl Ending {
    pub fn new(exit: Exit, warnings: Vec<String>, next: Vec<Next>) -> Ending {
        Ending { exit, findings: Vec::new(), warnings, next }
    }
}

/// Long output is worth a pager; the outcome of an action is not.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Short,
    Long,
}

fn wants_colour(config: &Config, is_terminal: bool) -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match config.get("color.ui") {
        _ if is_set("NO_COLOR") || config.is_off("color.ui") => false,
        Some("always") => true,
        _ => {
            (is_terminal || is_set("GIT_PAGER_IN_USE"))
                && std::env::var("TERM").is_ok_and(|term| term != "dumb")
        }
    }
}

impl Terminal {
    /// A line on standard error. If that cannot be written, there is nowhere left to say so.
    pub fn note(line: &str) {
        Terminal::say(&format!("{}\n", text::escaped(line)));
    }

    pub fn say(text: &str) {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }

    pub fn colours_notes(config: &Config) -> bool {
        wants_colour(config, std::io::stderr().is_terminal())
    }

    pub fn show(
        &self,
        view: &impl View,
        ending: Ending,
        length: Length,
        config: &Config,
    ) -> Result<Exit> {
        let stdout = std::io::stdout();
        let (output, findings_are_shown) = match self.json {
            true => (
                render::json(view, ending.exit.code(), ending.warnings.clone(), ending.next),
                false,
            ),
            false => (
                render::text(view, &ending.next, wants_colour(config, stdout.is_terminal())),
                stdout.is_terminal()
                    && super::identity(&stdout) == super::identity(std::io::stderr()),
            ),
        };
        let written = self.write(output.as_bytes(), length, config);
        ending
            .warnings
            .iter()
            .filter(|_| !self.json)
            .for_each(|warning| Terminal::note(&format!("warning: {warning}")));
        ending
            .findings
            .iter()
            .filter(|_| !findings_are_shown)
            .for_each(|finding| Terminal::note(&format!("FINDING: {finding}")));
        written.map(|()| ending.exit)
    }

    /// Output that is for another program: exact in a pipe, and escaped in a terminal.
    pub fn show_bytes(&self, bytes: &[u8], warnings: &[String], config: &Config) -> Result<()> {
        let escaped = std::io::stdout()
            .is_terminal()
            .then(|| text::escaped_lines(&text::decode(bytes.to_vec())));
        let written =
            self.write(escaped.as_ref().map_or(bytes, String::as_bytes), Length::Long, config);
        warnings.iter().for_each(|warning| Terminal::note(&format!("warning: {warning}")));
        written
    }

    /// A reader that stops early is no failure, and does not change the exit code either.
    pub fn write(&self, bytes: &[u8], length: Length, config: &Config) -> Result<()> {
        let mut stdout = std::io::stdout();
        let pager = (length == Length::Long && !self.json && stdout.is_terminal())
            .then(|| config.pager())
            .flatten();
        match pager
            .and_then(|pager| page(&pager, bytes))
            .unwrap_or_else(|| stdout.write_all(bytes).and_then(|()| stdout.flush()))
        {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::new(format!("cannot write the output: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn fail(&self, error: Error) -> Exit {
        let failure = Failure { error: error.message };
        if self.json {
            let _ = std::io::stdout().write_all(
                render::json(&failure, error.exit.code(), Vec::new(), error.next).as_bytes(),
            );
            Terminal::note(&format!("error: {}", failure.error));
        } else {
            let colour =
                std::io::stderr().is_terminal() && Terminal::colours_notes(&Config::read());
            Terminal::say(&render::text(&failure, &error.next, colour));
        }
        error.exit
    }
}

/// `None` if the pager could not be run, so that the output is not lost with it.
fn page(pager: &str, bytes: &[u8]) -> Option<std::io::Result<()>> {
    let mut command = Command::new("sh");
    // git's own defaults.
    command.envs(
        [("LESS", "FRX"), ("LV", "-c")]
            .into_iter()
            .filter(|(name, _)| std::env::var_os(name).is_none()),
    );
    let mut child = command.args(["-c", pager]).stdin(Stdio::piped()).spawn().ok()?;
    // Ctrl-C in the pager is the pager's to handle.
    let _ = process::check_interrupt();
    let written = child.stdin.take()?.write_all(bytes);
    (child.wait().ok()?.code() != Some(127)).then_some(written)
}
