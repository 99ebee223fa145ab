//! Which test in the source each entry of a report stands for.
//!
//! Names repeat, and some runners do not say which file an entry came from. Where two tests cannot be
//! told apart, neither is given the other's outcome.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::definitions::{Definition, Name};
use super::titles::evened;
use super::{TestCase, TestOutcome};
use crate::git::RepoPath;

pub struct TestFile {
    pub path: RepoPath,
    pub definitions: Vec<Definition>,
    /// Only the tests of a changed file are asked about. The others may own an entry of the same name.
    pub is_changed: bool,
}

/// The number of a file, and of one of its definitions.
pub type TestId = (usize, usize);

/// What the report says of one test.
#[derive(Default)]
pub struct Reported {
    /// What the report calls it.
    pub name: String,
    /// One for each set of parameters.
    pub outcomes: Vec<TestOutcome>,
    /// Whether some of them may be another test's.
    pub is_ambiguous: bool,
}

/// How well a definition fits an entry. The fields count in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// For Go: whether the package's name ends with the file's whole folder, and with how many parts.
    package: (bool, usize),
    /// How much of the entry's name the source spells out, so that `never adds` beats `adds`.
    spelled: usize,
    /// Whether the entry has the test's groups or classes, and no others before its title.
    has_groups: bool,
    classes: usize,
}

/// An entry, with its name taken apart once.
struct Entry<'a> {
    case: &'a TestCase,
    title: String,
    /// `more::adds`, of `more::adds[1]` or `more::adds(int)[1]`. Of Go's `TestAdds/two`, `TestAdds`.
    function: &'a str,
    /// The words that say where it is defined.
    place: Vec<&'a str>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl<'a> Entry<'a> {
    fn new(case: &'a TestCase) -> Entry<'a> {
        let function = case.name.split(['[', '(', '{', '/']).next().unwrap_or_default();
        // rstest puts a function's cases in a module of its name.
        let function = match function.rsplit_once("::case_") {
            Some((outer, row)) if row.starts_with(|c: char| c.is_ascii_digit()) => outer,
            _ => function,
        };
        let modules = function.rsplit_once("::").map_or("", |(modules, _)| modules);
        let place = [&case.file, &case.class, modules].into_iter().flat_map(words).collect();
        Entry { case, title: evened(&case.name), function, place }
    }

    /// How many words from the end of `path` it has in a row; 0 if it does not have the file's name.
    fn names(&self, path: &RepoPath) -> usize {
        let text = path.lossy();
        if text.ends_with(".go") {
            // The entry has only the package, whose name a file may share by chance.
            return 0;
        }
        let parts = text.rsplit_once('.').map_or(&*text, |(stem, _)| stem).rsplit('/');
        let mut tail: Vec<&str> = Vec::new();
        for part in parts.skip_while(|part| ["mod", "main", "lib", "index"].contains(part)) {
            let longer: Vec<&str> = words(part).chain(tail.iter().copied()).collect();
            if longer.is_empty() || !self.place.windows(longer.len()).any(|row| row == longer) {
                break;
            }
            tail = longer;
        }
        tail.len()
    }

    fn package_fit(&self, path: &RepoPath) -> (bool, usize) {
        let text = path.lossy();
        if !text.ends_with(".go") {
            return (false, 0);
        }
        let folders = || text.rsplit('/').skip(1);
        let shared = folders().zip(self.case.class.rsplit('/')).take_while(|(a, b)| a == b).count();
        (shared == folders().count(), shared)
    }

    fn fit(&self, file: &TestFile, definition: &Definition) -> Option<Fit> {
        let fit = match &definition.name {
            Name::Function { name, within } => {
                if self.function.rsplit("::").next() != Some(name) {
                    return None;
                }
                let has_groups = within.iter().all(|class| self.place.contains(&class.as_str()));
                let is_subtest = self.case.name[self.function.len()..].starts_with('/');
                Fit {
                    spelled: if is_subtest { 0 } else { name.len() },
                    has_groups,
                    classes: if has_groups { within.len() } else { 0 },
                    ..Fit::default()
                }
            }
            Name::Titled { whole, .. } if whole.matches(&self.title) => {
                Fit { spelled: whole.known_len(), has_groups: true, ..Fit::default() }
            }
            // A helper that defines tests may be called inside any group.
            Name::Titled { whole, .. } if self.endings().any(|ending| whole.matches(ending)) => {
                Fit { spelled: whole.known_len(), ..Fit::default() }
            }
            // Some runners leave the groups out.
            Name::Titled { own, .. } if own.known_len() > 0 && own.matches(&self.title) => {
                Fit { spelled: own.known_len(), ..Fit::default() }
            }
            Name::Titled { .. } => return None,
        };
        Some(Fit { package: self.package_fit(&file.path), ..fit })
    }

    /// Its title less the first word, less the first two, and so on.
    fn endings(&self) -> impl Iterator<Item = &str> {
        self.title.match_indices(' ').map(|(at, _)| &self.title[at + 1..])
    }

    fn may_be_in(&self, file: &TestFile) -> bool {
        file.definitions.iter().any(|definition| self.fit(file, definition).is_some())
    }

    /// The definitions that fit it best, in the files that it names best.
    fn candidates(&self, sources: &[(usize, &TestFile)]) -> Vec<TestId> {
        let mut fits = Vec::new();
        for (number, file) in best(sources.iter().map(|file| (self.names(&file.1.path), *file))) {
            for (index, definition) in file.definitions.iter().enumerate() {
                fits.extend(self.fit(file, definition).map(|fit| (fit, (number, index))));
            }
        }
        best(fits)
    }
}

