//! The command line. The doc comments here are `--help` and the man page.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::schema;
use crate::hooks::Hook;
use crate::settings::Protocol;

const AFTER_HELP: &str = "\
With no command, `show` is meant: git review-brief [ITEM] [--patch] [--blind] [--release]

Exit codes: 0 done; 1 done, with findings; 2 could not be done; 3 refused by a rule.";

/// Hand a reviewer the change and its specification, and withhold the author's account until a
/// verdict is recorded in git notes
#[derive(Parser)]
#[command(name = "git-review-brief", bin_name = "git review-brief", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Run as if started in DIR, like git's -C
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub project: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the brief, or with --release the author's account
    Show(Show),
    /// Print the change as a patch, with the account cut out
    Diff(Diff),
    /// Check a verdict and record it
    Verdict(Verdict),
    /// List an item's rounds, verdicts and open findings
    Log(Subject),
    /// Say whether every commit in the range was reviewed
    Status(Status),
    /// Exchange verdicts with a remote
    Sync(Sync),
    /// Run the item's checks and record their results
    Verify(Verify),
    /// Print the latest verdict for another tool, or write it into a protocol's files
    Report(Report),
    /// Make a checkout that does not contain the account
    Room(Room),
    /// Start a reviewer in a room and record its verdict
    Run(Run),
    /// Install the hooks and write a first settings file
    Init(Init),
    /// Remove the hooks, and leave the ledger
    Uninstall,
    /// Check that the hooks would run and the verdicts are published
    Doctor,
    /// Build a small repository and walk through a review in it
    Demo(Demo),
    /// Print the man page, completions, a JSON Schema or the reviewer's prompt
    #[command(subcommand)]
    Generate(Generate),
    /// What the hook scripts call
    Hook(HookCall),
}

#[derive(Args, Default)]
pub struct Range {
    /// Measure from the merge-base with REF, not with the trunk
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Measure up to REV, and leave out uncommitted work
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
}

#[derive(Args, Default)]
pub struct Subject {
    /// A bead's id, or the path of a Markdown file; inferred from the branch and its commits
    pub item: Option<String>,
    /// Review a change that has no assignment
    #[arg(long, conflicts_with = "item")]
    pub no_item: bool,
    #[command(flatten)]
    pub range: Range,
    /// The rules that a structured review is checked by
    #[arg(long, value_name = "NAME")]
    pub protocol: Option<Protocol>,
    /// The work item whose documents apply, if the branch does not name it
    #[arg(long, value_name = "KEY")]
    pub work_item: Option<String>,
    /// Which wording to hand over where the range edited it
    #[arg(long, value_name = "WHICH")]
    pub assignment: Option<Assignment>,
    /// Leave an untracked file out of the change; may be repeated
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Assignment {
    Base,
    Head,
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    pub subject: Subject,
    /// Append the patch, which makes the output a reviewer's whole input
    #[arg(long)]
    pub patch: bool,
    /// Leave out the commits' subjects too
    #[arg(long)]
    pub blind: bool,
    /// Print the author's account, once a verdict is recorded
    #[arg(long, conflicts_with_all = ["patch", "blind"])]
    pub release: bool,
    /// With --release: who is asking, while a second reviewer is awaited
    #[arg(long, value_name = "NAME", requires = "release")]
    pub reviewer: Option<String>,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub subject: Subject,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<OsString>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("reply").required(true))]
