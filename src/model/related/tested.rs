//! Which file a test is the test of, going by their names.

use std::collections::{HashMap, HashSet};

use crate::git::RepoPath;
use crate::model::role::{Role, role_of, tested_name};

/// Pairs of a test and its source file, where one of the two is among `changed`.
///
/// A changed test that no source is named like is about the source with the longest start of its name,
/// as `init_embedded_test.go` is about `init.go`. Of several sources with one name, the one whose folders
/// are most like the test's is meant. If that is a tie, none is.
pub fn pairs<'a>(
    changed: &'a [RepoPath],
    unchanged: impl Iterator<Item = &'a RepoPath>,
) -> Vec<(&'a RepoPath, &'a RepoPath)> {
    let mut namesakes: HashMap<Name, Vec<&RepoPath>> =
        changed.iter().flat_map(starts_of_name).map(|name| (name, Vec::new())).collect();
    for path in changed.iter().chain(unchanged) {
        namesakes.entry(name_and_language(path)).and_modify(|paths| paths.push(path));
    }
    let changed: HashSet<&RepoPath> = changed.iter().collect();
    let sources = |name: &Name| -> Vec<&RepoPath> {
        let all = namesakes.get(name).into_iter().flatten().copied();
        all.filter(|it| role_of(it) == Role::Code).collect()
    };
    let mut pairs = Vec::new();
    for &test in namesakes.values().flatten().filter(|it| role_of(it) == Role::Test) {
        let names = if changed.contains(test) {
            starts_of_name(test)
        } else {
            vec![name_and_language(test)]
        };
        let found = names.iter().map(sources).find(|it| !it.is_empty()).unwrap_or_default();
        let mut ranked = Vec::from_iter(found.into_iter().map(|it| (nearness(test, it), it)));
        ranked.sort_by(|a, b| b.cmp(a));
        if let [(nearest, source), others @ ..] = &ranked[..]
            && others.first().is_none_or(|(next, _)| next < nearest)
            && (changed.contains(source) || changed.contains(test))
        {
            pairs.push((test, *source));
        }
    }
    pairs.sort();
    pairs
}

/// What a test and its source have in common: a name without the words for "test", and a language.
type Name = (String, Option<String>);

/// `.ts` and `.tsx` are one language.
fn name_and_language(path: &RepoPath) -> Name {
    let language =
        path.name().rsplit_once('.').map(|(_, end)| end.trim_end_matches('x').to_owned());
    (tested_name(path), language)
}

/// The whole name, and then each shorter run of its first words.
fn starts_of_name(path: &RepoPath) -> Vec<Name> {
    let (file, (whole, language)) = (path.name(), name_and_language(path));
    let ends = file.rmatch_indices(|c: char| "_.-".contains(c) || c.is_uppercase());
    let starts = ends.map(|(end, _)| tested_name(&RepoPath::new(format!("{}.", &file[..end]))));
    let names = [whole].into_iter().chain(starts.filter(|name| !name.is_empty()));
    names.map(|name| (name, language.clone())).collect()
}

/// Whether the two share a folder, and how many folder names they have in common.
fn nearness(test: &RepoPath, source: &RepoPath) -> (bool, usize) {
    let (test, source) = (test.parent(), source.parent());
    (test == source, source.parts().filter(|part| test.parts().any(|it| it == *part)).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_test_of_one_side_of_a_file_leads_to_that_file() {
        let sources = ["init.go", "init_team.go", "in.go", "JsonArray.java", "Json.java"];
        let sources = sources.map(RepoPath::new);
        for (test, source) in [
            ("init_embedded_test.go", "init.go"),
            ("init_team_sync_test.go", "init_team.go"),
            ("JsonArrayAsListTest.java", "JsonArray.java"),
        ] {
            let changed = [RepoPath::new(test)];
            assert_eq!(pairs(&changed, sources.iter()), [(&changed[0], &RepoPath::new(source))]);
        }
        assert_eq!(pairs(&sources[..1], [RepoPath::new("init_embedded_test.go")].iter()), []);
    }

    #[test]
    fn a_namesakes_test_is_not_this_files() {
        let changed = [RepoPath::new("src/cart/index.ts")];
        let others = [
            "src/user/index.ts",
            "test/user/index.test.ts",
            "test/cart/index.test.tsx",
            "test/index.py",
        ]
        .map(RepoPath::new);
        assert_eq!(pairs(&changed, others.iter()), [(&others[2], &changed[0])]);
    }
}
