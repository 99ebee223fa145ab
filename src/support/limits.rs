//! The sizes past which input is refused. `docs/reference.md` states them.

use std::time::Duration;

use super::error::{Error, Result};

/// A size in bytes, with the words that name it in a refusal.
#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: u64,
    name: &'static str,
}

const MIB: u64 = 1 << 20;

pub const EXPORT: Limit = Limit { bytes: 1024 * MIB, name: "1 GiB for an export" };
pub const LINE: Limit = Limit { bytes: 16 * MIB, name: "16 MiB for one line" };
pub const REPLY: Limit = Limit { bytes: 8 * MIB, name: "8 MiB for a reply" };
pub const DRAFT: Limit = Limit { bytes: 64 * MIB, name: "64 MiB for a draft" };
pub const FILE: Limit = Limit { bytes: 16 * MIB, name: "16 MiB for an input file" };
pub const ITEM: Limit = Limit { bytes: 16 * MIB, name: "16 MiB for an item" };
pub const TEST_REPORT: Limit = Limit { bytes: 1024 * MIB, name: "1 GiB for a test report" };
pub const SEARCHED: Limit = Limit { bytes: MIB, name: "1 MiB for a file that Related searches" };
pub const REQUEST: Limit = Limit { bytes: MIB, name: "1 MiB for a request from the page" };
pub const GITHUB: Limit = Limit { bytes: 64 * MIB, name: "64 MiB for an answer from GitHub" };
pub const GITHUB_PAGES: usize = 100;
pub const GITHUB_ANSWER: Duration = Duration::from_secs(60);
pub const FINDINGS: usize = 1000;
pub const NESTING: usize = 128;
pub const ITEM_ANSWER: Duration = Duration::from_secs(30);
pub const GIT_ANSWER: Duration = Duration::from_secs(30);

impl Limit {
    pub fn check(self, size: u64, what: impl std::fmt::Display) -> Result<()> {
        match size <= self.bytes {
            true => Ok(()),
            false => Err(self.exceeded(what)),
        }
    }

    pub fn exceeded(self, what: impl std::fmt::Display) -> Error {
        Error::new(format!("{what} is over the limit of {}; make it smaller", self.name))
    }
}
