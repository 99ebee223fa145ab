//! The Gherkin scenarios that are tagged with a bead.

use gherkin::{Feature, GherkinEnv};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::git::{Files, RepoPath};

/// A scenario that specifies the item.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Scenario {
    /// Its title.
    pub name: String,
    /// Its feature file.
    pub path: String,
    /// The line of its keyword, from 1.
    pub line: usize,
}

/// What a search of the feature files found.
#[derive(Default)]
pub struct Suite {
    pub bound: Vec<Scenario>,
    pub files: usize,
    pub unreadable: Vec<Error>,
}

impl Suite {
    pub fn search(files: &Files, glob: &str, beads: &[&str]) -> Result<Suite> {
        let tags: Vec<String> = beads.iter().map(|bead| format!("bead:{bead}")).collect();
        let paths = files.glob(&[glob])?;
        let mut suite = Suite { files: paths.len(), ..Suite::default() };
        for path in &paths {
            let bound = files.text(path).and_then(|text| match text {
                // Parsing costs far more than looking for the tag.
                Some(text) if tags.iter().any(|tag| text.contains(tag)) => {
                    bound_in(path, &text, &tags)
                }
                _ => Ok(Vec::new()),
            });
            match bound {
                Ok(bound) => suite.bound.extend(bound),
                Err(error) => suite.unreadable.push(error),
            }
        }
        Ok(suite)
    }
}

fn bound_in(path: &RepoPath, text: &str, wanted: &[String]) -> Result<Vec<Scenario>> {
    let feature = Feature::parse(text, GherkinEnv::default())
        .map_err(|error| Error::new(format!("{path} is not Gherkin: {error}")))?;
    let tagged = |tags: &[String]| tags.iter().any(|tag| wanted.contains(tag));
    let top = feature.scenarios.iter().map(|scenario| (scenario, false));
    let ruled = feature
        .rules
        .iter()
        .flat_map(|rule| rule.scenarios.iter().map(|scenario| (scenario, tagged(&rule.tags))));
    let bound = top.chain(ruled).filter(|(scenario, by_rule)| {
        *by_rule
            || tagged(&feature.tags)
            || tagged(&scenario.tags)
            || scenario.examples.iter().any(|examples| tagged(&examples.tags))
    });
    Ok(bound
        .map(|(scenario, _)| Scenario {
            name: scenario.name.clone(),
            path: path.to_string(),
            line: scenario.position.line,
        })
        .collect())
}
