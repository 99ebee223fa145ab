//! The names that a change touches, and the search for them in other files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;

use super::syntax;
use crate::git::{RepoPath, lines};
use crate::model::role::{Role, is_picture, role_of};
use crate::support::error::{Context, Result};

/// A shorter name, such as `id`, means something else in every file. A longer word is data.
const NAME_LENGTHS: RangeInclusive<usize> = 3..=80;

/// A longer line is data, or is minified.
const LONGEST_LINE: usize = 1000;

/// What the change did to a name, from what matters least to its users to what matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    /// An added line uses it.
    UseAdded,
    /// A line that used it was rewritten or removed.
    UseEdited,
    /// The body of its definition was edited.
    Body,
    /// The line that defines it was rewritten or removed.
    Definition,
    /// It is the name of a file that was removed or moved.
    File,
}

#[derive(Debug)]
pub struct Name {
    pub touch: Touch,
    /// The changed file in which it was touched so.
    pub file: RepoPath,
}

#[derive(Default)]
pub struct Names {
    pub(super) touched: BTreeMap<Vec<u8>, Name>,
    /// Every name that a changed file defines, before or after the change.
    pub(super) defined: HashSet<Vec<u8>>,
    /// Both versions of each changed file.
    texts: HashMap<RepoPath, Vec<u8>>,
}

/// Whether a file is code, in which names are defined and used.
pub fn is_source(path: &RepoPath) -> bool {
    role_of(path) <= Role::Test && !is_picture(path)
}

/// The words by which other files import this one: its name up to the first dot, and its folder's.
pub fn import_words(path: &RepoPath) -> Vec<&[u8]> {
    let parts = path.bytes().rsplit_str("/").take(2);
    parts.filter_map(|part| part.split_str(".").next()).collect()
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.touched.is_empty()
    }

    pub fn add_removed_file(&mut self, path: &RepoPath) {
        self.add(import_words(path)[0], Touch::File, path);
    }

    /// Adds what differs between two versions of a source file. An absent version is empty.
    pub fn add_edits(&mut self, path: &RepoPath, old: &[u8], new: &[u8]) {
        let (old_lines, new_lines) = (lines::split(old), lines::split(new));
        self.texts.insert(path.clone(), [old, new].concat());
        let definitions =
            old_lines.iter().chain(&new_lines).filter_map(|it| syntax::defined_name(it));
        self.defined.extend(definitions.map(<[u8]>::to_vec));
        for edit in lines::diff(old, new) {
            for (side, range, touch) in
                [(&old_lines, edit.old, Touch::UseEdited), (&new_lines, edit.new, Touch::UseAdded)]
            {
                let code = Vec::from_iter(range.filter(|index| is_code(side[*index])));
                if let Some(name) = code.first().and_then(|at| syntax::enclosing_name(side, *at)) {
                    self.add(name, Touch::Body, path);
                }
                for line in code.into_iter().map(|index| side[index]) {
                    for word in syntax::words(line).filter(|word| is_distinctive(word, line)) {
                        self.add(word, touch, path);
                    }
                    if let (Touch::UseEdited, Some(name)) = (touch, syntax::defined_name(line)) {
                        self.add(name, Touch::Definition, path);
                    }
                }
            }
        }
    }

    /// Whether the changed file can mean the `word` of `definer`. `Cart` is taken on trust, but
    /// `getKey` may be a library's unless the file lies beside the definition or names its file.
    pub(super) fn may_mean(&self, word: &[u8], name: &Name, definer: &RepoPath) -> bool {
        word[0].is_ascii_uppercase()
            || name.file.parent() == definer.parent()
            || self
                .texts
                .get(&name.file)
                .is_some_and(|it| it.contains_str(import_words(definer)[0]))
    }

    /// A name keeps the touch that matters most.
    fn add(&mut self, text: &[u8], touch: Touch, path: &RepoPath) {
        let is_news = self.touched.get(text).is_none_or(|known| known.touch < touch);
        if is_news && NAME_LENGTHS.contains(&text.len()) {
            self.touched.insert(text.to_vec(), Name { touch, file: path.clone() });
        }
    }
}

