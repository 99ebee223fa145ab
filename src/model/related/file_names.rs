//! What a file's name tells: its kind, and which changed file it is named like.

use std::collections::{HashMap, HashSet};

use super::terms::{Role, Terms};
use crate::git::RepoPath;
use crate::support::decode;

const DOCUMENTS: [&[u8]; 6] = [b"adoc", b"html", b"md", b"mdx", b"rst", b"txt"];
const MEDIA: [&[u8]; 14] = [
    b"gif", b"gz", b"ico", b"jar", b"jpeg", b"jpg", b"mov", b"mp4", b"pdf", b"png", b"ttf",
    b"webp", b"woff2", b"zip",
];
const TEST_WORDS: [&str; 4] = ["spec", "specs", "test", "tests"];

/// The name's two parts, around its last dot. A leading dot is part of the stem.
fn split(path: &RepoPath) -> (&[u8], &[u8]) {
    let name = path.bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    match name.iter().rposition(|byte| *byte == b'.') {
        Some(dot @ 1..) => (&name[..dot], &name[dot + 1..]),
        _ => (name, b""),
    }
}

pub fn stem(path: &RepoPath) -> &[u8] {
    split(path).0
}

pub fn is_document(path: &RepoPath) -> bool {
    DOCUMENTS.contains(&split(path).1)
}

/// Whether it is a picture, a font or an archive, which has no text to search.
pub fn is_media(path: &RepoPath) -> bool {
    MEDIA.contains(&split(path).1)
}

/// `json`, `reader` and `test` for `JsonReaderTest` and for `json_reader.test`.
fn parts(name: &[u8]) -> Vec<String> {
    let is_boundary = |a: &u8, b: &u8| !a.is_ascii_uppercase() && b.is_ascii_uppercase();
    name.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .flat_map(|word| word.chunk_by(move |a, b| !is_boundary(a, b)))
        .map(|part| decode::lossy(part).to_lowercase())
        .collect()
}

/// A name, less the words that mark a test.
struct Name {
    parts: Vec<String>,
    is_test: bool,
}

impl Name {
    fn of(path: &RepoPath) -> Name {
        let mut parts = parts(stem(path));
        let all = parts.len();
        parts.retain(|part| !TEST_WORDS.contains(&part.as_str()));
        Name { is_test: parts.len() < all, parts }
    }
}

/// How one unchanged file's name relates to the change.
#[derive(Clone, Debug, Default)]
pub struct Naming<'a> {
    /// The changed file whose name is most like this one.
    pub like: Option<&'a RepoPath>,
    /// From 0 to 1, which is for names that differ only in a mark such as `_test`.
    pub likeness: f64,
    /// Whether it is named as the test of that file.
    pub is_its_test: bool,
    /// Above 0 if the edited lines have this name; 1 if no other file bears it.
    pub mention: f64,
    /// Whether it has the extension of some changed code.
    pub is_same_language: bool,
}

/// One [`Naming`] for each of the `unchanged` files.
pub fn compare<'a>(
    changed: &'a [RepoPath],
    unchanged: &[&RepoPath],
    terms: &Terms,
) -> Vec<Naming<'a>> {
    let changed_names: Vec<Name> = changed.iter().map(Name::of).collect();
    let names: Vec<Name> = unchanged.iter().map(|path| Name::of(path)).collect();
    let mut files_with_part: HashMap<&str, f64> = HashMap::new();
    for part in names.iter().chain(&changed_names).flat_map(|name| &name.parts) {
        *files_with_part.entry(part).or_default() += 1.0;
    }
    let mut changed_with_part: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, name) in changed_names.iter().enumerate() {
        for part in &name.parts {
            changed_with_part.entry(part).or_default().push(index);
        }
    }
    let code = changed.iter().filter(|path| !is_document(path));
    let languages: HashSet<&[u8]> = code.map(|path| split(path).1).collect();

    let mut namings = Vec::with_capacity(names.len());
    for ((path, name), mention) in unchanged.iter().zip(&names).zip(mentions(&names, terms)) {
        let is_same_language = languages.contains(split(path).1);
        let mut naming = Naming { mention, is_same_language, ..Naming::default() };
        let sharing = name.parts.iter().filter_map(|part| changed_with_part.get(part.as_str()));
        for &index in sharing.flatten() {
            let other = &changed_names[index];
            let likeness = likeness(name, other, &files_with_part);
            if likeness > naming.likeness {
                (naming.like, naming.likeness) = (Some(&changed[index]), likeness);
                naming.is_its_test = name.is_test && !other.is_test && name.parts == other.parts;
            }
        }
        namings.push(naming);
    }
    namings
}

/// The share of two names' parts that both have, where a rare part counts for more.
fn likeness(a: &Name, b: &Name, files_with_part: &HashMap<&str, f64>) -> f64 {
    let weight = |part: &String| 1.0 / files_with_part[part.as_str()].sqrt();
    let shared: f64 = a.parts.iter().filter(|part| b.parts.contains(part)).map(weight).sum();
    let only_b = b.parts.iter().filter(|part| !a.parts.contains(part));
    shared / a.parts.iter().chain(only_b).map(weight).sum::<f64>()
}

/// [`Naming::mention`] for each name. `JsonReader` in an edited line names `json_reader.go`.
fn mentions(names: &[Name], terms: &Terms) -> Vec<f64> {
    let edited = terms
        .all
        .iter()
        .filter(|term| !matches!(term.role, Role::Nearby | Role::FileName | Role::RemovedLine));
    let mut bearers: HashMap<Vec<String>, Vec<usize>> =
        edited.map(|term| (parts(&term.text), Vec::new())).collect();
    for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_test) {
        if let Some(files) = bearers.get_mut(&name.parts).filter(|_| !name.parts.is_empty()) {
            files.push(index);
        }
    }
    let mut mentions = vec![0.0; names.len()];
    for files in bearers.values() {
        for &index in files {
            mentions[index] = 1.0 / (files.len() as f64).sqrt();
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_known_by_any_usual_name() {
        let changed = [RepoPath::new("src/json_reader.py")];
        let is_its_test = |path: &str| {
            compare(&changed, &[&RepoPath::new(path)], &Terms::default())[0].is_its_test
        };
        for path in ["test_json_reader.py", "JsonReaderTest.java", "a/json-reader.spec.ts"] {
            assert!(is_its_test(path), "{path}");
        }
        for path in ["lib/json_reader.py", "test_json.py", "test.py", ".json"] {
            assert!(!is_its_test(path), "{path}");
        }
    }

    #[test]
    fn an_edited_line_names_a_file_in_another_case() {
        let (changed, mut terms) = ([RepoPath::new("main.go")], Terms::default());
        terms.add_edits(&changed[0], b"", b"x := JsonReader{}\n");
        let paths = ["json_reader.go", "json.go"].map(RepoPath::new);
        let namings = compare(&changed, &paths.each_ref(), &terms);
        assert_eq!([namings[0].mention, namings[1].mention], [1.0, 0.0]);
    }
}
