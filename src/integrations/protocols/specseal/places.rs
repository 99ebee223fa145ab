//! The files and lines that a report names, in its Location cells and its proof block.

use crate::model::review::LineRange;
use crate::support::markdown;

/// The files that the proof block says were opened; `None` if there is no such block.
pub fn in_proof(reply: &str) -> Option<Vec<String>> {
    let section = markdown::sections(reply, |title| markdown::name_of(title).starts_with("proof"))
        .pop()
        .map(|span| &reply[span]);
    let block = section.or_else(|| reply.rfind("📋").map(|at| &reply[at..]))?;
    let mut files = Vec::new();
    for line in
        claimed(block).filter(|line| !line.contains("none —") && !line.contains("NAME NOT IN TREE"))
    {
        let is_listing =
            ["· spec:", "· compared:"].iter().any(|label| line.trim_start().starts_with(label));
        let words: Vec<&str> = if is_listing {
            line.split([' ', ';', '`', '(', ')']).collect()
        } else {
            markdown::code_spans(line).collect()
        };
        files.extend(
            words
                .into_iter()
                .map(|word| word.trim_end_matches([',', '.']))
                .filter(|word| is_path(word))
                .map(str::to_owned),
        );
    }
    Some(files)
}

/// The lines of a proof block, less what runs from "not opened" to the next paragraph, item or label.
fn claimed(block: &str) -> impl Iterator<Item = &str> {
    let is_item =
        |line: &str| markdown::list_item(line).is_some() || line.trim_start().starts_with('·');
    let is_labelled = |line: &str| {
        line.split_once(':').is_some_and(|(label, _)| {
            label.chars().all(|c| c.is_alphabetic() || "*·- ".contains(c))
        })
    };
    // While passing over such a list: whether it began in an item.
    let mut unopened: Option<bool> = None;
    block.lines().filter_map(move |line| {
        unopened.take_if(|in_item| {
            line.trim().is_empty() || is_labelled(line) || (*in_item && is_item(line))
        });
        let claim = unopened.is_none().then_some(line)?;
        let Some(at) = claim.to_ascii_lowercase().find("not opened") else { return Some(claim) };
        unopened = Some(is_item(line));
        Some(&claim[..at])
    })
}

/// A word with an extension, and with a folder or a line unless that extension is a common one.
fn is_path(word: &str) -> bool {
    let (path, line) = LineRange::split_off(word);
    let extension = path
        .rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
        .map_or("", |(_, extension)| extension);
    let is_common =
        ["md", "py", "rs", "js", "ts", "go", "sh", "json", "yml", "yaml", "toml", "txt"]
            .contains(&extension);
    let is_plain = !path.starts_with(['/', '~'])
        && path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    is_plain
        && extension.chars().all(|c| c.is_ascii_alphabetic())
        && !extension.is_empty()
        && (is_common || line.is_some() || path.contains('/'))
}

/// The places in a Location cell: what is in backticks, or else the words that are paths.
pub fn in_cell(cell: &str) -> Vec<String> {
    let is_place = |word: &&str| {
        !word.contains(' ')
            && !word.starts_with(':')
            && (word.contains('/')
                || is_path(word.split('#').next().unwrap_or(word))
                || LineRange::split_off(word).1.is_some())
    };
    let words: Vec<&str> = if cell.contains('`') {
        markdown::code_spans(cell).collect()
    } else {
        cell.split_whitespace().map(|word| word.trim_end_matches([',', ';'])).collect()
    };
    // `path#unit` and `path::test` name a part of a file.
    let places = words
        .into_iter()
        .filter(is_place)
        .filter_map(|place| place.split('#').next()?.split("::").next());
    // A folder only says where else to look.
    let (folders, files): (Vec<&str>, Vec<&str>) = places.partition(|place| place.ends_with('/'));
    if files.is_empty() { folders } else { files }.into_iter().flat_map(each_line).collect()
}

/// `path:57,65` as two places.
fn each_line(place: &str) -> Vec<String> {
    let (path, first) = LineRange::split_off(place);
    let later = place[path.len()..]
        .split(',')
        .skip(1)
        .filter(|_| first.is_some())
        .filter_map(LineRange::parse);
    std::iter::once(place.to_owned()).chain(later.map(|lines| format!("{path}:{lines}"))).collect()
}
