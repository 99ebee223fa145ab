//! The command line: the only code that reads the environment or writes to the terminal.

mod args;
mod generate;
mod hook;
mod report;
mod review;
mod schema;
mod setup;
mod show;
mod status;
mod terminal;

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::process::ExitCode;

use clap::Parser;

use crate::session::Request;
use crate::support::error::{Context, Error, Exit, Next, Result};
use crate::support::text;
use args::{Assignment, Cli, Command, Subject};
use terminal::Terminal;

/// Runs `git review-brief` with these arguments, the first of which is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let args = args::with_command_first(args.into_iter().map(Into::into).collect());
    let exit = match Cli::try_parse_from(&args) {
        Ok(cli) => {
            let terminal = Terminal { json: cli.json };
            dispatch(cli, &terminal).unwrap_or_else(|error| terminal.fail(error))
        }
        Err(usage) if usage.use_stderr() && args.iter().any(|arg| arg == "--json") => {
            let said = usage.to_string();
            let message = text::one_line(
                said.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default(),
            );
            Terminal { json: true }
                .fail(Error::new(message).then(Next::ours("see the usage", ["help"])))
        }
        Err(usage) => match usage.print() {
            Ok(()) if !usage.use_stderr() => Exit::Done,
            _ => Exit::Failed,
        },
    };
    exit.code().into()
}

fn dispatch(cli: Cli, terminal: &Terminal) -> Result<Exit> {
    if let Some(folder) = &cli.project {
        std::env::set_current_dir(folder)
            .context(format_args!("cannot enter {} (--project)", folder.display()))?;
    }
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    let request = Request {
        project: cli.project.map(|folder| folder.to_string_lossy().into_owned()),
        beads_dir: variable("BEADS_DIR").map(Into::into),
        actor: variable("BEADS_ACTOR")
            .or_else(|| variable("BD_ACTOR"))
            .map(|name| name.to_string_lossy().into_owned()),
        streams: [
            identity(std::io::stdin()),
            identity(std::io::stdout()),
            identity(std::io::stderr()),
        ]
        .into_iter()
        .flatten()
        .collect(),
        ..Request::default()
    };
    match cli.command {
        Command::Show(args) => show::show(&args, args.subject.on(request), terminal),
        Command::Diff(args) => show::diff(&args.paths, &args.subject.on(request), terminal),
        Command::Log(subject) => show::log(&subject.on(request), terminal),
        Command::Verdict(args) => review::verdict(&args, args.subject.on(request), terminal),
        Command::Verify(args) => review::verify(&args, &args.subject.on(request), terminal),
        Command::Room(args) => review::room(&args.into, &args.subject.on(request), terminal),
        Command::Run(args) => review::run(&args, &args.subject.on(request), terminal),
        Command::Report(args) => report::report(&args, &args.subject.on(request), terminal),
        Command::Status(args) => status::status(args, request, terminal),
        Command::Sync(args) => status::sync(&args, terminal),
        Command::Init(args) => setup::init(&args, terminal),
        Command::Uninstall => setup::uninstall(terminal),
        Command::Doctor => setup::doctor(&request, terminal),
        Command::Demo(args) => setup::demo(args, terminal),
        Command::Generate(what) => generate::generate(&what, &request, terminal),
        Command::Hook(call) => Ok(hook::hook(&call, &request)),
    }
}

/// The device and inode of the file behind a stream.
fn identity(stream: impl AsFd) -> Option<(u64, u64)> {
    let file = std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
    Some((file.dev(), file.ino()))
}

impl Subject {
    fn on(&self, request: Request) -> Request {
        Request {
            item: self.item.clone(),
            no_item: self.no_item,
            since: self.range.since.clone(),
            head: self.range.head.clone(),
            protocol: self.protocol,
            work_item: self.work_item.clone(),
            newest_assignment: self.assignment == Some(Assignment::Head),
            exclude: self.exclude.clone(),
            ..request
        }
    }
}
