//! Finding a test in its source by name and indentation, in any language.

use std::ops::Range;

use super::TestCase;
use crate::git::RepoPath;

const DEFINERS: [&str; 7] = ["def", "fn", "func", "fun", "function", "void", "sub"];

/// Lines that mark a test inside a file that is not a test file.
const TEST_MARKS: [&str; 6] = ["#[test]", "::test]", "#[rstest", "def test_", "func Test", "@Test"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn marks_a_test(line: &str) -> bool {
    TEST_MARKS.iter().any(|mark| line.contains(mark))
}

impl TestCase {
    /// Its name without its parameters.
    pub fn function(&self) -> &str {
        self.name.split('[').next().unwrap_or_default().trim_end_matches("()")
    }

    /// How many of the last parts of `path` the report uses for this test; 0 if not the file's name.
    pub fn affinity(&self, path: &RepoPath) -> usize {
        let known: Vec<&str> = words(&self.container).chain(words(self.function())).collect();
        let text = path.lossy();
        let parts = text.rsplit_once('.').map_or(&*text, |(stem, _)| stem).rsplit('/');
        let named = parts.skip_while(|part| ["mod", "main", "lib", "index"].contains(part));
        named.take_while(|part| words(part).all(|word| known.contains(&word))).count()
    }

    /// The line, from 0, that defines it. Of namesakes, the first after its class or module.
    pub fn defined_at(&self, lines: &[&str]) -> Option<usize> {
        let mut path = self.function().rsplit("::");
        let name = path.next()?.split('/').next()?;
        let defines = |line: &str| {
            words(line)
                .zip(words(line).skip(1))
                .any(|(before, word)| word == name && DEFINERS.contains(&before))
        };
        let outer = path
            .next()
            .or_else(|| self.container.split_whitespace().next()?.rsplit('.').next())
            .unwrap_or_default();
        let opens_outer = |line: &&str| {
            words(line)
                .zip(words(line).skip(1))
                .any(|(before, word)| word == outer && ["class", "mod"].contains(&before))
        };
        let from = lines.iter().position(opens_outer).unwrap_or(0);
        let by_name = (from..lines.len()).chain(0..from).find(|index| defines(lines[*index]));
        // Runners such as jest name a test by its description, after those of its groups.
        let describes = |line: &&str| {
            let call = ["it(", "test(", "it "]
                .iter()
                .find_map(|call| line.trim_start().strip_prefix(call));
            call.and_then(|rest| rest.split(['"', '\'', '`']).nth(1))
                .is_some_and(|title| !title.is_empty() && self.name.ends_with(title))
        };
        by_name.or_else(|| lines.iter().position(describes))
    }
}

/// The definition at `start`, with the attributes above it and everything indented under it.
pub fn extent(lines: &[&str], start: usize) -> Range<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_inside = |line: &&&str| {
        line.trim().is_empty()
            || indent(line) > indent(lines[start])
            || (indent(line) == indent(lines[start]) && line.trim_start().starts_with([')', '{']))
    };
    let above = lines[..start]
        .iter()
        .rev()
        .take_while(|line| {
            line.trim_start().starts_with('@') || line.trim_start().starts_with("#[")
        })
        .count();
    let body = &lines[start + 1..][..lines[start + 1..].iter().take_while(is_inside).count()];
    start - above
        ..start
            + 1
            + body.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1)
}