pub struct Verdict {
    #[command(flatten)]
    pub subject: Subject,
    /// The verdict; it opens with REVIEW PASSED:, REVIEW ISSUES: or REVIEW FINDINGS:
    #[arg(short, long, value_name = "TEXT", group = "reply", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Read the verdict or a structured review from FILE; - is standard input
    #[arg(short = 'F', long, group = "reply")]
    pub file: Option<PathBuf>,
    /// The change that was briefed; refused if the work is no longer that, unless it is pinned
    #[arg(long, value_name = "ID")]
    pub change: Option<String>,
    /// Who is recorded [default: BEADS_ACTOR, BD_ACTOR, git's user]
    #[arg(long, value_name = "NAME")]
    pub reviewer: Option<String>,
    /// The open findings that are fixed, or `all`
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    pub resolved: Vec<String>,
    /// Go past a cap, a scope or a check that fails on the trunk too; the reason is recorded
    #[arg(long = "override", value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    pub overridden: Option<String>,
    /// What this round was asked, for the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub ask: Option<String>,
    /// Check the verdict, and record nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    pub range: Range,
    /// Be a gate: exit 3 unless the range is passed or empty
    #[arg(long)]
    pub require: bool,
}

#[derive(Args)]
pub struct Sync {
    /// [default: origin]
    pub remote: Option<String>,
    /// Publish nothing
    #[arg(long)]
    pub fetch_only: bool,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub subject: Subject,
    /// Also find the change's tests that still pass with the rest of it reverted
    #[arg(long)]
    pub mutation: bool,
    /// Also run the commands that the change itself adds or edits
    #[arg(long)]
    pub trust_change: bool,
    /// For each command
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    pub timeout: u64,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub subject: Subject,
    /// What to print
    #[arg(long)]
    pub format: Format,
    /// For bmad, beo and specseal: update the protocol's own files
    #[arg(long)]
    pub write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Markdown,
    Sarif,
    Beads,
    Djinn,
    Bmad,
    Beo,
    Specseal,
}

#[derive(Args)]
pub struct Room {
    #[command(flatten)]
    pub subject: Subject,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    pub into: PathBuf,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub subject: Subject,
    /// A shell command that reads a prompt and prints a reply [default: reviewBrief.command]
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    pub command: Option<String>,
    /// Who is recorded [default: the command's name]
    #[arg(long, value_name = "NAME")]
    pub reviewer: Option<String>,
    /// This round's own request; it is added to the prompt and recorded
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub ask: Option<String>,
    /// For each start of the reviewer
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    pub timeout: u64,
}

#[derive(Args)]
pub struct Init {
    /// Install even where core.hooksPath is shared by all your repositories
    #[arg(long)]
    pub shared_hooks: bool,
}

#[derive(Args)]
pub struct Demo {
    /// A new or empty folder [default: a new temporary one]
    pub dir: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Generate {
    /// The man page
    Man,
    /// Completions for a shell
    Completions { shell: clap_complete::Shell },
    /// The JSON Schema of an output, of a review or of a ledger record
    Schema {
        #[arg(value_parser = PossibleValuesParser::new(schema::ALL.map(|(name, _)| name)))]
        name: String,
    },
    /// The reviewer's instructions, with the form of the reply
    Prompt {
        /// [default: the project's]
        #[arg(long, value_name = "NAME")]
        protocol: Option<Protocol>,
    },
}

#[derive(Args)]
pub struct HookCall {
    pub hook: Hook,
    /// The arguments that git gave the hook
    #[arg(allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

/// Moves the command's name to the front, or puts `show` there, so that flags may come before it.
pub fn with_command_first(mut args: Vec<OsString>) -> Vec<OsString> {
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
    let take_a_value: Vec<OsString> = spellings.flatten().map(OsString::from).collect();
    let mut at = 1;
    while let Some(flag) =
        args.get(at).filter(|arg| arg.as_encoded_bytes().starts_with(b"-") && *arg != "--")
    {
        at += if take_a_value.contains(flag) { 2 } else { 1 };
    }
    let asks_for_help =
        |arg: &OsString| ["-h", "--help", "-V", "--version"].iter().any(|flag| arg == flag);
    match args.get(at) {
        Some(word) if word == "help" || cli.find_subcommand(word).is_some() => {
            args[1..=at].rotate_right(1)
        }
        None if args.iter().any(asks_for_help) => {}
        _ => args.insert(args.len().min(1), "show".into()),
    }
    args
}