/// True of `round_even` and `Cart`. A `close` or a `.Close` may be anybody's.
fn is_distinctive(word: &[u8], line: &[u8]) -> bool {
    syntax::is_compound(word)
        || (word[0].is_ascii_uppercase() && !line.contains_str([b".", word].concat()))
}

fn is_code(line: &[u8]) -> bool {
    (1..=LONGEST_LINE).contains(&line.trim_ascii().len()) && !syntax::is_comment(line)
}

/// What a line does with a word, from what a reviewer most wants to be shown to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Defines,
    Uses,
    /// As in `cart.total`, where the word may belong to any object.
    UsesAfterDot,
    Imports,
}

/// The best line on which a file has a word.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    pub word: &'a [u8],
    pub usage: Usage,
    pub line: usize,
}

/// Finds the names in a file, and the words by which it would import their files.
pub struct Searcher<'a> {
    words: Vec<&'a [u8]>,
    automaton: AhoCorasick,
}

impl<'a> Searcher<'a> {
    pub fn new(names: &'a Names) -> Result<Searcher<'a>> {
        let imports = names.touched.values().flat_map(|name| import_words(&name.file));
        let words: HashSet<&[u8]> =
            names.touched.keys().map(Vec::as_slice).chain(imports).collect();
        let words = Vec::from_iter(words.into_iter().filter(|word| !word.is_empty()));
        let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&words);
        Ok(Searcher {
            automaton: automaton.context("there are too many names to search for")?,
            words,
        })
    }

    pub fn sightings(&self, content: &[u8]) -> Vec<Sighting<'a>> {
        let mut best: HashMap<&[u8], Sighting> = HashMap::new();
        let mut lines = content.lines_with_terminator();
        let (mut text, mut line, mut line_end): (&[u8], _, _) = (b"", 0, 0);
        for found in self.automaton.find_iter(content) {
            let (before, after) = (&content[..found.start()], &content[found.end()..]);
            if before.last().into_iter().chain(after.first()).any(|it| syntax::is_word_byte(*it)) {
                continue;
            }
            while line_end <= found.start()
                && let Some(next) = lines.next()
            {
                (text, line, line_end) = (next, line + 1, line_end + next.len());
            }
            let word = self.words[found.pattern()];
            let usage = match () {
                _ if syntax::is_comment(text) => continue,
                _ if syntax::is_import(text) => Usage::Imports,
                _ if syntax::defined_name(text) == Some(word) => Usage::Defines,
                _ if before.ends_with(b".") => Usage::UsesAfterDot,
                _ => Usage::Uses,
            };
            if best.get(word).is_none_or(|known| usage < known.usage) {
                best.insert(word, Sighting { word, usage, line });
            }
        }
        let mut sightings = Vec::from_iter(best.into_values());
        sightings.sort_by_key(|sighting| sighting.word);
        sightings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(old: &str, new: &str) -> Names {
        let mut names = Names::default();
        names.add_edits(&RepoPath::new("totals.py"), old.as_bytes(), new.as_bytes());
        names
    }

    #[test]
    fn each_name_has_the_touch_that_matters_most() {
        let old =
            "def gone():\n    pass\nfar_away()\ndef total(prices):\n    return half_up(prices)\n";
        let new = "far_away()\ndef total(prices):\n    # in_words\n    return half_even(prices)\n";
        let names = of(old, new);
        let touches =
            names.touched.iter().map(|(text, it)| format!("{} {:?}", text.as_bstr(), it.touch));
        assert_eq!(
            Vec::from_iter(touches),
            ["gone Definition", "half_even UseAdded", "half_up UseEdited", "total Body"]
        );
    }

    #[test]
    fn only_a_whole_word_in_code_is_found_and_at_its_best_line() {
        let names = of("def größe():\n", "");
        let Ok(searcher) = Searcher::new(&names) else { panic!("no searcher") };
        let lines = |text: &str| {
            Vec::from_iter(searcher.sightings(text.as_bytes()).iter().map(|it| it.line))
        };
        assert_eq!(lines("die_größe größer\n# größe"), [0; 0]);
        assert_eq!(lines("import größe\r\na.größe\n\ngröße(1)"), [4]);
    }
}
