//! The job's log and its summary.
//!
//! The runner obeys a line of the log that starts with `::`, even after spaces, and one that has
//! `##[` anywhere. A branch's name or a reviewer's words must not become such a command.

use std::fmt::{self, Display};

use crate::git::RepoPath;
use crate::support::error::{Context, Result};
use crate::support::text;

/// GitHub drops a summary of more than 1 MiB.
const LONGEST_REPORT: usize = 200_000;

/// `lines`, between commands that make the runner obey nothing in them.
pub fn inert_text(lines: &str) -> Result<String> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).context("cannot get a random number")?;
    let token = text::hex(&token);
    Ok(format!("::stop-commands::{token}\n{lines}::{token}::\n"))
}

/// The same JSON with no command in it. No line of JSON starts with `::`, and `#` is only found in
/// its strings.
pub fn inert_json(json: &str) -> String {
    json.replace('#', "\\u0023")
}

/// Markdown that shows `report` as it is, under a heading of our own words.
pub fn summary(heading: &str, report: &str) -> String {
    let shown = &report[..report.floor_char_boundary(LONGEST_REPORT)];
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    let cut = if shown.len() < report.len() { "\nThe rest is in the job's log.\n" } else { "" };
    format!("\n### {heading}\n\n{fence}text\n{}\n{fence}\n{cut}", shown.trim_end())
}

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Warning,
}

/// A message on the job's page, or beside a file of the pull request.
pub struct Annotation {
    pub level: Level,
    pub title: String,
    pub file: Option<RepoPath>,
    pub message: String,
}

impl Annotation {
    /// GitHub shows no more than this many of each level for one step.
    pub const MOST: usize = 10;
}

/// The workflow command, without a line end.
impl Display for Annotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let data = |text: &str| text::escaped(text).replace('%', "%25");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let level = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
        };
        write!(f, "::{level} title={}", property(&self.title))?;
        if let Some(file) = &self.file {
            write!(f, ",file={}", property(&file.to_string()))?;
        }
        write!(f, "::{}", data(&self.message))
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser};

    use super::*;

    #[test]
    fn an_annotation_is_one_command_with_our_properties() {
        let annotation = Annotation {
            level: Level::Error,
            title: "a::b,line=1".to_owned(),
            file: Some(RepoPath::new("x,y%0A")),
            message: "one\n::add-mask::two %0A".to_owned(),
        };
        assert_eq!(
            annotation.to_string(),
            r"::error title=a%3A%3Ab%2Cline=1,file=x%2Cy%250A::one\n::add-mask::two %250A"
        );
    }

    #[test]
    fn a_summary_shows_any_report_as_text() {
        let pieces = ["```", "`", "\n", "~~~", "<img src=x>", "[a](b)", "# ", "  ", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let report: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (mut shown, mut others) = (String::new(), 0);
            for event in Parser::new(&summary("Heading", &report)) {
                match event {
                    Event::Text(text) => shown += &text,
                    _ => others += 1,
                }
            }
            // The heading and the block each start and end.
            assert_eq!((shown, others), (format!("Heading{}\n", report.trim_end()), 4));
        }
    }

    #[test]
    fn a_long_summary_is_cut_and_says_so() {
        let summary = summary("Heading", &"`".repeat(2 << 20));
        assert!(summary.len() < 1 << 20 && summary.ends_with("in the job's log.\n"));
    }
}
