//! Dates as a user gives them to git.

use jiff::Timestamp;

use super::Repo;
use crate::support::error::{Error, Result};

impl Repo {
    /// Reads `2026-03-01`, `yesterday` or `2 weeks ago`.
    pub fn read_date(&self, date: &str) -> Result<Timestamp> {
        // `rev-parse --since` has the same parser, but takes what it cannot read for the present.
        let (key, setting) = ("reviewBrief.date", format!("reviewBrief.date={date}"));
        let printed = self.git(["-c", &setting, "config", "--type=expiry-date", key]).line();
        let Some(seconds) = printed.ok().and_then(|line| line.parse::<u64>().ok()) else {
            return Err(Error::new(format!(
                "git cannot read `{date}` as a date; give one such as 2026-03-01 or '2 weeks ago'"
            )));
        };
        // For `now`, git prints the largest number that it has.
        let time = i64::try_from(seconds).ok().and_then(|it| Timestamp::from_second(it).ok());
        Ok(time.unwrap_or_else(self.clock))
    }
}
