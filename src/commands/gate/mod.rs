//! `gate`: the whole CI job.

use super::{Command, Console, Output};
use crate::support::error::{Error, Result};
use crate::workspace::Workspace;

/// In CI: fetch what is missing, and fail unless the change was reviewed
#[derive(clap::Args)]
pub struct GateArgs {}

impl Command for GateArgs {
    fn run(self, _: &Workspace, _: &dyn Console) -> Result<Output> {
        Err(Error::new("nothing was checked"))
    }
}
