//! The words and lines of a change that are worth searching the tree for.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use bstr::ByteSlice;

use super::{file_names, syntax};
use crate::git::{RepoPath, lines};

const WORD_LENGTHS: RangeInclusive<usize> = 3..=80;

/// A shorter line, such as `return nil`, is in every file.
const LINE_LENGTHS: RangeInclusive<usize> = 12..=400;

/// The lines on each side of an edit that a patch shows.
const CONTEXT: usize = 3;

/// How a term figures in the change, from the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It is in an unchanged line beside an edit.
    Nearby,
    /// It is in an edited comment or document.
    Prose,
    /// A changed file is named so.
    FileName,
    /// It is in an edited line of code.
    Edited,
    /// It is a whole line that the change removed or rewrote.
    RemovedLine,
    /// The change took its last use out of a file.
    Dropped,
    /// The change altered or removed its definition.
    Altered,
}

#[derive(Debug)]
pub struct Term {
    pub text: Vec<u8>,
    pub role: Role,
    /// The changed file in which it has that role.
    pub file: RepoPath,
}

impl Term {
    /// Whether it is surely code, and not a word that two files share because both are in English.
    pub fn is_distinctive(&self) -> bool {
        matches!(self.role, Role::Altered | Role::RemovedLine) || syntax::is_compound(&self.text)
    }

    pub fn is_in(&self, line: &[u8]) -> bool {
        match self.role {
            Role::RemovedLine => line.trim_ascii() == self.text,
            _ => syntax::words(line).any(|word| word == self.text),
        }
    }
}

#[derive(Default)]
pub struct Terms {
    pub(super) all: Vec<Term>,
    /// Each text's place in `all`.
    places: HashMap<Vec<u8>, usize>,
}

impl Terms {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Adds the name of a changed file, by which other files import it.
    pub fn add_name(&mut self, path: &RepoPath) {
        self.add_stem(path, Role::FileName);
    }

    /// The same for a file that is no longer there, which breaks those imports.
    pub fn add_vacated_name(&mut self, path: &RepoPath) {
        self.add_stem(path, Role::Altered);
    }

    fn add_stem(&mut self, path: &RepoPath, role: Role) {
        let stem = file_names::stem(path);
        if syntax::words(stem).next() == Some(stem) && !file_names::is_document(path) {
            self.add_word(stem, role, path);
        }
    }

    /// Adds what differs between two versions of a file. An absent version is empty.
    pub fn add_edits(&mut self, path: &RepoPath, old: &[u8], new: &[u8]) {
        let (old_lines, new_lines) = (lines::split(old), lines::split(new));
        let is_document = file_names::is_document(path);
        let is_code = |line: &[u8]| !is_document && !syntax::is_comment(line);
        let words_left: HashSet<&[u8]> = syntax::words(new).collect();
        for edit in lines::diff(old, new) {
            let (removed, added) = (&old_lines[edit.old.clone()], &new_lines[edit.new.clone()]);
            for line in removed.iter().chain(added) {
                let is_code = is_code(line);
                for word in syntax::words(line) {
                    let role = match is_code {
                        false => Role::Prose,
                        true if words_left.contains(word) => Role::Edited,
                        true => Role::Dropped,
                    };
                    self.add_word(word, role, path);
                }
            }
            if is_document {
                continue;
            }
            let (side, range) = match removed.is_empty() {
                true => (&new_lines, edit.new.clone()),
                false => (&old_lines, edit.old.clone()),
            };
            let first = range.into_iter().find(|index| !side[*index].trim_ascii().is_empty());
            let enclosing = first.and_then(|index| syntax::enclosing_name(side, index));
            let defined = removed.iter().filter_map(|line| syntax::defined_name(line));
            for name in defined.chain(enclosing) {
                self.add_word(name, Role::Altered, path);
            }
            self.add_removed_lines(path, removed, added);
            let above = old_lines[..edit.old.start].iter().rev().take(CONTEXT);
            let below = old_lines[edit.old.end..].iter().take(CONTEXT);
            for line in above.chain(below).filter(|line| is_code(line)) {
                syntax::words(line).for_each(|word| self.add_word(word, Role::Nearby, path));
            }
        }
    }

    fn add_removed_lines(&mut self, path: &RepoPath, removed: &[&[u8]], added: &[&[u8]]) {
        let only_indented: HashSet<&[u8]> = added.iter().map(|line| line.trim_ascii()).collect();
        for line in removed.iter().map(|line| line.trim_ascii()) {
            let is_one_word = syntax::words(line).next() == Some(line);
            if LINE_LENGTHS.contains(&line.len()) && !is_one_word && !only_indented.contains(line) {
                self.add(line, Role::RemovedLine, path);
            }
        }
    }

    fn add_word(&mut self, word: &[u8], role: Role, path: &RepoPath) {
        if WORD_LENGTHS.contains(&word.len()) && !word[0].is_ascii_digit() {
            self.add(word, role, path);
        }
    }

    /// A term keeps the most telling of its roles.
    fn add(&mut self, text: &[u8], role: Role, path: &RepoPath) {
        let term = || Term { text: text.to_vec(), role, file: path.clone() };
        match self.places.get(text) {
            Some(&place) if self.all[place].role < role => self.all[place] = term(),
            Some(_) => {}
            None => {
                self.places.insert(text.to_vec(), self.all.len());
                self.all.push(term());
            }
        }
    }
}

