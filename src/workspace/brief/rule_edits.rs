//! Noticing that a change edits the rules that it is judged by.

use crate::change::File;
use crate::git::{Files, RepoPath};
use crate::integrations::items::beadloom::Beadloom;
use crate::model::SETTINGS_FILE;
use crate::model::brief::BriefInput;
use crate::model::finding::FindingKind;
use crate::model::scope::Node;
use crate::support::error::Result;
use crate::support::lookup::Lookup;
use crate::support::text;
use crate::workspace::settings::Settings;
use crate::workspace::subject::Subject;

pub fn add(subject: &Subject, input: &mut BriefInput) -> Result<()> {
    let Ok(change) = &subject.change else { return Ok(()) };
    let is_settings = |path: &&RepoPath| path.matches(SETTINGS_FILE);
    let is_rule = |path: &&RepoPath| {
        is_settings(path) || path.name() == ".gitattributes" || Beadloom::governs(path)
    };
    let edited: Vec<&RepoPath> = change.files.iter().map(File::path).filter(is_rule).collect();
    if edited.is_empty() {
        return Ok(());
    }
    let policy = &subject.project.policy;
    let mut unreadable = Vec::new();
    input.nodes_after_change = Beadloom(&change.after).nodes(&change.after, &mut unreadable)?;
    match &policy.proposed {
        Lookup::Found(settings) => input.nodes_after_change.extend(settings.nodes.clone()),
        Lookup::Absent => {}
        Lookup::Unreadable(error) => unreadable.push(error.clone()),
    }
    input
        .findings
        .extend(unreadable.iter().map(|error| FindingKind::UnreadableInput.because(error)));

    let without_nodes = |settings: &Settings| Settings { nodes: Vec::new(), ..settings.clone() };
    let is_scope_map = |path: &&RepoPath| match (&policy.at_base, policy.proposed.found()) {
        (Some(old), Some(new)) if is_settings(path) => without_nodes(old) == without_nodes(new),
        _ => Beadloom::is_graph(path),
    };
    let before = &subject.project.specification(&change.after)?.nodes;
    if edited.iter().all(is_scope_map)
        && only_maps_new_files(before, &input.nodes_after_change, &change.before)?
    {
        return Ok(());
    }
    let applied = match policy.at_base.is_none() && edited.iter().any(is_settings) {
        true => "the base has no settings that can be followed, so this brief follows the nearest",
        false => "this brief follows the base's rules",
    };
    input.findings.push(
        FindingKind::RulesEdited.because(format!("{}; {applied}", text::some_of(edited, 10))),
    );
    Ok(())
}

/// Whether `after` is `before` with more nodes, none of which covers a file that the base has.
fn only_maps_new_files(before: &[Node], after: &[Node], base: &Files) -> Result<bool> {
    let (kept, added): (Vec<&Node>, Vec<&Node>) =
        after.iter().partition(|node| before.iter().any(|old| old.id == node.id));
    if added.is_empty() || !kept.into_iter().eq(before) {
        return Ok(false);
    }
    for source in added.into_iter().flat_map(Node::covered) {
        if base.exists(&source)? || !base.children(&source)?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}
