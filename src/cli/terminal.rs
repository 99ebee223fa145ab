//! Standard output and standard error: colour, the pager, and what goes where.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::commands::{Body, Console, Output};
use crate::git::Config;
use crate::render::{AnyView, Failure, Page};
use crate::support::disk::{self, FileId};
use crate::support::error::{Context, Error, Exit, Result};
use crate::support::limits::Limit;
use crate::support::next::Next;
use crate::support::{decode, process, text};
use crate::workspace::Workspace;

/// Whether the cursor is at the end of a status line.
static SHOWS_STATUS: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    pub json: bool,
    /// `--project`, which the commands that we print need as well.
    pub project: Option<String>,
}

impl Console for Terminal {
    fn wants_json(&self) -> bool {
        self.json
    }

    fn reads_from_person(&self) -> bool {
        io::stdin().is_terminal()
    }

    fn writes_to_person(&self) -> bool {
        io::stdout().is_terminal()
    }

    fn wants_colour(&self, config: &Config) -> bool {
        wants_colour(config, io::stdout().is_terminal())
    }

    fn read_input(&self, limit: Limit, what: &str) -> Result<Vec<u8>> {
        disk::read_all(io::stdin(), limit, what)
    }

    fn announce(&self, line: &str) {
        // A reader that stops early is no failure.
        let _ = write_out(format!("{}\n", text::escaped(line)).as_bytes());
    }

    fn progress(&self, line: &str) {
        note(&format!("review-brief: {line}"));
    }

    fn has_status_line(&self) -> bool {
        io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb")
    }

    fn status_line(&self, line: &str) {
        // With wrapping off, a long line stays one line, which can be erased.
        say(&format!("\x1b[?7l\x1b[2mreview-brief: {}\x1b[m\x1b[?7h", text::escaped(line)));
        SHOWS_STATUS.store(true, Ordering::SeqCst);
    }
}

impl Terminal {
    pub fn print(&self, output: Output, workspace: &Workspace) -> Result<Exit> {
        let Output { body, exit, findings, warnings, next } = output;
        let next = self.with_project(next);
        let written = match &body {
            Body::Outcome(view) | Body::Reading(view) if self.json => {
                write_out(view.json(exit, warnings.clone(), next).as_bytes())
            }
            Body::Outcome(view) => {
                write_out(view.text(&next, self.wants_colour(workspace.config())).as_bytes())
            }
            Body::Reading(view) => write_paged(
                view.text(&next, self.wants_colour(workspace.config())).as_bytes(),
                workspace,
            ),
            Body::Data(bytes) if self.writes_to_person() => write_paged(
                text::escaped_lines(&text::with_lf(decode::lossy(bytes))).as_bytes(),
                workspace,
            ),
            Body::Data(bytes) | Body::Verbatim(bytes) => write_out(bytes),
            Body::Remarks(write) => {
                let mut page =
                    Page::new(wants_colour(workspace.config(), io::stderr().is_terminal()));
                write(&mut page);
                say(&page.finish());
                Ok(())
            }
            Body::Nothing => return Ok(exit),
        };
        if !self.json {
            warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
        }
        // On one terminal, the findings have just been seen in the output.
        if self.json
            || !self.writes_to_person()
            || file_behind(io::stdout()) != file_behind(io::stderr())
        {
            findings.iter().for_each(|finding| note(&format!("FINDING: {finding}")));
        }
        // A reader that stops early is no failure, and does not change the exit code either.
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the output")
            }
            _ => Ok(exit),
        }
    }

    /// `workspace` is absent if the command never started.
    pub fn fail(&self, error: Error, workspace: Option<&Workspace>) -> Exit {
        let (exit, failure) = (error.exit(), Failure { error: error.to_string() });
        let next = self.with_project(error.next);
        if self.json {
            let _ = write_out(failure.json(exit, Vec::new(), next).as_bytes());
            note(&format!("error: {}", failure.error));
        } else {
            let colour = io::stderr().is_terminal()
                && workspace.is_some_and(|workspace| wants_colour(workspace.config(), true));
            say(&failure.text(&next, colour));
        }
        exit
    }

    fn with_project(&self, mut steps: Vec<Next>) -> Vec<Next> {
        if let Some(folder) = &self.project {
            for step in steps.iter_mut().filter(|step| step.is_ours()) {
                step.argv.extend(["--project".to_owned(), folder.clone()]);
            }
        }
        steps
    }
}

/// The file behind a stream, if it is open.
pub fn file_behind(stream: impl AsFd) -> Option<FileId> {
    let file = std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?);
    Some(FileId::of(&file.metadata().ok()?))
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

/// A line on standard error.
fn note(line: &str) {
    say(&format!("{}\n", text::escaped(line)));
}

/// If standard error cannot be written, there is nowhere left to say so.
fn say(text: &str) {
    let erase = if SHOWS_STATUS.swap(false, Ordering::SeqCst) { "\r\x1b[K" } else { "" };
    let _ = io::stderr().write_all([erase, text].concat().as_bytes());
}

fn write_out(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
}

fn write_paged(bytes: &[u8], workspace: &Workspace) -> io::Result<()> {
    let pager = io::stdout().is_terminal().then(|| workspace.config().pager(&workspace.cwd));
    pager.flatten().and_then(|pager| page(&pager, bytes)).unwrap_or_else(|| write_out(bytes))
}

/// `None` if the pager could not be run, so that the output is not lost with it.
fn page(pager: &str, bytes: &[u8]) -> Option<io::Result<()>> {
    let mut command = std::process::Command::new("sh");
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
