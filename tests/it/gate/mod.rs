//! The gate passes nothing that it should not. There is one file for each kind of false pass.

mod account;
mod fails_closed;
mod lost_findings;
mod owners;
mod parts;
mod passes;
mod pushes;
mod rejections;
mod rights;
pub mod signed;
mod trunks_rules;

use crate::harness::*;

const INDEPENDENT: &str = "[require]\nindependent = true\n";

impl Repo {
    fn gate(&self) -> Ran {
        self.run("status --require")
    }

    /// Replaces the settings on `main`, and leaves the branch where it is.
    fn trunk_sets(&self, settings: &str) -> &Repo {
        self.on_main(|repo| repo.write(SETTINGS, settings))
    }
}
