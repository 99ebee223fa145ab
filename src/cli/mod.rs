//! The command line: parse it, call one command, and print what that returns.

mod args;
mod generate;
mod strict_schema;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::support::error::{Context, Error, Exit, Result};
use crate::support::next::Next;
use crate::support::text;
use crate::workspace::{Environment, Workspace};
use args::Cli;
use terminal::{Terminal, file_behind};

/// Runs `git review-brief` with these arguments, the first of which is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let args = args::with_command_first(args.into_iter().map(Into::into).collect());
    let exit = match Cli::try_parse_from(&args) {
        Ok(cli) => execute(cli),
        Err(usage) if usage.use_stderr() && args.iter().any(|arg| arg == "--json") => {
            // clap's first paragraph is the error, and the rest is the usage.
            let said = usage.to_string();
            let message =
                said.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            let error =
                Error::new(text::one_line(message)).then(Next::ours("see the usage", ["help"]));
            Terminal { json: true, project: None }.fail(error, None)
        }
        Err(usage) => match usage.print() {
            Ok(()) if !usage.use_stderr() => Exit::Done,
            _ => Exit::Failed,
        },
    };
    exit.code().into()
}

fn execute(cli: Cli) -> Exit {
    let project = cli.project.as_ref().map(|folder| folder.to_string_lossy().into_owned());
    let terminal = Terminal { json: cli.json, project };
    let workspace = match open_workspace(cli.project.as_deref()) {
        Ok(workspace) => workspace,
        Err(error) => return terminal.fail(error, None),
    };
    let output = cli.command.run(&workspace, &terminal);
    output
        .and_then(|output| terminal.print(output.warnings(workspace.warnings()), &workspace))
        .unwrap_or_else(|error| terminal.fail(error, Some(&workspace)))
}

fn open_workspace(project: Option<&Path>) -> Result<Workspace> {
    // Entered as git enters `-C`, because gix reads a relative `GIT_DIR` from the process's folder.
    if let Some(folder) = project {
        std::env::set_current_dir(folder)
            .context(format_args!("cannot enter {} (--project)", folder.display()))?;
    }
    let cwd = std::env::current_dir().context("cannot tell which folder this is")?;
    let streams = [file_behind(io::stdin()), file_behind(io::stdout()), file_behind(io::stderr())];
    let env = Environment(std::env::vars_os().collect());
    Ok(Workspace::new(cwd, env, jiff::Timestamp::now, streams.into_iter().flatten().collect()))
}
