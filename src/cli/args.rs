//! The command line, and the list of commands.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use super::generate::GenerateArgs;
use crate::commands::audit::AuditArgs;
use crate::commands::bypass::BypassArgs;
use crate::commands::demo::DemoArgs;
use crate::commands::diff::DiffArgs;
use crate::commands::doctor::DoctorArgs;
use crate::commands::feedback::FeedbackArgs;
use crate::commands::gate::GateArgs;
use crate::commands::hook::HookArgs;
use crate::commands::init::{InitArgs, UninstallArgs};
use crate::commands::list::ListArgs;
use crate::commands::log::LogArgs;
use crate::commands::reply::ReplyArgs;
use crate::commands::report::ReportArgs;
use crate::commands::room::RoomArgs;
use crate::commands::run::RunArgs;
use crate::commands::show::ShowArgs;
use crate::commands::stats::StatsArgs;
use crate::commands::status::StatusArgs;
use crate::commands::sync::SyncArgs;
use crate::commands::verdict::VerdictArgs;
use crate::commands::verify::VerifyArgs;
use crate::commands::waive::WaiveArgs;
use crate::commands::{Command, Console, Output};
use crate::render::NamedSchema;
use crate::support::error::Result;
use crate::web::OpenArgs;
use crate::workspace::Workspace;

const AFTER_HELP: &str = "\
With no command, `show` is meant: git review-brief [ITEM]... [--patch] [--blind] [--release]

Exit codes: 0 done; 1 done, with findings; 2 could not be done; 3 refused by a rule.";

/// Hand a reviewer the change and its specification, and withhold the author's account until a
/// verdict is recorded in git notes
#[derive(Parser)]
#[command(name = "git-review-brief", bin_name = "git review-brief", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: AnyCommand,
    /// Print one JSON object
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Run as if started in DIR, like git's -C
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub project: Option<PathBuf>,
}

/// Declares the subcommands, each with the type of its arguments.
macro_rules! commands {
    ($($name:ident($args:ty),)*) => {
        #[derive(Subcommand)]
        pub enum AnyCommand {
            $($name($args),)*
        }

        impl AnyCommand {
            pub fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
                match self {
                    $(AnyCommand::$name(args) => args.run(workspace, console),)*
                }
            }

            pub fn schemas() -> Vec<NamedSchema> {
                [$(<$args as Command>::SCHEMAS,)*].concat()
            }
        }
    };
}

// In the order of `--help`.
commands! {
    Show(ShowArgs),
    Open(OpenArgs),
    Diff(DiffArgs),
    Verdict(VerdictArgs),
    Feedback(FeedbackArgs),
    Reply(ReplyArgs),
    Waive(WaiveArgs),
    Bypass(BypassArgs),
    Log(LogArgs),
    Status(StatusArgs),
    List(ListArgs),
    Audit(AuditArgs),
    Stats(StatsArgs),
    Gate(GateArgs),
    Sync(SyncArgs),
    Verify(VerifyArgs),
    Report(ReportArgs),
    Room(RoomArgs),
    Run(RunArgs),
    Init(InitArgs),
    Uninstall(UninstallArgs),
    Doctor(DoctorArgs),
    Demo(DemoArgs),
    Generate(GenerateArgs),
    Hook(HookArgs),
}

/// Moves the command's name to the front, or puts `show` there, so that flags may come before it.
pub fn with_command_first(mut args: Vec<OsString>) -> Vec<OsString> {
    // Listing them builds the whole parser, and most command lines have no flag in front.
    let take_a_value = LazyCell::new(flags_with_a_value);
    let mut at = 1;
    while let Some(flag) =
        args.get(at).filter(|arg| arg.as_encoded_bytes().starts_with(b"-") && *arg != "--")
    {
        at += if take_a_value.contains(flag) { 2 } else { 1 };
    }
    let asks_for_help =
        |arg: &OsString| ["-h", "--help", "-V", "--version"].iter().any(|flag| arg == flag);
    match args.get(at) {
        Some(word) if word == "help" || word.to_str().is_some_and(AnyCommand::has_subcommand) => {
            args[1..=at].rotate_right(1)
        }
        None if args.iter().any(asks_for_help) => {}
        _ => args.insert(args.len().min(1), "show".into()),
    }
    args
}

fn flags_with_a_value() -> Vec<OsString> {
    let cli = Cli::command();
    let options = cli
        .get_subcommands()
        .chain([&cli])
        .flat_map(clap::Command::get_arguments)
        .filter(|arg| arg.get_action().takes_values());
    let spellings = options.flat_map(|arg| {
        [
            arg.get_long().map(|long| format!("--{long}")),
            arg.get_short().map(|short| format!("-{short}")),
        ]
    });
    spellings.flatten().map(OsString::from).collect()
}
