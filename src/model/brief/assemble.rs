//! Putting the brief together, and deciding its findings.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Brief, Channel, Criterion, Details, Document, DocumentKind, DocumentState, Scenario};
use crate::model::changed_file::ChangedFile;
use crate::model::finding::{Finding, FindingKind};
use crate::model::scope::{Declaration, Node, ScopeMap};
use crate::support::text;

/// What [`assemble_brief`] works from. Start from `default()` and set the fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct BriefInput {
    /// The item's id.
    pub bead: String,
    /// Its title.
    pub title: String,
    /// Its description. A `refs:` line here declares the scope.
    pub description: String,
    /// Its acceptance criteria.
    pub criteria: Vec<String>,
    /// The scope map at the base.
    pub nodes: Vec<Node>,
    /// The base, by name.
    pub base_ref: String,
    /// `None` if the change could not be measured.
    pub changed: Option<Vec<ChangedFile>>,
    /// The scenarios that are bound to the item.
    pub scenarios: Vec<Scenario>,
    /// From [`reachability_of`](crate::reachability_of).
    pub reachability: Vec<Channel>,
    /// The scope that is declared in text which is not handed over, or by the beads it reviews.
    pub(crate) declared: Declaration,
    /// Whether this kind of item has no means to declare a scope, or to bind a scenario.
    pub(crate) scope_is_optional: bool,
    pub(crate) scenarios_are_optional: bool,
    pub(crate) nodes_after_change: Vec<Node>,
    /// The work item's key, and each of its documents.
    pub(crate) planning: Vec<(String, String)>,
    /// The documents that the items cite, and the nearest READMEs.
    pub(crate) found_documents: Vec<Document>,
    /// The documents that are missing or withheld.
    pub(crate) unavailable: HashMap<String, DocumentState>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) excuse: Vec<FindingKind>,
    pub(crate) details: Details,
}

impl BriefInput {
    fn ids(&self) -> Vec<&String> {
        let later = self.details.items.iter().skip(1).map(|item| &item.id);
        std::iter::once(&self.bead).chain(later).collect()
    }
}

/// Builds the brief. It needs no repository, and is never given the account.
pub fn assemble_brief(mut input: BriefInput) -> Brief {
    let map = ScopeMap::new(&input.nodes, &input.nodes_after_change);
    input.declared.extend(&Declaration::read([input.title.as_str(), &input.description]));
    let declared: BTreeSet<String> = input.declared.refs.iter().cloned().collect();
    let (refs, unknown_refs): (Vec<String>, Vec<String>) =
        declared.into_iter().partition(|id| map.node(id).is_some());
    let scope = map.expand(&refs);

    let outside = place_files(&mut input, &map, &scope);
    let docs = documents(&input, &map, &scope);
    let mut findings = std::mem::take(&mut input.findings);
    findings.extend(scope_findings(&input, &map, &unknown_refs));
    findings.extend(change_findings(&input, &outside));
    let missing: Vec<&String> = docs
        .iter()
        .filter(|doc| doc.state == DocumentState::Missing)
        .map(|doc| &doc.path)
        .collect();
    findings.extend(
        (!missing.is_empty())
            .then(|| FindingKind::MissingDocument.because(text::some_of(missing, 10))),
    );
    if input.scenarios.is_empty() && !input.scenarios_are_optional {
        let searched = input
            .details
            .scenario_search
            .iter()
            .map(|search| format!(" in {}", text::count(search.files, "feature file")));
        findings.push(FindingKind::NoBoundScenario.because(format!(
            "no scenario is tagged {}{}",
            text::some_of(input.ids().iter().map(|id| format!("@bead:{id}")), 5),
            searched.collect::<String>()
        )));
    }
    findings.sort();
    findings.dedup();
    let (excused, findings): (Vec<Finding>, Vec<Finding>) =
        findings.into_iter().partition(|finding| input.excuse.contains(&finding.kind));

    Brief {
        assignment: format!("{}\n\n{}", input.title, input.description).trim().to_owned(),
        criteria: input
            .criteria
            .into_iter()
            .zip(1..)
            .map(|(text, index)| Criterion { index, text })
            .collect(),
        refs: scope.iter().map(|id| (*id).to_owned()).collect(),
        scope_map_nodes: map.len(),
        change_measured: input.changed.is_some(),
        changed: input.changed.unwrap_or_default(),
        findings: findings.iter().map(Finding::to_string).collect(),
        excused: excused.iter().map(Finding::to_string).collect(),
        bead: input.bead,
        title: input.title,
        base_ref: input.base_ref,
        scenarios: input.scenarios,
        reachability: input.reachability,
        details: input.details,
        declared_refs: refs,
        unknown_refs,
        docs,
    }
}

