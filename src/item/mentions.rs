//! The beads that a commit or a branch names. Ids have no fixed shape, so words are matched
//! against the ids that exist.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Tracker;
use super::export::Export;
use crate::error::Result;
use crate::git::Commit;

/// No id is made of more hyphenated pieces than this.
const MOST_PIECES: usize = 8;

/// The words that could be ids. `x-1.` ends a sentence, but `x-1.2` is one word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    words.map(|word| word.trim_matches(['.', '_', '-'])).filter(|word| !word.is_empty())
}

pub fn in_commit(tracker: &Tracker, commit: &Commit) -> Result<BTreeSet<String>> {
    Ok(tracker
        .nearest()?
        .map(|(_, exports)| in_message(exports, &commit.message))
        .unwrap_or_default())
}

/// The whole message is searched: a paragraph that `bd` appends hides trailers from git's parser.
pub(super) fn in_message(exports: &[Rc<Export>], message: &str) -> BTreeSet<String> {
    let known = words(message).filter(|word| exports.iter().any(|export| export.has(word)));
    let mut named: BTreeSet<String> = known.map(str::to_owned).collect();
    for key in title_keys(message.lines().next().unwrap_or_default()) {
        for export in exports {
            let titled = |id: &&str| matches!(export.bead(id), Ok(Some(bead)) if bead.text("title").contains(&key));
            named.extend(export.holding(&key).filter(titled).map(str::to_owned));
        }
    }
    named
}

/// `[KEY] … (.5+.6)` names the beads with `[KEY.5]` and `[KEY.6]` in their titles.
fn title_keys(subject: &str) -> Vec<String> {
    let within = |open: char, close: char| {
        subject.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
    };
    let Some(key) = within('[', ']').next() else { return Vec::new() };
    let is_number = |word: &&str| {
        word.len() > 1
            && word.starts_with('.')
            && word.chars().all(|c| c == '.' || c.is_ascii_digit())
    };
    within('(', ')')
        .flat_map(|list| list.split(['+', ',', ' ']))
        .filter(is_number)
        .map(|number| format!("[{key}{number}]"))
        .collect()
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