/// Finds terms in a file, at a cost that does not grow with their number.
pub struct Searcher<'a> {
    terms: &'a Terms,
    /// How many of the rare terms have each [`sketch`]. It spares nearly all words the hash table.
    sketches: Vec<AtomicU32>,
    /// For each term, how many of the files so far have had it.
    files_with: Vec<AtomicUsize>,
    has_lines: bool,
}

/// A term that more files have tells nothing, and is no longer looked for.
const MOST_FILES_WITH_TERM: usize = 1000;

/// A hash of a text's length and three of its bytes. The text is not empty.
fn sketch(text: &[u8]) -> usize {
    let len = text.len();
    let (first, middle, last) = (text[0] as usize, text[len / 2] as usize, text[len - 1] as usize);
    ((first << 9) ^ (middle * 1021) ^ last ^ (len << 5)) & 0xffff
}

impl<'a> Searcher<'a> {
    pub fn new(terms: &'a Terms) -> Searcher<'a> {
        let mut sketches: Vec<AtomicU32> = (0..1 << 16).map(|_| AtomicU32::new(0)).collect();
        for term in &terms.all {
            *sketches[sketch(&term.text)].get_mut() += 1;
        }
        let files_with = terms.all.iter().map(|_| AtomicUsize::new(0)).collect();
        let has_lines = terms.all.iter().any(|term| term.role == Role::RemovedLine);
        Searcher { terms, sketches, files_with, has_lines }
    }

    pub fn is_rare(&self, place: usize) -> bool {
        self.files_with[place].load(Relaxed) <= MOST_FILES_WITH_TERM
    }

    /// The places of the rare terms that `content` has, in order and each once.
    pub fn terms_in(&self, content: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        let mut look_up = |text: &[u8]| {
            if self.sketches[sketch(text)].load(Relaxed) > 0 {
                found.extend(self.terms.places.get(text));
            }
        };
        for word in syntax::words(content) {
            look_up(word);
        }
        if self.has_lines {
            content
                .lines()
                .map(<[u8]>::trim_ascii)
                .filter(|line| !line.is_empty())
                .for_each(look_up);
        }
        found.sort_unstable();
        found.dedup();
        found.retain(|place| self.is_rare(*place));
        for place in &found {
            if self.files_with[*place].fetch_add(1, Relaxed) == MOST_FILES_WITH_TERM {
                self.sketches[sketch(&self.terms.all[*place].text)].fetch_sub(1, Relaxed);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(path: &str, old: &str, new: &str) -> Terms {
        let mut terms = Terms::default();
        terms.add_edits(&RepoPath::new(path), old.as_bytes(), new.as_bytes());
        terms
    }

    fn role(terms: &Terms, text: &str) -> Option<Role> {
        terms.places.get(text.as_bytes()).map(|place| terms.all[*place].role)
    }

    #[test]
    fn each_word_gets_its_most_telling_role() {
        let old =
            "far_away()\n\n\n\ndef total(prices):\n    check(prices)\n    return half_up(prices)\n";
        let new = old.replace("    return half_up", "    # ties\n    return half_even");
        let terms = of("totals.py", old, &new);
        for (text, expected) in [
            ("total", Some(Role::Altered)),
            ("half_up", Some(Role::Dropped)),
            ("return half_up(prices)", Some(Role::RemovedLine)),
            ("half_even", Some(Role::Edited)),
            ("prices", Some(Role::Edited)),
            ("ties", Some(Role::Prose)),
            ("check", Some(Role::Nearby)),
            ("far_away", None),
        ] {
            assert_eq!(role(&terms, text), expected, "{text}");
        }
    }

    #[test]
    fn a_document_defines_nothing() {
        let terms = of("notes.md", "def total(prices):\n", "");
        assert!(terms.count() > 0 && terms.all.iter().all(|term| term.role == Role::Prose));
    }

    #[test]
    fn only_whole_words_and_whole_lines_are_found() {
        let terms = of("a.py", "größe(1) + 22222\n", "");
        let found = |text: &str| Searcher::new(&terms).terms_in(text.as_bytes()).len();
        assert_eq!(found("die_größe größer"), 0);
        assert_eq!(found("x = größe(1) + 22222"), 1);
        assert_eq!(found("\tgröße(1) + 22222\r\n"), 2);
    }

    #[test]
    fn the_searcher_agrees_with_a_plain_search_on_any_bytes() {
        let pieces: [&[u8]; 14] = [
            b"def ", b"func (", b"pub(", b"total", b"a_b", b"(", b")", b" {", b"\n", b"\r\n",
            b"  ", b"#", b"=", b"\xff",
        ];
        let mut random = fastrand::Rng::with_seed(12);
        let mut text = || -> Vec<u8> {
            (0..random.usize(..40)).flat_map(|_| pieces[random.usize(..14)]).copied().collect()
        };
        for _ in 0..500 {
            let (old, new, mut terms) = (text(), text(), Terms::default());
            terms.add_edits(&RepoPath::new("a.c"), &old, &new);
            let has = |place: &usize| old.lines().any(|line| terms.all[*place].is_in(line));
            let expected: Vec<usize> = (0..terms.count()).filter(has).collect();
            assert_eq!(Searcher::new(&terms).terms_in(&old), expected, "{:?}", old.as_bstr());
        }
    }
}
