//! Coding-agent programs as reviewers: how each is started so that the change cannot steer it.
//!
//! Each is asked for its JSON output, which `model::review::printed::envelope` reads. What a preset
//! claims here is shown by a test on the real program, in `tests/it/outside/agents`.

pub mod author;
mod claude;
mod codex;
mod gemini;
pub mod held_back;
mod imports;
mod llm;
mod opencode;

use std::path::Path;
use std::process::Command;

use crate::model::review::Tools;
use crate::support::error::Result;
use author::AuthorFiles;

pub const AGENTS: &[AgentRef] = &[
    AgentRef(&claude::Claude),
    AgentRef(&codex::Codex),
    AgentRef(&gemini::Gemini),
    AgentRef(&opencode::OpenCode),
    AgentRef(&llm::Llm),
];

pub trait Agent: Sync {
    /// Its name in `--agent`, which is also its program's.
    fn name(&self) -> &'static str;

    /// What it can do when it is started by [`Agent::prepare`].
    fn tools(&self) -> Tools;

    /// Adds its arguments and environment to `command`, and returns its standard input.
    /// `scratch` is an empty folder outside the room, which lasts until the program ends.
    fn prepare(&self, command: &mut Command, prompt: &str, scratch: &Path) -> Result<String>;

    /// Where `init --agent` puts the skill and the Stop hook, if it has such a hook.
    fn author_files(&self) -> Option<AuthorFiles> {
        None
    }
}

/// One of [`AGENTS`], as a flag or git config names it.
#[derive(Clone, Copy)]
pub struct AgentRef(&'static dyn Agent);

impl AgentRef {
    pub fn named(name: &str) -> Option<AgentRef> {
        AGENTS.iter().copied().find(|agent| agent.name() == name)
    }
}

impl std::ops::Deref for AgentRef {
    type Target = dyn Agent;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl clap::ValueEnum for AgentRef {
    fn value_variants<'a>() -> &'a [AgentRef] {
        AGENTS
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}
