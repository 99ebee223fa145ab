//! Finding ids in commit messages and branch names. Ids have no fixed shape, so words are matched
//! against the ids that exist.

use std::collections::BTreeSet;

/// No id is made of more hyphenated pieces than this.
const MOST_PIECES: usize = 8;

/// The words that could be ids. `x-1.` ends a sentence, but `x-1.2` is one word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    words.map(|word| word.trim_matches(['.', '_', '-'])).filter(|word| !word.is_empty())
}

/// The words after which an id says what a commit is for, as in `Fixes shop-7`.
const CLOSING_WORDS: [&str; 11] = [
    "close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved", "ref",
    "refs",
];

/// The parts of a commit's message that can name its item: the subject, and the ids that come straight
/// after a trailer's key or a closing word. An id anywhere else is only mentioned.
///
/// A trailer counts in any paragraph, since one that `bd` appends hides them from git's parser.
pub fn naming_part(message: &str) -> String {
    let mut lines = message.trim_start().lines();
    let mut naming = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let mut is_naming = false;
        for (place, word) in line.split_whitespace().enumerate() {
            let bare = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            let may_be_id = bare.contains(|c: char| c.is_ascii_digit() || "-_".contains(c));
            if (place == 0 && word.ends_with(':')) || CLOSING_WORDS.contains(&bare.as_str()) {
                is_naming = true;
            } else if is_naming && may_be_id {
                naming += &format!("\n{word}");
            } else if bare != "and" {
                is_naming = false;
            }
        }
    }
    naming
}

/// The ids in a branch's name, as in `fix/shop-a1b-rounding`; the longest at each place.
pub fn in_branch<'a>(branch: &'a str, is_known: impl Fn(&'a str) -> bool) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for word in words(branch) {
        let ends: Vec<usize> =
            word.match_indices(['-', '_']).map(|(at, _)| at).chain([word.len()]).collect();
        let mut start = 0;
        while start < word.len() {
            let reachable: Vec<usize> =
                ends.iter().copied().filter(|end| *end >= start).take(MOST_PIECES).collect();
            let end = reachable.iter().rev().find(|end| is_known(&word[start..**end]));
            named.extend(end.map(|end| word[start..*end].to_owned()));
            start = end.unwrap_or(&reachable[0]) + 1;
        }
    }
    named
}

/// Every stretch of a branch's name that [`in_branch`] could take for an id.
pub fn pieces(branch: &str) -> Vec<&str> {
    let tried = std::cell::RefCell::new(Vec::new());
    in_branch(branch, |piece| {
        tried.borrow_mut().push(piece);
        false
    });
    tried.into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::for_all;

    #[test]
    fn a_full_stop_ends_a_word_only_at_its_end() {
        assert_eq!(words("(x-1.2), x-1.").collect::<Vec<_>>(), ["x-1.2", "x-1"]);
    }

    #[test]
    fn a_body_names_an_item_only_in_a_trailer_or_after_a_closing_word() {
        let message = "Round (x-1)\n\nUnlike x-2, this fixes x-3 and x-4. It fixes the typo of x-5.\n\
            Note: see x-6\n\nBead-Id: x-7, x-8\n";
        assert_eq!(naming_part(message), "Round (x-1)\nx-3\nx-4.\nx-7,\nx-8");
    }

    #[test]
    fn a_branch_names_the_longest_known_id_at_each_place() {
        let is_known = |id| ["shop-a", "shop-a-b", "cart-1"].contains(&id);
        let named = in_branch("fix/shop-a-b-and_cart-1-cart-12", is_known);
        assert_eq!(Vec::from_iter(named), ["cart-1", "shop-a-b"]);
    }

    #[test]
    fn whatever_a_branch_names_is_among_its_pieces() {
        for_all(500, "[abé/._-]{0,24}", |branch| {
            let named = in_branch(&branch, |piece| piece.len() % 3 == 0);
            assert!(named.iter().all(|id| pieces(&branch).contains(&id.as_str())));
        });
    }
}