/// Gives each file its owner, and describes those that lie outside a declared scope.
fn place_files(input: &mut BriefInput, map: &ScopeMap, scope: &BTreeSet<&str>) -> Vec<String> {
    let mut outside = Vec::new();
    let is_ours = |bead: &&String| {
        **bead == input.bead
            || input.details.items.iter().any(|item| item.id == **bead)
            || input.details.reviews.iter().any(|covered| covered.bead == **bead)
    };
    for file in input.changed.iter_mut().flatten() {
        file.owner = map.owner(&file.path, file.is_new()).map(str::to_owned);
        file.old_owner =
            file.old_path.as_ref().and_then(|path| map.owner(path, false)).map(str::to_owned);
        let owners: Vec<&String> = file.owner.iter().chain(&file.old_owner).collect();
        let strays = match &input.details.file_scope {
            Some(permitted) => !file.paths().all(|path| permitted.permits(path)),
            None => owners.iter().any(|owner| !scope.contains(owner.as_str())),
        };
        let has_scope = input.details.file_scope.is_some() || !scope.is_empty();
        file.in_scope = !strays && (input.details.file_scope.is_some() || !owners.is_empty());
        if strays && has_scope && file.judged {
            let others = text::joined(file.beads.iter().filter(|bead| !is_ours(bead)));
            let touched =
                if others.is_empty() { others } else { format!(" (touched by {others})") };
            outside.push(
                file.paths().map(ToString::to_string).collect::<Vec<_>>().join(" → ") + &touched,
            );
        }
    }
    outside
}

fn documents(input: &BriefInput, map: &ScopeMap, scope: &BTreeSet<&str>) -> Vec<Document> {
    let changed = || input.changed.iter().flatten();
    let owners: BTreeSet<&str> = changed()
        .flat_map(|file| file.owner.iter().chain(&file.old_owner))
        .map(String::as_str)
        .collect();
    let nodes = scope
        .iter()
        .map(|id| (id, DocumentKind::Scope))
        .chain(owners.difference(scope).map(|id| (id, DocumentKind::Owner)));
    let of_nodes = nodes
        .filter_map(|(id, kind)| Some((map.node(id)?, kind)))
        .flat_map(|(node, kind)| node.docs.iter().map(move |path| (&node.id, path, kind)));
    let planning = input.planning.iter().map(|(key, path)| (key, path, DocumentKind::Planning));
    let edits: HashMap<String, bool> = changed()
        .filter(|file| file.judged)
        .map(|file| (file.path.to_string(), file.is_new()))
        .collect();
    let document = |(node, path, kind): (&String, &String, DocumentKind)| {
        let plain = path.strip_prefix("./").unwrap_or(path);
        let edited = edits
            .get(plain)
            .map(|is_new| if *is_new { DocumentState::Added } else { DocumentState::Edited });
        let state =
            input.unavailable.get(path).copied().or(edited).unwrap_or(DocumentState::Unchanged);
        Document { node: node.clone(), path: plain.to_owned(), kind, state }
    };
    let mut listed = HashSet::new();
    let all = of_nodes.chain(planning).map(document).chain(input.found_documents.iter().cloned());
    all.filter(|document| listed.insert(document.path.clone())).collect()
}

fn scope_findings(input: &BriefInput, map: &ScopeMap, unknown_refs: &[String]) -> Vec<Finding> {
    let mut findings = Vec::new();
    match input.declared.ambiguity(|word| map.node(word).is_some()) {
        Some(why) => findings.push(FindingKind::AmbiguousScope.because(why)),
        None if input.declared.refs.is_empty() && !input.scope_is_optional => findings.push(
            FindingKind::NoDeclaredScope
                .because(format!("no `refs:` line in {}", text::some_of(input.ids(), 5))),
        ),
        None => {}
    }
    if !unknown_refs.is_empty() {
        findings.push(FindingKind::UnknownRef.because(format!(
            "{}: not in the scope map of {}",
            text::joined(unknown_refs),
            text::count(map.len(), "node")
        )));
    }
    findings
}

fn change_findings(input: &BriefInput, outside: &[String]) -> Option<Finding> {
    let base = &input.base_ref;
    match &input.changed {
        None => Some(
            FindingKind::UnmeasuredChange
                .because(input.details.unmeasured_reason.as_deref().unwrap_or("nobody could look")),
        ),
        Some(files) if files.is_empty() => {
            Some(FindingKind::EmptyChange.because(format!("nothing differs from {base}")))
        }
        Some(files) if !files.iter().any(|file| file.judged) => {
            Some(FindingKind::EmptyChange.because(format!("only account differs from {base}")))
        }
        Some(_) => (!outside.is_empty()).then(|| {
            FindingKind::ChangedOutsideScope.because(format!(
                "measured over everything since {base}: {}",
                text::some_of(outside, 20)
            ))
        }),
    }
}
