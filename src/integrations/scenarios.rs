//! The Gherkin scenarios that are tagged with a bead.

use gherkin::{Feature, GherkinEnv};

use crate::git::{Files, RepoPath};
use crate::model::brief::Scenario;
use crate::support::error::{Error, Result};

pub const DEFAULT_SCENARIOS: &str = "tests/acceptance/features/**/*.feature";

/// The feature files.
pub struct Suite {
    pub glob: String,
    texts: Vec<(RepoPath, Result<String>)>,
}

impl Suite {
    pub fn read(files: &Files, glob: String) -> Result<Suite> {
        let read =
            |path: RepoPath| (path.clone(), files.text(&path).map(Option::unwrap_or_default));
        Ok(Suite { texts: files.glob(&[&glob])?.into_iter().map(read).collect(), glob })
    }

    pub fn files(&self) -> usize {
        self.texts.len()
    }

    /// The scenarios of these beads. A file that cannot be read is added to `unreadable`.
    pub fn bound_to(&self, beads: &[String], unreadable: &mut Vec<Error>) -> Vec<Scenario> {
        let tags: Vec<String> = beads.iter().map(|bead| format!("bead:{bead}")).collect();
        let bound =
            self.texts.iter().map(|(path, text)| match text.as_ref().map_err(Error::clone)? {
                // Parsing costs far more than looking for the tag.
                text if tags.iter().any(|tag| text.contains(tag)) => bound_in(path, text, &tags),
                _ => Ok(Vec::new()),
            });
        bound
            .filter_map(|bound| bound.map_err(|error| unreadable.push(error)).ok())
            .flatten()
            .collect()
    }
}

fn bound_in(path: &RepoPath, text: &str, wanted: &[String]) -> Result<Vec<Scenario>> {
    let (numbers, lines): (Vec<usize>, Vec<&str>) = outline_of(text).into_iter().unzip();
    let feature = Feature::parse(lines.join("\n").replace('\u{a0}', " "), GherkinEnv::default());
    let feature = feature.map_err(|cause| {
        // The parser gives its position only in words: `Error at 3:1: …`.
        let at = cause.to_string().split([' ', ':']).find_map(|word| word.parse::<usize>().ok());
        let line = at.and_then(|at| numbers.get(at.wrapping_sub(1)).or(numbers.last()));
        Error::new(format!("{path} is not Gherkin, near line {}", line.unwrap_or(&1)))
    })?;
    let tagged = |tags: &[String]| tags.iter().any(|tag| wanted.contains(tag));
    let is_bound = |(scenario, by_rule): &(&gherkin::Scenario, bool)| {
        let inherited = *by_rule || tagged(&feature.tags) || tagged(&scenario.tags);
        // Examples with no rows never run.
        let mut running = scenario
            .examples
            .iter()
            .filter(|examples| examples.table.as_ref().is_some_and(|table| table.rows.len() > 1));
        (inherited && scenario.examples.is_empty())
            || running.any(|examples| inherited || tagged(&examples.tags))
    };
    let top = feature.scenarios.iter().map(|scenario| (scenario, false));
    let ruled = feature
        .rules
        .iter()
        .flat_map(|rule| rule.scenarios.iter().map(|scenario| (scenario, tagged(&rule.tags))));
    let found = top.chain(ruled).filter(is_bound).map(|(scenario, _)| Scenario {
        name: scenario.name.clone(),
        path: path.to_string(),
        line: numbers.get(scenario.position.line.wrapping_sub(1)).copied().unwrap_or(1),
    });
    Ok(found.collect())
}

/// The lines that can bear on tags and titles, with their numbers. The parser rejects some valid
/// tables, doc strings and indents, and is slow on long files, so it is given none of those.
fn outline_of(text: &str) -> Vec<(usize, &str)> {
    const ROW: &str = "| x |";
    let mut kept: Vec<(usize, &str)> = Vec::new();
    let mut doc_string: Option<&str> = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let quotes = ["\"\"\"", "```"].into_iter().find(|quotes| line.starts_with(quotes));
        let outline = match line.chars().next() {
            _ if doc_string.is_some() => {
                doc_string = doc_string.filter(|open| quotes != Some(*open));
                None
            }
            _ if quotes.is_some() => {
                doc_string = quotes;
                None
            }
            Some('#') => Some(line)
                .filter(|_| kept.is_empty() && line[1..].trim_start().starts_with("language")),
            Some('@') => line.split(" #").next(),
            Some('|') => Some(ROW).filter(|_| !matches!(kept[..], [.., (_, ROW), (_, ROW)])),
            _ => Some(line).filter(|line| line.contains(':')),
        };
        kept.extend(outline.map(|line| (number, line)));
    }
    kept
}
