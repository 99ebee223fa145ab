//! The beads that a commit names.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Tracker;
use super::export::Export;
use crate::git::Commit;
use crate::model::mentions;
use crate::support::error::Result;

pub fn in_commit(tracker: &Tracker, commit: &Commit) -> Result<BTreeSet<String>> {
    Ok(tracker
        .nearest()?
        .map(|(_, exports)| in_message(exports, &commit.message))
        .unwrap_or_default())
}

pub fn in_message(exports: &[Rc<Export>], message: &str) -> BTreeSet<String> {
    let naming = mentions::naming_part(message);
    let known =
        mentions::words(&naming).filter(|word| exports.iter().any(|export| export.has(word)));
    let mut named: BTreeSet<String> = known.map(str::to_owned).collect();
    for key in title_keys(message.lines().next().unwrap_or_default()) {
        for export in exports {
            let titled = |id: &&str| matches!(export.bead(id), Ok(Some(bead)) if bead.text("title").contains(&key));
            named.extend(export.holding(&key).filter(titled).map(str::to_owned));
        }
    }
    named
}

/// Whether a commit names beads by their titles, so that only the export can tell their ids.
pub fn names_by_title(commit: &Commit) -> bool {
    !title_keys(Commit::subject(&commit.message)).is_empty()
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

/// The words of `texts` that look like this tracker's ids, and that no export has.
///
/// Beside `shop-a1b`, `shop-z9z` does. `shop-keeper` is an ordinary word, unless it is set off as
/// ids are: `(shop-keeper)` or `[shop-keeper]`.
pub fn unexported_ids(
    tracker: &Tracker,
    texts: impl Iterator<Item = impl AsRef<str>>,
) -> Result<BTreeSet<String>> {
    let exports = tracker.every_export()?;
    let configured = tracker.configured_prefix();
    let exported =
        exports.iter().flat_map(|export| export.ids()).filter_map(|id| Some(split_id(id)?.0));
    let prefixes: BTreeSet<&str> = exported.chain(configured.as_deref()).collect();
    let mut ids = BTreeSet::new();
    for text in texts {
        let text = text.as_ref();
        let is_set_off =
            |word: &str| text.contains(&format!("({word})")) || text.contains(&format!("[{word}]"));
        ids.extend(mentions::in_branch(text, |word| {
            split_id(word).is_some_and(|(prefix, suffix)| {
                prefixes.contains(prefix)
                    && (suffix.contains(|c: char| c.is_ascii_digit()) || is_set_off(word))
            })
        }));
    }
    ids.retain(|id| exports.iter().all(|export| !export.has(id)));
    Ok(ids)
}

/// `shop-a1b.2` as `shop` and `a1b.2`; `None` if the word has not the shape of an id.
pub(super) fn split_id(word: &str) -> Option<(&str, &str)> {
    let (prefix, suffix) = word.rsplit_once('-')?;
    let mut parts = suffix.split('.');
    let is_own = parts
        .next()
        .is_some_and(|own| !own.is_empty() && own.chars().all(|c| c.is_ascii_alphanumeric()));
    (is_own && parts.all(|child| child.parse::<u32>().is_ok())).then_some((prefix, suffix))
}