/// The items that share the highest score.
fn best<Score: Ord + Copy, T>(scored: impl IntoIterator<Item = (Score, T)>) -> Vec<T> {
    let scored: Vec<(Score, T)> = scored.into_iter().collect();
    let top = scored.iter().map(|(score, _)| *score).max();
    scored.into_iter().filter(|(score, _)| Some(*score) == top).map(|(_, item)| item).collect()
}

/// jest names no file, but makes one suite of each. So a file is the likelier source of a suite if it
/// defines all of the suite's entries, and likelier still if it defines no other test.
fn suite_fit(entries: &[Entry], suite: usize, file: &TestFile) -> (bool, bool) {
    let in_suite = || entries.iter().filter(|entry| entry.case.suite == suite);
    let is_reported = |test| in_suite().any(|entry| entry.fit(file, test).is_some());
    let has_all = in_suite().all(|entry| entry.may_be_in(file));
    (has_all, has_all && file.definitions.iter().filter(|test| test.is_marked).all(is_reported))
}

/// The files in a language that has tests here, each with its number. `cart.json` may be named like
/// a class, and owns none of its entries.
fn without_data(files: &[TestFile]) -> Vec<(usize, &TestFile)> {
    let language = |file: &TestFile| file.path.on_disk().extension().map(ToOwned::to_owned);
    let languages: HashSet<_> =
        files.iter().filter(|file| !file.definitions.is_empty()).map(language).collect();
    files.iter().enumerate().filter(|(_, file)| languages.contains(&language(file))).collect()
}

impl TestCase {
    /// For a file that cannot be loaded, pytest gives the module as the entry's name.
    pub fn names_file(&self, path: &RepoPath) -> bool {
        let mut entry = Entry::new(self);
        entry.place.extend(words(entry.function));
        entry.names(path) > 0
    }
}

/// What the report says of each test of the changed files. A test that it lacks has no key.
pub fn reported(cases: &[TestCase], files: &[TestFile]) -> HashMap<TestId, Reported> {
    let entries: Vec<Entry> = cases.iter().map(Entry::new).collect();
    let changed: Vec<&TestFile> = files.iter().filter(|file| file.is_changed).collect();
    let sources = without_data(files);
    let mut suite_fits = HashMap::new();
    let mut by_candidates: BTreeMap<Vec<TestId>, Vec<&Entry>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| changed.iter().any(|file| entry.may_be_in(file))) {
        let mut candidates = entry.candidates(&sources);
        if candidates.len() > 1 {
            let suite = entry.case.suite;
            candidates = best(candidates.into_iter().map(|id| {
                let fit = || suite_fit(&entries, suite, &files[id.0]);
                (*suite_fits.entry((suite, id.0)).or_insert_with(fit), id)
            }));
        }
        by_candidates.entry(candidates).or_default().push(entry);
    }
    let mut reported = HashMap::new();
    for (candidates, entries) in by_candidates {
        share_out(&entries, &candidates, files, &mut reported);
    }
    reported
}

/// Gives `entries` to the tests that all fit them equally well.
fn share_out(
    entries: &[&Entry],
    candidates: &[TestId],
    files: &[TestFile],
    reported: &mut HashMap<TestId, Reported>,
) {
    let name_of = |(file, index): TestId| &files[file].definitions[index].name;
    let is_plain_title =
        |id: TestId| matches!(name_of(id), Name::Titled { whole, .. } if !whole.has_parameters());
    // A title that one file repeats is reported in the order of the file.
    let is_in_order = entries.len() == candidates.len()
        && candidates.iter().all(|id| id.0 == candidates[0].0 && is_plain_title(*id));
    // If all ended alike, it does not matter which is which.
    let all_agree = entries.len() >= candidates.len()
        && entries.iter().all(|entry| entry.case.outcome == entries[0].case.outcome);
    for (position, id) in candidates.iter().copied().enumerate() {
        let own = if is_in_order { &entries[position..=position] } else { entries };
        // Several entries may be those of several tests, and not of one test's parameters.
        let has_parameters = candidates.len() == 1
            && match name_of(id) {
                Name::Function { .. } => own.iter().all(|it| it.case.class == own[0].case.class),
                // A title such as `%s` fits any entry that no other test has.
                Name::Titled { own, whole } => whole.has_parameters() && own.known_len() > 0,
            };
        let test = reported.entry(id).or_default();
        test.name = match name_of(id) {
            Name::Function { .. } => own[0].function.to_owned(),
            Name::Titled { .. } => own[0].case.name.clone(),
        };
        test.outcomes.extend(own.iter().map(|entry| entry.case.outcome));
        test.is_ambiguous |= !(is_in_order || all_agree || has_parameters);
    }
}
