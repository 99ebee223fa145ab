//! A name that a review states as fact has to be in the tree.

use std::collections::BTreeSet;

use super::words::ROOT;
use crate::git::RepoPath;
use crate::model::judging::{Case, Objections};
use crate::support::markdown;

const EXEMPTION: &str = "NAME NOT IN TREE";

pub fn check(text: &str, case: &Case, objections: &mut Objections) {
    let lines = markdown::lines(text);
    let claims = lines.iter().filter(|line| !line.fenced && !line.text.contains(EXEMPTION));
    let names: BTreeSet<&str> =
        claims.flat_map(|line| markdown::code_spans(line.text)).flat_map(compound_names).collect();
    // A record that names a thing is no evidence that the thing exists.
    for name in
        case.tree.lacks(names.into_iter().map(str::to_owned).collect(), &RepoPath::new(ROOT))
    {
        objections.refuse(
            "name-not-in-tree",
            format!(
                "`{name}` is nowhere in the tree; correct it, or write {EXEMPTION} on its line"
            ),
        );
    }
}

/// The parts with an underscore, where the whole span is a name such as `a_b`, `a.b_c` or `a_b()`.
fn compound_names(span: &str) -> Vec<&str> {
    let parts: Vec<&str> =
        span.trim_end_matches("()").split("::").flat_map(|part| part.split('.')).collect();
    let is_identifier = |part: &&str| {
        !part.is_empty()
            && !part.starts_with(|c: char| c.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    match parts.iter().all(is_identifier) {
        true => parts
            .into_iter()
            .filter(|part| part.contains('_') && part.contains(char::is_alphanumeric))
            .collect(),
        false => Vec::new(),
    }
}
