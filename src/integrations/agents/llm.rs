//! llm: a model with no tools.

use std::path::Path;
use std::process::Command;

use super::Agent;
use crate::model::review::Tools;
use crate::support::error::Result;

pub struct Llm;

impl Agent for Llm {
    fn name(&self) -> &'static str {
        "llm"
    }

    fn tools(&self) -> Tools {
        Tools::None
    }

    fn prepare(&self, command: &mut Command, prompt: &str, scratch: &Path) -> Result<String> {
        // It opens a database even with `--no-log`, and two that create the same one collide.
        command.args(["prompt", "--json", "--no-log", "--database"]).arg(scratch.join("logs.db"));
        Ok(prompt.to_owned())
    }
}
