//! Which program reviews. It never comes from a committed file: checking out a branch must not
//! choose what runs.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

use crate::integrations::agents::{AGENTS, AgentRef};
use crate::model::review::Tools;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{disk, text};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct ProgramFlags {
    /// A coding agent on PATH [default: reviewBrief.agent]
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    agent: Option<AgentRef>,
    /// That agent's model [default: reviewBrief.model, or the agent's own]
    #[arg(long, value_name = "NAME", conflicts_with = "command", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// A shell command that reads a prompt and prints a reply [default: reviewBrief.command]
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,
}

#[derive(Clone)]
pub enum Program {
    Command(String),
    Preset(Preset),
}

#[derive(Clone)]
pub struct Preset {
    pub agent: AgentRef,
    pub model: Option<String>,
    pub executable: PathBuf,
    /// `PATH` without its relative folders, which in a room would be the change's.
    pub search_path: Vec<PathBuf>,
}

impl Program {
    /// The reviewer that gives the verdict.
    pub fn chosen(workspace: &Workspace, flags: &ProgramFlags) -> Result<Program> {
        let config = workspace.config();
        let mut program = match (&flags.command, flags.agent) {
            (Some(command), _) => Program::Command(command.clone()),
            (None, Some(agent)) => {
                // One agent's model means nothing to another.
                let is_usual = config.get("reviewBrief.agent").is_none_or(|it| it == agent.name());
                let model = config.get("reviewBrief.model").filter(|_| is_usual);
                Program::preset(workspace, agent, model)?
            }
            (None, None) => Program::configured(workspace, "")?.ok_or_else(|| none(workspace))?,
        };
        program.use_model(flags.model.as_deref(), "--model")?;
        Ok(program)
    }

    /// For `doctor`: whether the reviewer in git config could be started. `None` if none is set.
    pub fn state(workspace: &Workspace) -> Result<Option<String>> {
        let command = match Program::configured(workspace, "")? {
            None => return Ok(None),
            Some(Program::Preset(preset)) => {
                return Ok(Some(preset.executable.display().to_string()));
            }
            Some(Program::Command(command)) => command,
        };
        // Only a shell knows what any more than a name and its arguments starts.
        let is_name = |word: &String| {
            word.starts_with(char::is_alphanumeric)
                && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        let is_simple = !command.contains([';', '&', '(', '\n']) && !command.contains("PATH=");
        match program_in(&command).filter(|word| is_simple && is_name(word)) {
            None => Ok(Some("a shell command, which is not checked".to_owned())),
            Some(name) => match workspace.env.find_program(&name) {
                Some(path) => Ok(Some(path.display().to_string())),
                None => Err(Error::not_found(format!(
                    "{name} is not on PATH; install it, or change git config reviewBrief.command"
                ))),
            },
        }
    }

    /// The layer's own reviewer, or else this one.
    pub fn for_layer(&self, workspace: &Workspace, layer: &str) -> Result<Program> {
        let section = format!("layer.{layer}.");
        if let Some(own) = Program::configured(workspace, &section)? {
            return Ok(own);
        }
        let (mut program, key) = (self.clone(), format!("reviewBrief.{section}model"));
        program.use_model(workspace.config().get(&key), &key)?;
        Ok(program)
    }

    /// Of `agent` and `command`, the one that git reads last counts, so that a repository's choice
    /// beats a global one.
    fn configured(workspace: &Workspace, section: &str) -> Result<Option<Program>> {
        let config = workspace.config();
        let get = |key: &str| config.get(&format!("reviewBrief.{section}{key}"));
        let prefix = format!("reviewbrief.{section}");
        let set = config.keys_under(&prefix).filter(|key| ["agent", "command"].contains(key));
        match set.filter_map(|key| Some((key, get(key)?))).last() {
            None => Ok(None),
            Some(("command", command)) => Ok(Some(Program::Command(command.to_owned()))),
            Some((_, name)) => {
                let agent = AgentRef::named(name).ok_or_else(|| {
                    let known = text::joined(AGENTS.iter().map(|agent| agent.name()));
                    Error::new(format!(
                        "git config reviewBrief.{section}agent is `{name}`, not one of {known}"
                    ))
                })?;
                Program::preset(workspace, agent, get("model")).map(Some)
            }
        }
    }

    fn preset(workspace: &Workspace, agent: AgentRef, model: Option<&str>) -> Result<Program> {
        let executable = installed(workspace, agent).ok_or_else(|| {
            Error::not_found(format!(
                "{} is not on PATH; install it, or choose another reviewer with --agent or --command",
                agent.name()
            ))
        })?;
        let (model, search_path) = (model.map(str::to_owned), search_path(workspace));
        Ok(Program::Preset(Preset { agent, model, executable, search_path }))
    }

    fn use_model(&mut self, model: Option<&str>, source: &str) -> Result<()> {
        match (self, model) {
            (_, None) => {}
            (Program::Preset(preset), Some(model)) => preset.model = Some(model.to_owned()),
            (Program::Command(_), Some(_)) => {
                return Err(Error::new(format!(
                    "{source} needs an agent, and the reviewer is a command; give --agent"
                )));
            }
        }
        Ok(())
    }

    /// For a command, its program's name.
    pub fn name(&self) -> String {
        let command = match self {
            Program::Preset(preset) => return preset.agent.name().to_owned(),
            Program::Command(command) => command,
        };
        let program = program_in(command).unwrap_or("reviewer".to_owned());
        program.rsplit('/').next().unwrap_or(&program).to_owned()
    }

    /// What tells this reviewer from every other.
    pub fn identity(&self) -> String {
        match self {
            Program::Command(command) => command.clone(),
            Program::Preset(preset) => format!("{} {:?}", preset.agent.name(), preset.model),
        }
    }

    pub fn tools(&self) -> Tools {
        match self {
            Program::Command(_) => Tools::Unknown,
            Program::Preset(preset) => preset.agent.tools(),
        }
    }
}

/// A command's first word, past any `exec`, `env` or `NAME=value`.
fn program_in(command: &str) -> Option<String> {
    let mut words = shlex::split(command)?.into_iter();
    words.find(|word| !word.contains('=') && !["exec", "env"].contains(&word.as_str()))
}

fn search_path(workspace: &Workspace) -> Vec<PathBuf> {
    let folders = workspace.env.get("PATH").into_iter().flat_map(std::env::split_paths);
    folders.filter(|folder| folder.is_absolute()).collect()
}

fn installed(workspace: &Workspace, agent: AgentRef) -> Option<PathBuf> {
    let mut places = search_path(workspace).into_iter().map(|folder| folder.join(agent.name()));
    places.find(|path| disk::is_executable(path))
}

/// A review costs money, so an agent that is merely installed is named and not started.
fn none(workspace: &Workspace) -> Error {
    let found = AGENTS.iter().filter(|agent| installed(workspace, **agent).is_some());
    let found: Vec<&str> = found.map(|agent| agent.name()).collect();
    let on_path = match found.is_empty() {
        true => format!("none of {} is on PATH", text::joined(AGENTS.iter().map(|it| it.name()))),
        false => format!("on PATH: {}", text::joined(&found)),
    };
    let mut error = Error::new(format!(
        "no reviewer: give --agent or --command, or set reviewBrief.agent or reviewBrief.command; {on_path}"
    ));
    for name in found {
        let set = ["git", "config", "reviewBrief.agent", name];
        error = error.then(Next::new(format!("review with {name}"), set));
    }
    error.then(Next::new(
        "name a program that reads a prompt on stdin and replies on stdout",
        ["git", "config", "reviewBrief.command", "COMMAND"],
    ))
}
