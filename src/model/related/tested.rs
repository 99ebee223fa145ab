//! Which file a test is the test of, going by their names.

use std::collections::{HashMap, HashSet};

use crate::git::RepoPath;
use crate::model::role::{Role, role_of, tested_name};

/// Pairs of a test and its source file, where one of the two is among `changed`.
///
/// Of several sources with a test's name, the one whose folders are most like the test's is meant.
/// If that is a tie, none is.
pub fn pairs<'a>(
    changed: &'a [RepoPath],
    unchanged: impl Iterator<Item = &'a RepoPath>,
) -> Vec<(&'a RepoPath, &'a RepoPath)> {
    let mut namesakes: HashMap<_, Vec<&RepoPath>> =
        changed.iter().map(|path| (name_and_language(path), Vec::new())).collect();
    for path in changed.iter().chain(unchanged) {
        namesakes.entry(name_and_language(path)).and_modify(|paths| paths.push(path));
    }
    let changed: HashSet<&RepoPath> = changed.iter().collect();
    let mut pairs = Vec::new();
    for paths in namesakes.values() {
        let having = |role| Vec::from_iter(paths.iter().copied().filter(|it| role_of(it) == role));
        let sources = having(Role::Code);
        for test in having(Role::Test) {
            let mut ranked = Vec::from_iter(sources.iter().map(|it| (nearness(test, it), *it)));
            ranked.sort_by(|a, b| b.cmp(a));
            if let [(nearest, source), others @ ..] = &ranked[..]
                && others.first().is_none_or(|(next, _)| next < nearest)
                && (changed.contains(source) || changed.contains(test))
            {
                pairs.push((test, *source));
            }
        }
    }
    pairs.sort();
    pairs
}

/// `.ts` and `.tsx` are one language.
fn name_and_language(path: &RepoPath) -> (String, Option<String>) {
    let language =
        path.name().rsplit_once('.').map(|(_, end)| end.trim_end_matches('x').to_owned());
    (tested_name(path), language)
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
