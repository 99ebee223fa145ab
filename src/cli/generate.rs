//! `generate`. It describes the command line itself, so it lives here and not among the commands.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_mangen::Man;

use super::args::{AnyCommand, Cli};
use super::strict_schema;
use crate::commands::{Body, Command, Console, Output};
use crate::integrations::agents::author::SKILL;
use crate::integrations::protocols::plain;
use crate::integrations::protocols::protocol::{ProtocolRef, Topics};
use crate::model::record::Record;
use crate::model::review::Review;
use crate::render::{Failure, NamedSchema};
use crate::support::error::{Error, Result};
use crate::support::{decode, text};
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use crate::workspace::selection::RangeSelection;

const NAME: &str = "git-review-brief";

/// Print the man page, completions, a JSON Schema, the reviewer's prompt or a skill
#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct GenerateArgs {
    #[command(subcommand)]
    what: Generate,
}

#[derive(clap::Subcommand)]
enum Generate {
    /// The man page
    Man,
    /// Completions for a shell
    Completions { shell: clap_complete::Shell },
    /// The JSON Schema of an output, of a review or of a ledger record
    Schema {
        #[arg(value_parser = PossibleValuesParser::new(AnyCommand::schemas().into_iter().map(|schema| schema.name)))]
        name: String,
        /// For `reply` and `review`: in the form that the agents' structured-output flags accept
        #[arg(long)]
        strict: bool,
    },
    /// The reviewer's instructions, with the form of the reply
    Prompt {
        /// [default: the project's]
        #[arg(long, value_name = "NAME")]
        protocol: Option<ProtocolRef>,
    },
    /// A skill file that teaches an author's agent to get its change reviewed
    Skill,
}

impl Command for GenerateArgs {
    /// Those that are no one command's output.
    const SCHEMAS: &[NamedSchema] = &[
        NamedSchema::of::<Failure>(),
        NamedSchema::of_input::<Record>("record"),
        NamedSchema::of_input::<Review>("review"),
        NamedSchema { name: "reply", generate: plain::reply::schema },
    ];

    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        if console.wants_json() {
            return Err(Error::new("`generate` prints a file as it is; leave out --json"));
        }
        let mut file = Vec::new();
        match self.what {
            Generate::Man => man(&mut file)?,
            Generate::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), NAME, &mut file);
                if shell == clap_complete::Shell::Bash {
                    file.extend(include_bytes!("git-completion.bash"));
                }
            }
            Generate::Schema { name, strict: true }
                if !["reply", "review"].contains(&name.as_str()) =>
            {
                return Err(Error::new(
                    "only the schemas `reply` and `review` have a strict form; leave out --strict",
                ));
            }
            Generate::Schema { name, strict } => {
                for schema in AnyCommand::schemas().iter().filter(|schema| schema.name == name) {
                    let schema = (schema.generate)().to_value();
                    let schema = if strict { strict_schema::of(&schema) } else { schema };
                    file.extend(text::pretty_json(&schema).bytes());
                }
            }
            Generate::Skill => file.extend(SKILL.bytes()),
            Generate::Prompt { protocol: Some(protocol) } => {
                file.extend(protocol.instructions(Topics::ALL).bytes())
            }
            Generate::Prompt { protocol: None } => {
                let policy = Project::open(workspace, &RangeSelection::default())?.policy;
                policy.require_readable()?;
                file.extend(policy.settings.protocol.instructions(Topics::ALL).bytes());
            }
        }
        Ok(Output::new(Body::Verbatim(file)))
    }
}

/// One page for all the commands, since git opens only `git-review-brief(1)`.
fn man(output: &mut Vec<u8>) -> std::io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let page = Man::new(cli.clone());
    for section in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        section(&page, output)?;
    }
    let nested = cli
        .get_subcommands()
        .flat_map(|command| std::iter::once(command).chain(command.get_subcommands()));
    for command in nested.filter(|command| !command.has_subcommands()) {
        let own = command.clone().mut_args(|arg| {
            let is_common = arg.is_global_set() || arg.get_id() == "help";
            arg.hide(is_common)
        });
        let (page, mut roff) = (Man::new(own), Vec::new());
        for section in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            section(&page, &mut roff)?;
        }
        let title = command
            .get_bin_name()
            .unwrap_or_default()
            .trim_start_matches("git review-brief ")
            .to_uppercase();
        output.extend(
            decode::lossy(&roff)
                .replace(".SH SYNOPSIS", &format!(".SH \"{title}\""))
                .replace(".SH DESCRIPTION", ".PP")
                .replace(".SH OPTIONS\n", "")
                .bytes(),
        );
    }
    page.render_extra_section(output)
}
