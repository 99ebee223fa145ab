//! The beads that a commit names.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Export, Tracker};
use crate::git::Commit;
use crate::model::mentions;
use crate::support::error::Result;

pub fn in_commit(tracker: &Tracker, commit: &Commit) -> Result<BTreeSet<String>> {
    Ok(tracker
        .nearest()?
        .map(|(_, exports)| in_message(exports, &commit.message))
        .unwrap_or_default())
}

/// The whole message is searched: a paragraph that `bd` appends hides trailers from git's parser.
pub fn in_message(exports: &[Rc<Export>], message: &str) -> BTreeSet<String> {
    let known =
        mentions::words(message).filter(|word| exports.iter().any(|export| export.has(word)));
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
