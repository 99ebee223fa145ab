//! `generate`.

use clap::CommandFactory;
use clap_mangen::Man;

use super::args::{Cli, Generate};
use super::schema;
use super::terminal::{Length, Terminal};
use crate::git::Config;
use crate::integrations::protocol;
use crate::session::{Project, Request};
use crate::support::error::{Error, Exit, Result};
use crate::support::text;

const NAME: &str = "git-review-brief";

pub fn generate(what: &Generate, request: &Request, terminal: &Terminal) -> Result<Exit> {
    if terminal.json {
        return Err(Error::new("`generate` prints a file as it is; leave out --json"));
    }
    let mut output = Vec::new();
    match what {
        Generate::Man => man(&mut output)?,
        Generate::Completions { shell } => {
            clap_complete::generate(*shell, &mut Cli::command(), NAME, &mut output);
            output.extend(
                if *shell == clap_complete::Shell::Bash {
                    include_str!("git-completion.bash")
                } else {
                    ""
                }
                .bytes(),
            );
        }
        Generate::Schema { name } => output.extend(
            schema::ALL
                .iter()
                .filter(|(known, _)| known == name)
                .flat_map(|(_, schema)| text::pretty_json(&schema()).into_bytes()),
        ),
        Generate::Prompt { protocol } => {
            let chosen = protocol.map_or_else(
                || Project::open(request).map(|project| project.settings.protocol),
                Ok,
            )?;
            output.extend(protocol::prompt(chosen).bytes());
        }
    }
    terminal.write(&output, Length::Short, &Config::default()).map(|()| Exit::Done)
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
            text::lossy(&roff)
                .replace(".SH SYNOPSIS", &format!(".SH \"{title}\""))
                .replace(".SH DESCRIPTION", ".PP")
                .replace(".SH OPTIONS\n", "")
                .bytes(),
        );
    }
    page.render_extra_section(output)
}
